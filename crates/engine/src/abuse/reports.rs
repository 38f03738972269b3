//! Visitors' reports, and the admins' queue of them. A report alone changes nothing, or anyone could take a link down.

use std::net::IpAddr;
use std::sync::Arc;

use brevi_sql::{Sql, columns, values};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::access::network;
use crate::clock::Moment;
use crate::ids::{self, LinkId};
use crate::limits::{Class, Rate};
use crate::listing::Listing;
use crate::mail::{Letter, Topic};
use crate::named::named;
use crate::text::check_lines;
use crate::{Caller, Code, Engine, Error, Link, Origin, Page, Paging, Permission, Result, destinations};

const FROM_AN_ADDRESS: Rate = Rate::new(20, 3600);
const ON_A_LINK_FROM_AN_ADDRESS: Rate = Rate::new(1, 86_400);
/// Further reports would tell an admin nothing new.
const MAX_A_LINK: i64 = 20;

named! {
    #[schema(as = ReportReason)]
    pub enum Reason {
        Phishing = "phishing",
        Malware = "malware",
        Spam = "spam",
        Other = "other",
    }
}

#[derive(Clone)]
pub struct Complaint {
    pub reason: Reason,
    pub note: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReport {
    /// On any of the instance's domains.
    short_url: String,
    reason: Reason,
    /// Up to 1,000 characters.
    #[serde(default)]
    note: String,
}

#[derive(Serialize, ToSchema)]
struct Report {
    reason: Reason,
    note: String,
    created_at: Moment,
}

#[derive(Serialize, ToSchema)]
pub struct ReportedLink {
    link: Link,
    /// The first 20, oldest first.
    reports: Vec<Report>,
}

impl Engine {
    pub async fn report(
        self: &Arc<Self>,
        origin: &Origin,
        NewReport { short_url, reason, note }: NewReport,
    ) -> Result<()> {
        self.admit_report(origin.address).await?;
        let url = destinations::normalise(&short_url).map_err(|error| error.in_field("short_url"))?;
        let unknown = || {
            Error::new(Code::NotFound, "this is not a short link of this site; copy the whole link")
                .in_field("short_url")
        };
        let link = self.link_at(&url).await?.ok_or_else(unknown)?;
        self.file_report(link, origin.address, Complaint { reason, note }).await
    }

    pub(crate) async fn admit_report(&self, from: Option<IpAddr>) -> Result<()> {
        self.take(Class::Reports, from.map(network), FROM_AN_ADDRESS).await.map(drop)
    }

    /// A repeat is thanked like the first. The address is not stored.
    pub(crate) async fn file_report(
        self: &Arc<Self>,
        link: LinkId,
        from: Option<IpAddr>,
        complaint: Complaint,
    ) -> Result<()> {
        check_lines("note", &complaint.note, 1000)?;
        let from = from.map(network);
        if from.is_some() && self.take(Class::Reports, (link, from), ON_A_LINK_FROM_AN_ADDRESS).await.is_err()
        {
            return Ok(());
        }
        let stored = self.write(move |engine, sql| engine.store_report(sql, link, &complaint)).await;
        if stored.is_err() {
            self.put_back(Class::Reports, (link, from), ON_A_LINK_FROM_AN_ADDRESS, 1).await;
        }
        stored
    }

    fn store_report(&self, sql: &Sql, link: LinkId, Complaint { reason, note }: &Complaint) -> Result<()> {
        let open = "SELECT (SELECT count(*) FROM reports WHERE link_id = $1) FROM links WHERE id = $1 AND coalesce(flag, '') <> 'blocked'";
        if sql.value::<i64>(open, &values![link])?.is_none_or(|count| count >= MAX_A_LINK) {
            return Ok(());
        }
        let (now, note) = (self.clock().now(), self.codec.encode(note.trim()));
        let row = values![ids::next(sql, "reports", now)?, link, *reason, now, &*note];
        sql.insert("reports (id, link_id, reason, created_at, note)", &[row])?;
        let text = format!(
            "A visitor has reported a link. Review it at {}/dashboard/admin/reports",
            self.admin_url()
        );
        self.notify_admins(sql, Topic::Reports, &Letter::new("A link was reported", text)).map(drop)
    }

    /// The links that have open reports, the last to be reported first.
    pub async fn reported_links(
        self: &Arc<Self>,
        caller: &Caller,
        paging: Paging,
    ) -> Result<Page<ReportedLink>> {
        caller.require(Permission::Administer)?;
        let mut page = self
            .read(move |engine, sql| {
                Listing::new("SELECT id, link_id FROM reports r")
                    .only(Some(
                        "NOT EXISTS (SELECT 1 FROM reports o WHERE o.link_id = r.link_id AND o.id > r.id)",
                    ))
                    .page(sql, &paging, |row| row.get::<LinkId>(1))?
                    .try_map(|link| {
                        let statement =
                            "SELECT reason, created_at, note FROM reports WHERE link_id = $1 ORDER BY id";
                        let reports = sql.all(statement, &values![link], |row| {
                            let note = engine.codec.decode(row.get(2)?)?.into();
                            Ok(columns!(row => Report { reason, created_at; note: note }))
                        })?;
                        Ok(ReportedLink { link: engine.uncounted_link(sql, link)?, reports })
                    })
            })
            .await?;
        self.add_counts(page.items.iter_mut().map(|item| &mut item.link).collect()).await?;
        Ok(page)
    }
}
