//! The clicks of each of many links, in a few bytes a link.

use serde::{Deserialize, Serialize};

use crate::ids::LinkId;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LinkClicks {
    /// Each link but the last: the distance of its id from the one before, and its clicks.
    #[serde(with = "serde_bytes")]
    closed: Vec<u8>,
    last_closed: i64,
    open: Option<(LinkId, u64)>,
}

impl LinkClicks {
    /// Links come in order.
    #[inline]
    pub(super) fn add(&mut self, link: LinkId, clicks: u64) {
        if let Some((_, sum)) = self.open.as_mut().filter(|(open, _)| *open == link) {
            *sum += clicks;
        } else if let Some((LinkId(id), sum)) = self.open.replace((link, clicks)) {
            let entry = ((id - std::mem::replace(&mut self.last_closed, id)) as u64, sum);
            self.closed.extend_from_slice(postcard::to_slice(&entry, &mut [0; 20]).expect("two numbers fit"));
        }
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (LinkId, u64)> {
        let (mut rest, mut id) = (&self.closed[..], 0);
        let closed = std::iter::from_fn(move || {
            let ((distance, clicks), after): ((u64, u64), _) = postcard::take_from_bytes(rest).ok()?;
            (rest, id) = (after, id + distance as i64);
            Some((LinkId(id), clicks))
        });
        closed.chain(self.open)
    }
}
