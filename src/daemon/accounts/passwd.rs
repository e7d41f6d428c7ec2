//! `rungmq passwd`: edits a password file, and leaves each line that it has no business with.

use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::hash::{self, Hash};
use super::lines::{Line, MOST_MEGABYTES, lines, trim};
use super::passwords::{check_name, fields};
use crate::daemon::text_file;

const LONGEST_PASSWORD: usize = 65_535;

#[derive(clap::Args)]
#[command(
    after_help = "Without -b the password is asked for, or read from standard input if that \
    is not a terminal. A running broker reads the file again on SIGHUP."
)]
pub struct Passwd {
    /// Create the file; one that has users already is left alone
    #[arg(short, long)]
    create: bool,
    /// Take the password from the command line, where other users of the machine can see it
    #[arg(short, long, requires = "password")]
    batch: bool,
    /// Remove the user
    #[arg(short = 'D', long, conflicts_with_all = ["create", "batch"])]
    delete: bool,
    /// Hash each plain-text password in the file
    #[arg(short = 'U', long, conflicts_with_all = ["create", "batch", "delete", "user"])]
    upgrade: bool,
    /// The password file
    file: PathBuf,
    /// The user to add, change or remove
    #[arg(required_unless_present = "upgrade")]
    user: Option<String>,
    /// The password, with -b
    #[arg(allow_hyphen_values = true)]
    password: Option<OsString>,
}

pub fn passwd(flags: &Passwd) -> Result<ExitCode> {
    let name = flags.file.display();
    ensure!(flags.batch || flags.password.is_none(), "a password on the command line needs -b");
    ensure!(
        flags.create || flags.file.try_exists().with_context(|| name.to_string())?,
        "{name}: there is no such file; -c creates it"
    );
    match flags.user.as_deref() {
        None => edit(&flags.file, |text| upgrade(text, &flags.file)),
        Some(user) if flags.delete => edit(&flags.file, |text| {
            ensure!(lines(text).any(|line| is_of(&line, user)), "{name}: it has no user {user:?}");
            Ok(lines(text).filter(|line| !is_of(line, user)).map(|line| line.whole).collect())
        }),
        Some(user) => {
            check_new_name(user)?;
            let entry = format!("{user}:{}", hash::encode(&password(flags)?)?);
            edit(&flags.file, |text| {
                ensure!(
                    !flags.create || lines(text).all(|line| line.content.is_empty()),
                    "{name}: it is not empty; leave out -c to add to it, or remove it first"
                );
                Ok(set(text, user, &entry))
            })
        }
    }?;
    Ok(ExitCode::SUCCESS)
}

/// It must read back as the same name.
fn check_new_name(user: &str) -> Result<()> {
    check_name(user)?;
    ensure!(!user.contains(':'), "a user name cannot have a colon");
    ensure!(!user.contains(char::is_control), "a user name cannot have a control character");
    ensure!(!user.starts_with('#'), "a user name cannot start with #");
    ensure!(trim(user) == user, "a user name cannot start or end with a blank");
    Ok(())
}

fn password(flags: &Passwd) -> Result<Vec<u8>> {
    let password = match &flags.password {
        Some(password) => password.clone().into_vec(),
        None if io::stdin().is_terminal() => {
            let ask = |prompt| rpassword::prompt_password(prompt).context("cannot ask for it");
            let password = ask("Password: ")?;
            ensure!(password == ask("The same again: ")?, "the two passwords differ");
            password.into_bytes()
        }
        None => {
            let mut text = String::new();
            let read = io::stdin().take(4 * LONGEST_PASSWORD as u64).read_to_string(&mut text);
            read.context("standard input")?;
            // Scripts that were written for mosquitto_passwd give it twice.
            let mut lines = text.trim_start_matches('\u{FEFF}').lines();
            let password = lines.next().unwrap_or_default();
            let is_one = lines.all(|line| line.is_empty() || line == password);
            ensure!(is_one, "standard input has lines that differ; give one password");
            password.into()
        }
    };
    ensure!(!password.is_empty(), "the password is empty");
    ensure!(password.len() <= LONGEST_PASSWORD, "the password is over {LONGEST_PASSWORD} bytes");
    Ok(password)
}

fn is_of(line: &Line<'_>, user: &str) -> bool {
    fields(line).is_some_and(|(name, _)| name == user)
}

/// The line end that the file uses.
fn newline(text: &str) -> &str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Puts an entry in the place of the user's first line, or at the end. Any repeats go.
fn set(text: &str, user: &str, entry: &str) -> String {
    let (mut edited, mut entry) = (String::new(), Some([entry, newline(text)].concat()));
    for line in lines(text) {
        if is_of(&line, user) {
            edited.extend(entry.take());
        } else {
            edited.push_str(line.whole);
        }
    }
    if entry.is_some() && !edited.is_empty() && !edited.ends_with(['\r', '\n']) {
        edited.push_str(newline(text));
    }
    edited.extend(entry);
    edited
}

fn upgrade(text: &str, path: &Path) -> Result<String> {
    let newline = newline(text);
    let upgrade_line = |line: &Line<'_>| match fields(line) {
        Some((user, password)) if !Hash::is_one(password) => {
            check_name(user)?;
            ensure!(!password.is_empty(), "the password is empty");
            Ok(format!("{user}:{}{newline}", hash::encode(password.as_bytes())?))
        }
        Some((_, field)) => Hash::parse(field).map(|_| line.whole.to_owned()),
        None => Ok(line.whole.to_owned()),
    };
    let place = |line: &Line<'_>| format!("{}:{}", path.display(), line.number);
    lines(text).map(|line| upgrade_line(&line).with_context(|| place(&line))).collect()
}

/// Replaces the file in one step, so that a broker or a power cut finds either the old or the new.
fn edit(path: &Path, change: impl FnOnce(&str) -> Result<String>) -> Result<()> {
    let cannot = || format!("{}: cannot write it", path.display());
    // A symbolic link stays one.
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).with_context(cannot)?;
    let parent = target.parent().unwrap_or(&target);
    // Commands take turns. The lock is on the folder, because the file is replaced.
    let folder = File::open(parent).with_context(cannot)?;
    folder.lock().with_context(cannot)?;
    let old = target.metadata().ok();
    let text = change(&if old.is_some() {
        text_file::read(path, MOST_MEGABYTES)?
    } else {
        String::new()
    })?;
    let replace = || -> Result<()> {
        // It starts out private.
        let mut new = NamedTempFile::new_in(parent)?;
        old.map(|old| keep_access(&old, new.as_file())).transpose()?;
        new.write_all(text.as_bytes())?;
        new.as_file().sync_all()?;
        new.persist(&target)?;
        Ok(folder.sync_all()?)
    };
    replace().with_context(cannot)
}

fn keep_access(old: &Metadata, new: &File) -> Result<()> {
    fchown(new, Some(old.uid()), Some(old.gid())).context("its owner cannot be kept")?;
    Ok(new.set_permissions(old.permissions())?)
}
