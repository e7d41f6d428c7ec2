//! How much memory this process may use.

#![allow(unsafe_code)]

use std::fs;
use std::path::Path;

use rustix::process::{Resource, getrlimit};

/// The least of the machine's memory and of the limits that this process runs under.
pub fn available() -> u64 {
    let machine = rustix::system::sysinfo();
    #[allow(clippy::useless_conversion, reason = "it has 32 bits on some machines")]
    let machine = u64::from(machine.totalram) * u64::from(machine.mem_unit);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().flat_map(group_limits).chain(getrlimit(Resource::As).current);
    limits.fold(machine.min((usize::MAX / 2) as u64), u64::min)
}

/// The limits of the control group on one line of `/proc/self/cgroup`, and of those above it.
fn group_limits(line: &str) -> impl Iterator<Item = u64> {
    let version_2 = line.strip_prefix("0::").map(|group| ("", group, "memory.max"));
    let version_1 =
        line.split_once(":memory:").map(|(_, group)| ("/memory", group, "memory.limit_in_bytes"));
    version_2.or(version_1).into_iter().flat_map(|(mount, group, file)| {
        Path::new(group).ancestors().filter_map(move |group| {
            let path = format!("/sys/fs/cgroup{mount}{}/{file}", group.display());
            fs::read_to_string(path).ok()?.trim().parse().ok()
        })
    })
}

/// glibc sets aside 64 MB of addresses for each thread, which `ulimit -v` counts. This must come
/// before the first thread.
pub fn spare_addresses() {
    #[cfg(target_env = "gnu")]
    if getrlimit(Resource::As).current.is_some() {
        // SAFETY: the call takes no pointers.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}
