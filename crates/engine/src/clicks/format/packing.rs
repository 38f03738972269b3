//! Packs a column of numbers: each block as its distances from its least, in as few bits as they need.

use bitpacking::{BitPacker, BitPacker4x};
use serde::{Deserialize, Serialize};

const BLOCK: usize = BitPacker4x::BLOCK_LEN;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Packed<'a> {
    /// The least number and the width of each block. A column of one number has just one.
    blocks: Vec<(u32, u8)>,
    /// Without its final zeros, so that a short column does not pay for a whole block.
    #[serde(with = "serde_bytes", borrow)]
    bits: std::borrow::Cow<'a, [u8]>,
}

impl Packed<'_> {
    /// Adds up to a block of numbers. Only the last call may have fewer.
    pub(super) fn push(&mut self, numbers: impl Iterator<Item = u32>) {
        let mut block = [0; BLOCK];
        let length = block.iter_mut().zip(numbers).map(|(place, number)| *place = number).count();
        let least = block[..length].iter().copied().min().unwrap_or(0);
        block[..length].iter_mut().for_each(|number| *number -= least);
        let (packer, bits) = (BitPacker4x::new(), self.bits.to_mut());
        let (width, start) = (packer.num_bits(&block), bits.len());
        bits.resize(start + BitPacker4x::compressed_block_size(width), 0);
        packer.compress(&block, &mut bits[start..], width);
        self.blocks.push((least, width));
    }

    pub(super) fn finish(&mut self) {
        let bits = self.bits.to_mut();
        if bits.is_empty() && self.blocks.windows(2).all(|pair| pair[0] == pair[1]) {
            self.blocks.truncate(1);
        }
        bits.truncate(bits.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
    }

    /// The number in every row, if they are all the same. A column that is absent is all zeros.
    pub(super) fn constant(&self) -> Option<u32> {
        match self.blocks[..] {
            [] => Some(0),
            [(number, 0)] => Some(number),
            _ => None,
        }
    }

    pub(super) fn unpack(&self, rows: usize) -> Vec<u32> {
        if let Some(number) = self.constant() {
            return vec![number; rows];
        }
        let mut numbers = Vec::with_capacity(self.blocks.len() * BLOCK);
        self.for_each_block(|least, distances| {
            numbers.extend(distances.iter().map(|distance| least.wrapping_add(*distance)))
        });
        numbers.truncate(rows);
        numbers
    }

    /// Gives `each` the row and the number of each of `rows`, without holding the whole column.
    /// The column must not be [`constant`](Self::constant).
    #[inline]
    pub(super) fn pick(&self, rows: &Rows<'_>, mut each: impl FnMut(usize, u32)) {
        let mut by_block = rows.0.iter().copied();
        self.for_each_block(|least, distances| {
            let rows = by_block.next().unwrap_or_default();
            rows.iter().for_each(|&row| each(row, least.wrapping_add(distances[row % BLOCK])));
        });
    }

    #[inline]
    fn for_each_block(&self, mut each: impl FnMut(u32, &[u32; BLOCK])) {
        let (packer, mut bits, mut block) = (BitPacker4x::new(), &self.bits[..], [0; BLOCK]);
        for &(least, width) in &self.blocks {
            match bits.split_off(..BitPacker4x::compressed_block_size(width)) {
                Some(whole) => packer.decompress(whole, &mut block, width),
                None => {
                    let mut padded = [0; 4 * BLOCK];
                    let rest = std::mem::take(&mut bits);
                    padded[..rest.len()].copy_from_slice(rest);
                    packer.decompress(&padded, &mut block, width)
                }
            };
            each(least, &block);
        }
    }
}

/// Some rows, in order, sorted into their blocks.
pub(crate) struct Rows<'a>(Vec<&'a [usize]>);

impl<'a> Rows<'a> {
    pub(crate) fn new(mut rows: &'a [usize]) -> Self {
        let blocks = rows.last().map_or(0, |last| last / BLOCK + 1);
        let within = |block: usize| {
            let count = rows[..rows.len().min(BLOCK)].partition_point(|row| row / BLOCK == block);
            rows.split_off(..count).unwrap_or_default()
        };
        Self((0..blocks).map(within).collect())
    }
}

pub(super) fn blocks<T>(rows: &[T]) -> impl Iterator<Item = &[T]> {
    rows.chunks(BLOCK)
}
