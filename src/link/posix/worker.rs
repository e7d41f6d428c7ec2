//! The worker thread, which takes one link at a time through whatever is slow.

use std::boxed::Box;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::vec;

use super::bell::MESSAGE;
use super::channel::{Order, Report, WorkerEnd};
use super::dial::dial;
use super::failure::Failure;
use super::lookup::{Lookups, Resolver, system_resolver};
use super::os::UNWATCHED;
use super::socket::Socket;
use super::target::Target;
use crate::link::Stage;

/// What becomes of a connected socket, up to the link's last report. It is chosen by reference,
/// so that a program without TLS links none of it.
pub type Carrier = Box<dyn Fn(Socket, &Target, &mut WorkerEnd) -> Result<Report, Failure> + Send>;

/// What needs the heap and a lock, and so is out of bounds for every `Transport` method.
#[derive(Default)]
pub struct Notes(Mutex<Entries>);

#[derive(Default)]
pub struct Entries {
    pub resolver: Option<Resolver>,
    pub last_failure: Option<Failure>,
}

impl Notes {
    pub fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Worker {
    pub end: WorkerEnd,
    pub lookups: Lookups,
    pub carrier: Carrier,
    pub notes: Arc<Notes>,
}

impl Worker {
    /// Works until told to quit, and gives back the look-ups that may still be running.
    pub fn run(mut self) -> Lookups {
        loop {
            match self.end.receive() {
                Some(Order::Open(target)) => {
                    let report = self.serve(target).unwrap_or_else(|failure| self.note(failure));
                    self.end.send(report);
                }
                // These are for a link that has ended.
                Some(Order::Shutdown | Order::Close) => {}
                Some(Order::Release(socket)) => drop(socket),
                Some(Order::Quit) => return self.lookups,
                None => self.end.sleep(MESSAGE, &mut [UNWATCHED], Duration::MAX),
            }
        }
    }

    fn serve(&mut self, target: Target) -> Result<Report, Failure> {
        self.end.discard_input();
        let addresses = match target.address() {
            Some(address) => Some(vec![address]),
            None => {
                let resolver = self.notes.lock().resolver.clone().unwrap_or_else(system_resolver);
                self.lookups.resolve(resolver, target, &self.end)?
            }
        };
        let Some(addresses) = addresses else { return Ok(Report::Dropped) };
        self.end.send(Report::Reached(Stage::Connecting));
        let Some(socket) = dial(&addresses, &self.end)? else { return Ok(Report::Dropped) };
        (self.carrier)(socket, &target, &mut self.end)
    }

    fn note(&self, failure: Failure) -> Report {
        let kind = failure.kind();
        self.notes.lock().last_failure = Some(failure);
        Report::Failed(kind)
    }
}
