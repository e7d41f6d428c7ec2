//! Turns C's pointers into references, refusing those that can be seen to be wrong.

use core::ffi::{CStr, c_char, c_void};

use crate::engine::{Carver, Wait};
use crate::protocol::{Properties, Text};
use crate::tuning::hot;
use crate::{Error, SetupError};

/// RUNGMQ_OK, or a negative rungmq_error.
pub type rungmq_result = i32;

/// The call succeeded.
pub const RUNGMQ_OK: rungmq_result = 0;

/// Bytes that belong to someone else. With a length of 0, `data` may be null.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_bytes {
    /// The first byte.
    pub data: *const u8,
    /// How many there are.
    pub len: usize,
}

impl rungmq_bytes {
    pub(super) const NONE: Self = Self { data: core::ptr::null(), len: 0 };

    /// A copy of one that may be null.
    pub(super) unsafe fn or_none(pointer: *const Self) -> Result<Self, Error> {
        // SAFETY: the caller's contract.
        if pointer.is_null() { Ok(Self::NONE) } else { unsafe { reference(pointer) }.copied() }
    }

    pub(super) unsafe fn get<'a>(self) -> Result<&'a [u8], Error> {
        // SAFETY: the caller's contract.
        unsafe { slice(self.data, self.len) }
    }

    /// As a list for the client, whose dialect checks every list that it is given. To check it
    /// here would link the tables of 5.0 into programs that speak only 3.1.1.
    pub(super) unsafe fn properties<'a>(self) -> Result<Properties<'a>, Error> {
        // SAFETY: the caller's contract.
        unsafe { self.get() }.map(Properties::trusted)
    }
}

impl From<&[u8]> for rungmq_bytes {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        Self { data: bytes.as_ptr(), len: bytes.len() }
    }
}

/// The empty C string. A literal would share a section with every `_text` sentence, and link them.
pub fn no_text() -> *const c_char {
    static NUL: c_char = 0;
    &raw const NUL
}

/// What a C function that polls returns.
#[inline]
pub fn polled(wait: Result<Wait, Error>) -> i32 {
    wait.map_or_else(|error| error as i32, |wait| wait.0.cast_signed())
}

/// Runs the body of a C function that returns 1 if it has found something, and 0 if not.
#[apply(hot)]
pub fn seek(body: impl FnOnce() -> Result<bool, Error>) -> i32 {
    body().map_or_else(|error| error as i32, i32::from)
}

/// Runs the body of a C function.
#[apply(hot)]
pub fn call(body: impl FnOnce() -> Result<(), Error>) -> rungmq_result {
    body().map_or_else(|error| error as rungmq_result, |()| RUNGMQ_OK)
}

#[inline]
pub fn check<T>(pointer: *const T) -> Result<(), Error> {
    if pointer.is_null() || !pointer.is_aligned() {
        core::hint::cold_path();
        return Err(Error::BadPointer);
    }
    Ok(())
}

#[inline]
pub unsafe fn reference<'a, T>(pointer: *const T) -> Result<&'a T, Error> {
    // SAFETY: it is not null and is aligned; the rest is the caller's contract.
    check(pointer).map(|()| unsafe { &*pointer })
}

/// An option struct, whose first field is its size. That is read before the rest is touched.
pub unsafe fn options<'a, T>(pointer: *const T) -> Result<&'a T, Error> {
    check(pointer)?;
    // SAFETY: every version of the struct starts with this field.
    if unsafe { pointer.cast::<u32>().read() } != size_of_struct::<T>() {
        return Err(Error::BadStructSize);
    }
    // SAFETY: the caller's contract, now that the size is known to be ours.
    unsafe { reference(pointer) }
}

pub const fn size_of_struct<T>() -> u32 {
    size_of::<T>() as u32
}

/// Fills a struct of the caller's, who says how large it is.
pub unsafe fn fill<T>(pointer: *mut T, size: usize, value: T) -> Result<(), Error> {
    // SAFETY: the caller's contract.
    Out::sized(pointer, size).map(|out| unsafe { out.write(value) })
}

#[inline]
pub unsafe fn slice<'a, T>(pointer: *const T, len: usize) -> Result<&'a [T], Error> {
    if len == 0 {
        return Ok(&[]);
    }
    check(pointer)?;
    // A negative `int` that was passed as a length.
    if len > isize::MAX.cast_unsigned() / size_of::<T>() {
        core::hint::cold_path();
        return Err(Error::InvalidArgument);
    }
    // SAFETY: it is not null, is aligned and is not too long; the rest is the caller's contract.
    Ok(unsafe { core::slice::from_raw_parts(pointer, len) })
}

/// All of a block that the caller has given up for good.
#[inline]
pub unsafe fn carver(memory: *mut c_void, size: usize) -> Result<Carver<'static>, Error> {
    check(memory)?;
    if size > isize::MAX.cast_unsigned() {
        return Err(Error::InvalidArgument);
    }
    // SAFETY: it is not null and not too long; the rest is the caller's contract.
    Ok(Carver::new(unsafe { core::slice::from_raw_parts_mut(memory.cast(), size) }))
}

/// The bytes of a C string.
#[inline]
pub unsafe fn string<'a>(pointer: *const c_char) -> Result<&'a [u8], Error> {
    // SAFETY: it is not null; that it ends in NUL is the caller's contract.
    check(pointer).map(|()| unsafe { CStr::from_ptr(pointer) }.to_bytes())
}

/// A C string that may be null.
pub unsafe fn optional_text<'a>(pointer: *const c_char) -> Result<Option<&'a str>, Error> {
    // SAFETY: the caller's contract.
    let Ok(bytes) = (unsafe { string(pointer) }) else { return Ok(None) };
    // SAFETY: text is UTF-8. To have `str` check that would link a second decoder.
    Text::new(bytes)
        .map(|_| Some(unsafe { str::from_utf8_unchecked(bytes) }))
        .ok_or(Error::InvalidText)
}

/// Where a result goes. It is checked before the call has any effect.
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    #[inline]
    pub fn required(pointer: *mut T) -> Result<Self, Error> {
        check(pointer).map(|()| Self(pointer))
    }

    /// For a struct of the caller's, who says how large it is.
    #[inline]
    pub fn sized(pointer: *mut T, size: usize) -> Result<Self, Error> {
        let out = Self::required(pointer)?;
        if size == size_of::<T>() { Ok(out) } else { Err(Error::BadStructSize) }
    }

    #[inline]
    pub fn optional(pointer: *mut T) -> Result<Self, Error> {
        if pointer.is_aligned() { Ok(Self(pointer)) } else { Err(Error::BadPointer) }
    }

    /// Like [`sized`](Self::sized), for one that may be null.
    #[inline]
    pub fn sized_or_null(pointer: *mut T, size: usize) -> Result<Self, Error> {
        if pointer.is_null() { Ok(Self(pointer)) } else { Self::sized(pointer, size) }
    }

    /// The same place, for what is kept inside a `T`.
    #[inline]
    pub fn cast<U>(&self) -> Out<U> {
        Out(self.0.cast())
    }

    #[inline]
    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    #[inline]
    pub unsafe fn write(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: it is not null and is aligned; the rest is the caller's contract.
            unsafe { self.0.write(value) };
        }
    }
}

impl Out<usize> {
    /// Passes on the size that a refusal asks for, or 0.
    pub unsafe fn report<T>(&self, result: Result<T, SetupError>) -> Result<T, Error> {
        // SAFETY: the caller's contract.
        unsafe { self.write(result.as_ref().err().map_or(0, |refusal| refusal.needed_bytes)) };
        result.map_err(|refusal| refusal.error)
    }
}
