//! Google Safe Browsing v5. It is sent four bytes of each hash, and never a URL.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use foldhash::{HashMap, HashSet};
use prost::Message;
use quick_cache::sync::Cache;
use sha2::{Digest, Sha256};

use super::Urgency;
use crate::abuse::canonical::Canonical;
use crate::abuse::{Level, Lists, Source};
use crate::{Engine, Result, Time, aside};

/// Google takes 1,000, but that would make the request's URL longer than 16 KiB.
const PREFIXES_A_REQUEST: usize = 500;
/// A create waits this long for Google. After that the link is made, and looked up in the background.
const CREATE_PATIENCE: Duration = Duration::from_secs(3);
/// A match is asked for again after this at the latest, since Google's terms let it stand for 30 minutes.
const MATCH_LIFETIME: Duration = Duration::from_secs(600);

type Prefix = [u8; 4];
type Hash = [u8; 32];

/// For each prefix that was asked for, until when the answer holds and the listed hashes in it.
pub(in crate::abuse) struct PrefixCache(Cache<Prefix, (Time, Vec<Hash>)>);

impl Default for PrefixCache {
    fn default() -> Self {
        Self(Cache::new(200_000))
    }
}

#[derive(Message)]
struct Reply {
    #[prost(message, repeated, tag = 1)]
    full_hashes: Vec<FullHash>,
    #[prost(message, optional, tag = 2)]
    cache_duration: Option<Span>,
}

#[derive(Message)]
struct FullHash {
    #[prost(bytes = "vec", tag = 1)]
    hash: Vec<u8>,
    #[prost(message, repeated, tag = 2)]
    details: Vec<Detail>,
}

#[derive(Message)]
struct Detail {
    #[prost(int32, tag = 1)]
    threat_type: i32,
    #[prost(int32, repeated, tag = 2)]
    attributes: Vec<i32>,
}

#[derive(Message)]
struct Span {
    #[prost(int64, tag = 1)]
    seconds: i64,
}

impl FullHash {
    /// Any attribute rules a detail out: it is a canary, is for frames alone, or is unknown.
    fn listed(&self) -> Option<Hash> {
        let counts = |detail: &Detail| (1..=4).contains(&detail.threat_type) && detail.attributes.is_empty();
        self.hash[..].try_into().ok().filter(|_| self.details.iter().any(counts))
    }
}

fn prefix(hash: &Hash) -> Prefix {
    hash.as_chunks().0[0]
}

impl Engine {
    /// Those of `urls` that Google lists, as far as it says so in time.
    pub(in crate::abuse) async fn listed_by_google(
        self: &Arc<Self>,
        lists: Arc<Lists>,
        urls: Vec<String>,
    ) -> HashSet<String> {
        let engine = self.clone();
        let lookup = self.stopping.clone().run_until_cancelled_owned(async move {
            let open = move |url: String| {
                Some((Canonical::of(&url), url)).filter(|(url, _)| lists.is_open_to_advice(url))
            };
            let (canonical, urls): (Vec<_>, Vec<_>) =
                aside(move || Ok(urls.into_iter().filter_map(open).unzip())).await.ok()?;
            let answers = engine.ask_google(canonical, Urgency::Fresh).await.ok()?;
            let listed = HashSet::from_iter(
                urls.into_iter().zip(answers).filter_map(|(url, is_listed)| is_listed?.then_some(url)),
            );
            let found = Vec::from_iter(listed.iter().map(|url| (url.clone(), Some(Level::Blocked))));
            if !found.is_empty() {
                engine
                    .write_later(move |engine, sql| engine.store_findings(sql, Source::SafeBrowsing, &found));
            }
            Some(listed)
        });
        // It goes on after the wait, so that a failure is noted and an answer is cached.
        let listed = tokio::time::timeout(CREATE_PATIENCE, self.tasks.spawn(lookup)).await;
        listed.ok().and_then(|listed| listed.ok()??).unwrap_or_default()
    }

    /// Whether each URL is listed, where that could be learnt.
    pub(super) async fn ask_google(
        self: &Arc<Self>,
        urls: Vec<Canonical>,
        urgency: Urgency,
    ) -> Result<Vec<Option<bool>>> {
        let hash = |url: &Canonical| {
            Vec::from_iter(url.expressions().iter().map(|text| Hash::from(Sha256::digest(text))))
        };
        let hashes = aside(move || Ok(Vec::from_iter(urls.iter().map(hash)))).await?;
        let (cache, now) = (&self.screening.prefixes.0, self.clock().now());
        let (mut known, mut wanted) = (HashMap::default(), Vec::new());
        for prefix in HashSet::from_iter(hashes.iter().flatten().map(prefix)) {
            match cache.get(&prefix).filter(|(until, _)| now < *until) {
                Some((_, listed)) => _ = known.insert(prefix, listed),
                None => wanted.push(prefix),
            }
        }
        for prefixes in wanted.chunks(PREFIXES_A_REQUEST) {
            let Some(reply) = self.search_hashes(prefixes, urgency).await? else { break };
            let lifetime = Duration::from_secs(
                reply.cache_duration.map_or(0, |span| span.seconds.clamp(0, 86_400) as u64),
            );
            let all = Vec::from_iter(reply.full_hashes.iter().filter_map(FullHash::listed));
            for &asked in prefixes {
                let listed = Vec::from_iter(all.iter().copied().filter(|hash| prefix(hash) == asked));
                let lifetime = if listed.is_empty() { lifetime } else { lifetime.min(MATCH_LIFETIME) };
                cache.insert(asked, (now.plus(lifetime), listed.clone()));
                known.insert(asked, listed);
            }
        }
        let answer = |hashes: &Vec<Hash>| {
            let answers =
                hashes.iter().map(|hash| known.get(&prefix(hash)).map(|listed| listed.contains(hash)));
            if answers.clone().any(|answer| answer == Some(true)) {
                Some(true)
            } else {
                answers.min().flatten()
            }
        };
        Ok(hashes.iter().map(answer).collect())
    }

    async fn search_hashes(self: &Arc<Self>, prefixes: &[Prefix], urgency: Urgency) -> Result<Option<Reply>> {
        let build = |client: &reqwest::Client, account: &super::Account| {
            let (mut url, encoded) =
                (account.url.clone(), prefixes.iter().map(|prefix| BASE64_URL_SAFE_NO_PAD.encode(prefix)));
            url.set_path(&format!("{}/v5/hashes:search", account.url.path().trim_end_matches('/')));
            url.query_pairs_mut()
                .append_pair("key", &account.key)
                .extend_pairs(encoded.map(|text| ("hashPrefixes", text)));
            client.get(url)
        };
        self.ask(Source::SafeBrowsing, urgency, build, |status, body| match status.as_u16() {
            200 => Ok(Reply::decode(body)?),
            _ => Err(format!("it answered {status}").into()),
        })
        .await
    }
}
