//! The password file, and the check of one login against it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use ring::hmac;
use subtle::ConstantTimeEq;

use super::OWN_PREFIX;
use super::hash::{Cost, Hash, random};
use super::lines::{Line, MOST_MEGABYTES, lines, trim};
use crate::daemon::text_file;

/// A wrong password is hashed once at each.
const MOST_COSTS: usize = 16;

struct Account {
    hash: Hash,
    line: usize,
    /// A keyed digest of the password, once the hash has matched it. Devices that share a user, or
    /// that reconnect, then cost no hash.
    proven: OnceLock<hmac::Tag>,
}

pub struct Passwords {
    accounts: HashMap<Box<str>, Account>,
    costs: Vec<Cost>,
    key: hmac::Key,
}

/// The user name of a line, and all that follows its colon.
pub fn fields<'a>(line: &Line<'a>) -> Option<(&'a str, &'a str)> {
    line.content.split_once(':').map(|(user, rest)| (trim(user), trim(rest)))
}

pub fn check_name(user: &str) -> Result<()> {
    ensure!(!user.is_empty(), "the user name is empty");
    ensure!(user.len() <= 65_535, "the user name is over 65535 bytes long");
    ensure!(!user.starts_with(OWN_PREFIX), "names that start with {OWN_PREFIX} are the broker's");
    Ok(())
}

impl Passwords {
    pub fn read(path: &Path) -> Result<Self> {
        let (text, file) = (text_file::read(path, MOST_MEGABYTES)?, path.display().to_string());
        let key = hmac::Key::new(hmac::HMAC_SHA256, &random::<32>()?);
        let mut passwords = Self { accounts: HashMap::default(), costs: Vec::new(), key };
        let mut skipped = Vec::new();
        for line in lines(&text).filter(|line| !line.content.is_empty()) {
            let Some((user, rest)) = fields(&line) else {
                skipped.push(line.number);
                continue;
            };
            let added = passwords.add(user, rest, line.number);
            added.with_context(|| format!("{file}:{}", line.number))?;
        }
        // mosquitto skips such lines too, but a file of nothing else is the wrong file.
        if let Some(line) = skipped.first() {
            let reason = "there is no colon; a line is USER:HASH";
            ensure!(passwords.len() > 0, "{file}:{line}: {reason}");
            tracing::warn!(event = "lines_skipped", file, line, count = skipped.len(), reason);
        }
        if passwords.len() == 0 {
            tracing::warn!(event = "file_empty", file, reason = "with no user, nobody can log in");
        }
        if path.metadata().is_ok_and(|metadata| metadata.mode() & 0o006 != 0) {
            let reason = "every user of this machine can open it; use chmod o-rw";
            tracing::warn!(event = "file_not_private", file, reason);
        }
        Ok(passwords)
    }

    fn add(&mut self, user: &str, rest: &str, line: usize) -> Result<()> {
        check_name(user)?;
        // mosquitto ignores any third field.
        let hash = Hash::parse(trim(rest.split_once(':').map_or(rest, |(hash, _)| hash)))?;
        if let Some(first) = self.accounts.get(user) {
            let line = first.line;
            ensure!(first.hash == hash, "this user is on line {line} too; remove one of the two");
            return Ok(());
        }
        if !self.costs.contains(&hash.cost) {
            ensure!(
                self.costs.len() < MOST_COSTS,
                "the hashes have over {MOST_COSTS} different sets of parameters"
            );
            self.costs.push(hash.cost);
        }
        self.accounts.insert(user.into(), Account { hash, line, proven: OnceLock::new() });
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.accounts.len()
    }

    pub fn hash(&self, user: &str) -> Option<&Hash> {
        self.accounts.get(user).map(|account| &account.hash)
    }

    /// Whether the password is right. Each refusal hashes it once at every cost in the file, so its
    /// time tells neither whether the user exists nor which kind of hash they have.
    pub fn check(
        &self,
        user: &str,
        password: &[u8],
        count_hash: impl Fn(),
    ) -> Result<bool, argon2::Error> {
        let (account, tag) = (self.accounts.get(user), hmac::sign(&self.key, password));
        if let Some(Account { hash, proven, .. }) = account {
            if proven.get().is_some_and(|proven| proven.as_ref().ct_eq(tag.as_ref()).into()) {
                return Ok(true);
            }
            count_hash();
            if hash.matches(password)? {
                proven.get_or_init(|| tag);
                return Ok(true);
            }
        }
        for cost in self.costs.iter().filter(|&&cost| account.is_none_or(|it| it.hash.cost != cost))
        {
            count_hash();
            cost.spend(password)?;
        }
        Ok(false)
    }
}
