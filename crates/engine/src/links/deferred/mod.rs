//! Write-behind: a link that is answered once the broker has it, and stored later by a worker.

mod stock;
mod store;

use std::net::IpAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::stock::Stock;
use super::record::Record;
use super::{Created, LinkNames, NewLink};
use crate::broker::{Broker, Queue};
use crate::domains::Place;
use crate::ids::{KeyId, RequestId};
use crate::limits::Class;
use crate::plans::Terms;
use crate::{Caller, Engine, Permission, Result};

/// The message, in JSON.
#[derive(Serialize, Deserialize)]
#[serde(tag = "version")]
enum Deferred {
    #[serde(rename = "1")]
    Link { record: Record, key: Option<KeyId>, request: RequestId, address: Option<IpAddr>, agent: String },
}

impl Engine {
    /// As [`create_link`](Self::create_link) with no reuse, but it does not wait for SQL if nothing has to
    /// be decided there. Says whether the link has yet to be stored.
    pub async fn create_link_soon(
        self: &Arc<Self>,
        caller: &Caller,
        mut request: NewLink,
    ) -> Result<(Created, bool)> {
        caller.require(Permission::ChangeLinks)?;
        request.reuse = Some(false);
        let Some((broker, place, terms)) = self.way_to_defer(caller, &request).await? else {
            return Ok((self.create_link(caller, request).await?, false));
        };
        let (mut draft, now) = (self.verified_draft(caller, request).await??, self.clock().now());
        draft.fields.hold_to_plan(&terms, now, None)?;
        if let Some(rate) = caller.creations {
            self.take(Class::Creations, caller.user, rate)
                .await
                .inspect_err(|_| self.note_limit_hit(caller.user))?;
        }
        let ((id, code), domain) = (self.stock.take(self).await?, place.id);
        let mut record = Record::new(id, draft, LinkNames::new(place, code.clone(), false), now);
        record.screen(&*self.recent_lists().await?);
        let (stored, origin) = (record.stored(&self.codec)?, &caller.origin);
        let created = Created { link: self.show(record.clone(), now), is_reused: false, domain };
        let (key, request, address, agent) =
            (caller.actor().key, origin.request, origin.address, origin.agent.clone());
        let body = self.codec.encode_record(&Deferred::Link { record, key, request, address, agent })?;
        // In this order, so that a worker's removal from Valkey comes last.
        let is_deferred = self.announce_deferred(domain, &code, &stored).await
            && broker
                .send_work(Queue::Links, vec![(created.link.id.clone(), body.clone().into())])
                .await
                .is_ok();
        if !is_deferred {
            // The message may have arrived after all, so it is this very link that is stored.
            let stored = self.store_deferred_links(vec![body.as_bytes()]).await;
            stored.inspect_err(|_| self.withdraw_deferred(domain, &code))?;
        }
        Ok((created, is_deferred))
    }

    async fn way_to_defer(
        self: &Arc<Self>,
        caller: &Caller,
        request: &NewLink,
    ) -> Result<Option<(&Broker, Place, Arc<Terms>)>> {
        let has_valkey = self.valkey.as_ref().is_some_and(|valkey| valkey.is_up());
        let needs_sql =
            request.slug.is_some() || request.max_clicks.is_some() || caller.origin.idempotency_key.is_some();
        let Some(broker) = self.broker.as_deref().filter(|broker| broker.is_up() && has_valkey && !needs_sql)
        else {
            return Ok(None);
        };
        let (workspace, host) = (caller.workspace, self.added_host(request.domain.as_deref())?);
        let site = self.directory.read().at(host.as_deref().unwrap_or_default().as_bytes()).clone();
        if host.is_some() && (site.workspace != Some(workspace) || site.is_removed) {
            return Ok(None);
        }
        let terms = self.terms(workspace).await?;
        Ok(terms.plan.limits.links.is_none().then_some((broker, Place { id: site.id, host }, terms)))
    }
}
