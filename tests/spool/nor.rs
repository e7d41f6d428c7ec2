//! The medium on `embedded-storage` flash.

use std::ops::Range;

use embedded_storage::nor_flash::{self, ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use rungmq::Error;
use rungmq::app::spool::{Medium, Nor, Spool};

use crate::flash::Flash;
use crate::rig::{SMALL, read_back, record, serials, spool};

/// Sixteen blocks of 384 bytes, read in units of `R` and written in units of `W`.
struct Chip<const R: usize, const W: usize> {
    flash: Flash,
    /// Words whose ECC fails until their next erase.
    unreadable: Range<u32>,
    /// A byte that a write leaves as it is, without a word.
    stuck: Option<usize>,
}

impl<const R: usize, const W: usize> Chip<R, W> {
    fn new() -> Self {
        Self { flash: Flash::new(16, 384, 1), unreadable: 0..0, stuck: None }
    }
}

impl<const R: usize, const W: usize> ErrorType for Chip<R, W> {
    type Error = NorFlashErrorKind;
}

impl<const R: usize, const W: usize> ReadNorFlash for Chip<R, W> {
    const READ_SIZE: usize = R;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        nor_flash::check_read(self, offset, bytes.len()).unwrap();
        let is_hit =
            offset < self.unreadable.end && self.unreadable.start < offset + bytes.len() as u32;
        bytes.copy_from_slice(&self.flash.bytes[offset as usize..][..bytes.len()]);
        if is_hit || self.flash.is_off { Err(NorFlashErrorKind::Other) } else { Ok(()) }
    }

    fn capacity(&self) -> usize {
        self.flash.bytes.len()
    }
}

impl<const R: usize, const W: usize> NorFlash for Chip<R, W> {
    const WRITE_SIZE: usize = W;
    const ERASE_SIZE: usize = 384;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        nor_flash::check_erase(self, from, to).unwrap();
        (from..to).step_by(384).for_each(|block| self.flash.erase(block).unwrap());
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        nor_flash::check_write(self, offset, bytes.len()).unwrap();
        for (address, word) in (offset..).step_by(W).zip(bytes.chunks(W)) {
            self.flash.program(address, word).unwrap();
        }
        self.stuck.inspect(|&stuck| self.flash.bytes[stuck] = 0xFF);
        Ok(())
    }
}

fn store(medium: &mut dyn Medium, count: u64) -> Spool<'static> {
    let mut spool = spool(&SMALL);
    spool.open(medium, 0).unwrap();
    let mut now = 0;
    for _ in 0..count {
        spool.push(&[&record(spool.next_serial().0)]).unwrap();
        spool.flush();
        while spool.status().stored < spool.next_serial() {
            now += spool.service(medium, now).0;
        }
    }
    spool
}

fn keeps_to_its_range<const R: usize, const W: usize>() {
    let mut medium = Nor::with_sectors(Chip::<R, W>::new(), 768..5376, 768).unwrap();
    store(&mut medium, 30);
    assert_eq!(read_back(&mut medium, &SMALL), serials(0..30));
    let bytes = medium.into_inner().flash.bytes;
    assert!(bytes[..768].iter().chain(&bytes[5376..]).all(|&byte| byte == 0xFF));
}

#[test]
fn any_sizes_of_read_and_write_will_do() {
    keeps_to_its_range::<1, 1>();
    keeps_to_its_range::<1, 32>();
    keeps_to_its_range::<16, 2>();
    keeps_to_its_range::<4, 6>();
}

#[test]
fn a_range_must_be_whole_sectors_of_the_chip() {
    for (range, sector) in
        [(1..769, 384), (0..1000, 384), (0..6528, 384), (0..1024, 512), (0..768, 0)]
    {
        let refusal = Nor::with_sectors(Chip::<1, 1>::new(), range, sector).err();
        assert_eq!(refusal, Some(Error::InvalidArgument));
    }
}

#[test]
fn a_write_that_does_not_read_back_is_done_again_elsewhere() {
    let chip = Chip::<1, 4> { stuck: Some(48), ..Chip::new() };
    let mut medium = Nor::new(chip, 0..6144).unwrap();
    assert_eq!(store(&mut medium, 5).status().medium_errors, 1);
    assert_eq!(read_back(&mut medium, &SMALL), serials(0..5));
}

#[test]
fn an_ecc_error_costs_its_own_frame_and_a_dead_chip_costs_nothing() {
    let mut medium = Nor::new(Chip::<1, 8>::new(), 0..6144).unwrap();
    store(&mut medium, 20);
    let mut chip = Chip { unreadable: 96..104, ..medium.into_inner() };
    chip.flash.is_off = true;
    let mut medium = Nor::new(chip, 0..6144).unwrap();
    assert!(medium.read(0, &mut [0; 64]).is_err());
    let mut chip = medium.into_inner();
    chip.flash.power_on();
    assert_eq!(
        read_back(&mut Nor::new(chip, 0..6144).unwrap(), &SMALL),
        [vec![0], serials(2..20)].concat()
    );
}
