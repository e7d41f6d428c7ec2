//! Simulated NOR flash that enforces its rules, and can lose power in the middle of an operation:
//! `#[path = "../support/flash.rs"] mod flash;`

#![allow(dead_code, reason = "each test binary uses its own part")]

use rungmq::app::spool::{Geometry, Medium, MediumError, Spool};

/// What a cut leaves of the operation that it interrupts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tear {
    Nothing,
    /// Its first words, and some bits of the next.
    Front,
    /// Some bits of each word.
    Bits,
    /// Whole words here and there, and others that read as zeros.
    Words,
    /// All of it, though nobody is told.
    Everything,
}

pub const TEARS: [Tear; 5] =
    [Tear::Nothing, Tear::Front, Tear::Bits, Tear::Words, Tear::Everything];

#[derive(Clone)]
pub struct Flash {
    pub geometry: Geometry,
    pub bytes: Vec<u8>,
    /// The words that may not be programmed until their sector has been erased.
    is_spent: Vec<bool>,
    /// How often each sector has been erased.
    pub erases: Vec<u32>,
    /// Programs and erases so far, which is what [`cut_at`](Self::cut_at) counts.
    pub changes: u64,
    pub reads: u64,
    pub syncs: u64,
    pub bytes_read: u64,
    pub bytes_programmed: u64,
    /// Sectors that can be neither erased nor programmed.
    pub worn_out: Vec<u32>,
    /// While it is off, every operation fails.
    pub is_off: bool,
    cut: Option<(u64, Tear)>,
    random: fastrand::Rng,
}

impl Flash {
    /// An erased chip.
    pub fn new(sectors: u32, sector_bytes: u32, word_bytes: u16) -> Self {
        let len = sectors as usize * sector_bytes as usize;
        Self {
            geometry: Geometry { sectors, sector_bytes, word_bytes },
            bytes: vec![0xFF; len],
            is_spent: vec![false; len / usize::from(word_bytes.max(1))],
            erases: vec![0; sectors as usize],
            changes: 0,
            reads: 0,
            syncs: 0,
            bytes_read: 0,
            bytes_programmed: 0,
            worn_out: Vec::new(),
            is_off: false,
            cut: None,
            random: fastrand::Rng::with_seed(0),
        }
    }

    /// Has the power fail during a program or erase: the next is 0.
    pub fn cut_at(&mut self, change: u64, tear: Tear) {
        self.random.seed(self.changes << 32 | change);
        self.cut = Some((self.changes + change, tear));
    }

    /// Brings the power back, and forgets a cut that has not come.
    pub fn power_on(&mut self) {
        (self.is_off, self.cut) = (false, None);
    }

    /// Lets each word that reads as erased be programmed, whatever was done to it.
    pub fn forget_spent_words(&mut self) {
        self.is_spent.fill(false);
    }

    /// Services a spool until it has nothing more to do at this time.
    pub fn settle(&mut self, spool: &mut Spool<'_>, now_ms: u32) {
        let has_settled = (0..1_000_000).any(|_| !spool.service(self, now_ms).has_more());
        assert!(has_settled, "the spool never rests");
    }

    fn word(&self) -> usize {
        self.geometry.word_bytes.into()
    }

    fn check(&self, address: u32, len: usize) -> Result<usize, MediumError> {
        let (start, sector) = (address as usize, self.geometry.sector_bytes as usize);
        assert!(len > 0 && start + len <= self.bytes.len(), "{len} bytes at {start} are outside");
        assert!(start % sector + len <= sector, "{len} bytes at {start} cross a sector's end");
        let is_aligned = start.is_multiple_of(self.word()) && len.is_multiple_of(self.word());
        assert!(is_aligned, "{len} bytes at {start} are not whole words");
        if self.is_off { Err(MediumError::Failed) } else { Ok(start) }
    }

    /// Takes some words to their new bytes, or part of the way if this is when the power fails.
    fn change(&mut self, start: usize, new: &[u8], is_erase: bool) -> Result<(), MediumError> {
        if self.worn_out.contains(&(start as u32 / self.geometry.sector_bytes)) {
            return Err(MediumError::Failed);
        }
        let tear = self.cut.take_if(|(at, _)| *at == self.changes).map(|(_, tear)| tear);
        (self.changes, self.is_off) = (self.changes + 1, tear.is_some());
        let (word, range) = (self.word(), start..start + new.len());
        let words = range.start / word..range.end / word;
        let Some(tear) = tear.filter(|&tear| tear != Tear::Everything) else {
            self.bytes[range].copy_from_slice(new);
            self.is_spent[words].fill(!is_erase);
            return if self.is_off { Err(MediumError::Failed) } else { Ok(()) };
        };
        let (before, front) =
            (self.bytes[range.clone()].to_vec(), self.random.usize(..words.len()));
        let pairs = self.bytes[range.clone()].chunks_mut(word).zip(new.chunks(word));
        for (number, (old, new)) in pairs.enumerate() {
            let choice = self.random.u8(..4);
            for (old, &new) in old.iter_mut().zip(new) {
                let some_bits = *old ^ (*old ^ new) & self.random.u8(..);
                *old = match tear {
                    Tear::Front if number < front => new,
                    Tear::Front if number == front => some_bits,
                    Tear::Bits => some_bits,
                    Tear::Words if choice == 0 => 0,
                    Tear::Words if choice == 1 => new,
                    _ => *old,
                };
            }
        }
        // A program that has left no trace at all cannot be told from one that never began.
        if is_erase || self.bytes[range] != before {
            self.is_spent[words].fill(true);
        }
        Err(MediumError::Failed)
    }
}

impl Medium for Flash {
    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError> {
        let start = self.check(address, bytes.len())?;
        bytes.copy_from_slice(&self.bytes[start..][..bytes.len()]);
        (self.reads, self.bytes_read) = (self.reads + 1, self.bytes_read + bytes.len() as u64);
        Ok(())
    }

    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError> {
        let start = self.check(address, bytes.len())?;
        let is_spent = &self.is_spent[start / self.word()..][..bytes.len() / self.word()];
        assert!(!is_spent.contains(&true), "a word from {start} on is programmed twice");
        let is_erased = self.bytes[start..][..bytes.len()].iter().all(|&byte| byte == 0xFF);
        assert!(is_erased, "the bytes from {start} on are not erased");
        self.bytes_programmed += bytes.len() as u64;
        self.change(start, bytes, false)
    }

    fn erase(&mut self, address: u32) -> Result<(), MediumError> {
        let len = self.geometry.sector_bytes as usize;
        let start = self.check(address, len)?;
        self.erases[start / len] += 1;
        self.change(start, &vec![0xFF; len], true)
    }

    fn sync(&mut self) -> Result<(), MediumError> {
        self.syncs += 1;
        if self.is_off { Err(MediumError::Failed) } else { Ok(()) }
    }
}
