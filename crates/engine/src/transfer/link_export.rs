//! Exports links a page at a time, oldest first.

use std::io::{self, Write};
use std::sync::Arc;

use super::cells::guard;
use super::{Field, Format};
use crate::error::damaged;
use crate::ids::LinkId;
use crate::links::{Cell, Cells};
use crate::{Caller, Engine, Permission, Result};

const LINKS_A_PAGE: i64 = 1000;

pub struct LinkExport {
    engine: Arc<Engine>,
    caller: Caller,
    format: Format,
    /// The last link that was written, or `None` at the end.
    last: Option<LinkId>,
}

impl Engine {
    pub fn export_links(self: &Arc<Self>, caller: &Caller, format: Format) -> Result<LinkExport> {
        caller.require(Permission::ReadLinks)?;
        Ok(LinkExport { engine: self.clone(), caller: caller.clone(), format, last: Some(LinkId(0)) })
    }
}

impl LinkExport {
    /// The next part of the file, or `None` at its end.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        let (Some(last), workspace, format) = (self.last, self.caller.workspace, self.format) else {
            return Ok(None);
        };
        self.engine.recheck(&self.caller, Permission::ReadLinks).await?;
        // Whoever may change a link could as well remove its password.
        let shows_hashes = self.caller.permissions.has(Permission::ChangeLinks);
        let page = self.engine.read(move |engine, sql| {
            engine.outgoing_links(sql, workspace, (last, LINKS_A_PAGE), shows_hashes)
        });
        let (ids, mut rows): (Vec<_>, Vec<_>) = page.await?.into_iter().unzip();
        self.last = ids.last().copied();
        let counts = self.engine.click_counts(workspace, ids).await?;
        crate::aside(move || {
            for (row, count) in rows.iter_mut().zip(counts) {
                row.push((Field::Clicks, Cell::Json(count.clicks.to_string())));
            }
            let part = if format == Format::Csv { csv(&rows, last == LinkId(0)) } else { json_lines(&rows) };
            Ok(Some(part.map_err(damaged)?))
        })
        .await
    }
}

fn csv(rows: &[Cells], is_first: bool) -> io::Result<Vec<u8>> {
    // Without a byte-order mark, Excel does not take it for UTF-8.
    let mut csv = csv::Writer::from_writer(Vec::from(if is_first { "\u{feff}" } else { "" }));
    if let Some(row) = rows.first().filter(|_| is_first) {
        csv.write_record(row.iter().map(|(field, _)| field.as_str()))?;
    }
    for row in rows {
        for (field, cell) in row {
            match cell {
                Cell::Empty => csv.write_field(""),
                Cell::Json(json) if json == "[]" => csv.write_field(""),
                Cell::Json(json) if *field == Field::Tags && !json[1..].contains(['|', ';', '[']) => {
                    let tags: Vec<String> = serde_json::from_str(json)?;
                    let is_simple = !tags.iter().any(|tag| tag.contains(','));
                    csv.write_field(guard(&if is_simple { tags.join(", ") } else { json.clone() }).as_bytes())
                }
                Cell::Text(text) | Cell::Json(text) => csv.write_field(guard(text).as_bytes()),
            }?;
        }
        csv.write_record(None::<&[u8]>)?;
    }
    csv.into_inner().map_err(|error| error.into_error())
}

fn json_lines(rows: &[Cells]) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
    for row in rows {
        for (index, (field, cell)) in row.iter().enumerate() {
            write!(out, "{}\"{}\":", if index == 0 { '{' } else { ',' }, field.as_str())?;
            match cell {
                Cell::Empty => out.extend(b"null"),
                Cell::Text(text) => serde_json::to_writer(&mut out, text)?,
                // In JSON, a line break can only be white space.
                Cell::Json(json) => out.extend(json.replace(['\r', '\n'], " ").bytes()),
            }
        }
        out.extend(b"}\n");
    }
    Ok(out)
}
