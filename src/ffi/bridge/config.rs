//! A bridge's configuration, limits and mappings.

use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;
use core::ptr::{null, null_mut};

use super::event::rungmq_bridge_handler;
use crate::bridge::{BridgeConfig, BridgeError, BridgeLimits, Direction, Mapping, Retain, Side};
use crate::ffi::arguments::{
    Out, call, check, fill, optional_text, options, reference, rungmq_result, size_of_struct,
};
use crate::ffi::config::{rungmq_config, rungmq_config_init, rungmq_protocol};
use crate::{Address, Config, Error, QoS};

/// Topics that cross a bridge. A topic is `local_prefix` and a match of `filter` on one side, and
/// `upstream_prefix` and the same match on the other.
#[repr(C)]
pub struct rungmq_bridge_mapping {
    /// Set by rungmq_bridge_mapping_init.
    pub size: u32,
    /// What follows the prefix. It may be empty if the prefixes are whole topics.
    pub filter: *const c_char,
    /// What the topics start with at the local broker, such as `line-2/`, or null.
    pub local_prefix: *const c_char,
    /// What they start with at the upstream broker, or null.
    pub upstream_prefix: *const c_char,
    /// Its rungmq_bridge_direction.
    pub direction: u8,
    /// Its rungmq_bridge_retain.
    pub retain: u8,
    /// The highest QoS at which a message crosses. The default is 1.
    pub qos: u8,
}

fn choices(direction: u8, retain: u8) -> Result<(Direction, Retain), Error> {
    let choices = Direction::from_number(direction.into()).zip(Retain::from_number(retain.into()));
    choices.ok_or(Error::InvalidArgument)
}

/// Fills a mapping without prefixes. `size` is `sizeof *mapping`. The filter must live until
/// rungmq_bridge_init has returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_mapping_init(
    mapping: *mut rungmq_bridge_mapping,
    size: usize,
    filter: *const c_char,
    direction: u8,
    retain: u8,
) -> rungmq_result {
    call(|| {
        let (way, flag) = choices(direction, retain)?;
        let value = rungmq_bridge_mapping {
            size: size_of_struct::<rungmq_bridge_mapping>(),
            filter,
            local_prefix: null(),
            upstream_prefix: null(),
            direction,
            retain,
            qos: Mapping::new("", way, flag).qos as u8,
        };
        // SAFETY: the caller's contract.
        unsafe { fill(mapping, size, value) }
    })
}

pub unsafe fn mapping<'a>(mapping: *const rungmq_bridge_mapping) -> Result<Mapping<'a>, Error> {
    // SAFETY: the caller's contract.
    unsafe {
        let given = options(mapping)?;
        let (direction, retain) = choices(given.direction, given.retain)?;
        Ok(Mapping {
            filter: optional_text(given.filter)?.ok_or(Error::BadPointer)?,
            direction,
            retain,
            qos: QoS::new(given.qos).ok_or(Error::InvalidArgument)?,
            local_prefix: optional_text(given.local_prefix)?.unwrap_or_default(),
            upstream_prefix: optional_text(given.upstream_prefix)?.unwrap_or_default(),
        })
    }
}

/// What a bridge joins, and how it behaves. rungmq_bridge_init copies all that it points to, except
/// `context`.
#[repr(C)]
pub struct rungmq_bridge_config {
    /// Set by rungmq_bridge_config_init.
    pub size: u32,
    /// How much the bridge can hold, or null for the defaults.
    pub limits: *const BridgeLimits,
    /// The client of the local broker. Its host is required, and so is its `client_id` unless
    /// `clean_start` is set. Its `limits` and `on_event` must stay null. The bridge sets its
    /// `stream_limit`, and caps its `receive_maximum` at half of `messages` in the limits.
    pub local: rungmq_config,
    /// The same for the upstream broker.
    pub upstream: rungmq_config,
    /// What crosses.
    pub mappings: *const rungmq_bridge_mapping,
    /// At least 1.
    pub mapping_count: usize,
    /// Takes the events of rungmq_bridge_poll, or is null.
    pub on_event: rungmq_bridge_handler,
    /// Passed to `on_event`.
    pub context: *mut c_void,
    /// After how many milliseconds the messages kept at a source, and the mappings that it has
    /// refused, are tried again; 0 waits for that side's next connection. The default is 600,000.
    pub retry_ms: u32,
    /// Whether a message that the far side refuses for good is acknowledged, and lost. By default it
    /// stays with its source.
    pub discard_refused: bool,
}

/// Fills a configuration with the defaults: persistent sessions, in this version on both sides.
/// `size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_config_init(
    config: *mut rungmq_bridge_config,
    size: usize,
    protocol: *const rungmq_protocol,
) -> rungmq_result {
    // SAFETY: the caller's contract. With a sound protocol, `rungmq_config_init` fills `side`.
    call(|| unsafe {
        let (out, defaults) = (Out::sized(config, size)?, BridgeConfig::new("", &[], &[], &[]));
        reference(protocol)?;
        let side = || {
            let mut side = MaybeUninit::uninit();
            rungmq_config_init(side.as_mut_ptr(), size_of::<rungmq_config>(), protocol);
            let Config { clean_start, receive_maximum, .. } = defaults.local;
            rungmq_config { clean_start, receive_maximum, ..side.assume_init() }
        };
        out.write(rungmq_bridge_config {
            size: size_of_struct::<rungmq_bridge_config>(),
            limits: null(),
            local: side(),
            upstream: side(),
            mappings: null(),
            mapping_count: 0,
            on_event: None,
            context: null_mut(),
            retry_ms: defaults.retry_ms,
            discard_refused: false,
        });
        Ok(())
    })
}

impl rungmq_bridge_config {
    pub(super) unsafe fn new<'a>(config: *const Self) -> Result<&'a Self, Error> {
        check(config)?;
        // SAFETY: the caller's contract. The size comes first, and then each side's own checks.
        unsafe {
            if (*config).size != size_of_struct::<Self>() {
                return Err(Error::BadStructSize);
            }
            rungmq_config::new(&raw const (*config).local)?;
            rungmq_config::new(&raw const (*config).upstream)?;
            Ok(&*config)
        }
    }

    /// A side in Rust's terms, with `room` for its list of brokers.
    pub(super) unsafe fn side<'a>(
        &self,
        side: Side,
        room: &'a mut [Address<'a>],
    ) -> Result<Config<'a>, BridgeError> {
        let given = side.of([&self.local, &self.upstream]);
        let config = match given.limits.is_null() && given.on_event.is_none() {
            // SAFETY: the caller's contract.
            true => unsafe { given.get(room) },
            false => Err(Error::InvalidArgument),
        };
        config.map_err(|error| BridgeError::on(side, error.into()))
    }
}

/// Fills limits with the defaults. `size` is `sizeof *limits`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_bridge_limits_init(
    limits: *mut BridgeLimits,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(limits, size, BridgeLimits::DEFAULT) })
}

pub unsafe fn limits_or_default<'a>(
    limits: *const BridgeLimits,
) -> Result<&'a BridgeLimits, Error> {
    // SAFETY: the caller's contract.
    if limits.is_null() { Ok(&BridgeLimits::DEFAULT) } else { unsafe { options(limits) } }
}

/// Where the fault lies in a configuration that was refused.
#[repr(C)]
pub struct rungmq_bridge_refusal {
    /// If memory or a limit is too small, a size for it that would do; otherwise 0.
    pub needed_bytes: usize,
    /// The place in the list of the mapping that is at fault, or -1.
    pub mapping: i16,
    /// The rungmq_bridge_side that it is wrong for, or -1.
    pub side: i8,
}
