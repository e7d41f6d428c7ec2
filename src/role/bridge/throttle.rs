//! Slows a lane down when both of the bridge's links keep closing.
//!
//! A 3.1.1 broker that is short of room refuses a burst by closing the link. That also voids the
//! QoS 1 receipts of the opposite lane, whose messages come again and queue behind their own copies.
//! If both brokers do so, only copies cross and neither is ever relieved. A trickle keeps a link up.

use super::rules::BUSY_MS;
use crate::engine::{Clock, Timer};

/// So many closes start the trickle.
const CLOSES: u8 = 3;
/// The first gap between its messages. Each further close doubles it, up to [`BUSY_MS`].
const GAP_MS: u32 = 10;
/// It ends once the store's fill has arrived so many times without a close. The first may be copies.
const FILLS: u32 = 4;

#[derive(Default)]
pub struct Throttle {
    closes: u8,
    /// Whether the source's link has ended since the last of them.
    has_lost_source: bool,
    /// Since the last of them.
    arrivals: u32,
    gap: Timer,
}

impl Throttle {
    pub fn source_ended(&mut self) {
        self.has_lost_source = true;
    }

    /// Notes that a 3.1.1 broker has closed the link on the lane's messages.
    pub fn far_side_closed(&mut self) {
        let counts = core::mem::take(&mut self.has_lost_source);
        (self.closes, self.arrivals) = (self.closes.saturating_add(counts.into()), 0);
    }

    /// Notes that a message has arrived, from a store for so many `messages`.
    #[inline]
    pub fn arrived(&mut self, messages: u16) {
        if self.closes > 0 {
            (self.arrivals, self.gap) = (self.arrivals + 1, Timer::STOPPED);
            if self.arrivals >= FILLS * u32::from(messages) {
                self.closes = 0;
            }
        }
    }

    /// Whether another message may go, while so many are `flying`.
    #[inline]
    pub fn admits(&mut self, flying: u16, clock: &mut Clock) -> bool {
        let Some(doublings) = self.closes.checked_sub(CLOSES) else { return true };
        flying == 0 && clock.has_lasted(&mut self.gap, BUSY_MS.min(GAP_MS << doublings.min(7)))
    }
}
