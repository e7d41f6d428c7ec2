//! Publishing, and what becomes of it.

use core::ffi::{c_char, c_void};
use core::num::NonZeroU32;
use core::ptr::null;

use super::arguments::{
    Out, RUNGMQ_OK, call, fill, options, rungmq_bytes, rungmq_result, seek, size_of_struct, slice,
    string,
};
use super::client::{handle, rungmq_client};
use super::topic::{rungmq_topic_id, topic_id};
use crate::engine::Slot;
use crate::protocol::{Properties, QoS};
use crate::tuning::{FAVOURS_SPEED, apart, folded};
use crate::{Error, Handle, Payload, Publication, Supersede, Ticket, Topic, Unconfirmed};

/// Names one accepted publish until its RUNGMQ_EVENT_CONCLUDED. It is never 0.
pub type rungmq_ticket = u32;

/// With a QoS, as the flags of a publish or a Will: the broker keeps the message for later
/// subscribers.
pub const RUNGMQ_RETAIN: u32 = 0x40;
/// As a flag of a publish: it replaces a waiting message to the same topic at any QoS.
pub const RUNGMQ_LATEST: u32 = 0x80;
/// As a flag of a publish: it neither replaces a waiting message nor is replaced.
pub const RUNGMQ_SERIES: u32 = 0x100;

pub(super) struct Flags {
    pub qos: QoS,
    pub retain: bool,
    pub supersede: Supersede,
}

impl Flags {
    #[inline]
    pub fn new(flags: u32) -> Result<Self, Error> {
        let supersede = match flags & !(3 | RUNGMQ_RETAIN) {
            0 => Supersede::WhereSafe,
            RUNGMQ_LATEST => Supersede::Always,
            RUNGMQ_SERIES => Supersede::Never,
            _ => return Err(Error::InvalidArgument),
        };
        let qos = QoS::new(flags as u8 & 3).ok_or(Error::InvalidArgument)?;
        Ok(Self { qos, retain: flags & RUNGMQ_RETAIN != 0, supersede })
    }
}

#[apply(folded)]
unsafe fn submit(
    handle: &mut Handle<'_>,
    (topic, payload, properties): (Topic<'_>, Payload<'_>, Properties<'_>),
    flags: u32,
    ticket: *mut rungmq_ticket,
) -> Result<(), Error> {
    let (Flags { qos, retain, supersede }, out) = (Flags::new(flags)?, Out::optional(ticket)?);
    let publication = Publication { topic, payload, qos, retain, properties };
    if let Some(ticket) = handle.submit_any(&publication, supersede, out.is_wanted())? {
        // SAFETY: the caller's contract.
        unsafe { out.write(ticket.0.get()) };
    }
    Ok(())
}

/// Publishes a message, whether or not the client is connected. Topic and payload are copied.
///
/// `flags` is the QoS, 0 to 2, with any of RUNGMQ_RETAIN and either RUNGMQ_LATEST or RUNGMQ_SERIES.
/// With neither of those, a message that is QoS 0 or retained replaces the topic's last message if
/// that is still waiting for the link and has the same QoS and RETAIN flag.
///
/// If `ticket` is not null it is set, and exactly one RUNGMQ_EVENT_CONCLUDED follows. Otherwise the
/// status counts the outcome.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_publish(
    client: *mut rungmq_client,
    topic: *const c_char,
    payload: *const c_void,
    payload_len: usize,
    flags: u32,
    ticket: *mut rungmq_ticket,
) -> rungmq_result {
    // With the flags as constants, much of the work falls away.
    let is_plain = |qos: QoS| FAVOURS_SPEED && ticket.is_null() && flags == qos as u32;
    // SAFETY: the caller's contract.
    unsafe {
        if is_plain(QoS::AtMostOnce) {
            publish_plain::<0>(client, topic, payload, payload_len)
        } else if is_plain(QoS::AtLeastOnce) {
            publish_plain::<1>(client, topic, payload, payload_len)
        } else if is_plain(QoS::ExactlyOnce) {
            publish_plain::<2>(client, topic, payload, payload_len)
        } else {
            publish(client, topic, payload, payload_len, flags, ticket)
        }
    }
}

/// Like `?`, without the closure that would keep its body from being inlined.
macro_rules! attempt {
    ($result:expr) => {
        match $result {
            Ok(value) => value,
            Err(error) => return error as rungmq_result,
        }
    };
}

#[inline(never)]
unsafe fn publish_plain<const QOS: u8>(
    client: *mut rungmq_client,
    topic: *const c_char,
    payload: *const c_void,
    payload_len: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        let handle = attempt!(handle(client));
        let payload = attempt!(slice(payload.cast(), payload_len));
        let topic = attempt!(string(topic));
        match QoS::new(QOS) {
            Some(qos) if handle.try_shortcut(&Publication::new(topic, payload, qos)) => RUNGMQ_OK,
            _ => publish_untracked(handle, topic, payload, QOS),
        }
    }
}

#[cold]
#[inline(never)]
fn publish_untracked(
    handle: &mut Handle<'_>,
    topic: &[u8],
    payload: &[u8],
    qos: u8,
) -> rungmq_result {
    let message = (Topic::Name(topic), Payload::Bytes(payload), Properties::NONE);
    // SAFETY: there is no ticket to write.
    call(|| unsafe { submit(handle, message, qos.into(), core::ptr::null_mut()) })
}

#[apply(apart)]
unsafe fn publish(
    client: *mut rungmq_client,
    topic: *const c_char,
    payload: *const c_void,
    payload_len: usize,
    flags: u32,
    ticket: *mut rungmq_ticket,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (topic, payload) =
            (Topic::Name(string(topic)?), Payload::Bytes(slice(payload.cast(), payload_len)?));
        submit(handle(client)?, (topic, payload, Properties::NONE), flags, ticket)
    })
}

/// Like rungmq_client_publish, to a registered topic.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_publish_to(
    client: *mut rungmq_client,
    topic: rungmq_topic_id,
    payload: *const c_void,
    payload_len: usize,
    flags: u32,
    ticket: *mut rungmq_ticket,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (handle, payload) = (handle(client)?, slice(payload.cast(), payload_len)?);
        submit(
            handle,
            (topic_id(topic)?.into(), Payload::Bytes(payload), Properties::NONE),
            flags,
            ticket,
        )
    })
}

/// A message with everything that it can have.
#[repr(C)]
pub struct rungmq_publication {
    /// Set by rungmq_publication_init.
    pub size: u32,
    /// As for rungmq_client_publish.
    pub flags: u32,
    /// Its topic, or null to use `topic_id`.
    pub topic: *const c_char,
    /// The length of the topic, or 0 if that ends in NUL.
    pub topic_len: usize,
    /// A registered topic.
    pub topic_id: rungmq_topic_id,
    /// Its payload.
    pub payload: *const c_void,
    /// The bytes at `payload`.
    pub payload_len: usize,
    /// In place of a payload: this many bytes, which RUNGMQ_EVENT_PAYLOAD_WANTED asks for while
    /// they are sent, and again if they are replayed. It needs a ticket.
    pub stream_len: u32,
    /// Its properties. Topic Aliases are the client's own business.
    pub properties: rungmq_bytes,
}

impl rungmq_publication {
    const BLANK: Self = Self {
        size: size_of_struct::<Self>(),
        flags: 0,
        topic: null(),
        topic_len: 0,
        topic_id: 0,
        payload: null(),
        payload_len: 0,
        stream_len: 0,
        properties: rungmq_bytes::NONE,
    };

    #[inline(always)]
    pub(super) unsafe fn contents<'a>(
        &self,
    ) -> Result<(Topic<'a>, Payload<'a>, Properties<'a>), Error> {
        // SAFETY: the caller's contract.
        unsafe {
            let topic = match (self.topic_id, self.topic_len) {
                (0, 0) => Topic::Name(string(self.topic)?),
                (0, len) => Topic::Name(slice(self.topic.cast(), len)?),
                (id, _) if self.topic.is_null() => topic_id(id)?.into(),
                _ => return Err(Error::InvalidArgument),
            };
            let payload = match (self.stream_len, self.payload_len) {
                (0, len) => Payload::Bytes(slice(self.payload.cast(), len)?),
                (len, 0) => Payload::Streamed(len),
                _ => return Err(Error::InvalidArgument),
            };
            Ok((topic, payload, self.properties.properties()?))
        }
    }
}

/// Clears a publication. `size` is `sizeof *publication`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_publication_init(
    publication: *mut rungmq_publication,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(publication, size, rungmq_publication::BLANK) })
}

/// Like rungmq_client_publish, with properties or a streamed payload.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_publish_with(
    client: *mut rungmq_client,
    publication: *const rungmq_publication,
    ticket: *mut rungmq_ticket,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (handle, given) = (handle(client)?, options(publication)?);
        submit(handle, given.contents()?, given.flags, ticket)
    })
}

/// Gives the next bytes of a streamed payload, as RUNGMQ_EVENT_PAYLOAD_WANTED asked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_supply(
    client: *mut rungmq_client,
    bytes: *const c_void,
    len: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { handle(client)?.supply(slice(bytes.cast(), len)?) })
}

/// Gives up a pending publish, which concludes as RUNGMQ_OUTCOME_CANCELLED. If it was sent, it may
/// still arrive. If it is partly sent, the link is dropped, as the only way to end it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_cancel(
    client: *mut rungmq_client,
    ticket: rungmq_ticket,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        handle(client)?.cancel(Ticket(NonZeroU32::new(ticket).ok_or(Error::NotFound)?))
    })
}

/// Cancels every unconfirmed message, for instance once they are saved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_cancel_all(client: *mut rungmq_client) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { handle(client) }.map(|handle| handle.cancel_all()))
}

/// A message that has been accepted and has not concluded.
#[repr(C)]
pub struct rungmq_unconfirmed {
    /// The message, flagged as a series. Save a copy, and rungmq_client_publish_with restores it.
    /// Its topic does not end in NUL.
    pub publication: rungmq_publication,
    /// Its ticket, or 0.
    pub ticket: rungmq_ticket,
    /// Whether it has been sent, so that the broker may have it already.
    pub was_sent: bool,
}

/// Lists the messages that are queued or await their acknowledgement, oldest first. Start with
/// `*cursor` at 0; `size` is `sizeof *message`. The cursor and the message's bytes are valid until
/// the client is next polled, is given a message or cancels one.
///
/// Returns 1 with the next message, 0 after the last, or a negative rungmq_error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_next_unconfirmed(
    client: *const rungmq_client,
    cursor: *mut u16,
    message: *mut rungmq_unconfirmed,
    size: usize,
) -> i32 {
    // SAFETY: the caller's contract.
    seek(|| unsafe {
        let (out, message) = (Out::required(cursor)?, Out::sized(message, size)?);
        let last = cursor.read().checked_sub(1).map(Slot);
        let Some((slot, unconfirmed)) = handle(client)?.unconfirmed_after(last) else {
            return Ok(false);
        };
        message.write(unconfirmed.into());
        out.write(slot.0 + 1);
        Ok(true)
    })
}

impl From<Unconfirmed<'_>> for rungmq_unconfirmed {
    fn from(Unconfirmed { publication, ticket, was_sent }: Unconfirmed<'_>) -> Self {
        let ticket = ticket.map_or(0, |ticket| ticket.0.get());
        Self { publication: publication.into(), ticket, was_sent }
    }
}

impl From<Publication<'_>> for rungmq_publication {
    fn from(given: Publication<'_>) -> Self {
        let mut publication = Self {
            flags: given.qos as u32 | (u32::from(given.retain) * RUNGMQ_RETAIN) | RUNGMQ_SERIES,
            properties: given.properties.as_bytes().into(),
            ..Self::BLANK
        };
        match given.topic {
            Topic::Name(name) => {
                (publication.topic, publication.topic_len) = (name.as_ptr().cast(), name.len())
            }
            Topic::Registered(id) => publication.topic_id = id.0.get(),
        }
        match given.payload {
            Payload::Bytes(bytes) => {
                (publication.payload, publication.payload_len) =
                    (bytes.as_ptr().cast(), bytes.len())
            }
            Payload::Streamed(len) => publication.stream_len = len,
        }
        publication
    }
}
