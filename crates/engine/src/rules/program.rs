//! A link's rules as they are run. They lie side by side in memory, since a redirect waits longer for
//! each scattered read than it takes to run a rule.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;

use super::window::Schedule;
use super::{Rule, TRAITS, Visitor};
use crate::Result;
use crate::clicks::Dimension;
use crate::ids::LinkId;

/// What statistics call the way to the link's own `url`.
pub(super) const NO_RULE: &str = NO_RULE_MARKS.split_at(1).1;
const NO_RULE_MARKS: &str = "\ndefault";

type Span = Range<u32>;

/// One condition. Its values are each followed by a line break, and start where the last test's end.
struct Test {
    rule: u8,
    subject: Subject,
    is_negated: bool,
    values_end: u32,
}

/// One destination of a rule, for the visitors whose lot is below `limit`.
struct Exit {
    rule: u8,
    limit: u32,
    url: Span,
    marks: Span,
}

#[derive(Clone, Copy)]
enum Subject {
    /// An index into [`TRAITS`].
    Trait(u8),
    /// The first value is the parameter's name.
    Query,
    Time(u8),
}

impl Subject {
    fn name(self, values: &str) -> String {
        match self {
            Self::Trait(index) => TRAITS[usize::from(index)].name().into(),
            Self::Query => format!("query.{}", values.lines().next().unwrap_or_default()),
            Self::Time(_) => "time".into(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Program {
    rules: u8,
    tests: Box<[Test]>,
    values: Box<str>,
    exits: Box<[Exit]>,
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
        let (mut tests, mut exits, mut schedules) = (Vec::new(), Vec::new(), Vec::new());
        let (mut values, mut texts) = (String::new(), String::new());
        for (index, rule) in (0..).zip(rules) {
            let mut test = |subject, name: Option<&String>, (is_negated, wanted): (bool, &[String])| {
                let lines = Vec::from_iter(name.into_iter().chain(wanted).flat_map(|value| [value, "\n"]));
                tests.push(Test {
                    rule: index,
                    subject,
                    is_negated,
                    values_end: push(&mut values, &lines).end,
                });
            };
            (0..).zip(rule.when.traits()).for_each(|(index, wanted)| {
                wanted.iter().for_each(|wanted| test(Subject::Trait(index), None, wanted.parts()))
            });
            rule.when
                .query
                .iter()
                .for_each(|(name, wanted)| test(Subject::Query, Some(name), wanted.parts()));
            if let Some((is_negated, window)) = rule.when.time.as_ref().map(|time| time.parts()) {
                test(Subject::Time(schedules.len() as u8), None, (is_negated, &[]));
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
            for (url, variant, weight) in ways {
                so_far += u64::from(weight);
                exits.push(Exit {
                    rule: index,
                    limit: (so_far * u64::from(u32::MAX) / total) as u32,
                    url: push(&mut texts, &[url]),
                    marks: push(&mut texts, &[alias, "\n", &rule.label(index.into()), "\n", &variant]),
                });
            }
        }
        Ok(Self {
            rules: rules.len() as u8,
            tests: tests.into(),
            values: values.into(),
            exits: exits.into(),
            texts: texts.into(),
            schedules: schedules.into(),
        })
    }

    /// The marks of a click that no rule matched.
    pub(crate) fn default_marks(&self, alias: &str) -> Cow<'static, str> {
        match (self.is_empty(), alias) {
            (true, _) => alias.to_owned().into(),
            (false, "") => NO_RULE_MARKS.into(),
            (false, _) => format!("{alias}{NO_RULE_MARKS}").into(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rules == 0
    }

    /// `on_miss` gets each rule that does not match, and the name of its first condition that fails.
    #[inline]
    pub(crate) fn run(
        &self,
        visitor: &Visitor<'_>,
        link: LinkId,
        mut on_miss: impl FnMut(usize, &dyn Fn() -> String),
    ) -> Option<Choice> {
        let (mut tests, mut start) = (self.tests.iter().peekable(), 0);
        for rule in 0..self.rules {
            let mut is_matching = true;
            while let Some(test) = tests.next_if(|test| test.rule == rule) {
                let values = slice(&self.values, &(start..test.values_end));
                start = test.values_end;
                if is_matching && self.holds(test.subject, values, visitor) == test.is_negated {
                    on_miss(rule.into(), &|| test.subject.name(values));
                    is_matching = false;
                }
            }
            if is_matching {
                return self.leave(rule, || visitor.lot(link));
            }
        }
        None
    }

    fn leave(&self, rule: u8, lot: impl FnOnce() -> u32) -> Option<Choice> {
        let lot = LazyCell::new(lot);
        let mut exits = self.exits.iter().filter(|exit| exit.rule == rule).enumerate();
        let (variant, exit) = exits.find(|(_, exit)| exit.limit == u32::MAX || *lot < exit.limit)?;
        Some(Choice { rule: rule.into(), variant, url: exit.url.clone(), marks: exit.marks.clone() })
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
                        own.strip_suffix(host)
                            .is_some_and(|rest| rest.is_empty() || rest.ends_with(b".") && host != b"direct")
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

    #[inline]
    pub(crate) fn url(&self, choice: &Choice) -> &str {
        slice(&self.texts, &choice.url)
    }

    #[inline]
    pub(crate) fn marks(&self, choice: &Choice) -> &str {
        slice(&self.texts, &choice.marks)
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        size_of_val(&*self.tests)
            + size_of_val(&*self.exits)
            + self.values.len()
            + self.texts.len()
            + size_of_val(&*self.schedules)
    }
}
