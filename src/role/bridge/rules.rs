//! When a message is sent again, and when it is given up. A spool's forwarder keeps the same rules.

use super::{Obstacle, OnRefusal};
use crate::engine::Outcome;
use crate::protocol::ReasonCode;
use crate::role::client::Error;

/// How long a broker that has no room is left alone.
pub const BUSY_MS: u32 = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Flowing,
    /// Until nothing is in flight.
    Stopped,
    /// The same, and then for [`BUSY_MS`].
    Resting,
    OneByOne,
}

impl Obstacle {
    /// Why a client will not take a message, unless it only has no room for now.
    #[inline]
    pub(crate) fn in_error(error: Error) -> Option<Self> {
        match error {
            Error::QueueFull => None,
            Error::NotOfferedByPeer => Some(Self::NotOfferedByPeer),
            Error::TooLargeForPeer => Some(Self::TooLargeForPeer),
            Error::TooLarge => Some(Self::TooLarge),
            _ => Some(Self::InvalidTopic),
        }
    }

    /// Why a message that has failed is not to be sent again at once, if it is not. When the terms
    /// have changed, the next publish is fitted to them or refused by name.
    #[inline]
    pub(crate) fn in_outcome(outcome: Outcome, reason: ReasonCode) -> Option<Self> {
        match outcome {
            Outcome::Refused if !is_passing(reason) => Some(Self::Refused),
            Outcome::ClosesLink => Some(Self::ClosesLink),
            Outcome::Expired => Some(Self::Expired),
            _ => None,
        }
    }

    /// Whether a message that meets it is worth keeping.
    #[inline]
    pub(crate) fn keeps(self, on_refusal: OnRefusal) -> bool {
        match self {
            Self::Expired | Self::Unmapped => false,
            Self::TooLarge | Self::MayLoop | Self::ClosesLink | Self::Unanswered => true,
            _ => on_refusal == OnRefusal::Keep,
        }
    }
}

/// Whether a refusal says only that the broker cannot take the message now.
fn is_passing(reason: ReasonCode) -> bool {
    matches!(
        reason,
        ReasonCode::QUOTA_EXCEEDED
            | ReasonCode::PACKET_IDENTIFIER_IN_USE
            | ReasonCode::SERVER_BUSY
            | ReasonCode::MESSAGE_RATE_TOO_HIGH
    )
}
