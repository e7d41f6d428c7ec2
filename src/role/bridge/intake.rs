//! A message's way from its source into the store: whole or in chunks, or else turned away.

use super::lane::{Banks, Lane};
use super::routes::{Route, Routes};
use super::store::{Parcel, crossing};
use super::{Obstacle, Retain, Undelivered};
use crate::engine::count;
use crate::protocol::wire::{memory_len, wire_len};
use crate::protocol::{QoS, ReasonCode};
use crate::role::client::{Message, Receipt};

/// What is to become of the message that is coming in.
#[derive(Clone, Copy, Default)]
pub enum Verdict {
    /// It is the store's draft.
    Drafted,
    /// The subscription brought it up, and it is unwanted or out of date.
    Replay,
    #[default]
    NoRoom,
    Stopped(Obstacle),
}

/// What decides on a message, besides its own lane.
pub struct Intake<'a, 'm> {
    pub routes: &'a Routes<'m>,
    /// The lane towards the message's source.
    pub opposite: &'a Lane<'m>,
    pub source_is_v5: bool,
    /// The bridge is finishing.
    pub is_closed: bool,
}

impl<'m> Intake<'_, 'm> {
    /// Judges a message by its first bytes, and starts its parcel if it is to cross.
    #[inline]
    pub fn begin(
        &self,
        lane: &mut Lane<'m>,
        message: &Message<'_>,
        total: u32,
        banks: &Banks<'_, 'm>,
    ) -> Verdict {
        // A link that ended, or a repeat of a QoS 2 message, may have left one unfinished.
        lane.store.discard_draft();
        let Some((route, rest)) = self.routes.find(message.topic, lane.from) else {
            return Verdict::Stopped(Obstacle::Unmapped);
        };
        if route.end(lane.from).hears_itself && !self.source_is_v5 {
            return Verdict::Stopped(Obstacle::MayLoop);
        }
        let Some(retain) = self.retain(lane, route, message, total) else { return Verdict::Replay };
        let mut qos = message.qos.min(route.qos);
        if retain && route.is_two_way(lane.from) {
            // Only its acknowledgement tells which of the far side's retained messages are older.
            qos = qos.max(QoS::AtLeastOnce.min(route.qos));
        }
        let prefix = route.end(lane.from.other()).prefix;
        let Ok(topic_len) = u16::try_from(prefix.len().saturating_add(rest.len())) else {
            return Verdict::Stopped(Obstacle::InvalidTopic);
        };
        let properties_len = crossing(message.properties).map(<[u8]>::len).sum();
        let len = total.saturating_add(topic_len.into()).saturating_add(wire_len(properties_len));
        let (Ok(properties_len), true) =
            (u16::try_from(properties_len), len <= wire_len(lane.store.capacity()))
        else {
            return Verdict::Stopped(Obstacle::TooLarge);
        };
        let since = banks.clock.now();
        let parcel = Parcel { since, topic_len, properties_len, qos, retain, ..Parcel::default() };
        match lane.store.draft(parcel, memory_len(len), (prefix, rest), message.properties) {
            Some(()) if !self.is_closed || message.qos == QoS::AtMostOnce => Verdict::Drafted,
            _ => Verdict::NoRoom,
        }
    }

    /// Whether a message crosses retained, unless it is not to cross at all.
    #[inline]
    fn retain(
        &self,
        lane: &Lane<'_>,
        route: &Route<'_>,
        message: &Message<'_>,
        total: u32,
    ) -> Option<bool> {
        // A 3.1.1 broker sets the flag only on what a subscription brings up [MQTT-3.3.1-9].
        // That may still come after a return to 5.0.
        let is_replay = message.retain && lane.has_heard_311;
        let retain = match route.retain {
            Retain::Strip => return (!is_replay).then_some(false),
            // So there a delete looks like any empty message, and is taken for one.
            Retain::Keep => message.retain || total == 0 && !self.source_is_v5,
            Retain::Always => true,
        };
        if !retain || !route.end(self.opposite.from.other()).hears_itself {
            return Some(retain);
        }
        // If both crossed as retained, the two sides would swap their values. The one that the
        // bridge had first stays on both.
        match self.opposite.overwrites(message.topic.as_bytes()) {
            Some(has_waited) => (!(has_waited && message.retain)).then_some(false),
            None => Some(true),
        }
    }
}

impl Verdict {
    /// Carries it out, after the message's last byte.
    #[inline]
    pub fn end<'m>(
        mut self,
        lane: &mut Lane<'m>,
        topic: &[u8],
        receipt: Option<Receipt>,
        banks: &mut Banks<'_, 'm>,
    ) {
        if matches!(self, Self::Drafted) {
            if admit(lane, receipt, banks).is_some() {
                return;
            }
            self = Self::NoRoom;
        }
        lane.store.discard_draft();
        let obstacle = match (self, receipt) {
            (Self::Stopped(obstacle), _) => obstacle,
            (Self::Replay, _) => {
                receipt.inspect(|&receipt| banks.source.acknowledge(receipt));
                return count(&mut lane.traffic.replays_ignored);
            }
            (_, Some(receipt)) => return banks.source.decline(receipt),
            (_, None) => Obstacle::NoRoom,
        };
        let (from, is_kept) = (lane.from, lane.decide(receipt, obstacle, banks.source));
        let undelivered =
            Undelivered { from, topic, obstacle, reason: ReasonCode::SUCCESS, is_kept };
        lane.traffic.report(undelivered, banks.tell);
    }
}

/// Passes the draft on or keeps it, unless it would take the room of messages that matter more.
#[inline]
fn admit<'m>(
    lane: &mut Lane<'m>,
    receipt: Option<Receipt>,
    banks: &mut Banks<'_, 'm>,
) -> Option<()> {
    let parcel = lane.store.get(lane.store.len())?;
    parcel.receipt = receipt;
    if receipt.is_none() && !parcel.retain {
        if lane.pass_draft(banks.far).is_some() {
            lane.store.discard_draft();
            return Some(());
        }
        // What was declined is fetched again only once the store is empty.
        if lane.store.is_crowded(1) || banks.source.is_declining() {
            return None;
        }
    }
    lane.store.commit();
    lane.feed(banks, 1);
    Some(())
}
