//! Outside services that know of bad URLs, and the quotas on asking them, which all nodes share.

mod findings;
mod rounds;
mod safe_browsing;
mod virustotal;

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};
use reqwest::{RequestBuilder, StatusCode};
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;

pub(super) use self::safe_browsing::PrefixCache;
use super::Source;
use crate::clock::DAY;
use crate::fetch::{self, AnyError};
use crate::{Engine, Result};

const SERVICES: [Source; 2] = [Source::SafeBrowsing, Source::VirusTotal];
const PATIENCE: Duration = Duration::from_secs(10);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(60);

pub struct Account {
    pub key: String,
    /// Where the API's paths start.
    pub url: Url,
    pub per_day: u32,
    pub per_minute: Option<u32>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ScreeningService)]
pub(super) struct ServiceState {
    service: Source,
    /// Since 00:00 UTC.
    requests_today: i64,
    requests_a_day: u32,
    /// Why the last request failed, if it did.
    #[schema(required)]
    error: Option<String>,
}

/// How much of the day's quota a request may draw on. Less urgent work leaves the rest to the more urgent.
#[derive(Clone, Copy)]
enum Urgency {
    Round = 5,
    Fresh = 9,
    Highest = 10,
}

impl Engine {
    fn account(&self, service: Source) -> Option<&Account> {
        let abuse = &self.config.abuse;
        if service == Source::SafeBrowsing { abuse.safe_browsing.as_ref() } else { abuse.virustotal.as_ref() }
    }

    fn today(&self) -> i64 {
        self.clock().now().0 / DAY.as_micros() as i64
    }

    pub(super) fn service_states(&self, sql: &Sql) -> Result<Vec<ServiceState>> {
        let state = |(service, account): (Source, &Account)| {
            let statement =
                "SELECT CASE day WHEN $2 THEN requests ELSE 0 END, error FROM services WHERE name = $1";
            let row = sql
                .optional(statement, &values![service, self.today()], |row| Ok((row.get(0)?, row.get(1)?)))?;
            let (requests_today, error) = row.unwrap_or_default();
            Ok(ServiceState { service, requests_today, requests_a_day: account.per_day, error })
        };
        SERVICES
            .into_iter()
            .filter_map(|service| Some((service, self.account(service)?)))
            .map(state)
            .collect()
    }

    /// Sends a request if the quota has room, and has `read` take the reply. `None` means not now.
    async fn ask<T>(
        self: &Arc<Self>,
        service: Source,
        urgency: Urgency,
        build: impl FnOnce(&reqwest::Client, &Account) -> RequestBuilder,
        read: impl FnOnce(StatusCode, &[u8]) -> Result<T, AnyError>,
    ) -> Result<Option<T>> {
        let Some(account) = self.account(service) else { return Ok(None) };
        let Some(has_failed) = self.pay(service, account, urgency).await? else { return Ok(None) };
        let exchange = async {
            let (status, body) =
                fetch::small_reply(build(self.direct_client().await?, account).timeout(PATIENCE)).await?;
            read(status, &body)
        };
        let outcome = exchange.await.map_err(fetch::describe);
        let (error, until) = (outcome.as_ref().err().cloned(), self.clock().now().plus(PAUSE_AFTER_FAILURE));
        error
            .iter()
            .filter(|_| !has_failed)
            .for_each(|why| tracing::warn!("{} cannot be asked: {why}", service.as_str()));
        if has_failed || error.is_some() {
            let note =
                "UPDATE services SET error = $2, paused_until = coalesce($3, paused_until) WHERE name = $1";
            let until = error.as_ref().map(|_| until);
            self.write(move |_, sql| Ok(sql.execute(note, &values![service, error.as_deref(), until])?))
                .await?;
        }
        Ok(outcome.ok())
    }

    /// Takes one request from the quota, and says whether the last one failed.
    async fn pay(
        self: &Arc<Self>,
        service: Source,
        account: &Account,
        urgency: Urgency,
    ) -> Result<Option<bool>> {
        const HAS_ROOM: &str = "name = $1 AND paused_until <= $2 AND (day <> $3 OR requests < $4)";
        let (now, day) = (self.clock().now(), self.today());
        let most = (u64::from(account.per_day) * urgency as u64).div_ceil(10) as i64;
        let next = account.per_minute.map(|count| now.plus(Duration::from_secs(60) / count));
        let look = move |_: &Self, sql: &Sql| {
            Ok(sql.value::<i64>(
                &format!("SELECT day FROM services WHERE {HAS_ROOM}"),
                &values![service, now, day, most],
            )?)
        };
        let take = move |_: &Self, sql: &Sql| {
            let statement = format!(
                "UPDATE services SET requests = CASE day WHEN $3 THEN requests + 1 ELSE 1 END, day = $3,
                 paused_until = coalesce($5, paused_until) WHERE {HAS_ROOM} RETURNING error"
            );
            Ok(sql.optional(&statement, &values![service, now, day, most, next], |row| {
                Ok(row.get::<Option<&str>>(0)?.is_some())
            })?)
        };
        if self.read(look).await?.is_some() { self.write(take).await } else { Ok(None) }
    }
}
