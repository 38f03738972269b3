//! Finds the first rule of a table that an agent matches, in one pass over the agent.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// Rules in order of precedence: a value, and the signs that imply it, separated by `|`.
///
/// A sign is lower-case text. A leading `<` means that no letter or digit comes before it, a trailing `>`
/// that no letter follows it, and a trailing `#` that a digit does.
pub struct Signs<T: 'static> {
    rules: &'static [(T, &'static str)],
    compiled: OnceLock<(AhoCorasick, Vec<Sign>)>,
}

struct Sign {
    rule: usize,
    spelling: &'static str,
}

impl<T: Copy> Signs<T> {
    pub const fn new(rules: &'static [(T, &'static str)]) -> Self {
        Self { rules, compiled: OnceLock::new() }
    }

    /// The value of the earliest rule with a sign in `agent`, which must be in lower case.
    pub fn first(&self, agent: &str) -> Option<T> {
        let (automaton, signs) = self.compiled.get_or_init(|| self.compile());
        automaton
            .find_overlapping_iter(agent)
            .filter_map(|found| {
                let sign = &signs[found.pattern()];
                sign.fits(&agent[..found.start()], &agent[found.end()..]).then_some(sign.rule)
            })
            .min()
            .map(|rule| self.rules[rule].0)
    }

    pub fn values(&self) -> impl Iterator<Item = T> {
        self.rules.iter().map(|rule| rule.0)
    }

    fn compile(&self) -> (AhoCorasick, Vec<Sign>) {
        let mut signs = Vec::new();
        for (rule, (_, spellings)) in self.rules.iter().enumerate() {
            signs.extend(spellings.split('|').map(|spelling| Sign { rule, spelling }));
        }
        // A DFA without a prefilter costs one step a byte, whatever the visitor sends.
        let automaton = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::DFA))
            .prefilter(false)
            .build(signs.iter().map(|sign| sign.spelling.trim_matches(['<', '>', '#'])))
            .expect("the tables are far below the automaton's size limit");
        (automaton, signs)
    }
}

impl Sign {
    fn fits(&self, before: &str, after: &str) -> bool {
        let previous = before.bytes().next_back().unwrap_or(b' ');
        let next = after.bytes().next().unwrap_or(b' ');
        !(self.spelling.starts_with('<') && previous.is_ascii_alphanumeric()
            || self.spelling.ends_with('>') && next.is_ascii_alphabetic()
            || self.spelling.ends_with('#') && !next.is_ascii_digit())
    }
}
