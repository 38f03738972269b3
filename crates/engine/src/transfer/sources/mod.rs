//! Where an import's links come from. Each source gives them as the rows of a spreadsheet would.

mod chhoto;
mod database;
mod dump;
mod kutt;
mod shlink;
mod sink;
mod xlsx;
mod yourls;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::sync::Arc;

use super::report::Problem;
use super::sheet::{self, Header, Layout, Row, refuse, unreadable};
use super::{LinkImportOptions, fields};
use crate::{Engine, Result};

pub enum Supply {
    File(PathBuf),
    /// A running Shlink, and an API key of its.
    Shlink(url::Url, String),
}

/// Gets each row, with its line.
type Each<'a> = &'a mut dyn FnMut(u64, Row<'_>) -> Result<()>;

pub(super) trait Source {
    fn kind(&self) -> &'static str;

    /// How much has been read at `line`, from 0 to 1.
    fn progress(&self, line: u64) -> f64;

    fn links(&self, header: &mut Header, each: Each<'_>) -> Result<()>;

    /// What the links that were read have lost on the way.
    fn problems(&self) -> Vec<Problem> {
        Vec::new()
    }

    /// The rows are those of a click file.
    fn clicks(&self, _each: Each<'_>) -> Result<()> {
        Ok(())
    }
}

/// A file that can be read more than once.
struct Text {
    file: File,
    encoding: Option<String>,
}

impl Text {
    fn rewound(&self) -> Result<&File> {
        (&self.file).rewind().map(|()| &self.file).map_err(unreadable)
    }

    fn decoded(&self) -> Result<impl Read> {
        sheet::decoded(self.rewound()?, self.encoding.as_deref())
    }

    fn progress(&self) -> f64 {
        let fraction = || {
            io::Result::Ok((&self.file).stream_position()? as f64 / self.file.metadata()?.len().max(1) as f64)
        };
        fraction().unwrap_or(0.0)
    }
}

struct Spreadsheet(Text, Layout);

impl Source for Spreadsheet {
    fn kind(&self) -> &'static str {
        "a table of links"
    }

    fn progress(&self, _: u64) -> f64 {
        self.0.progress()
    }

    fn links(&self, header: &mut Header, each: Each<'_>) -> Result<()> {
        self.1.read(self.0.rewound()?, self.0.encoding.as_deref(), header, each)
    }
}

fn start_of(input: impl Read) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    input.take(64 * 1024).read_to_end(&mut start).map_err(unreadable)?;
    Ok(start)
}

/// Tells the kind of a file by its first bytes.
pub(super) fn open(
    engine: &Arc<Engine>,
    supply: Supply,
    options: &LinkImportOptions,
) -> Result<Box<dyn Source>> {
    let path = match supply {
        Supply::File(path) => path,
        Supply::Shlink(url, key) => return Ok(Box::new(shlink::Shlink::new(engine.clone(), url, key))),
    };
    let file =
        File::open(&path).map_err(|error| refuse(format!("cannot open {}: {error}", path.display())))?;
    let (text, layout) =
        (Text { file, encoding: options.file.encoding.clone() }, fields::layout(&options.columns));
    Ok(match &start_of(text.rewound()?)?[..] {
        start if start.starts_with(b"SQLite format 3\0") => database::open(&path)?,
        [b'P', b'K', 3, 4, ..] => {
            Box::new(Spreadsheet(Text { file: xlsx::to_csv(text.rewound()?)?, encoding: None }, layout))
        }
        [0xD0, 0xCF, 0x11, 0xE0, ..] => {
            return Err(refuse("this workbook is an old or a locked one; save it as .xlsx or CSV".into()));
        }
        [0x1F, 0x8B, ..] | [0x28, 0xB5, 0x2F, 0xFD, ..] | [0xFD, b'7', b'z', ..] => {
            return Err(refuse("the file is compressed; unpack it first".into()));
        }
        _ => {
            let start = String::from_utf8_lossy(&start_of(text.decoded()?)?).into_owned();
            if dump::is_dump(&start) {
                Box::new(yourls::Yourls(text))
            } else if sink::is_export(&start) {
                Box::new(sink::Sink(text))
            } else {
                Box::new(Spreadsheet(text, layout))
            }
        }
    })
}
