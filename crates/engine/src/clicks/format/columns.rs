//! Clicks as packed columns, so that a query unpacks only what it asks about.

use std::cell::OnceCell;

use brevi_sql::Error;

use super::packing::{self, Packed, Rows};
use crate::clicks::{Click, DIMENSIONS, Dimension, VISITOR_BITS};
use crate::ids::LinkId;

/// The columns that come before the dimensions.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    LinkHigh,
    LinkLow,
    VisitorHigh,
    VisitorLow,
    Workspace,
    Second,
    Origin,
    Count,
    Visitors,
    Bot,
}

/// The bits of a visitor that do not fit its first column.
const LOW_BITS: u32 = VISITOR_BITS - u32::BITS;
const FIELDS: usize = Field::Bot as usize + 1;
const COLUMNS: usize = FIELDS + DIMENSIONS;

pub(crate) struct Columns<'a> {
    rows: usize,
    packed: Vec<Packed<'a>>,
    unpacked: [OnceCell<Vec<u32>>; COLUMNS],
}

impl<'a> Columns<'a> {
    pub(crate) fn pack(clicks: &[Click]) -> Vec<u8> {
        let mut packed: [Packed<'_>; COLUMNS] = Default::default();
        for block in packing::blocks(clicks) {
            let clicks = || block.iter();
            packed[Field::LinkHigh as usize].push(clicks().map(|click| (click.link.0 >> 32) as u32));
            packed[Field::LinkLow as usize].push(clicks().map(|click| click.link.0 as u32));
            packed[Field::VisitorHigh as usize]
                .push(clicks().map(|click| (click.visitor >> LOW_BITS) as u32));
            packed[Field::VisitorLow as usize]
                .push(clicks().map(|click| click.visitor as u32 % (1 << LOW_BITS)));
            packed[Field::Workspace as usize].push(clicks().map(|click| click.workspace));
            packed[Field::Second as usize].push(clicks().map(|click| click.second));
            packed[Field::Origin as usize].push(clicks().map(|click| click.origin));
            packed[Field::Count as usize].push(clicks().map(|click| click.count));
            packed[Field::Visitors as usize].push(clicks().map(|click| click.visitors));
            packed[Field::Bot as usize].push(clicks().map(|click| click.is_bot.into()));
            for (dimension, column) in packed[FIELDS..].iter_mut().enumerate() {
                column.push(clicks().map(|click| click.values[dimension].into()));
            }
        }
        packed.iter_mut().for_each(Packed::finish);
        super::encode(&(clicks.len(), &packed[..]))
    }

    pub(crate) fn parse(stored: &'a [u8]) -> Result<Self, Error> {
        let (rows, mut packed): (usize, Vec<Packed<'a>>) = super::decode(stored)?;
        packed.resize_with(COLUMNS, Packed::default);
        Ok(Self { rows, packed, unpacked: Default::default() })
    }

    pub(crate) fn all_rows(&self) -> Vec<usize> {
        (0..self.rows).collect()
    }

    fn column(&self, index: usize) -> &[u32] {
        self.unpacked[index].get_or_init(|| self.packed[index].unpack(self.rows))
    }

    pub(crate) fn values(&self, dimension: Dimension) -> &[u32] {
        self.column(FIELDS + dimension as usize)
    }

    pub(crate) fn field(&self, field: Field) -> &[u32] {
        self.column(field as usize)
    }

    /// Gives `each` the row and the value of each of `rows`, where there is no [only value](Self::only_value).
    #[inline]
    pub(super) fn pick(&self, dimension: Dimension, rows: &Rows<'_>, each: impl FnMut(usize, u32)) {
        self.packed[FIELDS + dimension as usize].pick(rows, each);
    }

    /// Those of `rows` whose value `passes`.
    pub(crate) fn passing(&self, dimension: Dimension, passes: &[bool], rows: Vec<usize>) -> Vec<usize> {
        if let Some(value) = self.only_value(dimension) {
            return if passes[value as usize] { rows } else { Vec::new() };
        }
        let (mut kept, mut count) = (vec![0; rows.len()], 0);
        // There is no branch, since it could not be predicted.
        self.pick(dimension, &Rows::new(&rows), |row, value| {
            kept[count] = row;
            count += usize::from(passes[value as usize]);
        });
        kept.truncate(count);
        kept
    }

    /// The value of every row, if they all have the same.
    pub(crate) fn only_value(&self, dimension: Dimension) -> Option<u32> {
        self.packed[FIELDS + dimension as usize].constant()
    }

    /// The link of every row, if they all have the same.
    pub(crate) fn only_link(&self) -> Option<LinkId> {
        Some(link(
            self.packed[Field::LinkHigh as usize].constant()?,
            self.packed[Field::LinkLow as usize].constant()?,
        ))
    }

    /// Gives the link of a row.
    pub(crate) fn links(&self) -> impl Fn(usize) -> LinkId {
        let (high, low) = (self.field(Field::LinkHigh), self.field(Field::LinkLow));
        move |row| link(high[row], low[row])
    }

    /// Gives the visitor of a row.
    pub(crate) fn visitors(&self) -> impl Fn(usize) -> u64 {
        let (high, low) = (self.field(Field::VisitorHigh), self.field(Field::VisitorLow));
        move |row| u64::from(high[row]) << LOW_BITS | u64::from(low[row])
    }

    /// Gives a whole row. This unpacks every column.
    pub(crate) fn clicks(&self) -> impl Fn(usize) -> Click {
        let (link, visitor) = (self.links(), self.visitors());
        let columns: [&[u32]; COLUMNS] = std::array::from_fn(|index| self.column(index));
        move |row| Click {
            link: link(row),
            visitor: visitor(row),
            workspace: columns[Field::Workspace as usize][row],
            second: columns[Field::Second as usize][row],
            origin: columns[Field::Origin as usize][row],
            count: columns[Field::Count as usize][row],
            visitors: columns[Field::Visitors as usize][row],
            is_bot: columns[Field::Bot as usize][row] != 0,
            values: std::array::from_fn(|dimension| columns[FIELDS + dimension][row] as u16),
        }
    }

    pub(crate) fn to_vec(&self, rows: &[usize]) -> Vec<Click> {
        if rows.is_empty() { Vec::new() } else { rows.iter().copied().map(self.clicks()).collect() }
    }
}

fn link(high: u32, low: u32) -> LinkId {
    LinkId(i64::from(high) << 32 | i64::from(low))
}
