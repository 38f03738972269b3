//! Looks names up in DNS, and gives the client only the addresses that the guard admits.

use std::net::SocketAddr;

use hickory_resolver::config::{NameServerConfig, ResolverConfig};
use hickory_resolver::net::NetError;
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::{Resolver, TokioResolver};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use super::{Failure, Guard};

/// One with an empty cache, which asks `server` or else the system's.
pub(crate) fn resolver(server: Option<SocketAddr>) -> Result<TokioResolver, NetError> {
    let Some(address) = server else { return Resolver::builder_tokio()?.build() };
    let mut server = NameServerConfig::udp_and_tcp(address.ip());
    server.connections.iter_mut().for_each(|connection| connection.port = address.port());
    Resolver::builder_with_config(
        ResolverConfig::from_name_servers(vec![server]),
        TokioRuntimeProvider::default(),
    )
    .build()
}

pub(super) struct GuardedResolver {
    pub resolver: TokioResolver,
    pub guard: Guard,
}

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        // With the last dot, no search domain of this machine is tried.
        let name = format!("{}.", name.as_str().trim_end_matches('.'));
        let (resolver, guard) = (self.resolver.clone(), self.guard.clone());
        Box::pin(async move {
            let addresses = match resolver.lookup_ip(name).await {
                Ok(found) => Vec::from_iter(found.iter().filter(|address| guard.admits(*address))),
                Err(error) if error.is_no_records_found() => return Err(Failure::NoAddress.into()),
                Err(_) => return Err(Failure::Lookup.into()),
            };
            if addresses.is_empty() {
                return Err(Failure::NotPublic.into());
            }
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}
