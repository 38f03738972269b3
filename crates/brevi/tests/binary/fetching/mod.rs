//! What Brevi fetches: destinations, titles and webhooks. Only a resolver and sites on loopback are ever named.

mod checks;
mod titles;
mod verify;
mod webhooks;

use brevi_testkit::{Asked, Page, Peer, ReservedPort, Store, Website, on_both_stores, wait_for, wait_until};
use serde_json::{Value, json};

use crate::site::*;

const SETTINGS: &str = "/api/v1/workspace/settings";

/// A site for which `127.0.0.1` stands in for the public network, and `127.0.0.2` for a private one.
struct Web {
    site: Site,
    public: Website,
    _dns: Peer,
}

impl Web {
    fn start(store: Store, answer: impl Fn(&Asked) -> Page + Send + Sync + 'static) -> Self {
        let port = brevi_testkit::free_port();
        let hosts =
            ["public.example/127.0.0.1", "private.example/127.0.0.2", "mapped.example/::ffff:127.0.0.2"];
        let dns = Peer::dns_with_hosts(port, &hosts);
        let instance = instance(store)
            .with("BREVI_DNS_SERVER", format!("127.0.0.1:{port}"))
            .with("BREVI_FETCH_NETWORKS", "127.0.0.1")
            .with("BREVI_CHECK_EVERY_SECS", "2");
        Self { site: Site::of(instance), public: Website::start(1, answer), _dns: dns }
    }

    fn url(&self, path: &str) -> String {
        self.url_on("www", path)
    }

    fn url_on(&self, host: &str, path: &str) -> String {
        format!("http://{host}.public.example:{}{path}", self.public.port)
    }

    fn set(&self, fetch_titles: bool, check_links: bool) {
        let settings = json!({"fetch_titles": fetch_titles, "check_links": check_links});
        assert_eq!(self.site.api.send("PUT", SETTINGS, settings.to_string()).json(200), settings);
    }

    fn notices(&self, topic: &str) -> Vec<String> {
        let notices = items(&self.site.api, "/api/v1/me/notices").into_iter();
        notices.filter(|notice| notice["topic"] == topic).map(|notice| text(&notice, "text").into()).collect()
    }
}

/// A body that sends nothing for as long as a test lasts.
struct Silence;

impl std::io::Read for Silence {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        std::thread::sleep(brevi_testkit::PATIENCE);
        Ok(0)
    }
}
