-- Days count from 1970-01-01, UTC. The formats of the blobs are in clicks/format.

-- The newest clicks, in batches. Positions follow commit order.
CREATE TABLE click_journal (
    position INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,
    number INTEGER NOT NULL,
    clicks INTEGER NOT NULL,
    written_at INTEGER NOT NULL,
    batch BLOB NOT NULL
);

-- The ranges of batch numbers that have been stored, for each start of each process.
CREATE TABLE click_receipts (
    source INTEGER NOT NULL,
    first_number INTEGER NOT NULL,
    last_number INTEGER NOT NULL,
    PRIMARY KEY (source, first_number)
) WITHOUT ROWID;

-- Described in erasure.rs.
CREATE TABLE late_batches (
    made_at INTEGER PRIMARY KEY
);

-- The journal position through which clicks are in runs and counts, and through which workers have claimed it.
CREATE TABLE click_fold (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    done INTEGER NOT NULL,
    claimed INTEGER NOT NULL,
    claims_end_at INTEGER NOT NULL
);
INSERT INTO click_fold VALUES (1, 0, 0, 0);

-- A run counts in statistics while `job_id` is null. If its job is gone, it is waiting to be deleted.
CREATE TABLE click_runs (
    id INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    records INTEGER NOT NULL,
    stage INTEGER NOT NULL,
    made_at INTEGER NOT NULL,
    job_id INTEGER
);
CREATE INDEX click_runs_by_day ON click_runs (workspace_id, day);
CREATE INDEX click_runs_by_stage ON click_runs (stage, day) WHERE job_id IS NULL;
CREATE INDEX click_runs_by_job ON click_runs (job_id) WHERE job_id IS NOT NULL;

CREATE TABLE click_summaries (
    run_id INTEGER PRIMARY KEY,
    names BLOB NOT NULL,
    totals BLOB NOT NULL
);

CREATE TABLE click_segments (
    run_id INTEGER NOT NULL,
    last_link_id INTEGER NOT NULL,
    last_visitor INTEGER NOT NULL,
    number INTEGER NOT NULL,
    first_link_id INTEGER NOT NULL,
    totals BLOB,
    clicks BLOB NOT NULL,
    PRIMARY KEY (run_id, last_link_id, last_visitor, number)
)
-- postgres: PARTITION BY HASH (run_id)
;

-- A job with a day is the only one that may replace that day's runs.
CREATE TABLE click_jobs (
    id INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    day INTEGER,
    expires_at INTEGER NOT NULL,
    UNIQUE (workspace_id, day)
);

-- The all-time counts of the links after the row before, through `last_link_id`.
CREATE TABLE click_counts (
    workspace_id INTEGER NOT NULL,
    last_link_id INTEGER NOT NULL,
    counts BLOB NOT NULL,
    PRIMARY KEY (workspace_id, last_link_id)
);

CREATE TABLE visitor_salts (
    day INTEGER PRIMARY KEY,
    salt BLOB NOT NULL
);

CREATE TABLE unknown_slugs (
    slug TEXT NOT NULL,
    domain_id INTEGER NOT NULL,
    requests INTEGER NOT NULL,
    last_request_at INTEGER NOT NULL,
    PRIMARY KEY (slug, domain_id)
) WITHOUT ROWID;

-- Unlogged, the salts reach no replica, WAL archive or base backup.
-- postgres: ALTER TABLE visitor_salts SET UNLOGGED;
-- These are packed already, so compressing them would only cost time.
-- postgres: ALTER TABLE click_journal ALTER batch SET STORAGE EXTERNAL;
-- postgres: ALTER TABLE click_summaries ALTER names SET STORAGE EXTERNAL, ALTER totals SET STORAGE EXTERNAL;
-- postgres: ALTER TABLE click_segments ALTER totals SET STORAGE EXTERNAL, ALTER clicks SET STORAGE EXTERNAL;
-- postgres: ALTER TABLE click_counts ALTER counts SET STORAGE EXTERNAL;
-- Every statement names a run, and so reads one partition. Each is vacuumed by itself.
-- postgres: DO $$ BEGIN FOR part IN 0..15 LOOP EXECUTE format(
-- postgres:     'CREATE TABLE click_segments_%s PARTITION OF click_segments FOR VALUES WITH (MODULUS 16, REMAINDER %s)', part, part
-- postgres: ); END LOOP; END $$;
