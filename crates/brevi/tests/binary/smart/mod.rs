//! Domains, aliases, rules, and all else that makes a link more than a redirect.

mod aliases;
mod bulk;
mod domains;
mod gates;
mod previews;
mod qr;
mod query;
mod rules;

use brevi_testkit::{Client, Reply, Store, on_both_stores, wait_until};
use serde_json::{Value, json};

use crate::site::*;

const DOMAINS: &str = "/api/v1/domains";
const BOT: &str = "facebookexternalhit/1.1";

fn to(name: &str) -> String {
    format!("https://example.com/{name}")
}

fn lands(reply: Reply) -> (u16, String) {
    (reply.status, reply.header("location").to_owned())
}

impl Site {
    #[track_caller]
    fn domain(&self, host: &str) -> Value {
        self.api.post(DOMAINS, &json!({"host": host})).json(201)
    }

    #[track_caller]
    pub fn visit_at(&self, host: &str, path: &str) -> (u16, String) {
        lands(self.visitor.with("host", host).get(path))
    }

    fn visitor_as(&self, agent: &str) -> Client {
        self.visitor.with("user-agent", agent)
    }
}
