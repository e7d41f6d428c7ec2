//! The client in MQTT 3.1.1.

use super::{Dialect, check_first_waiting};
use crate::protocol::{
    Codec, ConnectFlags, DecodeError, EncodeError, PacketType, V311, Version, write_publish_start,
};
use crate::role::client::login::Field;
use crate::role::client::receiver::Receiver;
use crate::role::client::status::Failure;
use crate::role::client::{Error, Handle};

pub static DIALECT: Dialect = Dialect {
    version: Version::V311,
    set_up: |_, _, _, _| Ok(()),
    check_properties: |list, _| if list.is_empty() { Ok(()) } else { Err(Error::NotInThisVersion) },
    offers_filter: |_, _| true,
    identify: |_, _| 0,
    write_connect,
    read_connack: |_, body, _| Ok(V311::decode_connack(body)?),
    // Only a client sends DISCONNECT in this version, and AUTH does not exist.
    read_notice: |_, kind, _| match kind {
        PacketType::Auth => Err(DecodeError::PacketType.into()),
        _ => Err(Failure::PROTOCOL_ERROR),
    },
    write_disconnect: |_, _| Err(EncodeError::NotInThisVersion),
    review: check_first_waiting,
    hasten: |_, _| None,
    write_publish: |line, publish, len| write_publish_start(publish, len, line.outbox.room()),
    read_publish: |first, body, _| V311::decode_publish(first, body),
    decode_ack: V311::decode_ack,
    decode_suback: V311::decode_suback,
};

fn write_connect(handle: &mut Handle<'_>, _: &mut Receiver<'_>) -> Option<usize> {
    let Handle { connection, login, line, .. } = handle;
    let (flags, is_clean) = (connection.flags, connection.clean_start);
    let lacks = |field| login.get(field).is_empty();
    // One flag says both whether the session starts clean and whether it ends with the link.
    let can_be_said = connection.session_expiry_s == if is_clean { 0 } else { u32::MAX }
        && (is_clean || !lacks(Field::ClientId)) // [MQTT-3.1.3-7]
        && (flags.has(ConnectFlags::USER_NAME) || !flags.has(ConnectFlags::PASSWORD)) // [MQTT-3.1.2-22]
        && lacks(Field::WillProperties)
        && lacks(Field::Properties)
        && lacks(Field::AuthenticationMethod);
    let flags = can_be_said.then_some(flags.with(ConnectFlags::CLEAN_START, is_clean))?;
    let mut writer = flags.start_packet(Version::V311, connection.keep_alive_s, line.outbox.room());
    login.write_payload(&mut writer, flags, |_, _| {});
    writer.finish_packet().ok()
}
