//! A medium made of C functions.

use core::ffi::c_void;

use crate::Error;
use crate::app::spool::{Geometry, Medium, MediumError};
use crate::ffi::arguments::{RUNGMQ_OK, call, fill, options, rungmq_result, size_of_struct};

/// From a function of a medium: the operation is under way. The spool asks for the same again, and
/// for nothing else, until it is over.
pub const RUNGMQ_MEDIUM_BUSY: i32 = 0x7FFF;

/// Something that behaves like NOR flash, with addresses from 0.
///
/// Each function returns 0 once it is done, RUNGMQ_MEDIUM_BUSY, or anything else if it has failed.
/// It may wait, and may not call the spool. No operation crosses the end of a sector, and no word is
/// programmed twice between erases. Only `sync` may be null.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_medium {
    /// Set by rungmq_medium_init.
    pub size: u32,
    /// How many sectors there are; at least 2.
    pub sectors: u32,
    /// The bytes that are erased together.
    pub sector_bytes: u32,
    /// The address and the length of every read and program are multiples of this. The default is 1.
    pub word_bytes: u16,
    /// Passed to each function. It must stay valid for as long as the spool is used.
    pub context: *mut c_void,
    /// Fills `buffer`. Give words that are lost for good, as to an ECC error, as zeros: a read that
    /// fails is tried again until it succeeds.
    pub read: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            address: u32,
            buffer: *mut u8,
            len: usize,
        ) -> i32,
    >,
    /// Programs words that are erased. It should fail if they do not read back.
    pub program: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            address: u32,
            bytes: *const u8,
            len: usize,
        ) -> i32,
    >,
    /// Sets every byte of the sector that starts at `address` to 0xFF.
    pub erase: Option<unsafe extern "C" fn(context: *mut c_void, address: u32) -> i32>,
    /// Makes all that has been done safe from a power cut.
    pub sync: Option<unsafe extern "C" fn(context: *mut c_void) -> i32>,
}

impl rungmq_medium {
    pub(super) const BLANK: Self = Self {
        size: size_of_struct::<Self>(),
        sectors: 0,
        sector_bytes: 0,
        word_bytes: 1,
        context: core::ptr::null_mut(),
        read: None,
        program: None,
        erase: None,
        sync: None,
    };
}

/// Clears a medium, for the caller to fill in. `size` is `sizeof *medium`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_medium_init(
    medium: *mut rungmq_medium,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(medium, size, rungmq_medium::BLANK) })
}

/// A [`rungmq_medium`] that the program has vouched for.
#[derive(Clone, Copy)]
pub struct MediumFunctions(rungmq_medium);

impl MediumFunctions {
    pub unsafe fn new(medium: *const rungmq_medium) -> Result<Self, Error> {
        // SAFETY: the caller's contract.
        let &medium = unsafe { options(medium) }?;
        let is_whole = medium.read.is_some() && medium.program.is_some() && medium.erase.is_some();
        if is_whole { Ok(Self(medium)) } else { Err(Error::BadPointer) }
    }
}

fn answer(result: Option<i32>) -> Result<(), MediumError> {
    match result {
        None | Some(RUNGMQ_OK) => Ok(()),
        Some(RUNGMQ_MEDIUM_BUSY) => Err(MediumError::Busy),
        Some(_) => Err(MediumError::Failed),
    }
}

impl Medium for MediumFunctions {
    fn geometry(&self) -> Geometry {
        let rungmq_medium { sectors, sector_bytes, word_bytes, .. } = self.0;
        Geometry { sectors, sector_bytes, word_bytes }
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError> {
        let (context, len) = (self.0.context, bytes.len());
        // SAFETY: the program gave this function for this context, and the length is the buffer's.
        answer(self.0.read.map(|read| unsafe { read(context, address, bytes.as_mut_ptr(), len) }))
    }

    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError> {
        let (context, len) = (self.0.context, bytes.len());
        // SAFETY: the program gave this function for this context, and the length is the slice's.
        answer(self.0.program.map(|write| unsafe { write(context, address, bytes.as_ptr(), len) }))
    }

    fn erase(&mut self, address: u32) -> Result<(), MediumError> {
        // SAFETY: the program gave this function for this context.
        answer(self.0.erase.map(|erase| unsafe { erase(self.0.context, address) }))
    }

    fn sync(&mut self) -> Result<(), MediumError> {
        // SAFETY: the program gave this function for this context.
        answer(self.0.sync.map(|sync| unsafe { sync(self.0.context) }))
    }
}
