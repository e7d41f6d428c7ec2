//! Enhanced authentication (5.0, section 4.12). The program supplies the mechanism, through
//! [`Event::Challenge`] and [`Handle::authenticate`].

use super::v5;
use crate::engine::Timer;
use crate::link::Transport;
use crate::protocol::properties::Entry;
use crate::protocol::wire::{Writer, wire_len};
use crate::protocol::{Notice, PacketType, Properties, PropertyId, ReasonCode};
use crate::role::client::connection::{Authentication, Phase};
use crate::role::client::event::Step;
use crate::role::client::login::{Field, Login};
use crate::role::client::status::Failure;
use crate::role::client::{Error, Event, Fault, Handle, SetupError};

/// Takes the program's next step.
pub fn authenticate(handle: &mut Handle<'_>, data: &[u8]) -> Result<(), SetupError> {
    let (method, connection) = (handle.login.get(Field::AuthenticationMethod), &handle.connection);
    let next = match (connection.authentication, connection.phase) {
        _ if method.is_empty() => Err(Error::InvalidArgument),
        (_, Phase::Idle | Phase::Waiting | Phase::Announced) => Ok(Authentication::Prepared),
        (Authentication::Challenged, _) => Ok(Authentication::Replying),
        (Authentication::AtRest, Phase::Connected) => Ok(Authentication::Restarting),
        _ => Err(Error::NotNow),
    }?;
    // The reason code, two identifiers and lengths, and a longer Property Length.
    let size = wire_len(method.len().saturating_add(data.len())).saturating_add(9);
    handle.line.capabilities.check_size(size, Properties::NONE).map_err(Error::from)?;
    handle.set_login(Field::AuthenticationData, &[data])?;
    let connection = &mut handle.connection;
    if next == Authentication::Restarting {
        connection.authentication_timer = Timer::STOPPED;
    }
    connection.authentication = next;
    connection.authenticator = Some(run);
    handle.line.wake();
    Ok(())
}

/// Appends the method, if there is one, and perhaps the program's last step.
pub fn write_step(writer: &mut Writer<'_>, login: &Login<'_>, has_data: bool) {
    let method = login.get(Field::AuthenticationMethod);
    if !method.is_empty() {
        Entry::bytes(PropertyId::AuthenticationMethod, method).write(writer);
    }
    if has_data {
        let data = login.get(Field::AuthenticationData);
        Entry::bytes(PropertyId::AuthenticationData, data).write(writer);
    }
}

/// The broker must name the client's method, and none if the client named none [MQTT-4.12.0-5]
/// [MQTT-4.12.0-6].
pub fn check_method(login: &Login<'_>, properties: Properties<'_>) -> Result<(), Failure> {
    let theirs = v5::bytes_of(properties, PropertyId::AuthenticationMethod);
    if theirs == login.get(Field::AuthenticationMethod) {
        Ok(())
    } else {
        Err(Failure::PROTOCOL_ERROR)
    }
}

pub fn take_auth<'a>(
    handle: &mut Handle<'_>,
    Notice { reason, properties }: Notice<'a>,
) -> Step<'a> {
    let Handle { connection, login, .. } = handle;
    let is_brokers_turn = connection.authentication == Authentication::Awaiting
        || connection.phase == Phase::AwaitingConnAck;
    if !is_brokers_turn {
        return Err(Failure::PROTOCOL_ERROR);
    }
    let data = v5::bytes_of(properties, PropertyId::AuthenticationData);
    if !properties.is_empty() {
        check_method(login, properties)?;
    }
    match (reason, connection.phase) {
        (ReasonCode::CONTINUE_AUTHENTICATION, phase) => {
            connection.phase = phase.max(Phase::Authenticating);
            connection.authentication = Authentication::Challenged;
            Ok(Some(Event::Challenge(data)))
        }
        (ReasonCode::SUCCESS, Phase::Connected) => {
            connection.authentication = Authentication::AtRest;
            Ok(Some(Event::Reauthenticated(data)))
        }
        _ => Err(Failure::PROTOCOL_ERROR),
    }
}

/// Sends any AUTH that is due, and judges the time that a re-authentication takes.
fn run(handle: &mut Handle<'_>, _: &mut dyn Transport) -> Step<'static> {
    let Handle { connection, login, line, dialer, .. } = handle;
    let reason = match connection.authentication {
        _ if connection.phase > Phase::Connected => return Ok(None),
        Authentication::AtRest | Authentication::Prepared => return Ok(None),
        Authentication::Replying => Some(ReasonCode::CONTINUE_AUTHENTICATION),
        Authentication::Restarting => Some(ReasonCode::RE_AUTHENTICATE),
        Authentication::Challenged | Authentication::Awaiting => None,
    };
    if let Some(reason) = reason {
        let mut writer = Writer::packet(line.outbox.room(), PacketType::Auth);
        writer.bytes(&[reason.0, 0]);
        write_step(&mut writer, login, true);
        writer.fill_in_length(4);
        match writer.finish_packet() {
            Ok(len) => {
                line.outbox.commit(len);
                connection.authentication = Authentication::Awaiting;
            }
            Err(_) => line.has_chores = true,
        }
    }
    let (timer, timeout) = (&mut connection.authentication_timer, dialer.timing.connect_timeout_ms);
    if connection.phase == Phase::Connected && line.clock.has_lasted(timer, timeout) {
        return Err(Fault::AuthenticationTimeout.into());
    }
    Ok(None)
}
