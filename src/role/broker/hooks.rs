//! What the broker asks of the program, and tells it. No hook may wait.

use super::{Change, Ending, Error, Key};
use crate::protocol::{Properties, ReasonCode, Text, TopicFilter, TopicName, Version};

/// The program's say in who connects and what they may do.
pub trait Hooks {
    /// Judges a CONNECT, or a step of enhanced authentication.
    fn authenticate<'a>(&'a mut self, login: &Login<'a>) -> Verdict<'a>;

    /// Whether a client may do something. A Will is judged when it is published, and each message
    /// for each receiver, retained ones too. No client may publish to `$SYS`, whatever this says.
    fn authorize(&mut self, _who: &Identity<'_>, _access: Access<'_>) -> bool {
        true
    }

    /// Answering `true` spares every message the calls of [`authorize`](Self::authorize).
    fn authorizes_all(&self) -> bool {
        false
    }

    /// Whether a 5.0 SUBACK says "not authorized" of a forbidden filter, and not "unspecified error".
    fn reveals_denials(&self) -> bool {
        true
    }

    /// Takes note of something that happened.
    fn notice(&mut self, _event: &Event<'_>) {}

    /// Takes a change for storage, once a [`Restorer`](super::Restorer) has been made.
    fn record(&mut self, _change: &Change<'_>) {}

    /// Whether storage has room. Without, the broker refuses whatever would add to what it keeps.
    fn can_record(&self) -> bool {
        true
    }

    /// Whether a restored replay had [passed](Change::Passed) a message before the restart.
    fn has_passed(&self, _replay: Key, _message: Key) -> bool {
        false
    }
}

/// The hooks that let anyone do anything. User names are not checked, and so count for nothing.
#[derive(Clone, Copy, Debug)]
pub struct Open;

impl Hooks for Open {
    fn authenticate<'a>(&'a mut self, login: &Login<'a>) -> Verdict<'a> {
        match login.method {
            None => Verdict::ANONYMOUS,
            Some(_) => Verdict::Refuse(ReasonCode::BAD_AUTHENTICATION_METHOD),
        }
    }

    fn authorizes_all(&self) -> bool {
        true
    }
}

/// One connection. It never stands for a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Link {
    /// A small number that no other open link has.
    pub place: u32,
    /// Tells it from the earlier links at that place.
    pub generation: u32,
}

/// Who a client is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Identity<'a> {
    /// Its Client Identifier. It is empty for the program itself, and until one is assigned.
    pub client_id: Text<'a>,
    /// Its [`Principal`], which is empty for an anonymous one. Until it is accepted, the user name
    /// that it claims.
    pub user: Text<'a>,
    /// The name that the listener gave its link, or nothing while it has none.
    pub peer: Text<'a>,
}

/// What a client offers to prove who it is.
#[derive(Clone, Copy)]
pub struct Login<'a> {
    /// Its connection, for an answer that comes later.
    pub link: Link,
    /// Who it claims to be.
    pub who: Identity<'a>,
    /// Which packet this is.
    pub step: Step,
    /// The Password of a CONNECT.
    pub password: Option<&'a [u8]>,
    /// The Authentication Method, if this is enhanced authentication.
    pub method: Option<Text<'a>>,
    /// The Authentication Data.
    pub data: &'a [u8],
    /// All the properties of the packet.
    pub properties: Properties<'a>,
}

/// The packet that a [`Login`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// CONNECT.
    Connect,
    /// The answer to a [`Verdict::Challenge`].
    Continue,
    /// The start of a re-authentication.
    Again,
}

/// The program's answer to a [`Login`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict<'a> {
    /// Lets the client in, with any last Authentication Data.
    Accept(Principal<'a>, &'a [u8]),
    /// Sends the next Authentication Data, and awaits the client's answer.
    Challenge(&'a [u8]),
    /// Ends the connection with this code, or on 3.1.1 with the nearest.
    Refuse(ReasonCode),
    /// The answer comes later, through [`Host::answer`](super::Host::answer).
    Later,
}

/// cbindgen:ignore
impl Verdict<'_> {
    /// Lets a client in as the user that it named.
    pub const ACCEPT: Self = Self::Accept(Principal::UserName, &[]);
    /// Lets a client in as nobody in particular.
    pub const ANONYMOUS: Self = Self::Accept(Principal::Named(Text::trusted(b"")), &[]);
}

/// The owner of a session. No other can resume it, end it or take it over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Principal<'a> {
    /// The user that the CONNECT named.
    UserName,
    /// This one, such as the subject of a certificate.
    Named(Text<'a>),
}

/// What a client would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access<'a> {
    /// Publish to a topic.
    Publish(TopicName<'a>),
    /// Subscribe to a filter, which is given without its `$share/NAME/`.
    Subscribe(TopicFilter<'a>),
    /// Receive a message that matches one of its subscriptions.
    Receive(TopicName<'a>),
}

/// Something that happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A client has been accepted.
    Connected {
        /// Its connection.
        link: Link,
        /// Who it is.
        who: Identity<'a>,
        /// The version that it speaks.
        version: Version,
        /// Whether it resumed a session.
        session_present: bool,
    },
    /// A connection has ended, or an attempt at one.
    Closed {
        /// The connection.
        link: Link,
        /// As much as is known of the client.
        who: Identity<'a>,
        /// Whether it had been accepted.
        was_connected: bool,
        /// Why it ended.
        ending: Ending,
    },
    /// A client's subscription has been granted.
    Subscribed {
        /// Whose it is.
        who: Identity<'a>,
        /// Its filter, with any `$share/NAME/`.
        filter: TopicFilter<'a>,
    },
    /// A message or a subscription has been refused, or a message has not been retained.
    Refused {
        /// Whose it was.
        who: Identity<'a>,
        /// Its topic or filter.
        topic: Text<'a>,
        /// Why.
        error: Error,
        /// The client whose session is full, or holds the most of what is full.
        full: Option<Text<'a>>,
    },
    /// A session's queue has become crowded. This is told again only after it has been empty.
    Crowded(Identity<'a>),
    /// A session has expired, with all that it held.
    Expired(Identity<'a>),
}
