//! Screens every link again once the lists have changed, newest first.

use std::sync::Arc;

use brevi_sql::{Readers, Sql, values};

use super::{Flag, Lists};
use crate::access::Actor;
use crate::ids::LinkId;
use crate::links::Options;
use crate::{Engine, Error, Result};

const LINKS_A_READ: i64 = 2000;
const LINKS_A_WRITE: usize = 250;

impl Engine {
    pub(crate) async fn rescan_in_background(self: Arc<Self>) -> Result<()> {
        self.rescan(&self.store.sweeper).await
    }

    /// For an admin who is waiting. It goes on if they leave.
    pub(super) async fn rescan_now(self: &Arc<Self>) -> Result<()> {
        let engine = self.clone();
        let rescan = async move { engine.rescan(&engine.store.readers).await };
        self.tasks
            .spawn(self.stopping.clone().run_until_cancelled_owned(rescan))
            .await
            .ok()
            .flatten()
            .unwrap_or_else(|| Err(Error::unavailable("the server is stopping")))
    }

    /// The token of the lists, unless every link has been screened against them.
    pub(super) fn unscanned_lists(&self, sql: &Sql) -> Result<Option<i64>> {
        Ok(sql.value("SELECT lists_token FROM instance WHERE lists_token <> scanned_token", &[])?)
    }

    async fn rescan(self: &Arc<Self>, readers: &Readers) -> Result<()> {
        let Some(token) = self.read(Self::unscanned_lists).await? else { return Ok(()) };
        let mut below = Some(LinkId(i64::MAX));
        while let Some(from) = below {
            let engine = self.clone();
            let (next, stale) =
                readers.read(move |sql| sql.snapshot(|| engine.misflagged(sql, from))).await?;
            for links in stale.chunks(LINKS_A_WRITE).map(<[_]>::to_vec) {
                let reflag =
                    move |engine: &Self, sql: &Sql| engine.reflag(sql, Actor::default(), &links, None);
                self.forget_slugs(self.write(reflag).await?).await;
            }
            below = next;
        }
        let done = "UPDATE instance SET scanned_token = $1 WHERE lists_token = $1";
        self.write(move |_, sql| Ok(sql.execute(done, &values![token]).map(drop)?)).await
    }

    /// Where the next page starts, and the links of this one whose flag is not what the lists call for.
    fn misflagged(&self, sql: &Sql, below: LinkId) -> Result<(Option<LinkId>, Vec<LinkId>)> {
        if self.unscanned_lists(sql)?.is_none() {
            return Ok((None, Vec::new()));
        }
        let (lists, mut stale, mut last, mut count): (Arc<Lists>, _, _, _) =
            (self.lists(sql)?, Vec::new(), below, 0);
        sql.for_each(
            "SELECT id, created_by, flag, flag_source, ruling, url, options FROM links WHERE id < $1 ORDER BY id DESC LIMIT $2",
            &values![below, LINKS_A_READ],
            |row| {
                let (url, options) = (self.codec.decode(row.get(5)?)?, Options::decode(&self.codec, row.get(6)?)?);
                let destinations = [&*url].into_iter().chain(options.destinations().map(|(_, url)| url));
                (last, count) = (row.get(0)?, count + 1);
                if lists.flag_of_link(destinations, row.get(1)?, row.get(4)?) != Flag::read(row, 2)? {
                    stale.push(last);
                }
                Ok(())
            },
        )?;
        Ok(((count == LINKS_A_READ).then_some(last), stale))
    }
}
