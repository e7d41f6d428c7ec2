//! Typed values that come in.

use core::ffi::{c_char, c_void};
use core::ptr::null;

use super::value::{kind, load_optional, optional_path};
use crate::app::{Binding, BindingId, BindingState, Bindings, Format};
use crate::ffi::arguments::{
    Out, call, fill, options, reference, rungmq_result, size_of_struct, slice, string,
};
use crate::ffi::client::{handle, rungmq_client};
use crate::ffi::event::{rungmq_event, rungmq_event_kind};
use crate::ffi::home::{self, Part, part};
use crate::ffi::variable::Variable;
use crate::{Error, Properties, QoS};

/// A set of bindings, in memory that the caller owns and must not move.
pub struct rungmq_bindings(Bindings<'static>);

/// cbindgen:ignore
impl Part for rungmq_bindings {
    const TAG: usize = 0x6269;
}

/// What to take from a topic. rungmq_bindings_bind copies all that it points to.
#[repr(C)]
pub struct rungmq_binding {
    /// Set by rungmq_binding_init.
    pub size: u32,
    /// The topic, without wildcards.
    pub topic: *const c_char,
    /// Where the value is in JSON, as for rungmq_value_parse, or null for plain text.
    pub path: *const c_char,
    /// A variable of its kind, to be read before the first value and in place of a stale one; or
    /// null.
    pub fallback: *const c_void,
    /// For text, the most bytes that it may have before its NUL. The default is 32.
    pub text_capacity: usize,
    /// A value is stale once it is older than this. The default of 0 is never.
    pub max_age_ms: u32,
    /// Its rungmq_kind.
    pub kind: u8,
    /// The QoS to subscribe at. The default is 1.
    pub qos: u8,
    /// Whether it takes retained messages, as a state should and a command must not. The default
    /// is false.
    pub accepts_retained: bool,
    /// Whether `21,5` is a number too. The default is false.
    pub decimal_comma: bool,
}

/// Fills a binding for a command of this rungmq_kind. `size` is `sizeof *binding`. The topic must
/// live until the binding has been bound.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_binding_init(
    binding: *mut rungmq_binding,
    size: usize,
    topic: *const c_char,
    kind: u8,
) -> rungmq_result {
    call(|| {
        let defaults = Binding::command("", self::kind(kind)?);
        let value = rungmq_binding {
            size: size_of_struct::<rungmq_binding>(),
            topic,
            path: null(),
            fallback: null(),
            text_capacity: defaults.text_capacity,
            max_age_ms: defaults.max_age_ms,
            kind,
            qos: defaults.qos as u8,
            accepts_retained: defaults.accepts_retained,
            decimal_comma: defaults.format.decimal_comma,
        };
        // SAFETY: the caller's contract.
        unsafe { fill(binding, size, value) }
    })
}

/// Makes room in `memory` for `count` bindings, whose topics, paths, fallbacks and values share
/// `bytes`. RUNGMQ_BINDINGS_SIZE is enough memory; `needed_bytes` is as for rungmq_client_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bindings_init(
    bindings: *mut *mut rungmq_bindings,
    memory: *mut c_void,
    memory_size: usize,
    count: u16,
    bytes: usize,
    needed_bytes: *mut usize,
) -> rungmq_result {
    let measure = || Ok(Bindings::memory_size(count, bytes));
    let make = |block| Bindings::new(block, count, bytes).map(rungmq_bindings);
    // SAFETY: the caller's contract.
    unsafe { home::init((bindings, needed_bytes), (memory, memory_size), measure, make) }
}

/// Adds a binding, subscribes to its topic, and sets `*id`, which is never 0. If it accepts
/// retained messages, the broker is asked for the topic's own even if it has sent it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bindings_bind(
    bindings: *mut rungmq_bindings,
    client: *mut rungmq_client,
    binding: *const rungmq_binding,
    id: *mut u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (bindings, given, out) = (part(bindings)?, options(binding)?, Out::required(id)?);
        let (kind, path) = (kind(given.kind)?, optional_path(given.path));
        let binding = Binding {
            topic: string(given.topic)?,
            format: Format { kind, path, decimal_comma: given.decimal_comma },
            text_capacity: given.text_capacity,
            qos: QoS::new(given.qos).ok_or(Error::InvalidArgument)?,
            accepts_retained: given.accepts_retained,
            max_age_ms: given.max_age_ms,
            fallback: load_optional(kind, given.fallback)?,
        };
        out.write(bindings.0.bind(handle(client)?, &binding)?.0);
        Ok(())
    })
}

/// Removes a binding, and unsubscribes unless another binding or a device needs its topic.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bindings_withdraw(
    bindings: *mut rungmq_bindings,
    client: *mut rungmq_client,
    id: u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { part(bindings)?.0.withdraw(handle(client)?, BindingId(id)) })
}

/// Takes what an event has for the bindings. Call it with every event of their client.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bindings_take(
    bindings: *mut rungmq_bindings,
    event: *const rungmq_event,
    now_ms: u32,
) -> rungmq_result {
    use rungmq_event_kind::*;
    // SAFETY: the caller's contract. The event's kind says which member holds.
    call(|| unsafe {
        let (bindings, rungmq_event { kind, r#as: details }) = (part(bindings)?, reference(event)?);
        let (topic, topic_len, payload, retain) = match kind {
            RUNGMQ_EVENT_MESSAGE => {
                let it = &details.message;
                (it.topic, it.topic_len, Ok(slice(it.payload, it.payload_len)?), it.retain)
            }
            RUNGMQ_EVENT_CHUNK if details.message.offset == 0 => {
                let it = &details.message;
                (it.topic, it.topic_len, Err(it.total), it.retain)
            }
            RUNGMQ_EVENT_SKIPPED => {
                let it = &details.skipped;
                (it.topic, it.topic_len, Err(it.size), false)
            }
            RUNGMQ_EVENT_CONNECTED => {
                bindings.0.take_connection();
                return Ok(());
            }
            _ => return Ok(()),
        };
        let properties = match kind {
            RUNGMQ_EVENT_SKIPPED => Properties::NONE,
            _ => details.message.properties.properties()?,
        };
        bindings.0.take_copy(slice(topic.cast(), topic_len)?, payload, retain, properties, now_ms);
        Ok(())
    })
}

/// Sets a variable to the last good value, or to the fallback while there is none or it is stale.
/// With neither it is left alone. `size` is its `sizeof`; text needs `text_capacity` and a NUL.
/// `state` may be null, and `state_size` is `sizeof *state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bindings_read(
    bindings: *mut rungmq_bindings,
    id: u16,
    now_ms: u32,
    variable: *mut c_void,
    size: usize,
    state: *mut BindingState,
    state_size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (bindings, id) = (&mut part(bindings)?.0, BindingId(id));
        let out = Out::sized_or_null(state, state_size)?;
        let variable = Variable::for_any(bindings.capacity(id)?, variable, size)?;
        let (value, state) = bindings.read(id, now_ms)?;
        out.write(state);
        value.map_or(Ok(0), |value| value.with_bytes(|bytes| variable.store(bytes))).map(drop)
    })
}
