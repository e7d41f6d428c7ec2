//! The calls of the program that runs a broker.

use core::ffi::{c_char, c_void};

use super::handle::{rungmq_broker, with_core, with_host};
use super::hooks::{rungmq_broker_identity, rungmq_broker_verdict};
use super::outcome::call;
use crate::Error;
use crate::broker::{self, Counters, Link, Message, Status};
use crate::ffi::arguments::{Out, reference, rungmq_bytes, rungmq_result, slice, string};
use crate::ffi::publish::{Flags, RUNGMQ_RETAIN};
use crate::ffi::subscribe::subscribe_options;
use crate::protocol::ReasonCode;

/// Publishes a message from the program, which goes out at the next poll. `flags` is the QoS, and
/// perhaps RUNGMQ_RETAIN. At QoS 1 or 2, every receiver gets it, or it is refused and none does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_publish(
    broker: *mut rungmq_broker,
    topic: *const c_char,
    payload: *const c_void,
    payload_len: usize,
    flags: u32,
) -> rungmq_result {
    let none = core::ptr::null();
    // SAFETY: the caller's contract.
    unsafe { rungmq_broker_publish_with(broker, topic, payload, payload_len, flags, none) }
}

/// Like rungmq_broker_publish, with properties for the receivers that speak 5.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_publish_with(
    broker: *mut rungmq_broker,
    topic: *const c_char,
    payload: *const c_void,
    payload_len: usize,
    flags: u32,
    properties: *const rungmq_bytes,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        with_host(broker, |host| {
            if flags & !(3 | RUNGMQ_RETAIN) != 0 {
                return Err(Error::InvalidArgument.into());
            }
            let Flags { qos, retain, .. } = Flags::new(flags)?;
            let properties = rungmq_bytes::or_none(properties)?.properties()?;
            let message = Message::new(string(topic)?, slice(payload.cast(), payload_len)?, qos)?;
            Ok(host.publish(&Message { retain, properties, ..message })?)
        })
    }
}

/// Subscribes the program itself, or changes its subscription. `flags` is as for
/// rungmq_client_subscribe. Without RUNGMQ_NO_LOCAL, the program gets its own messages too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_subscribe(
    broker: *mut rungmq_broker,
    filter: *const c_char,
    flags: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        with_host(broker, |host| Ok(host.subscribe(string(filter)?, subscribe_options(flags)?)?))
    }
}

/// Ends a subscription of the program.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_unsubscribe(
    broker: *mut rungmq_broker,
    filter: *const c_char,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe { with_host(broker, |host| Ok(host.unsubscribe(string(filter)?)?)) }
}

/// Gives the verdict that `authenticate` put off. If the connection has gone meanwhile, the result
/// is RUNGMQ_BROKER_ERROR_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_answer(
    broker: *mut rungmq_broker,
    link: *const Link,
    verdict: *const rungmq_broker_verdict,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        with_host(broker, |host| Ok(host.answer(*reference(link)?, reference(verdict)?.get()?)?))
    }
}

/// Ends a connection, and publishes its Will. A 5.0 client is told `reason_code`, which is 0x80 or
/// more, such as 0x98, Administrative action.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_disconnect(
    broker: *mut rungmq_broker,
    link: *const Link,
    reason_code: u8,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        with_host(broker, |host| match reason_code {
            ..0x80 => Err(Error::InvalidArgument.into()),
            code => Ok(host.disconnect(*reference(link)?, ReasonCode(code))?),
        })
    }
}

/// Ends a client's session with all that it holds, and any connection to it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_end_session(
    broker: *mut rungmq_broker,
    client_id: *const c_char,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe { with_host(broker, |host| Ok(host.end_session(string(client_id)?)?)) }
}

/// A client's session, as an operator sees it.
#[repr(C)]
pub struct rungmq_broker_session {
    /// Its owner. The texts are valid until the next call on the broker.
    pub who: rungmq_broker_identity,
    /// Its connection, if it `is_connected`.
    pub link: Link,
    /// The messages in its queue.
    pub messages: u32,
    /// Their bytes.
    pub bytes: u32,
    /// Whether its client is there.
    pub is_connected: bool,
    /// Whether it loses QoS 0, and slows publishers.
    pub is_crowded: bool,
    /// Whether messages for it are refused.
    pub is_full: bool,
}

/// Copies out one of the sessions, which count from 0. Past the last, the result is
/// RUNGMQ_BROKER_ERROR_NOT_FOUND. `size` is `sizeof *session`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_session_at(
    broker: *const rungmq_broker,
    index: usize,
    session: *mut rungmq_broker_session,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        with_host(broker, |host| {
            let out = Out::sized(session, size)?;
            let view = host.sessions().nth(index).ok_or(broker::Error::NotFound)?;
            out.write(rungmq_broker_session {
                who: (&view.who).into(),
                link: view.link.unwrap_or(Link { place: u32::MAX, generation: 0 }),
                messages: view.messages,
                bytes: view.bytes,
                is_connected: view.link.is_some(),
                is_crowded: view.is_crowded,
                is_full: view.is_full,
            });
            Ok(())
        })
    }
}

/// What a broker holds now, and its counters.
#[repr(C)]
pub struct rungmq_broker_state {
    /// Clients that are connected.
    pub clients: u32,
    /// The most that have been at once.
    pub most_clients: u32,
    /// Sessions of clients, connected or not.
    pub sessions: u32,
    /// Sessions whose queues are full.
    pub full_sessions: u32,
    /// Subscriptions.
    pub subscriptions: u32,
    /// Retained messages.
    pub retained: u32,
    /// Stored messages: on their way, retained, and Wills.
    pub messages: u32,
    /// Their bytes.
    pub message_bytes: u32,
    /// Deliveries that wait to be sent.
    pub waiting: u32,
    /// Deliveries that await an acknowledgement.
    pub in_flight: u32,
    /// QoS 2 messages from clients that await their PUBREL.
    pub awaiting_pubrel: u32,
    /// The rungmq_broker_error for which something was last refused or a copy lost, or RUNGMQ_OK.
    pub last_refusal: rungmq_result,
    /// What has happened so far.
    pub counters: Counters,
}

impl From<Status> for rungmq_broker_state {
    fn from(status: Status) -> Self {
        Self {
            clients: status.clients,
            most_clients: status.most_clients,
            sessions: status.sessions,
            full_sessions: status.full_sessions,
            subscriptions: status.subscriptions,
            retained: status.retained,
            messages: status.messages,
            message_bytes: status.message_bytes,
            waiting: status.waiting,
            in_flight: status.awaiting_puback + status.awaiting_pubrec + status.awaiting_pubcomp,
            awaiting_pubrel: status.awaiting_pubrel,
            last_refusal: status.last_refusal.map_or(0, |error| error as rungmq_result),
            counters: status.counters,
        }
    }
}

/// Copies out what the broker holds, and its counters. `size` is `sizeof *state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_status(
    broker: *const rungmq_broker,
    state: *mut rungmq_broker_state,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        with_core(broker, |core, _| {
            Out::sized(state, size)?.write(core.status().into());
            Ok(())
        })
    })
}
