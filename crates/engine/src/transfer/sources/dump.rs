//! Reads the rows of a MySQL dump as it streams by.

use std::io::{self, BufRead, BufReader, Read};

use foldhash::HashMap;

use crate::Result;
use crate::transfer::sheet::{refuse, unreadable};

/// Of a row, and of all that is kept of the tables' definitions.
const MAX_BYTES: usize = 16 << 20;

pub(super) fn is_dump(start: &str) -> bool {
    let starts = |line: &str| {
        ["INSERT INTO ", "CREATE TABLE ", "REPLACE INTO "].iter().any(|words| line.starts_with(words))
    };
    let first = start.trim_start().to_ascii_uppercase();
    ["--", "/*", "#", "SET ", "DROP ", "USE ", "CREATE ", "INSERT ", "REPLACE ", "LOCK "]
        .iter()
        .any(|opening| first.starts_with(opening))
        && first.lines().any(starts)
}

#[derive(Debug, PartialEq)]
enum Token {
    /// A keyword or a number.
    Word(Vec<u8>),
    /// In backticks.
    Name(Vec<u8>),
    Text(Vec<u8>),
    Mark(u8),
}

impl Token {
    fn is(&self, keyword: &str) -> bool {
        matches!(self, Self::Word(word) if word.eq_ignore_ascii_case(keyword.as_bytes()))
    }

    fn name(&self) -> Option<String> {
        match self {
            Self::Word(name) | Self::Name(name) | Self::Text(name) => {
                Some(String::from_utf8_lossy(name).to_lowercase())
            }
            Self::Mark(_) => None,
        }
    }
}

pub(super) struct Record<'a> {
    pub line: u64,
    /// In lower case. Empty if the dump does not give them.
    pub columns: &'a [String],
    pub table: &'a str,
    /// NULL is empty.
    pub values: &'a [Vec<u8>],
}

struct Dump<R> {
    input: BufReader<R>,
    line: u64,
    /// What the current row or definition may still take.
    room: usize,
}

pub(super) fn read(input: impl Read, mut each: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
    let mut dump = Dump { input: BufReader::with_capacity(1 << 16, input), line: 1, room: MAX_BYTES };
    let (mut tables, mut room) = (HashMap::default(), MAX_BYTES);
    while let Some(first) = dump.token()? {
        dump.room = room;
        if first.is("create") {
            tables.extend(dump.definition()?);
            room = dump.room;
        } else if first.is("insert") || first.is("replace") {
            dump.rows(&tables, &mut each)?;
        } else if first != Token::Mark(b';') {
            dump.skip_statement()?;
        }
    }
    Ok(())
}

impl<R: Read> Dump<R> {
    fn peek(&mut self) -> Result<Option<u8>> {
        Ok(self.input.fill_buf().map_err(unreadable)?.first().copied())
    }

    fn byte(&mut self) -> Result<Option<u8>> {
        let byte = self.peek()?;
        self.input.consume(byte.iter().len());
        self.line += u64::from(byte == Some(b'\n'));
        Ok(byte)
    }

    fn eat(&mut self, wanted: u8) -> Result<bool> {
        Ok(self.peek()? == Some(wanted) && self.byte()?.is_some())
    }

    fn fault(&self, what: &str) -> crate::Error {
        refuse(format!("line {} of the dump {what}", self.line))
    }

    fn keep(&mut self, text: &mut Vec<u8>, byte: u8) -> Result<()> {
        self.room = self.room.checked_sub(1).ok_or_else(|| self.fault("is in a row of more than 16 MiB"))?;
        text.push(byte);
        Ok(())
    }

    fn token(&mut self) -> Result<Option<Token>> {
        let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte >= 0x80 || b"_$".contains(&byte);
        while let Some(byte) = self.byte()? {
            // A token costs memory even if it is empty.
            let mut text = Vec::new();
            self.room =
                self.room.saturating_sub(if byte.is_ascii_whitespace() { 0 } else { size_of::<Token>() });
            match byte {
                _ if byte.is_ascii_whitespace() => {}
                b'#' | b'-' if byte == b'#' || self.eat(b'-')? => {
                    while self.byte()?.is_some_and(|byte| byte != b'\n') {}
                }
                b'/' if self.eat(b'*')? => {
                    while let Some(byte) = self.byte()?
                        && !(byte == b'*' && self.eat(b'/')?)
                    {}
                }
                b'`' => return self.quoted(byte).map(|name| Some(Token::Name(name))),
                b'\'' | b'"' => return self.quoted(byte).map(|text| Some(Token::Text(text))),
                _ if is_word(byte) => {
                    self.keep(&mut text, byte)?;
                    while let Some(byte) = self.peek()?.filter(|byte| is_word(*byte)) {
                        self.byte().and_then(|_| self.keep(&mut text, byte))?;
                    }
                    return Ok(Some(Token::Word(text)));
                }
                _ => return Ok(Some(Token::Mark(byte))),
            }
        }
        Ok(None)
    }

    fn quoted(&mut self, quote: u8) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        loop {
            let byte =
                match self.byte()?.ok_or_else(|| self.fault("ends within quotes; the file is cut short"))? {
                    byte if byte == quote && !self.eat(quote)? => return Ok(text),
                    b'\\' if quote != b'`' => match self.byte()?.unwrap_or_default() {
                        b'0' => 0,
                        b'b' => 8,
                        b'n' => b'\n',
                        b'r' => b'\r',
                        b't' => b'\t',
                        b'Z' => 26,
                        // MySQL keeps the backslash before these.
                        byte @ (b'%' | b'_') => self.keep(&mut text, b'\\').map(|()| byte)?,
                        byte => byte,
                    },
                    byte => byte,
                };
            self.keep(&mut text, byte)?;
        }
    }

    fn more(&mut self) -> Result<Token> {
        self.token()?.ok_or_else(|| self.fault("ends within a statement; the file is cut short"))
    }

    fn skip_statement(&mut self) -> Result<()> {
        while self.token()?.is_some_and(|token| token != Token::Mark(b';')) {
            self.room = MAX_BYTES;
        }
        Ok(())
    }

    /// After a `(`, one token of each item up to its `)`. `pick` says whether a later one replaces the first.
    fn items(&mut self, pick: fn(&Token) -> bool) -> Result<Vec<Token>> {
        let (mut items, mut item, mut depth) = (Vec::new(), None, 0usize);
        loop {
            match self.more()? {
                _ if self.room == 0 => return Err(self.fault("is in a row of more than 16 MiB")),
                Token::Mark(end @ (b',' | b')')) if depth == 0 => {
                    items.push(item.take().unwrap_or(Token::Text(Vec::new())));
                    if end == b')' {
                        return Ok(items);
                    }
                }
                Token::Mark(b'(') => depth += 1,
                Token::Mark(b')') => depth -= 1,
                Token::Mark(_) => {}
                token if item.is_none() || pick(&token) => item = Some(token),
                _ => {}
            }
        }
    }

    /// After `CREATE`, a table's name and columns.
    fn definition(&mut self) -> Result<Option<(String, Vec<String>)>> {
        let (mut table, mut name) = (self.more()?.is("table"), None);
        while table {
            match self.more()? {
                Token::Mark(b'(') => break,
                Token::Mark(b';') => return Ok(None),
                token if token.is("like") => table = false,
                token => name = token.name(),
            }
        }
        let is_column = |token: &Token| {
            !["primary", "key", "unique", "index", "fulltext", "constraint", "foreign", "check"]
                .iter()
                .any(|word| token.is(word))
        };
        let columns = table.then(|| self.items(|_| false)).transpose()?;
        let room = self.room;
        self.skip_statement()?;
        self.room = room;
        Ok(name.zip(
            columns.map(|items| items.into_iter().filter(is_column).filter_map(|item| item.name()).collect()),
        ))
    }

    /// After `INSERT`.
    fn rows(
        &mut self,
        tables: &HashMap<String, Vec<String>>,
        each: &mut impl FnMut(Record<'_>) -> Result<()>,
    ) -> Result<()> {
        let (mut table, mut listed) = (String::new(), None);
        loop {
            match self.more()? {
                Token::Mark(b';') => return Ok(()),
                Token::Mark(b'(') => {
                    listed = Some(Vec::from_iter(self.items(|_| false)?.iter().filter_map(Token::name)))
                }
                token if token.is("values") || token.is("value") => break,
                token => table = token.name().unwrap_or_default(),
            }
        }
        let columns = listed.as_ref().or(tables.get(&table)).map_or(&[][..], Vec::as_slice);
        loop {
            self.room = MAX_BYTES;
            match self.token()? {
                Some(Token::Mark(b',')) => {}
                Some(Token::Mark(b'(')) => {
                    // Text may follow the name of its character set.
                    let (line, items) = (self.line, self.items(|token| matches!(token, Token::Text(_)))?);
                    each(Record {
                        line,
                        columns,
                        table: &table,
                        values: &Vec::from_iter(items.into_iter().map(value)),
                    })?;
                }
                Some(Token::Mark(b';')) => return Ok(()),
                Some(_) => return self.skip_statement(),
                None => {
                    return Err(unreadable(io::Error::other(
                        "it ends within a statement, and so is cut short",
                    )));
                }
            }
        }
    }
}

fn value(token: Token) -> Vec<u8> {
    match token {
        _ if token.is("null") => Vec::new(),
        // Some tools write a column with a binary collation in hex.
        Token::Word(word) => {
            word.strip_prefix(b"0x").and_then(|digits| hex::decode(digits).ok()).unwrap_or(word)
        }
        Token::Name(text) | Token::Text(text) => text,
        Token::Mark(_) => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    type Row = (Vec<String>, Vec<Vec<u8>>);

    fn rows(dump: &[u8]) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        read(dump, |record| {
            rows.push((record.columns.to_vec(), record.values.to_vec()));
            Ok(())
        })
        .map(|()| rows)
    }

    const PIECES: [&str; 20] = [
        "INSERT ", "CREATE ", "TABLE ", "VALUES ", "(", ")", ",", ";", "'", "\"", "`", "\\", "/*", "*/",
        "--", "\n", "0x", "NULL", "é", "a ",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_comes_back_as_it_was_dumped(texts in prop::collection::vec(prop::collection::vec(prop::sample::select(&PIECES[..]), 0..6), 2), doubles: bool) {
            let texts = Vec::from_iter(texts.iter().map(|pieces| pieces.concat()));
            let [one, two] = [&texts[0], &texts[1]].map(|text| text.replace('\\', "\\\\").replace('\'', if doubles { "''" } else { "\\'" }));
            let dump = format!(
                "/*!40101 SET x; */;\n-- it's\nCREATE TABLE IF NOT EXISTS `t` (`a` char(2) DEFAULT ',', b text, PRIMARY KEY (`a`,b)) X=1;\n\
                 INSERT INTO `d`.`t` VALUES ('{one}',_binary '{two}'),\n(NULL, 0x6869);INSERT IGNORE INTO t (b) VALUE ('{two}');"
            );
            let (both, [one, two]) = (vec!["a".to_owned(), "b".into()], [0, 1].map(|index| texts[index].clone().into_bytes()));
            let wanted = [(both.clone(), vec![one, two.clone()]), (both, vec![vec![], b"hi".to_vec()]), (vec!["b".into()], vec![two])];
            prop_assert_eq!(rows(dump.as_bytes()).unwrap(), wanted);
        }

        #[test]
        fn nonsense_is_read_or_refused(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..40)) {
            prop_assert!(rows(pieces.concat().as_bytes()).err().is_none_or(|error| error.message.contains("cut short")));
        }
    }
}
