-- Times are microseconds since 1970 and flags are 0 or 1. The tables that grow with links have no
-- foreign keys: one writer at a time keeps them whole, and a check on each row would slow every create.

CREATE TABLE instance (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    secret BLOB NOT NULL,
    code_alphabet TEXT NOT NULL,
    code_length INTEGER NOT NULL,
    created_at INTEGER NOT NULL
);

CREATE TABLE plans (
    name TEXT PRIMARY KEY
);

CREATE TABLE workspaces (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL
);

CREATE TABLE users (
    id INTEGER PRIMARY KEY,
    email TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    plan TEXT NOT NULL REFERENCES plans,
    home_workspace_id INTEGER NOT NULL REFERENCES workspaces,
    created_at INTEGER NOT NULL
);

CREATE TABLE members (
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    user_id INTEGER NOT NULL REFERENCES users,
    role TEXT NOT NULL,
    PRIMARY KEY (workspace_id, user_id)
) WITHOUT ROWID;

CREATE TABLE api_keys (
    hash BLOB PRIMARY KEY,
    user_id INTEGER NOT NULL REFERENCES users,
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    created_at INTEGER NOT NULL
) WITHOUT ROWID;

-- The main domain has no host, since it follows the base URL, and no workspace, since all share it.
CREATE TABLE domains (
    id INTEGER PRIMARY KEY,
    host TEXT UNIQUE,
    workspace_id INTEGER REFERENCES workspaces,
    created_at INTEGER NOT NULL
);

-- `lease` is random, and tells a process whether the block is still the one that it took.
CREATE TABLE code_blocks (
    block INTEGER PRIMARY KEY,
    lease INTEGER NOT NULL,
    leased_at INTEGER NOT NULL
);

-- Long columns come last, so that SQLite reads the others without following overflow pages.
-- `position` is that of the link's last entry in the change log.
CREATE TABLE links (
    id INTEGER PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    domain_id INTEGER NOT NULL,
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
    position INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    reusable INTEGER NOT NULL,
    title TEXT,
    url TEXT NOT NULL,
    tags TEXT,
    notes TEXT,
    metadata TEXT
);
CREATE INDEX links_by_workspace ON links (workspace_id, id);
CREATE INDEX links_by_fingerprint ON links (fingerprint, reusable);
CREATE INDEX links_by_creator ON links (workspace_id, created_by, id);
CREATE INDEX links_deleted ON links (workspace_id, id) WHERE deleted_at IS NOT NULL;
CREATE INDEX links_disabled ON links (workspace_id, id) WHERE disabled = 1;
CREATE INDEX links_starting ON links (workspace_id, id) WHERE starts_at IS NOT NULL;
CREATE INDEX links_expiring ON links (workspace_id, id) WHERE expires_at IS NOT NULL;

-- A row is never removed and never changes workspace. `slug_key` is described in slugs/table.rs.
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

-- Positions follow commit order. `token` is random. `previous` holds what an edit replaced.
CREATE TABLE changes (
    position INTEGER PRIMARY KEY,
    token INTEGER NOT NULL,
    made_at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    workspace_id INTEGER NOT NULL,
    user_id INTEGER,
    link_id INTEGER,
    domain_id INTEGER,
    slug TEXT,
    previous TEXT
);

-- `key_hash` covers the caller and the key.
CREATE TABLE idempotent_replies (
    key_hash BLOB PRIMARY KEY,
    request_hash BLOB NOT NULL,
    created_at INTEGER NOT NULL,
    reply TEXT NOT NULL
);
CREATE INDEX idempotent_replies_by_age ON idempotent_replies (created_at);
