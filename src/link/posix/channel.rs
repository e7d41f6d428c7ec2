//! All that passes between the polling thread and the worker: messages and bytes, each way, in
//! wait-free queues.
//!
//! The worker answers each [`Order::Open`] with exactly one last report, and touches no ring after
//! it. The next `Open` is not sent before that report has come. So each side can empty the ring
//! that it reads between links, and nothing of one link reaches the next.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

use rtrb::{Consumer, Producer, RingBuffer};

use super::bell::{BYTES, Bell, MESSAGE, News, ROOM};
use super::socket::Socket;
use super::target::Target;
use crate::link::{LinkError, Stage};

/// A link takes at most three orders and four reports, and at most two links overlap in a queue.
const MESSAGE_SLOTS: usize = 8;

/// From the polling thread to the worker.
#[expect(clippy::large_enum_variant, reason = "a box would allocate on the polling thread")]
pub enum Order {
    Open(Target),
    Shutdown,
    Close,
    /// Close the socket of a plain link. It comes before the next `Open`, and gets no report.
    Release(Socket),
    Quit,
}

/// From the worker to the polling thread. All but `Reached` are a link's last.
pub enum Report {
    Reached(Stage),
    /// A plain link goes on without the worker.
    Connected(Socket),
    /// The link ended, and every byte that the worker took from the ring had left by then.
    Finished,
    Failed(LinkError),
    /// The worker has let go of the link, as ordered.
    Dropped,
}

pub type PollingEnd = End<Order, Report>;
pub type WorkerEnd = End<Report, Order>;

/// One thread's end, which sends `S` and receives `R`.
pub struct End<S, R> {
    outbox: Producer<S>,
    inbox: Consumer<R>,
    output: Producer<u8>,
    input: Consumer<u8>,
    bell: Arc<Bell>,
    other_bell: Arc<Bell>,
}

pub fn channel(
    ring_bytes: usize,
    polling_bell: Arc<Bell>,
    worker_bell: Arc<Bell>,
) -> (PollingEnd, WorkerEnd) {
    let (order_outbox, order_inbox) = resident_ring(MESSAGE_SLOTS);
    let (report_outbox, report_inbox) = resident_ring(MESSAGE_SLOTS);
    let (polling_output, worker_input) = resident_ring(ring_bytes);
    let (worker_output, polling_input) = resident_ring(ring_bytes);
    let polling = End {
        outbox: order_outbox,
        inbox: report_inbox,
        output: polling_output,
        input: polling_input,
        bell: polling_bell.clone(),
        other_bell: worker_bell.clone(),
    };
    let worker = End {
        outbox: report_outbox,
        inbox: order_inbox,
        output: worker_output,
        input: worker_input,
        bell: worker_bell,
        other_bell: polling_bell,
    };
    (polling, worker)
}

/// A ring whose pages are touched now, so that using it causes no page fault.
fn resident_ring<T>(capacity: usize) -> (Producer<T>, Consumer<T>) {
    let (mut producer, consumer) = RingBuffer::new(capacity);
    if let Ok(mut slots) = producer.write_chunk_uninit(capacity) {
        black_box(slots.as_mut_slices().0).fill_with(MaybeUninit::zeroed);
    }
    (producer, consumer)
}

impl<S, R> End<S, R> {
    pub fn send(&mut self, message: S) {
        let sent = self.outbox.push(message);
        debug_assert!(sent.is_ok(), "more messages in flight than MESSAGE_SLOTS");
        self.other_bell.announce(MESSAGE);
    }

    pub fn receive(&mut self) -> Option<R> {
        self.inbox.pop().ok()
    }

    pub fn peek(&self) -> Option<&R> {
        self.inbox.peek().ok()
    }

    /// Puts as many of `bytes` in the outgoing ring as fit.
    pub fn write(&mut self, bytes: &[u8]) -> usize {
        let count = self.output.push_partial_slice(bytes).0.len();
        if count > 0 {
            self.other_bell.announce(BYTES);
        }
        count
    }

    /// Offers the incoming ring's bytes, in two parts, to `take`, which says how many it took.
    pub fn read_with(&mut self, take: impl FnOnce(&[u8], &[u8]) -> usize) -> usize {
        let waiting = self.input.read_chunk(self.input.slots());
        let Some(chunk) = waiting.ok().filter(|chunk| !chunk.is_empty()) else { return 0 };
        let (first, second) = chunk.as_slices();
        let count = take(first, second);
        chunk.commit(count);
        self.other_bell.announce(ROOM);
        count
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        let count = self.input.pop_partial_slice(buffer).0.len();
        if count > 0 {
            self.other_bell.announce(ROOM);
        }
        count
    }

    pub fn discard_input(&mut self) {
        self.read_with(|first, second| first.len() + second.len());
    }

    /// Whether the other thread has taken every byte written.
    pub fn is_output_taken(&self) -> bool {
        self.output.slots() == self.output.buffer().capacity()
    }

    /// The news that is there to see.
    pub fn news(&self) -> News {
        let when = |present, news| if present { news } else { 0 };
        when(!self.inbox.is_empty(), MESSAGE)
            | when(!self.input.is_empty(), BYTES)
            | when(!self.output.is_full(), ROOM)
    }

    /// See [`Bell::sleep`].
    pub fn sleep(&self, awaited: News, entries: &mut [libc::pollfd], timeout: Duration) {
        self.bell.sleep(awaited, || self.news(), entries, timeout);
    }
}
