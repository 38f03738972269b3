//! Takes links and domains to the outside services: flagged and reported links first, then what is new, then all in turn.

use std::sync::Arc;
use std::time::Duration;

use brevi_sql::{Sql, values};
use foldhash::{HashMap, HashSet};

use super::findings::question;
use super::{SERVICES, Urgency};
use crate::abuse::canonical::Canonical;
use crate::abuse::{Level, Source};
use crate::clock::DAY;
use crate::ids::{DomainId, LinkId};
use crate::{Engine, Result, Time};

const MINUTE: Duration = Duration::from_secs(60);
const LINKS_A_PAGE: i64 = 100;
/// VirusTotal's quota would never catch up with an import, so it skips to the log's last stretch.
const VIRUSTOTAL_BACKLOG: i64 = 1000;

/// A way through the links, with its place and its next start in the table `service_walks`.
#[derive(Clone, Copy)]
struct Walk {
    name: &'static str,
    urgency: Urgency,
    /// The places after `$1`, each with a link and a domain. A place is an id or a position in the log.
    next: &'static str,
    /// After the last link, it begins anew this much later. Without it, it stays where it is.
    rest: Option<Duration>,
}

const WALKS: [Walk; 5] = [
    Walk {
        name: "flagged",
        urgency: Urgency::Highest,
        next: "SELECT id, id, CAST(NULL AS BIGINT) FROM links WHERE id > $1 AND flag IS NOT NULL AND flag_source = '$service'",
        rest: Some(MINUTE),
    },
    Walk {
        name: "reported",
        urgency: Urgency::Highest,
        next: "SELECT DISTINCT link_id, link_id, CAST(NULL AS BIGINT) FROM reports WHERE link_id > $1",
        rest: Some(MINUTE.saturating_mul(10)),
    },
    Walk {
        name: "fresh",
        urgency: Urgency::Fresh,
        next: "SELECT position, CASE WHEN kind IN ('link.created', 'link.updated', 'link.restored', 'link.cleared') THEN link_id END,
            CASE WHEN kind IN ('domain.verified', 'domain.updated') THEN domain_id END
            FROM changes WHERE position > $1",
        rest: None,
    },
    // A domain has no flag to find it by, so all are asked again before a finding of Google's lapses.
    Walk {
        name: "domains",
        urgency: Urgency::Round,
        next: "SELECT id, CAST(NULL AS BIGINT), id FROM domains
            WHERE id > $1 AND status = 'active' AND coalesce(root_url, not_found_url) IS NOT NULL",
        rest: Some(MINUTE.saturating_mul(15)),
    },
    Walk {
        name: "all",
        urgency: Urgency::Round,
        next: "SELECT id, id, CAST(NULL AS BIGINT) FROM links WHERE id > $1",
        rest: Some(DAY),
    },
];

impl Engine {
    pub(crate) async fn consult_services(self: Arc<Self>) -> Result<()> {
        for service in SERVICES.into_iter().filter(|service| self.account(*service).is_some()) {
            for walk in WALKS {
                // Ten pages at most, so that the more urgent walks soon have their turn again.
                for _ in 0..10 {
                    if !self.take_page(service, walk).await? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// Says whether there may be more to do at once.
    async fn take_page(self: &Arc<Self>, service: Source, walk: Walk) -> Result<bool> {
        let Some((last, urls)) = self.read(move |engine, sql| engine.next_page(sql, service, walk)).await?
        else {
            return Ok(false);
        };
        let mut found = Vec::new();
        if service == Source::SafeBrowsing {
            let answers =
                self.ask_google(urls.iter().map(|url| Canonical::of(url)).collect(), walk.urgency).await?;
            found.extend(
                urls.iter()
                    .zip(answers)
                    .filter_map(|(url, is_listed)| Some((url.clone(), is_listed?.then_some(Level::Blocked)))),
            );
        } else {
            for url in urls.iter().take(LINKS_A_PAGE as usize) {
                let Some(level) = self.ask_virustotal(url, walk.urgency).await? else { break };
                found.push((url.clone(), level));
            }
        }
        let is_done = found.len() == urls.len();
        if is_done || !found.is_empty() {
            self.write(move |engine, sql| {
                engine.store_findings(sql, service, &found)?;
                let (place, due_at) = last
                    .map_or((0, engine.clock().now().plus(walk.rest.unwrap_or_default())), |last| {
                        (last, Time(0))
                    });
                let advance =
                    "INSERT INTO service_walks (service, walk, place, due_at) VALUES ($1, $2, $3, $4)
                    ON CONFLICT (service, walk) DO UPDATE SET place = $3, due_at = $4";
                Ok(is_done
                    .then(|| sql.execute(advance, &values![service, walk.name, place, due_at]))
                    .transpose()?)
            })
            .await?;
        }
        Ok(is_done && last.is_some())
    }

    /// The page's last place, unless the walk is at its end, and the URLs to ask about.
    fn next_page(
        &self,
        sql: &Sql,
        service: Source,
        walk: Walk,
    ) -> Result<Option<(Option<i64>, Vec<String>)>> {
        let (statement, now) =
            ("SELECT place, due_at FROM service_walks WHERE service = $1 AND walk = $2", self.clock().now());
        let stored = sql.optional(statement, &values![service, walk.name], |row| {
            Ok((row.get::<i64>(0)?, row.get::<Time>(1)?))
        })?;
        let (mut place, due_at) = stored.unwrap_or_default();
        if walk.rest.is_none() && (stored.is_none() || service == Source::VirusTotal) {
            place = place.max(self.follower.cursor().position - VIRUSTOTAL_BACKLOG);
        }
        let statement = format!("{} ORDER BY 1 LIMIT $2", walk.next.replace("$service", service.as_str()));
        let rows: Vec<(i64, Option<LinkId>, Option<DomainId>)> = match due_at <= now {
            true => sql.all(&statement, &values![place, LINKS_A_PAGE], |row| {
                Ok((row.get(0)?, row.get(1)?, row.get(2)?))
            })?,
            false => return Ok(None),
        };
        if rows.is_empty() && (place == 0 || walk.rest.is_none()) {
            return Ok(None);
        }
        let links = Vec::from_iter(HashSet::from_iter(rows.iter().filter_map(|(_, link, _)| *link)));
        let domains = Vec::from_iter(HashSet::from_iter(rows.iter().filter_map(|(.., domain)| *domain)));
        let (lists, mut all) = (self.lists(sql)?, self.domain_urls(sql, &domains)?);
        for (fields, _) in self.live_fields(sql, &links)? {
            all.extend(fields.destinations().map(|(_, url)| url.to_owned()));
        }
        all.retain(|url| lists.is_open_to_advice(&Canonical::of(url)));
        let mut urls =
            HashMap::from_iter(all.into_iter().map(|url| (question(lists.keys, service, &url), url)));
        let statement = "SELECT key FROM findings WHERE service = $1 AND due_at > $2 AND key = ANY($3)";
        let keys = Vec::from_iter(urls.keys().map(|key| (*key).into()));
        for key in sql.any(statement, &values![service, now], &keys, |row| row.get::<i64>(0))? {
            urls.remove(&key);
        }
        Ok(Some((rows.last().map(|(place, ..)| *place), urls.into_values().collect())))
    }
}
