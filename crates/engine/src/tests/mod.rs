//! Tests that need the clock in hand.

mod lifetimes;

use brevi_testkit::Store;

use crate::{Clock, Config, Engine, KeyRequest, Provision, Storage};

pub(crate) fn run(test: impl Future<Output = ()>) {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(test);
}

pub(crate) fn config(store: &Store, clock: &Clock) -> Config {
    let storage = match &store.postgres {
        Some(server) => Storage::Postgres(server.url().parse().unwrap()),
        None => Storage::Folder(store.folder.path().into()),
    };
    Config { clock: clock.clone(), ..Config::new(storage, "https://s.example.com".parse().unwrap()) }
}

/// The key of a new user, whose workspace is `name`.
pub(crate) async fn key(engine: &std::sync::Arc<Engine>, name: &str, plan: &str) -> String {
    let key = KeyRequest { name: name.into(), scopes: None, expires_at: None, timed_signatures: None };
    let request = Provision {
        email: format!("{name}@example.com"),
        role: None,
        plan: Some(plan.into()),
        workspace: None,
        key,
    };
    engine.provision(&engine.operator("default").await.unwrap(), request).await.unwrap().key
}
