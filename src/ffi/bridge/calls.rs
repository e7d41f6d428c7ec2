//! The bridge's handle: making it, polling it, and guarding it against misuse.

use core::cell::{Cell, UnsafeCell};
use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use super::config::{limits_or_default, mapping, rungmq_bridge_config, rungmq_bridge_refusal};
use super::event::{rungmq_bridge_event, rungmq_bridge_handler};
use crate::bridge::{
    Bridge, BridgeConfig, BridgeError, BridgeEvent, BridgeLimits, BridgeStatus, Mapping, OnRefusal,
    Side,
};
use crate::engine::{Carver, room_for, total};
use crate::ffi::arguments::{Out, call, fill, polled, rungmq_result, slice, string};
use crate::ffi::connection::set_credentials;
use crate::ffi::home::{self, Part, shared};
use crate::ffi::publish::Flags;
use crate::ffi::transport::{Functions, rungmq_transport};
use crate::{Address, Config, Error, Handle, Publication, SetupError, SubscriptionStatus};

type Core = Bridge<'static, Functions, Functions>;

/// What a call may reach.
#[derive(Clone, Copy)]
enum Gate {
    Open,
    /// The core is running.
    Shut,
    /// It has lent one side's client to the handler.
    Lent(Side, *mut Handle<'static>),
    Destroyed,
}

/// A bridge, in memory that the caller owns and must not move. One thread uses it at a time.
pub struct rungmq_bridge {
    gate: Cell<Gate>,
    on_event: rungmq_bridge_handler,
    context: *mut c_void,
    core: UnsafeCell<Core>,
}

/// cbindgen:ignore
impl Part for rungmq_bridge {
    const TAG: usize = 0x6267;
}

/// Runs `act` on the whole of an idle bridge, with the gate shut.
unsafe fn with_core<R>(
    bridge: *const rungmq_bridge,
    act: impl FnOnce(&mut Core) -> R,
) -> Result<R, Error> {
    // SAFETY: the caller's contract.
    let bridge = unsafe { shared(bridge) }?;
    match bridge.gate.get() {
        Gate::Open => bridge.gate.set(Gate::Shut),
        Gate::Destroyed => return Err(Error::BadHandle),
        Gate::Shut | Gate::Lent(..) => return Err(Error::Nested),
    }
    // SAFETY: the shut gate keeps every other call out of the core.
    let result = act(unsafe { &mut *bridge.core.get() });
    bridge.gate.set(Gate::Open);
    Ok(result)
}

fn side(number: u8) -> Result<Side, Error> {
    Side::from_number(number.into()).ok_or(Error::InvalidArgument)
}

/// Runs the body of a call on one side's client, which an event's handler may have been lent.
unsafe fn call_on(
    bridge: *const rungmq_bridge,
    number: u8,
    act: impl FnOnce(&mut Handle<'static>) -> Result<(), Error>,
) -> rungmq_result {
    // SAFETY: the caller's contract. A lent handle is not used by the core until it is given back.
    call(|| unsafe {
        match (shared(bridge)?.gate.get(), side(number)?) {
            (Gate::Lent(lent, handle), side) if lent == side => act(&mut *handle),
            (_, side) => with_core(bridge, |core| act(core.client_mut(side)))?,
        }
    })
}

/// The bridge's tables, and the mappings in Rust's terms.
const fn tables_size(limits: &BridgeLimits) -> usize {
    total(&[room_for::<Mapping<'_>>(limits.mappings), limits.memory_size()])
}

pub const fn block_size(limits: &BridgeLimits) -> usize {
    home::block_size::<rungmq_bridge>(tables_size(limits))
}

/// The bytes that a bridge with these limits needs; null stands for the defaults. It is 0 if
/// `limits` is misaligned or was not initialised. RUNGMQ_BRIDGE_SIZE gives a bound when compiling.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_size(limits: *const BridgeLimits) -> usize {
    // SAFETY: the caller's contract.
    unsafe { limits_or_default(limits) }.map_or(0, block_size)
}

/// Makes an idle bridge in `memory`, which may start at any address and belongs to the bridge for
/// as long as that is used. The configuration and the transports are copied. `refusal` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_init(
    bridge: *mut *mut rungmq_bridge,
    memory: *mut c_void,
    memory_size: usize,
    config: *const rungmq_bridge_config,
    local: *const rungmq_transport,
    upstream: *const rungmq_transport,
    refusal: *mut rungmq_bridge_refusal,
) -> rungmq_result {
    let Ok(out) = Out::optional(refusal) else { return Error::BadPointer as rungmq_result };
    let mut refusal = rungmq_bridge_refusal { needed_bytes: 0, mapping: -1, side: -1 };
    // SAFETY: the caller's contract.
    unsafe {
        let given = rungmq_bridge_config::new(config);
        let limits = given.and_then(|given| limits_or_default(given.limits));
        let result = home::init(
            (bridge, &raw mut refusal.needed_bytes),
            (memory, memory_size),
            || limits.map(tables_size),
            |block| {
                let links = (Functions::new(local)?, Functions::new(upstream)?);
                make(block, limits?, given?, links).map_err(|it| {
                    refusal.mapping = it.mapping.map_or(-1, |place| place as i16);
                    refusal.side = it.side.map_or(-1, |side| side as i8);
                    SetupError { error: it.error, needed_bytes: it.needed_bytes }
                })
            },
        );
        out.write(refusal);
        result
    }
}

unsafe fn make(
    block: &'static mut [MaybeUninit<u8>],
    limits: &BridgeLimits,
    given: &rungmq_bridge_config,
    (local, upstream): (Functions, Functions),
) -> Result<rungmq_bridge, BridgeError> {
    limits.check(given.mapping_count)?;
    let (mut carver, mut refusal) = (Carver::new(block), Error::MemoryTooSmall.into());
    let mappings = carver.table_with(given.mapping_count, |_, place| {
        // SAFETY: the caller's contract.
        let mapping = unsafe { mapping(given.mappings.wrapping_add(place)) };
        mapping.map_err(|error| refusal = BridgeError::in_mapping(place, None, error)).ok()
    });
    let [near, far] = &mut [[Address::new("", 0); Config::MAX_BROKERS]; 2];
    let config = BridgeConfig {
        mappings: mappings.ok_or(refusal)?,
        // SAFETY: the caller's contract.
        local: unsafe { given.side(Side::Local, near) }?,
        // SAFETY: the caller's contract.
        upstream: unsafe { given.side(Side::Upstream, far) }?,
        on_refusal: if given.discard_refused { OnRefusal::Discard } else { OnRefusal::Keep },
        retry_ms: given.retry_ms,
    };
    let core = UnsafeCell::new(Bridge::new(carver.rest(), limits, &config, local, upstream)?);
    Ok(rungmq_bridge {
        gate: Cell::new(Gate::Open),
        on_event: given.on_event,
        context: given.context,
        core,
    })
}

/// Closes any links without a DISCONNECT, and gives the bridge's memory back to the caller. What
/// was not acknowledged stays with its source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_destroy(bridge: *mut rungmq_bridge) -> rungmq_result {
    // SAFETY: the caller's contract. The core is moved out once, since the gate then refuses all.
    call(|| unsafe {
        with_core(bridge, |core| core::ptr::read(core).into_transports())?;
        shared(bridge).map(|bridge| bridge.gate.set(Gate::Destroyed))
    })
}

/// Starts connecting on both sides, each of which reconnects by itself from then on. It calls off a
/// finish.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_connect(bridge: *mut rungmq_bridge) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { with_core(bridge, Core::connect) })
}

/// Takes no more messages, allows those that are crossing `timeout_ms` to arrive and be
/// acknowledged, and then takes leave of both brokers. The rest stay with their sources.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_finish(
    bridge: *mut rungmq_bridge,
    timeout_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { with_core(bridge, |core| core.finish(timeout_ms)) })
}

/// Whether both links are closed, and the bridge is not trying to connect. It is false for a bad
/// handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_is_idle(bridge: *const rungmq_bridge) -> bool {
    // SAFETY: the caller's contract.
    unsafe { with_core(bridge, |core| core.is_idle()) == Ok(true) }
}

/// Does a bounded amount of work on each side without waiting, and passes what happened to
/// `on_event`. It returns as rungmq_client_poll does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_poll(bridge: *mut rungmq_bridge, now_ms: u32) -> i32 {
    // SAFETY: the caller's contract.
    let wait = unsafe { with_core(bridge, |core| core.poll(now_ms, |event| tell(bridge, event))) };
    polled(wait)
}

/// Passes an event to the program's function, from inside `with_core`.
unsafe fn tell(pointer: *mut rungmq_bridge, event: BridgeEvent<'_, 'static>) {
    // SAFETY: the caller's contract.
    let Ok(bridge) = (unsafe { shared(pointer) }) else { return };
    let Some(on_event) = bridge.on_event else { return };
    let converted = rungmq_bridge_event::from(&event);
    if let BridgeEvent::Client { side, handle, .. } = event {
        bridge.gate.set(Gate::Lent(side, handle));
    }
    // SAFETY: the program gave this function for this context.
    unsafe { on_event(bridge.context, pointer, &converted) };
    bridge.gate.set(Gate::Shut);
}

/// Copies out the state and the counters. `size` is `sizeof *state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_status(
    bridge: *const rungmq_bridge,
    state: *mut BridgeStatus,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(state, size, with_core(bridge, |core| core.status())?) })
}

/// Copies out where the subscription of a mapping stands on the rungmq_bridge_side `from`. It is
/// RUNGMQ_ERROR_NOT_FOUND unless there is such a mapping, and it takes messages from there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_mapping_status(
    bridge: *const rungmq_bridge,
    mapping: usize,
    from: u8,
    status: *mut SubscriptionStatus,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (out, from) = (Out::required(status)?, side(from)?);
        out.write(
            with_core(bridge, |core| core.mapping_status(mapping, from))?.ok_or(Error::NotFound)?,
        );
        Ok(())
    })
}

/// Like rungmq_client_set_credentials, on one rungmq_bridge_side.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_set_credentials(
    bridge: *mut rungmq_bridge,
    side: u8,
    user_name: *const c_char,
    password: *const c_void,
    password_len: usize,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        call_on(bridge, side, |client| {
            set_credentials(client, user_name, (password, password_len), needed_bytes)
        })
    }
}

/// Like rungmq_client_postpone, on one rungmq_bridge_side.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_postpone(
    bridge: *mut rungmq_bridge,
    side: u8,
    delay_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe { call_on(bridge, side, |client| client.postpone(delay_ms)) }
}

/// Like rungmq_client_authenticate, on one rungmq_bridge_side.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_authenticate(
    bridge: *mut rungmq_bridge,
    side: u8,
    data: *const c_void,
    len: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        call_on(bridge, side, |client| {
            client.authenticate(slice(data.cast(), len)?).map_err(|it| it.error)
        })
    }
}

/// Publishes a message of the program's own, such as its presence, on one rungmq_bridge_side. It is
/// as rungmq_client_publish without a ticket.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_publish(
    bridge: *mut rungmq_bridge,
    side: u8,
    topic: *const c_char,
    payload: *const c_void,
    payload_len: usize,
    flags: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        call_on(bridge, side, |client| {
            let Flags { qos, retain, supersede } = Flags::new(flags)?;
            let plain =
                Publication::new(string(topic)?, slice::<u8>(payload.cast(), payload_len)?, qos);
            client.publish_untracked(Publication { retain, ..plain }, supersede)
        })
    }
}
