//! Each board's archive is sealed, cannot panic, and fits the board's own compiler.

use std::collections::BTreeSet;
use std::fs;

use tempfile::TempDir;

use crate::chip::{ALL, Board, M4, board_archives};
use crate::program::{attempt, command, run};
use crate::symbols::{Symbols, declared, header_code};

#[test]
fn each_exports_just_the_functions_of_the_header_that_need_no_operating_system() {
    let mut expected = declared();
    let needs_std = ["rungmq_tcp", "rungmq_tls", "rungmq_spool_file"];
    expected.retain(|name| !needs_std.iter().any(|start| name.starts_with(start)));
    for chip in ALL {
        let mut expected = expected.clone();
        // An AVR has too little RAM for a broker.
        if let Board::Mega = chip.board {
            expected.retain(|it| !it.starts_with("rungmq_broker") && it != "rungmq_listener_init");
        }
        assert_eq!(Symbols::of(chip.archive()).exported, expected, "{}", chip.name);
    }
}

/// A path to a panic, in any function, would need `rungmq_has_a_panic_path`.
#[test]
fn none_needs_more_than_strlen_the_mem_functions_and_the_compiler_s_helpers() {
    for chip in ALL {
        let needed = Symbols::of(chip.archive()).needed;
        assert!(needed.contains("strlen"), "{needed:?}");
        // Arm's own helpers take floats alike under both conventions, and `__clzsi2` takes none.
        let is_arm = matches!(chip.board, Board::Microbit | Board::Mps2(_));
        let helpers: &[&str] = if is_arm { &["__aeabi_", "__clzsi2"] } else { &["__"] };
        for name in needed {
            let is_helper =
                helpers.iter().any(|start| name.starts_with(start)) && !name.starts_with("__rust");
            let is_given = ["memcpy", "memmove", "memset", "memcmp", "strlen"].contains(&&*name);
            assert!(is_helper || is_given, "the archive for {} needs {name}", chip.name);
        }
    }
}

/// An Arm archive would take such a float from the wrong registers, and no linker would tell.
#[test]
fn no_float_crosses_the_c_interface_by_value() {
    for line in header_code() {
        let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
        assert!(!words.any(|word| word == "float" || word == "double"), "{line}");
    }
}

#[test]
fn every_function_links_on_every_chip() {
    let folder = TempDir::new().unwrap();
    for chip in ALL {
        let functions = Symbols::of(chip.archive()).exported;
        run(chip
            .gcc()
            .args(["-nostartfiles", "-Wl,--gc-sections,--entry=rungmq_client_poll"])
            .args(functions.iter().map(|name| format!("-Wl,--require-defined={name}")))
            .arg(chip.archive())
            .args(chip.libraries())
            .arg("-o")
            .arg(folder.path().join("image")));
    }
}

#[test]
fn the_script_fills_just_the_folders_that_are_tested() {
    let folder = TempDir::new().unwrap();
    run(board_archives().arg(folder.path()));
    let files = run(command("find").arg(folder.path()).args(["-type", "f", "-printf", "%P\n"]));
    let tested = ALL.iter().map(|chip| format!("{}/librungmq.a", chip.folder));
    assert_eq!(files.lines().map(String::from).collect::<BTreeSet<_>>(), tested.collect());
}

#[test]
fn the_script_names_the_folders_when_given_another() {
    let folder = TempDir::new().unwrap();
    let complaint = attempt(board_archives().arg(folder.path()).arg("atmega328p")).unwrap_err();
    assert!(complaint.contains(M4.folder), "{complaint}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
