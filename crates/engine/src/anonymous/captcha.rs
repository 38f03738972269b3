//! What a stranger has to show before making a link: a proof of work, or Cloudflare Turnstile's token.
//!
//! The proof is plain SHA-256, so that a browser can find it on a site without TLS too.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::values;
use reqwest::header::CONTENT_TYPE;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use url::Url;
use utoipa::ToSchema;

use crate::fetch::{self, AnyError};
use crate::{Code, Engine, Error, Origin, Result, Time, secrets};

const LIFETIME: Duration = Duration::from_secs(900);
/// Turnstile's own limit.
const MAX_BYTES: usize = 2048;
const ACTION: &str = "shorten";

#[derive(Default)]
pub struct CaptchaConfig {
    pub bits: u32,
    pub turnstile: Option<Turnstile>,
}

pub struct Turnstile {
    pub site_key: String,
    pub secret: String,
    pub verify_url: Url,
}

/// One of the two is set.
#[derive(Serialize, ToSchema)]
pub struct Captcha {
    #[schema(required)]
    work: Option<Work>,
    /// The site key for Turnstile's widget, whose action must be `shorten`.
    #[schema(required)]
    turnstile: Option<String>,
}

/// Append digits to `challenge` until the whole text's SHA-256 starts with `bits` zero bits, and send that text
/// within 15 minutes.
#[derive(Serialize, ToSchema)]
#[schema(as = ProofOfWork)]
struct Work {
    challenge: String,
    bits: u32,
}

#[derive(Deserialize)]
struct Verdict {
    success: bool,
    hostname: Option<String>,
    action: Option<String>,
    #[serde(default, rename = "error-codes")]
    errors: Vec<String>,
}

fn unsolved(why: &str) -> Error {
    Error::new(Code::CaptchaFailed, format!("the CAPTCHA {why}; solve a new one")).in_field("captcha")
}

impl Engine {
    pub fn has_turnstile(&self) -> bool {
        self.config.captcha.turnstile.is_some()
    }

    /// Nothing is stored until a solution is spent.
    pub async fn captcha(self: &Arc<Self>) -> Result<Captcha> {
        self.require_anonymous().await?;
        let CaptchaConfig { bits, turnstile } = &self.config.captcha;
        let terms = format!("{:x}.{:x}", self.clock().now().plus(LIFETIME).second(), rand::random::<u64>());
        Ok(Captcha {
            work: turnstile.is_none().then(|| Work { challenge: self.sign_challenge(&terms), bits: *bits }),
            turnstile: turnstile.as_ref().map(|turnstile| turnstile.site_key.clone()),
        })
    }

    /// It is short enough for a solution to fit one block of SHA-256.
    fn sign_challenge(&self, terms: &str) -> String {
        format!("{terms}.{:.18}:", self.derive("captcha", terms.as_bytes()))
    }

    pub(super) async fn spend_captcha(self: &Arc<Self>, origin: &Origin, solution: String) -> Result<()> {
        if !(1..=MAX_BYTES).contains(&solution.len()) {
            return Err(unsolved("is not solved"));
        }
        match &self.config.captcha.turnstile {
            Some(turnstile) => self.check_turnstile(turnstile, origin, &solution).await,
            None => self.spend_work(&solution).await,
        }
    }

    async fn spend_work(self: &Arc<Self>, solution: &str) -> Result<()> {
        let challenge = solution.trim_end_matches(|c: char| c.is_ascii_digit());
        let terms = challenge.rsplit_once('.').map_or("", |(terms, _)| terms);
        let zeros = u64::from_be_bytes(Sha256::digest(solution).as_chunks().0[0]).leading_zeros();
        if !secrets::are_equal(&self.sign_challenge(terms), challenge) || zeros < self.config.captcha.bits {
            return Err(unsolved("is not solved"));
        }
        let end = terms
            .split_once('.')
            .and_then(|(end, _)| u32::from_str_radix(end, 16).ok())
            .map(Time::from_second);
        let end = end.filter(|end| self.clock().now() < *end).ok_or_else(|| unsolved("has expired"))?;
        let (hash, spend) = (
            secrets::hash(challenge),
            "INSERT INTO spent_captchas (hash, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        );
        let is_first =
            self.write(move |_, sql| Ok(sql.execute(spend, &values![&hash[..], end])? == 1)).await?;
        is_first.then_some(()).ok_or_else(|| unsolved("has been used"))
    }

    async fn check_turnstile(&self, turnstile: &Turnstile, origin: &Origin, token: &str) -> Result<()> {
        let ask = async {
            let body = json!({"secret": turnstile.secret, "response": token, "remoteip": origin.address});
            let request = self
                .operators_client()
                .await?
                .post(turnstile.verify_url.clone())
                .timeout(Duration::from_secs(10));
            let (_, reply) =
                fetch::small_reply(request.header(CONTENT_TYPE, "application/json").body(body.to_string()))
                    .await?;
            let verdict: Verdict = serde_json::from_slice(&reply)?;
            match verdict.errors.iter().find(|code| code.ends_with("-secret") || *code == "internal-error") {
                Some(code) => Err::<_, AnyError>(code.as_str().into()),
                None => Ok(verdict),
            }
        };
        let Verdict { success, hostname, action, .. } = ask.await.map_err(|error| {
            tracing::error!("Turnstile cannot be asked: {}", fetch::describe(error));
            Error::new(Code::Unavailable, "the CAPTCHA cannot be checked; try again shortly")
        })?;
        let is_ours =
            [self.base_url(), self.admin_url()].iter().any(|url| Some(url.host()) == hostname.as_deref());
        (success && is_ours && action.as_deref() == Some(ACTION))
            .then_some(())
            .ok_or_else(|| unsolved("was not passed"))
    }
}
