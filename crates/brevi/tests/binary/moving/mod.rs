//! Moving in from elsewhere, moving out, and the APIs of other shorteners.

mod cutover;
mod exports;
mod peers;
mod sheets;
mod shlink;
mod uploads;
mod yourls;

use brevi_testkit::{Outcome, Store, on_both_stores, wait_for};
use serde_json::{Value, json};

use crate::site::*;

fn site(store: Store) -> Site {
    Site::of(instance(store).with("BREVI_BASE_URL", "https://s.example.com"))
}

impl Site {
    fn bring(&self, file: impl AsRef<[u8]>, options: &[&str]) -> Outcome {
        self.instance.run_with_input(&[&["import", "-"], options].concat(), file.as_ref())
    }

    /// The workspace's links, oldest first.
    fn links(&self) -> Vec<Value> {
        items(&self.api, &format!("{LINKS}?limit=1000")).into_iter().rev().collect()
    }

    #[track_caller]
    fn link(&self, slug: &str) -> Value {
        items(&self.api, &format!("{LINKS}?slug={}", escape(slug))).pop().expect(slug)
    }

    /// Waits until the server, which learns of an import from the log, redirects so.
    #[track_caller]
    fn leads(&self, address: &str, url: &str) {
        let (host, path) = address.split_at(address.find('/').unwrap());
        let visitor = self.visitor.with("host", if host.is_empty() { "s.example.com" } else { host });
        wait_for(address, || (visitor.send("HEAD", path, "").header("location") == url).then_some(()));
    }

    fn all_clicks(&self, query: &str) -> u64 {
        let [people, _, bots] = totals(&self.stats(&format!("{STATS}?{query}"), 0));
        people + bots
    }
}

/// The exit status, and the links that were added, there already, updated, differing and refused.
#[track_caller]
fn counts(outcome: &Outcome) -> (i32, Vec<u64>) {
    let line = outcome.stdout.lines().nth(1).unwrap_or_else(|| panic!("{outcome:?}"));
    (outcome.code, line.split(' ').filter_map(|word| word.parse().ok()).collect())
}
