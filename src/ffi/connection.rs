//! Connecting, logging in, and leaving.

use core::ffi::{c_char, c_void};

use super::arguments::{
    Out, call, fill, no_text, optional_text, reference, rungmq_bytes, rungmq_result, slice,
};
use super::client::{handle, rungmq_client};
use super::config::rungmq_will;
use crate::engine::Capabilities;
use crate::protocol::ReasonCode;
use crate::{Error, Handle};

/// Starts connecting, and reconnects after every fault until told to stop. It calls off a finish,
/// and otherwise does nothing if the client is not idle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_connect(client: *mut rungmq_client) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { handle(client) }.map(|handle| handle.connect()))
}

/// Whether the broker has accepted the present connection. It is false for a bad handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_is_connected(client: *const rungmq_client) -> bool {
    // SAFETY: the caller's contract.
    unsafe { handle(client) }.is_ok_and(|handle| handle.is_connected())
}

/// Sends what is pending, reconnecting if the link drops, then takes leave of the broker and closes
/// the link. RUNGMQ_EVENT_FINISHED follows within `timeout_ms`. Whatever is unconfirmed by then
/// stays in the queue; see rungmq_client_next_unconfirmed. An idle client does not connect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_finish(
    client: *mut rungmq_client,
    timeout_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { handle(client) }.map(|handle| handle.finish(timeout_ms)))
}

/// Takes leave of the broker without waiting for anything, and delivers no more messages.
/// RUNGMQ_EVENT_FINISHED follows. Unsent messages stay in the queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_disconnect(client: *mut rungmq_client) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { handle(client) }.map(|handle| handle.disconnect()))
}

/// Drops the link without a DISCONNECT, and connects again as after any fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_reconnect(client: *mut rungmq_client) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { handle(client) }.map(|handle| handle.reconnect()))
}

/// Puts off the attempt that RUNGMQ_EVENT_BEFORE_CONNECT has announced, for instance until a token
/// is ready. The event comes again after `delay_ms`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_postpone(
    client: *mut rungmq_client,
    delay_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { handle(client) }?.postpone(delay_ms))
}

/// Sets the user name and password of every later attempt. Either may be null, for none. If they
/// do not fit, the old ones stay, and `*needed_bytes` is set to a size that would do for the limit
/// that the error names; `needed_bytes` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_set_credentials(
    client: *mut rungmq_client,
    user_name: *const c_char,
    password: *const c_void,
    password_len: usize,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        set_credentials(handle(client)?, user_name, (password, password_len), needed_bytes)
    })
}

#[inline]
pub unsafe fn set_credentials(
    client: &mut Handle<'_>,
    user_name: *const c_char,
    (password, password_len): (*const c_void, usize),
    needed_bytes: *mut usize,
) -> Result<(), Error> {
    // SAFETY: the caller's contract.
    unsafe {
        let needed = Out::optional(needed_bytes)?;
        let password = Some(slice(password.cast(), password_len)?).filter(|_| !password.is_null());
        needed.report(client.set_credentials(optional_text(user_name)?, password))
    }
}

/// Sets the Will of every later attempt. One whose topic is null stands for none. It replaces that of
/// a status topic, and a Sparkplug node or host replaces it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_set_will(
    client: *mut rungmq_client,
    will: *const rungmq_will,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        handle(client)?.set_will(reference(will)?.get()?.as_ref()).map_err(|refusal| refusal.error)
    })
}

/// Sets the reason code and properties of the DISCONNECT with which the client takes leave. With
/// 0x04 the broker still publishes the Will. `properties` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_set_farewell(
    client: *mut rungmq_client,
    reason_code: u8,
    properties: *const rungmq_bytes,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let properties = rungmq_bytes::or_none(properties)?.properties()?;
        handle(client)?
            .set_farewell(ReasonCode(reason_code), properties)
            .map_err(|refusal| refusal.error)
    })
}

/// Gives the program's next step of enhanced authentication. Before an attempt it goes into
/// CONNECT; after RUNGMQ_EVENT_CHALLENGE it is the answer; on a live connection it starts a
/// re-authentication.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_authenticate(
    client: *mut rungmq_client,
    data: *const c_void,
    len: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        handle(client)?.authenticate(slice(data.cast(), len)?).map_err(|refusal| refusal.error)
    })
}

/// The Reason String that came with `reason_code` in the status, cut to `reason_bytes`. It is
/// empty if there was none, and valid until the next poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_reason_text(client: *const rungmq_client) -> *const c_char {
    // SAFETY: the caller's contract.
    let text = unsafe { handle(client) }.map(|handle| handle.reason_text());
    text.ok().filter(|text| !text.is_empty()).map_or(no_text(), |text| text.as_ptr())
}

/// Copies out what the broker takes; while there is no connection, what it is expected to. `size`
/// is `sizeof *capabilities`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_capabilities(
    client: *const rungmq_client,
    capabilities: *mut Capabilities,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(capabilities, size, handle(client)?.capabilities()) })
}
