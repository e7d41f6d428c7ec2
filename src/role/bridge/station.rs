//! Where each event of one side's client goes: into the lane that leaves that side, into the one
//! that arrives there, or to the program.

use core::ops::ControlFlow;

use super::intake::{Intake, Verdict};
use super::lane::{Banks, Lane};
use super::report::Tell;
use super::routes::Routes;
use super::{BridgeEvent, Obstacle};
use crate::engine::Clock;
use crate::protocol::wire::{memory_len, wire_len};
use crate::role::client::{Event, Handle, Message, Receipt, Receipts};

/// All that one side's events can reach, besides that side's own client.
pub struct Station<'a, 'm> {
    pub leaving: &'a mut Lane<'m>,
    pub arriving: &'a mut Lane<'m>,
    /// On the message that is coming in.
    pub verdict: &'a mut Verdict,
    pub far: &'a mut Handle<'m>,
    pub far_receipts: &'a mut Receipts<'m>,
    pub routes: &'a Routes<'m>,
    pub clock: &'a mut Clock,
    pub tell: Tell<'a, 'm>,
    pub is_closed: bool,
    /// Whether there has been an event, which may have left work for the other side.
    pub is_stirred: bool,
    pub has_broken_off: bool,
}

impl<'m> Station<'_, 'm> {
    pub fn take(
        &mut self,
        event: &Event<'_>,
        receipt: Option<Receipt>,
        handle: &mut Handle<'m>,
        receipts: &mut Receipts<'m>,
    ) -> ControlFlow<()> {
        self.is_stirred = true;
        let (message, offset, total) = match event {
            Event::Message(message) => (message, 0, wire_len(message.payload.len())),
            Event::Chunk { message, offset, total } => (message, *offset, *total),
            Event::Skipped(skipped) => {
                *self.verdict = Verdict::Stopped(Obstacle::TooLarge);
                return self.end(skipped.topic, receipt, receipts);
            }
            _ => {
                if self.take_news(event, handle).is_none() {
                    (self.tell)(BridgeEvent::Client {
                        side: self.leaving.from,
                        event: *event,
                        handle,
                    });
                }
                return ControlFlow::Continue(());
            }
        };
        if offset == 0 {
            self.begin(message, total, handle, receipts);
        }
        let left = total - offset - wire_len(message.payload.len());
        if matches!(self.verdict, Verdict::Drafted) {
            self.leaving.store.fill(message.payload, memory_len(left));
        }
        if left > 0 {
            return ControlFlow::Continue(());
        }
        self.end(message.topic.as_bytes(), receipt, receipts)
    }

    #[inline]
    fn begin(
        &mut self,
        message: &Message<'_>,
        total: u32,
        handle: &Handle<'m>,
        source: &mut Receipts<'m>,
    ) {
        let intake = Intake {
            routes: self.routes,
            opposite: self.arriving,
            source_is_v5: handle.capabilities().properties,
            is_closed: self.is_closed,
        };
        let banks = Banks { source, far: self.far, clock: self.clock, tell: self.tell };
        *self.verdict = intake.begin(self.leaving, message, total, &banks);
    }

    #[inline]
    fn end(
        &mut self,
        topic: &[u8],
        receipt: Option<Receipt>,
        source: &mut Receipts<'m>,
    ) -> ControlFlow<()> {
        let mut banks = Banks { source, far: self.far, clock: self.clock, tell: self.tell };
        core::mem::take(self.verdict).end(self.leaving, topic, receipt, &mut banks);
        // The far side gets its turn before a burst can fill the store.
        let store = &self.leaving.store;
        self.has_broken_off = (store.is_crowded(2) || store.is_full()) && self.far.is_connected();
        if self.has_broken_off { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Takes any event but a message. It is `None` if the program is to hear of it.
    #[inline]
    fn take_news(&mut self, event: &Event<'_>, handle: &mut Handle<'m>) -> Option<()> {
        let side = self.leaving.from;
        match *event {
            Event::Concluded(ref conclusion) => {
                let (source, clock) = (&mut *self.far_receipts, &mut *self.clock);
                self.arriving.conclude(
                    conclusion,
                    &mut Banks { source, far: handle, clock, tell: self.tell },
                )
            }
            Event::PayloadWanted { ticket, offset, len } => {
                self.arriving.supply(ticket, offset, len, handle)
            }
            Event::Subscription { id, status, .. } => {
                let mapping = self.routes.owner(id, side)?;
                self.leaving.note_mapping(status);
                (self.tell)(BridgeEvent::Mapping { mapping, from: side, status });
                Some(())
            }
            Event::Connected { session_present, .. } => {
                self.routes.renew(side, handle);
                self.leaving.has_heard_311 |= !handle.capabilities().properties;
                self.arriving.far_side_connected(session_present);
                None
            }
            Event::Disconnected { fault, .. } => {
                self.leaving.throttle.source_ended();
                self.arriving.far_side_ended(fault, handle);
                None
            }
            _ => None,
        }
    }
}
