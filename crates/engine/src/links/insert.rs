//! Stores a batch of new links, in a fixed number of statements. Every create comes through here.

use brevi_sql::{Sql, Value};
use foldhash::{HashMap, HashSet};

use super::create::Draft;
use super::naming::Namespace;
use super::record::Record;
use super::{Created, reminders, search};
use crate::changes::{self, Kind};
use crate::ids::{self, DomainId, LinkId, WorkspaceId};
use crate::limits::Class;
use crate::plans::Quotas;
use crate::slugs::table;
use crate::{Engine, Result};

/// What one draft comes to.
enum Fate {
    /// It is the link at this index of the new ones.
    New(usize),
    /// It repeats an earlier draft, which is the link at this index of the new ones.
    Repeat(usize),
    Existing(Box<Record>),
}

impl Engine {
    /// Returns an outcome for each draft, in order. The outer error is the store's.
    pub(super) fn insert_links(&self, sql: &Sql, drafts: Vec<Result<Draft>>) -> Result<Vec<Result<Created>>> {
        let (now, domain) = (self.clock().now(), DomainId::MAIN);
        let existing = self.reusable_links(sql, drafts.iter().flatten())?;
        let wanted = drafts.iter().flatten().filter_map(|draft| Some(draft.slug.as_ref()?.as_str()));
        let mut namespace = Namespace::load(self, sql, domain, wanted)?;
        let mut quotas = Quotas::load(sql, drafts.iter().flatten().map(|draft| draft.caller.workspace))?;
        let first_id = ids::next(sql, "links", now)?;

        let (mut records, mut grants, mut makers) = (Vec::new(), Vec::new(), Vec::new());
        let mut plain = HashMap::default();
        let mut place = |mut draft: Draft| {
            let (workspace, id) = (draft.caller.workspace, LinkId(first_id + records.len() as i64));
            let identity = draft.is_plain().then(|| (workspace, draft.fields.url.as_str().to_owned()));
            if let Some(record) = identity.as_ref().and_then(|identity| existing.get(identity)) {
                return Ok(Fate::Existing(Box::new(record.clone())));
            }
            if let Some(&index) = identity.as_ref().and_then(|identity| plain.get(identity)) {
                return Ok(Fate::Repeat(index));
            }
            quotas.check_room(workspace)?;
            draft.fields.limit_expiry(quotas.terms(workspace), now, None)?;
            let (slug, user, rate) =
                (draft.slug.as_ref().map(|slug| slug.as_str()), draft.caller.user, draft.caller.creations);
            rate.map(|rate| self.take(Class::Creations, user, rate)).transpose()?;
            let grant = slug.map(|slug| namespace.grant(slug, true, workspace, id)).transpose();
            grants.push(grant.inspect_err(|_| {
                rate.into_iter().for_each(|rate| self.put_back(Class::Creations, user, rate, 1))
            })?);
            quotas.add(workspace, 1);
            plain.extend(identity.map(|identity| (identity, records.len())));
            records.push(Record {
                id,
                workspace,
                domain,
                slug: slug.unwrap_or_default().to_owned(),
                has_custom_slug: slug.is_some(),
                created_by: draft.caller.user,
                created_at: now,
                updated_at: now,
                version: 1,
                fields: draft.fields,
            });
            makers.push(draft.caller);
            Ok(Fate::New(records.len() - 1))
        };
        let fates: Vec<Result<Fate>> = drafts.into_iter().map(|draft| place(draft?)).collect();

        // Codes come last, so that they can avoid every custom slug of the batch.
        let unnamed: Vec<_> =
            records.iter_mut().zip(&mut grants).filter(|(_, grant)| grant.is_none()).collect();
        for ((code, granted), (record, grant)) in namespace.generate(unnamed.len())?.into_iter().zip(unnamed)
        {
            (record.slug, *grant) = (code, Some(granted));
        }

        if !records.is_empty() {
            let entries: Vec<_> = records
                .iter()
                .zip(&makers)
                .map(|(record, maker)| record.change(Kind::LinkCreated, maker.actor()))
                .collect();
            Record::insert(sql, &self.codec, &records, changes::append(sql, &self.codec, now, &entries)?)?;
            let named = grants.iter().flatten().zip(&records);
            table::assign(
                sql,
                domain,
                named.map(|(grant, record)| (grant, record.slug.as_str(), record.workspace, record.id)),
            )?;
            search::add(sql, &records)?;
            reminders::plan(sql, now, &records)?;
            quotas.save(sql)?;
        }
        let created = |record: Record, is_reused: bool| Created { link: self.show(record, now), is_reused };
        let outcome = |fate: Fate| match fate {
            Fate::New(index) => created(records[index].clone(), false),
            Fate::Repeat(index) => created(records[index].clone(), true),
            Fate::Existing(record) => created(*record, true),
        };
        Ok(fates.into_iter().map(|fate| fate.map(outcome)).collect())
    }

    /// The oldest plain link, if there is one, for the workspace and URL of each plain draft.
    fn reusable_links<'a>(
        &self,
        sql: &Sql,
        drafts: impl Iterator<Item = &'a Draft>,
    ) -> Result<HashMap<(WorkspaceId, String), Record>> {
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
            link.fields.lifespan.expires_at.is_none_or(|end| now.0 < end.0.midpoint(link.created_at.0))
        });
        records.sort_unstable_by_key(|record| std::cmp::Reverse(record.id));
        Ok(records
            .into_iter()
            .map(|record| ((record.workspace, record.fields.url.as_str().to_owned()), record))
            .collect())
    }
}
