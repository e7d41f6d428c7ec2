//! The timers and chores of a live connection.

use super::status::Failure;
use super::watchdog::Backlog;
use super::{Fault, Handle};
use crate::engine::{Outcome, Slot};
use crate::protocol::ReasonCode;
use crate::tuning::shared;

/// A suspect is sent only on a link that has lasted this long without it, so that a broker which
/// keeps crashing is not taken for one that objects.
const PROVING_MS: u32 = 5000;

#[apply(shared)]
pub fn run(handle: &mut Handle<'_>, backlog: Backlog) -> Result<(), Failure> {
    let timeout = handle.dialer.timing.ack_timeout_ms;
    let Handle { connection, line, subscriptions, publisher, watchdog, .. } = handle;
    let stays_clogged = publisher.exchanges.settle(line, watchdog, backlog, timeout);
    connection.is_careful &= subscriptions.is_busy() || publisher.has_suspect();
    connection.is_proving =
        connection.is_careful && !line.clock.has_passed(connection.since, PROVING_MS);
    subscriptions.retry_given_up(connection.since, line);
    send_subscriptions(handle);
    judge_overrun(handle)?;
    if timeout > 0 {
        judge_answers(handle, backlog, stays_clogged)?;
    }
    let Handle { connection, line, publisher, subscriptions, watchdog, .. } = handle;
    line.has_chores |= connection.is_careful
        | connection.inflow.is_overrun()
        | subscriptions.has_unsent()
        | publisher.exchanges.has_unsettled();
    Ok(watchdog.judge(line, timeout)?)
}

/// Whether packets go one at a time, and it is not yet time for the next.
#[apply(shared)]
pub fn must_hold_back(handle: &Handle<'_>) -> bool {
    handle.connection.is_careful
        && (handle.connection.is_proving
            || handle.subscriptions.asked_at().is_some()
            || handle.publisher.ledger.queue.first_sent() != Slot::NONE)
}

fn send_subscriptions(handle: &mut Handle<'_>) {
    let most =
        if handle.connection.is_careful { 1 } else { handle.line.declared.filters_per_packet };
    for _ in 0..handle.budget.packets {
        if must_hold_back(handle) || handle.subscriptions.transmit(most, &mut handle.line).is_none()
        {
            return;
        }
    }
    handle.line.clock.ring();
}

/// After an overrun, asks for the messages left unanswered once those before them are released.
fn judge_overrun(handle: &mut Handle<'_>) -> Result<(), Failure> {
    let Handle { connection, line, dialer, .. } = handle;
    if !connection.inflow.is_overrun() {
        return Ok(());
    }
    if handle.received_ids.is_empty() {
        // This connection made progress, so the next one need not be put off.
        dialer.restart();
    } else if !line
        .clock
        .has_lasted(&mut connection.overrun_timer, dialer.timing.connect_timeout_ms)
    {
        return Ok(());
    } else if connection.inflow.is_blocked() {
        // The broker has neither repeated nor released them, as it must [MQTT-4.4.0-1]. So they are
        // of a session that it has lost, and would fill the table for ever.
        handle.received_ids.clear();
    }
    Err(Failure::protocol(ReasonCode::RECEIVE_MAXIMUM_EXCEEDED))
}

/// The oldest operation that awaits an answer, if that is overdue.
#[apply(shared)]
fn overdue(handle: &mut Handle<'_>) -> Option<Slot> {
    let (queue, timeout) =
        (&mut handle.publisher.ledger.queue, handle.dialer.timing.ack_timeout_ms);
    let slot = queue.first_sent();
    let oldest = queue.get_mut(slot).filter(|oldest| !oldest.is_fresh())?;
    handle.line.clock.has_passed(oldest.touched_at, timeout).then_some(slot)
}

/// Keep-alive shows that the broker lives. Only this shows that it still answers.
fn judge_answers(
    handle: &mut Handle<'_>,
    backlog: Backlog,
    stays_clogged: bool,
) -> Result<(), Fault> {
    let (timeout, asked_at) =
        (handle.dialer.timing.ack_timeout_ms, handle.subscriptions.asked_at());
    let is_subscription_overdue =
        asked_at.is_some_and(|at| handle.line.clock.has_passed(at, timeout));
    if overdue(handle).is_some() || is_subscription_overdue || stays_clogged {
        let Handle { connection, line, watchdog, .. } = handle;
        line.has_chores = true;
        // On a link that is dead and not yet known to be, a persistent session must keep its messages.
        let needs_proof = connection.is_persistent || is_subscription_overdue;
        if watchdog.excuses(line, backlog, timeout)
            || needs_proof && !watchdog.is_alive(line, timeout / 2)
        {
            return Ok(());
        }
        while let Some(slot) = overdue(handle) {
            handle.publisher.give_up(slot, Outcome::AckTimeout);
        }
        if is_subscription_overdue || handle.publisher.exchanges.is_clogged() {
            return Err(Fault::AckTimeout);
        }
    }
    handle.watchdog.nothing_is_overdue();
    Ok(())
}
