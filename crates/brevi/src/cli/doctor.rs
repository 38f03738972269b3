//! `brevi doctor`.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use brevi_engine::{Checkup, Code, Config, Engine, Error, Finding, Verdict};
use rustix::fs::{Access, access};
use rustix::process::{Resource, getrlimit};

use super::store_name;
use crate::settings::Settings;

pub async fn run(settings: &Settings) -> Result<ExitCode> {
    let (mut checkup, config) = (Checkup::default(), Config { only_looks: true, ..settings.for_command()? });
    checkup.note("settings", Ok("they are valid"), "");
    checkup.examine_settings(&config).await;
    examine_machine(settings, &mut checkup).await;
    let cure = if settings.database_url.is_some() {
        "check BREVI_DATABASE_URL"
    } else {
        "check BREVI_DATA_DIR and who owns it"
    };
    let open = async {
        if !config.storage.exists().await? {
            return Ok(None);
        }
        if config.storage.is_behind().await? {
            let advice = "it is from an older release, or lacks its clicks; back it up, and `brevi serve` brings it up to date";
            return Err(Error::new(Code::Conflict, advice));
        }
        Engine::open(config).await.map(Some)
    };
    match open.await {
        Ok(None) => checkup.warn(
            "store",
            format!("there is none in {}; `brevi serve` would make one, so {cure}", store_name(settings)),
        ),
        Err(error) => checkup.note(
            "store",
            Err::<&str, _>(error.for_operator()),
            if error.cause.is_some() { cure } else { "" },
        ),
        Ok(Some(engine)) => {
            checkup.note("store", Ok(format!("{} opens", store_name(settings))), "");
            engine.examine(&mut checkup).await?;
            engine.stop().await?;
        }
    }
    for Finding { subject, verdict, text } in &checkup.0 {
        writeln!(io::stdout(), "{:8} {subject}: {text}", ["ok", "warning", "PROBLEM"][*verdict as usize])?;
    }
    Ok(ExitCode::from(u8::from(checkup.0.iter().any(|finding| finding.verdict == Verdict::Problem))))
}

async fn examine_machine(settings: &Settings, checkup: &mut Checkup) {
    for (subject, folder) in
        [("data folder", Some(&settings.data_dir)), ("backup folder", settings.backup_dir.as_ref())]
    {
        let Some(folder) = folder else { continue };
        let Ok(facts) = folder.metadata() else {
            let whole = std::path::absolute(folder).unwrap_or_default();
            let parent = whole.ancestors().find(|parent| parent.exists());
            if !parent.is_some_and(|parent| parent.is_dir() && access(parent, Access::WRITE_OK).is_ok()) {
                checkup.note(
                    subject,
                    Err::<&str, _>("it cannot be made".into()),
                    "make it, and give it to this user",
                );
            }
            continue;
        };
        let free = rustix::fs::statvfs(folder).map_or(0, |disk| (disk.f_bavail * disk.f_frsize) >> 20);
        let outcome = match access(folder, Access::READ_OK | Access::WRITE_OK) {
            Err(_) => Err("this user cannot write to it; run as the user who owns it".into()),
            _ if facts.permissions().mode() & 0o077 != 0 => {
                Err(format!("others can look into it; run `chmod 700 {}`", folder.display()))
            }
            _ if free < 256 => Err(format!("only {free} MiB are free; make room")),
            _ => Ok(format!("{free} MiB are free")),
        };
        checkup.note(subject, outcome, "");
    }
    if let Some(files) = getrlimit(Resource::Nofile).maximum.filter(|files| *files < 10_000) {
        checkup.warn(
            "open files",
            format!("a limit of {files} allows few clients; raise it, as with LimitNOFILE=65536"),
        );
    }
    if let Some(url) = &settings.otlp_url {
        let address =
            format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(0));
        let connection =
            tokio::time::timeout(Duration::from_secs(5), tokio::net::TcpStream::connect(address)).await;
        let outcome = connection
            .map_err(io::Error::from)
            .flatten()
            .map(|_| "it takes connections")
            .map_err(|error| error.to_string());
        checkup.note("trace collector", outcome, "start it, or correct BREVI_OTLP_URL");
    }
}
