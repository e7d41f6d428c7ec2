//! What one connection can carry. The layers above ask this, and never the version.

use super::{Outcome, Record};
use crate::protocol::properties::Entry;
use crate::protocol::wire::{MAX_HEADER_LEN, MAX_REMAINING_LENGTH, varint_len, wire_len};
use crate::protocol::{Properties, PropertyId, QoS, SubscribeOptions, TopicFilter, Version};
use crate::tuning::shared;

/// Why a connection cannot carry something. It is refused whole, and never trimmed to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The version has no way to say it.
    NotInThisVersion,
    /// The version has, but this peer does not take it.
    NotOfferedByPeer,
    /// The packet is larger than this peer takes.
    TooLargeForPeer,
}

impl From<Refusal> for Outcome {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NotInThisVersion => Self::NotInThisVersion,
            Refusal::NotOfferedByPeer => Self::NotOfferedByPeer,
            Refusal::TooLargeForPeer => Self::TooLargeForPeer,
        }
    }
}

/// What the peer takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Capabilities {
    /// The size of the largest packet.
    pub maximum_packet_size: u32,
    /// How many QoS 1 and 2 messages may be unanswered.
    pub receive_maximum: u16,
    /// How many Topic Aliases may be given.
    pub topic_alias_maximum: u16,
    /// The highest QoS to publish at.
    pub maximum_qos: QoS,
    /// Whether there are properties, reason codes and subscription options.
    pub properties: bool,
    /// Whether messages may be retained.
    pub retain: bool,
    /// Whether filters may hold wildcards.
    pub wildcards: bool,
    /// Whether subscriptions may have identifiers.
    pub subscription_identifiers: bool,
    /// Whether subscriptions may be shared.
    pub shared_subscriptions: bool,
}

impl Capabilities {
    /// All that a version allows, until the peer says less. 3.1.1 has no way to say less, and
    /// takes `$share/` for a filter like any other.
    pub const fn of(version: Version) -> Self {
        let properties = matches!(version, Version::V5);
        Self {
            maximum_packet_size: MAX_REMAINING_LENGTH + MAX_HEADER_LEN as u32,
            receive_maximum: u16::MAX,
            topic_alias_maximum: 0,
            maximum_qos: QoS::ExactlyOnce,
            properties,
            retain: true,
            wildcards: true,
            subscription_identifiers: properties,
            shared_subscriptions: true,
        }
    }

    /// Narrows these by a property that the peer stated in its CONNECT or CONNACK.
    #[apply(shared)]
    pub fn narrow(&mut self, stated: &Entry<'_>) {
        let (number, is_set) = (stated.number, stated.number != 0);
        match stated.id {
            PropertyId::MaximumPacketSize => {
                self.maximum_packet_size = self.maximum_packet_size.min(number);
            }
            PropertyId::ReceiveMaximum => {
                self.receive_maximum = self.receive_maximum.min(number as u16);
            }
            PropertyId::TopicAliasMaximum => self.topic_alias_maximum = number as u16,
            PropertyId::MaximumQos => {
                let stated = if is_set { QoS::AtLeastOnce } else { QoS::AtMostOnce };
                self.maximum_qos = self.maximum_qos.min(stated);
            }
            PropertyId::RetainAvailable => self.retain &= is_set,
            PropertyId::WildcardSubscriptionAvailable => self.wildcards = is_set,
            PropertyId::SubscriptionIdentifierAvailable => self.subscription_identifiers = is_set,
            PropertyId::SharedSubscriptionAvailable => self.shared_subscriptions = is_set,
            _ => {}
        }
    }

    /// Whether a message with this QoS and RETAIN flag can be carried.
    #[inline]
    pub fn offers(&self, qos: QoS, retain: bool) -> bool {
        qos <= self.maximum_qos && (self.retain || !retain)
    }

    /// Whether a message can be carried.
    #[apply(shared)]
    pub fn check_publish(&self, record: &Record<'_>) -> Result<(), Refusal> {
        if !self.properties && !record.properties.is_empty() {
            return Err(Refusal::NotInThisVersion);
        }
        if !self.offers(record.qos, record.retain) {
            return Err(Refusal::NotOfferedByPeer);
        }
        let id_len = if record.qos == QoS::AtMostOnce { 0 } else { 2 };
        let fields = wire_len(record.topic.as_bytes().len()) + 2 + id_len;
        self.check_size(fields.saturating_add(record.payload_len), record.properties)
    }

    /// Whether a filter can be subscribed to with this byte of options, or without any, be withdrawn.
    pub fn check_filter(
        &self,
        filter: TopicFilter<'_>,
        options: Option<u8>,
        properties: Properties<'_>,
    ) -> Result<(), Refusal> {
        if !self.properties && (options > Some(SubscribeOptions::QOS) || !properties.is_empty()) {
            return Err(Refusal::NotInThisVersion);
        }
        let fields = wire_len(filter.as_bytes().len()) + 4 + u32::from(options.is_some());
        self.check_size(fields, properties)
    }

    /// Whether the peer takes the kind of subscription that a filter and its properties ask for.
    pub fn offers_filter(&self, filter: TopicFilter<'_>, properties: Properties<'_>) -> bool {
        (self.wildcards || !filter.has_wildcard())
            && (self.shared_subscriptions || !filter.is_shared())
            && (self.subscription_identifiers
                || !properties.has(PropertyId::SubscriptionIdentifier))
    }

    /// Whether a packet fits whose body is `fields` bytes and these properties.
    #[apply(shared)]
    pub fn check_size(&self, fields: u32, properties: Properties<'_>) -> Result<(), Refusal> {
        let len = wire_len(properties.as_bytes().len());
        let list = if self.properties { len + varint_len(len) } else { 0 };
        let remaining = fields.saturating_add(list);
        let size = remaining.saturating_add(1 + varint_len(remaining));
        if size <= self.maximum_packet_size { Ok(()) } else { Err(Refusal::TooLargeForPeer) }
    }
}
