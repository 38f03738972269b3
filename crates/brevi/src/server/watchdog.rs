//! Closes connections that make no progress.
//!
//! One sweep serves them all, so that a request sets a flag where it would otherwise set a timer.
//! Only an answer counts as progress, so a client gains nothing by sending its request bit by bit.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};
use std::sync::{Arc, Weak};
use std::task::Waker;
use std::time::Duration;

use parking_lot::Mutex;

use super::handback::Handback;

pub const TICK: Duration = Duration::from_millis(250);
/// The patience when the server is near its limit of connections.
const CROWDED_PATIENCE: Duration = Duration::from_secs(2);
/// How long a quiet connection has to end by itself once it has been told to.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    Serve,
    /// Answer what has been asked, and take nothing new.
    Finish,
    Close,
}

/// What a connection and the watchdog tell each other.
pub struct Watch {
    task: Waker,
    order: AtomicU8,
    has_written: AtomicBool,
    /// Requests that are being worked on.
    busy: AtomicU32,
    /// Whether the client may have sent more than the server has read.
    pub may_have_unread: AtomicBool,
    pub handback: Handback,
}

impl Watch {
    pub fn order(&self) -> Order {
        [Order::Serve, Order::Finish, Order::Close][usize::from(self.order.load(SeqCst))]
    }

    pub fn note_write(&self) {
        self.has_written.store(true, Relaxed);
    }

    /// Keeps the connection open for as long as the result is held.
    pub fn busy(self: &Arc<Self>) -> Busy {
        self.busy.fetch_add(1, Relaxed);
        Busy(self.clone())
    }

    fn give(&self, order: Order) {
        if self.order.fetch_max(order as u8, SeqCst) < order as u8 {
            self.task.wake_by_ref();
        }
    }
}

pub struct Busy(pub Arc<Watch>);

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.busy.fetch_sub(1, Relaxed);
    }
}

#[derive(Default)]
struct Watched {
    /// Each connection, with how long it has been quiet.
    connections: Vec<(Weak<Watch>, Duration)>,
    standing_order: Order,
}

#[derive(Default)]
pub struct Watchdog(Mutex<Watched>);

impl Watchdog {
    /// Starts watching the connection that `task` serves.
    pub fn watch(&self, task: Waker) -> Arc<Watch> {
        let mut watched = self.0.lock();
        let watch = Arc::new(Watch {
            task,
            order: AtomicU8::new(watched.standing_order as u8),
            has_written: true.into(),
            busy: 0.into(),
            may_have_unread: false.into(),
            handback: Handback::default(),
        });
        watched.connections.push((Arc::downgrade(&watch), Duration::ZERO));
        watch
    }

    /// Call this once a [`TICK`].
    pub fn sweep(&self, patience: Duration, is_crowded: bool) {
        let mut watched = self.0.lock();
        let patience = match watched.standing_order {
            Order::Serve if is_crowded => patience.min(CROWDED_PATIENCE),
            Order::Serve => patience,
            Order::Finish | Order::Close => patience.min(CROWDED_PATIENCE),
        };
        watched.connections.retain_mut(|(watch, quiet)| {
            let Some(watch) = watch.upgrade() else { return false };
            let is_active = watch.has_written.swap(false, Relaxed) || watch.busy.load(Relaxed) > 0;
            *quiet = if is_active { Duration::ZERO } else { *quiet + TICK };
            if *quiet >= patience {
                watch.give(if *quiet >= patience + GRACE { Order::Close } else { Order::Finish });
            }
            true
        });
    }

    pub fn order_all(&self, order: Order) {
        let mut watched = self.0.lock();
        watched.standing_order = order;
        watched
            .connections
            .iter()
            .filter_map(|(watch, _)| watch.upgrade())
            .for_each(|watch| watch.give(order));
    }
}
