//! A value in a backup: a byte for its kind, then 8 for its number or length, then its bytes.

use std::io::{self, Read, Write};

use crate::{Held, Value};

/// `None` is the end of a table.
pub(crate) fn write(out: &mut impl Write, value: Option<Value<'_>>) -> io::Result<()> {
    let (kind, number, bytes) = match value {
        None => return out.write_all(&[0]),
        Some(Value::Null) => return out.write_all(&[1]),
        Some(Value::Int(number)) => (2, number, &[][..]),
        Some(Value::Text(text)) => (3, text.len() as i64, text.as_bytes()),
        Some(Value::Blob(bytes)) => (4, bytes.len() as i64, bytes),
    };
    out.write_all(&[kind])?;
    out.write_all(&number.to_le_bytes())?;
    out.write_all(bytes)
}

pub(super) fn read(input: &mut impl Read) -> io::Result<Option<Held>> {
    let (mut kind, mut number) = ([0], [0; 8]);
    input.read_exact(&mut kind)?;
    if kind[0] < 2 {
        return Ok((kind[0] == 1).then_some(Held::Null));
    }
    input.read_exact(&mut number)?;
    let number = i64::from_le_bytes(number);
    let mut bytes = || {
        let mut bytes = vec![0; u32::try_from(number).map_err(io::Error::other)? as usize];
        input.read_exact(&mut bytes).map(|()| bytes)
    };
    Ok(Some(match kind[0] {
        2 => Held::Int(number),
        3 => Held::Text(String::from_utf8(bytes()?).map_err(io::Error::other)?),
        _ => Held::Blob(bytes()?),
    }))
}
