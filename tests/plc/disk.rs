//! A disk under a spool's file, which a test makes fail or hang.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex};

use rungmq::app::spool::{Geometry, Medium, MediumError, SpoolConfig, SpoolFile, Threaded};

#[derive(Clone, Copy, PartialEq)]
pub enum Health {
    Sound,
    Failing,
    Hung,
}

pub struct Disk {
    health: Mutex<Health>,
    has_changed: Condvar,
    is_awaited: AtomicBool,
}

impl Disk {
    pub const fn new() -> Self {
        let (health, is_awaited) = (Mutex::new(Health::Sound), AtomicBool::new(false));
        Self { health, has_changed: Condvar::new(), is_awaited }
    }

    /// For `Controller::set_drive`.
    pub fn drive(&'static self, file: SpoolFile, config: &SpoolConfig) -> io::Result<Threaded> {
        Threaded::spawn(OnDisk(self, file), config)
    }

    pub fn set(&self, health: Health) {
        *self.health.lock().unwrap() = health;
        self.has_changed.notify_all();
    }

    /// Whether an operation has begun.
    pub fn is_awaited(&self) -> bool {
        self.is_awaited.load(Ordering::Relaxed)
    }

    fn answer(&self) -> Result<(), MediumError> {
        self.is_awaited.store(true, Ordering::Relaxed);
        let health = self.health.lock().unwrap();
        match *self.has_changed.wait_while(health, |it| *it == Health::Hung).unwrap() {
            Health::Sound => Ok(()),
            _ => Err(MediumError::Failed),
        }
    }
}

struct OnDisk(&'static Disk, SpoolFile);

impl Medium for OnDisk {
    fn geometry(&self) -> Geometry {
        self.1.geometry()
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError> {
        self.0.answer().and_then(|()| self.1.read(address, bytes))
    }

    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError> {
        self.0.answer().and_then(|()| self.1.program(address, bytes))
    }

    fn erase(&mut self, address: u32) -> Result<(), MediumError> {
        self.0.answer().and_then(|()| self.1.erase(address))
    }

    fn sync(&mut self) -> Result<(), MediumError> {
        self.0.answer().and_then(|()| self.1.sync())
    }
}
