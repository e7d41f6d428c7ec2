//! Reads and sets a pin as the type that its table gives it.

use core::marker::PhantomData;

use super::{Datum, Pins, SHORTEST_STRING, Time};
use crate::app::Kind;

/// The number of an input, which is read as a `T`.
pub struct In<T>(pub(super) u8, pub(super) PhantomData<T>);

/// The number of an output, which is set from a `T`.
pub struct Out<T>(pub(super) u8, pub(super) PhantomData<T>);

/// Stands for a STRING.
pub enum Text {}

/// Stands for the type in a block's name.
pub enum Variant {}

macro_rules! integers {
    (In: $($input:ty),*; Out: $($output:ty),*) => {
        $(impl In<$input> {
            #[inline(always)]
            pub(in crate::plc) fn get(self, pins: &impl Pins) -> $input {
                pins.number(self.0) as $input
            }
        })*

        $(impl Out<$output> {
            #[inline(always)]
            pub(in crate::plc) fn set(self, pins: &impl Pins, number: $output) {
                pins.set_number(self.0, number as u64);
            }
        })*
    };
}

integers!(In: u8, u16, i32; Out: u8, u16, i16, i32);

impl In<bool> {
    #[inline(always)]
    pub(in crate::plc) fn get(self, pins: &impl Pins) -> bool {
        pins.number(self.0) != 0
    }
}

impl Out<bool> {
    #[inline(always)]
    pub(in crate::plc) fn set(self, pins: &impl Pins, truth: bool) {
        pins.set_number(self.0, truth.into());
    }
}

impl In<Time> {
    #[inline(always)]
    pub(in crate::plc) fn get(self, pins: &impl Pins) -> Time {
        Time(pins.number(self.0).cast_signed())
    }
}

impl Out<Time> {
    #[inline(always)]
    pub(in crate::plc) fn set(self, pins: &impl Pins, time: Time) {
        pins.set_number(self.0, time.0.cast_unsigned());
    }
}

impl In<Text> {
    #[inline(always)]
    pub(in crate::plc) fn get(self, pins: &impl Pins) -> &[u8] {
        pins.text(self.0)
    }
}

impl Out<Text> {
    #[inline(always)]
    pub(in crate::plc) fn capacity(self, pins: &impl Pins) -> usize {
        pins.capacity(self.0)
    }

    #[inline(always)]
    pub(in crate::plc) fn set(self, pins: &impl Pins, text: &[u8]) {
        pins.set_text(self.0, text);
    }

    /// Words that are too long lose their start, which is a path or a name, and show that they have.
    pub(in crate::plc) fn set_tail(self, pins: &impl Pins, text: &[u8]) {
        let mut room = [b'.'; SHORTEST_STRING];
        let capacity = pins.capacity(self.0);
        if text.len() <= capacity {
            return self.set(pins, text);
        }
        let room = room.get_mut(..capacity.min(SHORTEST_STRING)).unwrap_or_default();
        let kept = room.get_mut(3..).unwrap_or_default();
        for (place, &byte) in kept.iter_mut().rev().zip(text.iter().rev()) {
            *place = byte;
        }
        // The rest of a character whose start is gone.
        kept.iter_mut().take_while(|byte| **byte & 0xC0 == 0x80).for_each(|byte| *byte = b'.');
        self.set(pins, room);
    }

    /// The STRING output of a number.
    #[cfg(feature = "openplc")]
    pub(in crate::plc) fn text(number: u8) -> Self {
        Self(number, PhantomData)
    }
}

#[cfg(feature = "openplc")]
impl<T> Out<T> {
    pub(in crate::plc) fn number(self) -> u8 {
        self.0
    }
}

impl In<Variant> {
    #[inline(always)]
    pub(in crate::plc) fn get(self, pins: &impl Pins, kind: Kind) -> Datum<'_> {
        match kind {
            Kind::Text => Datum { number: 0, text: pins.text(self.0) },
            _ => Datum { number: pins.number(self.0), text: &[] },
        }
    }
}

impl Out<Variant> {
    #[inline(always)]
    pub(in crate::plc) fn capacity(self, pins: &impl Pins, kind: Kind) -> usize {
        if kind == Kind::Text { pins.capacity(self.0) } else { 0 }
    }

    #[inline(always)]
    pub(in crate::plc) fn set(self, pins: &impl Pins, kind: Kind, datum: Datum<'_>) {
        match kind {
            Kind::Text => pins.set_text(self.0, datum.text),
            _ => pins.set_number(self.0, datum.number),
        }
    }
}
