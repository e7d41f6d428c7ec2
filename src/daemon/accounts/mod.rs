//! Who may connect, and what each may do.
//!
//! | Module | Its job |
//! |---|---|
//! | `passwords`, `hash` | The password file |
//! | `pool`, `queue` | The threads that check passwords, and whose turn it is |
//! | `acl`, `rules` | The ACL file |
//! | `lines` | What the two formats share |
//! | `passwd` | The command |

mod acl;
mod hash;
mod lines;
mod passwd;
mod passwords;
mod pool;
mod queue;
mod rules;

use std::collections::HashSet;
use std::num::{NonZeroU8, NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;
use rungmq::broker::{Access, Identity, Link, Login, Principal, Verdict};
use rungmq::protocol::{ReasonCode, Text};
use serde::{Deserialize, Serialize};

use super::bell::Bell;
use super::figure::{Figure, figures};
use super::listeners::Origin;
use super::memory;
use super::rate::Rate;
use acl::Acl;
pub use passwd::{Passwd, passwd};
use passwords::Passwords;
use pool::{Attempt, Outcome, Pool};
use queue::{Bounds, Source};

/// The `[accounts]` table.
#[derive(Clone, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub password_file: Option<PathBuf>,
    pub acl_file: Option<PathBuf>,
    reveal_denials: bool,
    workers: NonZeroU8,
    waiting_logins: NonZeroU32,
    login_timeout_s: NonZeroU16,
    logins_per_second: u32,
    login_burst: u32,
}

impl Default for Config {
    fn default() -> Self {
        // One processor is left to routing.
        let spare = std::thread::available_parallelism().map_or(0, |all| all.get() - 1);
        Self {
            password_file: None,
            acl_file: None,
            reveal_denials: true,
            workers: NonZeroU8::new(spare.min(4) as u8).unwrap_or(NonZeroU8::MIN),
            waiting_logins: const { NonZeroU32::new(20_000).unwrap() },
            // Less than a link has to connect, so that its client is told why.
            login_timeout_s: const { NonZeroU16::new(25).unwrap() },
            logins_per_second: 100,
            login_burst: 20_000,
        }
    }
}

impl Config {
    /// Every path, so that it can be made relative to the configuration file.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.password_file, &mut self.acl_file].into_iter().flatten()
    }

    fn bounds(&self) -> Bounds {
        Bounds {
            places: self.waiting_logins.get() as usize,
            timeout: Duration::from_secs(self.login_timeout_s.get().into()),
            rate: Rate { per_second: self.logins_per_second, burst: self.login_burst },
        }
    }
}

/// What the two files say. They are read together and come into force together.
pub struct Files {
    passwords: Option<Arc<Passwords>>,
    acl: Option<Acl>,
}

impl Files {
    pub fn read(config: &Config) -> Result<Self> {
        let passwords = config.password_file.as_deref().map(Passwords::read).transpose()?;
        let has_password =
            |user: &str| passwords.as_ref().is_some_and(|it| it.hash(user).is_some());
        let read_acl = |path| Acl::read(path, memory::available(), has_password);
        let acl = config.acl_file.as_deref().map(read_acl).transpose()?;
        Ok(Self { passwords: passwords.map(Arc::new), acl })
    }

    /// Whether a user still has the password that they had.
    fn keep(&self, user: &str, earlier: &Passwords) -> bool {
        let hash = self.passwords.as_ref().and_then(|passwords| passwords.hash(user));
        hash.is_some() && hash == earlier.hash(user)
    }
}

/// The start of the names under which the daemon's own bridges connect. They may do anything, so no
/// other client may have such a name.
pub const OWN_PREFIX: &str = "$bridge/";

fn is_own(name: Text<'_>) -> bool {
    name.as_bytes().starts_with(OWN_PREFIX.as_bytes())
}

const NOT_AUTHORIZED: Verdict<'_> = Verdict::Refuse(ReasonCode::NOT_AUTHORIZED);
const WRONG: Verdict<'_> = Verdict::Refuse(ReasonCode::BAD_USER_NAME_OR_PASSWORD);

pub struct Accounts {
    reveals_denials: bool,
    files: Files,
    /// The passwords before the last reload.
    earlier: Option<Arc<Passwords>>,
    /// There is one if there is a password file.
    pool: Option<Pool>,
    /// The links whose logins are in the pool.
    waiting: HashSet<Link>,
}

impl Accounts {
    /// Reads and checks the files. The bell rings when there is a verdict.
    pub fn load(config: &Config, bell: Bell) -> Result<Self> {
        let files = Files::read(config)?;
        let start = |_| Pool::start(config.workers.get().into(), config.bounds(), bell);
        let pool = files.passwords.as_ref().map(start).transpose()?;
        let reveals_denials = config.reveal_denials;
        Ok(Self { reveals_denials, files, earlier: None, pool, waiting: HashSet::new() })
    }

    pub fn judge<'a>(&'a mut self, login: &Login<'a>, origin: &'a Origin) -> Verdict<'a> {
        let (who, is_outside) = (login.who, origin.address.is_some());
        if login.method.is_some() {
            return Verdict::Refuse(ReasonCode::BAD_AUTHENTICATION_METHOD);
        }
        if is_outside && is_own(who.client_id) {
            return Verdict::Refuse(ReasonCode::CLIENT_IDENTIFIER_NOT_VALID);
        }
        if let Some(name) = &origin.proven_name {
            let name = Text::new(&**name).filter(|&it| !(it == "" || is_outside && is_own(it)));
            return name
                .map_or(NOT_AUTHORIZED, |name| Verdict::Accept(Principal::Named(name), &[]));
        }
        let password = login.password.unwrap_or_default();
        let has_credentials = !(who.user == "" && password.is_empty());
        match (&self.files.passwords, &self.pool, origin.address) {
            (Some(_), ..) if has_credentials && login.password.is_none() => WRONG,
            (Some(passwords), Some(pool), Some(address)) if has_credentials => {
                let (user, passwords) = (who.user.as_str().into(), passwords.clone());
                let attempt = Attempt { user, password: password.into(), passwords };
                pool.check(login.link, Source::new(address.ip(), origin.is_local()), attempt);
                self.waiting.insert(login.link);
                Verdict::Later
            }
            _ if origin.allows_anonymous => Verdict::ANONYMOUS,
            _ => NOT_AUTHORIZED,
        }
    }

    /// The next of the verdicts that `judge` put off.
    pub fn next_verdict(&mut self) -> Option<(Link, Verdict<'static>)> {
        let pool = self.pool.as_ref()?;
        let (link, outcome) = std::iter::from_fn(|| pool.next_outcome())
            .find(|(link, _)| self.waiting.remove(link))?;
        let verdict = match outcome {
            // A reload may have come in between.
            Outcome::Right(it) if self.files.keep(&it.user, &it.passwords) => Verdict::ACCEPT,
            Outcome::Right(_) | Outcome::Wrong => WRONG,
            Outcome::Busy => Verdict::Refuse(ReasonCode::SERVER_BUSY),
        };
        Some((link, verdict))
    }

    /// Calls off any work for a link that has closed before it was accepted.
    pub fn cancel(&mut self, link: Link) {
        if let (true, Some(pool)) = (self.waiting.remove(&link), &self.pool) {
            pool.cancel(link);
        }
    }

    pub fn authorizes_all(&self) -> bool {
        self.files.acl.is_none()
    }

    pub fn authorize(&mut self, who: &Identity<'_>, access: Access<'_>) -> bool {
        is_own(who.user) || self.files.acl.as_ref().is_none_or(|acl| acl.allows(who, access))
    }

    pub fn reveals_denials(&self) -> bool {
        self.reveals_denials
    }

    /// Whether a client that is connected still has its account and its password, after a reload.
    pub fn still_knows(&self, who: &Identity<'_>, origin: &Origin) -> bool {
        origin.proven_name.is_some()
            || who.user == ""
            || self.earlier.as_ref().is_none_or(|it| self.files.keep(who.user.as_str(), it))
    }

    /// Takes the files that another thread has read again. After an error the old ones stay.
    pub fn reload(&mut self, files: Result<Files>) -> Result<()> {
        self.earlier = None;
        self.earlier = std::mem::replace(&mut self.files, files?).passwords;
        Ok(())
    }

    pub fn figures(&self) -> Vec<Figure> {
        let (Some(Pool { counts, .. }), Some(passwords)) = (&self.pool, &self.files.passwords)
        else {
            return Vec::new();
        };
        figures! {
            passwords.len() as u64 => "auth/users" "auth_users" "Users in the password file.";
            self.waiting.len() as u64 => "auth/waiting" "auth_waiting" "Logins that await their check.";
            counts.hashes.load(Relaxed) => "auth/hashes" "auth_hashes_total" "Password hashes computed.";
            counts.throttled.load(Relaxed) => "auth/throttled" "auth_throttled_total" "Logins that put their address over its rate.";
            counts.busy.load(Relaxed) => "auth/busy" "auth_busy_total" "Logins that were turned away unchecked.";
        }
    }
}
