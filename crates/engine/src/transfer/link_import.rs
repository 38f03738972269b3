//! Imports links, a batch at a time. Whatever it has stored when it stops, it finds again when it is run anew.

use std::collections::btree_map::Entry;
use std::sync::Arc;

use tokio::runtime::Handle;

use super::history::{History, Tally};
use super::link_row::{LinkRow, Reader};
use super::places::Places;
use super::report::{Column, Problem, Sample};
use super::sheet::Row;
use super::sources::{self, Source, Supply};
use super::{Field, LinkImportOptions, LinkImportReport};
use crate::checks::MOST_VERIFIED;
use crate::links::{Arrival, Fate, Incoming, LinkName, Mode};
use crate::slugs::Slug;
use crate::{Caller, Engine, Error, Permission, Result, Role};

/// Other writes wait for one batch at most. Smaller ones write the same index pages more often.
const ROWS_A_BATCH: usize = 8000;
const BYTES_A_BATCH: usize = 4 << 20;
const SAMPLES: usize = 10;

/// Gets the report so far, and the problems since its last call. An error ends the import.
pub trait Watcher: FnMut(&LinkImportReport, &[Problem]) -> Result<()> + Send + 'static {}
impl<F: FnMut(&LinkImportReport, &[Problem]) -> Result<()> + Send + 'static> Watcher for F {}

struct Import<'a, W> {
    engine: &'a Arc<Engine>,
    caller: &'a Caller,
    options: &'a LinkImportOptions,
    runtime: Handle,
    /// A fetch could use up a one-time link, so only a plan can ask for one.
    verifies: bool,
    places: Places<'a>,
    history: History,
    pending: Vec<Incoming>,
    /// The line of each of those, and its key in the history.
    pending_rows: Vec<(u64, u64)>,
    pending_bytes: usize,
    problems: Vec<Problem>,
    report: LinkImportReport,
    watcher: W,
}

impl Engine {
    pub async fn import_links(
        self: &Arc<Self>,
        caller: &Caller,
        supply: Supply,
        options: LinkImportOptions,
        watcher: impl Watcher,
    ) -> Result<LinkImportReport> {
        caller.require(Permission::ChangeLinks)?;
        let verifies = caller.role != Role::Admin && self.terms(caller.workspace).await?.plan.limits.verify;
        let (engine, caller, runtime) = (self.clone(), caller.for_many_changes(), Handle::current());
        crate::aside(move || {
            let mut import = Import {
                places: Places::new(&engine, &caller, &options)?,
                engine: &engine,
                caller: &caller,
                options: &options,
                runtime,
                verifies,
                history: History::default(),
                pending: Vec::new(),
                pending_rows: Vec::new(),
                pending_bytes: 0,
                problems: Vec::new(),
                report: LinkImportReport::default(),
                watcher,
            };
            import.run(&*sources::open(&engine, supply, &options)?).map(|()| import.report)
        })
        .await
    }
}

impl<W: Watcher> Import<'_, W> {
    fn run(&mut self, source: &dyn Source) -> Result<()> {
        self.report.source = source.kind().into();
        let (mut header, mut rows) = (Vec::new(), 0);
        let read = source.links(&mut header, &mut |line, row| {
            rows += 1;
            self.take(line, row)?;
            if rows % ROWS_A_BATCH == 0 || self.pending_bytes > BYTES_A_BATCH {
                self.report.progress = 0.8 * source.progress(line);
                self.store()?;
            }
            Ok(())
        });
        let column =
            |(name, place): (_, Option<usize>)| Column { name, field: place.map(|place| Field::ALL[place]) };
        self.report.columns = header.into_iter().map(column).collect();
        self.problems.extend(source.problems());
        self.store().and(read)?;
        let history = std::mem::take(&mut self.history);
        let tell = &mut |fraction: f64| {
            self.report.progress = 0.8 + 0.15 * fraction;
            (self.watcher)(&self.report, &[])
        };
        (self.report.clicks, self.report.clicks_added) = history.import(
            self.engine,
            self.caller,
            source,
            &self.places,
            self.options.file.dry_run,
            tell,
        )?;
        self.report.progress = 1.0;
        Ok(())
    }

    fn note(&mut self, line: u64, slug: &str, reason: String) {
        self.problems.push(Problem { line, slug: format!("{slug:.255}"), reason: format!("{reason:.500}") });
    }

    fn take(&mut self, line: u64, row: Row<'_>) -> Result<()> {
        let (date_order, now) = (self.options.file.date_order, self.engine.clock().now());
        self.pending_bytes += row.iter().copied().flatten().flatten().map(|cell| cell.len()).sum::<usize>();
        let read = row.map_err(String::from).and_then(|cells| Reader { cells, date_order, now }.read());
        let slug = match &read {
            Ok(row) => row.addresses.first().map(|address| address.slug.clone()),
            Err(_) => row.ok().and_then(|cells| cells[Field::Slug as usize]).map(str::to_owned),
        };
        match read.map_err(|reason| Error::invalid("file", reason)).and_then(|row| self.admit(line, row)) {
            Err(error) if error.cause.is_none() => {
                self.report.refused += 1;
                self.note(line, &slug.unwrap_or_default(), error.message);
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn admit(&mut self, line: u64, row: LinkRow) -> Result<()> {
        let mut link = self.runtime.block_on(Incoming::new(row.told, self.engine))?;
        (link.created_at, link.updated_at) = (row.created_at, row.updated_at);
        (link.spent, link.is_expiry_imposed) = (row.spent.into(), row.is_expiry_imposed);
        let url = link.fields.url.as_str();
        if let Some(root) = row.addresses.first().filter(|address| address.slug.is_empty()) {
            if link.fields.options.password.is_some() || link.fields.lifespan.disabled {
                return Err(Error::invalid("slug", "a domain's root cannot be disabled or have a password"));
            }
            let fate = self.places.set_root(root.domain.as_deref(), url, &mut self.report.domains)?;
            self.count(line, "", fate);
            return Ok(());
        }
        let tally = Tally::new((url, row.digest), row.total, link.created_at);
        let (mut refusals, mut keys) = (Vec::new(), Vec::new());
        for address in &row.addresses {
            let mut name = || {
                let host = self.places.host(address.domain.as_deref())?;
                let reserved = self.engine.reserved_on(host.as_deref());
                let slug = address
                    .within(self.engine.base_url())
                    .filter(|_| host.is_none())
                    .unwrap_or(&address.slug);
                let slug = Slug::adopt(slug, reserved, self.caller.role == Role::Admin)?;
                let place = self.places.place(host, url, &mut self.report.domains)?;
                Ok::<_, Error>(LinkName {
                    place,
                    slug,
                    is_custom: !(row.is_code && keys.is_empty()),
                    is_removed: false,
                })
            };
            let name = match name() {
                Ok(name) => name,
                Err(error) if error.cause.is_some() => return Err(error),
                Err(refusal) => {
                    refusals.push((address.slug.as_str(), refusal));
                    continue;
                }
            };
            let key = self.history.key((&name.place.host, &name.slug));
            match self.history.tallies.entry(key) {
                Entry::Vacant(new) => {
                    _ = new.insert(if keys.is_empty() { tally } else { Tally::new(url, 0, None) })
                }
                Entry::Occupied(_) if keys.contains(&key) => continue,
                Entry::Occupied(earlier) if keys.is_empty() && earlier.get().repeats(&tally) => {
                    self.count(line, "", Fate::Unchanged);
                    return Ok(());
                }
                Entry::Occupied(_) => {
                    refusals.push((
                        &address.slug,
                        Error::invalid("slug", "an earlier row has this slug on this domain"),
                    ));
                    continue;
                }
            }
            keys.push(key);
            link.names.push(name);
        }
        link.place = match (link.names.first(), refusals.pop()) {
            (Some(name), refusal) => {
                refusals.extend(refusal);
                name.place.clone()
            }
            (None, Some((_, refusal))) => return Err(refusal),
            (None, None) => {
                let place = self.places.place(
                    self.places.host(row.domain.as_deref())?,
                    url,
                    &mut self.report.domains,
                )?;
                keys.push(self.history.key((&place.host, url, &link.fields.title)));
                if let Some(earlier) = self.history.tallies.get(&keys[0]) {
                    if !earlier.repeats(&tally) {
                        return Err(Error::invalid(
                            "url",
                            "an earlier row has this destination and title, with other values; give one of them a slug or another title",
                        ));
                    }
                    self.count(line, "", Fate::Unchanged);
                    return Ok(());
                }
                self.history.tallies.insert(keys[0], tally);
                place
            }
        };
        refusals.into_iter().for_each(|(slug, refusal)| self.note(line, slug, refusal.message));
        if self.report.sample.len() < SAMPLES {
            let short_url = link.names.first().map(|name| self.engine.alias(name).short_url);
            self.report.sample.push(Sample {
                short_url,
                url: url.into(),
                title: link.fields.title.clone(),
                clicks: row.total,
            });
        }
        let destinations = |link: &Incoming| link.fields.destinations().count();
        if self.verifies
            && self.pending.iter().chain([&link]).map(destinations).sum::<usize>() > MOST_VERIFIED
        {
            self.store()?;
        }
        self.pending.push(link);
        self.pending_rows.push((line, keys[0]));
        Ok(())
    }

    fn count(&mut self, line: u64, slug: &str, fate: Fate) {
        *match fate {
            Fate::Added => &mut self.report.added,
            Fate::Unchanged => &mut self.report.unchanged,
            Fate::Updated => &mut self.report.updated,
            Fate::Differs(fields) => {
                self.note(
                    line,
                    slug,
                    format!("the link here differs in {}; --update would change it", fields.join(", ")),
                );
                &mut self.report.differing
            }
        } += 1;
    }

    fn store(&mut self) -> Result<()> {
        let slug = |link: &Incoming| link.names.first().map(|name| name.slug.clone()).unwrap_or_default();
        let links = std::mem::take(&mut self.pending);
        let rows = Vec::from_iter(self.pending_rows.drain(..).zip(links.iter().map(slug)));
        for (((line, key), slug), outcome) in rows.into_iter().zip(self.runtime.block_on(self.send(links))?) {
            match outcome {
                Ok(Arrival { fate, link, losses, .. }) => {
                    self.history.tallies.entry(key).and_modify(|tally| tally.settle(link));
                    losses.into_iter().for_each(|loss| self.note(line, &slug, format!("an alias: {loss}")));
                    self.count(line, &slug, fate);
                }
                Err(refusal) => {
                    self.report.refused += 1;
                    self.note(line, &slug, refusal.message);
                }
            }
        }
        let mut problems = std::mem::take(&mut self.problems);
        problems.sort_by_key(|problem| problem.line);
        self.pending_bytes = 0;
        self.report.note(&problems);
        (self.watcher)(&self.report, &problems)
    }

    async fn send(&self, mut links: Vec<Incoming>) -> Result<Vec<Result<Arrival>>> {
        let (engine, caller) = (self.engine, self.caller.clone());
        engine.recheck(&caller, Permission::ChangeLinks).await?;
        let fields = Vec::from_iter(links.iter().map(|link| (&link.fields, None)));
        let verdicts = match self.verifies {
            true => engine.vet(&caller, &fields).await?,
            false => engine.screen(&caller, &fields).await?,
        };
        let mut passes = verdicts.iter().map(Result::is_ok);
        links.retain(|_| passes.next() == Some(true));
        let is_dry = self.options.file.dry_run;
        let mode = Mode {
            updates: self.options.update,
            pretended: is_dry.then(|| self.report.added - self.places.roots_added),
        };
        let job =
            move |engine: &Engine, sql: &brevi_sql::Sql| engine.import_batch(sql, &caller, &links, mode);
        let mut arrivals = if is_dry { engine.read(job).await? } else { engine.write(job).await? };
        if !is_dry {
            engine
                .forget_slugs(
                    arrivals.iter_mut().flatten().flat_map(|arrival| arrival.slugs.drain(..)).collect(),
                )
                .await;
        }
        let mut arrivals = arrivals.into_iter();
        Ok(verdicts
            .into_iter()
            .filter_map(|verdict| verdict.map_or_else(|refusal| Some(Err(refusal)), |()| arrivals.next()))
            .collect())
    }
}
