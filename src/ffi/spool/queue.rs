//! A spool, and its records.

use core::cell::{RefCell, RefMut};
use core::ffi::{c_char, c_void};

use super::medium::{MediumFunctions, rungmq_medium};
use crate::Error;
use crate::app::spool::{Serial, Spool, SpoolConfig, SpoolFault, SpoolStatus, WhenFull};
use crate::ffi::arguments::{
    Out, call, fill, options, polled, rungmq_bytes, rungmq_result, seek, size_of_struct, slice,
};
use crate::ffi::home::{self, Part, shared};
use crate::ffi::text::or_unknown;

/// A queue of records that survives a power cut, in memory that the caller owns and must not move.
pub struct rungmq_spool {
    spool: RefCell<Spool<'static>>,
    medium: MediumFunctions,
}

/// cbindgen:ignore
impl Part for rungmq_spool {
    const TAG: usize = 0x5C01;
}

/// The spool behind a pointer, unless the call comes from one of its medium's functions.
pub unsafe fn borrow<'a>(spool: *const rungmq_spool) -> Result<RefMut<'a, Spool<'static>>, Error> {
    // SAFETY: the caller's contract.
    unsafe { shared(spool) }?.spool.try_borrow_mut().map_err(|_| Error::Nested)
}

/// The RAM of a spool, and how long it may put off writing.
#[repr(C)]
pub struct rungmq_spool_config {
    /// Set by rungmq_spool_config_init.
    pub size: u32,
    /// The longest that a record waits for others to share its frame. One that is released within
    /// half of this is not written at all, unless the stage is filling up. The default is 1000.
    pub flush_ms: u32,
    /// The longest that a release waits for a frame to carry it. The default is 10,000.
    pub release_ms: u32,
    /// The most that one step reads or programs; at least 64. A record can be 24 bytes less. It may
    /// be raised for a medium that is in use, but not lowered. The default is 512.
    pub frame_bytes: usize,
    /// The room for records that wait to be written; at least `frame_bytes`. The default is 1024.
    pub stage_bytes: usize,
    /// Whether a full spool drops its oldest sector. By default it refuses new records.
    pub drop_oldest: bool,
}

impl rungmq_spool_config {
    pub(super) unsafe fn get(config: *const Self) -> Result<SpoolConfig, Error> {
        // SAFETY: the caller's contract.
        let &Self { flush_ms, release_ms, frame_bytes, stage_bytes, drop_oldest, .. } =
            unsafe { options(config) }?;
        let when_full = if drop_oldest { WhenFull::DropOldest } else { WhenFull::Refuse };
        Ok(SpoolConfig { frame_bytes, stage_bytes, flush_ms, release_ms, when_full })
    }
}

/// Fills a configuration with the defaults. `size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_config_init(
    config: *mut rungmq_spool_config,
    size: usize,
) -> rungmq_result {
    let SpoolConfig { frame_bytes, stage_bytes, flush_ms, release_ms, .. } = SpoolConfig::DEFAULT;
    let value = rungmq_spool_config {
        size: size_of_struct::<rungmq_spool_config>(),
        flush_ms,
        release_ms,
        frame_bytes,
        stage_bytes,
        drop_oldest: false,
    };
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(config, size, value) })
}

/// Makes a spool in `memory`, for which RUNGMQ_SPOOL_SIZE is enough. It does not touch the medium.
/// `needed_bytes` is as for rungmq_client_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_init(
    spool: *mut *mut rungmq_spool,
    memory: *mut c_void,
    memory_size: usize,
    config: *const rungmq_spool_config,
    medium: *const rungmq_medium,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        let config = rungmq_spool_config::get(config);
        let make = |block| {
            let medium = MediumFunctions::new(medium)?;
            Ok(rungmq_spool { spool: RefCell::new(Spool::new(block, &config?)?), medium })
        };
        let measure = || config.map(|config| Spool::memory_size(&config));
        home::init((spool, needed_bytes), (memory, memory_size), measure, make)
    }
}

/// Does at most one read, program, erase or sync, which takes as long as the medium does. The first
/// calls open the spool, and no other function but rungmq_spool_open touches the medium.
///
/// Returns the milliseconds for which it can be left alone unless the spool gets another call, 0 if
/// more work waits, or a negative rungmq_error. The status tells of a fault of the medium.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_service(spool: *mut rungmq_spool, now_ms: u32) -> i32 {
    // SAFETY: the caller's contract.
    let wait = unsafe {
        borrow(spool).and_then(|mut it| Ok(it.service(&mut { shared(spool)?.medium }, now_ms)))
    };
    polled(wait)
}

/// Services a spool until it is open, for a program that may wait as it starts. Returns RUNGMQ_OK, a
/// rungmq_spool_fault, which is positive, or a negative rungmq_error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_open(spool: *mut rungmq_spool, now_ms: u32) -> i32 {
    // SAFETY: the caller's contract.
    let opened = unsafe {
        borrow(spool).and_then(|mut it| Ok(it.open(&mut { shared(spool)?.medium }, now_ms)))
    };
    opened.map_or_else(|error| error as i32, |opened| opened.err().unwrap_or_default() as i32)
}

/// Has the next calls of rungmq_spool_service write every record and release without waiting for more,
/// as before a sleep or when the supply begins to fail.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_flush(spool: *mut rungmq_spool) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { borrow(spool) }.map(|mut spool| spool.flush()))
}

/// Has the next calls of rungmq_spool_service erase the whole medium, whatever it holds, and open an
/// empty spool. Every record is lost, though a sector that is worn out keeps its bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_wipe(spool: *mut rungmq_spool) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { borrow(spool) }.map(|mut spool| spool.wipe()))
}

/// Copies out the state and the counters. `size` is `sizeof *state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_status(
    spool: *const rungmq_spool,
    state: *mut SpoolStatus,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(state, size, borrow(spool)?.status()) })
}

/// What a rungmq_spool_fault means.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_spool_fault_text(fault: u8) -> *const c_char {
    or_unknown(SpoolFault::from_number(fault.into()).map(SpoolFault::text))
}

/// Adds a record of the program's own, to a spool that has no forwarder. `serial` may be null.
///
/// It is refused with RUNGMQ_ERROR_NOT_NOW until the spool is open, RUNGMQ_ERROR_TOO_LARGE if no frame
/// can hold it, RUNGMQ_ERROR_SPOOL_FULL, or RUNGMQ_ERROR_QUEUE_FULL until the stage has been written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_push(
    spool: *mut rungmq_spool,
    bytes: *const c_void,
    len: usize,
    serial: *mut Serial,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (mut spool, out) = (borrow(spool)?, Out::optional(serial)?);
        out.write(spool.push(&[slice(bytes.cast(), len)?])?);
        Ok(())
    })
}

/// Gives the next unread record, and counts it as read. Its bytes are valid until the next call on the
/// spool, and must not be passed to that call. `serial` may be null.
///
/// Returns 1 with a record, 0 if there is none in RAM yet, or a negative rungmq_error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_next(
    spool: *mut rungmq_spool,
    record: *mut rungmq_bytes,
    serial: *mut Serial,
) -> i32 {
    // SAFETY: the caller's contract.
    seek(|| unsafe {
        let record = Out::required(record)?;
        let (mut spool, out) = (borrow(spool)?, Out::optional(serial)?);
        let Some((serial, bytes)) = spool.peek() else { return Ok(false) };
        record.write(bytes.into());
        out.write(serial);
        spool.advance();
        Ok(true)
    })
}

/// Reads again from the oldest record that has not been released.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_rewind(spool: *mut rungmq_spool) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { borrow(spool) }.map(|mut spool| spool.rewind()))
}

/// Is done with every record below a serial, read or not. After a reset some may be read again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_release(
    spool: *mut rungmq_spool,
    before: Serial,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { borrow(spool) }.map(|mut spool| spool.release(before)))
}
