//! Where a feed comes from: a file or a URL, plain or zipped.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use url::Url;

use super::parse::{self, MAX_BYTES, Parsed};
use crate::abuse::lists::Keys;
use crate::fetch::describe;
use crate::{Engine, aside};

const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub enum FeedSource {
    File(PathBuf),
    Web(Url),
}

impl FromStr for FeedSource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.contains("://") {
            return std::path::absolute(text).map(Self::File).map_err(|error| error.to_string());
        }
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self::Web).ok_or_else(|| "it must list files, and http or https URLs".into())
    }
}

impl FeedSource {
    pub(super) fn id(&self, keys: Keys) -> i64 {
        match self {
            Self::File(path) => keys.of(&path.to_string_lossy()),
            Self::Web(url) => keys.of(url.as_str()),
        }
    }

    /// A URL may have a key in its path or its query, so neither is shown.
    pub(super) fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Web(url) => {
                let file = url.path().rsplit('/').next().filter(|name| name.contains('.'));
                format!("{}/…/{}", url.host_str().unwrap_or_default(), file.unwrap_or_default())
            }
        }
    }

    /// For a file, something that changes when it does.
    pub(super) fn stamp(&self) -> Option<String> {
        let Self::File(path) = self else { return None };
        Some(format!("{:?}", path.metadata().ok().map(|file| (file.len(), file.modified().ok()))))
    }

    /// The error says why not, and holds no secret.
    pub(super) async fn load(&self, engine: &Engine) -> Result<Parsed, String> {
        let (stamp, keys) = (self.stamp(), engine.list_keys());
        let file = match self {
            Self::File(path) => File::open(path).map_err(|error| error.to_string())?,
            Self::Web(url) => download(engine, url).await.map_err(describe)?,
        };
        let parsed = aside(move || Ok(read(file, keys).map_err(describe)))
            .await
            .map_err(|error| error.for_operator())?;
        if stamp == self.stamp() { parsed } else { Err("it changed while it was read".into()) }
    }
}

async fn download(engine: &Engine, url: &Url) -> Result<File, crate::fetch::AnyError> {
    let request = engine.operators_client().await?.get(url.clone()).timeout(PATIENCE);
    let (mut response, mut file) = (request.send().await?.error_for_status()?, tempfile::tempfile()?);
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk)?;
        if file.stream_position()? > MAX_BYTES {
            return Err(parse::too_large());
        }
    }
    Ok(file)
}

fn read(mut file: File, keys: Keys) -> Result<Parsed, crate::fetch::AnyError> {
    let mut start = Vec::new();
    file.rewind()?;
    (&file).take(4).read_to_end(&mut start)?;
    file.rewind()?;
    if start != b"PK\x03\x04" {
        return parse::feed(file, keys);
    }
    let mut archive = zip::ZipArchive::new(file)?;
    let files = 0..archive.len();
    let is_content = |index: &usize| {
        archive.by_index(*index).is_ok_and(|file| {
            file.is_file() && !file.mangled_name().is_ok_and(|name| name.starts_with("__MACOSX"))
        })
    };
    let [only] = Vec::from_iter(files.filter(is_content))[..] else {
        return Err("a zipped feed must hold one file".into());
    };
    parse::feed(archive.by_index(only)?, keys)
}
