//! The broker's handle: making it, polling it, and guarding it against misuse.

use core::cell::{Cell, UnsafeCell};
use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;

use super::config::{limits_or_default, rungmq_broker_config};
use super::hooks::Program;
use super::listener::{Checked, rungmq_listener};
use super::outcome::{Refusal, call};
use crate::broker::{self, Broker, Host, Limits as rungmq_broker_limits, Message};
use crate::engine::store::Carved;
use crate::engine::{Carver, total};
use crate::ffi::arguments::{Out, options, rungmq_result};
use crate::ffi::event::rungmq_message;
use crate::ffi::home::{self, Part};
use crate::protocol::wire::wire_len;
use crate::{Error, SetupError};

type Core = Broker<'static, Checked>;

/// A broker, in memory that the caller owns and must not move. One thread uses it at a time.
pub struct rungmq_broker {
    gate: Cell<Gate>,
    config: rungmq_broker_config,
    /// Holds the program's message, so that the program is free to publish while it reads.
    buffer: *mut [u8],
    core: UnsafeCell<Core>,
}

/// Which calls a broker takes. Each admits fewer than the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Gate {
    Idle,
    /// `on_message` has the buffer.
    Lent,
    /// The core is at work, and may be in a hook or in the listener.
    Shut,
    Destroyed,
}

impl Part for rungmq_broker {
    const TAG: usize = 0x6272;
}

/// The broker behind a pointer, unless its gate is past `furthest`.
unsafe fn enter<'a>(
    broker: *const rungmq_broker,
    furthest: Gate,
) -> Result<&'a rungmq_broker, Error> {
    // SAFETY: the caller's contract.
    let broker = unsafe { home::shared(broker) }?;
    match broker.gate.get() {
        gate if gate <= furthest => Ok(broker),
        Gate::Destroyed => Err(Error::BadHandle),
        _ => Err(Error::Nested),
    }
}

impl rungmq_broker {
    /// Runs `act` on the core of a broker that has been entered, with the gate shut.
    #[inline]
    fn work<R>(&self, act: impl FnOnce(&mut Core, &mut Program<'_>) -> R) -> R {
        let gate = self.gate.replace(Gate::Shut);
        // SAFETY: nobody enters while the gate is shut, so there is no other reference.
        let result = act(unsafe { &mut *self.core.get() }, &mut Program::new(&self.config));
        self.gate.set(gate);
        result
    }

    /// The program's next message. The gate must be idle.
    fn next_message(&self) -> Result<Option<rungmq_message>, broker::Error> {
        // SAFETY: the buffer is ours, and with the gate idle the program is done with it.
        let buffer = unsafe { &mut *self.buffer };
        let message = self.work(|core, hooks| core.host(hooks).next_message(buffer))?;
        Ok(message.map(|Message { topic, payload, properties, qos, retain }| rungmq_message {
            topic: topic.as_bytes().as_ptr().cast::<c_char>(),
            topic_len: topic.as_bytes().len(),
            payload: payload.as_ptr(),
            payload_len: payload.len(),
            properties: properties.as_bytes().into(),
            offset: 0,
            total: wire_len(payload.len()),
            topic_id: 0,
            qos: qos as u8,
            retain,
            dup: false,
        }))
    }
}

/// Runs `act` for any call that `on_message` may make too.
pub unsafe fn with_core<R>(
    broker: *const rungmq_broker,
    act: impl FnOnce(&mut Core, &mut Program<'_>) -> Result<R, Refusal>,
) -> Result<R, Refusal> {
    // SAFETY: the caller's contract.
    unsafe { enter(broker, Gate::Lent) }?.work(act)
}

/// The same, for a call of the program's own session.
pub unsafe fn with_host(
    broker: *const rungmq_broker,
    act: impl FnOnce(&mut Host<'_, Carved<'static>>) -> Result<(), Refusal>,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { with_core(broker, |core, hooks| act(&mut core.host(hooks))) })
}

const fn tables_size(limits: &rungmq_broker_limits) -> usize {
    total(&[limits.longest_message(), limits.memory_size()])
}

pub const fn block_size(limits: &rungmq_broker_limits) -> usize {
    home::block_size::<rungmq_broker>(tables_size(limits))
}

fn is_possible(limits: &rungmq_broker_limits) -> bool {
    limits.are_valid() && block_size(limits) <= isize::MAX.cast_unsigned()
}

/// The bytes that a broker with these limits needs; null stands for the defaults. It is 0 if
/// `limits` was not initialised, or one is out of its range. RUNGMQ_BROKER_SIZE gives a bound when
/// compiling.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_size(limits: *const rungmq_broker_limits) -> usize {
    // SAFETY: the caller's contract.
    unsafe { limits_or_default(limits) }.ok().filter(|it| is_possible(it)).map_or(0, block_size)
}

/// Makes a broker in `memory`, which may start at any address and belongs to the broker for as long
/// as that is used. The configuration and the listener are copied.
///
/// If `memory` is too small, `*needed_bytes` is set to a size that would do; it may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_init(
    broker: *mut *mut rungmq_broker,
    memory: *mut c_void,
    memory_size: usize,
    config: *const rungmq_broker_config,
    listener: *const rungmq_listener,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        Out::required(broker)?.write(core::ptr::null_mut());
        Out::optional(needed_bytes)?.write(0);
        let (&config, listener) = (options(config)?, Checked::new(listener)?);
        let limits = limits_or_default(config.limits)?;
        if !is_possible(limits) {
            return Err(broker::Error::InvalidLimits.into());
        }
        if config.authenticate.is_none() && !config.allow_anonymous && !listener.is_loopback() {
            return Err(broker::Error::OpenToAnyone.into());
        }
        let make = |block: &'static mut [MaybeUninit<u8>]| {
            let mut carver = Carver::new(block);
            let buffer = carver.bytes(limits.longest_message()).ok_or(Error::MemoryTooSmall)?;
            let core = Core::new(carver.rest(), limits, &config.settings, listener);
            let core = core.map_err(|_| SetupError::from(Error::MemoryTooSmall))?.into();
            Ok(rungmq_broker { gate: Gate::Idle.into(), config, buffer, core })
        };
        let size = || Ok(tables_size(limits));
        match home::init((broker, needed_bytes), (memory, memory_size), size, make) {
            0 => Ok(()),
            code if code == Error::MemoryTooSmall as i32 => {
                Err(broker::Error::MemoryTooSmall.into())
            }
            code => Err(Refusal(code)),
        }
    })
}

/// Tells each client that the broker is going, closes every link, and gives the memory back to the
/// caller. No Will is published, and the sessions and retained messages are gone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_destroy(broker: *mut rungmq_broker) -> rungmq_result {
    // SAFETY: the caller's contract. The core is moved out once, since the gate then refuses all.
    call(|| unsafe {
        let broker = enter(broker, Gate::Idle)?;
        broker.work(|core, hooks| core::ptr::read(core).shut_down(hooks));
        broker.gate.set(Gate::Destroyed);
        Ok(())
    })
}

/// Accepts, reads, routes, writes and judges timers, a bounded share of each and without waiting,
/// and passes messages to `on_message`. `now_ms` is any steady count of milliseconds; it may wrap.
///
/// Returns for how many milliseconds the broker can be left alone, unless its listener has
/// something to do or the program calls it; 0 if more work is waiting; or a negative error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_poll(broker: *mut rungmq_broker, now_ms: u32) -> i32 {
    // SAFETY: the caller's contract.
    let this = match unsafe { enter(broker, Gate::Idle) } {
        Ok(this) => this,
        Err(error) => return error as i32,
    };
    let (wait, has_messages, budget) = this.work(|core, hooks| {
        (core.poll(now_ms, hooks), core.host(hooks).has_messages(), core.limits().budget)
    });
    let Some(on_message) = this.config.on_message.filter(|_| has_messages) else {
        return wait.0.cast_signed();
    };
    for _ in 0..budget {
        let Ok(Some(message)) = this.next_message() else { break };
        this.gate.set(Gate::Lent);
        // SAFETY: the program gave this function for this context.
        unsafe { on_message(this.config.context, broker, &message) };
        this.gate.set(Gate::Idle);
    }
    this.work(|core, hooks| core.flush(hooks));
    0
}

/// For a program without `on_message`: takes the next message of rungmq_broker_subscribe. Its bytes
/// stay valid until the next such call or poll.
///
/// Returns 1 with a message, 0 if there is none for now, or a negative error. Messages that are
/// never taken fill the program's session, and then slow and refuse their publishers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_next_message(
    broker: *mut rungmq_broker,
    message: *mut rungmq_message,
) -> i32 {
    // SAFETY: the caller's contract.
    let take = || unsafe {
        let (broker, out) = (enter(broker, Gate::Idle)?, Out::required(message)?);
        Ok(broker.next_message()?.map(|message| out.write(message)).is_some())
    };
    take().map_or_else(|refusal: Refusal| refusal.0, i32::from)
}
