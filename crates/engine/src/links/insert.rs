//! Stores a batch of new links, in a fixed number of statements.

use std::collections::hash_map::Entry;

use brevi_sql::{Sql, Value};
use foldhash::{HashMap, HashSet};

use super::create::Draft;
use super::naming::Namespace;
use super::record::Record;
use super::{Created, LinkNames, lapses, reminders, search};
use crate::abuse::Flag;
use crate::access::Actor;
use crate::changes::{self, Kind};
use crate::checks::{Purpose, enqueue};
use crate::domains::Place;
use crate::ids::{self, DomainId, LinkId, WorkspaceId};
use crate::limits::Purse;
use crate::plans::Quotas;
use crate::slugs::table::{self, Grant};
use crate::{Caller, Engine, Error, Result, Time, store};

type Places = HashMap<(WorkspaceId, Option<String>), Option<Place>>;

/// What one draft comes to.
enum Fate {
    /// It is the link at this index of the new ones.
    New(usize),
    /// It repeats an earlier draft, which is the link at this index of the new ones.
    Repeat(usize),
    Existing(Box<Record>),
}

/// Gives a code to each record that has no grant. Codes come last, so that they can avoid every custom slug of the batch.
pub(super) fn give_codes(
    namespaces: &HashMap<DomainId, Namespace<'_>>,
    records: &mut [Record],
    mut grants: Vec<Option<Grant>>,
) -> Result<Vec<Grant>> {
    let domain = |record: &Record| record.names.primary().place.id;
    let mut unnamed =
        Vec::from_iter(records.iter_mut().zip(&mut grants).filter(|(_, grant)| grant.is_none()));
    unnamed.sort_by_key(|(record, _)| domain(record));
    for unnamed in unnamed.chunk_by_mut(|(one, _), (other, _)| domain(one) == domain(other)) {
        for ((code, granted), (record, grant)) in
            namespaces[&domain(unnamed[0].0)].generate(unnamed.len())?.into_iter().zip(unnamed)
        {
            (record.names.all[0].slug, **grant) = (code, Some(granted));
        }
    }
    Ok(grants.into_iter().flatten().collect())
}

impl Engine {
    /// Returns an outcome for each draft, in order. The outer error is the store's.
    pub(super) fn insert_links(&self, sql: &Sql, drafts: Vec<Result<Draft>>) -> Result<Vec<Result<Created>>> {
        let now = self.clock().now();
        let existing = self.reusable_links(sql, drafts.iter().flatten())?;
        let (places, mut namespaces) = self.namespaces(sql, &Vec::from_iter(drafts.iter().flatten()))?;
        let mut quotas = Quotas::load(sql, drafts.iter().flatten().map(|draft| draft.caller.workspace))?;
        let lists = self.lists(sql)?;
        let first_id = ids::next_link(sql, now)?;
        let mut purse = Purse::fill(self, drafts.iter().flatten().map(|draft| &draft.caller));

        let (mut records, mut grants, mut makers) = (Vec::new(), Vec::new(), Vec::new());
        let (mut plain, mut untitled) = (HashMap::default(), Vec::new());
        let mut settle = |mut draft: Draft| {
            let (workspace, id) = (draft.caller.workspace, LinkId(first_id + records.len() as i64));
            let place =
                places[&(workspace, draft.host.clone())].clone().ok_or_else(Error::unusable_domain)?;
            lists.admit_link(&draft.caller, &draft.fields, None)?;
            draft.slug.iter().try_for_each(|slug| lists.admit_slug(&draft.caller, slug.as_str()))?;
            let identity =
                draft.is_plain().then(|| (workspace, place.id, draft.fields.url.as_str().to_owned()));
            if let Some(record) = identity.as_ref().and_then(|identity| existing.get(identity)) {
                untitled
                    .extend((draft.wants_title == Some(true)).then_some((record.id, Purpose::AskedTitle)));
                return Ok(Fate::Existing(Box::new(record.clone())));
            }
            if let Some(&index) = identity.as_ref().and_then(|identity| plain.get(identity)) {
                untitled.extend(
                    (draft.wants_title == Some(true))
                        .then_some((LinkId(first_id + index as i64), Purpose::AskedTitle)),
                );
                return Ok(Fate::Repeat(index));
            }
            quotas.check_room(workspace)?;
            draft.fields.hold_to_plan(quotas.terms(workspace), now, None)?;
            let slug = draft.slug.as_ref().map(|slug| slug.as_str());
            let custom = slug.zip(namespaces.get_mut(&place.id));
            grants.push(purse.pay_for(&draft.caller, || {
                custom.map(|(slug, namespace)| namespace.grant(slug, true, workspace, id)).transpose()
            })?);
            quotas.add(workspace, 1);
            plain.extend(identity.map(|identity| (identity, records.len())));
            let names = LinkNames::new(place, slug.unwrap_or_default().to_owned(), slug.is_some());
            makers.push(draft.caller.clone());
            let mut record = Record::new(id, draft, names, now);
            record.screen(&lists);
            records.push(record);
            Ok(Fate::New(records.len() - 1))
        };
        let fates: Vec<Result<Fate>> = drafts.into_iter().map(|draft| settle(draft?)).collect();

        let grants = give_codes(&namespaces, &mut records, grants)?;
        self.store_records(sql, now, &records, &grants, makers.iter().map(Caller::actor), quotas)?;
        search::add(sql, &self.codec, &records)?;
        enqueue(sql, untitled, now)?;
        let created = |record: Record, is_reused: bool| Created {
            domain: record.names.primary().place.id,
            link: self.show(record, now),
            is_reused,
        };
        let outcome = |fate: Fate| match fate {
            Fate::New(index) => created(records[index].clone(), false),
            Fate::Repeat(index) => created(records[index].clone(), true),
            Fate::Existing(record) => created(*record, true),
        };
        Ok(fates.into_iter().map(|fate| fate.map(outcome)).collect())
    }

    /// Writes the rows of new links, but for the search index. `quotas` already counts them.
    pub(super) fn store_records<'a>(
        &self,
        sql: &Sql,
        now: Time,
        records: &'a [Record],
        grants: &[Grant],
        makers: impl Iterator<Item = Actor<'a>>,
        quotas: Quotas,
    ) -> Result<()> {
        if records.is_empty() {
            return store::await_replicas(sql);
        }
        let entries =
            records.iter().zip(makers).map(|(record, maker)| record.change(Kind::LinkCreated, maker));
        Record::insert(
            sql,
            &self.codec,
            records,
            changes::append(sql, &self.codec, now, &Vec::from_iter(entries))?,
        )?;
        let named = grants.iter().zip(records).map(|(grant, record)| {
            let name = record.names.primary();
            (grant, name.place.id, name.slug.as_str(), record.workspace, record.id)
        });
        table::assign(sql, named)?;
        reminders::plan(sql, now, records)?;
        lapses::plan(sql, records)?;
        let title = |link: &Record| match link.wants_title {
            Some(is_wanted) => is_wanted.then_some((link.id, Purpose::AskedTitle)),
            None => link
                .fields
                .gets_a_title_unasked(quotas.terms(link.workspace))
                .then_some((link.id, Purpose::Title)),
        };
        enqueue(sql, records.iter().filter_map(title), now)?;
        quotas.save(sql)
    }

    /// The domain that each workspace and host of the drafts comes to, and who holds the slugs wanted there.
    fn namespaces<'a>(
        &'a self,
        sql: &'a Sql,
        drafts: &[&Draft],
    ) -> Result<(Places, HashMap<DomainId, Namespace<'a>>)> {
        let (mut places, mut wanted) = (Places::default(), HashMap::<_, Vec<_>>::default());
        for Draft { caller, host, slug, .. } in drafts {
            let place = match places.entry((caller.workspace, host.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.place(sql, caller.workspace, host.as_deref())?),
            };
            if let Some(place) = place {
                wanted.entry(place.id).or_default().extend(slug.as_ref().map(|slug| slug.as_str()));
            }
        }
        let load = |(domain, slugs): (_, Vec<_>)| {
            Ok((domain, Namespace::load(self, sql, domain, slugs.into_iter())?))
        };
        Ok((places, wanted.into_iter().map(load).collect::<Result<_>>()?))
    }

    /// The oldest plain link, if there is one, for the workspace, domain and URL of each plain draft.
    fn reusable_links<'a>(
        &self,
        sql: &Sql,
        drafts: impl Iterator<Item = &'a Draft>,
    ) -> Result<HashMap<(WorkspaceId, DomainId, String), Record>> {
        let plain = drafts.filter(|draft| draft.is_plain());
        let fingerprints: HashSet<_> = plain
            .map(|draft| self.codec.fingerprint(draft.caller.workspace, draft.fields.url.as_str()))
            .collect();
        let fingerprints: Vec<_> = fingerprints.into_iter().map(Value::from).collect();
        let mut records =
            Record::load_any(sql, &self.codec, "reusable = 1 AND fingerprint = ANY($1)", &fingerprints)?;
        // One that a plan will end is handed out again only in the first half of its life.
        let now = self.clock().now();
        records.retain(|link| {
            !Flag::blocks(link.flag)
                && link.fields.lifespan.expires_at.is_none_or(|end| now.0 < end.0.midpoint(link.created_at.0))
        });
        records.sort_unstable_by_key(|record| std::cmp::Reverse(record.id));
        Ok(records
            .into_iter()
            .map(|record| {
                (
                    (
                        record.workspace,
                        record.names.primary().place.id,
                        record.fields.url.as_str().to_owned(),
                    ),
                    record,
                )
            })
            .collect())
    }
}
