//! The examples of docs/command.md, run as they are written.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::rig::{self, RUNGMQ};
use crate::support::certificates::Certificates;

const MANUAL: &str = include_str!("../../docs/command.md");

/// Aims every example at the test's broker; of two such flags, the last counts.
const PRELUDE: &str = r#"set -euo pipefail
rungmq() {
    local port=$PLAIN_PORT
    [[ $* == *--cafile* ]] && port=$TLS_PORT
    timeout 60 "$RUNGMQ" "$@" -h 127.0.0.1 -p "$port"
}
"#;

#[test]
fn each_example_prints_what_the_manual_shows() {
    let (certificates, folder) = (Certificates::new(), TempDir::new().unwrap());
    let broker = rig::options().tls(&certificates).require_client_certificate().start();
    for file in [&certificates.ca, &certificates.client_certificate, &certificates.client_key] {
        fs::copy(file, folder.path().join(file.file_name().unwrap())).unwrap();
    }
    let examples: Vec<_> = MANUAL.split("```console\n").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let lines = example.lines().take_while(|&line| line != "```");
        let (commands, shown): (Vec<_>, Vec<_>) = lines.partition(|line| line.starts_with("$ "));
        let script: String = commands.iter().map(|line| format!("{}\n", &line[2..])).collect();
        let output = Command::new("bash")
            .args(["-c", &format!("{PRELUDE}{script}")])
            .current_dir(&folder)
            .env("RUNGMQ", RUNGMQ)
            .env("PLAIN_PORT", broker.port().to_string())
            .env("TLS_PORT", broker.tls_port().to_string())
            .output()
            .unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{script}{output:?}");
        assert_eq!(Vec::from_iter(str::from_utf8(&output.stdout).unwrap().lines()), shown);
    }
}

#[test]
fn the_manual_names_every_flag() {
    for subcommand in ["pub", "sub"] {
        let help = Command::new(RUNGMQ).args([subcommand, "--help"]).output().unwrap().stdout;
        let help = String::from_utf8(help).unwrap();
        let first_words = help.lines().filter_map(|line| line.split_whitespace().next());
        let flags: Vec<_> = first_words.filter(|word| word.starts_with('-')).collect();
        assert!(flags.len() > 20, "{help}");
        for flag in flags {
            assert!(MANUAL.contains(&format!("`{}", flag.trim_end_matches(','))), "{flag}");
        }
    }
}
