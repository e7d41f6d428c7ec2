//! The program's say in who connects and what they may do.

use core::ffi::c_char;
use core::hint::black_box;
use core::ptr::null;

use super::config::rungmq_broker_config;
use super::notice::rungmq_broker_notice;
use crate::Error;
use crate::broker::{Access, Event, Hooks, Identity, Link, Login, Open, Principal, Step, Verdict};
use crate::ffi::arguments::{reference, rungmq_bytes, slice, string};
use crate::protocol::{ReasonCode, Text};

/// Who a client is. No text here ends in NUL: print it with `%.*s`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_broker_identity {
    /// Its Client Identifier. It is empty for the program itself, and until one is assigned.
    pub client_id: *const c_char,
    /// The bytes at `client_id`.
    pub client_id_len: usize,
    /// The user that it was accepted as, which is empty for an anonymous one. Until then, the user
    /// name that it claims.
    pub user: *const c_char,
    /// The bytes at `user`.
    pub user_len: usize,
    /// The name that the listener gave its link, such as "192.0.2.7:49152". It is empty while the
    /// client has none.
    pub peer: *const c_char,
    /// The bytes at `peer`.
    pub peer_len: usize,
}

pub fn span(text: Text<'_>) -> (*const c_char, usize) {
    (text.as_bytes().as_ptr().cast(), text.as_bytes().len())
}

impl From<&Identity<'_>> for rungmq_broker_identity {
    fn from(who: &Identity<'_>) -> Self {
        let ((client_id, client_id_len), (user, user_len), (peer, peer_len)) =
            (span(who.client_id), span(who.user), span(who.peer));
        Self { client_id, client_id_len, user, user_len, peer, peer_len }
    }
}

/// The packet that a login comes from.
#[derive(Clone, Copy)]
#[repr(u8)]
/// cbindgen:rename-all=None
pub enum rungmq_broker_step {
    /// CONNECT.
    RUNGMQ_BROKER_STEP_CONNECT = 0,
    /// The answer to a challenge.
    RUNGMQ_BROKER_STEP_CONTINUE = 1,
    /// The start of a re-authentication.
    RUNGMQ_BROKER_STEP_AGAIN = 2,
}

/// What a client offers to prove who it is.
#[repr(C)]
pub struct rungmq_broker_login {
    /// Its connection, for an answer that comes later.
    pub link: Link,
    /// Who it claims to be.
    pub who: rungmq_broker_identity,
    /// Which packet this is.
    pub step: rungmq_broker_step,
    /// The Password of a CONNECT. Without one, its `data` is null.
    pub password: rungmq_bytes,
    /// The Authentication Method. Unless this is enhanced authentication, its `data` is null.
    pub method: rungmq_bytes,
    /// The Authentication Data.
    pub data: rungmq_bytes,
    /// All the properties of the packet.
    pub properties: rungmq_bytes,
}

/// Whether a login has just this user name and password, and no Authentication Method. Its time
/// does not depend on where a password differs. It is false for a bad pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_login_is(
    login: *const rungmq_broker_login,
    user: *const c_char,
    password: *const c_char,
) -> bool {
    // SAFETY: the caller's contract.
    let compare = || unsafe {
        let login = reference(login)?;
        let is_user = slice(login.who.user.cast::<u8>(), login.who.user_len)? == string(user)?;
        let (given, right) = (login.password.get()?, string(password)?);
        let pairs = given.iter().zip(right.iter().cycle());
        let difference = pairs.fold(0, |sum, (one, other)| black_box(sum | one ^ other));
        let is_plain = !login.password.data.is_null() && login.method.data.is_null();
        Ok::<_, Error>(is_plain & is_user & (difference == 0) & (given.len() == right.len()))
    };
    compare().unwrap_or(false)
}

/// As the kind of a verdict: ends the connection.
pub const RUNGMQ_BROKER_REFUSE: u8 = 0;
/// As the kind of a verdict: lets the client in.
pub const RUNGMQ_BROKER_ACCEPT: u8 = 1;
/// As the kind of a verdict: sends the next Authentication Data, and awaits the client's answer.
pub const RUNGMQ_BROKER_CHALLENGE: u8 = 2;
/// As the kind of a verdict: the answer comes through rungmq_broker_answer, within `handshake_ms`.
pub const RUNGMQ_BROKER_LATER: u8 = 3;

/// The answer to a login. All zeros is a refusal, and so is one from a hook that is not valid.
/// What a hook's verdict points to is copied after the hook returns, so it cannot be on its stack.
#[repr(C)]
pub struct rungmq_broker_verdict {
    /// RUNGMQ_BROKER_REFUSE, RUNGMQ_BROKER_ACCEPT, RUNGMQ_BROKER_CHALLENGE or RUNGMQ_BROKER_LATER.
    pub kind: u8,
    /// The 5.0 code of a refusal; 3.1.1 gets the nearest. Any below 0x80 stands for Not authorized.
    pub reason_code: u8,
    /// The user to accept it as, or null for the one that it named, or "" for nobody in particular.
    /// No other user can resume its session, end it or take it over.
    pub user: *const c_char,
    /// The Authentication Data of a challenge, or the last with an acceptance.
    pub data: rungmq_bytes,
}

impl rungmq_broker_verdict {
    pub(super) unsafe fn get<'a>(&self) -> Result<Verdict<'a>, Error> {
        // SAFETY: the caller's contract.
        let (user, data) = unsafe { (string(self.user).ok(), self.data.get()?) };
        let user = user.map(|user| Text::new(user).ok_or(Error::InvalidText)).transpose()?;
        Ok(match (self.kind, self.reason_code) {
            (RUNGMQ_BROKER_REFUSE, ..0x80) => Verdict::Refuse(ReasonCode::NOT_AUTHORIZED),
            (RUNGMQ_BROKER_REFUSE, code) => Verdict::Refuse(ReasonCode(code)),
            (RUNGMQ_BROKER_ACCEPT, _) => {
                Verdict::Accept(user.map_or(Principal::UserName, Principal::Named), data)
            }
            (RUNGMQ_BROKER_CHALLENGE, _) => Verdict::Challenge(data),
            (RUNGMQ_BROKER_LATER, _) => Verdict::Later,
            _ => return Err(Error::InvalidArgument),
        })
    }
}

/// What a client would do.
#[derive(Clone, Copy)]
#[repr(u8)]
/// cbindgen:rename-all=None
pub enum rungmq_broker_access {
    /// Publish to a topic.
    RUNGMQ_BROKER_ACCESS_PUBLISH = 0,
    /// Subscribe to a filter, which is given without its `$share/NAME/`.
    RUNGMQ_BROKER_ACCESS_SUBSCRIBE = 1,
    /// Receive a message that matches one of its subscriptions, retained ones too.
    RUNGMQ_BROKER_ACCESS_RECEIVE = 2,
}

/// The hooks of a configuration.
pub struct Program<'c> {
    config: &'c rungmq_broker_config,
    open: Open,
}

impl<'c> Program<'c> {
    pub fn new(config: &'c rungmq_broker_config) -> Self {
        Self { config, open: Open }
    }
}

impl Hooks for Program<'_> {
    fn authenticate<'a>(&'a mut self, login: &Login<'a>) -> Verdict<'a> {
        use rungmq_broker_step::*;
        let Some(judge) = self.config.authenticate else { return self.open.authenticate(login) };
        let none = rungmq_bytes::NONE;
        let login = rungmq_broker_login {
            link: login.link,
            who: (&login.who).into(),
            step: match login.step {
                Step::Connect => RUNGMQ_BROKER_STEP_CONNECT,
                Step::Continue => RUNGMQ_BROKER_STEP_CONTINUE,
                Step::Again => RUNGMQ_BROKER_STEP_AGAIN,
            },
            password: login.password.map_or(none, Into::into),
            method: login.method.map_or(none, |method| method.as_bytes().into()),
            data: login.data.into(),
            properties: login.properties.as_bytes().into(),
        };
        let mut verdict =
            rungmq_broker_verdict { kind: 0, reason_code: 0, user: null(), data: none };
        // SAFETY: the program gave this function for this context, and the verdict has its contract.
        let verdict = unsafe {
            judge(self.config.context, &login, &mut verdict);
            verdict.get()
        };
        verdict.unwrap_or(Verdict::Refuse(ReasonCode::UNSPECIFIED_ERROR))
    }

    fn authorize(&mut self, who: &Identity<'_>, access: Access<'_>) -> bool {
        use rungmq_broker_access::*;
        let Some(judge) = self.config.authorize else { return true };
        let (access, topic) = match access {
            Access::Publish(topic) => (RUNGMQ_BROKER_ACCESS_PUBLISH, topic.as_bytes()),
            Access::Subscribe(filter) => (RUNGMQ_BROKER_ACCESS_SUBSCRIBE, filter.as_bytes()),
            Access::Receive(topic) => (RUNGMQ_BROKER_ACCESS_RECEIVE, topic.as_bytes()),
        };
        // SAFETY: the program gave this function for this context.
        unsafe {
            judge(self.config.context, &who.into(), access, topic.as_ptr().cast(), topic.len())
        }
    }

    fn authorizes_all(&self) -> bool {
        self.config.authorize.is_none()
    }

    fn notice(&mut self, event: &Event<'_>) {
        if let Some(tell) = self.config.on_notice {
            // SAFETY: the program gave this function for this context.
            unsafe { tell(self.config.context, &rungmq_broker_notice::from(event)) };
        }
    }
}
