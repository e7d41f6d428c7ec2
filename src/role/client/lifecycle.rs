//! The steps between the phases of a connection: dialling, being accepted, leaving, and ending.

use super::connection::{Authentication, Phase};
use super::dialect::Welcome;
use super::dialer::Reached;
use super::login::Field;
use super::receiver::Receiver;
use super::status::Failure;
use super::watchdog::Backlog;
use super::{Event, Fault, Handle, output, upkeep};
use crate::engine::Outcome;
use crate::link::{LinkError, Stage, Transport};
use crate::protocol::{EncodeError, Notice, PacketType, Properties, ReasonCode};

/// Does what is due, and sets the alarm for the rest. After an event it must be called again.
pub fn advance(
    handle: &mut Handle<'_>,
    receiver: &mut Receiver<'_>,
    link: &mut dyn Transport,
    backlog: Backlog,
) -> Option<Event<'static>> {
    handle.line.clock.reset_alarm();
    handle.line.has_chores = false;
    let event = match step(handle, receiver, link, backlog) {
        Ok(event) => event,
        Err(failure) => Some(end(handle, link, failure, Properties::NONE)),
    };
    handle.line.has_chores |= event.is_some();
    event
}

fn step(
    handle: &mut Handle<'_>,
    receiver: &mut Receiver<'_>,
    link: &mut dyn Transport,
    backlog: Backlog,
) -> Result<Option<Event<'static>>, Failure> {
    if let Some(failure) = handle.connection.doom {
        return Err(failure);
    }
    if let Some(finished) = follow_stop(handle)? {
        return Ok(Some(finished));
    }
    let Handle { connection, line, .. } = handle;
    match connection.phase {
        Phase::Idle => {}
        Phase::Waiting if !line.clock.has_passed(connection.since, connection.delay_ms) => {}
        Phase::Waiting => {
            connection.phase = Phase::Announced;
            return Ok(Some(Event::BeforeConnect { broker: handle.dialer.broker().into() }));
        }
        Phase::Announced => dial(handle, receiver, link)?,
        Phase::Opening => open(handle, link)?,
        Phase::AwaitingConnAck | Phase::Authenticating => {
            if line.clock.has_passed(connection.since, connection.timing.connect_timeout_ms) {
                return Err(match connection.phase {
                    Phase::AwaitingConnAck => Fault::ConnAckTimeout.into(),
                    _ => Fault::AuthenticationTimeout.into(),
                });
            }
            line.has_chores = true;
            (line.dialect.authenticate)(handle)?;
        }
        Phase::Connected => upkeep::run(handle, backlog)?,
        Phase::Leaving | Phase::Flushing | Phase::ShuttingDown => leave(handle, link)?,
    }
    Ok(None)
}

/// Whether the output of this poll has made the next step possible.
#[cold]
pub fn is_due(handle: &Handle<'_>) -> bool {
    let Handle { connection, line, .. } = handle;
    connection.doom.is_some()
        || match connection.phase {
            Phase::Connected if connection.stop.is_some() && is_drained(handle) => true,
            Phase::Connected if handle.watchdog.is_out_of_date(line) => true,
            Phase::Connected => line.outbox.is_empty() && upkeep::is_behind(handle),
            Phase::Leaving | Phase::Flushing => line.outbox.is_empty(),
            _ => false,
        }
}

/// Whether a finish has nothing left to wait for.
fn is_drained(handle: &Handle<'_>) -> bool {
    handle.publisher.ledger.tally.pending() == 0
        && !(handle.is_connected() && handle.subscriptions.is_busy())
}

fn follow_stop(handle: &mut Handle<'_>) -> Result<Option<Event<'static>>, Failure> {
    let is_drained = is_drained(handle);
    let Handle { connection, line, .. } = handle;
    let Some(stop) = &mut connection.stop else { return Ok(None) };
    let since = *stop.since.get_or_insert(line.clock.now());
    let is_overdue = line.clock.has_passed(since, stop.timeout_ms);
    let is_ready = is_drained || !stop.drains;
    match connection.phase {
        Phase::Waiting | Phase::Announced if !is_ready && !is_overdue => {}
        Phase::Idle | Phase::Waiting | Phase::Announced => {
            connection.phase = if stop.returns { Phase::Waiting } else { Phase::Idle };
            connection.stop = None;
            let unconfirmed = handle.publisher.ledger.tally.pending();
            return Ok(Some(Event::Finished { unconfirmed }));
        }
        _ if is_overdue => return Err(Fault::FinishTimeout.into()),
        Phase::Connected if is_ready => {
            (stop.drains, connection.is_listening, handle.publisher.is_open) =
                (false, false, false);
            connection.phase = Phase::Leaving;
        }
        Phase::Opening | Phase::AwaitingConnAck | Phase::Authenticating if is_ready => {
            return Err(Fault::None.into());
        }
        _ => line.has_chores = true,
    }
    Ok(None)
}

/// Writes CONNECT before opening the link, so that nothing is dialled that cannot be greeted.
fn dial(
    handle: &mut Handle<'_>,
    receiver: &mut Receiver<'_>,
    link: &mut dyn Transport,
) -> Result<(), Failure> {
    receiver.clear();
    let dialect = handle.dialer.dialect();
    handle.version = dialect.version;
    let len = (dialect.write_connect)(handle, receiver).map_err(|_| Fault::NotInThisVersion)?;
    let Handle { connection, line, login, .. } = handle;
    line.outbox.commit(len);
    line.dialect = dialect;
    login.clear(Field::AuthenticationData);
    connection.enter(Phase::Opening, line.clock.now());
    link.open(login.endpoint(handle.dialer.broker()).ok_or(Fault::LinkFailed)?)?;
    open(handle, link)
}

fn open(handle: &mut Handle<'_>, link: &mut dyn Transport) -> Result<(), Failure> {
    let Handle { connection, line, .. } = handle;
    let stage = link.poll_open()?;
    if stage == Stage::Open {
        connection.enter(Phase::AwaitingConnAck, line.clock.now());
        connection.is_listening = true;
    }
    line.has_chores = true;
    if line.clock.has_passed(connection.since, connection.timing.connect_timeout_ms) {
        return Err(Fault::timeout_in(stage).into());
    }
    Ok(())
}

/// Starts a connection that the broker has accepted.
pub fn begin(handle: &mut Handle<'_>, welcome: &Welcome<'_>) -> Result<(), Failure> {
    let Handle { connection, line, publisher, subscriptions, topics, .. } = handle;
    let (now, session_present) = (line.clock.now(), welcome.connack.session_present);
    // [MQTT-3.2.2-2]
    if session_present && connection.clean_start {
        return Err(Failure::PROTOCOL_ERROR);
    }
    let last_broker = connection.session_broker.replace(handle.dialer.broker());
    if last_broker.is_none() {
        publisher.exchanges.count_from(handle.dialer.draw(now));
    }
    if !session_present {
        let outcome =
            if connection.is_persistent { Outcome::SessionLost } else { Outcome::LinkLost };
        publisher.exchanges.forget(outcome, &mut publisher.ledger, topics);
        handle.received_ids.clear();
        connection.has_forgotten_id = false;
    }
    // Another broker's session may be an older one.
    let has_moved = last_broker != connection.session_broker;
    connection.has_foreign_ids =
        !handle.received_ids.is_empty() && (has_moved || connection.has_foreign_ids);
    if !session_present || has_moved {
        subscriptions.session_ended(!session_present);
    }
    line.agree(welcome.capabilities);
    line.rtt_ms = now.since(connection.since);
    publisher.exchanges.open(welcome.capabilities.receive_maximum, welcome.qos2_in_flight);
    handle.watchdog.start(welcome.keep_alive_s, now);
    connection.enter(Phase::Connected, now);
    connection.session_present = session_present;
    connection.is_persistent = welcome.session_expiry_s > 0;
    connection.clean_start &= connection.session_expiry_s == 0;
    connection.is_careful = publisher.has_suspect() || subscriptions.has_suspect();
    connection.is_proving = connection.is_careful;
    connection.counters.connects = connection.counters.connects.wrapping_add(1);
    Ok(())
}

fn leave(handle: &mut Handle<'_>, link: &mut dyn Transport) -> Result<(), Failure> {
    handle.line.has_chores = true;
    if handle.connection.phase == Phase::Leaving && !handle.line.outbox.is_long() {
        match write_farewell(handle) {
            Ok(()) => handle.connection.phase = Phase::Flushing,
            Err(EncodeError::NoRoom { .. }) => {}
            Err(_) => return Err(Fault::NotInThisVersion.into()),
        }
    }
    if handle.connection.phase >= Phase::Flushing && handle.line.outbox.is_empty() {
        handle.connection.phase = Phase::ShuttingDown;
        match link.poll_shutdown() {
            Ok(false) => {}
            // A broker that has read DISCONNECT may reset the link.
            Ok(true) | Err(LinkError::Closed) => return Err(Fault::None.into()),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

fn write_farewell(handle: &mut Handle<'_>) -> Result<(), EncodeError> {
    let properties = Properties::trusted(handle.login.get(Field::Farewell));
    let notice = Notice { reason: handle.connection.farewell, properties };
    (handle.line.dialect.write_farewell)(&mut handle.line, &notice)
}

/// Closes the link, settles what that decides, and plans the next attempt.
pub fn end<'a>(
    handle: &mut Handle<'_>,
    link: &mut dyn Transport,
    mut failure: Failure,
    properties: Properties<'a>,
) -> Event<'a> {
    if handle.connection.has_link() {
        say_last_words(handle, link, failure);
        link.close();
    }
    let Handle { connection, line, .. } = handle;
    let now = line.clock.now();
    let reached = match connection.phase {
        Phase::AwaitingConnAck => Reached::Greeting,
        phase if phase < Phase::Connected => Reached::Nothing,
        _ if now.since(connection.since) < connection.timing.stable_ms => Reached::Brief,
        _ => Reached::Stable,
    };
    let mut was_blamed = false;
    if connection.phase >= Phase::Connected {
        connection.counters.disconnects = connection.counters.disconnects.wrapping_add(1);
        was_blamed = settle_session(handle, failure, reached == Reached::Stable);
    } else if connection.phase >= Phase::AwaitingConnAck && failure.fault != Fault::Refused {
        // This CONNECT may have made an empty session, which the next one would find present.
        handle.subscriptions.session_ended(false);
    }
    let Handle { connection, line, dialer, .. } = handle;
    connection.delay_ms = match failure.fault {
        Fault::None => 0,
        _ => dialer.plan(failure, reached, &connection.timing, now),
    };
    if failure.fault == Fault::LinkClosed && dialer.suspects_twin() && !was_blamed {
        failure.fault = Fault::DuplicateIdSuspected;
    }
    connection.note(failure);
    connection.enter(Phase::Waiting, now);
    (connection.doom, connection.overrun_at, connection.is_listening) = (None, None, false);
    (connection.authentication, connection.authentication_since) = (Authentication::AtRest, None);
    handle.login.clear(Field::AuthenticationData);
    handle.publisher.is_open = false;
    line.outbox.clear();
    line.dialect = dialer.first_dialect();
    line.aliases.withdraw();
    line.agree(line.expected(line.dialect));
    line.has_chores = true;
    Event::Disconnected { fault: failure.fault, reason: failure.reason, properties }
}

/// Makes one attempt to tell the broker why, and to send the acknowledgements that it is owed.
fn say_last_words(handle: &mut Handle<'_>, link: &mut dyn Transport, failure: Failure) {
    let phase = handle.connection.phase;
    if phase == Phase::Opening || handle.line.outbox.is_long() {
        return;
    }
    match failure.fault {
        // 3.1.1 has no way to say it, and a plain DISCONNECT would discard the Will.
        Fault::ProtocolError => {
            let notice = Notice { reason: failure.reason, properties: Properties::NONE };
            handle.line.write_notice(PacketType::Disconnect, &notice).ok();
        }
        Fault::None | Fault::FinishTimeout if phase < Phase::Flushing => {
            write_farewell(handle).ok();
        }
        Fault::Requested | Fault::AckTimeout => {}
        _ => return,
    }
    if !handle.line.outbox.is_empty() {
        output::flush(handle, link, handle.budget_bytes);
    }
}

/// Applies the end of an accepted connection to its session, and says whether a packet was blamed.
fn settle_session(handle: &mut Handle<'_>, failure: Failure, was_stable: bool) -> bool {
    let Handle { connection, line, publisher, subscriptions, topics, .. } = handle;
    publisher.ledger.conclude_written(Outcome::LinkLost, topics);
    if let Some(slot) = publisher.partly_sent(line) {
        publisher.ledger.conclude(slot, Outcome::LinkLost, topics);
        line.outbox.clear();
    }
    publisher.exchanges.recall(&mut publisher.ledger.queue);
    let is_rebuff = is_rebuff(failure);
    let was_blamed = (is_rebuff || failure.fault == Fault::AckTimeout)
        && (subscriptions.strike(line.declared.replays)
            || is_rebuff && connection.is_persistent && publisher.strike(line, topics));
    publisher.exchanges.close();
    publisher.ledger.queue.rewind();
    subscriptions.link_ended(was_stable && !was_blamed);
    if !connection.is_persistent {
        subscriptions.session_ended(true);
        // A finish that ran out of time leaves them to be listed and saved.
        if failure.fault != Fault::FinishTimeout {
            publisher.exchanges.forget(Outcome::LinkLost, &mut publisher.ledger, topics);
        }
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
