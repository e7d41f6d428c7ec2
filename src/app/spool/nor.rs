//! A medium on `embedded-storage` NOR flash.

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;

use super::medium::read_around_damage;
use super::{Geometry, Medium, MediumError};
use crate::Error;

/// A range of NOR flash. What it programs it reads back, so a worn word is noticed while its
/// records are still in RAM.
#[derive(Debug)]
pub struct Nor<F> {
    flash: F,
    start: u32,
    geometry: Geometry,
}

impl<F: NorFlash> Nor<F> {
    /// The least that can be both read and written.
    const WORD: usize = {
        let mut word = F::WRITE_SIZE;
        while !word.is_multiple_of(F::READ_SIZE) {
            word += F::WRITE_SIZE;
        }
        assert!(word <= 0xFFFF && F::READ_SIZE <= 1024, "the flash's words are too large");
        word
    };

    /// Takes a range of whole erase blocks, each of which is a sector.
    pub fn new(flash: F, range: Range<u32>) -> Result<Self, Error> {
        Self::with_sectors(flash, range, F::ERASE_SIZE as u32)
    }

    /// The same, with several blocks to a sector. No record is larger than a sector, and opening
    /// reads the start of each.
    pub fn with_sectors(flash: F, range: Range<u32>, sector_bytes: u32) -> Result<Self, Error> {
        let (block, bytes) = (F::ERASE_SIZE as u32, range.end.saturating_sub(range.start));
        let sectors = bytes.checked_div(sector_bytes).ok_or(Error::InvalidArgument)?;
        if !(range.start.is_multiple_of(block) && sector_bytes.is_multiple_of(block))
            || sectors * sector_bytes != bytes
            || u64::from(range.end) > flash.capacity() as u64
        {
            return Err(Error::InvalidArgument);
        }
        let geometry = Geometry { sectors, sector_bytes, word_bytes: Self::WORD as u16 };
        Ok(Self { flash, start: range.start, geometry })
    }

    /// Gives the flash back.
    pub fn into_inner(self) -> F {
        self.flash
    }

    fn holds<const N: usize>(&mut self, mut address: u32, mut bytes: &[u8]) -> Option<()> {
        let mut buffer = [0; N];
        while !bytes.is_empty() {
            let piece = bytes.split_off(..bytes.len().min(N - N % F::READ_SIZE))?;
            let copy = buffer.get_mut(..piece.len())?;
            (self.flash.read(address, copy).is_ok() && copy == piece).then_some(())?;
            address = address.wrapping_add(piece.len() as u32);
        }
        Some(())
    }
}

impl<F: NorFlash> Medium for Nor<F> {
    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError> {
        let read = |address, bytes: &mut [u8]| self.flash.read(self.start + address, bytes).is_ok();
        read_around_damage((address, bytes), (self.geometry, Self::WORD as u32), read)
            .ok_or(MediumError::Failed)
    }

    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError> {
        let address = self.start + address;
        self.flash.write(address, bytes).map_err(|_| MediumError::Failed)?;
        let is_there = match F::READ_SIZE {
            ..=64 => self.holds::<64>(address, bytes),
            _ => self.holds::<1024>(address, bytes),
        };
        is_there.ok_or(MediumError::Failed)
    }

    fn erase(&mut self, address: u32) -> Result<(), MediumError> {
        let from = self.start + address;
        self.flash.erase(from, from + self.geometry.sector_bytes).map_err(|_| MediumError::Failed)
    }
}
