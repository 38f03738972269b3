//! Tells when hyper can give a connection back to the fast lane.
//!
//! That is when its latest request had no body, was answered with a redirect, and the answer has been
//! sent whole. hyper then holds nothing of the connection but bytes that it has not parsed.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

const BUSY: u8 = 0;
const REDIRECTED: u8 = 1;
const SENT: u8 = 2;

#[derive(Default)]
pub struct Handback(AtomicU8);

impl Handback {
    pub fn note_request(&self) {
        self.0.store(BUSY, Relaxed);
    }

    pub fn note_redirect(&self) {
        self.0.store(REDIRECTED, Relaxed);
    }

    /// hyper flushes the socket only once its own buffer is empty.
    pub fn note_flush(&self) {
        let _ = self.0.compare_exchange(REDIRECTED, SENT, Relaxed, Relaxed);
    }

    pub fn is_due(&self) -> bool {
        self.0.load(Relaxed) == SENT
    }
}
