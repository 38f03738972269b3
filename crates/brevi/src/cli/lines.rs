//! Reads text a line at a time, in bounded memory, however its lines end.

use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The lines of `input`, each cut after `limit` bytes. A byte-order mark picks the encoding.
pub fn lines(input: impl Read, limit: usize) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut bytes = BufReader::new(decoded).bytes();
    let mut previous = 0;
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        loop {
            let byte = match bytes.next() {
                Some(Ok(byte)) => byte,
                Some(Err(error)) => return Some(Err(error)),
                None => return (!line.is_empty()).then_some(Ok(line)),
            };
            match (std::mem::replace(&mut previous, byte), byte) {
                (b'\r', b'\n') => {}
                (_, b'\r' | b'\n') => return Some(Ok(line)),
                _ if line.len() < limit => line.push(byte),
                _ => {}
            }
        }
    })
}
