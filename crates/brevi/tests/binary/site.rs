//! A running server with an admin's key: where most tests start.

use brevi_testkit::{Client, Instance, Reply, Server, Store, wait_until};
use serde_json::{Value, json};

pub const LINKS: &str = "/api/v1/links";
pub const BULK: &str = "/api/v1/links/bulk";

pub fn instance(store: Store) -> Instance {
    Instance::new(env!("CARGO_BIN_EXE_brevi"), store)
}

pub struct Site {
    pub server: Server,
    pub instance: Instance,
    pub key: String,
    pub api: Client,
    pub visitor: Client,
}

impl Site {
    pub fn start(store: Store) -> Self {
        Self::of(instance(store))
    }

    pub fn of(instance: Instance) -> Self {
        let (key, server) = (instance.admin_key(), instance.serve());
        Self { api: server.client(&key), visitor: server.visitor(), server, instance, key }
    }

    /// A site whose node does no upkeep, once that has all its services.
    pub fn without_worker(instance: Instance) -> Self {
        let (key, server) =
            (instance.admin_key(), Server::start(instance.command(&[], &["serve", "--role", "api"])));
        wait_until("its services", || server.visitor().get("/health").text.contains(r#""status":"ok""#));
        Self { api: server.client(&key), visitor: server.visitor(), server, instance, key }
    }

    /// Starts another server in place of one that has ended.
    pub fn serve_again(&mut self) {
        self.server = self.instance.serve();
        (self.api, self.visitor) = (self.server.client(&self.key), self.server.visitor());
    }

    /// A client in a workspace of its own.
    pub fn user(&self, name: &str) -> Client {
        self.server.client(&self.instance.key(&format!("{name}@example.com"), "user"))
    }

    #[track_caller]
    pub fn create(&self, link: Value) -> Value {
        self.api.post(LINKS, &link).json(201)
    }

    /// Makes `/slug` lead to `https://example.com/slug`.
    #[track_caller]
    pub fn named(&self, slug: &str) -> Value {
        self.create(json!({"url": format!("https://example.com/{slug}"), "slug": slug}))
    }

    #[track_caller]
    pub fn bulk(&self, links: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let reply = self.api.post(BULK, &json!({"links": Vec::from_iter(links)})).json(200);
        reply["results"].as_array().unwrap().clone()
    }

    pub fn patch(&self, link: &Value, change: Value) -> Reply {
        self.api.send("PATCH", &path(link), change.to_string())
    }

    #[track_caller]
    pub fn delete(&self, link: &Value) {
        assert_eq!(self.api.send("DELETE", &path(link), "").status, 204);
    }

    pub fn restore(&self, link: &Value) -> Reply {
        self.api.send("POST", &format!("{}/restore", path(link)), "")
    }

    #[track_caller]
    pub fn read(&self, link: &Value) -> Value {
        self.api.get(&path(link)).json(200)
    }

    /// The slugs of every page of a list.
    #[track_caller]
    pub fn list(&self, query: &str) -> Vec<String> {
        let (mut slugs, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.api.get(&format!("{LINKS}?{query}&cursor={cursor}")).json(200);
            slugs.extend(page["items"].as_array().unwrap().iter().map(|link| text(link, "slug").to_owned()));
            match page["next_cursor"].as_str() {
                Some(next) => cursor = next.to_owned(),
                None => return slugs,
            }
        }
    }

    /// The status and `Location` that a visit to `path` gets.
    #[track_caller]
    pub fn visit(&self, path: &str) -> (u16, String) {
        let reply = self.visitor.get(path);
        (reply.status, reply.header("location").to_owned())
    }

    #[track_caller]
    pub fn follow(&self, link: &Value) -> (u16, String) {
        self.visit(&format!("/{}", text(link, "short_url").splitn(4, '/').last().unwrap()))
    }

    /// Follows `link` often enough for it to be in the cache: the log is read before it goes in.
    pub fn warm(&self, link: &Value) {
        let marker = format!("marker-{}", text(link, "id"));
        assert_eq!(self.visit(&format!("/{marker}")).0, 404);
        self.instance.output(&["shorten", "https://example.com/", "--slug", &marker]);
        wait_until("the log to be read", || self.visit(&format!("/{marker}")).0 == 302);
        self.follow(link);
    }

    #[track_caller]
    pub fn wait_for_clicks(&self, link: &Value, clicks: u64) {
        wait_until("the clicks to show", || self.read(link)["clicks"].as_u64().unwrap() >= clicks);
        assert_eq!(self.read(link)["clicks"], clicks);
    }
}

#[track_caller]
pub fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_else(|| panic!("no {field} in {value}"))
}

pub fn path(link: &Value) -> String {
    format!("{LINKS}/{}", text(link, "id"))
}

pub fn found(url: &str) -> (u16, String) {
    (302, url.to_owned())
}

pub fn escape(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}

/// Runs `job` on `count` threads that start together.
pub fn in_parallel<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, job) = (&std::sync::Barrier::new(count), &job);
    std::thread::scope(|scope| {
        let spawn = |index| scope.spawn(move || (start.wait(), job(index)).1);
        Vec::from_iter((0..count).map(spawn)).into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// All that is in a SQLite instance's files, as lossy text.
pub fn stored_bytes(instance: &Instance) -> String {
    let files = std::fs::read_dir(instance.folder().join("brevi-data")).unwrap();
    files
        .map(|file| String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).into_owned())
        .collect()
}

impl Site {
    /// The statistics at `path` once they have `total` visits, by people and bots together.
    #[track_caller]
    pub fn stats(&self, path: &str, total: u64) -> Value {
        brevi_testkit::wait_for("the clicks to show", || {
            let stats = self.api.get(path).json(200);
            (stats["clicks"].as_u64()? + stats["bots"].as_u64()? >= total).then_some(stats)
        })
    }

    #[track_caller]
    pub fn import(&self, file: impl AsRef<[u8]>) -> String {
        let outcome = self.instance.run_with_input(&["import", "-", "--clicks"], file.as_ref());
        assert_eq!(outcome.code, 0, "{outcome:?}");
        outcome.stdout
    }
}

pub const STATS: &str = "/api/v1/stats";

/// A breakdown as `value=clicks value=clicks`.
pub fn by(stats: &Value, dimension: &str) -> String {
    let shares = stats["by"][dimension].as_array().unwrap().iter();
    Vec::from_iter(shares.map(|share| format!("{}={}", text(share, "value"), share["clicks"]))).join(" ")
}

pub fn totals(stats: &Value) -> [u64; 3] {
    ["clicks", "visitors", "bots"].map(|name| stats[name].as_u64().unwrap())
}

/// The token of the last link in `text`.
#[track_caller]
pub fn token_in(text: &str) -> String {
    text.rsplit_once("#token=").expect(text).1.chars().take_while(char::is_ascii_alphanumeric).collect()
}

#[track_caller]
pub fn items(client: &Client, path: &str) -> Vec<Value> {
    client.get(path).json(200)["items"].as_array().unwrap().clone()
}

/// One field of each item of a list.
#[track_caller]
pub fn column(client: &Client, path: &str, field: &str) -> Vec<String> {
    items(client, path).iter().map(|item| text(item, field).to_owned()).collect()
}

/// The number after `name` in one of the server's files under `/proc`.
pub fn from_proc(site: &Site, file: &str, name: &str) -> u64 {
    let text = std::fs::read_to_string(format!("/proc/{}/{file}", site.server.pid())).unwrap();
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok()).unwrap()
}
