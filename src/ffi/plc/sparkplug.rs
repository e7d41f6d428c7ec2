//! Gives a connection of a firmware the memory and the code for Sparkplug.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr::slice_from_raw_parts_mut;

use super::firmware::{FirmwareSession, rungmq_plc};
use crate::Error;
use crate::ffi::arguments::{call, check, reference, rungmq_result};
use crate::ffi::home;
use crate::plc::{Application, Plc, Session, SparkplugLimits};

type Add =
    fn(&mut FirmwareSession, &'static mut [MaybeUninit<u8>], &SparkplugLimits, &Application<'_>);

pub struct Addition {
    pub is_host: bool,
    pub add: Add,
    pub limits: SparkplugLimits,
    /// Lent to one session at a time.
    pub memory: *mut [MaybeUninit<u8>],
}

unsafe fn add(
    (plc, client): (*mut rungmq_plc, u16),
    (memory, memory_size): (*mut c_void, usize),
    limits: *const SparkplugLimits,
    (is_host, size, add): (bool, fn(&SparkplugLimits) -> usize, Add),
) -> rungmq_result {
    call(|| {
        check(memory)?;
        // SAFETY: the caller's contract.
        let (plc, &limits) = unsafe { (home::part(plc)?, reference(limits)?) };
        if limits.items > SparkplugLimits::MOST_ITEMS {
            return Err(Error::InvalidArgument);
        }
        let size = size(&limits);
        if memory_size < size || size > isize::MAX.cast_unsigned() {
            return Err(Error::MemoryTooSmall);
        }
        let addition = Addition {
            is_host,
            add,
            limits,
            memory: slice_from_raw_parts_mut(memory.cast(), size),
        };
        plc.blocks
            .change_host(client, |host| host.sparkplug = Some(addition))
            .ok_or(Error::NotFound)?;
        plc.call_sparkplug = Some(Plc::call_sparkplug);
        Ok(())
    })
}

/// Lets SPB_NODE and SPB_METRIC_x work on the connection `client`. Call it before any block.
/// `memory` must stay in place, and RUNGMQ_PLC_SPARKPLUG_SIZE is enough for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_plc_add_node(
    plc: *mut rungmq_plc,
    client: u16,
    memory: *mut c_void,
    memory_size: usize,
    limits: *const SparkplugLimits,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        add(
            (plc, client),
            (memory, memory_size),
            limits,
            (false, SparkplugLimits::node_size, Session::add_node),
        )
    }
}

/// Like rungmq_plc_add_node, for SPB_HOST, SPB_WATCH_x and SPB_WRITE_x. A connection has one of the
/// two.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_plc_add_host(
    plc: *mut rungmq_plc,
    client: u16,
    memory: *mut c_void,
    memory_size: usize,
    limits: *const SparkplugLimits,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        add(
            (plc, client),
            (memory, memory_size),
            limits,
            (true, SparkplugLimits::host_size, Session::add_host),
        )
    }
}
