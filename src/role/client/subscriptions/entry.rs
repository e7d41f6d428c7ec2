//! One filter's intent and progress.

use super::SubscriptionStatus as Status;
use crate::engine::Refusal;
use crate::protocol::{PacketId, Properties, ReasonCode, SubscribeOptions, TopicFilter};
use crate::role::client::line::Line;
use crate::tuning::shared;

/// Its bytes are the filter, then the properties. A free entry has none.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub filter_len: u16,
    /// The packet whose answer is awaited. It covers consecutive entries, and its identifier is
    /// made from the first one's number.
    pub awaiting: Option<PacketId>,
    /// Whether that is a SUBSCRIBE.
    pub was_wanted: bool,
    /// The Subscription Options, as on the wire.
    pub options: u8,
    /// 0 once it is withdrawn, and until then one more than its holders.
    pub wishes: u8,
    pub status: Status,
    pub reason: ReasonCode,
    /// The broker has not been told the present intent.
    pub is_unsent: bool,
    /// The program has not been told the present status.
    pub is_unreported: bool,
    pub strikes: u8,
}

impl Entry {
    #[inline]
    pub fn is_wanted(&self) -> bool {
        self.wishes > 0
    }

    #[inline]
    pub fn split<'a>(&self, bytes: &'a [u8]) -> Option<(TopicFilter<'a>, Properties<'a>)> {
        let (filter, list) = bytes.split_at_checked(self.filter_len.into())?;
        Some((TopicFilter::trusted(filter), Properties::trusted(list)))
    }

    pub fn ask_again(&mut self) {
        self.status = if self.is_wanted() { Status::Pending } else { Status::Removing };
        self.is_unsent = true;
    }

    pub fn settle(&mut self, status: Status, reason: ReasonCode) {
        (self.status, self.reason, self.is_unsent, self.is_unreported) =
            (status, reason, false, true);
    }

    /// Takes the broker's answer to the present intent.
    pub fn take_code(&mut self, reason: ReasonCode) {
        let status = if reason.is_failure() {
            Status::Refused
        } else if !self.is_wanted() {
            Status::Removed
        } else if reason.0 < self.options & SubscribeOptions::QOS {
            Status::Downgraded
        } else {
            Status::Granted
        };
        self.settle(status, reason);
    }

    /// Whether the connection can carry this intent for a filter.
    #[apply(shared)]
    pub fn check(
        &self,
        asked: &(TopicFilter<'_>, Properties<'_>),
        line: &Line<'_>,
    ) -> Result<(), Refusal> {
        line.capabilities.check_filter(
            asked.0,
            self.is_wanted().then_some(self.options),
            asked.1,
        )?;
        // A broker that states a Maximum QoS grants less, but one that does not may never answer.
        let is_offered = self.options & SubscribeOptions::QOS <= line.declared.maximum_qos as u8
            && (!self.is_wanted() || (line.dialect.offers_filter)(line, asked));
        if is_offered { Ok(()) } else { Err(Refusal::NotOfferedByPeer) }
    }
}
