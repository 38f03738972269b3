use std::time::{Duration, Instant};

use brevi_testkit::ReverseProxy;
use brevi_testkit::tools::Process;

use super::*;

const MAIN: &str = "https://s.example.com";
const VISITORS: [&str; 2] = ["127.0.0.81", "127.0.0.82"];

#[test]
fn nginx_passes_everything_on() {
    check(ReverseProxy::nginx);
}

#[test]
fn caddy_passes_everything_on() {
    check(ReverseProxy::caddy);
}

fn check(start: fn(u16) -> ReverseProxy) {
    let instance = instance(Store::sqlite()).with("BREVI_BASE_URL", MAIN);
    let site = Site::of(instance.with("BREVI_TRUSTED_PROXIES", "127.0.0.1"));
    let mut front = Front { proxy: start(site.server.address.port()), site };
    front.tells_visitors_apart();
    front.serves_an_added_domain();
    front.returns_the_longest_destination();
    front.streams_clicks_at_once();
    front.takes_a_large_upload();
    front.passes_grpc();
    front.logs_no_visitor_even_on_failure();
}

struct Front {
    proxy: ReverseProxy,
    site: Site,
}

impl Front {
    /// The status and `Location` that a visitor gets.
    fn visit(&self, url: &str, flags: &[&str]) -> String {
        let mut curl = self.proxy.curl(url);
        curl.args([
            "--interface",
            VISITORS[0],
            "-A",
            "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Firefox/140.0",
        ]);
        output(curl.args(["-o", "/dev/null", "-w", "%{http_code} %{redirect_url}"]).args(flags))
    }

    fn api(&self, path: &str) -> std::process::Command {
        let mut curl = self.proxy.curl(&format!("{MAIN}{path}"));
        curl.args(["--oauth2-bearer", &self.site.key]);
        curl
    }

    fn tells_visitors_apart(&self) {
        self.site.named("a");
        for flags in [
            ["--interface", VISITORS[0]],
            ["--interface", VISITORS[1]],
            ["-H", "x-forwarded-for: 81.2.69.142"],
        ] {
            assert_eq!(self.visit(&format!("{MAIN}/a"), &flags), "302 https://example.com/a");
        }
        let stats = self.site.stats(STATS, 3);
        assert_eq!((totals(&stats), &*by(&stats, "country")), ([3, 2, 0], "unknown=3"));
    }

    fn serves_an_added_domain(&self) {
        self.site.api.post("/api/v1/domains", &json!({"host": "go.example.org"})).json(201);
        self.site
            .create(json!({"url": "https://example.com/added", "slug": "a", "domain": "go.example.org"}));
        assert_eq!(self.visit("https://go.example.org/a", &[]), "302 https://example.com/added");
        let upgrade = self.visit("http://go.example.org/a", &[]);
        assert!(upgrade.starts_with("308 https://go.example.org") && upgrade.ends_with("/a"), "{upgrade}");
    }

    fn returns_the_longest_destination(&self) {
        let url = format!("{:a<1$}", "https://example.com/", 32 * 1024);
        self.site.create(json!({"url": url, "slug": "long"}));
        for version in ["--http1.1", "--http2"] {
            let landed = self.visit(&format!("{MAIN}/long"), &[version]);
            assert!(landed == format!("302 {url}"), "{version}: {landed:.80}");
        }
        assert_eq!(self.proxy.grpc().call("Redirect", json!({"slug": "long"}))["originalUrl"], url);
    }

    fn streams_clicks_at_once(&self) {
        let link = self.site.named("live");
        let mut curl = self.api(&format!("/api/v1/clicks/live?link={}", text(&link, "id")));
        let stream =
            Process::start(curl.args(["--dump-header", "-"]), |log| log.contains("text/event-stream"));
        let start = Instant::now();
        self.site.follow(&link);
        wait_until("the click", || stream.log().contains(r#""slug":"live""#));
        assert!(start.elapsed() < Duration::from_secs(10));
    }

    fn takes_a_large_upload(&self) {
        let link = |n| json!({"url": format!("https://example.com/{n}")}).to_string() + &" ".repeat(100_000);
        let (file, links) =
            (self.site.instance.folder().join("bulk.json"), Vec::from_iter((0..250).map(link)));
        fs::write(&file, format!(r#"{{"links": [{}]}}"#, links.join(","))).unwrap();
        let reply = output(self.api(BULK).arg("--data-binary").arg(format!("@{}", file.display())));
        let reply: Value = serde_json::from_str(&reply).expect(&reply);
        assert_eq!(reply["results"][249]["link"]["url"], "https://example.com/249");
    }

    fn passes_grpc(&self) {
        let api = self.proxy.grpc().bearer(&self.site.key);
        let request = json!({"original_url": "https://example.com/rpc", "custom_slug": "rpc"});
        assert_eq!(api.call("CreateShortUrl", request.clone())["shortUrl"], format!("{MAIN}/rpc"));
        assert_eq!(api.refusal("CreateShortUrl", request, 6, "SLUG_TAKEN").field, "custom_slug");
        let stream = api.stream("StreamClicks", json!({"slug": "rpc"}));
        self.site.visit("/rpc");
        wait_until("the click", || stream.log().contains(r#""slug": "rpc""#));
    }

    fn logs_no_visitor_even_on_failure(&mut self) {
        self.site.server.kill();
        assert_eq!(self.visit(&format!("{MAIN}/a"), &[]), "502");
        let log = self.proxy.log();
        assert!(!VISITORS.iter().any(|address| log.contains(address)), "{log}");
    }
}
