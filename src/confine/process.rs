//! A worker's limits, privileges and lifetime. `syscalls` then denies the calls that could undo them.

use std::{fs, io};

/// Room for any analysis, and a bound on the memory that pipes can hold outside the worker's own.
const MAX_OPEN_FILES: u64 = 1024;

/// `CAP_DAC_OVERRIDE` and `CAP_DAC_READ_SEARCH`: root may need them to reach libraries that another user installed.
/// Landlock holds against both.
const KEPT_CAPABILITIES: u32 = 0b110;
const CAPABILITY_VERSION_3: u32 = 0x2008_0522;

pub fn thread_count() -> io::Result<usize> {
    Ok(fs::read_dir("/proc/self/task")?.count())
}

pub fn limit(max_file_size: u64) -> io::Result<()> {
    // When the machine runs out of memory, the kernel should pick the worker. Some containers forbid the hint.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    // A core dump would be a copy of the user's data. Unlike 0, a limit of 1 also keeps it from a crash handler.
    for (resource, most) in
        [(libc::RLIMIT_CORE, 1), (libc::RLIMIT_FSIZE, max_file_size), (libc::RLIMIT_NOFILE, MAX_OPEN_FILES)]
    {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both calls get a pointer to a live `rlimit`.
        unsafe {
            check(libc::getrlimit(resource, &raw mut limit))?;
            let most = limit.rlim_max.min(most);
            limit = libc::rlimit { rlim_cur: most, rlim_max: most };
            check(libc::setrlimit(resource, &raw const limit))?;
        }
    }
    drop_capabilities()?;
    // SAFETY: this request takes an integer only.
    check(unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) })
}

fn drop_capabilities() -> io::Result<()> {
    // The version, and 0 for this process.
    let mut header = [CAPABILITY_VERSION_3, 0];
    // The effective, permitted and inheritable sets: their low halves, then their high halves.
    let mut sets = [0_u32; 6];
    // SAFETY: the arrays have the layout of the kernel's version 3 structures.
    unsafe {
        check(libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()))?;
        sets = [sets[0] & KEPT_CAPABILITIES, sets[1] & KEPT_CAPABILITIES, 0, 0, 0, 0];
        check(libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr()))
    }
}

fn check(returned: impl Into<i64>) -> io::Result<()> {
    if returned.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
