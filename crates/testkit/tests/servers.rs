//! The throwaway servers do what other tests count on.

use std::path::Path;

use brevi_testkit::{Postgres, Rabbit, Sentinel, Valkey, ValkeyCluster, wait_until};

fn is_running(pid: u32) -> bool {
    Path::new(&format!("/proc/{pid}")).exists()
}

#[test]
fn postgres_fails_over_and_the_old_primary_rejoins() {
    let mut old = Postgres::start();
    let new = old.synchronous_replica();
    old.run("CREATE TABLE kept AS SELECT 1 AS number");
    old.freeze();
    old.crash();
    new.promote();
    old.rejoin(&new);
    new.run("INSERT INTO kept VALUES (2)");
    for replica in [&old, &new.replica()] {
        wait_until("both rows", || replica.run("SELECT sum(number) FROM kept") == "3");
    }
}

#[test]
fn valkey_comes_back_with_what_it_last_saved() {
    for mut valkey in [Valkey::start(), Valkey::start_with_tls().0] {
        valkey.run(&["SET", "key", "old"]);
        valkey.run(&["SAVE"]);
        valkey.run(&["SET", "key", "new"]);
        valkey.crash();
        valkey.restart();
        assert_eq!(valkey.run(&["GET", "key"]), "old");
        let pid = valkey.pid();
        valkey.freeze();
        drop(valkey);
        assert!(!is_running(pid));
    }
}

#[test]
fn a_sentinel_promotes_the_replica() {
    let mut group = Sentinel::start();
    group.primary.crash();
    wait_until("the failover", || group.replica.run(&["ROLE"]).starts_with("master"));
}

#[test]
fn a_valkey_cluster_gives_a_key_to_one_node() {
    let cluster = ValkeyCluster::start();
    assert_eq!(cluster.nodes.iter().filter(|node| node.run(&["SET", "key", "value"]) == "OK").count(), 1);
}

#[test]
fn rabbit_keeps_a_confirmed_message_through_a_crash() {
    let mut rabbit = Rabbit::start();
    rabbit.bind("queue", "exchange", "#");
    rabbit.publish("queue", b"kept");
    rabbit.freeze();
    rabbit.thaw();
    assert_eq!(rabbit.depth("queue"), 1);
    rabbit.crash();
    rabbit.restart();
    assert_eq!(rabbit.take("queue"), [("queue".into(), b"kept".into())]);
    let pid = rabbit.pid();
    rabbit.freeze();
    drop(rabbit);
    assert!(!is_running(pid));
}
