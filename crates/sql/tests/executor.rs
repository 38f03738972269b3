//! The executor against real SQLite files and a real PostgreSQL server.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use brevi_sql::{Error, Location, Readers, Schema, Sql, Value, Writer, migrate, values};
use brevi_testkit::{Postgres, Store, on_both_stores};
use futures_util::future::join_all;

on_both_stores![
    values_come_back_as_they_went_in,
    parameters_go_by_number_and_not_by_order,
    a_failed_write_does_not_fail_its_neighbours,
    writers_of_two_processes_take_turns,
    migrations_that_start_together_are_applied_once,
    a_newer_schema_is_refused_and_nothing_is_migrated,
    a_failed_migration_leaves_the_old_schema,
];

const TABLE: &str = "CREATE TABLE things (id INTEGER PRIMARY KEY, name TEXT, data BLOB)";

fn on_postgres(url: &str) -> Location {
    Location::Postgres { url: url.parse().unwrap(), lock: 1 }
}

fn location(store: &Store) -> Location {
    match &store.postgres {
        Some(server) => on_postgres(&server.url()),
        None => Location::Sqlite(store.folder.path().join("test.db"), brevi_sql::RowSize::Small),
    }
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
}

async fn migrate_to(location: &Location, migrations: &'static [&'static str]) -> Result<(), Error> {
    migrate(vec![(location.clone(), Schema { name: "test", migrations, never_saved: &[] })], None).await
}

fn open(store: &Store) -> Writer {
    block_on(migrate_to(&location(store), &[TABLE])).unwrap();
    Writer::start("write", &location(store)).unwrap()
}

fn numbers(location: &Location, query: &'static str) -> Result<Vec<i64>, Error> {
    block_on(
        Readers::start("read", location, 1).unwrap().read(move |sql| sql.all(query, &[], |row| row.get(0))),
    )
}

fn add(sql: &Sql, id: i64) -> Result<(), Error> {
    sql.insert("things (id)", &[values![id]])
}

fn values_come_back_as_they_went_in(store: Store) {
    let writer = open(&store);
    // Few rows and many are loaded by different means on PostgreSQL.
    for (first, count) in [(i64::MIN, 2), (i64::MAX - 50, 50)] {
        let read = block_on(writer.write(move |sql| {
            let ids: Vec<_> = (first..first + count).map(Value::from).collect();
            let rows: Vec<_> = ids.iter().map(|&id| values![id, "it's $1 ✓", &[0u8, 255][..]]).collect();
            sql.insert("things (id, name, data)", &rows)?;
            sql.any("SELECT name, data FROM things WHERE id = ANY($1)", &[], &ids, |row| {
                Ok((row.get::<String>(0)?, row.get::<Vec<u8>>(1)?))
            })
        }));
        assert_eq!(read.unwrap(), vec![("it's $1 ✓".to_owned(), vec![0, 255]); count as usize]);
    }
}

fn parameters_go_by_number_and_not_by_order(store: Store) {
    let insert = "INSERT INTO things (name, id) VALUES ($2, $1)";
    block_on(open(&store).write(move |sql| sql.execute(insert, &values![7, "seven"]))).unwrap();
    assert_eq!(numbers(&location(&store), "SELECT id FROM things WHERE name = 'seven'").unwrap(), [7]);
}

fn a_failed_write_does_not_fail_its_neighbours(store: Store) {
    let writer = open(&store);
    let writes = (0..60).map(|id| {
        writer.write(move |sql| {
            add(sql, id)?;
            match id % 4 {
                // Rows of the same statement go in before the one that clashes.
                1 => sql.insert(
                    "things (id)",
                    &[1001, 1002, id].repeat(7).into_iter().map(|id| values![id]).collect::<Vec<_>>(),
                ),
                2 => Err(Error::Failed("refused".into())),
                3 => panic!("a bug in one job"),
                _ => Ok(()),
            }
        })
    });
    let outcomes: Vec<_> = block_on(join_all(writes)).iter().map(Result::is_ok).collect();
    assert_eq!(outcomes, Vec::from_iter((0..60).map(|id| id % 4 == 0)));
    let stored = numbers(&location(&store), "SELECT id FROM things ORDER BY id").unwrap();
    assert_eq!(stored, Vec::from_iter((0..60).step_by(4)));
}

fn writers_of_two_processes_take_turns(store: Store) {
    std::thread::scope(|scope| {
        for writer in [open(&store), open(&store)] {
            scope.spawn(move || {
                for _ in 0..100 {
                    let next =
                        |sql: &Sql| add(sql, sql.value("SELECT max(id) FROM things", &[])?.unwrap_or(0) + 1);
                    block_on(writer.write(next)).unwrap();
                }
            });
        }
    });
    assert_eq!(
        numbers(&location(&store), "SELECT id FROM things ORDER BY id").unwrap(),
        Vec::from_iter(1..=200)
    );
}

fn migrations_that_start_together_are_applied_once(store: Store) {
    let location = location(&store);
    let starts = (0..8).map(|_| migrate_to(&location, &[TABLE, "INSERT INTO things (id) VALUES (1)"]));
    block_on(join_all(starts)).into_iter().for_each(Result::unwrap);
    assert_eq!(numbers(&location, "SELECT id FROM things").unwrap(), [1]);
}

fn a_newer_schema_is_refused_and_nothing_is_migrated(store: Store) {
    let location = location(&store);
    block_on(migrate_to(&location, &[TABLE, "INSERT INTO things (id) VALUES (1)"])).unwrap();
    let schemas = vec![
        (location.clone(), Schema { name: "other", migrations: &["DELETE FROM things"], never_saved: &[] }),
        (location.clone(), Schema { name: "test", migrations: &[TABLE], never_saved: &[] }),
    ];
    assert!(matches!(block_on(migrate(schemas, None)), Err(Error::NewerSchema { found: 2, known: 1, .. })));
    assert_eq!(numbers(&location, "SELECT id FROM things").unwrap(), [1]);
    assert!(numbers(&location, "SELECT version FROM other_schema").is_err());
}

fn a_failed_migration_leaves_the_old_schema(store: Store) {
    let location = location(&store);
    block_on(migrate_to(&location, &[TABLE])).unwrap();
    assert!(
        block_on(migrate_to(&location, &[TABLE, "INSERT INTO things (id) VALUES (1)", "NONSENSE"])).is_err()
    );
    assert_eq!(numbers(&location, "SELECT version FROM test_schema").unwrap(), [1]);
    assert_eq!(numbers(&location, "SELECT count(*) FROM things").unwrap(), [0]);
}

#[test]
fn sqlites_log_starts_over_although_another_process_keeps_writing() {
    let store = Store::sqlite();
    let (importer, server, mut longest) = (open(&store), open(&store), 0);
    let is_importing = AtomicBool::new(true);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while is_importing.load(Relaxed) {
                block_on(server.write(|sql| sql.execute("INSERT INTO things (name) VALUES ('a')", &[])))
                    .unwrap();
                std::thread::sleep(Duration::from_millis(3));
            }
        });
        for round in 0..40 {
            let replace = "REPLACE INTO things (id, data) VALUES (-1, randomblob(9000000))";
            let written = block_on(importer.write(move |sql| sql.execute(replace, &[])));
            is_importing.store(written.is_ok() && round < 39, Relaxed);
            longest = longest.max(std::fs::metadata(store.folder.path().join("test.db-wal")).unwrap().len());
            written.unwrap();
        }
    });
    assert!(longest < 180_000_000, "{longest} bytes of the 360 MB that were written");
}

#[test]
fn each_tls_mode_checks_what_libpq_checks() {
    let ((server, authority), (_other, stranger)) = (Postgres::start_with_tls(), Postgres::start_with_tls());
    let trust = |file: &std::path::Path| format!("&sslrootcert={}", file.display());
    for (host, mode, root, connects) in [
        ("127.0.0.1", "disable", String::new(), false),
        ("127.0.0.1", "prefer", String::new(), true),
        ("127.0.0.1", "require", String::new(), true),
        ("127.0.0.1", "require", trust(&stranger), false),
        ("127.0.0.1", "verify-ca", trust(&authority), true),
        ("127.0.0.1", "verify-ca", trust(&stranger), false),
        ("127.0.0.1", "verify-full", trust(&authority), false),
        ("localhost", "verify-full", trust(&authority), true),
        ("localhost", "verify-full", trust(&stranger), false),
    ] {
        let url = format!("postgres://brevi@{host}:{}/postgres?sslmode={mode}{root}", server.port);
        assert_eq!(numbers(&on_postgres(&url), "SELECT 1").is_ok(), connects, "{url}");
    }
    for weak in ["sslrootcert=system&sslmode=require", "sslmode=verify-ca"] {
        assert!(
            format!("postgres://localhost/brevi?{weak}").parse::<brevi_sql::PostgresUrl>().is_err(),
            "{weak}"
        );
    }
}

#[test]
fn connections_come_back_after_postgres_restarts() {
    let mut store = Store::postgres();
    let writer = open(&store);
    block_on(writer.write(|sql| add(sql, 1))).unwrap();
    store.postgres.as_mut().unwrap().crash();
    assert!(matches!(block_on(writer.write(|sql| add(sql, 2))), Err(Error::Unavailable(_))));
    store.postgres.as_mut().unwrap().restart();
    block_on(writer.write(|sql| add(sql, 3))).unwrap();
    assert_eq!(numbers(&location(&store), "SELECT id FROM things ORDER BY id").unwrap(), [1, 3]);
}

#[test]
fn a_backup_from_before_a_migration_is_restored_and_migrated() {
    const STEPS: &[&str] = &[TABLE, "ALTER TABLE things DROP COLUMN data"];
    let (old, new) = (Store::sqlite(), Store::postgres());
    let at = |store, version: usize| {
        vec![(location(store), Schema { name: "test", migrations: &STEPS[..version], never_saved: &[] })]
    };
    let file = old.folder.path().join("before.backup");
    block_on(migrate(at(&old, 1), Some(file.clone()))).unwrap();
    block_on(open(&old).write(|sql| sql.execute("INSERT INTO things VALUES (1, 'a', x'00ff')", &[])))
        .unwrap();
    assert!(!file.exists());
    block_on(migrate(at(&old, 2), Some(file.clone()))).unwrap();

    let restore =
        |version| brevi_sql::backup::restore(&at(&new, version), brevi_sql::backup::verify(&file).unwrap());
    assert!(matches!(restore(0), Err(Error::NewerSchema { .. })));
    restore(2).unwrap();
    let rows = || new.postgres.as_ref().unwrap().run("SELECT * FROM things");
    assert_eq!(rows(), r"1|a|\x00ff");
    block_on(migrate(at(&new, 2), None)).unwrap();
    assert_eq!(rows(), "1|a");
}
