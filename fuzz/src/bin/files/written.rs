//! ACL, password and profile files.

use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

use rungmq::broker::{Access, Identity};
use rungmq::protocol::{Text, TopicFilter, TopicName};
use rungmq_fuzz::Input;
use rustix::fs::{MemfdFlags, memfd_create};

use crate::daemon::accounts::acl::Acl;
use crate::daemon::accounts::hash::Cost;
use crate::daemon::accounts::passwords::Passwords;
use crate::profile::{Files, Profile};

/// Reads a file in memory. A refusal must name it, and what follows the name is returned.
fn read<T>(bytes: &[u8], parse: impl Fn(&Path) -> Result<T, String>) -> Result<T, String> {
    let file = std::fs::File::from(memfd_create("fuzz", MemfdFlags::empty()).unwrap());
    file.write_all_at(bytes, 0).unwrap();
    let path = format!("/proc/self/fd/{}", file.as_raw_fd());
    parse(path.as_ref()).map_err(|words| words.strip_prefix(&path).expect(&words).into())
}

/// A file, and the same as Notepad saves it. Both are taken, or both refused in the same words.
fn read_both<T>(bytes: &[u8], parse: impl Fn(&Path) -> Result<T, String>) -> Option<[T; 2]> {
    let clean = read(bytes, &parse);
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains(['\r', '\u{FEFF}']))?;
    let saved = read(format!("\u{FEFF}{}", text.replace('\n', "\r\n")).as_bytes(), parse);
    assert_eq!(clean.as_ref().err(), saved.as_ref().err());
    Some([clean.ok()?, saved.ok()?])
}

/// The trie grants what a walk through the lines grants, and no readable topic's filter is refused.
pub fn acl(mut input: Input<'_>) {
    let [user, client_id, topic, filter] = [(); 4].map(|()| input.line());
    let parse =
        |path: &Path| Acl::read(path, u64::MAX, |_| true).map_err(|error| format!("{error:#}"));
    let (Some(both), Some(user), Some(client_id), Ok(topic), Ok(filter)) = (
        read_both(input.0, parse),
        Text::new(user),
        Text::new(client_id),
        TopicName::received(topic),
        TopicFilter::received(filter),
    ) else {
        return;
    };
    let who = Identity { user, client_id, ..Identity::default() };
    let asked = [Access::Publish(topic), Access::Receive(topic), Access::Subscribe(filter)];
    let [found, saved] = both.map(|acl| asked.map(|access| acl.allows(&who, access)));
    assert_eq!(found, saved);
    let [may_write, may_read, may_subscribe] = found;
    assert!(may_subscribe || !may_read || filter.is_shared() || !filter.matches(topic));

    let text = str::from_utf8(input.0).unwrap();
    if !text.contains(|it: char| it.is_whitespace() && it != ' ' && it != '\n') {
        let expected = ["write", "read"].map(|right| grants(text, &who, topic.as_str(), right));
        assert_eq!([may_write, may_read], expected);
    }
}

fn grants(text: &str, who: &Identity<'_>, topic: &str, right: &str) -> bool {
    let names = [who.user.as_str(), who.client_id.as_str()];
    let (mut user, mut own, mut patterns) = ("", vec![], vec![]);
    for (kind, rest) in text.lines().filter_map(|line| line.trim().split_once(' ')) {
        let (access, filter) = rest.trim().split_once(' ').unwrap_or(("readwrite", rest));
        let says = access == "deny" || access.contains(right);
        match kind {
            "user" => user = rest.trim(),
            "topic" if says && user == names[0] && matches(filter.trim(), topic, None) => {
                own.push(access);
            }
            "pattern" if says && matches(filter.trim(), topic, Some(names)) => {
                patterns.push(access)
            }
            _ => {}
        }
    }
    let said = if own.is_empty() && !names.concat().contains(['+', '#']) { patterns } else { own };
    !said.is_empty() && !said.contains(&"deny")
}

fn matches(filter: &str, topic: &str, names: Option<[&str; 2]>) -> bool {
    let fits = |wanted: &str, level: &str| match names {
        // No topic has a NUL, so an empty name fills nothing.
        Some(names) => {
            let [user, client_id] = names.map(|name| if name.is_empty() { "\0" } else { name });
            let parts: Vec<_> = wanted.split("%u").map(|it| it.replace("%c", client_id)).collect();
            parts.join(user) == level
        }
        None => wanted == level,
    };
    let mut levels = topic.split('/');
    (filter.starts_with('$') || !topic.starts_with('$'))
        && (filter.split('/').filter(|&wanted| wanted != "#"))
            .all(|wanted| levels.next().is_some_and(|level| wanted == "+" || fits(wanted, level)))
        && (filter.ends_with('#') || levels.next().is_none())
}

/// Each user of a file has a hash that can be worked out, and that a guess does not match.
pub fn passwords(input: Input<'_>) {
    let parse = |path: &Path| Passwords::read(path).map_err(|error| format!("{error:#}"));
    let Some([clean, saved]) = read_both(input.0, parse) else { return };
    let lines = str::from_utf8(input.0).unwrap().lines().map(str::trim);
    for (user, _) in lines.filter(|it| !it.starts_with('#')).filter_map(|it| it.split_once(':')) {
        let hash = clean.hash(user.trim()).unwrap();
        assert!(Some(hash) == saved.hash(user.trim()));
        let is_quick = match hash.cost {
            Cost::Sha512 => true,
            Cost::Pbkdf2 { rounds } => rounds.get() < 10,
            Cost::Argon2id { kib, passes, .. } => kib * passes < 20,
        };
        assert!(!is_quick || hash.matches(b"guess") == Ok(false));
    }
}

/// A profile has the values that the toml crate finds, through serde.
pub fn profile(input: Input<'_>) {
    let parse = |path: &Path| {
        let name = path.as_os_str().as_encoded_bytes();
        Profile::named("/".as_ref(), name, &mut Files::default()).map_err(|complaint| complaint.0)
    };
    let Ok(profile) = read(input.0, parse) else { return };
    let text = str::from_utf8(input.0).unwrap();
    let table: toml::Table = text.parse().unwrap();
    let Profile { host, user, password, client_id, port, tls, .. } = profile;
    for (key, ours) in
        [("host", host), ("user", user), ("password", password), ("client_id", client_id)]
    {
        assert_eq!(table.get(key).map(|it| it.as_str().unwrap()), ours.as_deref());
    }
    assert_eq!(table.get("port").map_or(Some(0), toml::Value::as_integer), Some(port.into()));
    assert_eq!(table.get("tls").map_or(Some(false), toml::Value::as_bool), Some(tls));
    assert!(read_both(input.0, parse).is_some() || text.contains(['\r', '\u{FEFF}']));
}
