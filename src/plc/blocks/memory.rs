//! What a block keeps in its own instance, and so for as long as the program has it.

use crate::plc::pins::Pins;
use crate::plc::pins::table::every::{MEMORY_0, MEMORY_1};

/// Its fields are in the order in which they are packed.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Memory {
    /// The generation of the form that it holds, and that form's slot, from 1.
    pub generation: u32,
    pub slot: u16,
    flags: u16,
    pub called_at: u32,
    /// Its last ERROR_ID.
    pub error: u16,
}

#[derive(Clone, Copy)]
pub enum Flag {
    /// Its EXECUTE or TRIGGER was TRUE in the last call.
    WasHigh = 1,
    /// It has seen an edge, or an ACK, that its form does not show yet.
    OwesEdge = 2,
    Busy = 4,
    Done = 8,
    /// Its outputs have been set since the PLC started.
    HasRun = 16,
    /// The gap before its last call was a long one.
    WasSlow = 32,
}

impl Memory {
    /// Memory from another run, which a RETAIN may have kept, counts as none.
    #[inline(always)]
    pub fn load(pins: &impl Pins, run: u16, now_ms: u32) -> Self {
        let (low, high) = (pins.number(MEMORY_0), pins.number(MEMORY_1));
        if (high >> 48) as u16 != run {
            core::hint::cold_path();
            return Self { called_at: now_ms, ..Self::default() };
        }
        Self {
            generation: low as u32,
            slot: (low >> 32) as u16,
            flags: (low >> 48) as u16,
            called_at: high as u32,
            error: (high >> 32) as u16,
        }
    }

    #[inline(always)]
    pub fn store(self, pins: &impl Pins, run: u16) {
        let pack = |low: u32, middle: u16, high: u16| {
            u64::from(low) | u64::from(middle) << 32 | u64::from(high) << 48
        };
        pins.set_number(MEMORY_0, pack(self.generation, self.slot, self.flags));
        pins.set_number(MEMORY_1, pack(self.called_at, self.error, run));
    }

    #[inline]
    pub fn has(self, flag: Flag) -> bool {
        self.flags & flag as u16 != 0
    }

    /// Gives what the flag was.
    #[inline]
    pub fn replace(&mut self, flag: Flag, is_set: bool) -> bool {
        let was_set = self.has(flag);
        self.flags = self.flags & !(flag as u16) | if is_set { flag as u16 } else { 0 };
        was_set
    }

    /// Whether an input has risen since the last call.
    #[inline]
    pub fn rises(&mut self, level: bool) -> bool {
        !self.replace(Flag::WasHigh, level) && level
    }

    /// Keeps an edge until [`take_edge`](Self::take_edge), since the form may be held in this call.
    #[inline]
    pub fn keep_edge(&mut self, is_edge: bool) {
        self.flags |= if is_edge { Flag::OwesEdge as u16 } else { 0 };
    }

    #[inline]
    pub fn take_edge(&mut self) -> bool {
        self.replace(Flag::OwesEdge, false)
    }
}
