//! A short run in which guarantees are broken on purpose, to show that the checker notices.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::StdRng;

use super::history::Route;
use super::nodes::Nodes;
use super::recorder::Change;
use super::workload::Workload;
use super::{History, audit};
use crate::{Instance, ReservedPort, Store};

/// Runs two nodes on plain PostgreSQL, and behind their backs removes an acknowledged link (guarantee 1),
/// changes a destination (3) and undoes a delete (4).
pub fn run_sabotaged(program: &Path) -> History {
    let places = ["all", "all"].map(|role| (role, ReservedPort::pick()));
    let mut nodes = Nodes::start(Instance::new(program, Store::postgres()), places.into(), None);
    let recorder = nodes.recorder.clone();
    recorder.history().services.insert(SocketAddr::from(([127, 0, 0, 1], nodes.instance.postgres().port)));
    let workload = Workload::start(&recorder, &mut StdRng::seed_from_u64(0));
    nodes.watch(Duration::from_secs(2));
    let steady = workload.finish();
    let [removed, repointed, deleted] = [0, 1, 2].map(|index| &steady[index].slug);
    assert!(recorder.change(Route::Node(0), &steady[2], Change::Delete).exchange.is_acknowledged());

    // No entry in the log tells of this, so only a node that starts afresh serves it.
    recorder.nodes().for_each(|node| nodes.stop(node));
    nodes.instance.postgres().run(&format!(
        "DELETE FROM slugs WHERE slug = '{removed}';
         DELETE FROM links WHERE slug = '{removed}';
         UPDATE links SET url = 'https://example.com/sabotaged' WHERE slug = '{repointed}';
         UPDATE links SET deleted_at = NULL WHERE slug = '{deleted}'"
    ));
    recorder.nodes().for_each(|node| nodes.launch(node));
    audit::take(&mut nodes, Duration::from_secs(1));
    nodes.finish()
}
