//! How far a read has come, and whether anyone still wants it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{ErrorKind, Result};

/// Shared, by cloning, between a read and the thread that watches it.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// Starts work on so many bytes.
    pub fn begin(&self, total: u64) {
        self.0.total.store(total, Relaxed);
        self.0.done.store(0, Relaxed);
    }

    /// Notes how many bytes of the file have been read. The figure never falls, though a file may be read twice.
    pub fn reach(&self, done: u64) {
        self.0.done.fetch_max(done.min(self.total()), Relaxed);
    }

    /// Bytes dealt with.
    pub fn done(&self) -> u64 {
        self.0.done.load(Relaxed)
    }

    /// Bytes in all.
    pub fn total(&self) -> u64 {
        self.0.total.load(Relaxed)
    }

    /// Makes the work fail at its next `check`.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Fails once the work is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) {
            Err(ErrorKind::Cancelled.because("the read was cancelled"))
        } else {
            Ok(())
        }
    }
}
