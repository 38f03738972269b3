//! Reads the rows of a CSV or JSON Lines file, however it was saved, by the names of their columns.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Cursor, Read};

use csv::{ByteRecord, ReaderBuilder};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

use super::cells::unguard;
use super::lines::Watched;
use crate::{Code, Error, Result};

/// The header has to be this near the top.
const PREVIEW_BYTES: u64 = 64 * 1024;
const PREVIEW_ROWS: usize = 20;
const MAX_IGNORED: usize = 50;
const NOT_UTF8: &str = "it is not UTF-8 text; give the file's encoding, as in --encoding windows-1252";

/// The columns that a reader wants, each with the names that it may have.
pub(super) struct Layout {
    pub columns: Vec<Vec<&'static str>>,
    /// How many of the first columns a header has to have.
    pub required: usize,
}

/// The trimmed text of each wanted column that the file has, or what is wrong with the row.
pub(super) type Row<'a> = Result<&'a [Option<&'a str>], &'a str>;

impl Layout {
    /// Case, spaces and punctuation play no part.
    fn find(&self, name: &str) -> Option<usize> {
        let letters = |name: &str| {
            name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase()
        };
        let name = letters(name);
        self.columns.iter().position(|names| names.iter().any(|known| letters(known) == name))
    }

    /// Calls `each` with the line and the cells of every row that is not empty. Returns the names of
    /// the columns that were not wanted.
    pub(super) fn read(
        &self,
        input: impl Read,
        encoding: Option<&str>,
        mut each: impl FnMut(u64, Row<'_>) -> Result<()>,
    ) -> Result<BTreeSet<String>> {
        let known = |label: &str| {
            Encoding::for_label(label.as_bytes())
                .ok_or_else(|| refuse(format!("there is no encoding named {label}")))
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        let mut input = decoder
            .encoding(encoding.map(known).transpose()?)
            .utf8_passthru(true)
            .strip_bom(true)
            .bom_override(true)
            .build(input);
        let mut preview = Vec::new();
        input.by_ref().take(PREVIEW_BYTES).read_to_end(&mut preview).map_err(unreadable)?;
        let lines = RefCell::default();
        let whole = Watched(Cursor::new(preview.clone()).chain(input), &lines);
        let each = |end, row: Row<'_>| {
            let line = lines.borrow_mut().row_ends_at(end);
            let is_empty = row.is_ok_and(|cells| cells.iter().flatten().all(|cell| cell.is_empty()));
            if is_empty { Ok(()) } else { each(line, row) }
        };
        match preview.trim_ascii_start().first() {
            None => Ok(BTreeSet::new()),
            Some(b'{') => self.read_json_lines(whole, each),
            Some(_) => self.read_csv(&preview, whole, each),
        }
    }

    /// Here and below, `each` gets the offset at which the row ends.
    fn read_csv(
        &self,
        preview: &[u8],
        input: impl Read,
        mut each: impl FnMut(u64, Row<'_>) -> Result<()>,
    ) -> Result<BTreeSet<String>> {
        let reader = |delimiter| {
            let mut builder = ReaderBuilder::new();
            builder.delimiter(delimiter).has_headers(false).flexible(true);
            builder
        };
        let header_with = |delimiter: u8| {
            let rows =
                reader(delimiter).from_reader(preview).into_byte_records().take(PREVIEW_ROWS).flatten();
            rows.enumerate().find_map(|(index, row)| {
                let names: Vec<_> =
                    row.iter().map(|name| String::from_utf8_lossy(name).trim().to_owned()).collect();
                let places: Vec<_> = names.iter().map(|name| self.find(name)).collect();
                (0..self.required)
                    .all(|column| places.contains(&Some(column)))
                    .then_some((delimiter, index, names, places))
            })
        };
        let (delimiter, header, names, places) =
            b",;\t|".iter().copied().find_map(header_with).ok_or_else(|| {
                let required: Vec<_> = self.columns[..self.required].iter().map(|names| names[0]).collect();
                refuse(format!("the file has no header row with the columns {}", required.join(" and ")))
            })?;
        if let Some(index) = (0..places.len())
            .find(|&index| places[index].is_some() && places[..index].contains(&places[index]))
        {
            return Err(refuse(format!(
                "the column `{}` means the same as one before it; remove or rename one",
                names[index]
            )));
        }
        let (mut reader, mut record) = (reader(delimiter).from_reader(input), ByteRecord::new());
        for index in 0.. {
            if !reader.read_byte_record(&mut record).map_err(unreadable)? {
                break;
            }
            let mut cells = vec![None; self.columns.len()];
            let mut fault =
                record.iter().skip(places.len()).any(|cell| !cell.trim_ascii().is_empty()).then_some(
                    "it has more cells than the header; put quotes around a value that holds the separator",
                );
            for (index, place) in
                places.iter().enumerate().filter_map(|(index, place)| Some((index, (*place)?)))
            {
                match str::from_utf8(record.get(index).unwrap_or_default()) {
                    Ok(text) => cells[place] = Some(unguard(text.trim())),
                    Err(_) => fault = Some(NOT_UTF8),
                }
            }
            if index > header {
                each(reader.position().byte(), fault.map_or(Ok(&cells), Err))?;
            }
        }
        Ok(names
            .into_iter()
            .zip(places)
            .filter(|(name, place)| place.is_none() && !name.is_empty())
            .map(|(name, _)| name)
            .collect())
    }

    fn read_json_lines(
        &self,
        input: impl Read,
        mut each: impl FnMut(u64, Row<'_>) -> Result<()>,
    ) -> Result<BTreeSet<String>> {
        let (mut places, mut ignored) =
            (foldhash::HashMap::<String, Option<usize>>::default(), BTreeSet::new());
        let mut end = 0;
        for line in BufReader::new(input).split(b'\n') {
            let line = line.map_err(unreadable)?;
            end += line.len() as u64 + 1;
            let object = match str::from_utf8(&line).map(str::trim) {
                Ok("") => Ok(serde_json::Map::new()),
                Ok(text) => serde_json::from_str(text).map_err(|_| "it is not a JSON object"),
                Err(_) => Err(NOT_UTF8),
            };
            let Ok(object) = object else {
                each(end, object.map(|_| &[][..]))?;
                continue;
            };
            let mut texts = vec![None; self.columns.len()];
            for (name, value) in object {
                let place = places.get(&name).copied().unwrap_or_else(|| self.find(&name));
                if !places.contains_key(&name) && places.len() < self.columns.len() + MAX_IGNORED {
                    ignored.extend(place.is_none().then(|| name.clone()));
                    places.insert(name, place);
                }
                match (place, value) {
                    (None, _) | (_, Value::Null) => {}
                    (Some(place), Value::String(text)) => texts[place] = Some(text),
                    (Some(place), other) => texts[place] = Some(other.to_string()),
                }
            }
            each(end, Ok(&Vec::from_iter(texts.iter().map(|text| text.as_deref().map(str::trim)))))?;
        }
        Ok(ignored)
    }
}

fn refuse(message: String) -> Error {
    Error::new(Code::InvalidRequest, message)
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    refuse(format!("the file cannot be read, so nothing was imported: {error}"))
}
