//! Telling people things: by mail, through an outbox, and by notices that need no mail server.

mod notices;
mod outbox;
mod smtp;

pub use notices::Notice;
pub(crate) use notices::Topic;
pub use smtp::{Sender, SmtpUrl};

/// Plain text, so that nothing in it is markup.
pub(crate) struct Letter {
    subject: String,
    text: String,
}

impl Letter {
    pub(crate) fn new(subject: impl Into<String>, text: String) -> Self {
        Self { subject: subject.into(), text }
    }
}
