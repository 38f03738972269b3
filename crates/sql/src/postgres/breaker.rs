//! A circuit breaker, which spares a struggling server and keeps callers from waiting on it.
//!
//! It judges by connecting and by reads by key, whose cost is known. A slow one is as bad as a failed one.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::Error;

const SLOW: Duration = Duration::from_secs(1);
/// The pause between trials doubles from the first to the last, and each is cut by up to half at random.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LAST_PAUSE: Duration = Duration::from_secs(2);

#[derive(Default)]
struct State {
    /// The last 16 calls, newest in the lowest bit. A bad one is 1.
    outcomes: u16,
    /// While it is open: when the next trial may start, and the pause that led there.
    trial: Option<(Instant, Duration)>,
}

#[derive(Default)]
pub(crate) struct Breaker(Mutex<State>);

fn trial_after(pause: Duration, now: Instant) -> Option<(Instant, Duration)> {
    Some((now + pause.mul_f64(rand::random_range(0.5..1.0)), pause))
}

impl Breaker {
    pub(crate) fn is_open(&self) -> bool {
        self.0.lock().trial.is_some()
    }

    /// While it is open, this passes only a call that may be the trial, and only now and then.
    pub(crate) fn admit(&self, may_be_trial: bool, now: Instant) -> Result<(), Error> {
        let mut state = self.0.lock();
        match state.trial {
            None => {}
            Some((due, pause)) if may_be_trial && due <= now => {
                state.trial = trial_after(LAST_PAUSE.min(pause * 2), now)
            }
            Some(_) => return Err(Error::Unavailable("its calls have been failing or slow".into())),
        }
        Ok(())
    }

    /// It opens after three bad calls in a row, or half of the last 16. Three good ones in a row close it.
    pub(crate) fn note(&self, has_failed: bool, took: Duration, now: Instant) {
        let (mut state, is_bad) = (self.0.lock(), has_failed || took >= SLOW);
        state.outcomes = state.outcomes << 1 | u16::from(is_bad);
        match (state.trial, state.outcomes & 0b111) {
            (Some(_), 0) => *state = State::default(),
            (Some((_, pause)), _) if !is_bad => state.trial = Some((now, pause)),
            (None, last) if last == 0b111 || state.outcomes.count_ones() >= 8 => {
                state.trial = trial_after(FIRST_PAUSE, now)
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `.` is a good call, `s` a slow one and `f` a failed one.
    fn after(calls: &str, now: Instant) -> Breaker {
        let breaker = Breaker::default();
        calls.chars().for_each(|call| breaker.note(call == 'f', SLOW * u32::from(call == 's'), now));
        breaker
    }

    #[test]
    fn it_opens_on_slow_calls_as_on_failed_ones() {
        let opens = |calls| after(calls, Instant::now()).is_open();
        assert_eq!(["fff", "sss", "..sfs", "s.s.s.s.f.f.f.f", "fff..f."].map(opens), [true; 5]);
        assert_eq!(["", "ff.ss.", "s..s..s..s..f..f..f..f..f", "fff..."].map(opens), [false; 4]);
    }

    #[test]
    fn while_it_is_open_one_trial_passes_after_each_pause() {
        let now = Instant::now();
        let (breaker, later) = (after("fff", now), now + FIRST_PAUSE);
        let calls = [(true, now), (false, later), (true, later), (true, later), (true, later + LAST_PAUSE)];
        assert_eq!(calls.map(|(may, at)| breaker.admit(may, at).is_ok()), [false, false, true, false, true]);
    }
}
