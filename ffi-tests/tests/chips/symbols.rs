//! What an archive gives a link, and what it takes.

use std::collections::BTreeSet;
use std::path::Path;

use crate::program::{command, run};

pub struct Symbols {
    pub exported: BTreeSet<String>,
    pub needed: BTreeSet<String>,
}

impl Symbols {
    pub fn of(archive: &Path) -> Self {
        let (mut exported, mut needed) = (BTreeSet::new(), BTreeSet::new());
        for line in run(command("readelf").arg("-Ws").arg(archive)).lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                [.., "UND", name] => needed.insert(name.to_owned()),
                [_, _, _, _, "GLOBAL" | "WEAK", .., name] => exported.insert(name.to_owned()),
                _ => continue,
            };
        }
        Self { exported, needed }
    }
}

/// The lines of the header that are not comments.
pub fn header_code() -> impl Iterator<Item = &'static str> {
    include_str!("../../../include/rungmq.h").lines().filter(|line| !line.trim().starts_with("//"))
}

/// The names of the functions that the header declares.
pub fn declared() -> BTreeSet<String> {
    header_code()
        .filter(|line| line.starts_with(char::is_alphabetic) && !line.starts_with("typedef"))
        .filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next().map(Into::into))
        .collect()
}
