//! How a running kernel reports progress and learns that it should stop.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Why a kernel gave no result.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Halt {
    #[error("interrupted")]
    Interrupted,
    #[error("more than {0} pairs would be kept")]
    TooManyKept(u64),
}

#[derive(Default)]
pub struct Monitor {
    done: AtomicU64,
    stopped: AtomicBool,
}

impl Monitor {
    /// Records finished work, and fails if the caller has asked to stop.
    pub fn advance(&self, amount: u64) -> Result<(), Halt> {
        self.done.fetch_add(amount, Relaxed);
        self.check()
    }

    /// Fails if the caller has asked to stop.
    pub fn check(&self) -> Result<(), Halt> {
        if self.stopped.load(Relaxed) { Err(Halt::Interrupted) } else { Ok(()) }
    }

    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }
}
