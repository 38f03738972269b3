//! Mail is stored in the transaction that causes it, and sent at least once by a worker.

use std::error::Error as StdError;
use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, columns, values};
use lettre::message::header::ContentType;
use lettre::transport::smtp;
use lettre::{AsyncTransport, Message};

use super::{Letter, SmtpUrl};
use crate::{Engine, Result, Time, ids};

/// A worker that dies while sending holds its mail up for no longer than this.
const SEND_PATIENCE: Duration = Duration::from_secs(60);
const GIVE_UP_AFTER: Duration = Duration::from_secs(3 * 24 * 3600);
/// A lasting refusal may be a wrong setting, so it too is tried again, for about an hour.
const MAX_REFUSALS: i64 = 12;

struct Mail {
    id: i64,
    recipient: String,
    subject: String,
    body: String,
    attempts: i64,
    created_at: Time,
}

const DUE: &str = "SELECT id, recipient, subject, body, attempts, created_at FROM outbox WHERE due_at <= $1 ORDER BY due_at LIMIT 1";

impl Engine {
    pub(crate) fn can_mail(&self) -> bool {
        self.config.smtp_url.is_some()
    }

    /// Does nothing where there is no mail server.
    pub(crate) fn post(&self, sql: &Sql, recipient: &str, letter: &Letter) -> Result<()> {
        if self.can_mail() {
            let (now, body) = (self.clock().now(), self.codec.encode(&letter.text));
            let row = values![
                ids::next(sql, "outbox", now)?,
                recipient,
                letter.subject.as_str(),
                &*body,
                0,
                now,
                now
            ];
            sql.insert("outbox (id, recipient, subject, body, attempts, created_at, due_at)", &[row])?;
        }
        Ok(())
    }

    pub(crate) async fn send_mail(self: Arc<Self>) -> Result<()> {
        let Some(server) = &self.config.smtp_url else { return Ok(()) };
        while self
            .read(|engine, sql| Ok(sql.value::<i64>(DUE, &values![engine.clock().now()])?))
            .await?
            .is_some()
            && let Some(mail) = self.write(Self::claim_mail).await?
        {
            let sent = tokio::time::timeout(SEND_PATIENCE / 2, self.hand_over(server, &mail)).await;
            let retry_at = sent
                .unwrap_or_else(|late| Err(late.into()))
                .err()
                .and_then(|error| self.plan_retry(&mail, &*error));
            self.write(move |_, sql| {
                Ok(match retry_at {
                    Some(time) => {
                        sql.execute("UPDATE outbox SET due_at = $2 WHERE id = $1", &values![mail.id, time])
                    }
                    None => sql.execute("DELETE FROM outbox WHERE id = $1", &values![mail.id]),
                }?)
            })
            .await?;
        }
        Ok(())
    }

    fn claim_mail(&self, sql: &Sql) -> Result<Option<Mail>> {
        let now = self.clock().now();
        let mail = sql.optional(DUE, &values![now], |row| {
            Ok(columns!(row => Mail { id, recipient, subject, body, attempts, created_at }))
        })?;
        if let Some(mail) = &mail {
            sql.execute(
                "UPDATE outbox SET due_at = $2, attempts = attempts + 1 WHERE id = $1",
                &values![mail.id, now.plus(SEND_PATIENCE)],
            )?;
        }
        Ok(mail)
    }

    async fn hand_over(&self, server: &SmtpUrl, mail: &Mail) -> Result<(), Box<dyn StdError + Send + Sync>> {
        let sender = match &self.config.mail_from {
            Some(sender) => sender.0.clone(),
            None => format!("Brevi <brevi@{}>", self.base_url().host()).parse()?,
        };
        // With its domain in ASCII, an address needs no SMTPUTF8 unless its own part does.
        let recipient: lettre::Address = mail.recipient.parse()?;
        let recipient =
            lettre::Address::new(recipient.user(), url::Host::parse(recipient.domain())?.to_string())?;
        let message = Message::builder()
            // The same on each attempt, so that a mail that is sent twice is shown once.
            .message_id(Some(format!("<{:x}@{}>", mail.id, sender.email.domain())))
            .from(sender)
            .to(recipient.into())
            .subject(&mail.subject)
            .header(ContentType::TEXT_PLAIN)
            .body(self.codec.decode(&mail.body)?.into_owned())?;
        Ok(server.transport(self.base_url().host()).send(message).await.map(drop)?)
    }

    /// `None` gives the mail up.
    fn plan_retry(&self, mail: &Mail, error: &(dyn StdError + 'static)) -> Option<Time> {
        let (now, is_lasting) =
            (self.clock().now(), error.downcast_ref().is_some_and(smtp::Error::is_permanent));
        // A mail server's refusal often repeats the address.
        let why = error.to_string().replace(&mail.recipient, "its recipient");
        if mail.created_at.plus(GIVE_UP_AFTER) < now || is_lasting && mail.attempts >= MAX_REFUSALS {
            tracing::error!("a mail was given up: {why}");
            return None;
        }
        tracing::warn!("a mail was not sent, and will be tried again: {why}");
        let wait = Duration::from_secs(1 << mail.attempts.min(12));
        Some(now.plus(wait.mul_f64(rand::random_range(0.75..1.0))))
    }
}
