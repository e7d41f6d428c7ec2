//! A medium on a thread of its own.

use std::boxed::Box;
use std::thread::{self, JoinHandle, Thread};
use std::{io, vec};

use rtrb::{Consumer, Producer, RingBuffer};

use super::{Geometry, Medium, MediumError, SpoolConfig};
use crate::link::posix::spawn;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Read(u32, usize),
    Program(u32, usize),
    Erase(u32),
    Sync,
}

/// The one thing that goes back and forth.
struct Errand {
    operation: Operation,
    buffer: Box<[u8]>,
    result: Result<(), MediumError>,
}

/// Wakes the thread when it is dropped, which is after the queues have been.
struct Waker(Thread);

impl Drop for Waker {
    fn drop(&mut self) {
        self.0.unpark();
    }
}

/// Does a medium's operations on a thread at normal priority, and is [busy](MediumError::Busy)
/// meanwhile. So [`service`](super::Spool::service) neither waits nor allocates.
///
/// To drop it does not wait either: the thread drops the medium after the operation under way.
pub struct Threaded {
    geometry: Geometry,
    idle: Option<Errand>,
    orders: Producer<Errand>,
    reports: Consumer<Errand>,
    waker: Waker,
    thread: JoinHandle<()>,
}

impl Threaded {
    /// Starts the thread, for a spool with this configuration.
    pub fn spawn(medium: impl Medium + Send + 'static, config: &SpoolConfig) -> io::Result<Self> {
        let ((orders, inbox), (outbox, reports)) = (RingBuffer::new(1), RingBuffer::new(1));
        let (geometry, buffer) = (medium.geometry(), vec![1; config.frame_bytes].into());
        let thread = spawn("rungmq-spool", move || work(medium, inbox, outbox))?;
        let idle = Some(Errand { operation: Operation::Sync, buffer, result: Ok(()) });
        Ok(Self { geometry, idle, orders, reports, waker: Waker(thread.thread().clone()), thread })
    }

    /// Waits for the thread to end, and so for a file's lock to be free.
    pub fn close(self) {
        drop((self.orders, self.waker));
        let _ = self.thread.join();
    }

    /// Hands an operation over, or collects it and its buffer.
    fn run(&mut self, operation: Operation, bytes: &[u8]) -> Result<&[u8], MediumError> {
        if let Ok(done) = self.reports.pop() {
            let is_ours = done.operation == operation;
            if is_ours {
                let done = self.idle.insert(done);
                return done.result.map(|()| &*done.buffer);
            }
            self.idle = Some(done);
        }
        if self.orders.is_abandoned() {
            return Err(MediumError::Failed);
        }
        if let Some(errand) = &mut self.idle {
            errand.operation = operation;
            errand.buffer.get_mut(..bytes.len()).ok_or(MediumError::Failed)?.copy_from_slice(bytes);
        }
        if self.idle.take().is_some_and(|errand| self.orders.push(errand).is_ok()) {
            self.waker.0.unpark();
        }
        Err(MediumError::Busy)
    }
}

fn work(mut medium: impl Medium, mut inbox: Consumer<Errand>, mut outbox: Producer<Errand>) {
    while !inbox.is_abandoned() {
        let Ok(mut errand) = inbox.pop() else {
            thread::park();
            continue;
        };
        let buffer = &mut errand.buffer;
        let result = match errand.operation {
            Operation::Read(at, len) => buffer.get_mut(..len).map(|room| medium.read(at, room)),
            Operation::Program(at, len) => buffer.get(..len).map(|bytes| medium.program(at, bytes)),
            Operation::Erase(at) => Some(medium.erase(at)),
            Operation::Sync => Some(medium.sync()),
        };
        errand.result = result.unwrap_or(Err(MediumError::Failed));
        let _ = outbox.push(errand);
    }
}

impl Medium for Threaded {
    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError> {
        let buffer = self.run(Operation::Read(address, bytes.len()), &[])?;
        bytes.copy_from_slice(buffer.get(..bytes.len()).ok_or(MediumError::Failed)?);
        Ok(())
    }

    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError> {
        self.run(Operation::Program(address, bytes.len()), bytes).map(drop)
    }

    fn erase(&mut self, address: u32) -> Result<(), MediumError> {
        self.run(Operation::Erase(address), &[]).map(drop)
    }

    fn sync(&mut self) -> Result<(), MediumError> {
        self.run(Operation::Sync, &[]).map(drop)
    }
}
