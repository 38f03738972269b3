//! How writers take turns: by an advisory lock, which a frozen or cut-off holder must not keep.

use tokio_postgres::Client;
use tokio_postgres::error::SqlState;

use crate::Error;
use crate::connection::Purpose;

pub(super) struct Turn {
    begin: String,
    evict: String,
}

impl Turn {
    pub(super) fn new(lock: i64, purpose: Purpose) -> Self {
        let patience = if purpose == Purpose::Migrate { "0" } else { "11s" };
        Self {
            // The other settings keep a plan that was made for an empty table from scanning a full one,
            // and sync even where the server's default is not to.
            begin: format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED; \
                 SET LOCAL idle_in_transaction_session_timeout = '10s'; SET LOCAL lock_timeout = '{patience}'; \
                 SET LOCAL enable_seqscan = off; SET LOCAL jit = off; \
                 SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'; \
                 SELECT pg_advisory_xact_lock({lock})"
            ),
            // No timeout of the server's ends a session whose client stops in the middle of a statement.
            evict: format!(
                "ROLLBACK; SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid) \
                 WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = {lock} \
                 AND datname = current_database() AND wait_event_type = 'Client' \
                 AND state_change < now() - interval '10s'"
            ),
        }
    }

    /// Begins a transaction that holds the lock.
    pub(super) async fn take(&self, client: &Client) -> Result<(), Error> {
        match client.batch_execute(&self.begin).await {
            Err(error) if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => {
                client.batch_execute(&self.evict).await?;
                Ok(client.batch_execute(&self.begin).await?)
            }
            begun => Ok(begun?),
        }
    }
}
