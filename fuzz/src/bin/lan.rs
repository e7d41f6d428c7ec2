//! Answers to the Arduino library's DHCP and DNS, which `c/lan.cpp` gives.

#![cfg_attr(fuzzing, no_main)]

use rungmq_fuzz::{Input, target};

unsafe extern "C" {
    fn serve(script: *const u8, len: usize);
}

target!(check);

fn check(Input(script): Input<'_>) {
    // SAFETY: it reads only these bytes.
    unsafe { serve(script.as_ptr(), script.len()) }
}
