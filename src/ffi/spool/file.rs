//! A medium in a file, on a thread.

use core::ffi::{c_char, c_void};
use core::slice::{from_raw_parts, from_raw_parts_mut};
use std::boxed::Box;
use std::ffi::OsStr;
use std::format;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::medium::{RUNGMQ_MEDIUM_BUSY, rungmq_medium};
use super::queue::rungmq_spool_config;
use crate::Error;
use crate::app::spool::{FileError, Geometry, Medium, MediumError, SpoolFile, Threaded};
use crate::ffi::arguments::{Out, RUNGMQ_OK, call, check, rungmq_result, string};
use crate::ffi::tcp::write_text;

/// A locked file of a fixed size, on Linux. A thread of its own reads, writes and syncs it, so that
/// rungmq_spool_service never waits. It serves one spool.
pub struct rungmq_spool_file(Threaded);

/// Opens a file of up to `bytes`, which is 16 KiB or more, and fills `*medium` for rungmq_spool_init
/// with the same `config`. It allocates and waits for the disk, and first writes out in full a file
/// that is missing or empty, so call it before the scan begins.
///
/// If the file cannot be used, a message that names it and the cause is written into `error`, cut to
/// `error_capacity`; `error` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_file_new(
    file: *mut *mut rungmq_spool_file,
    medium: *mut rungmq_medium,
    path: *const c_char,
    bytes: u32,
    config: *const rungmq_spool_config,
    error: *mut c_char,
    error_capacity: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract; the box lives until `rungmq_spool_file_free`.
    call(|| unsafe {
        write_text("", error, error_capacity);
        let (file, medium) = (Out::required(file)?, Out::required(medium)?);
        file.write(core::ptr::null_mut());
        let (path, config) =
            (Path::new(OsStr::from_bytes(string(path)?)), rungmq_spool_config::get(config)?);
        config.check()?;
        let opened = SpoolFile::open(path, bytes.into());
        let threaded =
            opened.and_then(|file| Ok(Threaded::spawn(file, &config)?)).map_err(|cause| {
                write_text(&format!("{}: {cause}", path.display()), error, error_capacity);
                match cause {
                    FileError::BadSize | FileError::OtherSize(_) => Error::InvalidArgument,
                    FileError::InUse | FileError::System(_) => Error::System,
                }
            })?;
        let Geometry { sectors, sector_bytes, word_bytes } = threaded.geometry();
        let made = Box::into_raw(Box::new(rungmq_spool_file(threaded)));
        medium.write(rungmq_medium { sectors, sector_bytes, word_bytes, ..expose(made) });
        file.write(made);
        Ok(())
    })
}

/// Closes a file that no spool uses any more; null is ignored. It waits for the operation under way,
/// so keep it out of a scan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spool_file_free(file: *mut rungmq_spool_file) {
    if check(file).is_ok() {
        // SAFETY: it came from `rungmq_spool_file_new`, and the caller gives it up.
        unsafe { Box::from_raw(file) }.0.close();
    }
}

fn expose(file: *mut rungmq_spool_file) -> rungmq_medium {
    unsafe fn run(
        context: *mut c_void,
        act: impl FnOnce(&mut Threaded) -> Result<(), MediumError>,
    ) -> i32 {
        // SAFETY: the context is the file given below, and one thread uses it at a time.
        match act(unsafe { &mut (*context.cast::<rungmq_spool_file>()).0 }) {
            Ok(()) => RUNGMQ_OK,
            Err(MediumError::Busy) => RUNGMQ_MEDIUM_BUSY,
            Err(MediumError::Failed) => Error::System as i32,
        }
    }
    unsafe extern "C" fn read(context: *mut c_void, at: u32, buffer: *mut u8, len: usize) -> i32 {
        // SAFETY: the contract of `rungmq_medium`.
        unsafe { run(context, |file| file.read(at, from_raw_parts_mut(buffer, len))) }
    }
    unsafe extern "C" fn program(
        context: *mut c_void,
        at: u32,
        bytes: *const u8,
        len: usize,
    ) -> i32 {
        // SAFETY: the contract of `rungmq_medium`.
        unsafe { run(context, |file| file.program(at, from_raw_parts(bytes, len))) }
    }
    unsafe extern "C" fn erase(context: *mut c_void, at: u32) -> i32 {
        // SAFETY: the contract of `rungmq_medium`.
        unsafe { run(context, |file| file.erase(at)) }
    }
    unsafe extern "C" fn sync(context: *mut c_void) -> i32 {
        // SAFETY: the contract of `rungmq_medium`.
        unsafe { run(context, Threaded::sync) }
    }
    rungmq_medium {
        context: file.cast(),
        read: Some(read),
        program: Some(program),
        erase: Some(erase),
        sync: Some(sync),
        ..rungmq_medium::BLANK
    }
}
