//! A link's rules as they are run. They lie side by side in memory, since a redirect waits longer for
//! each scattered read than it takes to run a rule.

use std::ops::Range;

use super::window::Schedule;
use super::{Rule, TRAITS, Values, Visitor};
use crate::Result;
use crate::clicks::Dimension;
use crate::ids::LinkId;

/// What statistics call the way to the link's own `url`.
pub(super) const NO_RULE: &str = "default";

type Span = Range<u32>;

enum Step {
    /// If it fails, the rest of its rule is skipped. Its values are each followed by a line break.
    Test { subject: Subject, is_negated: bool, values: Span },
    /// One destination of a rule, for the visitors whose lot is below `limit`.
    Go { limit: u32, is_last: bool, url: Span, marks: Span },
}

#[derive(Clone, Copy)]
enum Subject {
    /// An index into [`TRAITS`].
    Trait(u8),
    /// The first value is the parameter's name.
    Query,
    Time(u8),
}

#[derive(Default)]
pub(crate) struct Program {
    steps: Box<[Step]>,
    values: Box<str>,
    /// Each destination and its marks.
    texts: Box<str>,
    schedules: Box<[Schedule]>,
}

/// Where the rules send a visitor.
pub(crate) struct Choice {
    pub rule: usize,
    pub variant: usize,
    url: Span,
    marks: Span,
}

fn push(text: &mut String, parts: &[&str]) -> Span {
    let start = text.len() as u32;
    parts.iter().for_each(|part| text.push_str(part));
    start..text.len() as u32
}

fn slice<'a>(text: &'a str, span: &Span) -> &'a str {
    &text[span.start as usize..span.end as usize]
}

impl Program {
    /// `rules` have been checked. A click's marks are `alias`, its rule and its variant, a line each.
    pub(crate) fn compile(rules: &[Rule], alias: &str) -> Result<Self> {
        let (mut steps, mut values, mut texts, mut schedules) =
            (Vec::new(), String::new(), String::new(), Vec::new());
        for (index, rule) in rules.iter().enumerate() {
            let mut test = |subject, name: Option<&String>, wanted: &Values| {
                let (is_negated, wanted) = wanted.parts();
                let lines = Vec::from_iter(name.into_iter().chain(wanted).flat_map(|value| [value, "\n"]));
                steps.push(Step::Test { subject, is_negated, values: push(&mut values, &lines) });
            };
            (0..).zip(rule.when.traits()).for_each(|(index, wanted)| {
                wanted.iter().for_each(|wanted| test(Subject::Trait(index), None, wanted))
            });
            rule.when.query.iter().for_each(|(name, wanted)| test(Subject::Query, Some(name), wanted));
            if let Some((is_negated, window)) = rule.when.time.as_ref().map(|time| time.parts()) {
                steps.push(Step::Test {
                    subject: Subject::Time(schedules.len() as u8),
                    is_negated,
                    values: 0..0,
                });
                schedules.push(window.parse("time")?);
            }
            let variants = rule
                .split
                .iter()
                .flatten()
                .enumerate()
                .map(|(index, variant)| (variant.url(), variant.label(index), variant.weight()));
            let ways = Vec::from_iter(
                rule.url.as_deref().map(|url| (url, String::new(), 1)).into_iter().chain(variants),
            );
            let (total, mut so_far) = (ways.iter().map(|way| u64::from(way.2)).sum::<u64>(), 0);
            let last = ways.len() - 1;
            for (number, (url, variant, weight)) in ways.into_iter().enumerate() {
                so_far += u64::from(weight);
                let (url, marks) = (
                    push(&mut texts, &[url]),
                    push(&mut texts, &[alias, "\n", &rule.label(index), "\n", &variant]),
                );
                steps.push(Step::Go {
                    limit: (so_far * u64::from(u32::MAX) / total) as u32,
                    is_last: number == last,
                    url,
                    marks,
                });
            }
        }
        Ok(Self {
            steps: steps.into(),
            values: values.into(),
            texts: texts.into(),
            schedules: schedules.into(),
        })
    }

    /// The marks of a click that no rule matched.
    pub(crate) fn default_marks(&self, alias: &str) -> String {
        if self.is_empty() { alias.into() } else { format!("{alias}\n{NO_RULE}") }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// `on_miss` gets each rule that does not match, and the name of its first condition that fails.
    #[inline]
    pub(crate) fn run(
        &self,
        visitor: &Visitor<'_>,
        link: LinkId,
        mut on_miss: impl FnMut(usize, &dyn Fn() -> String),
    ) -> Option<Choice> {
        let (mut rule, mut variant, mut is_matching, mut lot) = (0, 0, true, None);
        for step in &self.steps {
            match step {
                Step::Test { subject, is_negated, values } => {
                    if is_matching
                        && self.holds(*subject, slice(&self.values, values), visitor) == *is_negated
                    {
                        on_miss(rule, &|| self.name(*subject, values));
                        is_matching = false;
                    }
                }
                Step::Go { limit, url, marks, is_last } => {
                    if is_matching
                        && (*limit == u32::MAX || *lot.get_or_insert_with(|| visitor.lot(link)) < *limit)
                    {
                        return Some(Choice { rule, variant, url: url.clone(), marks: marks.clone() });
                    }
                    (rule, variant, is_matching) =
                        if *is_last { (rule + 1, 0, true) } else { (rule, variant + 1, is_matching) };
                }
            }
        }
        None
    }

    #[inline]
    fn holds(&self, subject: Subject, values: &str, visitor: &Visitor<'_>) -> bool {
        let mut values =
            values.as_bytes().split_inclusive(|&byte| byte == b'\n').map(|line| &line[..line.len() - 1]);
        match subject {
            Subject::Time(index) => self.schedules[usize::from(index)].contains(visitor.now.into()),
            Subject::Query => {
                let name = values.next().unwrap_or_default();
                let mut given = form_urlencoded::parse(visitor.visit.query.as_bytes())
                    .filter(|(given, _)| given.as_bytes() == name);
                given.any(|(_, given)| values.clone().any(|value| value == b"*" || value == given.as_bytes()))
            }
            Subject::Trait(index) => {
                let own = visitor.value(index.into()).as_bytes();
                match TRAITS[usize::from(index)] {
                    Dimension::Referrer => values.any(|host| {
                        own.strip_suffix(host).is_some_and(|rest| matches!(rest, [] | [.., b'.']))
                    }),
                    Dimension::Language => values.any(|tag| {
                        own.split_at_checked(tag.len()).is_some_and(|(start, rest)| {
                            start.eq_ignore_ascii_case(tag) && matches!(rest, [] | [b'-' | b'_', ..])
                        })
                    }),
                    _ => values.any(|value| value == own),
                }
            }
        }
    }

    fn name(&self, subject: Subject, values: &Span) -> String {
        match subject {
            Subject::Trait(index) => TRAITS[usize::from(index)].name().into(),
            Subject::Query => {
                format!("query.{}", slice(&self.values, values).lines().next().unwrap_or_default())
            }
            Subject::Time(_) => "time".into(),
        }
    }

    #[inline]
    pub(crate) fn url(&self, choice: &Choice) -> &str {
        slice(&self.texts, &choice.url)
    }

    #[inline]
    pub(crate) fn marks(&self, choice: &Choice) -> &str {
        slice(&self.texts, &choice.marks)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.steps) + self.values.len() + self.texts.len() + size_of_val(&*self.schedules)
    }
}
