//! Houses a part in the caller's memory, and knows it again.

use core::ffi::c_void;
use core::mem::MaybeUninit;

use crate::engine::{Carver, room_for, total};
use crate::ffi::arguments::{Out, call, check, rungmq_result};
use crate::{Error, SetupError};

/// A part that C holds by a pointer.
pub trait Part: 'static {
    /// Tells it from the other kinds.
    const TAG: usize;
}

#[repr(C)]
struct Home<T> {
    /// Its own address and its tag. Anything else means that it was never made, or has moved.
    mark: usize,
    part: T,
}

/// The block for a part whose tables take `size`.
pub const fn block_size<T>(size: usize) -> usize {
    total(&[room_for::<Home<T>>(1), size])
}

/// The body of an init function. `measure` gives the size of the tables, for which `make` is given
/// the memory.
pub unsafe fn init<T: Part>(
    (part, needed_bytes): (*mut *mut T, *mut usize),
    (memory, memory_size): (*mut c_void, usize),
    measure: impl FnOnce() -> Result<usize, Error>,
    make: impl FnOnce(&'static mut [MaybeUninit<u8>]) -> Result<T, SetupError>,
) -> rungmq_result {
    let settle = || {
        check(memory)?;
        let size = block_size::<T>(measure()?);
        let too_small = SetupError { error: Error::MemoryTooSmall, needed_bytes: size };
        if memory_size < size || size > isize::MAX.cast_unsigned() {
            return Err(too_small);
        }
        // SAFETY: the caller has given up at least this much memory for as long as the part is
        // used.
        let mut carver =
            Carver::new(unsafe { core::slice::from_raw_parts_mut(memory.cast(), size) });
        let home = carver.place::<Home<T>>().ok_or(too_small)?.as_mut_ptr();
        // SAFETY: the place is ours. The mark is spoilt first, in case an earlier part lived there
        // and this one is refused.
        unsafe {
            (*home).mark = 0;
            home.write(Home { mark: home.addr() ^ T::TAG, part: make(carver.rest())? });
        }
        Ok(home.cast())
    };
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (out, needed) = (Out::required(part)?, Out::optional(needed_bytes)?);
        out.write(core::ptr::null_mut());
        out.write(needed.report(settle())?);
        Ok(())
    })
}

/// The part behind a pointer that `init` gave. It must not be held while C is called.
pub unsafe fn part<'a, T: Part>(pointer: *const T) -> Result<&'a mut T, Error> {
    // SAFETY: the caller's contract, by which one thread uses the part at a time.
    unsafe { Ok(&mut *find(pointer)?) }
}

/// Like [`part`], for one that tasks share.
pub unsafe fn shared<'a, T: Part>(pointer: *const T) -> Result<&'a T, Error> {
    // SAFETY: the caller's contract.
    unsafe { Ok(&*find(pointer)?) }
}

/// Like [`part`], without borrowing it.
pub unsafe fn find<T: Part>(pointer: *const T) -> Result<*mut T, Error> {
    let home = pointer.cast::<Home<T>>().cast_mut();
    check(home)?;
    // SAFETY: it is readable by the caller's contract, and past the test it is a part.
    unsafe {
        let is_made = (*home).mark == home.addr() ^ T::TAG;
        if is_made { Ok(&raw mut (*home).part) } else { Err(Error::BadHandle) }
    }
}
