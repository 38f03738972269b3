//! The tokens for a batch of new links: drawn together, and what is left put back together.

use foldhash::HashMap;
use futures_util::future::join_all;

use super::{Class, Headroom, Rate};
use crate::ids::UserId;
use crate::{Caller, Engine, Result};

/// For each user and rate, the tokens in hand and the state of the bucket. It is for use inside a write.
pub(crate) struct Purse<'a> {
    engine: &'a Engine,
    held: HashMap<(Option<UserId>, Rate), (i64, Headroom)>,
}

impl<'a> Purse<'a> {
    /// Draws a token for each time that a caller is listed, as far as there are any.
    pub(crate) fn fill<'c>(engine: &'a Engine, callers: impl Iterator<Item = &'c Caller>) -> Self {
        let mut wanted = HashMap::<_, i64>::default();
        for payer in callers.filter_map(|caller| Some((caller.user, caller.creations?))) {
            *wanted.entry(payer).or_default() += 1;
        }
        let draw = async |((user, rate), wanted): (_, i64)| {
            let draw = engine.draw((Class::Creations, user), rate, wanted).await;
            (
                (user, rate),
                (draw.granted, Headroom { class: Class::Creations, rate, level: draw.level(rate) }),
            )
        };
        Self { engine, held: engine.in_write(join_all(wanted.into_iter().map(draw))).into_iter().collect() }
    }

    /// Pays for `work` if it succeeds, and refuses it if there is no token.
    pub(crate) fn pay_for<T>(&mut self, caller: &Caller, work: impl FnOnce() -> Result<T>) -> Result<T> {
        match caller.creations.and_then(|rate| self.held.get_mut(&(caller.user, rate))) {
            None => work(),
            Some((0, headroom)) => Err(headroom.refusal()),
            Some((tokens, _)) => work().inspect(|_| *tokens -= 1),
        }
    }
}

impl Drop for Purse<'_> {
    fn drop(&mut self) {
        let unspent = self.held.iter().filter(|(_, (tokens, _))| *tokens > 0);
        let refunds = unspent
            .map(|((user, rate), (tokens, _))| self.engine.draw((Class::Creations, *user), *rate, -tokens));
        self.engine.in_write(join_all(refunds));
    }
}
