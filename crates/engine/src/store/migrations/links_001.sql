-- Times are microseconds since 1970 and flags are 0 or 1. The tables that grow with links have no
-- foreign keys: one writer at a time keeps them whole, and a check on each row would slow every create.

-- `last_link_id` is the highest that has been set aside for deferred links. `lists_token` is new with each
-- change to what screening goes by, and `scanned_token` is the last that every link was screened against.
CREATE TABLE instance (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    secret TEXT NOT NULL,
    code_alphabet TEXT NOT NULL,
    code_length INTEGER NOT NULL,
    signup INTEGER NOT NULL DEFAULT 0,
    anonymous INTEGER NOT NULL DEFAULT 0,
    lists_token INTEGER NOT NULL DEFAULT 0,
    scanned_token INTEGER NOT NULL DEFAULT 0,
    last_link_id INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL
);

-- Described in encryption/rotation.rs.
CREATE TABLE encryption_keys (
    id TEXT PRIMARY KEY,
    seen_at INTEGER NOT NULL
);

-- `limits` is JSON.
CREATE TABLE plans (
    name TEXT PRIMARY KEY,
    limits TEXT NOT NULL
);

-- One that has been erased has no name. `links` counts those that are not deleted. While
-- `plan_changes` is above 0, there may be expiries to lift. `checks_due_at` is null while checks are off.
CREATE TABLE workspaces (
    id INTEGER PRIMARY KEY,
    name TEXT UNIQUE,
    sponsor_id INTEGER,
    links INTEGER NOT NULL DEFAULT 0,
    plan_changes INTEGER NOT NULL DEFAULT 0,
    reminded_at INTEGER,
    fetch_titles INTEGER NOT NULL DEFAULT 0,
    checks_due_at INTEGER,
    breakages_told_at INTEGER,
    created_at INTEGER NOT NULL
);
CREATE INDEX workspaces_by_sponsor ON workspaces (sponsor_id);
CREATE INDEX workspaces_checked ON workspaces (checks_due_at) WHERE checks_due_at IS NOT NULL;
CREATE INDEX workspaces_replanned ON workspaces (id) WHERE plan_changes > 0;

-- TOTP is on once `totp_step` is set.
CREATE TABLE users (
    id INTEGER PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    plan TEXT NOT NULL REFERENCES plans,
    home_workspace_id INTEGER NOT NULL REFERENCES workspaces,
    created_at INTEGER NOT NULL,
    last_login_at INTEGER,
    banned_at INTEGER,
    totp_step INTEGER,
    totp_secret TEXT,
    password_hash TEXT
);
CREATE INDEX users_by_role ON users (role, id);
CREATE INDEX users_banned ON users (id) WHERE banned_at IS NOT NULL;

CREATE TABLE members (
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    user_id INTEGER NOT NULL REFERENCES users,
    role TEXT NOT NULL,
    PRIMARY KEY (workspace_id, user_id)
) WITHOUT ROWID;
CREATE INDEX members_by_user ON members (user_id);

-- Each `hash` below is that of a random secret, which is not stored.
CREATE TABLE api_keys (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    name TEXT NOT NULL,
    hint TEXT NOT NULL,
    user_id INTEGER NOT NULL REFERENCES users,
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    scopes TEXT NOT NULL,
    made_by INTEGER,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    last_used_at INTEGER,
    token TEXT
);
CREATE INDEX api_keys_by_user ON api_keys (user_id, id);
CREATE INDEX api_keys_with_token ON api_keys (id) WHERE token IS NOT NULL;

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    user_id INTEGER NOT NULL REFERENCES users,
    address TEXT,
    agent TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    last_used_at INTEGER
);
CREATE INDEX sessions_by_user ON sessions (user_id, id);
CREATE INDEX sessions_by_age ON sessions (expires_at);

CREATE TABLE tickets (
    hash BLOB PRIMARY KEY,
    purpose TEXT NOT NULL,
    user_id INTEGER,
    email TEXT NOT NULL,
    password_hash TEXT,
    expires_at INTEGER NOT NULL
);
CREATE INDEX tickets_by_email ON tickets (email);

-- `role` and `plan` are set where it may make an account.
CREATE TABLE invitations (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    email TEXT NOT NULL,
    workspace_id INTEGER REFERENCES workspaces,
    member_role TEXT,
    role TEXT,
    plan TEXT REFERENCES plans,
    invited_by INTEGER,
    expires_at INTEGER NOT NULL
);
CREATE INDEX invitations_by_email ON invitations (email);

CREATE TABLE recovery_codes (
    user_id INTEGER NOT NULL REFERENCES users,
    hash BLOB NOT NULL,
    PRIMARY KEY (user_id, hash)
) WITHOUT ROWID;

CREATE TABLE identities (
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    user_id INTEGER NOT NULL REFERENCES users,
    PRIMARY KEY (issuer, subject)
) WITHOUT ROWID;

CREATE TABLE signing_keys (
    id INTEGER PRIMARY KEY,
    secret TEXT NOT NULL,
    retired_at INTEGER
);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    recipient TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    subject TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX outbox_by_turn ON outbox (due_at);

CREATE TABLE notices (
    id INTEGER PRIMARY KEY,
    user_id INTEGER NOT NULL REFERENCES users,
    topic TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    subject TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX notices_by_user ON notices (user_id, id);
CREATE INDEX notices_by_age ON notices (created_at);

-- The main domain has no host, since it follows the base URL, and no workspace, since all share it.
-- A host has any number of pending claims, and at most one other row, which is never deleted.
CREATE TABLE domains (
    id INTEGER PRIMARY KEY,
    host TEXT,
    workspace_id INTEGER REFERENCES workspaces,
    status TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    root_url TEXT,
    not_found_url TEXT
);
CREATE UNIQUE INDEX domains_held ON domains (host) WHERE status <> 'pending';
CREATE INDEX domains_by_workspace ON domains (workspace_id, host);

CREATE TABLE utm_presets (
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    name TEXT NOT NULL,
    parameters TEXT NOT NULL,
    PRIMARY KEY (workspace_id, name)
);

-- `lease` is random, and tells a process whether the block is still the one that it took. A
-- `deferred` block is for links that are answered before they are stored.
CREATE TABLE code_blocks (
    block INTEGER PRIMARY KEY,
    lease INTEGER NOT NULL,
    node TEXT NOT NULL,
    deferred INTEGER NOT NULL,
    used INTEGER NOT NULL,
    leased_at INTEGER NOT NULL
);

-- Long columns come last, so that SQLite reads the others without following overflow pages.
-- `position` is that of the link's last entry in the change log. `names` is null for a single slug on
-- the main domain, and `options` for a link that has none. `spent` counts visits against `max_clicks`.
-- `ruling` is the flag that an admin gave it, and `flag` the worst of that and of what the lists say.
CREATE TABLE links (
    id INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    slug TEXT NOT NULL,
    custom_slug INTEGER NOT NULL,
    created_by INTEGER,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    deleted_at INTEGER,
    version INTEGER NOT NULL,
    reuse INTEGER NOT NULL,
    permanent INTEGER NOT NULL,
    disabled INTEGER NOT NULL,
    starts_at INTEGER,
    expires_at INTEGER,
    expiry_imposed INTEGER NOT NULL,
    max_clicks INTEGER,
    spent INTEGER NOT NULL,
    position INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    reusable INTEGER NOT NULL,
    verify INTEGER NOT NULL,
    title_fetched INTEGER NOT NULL,
    broken_at INTEGER,
    broken_reason TEXT,
    flag TEXT,
    flag_source TEXT,
    ruling TEXT,
    names TEXT,
    title TEXT,
    url TEXT NOT NULL,
    options TEXT,
    tags TEXT,
    notes TEXT,
    metadata TEXT
);
CREATE INDEX links_by_workspace ON links (workspace_id, id);
CREATE INDEX links_by_date ON links (workspace_id, created_at, id) WHERE deleted_at IS NULL;
CREATE INDEX links_by_fingerprint ON links (fingerprint, reusable);
CREATE INDEX links_by_creator ON links (workspace_id, created_by, id);
CREATE INDEX links_broken ON links (workspace_id, id) WHERE broken_at IS NOT NULL;
CREATE INDEX links_flagged ON links (id) WHERE flag IS NOT NULL;
CREATE INDEX links_deleted ON links (workspace_id, id) WHERE deleted_at IS NOT NULL;
CREATE INDEX links_disabled ON links (workspace_id, id) WHERE disabled = 1;
CREATE INDEX links_limited ON links (workspace_id, id) WHERE max_clicks IS NOT NULL;
CREATE INDEX links_named ON links (workspace_id, id) WHERE names IS NOT NULL;
CREATE INDEX links_starting ON links (workspace_id, id) WHERE starts_at IS NOT NULL;
CREATE INDEX links_expiring ON links (workspace_id, id) WHERE expires_at IS NOT NULL;

-- A row is never removed and never changes workspace, though it may name no link any more.
-- `slug_key` is described in slugs/table.rs.
-- `folded` is set for custom slugs only. No key starts with the domain, or SQLite would scan by it.
CREATE TABLE slugs (
    domain_id INTEGER NOT NULL,
    slug_key BLOB NOT NULL,
    slug TEXT NOT NULL,
    folded TEXT,
    workspace_id INTEGER NOT NULL,
    link_id INTEGER NOT NULL,
    PRIMARY KEY (slug_key, domain_id)
) WITHOUT ROWID;
CREATE INDEX slugs_by_folded ON slugs (folded, domain_id) WHERE folded IS NOT NULL;

CREATE TABLE link_tags (
    workspace_id INTEGER NOT NULL,
    tag TEXT NOT NULL,
    link_id INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, tag, link_id)
) WITHOUT ROWID;

-- Described in links/search.rs.
CREATE TABLE search_blocks (
    workspace_id INTEGER NOT NULL,
    first_link_id INTEGER NOT NULL,
    links INTEGER NOT NULL,
    grams BLOB NOT NULL,
    PRIMARY KEY (workspace_id, first_link_id)
);

-- Described in stats/allowance.rs. Times are in seconds here, as those of clicks are.
CREATE TABLE withheld_spans (
    sponsor_id INTEGER NOT NULL,
    allowance INTEGER NOT NULL,
    starts_at INTEGER NOT NULL,
    ends_at INTEGER NOT NULL,
    PRIMARY KEY (sponsor_id, allowance, starts_at)
) WITHOUT ROWID;

CREATE TABLE link_shares (
    link_id INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL
);

CREATE TABLE expiry_reminders (
    link_id INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    due_at INTEGER NOT NULL
);
CREATE INDEX expiry_reminders_by_turn ON expiry_reminders (due_at);
CREATE INDEX expiry_reminders_by_workspace ON expiry_reminders (workspace_id, due_at);

-- Expiries that have yet to be logged.
CREATE TABLE lapses (
    link_id INTEGER PRIMARY KEY,
    due_at INTEGER NOT NULL
);
CREATE INDEX lapses_by_turn ON lapses (due_at);

-- Described in transfer/history.rs.
CREATE TABLE imported_totals (
    link_id INTEGER NOT NULL,
    up_to INTEGER NOT NULL,
    dated_at INTEGER NOT NULL,
    PRIMARY KEY (link_id, up_to)
) WITHOUT ROWID;

CREATE TABLE imported_logs (
    link_id INTEGER PRIMARY KEY,
    clicks INTEGER NOT NULL
);

CREATE TABLE imports (
    id INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    state TEXT NOT NULL,
    dry_run INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    seen_at INTEGER NOT NULL,
    outcome TEXT NOT NULL
);

-- Titles to fetch and destinations to check.
CREATE TABLE link_fetches (
    link_id INTEGER NOT NULL,
    purpose TEXT NOT NULL,
    workspace_id INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    PRIMARY KEY (link_id, purpose)
) WITHOUT ROWID;
CREATE INDEX link_fetches_by_turn ON link_fetches (workspace_id, due_at);

CREATE TABLE untold_breakages (
    link_id INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL
);
CREATE INDEX untold_breakages_by_workspace ON untold_breakages (workspace_id, link_id);

-- `events` is JSON. The positions are how far it has read the change log and, if it takes clicks, the journal.
CREATE TABLE webhooks (
    id INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    created_at INTEGER NOT NULL,
    enabled INTEGER NOT NULL DEFAULT 0,
    change_position INTEGER NOT NULL DEFAULT 0,
    click_position INTEGER,
    skipped_clicks INTEGER NOT NULL DEFAULT 0,
    delivered_at INTEGER,
    paused_until INTEGER NOT NULL DEFAULT 0,
    disabled_reason TEXT,
    events TEXT NOT NULL DEFAULT '[]',
    secret TEXT NOT NULL,
    url TEXT NOT NULL DEFAULT ''
);
CREATE INDEX webhooks_by_workspace ON webhooks (workspace_id);

-- The outbox and the log in one. `due_at` is null once it is delivered or given up. `failures` starts anew at a replay.
CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY,
    webhook_id INTEGER NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    event TEXT NOT NULL,
    link_id INTEGER,
    created_at INTEGER NOT NULL,
    due_at INTEGER,
    tried_at INTEGER,
    attempts INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    status INTEGER,
    error TEXT,
    body TEXT NOT NULL
);
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, id);
CREATE INDEX deliveries_by_turn ON deliveries (webhook_id, due_at, id);
CREATE INDEX deliveries_by_link ON deliveries (link_id);
CREATE INDEX deliveries_by_age ON deliveries (created_at);

-- `key` is a user's id, or else the keyed hash by which abuse/lists.rs knows the value.
CREATE TABLE list_entries (
    id INTEGER PRIMARY KEY,
    subject TEXT NOT NULL,
    key INTEGER NOT NULL,
    action TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    value TEXT NOT NULL,
    note TEXT NOT NULL
);
CREATE UNIQUE INDEX list_entries_by_key ON list_entries (key, subject);

-- `id` is a hash of the path or URL, which may hold a secret. `digest` is that of the last good list.
CREATE TABLE feeds (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    checked_at INTEGER NOT NULL,
    loaded_at INTEGER,
    entries INTEGER NOT NULL DEFAULT 0,
    skipped INTEGER NOT NULL DEFAULT 0,
    digest INTEGER,
    stamp TEXT,
    error TEXT
);

-- Eight bytes each, little-endian.
CREATE TABLE feed_keys (
    feed_id INTEGER PRIMARY KEY REFERENCES feeds ON DELETE CASCADE,
    keys BLOB NOT NULL
);

-- `requests` were made on `day`, which counts from 1970.
CREATE TABLE services (
    name TEXT PRIMARY KEY,
    day INTEGER NOT NULL DEFAULT 0,
    requests INTEGER NOT NULL DEFAULT 0,
    paused_until INTEGER NOT NULL DEFAULT 0,
    error TEXT
);
INSERT INTO services (name) VALUES ('safe_browsing'), ('virustotal');

-- Described in abuse/services/rounds.rs.
CREATE TABLE service_walks (
    service TEXT NOT NULL,
    walk TEXT NOT NULL,
    place INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    PRIMARY KEY (service, walk)
);

-- What a service said of a URL. `level` is null if it had nothing against it.
CREATE TABLE findings (
    key INTEGER NOT NULL,
    service TEXT NOT NULL,
    level TEXT,
    due_at INTEGER NOT NULL,
    lapses_at INTEGER NOT NULL,
    PRIMARY KEY (key, service)
) WITHOUT ROWID;
CREATE INDEX findings_by_age ON findings (lapses_at);

-- Only open ones are kept.
CREATE TABLE reports (
    id INTEGER PRIMARY KEY,
    link_id INTEGER NOT NULL,
    reason TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    note TEXT NOT NULL
);
CREATE INDEX reports_by_link ON reports (link_id, id);

CREATE TABLE spent_captchas (
    hash BLOB PRIMARY KEY,
    expires_at INTEGER NOT NULL
);

-- `token` and `answer` are those of the challenge under way. `directory` is that of the last order.
CREATE TABLE certificates (
    id INTEGER PRIMARY KEY,
    host TEXT NOT NULL UNIQUE,
    due_at INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    stored_at INTEGER,
    ends_at INTEGER,
    directory TEXT,
    token TEXT,
    answer TEXT,
    error TEXT,
    private_key TEXT,
    chain TEXT
);
CREATE INDEX certificates_by_token ON certificates (token);

CREATE TABLE acme_accounts (
    id INTEGER PRIMARY KEY,
    directory TEXT NOT NULL,
    credentials TEXT NOT NULL
);

-- Which process runs the periodic jobs.
CREATE TABLE upkeep_lease (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    holder INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
);
INSERT INTO upkeep_lease VALUES (1, 0, 0);

-- How far the change log has been published as events. It has no row until there is a broker.
CREATE TABLE event_cursor (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    position INTEGER NOT NULL
);

-- Positions follow commit order, with no gaps. `token` is random. `user_id` is who it happened to.
CREATE TABLE changes (
    position INTEGER PRIMARY KEY,
    token INTEGER NOT NULL,
    made_at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    actor_id INTEGER,
    key_id INTEGER,
    client_id INTEGER,
    request_id INTEGER,
    workspace_id INTEGER,
    user_id INTEGER,
    link_id INTEGER,
    domain_id INTEGER,
    slug TEXT,
    names TEXT,
    old_values TEXT,
    new_values TEXT
);
CREATE INDEX changes_by_link ON changes (link_id) WHERE link_id IS NOT NULL;
CREATE INDEX changes_by_workspace ON changes (workspace_id, position) WHERE workspace_id IS NOT NULL;
CREATE INDEX changes_by_actor ON changes (actor_id, position) WHERE actor_id IS NOT NULL;
CREATE INDEX changes_by_user ON changes (user_id, position) WHERE user_id IS NOT NULL;
CREATE INDEX changes_by_kind ON changes (kind, position) WHERE kind <> 'link.created';

-- Where signed-in users made changes from. `seen_at` is the start of an hour.
CREATE TABLE clients (
    id INTEGER PRIMARY KEY,
    user_id INTEGER NOT NULL,
    seen_at INTEGER NOT NULL,
    address TEXT NOT NULL,
    agent TEXT NOT NULL
);
CREATE INDEX clients_by_user ON clients (user_id, seen_at, address, agent);
CREATE INDEX clients_by_age ON clients (seen_at);

-- Described in erasure.rs.
CREATE TABLE erasures (
    id INTEGER PRIMARY KEY,
    workspace_id INTEGER,
    link_id INTEGER,
    user_id INTEGER,
    settled_at INTEGER NOT NULL,
    swept INTEGER NOT NULL
);

-- `key_hash` covers the caller and the key. A reply that named something erased is null.
CREATE TABLE idempotent_replies (
    key_hash BLOB PRIMARY KEY,
    request_hash BLOB NOT NULL,
    created_at INTEGER NOT NULL,
    reply TEXT
);
CREATE INDEX idempotent_replies_by_age ON idempotent_replies (created_at);
