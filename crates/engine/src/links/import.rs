//! Stores a batch of links from elsewhere, beside those that are already here.

use std::collections::BTreeSet;

use brevi_sql::{Sql, Value};
use foldhash::{HashMap, HashSet};

use super::create::Draft;
use super::edit::Edit;
use super::incoming::Incoming;
use super::naming::Namespace;
use super::record::Record;
use super::{LinkName, LinkNames, insert, search};
use crate::abuse::Lists;
use crate::changes::Kind;
use crate::ids::{self, DomainId, LinkId};
use crate::limits::Purse;
use crate::plans::Quotas;
use crate::slugs::table::{self, Grant};
use crate::{Caller, Engine, Error, Result, Time};

#[derive(Clone, Copy)]
pub(crate) struct Mode {
    pub updates: bool,
    /// In a dry run, the links that the batches before would have added.
    pub pretended: Option<u64>,
}

pub(crate) enum Fate {
    Added,
    Unchanged,
    Updated,
    /// In these fields.
    Differs(Vec<&'static str>),
}

/// What one incoming link came to.
pub(crate) struct Arrival {
    pub fate: Fate,
    /// The link that its clicks belong to, and the number of its slug there. A stranger with its slug is none.
    pub link: Option<(LinkId, usize)>,
    /// Why some of its aliases were not kept.
    pub losses: Vec<Error>,
    /// The slugs whose answers have changed.
    pub slugs: super::Slugs,
}

struct Batch<'a> {
    engine: &'a Engine,
    sql: &'a Sql,
    caller: &'a Caller,
    mode: Mode,
    now: Time,
    first_id: i64,
    lists: &'a Lists,
    quotas: Quotas,
    purse: Purse<'a>,
    namespaces: HashMap<DomainId, Namespace<'a>>,
    records: Vec<Record>,
    grants: Vec<Option<Grant>>,
    aliases: Vec<(Grant, LinkName, LinkId)>,
}

impl Engine {
    /// Returns an outcome for each link, in order. No two may share a slug. A dry run only reads.
    pub(crate) fn import_batch(
        &self,
        sql: &Sql,
        caller: &Caller,
        links: &[Incoming],
        mode: Mode,
    ) -> Result<Vec<Result<Arrival>>> {
        let (now, lists, is_dry) = (self.clock().now(), self.lists(sql)?, mode.pretended.is_some());
        let mut wanted = HashMap::<_, Vec<_>>::default();
        for link in links {
            wanted.entry(link.place.id).or_default();
            link.names
                .iter()
                .for_each(|name| wanted.entry(name.place.id).or_default().push(name.slug.as_str()));
        }
        let load = |(domain, slugs): (_, Vec<_>)| {
            Ok((domain, Namespace::load(self, sql, domain, slugs.into_iter())?))
        };
        let mut batch = Batch {
            engine: self,
            sql,
            caller,
            mode,
            now,
            first_id: ids::next_link(sql, now)?,
            lists: &lists,
            quotas: Quotas::load(sql, [caller.workspace])?,
            purse: Purse::fill(self, std::iter::repeat_n(caller, if is_dry { 0 } else { links.len() })),
            namespaces: wanted.into_iter().map(load).collect::<Result<_>>()?,
            records: Vec::new(),
            grants: Vec::new(),
            aliases: Vec::new(),
        };
        batch.quotas.add(caller.workspace, mode.pretended.unwrap_or(0) as i64);
        let (mut outcomes, mut met) = (Vec::new(), HashSet::default());
        for (link, twin) in links.iter().zip(batch.twins(links)?) {
            let outcome = match twin {
                // An earlier row, by another of the link's slugs, may have changed it.
                Some(record) if !met.insert(record.id) => {
                    batch.reconcile(link, Record::load(sql, &self.codec, caller.workspace, record.id)?)
                }
                Some(record) => batch.reconcile(link, record),
                None => batch.add(link),
            };
            // A fault of the store is no row's.
            outcomes.push(match outcome {
                Err(error) if error.cause.is_some() => return Err(error),
                outcome => outcome,
            });
        }
        if !is_dry {
            batch.store()?;
        }
        Ok(outcomes)
    }
}

impl Batch<'_> {
    /// For each link, the workspace's own that has one of its slugs or, if it has none, its destination.
    fn twins(&self, links: &[Incoming]) -> Result<Vec<Option<Record>>> {
        let (Self { engine, sql, .. }, workspace) = (self, self.caller.workspace);
        let holder = |name: &LinkName| self.namespaces[&name.place.id].own_holder(&name.slug, workspace);
        let holders = Vec::from_iter(links.iter().flat_map(|link| &link.names).filter_map(holder));
        let held =
            HashMap::from_iter(engine.records(sql, &holders)?.into_iter().map(|record| (record.id, record)));
        let unnamed = links.iter().filter(|link| link.names.is_empty());
        let marks =
            unnamed.map(|link| Value::from(engine.codec.fingerprint(workspace, link.fields.url.as_str())));
        let mut alike = HashMap::<_, Vec<_>>::default();
        let marks = Vec::from_iter(BTreeSet::from_iter(marks));
        let found = Record::load_any(sql, &engine.codec, "fingerprint = ANY($1)", &marks)?;
        for record in found.into_iter().filter(|record| !record.names.all[0].is_custom) {
            alike.entry(record.fields.url.as_str().to_owned()).or_default().push(record);
        }
        let by_destination = |link: &Incoming| {
            let is_retitled = |record: &Record| {
                record.fields.title.as_ref().filter(|_| !record.fields.is_title_fetched)
                    != link.fields.title.as_ref()
            };
            let here = alike.get(link.fields.url.as_str())?.iter();
            here.filter(|record| {
                (record.workspace, record.names.all[0].place.id) == (workspace, link.place.id)
            })
            // Another title is another link, unless it may have been given here.
            .filter(|record| !is_retitled(record) || record.version > 1)
            .min_by_key(|record| (is_retitled(record), record.fields.lifespan.deleted_at, record.id))
        };
        let mut first_urls = HashMap::default();
        for record in held.values().filter(|record| record.fields.lifespan.deleted_at.is_some()) {
            first_urls.insert(record.id, engine.first_url(sql, record)?);
        }
        let by_slug = |link: &Incoming| {
            link.names.iter().enumerate().find_map(|(index, name)| {
                // A deleted link gives its slug up, and an alias proves nothing, unless it is this very link.
                let is_live = |record: &Record| record.fields.lifespan.deleted_at.is_none();
                let was_it = |record: &Record| first_urls.get(&record.id) == Some(&link.fields.url);
                held.get(&holder(name)?)
                    .filter(|record| index == 0 && is_live(record) || link.is(record) || was_it(record))
            })
        };
        let twin = |link: &Incoming| if link.names.is_empty() { by_destination(link) } else { by_slug(link) };
        Ok(links.iter().map(|link| twin(link).cloned()).collect())
    }

    fn claim(&mut self, name: &LinkName, link: LinkId) -> Result<Grant> {
        self.lists.admit_slug(self.caller, &name.slug)?;
        self.namespaces.get_mut(&name.place.id).expect("it was loaded").adopt(
            name,
            self.caller.workspace,
            link,
        )
    }

    /// Gives `record` those of `names` that are free. Returns the refusals of the others.
    fn add_aliases<'n>(
        &mut self,
        record: &mut Record,
        names: impl Iterator<Item = &'n LinkName>,
    ) -> Vec<Error> {
        let mut add = |name: &LinkName| {
            record.names.check_room()?;
            let grant = self.claim(name, record.id)?;
            self.purse.pay_for(self.caller, || Ok(()))?;
            self.aliases.push((grant, name.clone(), record.id));
            record.names.all.push(name.clone());
            Ok(())
        };
        names.filter_map(|name| add(name).err()).collect()
    }

    fn add(&mut self, link: &Incoming) -> Result<Arrival> {
        let (workspace, id) = (self.caller.workspace, LinkId(self.first_id + self.records.len() as i64));
        let mut fields = link.fields.clone();
        self.lists.admit_link(self.caller, &fields, None)?;
        self.quotas.check_room(workspace)?;
        fields.hold_to_plan(self.quotas.terms(workspace), self.now, None)?;
        fields.is_expiry_imposed |= link.is_expiry_imposed && fields.lifespan.expires_at.is_some();
        let grant = link.names.first().map(|name| self.claim(name, id)).transpose()?;
        self.purse.pay_for(self.caller, || Ok(()))?;
        self.quotas.add(workspace, 1);
        let (slug, is_custom) =
            link.names.first().map(|name| (name.slug.clone(), name.is_custom)).unwrap_or_default();
        let draft =
            Draft { caller: self.caller.clone(), host: None, slug: None, fields, wants_title: Some(false) };
        let names = LinkNames::new(link.place.clone(), slug, is_custom);
        let mut record = Record::new(id, draft, names, link.created_at.unwrap_or(self.now));
        (record.updated_at, record.spent) = (link.updated_at.unwrap_or(record.created_at), link.spent);
        record.screen(self.lists);
        let losses = self.add_aliases(&mut record, link.names.iter().skip(1));
        let slugs = record.names.slugs().collect();
        self.records.push(record);
        self.grants.push(grant);
        Ok(Arrival { fate: Fate::Added, link: Some((id, 0)), losses, slugs })
    }

    fn reconcile(&mut self, link: &Incoming, before: Record) -> Result<Arrival> {
        let number = |name: &LinkName| before.names.number(name.place.id, &name.slug);
        let own = (before.id, link.names.first().and_then(number).unwrap_or(0));
        let arrival = |fate, link| Arrival { fate, link, losses: Vec::new(), slugs: Vec::new() };
        if before.fields.lifespan.deleted_at.is_some() {
            return Ok(arrival(Fate::Unchanged, None));
        }
        let mut fields = link.over(before.fields.clone(), self.engine)?;
        let lacking = Vec::from_iter(link.names.iter().filter(|name| number(name).is_none()));
        let mut differences = fields.differences(&before.fields);
        differences.extend((!lacking.is_empty()).then_some("aliases"));
        if differences.is_empty() {
            return Ok(arrival(Fate::Unchanged, Some(own)));
        }
        if !self.mode.updates {
            return Ok(arrival(Fate::Differs(differences), link.is(&before).then_some(own)));
        }
        let Self { engine, sql, caller, .. } = *self;
        let before = if self.mode.pretended.is_some() {
            self.lists.admit_link(caller, &fields, Some(&before.fields))?;
            fields.hold_to_plan(
                self.quotas.terms(caller.workspace),
                before.created_at,
                Some(&before.fields),
            )?;
            before
        } else {
            engine.apply(sql, caller, Edit::Replace(Box::new(fields)), before, link.spent as u64)?
        };
        let mut after = before.clone();
        let losses = self.add_aliases(&mut after, lacking.into_iter());
        if self.mode.pretended.is_none() {
            after = engine.save_edit(sql, Kind::LinkUpdated, caller.actor(), &before, after)?;
        }
        Ok(Arrival { fate: Fate::Updated, link: Some(own), losses, slugs: after.names.slugs().collect() })
    }

    fn store(mut self) -> Result<()> {
        let Self { engine, sql, caller, now, .. } = self;
        let grants = insert::give_codes(&self.namespaces, &mut self.records, self.grants)?;
        engine.store_records(
            sql,
            now,
            &self.records,
            &grants,
            std::iter::repeat(caller.actor()),
            self.quotas,
        )?;
        let aliases = self.aliases.iter();
        table::assign(
            sql,
            aliases.map(|(grant, name, link)| (grant, name.place.id, &*name.slug, caller.workspace, *link)),
        )?;
        search::add(sql, &engine.codec, &self.records)
    }
}
