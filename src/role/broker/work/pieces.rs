//! Encodes any part of a PUBLISH, so that one of any size passes through a buffer of any size.

use crate::protocol::properties::Entry;
use crate::protocol::wire::{Writer, copy_run, memory_len, or_empty, varint_len, wire_len};
use crate::protocol::{PropertyId, publish_first_byte};
use crate::role::broker::KeptMessage;
use crate::role::broker::state::connections::Writing;
use crate::role::broker::state::queues::Delivery;

/// One receiver's PUBLISH. Its long fields stay where the message is stored.
pub struct Outgoing<'a, I> {
    pub message: KeptMessage<'a>,
    pub delivery: &'a Delivery,
    pub identifiers: I,
    pub is_v5: bool,
}

/// Takes the bytes of a packet, and keeps those from an offset on for as long as they fit.
struct Window<'r> {
    skip: usize,
    room: &'r mut [u8],
}

impl Window<'_> {
    fn put(&mut self, bytes: &[u8]) {
        let wanted = or_empty(bytes.get(self.skip.min(bytes.len())..));
        self.skip -= bytes.len() - wanted.len();
        let fitting = wanted.get(..self.room.len()).unwrap_or(wanted);
        self.room = or_empty(copy_run(core::mem::take(&mut self.room), fitting));
    }

    fn put_short(&mut self, write: &dyn Fn(&mut Writer<'_>)) {
        let mut bytes = [0; 8];
        let mut writer = Writer::new(&mut bytes);
        write(&mut writer);
        let len = writer.count();
        self.put(or_empty(bytes.get(..len)));
    }
}

impl<I: Iterator<Item = u32> + Clone> Outgoing<'_, I> {
    fn topic(&self, writing: &Writing) -> &[u8] {
        if writing.omits_topic { &[] } else { self.message.topic.as_bytes() }
    }

    /// The Property Length and the Remaining Length.
    fn lengths(&self, writing: &Writing) -> (u32, u32) {
        let id_len = if self.delivery.qos as u8 > 0 { 2 } else { 0 };
        let fields = wire_len(self.topic(writing).len() + self.message.payload.len()) + 2 + id_len;
        if !self.is_v5 {
            return (0, fields);
        }
        let list = wire_len(self.message.properties.as_bytes().len())
            + writing.alias.map_or(0, |_| 3)
            + writing.expiry.map_or(0, |_| 5)
            + self.identifiers.clone().map(|identifier| 1 + varint_len(identifier)).sum::<u32>();
        (list, fields + varint_len(list) + list)
    }

    /// The size of the whole packet.
    pub fn size(&self, writing: &Writing) -> u32 {
        let remaining = self.lengths(writing).1;
        1 + varint_len(remaining) + remaining
    }

    /// Writes as much as fits of what has not been done, and returns the room after that.
    pub fn write<'r>(&self, writing: &Writing, room: &'r mut [u8]) -> &'r mut [u8] {
        let ((list, remaining), topic) = (self.lengths(writing), self.topic(writing));
        let mut window = Window { skip: memory_len(writing.done), room };
        window.put_short(&|writer| {
            writer.u8(publish_first_byte(self.delivery.qos, writing.dup, self.delivery.retain));
            writer.varint(remaining);
            writer.u16(topic.len() as u16);
        });
        window.put(topic);
        if let Some(id) = self.delivery.id {
            window.put(&id.get().to_be_bytes());
        }
        if self.is_v5 {
            window.put_short(&|writer| writer.varint(list));
            let alias =
                writing.alias.map(|it| Entry::number(PropertyId::TopicAlias, it.get().into()));
            let expiry =
                writing.expiry.map(|it| Entry::number(PropertyId::MessageExpiryInterval, it));
            let tags = self
                .identifiers
                .clone()
                .map(|it| Entry::number(PropertyId::SubscriptionIdentifier, it));
            for entry in alias.into_iter().chain(expiry).chain(tags) {
                window.put_short(&|writer| entry.write(writer));
            }
            window.put(self.message.properties.as_bytes());
        }
        window.put(self.message.payload);
        window.room
    }
}
