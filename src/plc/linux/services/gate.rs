//! Who gets into the broker, what they may do, and what has been refused.

use std::collections::BTreeMap;
use std::format;
use std::string::{String, ToString};
use std::vec::Vec;

use subtle::ConstantTimeEq;

use crate::broker::{Access, Ending, Event, Hooks, Identity, Link, Login, Verdict};
use crate::plc::ErrorId;
use crate::plc::pins::LONGEST_STRING;
use crate::protocol::wire::copy_to;
use crate::protocol::{ReasonCode, TopicFilter, TopicName};

/// The user of the controller's own clients and bridges. No other can start with `$`.
pub const OWN_USER: &str = "$plc";
/// With its number, the identifier of a bridge's session.
pub const BRIDGE_ID: &str = "$bridge";

/// A password, padded so that comparing takes the same time whatever its length.
#[derive(Clone)]
pub struct Secret([u8; 1 + LONGEST_STRING]);

impl Secret {
    const NONE: Self = Self([0; _]);

    pub fn new(password: &[u8]) -> Option<Self> {
        let mut secret = Self::NONE;
        secret.0[0] = password.len().try_into().ok().filter(|&len| len > 0)?;
        copy_to(&mut secret.0[1..], password)?;
        Some(secret)
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

/// Filters for what may be received, and for what may be published.
#[derive(Clone)]
pub struct Rights {
    read: Vec<String>,
    write: Vec<String>,
}

impl Rights {
    pub fn new(read: &[&str], write: &[&str]) -> Result<Self, ErrorId> {
        let check = |filter: &&str| match TopicFilter::new(filter) {
            Ok(valid) if !valid.is_shared() => Ok(filter.to_string()),
            _ => Err(ErrorId::InvalidFilter),
        };
        let all = |filters: &[&str]| filters.iter().map(check).collect::<Result<_, _>>();
        Ok(Self { read: all(read)?, write: all(write)? })
    }

    /// A wider subscription is taken, and gets only the messages that may be read.
    fn allow(&self, access: Access<'_>) -> bool {
        fn filters(list: &[String]) -> impl Iterator<Item = TopicFilter<'_>> {
            list.iter().map(|filter| TopicFilter::trusted(filter.as_bytes()))
        }
        let cover = |list, topic: TopicName<'_>| filters(list).any(|it| it.matches(topic));
        match access {
            Access::Publish(topic) => cover(&self.write, topic),
            Access::Receive(topic) => cover(&self.read, topic),
            Access::Subscribe(filter) => filters(&self.read).any(|it| it.overlaps(filter)),
        }
    }
}

#[derive(Clone)]
pub struct Account {
    pub secret: Secret,
    pub rights: Rights,
}

#[derive(Default)]
pub struct Refusals {
    pub count: u32,
    pub code: u8,
    pub text: String,
}

#[derive(Default)]
pub struct Gate {
    pub accounts: BTreeMap<String, Account>,
    /// Whether the program declares users. If not, a user's name counts for nothing.
    pub has_users: bool,
    pub anonymous: Option<Rights>,
    pub own_secret: Option<Secret>,
    /// While the bridges subscribe, the clients that have been judged and wait to be let in.
    pub held: Option<Vec<(Link, Verdict<'static>)>>,
    pub refusals: Refusals,
}

impl Gate {
    fn judge(&self, login: &Login<'_>) -> Result<Verdict<'static>, ReasonCode> {
        let user = login.who.user.as_str();
        if login.method.is_some() {
            return Err(ReasonCode::BAD_AUTHENTICATION_METHOD);
        }
        if user != OWN_USER && is_bridge(&login.who) {
            return Err(ReasonCode::CLIENT_IDENTIFIER_NOT_VALID);
        }
        let expected = match user {
            OWN_USER => self.own_secret.as_ref(),
            _ if self.has_users && !user.is_empty() => self.accounts.get(user).map(|it| &it.secret),
            _ if self.anonymous.is_some() => return Ok(Verdict::ANONYMOUS),
            _ => return Err(ReasonCode::NOT_AUTHORIZED),
        };
        // An unknown user costs a comparison too, and gets the same answer as a wrong password.
        let given = login.password.and_then(Secret::new).unwrap_or(Secret::NONE);
        let is_right = (given == *expected.unwrap_or(&Secret::NONE)) & expected.is_some();
        if is_right { Ok(Verdict::ACCEPT) } else { Err(ReasonCode::BAD_USER_NAME_OR_PASSWORD) }
    }

    fn rights(&self, user: &str) -> Option<&Rights> {
        match user {
            "" => self.anonymous.as_ref(),
            _ => self.accounts.get(user).map(|account| &account.rights),
        }
    }

    /// Whether a user that was let in may stay.
    pub fn admits(&self, user: &str) -> bool {
        user == OWN_USER || self.rights(user).is_some()
    }

    fn refuse(&mut self, who: &Identity<'_>, code: ReasonCode, why: &str) {
        let names = [who.client_id, who.user, who.peer].map(|it| it.as_str());
        let name = names.into_iter().find(|it| !it.is_empty()).unwrap_or_default();
        let (count, text) = (self.refusals.count.wrapping_add(1), format!("{name}: {why}"));
        self.refusals = Refusals { count, code: code.0, text };
    }
}

fn is_bridge(who: &Identity<'_>) -> bool {
    who.client_id.as_str().starts_with(BRIDGE_ID)
}

/// The cause in a sentence of the broker's, whose remedy is for those who can set its limits.
pub fn cause(sentence: impl ToString) -> String {
    sentence.to_string().split([';', '.']).next().unwrap_or_default().into()
}

impl Hooks for Gate {
    fn authenticate<'a>(&'a mut self, login: &Login<'a>) -> Verdict<'a> {
        match (self.judge(login), &mut self.held) {
            (Err(reason), _) => Verdict::Refuse(reason),
            (Ok(verdict), Some(held)) if !is_bridge(&login.who) => {
                held.push((login.link, verdict));
                Verdict::Later
            }
            (Ok(verdict), _) => verdict,
        }
    }

    fn authorize(&mut self, who: &Identity<'_>, access: Access<'_>) -> bool {
        let user = who.user.as_str();
        user == OWN_USER || self.rights(user).is_some_and(|rights| rights.allow(access))
    }

    fn notice(&mut self, event: &Event<'_>) {
        match *event {
            Event::Closed { who, ending: Ending::Refused(error), .. } => {
                self.refuse(&who, error.reason(), &cause(error));
            }
            Event::Closed {
                who, ending: it @ (Ending::Denied(_) | Ending::Malformed(_)), ..
            } => {
                self.refuse(&who, it.reason(), &it.to_string());
            }
            Event::Refused { who, topic, error, full } => {
                let full = full.map(|it| format!(": {}", it.as_str())).unwrap_or_default();
                let why = format!("{}: {}{full}", topic.as_str(), cause(error));
                self.refuse(&who, error.reason(), &why);
            }
            _ => {}
        }
    }
}
