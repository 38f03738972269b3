//! Reads back what is stored once the load has ended.

use std::collections::BTreeSet;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::check::{PROPAGATION, has_every_click, has_every_link};
use super::history::{Route, StoredLink};
use super::nodes::Nodes;
use super::recorder::{LINKS, Recorder};
use crate::wait_for;

/// The queues get `patience` to deliver links, and again to deliver clicks. What is missing then is for
/// the checker to name.
pub fn take(nodes: &mut Nodes, patience: Duration) {
    let recorder = nodes.recorder.clone();
    let deadline = recorder.now() + patience;
    loop {
        list_links(&recorder);
        // After this, the last edit too has to hold everywhere.
        nodes.watch(PROPAGATION);
        if has_every_link(&recorder.history()) || recorder.now() > deadline {
            break;
        }
    }
    recorder.history().audit.listed_at = recorder.now();
    visit_everything(&recorder);

    let deadline = recorder.now() + patience;
    loop {
        nodes.watch(PROPAGATION / 2);
        let meters = nodes.read_meters();
        let is_drained = meters.iter().all(|meter| meter.buffered + meter.spooled_batches == 0);
        recorder.history().audit.meters = meters;
        // Counts that still move could yet go past what was served.
        let is_still = !list_links(&recorder);
        if (is_drained && is_still && has_every_click(&recorder.history())) || recorder.now() > deadline {
            break;
        }
    }
}

fn visit_everything(recorder: &Recorder) {
    let slugs: BTreeSet<_> = recorder.history().writes.iter().map(|write| write.slug.clone()).collect();
    thread::scope(|scope| {
        for node in recorder.nodes() {
            let slugs = slugs.iter().filter(|slug| !slug.is_empty());
            scope.spawn(move || {
                for slug in slugs {
                    wait_for("a node to answer", || recorder.visit(Route::Node(node), slug).state);
                }
            });
        }
    });
}

/// True if the list differs from the last.
fn list_links(recorder: &Recorder) -> bool {
    let mut links = Vec::new();
    for (workspace, filter) in [(0, ""), (0, "&status=deleted"), (1, ""), (1, "&status=deleted")] {
        let (api, mut cursor) = (recorder.api(Route::Node(workspace), workspace), Some(String::new()));
        while let Some(from) = cursor {
            let path = format!("{LINKS}?limit=1000{filter}{from}");
            let page =
                wait_for("a page of links", || Some(api.get(&path)).filter(|reply| reply.status != 503))
                    .json(200);
            links.extend(page["items"].as_array().unwrap().iter().map(|link| stored(workspace, link)));
            cursor = page["next_cursor"].as_str().map(|next| format!("&cursor={next}"));
        }
    }
    let mut history = recorder.history();
    std::mem::replace(&mut history.audit.links, links) != history.audit.links
}

fn stored(workspace: usize, link: &Value) -> StoredLink {
    let [id, slug, url] = ["id", "slug", "url"].map(|field| link[field].as_str().unwrap().to_owned());
    let (is_disabled, is_deleted) = (link["disabled"] == true, link["status"] == "deleted");
    StoredLink { workspace, id, slug, url, is_disabled, is_deleted, clicks: link["clicks"].as_u64().unwrap() }
}
