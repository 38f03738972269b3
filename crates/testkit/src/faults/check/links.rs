//! Guarantees 1 and 2: what was acknowledged is stored, and a slug has one link and one workspace.
//!
//! No process here can lose power, so a write that reached the kernel and not the disk goes unseen.

use std::collections::{BTreeMap, BTreeSet};

use super::{Case, follows};
use crate::faults::history::{Action, History, State, StoredLink, Write};

pub fn has_every_link(history: &History) -> bool {
    missing(history).is_empty()
}

pub(super) fn check(case: &mut Case<'_>) {
    let history = case.history;
    for write in missing(history) {
        case.report(1, format!("an acknowledged link is not stored: {write:?}"));
    }
    for letter in &history.dead_letters {
        case.report(1, format!("a message that was accepted became a dead letter: {letter}"));
    }
    let mut stored = BTreeMap::<_, Vec<_>>::new();
    let mut by_url = BTreeMap::new();
    for link in &history.audit.links {
        stored.entry(link.slug.as_str()).or_default().push(link);
        if let Some(twin) = by_url.insert(&link.url, link) {
            case.report(2, format!("one request made two links: {twin:?} and {link:?}"));
        }
    }
    for (slug, links) in &stored {
        check_stored(case, slug, links);
    }
    for (slug, writes) in case.writes.clone() {
        check_owners(case, slug, &writes, stored.get(slug).map_or(&[], Vec::as_slice));
    }
    for code in history.rewind.lost_codes.intersection(&history.rewind.later_codes) {
        case.report(2, format!("the code {code} was lost in the rewind and issued again"));
    }
}

fn is_made(write: &Write) -> bool {
    write.action == Action::Create && write.exchange.is_acknowledged()
}

fn missing(history: &History) -> Vec<&Write> {
    let stored: BTreeSet<_> = history.audit.links.iter().map(|link| (&link.slug, &link.id)).collect();
    history
        .writes
        .iter()
        .filter(|write| is_made(write) && !stored.contains(&(&write.slug, &write.id)))
        .collect()
}

/// What is stored has to be the work of a write that no other certainly followed.
fn check_stored(case: &mut Case<'_>, slug: &str, links: &[&StoredLink]) {
    let live: Vec<_> = links.iter().filter(|link| !link.is_deleted).collect();
    let state = match live[..] {
        [link] if !link.is_disabled => State::Leads(link.url.clone()),
        [] | [_] => State::Gone,
        _ => return case.report(2, format!("{slug} names several links: {live:?}")),
    };
    // A code that never came back is known only from what is stored.
    let writes = case.writes.get(slug).or(case.writes.get("")).cloned().unwrap_or_default();
    let sources: Vec<_> = writes.iter().filter(|write| write.state == state).collect();
    if sources.is_empty() {
        case.report(3, format!("nobody asked for what is stored: {links:?}"));
    } else if sources.iter().all(|source| writes.iter().any(|write| follows(write, source))) {
        case.report(
            4,
            format!("an acknowledged change was lost: {links:?} after {:?}", writes.last().unwrap()),
        );
    }
}

fn check_owners(case: &mut Case<'_>, slug: &str, writes: &[&Write], stored: &[&StoredLink]) {
    let made: Vec<_> = writes.iter().filter(|write| is_made(write)).collect();
    let owners = made.iter().map(|write| write.workspace).chain(stored.iter().map(|link| link.workspace));
    if owners.collect::<BTreeSet<_>>().len() > 1 {
        return case.report(2, format!("{slug} has been in two workspaces: {made:?}, and then {stored:?}"));
    }
    let made_way = |old: &Write, new: &Write| {
        let is_in_time = |write: &Write| write.exchange.span.start < new.exchange.span.end;
        writes.iter().any(|write| write.action == Action::Delete && write.id == old.id && is_in_time(write))
    };
    for (index, first) in made.iter().enumerate() {
        for second in
            made[index + 1..].iter().filter(|second| !made_way(first, second) && !made_way(second, first))
        {
            case.report(2, format!("{slug} was given out twice: {first:?} and {second:?}"));
        }
    }
}
