//! The timers and chores of a live connection.

use super::connection::Authentication;
use super::status::Failure;
use super::watchdog::Backlog;
use super::{Fault, Handle};
use crate::engine::{Clock, Outcome, Queue, Slot};
use crate::protocol::ReasonCode;

/// A suspect is sent only on a link that has lasted this long without it, so that a broker which
/// keeps crashing is not taken for one that objects.
const PROVING_MS: u32 = 5000;

pub fn run(handle: &mut Handle<'_>, backlog: Backlog) -> Result<(), Failure> {
    let timeout = handle.connection.timing.ack_timeout_ms;
    (handle.line.dialect.authenticate)(handle)?;
    handle.publisher.exchanges.settle(&mut handle.line, timeout);
    let Handle { connection, line, subscriptions, .. } = handle;
    connection.is_proving =
        connection.is_careful && !line.clock.has_passed(connection.since, PROVING_MS);
    subscriptions.retry_given_up(connection.since, line);
    send_subscriptions(handle);
    judge_overrun(handle)?;
    if timeout > 0 {
        judge_answers(handle, backlog, timeout)?;
    }
    handle
        .watchdog
        .judge(&mut handle.line, timeout)
        .inspect_err(|_| drop_starved_stream(handle))?;
    let Handle { connection, line, publisher, subscriptions, .. } = handle;
    connection.is_careful &= subscriptions.is_busy() || publisher.has_suspect();
    line.has_chores |= connection.is_careful;
    handle.line.has_chores |= is_behind(handle);
    Ok(())
}

/// Whether packets other than PUBLISH wait for room in the outbox.
pub fn is_behind(handle: &Handle<'_>) -> bool {
    handle.subscriptions.can_transmit() && !must_hold_back(handle)
        || handle.publisher.exchanges.has_unsettled()
        || matches!(handle.connection.authentication, Authentication::Replying(_))
}

/// Whether packets go one at a time, and it is not yet time for the next.
pub fn must_hold_back(handle: &Handle<'_>) -> bool {
    handle.connection.is_careful
        && (handle.connection.is_proving
            || handle.subscriptions.asked_at().is_some()
            || handle.publisher.ledger.queue.first_sent().is_some())
}

fn send_subscriptions(handle: &mut Handle<'_>) {
    let most =
        if handle.connection.is_careful { 1 } else { handle.line.declared.filters_per_packet };
    for _ in 0..handle.budget_packets {
        if must_hold_back(handle) || !handle.subscriptions.transmit(most, &mut handle.line) {
            return;
        }
    }
    handle.line.clock.wake_in(0);
}

/// After an overrun, asks for the messages left unanswered once those before them are released.
fn judge_overrun(handle: &mut Handle<'_>) -> Result<(), Failure> {
    let Handle { connection, line, .. } = handle;
    let Some(since) = connection.overrun_at else { return Ok(()) };
    line.has_chores = true;
    if handle.received_ids.is_empty() {
        // This connection made progress, so the next one need not be put off.
        handle.dialer.restart();
    } else if !line.clock.has_passed(since, connection.timing.connect_timeout_ms) {
        return Ok(());
    }
    Err(Failure::protocol(ReasonCode::RECEIVE_MAXIMUM_EXCEEDED))
}

/// The oldest operation that awaits an answer, if that is overdue.
fn overdue(queue: &Queue<'_>, clock: &mut Clock, timeout: u32) -> Option<Slot> {
    let slot = queue.first_sent()?;
    let oldest = queue.get(slot).filter(|oldest| !oldest.is_fresh())?;
    clock.has_passed(oldest.sent_at, timeout).then_some(slot)
}

/// Keep-alive shows that the broker lives. Only this shows that it still answers.
fn judge_answers(handle: &mut Handle<'_>, backlog: Backlog, timeout: u32) -> Result<(), Fault> {
    let Handle { line, publisher, watchdog, .. } = handle;
    let is_subscription_overdue =
        handle.subscriptions.asked_at().is_some_and(|at| line.clock.has_passed(at, timeout));
    if overdue(&publisher.ledger.queue, &mut line.clock, timeout).is_none()
        && !is_subscription_overdue
        && !publisher.exchanges.stays_clogged(&mut line.clock, timeout)
    {
        watchdog.nothing_is_overdue();
        return Ok(());
    }
    // On a link that is dead and not yet known to be, a persistent session must keep its messages.
    let needs_proof = handle.connection.is_persistent || is_subscription_overdue;
    if watchdog.excuses(line, backlog, timeout)
        || needs_proof && !watchdog.is_alive(line, timeout / 2)
    {
        line.has_chores = true;
        return Ok(());
    }
    watchdog.nothing_is_overdue();
    while let Some(slot) = overdue(&publisher.ledger.queue, &mut line.clock, timeout) {
        publisher.exchanges.give_up(
            slot,
            Outcome::AckTimeout,
            &mut publisher.ledger,
            &mut handle.topics,
        );
    }
    if is_subscription_overdue || publisher.exchanges.is_clogged() {
        Err(Fault::AckTimeout)
    } else {
        Ok(())
    }
}

/// A payload that the program stopped supplying would stall every later connection too.
fn drop_starved_stream(handle: &mut Handle<'_>) {
    let (queue, outbox) = (&handle.publisher.ledger.queue, &handle.line.outbox);
    let record = queue.first_waiting().and_then(|slot| queue.record(slot));
    if outbox.is_long() && !outbox.holds_piece() && record.is_some_and(|it| it.is_streamed()) {
        handle.publisher.cancel_transfer(&mut handle.line, &mut handle.topics);
    }
}
