//! E-mail addresses, which name accounts.

use crate::{Error, Result};

/// The address as it is stored: trimmed, and in lower case.
pub(crate) fn parse(text: &str) -> Result<String> {
    // Only ASCII is lowered: Unicode's rules would make another mailbox of the Kelvin sign.
    let email = text.trim().to_ascii_lowercase();
    let is_plain =
        email.len() <= 254 && !email.contains(|c: char| c.is_whitespace() || c.is_control() || c == '"');
    if is_plain && email.parse::<lettre::Address>().is_ok() {
        Ok(email)
    } else {
        Err(Error::invalid("email", "that is not an e-mail address; give one such as you@example.com"))
    }
}
