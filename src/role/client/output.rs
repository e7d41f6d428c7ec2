//! The output of one poll: from the queue into the outbox, and from there to the link.

use super::connection::Phase;
use super::{Event, Handle, upkeep};
use crate::engine::Outcome;
use crate::link::{LinkError, Transport};
use crate::protocol::wire::{memory_len, wire_len};
use crate::tuning::hot;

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
#[inline(never)]
pub fn send(
    handle: &mut Handle<'_>,
    link: &mut dyn Transport,
    allowance: &mut Allowance,
    has_more: &mut bool,
) -> Option<Event<'static>> {
    handle.publisher.ledger.queue.stamp(&handle.line.clock);
    while handle.connection.phase >= Phase::AwaitingConnAck && handle.connection.doom.is_none() {
        *has_more |= fill(handle, allowance);
        let was_long = handle.line.outbox.is_long();
        if was_long {
            match pump(handle, link, allowance) {
                Ok(None) => {}
                Ok(wanted) => return wanted,
                Err(error) => handle.doom(error.into()),
            }
        }
        let outbox = &handle.line.outbox;
        let has_output = !outbox.is_empty();
        if has_output && !outbox.is_long() && allowance.bytes > 0 {
            allowance.bytes -= flush(handle, link, allowance.bytes);
        }
        if !handle.line.outbox.is_empty() {
            stall(handle, allowance, has_more);
            break;
        }
        if !has_output && !was_long || handle.publisher.ledger.queue.first_waiting().is_none() {
            handle.publisher.is_open = is_open(handle);
            break;
        }
    }
    if handle.publisher.ledger.queue.first_sent().is_some() {
        watch_for_answers(handle);
    }
    None
}

/// Makes sure that the alarm rings by the time that what has just been sent is overdue.
#[apply(hot)]
pub fn watch_for_answers(handle: &mut Handle<'_>) {
    if handle.connection.timing.ack_timeout_ms > 0 {
        handle.line.clock.wake_in(handle.connection.timing.ack_timeout_ms);
    }
}

/// Writes up to `most` bytes of the outbox, once, and returns how many the link took.
#[apply(hot)]
pub fn flush(handle: &mut Handle<'_>, link: &mut (impl Transport + ?Sized), most: usize) -> usize {
    let Handle { line, publisher, topics, watchdog, .. } = handle;
    match line.outbox.flush(link, most) {
        Ok(written) if line.outbox.is_empty() => {
            watchdog.sent(line.clock.now());
            publisher.exchanges.note_progress();
            publisher.ledger.conclude_written(Outcome::Sent, topics);
            written
        }
        Ok(0) => 0,
        Ok(written) => {
            watchdog.sent(line.clock.now());
            publisher.exchanges.note_progress();
            written
        }
        Err(error) => {
            // The broker may have said why before it closed, so the input gets one more look.
            handle.doom(error.into());
            0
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

fn is_open(handle: &Handle<'_>) -> bool {
    may_publish(handle) && handle.publisher.pacer.is_none() && !handle.connection.is_careful
}

/// Moves waiting messages into the outbox, and says whether only the allowance stopped that.
fn fill(handle: &mut Handle<'_>, allowance: &mut Allowance) -> bool {
    if !may_publish(handle) {
        return false;
    }
    while let Some(slot) = handle.publisher.ledger.queue.first_waiting()
        && !handle.line.outbox.is_long()
        && !upkeep::must_hold_back(handle)
    {
        if allowance.packets == 0 {
            return true;
        }
        if !handle.publisher.transmit(slot, &mut handle.line, &mut handle.topics) {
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
            line.outbox.flush_piece(link, allowance.bytes)?
        } else if let Some(ticket) = operation.label.ticket.filter(|_| record.is_streamed()) {
            let len = line.outbox.limit().min(memory_len(record.payload_len - offset));
            let is_new = allowance.asked_for.replace(offset) != Some(offset);
            return Ok(is_new.then_some(Event::PayloadWanted { ticket, offset, len }));
        } else {
            let rest = record.payload.get(memory_len(offset)..).unwrap_or_default();
            let written = line.outbox.write_through(link, rest, allowance.bytes)?;
            publisher.offset += wire_len(written);
            written
        };
        if written > 0 {
            allowance.bytes -= written;
            handle.watchdog.sent(line.clock.now());
            publisher.exchanges.note_progress();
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
