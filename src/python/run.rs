//! Runs library calls for Python: without the GIL, open to Ctrl-C, and with every failure as `Error`.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, ErrorKind, Result};
use crate::progress::Progress;

/// How soon Ctrl-C is noticed.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// Nested values and work stealing both recurse.
const STACK_BYTES: usize = 16 << 20;
/// How many thread pools wait for the next calls.
const KEPT_POOLS: usize = 2;

mod exception {
    pyo3::import_exception!(pandas_mcp_core.errors, Error);
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        exception::Error::new_err((error.kind.name(), error.message))
    }
}

/// Thread pools that no call is using, and the process that they belong to, since threads do not survive a fork.
static IDLE_POOLS: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());

/// Each call has a pool to itself, so that a short one never waits for a long one.
fn take_pool() -> PyResult<ThreadPool> {
    let mut idle = IDLE_POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    while let Some((process, pool)) = idle.pop() {
        if process == std::process::id() {
            return Ok(pool);
        }
        std::mem::forget(pool);
    }
    // A panic reaches the caller as an error, so it need not be printed as well.
    panic::set_hook(Box::new(|_| {}));
    Ok(ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().map_err(std::io::Error::other)?)
}

fn return_pool(pool: ThreadPool) {
    let mut idle = IDLE_POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if idle.len() < KEPT_POOLS {
        idle.push((std::process::id(), pool));
    }
}

/// Does `work` on a thread pool. Ctrl-C cancels `progress` and is raised once the work has stopped.
pub fn run<T: Send>(py: Python<'_>, progress: &Progress, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    let pool = take_pool()?;
    let result = py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(guarded(work))));
            loop {
                if let Ok(result) = receiver.recv_timeout(SIGNAL_INTERVAL) {
                    return Ok(result?);
                }
                #[expect(clippy::redundant_closure_for_method_calls, reason = "the method is not generic enough")]
                Python::attach(|py| py.check_signals()).inspect_err(|_| progress.cancel())?;
            }
        })
    });
    return_pool(pool);
    result
}

/// Format libraries panic on some damaged files.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let cause =
            cause.downcast_ref::<String>().map(String::as_str).or_else(|| cause.downcast_ref::<&str>().copied());
        Err(ErrorKind::Unreadable
            .because(format!("the data is damaged and cannot be read ({})", cause.unwrap_or("no cause given"))))
    })
}
