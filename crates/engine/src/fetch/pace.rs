//! Keeps background fetches polite: no host is asked more than once a second.

use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use url::Url;

use crate::Time;

const REST: Duration = Duration::from_secs(1);
/// Fetches that have to wait for their host are spaced by this, so that each finds it rested.
const SPACING: Duration = Duration::from_secs(2);

/// For each host that is in use, when it may be asked again and when the last in its line is due.
#[derive(Default)]
pub(crate) struct Pace(Mutex<HashMap<String, (Time, Time)>>);

impl Pace {
    /// Takes the turn of the URL's host, or gives the time to come back at.
    pub(crate) fn ask(&self, url: &str, now: Time) -> Result<(), Time> {
        let host = Url::parse(url).ok().and_then(|url| Some(url.host_str()?.to_owned())).unwrap_or_default();
        let mut hosts = self.0.lock();
        let (free_at, last) = hosts.entry(host).or_default();
        if *free_at <= now {
            *free_at = now.plus(REST);
            return Ok(());
        }
        *last = now.max(*last).plus(SPACING);
        Err(*last)
    }

    pub(crate) fn forget_rested(&self, now: Time) {
        self.0.lock().retain(|_, (free_at, last)| now < *free_at.max(last));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_asked_once_a_second_and_the_rest_get_places_in_its_line() {
        let pace = Pace::default();
        let ask = |(url, second)| pace.ask(url, Time::from_second(second)).map_err(Time::second);
        let asks = [
            ("http://a/1", 10),
            ("https://a:1/2", 10),
            ("http://b/", 10),
            ("http://a/3", 10),
            ("http://a/2", 12),
        ];
        assert_eq!(asks.map(ask), [Ok(()), Err(12), Ok(()), Err(14), Ok(())]);
    }
}
