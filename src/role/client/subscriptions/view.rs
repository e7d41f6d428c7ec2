//! A subscription as the program sees it.

use crate::engine::Refusal;
use crate::protocol::{Properties, ReasonCode, SubscribeOptions, TopicFilter};

/// The number of a subscription. It may be given again once the subscription is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SubscriptionId(pub u16);

/// Where a subscription stands. One that failed is tried again on a later connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum SubscriptionStatus {
    /// Recorded, and not yet answered.
    Pending = 0,
    /// Granted.
    Granted = 1,
    /// Granted, at a lower QoS than was asked for.
    Downgraded = 2,
    /// The broker refused it; the reason code says why.
    Refused = 3,
    /// The connection is MQTT 3.1.1, which lacks its options or properties.
    NotInThisVersion = 4,
    /// The broker does not offer its wildcards, its share or its identifier.
    NotOfferedByPeer = 5,
    /// Its packet is larger than the broker takes.
    TooLargeForPeer = 6,
    /// The link ended each time it was sent.
    ClosesLink = 7,
    /// Withdrawn, and the broker has not confirmed that yet.
    Removing = 8,
    /// Withdrawn.
    Removed = 9,
}

impl SubscriptionStatus {
    /// Whether the broker has granted it, at any QoS.
    #[inline]
    pub fn is_granted(self) -> bool {
        matches!(self, Self::Granted | Self::Downgraded)
    }

    /// Whether it has been refused or given up, for whatever cause.
    #[inline]
    pub fn has_failed(self) -> bool {
        !self.is_granted() && !matches!(self, Self::Pending | Self::Removing | Self::Removed)
    }
}

#[allow(clippy::derivable_impls, reason = "`described` takes no attributes on variants")]
impl Default for SubscriptionStatus {
    fn default() -> Self {
        Self::Pending
    }
}

impl From<Refusal> for SubscriptionStatus {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NotInThisVersion => Self::NotInThisVersion,
            Refusal::NotOfferedByPeer => Self::NotOfferedByPeer,
            Refusal::TooLargeForPeer => Self::TooLargeForPeer,
        }
    }
}

/// A subscription, as it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subscription<'a> {
    /// Its filter.
    pub filter: TopicFilter<'a>,
    /// The options that were asked for.
    pub options: SubscribeOptions,
    /// The properties of its SUBSCRIBE, or of its UNSUBSCRIBE once it is withdrawn.
    pub properties: Properties<'a>,
    /// Where it stands.
    pub status: SubscriptionStatus,
    /// The broker's last code, which is the QoS if it was granted.
    pub reason: ReasonCode,
}
