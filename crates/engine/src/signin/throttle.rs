//! Limits guesses at an account, whether or not it exists, and tells admins of bursts.

use std::sync::Arc;

use brevi_sql::Sql;

use crate::access::Actor;
use crate::changes::{Change, Kind};
use crate::ids::UserId;
use crate::limits::{Class, Rate};
use crate::mail::{Letter, Topic};
use crate::{Code, Engine, Error, Origin, Result};

/// One address gets only a part of an account's attempts, so that it cannot lock the owner out.
const AT_AN_ACCOUNT_FROM_AN_ADDRESS: Rate = Rate::new(8, 900);
const AT_AN_ACCOUNT: Rate = Rate::new(20, 900);
const FROM_AN_ADDRESS: Rate = Rate::new(40, 900);
const BURST: Rate = Rate::new(20, 600);
const MAIL_FROM_AN_ADDRESS: Rate = Rate::new(20, 3600);
const MAIL_TO_AN_ACCOUNT: Rate = Rate::new(3, 3600);

type Bucket<'a> = ((Option<&'a str>, Option<(bool, u64)>), Rate);

fn buckets<'a>(origin: &Origin, email: &'a str) -> [Bucket<'a>; 3] {
    let network = origin.network();
    [
        ((Some(email), network), AT_AN_ACCOUNT_FROM_AN_ADDRESS),
        ((None, network), FROM_AN_ADDRESS),
        ((Some(email), None), AT_AN_ACCOUNT),
    ]
}

impl Engine {
    /// Runs `attempt` at the account of `email`, if there is room for another failure.
    pub(super) async fn attempt<T>(
        self: &Arc<Self>,
        origin: &Origin,
        email: &str,
        attempt: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        self.guess(Class::Attempts, &buckets(origin, email), attempt).await.inspect_err(|error| {
            if matches!(error.code, Code::WrongCredentials | Code::RateLimited) {
                self.note_failure();
            }
        })
    }

    /// Whoever has just reset a password may try it at once.
    pub(super) async fn forgive_attempts(&self, origin: &Origin, email: &str) {
        for (who, rate) in buckets(origin, email).into_iter().filter(|((account, _), _)| account.is_some()) {
            self.put_back(Class::Attempts, who, rate, rate.count).await;
        }
    }

    /// Logs a wrong `what`, and returns the refusal. The write has to be kept for the entry to be.
    pub(super) fn refuse(
        &self,
        sql: &Sql,
        actor: Actor<'_>,
        user: Option<UserId>,
        what: &str,
    ) -> Result<Error> {
        // What was typed as an unknown address is not kept, since it may be a password.
        self.log(
            sql,
            Change::new(Kind::AttemptFailed, actor)
                .about(user)
                .values((), serde_json::json!({"wrong": what})),
        )?;
        Ok(Error::new(Code::WrongCredentials, format!("the {what} is wrong")))
    }

    fn note_failure(self: &Arc<Self>) {
        if self.is_burst("failed sign-ins", BURST) {
            tracing::warn!("there is a burst of failed sign-ins");
            self.write_later(|engine, sql| {
                let text = format!(
                    "More than {} sign-ins to {} have failed within {} minutes. They are being throttled.\n\n\
                     The audit trail lists them as auth.failed.",
                    BURST.count,
                    engine.base_url(),
                    BURST.seconds / 60
                );
                engine.notify_admins(
                    sql,
                    Topic::FailedSignIns,
                    &Letter::new("A burst of failed sign-ins", text),
                )?;
                engine.log(sql, Change::new(Kind::FailureBurst, Actor::default()))
            });
        }
    }

    /// Keeps strangers from having much mail sent to anyone.
    pub(super) async fn admit_mail(&self, origin: &Origin, email: &str) -> Result<()> {
        self.take(Class::Mail, origin.network(), MAIL_FROM_AN_ADDRESS).await?;
        self.take(Class::Mail, email, MAIL_TO_AN_ACCOUNT).await.map(drop)
    }
}
