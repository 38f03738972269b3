//! Gives the API's error body to hyper's own refusals of what is not HTTP, since hyper has no hook for that.

use brevi_engine::{Code, Error};

use crate::rest::Failure;

/// The reply to send in place of `written`, if that is such a refusal.
#[inline]
pub fn explained(written: &[u8]) -> Option<Vec<u8>> {
    let head = str::from_utf8(written.strip_prefix(b"HTTP/1.1 4")?.strip_suffix(b"\r\n\r\n")?).ok()?;
    let (before, after) = head.split_once("\r\ncontent-length: 0").filter(|_| !head.contains("\r\n\r\n"))?;
    // A route's own reply may be empty too, but it has a type.
    if head.contains("\r\ncontent-type:") {
        return None;
    }
    let error = match head.get(..2)? {
        "14" => Error::new(Code::TooLarge, "the address is too long"),
        "31" => Error::new(Code::HeadersTooLarge, "the headers are too large, or there are more than 100"),
        _ => Error::new(
            Code::InvalidRequest,
            "the request is not valid HTTP; check its address and headers for stray characters",
        ),
    };
    let body = serde_json::to_string(&Failure::from(error)).ok()?;
    let guards = String::from_iter(super::guards::GUARDS.map(|(name, value)| format!("\r\n{name}: {value}")));
    Some(
        format!(
            "HTTP/1.1 4{before}{after}{guards}\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
        .into(),
    )
}
