//! Checks the DNS record by which a workspace shows that a domain is its own.

use std::time::Duration;

use hickory_resolver::proto::rr::RData;

use super::{Domain, TxtRecord};
use crate::{Code, Engine, Error, Result};

impl Engine {
    /// It is the same for each claim of a host by one workspace.
    pub(super) fn proof(&self, domain: &Domain) -> TxtRecord {
        let claim = format!("{} {}", domain.workspace_id.map_or(0, |workspace| workspace.0), domain.host);
        TxtRecord {
            name: format!("_brevi.{}", domain.host),
            value: format!("brevi-verify={:.32}", self.derive("domain", claim.as_bytes())),
        }
    }

    pub(super) async fn check_proof(&self, TxtRecord { name, value }: &TxtRecord) -> Result<()> {
        let failed = |cause: String| {
            let cause = Some(brevi_sql::Error::Failed(format!("a DNS lookup failed: {cause}")));
            Error {
                cause,
                ..Error::new(Code::Unavailable, format!("the DNS lookup of {name} failed; try again shortly"))
            }
        };
        // A resolver of its own has no cache, so a record that has just been made is seen.
        let resolver =
            crate::fetch::resolver(self.config.dns_server).map_err(|error| failed(error.to_string()))?;
        let lookup =
            tokio::time::timeout(Duration::from_secs(8), resolver.txt_lookup(format!("{name}."))).await;
        let records = match lookup.map_err(|late| failed(late.to_string()))? {
            Ok(lookup) => lookup.answers().to_vec(),
            Err(error) if error.is_no_records_found() => Vec::new(),
            Err(error) => return Err(failed(error.to_string())),
        };
        if records.iter().any(|record| matches!(&record.data, RData::TXT(text) if text.txt_data.concat().trim_ascii() == value.as_bytes())) {
            return Ok(());
        }
        let found = if records.is_empty() {
            "has no TXT record yet"
        } else {
            "has no TXT record with the right value"
        };
        Err(Error::new(
            Code::DomainUnverified,
            format!("{name} {found}; add one with the value {value}, and allow it some time to spread"),
        ))
    }
}
