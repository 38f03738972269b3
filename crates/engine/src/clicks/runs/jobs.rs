//! Work on runs that takes several transactions. If its process dies, it leaves nothing that counts.

use std::time::Duration;

use brevi_sql::{Sql, values};

use crate::ids::WorkspaceId;
use crate::{Engine, Error, Result, Time};

/// How long a job may go without writing before it is taken for lost. One with a day holds others up.
const CLAIM_PATIENCE: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy)]
pub(in crate::clicks) struct Job {
    pub id: i64,
    patience: Duration,
}

impl Job {
    /// Starts a job. With a day, it fails to start while another job has that day.
    pub(in crate::clicks) fn start(
        sql: &Sql,
        workspace: WorkspaceId,
        day: Option<u32>,
        now: Time,
    ) -> Result<Option<Self>> {
        Self::end_lost(sql, now)?;
        let job = Self {
            id: rand::random_range(1..i64::MAX),
            patience: if day.is_some() { CLAIM_PATIENCE } else { PATIENCE },
        };
        let started = sql.execute(
            "INSERT INTO click_jobs (id, workspace_id, day, expires_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
            &values![job.id, workspace, day.map(i64::from), now.plus(job.patience)],
        )?;
        Ok((started == 1).then_some(job))
    }

    pub(in crate::clicks) fn end_lost(sql: &Sql, now: Time) -> Result<()> {
        Ok(sql.execute("DELETE FROM click_jobs WHERE expires_at < $1", &values![now]).map(drop)?)
    }

    /// Fails if the job has been taken for lost, since its runs may be gone.
    pub(in crate::clicks) fn renew(self, sql: &Sql, now: Time) -> Result<()> {
        match sql.execute(
            "UPDATE click_jobs SET expires_at = $2 WHERE id = $1",
            &values![self.id, now.plus(self.patience)],
        )? {
            1 => Ok(()),
            _ => Err(Error::unavailable("work on clicks stalled for too long and was given up")),
        }
    }

    pub(in crate::clicks) fn end(self, sql: &Sql) -> Result<()> {
        Ok(sql.execute("DELETE FROM click_jobs WHERE id = $1", &values![self.id]).map(drop)?)
    }
}

impl Engine {
    /// Makes `change` as a step of `job`.
    pub(in crate::clicks) async fn write_for(
        &self,
        job: Job,
        change: impl FnOnce(&Sql, Time) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let now = self.clock().now();
        self.store.click_writer.write(move |sql| job.renew(sql, now).and_then(|()| change(sql, now))).await
    }
}
