//! A connection's spools: one for the messages of MQTT_PUBLISH, and one for a node's history.
//!
//! Each file has a thread. A scan only copies bytes to it and from it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::task::Poll;
use std::thread::Thread;

use super::seats::Seats;
use super::sparkplug::Recorder;
use super::tickets::Holder;
use crate::app::sparkplug::{History, Node};
use crate::app::spool::{
    Forwarder, Geometry, Medium, Serial, Spool, SpoolFault, SpoolStatus, Threaded,
};
use crate::plc::ErrorId;
use crate::plc::board::Desk;
use crate::{Error, Event, Handle, Publication, State, Wait};

/// A file is busy after one operation, so these are a result, the next order, and what lies between.
const STEPS_PER_SCAN: usize = 4;
/// What a spool asks for while its file is busy, and for how long that may be.
const BUSY: Wait = Wait(1);
const HUNG_MS: u32 = 10_000;

pub struct Shelf<'m> {
    pub spool: Spool<'m>,
    pub medium: Threaded,
    /// Since when the disk has not answered.
    pub busy_since: Option<u32>,
}

/// What a node keeps.
pub struct Chronicle<'m> {
    pub shelf: Shelf<'m>,
    pub history: History,
    /// The next bdSeq, and the thread that saves it.
    pub bd_seq: (Arc<AtomicU8>, Thread),
}

pub struct Store<'m> {
    pub messages: Shelf<'m>,
    pub chronicle: Option<Chronicle<'m>>,
    forwarder: Forwarder<'m>,
    /// The letters that are not yet safe, oldest first. It never grows.
    awaited: VecDeque<(Serial, Holder)>,
    /// SPOOL_REFUSED, SPOOL_DROPPED and SPOOL_KEPT, as far as the desk has them.
    counted: [u32; 3],
    /// Whether no letter is awaited, and all that the last connection delivered has been released.
    pub is_settled: bool,
    is_failing: bool,
}

impl Shelf<'_> {
    fn service(&mut self, is_urgent: bool, now_ms: u32) -> SpoolStatus {
        if is_urgent {
            self.spool.flush();
        }
        let mut service = || self.spool.service(&mut self.medium, now_ms);
        let first = service();
        if first == Wait(0) {
            (1..STEPS_PER_SCAN).find(|_| service() != Wait(0));
        }
        self.busy_since = (first == BUSY).then(|| self.busy_since.unwrap_or(now_ms));
        match self.busy_since.is_some_and(|since| now_ms.wrapping_sub(since) > HUNG_MS) {
            true => SpoolStatus { fault: SpoolFault::MediumFailed, ..self.spool.status() },
            false => self.spool.status(),
        }
    }

    fn percent(&self, status: &SpoolStatus) -> u32 {
        // One sector may be on its way to being erased.
        let Geometry { sectors, sector_bytes, .. } = self.medium.geometry();
        let room = u64::from(sectors - 1) * u64::from(sector_bytes);
        (room.saturating_sub(status.free_bytes.into()) * 100 / room) as u32
    }
}

impl Recorder for Chronicle<'_> {
    fn keep_bd_seq(&mut self, next: u8) {
        let (saved, steward) = &self.bd_seq;
        if saved.swap(next, Ordering::Relaxed) != next {
            steward.unpark();
        }
    }

    fn poll(&mut self, node: &mut Node<'_>, client: &mut Handle<'_>, now_ms: u32) {
        self.history.poll(node, &mut self.shelf.spool, client, now_ms);
    }
}

impl<'m> Store<'m> {
    pub fn new(
        messages: Shelf<'m>,
        forwarder: Forwarder<'m>,
        chronicle: Option<Chronicle<'m>>,
        slots: u16,
    ) -> Self {
        let awaited = VecDeque::with_capacity(slots.into());
        Self {
            messages,
            chronicle,
            forwarder,
            awaited,
            counted: [0; 3],
            is_settled: false,
            is_failing: false,
        }
    }

    /// Takes a letter, unless it must wait until earlier ones have been written.
    pub(super) fn post(
        &mut self,
        message: Publication<'_>,
        holder: Holder,
        now_ms: u32,
    ) -> Poll<Result<(), ErrorId>> {
        let spool = &mut self.messages.spool;
        let serial = match self.awaited.len() < self.awaited.capacity() {
            true => self.forwarder.publish(spool, message, now_ms),
            false => Err(Error::QueueFull),
        };
        Poll::Ready(match serial {
            Ok(serial) => {
                self.awaited.push_back((serial, holder));
                Ok(())
            }
            Err(Error::QueueFull) if !self.is_failing => {
                return Poll::Pending;
            }
            Err(Error::QueueFull | Error::NotNow) => Err(ErrorId::SpoolFailed),
            Err(Error::SpoolFull) => Err(ErrorId::SpoolFull),
            Err(error) => Err(error.into()),
        })
    }

    pub(super) fn recorder(&mut self) -> Option<&mut dyn Recorder> {
        self.chronicle.as_mut().map(|it| it as _)
    }

    pub(super) fn take(&mut self, event: &Event<'_>, client: &mut Handle<'_>) {
        self.forwarder.take(event, client);
    }

    /// Comes before the client's poll. A client that is finishing is given no more.
    pub(super) fn poll(
        &mut self,
        client: &mut Handle<'_>,
        (seats, desk): (&mut Seats<'_>, &Desk<'_>),
        [is_leaving, is_finishing]: [bool; 2],
        now_ms: u32,
    ) {
        if !(is_finishing && client.is_connected()) {
            self.forwarder.poll(&mut self.messages.spool, client, now_ms);
        }
        // What the broker takes promptly is never written, which spares the disk.
        let is_urgent = !self.awaited.is_empty() && (is_leaving || !client.is_connected());
        let status = self.messages.service(is_urgent, now_ms);
        self.is_failing = status.fault != SpoolFault::None;
        let is_hopeless = self.is_failing && !client.is_connected();
        while let Some((serial, holder)) =
            self.awaited.pop_front_if(|it| it.0 < status.stored || is_hopeless)
        {
            let verdict = if serial < status.stored { Ok(()) } else { Err(ErrorId::SpoolFailed) };
            seats.seat_of(holder).into_iter().for_each(|seat| seat.verdict = Some(verdict));
        }
        let has_link = matches!(client.status().state, State::Connected | State::Disconnecting);
        self.is_settled = self.awaited.is_empty() && !has_link;
        let chronicle = self.chronicle.as_mut().map(|it| it.shelf.service(is_leaving, now_ms));
        self.report(desk, status, chronicle);
    }

    /// Gives the desk the figures of both spools together.
    fn report(&mut self, desk: &Desk<'_>, status: SpoolStatus, chronicle: Option<SpoolStatus>) {
        let mut levels = [status.waiting, self.messages.percent(&status), status.fault as u32];
        let sent = self.forwarder.status(&self.messages.spool);
        let lost = [status.dropped, status.damaged, sent.discarded, sent.expired, sent.skipped];
        let mut counts = [status.refused, lost.into_iter().fold(0, u32::wrapping_add), sent.kept];
        if let Some((Chronicle { shelf, history, .. }, status)) =
            self.chronicle.as_ref().zip(chronicle)
        {
            let history = history.status();
            levels[0] = levels[0].saturating_add(status.waiting);
            levels[1] = levels[1].max(shelf.percent(&status));
            levels[2] |= status.fault as u32;
            let lost = [status.dropped, status.damaged, history.orphaned];
            counts[0] = counts[0].wrapping_add(history.unrecorded);
            counts[1] = lost.into_iter().fold(counts[1], u32::wrapping_add);
        }
        desk.spool_levels.iter().zip(levels).for_each(|(word, level)| word.set(level));
        for ((word, counted), count) in desk.spool_counts.iter().zip(&mut self.counted).zip(counts)
        {
            word.set(
                word.get().wrapping_add(count.wrapping_sub(std::mem::replace(counted, count))),
            );
        }
    }
}
