//! The text of values. Each batch and run has its own, so none grows with what visitors send.

use brevi_sql::Error;
use ecow::EcoString;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::clicks::{Click, DIMENSIONS, Dimension, OTHER, UNKNOWN};

/// The most values of one dimension in a dictionary. Any more are `other`.
pub(crate) const MAX_VALUES: usize = 50_000;
/// The first two numbers, in every dimension.
const RESERVED: [&str; 2] = [UNKNOWN, OTHER];

/// Gives values their numbers.
#[derive(Default)]
pub(crate) struct Dictionary([IndexSet<EcoString, RandomState>; DIMENSIONS]);

impl Dictionary {
    /// `value` has no control characters.
    #[inline]
    pub(crate) fn number(&mut self, dimension: Dimension, value: &str) -> u16 {
        let values = &mut self.0[dimension as usize];
        let number = match RESERVED.iter().position(|word| *word == value) {
            Some(number) => number,
            None => match values.get_index_of(value) {
                Some(index) => RESERVED.len() + index,
                None if values.len() < MAX_VALUES => RESERVED.len() + values.insert_full(value.into()).0,
                None => 1,
            },
        };
        number as u16
    }

    /// Whether `clicks` more clicks with values from `names` are sure to fit.
    pub(crate) fn has_room(&self, names: &Names, clicks: usize) -> bool {
        Dimension::ALL
            .iter()
            .zip(&self.0)
            .all(|(&dimension, values)| values.len() + names.count(dimension).min(clicks) <= MAX_VALUES)
    }

    /// Each value, and then each dimension, is ended by a control character.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut text = String::new();
        for values in &self.0 {
            text.extend(values.iter().flat_map(|value| [value.as_str(), "\t"]));
            text.push('\n');
        }
        super::encode(&text)
    }
}

/// A stored dictionary, which gives numbers their values.
pub(crate) struct Names {
    text: String,
    /// Where each value starts, and where one more would.
    starts: [Vec<u32>; DIMENSIONS],
}

impl Names {
    pub(crate) fn parse(stored: &[u8]) -> Result<Self, Error> {
        let text: String = super::decode(stored)?;
        let (mut lines, mut start) = (text.split('\n'), 0);
        let starts = std::array::from_fn(|_| {
            let line = lines.next().unwrap_or_default();
            let ends = memchr::memchr_iter(b'\t', line.as_bytes()).map(|tab| (start + tab + 1) as u32);
            let starts = std::iter::once(start as u32).chain(ends).collect();
            start += line.len() + 1;
            starts
        });
        Ok(Self { text, starts })
    }

    /// One more than the highest number.
    pub(crate) fn count(&self, dimension: Dimension) -> usize {
        RESERVED.len() + self.starts[dimension as usize].len() - 1
    }

    pub(crate) fn get(&self, dimension: Dimension, number: u16) -> &str {
        let starts = &self.starts[dimension as usize];
        match usize::from(number).checked_sub(RESERVED.len()) {
            Some(index) => &self.text[starts[index] as usize..starts[index + 1] as usize - 1],
            None => RESERVED[usize::from(number)],
        }
    }
}

/// Moves clicks from one dictionary to another, looking each value up once.
pub(crate) struct Renumbering {
    /// By old number. Zero until it has been looked up, which is also right for `unknown`.
    numbers: [Vec<u16>; DIMENSIONS],
}

impl Renumbering {
    pub(crate) fn new(from: &Names) -> Self {
        Self { numbers: Dimension::ALL.map(|dimension| vec![0; from.count(dimension)]) }
    }

    pub(crate) fn apply(&mut self, clicks: &mut [Click], from: &Names, to: &mut Dictionary) {
        for click in clicks {
            for (dimension, (value, numbers)) in click.values.iter_mut().zip(&mut self.numbers).enumerate() {
                let number = &mut numbers[usize::from(*value)];
                if (*number == 0) & (*value != 0) {
                    *number =
                        to.number(Dimension::ALL[dimension], from.get(Dimension::ALL[dimension], *value));
                }
                *value = *number;
            }
        }
    }

    /// Makes this ready for another dictionary, after it was applied to `clicks`, given as they were.
    pub(crate) fn forget(&mut self, clicks: &[Click]) {
        for click in clicks {
            click
                .values
                .iter()
                .zip(&mut self.numbers)
                .for_each(|(value, numbers)| numbers[usize::from(*value)] = 0);
        }
    }
}
