//! Typed values, and their text.
//!
//! `format` reads a payload, with `path` and `payload` to find a place in JSON and `decimal`,
//! `float` and `quick` for numbers. `json` writes objects, and `outline` large ones. Core's float
//! conversions are far larger, and are not used.

mod big;
mod decimal;
mod float;
mod format;
mod json;
mod outline;
mod path;
mod payload;
#[cfg(not(any(target_os = "none", feature = "small")))]
mod quick;

pub(crate) use self::decimal::Decimal;
use self::decimal::write_whole;
use self::float::Float;
pub use self::format::{Format, Rejection};
pub use self::json::Json;
pub use self::outline::Outline;
pub(crate) use self::path::{check_path, find};
pub(crate) use self::payload::Payload;
use crate::Error;
use crate::protocol::wire::copy_to;

/// The type of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum Kind {
    /// True or false, in one byte.
    Bool = 1,
    /// A signed integer of 8 bits.
    I8 = 2,
    /// A signed integer of 16 bits: a PLC's INT.
    I16 = 3,
    /// A signed integer of 32 bits: a PLC's DINT.
    I32 = 4,
    /// A signed integer of 64 bits.
    I64 = 5,
    /// An unsigned integer of 8 bits.
    U8 = 6,
    /// An unsigned integer of 16 bits.
    U16 = 7,
    /// An unsigned integer of 32 bits.
    U32 = 8,
    /// An unsigned integer of 64 bits.
    U64 = 9,
    /// A float of 32 bits: a PLC's REAL.
    F32 = 10,
    /// A float of 64 bits: a PLC's LREAL.
    F64 = 11,
    /// UTF-8 without a NUL.
    Text = 12,
}

macro_rules! values {
    ($($name:ident($number:ty)),*) => {
        /// A value of any [`Kind`]. Each type converts into it.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Value<'a> {
            /// True or false.
            Bool(bool),
            $(#[doc = concat!("An `", stringify!($number), "`.")] $name($number),)*
            /// Text.
            Text(&'a str),
        }

        $(impl From<$number> for Value<'_> {
            fn from(number: $number) -> Self {
                Self::$name(number)
            }
        })*

        /// cbindgen:ignore
        impl Kind {
            /// The bytes that a variable takes, given the capacity that it has if it is text.
            pub const fn size(self, text_capacity: usize) -> usize {
                match self {
                    Self::Bool => 1,
                    $(Self::$name => size_of::<$number>(),)*
                    Self::Text => text_capacity,
                }
            }
        }

        impl<'a> Value<'a> {
            /// Its type.
            pub const fn kind(self) -> Kind {
                match self {
                    Self::Bool(_) => Kind::Bool,
                    $(Self::$name(_) => Kind::$name,)*
                    Self::Text(_) => Kind::Text,
                }
            }

            /// The value of a variable, from exactly its bytes in memory.
            pub fn load(kind: Kind, bytes: &'a [u8]) -> Option<Self> {
                Some(match kind {
                    Kind::Bool => Self::Bool(u8::from_ne_bytes(bytes.try_into().ok()?) != 0),
                    $(Kind::$name => <$number>::from_ne_bytes(bytes.try_into().ok()?).into(),)*
                    Kind::Text => Self::Text(str::from_utf8(bytes).ok()?),
                })
            }

            /// Passes its bytes in memory to `take`.
            pub(crate) fn with_bytes<R>(self, take: impl FnOnce(&[u8]) -> R) -> R {
                let mut room = [0; 8];
                let mut pen = Pen::new(&mut room);
                match self {
                    Self::Bool(truth) => pen.put(&[truth.into()]),
                    $(Self::$name(number) => pen.put(&number.to_ne_bytes()),)*
                    Self::Text(_) => {}
                }
                take(match self {
                    Self::Text(text) => text.as_bytes(),
                    _ => pen.finish().unwrap_or_default(),
                })
            }
        }
    };
}

values!(
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    F32(f32),
    F64(f64)
);

impl From<bool> for Value<'_> {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl Value<'_> {
    /// Room for the text of any value other than [`Value::Text`].
    pub const LONGEST_NUMBER: usize = 25;

    /// Writes it as plain text: `true` or `false`, or the shortest number that reads back the
    /// same, with a dot. A float that is not finite is an [`Error::InvalidArgument`].
    pub fn print(self, room: &mut [u8]) -> Result<&[u8], Error> {
        if !self.is_finite() {
            return Err(Error::InvalidArgument);
        }
        let mut pen = Pen::new(room);
        self.write(&mut pen);
        pen.finish()
    }

    pub(crate) fn is_finite(self) -> bool {
        match self {
            Self::F32(number) => number.is_finite(),
            Self::F64(number) => number.is_finite(),
            _ => true,
        }
    }

    /// The sign and size of an integer.
    fn whole(self) -> Option<(bool, u64)> {
        let signed = |number: i64| (number < 0, number.unsigned_abs());
        Some(match self {
            Self::I8(number) => signed(number.into()),
            Self::I16(number) => signed(number.into()),
            Self::I32(number) => signed(number.into()),
            Self::I64(number) => signed(number),
            Self::U8(number) => (false, number.into()),
            Self::U16(number) => (false, number.into()),
            Self::U32(number) => (false, number.into()),
            Self::U64(number) => (false, number),
            _ => return None,
        })
    }

    /// Whether it is a number that is finite and not negative.
    pub(crate) fn is_deadband(self) -> bool {
        match self {
            Self::F32(number) => number.is_finite() && number.is_sign_positive(),
            Self::F64(number) => number.is_finite() && number.is_sign_positive(),
            _ => matches!(self.whole(), Some((false, _))),
        }
    }

    /// Whether two numbers differ by more than `deadband`. All three are of one kind, and NaN
    /// differs from everything.
    pub(super) fn is_past(self, other: Self, deadband: Self) -> bool {
        // Floats without a sign are in the order of their bits, with NaN last.
        match (self, other, deadband) {
            (Self::F32(a), Self::F32(b), Self::F32(band)) => {
                (a - b).abs().to_bits() > band.to_bits()
            }
            (Self::F64(a), Self::F64(b), Self::F64(band)) => {
                (a - b).abs().to_bits() > band.to_bits()
            }
            _ => match (self.whole(), other.whole(), deadband.whole()) {
                (Some(a), Some(b), Some((_, band))) if a.0 == b.0 => a.1.abs_diff(b.1) > band,
                (Some(a), Some(b), Some((_, band))) => a.1.saturating_add(b.1) > band,
                _ => true,
            },
        }
    }

    fn write(self, pen: &mut Pen<'_>) {
        match self {
            #[cfg(not(any(target_os = "none", feature = "small")))]
            _ if quick::write(pen, self) => {}
            Self::Bool(truth) => pen.put(if truth { b"true" } else { b"false" }),
            Self::F32(number) => Float::SINGLE.write(pen, number.to_bits().into()),
            Self::F64(number) => Float::DOUBLE.write(pen, number.to_bits()),
            Self::Text(text) => pen.put(text.as_bytes()),
            _ => {
                let (is_negative, magnitude) = self.whole().unwrap_or_default();
                write_whole(pen, is_negative, magnitude);
            }
        }
    }
}

/// Like [`Value::print`], for a caller that has no floats.
pub(crate) fn print_whole(room: &mut [u8], number: u64) -> Result<&[u8], Error> {
    let mut pen = Pen::new(room);
    write_whole(&mut pen, false, number);
    pen.finish()
}

/// Writes what fits, and counts on past the end.
struct Pen<'a> {
    room: &'a mut [u8],
    len: usize,
}

impl<'a> Pen<'a> {
    fn new(room: &'a mut [u8]) -> Self {
        Self { room, len: 0 }
    }

    #[inline(never)]
    fn put(&mut self, bytes: &[u8]) {
        copy_to(self.room.get_mut(self.len..).unwrap_or_default(), bytes);
        self.len = self.len.saturating_add(bytes.len());
    }

    fn reverse_from(&mut self, start: usize) {
        reverse(self.room.get_mut(start..self.len).unwrap_or_default());
    }

    fn finish(self) -> Result<&'a [u8], Error> {
        self.room.get(..self.len).ok_or(Error::TooLarge)
    }
}

/// The slice's own method keeps a panic path when it is built for size.
#[inline(never)]
fn reverse(mut bytes: &mut [u8]) {
    while let [first, middle @ .., last] = bytes {
        core::mem::swap(first, last);
        bytes = middle;
    }
}
