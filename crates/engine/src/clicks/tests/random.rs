//! Random clicks, random upkeep and random queries, from fixed seeds.

use brevi_testkit::{Store, on_both_stores};
use jiff::Timestamp;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::model::Fact;
use super::{NOW, World, run};
use crate::clicks::{DAY, PERSON};
use crate::{ClickFilter, Format, ImportOptions, Interval, Time};

on_both_stores![every_answer_matches_a_naive_count];

const LINKS: usize = 900;
const ZONES: [&str; 6] =
    ["UTC", "America/New_York", "Europe/London", "Asia/Kathmandu", "Pacific/Kiritimati", "America/Havana"];

/// Two hot links, and the rest thinly spread.
fn link(random: &mut StdRng) -> usize {
    if random.random_bool(0.6) { random.random_range(0..2) * 301 } else { random.random_range(0..LINKS + 3) }
}

/// Mostly on three days, one with a change of the clocks, and often on the edge of a quarter hour.
fn second(random: &mut StdRng) -> u32 {
    let days_ago =
        if random.random_bool(0.95) { random.random_range(1..4) } else { random.random_range(1..40) };
    let start = (NOW / DAY - days_ago) * DAY;
    start
        + if random.random_bool(0.3) {
            random.random_range(1..96) * 900 - random.random_range(0..2)
        } else {
            random.random_range(0..DAY)
        }
}

fn fact(random: &mut StdRng) -> Fact {
    let is_history = random.random_bool(0.01);
    Fact {
        count: if is_history { random.random_range(1..100_000) } else { 1 },
        visitor: if is_history {
            random.random_range(1..PERSON)
        } else {
            PERSON | random.random_range(2..300) << 39
        },
        is_bot: random.random_bool(0.1),
        country: ["GB", "DE", "JP", "unknown"].choose(random).unwrap(),
        referrer: format!("r{}.example", random.random_range(0..20) * random.random_range(0..20)),
        ..Fact::new(link(random), second(random), 0)
    }
}

fn filter(world: &World, random: &mut StdRng) -> ClickFilter {
    let (one, other) = (second(random), second(random));
    let mut bound = |second: u32| {
        let time = Timestamp::from(Time::from_second(second)).to_string();
        [None, Some(time[..10].to_owned()), Some(time)].choose(random).unwrap().clone()
    };
    let mut filter = ClickFilter {
        from: bound(one.min(other) - DAY),
        to: bound(one.max(other) + DAY),
        ..ClickFilter::default()
    };
    if random.random_bool(0.5) {
        let is_to = random.random_bool(0.5);
        (filter.from, filter.to) = if is_to { (None, bound_at(one)) } else { (bound_at(one), None) };
    }
    filter.tz = ZONES.choose(random).map(|zone| zone.to_string());
    match random.random_range(0..5) {
        0 | 1 => filter.link = Some(world.id(link(random) % LINKS)),
        2 => filter.tag = Some("third".into()),
        3 if random.random_bool(0.3) => filter.slug = Some(format!("n{}", link(random))),
        _ => {}
    }
    for (name, value) in [("country", "DE"), ("referrer", "r0.example")] {
        filter.dimensions.extend(random.random_bool(0.25).then(|| (name.into(), value.into())));
    }
    filter
}

fn bound_at(second: u32) -> Option<String> {
    Some(Timestamp::from(Time::from_second(second)).to_string())
}

fn every_answer_matches_a_naive_count(store: Store) {
    let mut random = StdRng::seed_from_u64(store.postgres.is_some().into());
    run(async {
        let mut world = World::new(store, LINKS).await;
        for step in 0..36 {
            match step % 9 {
                0 | 2 | 5 => {
                    let size = if step % 9 == 2 {
                        random.random_range(1..50)
                    } else {
                        random.random_range(1000..6000)
                    };
                    world.deliver((0..size).map(|_| fact(&mut random)).collect()).await;
                }
                1 | 6 => world.fold().await,
                3 => world.redeliver(random.random_range(0..world.deliveries.len())).await,
                4 if step < 18 => world.restart(None).await,
                4 => {
                    let file =
                        std::io::Cursor::new(world.export(&filter(&world, &mut random), Format::Csv).await);
                    let report = world.engine.import_clicks(
                        &world.callers[0],
                        file,
                        ImportOptions::default(),
                        |_, why| panic!("{why}"),
                    );
                    assert_eq!(report.await.unwrap().added, 0);
                }
                7 => world.merge().await,
                _ => {
                    let link = if step > 30 { 301 } else { random.random_range(1..LINKS) };
                    world.engine.erase_clicks(&world.callers[0], &world.id(link)).await.unwrap();
                    world.facts.retain(|fact| fact.link != link);
                }
            }
            for interval in [Interval::Hour, Interval::Day, Interval::Week, Interval::Month] {
                world.check_stats(&filter(&world, &mut random), interval).await;
            }
            world.check_counts().await;
            if step % 4 == 0 {
                world.check_clicks(&filter(&world, &mut random)).await;
            }
        }
    });
}
