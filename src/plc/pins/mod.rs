//! How a block and the program's glue exchange pins.
//!
//! [`table`], [`sparkplug`] and [`services`] describe every block, once. The behaviours take their pin
//! numbers from them, and the OpenPLC package is generated from [`BLOCKS`].

mod access;
mod datum;
pub mod services;
pub mod sparkplug;
pub mod table;

pub use self::access::{In, Out, Text, Variant};
pub use self::datum::{Datum, Time};
use crate::app::Kind;

/// Every block.
pub const BLOCKS: &[Block] =
    &join::<_, { OF_CONNECTIONS.len() + services::BLOCKS.len() }>(OF_CONNECTIONS, services::BLOCKS);

const OF_CONNECTIONS: &[Block] =
    &join::<_, { table::BLOCKS.len() + sparkplug::BLOCKS.len() }>(table::BLOCKS, sparkplug::BLOCKS);

/// The most bytes that a STRING has, in any PLC that the glue serves.
pub const LONGEST_STRING: usize = 254;
/// What a STRING holds in OpenPLC v3.
pub const SHORTEST_STRING: usize = 126;

/// The pins of one call, by their place in [`Block::pins`]. An output that is not set keeps its
/// value.
pub trait Pins {
    /// An input. An integer is sign-extended, a float is its bits, and a TIME is in nanoseconds.
    fn number(&self, pin: u8) -> u64;
    /// The bytes of a STRING input.
    fn text(&self, pin: u8) -> &[u8];
    /// Sets an output, to a number as above.
    fn set_number(&self, pin: u8, number: u64);
    /// The most bytes that a STRING output holds.
    fn capacity(&self, pin: u8) -> usize;
    /// Sets a STRING output, to text within its capacity. It is set at most once in a call.
    fn set_text(&self, pin: u8, text: &[u8]);
}

/// A data type of IEC 61131-3.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, clippy::upper_case_acronyms, reason = "these are the standard's names")]
pub enum Type {
    BOOL = 1,
    INT,
    DINT,
    REAL,
    LREAL,
    STRING,
    /// The type in the block's name.
    X,
    BYTE,
    WORD,
    USINT,
    UINT,
    ULINT,
    TIME,
}

impl Type {
    /// The types that [`X`](Self::X) stands for.
    pub const VARIANTS: [Self; 6] =
        [Self::BOOL, Self::INT, Self::DINT, Self::REAL, Self::LREAL, Self::STRING];
}

/// Who writes a pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The program.
    Input,
    /// The block.
    Output,
    /// The block, which reads it again at its next call. It is a local variable, and starts at 0.
    Memory,
}

/// One pin of a block.
#[derive(Clone, Copy, Debug)]
pub struct Pin {
    /// Its name.
    pub name: &'static str,
    /// Who writes it.
    pub direction: Direction,
    /// Its type.
    pub data_type: Type,
    /// Its value while it is not wired, in Structured Text; if that is not its type's own zero.
    pub initial: Option<&'static str>,
    /// What it does. It starts with a blank.
    pub description: &'static str,
}

/// A block, or a family of them whose names end in `_x`.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// Its name.
    pub name: &'static str,
    /// What it does. It starts with a blank.
    pub description: &'static str,
    /// Its pins: the common ones, then its inputs, then its outputs.
    pub pins: &'static [Pin],
    /// How many are common: those that all blocks have, and CLIENT if it has that.
    pub common: usize,
}

impl Block {
    /// The bits of a signature that hold the [`Type`] of a family's member.
    const VARIANT: u32 = 7;

    /// Whether it is a block of the broker or the bridge, which have no CLIENT and need Linux.
    pub const fn is_service(&self) -> bool {
        self.common < table::every::PINS.len()
    }

    /// Names a block together with its pins, so that glue from another release is never misread.
    /// `variant` says which of a family it is.
    pub const fn signature(&self, variant: Option<Type>) -> u32 {
        let (mut hash, mut pins) = (fnv(0x811C_9DC5, self.name.as_bytes()), self.pins);
        while let [pin, rest @ ..] = pins {
            hash = fnv(hash, pin.name.as_bytes());
            (hash, pins) = (fnv(hash, &[pin.direction as u8, pin.data_type as u8]), rest);
        }
        hash & !Self::VARIANT | if let Some(variant) = variant { variant as u32 } else { 0 }
    }

    /// The signature of the family, and the kind of value of the member.
    #[inline]
    pub(super) fn split_signature(signature: u32) -> (u32, Option<Kind>) {
        let kind = match signature & Self::VARIANT {
            1 => Some(Kind::Bool),
            2 => Some(Kind::I16),
            3 => Some(Kind::I32),
            4 => Some(Kind::F32),
            5 => Some(Kind::F64),
            6 => Some(Kind::Text),
            _ => None,
        };
        (signature & !Self::VARIANT, kind)
    }
}

pub(super) const fn fnv(mut hash: u32, mut bytes: &[u8]) -> u32 {
    while let [byte, rest @ ..] = bytes {
        (hash, bytes) = ((hash ^ *byte as u32).wrapping_mul(0x0100_0193), rest);
    }
    hash
}

/// What the behaviours see of a [`Type`].
#[allow(clippy::upper_case_acronyms, reason = "these are the standard's names")]
mod seen_as {
    pub type BOOL = bool;
    pub type BYTE = u8;
    pub type USINT = u8;
    pub type INT = i16;
    pub type UINT = u16;
    pub type WORD = u16;
    pub type DINT = i32;
    pub type TIME = super::Time;
    pub type STRING = super::Text;
    pub type X = super::Variant;
}

/// Describes the pins of one block, and numbers them from `$first`.
macro_rules! pins {
    ($first:expr; $($(#[doc = $doc:literal])+
        $direction:ident $name:ident: $type:ident $(= $initial:literal)?,)*) => {
        use $crate::plc::pins::{Direction, Pin, Type};

        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Place { $($name),* }

        const OWN: [Pin; [$(Place::$name),*].len()] = [$(Pin {
            name: stringify!($name),
            direction: Direction::$direction,
            data_type: Type::$type,
            initial: [$(Some($initial),)? None][0],
            description: concat!($($doc),+),
        }),*];

        $($crate::plc::pins::pins!(@number $direction $name $type $first + Place::$name as u8);)*
    };
    (@number Input $($rest:tt)+) => { $crate::plc::pins::pins!(@constant In $($rest)+); };
    (@number Output $($rest:tt)+) => { $crate::plc::pins::pins!(@constant Out $($rest)+); };
    (@number Memory $name:ident $type:ident $number:expr) => { pub const $name: u8 = $number; };
    (@constant $wrapper:ident $name:ident $type:ident $number:expr) => {
        pub const $name: $crate::plc::pins::$wrapper<$crate::plc::pins::seen_as::$type> =
            $crate::plc::pins::$wrapper($number, core::marker::PhantomData);
    };
}

/// Makes a module of pin numbers for each block, after the common pins `$first`, and a list of all.
macro_rules! blocks {
    ($first:path; $($(#[doc = $doc:literal])+ $module:ident $name:ident { $($pins:tt)* })*) => {
        $(pub(in crate::plc) mod $module {
            const FIRST: &[Pin] = $first;
            const TOTAL: usize = FIRST.len() + OWN.len();
            const _: () = assert!(TOTAL <= 32, "the C interface has one bit for each pin");

            $crate::plc::pins::pins!(FIRST.len() as u8; $($pins)*);

            pub const BLOCK: $crate::plc::pins::Block = $crate::plc::pins::Block {
                name: stringify!($name),
                description: concat!($($doc),+),
                pins: &$crate::plc::pins::join::<_, TOTAL>(FIRST, &OWN),
                common: FIRST.len(),
            };
            pub const SIGNATURE: u32 = BLOCK.signature(None);
        })*

        pub(super) const BLOCKS: &[$crate::plc::pins::Block] = &[$($module::BLOCK),*];
    };
}

use {blocks, pins};

/// It only ever runs while compiling.
const fn join<T: Copy, const N: usize>(first: &[T], rest: &[T]) -> [T; N] {
    let mut all = [first[0]; N];
    let (head, tail) = all.split_at_mut(first.len());
    head.copy_from_slice(first);
    tail.copy_from_slice(rest);
    all
}
