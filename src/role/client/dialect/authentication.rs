//! Enhanced authentication (5.0, section 4.12). The program supplies the mechanism, through
//! [`Event::Challenge`] and [`Handle::authenticate`].

use crate::protocol::{
    Codec, EncodeError, Notice, PacketType, Properties, PropertyId, ReasonCode, V5,
};
use crate::role::client::connection::{Authentication, Phase};
use crate::role::client::login::{Field, Login, check_text};
use crate::role::client::status::Failure;
use crate::role::client::{Event, Fault, Handle, SetupError};

pub fn set_method(login: &mut Login<'_>, method: &str) -> Result<(), SetupError> {
    let method = check_text(method.as_bytes())?;
    login.set_property(Field::AuthenticationMethod, PropertyId::AuthenticationMethod, method)
}

/// The broker must name the client's method, and none if the client named none [MQTT-4.12.0-5]
/// [MQTT-4.12.0-6].
pub fn check_method(login: &Login<'_>, properties: Properties<'_>) -> Result<(), Failure> {
    let ours = Properties::trusted(login.get(Field::AuthenticationMethod));
    let [ours, theirs] = [ours, properties]
        .map(|list| list.find(PropertyId::AuthenticationMethod).map(|entry| entry.bytes));
    if ours == theirs { Ok(()) } else { Err(Failure::PROTOCOL_ERROR) }
}

pub fn read_auth<'a>(handle: &mut Handle<'_>, body: &'a [u8]) -> Result<Event<'a>, Failure> {
    let Notice { reason, properties } = V5::decode_notice(PacketType::Auth, body)?;
    let Handle { connection, login, .. } = handle;
    let is_brokers_turn = connection.authentication == Authentication::Awaiting
        || connection.phase == Phase::AwaitingConnAck;
    if !is_brokers_turn {
        return Err(Failure::PROTOCOL_ERROR);
    }
    let data = properties.find(PropertyId::AuthenticationData).map_or(&[][..], |entry| entry.bytes);
    if !properties.is_empty() {
        check_method(login, properties)?;
    }
    match (reason, connection.phase) {
        (ReasonCode::CONTINUE_AUTHENTICATION, phase) => {
            connection.phase = phase.max(Phase::Authenticating);
            connection.authentication = Authentication::Challenged;
            Ok(Event::Challenge(data))
        }
        (ReasonCode::SUCCESS, Phase::Connected) => {
            (connection.authentication, connection.authentication_since) =
                (Authentication::AtRest, None);
            Ok(Event::Reauthenticated(data))
        }
        _ => Err(Failure::PROTOCOL_ERROR),
    }
}

pub fn run(handle: &mut Handle<'_>) -> Result<(), Failure> {
    let Handle { connection, login, line, .. } = handle;
    if let Authentication::Replying(reason) = connection.authentication {
        let properties =
            Properties::trusted(login.run(Field::AuthenticationMethod, Field::AuthenticationData));
        match line.write_notice(PacketType::Auth, &Notice { reason, properties }) {
            Err(EncodeError::NoRoom { .. }) => line.has_chores = true,
            _ => {
                connection.authentication = Authentication::Awaiting;
                login.clear(Field::AuthenticationData);
            }
        }
    }
    if connection.phase == Phase::Connected && connection.authentication != Authentication::AtRest {
        let since = *connection.authentication_since.get_or_insert(line.clock.now());
        if line.clock.has_passed(since, connection.timing.connect_timeout_ms) {
            return Err(Fault::AuthenticationTimeout.into());
        }
    }
    Ok(())
}
