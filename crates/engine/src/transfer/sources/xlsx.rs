//! Turns the first visible sheet of a workbook into CSV, a cell at a time.

use std::fs::File;
use std::io::{self, BufReader, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use crate::Result;
use crate::fetch::AnyError;
use crate::transfer::sheet::unreadable;

const MAX_SHEET_BYTES: u64 = 2 << 30;
/// The other parts, with the texts that cells share, are held in memory.
const MAX_OTHER_BYTES: u64 = 256 << 20;
const MAX_COLUMNS: usize = 200;
const MAX_ROWS: u32 = 1 << 20;

pub(super) fn to_csv(file: &File) -> Result<File> {
    check_size(file).and_then(|()| convert(file)).map_err(unreadable)
}

/// It unpacks every part, since the sizes that an archive states may be false.
fn check_size(file: &File) -> Result<(), AnyError> {
    let mut archive = zip::ZipArchive::new(BufReader::new(file))?;
    archive
        .index_for_name("xl/workbook.xml")
        .ok_or("it is an archive, and no .xlsx workbook; unpack it, or save it as CSV")?;
    let mut room = [MAX_OTHER_BYTES, MAX_SHEET_BYTES];
    for index in 0..archive.len() {
        let part = archive.by_index(index)?;
        let room = &mut room[usize::from(part.name_raw().starts_with(b"xl/worksheets/"))];
        let size = io::copy(&mut part.take(*room + 1), &mut io::sink())?;
        *room = room.checked_sub(size).ok_or("unpacked, the workbook is too large; save it as CSV")?;
    }
    Ok(())
}

fn convert(file: &File) -> Result<File, AnyError> {
    let mut book = Xlsx::new(BufReader::new(file))?;
    let mut sheets = book.sheets_metadata().iter();
    let sheet =
        sheets.find(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let name = sheet.ok_or("the workbook has no sheet")?.name.clone();
    let mut cells = book.worksheet_cells_reader(&name)?;
    let mut csv = csv::WriterBuilder::new()
        .flexible(true)
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(tempfile::tempfile()?);
    let (mut row, mut number, mut room) = (vec![String::new()], 0, MAX_SHEET_BYTES);
    while let Some(cell) = cells.next_cell()? {
        let ((down, across), text) = (cell.get_position(), text(cell.get_value()));
        room = room
            .checked_sub(text.len() as u64)
            .ok_or("unpacked, the workbook is too large; save it as CSV")?;
        // Empty rows are written too, so that lines keep their numbers.
        while number < down.min(MAX_ROWS) {
            csv.write_record(std::mem::replace(&mut row, vec![String::new()]))?;
            number += 1;
        }
        if (across as usize) < MAX_COLUMNS && !text.is_empty() {
            row.resize(row.len().max(across as usize + 1), String::new());
            row[across as usize] = text;
        }
    }
    csv.write_record(row)?;
    Ok(csv.into_inner()?)
}

fn text(value: &DataRef<'_>) -> String {
    match value {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::SharedString(text) => (*text).into(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}
