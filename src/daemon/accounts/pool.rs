//! The threads that check passwords: workers at a low priority, and a clerk that owns their queue.
//!
//! The routing thread shares no channel and no lock with a worker, which may be kept off the
//! processor for long. It deals with the clerk alone.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread::{self, Thread};
use std::time::Instant;

use rungmq::broker::Link;

use super::passwords::Passwords;
use super::queue::{Bounds, Entry, Queue, Source};
use crate::daemon::bell::Bell;
use crate::daemon::log::Damper;

const NICENESS: i32 = 10;
/// A login takes a further place in the queue for each so many bytes of its name and password.
const PLACE_BYTES: usize = 1024;

pub struct Attempt {
    pub user: Box<str>,
    pub password: Box<[u8]>,
    /// Those that were in force when it came.
    pub passwords: Arc<Passwords>,
}

pub enum Outcome {
    Right(Attempt),
    Wrong,
    /// It was not checked, for want of time, room or memory.
    Busy,
}

#[derive(Default)]
pub struct Counts {
    pub hashes: AtomicU64,
    pub throttled: AtomicU64,
    pub busy: AtomicU64,
}

enum Request {
    Check(Entry<Attempt>),
    Cancel(Link),
}

pub struct Pool {
    requests: Sender<Request>,
    clerk: Thread,
    outcomes: Receiver<(Link, Outcome)>,
    pub counts: Arc<Counts>,
}

impl Pool {
    pub fn start(workers: usize, bounds: Bounds, bell: Bell) -> io::Result<Self> {
        let ((requests, inbox), (outbox, outcomes), (reporter, reports)) =
            (channel(), channel(), channel());
        let (counts, (hire, idle)) = (Arc::<Counts>::default(), channel());
        let clerk = Clerk {
            queue: Queue::new(bounds),
            inbox,
            reports,
            idle,
            outbox,
            bell,
            counts: counts.clone(),
            damper: Damper::default(),
        };
        let clerk = thread::Builder::new().name("logins".into()).spawn(|| clerk.run())?;
        let clerk = clerk.thread().clone();
        for _ in 0..workers {
            let worker = Worker {
                hire: hire.clone(),
                reporter: reporter.clone(),
                clerk: clerk.clone(),
                counts: counts.clone(),
            };
            thread::Builder::new().name("hashing".into()).spawn(|| worker.run())?;
        }
        Ok(Self { requests, clerk, outcomes, counts })
    }

    pub fn check(&self, link: Link, source: Source, login: Attempt) {
        let places = 1 + (login.user.len() + login.password.len()) / PLACE_BYTES;
        self.ask(Request::Check(Entry { link, source, places, login }));
    }

    /// A check that has begun runs to its end, and still has an outcome.
    pub fn cancel(&self, link: Link) {
        self.ask(Request::Cancel(link));
    }

    pub fn next_outcome(&self) -> Option<(Link, Outcome)> {
        self.outcomes.try_recv().ok()
    }

    fn ask(&self, request: Request) {
        // The clerk outlives the pool.
        let _ = self.requests.send(request);
        self.clerk.unpark();
    }
}

/// The way to a worker that has nothing to do.
type Hand = Sender<Entry<Attempt>>;

struct Clerk {
    queue: Queue<Attempt>,
    inbox: Receiver<Request>,
    reports: Receiver<(Link, Outcome)>,
    idle: Receiver<Hand>,
    outbox: Sender<(Link, Outcome)>,
    bell: Bell,
    counts: Arc<Counts>,
    damper: Damper,
}

impl Clerk {
    fn run(mut self) {
        let mut hands = Vec::new();
        loop {
            let (now, request) = (Instant::now(), self.inbox.try_recv());
            let is_quiet = request.is_err();
            match request {
                Ok(Request::Check(entry)) => self.queue.push(entry, now),
                Ok(Request::Cancel(link)) => self.queue.cancel(link),
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => return,
            }
            self.reports.try_iter().for_each(|(link, outcome)| self.tell(link, outcome));
            hands.extend(self.idle.try_iter());
            self.hand_out(&mut hands, now);
            while let Some(entry) = self.queue.shed(now) {
                self.tell(entry.link, Outcome::Busy);
            }
            match self.queue.next_due(!hands.is_empty()) {
                _ if !is_quiet => {}
                Some(due) => thread::park_timeout(due.saturating_duration_since(now)),
                None => thread::park(),
            }
        }
    }

    fn hand_out(&mut self, hands: &mut Vec<Hand>, now: Instant) {
        while let Some(hand) = hands.last()
            && let Some((entry, is_throttled)) = self.queue.pop(now)
        {
            if is_throttled {
                self.counts.throttled.fetch_add(1, Relaxed);
                if self.damper.allows() {
                    let peer = entry.source.address.to_string();
                    tracing::info!(event = "throttled", peer, what = "logins");
                }
            }
            // Workers outlive the clerk.
            let _ = hand.send(entry);
            hands.pop();
        }
    }

    fn tell(&self, link: Link, outcome: Outcome) {
        self.counts.busy.fetch_add(matches!(outcome, Outcome::Busy).into(), Relaxed);
        if self.outbox.send((link, outcome)).is_ok() {
            self.bell.ring();
        }
    }
}

struct Worker {
    hire: Sender<Hand>,
    reporter: Sender<(Link, Outcome)>,
    clerk: Thread,
    counts: Arc<Counts>,
}

impl Worker {
    /// It ends when the clerk has.
    fn run(self) -> Option<()> {
        // On Linux this is for the one thread. If it is refused, the pool is still bounded.
        let _ = rustix::process::nice(NICENESS);
        loop {
            let (hand, work) = channel();
            self.hire.send(hand).ok()?;
            self.clerk.unpark();
            let Entry { link, login, .. } = work.recv().ok()?;
            let count_hash = || _ = self.counts.hashes.fetch_add(1, Relaxed);
            let outcome = match login.passwords.check(&login.user, &login.password, count_hash) {
                Ok(true) => Outcome::Right(login),
                Ok(false) => Outcome::Wrong,
                Err(_) => Outcome::Busy,
            };
            self.reporter.send((link, outcome)).ok()?;
        }
    }
}
