//! What Brevi tells a user unasked. A notice can be read through the API, and is mailed if it can be.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, columns, values};
use serde::Serialize;
use utoipa::ToSchema;

use super::Letter;
use crate::clock::{DAY, Moment};
use crate::ids::{self, NoticeId, UserId, WorkspaceId};
use crate::listing::Listing;
use crate::named::named;
use crate::workspaces::members;
use crate::{Caller, Engine, Page, Paging, Result};

named! {
    #[schema(as = NoticeTopic)]
    pub enum Topic {
        Limits = "limits",
        Expiry = "expiry",
        BrokenLinks = "broken_links",
        BlockedLinks = "blocked_links",
        Reports = "reports",
        Certificates = "certificates",
        Feeds = "feeds",
        Webhooks = "webhooks",
        FailedSignIns = "failed_sign_ins",
        PasswordReset = "password_reset",
        Security = "security",
    }
}

impl Topic {
    /// A notice this soon after another of its topic is dropped.
    fn pause(self) -> Option<Duration> {
        match self {
            Self::Limits | Self::BlockedLinks | Self::Feeds | Self::Certificates => Some(DAY),
            Self::FailedSignIns | Self::Reports => Some(Duration::from_secs(3600)),
            Self::Expiry | Self::BrokenLinks | Self::Webhooks | Self::PasswordReset | Self::Security => None,
        }
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Notice {
    id: NoticeId,
    topic: Topic,
    subject: String,
    text: String,
    created_at: Moment,
}

impl Engine {
    /// Says whether `user` was told.
    pub(crate) fn notify(&self, sql: &Sql, user: UserId, topic: Topic, letter: &Letter) -> Result<bool> {
        let now = self.clock().now();
        let recent = "SELECT id FROM notices WHERE user_id = $1 AND topic = $2 AND created_at > $3 LIMIT 1";
        if let Some(pause) = topic.pause()
            && sql.value::<i64>(recent, &values![user, topic, now.minus(pause)])?.is_some()
        {
            return Ok(false);
        }
        let address = "SELECT email FROM users WHERE id = $1 AND banned_at IS NULL";
        let Some(email) = sql.value::<String>(address, &values![user])? else { return Ok(false) };
        let row = values![
            ids::next(sql, "notices", now)?,
            user,
            topic,
            letter.subject.as_str(),
            letter.text.as_str(),
            now
        ];
        sql.insert("notices (id, user_id, topic, subject, body, created_at)", &[row])?;
        self.post(sql, &email, letter).map(|()| true)
    }

    /// Says whether any admin was told.
    pub(crate) fn notify_admins(&self, sql: &Sql, topic: Topic, letter: &Letter) -> Result<bool> {
        let admins = sql.all("SELECT id FROM users WHERE role = 'admin'", &[], |row| row.get(0))?;
        admins.into_iter().try_fold(false, |told, admin| Ok(self.notify(sql, admin, topic, letter)? | told))
    }

    pub(crate) fn notify_owners(
        &self,
        sql: &Sql,
        workspace: WorkspaceId,
        topic: Topic,
        letter: &Letter,
    ) -> Result<()> {
        members::owners(sql, workspace)?
            .into_iter()
            .try_for_each(|owner| self.notify(sql, owner, topic, letter).map(drop))
    }

    pub async fn notices(self: &Arc<Self>, caller: &Caller, paging: Paging) -> Result<Page<Notice>> {
        let user = caller.account()?;
        self.read(move |_, sql| {
            Listing::new("SELECT id, topic, subject, body, created_at FROM notices")
                .with("user_id = ?", user)
                .page(sql, &paging, |row| {
                    Ok(columns!(row => Notice { id, topic, subject, text, created_at }))
                })
        })
        .await
    }
}
