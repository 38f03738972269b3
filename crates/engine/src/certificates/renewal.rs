//! Keeps a certificate for the main domain and for each verified one.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};
use foldhash::HashSet;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::Certificate;
use crate::fetch::{AnyError, describe};
use crate::mail::{Letter, Topic};
use crate::{Engine, Result, Time, ids};

const ORDERS_AT_ONCE: usize = 4;
const ORDER_PATIENCE: Duration = Duration::from_secs(180);
/// Each further pause is four times as long, which keeps under Let's Encrypt's five failures an hour.
const FIRST_PAUSE: Duration = Duration::from_secs(60);
/// For two days the pause stays short, since a domain is often added before its DNS is moved.
const EARLY_PAUSE: Duration = Duration::from_secs(45 * 60);
const EARLY_TRIES: i64 = 64;
const LONGEST_PAUSE: Duration = Duration::from_secs(4 * 3600);

fn hosts(sql: &Sql, statement: &str) -> Result<HashSet<String>> {
    Ok(HashSet::from_iter(sql.all(statement, &[], |row| row.get(0))?))
}

impl Engine {
    pub(crate) async fn renew_certificates(self: Arc<Self>) -> Result<()> {
        let Some(acme) = &self.config.tls.acme else { return Ok(()) };
        if self.read(Self::certificate_changes).await?.iter().any(|hosts| !hosts.is_empty()) {
            self.write(Self::plan_certificates).await?;
        }
        // One from another directory, such as a staging one, is replaced at once.
        let due = "SELECT host, failures FROM certificates WHERE due_at <= $1 OR directory <> $2 ORDER BY due_at, id LIMIT 16";
        let (now, directory) = (self.clock().now(), acme.directory.clone());
        let due = self.read(move |_, sql| {
            Ok(sql.all(due, &values![now, directory.as_str()], |row| Ok((row.get(0)?, row.get(1)?)))?)
        });
        let orders = stream::iter(due.await?).map(|(host, failures)| self.clone().renew(host, failures));
        orders.buffer_unordered(ORDERS_AT_ONCE).try_collect().await
    }

    /// The hosts that lack a row, and those that should no longer have one.
    fn certificate_changes(&self, sql: &Sql) -> Result<[Vec<String>; 2]> {
        let (wanted, held) = (self.hosts_to_certify(sql)?, hosts(sql, "SELECT host FROM certificates")?);
        Ok([wanted.difference(&held), held.difference(&wanted)].map(|hosts| hosts.cloned().collect()))
    }

    pub(crate) fn hosts_to_certify(&self, sql: &Sql) -> Result<HashSet<String>> {
        let mut wanted = hosts(sql, "SELECT host FROM domains WHERE status = 'active' AND host IS NOT NULL")?;
        let own = [self.base_url(), self.admin_url()].map(|url| url.host().to_owned());
        wanted.extend(
            own.into_iter().filter(|host| host.contains('.') && host.parse::<std::net::IpAddr>().is_err()),
        );
        if self.config.tls.files.is_some() {
            wanted.remove(self.base_url().host());
        }
        Ok(wanted)
    }

    fn plan_certificates(&self, sql: &Sql) -> Result<()> {
        let ([new, gone], first) =
            (self.certificate_changes(sql)?, ids::next(sql, "certificates", self.clock().now())?);
        sql.insert(
            "certificates (id, host)",
            &Vec::from_iter(new.iter().zip(first..).map(|(host, id)| values![id, host.as_str()])),
        )?;
        let gone = Vec::from_iter(gone.iter().map(|host| values![host.as_str()]));
        Ok(sql.execute_each("DELETE FROM certificates WHERE host = $1", &gone)?)
    }

    async fn renew(self: Arc<Self>, host: String, failures: i64) -> Result<()> {
        // The next try is planned first, so that neither a crash nor another worker repeats this one at once.
        let longest = if failures < EARLY_TRIES { EARLY_PAUSE } else { LONGEST_PAUSE };
        let (name, pause) = (host.clone(), (FIRST_PAUSE * 4u32.pow(failures.min(8) as u32)).min(longest));
        let claim = move |engine: &Self, sql: &Sql| {
            let directory = engine.config.tls.acme.as_ref().map(|acme| acme.directory.as_str());
            let statement = "UPDATE certificates SET failures = failures + 1, due_at = $3, directory = $4 WHERE host = $1 AND failures = $2";
            Ok(sql.execute(
                statement,
                &values![name.as_str(), failures, engine.clock().now().plus(pause), directory],
            )? == 1)
        };
        if !self.write(claim).await? {
            return Ok(());
        }
        let order = async {
            let (chain, key) = tokio::time::timeout(ORDER_PATIENCE, self.order_certificate(&host)).await??;
            Ok::<_, AnyError>((Certificate::parse(chain.as_bytes(), key.as_bytes())?, chain, key))
        };
        let outcome = order.await.map_err(describe);
        self.write(move |engine, sql| match outcome {
            Ok((Certificate { starts_at, ends_at, .. }, chain, key)) => {
                tracing::info!("got a certificate for {host}");
                let (now, due_at) = (engine.clock().now(), Time(ends_at.0 - (ends_at.0 - starts_at.0) / 3));
                let store = "UPDATE certificates SET chain = $2, private_key = $3, stored_at = $4, ends_at = $5, due_at = $6,
                    failures = 0, error = NULL, token = NULL, answer = NULL WHERE host = $1";
                let due_at = due_at.max(now.plus(Duration::from_secs(1)));
                Ok(sql.execute(store, &values![&*host, &*chain, &*engine.codec.encode(&key), now, ends_at, due_at]).map(drop)?)
            }
            Err(why) => {
                let text = format!("No certificate could be got for {host}: {why}. Its DNS has to lead here, with port 80 open. Brevi keeps trying.");
                tracing::warn!("{text}");
                sql.execute("UPDATE certificates SET error = $2, token = NULL, answer = NULL WHERE host = $1", &values![&*host, &*why])?;
                engine.notify_admins(sql, Topic::Certificates, &Letter::new("A certificate is missing or not renewed", text)).map(drop)
            }
        })
        .await
    }
}
