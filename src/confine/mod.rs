//! Confining a worker process for the rest of its life.
//!
//! A worker calls [`confine`] on itself before it sees any code. Either every layer takes hold or the call fails:
//! there is no partial result for a caller to overlook.

use std::path::PathBuf;

#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "linux")]
mod process;
#[cfg(target_os = "linux")]
mod syscalls;

/// All that a confined process may still reach. Folders count with everything beneath them.
#[derive(Debug)]
pub struct Grants {
    /// Files and folders to read. Those that do not exist are passed over.
    pub readable: Vec<PathBuf>,
    /// Folders whose names may be listed, though their files stay closed.
    pub listable: Vec<PathBuf>,
    /// The one folder in which plain files and folders may be made.
    pub scratch: PathBuf,
    /// The size in bytes at which a write fails.
    pub max_file_size: u64,
}

/// Why a process could not be confined. It must then run no code.
#[derive(Debug, thiserror::Error)]
pub enum Unconfined {
    /// There is no confinement for this operating system.
    #[error("confinement is not available on {}", std::env::consts::OS)]
    System,
    /// The kernel has no Landlock, or has it switched off.
    #[error("the kernel offers no Landlock (it needs Linux 5.13 or later, with landlock in its lsm= list)")]
    NoLandlock,
    /// Threads that already run would stay free.
    #[error("the worker already runs {0} threads, and only one can be confined")]
    Threads(usize),
    /// The kernel refused one of the layers.
    #[error("{layer} could not be set up: {cause}")]
    Refused {
        /// The layer's name.
        layer: &'static str,
        /// What the kernel or the library said.
        cause: String,
    },
}

/// Confine the calling process, which must have a single thread.
#[cfg(target_os = "linux")]
pub fn confine(grants: &Grants) -> Result<(), Unconfined> {
    fn refused<E: ToString>(layer: &'static str) -> impl Fn(E) -> Unconfined {
        move |cause| Unconfined::Refused { layer, cause: cause.to_string() }
    }

    let threads = process::thread_count().map_err(refused("the thread check"))?;
    if threads != 1 {
        return Err(Unconfined::Threads(threads));
    }
    process::limit(grants.max_file_size).map_err(refused("the process limits"))?;
    if !files::restrict(grants).map_err(refused("Landlock"))? {
        return Err(Unconfined::NoLandlock);
    }
    syscalls::restrict().map_err(refused("seccomp"))
}

/// Refuse: this system has no confinement.
#[cfg(not(target_os = "linux"))]
pub fn confine(_grants: &Grants) -> Result<(), Unconfined> {
    Err(Unconfined::System)
}
