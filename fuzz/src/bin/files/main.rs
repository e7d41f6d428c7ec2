//! What a person writes in a file or types, and the data folder.

#![cfg_attr(fuzzing, no_main)]

mod folder;
mod typed;
mod written;

// What follows is the product's own code, which no library exports.
use rungmq::{app, link, plc};

#[allow(dead_code, reason = "the daemon uses the rest")]
#[path = "../../../../src/daemon"]
mod daemon {
    pub mod text_file;

    pub mod accounts {
        const OWN_PREFIX: &str = "$bridge/";

        pub mod acl;
        pub mod hash;
        mod lines;
        pub mod passwords;
        mod rules;
    }
}

#[allow(dead_code, reason = "the daemon uses the rest")]
#[path = "../../../../src/daemon/storage"]
mod storage {
    mod clock;
    pub mod damage;
    pub mod disk;
    mod journal;
    pub mod manifest;
    mod model;
    pub mod reader;
    mod record;
    mod recorder;
    pub mod recovery;
    mod reserve;
    pub mod salvage;
    mod snapshot;
    mod table;
}

#[allow(unused_imports, reason = "the daemon uses the rest")]
#[path = "../../../../src/daemon/system.rs"]
mod system;

#[allow(dead_code, reason = "the blocks use the rest")]
#[path = "../../../../src/plc/linux/profile.rs"]
mod profile;

#[path = "../../../../src/cli/properties.rs"]
mod properties;

/// What `profile` needs of the blocks' host.
mod host {
    pub struct Complaint(pub String);

    impl Complaint {
        pub fn new(_: crate::plc::ErrorId, words: &str) -> Self {
            Self(words.into())
        }
    }
}

/// And of their spools.
mod spool {
    #[derive(Default)]
    pub struct Terms {
        pub folder: Option<std::path::PathBuf>,
        pub megabytes: u16,
        pub when_full: crate::app::spool::WhenFull,
    }

    impl Terms {
        pub const MOST_MEGABYTES: u16 = 4095;
    }
}

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../../tests/storage/simulated.rs"]
mod simulated;

use rungmq_fuzz::{Input, target};

target!(check);

fn check(mut input: Input<'_>) {
    input.pick(&[
        written::acl,
        written::passwords,
        written::profile,
        folder::recovery,
        typed::address,
        typed::properties,
    ])(input);
}
