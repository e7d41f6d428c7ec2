//! Gathers consecutive entries into one SUBSCRIBE or UNSUBSCRIBE.

use super::entry::Entry;
use super::identifier;
use crate::engine::{Arena, Window};
use crate::protocol::wire::{MAX_HEADER_LEN, Writer, memory_len, wire_len};
use crate::protocol::{PacketId, PacketType, PropertyId};
use crate::role::client::line::Line;

/// The most that a packet adds to its filters and properties.
pub const OVERHEAD: usize = MAX_HEADER_LEN + 2 + 4;
/// What a packet adds to each filter.
pub const FILTER_OVERHEAD: usize = 3;

/// The number of the first entry of the packet with this identifier.
pub fn start_of(id: PacketId) -> usize {
    usize::from(id.get() ^ (Window::LAST_ID + 1))
}

/// How many of `entries`, from the first, whose number is `start`, can share a packet that fits the
/// outbox now; and the identifier that they share, or 0. A filter with properties goes alone, and one
/// that the connection cannot carry ends the batch. If that is the first, its entry is settled.
#[inline]
pub fn batch(
    entries: &mut [Entry],
    start: u16,
    most: u16,
    identifies: bool,
    arena: &Arena<'_>,
    line: &Line<'_>,
) -> Option<(u16, u16)> {
    let (is_wanted, largest) =
        (entries.first()?.is_wanted(), memory_len(line.capabilities.maximum_packet_size));
    let (mut len, mut count, mut shared) = (OVERHEAD, 0, 0);
    for entry in entries {
        let bytes = arena.get(start + count + 1);
        let asked = entry.split(bytes)?;
        len += bytes.len() + FILTER_OVERHEAD;
        let own = if identifies && is_wanted { (line.dialect.identify)(line, &asked) } else { 0 };
        if count == 0 {
            shared = own;
        }
        let is_alike = entry.is_wanted() == is_wanted && asked.1.is_empty() && own == shared;
        let joins = count == 0 || len <= largest && is_alike;
        if !(joins && entry.is_unsent && entry.awaiting.is_none() && line.outbox.has_room(len)) {
            break;
        }
        match entry.check(&asked, line) {
            Ok(()) => count += 1,
            Err(refusal) if count == 0 => {
                entry.settle(refusal.into(), Default::default());
                return Some((0, 0));
            }
            Err(_) => break,
        }
        if count == most || !asked.1.is_empty() {
            break;
        }
    }
    (count > 0).then_some((count, shared))
}

/// Puts the packet for `batch` in the outbox, and has its entries await the answer.
#[inline]
pub fn write(
    batch: &mut [Entry],
    start: u16,
    identifier: u16,
    arena: &Arena<'_>,
    line: &mut Line<'_>,
) -> Option<()> {
    let (is_wanted, id) = (batch.first()?.is_wanted(), start | (Window::LAST_ID + 1));
    let kind = if is_wanted { PacketType::Subscribe } else { PacketType::Unsubscribe };
    let mut writer = Writer::packet(line.outbox.room(), kind);
    writer.u16(id);
    let mut needs_list = line.capabilities.properties;
    for (entry, number) in batch.iter_mut().zip(start + 1..u16::MAX) {
        let (filter, properties) = entry.split(arena.get(number))?;
        if core::mem::take(&mut needs_list) {
            let added = if identifier > 0 { identifier::LEN } else { 0 };
            writer.varint(wire_len(properties.as_bytes().len() + added));
            writer.bytes(properties.as_bytes());
            if identifier > 0 {
                writer.u8(PropertyId::SubscriptionIdentifier as u8);
                writer.varint(identifier.into());
            }
        }
        writer.binary(filter.as_bytes());
        if is_wanted {
            writer.u8(entry.options);
        }
        (entry.is_unsent, entry.awaiting, entry.was_wanted) = (false, PacketId::new(id), is_wanted);
    }
    let len = writer.finish_packet().ok()?;
    line.outbox.commit(len);
    Some(())
}
