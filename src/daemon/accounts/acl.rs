//! The ACL file, in mosquitto's format and with its meaning. No message quotes a line, since the file
//! may be the password file by mistake.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use foldhash::HashMap;
use rungmq::broker::{Access, Identity};
use rungmq::protocol::TopicFilter;

use super::lines::{Line, MOST_MEGABYTES, lines, trim};
use super::rules::{DENY, Names, READ, Rights, Rules, WRITE, levels};
use crate::daemon::text_file;

/// It bounds the recursion of a check. mosquitto has the same limit.
const MOST_SLASHES: usize = 200;

#[derive(Default)]
pub struct Acl {
    /// Those of anonymous clients are under the empty name.
    users: HashMap<Box<[u8]>, Rules>,
    patterns: Rules,
    /// The most levels that a `deny` has.
    deepest_denial: usize,
    levels: u64,
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, trim(rest)))
}

/// What follows `topic` or `pattern`. A single word is the filter, even if it is `read`.
fn parse_rule(text: &str) -> Result<(Rights, &str)> {
    let (rights, filter) = match first_word(text) {
        ("", _) => bail!("the topic is missing"),
        (filter, "") => (READ | WRITE, filter),
        ("read", filter) => (READ, filter),
        ("write", filter) => (WRITE, filter),
        ("readwrite", filter) => (READ | WRITE, filter),
        ("deny", filter) => (DENY, filter),
        // It has a no-break space or the like, which to mosquitto is part of the topic.
        _ if !text.contains([' ', '\t']) => (READ | WRITE, text),
        _ => bail!(
            "the access must be read, write, readwrite or deny, and a topic with a space needs one"
        ),
    };
    let hint = if filter.contains(" #") { "; a comment needs a line of its own" } else { "" };
    TopicFilter::received(filter.as_bytes()).map_err(|error| anyhow!("{error}{hint}"))?;
    ensure!(filter.matches('/').count() <= MOST_SLASHES, "it has over {MOST_SLASHES} slashes");
    Ok((rights, filter))
}

impl Acl {
    /// It warns of users for whom `has_password` is false, since their rules may never apply.
    /// A level takes far more `memory` than text, and a reload holds two sets of rules.
    pub fn read(path: &Path, memory: u64, has_password: impl Fn(&str) -> bool) -> Result<Self> {
        let (text, file) = (text_file::read(path, MOST_MEGABYTES)?, path.display().to_string());
        let (mut acl, mut user, mut strangers) = (Self::default(), "", Vec::new());
        for Line { number, content, .. } in lines(&text) {
            let place = || format!("{file}:{number}");
            match first_word(content) {
                ("", _) => {}
                ("user", "") => bail!("{}: the user name is missing", place()),
                ("user", name) => {
                    user = name;
                    strangers.extend((!has_password(name)).then_some(number));
                }
                ("topic", rule) => acl.add(Some(user), parse_rule(rule).with_context(place)?),
                ("pattern", rule) => acl.add(None, parse_rule(rule).with_context(place)?),
                _ => bail!("{}: a line must start with user, topic, pattern or #", place()),
            }
            ensure!(
                acl.levels * Rules::LEVEL_BYTES <= memory / 4,
                "{}: the rules so far take a quarter of the memory; use patterns or wildcards",
                place()
            );
        }
        if let Some(line) = strangers.first() {
            let reason = "no password file has this user, so only a certificate can prove the name";
            tracing::warn!(
                event = "acl_unknown_users",
                file,
                line,
                count = strangers.len(),
                reason
            );
        }
        if acl.users.is_empty() && acl.patterns.is_empty() {
            tracing::warn!(event = "file_empty", file, reason = "with no rule, all is denied");
        }
        Ok(acl)
    }

    /// A rule for no user is a pattern.
    fn add(&mut self, user: Option<&str>, (rights, filter): (Rights, &str)) {
        let rules = match user {
            Some(user) => self.users.entry(user.as_bytes().into()).or_default(),
            None => &mut self.patterns,
        };
        self.levels += rules.add(filter, rights, user.is_none());
        if rights == DENY {
            self.deepest_denial = self.deepest_denial.max(filter.split('/').count());
        }
    }

    pub fn allows(&self, who: &Identity<'_>, access: Access<'_>) -> bool {
        let names = Names { user: who.user.as_bytes(), client_id: who.client_id.as_bytes() };
        match access {
            Access::Publish(topic) => self.grants(names, topic.as_bytes(), WRITE),
            Access::Receive(topic) => self.grants(names, topic.as_bytes(), READ),
            Access::Subscribe(filter) => self.lets_anything_through(names, filter.as_bytes()),
        }
    }

    /// The user's own rules are asked first, and patterns only if those say nothing. In each, a `deny`
    /// wins wherever it stands.
    fn grants(&self, names: Names<'_>, topic: &[u8], wanted: Rights) -> bool {
        let say = |rules: &Rules| {
            Some(rules.rights(topic, names) & (wanted | DENY)).filter(|&rights| rights != 0)
        };
        let own = self.users.get(names.user).and_then(say);
        own.or_else(|| say(self.patterns_for(names)?)) == Some(wanted)
    }

    /// A client with a wildcard in either name gets nothing from any pattern.
    fn patterns_for(&self, Names { user, client_id }: Names<'_>) -> Option<&Rules> {
        let is_wild = |name: &[u8]| name.iter().any(|byte| matches!(byte, b'+' | b'#'));
        (!is_wild(user) && !is_wild(client_id)).then_some(&self.patterns)
    }

    /// Whether some topic that matches a filter may be read.
    ///
    /// Each overlap with a rule is tried as a topic, in which `+` is a level that no rule names. What
    /// denies that one denies all that it stands for. A `#` is tried at each length that could differ.
    fn lets_anything_through(&self, names: Names<'_>, filter: &[u8]) -> bool {
        let is_readable = |levels: &[&[u8]]| {
            let topic = levels.join(&b'/');
            !topic.is_empty() && self.grants(names, &topic, READ)
        };
        let accepts = |overlap: &[&[u8]]| match overlap {
            [start @ .., b"#"] => (0..=self.deepest_denial.saturating_sub(start.len()) + 1)
                .any(|more| is_readable(&[start, &vec![&b"+"[..]; more]].concat())),
            _ => is_readable(overlap),
        };
        let filter: Vec<_> = levels(filter).collect();
        let mut sets = self.users.get(names.user).into_iter().chain(self.patterns_for(names));
        sets.any(|rules| rules.any_overlap(&filter, names, &[], &accepts))
    }
}
