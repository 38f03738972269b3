//! A reply of YOURLS's, in each of its formats.

use std::fmt::Write;

use axum::response::{IntoResponse, Response};
use hyper::StatusCode;
use hyper::header::CONTENT_TYPE;
use serde::{Serialize, Serializer};

use crate::adapters::Parameters;

/// Unlike a JSON value, it keeps its fields in order.
pub(super) enum Node {
    Text(String),
    Number(u64),
    Fields(Vec<(String, Node)>),
}

macro_rules! fields {
    ($($name:literal: $value:expr),* $(,)?) => { vec![$((String::from($name), $crate::adapters::yourls::reply::Node::from($value))),*] };
}
pub(super) use fields;

macro_rules! nodes {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Node {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
nodes!(&str => Text, String => Text, u64 => Number, Vec<(String, Node)> => Fields);

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => out.serialize_str(text),
            Self::Number(number) => out.serialize_u64(*number),
            Self::Fields(fields) => out.collect_map(fields.iter().map(|(name, value)| (name, value))),
        }
    }
}

impl Node {
    fn xml(&self, name: &str) -> String {
        let inner = match self {
            Self::Text(text) => quick_xml::escape::partial_escape(
                text.replace(|c: char| c < ' ' || matches!(c, '\u{fffe}' | '\u{ffff}'), ""),
            )
            .into(),
            Self::Number(number) => number.to_string(),
            Self::Fields(fields) => fields.iter().map(|(name, value)| value.xml(name)).collect(),
        };
        format!("<{name}>{inner}</{name}>")
    }

    /// As PHP writes it: in ASCII, with each slash escaped.
    fn json(&self) -> String {
        let mut out = String::new();
        for unit in serde_json::to_string(self).unwrap_or_default().encode_utf16() {
            let _ = match u8::try_from(unit) {
                Ok(b'/') => out.write_str("\\/"),
                Ok(byte @ ..0x80) => out.write_char(byte.into()),
                _ => write!(out, "\\u{unit:04x}"),
            };
        }
        out
    }
}

pub(super) struct Reply {
    status: u16,
    /// The whole body in the format `simple`.
    simple: String,
    fields: Vec<(String, Node)>,
}

impl Reply {
    pub(super) fn new(status: u16, simple: &str, fields: Vec<(String, Node)>) -> Self {
        Self { status, simple: simple.into(), fields }
    }

    pub(super) fn in_format(mut self, given: &Parameters) -> Response {
        let callback = given.get("callback").or(given.get("jsonp"));
        if let Some(callback) = callback {
            self.fields.retain(|(name, _)| name != "callback");
            self.fields.extend(fields!["callback": callback]);
        }
        let is_name =
            |name: &&str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
        let root = Node::Fields(self.fields);
        let (status, kind, body) = match (given.get("format").unwrap_or("xml"), callback.filter(is_name)) {
            ("xml", _) => (
                self.status,
                "application/xml",
                format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", root.xml("root")),
            ),
            ("json", _) => (self.status, "application/json", root.json()),
            ("jsonp", Some(callback)) => {
                (self.status, "application/javascript", format!("{callback}({})", root.json()))
            }
            ("jsonp", None) => (
                400,
                "application/json",
                Node::Fields(fields!["errorCode": "400", "error": "Invalid callback parameter"]).json(),
            ),
            _ => (self.status, "text/plain", self.simple),
        };
        (
            StatusCode::from_u16(status).unwrap_or_default(),
            [(CONTENT_TYPE, format!("{kind}; charset=utf-8"))],
            body,
        )
            .into_response()
    }
}
