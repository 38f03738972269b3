//! Turns an API key, a JWT or a session cookie into a caller.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use brevi_sql::Sql;
use futures_util::future::OptionFuture;

use super::standing::{By, Standing};
use super::{Caller, Origin, Permission, Recent, Via};
use crate::accounts::keys;
use crate::limits::Class;
use crate::signin::sessions;
use crate::{Code, Engine, Error, Result, Time, secrets};

/// A key's or a session's last use is stored this coarsely.
const NOTE_USE_EVERY: Duration = Duration::from_secs(600);

/// What a request offers as proof.
#[derive(Clone, Copy)]
pub enum Credentials<'a> {
    None,
    /// An API key or a JWT.
    Bearer(&'a str),
    Cookie {
        session: &'a str,
        csrf_token: &'a str,
    },
}

/// What a request is for, as far as that bears on CSRF and rate limits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Read,
    Change,
    LogOut,
}

/// What credentials were good for a moment ago, by their hash.
#[derive(Default)]
pub(crate) struct Standings {
    cache: Recent<[u8; 32], Standing>,
    /// Raised when this process takes any access away, which voids the reads in flight too.
    era: AtomicU64,
}

impl Standings {
    pub(crate) fn era(&self) -> u64 {
        self.era.load(SeqCst)
    }

    pub(crate) fn forget_all(&self) {
        self.era.fetch_add(1, SeqCst);
    }
}

impl Engine {
    /// Finds out who is calling, and charges the request to them, or to their address if it is nobody.
    /// `workspace` is the id or name of the one that they ask to act in.
    pub async fn authenticate(
        self: &Arc<Self>,
        credentials: Credentials<'_>,
        workspace: Option<&str>,
        purpose: Purpose,
        origin: Arc<Origin>,
    ) -> Result<Caller> {
        self.require_store()?;
        let workspace = workspace.filter(|_| purpose != Purpose::LogOut);
        let standing = match self.standing(credentials, workspace).await {
            Ok(standing) => standing,
            Err(error) => return self.admit_stranger(&origin).await.and(Err(error)),
        };
        if let (Credentials::Cookie { csrf_token, .. }, Via::Cookie(session)) = (credentials, standing.via)
            && purpose != Purpose::Read
            && !secrets::are_equal(csrf_token, &self.csrf_token(session))
        {
            return Err(Error::new(
                Code::Forbidden,
                "a change that is made with a session cookie needs that session's X-CSRF-Token",
            ));
        }
        // The dashboard has a bucket of its own, so that a leaked key cannot keep its owner from revoking it.
        let class = match (purpose, standing.via) {
            (Purpose::LogOut, _) | (Purpose::Read, Via::Cookie(_)) => None,
            (_, Via::Cookie(_)) => Some(Class::Dashboard),
            _ => Some(Class::Requests),
        };
        let taking = class.zip(standing.requests).map(|(class, rate)| self.take(class, standing.user, rate));
        let headroom = OptionFuture::from(taking).await;
        let headroom = headroom.transpose().inspect_err(|_| self.note_limit_hit(standing.user))?;
        Ok(Caller { standing, origin, headroom })
    }

    async fn standing(
        self: &Arc<Self>,
        credentials: Credentials<'_>,
        workspace: Option<&str>,
    ) -> Result<Standing> {
        let (secret, is_cookie) = match credentials {
            Credentials::Bearer(secret) => (secret, false),
            Credentials::Cookie { session, .. } => (session, true),
            Credentials::None => {
                let message = "send an API key or a JWT as `Authorization: Bearer TOKEN`; `brevi key create` makes a key";
                return Err(Error::new(Code::Unauthorized, message));
            }
        };
        let name = secrets::hash(
            &[if is_cookie { "cookie" } else { "" }, secret, workspace.unwrap_or_default()].join("\n"),
        );
        let now = self.clock().now();
        let read = async {
            let (engine, secret, workspace) = (self.clone(), secret.to_owned(), workspace.map(str::to_owned));
            let read = self
                .store
                .lookups
                .read(move |sql| engine.read_standing(sql, &secret, is_cookie, workspace.as_deref()));
            let standing = unexpired(self.promptly(read).await?, now)?;
            if standing.last_used_at.is_none_or(|last| last.plus(NOTE_USE_EVERY) < now) {
                self.note_use(standing.via, now);
            }
            Ok(standing)
        };
        unexpired(self.standings.cache.get_or(self, name, read).await?, now)
    }

    fn read_standing(
        &self,
        sql: &Sql,
        secret: &str,
        is_cookie: bool,
        workspace: Option<&str>,
    ) -> Result<Standing> {
        let by_hash = By::Hash(&secrets::hash(secret));
        if is_cookie {
            Standing::of_session(sql, by_hash, Via::Cookie, workspace)
        } else if secret.contains('.') {
            let (session, ends_at) = self.verify_jwt(sql, secret)?;
            Ok(Standing {
                ends_at: Some(ends_at),
                ..Standing::of_session(sql, By::Id(session.0), Via::Jwt, workspace)?
            })
        } else {
            Standing::of_key(sql, by_hash, workspace)
        }
    }

    /// The request does not wait for this, and a failure is made good at a later use.
    fn note_use(self: &Arc<Self>, via: Via, now: Time) {
        match via {
            Via::Key(key) => self.write_later(move |_, sql| keys::note_use(sql, key, now)),
            Via::Cookie(session) => self.write_later(move |_, sql| sessions::note_use(sql, session, now)),
            Via::Jwt(_) | Via::Command => {}
        }
    }

    /// Refuses a caller who has lost `permission` since their request began. It is for long replies.
    pub(crate) async fn recheck(self: &Arc<Self>, caller: &Caller, permission: Permission) -> Result<()> {
        let (via, workspace) = (caller.via, caller.workspace.to_string());
        let read = self.store.lookups.read(move |sql| match via {
            Via::Command => Ok(None),
            Via::Key(key) => Standing::of_key(sql, By::Id(key.0), Some(&workspace)).map(Some),
            Via::Cookie(id) | Via::Jwt(id) => {
                Standing::of_session(sql, By::Id(id.0), Via::Cookie, Some(&workspace)).map(Some)
            }
        });
        let Some(standing) = self.promptly(read).await? else { return Ok(()) };
        Caller { standing: unexpired(standing, self.clock().now())?, ..caller.clone() }.require(permission)
    }
}

fn unexpired(standing: Standing, now: Time) -> Result<Standing> {
    let message = match standing.via {
        _ if standing.ends_at.is_none_or(|end| now < end) => return Ok(standing),
        Via::Key(_) => "this API key has expired; make a new one",
        _ => "this sign-in has expired; log in again",
    };
    Err(Error::new(Code::Unauthorized, message))
}
