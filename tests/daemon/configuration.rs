//! Flags and the file, as people write and save it, and their mistakes.

use std::fs;

use tempfile::TempDir;

use crate::rig::rungmq;

/// What the command prints for a file, or why it refuses it.
fn outcome(file: impl AsRef<[u8]>, flags: &[&str]) -> Result<String, String> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("broker.toml"), file).unwrap();
    let output = rungmq(folder.path(), &[&["broker", "--config", "broker.toml"], flags].concat());
    let text =
        |bytes| String::from_utf8(bytes).unwrap().replace(folder.path().to_str().unwrap(), "HERE");
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn printed(file: impl AsRef<[u8]>) -> Result<String, String> {
    outcome(file, &["--print-config"])
}

const SITE: &str = r#"# Usine de Besançon
[[listener]]
address = "127.0.0.1:1884"

[storage]
data_dir = "données"

[log]
level = "warn"

[[bridge]]
name = "hq"
addresses = ["127.0.0.1:1"]
password = "a b#c="
user = "site"
[[bridge.topic]]
filter = "été/#"
direction = "out"
retain = "keep"
"#;

#[test]
fn a_flag_beats_the_file_and_the_file_beats_the_defaults() {
    let has =
        |text: &str, lines: &[&str]| assert!(lines.iter().all(|it| text.contains(it)), "{text}");
    has(&printed("").unwrap(), &[r#"address = "127.0.0.1:1883""#, r#"level = "info""#]);
    has(
        &printed(SITE).unwrap(),
        &[r#""127.0.0.1:1884""#, r#"level = "warn""#, r#""HERE/données""#],
    );

    let flags =
        ["--print-config", "--listen", "[::1]:1885", "--log-level", "debug", "--data-dir", "d"];
    let text = outcome(SITE, &flags).unwrap();
    has(&text, &[r#""[::1]:1885""#, r#"level = "debug""#, r#"data_dir = "d""#, r#"name = "hq""#]);
    assert!(!text.contains("1884"));
}

#[test]
fn what_is_printed_reads_back_the_same_and_holds_no_secret() {
    let text = printed(SITE).unwrap();
    assert!(!text.contains("a b#c="));
    assert_eq!(printed(text.replace("HERE/", "")), Ok(text));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = printed(SITE);
    assert!(clean.is_ok());
    for variant in [
        format!("\u{FEFF}{SITE}"),
        SITE.replace('\n', "\r\n"),
        SITE.replace('\n', " \t\n"),
        SITE.replace('\n', "\n\t"),
        SITE.trim_end().into(),
        format!("\u{FEFF}{}", SITE.replace('\n', "  \r\n").trim_end()),
    ] {
        assert_eq!(printed(&variant), clean, "{variant:?}");
    }
}

#[test]
fn another_encoding_is_named() {
    let wide = |order: fn(u16) -> [u8; 2]| {
        Vec::from_iter(format!("\u{FEFF}{SITE}").encode_utf16().flat_map(order))
    };
    let latin = Vec::from_iter(SITE.chars().map(|character| character as u8));
    for bytes in [wide(u16::to_le_bytes), wide(u16::to_be_bytes), latin] {
        let error = printed(bytes).unwrap_err();
        assert!(error.contains("broker.toml") && error.contains("save it as UTF-8"), "{error}");
    }
}

#[test]
fn a_mistake_is_fatal_and_named_with_its_line() {
    for (file, words) in [
        ("\n[[listner]]\n", r#"broker.toml:2: unknown key "listner"; did you mean "listener"?"#),
        ("[log]\nLevel = 'warn'", r#":2: unknown key "Level"; did you mean "level"?"#),
        ("[log]\nzzz = 1", r#":2: unknown key "zzz"; use one of level, format"#),
        ("[log]\nlevel = 'warning'", r#":2: unknown value "warning"; did you mean "warn"?"#),
        ("[log]\nlevel = 'warn'\n\nlevel = 'info'", r#":4: the key "level" is repeated"#),
        ("[log]\n[log]", r#":2: the key "log" is repeated"#),
        ("[listener]\naddress = 'x:1'", ":1: there may be several of these"),
        ("[[listener]]\n", r#":1: this table needs the key "address""#),
        ("[log]\nlevel = “warn”", ":2: this line has curly quotes"),
        ("[log]\nlevel\u{A0}= 'warn'", ":2: this line has a non-breaking space"),
        ("listener 1883\n", ":1: this is not TOML"),
        ("[log]\rlevel = 'warn'\r", ":1: "),
        ("[limits]\nclients = -1", ":2: clients takes a whole number from 0 to 4294967295"),
        ("[limits]\npacket_bytes = '64 MB'", ":2: packet_bytes takes a whole number"),
        (
            "[sessions]\nconnect_timeout_s = 0",
            ":2: connect_timeout_s takes a whole number from 1 to 65535",
        ),
        ("[log]\nlevel = info", "must be in quotes"),
        ("[log]\nlevel = 3 # the plant’s", ":2: level takes text in quotes"),
        ("[monitor]\nallow_anonymous = 'yes'", ":2: allow_anonymous takes true or false"),
        ("[[bridge]]\naddresses = 'hq:1883'", ":2: addresses takes a list"),
        ("data_dir = 'x'", r#":1: unknown key "data_dir"; it belongs under [storage]"#),
        ("storage.data_dir = ''", "a path is empty"),
        ("limits.retained = 0", "limits.retained is 0, and must be 1 to"),
        ("limits.client_bytes_per_second = 2000", "must be at least 131072"),
        ("[limits]\nsend_maximum = 40000", "limits.send_maximum is 40000, and must be 1 to 32767"),
        (
            "[limits]\nqueue_bytes = 9\ncrowded_bytes = 10",
            "limits.crowded_bytes is 10, and must be 1 to 9",
        ),
    ] {
        let error = printed(file).unwrap_err();
        assert!(error.contains(words), "{file:?} gave {error}");
    }
}

#[test]
fn no_message_quotes_a_password() {
    for value in ["73519", "hunter73519", r#""hunter\q73519""#, "\"hunter73519"] {
        let error = printed(SITE.replace(r#""a b#c=""#, value)).unwrap_err();
        assert!(
            error.contains(":14: the password must be in quotes") && !error.contains("73519"),
            "{error}"
        );
    }
}

#[test]
fn no_message_quotes_a_login_in_an_address_or_an_inline_table() {
    let address = SITE.replace("127.0.0.1:1\"", "mqtt://site:73519@127.0.0.1\"");
    for file in [&address, "bridge = [{ name = 'hq', password = 73519 }]"] {
        let error = printed(file).unwrap_err();
        assert!(error.contains("password") && !error.contains("73519"), "{error}");
    }
}

#[test]
fn a_check_reads_everything_and_makes_nothing() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("broker.toml"), SITE).unwrap();
    assert!(rungmq(folder.path(), &["broker", "-c", "broker.toml", "--check"]).status.success());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    for (from, to, words) in [
        ("été/#", "a/#/b", "mapping 1"),
        ("127.0.0.1:1\"", "mqtt://127.0.0.1\"", "without a scheme"),
        ("127.0.0.1:1\"", "127.0.0.1:0\"", "the port must be 1 to 65535"),
        ("name = \"hq\"", "name = \"h/q\"", "a name is 1 to 64 letters"),
        ("user = \"site\"", "", "a password, but no user"),
        ("127.0.0.1:1\"", "localhost:1884\"", "would loop"),
        ("données", "broker.toml", "is not a folder"),
        ("data_dir = \"données\"", "will_grace_s = 5", "no data_dir"),
        ("[log]", "[monitor]\naddress = '127.0.0.1:1884'\n[log]", "is used twice"),
        ("password =", "ca = 'missing.pem'\npassword =", "missing.pem"),
        ("[log]", "[accounts]\nacl_file = 'missing.acl'\n[log]", "missing.acl"),
    ] {
        let error = outcome(SITE.replace(from, to), &["--check"]).unwrap_err();
        assert!(error.contains(words), "{to} gave {error}");
    }
}

#[test]
fn an_address_that_others_can_reach_needs_credentials_or_a_choice() {
    // A check opens no socket.
    let error = outcome("", &["--check", "--listen", "0.0.0.0:1883"]).unwrap_err();
    assert!(error.contains("allow-anonymous") || error.contains("allow_anonymous"), "{error}");
    assert!(outcome("", &["--check", "--listen", "0.0.0.0:1883", "--allow-anonymous"]).is_ok());

    let metrics = ["--check", "--metrics", "0.0.0.0:9883"];
    assert!(outcome("", &metrics).unwrap_err().contains("allow_anonymous"));
    assert!(outcome("[monitor]\nallow_anonymous = true", &metrics).is_ok());
}

#[test]
fn the_limits_follow_the_memory() {
    let text = printed("[limits]\nmemory_bytes = 1_073_741_824\nretained = 7").unwrap();
    assert!(
        text.contains("\nmessage_bytes = 134217728\n") && text.contains("\nretained = 7\n"),
        "{text}"
    );
}
