//! CONNECT and AUTH, up to the program's verdict.
//!
//! All that a CONNECT asks for is stored at once, so that the verdict can come at any time.

use super::answer::{ANSWER_LEN, Answer};
use super::joining::accept;
use crate::engine::Capabilities;
use crate::engine::store::{Backend, Blobs, Id};
use crate::protocol::wire::copy_off;
use crate::protocol::{
    self, Codec, Connect, Notice, PacketType, Properties, PropertyId, ReasonCode, Text, V5, V311,
    Version, requested_version,
};
use crate::role::broker::state::State;
use crate::role::broker::state::connections::{Connection, Stage, Turn};
use crate::role::broker::state::messages::{Draft, Purpose};
use crate::role::broker::state::sessions::Will;
use crate::role::broker::{Ending, Error, Hooks, Login, Principal, Step, Verdict};

/// Notes the version that a CONNECT asks for, so that a refusal has its shape.
pub fn note_version<B: Backend>(
    state: &mut State<B>,
    id: Id<Connection>,
    body: &[u8],
) -> Result<Version, Ending> {
    let version = requested_version(body)?;
    state.connections[id].takes = Capabilities::of(version);
    Ok(version)
}

pub fn on_connect<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    body: &[u8],
) -> Result<(), Ending> {
    let connect = match note_version(state, id, body)? {
        Version::V5 => V5::decode_connect(body),
        Version::V311 => V311::decode_connect(body),
    }?;
    apply(state, id, &connect)?;
    judge(state, hooks, id, Step::Connect, connect.password, connect.properties)
}

fn apply<B: Backend>(
    state: &mut State<B>,
    id: Id<Connection>,
    connect: &Connect<'_>,
) -> Result<(), Error> {
    let connection = &mut state.connections[id];
    let is_v5 = connection.is_v5();
    (connection.stage, connection.keep_alive) = (Stage::Applying, connect.keep_alive);
    connection.application.clean_start = connect.clean_start;
    connection.application.expiry = if is_v5 || connect.clean_start { 0 } else { u32::MAX };
    for entry in connect.properties.entries() {
        state.connections[id].takes.narrow(&entry);
        match entry.id {
            PropertyId::SessionExpiryInterval => {
                state.connections[id].application.expiry = entry.number
            }
            PropertyId::AuthenticationMethod => {
                state.connections[id].method = Some(state.store_name(entry.bytes)?);
            }
            _ => {}
        }
    }
    let client_id = connect.client_id.as_bytes();
    // 3.1.1, [MQTT-3.1.3-8].
    if client_id.is_empty() && !is_v5 && !connect.clean_start {
        return Err(Error::NoClientId);
    }
    state.connections[id].application.client_id = state.store_name(client_id)?;
    let user = connect.user_name.unwrap_or_default();
    state.connections[id].application.user = state.store_name(user.as_bytes())?;
    if let Some(will) = &connect.will {
        state.connections[id].application.will = Some(store_will(state, will, client_id)?);
    }
    Ok(())
}

fn store_will<B: Backend>(
    state: &mut State<B>,
    will: &protocol::Will<'_>,
    client_id: &[u8],
) -> Result<Will, Error> {
    let protocol::Will { topic, payload, qos, retain, properties } = *will;
    let draft = Draft::new((topic, payload), qos, properties, PropertyId::WillDelayInterval);
    let author = if retain { client_id } else { &[] };
    let old = state.sessions.find(&state.names, client_id).and_then(|it| state.sessions[it].will);
    let purpose = Purpose::Will(old.map_or(0, |old| state.messages.head(old.message).size));
    let message = state.messages.store(&draft, author, purpose, &state.limits);
    let message = message.ok_or(Error::ClientMemoryFull)?;
    state.messages.wills.add(state.messages.head(message).size);
    let delay = properties.find(PropertyId::WillDelayInterval).map_or(0, |entry| entry.number);
    Ok(Will { message, delay, expiry: draft.expiry, retain })
}

pub fn on_auth<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    Notice { reason, properties }: Notice<'_>,
) -> Result<(), Ending> {
    let Connection { stage, turn, method, .. } = state.connections[id];
    let step = match (reason, turn, stage) {
        (ReasonCode::CONTINUE_AUTHENTICATION, Turn::Client, _) => Step::Continue,
        (ReasonCode::RE_AUTHENTICATE, Turn::Nobody, Stage::Open(_)) => Step::Again,
        _ => return Err(Error::OutOfOrder.into()),
    };
    // The method is that of the CONNECT [MQTT-4.12.0-5] [MQTT-4.12.1-1].
    let method = method.ok_or(Error::OutOfOrder)?;
    let named = properties.find(PropertyId::AuthenticationMethod).map(|entry| entry.bytes);
    if named != Some(state.names.get(method)) {
        return Err(Error::InvalidProperty.into());
    }
    judge(state, hooks, id, step, None, properties)
}

fn judge<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    step: Step,
    password: Option<&[u8]>,
    properties: Properties<'_>,
) -> Result<(), Ending> {
    state.connections[id].turn = Turn::Program;
    let method = state.connections[id].method.map(|it| Text::trusted(state.names.get(it)));
    let data = properties.find(PropertyId::AuthenticationData).map_or(&[][..], |it| it.bytes);
    let (link, who) = (state.connections.link(id), state.client(id));
    let login = Login { link, who, step, password, method, data, properties };
    let verdict = hooks.authenticate(&login);
    let mut copy = [0; ANSWER_LEN];
    let verdict = copy_verdict(verdict, &mut copy)?;
    rule(state, hooks, id, verdict)
}

/// A verdict may borrow from the hooks and from the state, which ruling on it changes.
fn copy_verdict<'c>(verdict: Verdict<'_>, mut room: &'c mut [u8]) -> Result<Verdict<'c>, Error> {
    let mut copy = |bytes: &[u8]| copy_off(&mut room, bytes).ok_or(Error::ClientMemoryFull);
    Ok(match verdict {
        Verdict::Accept(Principal::UserName, data) => {
            Verdict::Accept(Principal::UserName, copy(data)?)
        }
        Verdict::Accept(Principal::Named(name), data) => {
            Verdict::Accept(Principal::Named(Text::trusted(copy(name.as_bytes())?)), copy(data)?)
        }
        Verdict::Challenge(data) => Verdict::Challenge(copy(data)?),
        Verdict::Refuse(reason) => Verdict::Refuse(reason),
        Verdict::Later => Verdict::Later,
    })
}

/// Acts on the program's verdict, whose turn it was.
pub fn rule<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    verdict: Verdict<'_>,
) -> Result<(), Ending> {
    let Connection { stage, method, .. } = state.connections[id];
    match (verdict, stage) {
        (Verdict::Later, _) => Ok(()),
        (Verdict::Refuse(reason), _) => Err(Ending::Denied(reason)),
        (Verdict::Challenge(_), _) if method.is_none() => {
            Err(Ending::Denied(ReasonCode::NOT_AUTHORIZED))
        }
        (Verdict::Challenge(data), _) => {
            state.connections[id].turn = Turn::Client;
            Ok(send_auth(state, id, ReasonCode::CONTINUE_AUTHENTICATION, data)?)
        }
        (Verdict::Accept(principal, data), Stage::Open(session)) => {
            if matches!(principal, Principal::Named(name) if name != state.owner(session).user) {
                return Err(Error::OtherOwner.into());
            }
            state.connections[id].turn = Turn::Nobody;
            Ok(send_auth(state, id, ReasonCode::SUCCESS, data)?)
        }
        (Verdict::Accept(principal, data), _) => {
            if let Principal::Named(name) = principal {
                state.names.release(core::mem::take(&mut state.connections[id].application.user));
                state.connections[id].application.user = state.store_name(name.as_bytes())?;
            }
            Ok(accept(state, hooks, id, data)?)
        }
    }
}

fn send_auth<B: Backend>(
    state: &mut State<B>,
    id: Id<Connection>,
    reason: ReasonCode,
    data: &[u8],
) -> Result<(), Error> {
    let mut answer = Answer::BLANK;
    answer.make((state, id), &[], data, &|properties, out| {
        V5::encode_notice(PacketType::Auth, &Notice { reason, properties }, out)
    })?;
    answer.send(state, id)
}
