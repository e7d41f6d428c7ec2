//! Arrays: packed numbers, bits after their count, or text that ends in NUL.

use super::super::Flaw;
use super::{DataType, Datum};
use crate::Error;
use crate::protocol::wire::copy_to;

/// The bytes in which a BooleanArray counts its bits.
const COUNT: usize = 4;

fn bits(bytes: &[u8]) -> Option<(u32, &[u8])> {
    bytes.split_first_chunk::<COUNT>().map(|(count, bits)| (u32::from_le_bytes(*count), bits))
}

/// Checks that an array is whole. Any other value passes.
pub fn check(datum: &Datum<'_>) -> Result<(), Flaw> {
    let Some((element, bytes)) = datum.data_type.element().zip(datum.bytes()) else {
        return Ok(());
    };
    let is_whole = match element {
        DataType::Boolean => bits(bytes).is_some_and(|(count, bits)| {
            usize::try_from(count.div_ceil(8)).is_ok_and(|len| len <= bits.len())
        }),
        DataType::String => {
            bytes.last().is_none_or(|&last| last == 0) && str::from_utf8(bytes).is_ok()
        }
        _ => bytes.len() & element.width().wrapping_sub(1) == 0,
    };
    if is_whole { Ok(()) } else { Err(Flaw::Malformed) }
}

pub fn elements(element: DataType, mut bytes: &[u8]) -> impl Iterator<Item = Datum<'_>> {
    let mut places = 0..bits(bytes).map_or(0, |(count, _)| count);
    core::iter::from_fn(move || match element {
        DataType::Boolean => {
            let place = places.next()?;
            let byte = bytes.get(COUNT + (place / 8) as usize)?;
            Some((byte << (place % 8) >= 0x80).into())
        }
        DataType::String => {
            let text = bytes.split_off(..bytes.iter().position(|&byte| byte == 0)?)?;
            bytes.split_off_first().map(|_| Datum::load(element, text))
        }
        _ => {
            let number = bytes.split_off(..element.width())?.iter().rev();
            Some(Datum::of_bits(element, number.fold(0, |sum, &byte| sum << 8 | u64::from(byte))))
        }
    })
}

/// Writes an array.
#[derive(Debug)]
pub struct ArrayWriter<'a> {
    room: &'a mut [u8],
    element: DataType,
    len: usize,
    count: u32,
}

impl<'a> ArrayWriter<'a> {
    /// Starts an empty array of an array type.
    pub fn new(room: &'a mut [u8], data_type: DataType) -> Result<Self, Error> {
        let element = data_type.element().ok_or(Error::WrongType)?;
        let len = if element == DataType::Boolean { COUNT } else { 0 };
        room.get_mut(..len).ok_or(Error::TooLarge)?.fill(0);
        Ok(Self { room, element, len, count: 0 })
    }

    /// Adds an element. Text may not hold a NUL. A refusal changes nothing.
    #[inline]
    pub fn push<'v>(&mut self, element: impl Into<Datum<'v>>) -> Result<&mut Self, Error> {
        let datum = element.into().cast(self.element).map_err(|_| Error::WrongType)?;
        if datum.is_null() || datum.bytes.contains(&0) {
            return Err(Error::WrongType);
        }
        self.put(&datum).ok_or(Error::TooLarge)?;
        Ok(self)
    }

    fn put(&mut self, datum: &Datum<'_>) -> Option<()> {
        let (count, tail) = (self.count.checked_add(1)?, self.room.get_mut(self.len..)?);
        self.len += match self.element {
            DataType::Boolean => {
                let (place, is_new) = (self.count % 8, self.count.is_multiple_of(8));
                let byte = self.room.get_mut(COUNT + (self.count / 8) as usize)?;
                *byte = if is_new { 0 } else { *byte } | (datum.number as u8) << (7 - place);
                copy_to(self.room, &count.to_le_bytes());
                is_new.into()
            }
            DataType::String => {
                copy_to(copy_to(tail, datum.bytes)?, &[0])?;
                datum.bytes.len() + 1
            }
            element => {
                copy_to(tail, datum.number.to_le_bytes().get(..element.width())?)?;
                element.width()
            }
        };
        self.count = count;
        Some(())
    }

    /// The array.
    pub fn finish(self) -> Datum<'a> {
        let data_type = self.element.array().unwrap_or(DataType::Bytes);
        Datum::load(data_type, self.room.get(..self.len).unwrap_or_default())
    }
}
