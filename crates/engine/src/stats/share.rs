//! Read-only links to one link's statistics, for people with no account.

use std::sync::Arc;

use brevi_sql::{Sql, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Stats, StatsQuery};
use crate::changes::{Change, Kind};
use crate::ids::LinkId;
use crate::{Caller, Code, Engine, Error, Origin, Permission, Result, Time, secrets};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Share {
    /// The page that anyone who has this can open. Null while the statistics are not shared.
    url: Option<String>,
    /// What `/api/v1/shared/{token}` takes.
    token: Option<String>,
}

/// It says nothing of the destination.
#[derive(Serialize, ToSchema)]
pub struct SharedLink {
    short_url: String,
    title: Option<String>,
}

impl Engine {
    pub async fn share(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<Share> {
        let (_, link) = self.find_link(caller, id, Permission::ReadStats).await?;
        let token = self.read(move |engine, sql| engine.share_token(sql, link)).await?;
        Ok(Share { url: token.as_ref().map(|token| self.admin_url().token_link("shared", token)), token })
    }

    /// A link that is shared again, after it was revoked, has another token.
    pub async fn set_shared(self: &Arc<Self>, caller: &Caller, id: &str, is_shared: bool) -> Result<()> {
        let (caller, link) = self.find_link(caller, id, Permission::ChangeLinks).await?;
        caller.require(Permission::ReadStats)?;
        self.change(&caller, ("share", link, is_shared), |engine, sql, caller, (_, link, is_shared)| {
            let (kind, changed) = if is_shared {
                let insert =
                    "INSERT INTO link_shares (link_id, created_at) VALUES ($1, $2) ON CONFLICT DO NOTHING";
                (Kind::LinkShared, sql.execute(insert, &values![link, engine.clock().now()])?)
            } else {
                (
                    Kind::LinkUnshared,
                    sql.execute("DELETE FROM link_shares WHERE link_id = $1", &values![link])?,
                )
            };
            let change =
                Change { link: Some(link), ..Change::new(kind, caller.actor()).within(caller.workspace) };
            if changed > 0 { engine.log(sql, change) } else { Ok(()) }
        })
        .await
    }

    pub async fn shared_link(self: &Arc<Self>, origin: Arc<Origin>, token: String) -> Result<SharedLink> {
        let (caller, link) = self.guest(origin, token).await?;
        let label = self.labels(caller.workspace, vec![link]).await?.remove(&link).ok_or_else(not_shared)?;
        let (locked, is_fetched) = self.secrecy(caller.workspace, link).await?;
        let title = label.title.filter(|_| !(locked && is_fetched));
        Ok(SharedLink { short_url: self.alias(label.names.primary()).short_url, title })
    }

    pub async fn shared_stats(
        self: &Arc<Self>,
        origin: Arc<Origin>,
        token: String,
        mut query: StatsQuery,
    ) -> Result<Stats> {
        let (caller, link) = self.guest(origin, token).await?;
        (query.filter.link, query.filter.tag) = (Some(link.to_string()), None);
        let (locked, is_fetched) = self.secrecy(caller.workspace, link).await?;
        // UTM values are part of the destination.
        let is_hidden = |dimension: &str| locked && dimension.starts_with("utm_");
        if let Some(name) = query.filter.dimensions.keys().find(|name| is_hidden(name)) {
            return Err(Error::invalid(
                name,
                "the link has a password or a limit, so its UTM values are not shared",
            ));
        }
        let mut stats = self.stats(&caller, query).await?;
        stats.by.iter_mut().filter(|(name, _)| is_hidden(name)).for_each(|(_, rows)| rows.clear());
        if locked && is_fetched {
            stats.top_links.iter_mut().for_each(|link| link.title = None);
        }
        Ok(stats)
    }

    async fn guest(self: &Arc<Self>, origin: Arc<Origin>, token: String) -> Result<(Caller, LinkId)> {
        let link = LinkId::leading(&token).ok_or_else(not_shared)?;
        self.read(move |engine, sql| {
            engine
                .share_token(sql, link)?
                .filter(|own| secrets::are_equal(own, &token))
                .ok_or_else(not_shared)?;
            let workspace = sql.value(
                "SELECT workspace_id FROM links WHERE id = $1 AND deleted_at IS NULL",
                &values![link],
            )?;
            Ok((Caller::guest(workspace.ok_or_else(not_shared)?, origin), link))
        })
        .await
    }

    /// It follows from the instance's secret, so it can be shown again though it is not stored.
    fn share_token(&self, sql: &Sql, link: LinkId) -> Result<Option<String>> {
        let since =
            sql.value::<Time>("SELECT created_at FROM link_shares WHERE link_id = $1", &values![link])?;
        Ok(since.map(|since| link.token(&self.derive("share", format!("{link} {}", since.0).as_bytes()))))
    }
}

fn not_shared() -> Error {
    Error::new(Code::NotFound, "these statistics are not shared, or no longer")
}
