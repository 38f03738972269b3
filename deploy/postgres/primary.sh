#!/bin/sh
# Runs once, on the primary's new database: lets the replica in, and makes commits wait for it.
set -eu
echo "host replication replicator all scram-sha-256" >>"$PGDATA/pg_hba.conf"
psql --username "$POSTGRES_USER" --dbname "$POSTGRES_DB" --set ON_ERROR_STOP=1 <<'SQL'
\getenv password REPLICATION_PASSWORD
CREATE ROLE replicator REPLICATION LOGIN PASSWORD :'password';
-- These take effect at the next start. As options of the command, they would hold up this very script.
ALTER SYSTEM SET wal_keep_size = '1GB';
ALTER SYSTEM SET synchronous_standby_names = 'replica';
SQL
