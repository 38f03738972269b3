//! Exports clicks a page at a time, in order of day, link and visitor.
//!
//! That order is the runs' own and no merge changes it, so nothing is held open between pages.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use brevi_sql::Sql;
use foldhash::HashMap;
use jiff::Timestamp;
use siphasher::sip::SipHasher13;

use super::Format;
use super::cells::guard;
use super::click_row::{COLUMNS, TOTAL, write_id};
use crate::clicks::{Click, DAILY_TOTAL, DAY, Dimension, Key, Merge, PERSON, Selection, read};
use crate::error::damaged;
use crate::ids::LinkId;
use crate::links::{Label, LinkNames};
use crate::stats::Found;
use crate::{Caller, ClickFilter, Engine, Permission, Result, Time};

const CLICKS_A_PAGE: usize = 64 * 1024;
/// The columns that JSON Lines holds as numbers or booleans.
const UNQUOTED: [&str; 3] = ["bot", "count", "visitors"];

pub struct ClickExport {
    engine: Arc<Engine>,
    caller: Caller,
    selection: Selection,
    format: Format,
    /// The day and the key of the last click that was written.
    last: Option<(u32, Key)>,
    is_over: bool,
}

impl Engine {
    pub async fn export_clicks(
        self: &Arc<Self>,
        caller: &Caller,
        filter: ClickFilter,
        format: Format,
    ) -> Result<ClickExport> {
        let (caller, selection, _) = self.select(caller, filter).await?;
        Ok(ClickExport { engine: self.clone(), caller, selection, format, last: None, is_over: false })
    }
}

impl ClickExport {
    /// Whether the plan's allowance leaves clicks out.
    pub fn is_withholding(&self) -> bool {
        self.selection.is_withholding()
    }

    /// The next part of the file, or `None` at its end.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        if self.is_over {
            return Ok(None);
        }
        self.engine.recheck(&self.caller, Permission::ReadStats).await?;
        let (mut selection, last, format) = (self.selection.clone(), self.last, self.format);
        selection.seconds.start = selection.seconds.start.max(last.map_or(0, |(day, _)| day * DAY));
        let clicks = self.engine.read_stats(move |engine, sql| page(engine, sql, &selection, last)).await?;
        self.last = clicks.last().map(|found| (found.click.day(), found.click.key()));
        self.is_over = clicks.len() < CLICKS_A_PAGE;
        let labels = self
            .engine
            .labels(self.selection.workspace, clicks.iter().map(|found| found.click.link).collect())
            .await?;
        crate::aside(move || Ok(Some(write(&clicks, &labels, format, last.is_none()).map_err(damaged)?)))
            .await
    }
}

/// The clicks after `last`. Those with one key are never split between pages.
fn page(engine: &Engine, sql: &Sql, selection: &Selection, last: Option<(u32, Key)>) -> Result<Vec<Found>> {
    let mut page: Vec<Found> = Vec::new();
    for (day, mut scans) in read::days(engine, sql, selection)? {
        if let Some((_, (link, visitor, ..))) = last.filter(|(last_day, _)| *last_day == day) {
            scans.iter_mut().for_each(|scan| scan.run.seek(link, visitor));
        }
        let mut merge = Merge::new(scans.len());
        while let Some(clicks) = merge.next(
            |(click, _): &(Click, usize)| click.key(),
            |index| {
                scans[index].next(sql, |columns, rows| {
                    columns.to_vec(&rows).into_iter().map(|click| (click, index)).collect()
                })
            },
        )? {
            for (click, index) in clicks.into_iter().filter(|(click, _)| Some((day, click.key())) > last) {
                if page.len() >= CLICKS_A_PAGE
                    && page.last().is_some_and(|found| found.click.key() != click.key())
                {
                    return Ok(page);
                }
                page.push(Found { click, names: scans[index].run.names(sql)? });
            }
        }
    }
    Ok(page)
}

fn write(
    clicks: &[Found],
    labels: &HashMap<LinkId, Label>,
    format: Format,
    is_first: bool,
) -> std::io::Result<Vec<u8>> {
    let names: Vec<_> = COLUMNS[..COLUMNS.len() - 1]
        .iter()
        .map(|names| names[0])
        .chain(Dimension::shown().map(Dimension::name))
        .collect();
    let (mut csv, mut json) = (csv::Writer::from_writer(Vec::new()), Vec::new());
    if is_first && format == Format::Csv {
        csv.write_record(&names)?;
    }
    for alike in clicks.chunk_by(|a, b| a.click.key() == b.click.key()) {
        // A link can be missing only if its database was restored without the clicks'.
        let Some(label) = labels.get(&alike[0].click.link) else { continue };
        for (index, found) in alike.iter().enumerate() {
            let values = Dimension::shown().map(|dimension| found.value(dimension).into());
            let cells = facts(&found.click, index, &label.names, found.value(Dimension::Alias))
                .into_iter()
                .chain(values);
            if format == Format::Csv {
                cells.into_iter().try_for_each(|cell| csv.write_field(guard(&cell).as_bytes()))?;
                csv.write_record(None::<&[u8]>)?;
                continue;
            }
            for (column, (name, cell)) in names.iter().zip(cells).enumerate() {
                json.extend(
                    [if column == 0 { "{\"" } else { ",\"" }, name, "\":"].into_iter().flat_map(str::bytes),
                );
                if UNQUOTED.contains(name) {
                    json.extend(cell.bytes())
                } else {
                    serde_json::to_writer(&mut json, &cell)?
                }
            }
            json.extend(b"}\n");
        }
    }
    if format == Format::Csv { csv.into_inner().map_err(|error| error.into_error()) } else { Ok(json) }
}

/// The cells of [`COLUMNS`]. `index` counts the clicks before this one that have its key.
fn facts<'a>(
    click: &Click,
    index: usize,
    names: &'a LinkNames,
    mark: &str,
) -> [Cow<'a, str>; COLUMNS.len() - 1] {
    let (name, own) = (names.marked(mark), names.primary());
    let mut unique = SipHasher13::new();
    (&name.slug, click.visitor, click.second, click.origin, index).hash(&mut unique);
    let number = |number: u32| {
        if let Some(&digit) = ["0", "1"].get(number as usize) {
            digit.into()
        } else {
            number.to_string().into()
        }
    };
    [
        name.slug.as_str().into(),
        Timestamp::from(Time::from_second(click.second)).to_string().into(),
        // The main domain has no name in a file, so that the file fits an instance at any address.
        name.place.host.as_deref().unwrap_or_default().into(),
        if click.is_bot { "true" } else { "false" }.into(),
        number(click.count),
        match click.visitor {
            DAILY_TOTAL => TOTAL.into(),
            1..PERSON => "".into(),
            // The letter keeps a spreadsheet from taking the hash for a number.
            hash => format!("v{:012x}", hash - PERSON).into(),
        },
        number(click.visitors),
        write_id(click, unique.finish()).into(),
        click.link.to_string().into(),
        match name.is_removed {
            true => format!("{}/{}", own.place.host.as_deref().unwrap_or_default(), own.slug).into(),
            false => "".into(),
        },
    ]
}
