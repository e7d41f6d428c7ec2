//! Typed values that go out.

use core::ffi::{c_char, c_void};
use core::ptr::null;

use super::value::{kind, load, load_optional, optional_path};
use crate::app::{Output, OutputId, OutputState, Poller, PollerLimits};
use crate::ffi::arguments::{
    Out, call, fill, options, polled, reference, rungmq_result, size_of_struct, string,
};
use crate::ffi::client::{handle, rungmq_client};
use crate::ffi::home::{self, Part, part};
use crate::{Error, QoS};

/// A set of outputs, in memory that the caller owns and must not move.
pub struct rungmq_poller(Poller<'static>);

/// cbindgen:ignore
impl Part for rungmq_poller {
    const TAG: usize = 0x706F;
}

/// What to publish to a topic, and when. rungmq_poller_add copies all that it points to.
#[repr(C)]
pub struct rungmq_output {
    /// Set by rungmq_output_init.
    pub size: u32,
    /// The topic.
    pub topic: *const c_char,
    /// The path of the value in a JSON object, as for rungmq_json_add, or null for plain text.
    pub path: *const c_char,
    /// A variable of its kind, or null. A number has changed once it is further than this from the
    /// one last published.
    pub deadband: *const c_void,
    /// For text, the most bytes that it may have before its NUL. The default is 32.
    pub text_capacity: usize,
    /// It is published when this long has passed without a message. The default of 0 is never.
    pub period_ms: u32,
    /// The least time between two messages, whatever their cause. The default is 0.
    pub min_gap_ms: u32,
    /// Its rungmq_kind.
    pub kind: u8,
    /// The QoS of its messages. The default is 1.
    pub qos: u8,
    /// Whether they are retained. The default is false.
    pub retain: bool,
    /// Whether a change is published. The default is true.
    pub on_change: bool,
}

/// Fills an output of this rungmq_kind with the defaults. `size` is `sizeof *output`. The topic
/// must live until the output has been added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_output_init(
    output: *mut rungmq_output,
    size: usize,
    topic: *const c_char,
    kind: u8,
) -> rungmq_result {
    call(|| {
        let defaults = Output::new("", self::kind(kind)?);
        let value = rungmq_output {
            size: size_of_struct::<rungmq_output>(),
            topic,
            path: null(),
            deadband: null(),
            text_capacity: defaults.text_capacity,
            period_ms: defaults.period_ms,
            min_gap_ms: defaults.min_gap_ms,
            kind,
            qos: defaults.qos as u8,
            retain: defaults.retain,
            on_change: defaults.on_change,
        };
        // SAFETY: the caller's contract.
        unsafe { fill(output, size, value) }
    })
}

/// Makes an empty poller in `memory`, for which RUNGMQ_POLLER_SIZE is enough. `needed_bytes` is as
/// for rungmq_client_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_poller_init(
    poller: *mut *mut rungmq_poller,
    memory: *mut c_void,
    memory_size: usize,
    limits: *const PollerLimits,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        let limits = reference(limits);
        let make = |block| Poller::new(block, limits?).map(rungmq_poller);
        home::init(
            (poller, needed_bytes),
            (memory, memory_size),
            || limits.map(Poller::memory_size),
            make,
        )
    }
}

/// Adds an output, and sets `*id`, which is never 0. It publishes nothing until it is first set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_poller_add(
    poller: *mut rungmq_poller,
    output: *const rungmq_output,
    id: *mut u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (poller, output, out) = (part(poller)?, describe(output)?, Out::required(id)?);
        out.write(poller.0.add(&output)?.0);
        Ok(())
    })
}

unsafe fn describe<'a>(output: *const rungmq_output) -> Result<Output<'a>, Error> {
    // SAFETY: the caller's contract.
    unsafe {
        let given = options(output)?;
        let kind = kind(given.kind)?;
        Ok(Output {
            topic: string(given.topic)?,
            path: optional_path(given.path),
            kind,
            text_capacity: given.text_capacity,
            qos: QoS::new(given.qos).ok_or(Error::InvalidArgument)?,
            retain: given.retain,
            on_change: given.on_change,
            deadband: load_optional(kind, given.deadband)?,
            period_ms: given.period_ms,
            min_gap_ms: given.min_gap_ms,
        })
    }
}

/// Changes when and how an output is published. Its topic, path, kind and capacity stay, and a new
/// deadband applies from the next rungmq_poller_set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_poller_retune(
    poller: *mut rungmq_poller,
    id: u16,
    output: *const rungmq_output,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { part(poller)?.0.retune(OutputId(id), &describe(output)?) })
}

/// Takes an output's value away, so that nothing is published until it is set again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_poller_clear(poller: *mut rungmq_poller, id: u16) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { part(poller) }?.0.clear(OutputId(id)))
}

/// Removes an output. Its messages that are pending go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_poller_remove(
    poller: *mut rungmq_poller,
    id: u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { part(poller) }?.0.remove(OutputId(id)))
}

/// Copies an output's present value from a variable whose `sizeof` is `size`; a scan may do so
/// every time. Text ends at a NUL, or after `size` bytes. A float that is not finite is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_poller_set(
    poller: *mut rungmq_poller,
    id: u16,
    variable: *const c_void,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (poller, id) = (&mut part(poller)?.0, OutputId(id));
        poller.set(id, load(poller.kind(id)?, variable, size)?)
    })
}

/// Has an output published even if it has not changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_poller_trigger(
    poller: *mut rungmq_poller,
    id: u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { part(poller) }?.0.trigger(OutputId(id)))
}

/// Copies out how an output stands. `size` is `sizeof *state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_poller_state(
    poller: *const rungmq_poller,
    id: u16,
    state: *mut OutputState,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(state, size, part(poller)?.0.state(OutputId(id))?) })
}

/// Publishes some of what is due, as the latest values. Call it before the client's poll, which
/// sends them, and again once that has connected. It returns as rungmq_client_poll does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_poller_poll(
    poller: *mut rungmq_poller,
    client: *mut rungmq_client,
    now_ms: u32,
) -> i32 {
    // SAFETY: the caller's contract.
    let wait =
        unsafe { part(poller).and_then(|poller| Ok(poller.0.poll(handle(client)?, now_ms))) };
    polled(wait)
}

/// Publishes every value that waits, connected or not and whatever its gap, so that a finish
/// delivers it. After RUNGMQ_ERROR_QUEUE_FULL, call it again for the rest. rungmq_poller_poll would
/// publish them again on a new connection, so do not call that during the finish.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_poller_flush(
    poller: *mut rungmq_poller,
    client: *mut rungmq_client,
    now_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { part(poller)?.0.flush(handle(client)?, now_ms) })
}
