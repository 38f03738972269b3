//! Imports a file of clicks.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use tokio::runtime::Handle;

use super::DateOrder;
use super::click_row::{self, RowReader, Target};
use crate::changes::{Change, Kind};
use crate::clicks::format::Batch;
use crate::clicks::{Dimension, Staging};
use crate::ids::{LinkId, WorkspaceId};
use crate::links::alias_mark;
use crate::{Caller, Engine, Permission, Result};

/// When this many slugs are remembered, all are forgotten.
const MAX_TARGETS: usize = 500_000;

#[derive(Clone, Default)]
pub struct ImportOptions {
    /// A WHATWG label. Without it, UTF-8 or what a byte-order mark says.
    pub encoding: Option<String>,
    pub date_order: Option<DateOrder>,
    /// Check every row, and store none.
    pub dry_run: bool,
}

#[derive(Debug, Default)]
pub struct ImportReport {
    /// The clicks in the rows that were accepted.
    pub clicks: u64,
    /// Those of them that were not there already.
    pub added: u64,
    pub refused_rows: u64,
    pub ignored_columns: BTreeSet<String>,
}

/// Rows whose links have yet to be looked up.
#[derive(Default)]
struct Pending {
    batch: Batch,
    /// For each click, its line and the index of its target.
    rows: Vec<(u64, usize)>,
    refusals: Vec<(u64, String)>,
}

struct Import<'a, F> {
    engine: &'a Arc<Engine>,
    workspace: WorkspaceId,
    staging: Option<Staging<'a>>,
    targets: IndexSet<Target, RandomState>,
    /// The link of each target that has been looked up, and the mark of that slug.
    links: Vec<Option<(LinkId, String)>>,
    on_refusal: F,
    report: ImportReport,
}

impl Engine {
    /// Adds the clicks in `input` that are not there already. `on_refusal` gets the line and the
    /// reason of each row that is left out. Nothing counts until the whole file has been read.
    pub async fn import_clicks(
        self: &Arc<Self>,
        caller: &Caller,
        input: impl Read + Send + 'static,
        options: ImportOptions,
        on_refusal: impl FnMut(u64, &str) + Send + 'static,
    ) -> Result<ImportReport> {
        caller.require(Permission::ChangeLinks)?;
        let (engine, workspace, runtime) = (self.clone(), caller.workspace, Handle::current());
        let report = crate::aside(move || {
            let staging = (!options.dry_run)
                .then(|| runtime.block_on(Staging::start(&engine, workspace)))
                .transpose()?;
            let (targets, links, report) = Default::default();
            let mut import =
                Import { engine: &engine, workspace, staging, targets, links, on_refusal, report };
            let outcome = import.run(input, &options, &runtime);
            let ended = import.staging.map_or(Ok(()), |staging| runtime.block_on(staging.end()));
            outcome.and(ended).map(|()| import.report)
        })
        .await?;
        if report.added > 0 {
            self.change(caller, ("import clicks", report.added), |engine, sql, caller, (_, clicks)| {
                let change = Change::new(Kind::ClicksImported, caller.actor()).within(caller.workspace);
                engine.log(sql, change.values((), serde_json::json!({"clicks": clicks})))
            })
            .await?;
        }
        Ok(report)
    }
}

impl<F: FnMut(u64, &str)> Import<'_, F> {
    fn run(&mut self, input: impl Read, options: &ImportOptions, runtime: &Handle) -> Result<()> {
        let mut reader = RowReader {
            engine: self.engine,
            workspace: self.workspace,
            date_order: options.date_order,
            agents: HashMap::default(),
        };
        let mut pending = Pending::default();
        let mut header = Vec::new();
        click_row::layout().read(input, options.encoding.as_deref(), &mut header, |line, row| {
            match row
                .map_err(String::from)
                .and_then(|cells| reader.read(cells, &mut pending.batch.dictionary))
            {
                Ok((_, click)) if click.count == 0 => {}
                Ok((target, click)) => {
                    pending.rows.push((line, self.targets.insert_full(target).0));
                    pending.batch.clicks.push(click);
                }
                Err(reason) => pending.refusals.push((line, reason)),
            }
            // A refused row may have added to the dictionary too.
            if pending.batch.is_full() || pending.refusals.len() >= 1000 {
                runtime.block_on(self.stage(std::mem::take(&mut pending)))?;
            }
            Ok(())
        })?;
        self.report.ignored_columns =
            header.into_iter().filter_map(|(name, place)| place.is_none().then_some(name)).collect();
        runtime.block_on(self.stage(pending))?;
        if let Some(staging) = &mut self.staging {
            self.report.added = runtime.block_on(staging.commit())?;
        }
        Ok(())
    }

    async fn stage(&mut self, Pending { mut batch, rows, mut refusals }: Pending) -> Result<()> {
        self.look_up_new_targets().await?;
        let mut rows = rows.into_iter();
        batch.clicks.retain_mut(|click| {
            let (line, target) = rows.next().unwrap_or_default();
            match &self.links[target] {
                Some((link, mark)) if mark.is_empty() => click.link = *link,
                Some((link, mark)) => {
                    (click.link, click.values[Dimension::Alias as usize]) =
                        (*link, batch.dictionary.number(Dimension::Alias, mark))
                }
                None => refusals.push((
                    line,
                    format!(
                        "this workspace has no link with the slug {:?}{}",
                        format!("{:.130}", self.targets[target].slug),
                        self.targets[target]
                            .host
                            .as_ref()
                            .map(|host| format!(" on the domain {host}"))
                            .unwrap_or_default()
                    ),
                )),
            }
            self.links[target].is_some()
        });
        refusals.sort();
        refusals.iter().for_each(|(line, reason)| (self.on_refusal)(*line, reason));
        self.report.refused_rows += refusals.len() as u64;
        self.report.clicks += batch.clicks.iter().map(|click| u64::from(click.count)).sum::<u64>();
        if self.targets.len() > MAX_TARGETS {
            (self.targets, self.links) = Default::default();
        }
        match &mut self.staging {
            Some(staging) => staging.add(batch).await,
            None => Ok(()),
        }
    }

    async fn look_up_new_targets(&mut self) -> Result<()> {
        let (new, workspace) = (&self.targets[self.links.len()..], self.workspace);
        let mut slugs = BTreeMap::<_, BTreeSet<_>>::new();
        for (host, slug) in new.iter().map(Target::address).filter(|(_, slug)| !slug.contains('\0')) {
            slugs.entry(host.clone()).or_default().insert(slug.clone());
        }
        let holders = self.engine.read(move |engine, sql| {
            let on_domain = |(host, slugs): (Option<String>, BTreeSet<_>)| {
                let place = engine.place(sql, workspace, host.as_deref())?;
                let holders = place
                    .map(|place| engine.holders(sql, workspace, place.id, &Vec::from_iter(slugs)))
                    .transpose()?;
                Ok((host, holders.unwrap_or_default()))
            };
            slugs.into_iter().map(on_domain).collect::<Result<BTreeMap<_, _>>>()
        });
        let holders = holders.await?;
        let candidates = |target: &Target| {
            let (host, slug) = target.address();
            target.link.into_iter().chain(holders.get(host).and_then(|holders| holders.get(slug)).copied())
        };
        let labels = self.engine.labels(workspace, new.iter().flat_map(candidates).collect()).await?;
        self.links.extend(new.iter().map(|target| {
            candidates(target).find_map(|link| {
                let names = &labels.get(&link)?.names.all;
                let find = |address| names.iter().position(|name| (&name.place.host, &name.slug) == address);
                let number = find((&target.host, &target.slug)).or_else(|| find(target.address()))?;
                Some((link, alias_mark(link, number)))
            })
        }));
        Ok(())
    }
}
