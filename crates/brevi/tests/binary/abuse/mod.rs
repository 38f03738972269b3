//! Screening, reports and anonymous links. Feeds and outside services are stand-ins on loopback.

mod anonymous;
mod feeds;
mod lists;
mod reports;
mod services;

use brevi_testkit::{Asked, Client, Page, Store, Website, on_both_stores, wait_until};
use serde_json::{Value, json};

use crate::site::*;

const SCREENING: &str = "/api/v1/admin/screening";
const ENTRIES: &str = "/api/v1/admin/screening/entries";

impl Site {
    /// Returns the entry's path.
    #[track_caller]
    pub fn enter(&self, action: &str, subject: &str, value: &str) -> String {
        let reply = self.api.post(ENTRIES, &json!({"subject": subject, "action": action, "values": [value]}));
        format!("{ENTRIES}/{}", text(&reply.json(200)["items"][0], "id"))
    }

    #[track_caller]
    fn remove(&self, entry: &str) {
        assert_eq!(self.api.send("DELETE", entry, "").status, 204);
    }

    #[track_caller]
    fn rule(&self, link: &Value, ruling: &str) -> Value {
        self.api
            .post(&format!("/api/v1/admin/links/{}/ruling", text(link, "id")), &json!({"ruling": ruling}))
            .json(200)
    }

    #[track_caller]
    fn to(&self, url: &str) -> Value {
        self.create(json!({"url": url, "reuse": false}))
    }

    #[track_caller]
    fn refuses(&self, url: &str) -> bool {
        let reply = self.api.post(LINKS, &json!({"url": url, "reuse": false}));
        reply.status != 201 && reply.refusal(400, "DESTINATION_BLOCKED").0 == "url"
    }

    #[track_caller]
    fn wait_for_status(&self, link: &Value, status: u16) {
        wait_until(&format!("{} to give {status}", link["url"]), || self.follow(link).0 == status);
    }
}

fn slug(link: &Value) -> String {
    format!("/{}", text(link, "slug"))
}

fn from(client: &Client, address: &str) -> Client {
    client.with("x-forwarded-for", address)
}

fn page(status: u16, body: impl Into<Vec<u8>>) -> Page {
    Page::new(status, std::io::Cursor::new(body.into()))
}
