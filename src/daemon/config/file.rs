//! Reads the TOML file. A mistake is named with its line, and no message quotes a secret.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::Config;
use crate::daemon::text_file::{self, line_at};

pub fn read(path: &Path) -> Result<Config> {
    let text = text_file::read(path)?;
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
    paths.for_each(|path| *path = folder.join(&*path));
    Ok(config)
}

/// The parser's message in the user's words. `place` is the part of `line` that it points at.
fn explain(message: &str, line: &str, place: &str) -> String {
    // The parser quotes names in backticks: the one that it found, and then those that it knows.
    let mut names = message.split('`').skip(1).step_by(2);
    let (name, known) = (names.next().unwrap_or_default(), names.collect::<Vec<_>>());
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
    } else if line.contains(['“', '”', '‘', '’']) {
        "this line has curly quotes; use straight ones".into()
    } else if line.contains('\u{A0}') {
        "this line has a non-breaking space; use a plain one".into()
    } else if line.split_once('=').is_some_and(|(key, _)| key.trim() == "password") {
        "the password must be in quotes; between single ones, a backslash stands for itself".into()
    } else if !line.contains(['=', '[']) && line.split_whitespace().count() > 1 {
        "this is not TOML, which writes key = value; mosquitto.conf has to be translated".into()
    } else {
        message.trim().replace('\n', "; ")
    }
}

fn suggest(name: &str, known: &[&str]) -> String {
    let likeness =
        |other: &&&str| (strsim::jaro_winkler(&name.to_lowercase(), other) * 100.0) as u32;
    match known.iter().max_by_key(likeness).filter(|best| likeness(best) >= 80) {
        Some(best) => format!("did you mean {best:?}?"),
        None => format!("use one of {}", known.join(", ")),
    }
}
