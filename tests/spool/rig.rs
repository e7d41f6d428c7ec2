//! A spool on simulated flash, with records that say which they are.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::thread;
use std::time::{Duration, Instant};

use rungmq::Error;
use rungmq::app::spool::{Medium, Serial, Spool, SpoolConfig, SpoolStatus};

use crate::flash::Flash;

/// Just before the clock wraps.
pub const START_MS: u32 = u32::MAX - 2500;

pub const SMALL: SpoolConfig =
    SpoolConfig { frame_bytes: 128, stage_bytes: 256, ..SpoolConfig::DEFAULT };

/// The record with this serial: up to 60 bytes, some of which look erased or like a frame's length.
pub fn record(serial: u64) -> Vec<u8> {
    let filler = [[0xFF; 4], [20, 0, 0, 0], [serial as u8; 4]][serial as usize % 3];
    let mut bytes = (serial as u32).to_be_bytes().to_vec();
    bytes.extend(filler.iter().cycle().take(serial as usize * 37 % 57));
    bytes
}

pub fn block(config: &SpoolConfig) -> Vec<MaybeUninit<u8>> {
    vec![MaybeUninit::uninit(); Spool::memory_size(config)]
}

pub fn spool(config: &SpoolConfig) -> Spool<'static> {
    Spool::new(block(config).leak(), config).unwrap()
}

pub struct Rig {
    pub spool: Spool<'static>,
    pub flash: Flash,
    pub config: SpoolConfig,
    pub now: u32,
}

impl Rig {
    /// Eight sectors of 512 bytes.
    pub fn new() -> Self {
        Self::on(Flash::new(8, 512, 4), SMALL)
    }

    pub fn on(flash: Flash, config: SpoolConfig) -> Self {
        let mut rig = Self { spool: spool(&config), flash, config, now: START_MS };
        rig.settle();
        rig
    }

    pub fn reset(&mut self) {
        self.spool = spool(&self.config);
        self.flash.power_on();
        self.settle();
    }

    pub fn settle(&mut self) {
        self.flash.settle(&mut self.spool, self.now);
    }

    pub fn wait(&mut self, ms: u32) {
        for _ in 0..ms / 50 {
            self.settle();
            self.now = self.now.wrapping_add(50);
        }
        self.settle();
    }

    pub fn flush(&mut self) {
        self.spool.flush();
        self.settle();
    }

    pub fn status(&self) -> SpoolStatus {
        self.spool.status()
    }

    pub fn try_push(&mut self) -> Result<Serial, Error> {
        let record = record(self.spool.next_serial().0);
        let result = self.spool.push(&[&record]).or_else(|error| {
            self.settle();
            if error == Error::QueueFull { self.spool.push(&[&record]) } else { Err(error) }
        });
        self.settle();
        result
    }

    /// Pushes some records, and sees them stored.
    pub fn store(&mut self, count: u64) {
        for _ in 0..count {
            self.try_push().unwrap();
        }
        self.flush();
    }

    /// Reads all that is unread, checks each record, and returns the serials.
    pub fn read(&mut self) -> Vec<u64> {
        let mut serials = Vec::new();
        loop {
            if self.spool.peek().is_none() {
                self.settle();
            }
            let Some((Serial(serial), bytes)) = self.spool.peek() else { break };
            assert_eq!(bytes, record(serial), "record {serial}");
            serials.push(serial);
            self.spool.advance();
        }
        assert_eq!(self.spool.unread(), self.spool.next_serial());
        serials
    }
}

pub fn serials(range: Range<u64>) -> Vec<u64> {
    range.collect()
}

/// Services a spool on any medium, in real time, until something holds.
pub fn until(
    spool: &mut Spool<'_>,
    medium: &mut dyn Medium,
    is_there: impl Fn(&Spool<'_>) -> bool,
) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_there(spool) {
        assert!(Instant::now() < deadline, "{:?}", spool.status());
        if !spool.service(medium, 0).has_more() {
            thread::sleep(Duration::from_micros(100));
        }
    }
}

/// Opens a spool on any medium, checks each record, and returns the serials.
pub fn read_back(medium: &mut dyn Medium, config: &SpoolConfig) -> Vec<u64> {
    let (mut spool, mut serials) = (spool(config), Vec::new());
    until(&mut spool, medium, |spool| spool.is_open());
    while spool.unread() < spool.next_serial() {
        until(&mut spool, medium, |spool| spool.peek().is_some());
        let (Serial(serial), bytes) = spool.peek().unwrap();
        assert_eq!(bytes, record(serial));
        serials.push(serial);
        spool.advance();
    }
    serials
}
