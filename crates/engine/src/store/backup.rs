//! Backs the whole instance up, on request or on a schedule, and restores it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use brevi_sql::backup;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::{Storage, create_private};
use crate::clock::DAY;
use crate::{Code, Engine, Error, Result, Time, aside};

const NAME: &str = "brevi-%Y%m%dT%H%M%SZ.backup";

#[derive(Clone)]
pub struct BackupSchedule {
    pub folder: PathBuf,
    pub every: Duration,
    pub kept: usize,
}

impl BackupSchedule {
    /// Those that the schedule has made, oldest first, up to `now`. Other files in the folder are never touched.
    pub(crate) fn backups(&self, now: Time) -> Vec<(Time, PathBuf)> {
        let dated = self.folder.read_dir().into_iter().flatten().flatten().filter_map(|file| {
            let time = DateTime::strptime(NAME, file.file_name().to_str()?).ok()?;
            Some((TimeZone::UTC.to_timestamp(time).ok()?.into(), file.path()))
        });
        let mut backups = Vec::from_iter(dated.filter(|(time, _)| *time <= now));
        backups.sort();
        backups
    }

    /// Those from before the instance was `made_at` are of another, such as one whose data folder was lost.
    fn prune(&self, made_at: Time, now: Time) -> std::io::Result<()> {
        for file in self.folder.read_dir()?.flatten() {
            if file.file_name().to_string_lossy().starts_with(backup::UNFINISHED)
                && file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > DAY)
            {
                std::fs::remove_file(file.path())?;
            }
        }
        let own = self.backups(now).into_iter().filter(|(time, _)| time.second() >= made_at.second());
        own.rev().skip(self.kept).try_for_each(|(_, path)| std::fs::remove_file(path))
    }
}

impl Storage {
    /// It needs no encryption key, and what is encrypted stays so.
    pub async fn back_up(&self, file: PathBuf) -> Result<()> {
        let databases = self.databases();
        aside(move || Ok(backup::write(&databases, &file)?)).await
    }

    pub async fn restore(&self, file: PathBuf) -> Result<()> {
        let (storage, runtime) = (self.clone(), tokio::runtime::Handle::current());
        aside(move || {
            let verified = backup::verify(&file)?;
            let _alone = storage.lock_alone()?;
            if runtime.block_on(storage.exists())? {
                let message = "this store already holds an instance; give an empty data folder or database";
                return Err(Error::new(Code::Conflict, message));
            }
            Ok(backup::restore(&storage.databases(), verified)?)
        })
        .await
    }
}

/// Where the backup goes that is made before the files in `folder` are migrated.
pub(super) fn before_migration(folder: &Path) -> PathBuf {
    folder.join(Timestamp::now().strftime("before-upgrade-%Y%m%dT%H%M%SZ.backup").to_string())
}

impl Engine {
    pub(crate) async fn back_up_if_due(self: Arc<Self>) -> Result<()> {
        let (Some(schedule), now) = (&self.config.backups, self.clock().now()) else { return Ok(()) };
        if schedule.backups(now).iter().any(|(time, _)| now < time.plus(schedule.every)) {
            return Ok(());
        }
        create_private(&schedule.folder)?;
        let file = schedule.folder.join(Timestamp::from(now).strftime(NAME).to_string());
        self.config.storage.back_up(file.clone()).await?;
        tracing::info!("backed up to {}", file.display());
        let made_at = self.read(|_, sql| Ok(sql.value("SELECT created_at FROM instance", &[])?)).await?;
        schedule
            .prune(made_at.unwrap_or(now), now)
            .map_err(|error| Error::new(Code::Internal, format!("an old backup cannot be removed: {error}")))
    }
}
