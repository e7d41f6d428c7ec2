//! What tells this controller from others, and this start from the last.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::string::String;
use std::vec::Vec;
use std::{format, fs};

use crate::plc::pins::fnv;

/// The start of a client identifier: 22 letters and digits, which leaves one for CLIENT within the
/// 23 that every broker takes [MQTT-3.1.3-5].
///
/// Controllers that were cloned from one card share their machine identifier and their name, so the
/// permanent addresses of the network adapters count too. Stored sessions depend on this recipe.
pub fn of_controller() -> String {
    let read = |path: &Path| fs::read(path).unwrap_or_default();
    let adapters =
        fs::read_dir("/sys/class/net").into_iter().flatten().flatten().map(|it| it.path());
    let mut facts: Vec<_> = adapters
        .filter(|it| it.join("device").exists() && read(&it.join("addr_assign_type")) == b"0\n")
        .map(|it| read(&it.join("address")))
        .collect();
    facts.sort();
    facts.extend(["/etc/machine-id", "/proc/sys/kernel/hostname"].map(|path| read(path.as_ref())));
    let high = fnv(0, &facts.concat());
    format!("rungmq{high:08x}{:08x}", fnv(!high, &facts.concat()))
}

pub fn seed() -> u32 {
    RandomState::new().hash_one(()) as u32
}
