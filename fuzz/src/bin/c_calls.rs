//! Sequences of C calls, which `c/` makes.

#![cfg_attr(fuzzing, no_main)]

use rungmq as _;
use rungmq_fuzz::{Input, target};

unsafe extern "C" {
    fn play(script: *const u8, len: usize);
}

target!(check);

fn check(Input(script): Input<'_>) {
    // SAFETY: it reads only these bytes.
    unsafe { play(script.as_ptr(), script.len()) }
}
