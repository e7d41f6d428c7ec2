//! Reads the TOML file. A mistake is named with its line, and no message quotes a secret.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use super::Config;
use crate::daemon::bridges;
use crate::daemon::text_file::{self, line_at};

/// Parsing can take a hundred times the size of the text.
const MOST_MEGABYTES: u64 = 1;

pub fn read(path: &Path) -> Result<Config> {
    let text = text_file::read(path, MOST_MEGABYTES)?;
    let mut config: Config = toml::from_str(&text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let number = line_at(text.as_bytes(), span.start);
        let line = text.lines().nth(number - 1).unwrap_or_default();
        let words = explain(error.message(), line, text.get(span).unwrap_or_default());
        anyhow!("{}:{number}: {words}", path.display())
    })?;
    let Config { listener, accounts, storage, bridge, .. } = &mut config;
    let paths = (listener.iter_mut().flat_map(|listener| listener.paths_mut()))
        .chain(accounts.paths_mut())
        .chain(storage.paths_mut())
        .chain(bridge.iter_mut().flat_map(|bridge| bridge.paths_mut()));
    let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
    for named in paths {
        ensure!(
            !named.as_os_str().is_empty(),
            "{}: a path is empty; leave its key out",
            path.display()
        );
        *named = folder.join(&*named);
    }
    let has_login = |bridge: &bridges::Config| bridge.addresses.iter().any(|it| it.contains('@'));
    ensure!(
        !config.bridge.iter().any(has_login),
        "{}: a bridge's address holds a login; put that in its user and password",
        path.display()
    );
    Ok(config)
}

/// The parser's message in the user's words. `place` is the part of `line` that it points at.
fn explain(message: &str, line: &str, place: &str) -> String {
    // The parser quotes names in backticks: the one that it found, and then those that it knows.
    let mut names = message.split('`').skip(1).step_by(2);
    let (name, known) = (names.next().unwrap_or_default(), names.collect::<Vec<_>>());
    let code = line.split(" #").next().unwrap_or_default();
    let key = code.split_once('=').map_or("the value", |(key, _)| key.trim());
    let expects = |what: &str| message.contains(&format!("expected {what}"));
    if message.starts_with("unknown field") {
        format!("unknown key {name:?}; {}", suggest(name, &known))
    } else if message.starts_with("unknown variant") {
        format!("unknown value {name:?}; {}", suggest(name, &known))
    } else if message.starts_with("missing field") {
        format!("this table needs the key {name:?}")
    } else if message.starts_with("duplicate key") {
        format!("the key {place:?} is repeated; keep only one")
    } else if message.contains("map, expected a sequence") {
        "there may be several of these, so write the name in double brackets: [[name]]".into()
    } else if code.contains(['“', '”', '‘', '’']) {
        "this line has curly quotes; use straight ones".into()
    } else if code.contains('\u{A0}') {
        "this line has a non-breaking space; use a plain one".into()
    } else if code.replace("password_file", "").contains("password") {
        "the password must be in quotes; between single ones, a backslash stands for itself".into()
    } else if !code.contains(['=', '[']) && code.split_whitespace().count() > 1 {
        "this is not TOML, which writes key = value; mosquitto.conf has to be translated".into()
    } else if expects("a sequence") {
        format!("{key} takes a list, in brackets: [\"one\", \"another\"]")
    } else if expects("u") || expects("a nonzero") {
        let most = [("u8", 8), ("u16", 16), ("u32", 32)].iter().find(|it| message.ends_with(it.0));
        let (least, most) =
            (u8::from(expects("a nonzero")), u64::MAX >> (64 - most.map_or(63, |it| it.1)));
        format!("{key} takes a whole number from {least} to {most}, without quotes or a unit")
    } else if expects("a boolean") {
        format!("{key} takes true or false, without quotes")
    } else if expects("a string") || expects("path") || message.starts_with("wanted string") {
        format!("{key} takes text in quotes")
    } else if message.starts_with("invalid float") || message.starts_with("invalid boolean") {
        format!("{key} is neither a number, true nor false; text must be in quotes")
    } else {
        message.trim().replace('\n', "; ")
    }
}

/// The keys that people put in the wrong table, since they are flags too.
const HOMES: [(&str, &str); 6] = [
    ("data_dir", "under [storage]"),
    ("password_file", "under [accounts]"),
    ("acl_file", "under [accounts]"),
    ("allow_anonymous", "under each [[listener]]"),
    ("listen", "under [[listener]], as address"),
    ("log_level", "under [log], as level"),
];

fn suggest(name: &str, known: &[&str]) -> String {
    if let Some((_, home)) = HOMES.iter().find(|(key, _)| *key == name) {
        return format!("it belongs {home}");
    }
    let likeness =
        |other: &&&str| (strsim::jaro_winkler(&name.to_lowercase(), other) * 100.0) as u32;
    match known.iter().max_by_key(likeness).filter(|best| likeness(best) >= 80) {
        Some(best) => format!("did you mean {best:?}?"),
        None => format!("use one of {}", known.join(", ")),
    }
}
