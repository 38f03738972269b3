-- Every click, in batches (see clicks/batch.rs). Positions follow commit order.
CREATE TABLE click_journal (
    position INTEGER PRIMARY KEY,
    clicks INTEGER NOT NULL,
    written_at INTEGER NOT NULL,
    batch BLOB NOT NULL
);

-- The runs of batch numbers that have been stored, for each start of each process.
CREATE TABLE click_receipts (
    source INTEGER NOT NULL,
    first_number INTEGER NOT NULL,
    last_number INTEGER NOT NULL,
    PRIMARY KEY (source, first_number)
) WITHOUT ROWID;

-- How much of the journal is in link_clicks (see clicks/fold.rs).
CREATE TABLE click_fold (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    done INTEGER NOT NULL,
    goal INTEGER NOT NULL,
    next_link_id INTEGER NOT NULL
);
INSERT INTO click_fold VALUES (1, 0, 0, 0);

CREATE TABLE link_clicks (
    link_id INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    clicks INTEGER NOT NULL,
    last_click_at INTEGER NOT NULL
);
CREATE INDEX link_clicks_by_rank ON link_clicks (workspace_id, clicks, link_id);
