//! Turns a list's filters into SQL, and finds the ids that match.

use std::ops::Range;
use std::sync::Arc;

use brevi_sql::{Row, Sql, Value, values};

use super::LinkQuery;
use crate::abuse::Level;
use crate::ids::{LinkId, WorkspaceId};
use crate::links::LinkNames;
use crate::links::fields::MAX_TAG;
use crate::links::search::{Needle, searchable};
use crate::slugs::table::SlugKey;
use crate::text::check_line;
use crate::{Engine, Result, Status, Time, destinations, slugs};

const MAX_SEARCH: usize = 2000;
/// The most rows that one statement of a search reads.
const MAX_CHUNK: usize = 4096;

/// Checked filters.
pub(super) struct Filter {
    /// `None` is the whole instance, for which there is an index only by slug.
    workspace: Option<WorkspaceId>,
    pub now: Time,
    needle: Option<Needle>,
    slug: Option<String>,
    slug_key: Option<SlugKey>,
    url: Option<String>,
    tag: Option<String>,
    status: Option<Status>,
    broken: Option<bool>,
    flag: Option<Level>,
    created_by: Option<String>,
    /// Inside, `None` is the main domain.
    host: Option<Option<String>>,
}

impl Filter {
    pub(super) fn new(engine: &Engine, workspace: Option<WorkspaceId>, query: LinkQuery) -> Result<Self> {
        let LinkQuery {
            q,
            slug,
            url,
            domain,
            tag,
            status,
            broken,
            flag,
            created_by,
            sort: _,
            limit: _,
            cursor: _,
        } = query;
        let texts = [
            ("q", &q, MAX_SEARCH),
            ("slug", &slug, MAX_SEARCH),
            ("tag", &tag, MAX_TAG),
            ("domain", &domain, 260),
            ("created_by", &created_by, 254),
        ];
        for (field, text, max) in texts {
            check_line(field, text.as_deref().unwrap_or_default(), max)?;
        }
        // Parts of an encrypted destination cannot be searched for, but a whole one can.
        let is_destination = |q: &mut String| {
            url.is_none()
                && q.contains("://")
                && engine.base_url().slug_within(q.trim()).is_none()
                && destinations::normalise(q).is_ok()
        };
        let mut q = q;
        let url = q.take_if(|q| !engine.codec.keyring.0.is_empty() && is_destination(q)).or(url);
        Ok(Self {
            workspace,
            now: engine.clock().now(),
            needle: q
                .as_deref()
                .map(str::trim)
                .filter(|q| !q.is_empty())
                .map(|q| Needle::new(engine.base_url().slug_within(q).as_deref().unwrap_or(q))),
            slug_key: slug.as_ref().map(|slug| SlugKey::of(&slugs::nfc(slug), &engine.codes)),
            slug: slug.map(|slug| slugs::nfc(&slug).into_owned()),
            url: url.map(|url| destinations::normalise(&url)).transpose()?.map(String::from),
            tag: tag.map(|tag| tag.trim().to_owned()),
            status,
            broken,
            flag,
            created_by,
            // What is no host name is that of no domain.
            host: domain.map(|domain| engine.added_host(Some(&domain)).unwrap_or(Some(domain))),
        })
    }

    /// The statement's shared part, or `None` if nothing can match.
    fn select<'a>(&'a self, engine: &'a Engine, sql: &'a Sql) -> Result<Option<Select<'a>>> {
        let mut select = Select {
            filter: self,
            engine,
            sql,
            from: String::new(),
            id: "id",
            params: self.workspace.into_iter().map(Value::from).collect(),
        };
        // `+ 0` keeps the planner off the workspace index where a narrower one leads.
        let is_narrow = self.slug.is_some()
            || self.url.is_some()
            || self.tag.is_some()
            || self.flag.is_some()
            || self.status == Some(Status::Blocked);
        let workspace = match self.workspace {
            None => "1 = 1",
            Some(_) if is_narrow => "l.workspace_id + 0 = $1",
            Some(_) => "l.workspace_id = $1",
        };
        select.from = match &self.tag {
            None => format!("links l WHERE {workspace}"),
            Some(tag) => {
                select.id = "link_id";
                let tag = select.bind(tag.as_str());
                format!(
                    "link_tags t JOIN links l ON id = link_id WHERE t.workspace_id = $1 AND tag = {tag} AND {workspace}"
                )
            }
        };
        let status = self.status.map_or("deleted_at IS NULL", Status::condition);
        let status = if status.contains("$now") {
            status.replace("$now", &select.bind(self.now))
        } else {
            status.to_owned()
        };
        select.from += &format!(" AND {status}");
        if let Some(is_broken) = self.broken {
            select.from += if is_broken { " AND broken_at IS NOT NULL" } else { " AND broken_at IS NULL" };
        }
        if let Some(level) = self.flag {
            select.from += " AND flag IS NOT NULL";
            select.require("flag", level);
        }
        if let Some(key) = &self.slug_key {
            let key = select.bind(key);
            select.from += &format!(" AND id IN (SELECT link_id FROM slugs WHERE slug_key = {key})");
        }
        if let Some((url, workspace)) = self.url.as_ref().zip(self.workspace) {
            select.require("fingerprint", engine.codec.fingerprint(workspace, url));
        }
        if let Some(who) = &self.created_by {
            let Some(user) = crate::accounts::users::lookup(sql, who)? else {
                return Ok(None);
            };
            select.require("created_by", user);
        }
        if let Some(Some(_)) = self.host {
            select.from += " AND names IS NOT NULL";
        }
        Ok(Some(select))
    }
}

struct Select<'a> {
    filter: &'a Filter,
    engine: &'a Engine,
    sql: &'a Sql,
    /// What follows `FROM`, up to the end of the conditions.
    from: String,
    /// The id column of the table that leads the join.
    id: &'static str,
    params: Vec<Value<'a>>,
}

impl<'a> Select<'a> {
    fn bind(&mut self, value: impl Into<Value<'a>>) -> String {
        self.params.push(value.into());
        format!("${}", self.params.len())
    }

    fn require(&mut self, column: &str, value: impl Into<Value<'a>>) {
        let place = self.bind(value);
        self.from += &format!(" AND {column} = {place}");
    }

    /// Whether rows are checked again here, on text that SQL cannot compare alike on both engines.
    fn checks_text(&self) -> bool {
        self.filter.needle.is_some() || self.filter.url.is_some() || self.filter.host.is_some()
    }

    fn statement(&self, rest: &str) -> String {
        let columns = if self.checks_text() { "id, slug, title, url, names" } else { "id" };
        format!("SELECT {columns} FROM {} AND {rest}", self.from)
    }

    fn read(&self, row: Row<'_>) -> Result<(LinkId, bool), brevi_sql::Error> {
        if !self.checks_text() {
            return Ok((row.get(0)?, true));
        }
        let (names, title, url) =
            (LinkNames::read(row.get(1)?, false, row.get(4)?)?, row.get(2)?, row.get(3)?);
        let (codec, url): (_, &str) = (&self.engine.codec, url);
        let Filter { needle, url: wanted, host, slug, .. } = self.filter;
        let matches = (wanted.is_none() || wanted.as_deref() == Some(&codec.decode(url)?))
            && needle.as_ref().is_none_or(|needle| needle.is_in(&names, title, searchable(codec, url)))
            && host.as_ref().is_none_or(|host| {
                names.live().any(|name| {
                    name.place.host == *host && slug.as_ref().is_none_or(|slug| *slug == name.slug)
                })
            });
        Ok((row.get(0)?, matches))
    }

    /// Adds the matches in `ids`, highest first, until `found` has `limit`. Says whether it needs more.
    fn scan(&self, mut ids: Range<i64>, limit: usize, found: &mut Vec<LinkId>) -> Result<bool> {
        let (id, next) = (self.id, self.params.len() + 1);
        let statement = self.statement(&format!(
            "{id} >= ${next} AND {id} < ${} ORDER BY {id} DESC LIMIT ${}",
            next + 1,
            next + 2
        ));
        let mut chunk = limit;
        loop {
            let params = [&self.params[..], &values![ids.start, ids.end, chunk as i64]].concat();
            let rows = self.sql.all(&statement, &params, |row| self.read(row))?;
            found.extend(
                rows.iter().filter(|(_, matches)| *matches).map(|(id, _)| *id).take(limit - found.len()),
            );
            match rows.last() {
                Some((last, _)) if rows.len() == chunk && found.len() < limit => ids.end = last.0,
                _ => return Ok(found.len() < limit),
            }
            chunk = (chunk * 4).min(MAX_CHUNK);
        }
    }
}

impl Engine {
    /// Up to `limit` matching links with ids under `below`, newest first.
    pub(super) async fn matching(
        self: &Arc<Self>,
        filter: &Arc<Filter>,
        below: LinkId,
        limit: usize,
    ) -> Result<Vec<LinkId>> {
        let filter = filter.clone();
        self.read(move |engine, sql| {
            let mut found = Vec::new();
            let Some(select) = filter.select(engine, sql)? else { return Ok(found) };
            match filter.needle.as_ref().zip(filter.workspace) {
                Some((needle, workspace)) if filter.slug.is_none() && filter.url.is_none() => {
                    needle
                        .for_each_range(sql, workspace, below.0, |ids| select.scan(ids, limit, &mut found))?;
                }
                _ => drop(select.scan(0..below.0, limit, &mut found)?),
            }
            Ok(found)
        })
        .await
    }

    /// Those of `links` that match, in no set order.
    pub(super) async fn matching_among(
        self: &Arc<Self>,
        filter: &Arc<Filter>,
        links: Vec<LinkId>,
    ) -> Result<Vec<LinkId>> {
        let filter = filter.clone();
        self.read(move |engine, sql| {
            let Some(select) = filter.select(engine, sql)? else { return Ok(Vec::new()) };
            let statement = select.statement(&format!("{} = ANY(${})", select.id, select.params.len() + 1));
            let links: Vec<_> = links.into_iter().map(Value::from).collect();
            let rows = sql.any(&statement, &select.params, &links, |row| select.read(row))?;
            Ok(rows.into_iter().filter_map(|(id, matches)| matches.then_some(id)).collect())
        })
        .await
    }
}
