//! What every part of the client shares: the time, the way out, and what the broker takes.

use super::BrokerLimits;
use super::dialect::Dialect;
use crate::engine::{Capabilities, Clock, Instant, OutboundAliases, Outbox, Record};
use crate::protocol::wire::memory_len;
use crate::protocol::{EncodeError, Notice, PacketType};
use crate::tuning::shared;

/// The present connection, or the terms expected of the next.
pub struct Line<'m> {
    pub clock: Clock,
    pub outbox: Outbox<'m>,
    pub aliases: OutboundAliases<'m>,
    pub dialect: &'static Dialect,
    pub capabilities: Capabilities,
    pub declared: BrokerLimits,
    /// A message up to this [`Record::stored_len`] fits the queue, the outbox and the broker.
    easy_len: usize,
    /// How far the short cut may fill the outbox with messages, their overhead aside.
    pub shortcut_len: usize,
    queue_capacity: usize,
    /// When a long packet last began, in either direction.
    pub long_since: Instant,
    pub rtt_ms: u32,
    /// The next poll must look after the connection, whether or not the alarm rings.
    pub has_chores: bool,
}

impl<'m> Line<'m> {
    pub fn new(
        outbox: Outbox<'m>,
        aliases: OutboundAliases<'m>,
        dialect: &'static Dialect,
        declared: BrokerLimits,
        queue_capacity: usize,
    ) -> Self {
        let mut line = Self {
            clock: Clock::default(),
            outbox,
            aliases,
            dialect,
            capabilities: Capabilities::of(dialect.version),
            declared,
            easy_len: 0,
            shortcut_len: 0,
            queue_capacity,
            long_since: Instant::default(),
            rtt_ms: 0,
            has_chores: true,
        };
        line.agree(line.expected(dialect));
        line
    }

    /// All that `dialect` allows and the user has not ruled out.
    #[apply(shared)]
    pub fn expected(&self, dialect: &Dialect) -> Capabilities {
        let all = Capabilities::of(dialect.version);
        Capabilities {
            maximum_packet_size: all.maximum_packet_size.min(self.declared.maximum_packet_size),
            receive_maximum: self.declared.in_flight,
            maximum_qos: self.declared.maximum_qos,
            retain: self.declared.retain,
            ..all
        }
    }

    #[apply(shared)]
    pub fn agree(&mut self, capabilities: Capabilities) {
        self.capabilities = capabilities;
        let packet = self.outbox.limit().min(memory_len(capabilities.maximum_packet_size));
        self.easy_len = packet.saturating_sub(Record::OVERHEAD).min(self.queue_capacity);
        self.shortcut_len = if self.declared.publishes_per_second > 0 { 0 } else { self.easy_len };
    }

    /// Appends a DISCONNECT or AUTH.
    pub fn write_notice(
        &mut self,
        kind: PacketType,
        notice: &Notice<'_>,
    ) -> Result<(), EncodeError> {
        let len = (self.dialect.encode_notice)(kind, notice, self.outbox.control_room())?;
        self.outbox.commit(len);
        Ok(())
    }

    /// Whether a message is so ordinary that it needs no closer check.
    #[inline]
    pub fn is_easy(&self, record: &Record<'_>) -> bool {
        record.properties.is_empty()
            && !record.is_streamed()
            && record.stored_len() <= self.easy_len
            && self.capabilities.offers(record.qos, record.retain)
    }
}
