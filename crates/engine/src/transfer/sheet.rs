//! Reads the rows of a CSV or JSON Lines file, however it was saved, by the names of their columns.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Cursor, Read};

use csv::{ByteRecord, ReaderBuilder};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::value::RawValue;

use super::cells::unguard;
use super::lines::Watched;
use crate::{Code, Error, Result};

/// The header has to be this near the top.
const PREVIEW_BYTES: u64 = 64 * 1024;
const PREVIEW_ROWS: usize = 20;
const MAX_HEADER: usize = 200;
const SEPARATORS: [u8; 4] = *b",;\t|";
/// Follows a file, and ends up inside a cell if a quote is still open.
const END: &[u8] = b"\n\x1aend";
pub(super) const NOT_UTF8: &str =
    "it is not UTF-8 text; give the file's encoding, as in --encoding windows-1252";

/// The columns that a reader wants.
#[derive(Default)]
pub(super) struct Layout {
    /// The names that each may have.
    pub columns: Vec<Vec<&'static str>>,
    /// A header has one column of each of these sets.
    pub required: Vec<Vec<usize>>,
    /// What the user says that some of the file's columns are.
    pub chosen: BTreeMap<String, Option<usize>>,
    /// A file with this column was written by Brevi, so its cells are not trimmed.
    pub exact_with: Option<usize>,
    /// The column that a bare list of URLs is.
    pub bare: Option<usize>,
}

/// The file's columns, each with the wanted one that it is.
pub(super) type Header = Vec<(String, Option<usize>)>;

/// The text of each wanted column that the file has, or what is wrong with the row.
pub(super) type Row<'a> = Result<&'a [Option<&'a str>], &'a str>;

pub(super) fn decoded<R: Read>(input: R, encoding: Option<&str>) -> Result<impl Read + use<R>> {
    let known = |label: &str| {
        Encoding::for_label(label.as_bytes())
            .ok_or_else(|| refuse(format!("there is no encoding named {label}")))
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(decoder
        .encoding(encoding.map(known).transpose()?)
        .utf8_passthru(true)
        .strip_bom(true)
        .bom_override(true)
        .build(input))
}

fn csv_reader<R: Read>(separator: u8, input: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(input)
}

impl Layout {
    /// Case, spaces and punctuation play no part.
    fn find(&self, name: &str) -> Option<usize> {
        let letters =
            |name: &str| String::from_iter(name.chars().filter(|c| c.is_alphanumeric())).to_lowercase();
        let name = letters(name);
        if let Some((_, place)) = self.chosen.iter().find(|(chosen, _)| letters(chosen) == name) {
            return *place;
        }
        let place = self.columns.iter().position(|names| names.iter().any(|known| letters(known) == name));
        place.filter(|place| !self.chosen.values().any(|chosen| *chosen == Some(*place)))
    }

    /// Calls `each` with the line and the cells of every row that is not empty. Where the file has no header
    /// that will do, `header` gets its likeliest one.
    pub(super) fn read(
        &self,
        input: impl Read,
        encoding: Option<&str>,
        header: &mut Header,
        mut each: impl FnMut(u64, Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let (mut input, mut preview) = (decoded(input, encoding)?, Vec::new());
        input.by_ref().take(PREVIEW_BYTES).read_to_end(&mut preview).map_err(unreadable)?;
        let lines = RefCell::default();
        let whole = Watched(Cursor::new(preview.clone()).chain(input), &lines);
        let each = |end, row: Option<Row<'_>>| {
            let line = lines.borrow_mut().row_ends_at(end);
            row.map_or(Ok(()), |row| each(line, row))
        };
        let outcome = match preview.trim_ascii_start().first() {
            None => Ok(()),
            Some(b'{') => self.read_json_lines(whole, header, each),
            Some(_) => self.read_csv(&preview, whole, header, each),
        };
        header.retain(|(name, _)| !name.is_empty());
        header.truncate(MAX_HEADER);
        outcome
    }

    /// The separator and the index of the header row.
    fn find_header(&self, preview: &[u8], header: &mut Header) -> Option<(u8, usize)> {
        let named = |header: &Header| header.iter().filter(|(name, _)| !name.is_empty()).count();
        let known = |header: &Header| header.iter().filter(|(_, place)| place.is_some()).count();
        let (mut found, mut likeliest) = (None, Header::new());
        for separator in SEPARATORS {
            for (index, row) in
                csv_reader(separator, preview).into_byte_records().take(PREVIEW_ROWS).flatten().enumerate()
            {
                let names = row.iter().map(|name| String::from_utf8_lossy(name).trim().to_owned());
                let row = Header::from_iter(names.map(|name| (format!("{name:.200}"), self.find(&name))));
                let has = |column: &usize| row.iter().any(|(_, place)| *place == Some(*column));
                // A title above the header may be a column's name too, as `Links` is.
                let is_better = (known(&row), named(&row)) > (known(header), named(header))
                    && !row.iter().any(|(name, _)| name.contains("://"));
                if self.required.iter().all(|set| set.iter().any(has)) && (found.is_none() || is_better) {
                    (found, *header) = (Some((separator, index)), row);
                } else if named(&row) > named(&likeliest) {
                    likeliest = row;
                }
            }
        }
        if found.is_none() {
            *header = likeliest;
        }
        found
    }

    /// Here and below, `each` gets the offset at which the row ends, and no row if it is empty.
    fn read_csv(
        &self,
        preview: &[u8],
        input: impl Read,
        header: &mut Header,
        mut each: impl FnMut(u64, Option<Row<'_>>) -> Result<()>,
    ) -> Result<()> {
        let (separator, first_row) = match (self.find_header(preview, header), self.bare) {
            (Some((separator, index)), _) => (separator, index + 1),
            (None, Some(column)) if is_bare_list(preview) => {
                *header = vec![(String::new(), Some(column))];
                (0, 0)
            }
            _ => {
                let required = Vec::from_iter(self.required.iter().map(|set| self.columns[set[0]][0]));
                let plural = if required.len() > 1 { "s" } else { "" };
                return Err(refuse(format!(
                    "the file has no header row with the column{plural} {}",
                    required.join(" and ")
                )));
            }
        };
        let places = Vec::from_iter(header.iter().map(|(_, place)| *place));
        if let Some(index) = (0..places.len())
            .find(|&index| places[index].is_some() && places[..index].contains(&places[index]))
        {
            return Err(refuse(format!(
                "the column `{}` means the same as one before it; remove or rename one",
                header[index].0
            )));
        }
        let is_exact = self.exact_with.is_some() && places.contains(&self.exact_with);
        let (mut reader, mut record) = (csv_reader(separator, input.chain(END)), ByteRecord::new());
        let url_column =
            places.iter().position(|place| place.is_some() && *place == self.bare).filter(|_| !is_exact);
        let is_row = |line: &[u8]| {
            let mut cells = line.split(|byte| *byte == separator);
            cells.clone().count() == places.len()
                && url_column
                    .and_then(|column| cells.nth(column))
                    .is_some_and(|cell| cell.starts_with(b"http"))
        };
        for index in 0.. {
            let start = reader.position().byte();
            if !reader.read_byte_record(&mut record).map_err(unreadable)? || record.as_slice() == &END[1..] {
                break;
            }
            let holds_rows = |cell: &[u8]| cell.split(|byte| *byte == b'\n').skip(1).any(is_row);
            if record.as_slice().ends_with(END) || record.iter().any(holds_rows) {
                each(
                    start + 3,
                    Some(Err("a quote that opens here is not closed, and hides the rows after it")),
                )?;
                each(reader.position().byte(), None)?;
                continue;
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
                    Ok(text) => cells[place] = Some(unguard(if is_exact { text } else { text.trim() })),
                    Err(_) => fault = Some(NOT_UTF8),
                }
            }
            if index >= first_row {
                let is_filled = !String::from_utf8_lossy(record.as_slice()).trim().is_empty();
                each(reader.position().byte(), is_filled.then_some(fault.map_or(Ok(&cells), Err)))?;
            }
        }
        Ok(())
    }

    fn read_json_lines(
        &self,
        input: impl Read,
        header: &mut Header,
        mut each: impl FnMut(u64, Option<Row<'_>>) -> Result<()>,
    ) -> Result<()> {
        let (mut places, mut end) = (foldhash::HashMap::<String, Option<usize>>::default(), 0);
        for line in BufReader::new(input).split(b'\n') {
            let line = line.map_err(unreadable)?;
            end += line.len() as u64 + 1;
            let object = match str::from_utf8(&line).map(str::trim) {
                Ok("") => Ok(BTreeMap::<String, &RawValue>::new()),
                Ok(text) => serde_json::from_str(text).map_err(|_| "it is not a JSON object"),
                Err(_) => Err(NOT_UTF8),
            };
            let Ok(object) = object else {
                each(end, object.err().map(Err))?;
                continue;
            };
            let is_filled = !object.is_empty();
            let mut values = vec![None; self.columns.len()];
            for (name, value) in object {
                let place = places.get(&name).copied().unwrap_or_else(|| self.find(&name));
                if !places.contains_key(&name) && places.len() < MAX_HEADER {
                    header.push((format!("{name:.200}"), place));
                    places.insert(name, place);
                }
                place.into_iter().for_each(|place| values[place] = Some(value.get()));
            }
            let is_exact = self.exact_with.is_some_and(|place| values[place].is_some());
            let texts = Vec::from_iter(values.into_iter().map(|json| match json? {
                "null" => is_exact.then(String::new),
                json if json.starts_with('"') => {
                    Some(serde_json::from_str(json).unwrap_or_else(|_| json.into()))
                }
                json => Some(json.into()),
            }));
            let cells = texts
                .iter()
                .map(|text| text.as_deref().map(|text| if is_exact { text } else { text.trim() }));
            each(end, is_filled.then_some(Ok(&Vec::from_iter(cells))))?;
        }
        Ok(())
    }
}

/// Whether the lines are URLs. If each has a separator, they may as well be columns that lack their header.
fn is_bare_list(preview: &[u8]) -> bool {
    let text = String::from_utf8_lossy(preview);
    let lines = Vec::from_iter(
        text.split(['\r', '\n']).map(|line| line.trim().trim_matches('"')).filter(|line| !line.is_empty()),
    );
    let count = |is_one: fn(&str) -> bool| lines.iter().filter(|line| is_one(line)).count();
    2 * count(|line| !line.contains(' ') && line.contains('.')) >= lines.len()
        && 2 * count(|line| line.bytes().any(|byte| SEPARATORS.contains(&byte))) <= lines.len()
}

pub(super) fn refuse(message: String) -> Error {
    Error::new(Code::InvalidRequest, message)
}

pub(super) fn unreadable(error: impl std::fmt::Display) -> Error {
    refuse(format!("the file cannot be read: {error}"))
}
