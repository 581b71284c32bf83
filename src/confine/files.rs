//! Which files a worker can open, enforced by Landlock.
//!
//! The first version of Landlock is enough. What later versions add (truncation, device requests, sockets, signals)
//! is asked for where the kernel has it, and `syscalls` denies it everywhere.

use landlock::{
    ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
    make_bitflags, path_beneath_rules,
};

use super::Grants;

const NEWEST: ABI = ABI::V9;

/// Whether the kernel now enforces the grants. The library does its best in silence, so the status is what counts.
pub fn restrict(grants: &Grants) -> Result<bool, RulesetError> {
    let read = make_bitflags!(AccessFs::{ReadFile | ReadDir});
    let write = make_bitflags!(AccessFs::{WriteFile | Truncate});
    // No links, pipes, sockets or devices: the supervisor collects this folder with the owner's rights.
    let arrange = make_bitflags!(AccessFs::{MakeReg | MakeDir | RemoveFile | RemoveDir | Refer});
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(NEWEST))?
        .handle_access(AccessNet::from_all(NEWEST))?
        .scope(Scope::from_all(NEWEST))?
        .create()?
        .add_rules(path_beneath_rules(&grants.readable, read))?
        .add_rules(path_beneath_rules(&grants.listable, AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(["/dev/null"], read | write))?
        .add_rules(path_beneath_rules([&grants.scratch], read | write | arrange))?
        .restrict_self()?;
    Ok(status.ruleset != RulesetStatus::NotEnforced && status.no_new_privs)
}
