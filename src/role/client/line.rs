//! What every part of the client shares: the time, the way out, and what the broker takes.

use super::dialect::Dialect;
use super::{BrokerLimits, Config};
use crate::engine::{Capabilities, Clock, OutboundAliases, Outbox, Record};
use crate::protocol::wire::memory_len;
use crate::tuning::{ForSpeed, shared};

/// The present connection, or the terms expected of the next.
#[repr(C)]
pub struct Line<'m> {
    pub clock: Clock,
    /// Whether this connection has any aliases to give.
    pub gives_aliases: bool,
    /// The next poll must look after the connection, whether or not the alarm rings.
    pub has_chores: bool,
    /// The next poll must take a full turn.
    pub is_restless: bool,
    pub outbox: Outbox<'m>,
    pub dialect: &'static Dialect,
    pub capabilities: Capabilities,
    pub declared: BrokerLimits,
    pub aliases: Option<&'m mut OutboundAliases<'m>>,
    pub rtt_ms: u32,
    pub easy: ForSpeed<Easy>,
}

/// When a message without properties needs no closer check.
#[derive(Clone, Copy, Default)]
pub struct Easy {
    pub queue_capacity: usize,
    /// A [`Record::stored_len`] that fits the queue, the outbox and the broker.
    stored: usize,
    /// How far the short cut may fill the outbox with messages, their overhead aside.
    pub shortcut: usize,
    /// Whether any topic has ever been registered.
    pub has_topics: bool,
    /// That, or the last message received was not plain. The next is likely to be the same, and to
    /// try it as plain would have its topic checked twice.
    pub skips_plain: bool,
}

impl<'m> Line<'m> {
    /// One without an outbox, that has yet to [`expect`](Self::expect) anything.
    #[inline]
    pub fn new(config: &Config<'_>) -> Self {
        Self {
            clock: Clock::default(),
            has_chores: false,
            is_restless: true,
            gives_aliases: false,
            outbox: Outbox::default(),
            dialect: config.protocol.0.first,
            capabilities: Capabilities::default(),
            declared: config.broker_limits,
            aliases: None,
            rtt_ms: 0,
            easy: ForSpeed::default(),
        }
    }

    /// Counts on all that `dialect` allows and the user has not ruled out.
    #[apply(shared)]
    pub fn expect(&mut self, dialect: &'static Dialect) {
        let (all, declared) = (Capabilities::of(dialect.version), &self.declared);
        self.capabilities = Capabilities {
            maximum_packet_size: all.maximum_packet_size.min(declared.maximum_packet_size),
            receive_maximum: declared.in_flight,
            maximum_qos: declared.maximum_qos,
            retain: declared.retain,
            ..all
        };
        (self.dialect, self.gives_aliases) = (dialect, false);
        self.measure();
    }

    /// Follows a change of the capabilities.
    #[inline]
    pub fn measure(&mut self) {
        for easy in &mut self.easy {
            let packet = self.outbox.limit().min(memory_len(self.capabilities.maximum_packet_size));
            easy.stored = packet.saturating_sub(Record::OVERHEAD).min(easy.queue_capacity);
            easy.shortcut = if self.declared.publishes_per_second > 0 { 0 } else { easy.stored };
        }
    }

    /// Whether a message is so ordinary that it needs no closer check.
    #[inline]
    pub fn is_easy(&self, record: &Record<'_>) -> bool {
        self.easy.iter().any(|easy| record.stored_len() <= easy.stored)
            && record.properties.is_empty()
            && !record.is_streamed()
            && self.capabilities.offers(record.qos, record.retain)
    }

    /// Has the next poll look after the connection. The alarm rings, so that a poll whose timers
    /// have been judged already does not ask to wait.
    #[inline]
    pub fn wake(&mut self) {
        (self.has_chores, self.is_restless) = (true, true);
        self.clock.ring();
    }
}
