//! Gathers consecutive entries into one SUBSCRIBE or UNSUBSCRIBE.

use super::entry::Entry;
use crate::engine::{Arena, Window};
use crate::protocol::wire::{MAX_HEADER_LEN, memory_len};
use crate::protocol::{PacketId, PacketType, Request};
use crate::role::client::line::Line;

/// The most that a packet adds to its filters and properties.
pub const OVERHEAD: usize = MAX_HEADER_LEN + 2 + 4;

/// How many of `entries`, from the first, can share a packet that fits the outbox now.
pub fn batch_len(entries: &[Entry], most: u16, arena: &Arena<'_>, line: &mut Line<'_>) -> usize {
    let kind = |entry: &Entry| entry.view(arena).map(|view| (entry.is_wanted, view.properties));
    let Some(first) = entries.first() else { return 0 };
    let (room, largest) =
        (line.outbox.room().len(), memory_len(line.capabilities.maximum_packet_size));
    let (mut len, mut count) = (OVERHEAD + usize::from(first.properties_len), 0);
    for entry in entries.iter().take(most.into()) {
        len += usize::from(entry.filter_len) + 3;
        let joins = || {
            len <= largest
                && entry.is_due()
                && kind(entry) == kind(first)
                && entry.check(arena, line).is_ok()
        };
        if len > room || count > 0 && !joins() {
            break;
        }
        count += 1;
    }
    count
}

/// Puts the packet for `batch` in the outbox, and returns the answer to await.
pub fn write(
    batch: &[Entry],
    start: usize,
    arena: &Arena<'_>,
    line: &mut Line<'_>,
) -> Option<(PacketType, PacketId)> {
    let (first, id) = (batch.first()?, PacketId::new(start as u16 | (Window::LAST_ID + 1))?);
    let (properties, out) = (first.view(arena)?.properties, line.outbox.room());
    let mut views = batch.iter();
    let mut next = || views.next()?.view(arena);
    let (answer, len) = if first.is_wanted {
        let mut requests =
            || next().map(|view| Request { filter: view.filter, options: view.options });
        (PacketType::SubAck, (line.dialect.encode_subscribe)(id, properties, &mut requests, out))
    } else {
        let mut filters = || next().map(|view| view.filter);
        (PacketType::UnsubAck, (line.dialect.encode_unsubscribe)(id, properties, &mut filters, out))
    };
    line.outbox.commit(len.ok()?);
    Some((answer, id))
}
