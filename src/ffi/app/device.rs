//! The device.

use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;
use core::ptr::null_mut;

use super::notice::{Call, Callee, rungmq_handler};
use crate::app::{DeviceLimits, Switchboard, respond_to};
use crate::engine::total;
use crate::ffi::arguments::{Out, call, polled, reference, rungmq_result, slice, string};
use crate::ffi::client::{self, handle, lend, rungmq_client, tell, with_core};
use crate::ffi::config::{
    limits_or_default, rungmq_config, rungmq_config_init, rungmq_mqtt5_or_311,
};
use crate::ffi::event::rungmq_message;
use crate::ffi::home::{self, Part, part};
use crate::ffi::publish::{Flags, rungmq_ticket};
use crate::ffi::subscribe::subscribe_options;
use crate::ffi::transport::rungmq_transport;
use crate::{Error, Handle, Publication, QoS, Wait};

pub type Board = Switchboard<'static, Callee>;

/// A client with a handler per filter, a status topic, confirmations and requests, in memory that
/// the caller owns and must not move. To end it, destroy its client.
pub struct rungmq_device {
    client: *mut rungmq_client,
    board: Board,
}

/// cbindgen:ignore
impl Part for rungmq_device {
    const TAG: usize = 0x6465;
}

unsafe fn parts<'a>(
    device: *const rungmq_device,
) -> Result<(&'a mut Board, &'a mut Handle<'static>), Error> {
    // SAFETY: the caller's contract.
    unsafe { part(device).and_then(|device| Ok((&mut device.board, handle(device.client)?))) }
}

/// Like rungmq_config_init, for 5.0 with the fallback to 3.1.1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_config_init(
    config: *mut rungmq_config,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe { rungmq_config_init(config, size, rungmq_mqtt5_or_311()) }
}

/// Like rungmq_client_init, for a device and its client. RUNGMQ_DEVICE_SIZE is enough memory.
/// `limits` may be null, for 1,024 bytes, 512 for copies, 16 filters and 8 waiters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_init(
    device: *mut *mut rungmq_device,
    memory: *mut c_void,
    memory_size: usize,
    config: *const rungmq_config,
    transport: *const rungmq_transport,
    limits: *const DeviceLimits,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        let limits = if limits.is_null() { Ok(&DeviceLimits::DEFAULT) } else { reference(limits) };
        let measure = || {
            let client = limits_or_default(rungmq_config::new(config)?.limits)?;
            Ok(total(&[Board::memory_size(limits?), client::block_size(client)]))
        };
        let make = |mut block: &'static mut [MaybeUninit<u8>]| {
            let ours = block.split_off_mut(..Board::memory_size(limits?)).unwrap_or_default();
            let board = Board::new(ours, limits?, (*config).seed)?;
            let client = client::init(block.as_mut_ptr().cast(), block.len(), config, transport)?;
            Ok(rungmq_device { client, board })
        };
        home::init((device, needed_bytes), (memory, memory_size), measure, make)
    }
}

/// The client beneath, for publishing, the status and all else; or null if this is no device. Poll
/// the device, and not its client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_client(device: *const rungmq_device) -> *mut rungmq_client {
    // SAFETY: the caller's contract.
    unsafe { part(device) }.map_or(null_mut(), |device| device.client)
}

/// Subscribes as rungmq_client_subscribe does, and gives the filter a handler in place of any that
/// it had. A message goes to the handler of every filter that it matches. `handler` may be null,
/// and `context` must live as long as the handler stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_on(
    device: *mut rungmq_device,
    filter: *const c_char,
    flags: u32,
    handler: rungmq_handler,
    context: *mut c_void,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (board, client) = parts(device)?;
        board.on(client, string(filter)?, subscribe_options(flags)?, (handler, context)).map(drop)
    })
}

/// Forgets the filter's handler, and unsubscribes unless a binding or the responses need it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_off(
    device: *mut rungmq_device,
    filter: *const c_char,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { parts(device).and_then(|(board, client)| board.off(client, string(filter)?)) })
}

/// Whether a filter of rungmq_device_on got a message within `max_age_ms` of the last poll. A
/// retained message may be old, and does not count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_is_fresh(
    device: *const rungmq_device,
    filter: *const c_char,
    max_age_ms: u32,
) -> bool {
    // SAFETY: the caller's contract.
    let given = unsafe { parts(device).ok().zip(string(filter).ok()) };
    given.is_some_and(|((board, _), filter)| board.is_fresh(filter, max_age_ms))
}

/// Keeps `online` on a topic while the device is connected, and otherwise `offline`, which becomes
/// the Will. Both are retained at QoS 1. Call it once, before connecting. If the client has a Will
/// already, such as a Sparkplug node's, it is RUNGMQ_ERROR_NOT_NOW.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_set_status_topic(
    device: *mut rungmq_device,
    topic: *const c_char,
    online: *const c_char,
    offline: *const c_char,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (board, client) = parts(device)?;
        board.set_status_topic(client, [string(topic)?, string(online)?, string(offline)?])
    })
}

/// Forgets the status topic and its Will, so that another can be set. The client must be idle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_clear_status_topic(
    device: *mut rungmq_device,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { parts(device) }.and_then(|(board, client)| board.clear_status_topic(client)))
}

/// Why the client refused the last online status, or RUNGMQ_OK. A full queue is tried again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_birth_result(device: *const rungmq_device) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { part(device) }?.board.birth)
}

/// Like rungmq_client_connect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_connect(device: *mut rungmq_device) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { parts(device) }.map(|(board, client)| board.connect(client)))
}

/// Like rungmq_client_finish, after publishing the offline status. If that is refused, as by a full
/// queue, nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_finish(
    device: *mut rungmq_device,
    timeout_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { parts(device) }.and_then(|(board, client)| board.finish(client, timeout_ms)))
}

unsafe fn publication<'a>(
    topic: *const c_char,
    payload: *const c_void,
    payload_len: usize,
    flags: u32,
) -> Result<Publication<'a>, Error> {
    let Flags { qos, retain, .. } = Flags::new(flags)?;
    // SAFETY: the caller's contract.
    let (topic, payload) = unsafe { (string(topic)?, slice::<u8>(payload.cast(), payload_len)?) };
    Ok(Publication { retain, ..Publication::new(topic, payload, qos) })
}

/// Publishes as a series, and calls `handler` once, with RUNGMQ_NOTICE_CONCLUDED. `flags` is the
/// QoS, and perhaps RUNGMQ_RETAIN. `ticket` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_publish_and_confirm(
    device: *mut rungmq_device,
    topic: *const c_char,
    payload: *const c_void,
    payload_len: usize,
    flags: u32,
    handler: rungmq_handler,
    context: *mut c_void,
    ticket: *mut rungmq_ticket,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let ((board, client), out) = (parts(device)?, Out::optional(ticket)?);
        let message = publication(topic, payload, payload_len, flags)?;
        out.write(board.confirm(client, message, (handler, context))?.0.get());
        Ok(())
    })
}

/// Subscribes to the topic on which requests are answered. It must be this device's own. Call it
/// once, before any request.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_set_response_topic(
    device: *mut rungmq_device,
    topic: *const c_char,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (board, client) = parts(device)?;
        board.set_response_topic(client, string(topic)?)
    })
}

/// Publishes a 5.0 request, and calls `handler` once: with the response, with the conclusion if the
/// request failed, or with RUNGMQ_NOTICE_NO_RESPONSE `timeout_ms` after the next poll. `ticket` may
/// be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_request(
    device: *mut rungmq_device,
    topic: *const c_char,
    payload: *const c_void,
    payload_len: usize,
    flags: u32,
    timeout_ms: u32,
    handler: rungmq_handler,
    context: *mut c_void,
    ticket: *mut rungmq_ticket,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let ((board, client), out) = (parts(device)?, Out::optional(ticket)?);
        let message = publication(topic, payload, payload_len, flags)?;
        out.write(board.request(client, message, timeout_ms, (handler, context))?.0.get());
        Ok(())
    })
}

/// Answers a request on its Response Topic, at its QoS and with its Correlation Data. The response
/// concludes in an event, with the ticket that is set if `ticket` is not null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_respond(
    device: *mut rungmq_device,
    request: *const rungmq_message,
    payload: *const c_void,
    payload_len: usize,
    ticket: *mut rungmq_ticket,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let ((_, client), request, out) =
            (parts(device)?, reference(request)?, Out::optional(ticket)?);
        let qos = QoS::new(request.qos).ok_or(Error::InvalidArgument)?;
        let payload = slice(payload.cast(), payload_len)?;
        out.write(respond_to(client, request.properties.properties()?, qos, payload)?.0.get());
        Ok(())
    })
}

/// Like rungmq_client_poll. Every event goes to `on_event`, and then to the handlers it concerns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_device_poll(device: *mut rungmq_device, now_ms: u32) -> i32 {
    // SAFETY: the caller's contract.
    polled(unsafe { poll(device, now_ms) })
}

unsafe fn poll(device: *mut rungmq_device, now_ms: u32) -> Result<Wait, Error> {
    // SAFETY: the caller's contract. The board is borrowed anew after each call of a handler.
    unsafe {
        let (client, board) = (part(device)?.client, || part(device).map(|it| &mut it.board));
        with_core(client, |core| {
            board()?.begin_poll(now_ms);
            let mut wait = core.poll(now_ms, |event, handle| {
                tell(client, &event, handle);
                let mut cursor = 0;
                while let Ok(Some(call)) =
                    board().map(|it| it.next_call(handle, &event, &mut cursor).map(Call::new))
                {
                    lend(client, handle, || call.make(device));
                }
            });
            while let Some(call) = board()?.next_overdue(core).map(Call::new) {
                lend(client, core, || call.make(device));
                wait = Wait(0);
            }
            Ok(board()?.end_poll(core, wait))
        })?
    }
}
