//! The text of values. Each batch and run has its own, so none grows with what visitors send.

use brevi_sql::Error;
use serde_bytes::Bytes;

use crate::by_text::ByText;
use crate::clicks::{Click, DIMENSIONS, Dimension, OTHER, UNKNOWN};

/// The most values of one dimension in a dictionary. Any more are `other`.
pub(crate) const MAX_VALUES: usize = 50_000;
/// The first two numbers, in every dimension.
const RESERVED: [&str; 2] = [UNKNOWN, OTHER];

/// Gives values their numbers.
#[derive(Default)]
pub(crate) struct Dictionary([Values; DIMENSIONS]);

#[derive(Default)]
struct Values {
    numbers: ByText<u16>,
    /// The values side by side, and the length of each.
    text: String,
    lengths: Vec<u8>,
}

impl Dictionary {
    /// `value` is at most 255 bytes.
    #[inline]
    pub(crate) fn number(&mut self, dimension: Dimension, value: &str) -> u16 {
        if let Some(number) = RESERVED.iter().position(|word| *word == value) {
            return number as u16;
        }
        let Values { numbers, text, lengths } = &mut self.0[dimension as usize];
        match numbers.len() {
            MAX_VALUES => numbers.get(value.as_bytes()).unwrap_or(1),
            count => numbers.get_or_insert(value.as_bytes(), || {
                text.push_str(value);
                lengths.push(value.len() as u8);
                (RESERVED.len() + count) as u16
            }),
        }
    }

    /// Whether `clicks` more clicks with values from `names` are sure to fit.
    pub(crate) fn has_room(&self, names: &Names, clicks: usize) -> bool {
        Dimension::ALL.iter().zip(&self.0).all(|(&dimension, values)| {
            values.numbers.len() + names.count(dimension).min(clicks) <= MAX_VALUES
        })
    }

    pub(crate) fn clear(&mut self) {
        for Values { numbers, text, lengths } in &mut self.0 {
            numbers.clear();
            text.clear();
            lengths.clear();
        }
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        super::encode(&Vec::from_iter(
            self.0.iter().map(|values| (&values.text, Bytes::new(&values.lengths))),
        ))
    }
}

/// A stored dictionary, which gives numbers their values.
pub(crate) struct Names {
    /// For each dimension, its values, and where each starts and one more would.
    values: [(String, Vec<u32>); DIMENSIONS],
}

impl Names {
    pub(crate) fn parse(stored: &[u8]) -> Result<Self, Error> {
        let mut texts = super::decode::<Vec<(String, &[u8])>>(stored)?.into_iter();
        let values = std::array::from_fn(|_| {
            let (text, lengths) = texts.next().unwrap_or_default();
            let (mut starts, mut end) = (vec![0; lengths.len() + 1], 0);
            for (start, length) in starts[1..].iter_mut().zip(lengths) {
                end += u32::from(*length);
                *start = end;
            }
            (text, starts)
        });
        Ok(Self { values })
    }

    pub(crate) fn warm(&self, dimension: Dimension) {
        super::warm(self.values[dimension as usize].0.as_bytes());
    }

    /// One more than the highest number.
    pub(crate) fn count(&self, dimension: Dimension) -> usize {
        RESERVED.len() + self.values[dimension as usize].1.len() - 1
    }

    #[inline]
    pub(crate) fn get(&self, dimension: Dimension, number: u16) -> &str {
        let (text, starts) = &self.values[dimension as usize];
        match usize::from(number).checked_sub(RESERVED.len()) {
            Some(index) => &text[starts[index] as usize..starts[index + 1] as usize],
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
