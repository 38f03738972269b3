//! The click store against a plain list of the same clicks, with the clock and the upkeep in hand.

mod model;
mod random;
mod scenarios;

use std::sync::Arc;
use std::time::Duration;

use brevi_testkit::Store;

use self::model::Fact;
use super::format::Batch;
use super::journal::{self, Delivery};
use super::{Click, Dimension};
use crate::ids::LinkId;
use crate::tests::{config, key, run};
use crate::{Caller, Clock, Config, Engine, NewLink, Time};

/// 2026-11-04, just after both Europe and America have changed their clocks.
const NOW: u32 = 1_793_750_400 + 40_000;

struct World {
    engine: Arc<Engine>,
    clock: Clock,
    store: Store,
    callers: [Caller; 2],
    /// Each link, and the index of its owner. Every third has the tag `third`.
    links: Vec<(LinkId, usize)>,
    facts: Vec<Fact>,
    deliveries: Vec<Arc<Delivery>>,
}

async fn open(store: &Store, clock: &Clock, click_detail_months: Option<u32>) -> Arc<Engine> {
    Engine::open(Config { click_detail_months, ..config(store, clock) }).await.unwrap()
}

impl World {
    async fn new(store: Store, links: usize) -> Self {
        let clock = Clock::default();
        clock.set(Time::from_second(NOW));
        let engine = open(&store, &clock, None).await;
        key(&engine, "other", "unlimited").await;
        let callers = [engine.operator("default").await.unwrap(), engine.operator("other").await.unwrap()];
        let mut world = Self {
            engine,
            clock,
            store,
            callers,
            links: Vec::new(),
            facts: Vec::new(),
            deliveries: Vec::new(),
        };
        for (owner, numbers) in [0..links, links..links + 3].into_iter().enumerate() {
            let tags = |n: usize| n.is_multiple_of(3).then(|| vec!["third".to_owned()]);
            let link = |n| {
                Ok(NewLink {
                    url: "example.com".into(),
                    slug: Some(format!("n{n}")),
                    tags: tags(n),
                    ..NewLink::default()
                })
            };
            let made =
                world.engine.create_links(&world.callers[owner], numbers.map(link).collect()).await.unwrap();
            world
                .links
                .extend(made.into_iter().map(|made| (LinkId::parse(&made.unwrap().link.id).unwrap(), owner)));
        }
        world
    }

    fn id(&self, link: usize) -> String {
        self.links[link].0.to_string()
    }

    fn pass(&self, seconds: u64) {
        self.clock.set(self.clock.now().plus(Duration::from_secs(seconds)));
    }

    async fn restart(&mut self, click_detail_months: Option<u32>) {
        self.engine.stop().await.unwrap();
        self.engine = open(&self.store, &self.clock, click_detail_months).await;
    }

    /// Puts `facts` in the journal as one batch.
    async fn deliver(&mut self, facts: Vec<Fact>) {
        self.deliver_made_at(facts, self.clock.now()).await;
    }

    async fn deliver_made_at(&mut self, facts: Vec<Fact>, made_at: Time) {
        let mut batch = Batch::default();
        for fact in &facts {
            let (link, owner) = self.links[fact.link];
            let values =
                Dimension::ALL.map(|dimension| batch.dictionary.number(dimension, fact.value(dimension)));
            let click = Click::new(self.callers[owner].workspace, link, fact.second);
            batch.clicks.push(Click {
                visitor: fact.visitor,
                is_bot: fact.is_bot,
                count: fact.count,
                values,
                ..click
            });
        }
        // Numbers that come out of order leave gaps in the receipts.
        let number = self.deliveries.len() as i64 ^ 1;
        self.deliveries.push(Arc::new(Delivery {
            source: 7,
            number,
            clicks: facts.len() as u64,
            made_at,
            batch: batch.encode(),
        }));
        self.facts.extend(facts);
        self.redeliver(self.deliveries.len() - 1).await;
    }

    async fn redeliver(&self, index: usize) {
        let (delivery, now) = (self.deliveries[index].clone(), self.clock.now());
        self.engine.store.click_writer.write(move |sql| journal::append(sql, &delivery, now)).await.unwrap();
    }

    async fn fold(&self) {
        self.pass(11);
        self.engine.clone().fold_clicks_if_due().await.unwrap();
    }

    async fn merge(&self) {
        self.pass(60);
        self.engine.clone().tidy_runs().await.unwrap();
    }

    async fn number(&self, query: &'static str) -> i64 {
        self.engine.store.stats.read(move |sql| sql.value(query, &[])).await.unwrap().unwrap()
    }
}
