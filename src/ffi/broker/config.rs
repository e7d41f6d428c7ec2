//! A broker's configuration and limits.

use core::ffi::{c_char, c_void};
use core::ptr::{null, null_mut};

use super::handle::rungmq_broker;
use super::hooks::{
    rungmq_broker_access, rungmq_broker_identity, rungmq_broker_login, rungmq_broker_verdict,
};
use super::notice::rungmq_broker_notice;
use crate::Error;
use crate::broker::{Limits as rungmq_broker_limits, Settings};
use crate::ffi::arguments::{call, fill, options, rungmq_result, size_of_struct};
use crate::ffi::event::rungmq_message;

/// Who may use a broker, and how it behaves. rungmq_broker_init copies it.
///
/// `authenticate`, `authorize` and `on_notice` are hooks: they run in the middle of the broker's
/// work, so they must not wait, and any call on the broker gets RUNGMQ_ERROR_NESTED. What they are
/// given is valid until they return. Each function may be null.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_broker_config {
    /// Set by rungmq_broker_config_init.
    pub size: u32,
    /// How much the broker can hold, or null for the defaults.
    pub limits: *const rungmq_broker_limits,
    /// Its timeouts and policies.
    pub settings: Settings,
    /// Without `authenticate`, anyone who can reach the listener is let in. Unless that is on
    /// loopback, rungmq_broker_init refuses until this says that it is meant. The default is false.
    pub allow_anonymous: bool,
    /// Judges a CONNECT, or a step of enhanced authentication. `*verdict` starts as a refusal.
    pub authenticate: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            login: *const rungmq_broker_login,
            verdict: *mut rungmq_broker_verdict,
        ),
    >,
    /// Whether a client may do something with a topic, or with a filter if it subscribes. A Will
    /// is judged when it is published. Without this, all is allowed but publishing to `$SYS`.
    pub authorize: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            who: *const rungmq_broker_identity,
            access: rungmq_broker_access,
            topic: *const c_char,
            topic_len: usize,
        ) -> bool,
    >,
    /// Takes note of something that happened.
    pub on_notice:
        Option<unsafe extern "C" fn(context: *mut c_void, notice: *const rungmq_broker_notice)>,
    /// Takes the messages of rungmq_broker_subscribe, during a poll. It may call anything on the
    /// broker but a poll, rungmq_broker_next_message or rungmq_broker_destroy. Without it, they wait
    /// for rungmq_broker_next_message.
    pub on_message: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            broker: *mut rungmq_broker,
            message: *const rungmq_message,
        ),
    >,
    /// Passed to each of the four.
    pub context: *mut c_void,
}

/// Fills a configuration with the defaults. `size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_config_init(
    config: *mut rungmq_broker_config,
    size: usize,
) -> rungmq_result {
    let value = rungmq_broker_config {
        size: size_of_struct::<rungmq_broker_config>(),
        limits: null(),
        settings: Settings::DEFAULT,
        allow_anonymous: false,
        authenticate: None,
        authorize: None,
        on_notice: None,
        on_message: None,
        context: null_mut(),
    };
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(config, size, value) })
}

/// Fills limits with the defaults, which serve eight clients. `size` is `sizeof *limits`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_broker_limits_init(
    limits: *mut rungmq_broker_limits,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(limits, size, rungmq_broker_limits::DEFAULT) })
}

pub unsafe fn limits_or_default<'a>(
    limits: *const rungmq_broker_limits,
) -> Result<&'a rungmq_broker_limits, Error> {
    // SAFETY: the caller's contract.
    if limits.is_null() { Ok(&rungmq_broker_limits::DEFAULT) } else { unsafe { options(limits) } }
}
