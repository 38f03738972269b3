//! The URLs of a single server, of Sentinels and of a Cluster, and how each is connected to.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use redis::aio::MultiplexedConnection;
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::sentinel::{Sentinel, SentinelNodeConnectionInfo};
use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionAddr, ConnectionInfo, FromRedisValue, IntoConnectionInfo,
    ProtocolVersion, PushInfo, PushKind, RedisConnectionInfo, RedisResult, TlsMode,
};

const FORMS: &str = "it must be redis://HOST:PORT, redis+sentinel://HOST:PORT,HOST:PORT/SERVICE or \
    redis+cluster://HOST:PORT,HOST:PORT, with rediss for TLS and any special character of a password percent-encoded";
const SENTINEL_PORT: u16 = 26379;

/// How to reach Valkey or Redis. It may hold a password, so it has no `Debug` or `Display`.
#[derive(Clone)]
pub struct ValkeyUrl(Shape);

#[derive(Clone)]
enum Shape {
    Single(ConnectionInfo),
    Sentinel { sentinels: Vec<ConnectionInfo>, service: String, primary: SentinelNodeConnectionInfo },
    Cluster(Vec<ConnectionInfo>),
}

#[derive(Clone)]
pub(super) enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl FromStr for ValkeyUrl {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        Shape::parse(url).map(Self).ok_or(FORMS)
    }
}

impl Shape {
    fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://")?;
        let (scheme, shape) = scheme.split_once('+').unwrap_or((scheme, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (login, rest) = rest.split_at(rest.rfind('@').map_or(0, |at| at + 1));
        let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
        // Messages and replies share one connection, which takes the third version of the protocol.
        let server = |host: &str, database: &str| {
            let info = format!("{scheme}://{login}{host}/{database}").into_connection_info().ok()?;
            let settings = info.redis_settings().clone().set_protocol(ProtocolVersion::RESP3);
            Some(info.set_redis_settings(settings))
        };
        match (shape, query) {
            ("", "") => server(hosts, path).map(Self::Single),
            ("cluster", "") if matches!(path, "" | "0") => {
                hosts.split(',').map(|host| server(host, "")).collect::<Option<_>>().map(Self::Cluster)
            }
            ("sentinel", _) => {
                let (service, database) = path.split_once('/').unwrap_or((path, ""));
                let own_login = sentinel_login(query)?;
                let sentinel = |host: &str| {
                    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
                    let host = if has_port { host.into() } else { format!("{host}:{SENTINEL_PORT}") };
                    Some(server(&host, "")?.set_redis_settings(own_login.clone()))
                };
                let like = server("localhost", database).filter(|_| !service.is_empty())?;
                let mut primary = SentinelNodeConnectionInfo::default()
                    .set_redis_connection_info(like.redis_settings().clone());
                if matches!(like.addr(), ConnectionAddr::TcpTls { .. }) {
                    primary = primary.set_tls_mode(TlsMode::Secure);
                }
                let sentinels = hosts.split(',').map(sentinel).collect::<Option<_>>()?;
                Some(Self::Sentinel { sentinels, service: service.into(), primary })
            }
            _ => None,
        }
    }
}

fn sentinel_login(query: &str) -> Option<RedisConnectionInfo> {
    query.split('&').filter(|pair| !pair.is_empty()).try_fold(
        RedisConnectionInfo::default(),
        |login, pair| {
            let (name, value) = pair.split_once('=')?;
            let value = percent_decode_str(value).decode_utf8().ok()?;
            match name {
                "sentinel_username" => Some(login.set_username(value)),
                "sentinel_password" => Some(login.set_password(value)),
                _ => None,
            }
        },
    )
}

impl ValkeyUrl {
    /// Connects and listens to `channel`. Where Sentinels named the server, its address comes too.
    pub(super) async fn connect(
        &self,
        channel: &str,
        on_push: impl Fn(PushKind) + Send + Sync + 'static,
    ) -> RedisResult<(Connection, Option<ConnectionAddr>)> {
        let on_push = move |push: PushInfo| {
            on_push(push.kind);
            Ok::<_, ()>(())
        };
        let client = match &self.0 {
            Shape::Single(server) => Client::open(server.clone())?,
            Shape::Sentinel { sentinels, service, primary } => {
                Sentinel::build(sentinels.clone())?.async_master_for(service, Some(primary)).await?
            }
            Shape::Cluster(nodes) => {
                let client = ClusterClient::builder(nodes.clone()).use_protocol(ProtocolVersion::RESP3);
                let mut connection = client.push_sender(on_push).build()?.get_async_connection().await?;
                connection.subscribe(channel).await?;
                return Ok((Connection::Cluster(connection), None));
            }
        };
        let config = AsyncConnectionConfig::new().set_push_sender(on_push);
        let mut connection = client.get_multiplexed_async_connection_with_config(&config).await?;
        connection.subscribe(channel).await?;
        Ok((Connection::Single(connection), Some(client.get_connection_info().addr().clone())))
    }

    /// Whether the Sentinels now name another server than the one at `place`.
    pub(super) async fn has_moved(&self, place: &Option<ConnectionAddr>) -> bool {
        let Shape::Sentinel { sentinels, service, primary } = &self.0 else { return false };
        let ask =
            async { Sentinel::build(sentinels.clone())?.async_master_for(service, Some(primary)).await };
        ask.await.is_ok_and(|client| Some(client.get_connection_info().addr()) != place.as_ref())
    }
}

impl Connection {
    pub(super) async fn run<T: FromRedisValue>(&mut self, command: &Cmd) -> RedisResult<T> {
        match self {
            Self::Single(connection) => command.query_async(connection).await,
            Self::Cluster(connection) => command.query_async(connection).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentinel_url_keeps_the_two_logins_apart() {
        let url = "valkeys+sentinel://app:p%40ss@one,[::1]:7/main/2?sentinel_password=a+b%26";
        let Some(Shape::Sentinel { sentinels, service, .. }) = Shape::parse(url) else { panic!() };
        let ports = sentinels.iter().map(|sentinel| sentinel.addr().to_string());
        assert_eq!((Vec::from_iter(ports), &*service), (vec!["one:26379".into(), "::1:7".into()], "main"));
        let login = sentinels[0].redis_settings();
        assert_eq!((login.username(), login.password(), login.db()), (None, Some("a+b&"), 0));
    }

    #[test]
    fn what_would_be_half_understood_is_refused() {
        let urls = [
            "host:6379",
            "http://a",
            "redis://a/x",
            "redis://a?b=c",
            "redis+sentinel://a",
            "redis+cluster://a/1",
        ];
        assert_eq!(urls.map(|url| url.parse::<ValkeyUrl>().is_ok()), [false; 6]);
    }
}
