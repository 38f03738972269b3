//! Gives stored links the flags that screening calls for. A flag is no edit, so the version stays.

use brevi_sql::{Sql, values};
use foldhash::HashSet;

use super::record::Record;
use super::{Fields, Slugs};
use crate::abuse::{Flag, Level, Lists};
use crate::access::Actor;
use crate::changes::{self, Kind};
use crate::ids::{LinkId, UserId};
use crate::mail::{Letter, Topic};
use crate::{Engine, Result};

impl Record {
    /// Says whether the flag has changed.
    pub(super) fn screen(&mut self, lists: &Lists) -> bool {
        let flag =
            lists.flag_of_link(self.fields.destinations().map(|(_, url)| url), self.created_by, self.ruling);
        std::mem::replace(&mut self.flag, flag) != flag
    }
}

impl Engine {
    /// With a `ruling`, the links get that first.
    pub(crate) fn reflag(
        &self,
        sql: &Sql,
        actor: Actor<'_>,
        links: &[LinkId],
        ruling: Option<Option<Level>>,
    ) -> Result<Slugs> {
        let (lists, mut records, mut newly_blocked) =
            (self.lists(sql)?, self.records(sql, links)?, HashSet::default());
        records.retain_mut(|record| {
            let was_fine = !Flag::blocks(record.flag) && record.fields.lifespan.deleted_at.is_none();
            let is_overruled =
                ruling.is_some_and(|ruling| std::mem::replace(&mut record.ruling, ruling) != ruling);
            let has_changed = record.screen(&lists) || is_overruled;
            newly_blocked.extend((was_fine && Flag::blocks(record.flag)).then_some(record.workspace));
            has_changed
        });
        let entries = records.iter().map(|record| match record.flag.map(|flag| flag.level) {
            Some(Level::Blocked) => record.change(Kind::LinkBlocked, actor),
            Some(Level::Warned) => record.change(Kind::LinkWarned, actor),
            None => record.change(Kind::LinkCleared, actor),
        });
        let first = changes::append(sql, &self.codec, self.clock().now(), &Vec::from_iter(entries))?;
        let rows = records.iter().zip(first..).map(|(Record { id, flag, ruling, .. }, position)| {
            values![*id, flag.map(|flag| flag.level), flag.map(|flag| flag.source), *ruling, position]
        });
        let update = "UPDATE links SET flag = $2, flag_source = $3, ruling = $4, position = $5 WHERE id = $1";
        sql.execute_each(update, &Vec::from_iter(rows))?;
        let text = format!(
            "Links of a workspace of yours at {} were blocked, because they may lead to phishing, malware or other abuse.\n\n\
             The list of links shows them under the status \"blocked\". Nothing was deleted. If it is a mistake, ask an admin.",
            self.base_url()
        );
        let letter = Letter::new("Links were blocked", text);
        for workspace in newly_blocked {
            self.notify_owners(sql, workspace, Topic::BlockedLinks, &letter)?;
        }
        Ok(records.iter().flat_map(|record| record.names.slugs()).collect())
    }

    /// The fields and the maker of each of `links` that is not deleted.
    pub(crate) fn live_fields(&self, sql: &Sql, links: &[LinkId]) -> Result<Vec<(Fields, Option<UserId>)>> {
        let records =
            self.records(sql, links)?.into_iter().filter(|link| link.fields.lifespan.deleted_at.is_none());
        Ok(records.map(|link| (link.fields, link.created_by)).collect())
    }
}
