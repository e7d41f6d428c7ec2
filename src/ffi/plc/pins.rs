//! The pins of one call of a block.

use core::cell::Cell;

use crate::ffi::arguments::slice;
use crate::plc::pins::Pins;

/// One pin of a block. The glue passes all of them, in the order of the block's table.
#[repr(C)]
pub struct rungmq_pin {
    /// A BOOL as 0 or 1, an integer sign-extended, a float's bits, or a TIME in nanoseconds. For a
    /// STRING it is the length; before the call, that of an output is its capacity.
    pub number: u64,
    /// The bytes of a STRING input, or the room for those of an output.
    pub text: *mut u8,
}

/// The caller's array, with a bit for each pin that has been set.
pub struct Row {
    pins: *mut rungmq_pin,
    pub written: Cell<u32>,
}

impl Row {
    /// `pins` must be those of the block whose signature is passed with it.
    #[inline]
    pub unsafe fn new(pins: *mut rungmq_pin) -> Self {
        Self { pins, written: Cell::new(0) }
    }

    #[inline(always)]
    fn at(&self, pin: u8) -> *mut rungmq_pin {
        self.pins.wrapping_add(pin.into())
    }
}

impl Pins for Row {
    #[inline(always)]
    fn number(&self, pin: u8) -> u64 {
        // SAFETY: a block asks only for pins that its signature has, and the caller gave those.
        unsafe { (*self.at(pin)).number }
    }

    #[inline(always)]
    fn text(&self, pin: u8) -> &[u8] {
        // SAFETY: as above, and an input's bytes are apart from every output's room.
        unsafe { slice((*self.at(pin)).text, self.number(pin) as usize) }.unwrap_or_default()
    }

    #[inline(always)]
    fn set_number(&self, pin: u8, number: u64) {
        // SAFETY: as above.
        unsafe { (*self.at(pin)).number = number };
        self.written.update(|written| written | 1_u32.wrapping_shl(pin.into()));
    }

    #[inline(always)]
    fn capacity(&self, pin: u8) -> usize {
        self.number(pin) as usize
    }

    #[inline]
    fn set_text(&self, pin: u8, text: &[u8]) {
        let len = text.len().min(self.capacity(pin));
        // SAFETY: as above, and the room holds its capacity.
        unsafe { (*self.at(pin)).text.copy_from_nonoverlapping(text.as_ptr(), len) };
        self.set_number(pin, len as u64);
    }
}
