//! API keys: named, scoped, and bound to one user and one workspace.

use std::sync::Arc;

use brevi_sql::{Row, Sql, Value, columns, values};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::{Actor, Permissions, Via};
use crate::changes::{Change, Kind};
use crate::clock::Moment;
use crate::ids::{self, KeyId, UserId, WorkspaceId};
use crate::listing::Listing;
use crate::text::check_line;
use crate::{Caller, Code, Engine, Error, Page, Paging, Permission, Result, Role, Time, secrets};

const MAX_KEYS: i64 = 1000;
/// Each is tried for every timed signature.
const MAX_TIMED_KEYS: i64 = 5;
const KEYS: &str = "SELECT id, name, hint, user_id, workspace_id, scopes, created_at, expires_at, last_used_at, CASE WHEN token IS NULL THEN 0 ELSE 1 END FROM api_keys";
const USUAL_SCOPES: Permissions =
    Permissions::of(&[Permission::ReadLinks, Permission::ChangeLinks, Permission::ReadStats]);
const ANALYSTS_SCOPES: Permissions =
    Permissions::of(&[Permission::ReadLinks, Permission::ReadStats, Permission::ReadEverywhere]);

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyRequest {
    /// What it is for. Up to 100 characters.
    pub name: String,
    /// Some of the caller's own permissions. Without it, those for links and statistics.
    pub scopes: Option<Vec<Permission>>,
    /// Without it the key does not expire, unless the key that makes it does.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    /// Whether YOURLS's timed signatures work with it. The server then keeps the key itself, and not just its hash.
    pub timed_signatures: Option<bool>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ApiKey {
    id: KeyId,
    name: String,
    /// The key's first characters.
    hint: String,
    user_id: UserId,
    workspace_id: WorkspaceId,
    /// It can do what is among these and its user may do at the time.
    #[schema(value_type = Vec<Permission>)]
    scopes: Permissions,
    created_at: Moment,
    expires_at: Option<Moment>,
    /// To ten minutes.
    last_used_at: Option<Moment>,
    timed_signatures: bool,
}

#[derive(Serialize, ToSchema)]
pub struct NewKey {
    /// The key itself, which is shown only now.
    pub key: String,
    #[serde(flatten)]
    details: ApiKey,
}

impl ApiKey {
    fn load(sql: &Sql, id: Option<KeyId>) -> Result<Option<Self>> {
        Ok(sql.optional(&format!("{KEYS} WHERE id = $1"), &values![id], Self::read)?)
    }

    fn read(row: Row<'_>) -> Result<Self, brevi_sql::Error> {
        Ok(
            columns!(row => Self { id, name, hint, user_id, workspace_id, scopes, created_at, expires_at, last_used_at, timed_signatures }),
        )
    }

    fn change<'a>(&self, kind: Kind, actor: Actor<'a>) -> (Change<'a>, serde_json::Value) {
        let values = serde_json::json!({"id": self.id, "name": self.name, "scopes": self.scopes, "expires_at": self.expires_at});
        (Change::new(kind, actor).within(self.workspace_id).about(self.user_id), values)
    }
}

pub(crate) fn note_use(sql: &Sql, key: KeyId, now: Time) -> Result<()> {
    Ok(sql.execute("UPDATE api_keys SET last_used_at = $2 WHERE id = $1", &values![key, now]).map(drop)?)
}

fn no_such_key() -> Error {
    Error::new(Code::NotFound, "there is no such API key")
}

impl Engine {
    /// Makes a key for the caller, in their workspace. It can do no more than they can, nor outlast their key.
    pub async fn create_key(self: &Arc<Self>, caller: &Caller, request: KeyRequest) -> Result<NewKey> {
        let user = caller.account()?;
        request
            .scopes
            .iter()
            .flatten()
            .try_for_each(|&scope| caller.require(scope).map_err(|error| error.in_field("scopes")))?;
        self.change_once(caller, request, move |engine, sql, caller, mut request| {
            let usual = if caller.role == Role::Analytics { ANALYSTS_SCOPES } else { USUAL_SCOPES };
            request.scopes.get_or_insert(usual.within(caller.permissions).into());
            if let (Via::Key(_), Some(end)) = (caller.via, caller.ends_at.map(Timestamp::from))
                && *request.expires_at.get_or_insert(end) > end
            {
                return Err(Error::invalid(
                    "expires_at",
                    format!("a key cannot outlast the key that makes it, which expires at {end}"),
                ));
            }
            engine.insert_key(sql, caller.actor(), (user, caller.workspace), request)
        })
        .await
    }

    /// A request with no scopes gets them all.
    pub(super) fn insert_key(
        &self,
        sql: &Sql,
        actor: Actor<'_>,
        (user, workspace): (UserId, WorkspaceId),
        request: KeyRequest,
    ) -> Result<NewKey> {
        let (now, name, expires_at) =
            (self.clock().now(), request.name.trim(), request.expires_at.map(Time::from));
        let scopes = request.scopes.map_or(Permissions::ALL, Permissions::from).to_text();
        check_line("name", name, 100)?;
        let faults = [
            (name.is_empty(), "name", "give the key a name that says what it is for"),
            (scopes.is_empty(), "scopes", "a key needs at least one scope"),
            (expires_at.is_some_and(|end| end <= now), "expires_at", "expires_at is in the past"),
        ];
        if let Some((_, field, message)) = faults.into_iter().find(|(is_faulty, ..)| *is_faulty) {
            return Err(Error::invalid(field, message));
        }
        if sql.value("SELECT count(*) FROM api_keys WHERE user_id = $1", &values![user])? >= Some(MAX_KEYS) {
            return Err(Error::new(
                Code::QuotaExceeded,
                format!("a user has at most {MAX_KEYS} API keys; revoke some"),
            ));
        }
        let (id, key) = (KeyId(ids::next(sql, "api_keys", now)?), format!("brv_{}", secrets::generate()));
        let token = (request.timed_signatures == Some(true)).then(|| self.codec.encode(&key));
        let timed = "SELECT count(*) FROM api_keys WHERE user_id = $1 AND token IS NOT NULL";
        if token.is_some() && sql.value(timed, &values![user])? >= Some(MAX_TIMED_KEYS) {
            let message =
                format!("a user has at most {MAX_TIMED_KEYS} keys for timed signatures; revoke one");
            return Err(Error::new(Code::QuotaExceeded, message).in_field("timed_signatures"));
        }
        sql.insert(
            "api_keys (id, hash, name, hint, user_id, workspace_id, scopes, created_at, expires_at, made_by, token)",
            &[values![
                id,
                &secrets::hash(&key)[..],
                name,
                &key[..8],
                user,
                workspace,
                scopes.as_str(),
                now,
                expires_at,
                actor.key,
 token.as_deref()
            ]],
        )?;
        let details = ApiKey::load(sql, Some(id))?.ok_or_else(no_such_key)?;
        let (change, values) = details.change(Kind::KeyCreated, actor);
        self.log(sql, change.values((), values))?;
        Ok(NewKey { key, details })
    }

    /// The keys of `who` for an admin, or else the caller's own, in all their workspaces.
    pub async fn keys(
        self: &Arc<Self>,
        caller: &Caller,
        who: Option<String>,
        paging: Paging,
    ) -> Result<Page<ApiKey>> {
        let who = match who {
            Some(who) => caller.require(Permission::Administer).map(|()| who)?,
            None => caller.account()?.to_string(),
        };
        self.read(move |_, sql| {
            Listing::new(KEYS).with("user_id = ?", super::users::find(sql, &who)?.id).page(
                sql,
                &paging,
                ApiKey::read,
            )
        })
        .await
    }

    /// An admin may revoke anyone's.
    pub async fn revoke_key(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<()> {
        caller.require(Permission::ManageAccount)?;
        self.change(caller, ("revoke key", KeyId::parse(id)), |engine, sql, caller, (_, id)| {
            let is_within_reach = |key: &ApiKey| {
                Some(key.user_id) == caller.user || caller.permissions.has(Permission::Administer)
            };
            let key = ApiKey::load(sql, id)?.filter(is_within_reach).ok_or_else(no_such_key)?;
            engine.revoke_keys(sql, caller.actor(), "id = $1", &values![key.id])
        })
        .await
    }

    /// Revokes those for which `condition` holds. The keys that they made go too, in case they had leaked.
    pub(crate) fn revoke_keys(
        &self,
        sql: &Sql,
        actor: Actor<'_>,
        condition: &str,
        params: &[Value<'_>],
    ) -> Result<()> {
        let mut keys = sql.all(&format!("{KEYS} WHERE {condition}"), params, ApiKey::read)?;
        while let Some(key) = keys.pop() {
            if sql.execute("DELETE FROM api_keys WHERE id = $1", &values![key.id])? == 1 {
                let (change, values) = key.change(Kind::KeyRevoked, actor);
                self.log(sql, change.values(values, ()))?;
                keys.extend(sql.all(
                    &format!("{KEYS} WHERE user_id = $1 AND made_by = $2"),
                    &values![key.user_id, key.id],
                    ApiKey::read,
                )?);
            }
        }
        Ok(())
    }
}
