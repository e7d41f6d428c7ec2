//! A variable of the caller's, into which a value is written.

use core::ffi::c_void;

use super::arguments::check;
use crate::Error;
use crate::app::Kind;
use crate::app::sparkplug::DataType;
use crate::protocol::wire::copy_to;

/// A type of value.
pub trait Shape: Copy {
    /// The bytes of each value, or 0 if that varies.
    fn width(self) -> usize;
    /// Whether a NUL follows a value.
    fn is_text(self) -> bool;
}

impl Shape for Kind {
    fn width(self) -> usize {
        self.size(0)
    }

    fn is_text(self) -> bool {
        self == Self::Text
    }
}

impl Shape for DataType {
    fn width(self) -> usize {
        DataType::width(self)
    }

    fn is_text(self) -> bool {
        self.kind() == Some(Kind::Text)
    }
}

/// A buffer of the caller's, which is not empty.
#[inline]
pub unsafe fn buffer<'a>(pointer: *mut c_void, size: usize) -> Result<&'a mut [u8], Error> {
    check(pointer)?;
    if !(1..=isize::MAX.cast_unsigned()).contains(&size) {
        return Err(Error::InvalidArgument);
    }
    // SAFETY: it is not null and not too long; the rest is the caller's contract.
    Ok(unsafe { core::slice::from_raw_parts_mut(pointer.cast(), size) })
}

pub struct Variable<'a> {
    bytes: &'a mut [u8],
    /// Those that a value may take: all but the place of a text's NUL.
    capacity: usize,
}

impl Variable<'_> {
    #[inline]
    pub unsafe fn new(shape: impl Shape, pointer: *mut c_void, size: usize) -> Result<Self, Error> {
        // SAFETY: the caller's contract.
        let bytes = unsafe { buffer(pointer, size) }?;
        if shape.width() != 0 && shape.width() != size {
            return Err(Error::InvalidArgument);
        }
        Ok(Self { bytes, capacity: size - usize::from(shape.is_text()) })
    }

    /// One that can hold any value of a binding or a metric. A smaller one is refused at once, and
    /// not on the day that a long value comes.
    #[inline]
    pub unsafe fn for_any(
        (shape, capacity): (impl Shape, usize),
        pointer: *mut c_void,
        size: usize,
    ) -> Result<Self, Error> {
        // SAFETY: the caller's contract.
        let variable = unsafe { Self::new(shape, pointer, size) }?;
        if variable.capacity < capacity { Err(Error::InvalidArgument) } else { Ok(variable) }
    }

    /// All that a value may take.
    #[inline]
    pub fn room(&mut self) -> &mut [u8] {
        self.bytes.get_mut(..self.capacity).unwrap_or_default()
    }

    /// Ends the value that has been written, which for text takes a NUL.
    #[inline]
    pub fn end(self, len: usize) {
        let is_text = self.capacity < self.bytes.len();
        if let (Some(end), true) = (self.bytes.get_mut(len), is_text) {
            *end = 0;
        }
    }

    /// Stores the bytes of a value and gives their length, or changes nothing.
    #[inline]
    pub fn store(mut self, value: &[u8]) -> Result<usize, Error> {
        copy_to(self.room(), value).ok_or(Error::TooLarge)?;
        self.end(value.len());
        Ok(value.len())
    }
}
