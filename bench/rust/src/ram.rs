//! A spool's medium in RAM.

use rungmq::app::spool::{Geometry, Medium, MediumError};

pub struct Ram {
    bytes: Vec<u8>,
    sector_bytes: u32,
}

impl Ram {
    /// 4 MiB, all erased.
    pub fn new(sector_bytes: u32) -> Self {
        Self { bytes: vec![0xFF; 4 << 20], sector_bytes }
    }
}

impl Medium for Ram {
    fn geometry(&self) -> Geometry {
        let sectors = self.bytes.len() as u32 / self.sector_bytes;
        Geometry { sectors, sector_bytes: self.sector_bytes, word_bytes: 4 }
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError> {
        bytes.copy_from_slice(&self.bytes[address as usize..][..bytes.len()]);
        Ok(())
    }

    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError> {
        self.bytes[address as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn erase(&mut self, address: u32) -> Result<(), MediumError> {
        self.bytes[address as usize..][..self.sector_bytes as usize].fill(0xFF);
        Ok(())
    }
}
