//! The corners that random clicks would seldom reach.

use brevi_testkit::{Store, on_both_stores};

use super::model::Fact;
use super::{NOW, World, open, run};
use crate::clicks::runs::{Job, Plan, Rule};
use crate::clicks::{DAY, OTHER};
use crate::{ClickFilter, Format, ImportOptions, Interval, Stats, StatsQuery, Visit};

on_both_stores![
    a_link_that_spans_segments_and_runs_counts_each_visitor_once,
    two_workers_fold_and_merge_each_click_once,
    old_detail_is_reduced_to_daily_totals,
    a_visitor_is_one_hash_a_day_on_every_node_and_old_salts_are_destroyed,
];

async fn stats(world: &World) -> Stats {
    world.engine.stats(&world.callers[0], StatsQuery::default()).await.unwrap()
}

fn a_link_that_spans_segments_and_runs_counts_each_visitor_once(store: Store) {
    run(async {
        let mut world = World::new(store, 3).await;
        for round in 0..3 {
            world
                .deliver(
                    (0..25_000)
                        .map(|n| Fact::new(1, NOW - n % 7 * 1000, 2 + u64::from((n + round) % 900)))
                        .collect(),
                )
                .await;
            world.fold().await;
        }
        world.deliver(vec![Fact::new(0, NOW, 5), Fact::new(1, NOW, 5), Fact::new(2, NOW, 5)]).await;
        let filter = ClickFilter { link: Some(world.id(1)), ..ClickFilter::default() };
        world.check_stats(&filter, Interval::Hour).await;
        world.fold().await;
        world.merge().await;
        assert_eq!(
            (
                world.number("SELECT count(*) FROM click_runs").await,
                world.number("SELECT count(*) FROM click_segments").await
            ),
            (1, 5)
        );
        world.check_stats(&filter, Interval::Hour).await;
        assert_eq!(
            world.export(&filter, Format::Csv).await.split(|&byte| byte == b'\n').count(),
            1 + 75_001 + 1
        );
    });
}

fn two_workers_fold_and_merge_each_click_once(store: Store) {
    run(async {
        let mut world = World::new(store, 2500).await;
        let other = open(&world.store, &world.clock, None).await;
        for round in 0..20 {
            world
                .deliver(
                    (0..200).map(|n| Fact::new((n * 13 + round * 7) % 2400, NOW, 2 + n as u64 % 5)).collect(),
                )
                .await;
            world.pass(10);
            let work = async |engine: &std::sync::Arc<crate::Engine>| {
                engine.clone().fold_clicks_if_due().await.unwrap();
                engine.clone().tidy_runs().await.unwrap();
            };
            tokio::join!(work(&world.engine), work(&other));
        }
        assert_eq!(world.number("SELECT count(*) FROM click_runs").await, 5);
        assert_eq!(world.number("SELECT count(*) FROM click_journal").await, 0);
        world.check_counts().await;
        assert_eq!(stats(&world).await.figures.clicks, 4000);
    });
}

#[test]
fn workers_sort_stretches_side_by_side_and_a_lost_claim_lapses() {
    run(async {
        let mut world = World::new(Store::postgres(), 3).await;
        let (other, mut stretches) = (open(&world.store, &world.clock, None).await, Vec::new());
        let made_at = world.clock.now();
        for link in [0, 1, 2, 0] {
            world.clock.set(made_at);
            world.deliver(vec![Fact::new(link, NOW, 2)]).await;
            world.pass(10);
            stretches.push(other.claim_stretch().await.unwrap().unwrap());
        }
        assert_eq!(stretches, [(0, 1), (1, 2), (2, 3), (3, 4)]);
        let (second, first) = tokio::join!(other.fold(stretches[1]), world.engine.fold(stretches[0]));
        first.and(second).unwrap();
        world.engine.clone().fold_clicks_if_due().await.unwrap();
        assert_eq!(world.number("SELECT done FROM click_fold").await, 2);
        world.fold().await;
        other.fold(stretches[2]).await.unwrap();
        assert_eq!(world.number("SELECT done FROM click_fold").await, 4);
        world.check_counts().await;
    });
}

#[test]
fn a_batch_from_a_node_whose_clock_is_behind_costs_no_later_one() {
    run(async {
        let mut world = World::new(Store::sqlite(), 1).await;
        let now = world.clock.now();
        for written_at in [now, crate::Time(now.0 - 60_000_000), now] {
            world.clock.set(written_at);
            world.deliver(vec![Fact::new(0, NOW, 2)]).await;
            world.clock.set(now);
            world.engine.clone().fold_clicks_if_due().await.unwrap();
        }
        assert_eq!(stats(&world).await.figures.clicks, 3);
    });
}

#[test]
fn clicks_that_arrive_after_their_link_was_erased_are_erased_too() {
    run(async {
        let mut world = World::new(Store::sqlite(), 2).await;
        let (engine, made_at) = (world.engine.clone(), world.clock.now());
        engine.erase_link(&world.callers[0], &world.id(0)).await.unwrap();
        world.pass(3600);
        engine.sweep_traces().await.unwrap();
        world.deliver_made_at(vec![Fact::new(0, NOW, 2), Fact::new(1, NOW, 2)], made_at).await;
        engine.note_late_clicks().await.unwrap();
        engine.sweep_traces().await.unwrap();
        assert_eq!(stats(&world).await.figures.clicks, 1);
    });
}

#[test]
fn a_lost_job_holds_its_day_only_for_a_while() {
    run(async {
        let mut world = World::new(Store::sqlite(), 1).await;
        world.deliver(vec![Fact::new(0, NOW, 2)]).await;
        world.fold().await;
        let (workspace, day, now) = (world.callers[0].workspace, NOW / DAY, world.clock.now());
        let lost = world
            .engine
            .store
            .click_writer
            .write(move |sql| Job::start(sql, workspace, Some(day), now))
            .await
            .unwrap()
            .unwrap();
        let plan = Plan { workspace, day, rule: Rule::Keep, choose: |_| {}, imported: Vec::new() };
        assert!(world.engine.rewrite(&plan).await.unwrap().is_none());
        world.pass(61);
        assert!(world.engine.rewrite(&plan).await.unwrap().is_some());
        assert!(world.engine.write_for(lost, |_, _| Ok(())).await.is_err());
        world.check_stats(&ClickFilter::default(), Interval::Day).await;
    });
}

#[test]
fn a_flood_of_different_values_changes_no_total_and_spares_the_common_ones() {
    run(async {
        let mut world = World::new(Store::sqlite(), 2).await;
        let from = |link, referrer: String| Fact { referrer, ..Fact::new(link, NOW, 2) };
        for round in 0..8 {
            world.deliver((0..30_000).map(|n| from(0, format!("{round}-{n}.example"))).collect()).await;
        }
        world.deliver(vec![from(1, "real.example".into()); 3]).await;
        for _ in ["in the journal", "merged"] {
            let stats = stats(&world).await;
            let referrers = &stats.by["referrer"];
            assert_eq!((referrers[0].value.as_str(), referrers[0].clicks), ("real.example", 3));
            assert_eq!((referrers.last().unwrap().value.as_str(), stats.figures.clicks), (OTHER, 240_003));
            assert_eq!(referrers.iter().map(|share| share.clicks).sum::<u64>(), 240_003);
            world.fold().await;
            world.merge().await;
        }
        assert!(world.number("SELECT sum(length(names)) FROM click_summaries").await < 50_000 * 17);
    });
}

fn old_detail_is_reduced_to_daily_totals(store: Store) {
    run(async {
        let mut world = World::new(store, 2).await;
        let old = NOW - 40 * DAY;
        let detailed = |(link, second, visitor, is_bot)| Fact {
            country: "GB",
            is_bot,
            ..Fact::new(link, second, visitor)
        };
        let clicks = [
            (0, old, 2, false),
            (0, old + 9, 2, false),
            (0, old, 3, false),
            (0, old, 4, true),
            (1, old, 2, false),
            (0, NOW, 2, false),
        ];
        world.deliver(clicks.map(detailed).into()).await;
        world.fold().await;
        world.merge().await;
        let (before, file) = (stats(&world).await, world.export(&ClickFilter::default(), Format::Csv).await);
        world.restart(Some(1)).await;
        world.merge().await;
        let reduced = world.export(&ClickFilter::default(), Format::Csv).await;
        for file in [file, reduced] {
            let report = world.engine.import_clicks(
                &world.callers[0],
                std::io::Cursor::new(file),
                ImportOptions::default(),
                |_, why| panic!("{why}"),
            );
            assert_eq!(report.await.unwrap().added, 0);
        }
        let after = stats(&world).await;
        assert_eq!((after.figures.clicks, after.figures.visitors, after.figures.bots), (5, 4, 1));
        assert_eq!((&after.figures.series, &after.by["slug"]), (&before.figures.series, &before.by["slug"]));
        assert_eq!(
            Vec::from_iter(after.by["country"].iter().map(|share| (share.value.as_str(), share.clicks))),
            [("unknown", 4), ("GB", 1)]
        );
        assert_eq!(world.number("SELECT count(*) FROM click_runs WHERE records = 3").await, 1);
    });
}

fn a_visitor_is_one_hash_a_day_on_every_node_and_old_salts_are_destroyed(store: Store) {
    run(async {
        let world = World::new(store, 1).await;
        let visit = Visit {
            path: "/n0",
            agent: b"Mozilla/5.0 (Windows NT 10.0; rv:140.0) Gecko/20100101 Firefox/140.0",
            ..Visit::default()
        };
        let visit_a_new_node = async || {
            let node = open(&world.store, &world.clock, None).await;
            node.start_recording().await.unwrap();
            node.visit(&visit, None).await.unwrap();
            node.stop().await.unwrap();
        };
        visit_a_new_node().await;
        visit_a_new_node().await;
        let first = "SELECT salt FROM visitor_salts ORDER BY day LIMIT 1";
        let salt: Vec<u8> =
            world.engine.store.stats.read(move |sql| sql.value(first, &[])).await.unwrap().unwrap();
        let is_on_disk = || {
            let files = match &world.store.postgres {
                Some(server) => {
                    let path = "SELECT current_setting('data_directory') || '/' || pg_relation_filepath('visitor_salts')";
                    // An unlogged table is written out only when it has to be.
                    return server
                        .run(&format!("SELECT count(*) FROM visitor_salts WHERE day = {}", NOW / DAY))
                        == "1"
                        || std::fs::read(server.run(path)).unwrap().windows(16).any(|bytes| bytes == salt);
                }
                None => std::fs::read_dir(&world.store.folder).unwrap().map(|file| file.unwrap().path()),
            };
            files
                .map(|file| std::process::Command::new("cat").arg(file).output().unwrap().stdout)
                .any(|file| file.windows(16).any(|bytes| bytes == salt))
        };
        assert!(is_on_disk());
        world.pass(DAY.into());
        visit_a_new_node().await;
        assert!(!is_on_disk());
        let figures = stats(&world).await.figures;
        assert_eq!((figures.clicks, figures.visitors), (3, 2));
    });
}
