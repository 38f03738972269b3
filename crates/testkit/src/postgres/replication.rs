//! Streaming replicas, and failing over to one.

use std::fs;

use super::Postgres;
use crate::process::output;
use crate::wait_until;

const SYNCHRONOUS: &str = "synchronous";

impl Postgres {
    /// A streaming replica that commits do not wait for.
    pub fn replica(&self) -> Self {
        let mut replica = Self::without_data();
        replica.follow(self, "asynchronous");
        replica
    }

    /// From now on, a commit here waits until that replica has it on disk.
    pub fn synchronous_replica(&self) -> Self {
        let mut replica = Self::without_data();
        replica.rejoin(self);
        replica
    }

    /// Makes this replica a primary, whose commits wait for nobody until a server rejoins it.
    pub fn promote(&self) {
        // `pg_promote()` is a query, whose snapshot can block the very replay that it waits for.
        output(self.program("pg_ctl").args(["promote", "-D", "data", "--wait"]));
    }

    /// Throws its data away, and becomes the synchronous replica of `primary` on the port that it had.
    pub fn rejoin(&mut self, primary: &Self) {
        self.follow(primary, SYNCHRONOUS);
        primary.set("synchronous_standby_names", SYNCHRONOUS);
        wait_until("replication to be synchronous", || {
            primary.run("SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'") != "0"
        });
    }

    fn follow(&mut self, primary: &Self, name: &str) {
        self.crash();
        let _ = fs::remove_dir_all(self.folder.path().join("data"));
        // Else a checkpoint could remove what a replica that is away has yet to fetch.
        primary.set("wal_keep_size", "1GB");
        let options = ["-D", "data", "--checkpoint=fast", "--no-sync", "--no-manifest", "-d", &primary.url()];
        output(self.program("pg_basebackup").args(options));
        self.write("standby.signal", "");
        let settings = format!(
            "primary_conninfo = 'host=127.0.0.1 port={} user=brevi application_name={name}'\n\
             wal_retrieve_retry_interval = '200ms'\n\
             wal_keep_size = '1GB'\n",
            primary.port
        );
        self.write("postgresql.auto.conf", &settings);
        self.restart();
        wait_until("the replica to stream", || {
            self.run("SELECT status FROM pg_stat_wal_receiver") == "streaming"
        });
    }

    fn set(&self, setting: &str, value: &str) {
        self.run(&format!("ALTER SYSTEM SET {setting} = '{value}'"));
        self.run("SELECT pg_reload_conf()");
    }
}
