//! Imports of uploaded files. One runs on the node that took its file, and any node can say how far it is.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use brevi_sql::{Row, Sql, values};
use foldhash::HashMap;
use parking_lot::Mutex;
use serde::Serialize;
use tempfile::NamedTempFile;
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use utoipa::ToSchema;

use super::{LinkImportOptions, LinkImportReport, Supply};
use crate::clock::Moment;
use crate::ids::{self, ImportId, UserId};
use crate::listing::Listing;
use crate::named::named;
use crate::{Caller, Code, Engine, Error, Page, Paging, Permission, Result, Time};

const IMPORTS: &str = "SELECT id, state, dry_run, created_at, seen_at, outcome FROM imports";
const SAVE_EVERY: Duration = Duration::from_millis(500);
/// A job that has been silent for this long went down with its node.
const LOST_AFTER: Duration = Duration::from_secs(600);
const TURN_PATIENCE: Duration = Duration::from_secs(5);
const AT_ONCE: usize = 2;

named! {
    #[schema(as = ImportState)]
    pub enum State {
        Running = "running",
        Done = "done",
        Failed = "failed",
    }
}

#[derive(Serialize, ToSchema)]
pub struct ImportJob {
    id: ImportId,
    state: State,
    dry_run: bool,
    created_at: Moment,
    /// Why it failed. What it had stored by then stays, and the same file takes up from there.
    #[schema(required)]
    error: Option<String>,
    report: LinkImportReport,
}

impl ImportJob {
    pub fn id(&self) -> String {
        self.id.to_string()
    }
}

/// How many more uploads this node takes. A user gets one turn, and so cannot keep all others out.
pub(crate) struct ImportTurns {
    all: Arc<Semaphore>,
    by_user: Mutex<HashMap<Option<UserId>, Weak<Semaphore>>>,
}

impl Default for ImportTurns {
    fn default() -> Self {
        Self { all: Semaphore::new(AT_ONCE).into(), by_user: Mutex::default() }
    }
}

impl ImportTurns {
    fn own(&self, user: Option<UserId>) -> Arc<Semaphore> {
        let mut by_user = self.by_user.lock();
        by_user.retain(|_, turn| turn.strong_count() > 0);
        let turn = by_user.get(&user).and_then(Weak::upgrade).unwrap_or_else(|| Semaphore::new(1).into());
        by_user.insert(user, Arc::downgrade(&turn));
        turn
    }

    async fn take(&self, user: Option<UserId>) -> Option<[OwnedSemaphorePermit; 2]> {
        Some([self.own(user).acquire_owned().await.ok()?, self.all.clone().acquire_owned().await.ok()?])
    }
}

/// Leave to upload one file, and where it goes.
pub struct Upload {
    pub file: NamedTempFile,
    _turn: [OwnedSemaphorePermit; 2],
}

impl Engine {
    pub async fn begin_upload(&self, caller: &Caller) -> Result<Upload> {
        caller.require(Permission::ChangeLinks)?;
        let turn = tokio::time::timeout(TURN_PATIENCE, self.import_turns.take(caller.user)).await;
        let _turn = turn
            .ok()
            .flatten()
            .ok_or_else(|| Error::new(Code::Unavailable, "other imports are running; try again shortly"))?;
        Ok(Upload {
            file: NamedTempFile::new().map_err(|error| Error::unavailable(&error.to_string()))?,
            _turn,
        })
    }

    pub async fn start_import(
        self: &Arc<Self>,
        caller: &Caller,
        upload: Upload,
        options: LinkImportOptions,
    ) -> Result<ImportJob> {
        let (workspace, is_dry) = (caller.workspace, options.file.dry_run);
        let insert = move |engine: &Self, sql: &Sql| {
            let now = engine.clock().now();
            let (id, outcome) = (
                ImportId(ids::next(sql, "imports", now)?),
                engine.outcome(None, &LinkImportReport::default())?,
            );
            let row = values![id, workspace, State::Running, is_dry, now, now, outcome.as_str()];
            Ok(sql
                .insert("imports (id, workspace_id, state, dry_run, created_at, seen_at, outcome)", &[row])
                .map(|()| id)?)
        };
        let id = self.write(insert).await?;
        let job = self.import_job(caller, &id.to_string()).await;
        self.tasks.spawn(self.clone().run_import(id, caller.clone(), upload, options));
        job
    }

    async fn run_import(
        self: Arc<Self>,
        id: ImportId,
        caller: Caller,
        upload: Upload,
        options: LinkImportOptions,
    ) {
        let latest = Arc::new(Mutex::new(LinkImportReport::default()));
        let (engine, shared, mut saved_at) = (self.clone(), latest.clone(), Instant::now());
        let watch = move |report: &LinkImportReport, _: &[_]| {
            shared.lock().clone_from(report);
            if engine.stopping.is_cancelled() {
                return Err(Error::new(Code::Unavailable, "the server was stopped; upload the file again"));
            }
            if saved_at.elapsed() > SAVE_EVERY {
                Handle::current().block_on(engine.save_import(id, State::Running, None, report))?;
                saved_at = Instant::now();
            }
            Ok(())
        };
        let saved =
            match self.import_links(&caller, Supply::File(upload.file.path().into()), options, watch).await {
                Ok(report) => self.save_import(id, State::Done, None, &report).await,
                Err(error) => {
                    error
                        .cause
                        .iter()
                        .for_each(|_| tracing::error!("an import failed: {}", error.for_operator()));
                    let report = latest.lock().clone();
                    self.save_import(id, State::Failed, Some(&error.message), &report).await
                }
            };
        saved.unwrap_or_else(|error| tracing::error!("an import's report is lost: {}", error.for_operator()));
    }

    fn outcome(&self, error: Option<&str>, report: &LinkImportReport) -> Result<String> {
        Ok(self.codec.encode_record(&(error, report))?)
    }

    async fn save_import(
        self: &Arc<Self>,
        id: ImportId,
        state: State,
        error: Option<&str>,
        report: &LinkImportReport,
    ) -> Result<()> {
        let (outcome, update) = (
            self.outcome(error, report)?,
            "UPDATE imports SET state = $2, seen_at = $3, outcome = $4 WHERE id = $1",
        );
        self.write(move |engine, sql| {
            Ok(sql.execute(update, &values![id, state, engine.clock().now(), outcome.as_str()]).map(drop)?)
        })
        .await
    }

    pub async fn import_job(self: &Arc<Self>, caller: &Caller, id: &str) -> Result<ImportJob> {
        caller.require(Permission::ReadLinks)?;
        let (id, workspace) = (ImportId::parse(id), caller.workspace);
        let select = format!("{IMPORTS} WHERE id = $1 AND workspace_id = $2");
        let job = self.read(move |engine, sql| {
            Ok(sql.optional(&select, &values![id, workspace], |row| engine.read_import(row))?)
        });
        job.await?
            .ok_or_else(|| Error::new(Code::NotFound, "there is no import with this id in this workspace"))
    }

    /// Those of the last day. Their reports have no problems and no sample.
    pub async fn import_jobs(self: &Arc<Self>, caller: &Caller, paging: Paging) -> Result<Page<ImportJob>> {
        caller.require(Permission::ReadLinks)?;
        let workspace = caller.workspace;
        self.read(move |engine, sql| {
            Listing::new(IMPORTS).with("workspace_id = ?", workspace).page(sql, &paging, |row| {
                let mut job = engine.read_import(row)?;
                (job.report.problems, job.report.sample) = Default::default();
                Ok(job)
            })
        })
        .await
    }

    fn read_import(&self, row: Row<'_>) -> Result<ImportJob, brevi_sql::Error> {
        let (mut state, (mut error, report)) = (row.get(1)?, self.codec.decode_record(row.get(5)?)?);
        if state == State::Running && row.get::<Time>(4)?.plus(LOST_AFTER) < self.clock().now() {
            (state, error) = (State::Failed, Some("its server went down; upload the file again".to_owned()));
        }
        Ok(ImportJob { id: row.get(0)?, state, dry_run: row.get(2)?, created_at: row.get(3)?, error, report })
    }
}
