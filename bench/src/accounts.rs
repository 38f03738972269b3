//! Logins, key checks and the admins' lists, on an instance with 100,000 users.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};
use brevi_engine::{Config, Engine, KeyRequest, NewLink, Provision, Storage};
use brevi_engine::{Credentials, Origin, Purpose};
use futures_util::future::try_join_all;
use serde_json::json;

use crate::Options;
use crate::load::{self, Workload};
use crate::rounds::{describe, milliseconds};
use crate::site::Site;
use crate::traffic::destination;

const USERS: usize = 100_000;
const LINKS_EACH: usize = 10;
const PASSWORD: &str = "correct horse battery";

/// The cheapest call, with each of the tokens in turn.
struct Calls<'a> {
    tokens: &'a [String],
    made: usize,
}

impl Workload for Calls<'_> {
    fn request(&mut self, out: &mut Vec<u8>) -> Option<usize> {
        self.made += 1;
        let token = &self.tokens[self.made * 7919 % self.tokens.len()];
        write!(
            out,
            "GET /api/v1/workspace HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n"
        )
        .ok()
        .map(|()| 0)
    }

    fn is_right(&self, _: usize, head: &[u8]) -> bool {
        head.starts_with(b"HTTP/1.1 200")
    }
}

/// Makes the users and their links through the engine, since no route makes accounts in bulk. Returns their keys.
async fn seed(site: &Site) -> Result<Vec<String>> {
    let storage = match &site.instance.store.postgres {
        Some(server) => Storage::Postgres(server.url().parse().ok().context("a bad URL")?),
        None => Storage::Folder(site.instance.folder().join("brevi-data")),
    };
    let engine =
        Engine::open(Config::new(storage, "http://localhost".parse().map_err(anyhow::Error::msg)?)).await?;
    let (operator, mut keys) = (engine.operator("default").await?, Vec::new());
    let make = async |number: usize| {
        let (email, key) = (
            format!("user{number}@example.com"),
            KeyRequest { name: "bench".into(), scopes: None, expires_at: None, timed_signatures: None },
        );
        let key = engine
            .provision(&operator, Provision { email, role: None, plan: None, workspace: None, key })
            .await?
            .key;
        let caller = engine
            .authenticate(Credentials::Bearer(&key), None, Purpose::Change, Origin::new(0, None, b"", None))
            .await?;
        let link =
            |index| Ok(NewLink { url: destination(number * LINKS_EACH + index), ..NewLink::default() });
        engine.create_links(&caller, (0..LINKS_EACH).map(link).collect()).await.map(|_| key)
    };
    for first in (0..USERS).step_by(500) {
        keys.extend(try_join_all((first..first + 500).map(&make)).await?);
    }
    Ok(engine.stop().await.map(|()| keys)?)
}

pub fn run(options: &Options) -> Result<()> {
    let mut site = Site::start(options)?;
    site.server.stop();
    let keys = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(seed(&site))?;
    site.server = crate::machine::on_server_core(|| site.instance.serve());
    let (api, visitor, email) = (site.api(), site.server.visitor(), "user123@example.com");
    let link = site.instance.output(&["user", "reset", "--email", email]);
    visitor.post(
        "/api/v1/auth/reset/confirm",
        &json!({"token": link.split_once('=').context("no token")?.1, "password": PASSWORD}),
    );
    let log_in =
        |email: &str| visitor.post("/api/v1/auth/login", &json!({"email": email, "password": PASSWORD}));
    println!("{:9.2} ms  a login", milliseconds(21, || assert_eq!(log_in(email).status, 200)));
    let mut strangers = (0..).map(|number| format!("nobody{number}@example.com"));
    let time = milliseconds(15, || assert_eq!(log_in(&strangers.next().unwrap_or_default()).status, 401));
    println!("{time:9.2} ms  a login to no account");

    let jwt = log_in(email).json(200)["token"].as_str().context("no token")?.to_owned();
    for (what, tokens) in [("one key", &keys[..1]), ("one JWT", &[jwt]), ("another key each time", &keys)] {
        let mut calls = Calls { tokens, made: 0 };
        println!(
            "{}  reading the workspace with {what}",
            describe(&load::run(site.server.address, &mut calls, Duration::from_secs(5))?)
        );
    }
    for path in [
        "totals",
        "users",
        "users?limit=1000",
        "users?q=user123@",
        "users?q=nobody",
        "users?role=admin",
        "users?banned=true",
        "users?plan=free",
        "users/user123@example.com",
        "workspaces",
        "workspaces?q=nothing",
        "links",
        "links?limit=1000",
        "links?created_by=user123@example.com",
        "links?q=pricing",
        "links?q=nothing-has-this",
        "links?url=example.com/nothing",
        "links?status=deleted",
        "audit",
        "audit?limit=1000",
        "audit?actor=user123@example.com",
        "audit?user=user123@example.com",
        "audit?kind=auth.failed",
        "audit?kind=key.created&workspace=wsp_0000000000000002",
        "code-pool",
    ] {
        let time = milliseconds(9, || assert_eq!(api.get(&format!("/api/v1/admin/{path}")).status, 200));
        println!("{time:9.2} ms  GET /api/v1/admin/{path}");
    }
    let user = |number: usize| format!("/api/v1/admin/users/user{number}@example.com");
    let mut numbers = 1000..;
    for (what, method, body) in [
        ("a ban", "PATCH", r#"{"banned": true}"#),
        ("a new plan", "PATCH", r#"{"plan": "premium"}"#),
        ("erasing a user", "DELETE", ""),
    ] {
        let time = milliseconds(9, || {
            assert!(api.send(method, &user(numbers.next().unwrap_or_default()), body).status < 300)
        });
        println!("{time:9.2} ms  {what}");
    }
    Ok(())
}
