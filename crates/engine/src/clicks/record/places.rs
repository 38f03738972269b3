//! Where an address is: by the operator's file if there is one, and else by the built-in countries.

use std::borrow::Cow;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use ecow::EcoString;
use foldhash::HashMap;
use maxminddb::{LookupResult, PathElement, Reader};
use parking_lot::RwLock;

use crate::clicks::{Dimension, UNKNOWN};
use crate::{Code, Error, Result};

/// When this many of a file's records are remembered, all are forgotten.
const MAX_RECORDS: usize = 100_000;

struct GeoFile {
    path: PathBuf,
    /// When the file was last looked at, its time of change and its size.
    seen: Option<(SystemTime, u64)>,
    reader: Arc<Reader<Vec<u8>>>,
    /// The country and city of each record, by its offset.
    records: HashMap<usize, [EcoString; 2]>,
}

pub(super) struct Places(Option<GeoFile>);

/// The same data for rules, which need a country while the visitor waits.
#[derive(Default)]
pub(crate) struct Atlas(RwLock<Option<Arc<Reader<Vec<u8>>>>>);

impl Atlas {
    pub(super) fn follow(&self, places: &Places) {
        if let Some(file) = &places.0 {
            *self.0.write() = Some(file.reader.clone());
        }
    }

    pub(crate) fn country(&self, address: IpAddr) -> Option<Cow<'static, str>> {
        let filed = self.0.read().as_ref().and_then(|reader| Some(country(&reader.lookup(address).ok()?)));
        filed
            .filter(|country| country != UNKNOWN)
            .map(|country| country.to_string().into())
            .or_else(|| iptocc::country_code(address).map(Cow::Borrowed))
    }
}

fn country(record: &LookupResult<'_, Vec<u8>>) -> EcoString {
    value(record, Dimension::Country, [&["country", "iso_code"], &["country_code"]])
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Places {
    pub(super) fn open(path: Option<PathBuf>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self(None)) };
        let seen = stamp(&path);
        let reader = Reader::open_readfile(&path).map_err(|error| {
            let message = format!(
                "BREVI_GEOIP_FILE: {} cannot be read as an unpacked .mmdb file: {error}",
                path.display()
            );
            Error::new(Code::InvalidRequest, message)
        })?;
        Ok(Self(Some(GeoFile { path, seen, reader: Arc::new(reader), records: HashMap::default() })))
    }

    /// A file that is broken, or only half copied, leaves the last good one in use.
    pub(super) fn reload_if_changed(&mut self) {
        let Some(file) = &mut self.0 else { return };
        let now = stamp(&file.path);
        if std::mem::replace(&mut file.seen, now) != now {
            match Self::open(Some(file.path.clone())) {
                Ok(reloaded) => {
                    *self = reloaded;
                    tracing::info!("reloaded BREVI_GEOIP_FILE");
                }
                Err(error) => tracing::warn!("{error}; its earlier content stays in use"),
            }
        }
    }

    /// The country and the city of each address. Beside it is any country that a trusted proxy gave.
    pub(super) fn locate<'a>(
        &'a mut self,
        visits: impl Iterator<Item = (Option<IpAddr>, Option<&'a [u8; 2]>)> + Clone,
    ) -> Vec<[&'a str; 2]> {
        let records = self.0.as_mut().map(|file| file.look_up(visits.clone().map(|(address, _)| address)));
        let place = |(index, (address, told)): (usize, (Option<IpAddr>, Option<&'a [u8; 2]>))| {
            let record = records.as_ref().and_then(|records| records[index]);
            let [country, city] = record.map_or([UNKNOWN; 2], |[country, city]| [country, city]);
            match told.and_then(|code| str::from_utf8(code).ok()) {
                Some(told) => [told, if told == country { city } else { UNKNOWN }],
                None if country == UNKNOWN => {
                    [address.and_then(iptocc::country_code).unwrap_or(UNKNOWN), city]
                }
                None => [country, city],
            }
        };
        visits.enumerate().map(place).collect()
    }
}

impl GeoFile {
    fn look_up(&mut self, addresses: impl Iterator<Item = Option<IpAddr>>) -> Vec<Option<&[EcoString; 2]>> {
        if self.records.len() >= MAX_RECORDS {
            self.records.clear();
        }
        let remember = |address: Option<IpAddr>| {
            let found = self.reader.lookup(address?).ok()?;
            self.records.entry(found.offset()?).or_insert_with(|| {
                [country(&found), value(&found, Dimension::City, [&["city", "names", "en"], &["city"]])]
            });
            found.offset()
        };
        let offsets: Vec<_> = addresses.map(remember).collect();
        offsets.into_iter().map(|offset| self.records.get(&offset?)).collect()
    }
}

/// MaxMind and DB-IP nest their records. Some repackaged files are flat.
fn value(record: &LookupResult<'_, Vec<u8>>, dimension: Dimension, paths: [&[&str]; 2]) -> EcoString {
    let at = |keys: &[&str]| {
        record.decode_path::<&str>(&Vec::from_iter(keys.iter().map(|key| PathElement::Key(key)))).ok()?
    };
    paths
        .into_iter()
        .find_map(at)
        .and_then(|text| dimension.value(text).ok())
        .as_deref()
        .unwrap_or(UNKNOWN)
        .into()
}
