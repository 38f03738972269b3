#!/bin/sh
# Starts the replica, from a copy of the primary if it has no data yet.
set -eu
if [ ! -d "$PGDATA" ]; then
    # A copy that is cut short must not pass for data at the next start.
    copy="$PGDATA.partial"
    rm -rf "$copy"
    pg_basebackup --host postgres-1 --username replicator --pgdata "$copy" --checkpoint fast
    # This drops the copied synchronous_standby_names, with which it would take no write once promoted.
    cat >"$copy/postgresql.auto.conf" <<SETTINGS
primary_conninfo = 'host=postgres-1 user=replicator application_name=replica'
wal_keep_size = '1GB'
SETTINGS
    touch "$copy/standby.signal"
    chmod 700 "$copy"
    mv "$copy" "$PGDATA"
fi
exec postgres "$@"
