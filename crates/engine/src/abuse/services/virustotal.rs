//! VirusTotal v3. URLs are only looked up, since one that is submitted is shared with others.

use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use serde_json::Value;

use super::{Account, Urgency};
use crate::abuse::{Level, Source};
use crate::{Engine, Result};

/// One scanner alone is often wrong, even about the best-known sites.
const VOTES_TO_WARN: u64 = 2;
const VOTES_TO_BLOCK: u64 = 4;
/// A longer one would not fit in a request's path.
const MAX_URL_BYTES: usize = 4096;

impl Engine {
    /// What VirusTotal holds against `url`. The outer `None` means not now.
    pub(super) async fn ask_virustotal(
        self: &Arc<Self>,
        url: &str,
        urgency: Urgency,
    ) -> Result<Option<Option<Level>>> {
        let url = url.split('#').next().unwrap_or(url);
        if url.len() > MAX_URL_BYTES {
            return Ok(Some(None));
        }
        let build = |client: &reqwest::Client, account: &Account| {
            let (root, id) = (account.url.as_str().trim_end_matches('/'), BASE64_URL_SAFE_NO_PAD.encode(url));
            client.get(format!("{root}/api/v3/urls/{id}")).header("x-apikey", &account.key)
        };
        self.ask(Source::VirusTotal, urgency, build, |status, body| match status.as_u16() {
            // It has never seen the URL, or does not take it for one.
            400 | 404 => Ok(None),
            200 => {
                let reply: Value = serde_json::from_slice(body)?;
                let votes =
                    |name| reply["data"]["attributes"]["last_analysis_stats"][name].as_u64().unwrap_or(0);
                Ok(match (votes("malicious"), votes("suspicious")) {
                    (VOTES_TO_BLOCK.., _) => Some(Level::Blocked),
                    (malicious, suspicious) => {
                        (malicious + suspicious >= VOTES_TO_WARN).then_some(Level::Warned)
                    }
                })
            }
            _ => Err(format!("it answered {status}").into()),
        })
        .await
    }
}
