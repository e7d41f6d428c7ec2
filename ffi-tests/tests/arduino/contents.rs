//! What the zip holds beside its code: both manifests, the keywords and the licences.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::library::{files_in, library};
use crate::program::{command, root, run};

fn read(name: &str) -> String {
    fs::read_to_string(library().join(name)).expect(name)
}

/// Each match of a Perl pattern in the files of a folder.
fn matches(pattern: &str, folder: &str) -> BTreeSet<String> {
    let found = run(command("grep").args(["-rhoIP", pattern]).arg(library().join(folder)));
    found.lines().map(String::from).collect()
}

fn assert_is_the_crates(version: &str) {
    let manifest = fs::read_to_string(root().join("Cargo.toml")).unwrap();
    assert!(manifest.contains(&format!("\nversion = {version:?}")), "{version}");
}

#[test]
fn the_properties_keep_to_the_library_specification() {
    let properties = read("library.properties");
    let value =
        |key: &str| properties.lines().find_map(|it| it.strip_prefix(key)?.strip_prefix('='));
    for key in ["author", "maintainer", "sentence", "paragraph", "category", "url", "architectures"]
    {
        assert!(value(key).is_some_and(|it| !it.is_empty()), "{key}");
    }
    assert_eq!((value("name"), value("precompiled")), (Some("RungMQ"), Some("true")));
    assert_is_the_crates(value("version").unwrap());
}

#[test]
fn platformios_manifest_names_every_header_and_a_script_that_exists() {
    let manifest: Value = serde_json::from_str(&read("library.json")).unwrap();
    assert_is_the_crates(manifest["version"].as_str().unwrap());
    assert!(library().join(manifest["build"]["extraScript"].as_str().unwrap()).is_file());

    let headers = files_in(library().join("src")).filter(|it| it.is_file());
    let headers = headers.map(|it| it.file_name().unwrap().to_str().unwrap().to_owned());
    assert_eq!(manifest["headers"], Value::from_iter(BTreeSet::from_iter(headers)));
}

#[test]
fn no_two_names_are_the_same_on_windows_or_macos() {
    let paths = run(command("find").arg(library())).to_lowercase();
    assert_eq!(paths.lines().count(), BTreeSet::from_iter(paths.lines()).len());
}

#[test]
fn the_keywords_are_names_in_the_library_and_cover_the_examples() {
    let (words, mut wanted) = (matches(r"\w+", "src"), matches(r"rungmq::\K\w+", "examples"));
    let keywords = read("keywords.txt");
    for line in keywords.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (name, kind) = line.split_once('\t').expect(line);
        assert!(["KEYWORD1", "KEYWORD2", "LITERAL1"].contains(&kind), "{line}");
        assert!(words.contains(name), "{name}");
        wanted.remove(name);
    }
    assert!(wanted.is_empty(), "keywords.txt lacks {wanted:?}");
}

#[test]
fn the_notices_name_what_the_core_links_and_not_what_the_command_does() {
    let notices = read("NOTICES");
    assert!(notices.contains("\nThe Rust standard library") && notices.contains("\nthiserror "));
    assert!(!notices.contains("\nrustls "));
    assert!(notices.contains(read("LICENSE-MIT").trim()));
    assert!(read("LICENSE-APACHE").contains("Version 2.0"));
}
