//! The instance as a whole, for admins: its totals and the settings that are kept in the database.

use std::sync::Arc;

use brevi_sql::{Sql, columns, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::changes::{Change, Kind};
use crate::idempotency::Replayable;
use crate::{Caller, Engine, Error, Permission, Result};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct InstanceSettings {
    /// Whether anyone with an e-mail address may make an account, on the plan `free`.
    pub signup: bool,
}

impl Replayable for InstanceSettings {}

impl InstanceSettings {
    pub(crate) fn read(sql: &Sql) -> Result<Self> {
        Ok(Self { signup: sql.value("SELECT signup FROM instance", &[])?.unwrap_or(false) })
    }
}

#[derive(Serialize, ToSchema)]
pub struct Totals {
    users: i64,
    banned_users: i64,
    workspaces: i64,
    /// Those that are not deleted.
    links: i64,
    /// Mail that has yet to be sent.
    waiting_mail: i64,
    /// By people, on all links.
    clicks: u64,
}

impl Engine {
    pub async fn totals(self: &Arc<Self>, caller: &Caller) -> Result<Totals> {
        caller.require(Permission::ReadEverywhere)?;
        let clicks = self.all_clicks().await?;
        self.read(move |_, sql| {
            let statement = "SELECT (SELECT count(*) FROM users), (SELECT count(*) FROM users WHERE banned_at IS NOT NULL), count(name),
                CAST(sum(links) AS BIGINT), (SELECT count(*) FROM outbox) FROM workspaces";
            let mut rows = sql.all(statement, &[], |row| Ok(columns!(row => Totals { users, banned_users, workspaces, links, waiting_mail; clicks: clicks })))?;
            Ok(rows.remove(0))
        })
        .await
    }

    pub async fn instance_settings(self: &Arc<Self>, caller: &Caller) -> Result<InstanceSettings> {
        caller.require(Permission::Administer)?;
        self.read(|_, sql| InstanceSettings::read(sql)).await
    }

    pub async fn set_instance_settings(
        self: &Arc<Self>,
        caller: &Caller,
        new: InstanceSettings,
    ) -> Result<InstanceSettings> {
        caller.require(Permission::Administer)?;
        if new.signup && !self.can_mail() && self.config.oidc.is_none() {
            return Err(Error::invalid(
                "signup",
                "sign-up needs a way to confirm addresses; set BREVI_SMTP_URL first",
            ));
        }
        self.change(caller, new, |engine, sql, caller, new| {
            let old = InstanceSettings::read(sql)?;
            if old != new {
                sql.execute("UPDATE instance SET signup = $1", &values![new.signup])?;
                engine.log(sql, Change::new(Kind::SettingsUpdated, caller.actor()).values(old, new))?;
            }
            Ok(new)
        })
        .await
    }
}
