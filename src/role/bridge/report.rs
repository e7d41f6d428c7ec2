//! What a program hears and sees of a bridge.

use super::Side;
use crate::engine::count;
use crate::protocol::ReasonCode;
use crate::role::client::{Event, Handle, Status, SubscriptionStatus};

/// Something that happened during a poll.
#[non_exhaustive]
pub enum BridgeEvent<'a, 'm> {
    /// An event of one side's client that is not about the bridge's own messages or subscriptions.
    Client {
        /// Which side.
        side: Side,
        /// What happened.
        event: Event<'a>,
        /// That side's client, for fresh credentials, a step of authentication or a presence.
        handle: &'a mut Handle<'m>,
    },
    /// A side has answered the subscription of a mapping, or cannot carry it. With
    /// [`SubscriptionStatus::NotInThisVersion`], the mapping would loop on that 3.1.1 connection.
    Mapping {
        /// Its place in the list.
        mapping: usize,
        /// The side that it takes messages from.
        from: Side,
        /// Where it stands there.
        status: SubscriptionStatus,
    },
    /// A message has not crossed.
    Undelivered(Undelivered<'a>),
}

pub(super) type Tell<'t, 'm> = &'t mut dyn FnMut(BridgeEvent<'_, 'm>);

/// A message that has not crossed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undelivered<'a> {
    /// The side that it came from.
    pub from: Side,
    /// Its topic on the far side if it got as far as being sent there, and otherwise at its source.
    pub topic: &'a [u8],
    /// Why.
    pub obstacle: Obstacle,
    /// The far broker's code, if it gave one.
    pub reason: ReasonCode,
    /// Whether it is left unacknowledged with its source. If not, it is gone.
    pub is_kept: bool,
}

/// Why a message has not crossed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum Obstacle {
    /// It came at QoS 0 while the far side was down or slow, and the bridge had no room for it.
    NoRoom = 1,
    /// It can never fit the memory set aside; raise the limits.
    TooLarge = 2,
    /// No mapping takes its topic; the session may hold a subscription from an earlier configuration.
    Unmapped = 3,
    /// It may be the bridge's own message coming back, and MQTT 3.1.1 gives no way to tell.
    MayLoop = 4,
    /// The far broker refused it; the reason code says why.
    Refused = 5,
    /// The far broker does not offer its QoS, or retained messages; cap the QoS, or strip the flag.
    NotOfferedByPeer = 6,
    /// It is larger than the far broker takes.
    TooLargeForPeer = 7,
    /// The far broker closed the link each time it was sent.
    ClosesLink = 8,
    /// Its topic or its Response Topic has control characters, or its topic is too long with the prefix.
    InvalidTopic = 9,
    /// Its Message Expiry Interval passed while it waited.
    Expired = 10,
    /// It was retained at QoS 0, and the link dropped after it was sent; it may have arrived.
    LinkLost = 11,
    /// The broker acknowledged later messages from a spool, and time after time not this one.
    Unanswered = 12,
}

/// The counters of one direction. They wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Traffic {
    /// Messages that the far side has acknowledged, or at QoS 0 has been handed.
    pub forwarded: u32,
    /// Messages that the bridge holds now.
    pub held: u32,
    /// Messages that wait at the source now, because they were kept or declined on this connection.
    pub unanswered: u32,
    /// Messages that were sent again, and so may have arrived twice.
    pub resent: u32,
    /// Messages of QoS 1 or 2 that found no room, and are fetched again when there is some.
    pub declined: u32,
    /// Messages that could not cross, and were left unacknowledged with their source.
    pub kept: u32,
    /// Messages that could not cross, and are gone.
    pub dropped: u32,
    /// Retained messages that a subscription brought up, and that were unwanted or out of date.
    pub replays_ignored: u32,
    /// Messages that crossed without their properties, because the far side speaks 3.1.1.
    pub properties_omitted: u32,
    /// Mappings whose subscription the source has refused, or cannot carry.
    pub mappings_refused: u16,
    /// The number of the obstacle to the last message that was kept or dropped, or 0.
    pub last_obstacle: u8,
    /// The far broker's code for that message, or for a later one that it had no room for.
    pub last_reason: u8,
    /// Whether the source's link is left unread for a moment, until the far side has made room. A
    /// loop that sleeps until a link is readable leaves that one out.
    pub is_paused: bool,
}

impl Traffic {
    /// Counts a message that has not crossed, and tells of it.
    pub(super) fn report(&mut self, undelivered: Undelivered<'_>, tell: Tell<'_, '_>) {
        count(if undelivered.is_kept { &mut self.kept } else { &mut self.dropped });
        (self.last_obstacle, self.last_reason) = (undelivered.obstacle as u8, undelivered.reason.0);
        tell(BridgeEvent::Undelivered(undelivered));
    }
}

/// A bridge's state and counters, as of its last poll.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct BridgeStatus {
    /// The connection to the local broker.
    pub local: Status,
    /// The connection to the upstream broker.
    pub upstream: Status,
    /// From the local broker to the upstream one.
    pub outbound: Traffic,
    /// The other way.
    pub inbound: Traffic,
}
