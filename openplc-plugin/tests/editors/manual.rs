//! The block reference, the pictures, and the manual that shows them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use rungmq::plc::ErrorId;
use rungmq::plc::pins::{BLOCKS, SHORTEST_STRING};

fn docs(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(docs(path)).unwrap_or_default()
}

fn errors() -> Vec<ErrorId> {
    let errors: Vec<_> = (0..=0xFFFF).filter_map(ErrorId::from_number).collect();
    assert!(errors.len() > 50);
    errors
}

fn pictures() -> BTreeSet<String> {
    let paths = openplc_plugin::docs().into_iter().map(|(path, _)| path);
    paths.filter(|path| path.starts_with("pictures/")).collect()
}

#[test]
fn the_reference_and_the_pictures_are_up_to_date() {
    for (path, text) in openplc_plugin::docs() {
        assert!(read(&path) == text, "docs/{path} is out of date: run `make openplc-docs`");
    }
    let entries = fs::read_dir(docs("pictures")).unwrap();
    let committed =
        entries.map(|entry| format!("pictures/{}", entry.unwrap().file_name().display()));
    // That one is drawn by `make bench`.
    let committed = committed.filter(|path| path != "pictures/headline.svg");
    assert_eq!(committed.collect::<BTreeSet<_>>(), pictures(), "run `make openplc-docs`");
}

#[test]
fn every_error_text_fits_the_shortest_string() {
    for error in errors() {
        assert!(
            error.text().count_bytes() <= SHORTEST_STRING,
            "{error:?} is too long for OpenPLC v3"
        );
    }
}

#[test]
fn the_reference_has_a_cause_and_a_remedy_for_every_error_id() {
    let reference = read("blocks.md");
    for error in errors() {
        let start = format!("| `16#{:04X}` |", error as u16);
        let row = reference.lines().find(|line| line.starts_with(&start));
        let cells: Vec<_> = row.unwrap_or_default().split('|').map(str::trim).collect();
        let is_whole = matches!(cells[..], [_, _, _, cause, remedy, _] if cause.ends_with('.') && remedy.ends_with('.'));
        assert!(is_whole, "{error:?}: {cells:?}");
    }
}

#[test]
fn the_manual_shows_every_rung() {
    let manual = read("openplc.md");
    let links = manual.split("](").filter_map(|rest| Some(rest.split_once(')')?.0.to_owned()));
    assert_eq!(links.filter(|it| it.starts_with("pictures/")).collect::<BTreeSet<_>>(), pictures());
}

#[test]
fn the_manual_names_only_blocks_that_exist_and_the_stock_ones() {
    let stock = "CONNECT CONNECT_AUTH DISCONNECT SEND RECEIVE SUBSCRIBE UNSUBSCRIBE";
    let mut names: BTreeSet<_> = stock.split(' ').map(|name| format!("MQTT_{name}")).collect();
    names.extend(BLOCKS.iter().map(|family| family.name.to_owned()));
    names.extend(openplc_plugin::catalog::blocks().into_iter().map(|block| block.name));
    let manual = read("openplc.md");
    let words = manual.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let used: BTreeSet<_> = words
        .filter(|it| it.starts_with("MQTT_") || it.starts_with("SPB_"))
        .map(String::from)
        .collect();
    assert!(used.len() > 15 && used.is_subset(&names), "{:?}", used.difference(&names));
}
