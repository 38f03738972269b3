//! Background work: what runs on which process, and how it is tried again.

use std::sync::Arc;
use std::time::Duration;

use crate::broker::Queue;
use crate::{Engine, Result};

const SECOND: Duration = Duration::from_secs(1);

impl Engine {
    /// Connects to the services that the settings name, and keeps at it. A server does this, and a command need not.
    pub async fn start_services(self: &Arc<Self>) {
        for number in 0..self.replicas.len() {
            self.repeat("watching a replica", Duration::ZERO, move |engine| engine.watch_replica(number));
        }
        if let Some(valkey) = &self.valkey {
            self.spawn_until_stop(valkey.clone().stay_connected(self.clone()));
            self.spawn_until_stop(valkey.clone().wake_others());
            let engine = self.clone();
            self.spawn_until_stop(async move { drop(engine.recall_changes().await) });
        }
        if let Some(broker) = &self.broker {
            self.spawn_until_stop(broker.clone().stay_connected());
            self.spawn_until_stop(broker.clone().keep_measuring());
            // If this fails, the worker that sends the events does it.
            let _ = self.promptly(self.begin_events()).await;
        }
    }

    /// Starts the upkeep that at least one process of an instance has to do.
    pub fn start_worker(self: &Arc<Self>) {
        self.repeat("folding clicks", SECOND / 2, Self::fold_clicks_if_due);
        self.repeat("merging clicks", SECOND, Self::tidy_runs);
        if self.broker.is_some() {
            for queue in [Queue::Clicks, Queue::Links] {
                self.repeat("reading a queue", SECOND, move |engine| engine.consume(queue));
            }
            self.repeat_alone("publishing events", SECOND / 5, Self::publish_events);
        }
        self.start_leading();
        if let Some(schedule) = &self.config.backups {
            self.repeat("backing up", (schedule.every / 2).min(60 * SECOND), Self::back_up_if_due);
        }
        self.repeat_alone("rotating the encryption key", SECOND, Self::rotate_keys);
        self.repeat_alone("renewing certificates", 2 * SECOND, Self::renew_certificates);
        self.repeat_alone("ending lost jobs", 60 * SECOND, Self::end_lost_jobs);
        self.repeat_alone("clearing old rows", 60 * SECOND, Self::forget_old_rows);
        self.repeat_alone("sending mail", SECOND / 2, Self::send_mail);
        self.repeat_alone("reminding of expiries", SECOND, Self::remind_of_expiries);
        self.repeat_alone("fetching destinations", SECOND / 4, Self::start_errands);
        self.repeat_alone("planning checks", SECOND, Self::plan_checks);
        self.repeat_alone("telling of broken links", SECOND, Self::tell_of_broken_links);
        self.repeat_alone("gathering events for webhooks", SECOND / 2, Self::gather_link_events);
        self.repeat_alone("gathering clicks for webhooks", 2 * SECOND, Self::gather_clicks);
        self.repeat_alone("sending webhooks", SECOND / 2, Self::send_webhooks);
        self.repeat_alone("screening links again", SECOND, Self::rescan_in_background);
        self.repeat_alone("consulting outside services", SECOND, Self::consult_services);
        self.repeat_alone("dropping old findings", 10 * SECOND, Self::drop_lapsed_findings);
        self.repeat_alone("dropping unwanted feeds", 60 * SECOND, Self::drop_unwanted_feeds);
        self.repeat_alone("logging expiries", SECOND, Self::log_expiries);
        self.repeat_alone(
            "lifting expiries",
            SECOND,
            |engine| async move { engine.lift_expiries(None).await },
        );
        self.repeat_alone("erasing ended links", 600 * SECOND, Self::erase_ended_links);
        self.repeat_alone("sweeping up after erasures", 5 * SECOND, |engine| async move {
            engine.note_late_clicks().await?;
            engine.sweep_traces().await
        });
    }

    pub(crate) fn spawn_until_stop(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(task));
    }

    /// Runs `job` soon and then after every `pause`, and logs the first of each run of failures.
    pub(crate) fn repeat<F: Future<Output = Result<()>> + Send + 'static>(
        self: &Arc<Self>,
        what: &'static str,
        pause: Duration,
        job: impl Fn(Arc<Self>) -> F + Send + 'static,
    ) {
        let engine = self.clone();
        self.spawn_until_stop(async move {
            let (mut failing, mut wait) = (false, pause.min(SECOND / 4));
            loop {
                tokio::time::sleep(std::mem::replace(&mut wait, pause)).await;
                let result = job(engine.clone()).await;
                if let (Err(error), false) = (&result, failing) {
                    tracing::warn!("{what} failed and will be tried again: {}", error.for_operator());
                }
                failing = result.is_err();
            }
        });
    }

    /// As [`repeat`](Self::repeat), while this process leads.
    fn repeat_alone<F: Future<Output = Result<()>> + Send + 'static>(
        self: &Arc<Self>,
        what: &'static str,
        pause: Duration,
        job: fn(Arc<Self>) -> F,
    ) {
        self.repeat(what, pause, move |engine| async move {
            while !engine.leads() {
                tokio::time::sleep(SECOND / 4).await;
            }
            job(engine).await
        });
    }
}
