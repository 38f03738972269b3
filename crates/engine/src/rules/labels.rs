//! Statistics call an unnamed rule or variant by its position. One that moves keeps that label as its name,
//! so that its clicks are not added to another's.

use super::{Rule, Variant};

pub(super) fn number(index: usize) -> String {
    (index + 1).to_string()
}

pub(super) fn letter(index: usize) -> String {
    char::from(b'A' + index as u8).into()
}

/// `before` are the rules that `rules` replace.
pub(super) fn keep(rules: &mut [Rule], before: &[Rule]) {
    let likeness =
        |new: &Rule, old: &Rule| 2 * u8::from(new.when == old.when) + u8::from(new.urls().eq(old.urls()));
    let old = Vec::from_iter(before.iter().enumerate().map(|(index, rule)| (rule.label(index), rule)));
    settle(rules, &old, number, likeness, |rule| &mut rule.name);
    for (index, rule) in rules.iter_mut().enumerate() {
        let label = rule.label(index);
        let split =
            old.iter().filter(|(own, _)| *own == label).flat_map(|(_, rule)| rule.split.iter().flatten());
        let old = Vec::from_iter(split.enumerate().map(|(index, variant)| (variant.label(index), variant)));
        let likeness = |new: &Variant, old: &Variant| u8::from(new.url == old.url);
        settle(rule.split.as_deref_mut().unwrap_or_default(), &old, letter, likeness, |variant| {
            &mut variant.name
        });
    }
}

fn settle<T>(
    items: &mut [T],
    old: &[(String, &T)],
    usual: fn(usize) -> String,
    likeness: impl Fn(&T, &T) -> u8,
    name: fn(&mut T) -> &mut Option<String>,
) {
    let mut labels = Vec::from_iter(items.iter_mut().map(|item| name(item).clone()));
    let is_free =
        |labels: &[Option<String>], label: &String| !labels.iter().flatten().any(|taken| taken == label);
    // A name that somebody chose is not inherited: leaving it out is how it is removed.
    let all = Vec::from_iter((0..=items.len() + old.len()).map(usual));
    let mut pairs = Vec::new();
    for (label, was) in old.iter().filter(|(label, _)| all.contains(label)) {
        pairs.extend(
            items
                .iter()
                .enumerate()
                .map(|(index, item)| (likeness(item, was), *label == all[index], index, label)),
        );
    }
    pairs.sort_by_key(|&(likeness, is_in_place, ..)| std::cmp::Reverse((likeness, is_in_place)));
    for (likeness, is_in_place, index, label) in pairs {
        if (likeness > 0 || is_in_place) && labels[index].is_none() && is_free(&labels, label) {
            labels[index] = Some(label.clone());
        }
    }
    for (index, item) in items.iter_mut().enumerate() {
        if labels[index].is_none() {
            let is_new =
                |label: &&String| is_free(&labels, label) && old.iter().all(|(was, _)| was != *label);
            labels[index] = all[index..].iter().chain(&all).find(is_new).cloned();
        }
        if name(item).is_none() {
            *name(item) = labels[index].clone().filter(|label| *label != all[index]);
        }
    }
}
