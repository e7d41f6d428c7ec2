//! Who may connect, and what each may do.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use rungmq::broker::{Access, Identity, Link, Login, Principal, Verdict};
use rungmq::protocol::{ReasonCode, Text};
use serde::{Deserialize, Serialize};

use super::bell::Bell;
use super::figure::Figure;
use super::listeners::Origin;

/// The `[accounts]` table.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub password_file: Option<PathBuf>,
    pub acl_file: Option<PathBuf>,
}

impl Config {
    /// Every path, so that it can be made relative to the configuration file.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.password_file, &mut self.acl_file].into_iter().flatten()
    }
}

/// The start of the names under which the daemon's own bridges connect. They may do anything, so no
/// other client may have such a name.
pub const OWN_PREFIX: &str = "$bridge/";

pub struct Accounts;

impl Accounts {
    /// Reads and checks the files. The bell rings when there is a verdict.
    pub fn load(config: &Config, _: Bell) -> Result<Self> {
        if config.password_file.is_some() || config.acl_file.is_some() {
            bail!("password and ACL files are not supported");
        }
        Ok(Self)
    }

    pub fn judge<'a>(&'a mut self, login: &Login<'a>, origin: &'a Origin) -> Verdict<'a> {
        match origin.proven_name.as_deref().and_then(Text::new) {
            _ if login.method.is_some() => Verdict::Refuse(ReasonCode::BAD_AUTHENTICATION_METHOD),
            Some(name) => Verdict::Accept(Principal::Named(name), &[]),
            None if origin.allows_anonymous => Verdict::ANONYMOUS,
            None => Verdict::Refuse(ReasonCode::NOT_AUTHORIZED),
        }
    }

    /// The next of the verdicts that `judge` put off.
    pub fn next_verdict(&mut self) -> Option<(Link, Verdict<'static>)> {
        None
    }

    /// Calls off any work for a link that has closed before it was accepted.
    pub fn cancel(&mut self, _: Link) {}

    pub fn authorizes_all(&self) -> bool {
        true
    }

    pub fn authorize(&mut self, _: &Identity<'_>, _: Access<'_>) -> bool {
        true
    }

    /// Whether a client that is connected still has its account, after a reload.
    pub fn still_knows(&self, _: &Identity<'_>, _: &Origin) -> bool {
        true
    }

    /// Reads the files again. After an error the old contents stay.
    pub fn reload(&mut self) -> Result<()> {
        Ok(())
    }

    pub fn figures(&self) -> Vec<Figure> {
        Vec::new()
    }
}

#[derive(clap::Args)]
pub struct Passwd {}

pub fn passwd(_: &Passwd) -> Result<ExitCode> {
    bail!("password files are not supported")
}
