//! Where a request came from, for the audit trail and the rate limits.

use std::net::IpAddr;
use std::sync::Arc;

use crate::IdempotencyKey;
use crate::ids::{KeyId, RequestId, UserId};

const MAX_AGENT_BYTES: usize = 300;

#[derive(Debug)]
pub struct Origin {
    pub(crate) request: RequestId,
    /// `None` for a command. IPv4 is not mapped into IPv6.
    pub(crate) address: Option<IpAddr>,
    pub(crate) agent: String,
    pub(crate) idempotency_key: Option<IdempotencyKey>,
}

/// Who a change is put down to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Actor<'a> {
    pub user: Option<UserId>,
    pub key: Option<KeyId>,
    /// `None` for Brevi's own upkeep.
    pub origin: Option<&'a Origin>,
}

impl Origin {
    /// `request` is a random number, which [`request_id`](Self::request_id) shows.
    pub fn new(
        request: i64,
        address: Option<IpAddr>,
        agent: &[u8],
        idempotency_key: Option<IdempotencyKey>,
    ) -> Arc<Self> {
        let agent = String::from_utf8_lossy(&agent[..agent.len().min(MAX_AGENT_BYTES)]).into_owned();
        Arc::new(Self { request: RequestId(request & i64::MAX), address, agent, idempotency_key })
    }

    pub fn request_id(request: i64) -> String {
        RequestId(request & i64::MAX).to_string()
    }

    pub(crate) fn of_command() -> Arc<Self> {
        Self::new(rand::random(), None, b"", None)
    }

    pub(crate) fn network(&self) -> Option<(bool, u64)> {
        self.address.map(network)
    }

    /// Someone who is not signed in. Their address is not stored.
    pub(crate) fn stranger(&self) -> Actor<'_> {
        Actor { origin: Some(self), ..Actor::default() }
    }

    pub(crate) fn signed_in(&self, user: UserId) -> Actor<'_> {
        Actor { user: Some(user), ..self.stranger() }
    }
}

/// What counts as one client: an IPv4 address, or an IPv6 /64, whose other half changes from day to day.
pub(crate) fn network(address: IpAddr) -> (bool, u64) {
    match address {
        IpAddr::V4(address) => (false, address.to_bits().into()),
        IpAddr::V6(address) => (true, (address.to_bits() >> 64) as u64),
    }
}
