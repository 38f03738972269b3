//! Gives a link more slugs, and takes them away.

use std::sync::Arc;

use brevi_sql::Sql;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::edit::Edit;
use super::names::LinkName;
use super::naming::Namespace;
use super::record::Record;
use super::{Link, Precondition};
use crate::ids::LinkId;
use crate::limits::Class;
use crate::slugs::{self, Slug, table};
use crate::{Caller, Code, Engine, Error, Permission, Result};

#[derive(Clone, Serialize, Deserialize, ToSchema, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SlugOnDomain {
    pub(super) slug: String,
    /// Without it, the link's own, or else the main one.
    pub(super) domain: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Availability {
    available: bool,
    /// Why not.
    reason: Option<String>,
}

/// The host and path of `url`.
fn address(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    rest[..rest.find(['?', '#']).unwrap_or(rest.len())].trim_end_matches('/')
}

impl Engine {
    pub async fn add_alias(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        alias: SlugOnDomain,
        only_if: Precondition,
    ) -> Result<Link> {
        self.edit(caller, id, Edit::AddAlias(alias), only_if).await
    }

    /// The slug then answers 410. Its own workspace can use it again.
    pub async fn remove_alias(
        self: &Arc<Self>,
        caller: &Caller,
        id: &str,
        alias: SlugOnDomain,
        only_if: Precondition,
    ) -> Result<Link> {
        self.edit(caller, id, Edit::RemoveAlias(alias), only_if).await
    }

    /// Whether a new link of the caller's could have this slug.
    pub async fn check_slug(
        self: &Arc<Self>,
        caller: &Caller,
        SlugOnDomain { slug, domain }: SlugOnDomain,
    ) -> Result<Availability> {
        caller.require(Permission::ChangeLinks)?;
        let (workspace, host, caller) =
            (caller.workspace, self.added_host(domain.as_deref())?, caller.clone());
        self.read(move |engine, sql| {
            let place = engine.place(sql, workspace, host.as_deref())?.ok_or_else(Error::unusable_domain)?;
            let (parsed, lists) =
                (Slug::parse(&slug, engine.reserved_on(place.host.as_deref())), engine.lists(sql)?);
            let refusal =
                match parsed.and_then(|slug| lists.admit_slug(&caller, slug.as_str()).map(|()| slug)) {
                    Ok(slug) => Namespace::load(engine, sql, place.id, [slug.as_str()].into_iter())?
                        .grant(slug.as_str(), true, workspace, LinkId(-1))
                        .err(),
                    Err(refusal) => Some(refusal),
                };
            Ok(Availability { available: refusal.is_none(), reason: refusal.map(|refusal| refusal.message) })
        })
        .await
    }

    /// Makes this slug lead to `record`, unless it does. Returns its number. What is not given is the link's own.
    pub(super) fn name_link(
        &self,
        sql: &Sql,
        caller: &Caller,
        record: &mut Record,
        slug: Option<&str>,
        domain: Option<&str>,
    ) -> Result<usize> {
        let own = record.names.primary().clone();
        let host = if domain.is_some() { self.added_host(domain)? } else { own.place.host };
        let slug = slug.map_or(own.slug.as_str().into(), slugs::nfc);
        let known = record.names.all.iter().position(|name| name.place.host == host && name.slug == slug);
        if let Some(number) = known.filter(|&number| !record.names.all[number].is_removed) {
            return Ok(number);
        }
        if known.is_none() {
            record.names.check_room()?;
        }
        let slug = Slug::parse(&slug, self.reserved_on(host.as_deref()))?.as_str().to_owned();
        self.lists(sql)?.admit_slug(caller, &slug)?;
        let place = self.place(sql, record.workspace, host.as_deref())?.ok_or_else(Error::unusable_domain)?;
        let name = LinkName { place, is_custom: own.is_custom || slug != own.slug, slug, is_removed: false };
        // A destination may be older than the domain that it is on.
        let short_url = self.alias(&name).short_url;
        if record.fields.destinations().any(|(_, url)| address(url).eq_ignore_ascii_case(address(&short_url)))
        {
            return Err(Error::invalid(
                "slug",
                "the link leads to this address, and would redirect to itself",
            ));
        }
        self.take_slug(sql, record, &name, false)?;
        caller
            .creations
            .map(|rate| self.in_write(self.take(Class::Creations, caller.user, rate)))
            .transpose()?;
        let number = known.unwrap_or(record.names.all.len());
        record.names.all.splice(number..(number + 1).min(record.names.all.len()), [name]);
        Ok(number)
    }

    pub(super) fn unname_link(
        &self,
        sql: &Sql,
        record: &mut Record,
        SlugOnDomain { slug, domain }: SlugOnDomain,
    ) -> Result<()> {
        let host = if domain.is_some() {
            self.added_host(domain.as_deref())?
        } else {
            record.names.primary().place.host.clone()
        };
        let names = &mut record.names;
        match names
            .all
            .iter()
            .position(|name| !name.is_removed && name.place.host == host && name.slug == slugs::nfc(&slug))
        {
            None => Err(Error::new(Code::NotFound, "the link has no such alias").in_field("slug")),
            Some(number) if number == names.primary => {
                Err(Error::new(Code::Conflict, "this is the link's own slug; give it another first")
                    .in_field("slug"))
            }
            Some(number) => {
                let name = &mut names.all[number];
                name.is_removed = true;
                table::release(sql, name.place.id, &table::SlugKey::of(&name.slug, &self.codes))
            }
        }
    }

    /// For a link that was deleted. An alias that has gone to another link is given up, but its own slug cannot be.
    pub(super) fn take_slugs_back(&self, sql: &Sql, record: &mut Record) -> Result<()> {
        let own = record.names.primary();
        self.take_slug(sql, record, own, true).map_err(|error| match error.code {
            Code::SlugTaken => Error::new(
                Code::SlugTaken,
                format!("another link now has the slug `{}`; delete that one to restore this one", own.slug),
            ),
            _ => error,
        })?;
        for number in
            (0..record.names.all.len()).filter(|number| *number != record.names.primary).collect::<Vec<_>>()
        {
            let name = &record.names.all[number];
            match if name.is_removed { Ok(()) } else { self.take_slug(sql, record, name, true) } {
                Err(error) if error.code == Code::SlugTaken => record.names.all[number].is_removed = true,
                taken => taken?,
            }
        }
        Ok(())
    }

    /// One that `is_old` comes back even if its workspace has another that differs only in case.
    fn take_slug(&self, sql: &Sql, record: &Record, name: &LinkName, is_old: bool) -> Result<()> {
        let LinkName { place, slug, is_custom, .. } = name;
        let mut namespace = Namespace::load(self, sql, place.id, [slug.as_str()].into_iter())?;
        let grant = match is_old {
            true => namespace.adopt(name, record.workspace, record.id)?,
            false => namespace.grant(slug, *is_custom, record.workspace, record.id)?,
        };
        table::assign(sql, [(&grant, place.id, slug.as_str(), record.workspace, record.id)].into_iter())
    }
}
