//! One filter's intent and progress.

use super::{Subscription, SubscriptionStatus as Status};
use crate::engine::{Arena, Refusal, Span};
use crate::protocol::{
    PacketId, PacketType, Properties, ReasonCode, SubscribeOptions, TopicFilter,
};
use crate::role::client::line::Line;

#[derive(Clone, Copy)]
pub struct Entry {
    /// The filter, then the properties. It is empty in a free entry.
    pub span: Span,
    pub filter_len: u16,
    pub properties_len: u16,
    pub options: SubscribeOptions,
    pub has_identifier: bool,
    pub is_wanted: bool,
    pub status: Status,
    pub reason: ReasonCode,
    /// The broker has not been told the present intent.
    pub is_unsent: bool,
    /// The program has not been told the present status.
    pub is_unreported: bool,
    /// The answer that is awaited. A packet covers consecutive entries, and its identifier is
    /// made from the first one's number.
    pub awaiting: Option<(PacketType, PacketId)>,
    pub strikes: u8,
}

impl Entry {
    pub fn free() -> Self {
        Self {
            span: Span::EMPTY,
            filter_len: 0,
            properties_len: 0,
            options: SubscribeOptions::default(),
            has_identifier: false,
            is_wanted: false,
            status: Status::Removed,
            reason: ReasonCode::SUCCESS,
            is_unsent: false,
            is_unreported: false,
            awaiting: None,
            strikes: 0,
        }
    }

    pub fn view<'a>(&self, arena: &'a Arena<'_>) -> Option<Subscription<'a>> {
        let mut rest = Some(arena.get(self.span)).filter(|bytes| !bytes.is_empty())?;
        Some(Subscription {
            filter: TopicFilter::trusted(rest.split_off(..self.filter_len.into())?),
            options: self.options,
            properties: Properties::trusted(rest.get(..self.properties_len.into())?),
            status: self.status,
            reason: self.reason,
        })
    }

    pub fn is_due(&self) -> bool {
        self.is_unsent && self.awaiting.is_none()
    }

    pub fn ask_again(&mut self) {
        self.status = if self.is_wanted { Status::Pending } else { Status::Removing };
        self.is_unsent = true;
    }

    pub fn settle(&mut self, status: Status, reason: ReasonCode) {
        (self.status, self.reason, self.is_unsent, self.is_unreported) =
            (status, reason, false, true);
    }

    pub fn check(&self, arena: &Arena<'_>, line: &Line<'_>) -> Result<(), Refusal> {
        let Some(Subscription { filter, options, properties, .. }) = self.view(arena) else {
            return Ok(());
        };
        let request = self.is_wanted.then_some((options, self.has_identifier));
        line.capabilities.check_filter(filter, request, properties)
    }
}
