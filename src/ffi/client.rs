//! The client's handle: making it, polling it, and guarding it against misuse.

use core::ffi::c_void;
use core::mem::{MaybeUninit, offset_of};
use core::ops::ControlFlow;

use super::arguments::{Out, call, check, fill, polled, rungmq_result, seek};
use super::config::{limits_or_default, rungmq_config, rungmq_event_handler};
use super::event::rungmq_event;
use super::transport::{Functions, rungmq_transport};
use crate::engine::{room_for, total};
use crate::role::client::Handler;
use crate::tuning::hot;
use crate::{Address, Client, Config, Error, Event, Handle, Limits, SetupError, Status};

type Core = Client<'static, Functions>;

/// A client, in memory that the caller owns and must not move. One thread uses it at a time.
pub struct rungmq_client {
    /// Between calls, the address of the core's [`Handle`]. While an event is handled, the handle
    /// that the core lent, plus [`LENT`]. While the core runs, that address plus [`SHUT`]. Anything
    /// else means that the memory was never a client's, or has moved.
    gate: *mut Handle<'static>,
    on_event: rungmq_event_handler,
    context: *mut c_void,
    core: Core,
}

const HANDLE_OFFSET: usize = offset_of!(rungmq_client, core) + Core::HANDLE_OFFSET;
const LENT: usize = 1;
const SHUT: usize = 2;

#[inline]
fn idle_gate(client: *mut rungmq_client) -> *mut Handle<'static> {
    client.wrapping_byte_add(HANDLE_OFFSET).cast()
}

#[cold]
fn refusal(client: *const rungmq_client, gate: *mut Handle<'static>) -> Error {
    match gate.addr().wrapping_sub(client.addr()).wrapping_sub(HANDLE_OFFSET) {
        LENT | SHUT => Error::Nested,
        _ => Error::BadHandle,
    }
}

/// The handle for any call that an event's handler may make too.
#[inline]
pub unsafe fn handle<'a>(client: *const rungmq_client) -> Result<&'a mut Handle<'static>, Error> {
    check(client)?;
    // SAFETY: it is readable by the caller's contract.
    let gate = unsafe { (*client).gate };
    let handle = gate.with_addr(client.addr().wrapping_add(HANDLE_OFFSET));
    if gate.addr().wrapping_sub(handle.addr()) > LENT {
        return Err(refusal(client, gate));
    }
    // SAFETY: the gate shows an initialised client that is idle, or whose core has lent this.
    Ok(unsafe { &mut *handle })
}

/// Runs `act` on the whole of an idle client, with the gate shut.
#[inline]
pub unsafe fn with_core<R>(
    client: *mut rungmq_client,
    act: impl FnOnce(&mut Core) -> R,
) -> Result<R, Error> {
    check(client)?;
    // SAFETY: it is readable by the caller's contract, and past the test it is an idle client,
    // which the shut gate keeps every other call out of.
    unsafe {
        let gate = (*client).gate;
        if gate != idle_gate(client) {
            core::hint::cold_path();
            return Err(refusal(client, gate));
        }
        (*client).gate = gate.wrapping_byte_add(SHUT);
        let result = act(&mut (*client).core);
        (*client).gate = (*client).gate.wrapping_byte_sub(SHUT);
        Ok(result)
    }
}

pub const fn block_size(limits: &Limits) -> usize {
    total(&[room_for::<rungmq_client>(1), limits.memory_size()])
}

/// The bytes that a client with these limits needs; null stands for the defaults. It is 0 if
/// `limits` is misaligned or was not initialised. RUNGMQ_CLIENT_SIZE gives a bound when compiling.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_size(limits: *const Limits) -> usize {
    // SAFETY: the caller's contract.
    unsafe { limits_or_default(limits) }.map_or(0, block_size)
}

/// Makes an idle client in `memory`, which may start at any address and belongs to the client for
/// as long as that is used. The configuration and the transport are copied.
///
/// If `memory` or a limit is too small, `*needed_bytes` is set to a size for it that would do;
/// `needed_bytes` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_init(
    client: *mut *mut rungmq_client,
    memory: *mut c_void,
    memory_size: usize,
    config: *const rungmq_config,
    transport: *const rungmq_transport,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (out, needed) = (Out::required(client)?, Out::optional(needed_bytes)?);
        out.write(core::ptr::null_mut());
        out.write(needed.report(init(memory, memory_size, config, transport))?);
        Ok(())
    })
}

pub unsafe fn init(
    memory: *mut c_void,
    memory_size: usize,
    config: *const rungmq_config,
    transport: *const rungmq_transport,
) -> Result<*mut rungmq_client, SetupError> {
    check(memory)?;
    let mut brokers = [Address::new("", 0); Config::MAX_BROKERS];
    // SAFETY: the caller's contract.
    let (given, transport) = unsafe { (rungmq_config::new(config)?, Functions::new(transport)?) };
    // SAFETY: the caller's contract.
    let (limits, config) = unsafe { (limits_or_default(given.limits)?, &given.get(&mut brokers)) };
    let config = config.as_ref().map_err(|&error| error)?;
    // SAFETY: the caller has given up this much memory for as long as the client is used.
    let block = unsafe {
        core::slice::from_raw_parts_mut(memory.cast(), memory_size.min(isize::MAX.cast_unsigned()))
    };
    let mut carver = Core::check_setup(block, room_for::<rungmq_client>(1), limits, config)?;
    let place: &mut MaybeUninit<rungmq_client> = carver.place().ok_or(Error::MemoryTooSmall)?;
    let client = place.as_mut_ptr();
    // SAFETY: the place is ours. The gate is spoilt first, in case an earlier client lived there
    // and this one is refused.
    unsafe {
        (*client).gate = core::ptr::null_mut();
        let core = &raw mut (*client).core;
        core.write(Client::blank(config, transport));
        (*core).set_up(&mut carver, limits, config)?;
        ((*client).on_event, (*client).context) = (given.on_event, given.context);
        (*client).gate = idle_gate(client);
    }
    Ok(client)
}

/// Closes any link without a DISCONNECT, and gives the client's memory back to the caller. Nothing
/// is concluded; for an orderly end, use rungmq_client_finish first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_destroy(client: *mut rungmq_client) -> rungmq_result {
    // SAFETY: the caller's contract. The core is moved out once, since the gate then refuses all.
    call(|| unsafe {
        with_core(client, |core| core::ptr::read(core).into_transport())?;
        (*client).gate = core::ptr::null_mut();
        Ok(())
    })
}

/// Lets the program use the handle during `act`, from inside `with_core`.
#[apply(hot)]
pub unsafe fn lend(client: *mut rungmq_client, handle: &mut Handle<'static>, act: impl FnOnce()) {
    // SAFETY: `with_core` has checked the client, and borrows only its core.
    unsafe {
        (*client).gate = core::ptr::from_mut(handle).wrapping_byte_add(LENT);
        act();
        (*client).gate = idle_gate(client).wrapping_byte_add(SHUT);
    }
}

/// Passes an event to the program's function, from inside `with_core`.
#[apply(hot)]
pub unsafe fn tell(client: *mut rungmq_client, event: &Event<'_>, handle: &mut Handle<'static>) {
    // SAFETY: `with_core` has checked the client, and borrows only its core.
    unsafe {
        if let Some(on_event) = (*client).on_event {
            let (context, event) = ((*client).context, event.into());
            lend(client, handle, || on_event(context, client, &event));
        }
    }
}

struct Callback(*mut rungmq_client);

impl Handler<'static> for Callback {
    #[apply(hot)]
    fn handle(&mut self, event: &Event<'_>, handle: &mut Handle<'static>) -> ControlFlow<()> {
        // SAFETY: it is made only inside `with_core`.
        unsafe { tell(self.0, event, handle) };
        ControlFlow::Continue(())
    }
}

/// Does a bounded amount of work without waiting, and passes what happened to `on_event`.
/// `now_ms` is any steady count of milliseconds; it may wrap.
///
/// Returns for how many milliseconds the client can be left alone, unless its link has something
/// to do or the program calls it; 0 if more work is waiting; or a negative rungmq_error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_poll(client: *mut rungmq_client, now_ms: u32) -> i32 {
    // SAFETY: the caller's contract.
    polled(unsafe { with_core(client, |core| core.poll_handled_by(now_ms, Callback(client))) })
}

/// Stops the poll at its first event.
struct Pull<'a>(&'a mut Option<rungmq_event>);

impl Handler<'static> for Pull<'_> {
    #[apply(hot)]
    fn handle(&mut self, event: &Event<'_>, _: &mut Handle<'static>) -> ControlFlow<()> {
        *self.0 = Some(event.into());
        ControlFlow::Break(())
    }
}

/// A poll without a callback: `while (rungmq_client_next_event(client, now_ms, &event) > 0)`.
///
/// Returns 1 with the next event, whose bytes stay valid until the next poll; a negative
/// rungmq_error; or 0 once the poll is over, with RUNGMQ_EVENT_NONE. Output goes to the link at the
/// end, so call it until then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_next_event(
    client: *mut rungmq_client,
    now_ms: u32,
    event: *mut rungmq_event,
) -> i32 {
    // SAFETY: the caller's contract.
    seek(|| unsafe {
        let (out, mut pulled) = (Out::required(event)?, None);
        let wait = with_core(client, |core| core.poll_handled_by(now_ms, Pull(&mut pulled)))?;
        out.write(pulled.unwrap_or(wait.into()));
        Ok(pulled.is_some())
    })
}

/// Copies out the state and the counters. `size` is `sizeof *status`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_status(
    client: *const rungmq_client,
    status: *mut Status,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(status, size, handle(client)?.status()) })
}

/// Notes how long a poll took, for `max_poll_us` in the status. The client has no clock of its own
/// to measure that with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_note_poll_time(
    client: *mut rungmq_client,
    microseconds: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { with_core(client, |core| core.note_poll_time(microseconds)) })
}
