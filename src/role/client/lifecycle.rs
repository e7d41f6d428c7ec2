//! The steps between the phases of a connection: dialling, being accepted, and ending.

use super::connection::{Authentication, Inflow, Phase};
use super::dialect::Terms;
use super::dialer::Reached;
use super::event::Step;
use super::input::Input;
use super::leaving::{Wish, is_drained};
use super::status::Failure;
use super::subscriptions::Renewal;
use super::watchdog::Backlog;
use super::{Event, Fault, Handle, output, upkeep};
use crate::engine::{Outcome, Timer};
use crate::link::{Stage, Transport};
use crate::protocol::{Notice, Properties, ReasonCode};
use crate::tuning::shared;

/// Does what is due, and sets the alarm for the rest. After an event it must be called again.
#[apply(shared)]
pub fn advance(
    handle: &mut Handle<'_>,
    input: &mut Input<'_>,
    link: &mut dyn Transport,
    has_more: bool,
) -> Step<'static> {
    handle.line.clock.reset_alarm();
    handle.line.has_chores = false;
    if let Some(failure) = handle.connection.doom {
        let Failure { fault, reason } = end(handle, link, failure);
        return Ok(Some(Event::Disconnected { fault, reason, properties: Properties::NONE }));
    }
    let connection = &handle.connection;
    for chore in [connection.stop.follow, connection.authenticator] {
        match chore.map(|chore| chore(handle, link)) {
            None | Some(Ok(None)) => {}
            Some(step) => return step,
        }
    }
    let Handle { connection, line, dialer, .. } = handle;
    match connection.phase {
        Phase::Waiting if line.clock.has_passed(connection.since, connection.delay_ms) => {
            connection.phase = Phase::Announced;
            return Ok(Some(Event::BeforeConnect { broker: dialer.broker().into() }));
        }
        Phase::Announced | Phase::Opening | Phase::AwaitingConnAck | Phase::Authenticating => {
            line.has_chores = true;
            if connection.phase == Phase::Announced {
                dial(handle, input, link)?;
            }
            open(handle, link)?;
        }
        Phase::Connected => {
            let is_waiting = has_more || !input.inbox.is_empty();
            upkeep::run(handle, Backlog { is_waiting, is_long: input.inbox.is_long() })?;
            // The upkeep may have settled the last thing that a finish was waiting for.
            if handle.connection.wish == Wish::Drain && is_drained(handle) {
                handle.line.wake();
            }
        }
        _ => {}
    }
    Ok(None)
}

/// Writes CONNECT before opening the link, so that nothing is dialled that cannot be greeted.
fn dial(
    handle: &mut Handle<'_>,
    input: &mut Input<'_>,
    link: &mut dyn Transport,
) -> Result<(), Failure> {
    input.inbox.clear();
    let dialect = handle.dialer.dialect;
    handle.connection.version = dialect.version as u8;
    let len =
        (dialect.write_connect)(handle, &mut input.receiver).ok_or(Fault::NotInThisVersion)?;
    let Handle { connection, line, login, .. } = handle;
    line.outbox.commit(len);
    line.dialect = dialect;
    connection.enter(Phase::Opening, line.clock.now());
    Ok(link.open(login.endpoint(handle.dialer.broker()).ok_or(Fault::LinkFailed)?)?)
}

/// Waits for the link, and then for the broker's answer.
fn open(handle: &mut Handle<'_>, link: &mut dyn Transport) -> Result<(), Failure> {
    let Handle { connection, line, dialer, .. } = handle;
    let mut fault = match connection.phase {
        Phase::Authenticating => Fault::AuthenticationTimeout,
        _ => Fault::ConnAckTimeout,
    };
    if connection.phase == Phase::Opening {
        let stage = link.poll_open()?;
        fault = Fault::timeout_in(stage);
        if stage == Stage::Open {
            connection.enter(Phase::AwaitingConnAck, line.clock.now());
            connection.is_listening = true;
        }
    }
    let is_late = line.clock.has_passed(connection.since, dialer.timing.connect_timeout_ms);
    if is_late { Err(fault.into()) } else { Ok(()) }
}

/// Takes a CONNACK.
#[apply(shared)]
pub fn take_connack<'a>(handle: &mut Handle<'_>, body: &'a [u8]) -> Step<'a> {
    let Handle { connection, line, .. } = handle;
    line.expect(line.dialect);
    let mut terms = Terms {
        keep_alive_s: connection.keep_alive_s,
        qos2_in_flight: line.declared.qos2_in_flight,
        is_persistent: connection.session_expiry_s > 0,
    };
    let connack = (line.dialect.read_connack)(handle, body, &mut terms)?;
    let (reason, properties) = (connack.reason, connack.properties);
    if reason.is_failure() {
        return Ok(Some(Event::Disconnected { fault: Fault::Refused, reason, properties }));
    }
    // [MQTT-3.2.2-4]
    if connack.session_present && handle.connection.clean_start {
        return Err(Failure::PROTOCOL_ERROR);
    }
    begin(handle, &terms, connack.session_present);
    Ok(Some(Event::Connected { session_present: connack.session_present, properties }))
}

/// Starts a connection that the broker has accepted.
fn begin(handle: &mut Handle<'_>, terms: &Terms, session_present: bool) {
    let Handle { connection, line, publisher, subscriptions, dialer, received_ids, .. } = handle;
    let now = line.clock.now();
    let last_broker = core::mem::replace(&mut connection.session_broker, dialer.broker() + 1);
    if last_broker == 0 {
        publisher.exchanges.window.count_from(dialer.draw(now));
    }
    if !session_present {
        let outcome =
            if connection.is_persistent { Outcome::SessionLost } else { Outcome::LinkLost };
        publisher.give_up_sent(outcome);
        received_ids.clear();
        connection.has_forgotten_id = false;
    }
    // Another broker's session may be an older one.
    let has_moved = last_broker != connection.session_broker;
    connection.has_foreign_ids =
        !received_ids.is_empty() & (has_moved | connection.has_foreign_ids);
    if !session_present || has_moved {
        subscriptions.renew(if session_present { Renewal::DOUBT } else { Renewal::NEW_SESSION });
    }
    line.rtt_ms = now.since(connection.since);
    let receive_maximum = line.capabilities.receive_maximum;
    publisher.exchanges.open(receive_maximum, terms.qos2_in_flight, session_present);
    handle.watchdog.start(terms.keep_alive_s);
    connection.enter(Phase::Connected, now);
    (connection.session_present, connection.is_persistent) = (session_present, terms.is_persistent);
    connection.clean_start &= connection.session_expiry_s == 0;
    connection.is_careful = publisher.has_suspect() || subscriptions.has_suspect();
    connection.is_proving = connection.is_careful;
    connection.authentication = Authentication::AtRest;
    connection.counters.connects = connection.counters.connects.wrapping_add(1);
}

/// Closes the link, settles what that decides, and plans the next attempt. It returns the failure
/// as the program is to hear of it.
#[apply(shared)]
pub fn end(handle: &mut Handle<'_>, link: &mut dyn Transport, mut failure: Failure) -> Failure {
    let phase = handle.connection.phase;
    if phase >= Phase::Opening {
        say_last_words(handle, link, failure);
        link.close();
    }
    let now = handle.line.clock.now();
    let reached = match phase {
        Phase::AwaitingConnAck => Reached::Greeting,
        phase if phase < Phase::Connected => Reached::Nothing,
        _ if now.since(handle.connection.since) < handle.dialer.timing.stable_ms => Reached::Brief,
        _ => Reached::Stable,
    };
    let mut was_blamed = false;
    if phase >= Phase::Connected {
        was_blamed = settle_session(handle, failure, reached == Reached::Stable);
    } else if phase >= Phase::AwaitingConnAck && failure.fault != Fault::Refused {
        // This CONNECT may have made an empty session, which the next one would find present.
        handle.subscriptions.renew(Renewal::DOUBT);
        handle.connection.has_foreign_ids = true;
    }
    let Handle { connection, line, dialer, .. } = handle;
    connection.delay_ms = match failure.fault {
        Fault::None => 0,
        _ => (dialer.versions.plan)(dialer, failure, reached, now),
    };
    if failure.fault == Fault::LinkClosed && dialer.suspects_twin() && !was_blamed {
        failure.fault = Fault::DuplicateIdSuspected;
    }
    connection.note(failure);
    connection.enter(Phase::Waiting, now);
    (connection.doom, connection.is_listening) = (None, false);
    (connection.inflow, connection.overrun_timer) = (Inflow::default(), Timer::STOPPED);
    connection.authentication = Authentication::AtRest;
    line.outbox.clear();
    line.expect(dialer.versions.first);
    line.has_chores = true;
    failure
}

/// Makes one attempt to tell the broker why, and to send the acknowledgements that it is owed.
fn say_last_words(handle: &mut Handle<'_>, link: &mut dyn Transport, failure: Failure) {
    use Fault::{AckTimeout, FinishTimeout, None, ProtocolError, Requested};
    let is_ours =
        matches!(failure.fault, None | AckTimeout | ProtocolError | Requested | FinishTimeout);
    if !is_ours || handle.connection.phase == Phase::Opening || handle.line.outbox.is_long() {
        return;
    }
    // 3.1.1 has no way to say it, and a plain DISCONNECT would discard the Will.
    if failure.fault == ProtocolError {
        let notice = Notice { reason: failure.reason, properties: Properties::NONE };
        (handle.line.dialect.write_disconnect)(&mut handle.line, &notice).ok();
    }
    output::flush(handle, link, handle.budget.bytes);
}

/// Applies the end of an accepted connection to its session, and says whether a packet was blamed.
fn settle_session(handle: &mut Handle<'_>, failure: Failure, was_stable: bool) -> bool {
    let Handle { connection, line, publisher, subscriptions, .. } = handle;
    publisher.empty_outbox(line, failure.fault == Fault::SendStalled && line.outbox.wants_piece());
    let is_rebuff = is_rebuff(failure);
    let was_blamed = (is_rebuff || failure.fault == Fault::AckTimeout)
        && (subscriptions.strike(line.declared.replays)
            || is_rebuff && connection.is_persistent && publisher.strike(line));
    publisher.ledger.queue.rewind();
    subscriptions.link_ended(was_stable && !was_blamed, connection.is_persistent);
    // A finish that ran out of time leaves them to be listed and saved.
    if !connection.is_persistent && failure.fault != Fault::FinishTimeout {
        publisher.give_up_sent(Outcome::LinkLost);
    }
    was_blamed
}

/// Whether the broker may have ended the link because of a packet that it was sent.
fn is_rebuff(failure: Failure) -> bool {
    match failure.fault {
        Fault::LinkClosed => true,
        Fault::Dismissed => !matches!(
            failure.reason,
            ReasonCode::SERVER_BUSY
                | ReasonCode::SERVER_SHUTTING_DOWN
                | ReasonCode::KEEP_ALIVE_TIMEOUT
                | ReasonCode::MESSAGE_RATE_TOO_HIGH
                | ReasonCode::QUOTA_EXCEEDED
                | ReasonCode::ADMINISTRATIVE_ACTION
                | ReasonCode::USE_ANOTHER_SERVER
                | ReasonCode::SERVER_MOVED
                | ReasonCode::MAXIMUM_CONNECT_TIME
        ),
        _ => false,
    }
}
