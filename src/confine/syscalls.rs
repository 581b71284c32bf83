//! Which system calls a worker can make, enforced by seccomp.
//!
//! This is a list of what is allowed, so a call that a later kernel adds is denied too. Left out on purpose: sockets,
//! new programs and processes, `ptrace`, `io_uring`, shared memory, keyrings, namespaces, links, and changes to a
//! file's mode, owner, times or attributes, none of which Landlock fully covers.

use std::collections::BTreeMap;

#[allow(clippy::wildcard_imports)] // Over a hundred call numbers.
use libc::*;
use seccompiler::{
    BackendError, BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

type Rules = BTreeMap<i64, Vec<SeccompRule>>;

#[rustfmt::skip]
const ALLOWED: &[c_long] = &[
    // Descriptors that are already open.
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev,
    SYS_pwritev2, SYS_lseek, SYS_close, SYS_dup, SYS_dup3, SYS_fstat, SYS_fstatfs, SYS_ftruncate, SYS_fsync,
    SYS_fdatasync, SYS_fadvise64, SYS_getdents64, SYS_sendfile, SYS_copy_file_range, SYS_flock, SYS_pipe2,
    SYS_recvfrom, SYS_recvmsg, SYS_getsockname, SYS_getsockopt, SYS_shutdown,
    // Paths. Landlock decides on those that change anything.
    SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_faccessat2, SYS_readlinkat, SYS_getcwd, SYS_chdir, SYS_fchdir,
    SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_umask,
    // Memory.
    SYS_brk, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore, SYS_mbind, SYS_get_mempolicy,
    SYS_membarrier,
    // Threads and waiting.
    SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity,
    SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_get_priority_min, SYS_sched_get_priority_max, SYS_getcpu,
    SYS_nanosleep, SYS_clock_nanosleep, SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait,
    SYS_eventfd2, SYS_restart_syscall, SYS_exit, SYS_exit_group,
    // Its own signals.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
    SYS_sigaltstack, SYS_setitimer, SYS_getitimer,
    // Facts about itself and the machine.
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getgroups,
    SYS_getrusage, SYS_times, SYS_uname, SYS_sysinfo, SYS_getrandom, SYS_clock_gettime, SYS_clock_getres,
    SYS_gettimeofday,
];

/// Older forms of the calls above.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const ALLOWED_HERE: &[c_long] = &[
    SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_renameat,
    SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_epoll_wait, SYS_alarm, SYS_pause, SYS_time, SYS_getrlimit,
    SYS_arch_prctl,
];
/// `renameat`, which the C library uses on 64-bit ARM and the libc crate does not name there.
#[cfg(target_arch = "aarch64")]
const ALLOWED_HERE: &[c_long] = &[38];
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const ALLOWED_HERE: &[c_long] = &[];

/// A filter cannot see these calls' flags. Told that they do not exist, libraries use the older forms, where it can.
const REPORTED_MISSING: [c_long; 2] = [SYS_clone3, SYS_openat2];

pub fn restrict() -> Result<(), Error> {
    let missing: Rules = REPORTED_MISSING.iter().map(|&call| (call, vec![])).collect();
    apply(missing, SeccompAction::Errno(ENOSYS as u32), SeccompAction::Allow)?;

    let mut allowed = allowed_with_conditions()?;
    allowed.extend([ALLOWED, ALLOWED_HERE, &REPORTED_MISSING].concat().into_iter().map(|call| (call, vec![])));
    apply(allowed, SeccompAction::Allow, SeccompAction::Errno(EPERM as u32))
}

fn apply(rules: Rules, listed: SeccompAction, otherwise: SeccompAction) -> Result<(), Error> {
    let filter = SeccompFilter::new(rules, otherwise, listed, std::env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}

#[allow(clippy::unnecessary_cast)] // The type of an ioctl request differs between C libraries.
fn allowed_with_conditions() -> Result<Rules, BackendError> {
    let this_process = [std::process::id() as c_int];
    // Not the commands that take a lease on a file or direct signals at another process.
    let commands =
        [F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW, F_GET_SEALS];
    // Not the requests that change a file's attributes, which a read-only descriptor would accept.
    let requests = [TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX].map(|request| request as c_int);
    let stream = masked(1, !(SOCK_CLOEXEC | SOCK_NONBLOCK), SOCK_STREAM)?;
    Ok(Rules::from([
        (SYS_openat, opening(2)?),
        #[cfg(target_arch = "x86_64")]
        (SYS_open, opening(1)?),
        (SYS_fcntl, one_of(1, &commands)?),
        (SYS_ioctl, one_of(1, &requests)?),
        (SYS_kill, one_of(0, &this_process)?),
        (SYS_tgkill, one_of(0, &this_process)?),
        (SYS_prctl, one_of(0, &[PR_SET_NAME, PR_GET_NAME])?),
        // Threads, but no processes: one kill ends everything, and one figure is all its memory.
        (SYS_clone, any_of([masked(0, CLONE_THREAD, CLONE_THREAD)?])?),
        // No anonymous shared memory, which can be held without counting as resident.
        (SYS_mmap, any_of([masked(3, MAP_SHARED, 0)?, masked(3, MAP_ANONYMOUS, 0)?])?),
        // Limits can be read, not set.
        (SYS_prlimit64, any_of([null(2)?])?),
        // Event loops need a connected pair. A datagram pair could also send to any named socket.
        (SYS_socketpair, vec![SeccompRule::new(vec![masked(0, !0, AF_UNIX)?, stream])?]),
        (SYS_sendto, any_of([null(4)?])?),
    ]))
}

/// Truncation only together with writing: before its third version, Landlock checks the one and not the other.
fn opening(flags: u8) -> Result<Vec<SeccompRule>, BackendError> {
    any_of([masked(flags, O_TRUNC, 0)?, masked(flags, O_ACCMODE, O_WRONLY)?, masked(flags, O_ACCMODE, O_RDWR)?])
}

fn any_of(conditions: impl IntoIterator<Item = SeccompCondition>) -> Result<Vec<SeccompRule>, BackendError> {
    conditions.into_iter().map(|condition| SeccompRule::new(vec![condition])).collect()
}

fn one_of(argument: u8, values: &[c_int]) -> Result<Vec<SeccompRule>, BackendError> {
    values.iter().map(|&value| SeccompRule::new(vec![masked(argument, !0, value)?])).collect()
}

/// A test of an `int` argument. The kernel ignores the upper half of its register, and so does this.
fn masked(argument: u8, mask: c_int, value: c_int) -> Result<SeccompCondition, BackendError> {
    let test = SeccompCmpOp::MaskedEq(u64::from(mask as u32));
    SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, u64::from(value as u32))
}

fn null(argument: u8) -> Result<SeccompCondition, BackendError> {
    SeccompCondition::new(argument, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, 0)
}
