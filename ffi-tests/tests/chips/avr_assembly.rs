//! `scripts/avr/mend`, on frames of sizes that the archive may not have today.

use std::fs::{self, File};

use tempfile::TempDir;

use crate::program::{attempt, command, root};

/// A function with two saved registers, whose arguments LLVM expects from `Y + locals + 5`.
fn function(locals: u8, body: &str) -> String {
    let lines = format!(
        ".type f,@function; push r28; push r29; in r28, 61; in r29, 62; sbiw r28, {locals}; cli; \
         {body}"
    );
    lines.split("; ").map(|line| format!("\t{}\n", line.replacen(' ', "\t", 1))).collect()
}

fn mend(return_bytes: &str, text: &str) -> Result<String, String> {
    let folder = TempDir::new().unwrap();
    let source = folder.path().join("source.s");
    fs::write(&source, text).unwrap();
    let mut script = command(root().join("scripts/avr/mend"));
    attempt(script.arg(return_bytes).stdin(File::open(source).unwrap()))
}

#[test]
fn arguments_on_the_stack_move_one_byte_and_locals_stay() {
    for (locals, before, after) in [
        (10, "ldd r24, Y+10; ldd r25, Y+15", "ldd r24, Y+10; ldd r25, Y+16"),
        (
            57,
            "ldd r24, Y+62; ldd r25, Y+63",
            "ldd r24, Y+63; in r0, 63; adiw r28, 1; ldd r25, Y+63; sbiw r28, 1; out 63, r0",
        ),
        (
            60,
            "adiw r28, 3; ldd r24, Y+62; sbiw r28, 3; nop; adiw r28, 63; std Y+62, r1; sbiw r28, 63",
            "adiw r28, 4; ldd r24, Y+62; sbiw r28, 4; nop; \
             subi r28, 192; sbci r29, 255; std Y+62, r1; subi r28, 64; sbci r29, 0",
        ),
    ] {
        assert_eq!(mend("3", &function(locals, before)).unwrap(), function(locals, after));
    }
}

#[test]
fn a_small_chip_and_a_compiler_that_counts_right_are_left_alone() {
    for (return_bytes, body) in [("2", "ldd r24, Y+15"), ("3", "ldd r24, Y+16")] {
        assert_eq!(mend(return_bytes, &function(10, body)).unwrap(), function(10, body));
    }
}

#[test]
fn the_address_of_an_argument_on_the_stack_fails_the_build() {
    let text = function(10, "ldd r24, Y+15; movw r30, r28; adiw r30, 16");
    assert!(mend("3", &text).unwrap_err().contains("cannot follow"));
}
