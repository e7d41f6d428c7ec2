//! Messages that go through a spool to a client.

use core::ffi::{c_char, c_void};
use core::num::NonZeroU32;

use super::queue::{borrow, rungmq_spool};
use crate::app::spool::{Forwarder, ForwarderConfig, ForwarderStatus, Serial};
use crate::bridge::{Obstacle, OnRefusal};
use crate::ffi::arguments::{
    Out, call, fill, options, polled, reference, rungmq_result, seek, size_of_struct, slice, string,
};
use crate::ffi::client::{handle, rungmq_client};
use crate::ffi::event::{rungmq_event, rungmq_event_kind};
use crate::ffi::home::{self, Part, part};
use crate::ffi::publish::{Flags, rungmq_publication};
use crate::{Error, Publication, ReasonCode, Supersede, Ticket};

/// Publishes through a spool, in order and at least once. It is that spool's only reader, and serves
/// one client. The caller owns its memory, and must not move it.
pub struct rungmq_forwarder {
    forwarder: Forwarder<'static>,
    spool: *const rungmq_spool,
}

/// cbindgen:ignore
impl Part for rungmq_forwarder {
    const TAG: usize = 0x66F0;
}

/// How a forwarder drains its spool.
#[repr(C)]
pub struct rungmq_forwarder_config {
    /// Set by rungmq_forwarder_config_init.
    pub size: u32,
    /// After how many milliseconds the messages that were kept are tried again. The default is ten
    /// minutes.
    pub retry_ms: u32,
    /// The most messages that the client has at once. They never take more than half of its queue's
    /// free room. The default is 8.
    pub window: u16,
    /// The most messages in any second, or 0 for no limit. A backlog only shrinks if this is more than
    /// the program publishes. The default is 100.
    pub per_second: u16,
    /// Whether a message that the broker refuses for good is discarded. By default it is kept.
    pub discard_refused: bool,
}

/// Fills a configuration with the defaults. `size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_forwarder_config_init(
    config: *mut rungmq_forwarder_config,
    size: usize,
) -> rungmq_result {
    let ForwarderConfig { window, per_second, retry_ms, .. } = ForwarderConfig::DEFAULT;
    let value = rungmq_forwarder_config {
        size: size_of_struct::<rungmq_forwarder_config>(),
        retry_ms,
        window,
        per_second,
        discard_refused: false,
    };
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(config, size, value) })
}

/// Makes a forwarder in `memory`, for which RUNGMQ_FORWARDER_SIZE is enough. The spool must outlive
/// it. `needed_bytes` is as for rungmq_client_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_forwarder_init(
    forwarder: *mut *mut rungmq_forwarder,
    memory: *mut c_void,
    memory_size: usize,
    config: *const rungmq_forwarder_config,
    spool: *mut rungmq_spool,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        let config = options(config).map(|given| ForwarderConfig {
            window: given.window,
            per_second: given.per_second,
            on_refusal: if given.discard_refused { OnRefusal::Discard } else { OnRefusal::Keep },
            retry_ms: given.retry_ms,
        });
        let measure = || Ok(Forwarder::memory_size(&config?, borrow(spool)?.frame_bytes()));
        let make = |block| {
            let forwarder = Forwarder::new(block, &config?, &*borrow(spool)?)?;
            Ok(rungmq_forwarder { forwarder, spool })
        };
        home::init((forwarder, needed_bytes), (memory, memory_size), measure, make)
    }
}

#[inline(always)]
unsafe fn publish(
    forwarder: *mut rungmq_forwarder,
    (message, flags): (Publication<'_>, u32),
    now_ms: u32,
    serial: *mut Serial,
) -> Result<(), Error> {
    let (Flags { qos, retain, supersede }, out) = (Flags::new(flags)?, Out::optional(serial)?);
    if supersede == Supersede::Always {
        return Err(Error::InvalidArgument);
    }
    // SAFETY: the caller's contract.
    unsafe {
        let (it, message) = (part(forwarder)?, Publication { qos, retain, ..message });
        out.write(it.forwarder.publish(&mut *borrow(it.spool)?, message, now_ms)?);
    }
    Ok(())
}

/// Adds a message to the spool, or is refused as by rungmq_spool_push. `flags` is the QoS, with
/// RUNGMQ_RETAIN if wanted. The message is safe from a power cut once `*serial` is below the spool's
/// `stored`; `serial` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_forwarder_publish(
    forwarder: *mut rungmq_forwarder,
    topic: *const c_char,
    payload: *const c_void,
    payload_len: usize,
    flags: u32,
    serial: *mut Serial,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let payload: &[u8] = slice(payload.cast(), payload_len)?;
        let message = Publication::new(string(topic)?, payload, Default::default());
        // Only properties need the time.
        publish(forwarder, (message, flags), 0, serial)
    })
}

/// Like rungmq_forwarder_publish, with properties. A Message Expiry Interval runs from `now_ms`. The
/// topic cannot be a registered one, nor the payload streamed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_forwarder_publish_with(
    forwarder: *mut rungmq_forwarder,
    publication: *const rungmq_publication,
    now_ms: u32,
    serial: *mut Serial,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let given = options(publication)?;
        let (topic, payload, properties) = given.contents()?;
        let message = Publication::new(topic, payload, Default::default());
        publish(forwarder, (message.with_properties(properties), given.flags), now_ms, serial)
    })
}

/// Takes an event of the client; give it every one. Returns 1 if that was the conclusion of a spooled
/// message, 0 if not, or a negative rungmq_error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_forwarder_take(
    forwarder: *mut rungmq_forwarder,
    client: *mut rungmq_client,
    event: *const rungmq_event,
) -> i32 {
    // SAFETY: the caller's contract, and the kind names the member of the union.
    seek(|| unsafe {
        let (forwarder, client, event) = (part(forwarder)?, handle(client)?, reference(event)?);
        if !matches!(event.kind, rungmq_event_kind::RUNGMQ_EVENT_CONCLUDED) {
            return Ok(false);
        }
        let it = &event.r#as.conclusion;
        let ticket = Ticket(NonZeroU32::new(it.ticket).ok_or(Error::NotFound)?);
        Ok(forwarder.forwarder.conclude((ticket, it.outcome, ReasonCode(it.reason_code)), client))
    })
}

/// Releases what has arrived, and gives a connected client some of what waits. Call it after the
/// client's poll and before rungmq_spool_service. It returns as rungmq_client_poll does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_forwarder_poll(
    forwarder: *mut rungmq_forwarder,
    client: *mut rungmq_client,
    now_ms: u32,
) -> i32 {
    // SAFETY: the caller's contract.
    let wait = unsafe {
        part(forwarder)
            .and_then(|it| Ok(it.forwarder.poll(&mut *borrow(it.spool)?, handle(client)?, now_ms)))
    };
    polled(wait)
}

/// Tells it the seconds since 1970, so that the time without power counts toward a Message Expiry
/// Interval. Without them, a message from before a reset is as old as the forwarder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_forwarder_set_time(
    forwarder: *mut rungmq_forwarder,
    unix_s: u32,
    now_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { part(forwarder) }.map(|it| it.forwarder.set_time(unix_s, now_ms)))
}

/// A spooled message that could not be delivered.
#[repr(C)]
pub struct rungmq_forwarder_failure {
    /// The message. Its topic does not end in NUL.
    pub publication: rungmq_publication,
    /// Why; rungmq_bridge_obstacle_text has the words.
    pub obstacle: Obstacle,
    /// The broker's code, if it gave one.
    pub reason_code: u8,
    /// Whether it is still in the spool, for another try. If not, it is gone.
    pub is_kept: bool,
}

/// Gives the message that the last poll could not deliver; a poll stops at the first. Its bytes are
/// valid until the next. `size` is `sizeof *failure`.
///
/// Returns 1 with a message, 0 if there was none, or a negative rungmq_error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_forwarder_undelivered(
    forwarder: *const rungmq_forwarder,
    failure: *mut rungmq_forwarder_failure,
    size: usize,
) -> i32 {
    // SAFETY: the caller's contract.
    seek(|| unsafe {
        let out = Out::sized(failure, size)?;
        let Some(it) = part(forwarder)?.forwarder.undelivered() else { return Ok(false) };
        out.write(rungmq_forwarder_failure {
            publication: it.publication.into(),
            obstacle: it.obstacle,
            reason_code: it.reason.0,
            is_kept: it.is_kept,
        });
        Ok(true)
    })
}

/// Copies out the counters. `size` is `sizeof *state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_forwarder_status(
    forwarder: *const rungmq_forwarder,
    state: *mut ForwarderStatus,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let it = part(forwarder)?;
        fill(state, size, it.forwarder.status(&*borrow(it.spool)?))
    })
}
