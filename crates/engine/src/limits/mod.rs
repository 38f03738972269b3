//! Rate limits, for each user or address and each class of request. Nodes share them if they have Valkey.

mod buckets;
mod purse;
mod shared;

use std::hash::Hash;

use serde::{Deserialize, Serialize};

pub(crate) use self::buckets::Buckets;
pub use self::buckets::{Level, Rate};
pub(crate) use self::purse::Purse;
use crate::ids::UserId;
use crate::mail::{Letter, Topic};
use crate::named::named;
use crate::{Code, Engine, Error, Origin, Result};

const STRANGERS: Rate = Rate::new(5000, 3600);
/// Someone who is refused more often than this keeps hitting a limit.
const HITS: Rate = Rate::new(4, 3600);

named! {
    pub enum Class {
        Requests = "requests",
        Dashboard = "dashboard",
        Creations = "creations",
        Invitations = "invitations",
        Unauthenticated = "unauthenticated",
        Attempts = "attempts",
        Passwords = "passwords",
        Mail = "mail",
        Lookups = "lookups",
        Fetches = "fetches",
        Reports = "reports",
    }
}

/// A limit, and what is left of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Headroom {
    pub class: Class,
    pub rate: Rate,
    pub level: Level,
}

impl Headroom {
    fn refusal(self) -> Error {
        let what = match self.class {
            Class::Requests => "API requests",
            Class::Dashboard => "changes",
            Class::Creations => "new links",
            Class::Invitations => "invitations",
            Class::Unauthenticated => "requests from this address that are not signed in",
            Class::Reports => "reports",
            Class::Lookups => "DNS lookups",
            Class::Fetches => "destinations to verify",
            Class::Attempts | Class::Passwords => "failed attempts",
            Class::Mail => "requests for mail",
        };
        let message = format!(
            "too many {what}: the limit is {} in {}; try again in {}",
            self.rate.count,
            span(self.rate.seconds),
            span(self.level.wait)
        );
        Error { limit: Some(self), ..Error::new(Code::RateLimited, message) }
    }
}

impl Engine {
    /// Takes a token from the bucket of `who`.
    pub(crate) async fn take(&self, class: Class, who: impl Hash, rate: Rate) -> Result<Headroom> {
        let draw = self.draw((class, who), rate, 1).await;
        let headroom = Headroom { class, rate, level: draw.level(rate) };
        if draw.granted == 1 { Ok(headroom) } else { Err(headroom.refusal()) }
    }

    pub(crate) async fn put_back(&self, class: Class, who: impl Hash, rate: Rate, tokens: u32) {
        self.draw((class, who), rate, -i64::from(tokens)).await;
    }

    /// Runs `attempt` if each of the buckets has room for another failure. It is paid for first, so that
    /// parallel guesses gain nothing, and the price comes back unless it ends as [`Code::WrongCredentials`].
    pub(crate) async fn guess<T>(
        &self,
        class: Class,
        buckets: &[(impl Hash, Rate)],
        attempt: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (mut paid, mut payment) = (0, Ok(()));
        while let (Ok(()), Some((who, rate))) = (&payment, buckets.get(paid)) {
            payment = self.take(class, who, *rate).await.map(|_| paid += 1);
        }
        let outcome = async {
            payment?;
            attempt.await
        }
        .await;
        if !outcome.as_ref().is_err_and(|error| error.code == Code::WrongCredentials) {
            for (who, rate) in &buckets[..paid] {
                self.put_back(class, who, *rate, 1).await;
            }
        }
        outcome
    }

    /// Counts something on this node, and says whether it now comes faster than `rate`. It says so at most every five minutes.
    pub(crate) fn is_burst(&self, what: impl Hash + Copy, rate: Rate) -> bool {
        let now = self.clock().now();
        self.buckets.take(what, rate, now).is_err()
            && self.buckets.take((what, "told"), Rate::new(1, 300), now).is_ok()
    }

    /// Charges a request of nobody's to its address.
    pub async fn admit_stranger(&self, origin: &Origin) -> Result<Headroom> {
        self.take(Class::Unauthenticated, origin.network(), STRANGERS).await
    }

    /// Notes that a rate or a quota has refused `user`, and tells them once a day if that goes on.
    pub(crate) fn note_limit_hit(self: &std::sync::Arc<Self>, user: Option<UserId>) {
        if let Some(user) = user.filter(|user| self.is_burst(("hits", user), HITS)) {
            self.write_later(move |engine, sql| {
                let text = format!(
                    "Your requests to {} keep passing the limits of your plan, and are being refused.\n\n\
                     Your short links still work. Slow down, or ask an admin for a larger plan.",
                    engine.base_url()
                );
                engine
                    .notify(sql, user, Topic::Limits, &Letter::new("You keep reaching a limit", text))
                    .map(drop)
            });
        }
    }
}

fn span(seconds: u32) -> String {
    match seconds {
        ..120 => format!("{seconds} s"),
        120..7200 => format!("{} minutes", seconds.div_ceil(60)),
        _ => format!("{} hours", seconds.div_ceil(3600)),
    }
}
