//! The meaning of Sparkplug's numbers, for logs.

use core::ffi::c_char;

use crate::app::sparkplug::{DataType, Flaw, HostPhase, NodePhase};
use crate::ffi::text::or_unknown;

/// The specification's name for a rungmq_spb_type.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_spb_type_text(r#type: u8) -> *const c_char {
    or_unknown(DataType::from_number(r#type.into()).map(DataType::text))
}

/// What a rungmq_spb_flaw means.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_spb_flaw_text(flaw: u8) -> *const c_char {
    or_unknown(Flaw::from_number(flaw.into()).map(Flaw::text))
}

/// What a rungmq_spb_node_phase means.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_spb_node_phase_text(phase: u8) -> *const c_char {
    or_unknown(NodePhase::from_number(phase.into()).map(NodePhase::text))
}

/// What a rungmq_spb_host_phase means.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_spb_host_phase_text(phase: u8) -> *const c_char {
    or_unknown(HostPhase::from_number(phase.into()).map(HostPhase::text))
}
