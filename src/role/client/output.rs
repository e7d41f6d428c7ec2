//! The output of one poll: from the queue into the outbox, and from there to the link.

use super::connection::Phase;
use super::status::Failure;
use super::{Event, Handle};
use crate::engine::Outcome;
use crate::link::{LinkError, Transport};
use crate::protocol::wire::{memory_len, wire_len};

/// What one poll may still send.
#[derive(Default)]
pub struct Allowance {
    pub packets: u32,
    pub bytes: usize,
    /// The offset for which the program was last asked. It is asked for each only once in a poll.
    pub asked_for: Option<u32>,
}

/// Sends what the link, the quota and the allowance permit. It stops early to ask the program
/// for more of a streamed payload, and must then be called again.
#[inline]
pub fn send<T: Transport>(
    handle: &mut Handle<'_>,
    link: &mut T,
    allowance: &mut Allowance,
    has_more: &mut bool,
) -> Option<Event<'static>> {
    handle.publisher.ledger.queue.stamp(&handle.line.clock);
    if handle.connection.phase < Phase::AwaitingConnAck || handle.connection.doom.is_some() {
        return None;
    }
    match drain(handle, link, allowance, has_more) {
        Ok(None) => {}
        Ok(wanted) => return wanted,
        Err(error) => {
            // The broker may have said why before it closed, so the input gets one more look.
            handle.connection.doom = Some(Failure::from(error).fault);
            (handle.line.has_chores, handle.publisher.is_open) = (true, false);
            return None;
        }
    }
    let Handle { line, publisher, connection, .. } = handle;
    if publisher.ledger.queue.first_sent().is_some() && connection.timing.ack_timeout_ms > 0 {
        line.clock.wake_in(connection.timing.ack_timeout_ms);
    }
    if !publisher.is_open {
        handle.publisher.is_open = is_open(handle);
    }
    None
}

#[inline]
fn drain<T: Transport>(
    handle: &mut Handle<'_>,
    link: &mut T,
    allowance: &mut Allowance,
    has_more: &mut bool,
) -> Result<Option<Event<'static>>, LinkError> {
    loop {
        if handle.publisher.ledger.queue.first_waiting().is_some() {
            *has_more |= fill(handle, allowance);
            if handle.line.outbox.is_long() {
                let wanted = pump(handle, link, allowance)?;
                if handle.line.outbox.is_long() {
                    stall(handle, allowance, has_more);
                    return Ok(wanted);
                }
                if handle.line.outbox.is_empty() {
                    continue;
                }
            }
        }
        let Handle { line, publisher, topics, .. } = handle;
        if line.outbox.is_empty() {
            return Ok(None);
        }
        if allowance.bytes > 0 && line.outbox.flush(link, &mut allowance.bytes)? > 0 {
            handle.watchdog.sent(line.clock.now());
        }
        if !line.outbox.is_empty() {
            stall(handle, allowance, has_more);
            return Ok(None);
        }
        publisher.ledger.conclude_written(Outcome::Sent, topics);
        if publisher.ledger.queue.first_waiting().is_none() {
            return Ok(None);
        }
    }
}

/// Output is left over. New messages then wait in the queue, where they can still be superseded
/// and survive the link, and the watchdog looks out for a stall.
#[cold]
fn stall(handle: &mut Handle<'_>, allowance: &Allowance, has_more: &mut bool) {
    *has_more |= allowance.bytes == 0 || !handle.line.has_chores;
    (handle.publisher.is_open, handle.line.has_chores) = (false, true);
}

fn may_publish(handle: &Handle<'_>) -> bool {
    handle.is_connected() && !handle.subscriptions.has_unsent() && !handle.line.outbox.is_blocked()
}

#[cold]
fn is_open(handle: &Handle<'_>) -> bool {
    may_publish(handle)
        && handle.line.outbox.is_empty()
        && handle.publisher.pacer.is_none()
        && !handle.connection.is_careful
}

/// Moves waiting messages into the outbox, and says whether only the allowance stopped that.
#[inline(never)]
fn fill(handle: &mut Handle<'_>, allowance: &mut Allowance) -> bool {
    if !may_publish(handle) {
        return false;
    }
    let Handle { line, publisher, topics, .. } = handle;
    while let Some(slot) = publisher.ledger.queue.first_waiting()
        && !line.outbox.is_long()
    {
        if handle.connection.is_careful
            && (publisher.ledger.queue.first_sent().is_some()
                || handle.subscriptions.asked_at().is_some())
        {
            break;
        }
        if allowance.packets == 0 {
            return true;
        }
        if !publisher.transmit(slot, line, topics) {
            break;
        }
        (allowance.packets, allowance.asked_for) = (allowance.packets - 1, None);
    }
    false
}

/// Moves the open long packet on: straight from its record, or through the outbox in pieces that
/// the program is asked for.
#[cold]
fn pump(
    handle: &mut Handle<'_>,
    link: &mut dyn Transport,
    allowance: &mut Allowance,
) -> Result<Option<Event<'static>>, LinkError> {
    let Handle { line, publisher, topics, .. } = handle;
    let queue = &publisher.ledger.queue;
    let Some(slot) = queue.first_waiting() else { return Ok(None) };
    let (Some(operation), Some(record)) = (queue.get(slot), queue.record(slot)) else {
        return Ok(None);
    };
    while line.outbox.holds_piece() || publisher.offset < record.payload_len {
        let offset = publisher.offset;
        let written = if allowance.bytes == 0 {
            return Ok(None);
        } else if line.outbox.holds_piece() {
            line.outbox.flush_piece(link, &mut allowance.bytes)?
        } else if let Some(ticket) = operation.label.ticket.filter(|_| record.is_streamed()) {
            let len = line.outbox.limit().min(memory_len(record.payload_len - offset));
            let is_new = allowance.asked_for.replace(offset) != Some(offset);
            return Ok(is_new.then_some(Event::PayloadWanted { ticket, offset, len }));
        } else {
            let rest = record.payload.get(memory_len(offset)..).unwrap_or_default();
            let written = line.outbox.write_through(link, rest, &mut allowance.bytes)?;
            publisher.offset += wire_len(written);
            written
        };
        if written > 0 {
            handle.watchdog.sent(line.clock.now());
        }
        if line.outbox.is_blocked() {
            return Ok(None);
        }
    }
    line.outbox.close_long();
    publisher.finish(slot, line);
    publisher.ledger.conclude_written(Outcome::Sent, topics);
    Ok(None)
}
