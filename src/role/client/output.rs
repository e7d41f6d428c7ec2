//! The output of one poll: from the queue into the outbox, and from there to the link.

use super::connection::Phase;
use super::turn::Turn;
use super::{Event, Handle, upkeep};
use crate::engine::{Outcome, Slot};
use crate::link::{LinkError, Transport};
use crate::protocol::wire::{memory_len, wire_len};
use crate::tuning::{FAVOURS_SPEED, hot, shared};

/// Sends what the link, the quota and the turn's budget permit. It stops early to ask the program
/// for more of a streamed payload, and must then be called again.
#[apply(shared)]
pub fn send(
    handle: &mut Handle<'_>,
    link: &mut dyn Transport,
    turn: &mut Turn,
) -> Option<Event<'static>> {
    handle.publisher.ledger.queue.stamp(&handle.line.clock);
    while handle.connection.phase >= Phase::AwaitingConnAck && handle.connection.doom.is_none() {
        let Handle { line, publisher, .. } = handle;
        let written = if line.outbox.wants_piece()
            && let slot = publisher.ledger.queue.first_waiting()
            && let Some(record) = publisher.ledger.queue.record(slot)
        {
            let offset = publisher.offset;
            let len = line.outbox.limit().min(memory_len(record.payload_len - offset));
            let rest = record.payload.get(memory_len(offset)..).unwrap_or_default();
            if len == 0 {
                line.outbox.close_long();
                publisher.finish(line);
                continue;
            } else if rest.is_empty() {
                // The program is asked for each offset only once in a poll.
                if core::mem::replace(&mut turn.has_asked, true) {
                    break;
                }
                let ticket = publisher.ledger.queue.get_mut(slot)?.label().ticket?;
                return Some(Event::PayloadWanted { ticket, offset, len });
            } else if FAVOURS_SPEED {
                let written = line.outbox.write_through(link, rest, turn.bytes);
                publisher.offset += wire_len(written.unwrap_or(0));
                note_written(handle, written)
            } else {
                line.outbox.push_piece(rest.get(..len)?);
                publisher.offset += wire_len(len);
                continue;
            }
        } else if fill(handle, turn) {
            continue;
        } else {
            flush(handle, link, turn.bytes)
        };
        if written == 0 {
            break;
        }
        (turn.bytes, turn.has_asked, turn.has_moved) = (turn.bytes - written, false, true);
        if handle.line.outbox.is_blocked() {
            break;
        }
    }
    let Handle { line, connection, .. } = handle;
    turn.has_more |= connection.doom.is_some();
    if !line.outbox.is_empty() {
        // Other deadlines apply to output that has stuck, and the watchdog must set them.
        let is_news = connection.phase == Phase::Connected && !handle.watchdog.was_stuck;
        turn.has_more |= turn.bytes == 0 || is_news;
        line.has_chores = true;
    }
    if handle.publisher.ledger.queue.first_sent() != Slot::NONE {
        watch_for_answers(handle);
    }
    None
}

/// Makes sure that the alarm rings by the time that what has just been sent is overdue.
#[apply(hot)]
pub fn watch_for_answers(handle: &mut Handle<'_>) {
    if handle.dialer.timing.ack_timeout_ms > 0 {
        handle.line.clock.wake_in(handle.dialer.timing.ack_timeout_ms);
    }
}

/// Writes up to `most` bytes of the outbox, once, and returns how many the link took.
#[apply(shared)]
pub fn flush(handle: &mut Handle<'_>, link: &mut dyn Transport, most: usize) -> usize {
    let written = handle.line.outbox.flush(link, most);
    note_written(handle, written)
}

#[apply(hot)]
pub fn note_written(handle: &mut Handle<'_>, written: Result<usize, LinkError>) -> usize {
    match written {
        Ok(written) => note_progress(handle, written),
        // The broker may have said why before it closed, so the input gets one more look.
        Err(error) => handle.doom(error.into()),
    }
    written.unwrap_or(0)
}

#[apply(hot)]
pub fn note_progress(handle: &mut Handle<'_>, written: usize) {
    let Handle { line, publisher, watchdog, .. } = handle;
    if written > 0 {
        watchdog.sent(line.clock.now());
        publisher.ledger.queue.note_progress();
    }
    if line.outbox.is_empty() {
        publisher.ledger.conclude_written(Outcome::Sent);
    }
}

/// Whether messages may go into the outbox. Behind output that has stuck they wait in the queue,
/// where they can still be superseded and survive the link.
#[apply(shared)]
pub fn is_open(handle: &Handle<'_>) -> bool {
    handle.is_connected()
        && handle.connection.doom.is_none()
        && !handle.subscriptions.has_unsent()
        && !handle.line.outbox.is_stuck()
        && !upkeep::must_hold_back(handle)
}

/// Moves the next waiting message into the outbox, and says whether it could.
fn fill(handle: &mut Handle<'_>, turn: &mut Turn) -> bool {
    if handle.publisher.ledger.queue.first_waiting() == Slot::NONE || !is_open(handle) {
        return false;
    }
    turn.has_more |= turn.packets == 0;
    if turn.packets == 0 || handle.publisher.transmit(&mut handle.line).is_none() {
        return false;
    }
    (turn.packets, turn.has_moved) = (turn.packets - 1, true);
    if handle.line.outbox.is_long() {
        handle.watchdog.is_behind_long = false;
    }
    true
}
