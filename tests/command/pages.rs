//! `rungmq manual` and `rungmq completions`.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::rig::RUNGMQ;

fn rungmq(arguments: &[&str]) -> Output {
    Command::new(RUNGMQ).args(arguments).output().unwrap()
}

fn text(arguments: &[&str]) -> String {
    let output = rungmq(arguments);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_pages_and_the_completions_name_every_flag() {
    let folder = TempDir::new().unwrap();
    let pages = folder.path().join("man/man1");
    text(&["manual", pages.to_str().unwrap()]);
    assert!(pages.join("rungmq.1").is_file() && pages.join("rungmq-store-salvage.1").is_file());

    let scripts = ["bash", "fish", "zsh"].map(|shell| text(&["completions", shell]));
    for subcommand in ["pub", "sub", "broker"] {
        let page = fs::read_to_string(pages.join(format!("rungmq-{subcommand}.1"))).unwrap();
        let (page, help) = (page.replace("\\-", "-"), text(&[subcommand, "--help"]));
        let words = help.split(|c: char| !c.is_alphanumeric() && c != '-');
        let flags = Vec::from_iter(words.filter_map(|word| word.strip_prefix("--")));
        assert!(flags.len() > 10, "{help}");
        for flag in flags {
            assert!(page.contains(flag) && scripts.iter().all(|it| it.contains(flag)), "{flag}");
        }
    }
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let output = rungmq(&["manual", "/dev/null/man1"]);
    assert_eq!(output.status.code(), Some(1));
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains("cannot write the manual in /dev/null/man1"), "{said}");
}
