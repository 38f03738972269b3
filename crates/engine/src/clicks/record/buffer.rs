//! Holds visits, as they were sent, from the redirect until the recording thread takes them.

use std::net::IpAddr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::Thread;

use parking_lot::Mutex;

use crate::Visit;
use crate::ids::{LinkId, WorkspaceId};

/// The thread is woken at this many visits, while they are still in the processor's cache and
/// few enough not to hold up the next redirects for long.
const WAKE_AT: usize = 768;
/// Visits past this are dropped. It is about a second of one core's redirects.
const MAX_BYTES_A_CORE: usize = 48 << 20;
/// How much is kept of the agent, the referrer, the language, the query, the destination's query and the marks.
const MAX_TEXT: [usize; 6] = [512, 320, 16, 4096, 4096, 512];

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub link: LinkId,
    pub workspace: WorkspaceId,
    pub second: u32,
    pub address: Option<IpAddr>,
    pub country: Option<[u8; 2]>,
    pub is_probe: bool,
    lengths: [u16; 6],
}

pub(super) struct Buffered<'a> {
    pub facts: &'a Facts,
    pub agent: &'a [u8],
    pub referrer: &'a [u8],
    pub language: &'a [u8],
    /// The visit's and the destination's.
    pub queries: [&'a [u8]; 2],
    /// The alias, the rule and the variant, a line each. Mostly there are none.
    pub marks: &'a [u8],
}

#[derive(Default)]
pub(super) struct Visits {
    facts: Vec<Facts>,
    text: Vec<u8>,
}

/// On a cache line of its own, since each is written by another core.
#[derive(Default)]
#[repr(align(128))]
struct Shard(Mutex<Pending>);

#[derive(Default)]
struct Pending {
    visits: Visits,
    served: u64,
    dropped: u64,
}

pub(crate) struct Buffer {
    shards: Box<[Shard]>,
    reader: OnceLock<Thread>,
}

impl Default for Buffer {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            shards: (0..cores.min(8).next_power_of_two()).map(|_| Shard::default()).collect(),
            reader: OnceLock::new(),
        }
    }
}

impl Buffer {
    /// Notes a click without waiting for anything. `campaign` is the destination's query.
    #[inline]
    pub(crate) fn push(
        &self,
        link: LinkId,
        workspace: WorkspaceId,
        second: u32,
        visit: &Visit<'_>,
        [campaign, marks]: [&[u8]; 2],
    ) {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static THREAD: usize = THREADS.fetch_add(1, Relaxed));
        let mut pending = self.shards[THREAD.with(|thread| thread & (self.shards.len() - 1))].0.lock();
        pending.served += 1;
        let Visits { facts, text } = &mut pending.visits;
        if text.len() + size_of_val(&facts[..]) >= MAX_BYTES_A_CORE {
            pending.dropped += 1;
            return;
        }
        let texts = [visit.agent, visit.referrer, visit.language, visit.query.as_bytes(), campaign, marks];
        let lengths = std::array::from_fn(|index| {
            let kept = &texts[index][..texts[index].len().min(MAX_TEXT[index])];
            if !kept.is_empty() {
                text.extend_from_slice(kept);
            }
            kept.len() as u16
        });
        facts.push(Facts {
            link,
            workspace,
            second,
            address: visit.address,
            country: visit.country,
            is_probe: visit.is_probe,
            lengths,
        });
        if facts.len() == WAKE_AT {
            drop(pending);
            self.wake_reader();
        }
    }

    pub(super) fn set_reader(&self, thread: Thread) {
        let _ = self.reader.set(thread);
    }

    pub(crate) fn wake_reader(&self) {
        self.reader.get().into_iter().for_each(Thread::unpark);
    }

    /// Hands over every visit, a few at a time. `spare` is swapped in, so that its memory is used again.
    pub(super) fn drain(&self, spare: &mut Visits, mut each: impl FnMut(&[Buffered<'_>])) {
        for shard in &self.shards {
            std::mem::swap(&mut shard.0.lock().visits, spare);
            let mut text = &spare.text[..];
            for facts in spare.facts.chunks(128) {
                let visits = facts.iter().map(|facts| {
                    let [agent, referrer, language, query, campaign, marks] =
                        facts.lengths.map(|length| text.split_off(..usize::from(length)).unwrap_or_default());
                    Buffered { facts, agent, referrer, language, queries: [query, campaign], marks }
                });
                each(&Vec::from_iter(visits));
            }
            spare.facts.clear();
            spare.text.clear();
            spare.facts.shrink_to(16 * WAKE_AT);
            spare.text.shrink_to(4096 * WAKE_AT);
        }
    }

    pub(super) fn served_and_dropped(&self) -> (u64, u64) {
        let shards = self.shards.iter().map(|shard| shard.0.lock());
        shards.fold((0, 0), |(served, dropped), pending| (served + pending.served, dropped + pending.dropped))
    }
}
