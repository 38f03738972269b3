//! Watches the bytes that go to a parser, to number rows as an editor does and to bound their length.
//!
//! The CSV parser's own line numbers are off after an empty line and with CR or CRLF.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read};

const MAX_ROW_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Lines {
    read: u64,
    row_end: u64,
    /// Line breaks before the last row, and the offsets of those that have been read since.
    passed: u64,
    ahead: VecDeque<u64>,
    after_last_cr: Option<u64>,
}

impl Lines {
    /// For a parser that does not tell its place.
    pub(super) fn row_ends_here(&mut self) {
        self.row_ends_at(self.read);
    }

    /// The line of the row that ends, with the first byte of its line break, at offset `end`.
    pub(super) fn row_ends_at(&mut self, end: u64) -> u64 {
        self.row_end = end;
        // Where a parser splits at LF, the break of a CRLF started one byte earlier.
        while self.ahead.pop_front_if(|start| *start + 2 < end).is_some() {
            self.passed += 1;
        }
        self.passed + 1
    }
}

pub(super) struct Watched<'a, R>(pub R, pub &'a RefCell<Lines>);

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut lines = self.1.borrow_mut();
        if lines.read > lines.row_end + MAX_ROW_BYTES {
            return Err(io::Error::other("a row is longer than 1 MiB, as when a quote is never closed"));
        }
        let length = self.0.read(buffer)?;
        for index in memchr::memchr2_iter(b'\r', b'\n', &buffer[..length]) {
            let offset = lines.read + index as u64;
            if buffer[index] == b'\r' {
                lines.after_last_cr = Some(offset + 1);
            }
            if buffer[index] == b'\r' || lines.after_last_cr != Some(offset) {
                lines.ahead.push_back(offset);
            }
        }
        lines.read += length as u64;
        Ok(length)
    }
}
