//! Reads JSON bodies and query strings, with errors that name the field.

use std::collections::HashSet;
use std::fmt::Display;

use brevi_engine::{Code, Error};
use hyper::Uri;
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// A parser quotes what it was given, which can be as long as the body.
const MAX_MESSAGE_CHARACTERS: usize = 400;

/// Reads a JSON object, whatever `Content-Type` it was sent with.
pub fn json<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, Error> {
    let body = body.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(body);
    // Serde would take an array for a struct's fields in order.
    if !body.trim_ascii_start().starts_with(b"{") {
        return Err(Error::new(Code::InvalidRequest, "a JSON object is needed here"));
    }
    let malformed = |error: &serde_json::Error| {
        Error::new(Code::InvalidRequest, format!("the JSON is malformed: {error}"))
    };
    let mut parser = serde_json::Deserializer::from_slice(body);
    let value = serde_path_to_error::deserialize(&mut parser)
        .map_err(|error| if error.inner().is_data() { in_field(&error) } else { malformed(error.inner()) })?;
    parser.end().map_err(|error| malformed(&error))?;
    Ok(value)
}

/// Reads the query string. A parameter with no value counts as absent, as it does from a form.
pub fn query<T: DeserializeOwned>(uri: &Uri) -> Result<T, Error> {
    let pairs = uri.query().unwrap_or_default().split('&');
    let given: Vec<_> =
        pairs.filter(|pair| pair.split_once('=').is_none_or(|(_, value)| !value.is_empty())).collect();
    let given = given.join("&");
    let mut names = HashSet::new();
    if let Some((name, _)) =
        form_urlencoded::parse(given.as_bytes()).find(|(name, _)| !names.insert(name.clone()))
    {
        return Err(Error::invalid(format!("{name:.100}"), "a parameter is given twice"));
    }
    let parser = serde_urlencoded::Deserializer::new(form_urlencoded::parse(given.as_bytes()));
    serde_path_to_error::deserialize(parser).map_err(|error| in_field(&error))
}

pub fn in_field(error: &serde_path_to_error::Error<impl Display>) -> Error {
    let cut = |text: String| format!("{text:.MAX_MESSAGE_CHARACTERS$}");
    let (path, message) = (cut(error.path().to_string()), cut(error.inner().to_string()));
    match (path.as_str(), message.split('`').nth(1)) {
        // A missing or repeated field has no path, and is named in the message.
        (".", Some(field)) => Error::invalid(field, &message),
        (".", None) => Error::new(Code::InvalidRequest, message),
        _ => Error::invalid(&path, format!("{path}: {message}")),
    }
}
