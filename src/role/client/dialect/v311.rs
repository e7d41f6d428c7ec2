//! The client in MQTT 3.1.1.

use super::{Dialect, Welcome, append_publish, incoming};
use crate::engine::{InboundAliases, Record};
use crate::protocol::{
    Codec, DecodeError, Delivery, EncodeError, PacketType, Properties, V311, Version,
};
use crate::role::client::line::Line;
use crate::role::client::receiver::{Incoming, Receiver};
use crate::role::client::status::Failure;
use crate::role::client::{Error, Handle};

pub static DIALECT: Dialect = Dialect {
    version: Version::V311,
    check_properties: |properties, _| require(properties.is_empty()).map(|()| false),
    set_properties: |_, properties, method| Ok(require(properties.is_empty() && method.is_none())?),
    write_connect,
    read_connack: |handle, body| Ok(Welcome::as_asked(handle, V311::decode_connack(body)?)),
    // Only a client sends DISCONNECT in this version, and AUTH does not exist.
    read_disconnect: |_, _| Err(Failure::PROTOCOL_ERROR),
    write_farewell: |line, notice| line.write_notice(PacketType::Disconnect, notice),
    read_auth: |_, _| Err(DecodeError::PacketType.into()),
    authenticate: |_| Ok(()),
    write_publish,
    read_publish,
    count_down: |_, _, _| Ok(()),
    decode_ack: V311::decode_ack,
    decode_suback: V311::decode_suback,
    encode_subscribe: V311::encode_subscribe,
    encode_unsubscribe: V311::encode_unsubscribe,
    encode_notice: V311::encode_notice,
};

fn require(can_be_said: bool) -> Result<(), Error> {
    if can_be_said { Ok(()) } else { Err(Error::NotInThisVersion) }
}

fn write_connect(handle: &mut Handle<'_>, _: &Receiver<'_>) -> Result<usize, EncodeError> {
    let Handle { connection, login, line, .. } = handle;
    // One flag says both whether the session starts clean and whether it ends with the link.
    if connection.session_expiry_s != if connection.clean_start { 0 } else { u32::MAX } {
        return Err(EncodeError::NotInThisVersion);
    }
    let connect = login.connect(connection.clean_start, connection.keep_alive_s);
    V311::encode_connect(&connect, Properties::NONE, line.outbox.control_room())
}

fn write_publish(line: &mut Line<'_>, record: &Record<'_>, delivery: Delivery, dup: bool) {
    append_publish(
        V311::encode_publish,
        &mut line.outbox,
        record,
        (Some(record.topic), None),
        delivery,
        dup,
    );
}

fn read_publish<'a>(
    first: u8,
    body: &'a [u8],
    _: &'a mut InboundAliases<'_>,
) -> Result<Incoming<'a>, DecodeError> {
    let (publish, payload) = V311::decode_publish(first, body)?;
    Ok(incoming(publish.topic.ok_or(DecodeError::TopicName)?, publish, payload))
}
