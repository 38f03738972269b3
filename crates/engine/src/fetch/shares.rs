//! Shares a lane's places out, so that one account's slow hosts cannot take them all.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::ids::UserId;

const PLACES: usize = 16;
const EACH: usize = 4;

struct Holder<K> {
    work: K,
    account: Option<UserId>,
    place: Weak<()>,
}

pub(crate) struct Shares<K>(Mutex<Vec<Holder<K>>>);

/// It is held until this is dropped.
pub(crate) type Place = Arc<()>;

impl<K> Default for Shares<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq> Shares<K> {
    /// `None` if there is no place for `account`, or `work` is under way.
    pub(crate) fn enter(&self, work: K, account: Option<UserId>) -> Option<Place> {
        let mut holders = self.0.lock();
        holders.retain(|holder| holder.place.strong_count() > 0);
        let has_room = holders.len() < PLACES
            && holders.iter().filter(|holder| holder.account == account).count() < EACH
            && !holders.iter().any(|holder| holder.work == work);
        let place = has_room.then(Place::default)?;
        holders.push(Holder { work, account, place: Arc::downgrade(&place) });
        Some(place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_gets_a_part_of_the_places_until_it_gives_them_back() {
        let shares = Shares::default();
        let enter = |account| {
            Vec::from_iter((0..10).filter_map(|work| shares.enter((account, work), Some(UserId(account)))))
        };
        let mut held = Vec::from_iter((0..5).map(enter));
        assert_eq!(Vec::from_iter(held.iter().map(Vec::len)), [4, 4, 4, 4, 0]);
        held[0].pop();
        assert!(shares.enter((0, 0), Some(UserId(0))).is_none());
        assert_eq!(enter(4).len(), 1);
    }
}
