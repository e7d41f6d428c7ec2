//! The polling thread's side of a link that the worker has in hand.

use std::io;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use super::bell::{BYTES, Bell, MESSAGE, ROOM};
use super::channel::{Order, PollingEnd, Report, channel};
use super::failure::Failure;
use super::lookup::Lookups;
use super::os::{self, UNWATCHED};
use super::socket::Socket;
use super::target::Target;
use super::worker::{Carrier, Notes, Worker};
use crate::link::Stage;

/// Owns the worker, and tells it to quit when dropped.
pub struct Delegate {
    end: PollingEnd,
    thread: Option<JoinHandle<Lookups>>,
    pub notes: Arc<Notes>,
    /// Whether the worker still owes the last report of a link, ours or an earlier one.
    busy: bool,
    link: Link,
}

#[expect(clippy::large_enum_variant, reason = "a box would allocate on the polling thread")]
enum Link {
    Closed,
    /// The worker has yet to let go of the link before.
    Queued(Target),
    Ordered(Progress),
}

struct Progress {
    stage: Stage,
    last_report: Option<Report>,
    shutting_down: bool,
    awaits_room: bool,
}

impl Delegate {
    pub fn start(bell: Arc<Bell>, ring_bytes: usize, carrier: Carrier) -> io::Result<Self> {
        let worker_bell = Bell::new()?;
        let (end, worker_end) = channel(ring_bytes, bell, worker_bell.clone());
        let notes = Arc::<Notes>::default();
        let lookups = Lookups::new(worker_bell);
        let worker = Worker { end: worker_end, lookups, carrier, notes: notes.clone() };
        let (starting, started) = mpsc::channel::<()>();
        let thread = os::spawn("rungmq-link", move || {
            drop(starting);
            worker.run()
        })?;
        // Until it has started, the thread has our priority and may be mapping memory.
        let _ = started.recv();
        Ok(Self { end, thread: Some(thread), notes, busy: false, link: Link::Closed })
    }

    pub fn open(&mut self, target: Target) {
        self.link = Link::Queued(target);
        self.catch_up();
    }

    pub fn poll_open(&mut self) -> Result<Stage, Failure> {
        self.catch_up();
        match &self.link {
            Link::Closed => Err(Failure::END_OF_STREAM),
            Link::Queued(target) => Ok(first_stage(target)),
            // A link that opened and has ended since may still have bytes to give.
            Link::Ordered(Progress { stage: Stage::Open, .. }) => Ok(Stage::Open),
            Link::Ordered(progress) => progress.check().map(|()| progress.stage),
        }
    }

    /// The socket of a plain link, once the worker has connected it.
    pub fn take_socket(&mut self) -> Option<Socket> {
        let Link::Ordered(progress) = &mut self.link else { return None };
        match progress.last_report.take_if(|report| matches!(report, Report::Connected(_)))? {
            Report::Connected(socket) => Some(socket),
            _ => None,
        }
    }

    /// Has the worker close a socket, since the kernel frees all that it holds inside that call.
    pub fn release(&mut self, socket: Socket) {
        self.end.send(Order::Release(socket));
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Failure> {
        // Reports come first: every byte that preceded the last of them is then in the ring.
        let Some((end, progress)) = self.opened() else { return Ok(0) };
        match end.read(buffer) {
            0 => progress.check().map(|()| 0),
            count => Ok(count),
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<usize, Failure> {
        let Some((end, progress)) = self.opened() else { return Ok(0) };
        let count = match progress.check() {
            Ok(()) => end.write(bytes),
            // The peer's last words may say why it left, so they are read first.
            Err(_) if end.news() & BYTES != 0 => 0,
            Err(failure) => return Err(failure),
        };
        progress.awaits_room = count < bytes.len();
        Ok(count)
    }

    pub fn poll_shutdown(&mut self) -> Result<bool, Failure> {
        let Some((end, progress)) = self.opened() else { return Ok(true) };
        if !progress.shutting_down {
            progress.shutting_down = true;
            end.send(Order::Shutdown);
        }
        match progress.last_report {
            Some(Report::Finished) if end.is_output_taken() => Ok(true),
            _ => progress.check().map(|()| false),
        }
    }

    pub fn close(&mut self) {
        let ordered = matches!(self.link, Link::Ordered(_));
        if let Some(socket) = self.take_socket() {
            self.release(socket);
        }
        self.link = Link::Closed;
        self.catch_up();
        if ordered && self.busy {
            self.end.send(Order::Close);
        }
    }

    pub fn wait(&mut self, timeout: Duration) {
        let awaited = match &self.link {
            Link::Closed => 0,
            Link::Ordered(Progress { last_report: Some(_), .. }) => return,
            Link::Ordered(Progress {
                stage: Stage::Open,
                shutting_down: false,
                awaits_room,
                ..
            }) => MESSAGE | BYTES | if *awaits_room { ROOM } else { 0 },
            _ => MESSAGE,
        };
        self.end.sleep(awaited, &mut [UNWATCHED], timeout);
        if let Link::Ordered(progress) = &mut self.link {
            // Room is news once. A caller with nothing more to write must be able to sleep.
            progress.awaits_room &= self.end.news() & ROOM == 0;
        }
    }

    /// Stops the worker, and waits for it and for its look-ups.
    pub fn join(mut self) {
        let thread = self.thread.take();
        drop(self);
        if let Some(Ok(lookups)) = thread.map(JoinHandle::join) {
            lookups.join();
        }
    }

    fn opened(&mut self) -> Option<(&mut PollingEnd, &mut Progress)> {
        self.catch_up();
        match &mut self.link {
            Link::Ordered(progress) if progress.stage == Stage::Open => {
                Some((&mut self.end, progress))
            }
            _ => None,
        }
    }

    /// Takes in the worker's reports, and gives it the queued link if it is free.
    fn catch_up(&mut self) {
        while let Some(report) = self.end.receive() {
            self.busy = matches!(report, Report::Reached(_));
            match (&mut self.link, report) {
                (Link::Ordered(progress), Report::Reached(stage)) => progress.stage = stage,
                (Link::Ordered(progress), last) => progress.last_report = Some(last),
                (_, Report::Connected(stale)) => self.release(stale),
                (Link::Closed | Link::Queued(_), _stale) => {}
            }
        }
        if let (&Link::Queued(target), false) = (&self.link, self.busy) {
            self.end.discard_input();
            self.end.send(Order::Open(target));
            self.busy = true;
            self.link = Link::Ordered(Progress {
                stage: first_stage(&target),
                last_report: None,
                shutting_down: false,
                awaits_room: false,
            });
        }
    }
}

impl Drop for Delegate {
    fn drop(&mut self) {
        self.end.send(Order::Quit);
    }
}

impl Progress {
    /// Fails if the link has ended.
    fn check(&self) -> Result<(), Failure> {
        match self.last_report {
            None | Some(Report::Reached(_) | Report::Connected(_)) => Ok(()),
            Some(Report::Finished | Report::Dropped) => Err(Failure::END_OF_STREAM),
            Some(Report::Failed(kind)) => Err(Failure::OnWorker(kind)),
        }
    }
}

fn first_stage(target: &Target) -> Stage {
    if target.address().is_some() { Stage::Connecting } else { Stage::LookingUp }
}
