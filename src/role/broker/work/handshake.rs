//! CONNECT and AUTH: from a new link to a client with its session.
//!
//! All that a CONNECT asks for is stored at once, so that the verdict can come at any time.

use super::delivering::record_message;
use super::ending::{close, discard_will, end_session};
use super::upkeep::watch_connection;
use crate::engine::Capabilities;
use crate::engine::store::{Backend, Blob, Blobs, Id};
use crate::protocol::properties::Entry;
use crate::protocol::wire::{or_empty, wire_len};
use crate::protocol::{
    self, Codec, ConnAck, Connect, EncodeError, Notice, PacketType, Properties, PropertyId,
    PropertyWriter, ReasonCode, Text, V5, V311, Version, requested_version,
};
use crate::role::broker::state::State;
use crate::role::broker::state::connections::{Application, Connection, Stage, Turn};
use crate::role::broker::state::messages::{Draft, Purpose};
use crate::role::broker::state::sessions::{Presence, Session, Will};
use crate::role::broker::{
    Change, Ending, Error, Event, Hooks, KeptWill, Login, Principal, Step, Verdict,
};
use crate::tuning::FAVOURS_SPEED;

/// The longest CONNACK or AUTH, which is made on the stack.
pub const ANSWER_LEN: usize = if FAVOURS_SPEED { 2048 } else { 192 };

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

fn store_name<B: Backend>(state: &mut State<B>, name: &[u8]) -> Result<Blob, Error> {
    state.names.store(&[name]).ok_or(Error::ClientMemoryFull)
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
                state.connections[id].method = Some(store_name(state, entry.bytes)?);
            }
            _ => {}
        }
    }
    let client_id = connect.client_id.as_bytes();
    // [MQTT-3.1.3-8]
    if client_id.is_empty() && !is_v5 && !connect.clean_start {
        return Err(Error::NoClientId);
    }
    state.connections[id].application.client_id = store_name(state, client_id)?;
    let user = connect.user_name.unwrap_or_default();
    state.connections[id].application.user = store_name(state, user.as_bytes())?;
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
    let mut copy = |bytes: &[u8]| {
        let place = room.split_off_mut(..bytes.len()).ok_or(Error::ClientMemoryFull)?;
        protocol::wire::copy_to(place, bytes);
        Ok::<&'c [u8], Error>(place)
    };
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
                state.connections[id].application.user = store_name(state, name.as_bytes())?;
            }
            Ok(accept(state, hooks, id, data)?)
        }
    }
}

type Encode<'f> = &'f dyn Fn(Properties<'_>, &mut [u8]) -> Result<usize, EncodeError>;

/// A CONNACK or an AUTH that has been made and not yet sent.
struct Answer {
    bytes: [u8; ANSWER_LEN],
    len: usize,
}

impl Answer {
    /// On 5.0 it has these properties, and then those of authentication.
    fn make<B: Backend>(
        &mut self,
        (state, id): (&State<B>, Id<Connection>),
        entries: &[Option<Entry<'_>>],
        data: &[u8],
        encode: Encode<'_>,
    ) -> Result<(), Error> {
        let Connection { method, takes, .. } = state.connections[id];
        let method =
            method.map(|it| Entry::bytes(PropertyId::AuthenticationMethod, state.names.get(it)));
        let data = method.and(Some(Entry::bytes(PropertyId::AuthenticationData, data)));
        let (mut list, data) = ([0; ANSWER_LEN], data.filter(|data| !data.bytes.is_empty()));
        let mut writer = PropertyWriter::new(&mut list);
        for entry in entries.iter().chain(&[method, data]).flatten().filter(|_| takes.properties) {
            writer.push(*entry).map_err(|_| Error::ClientMemoryFull)?;
        }
        self.len = encode(writer.finish(), &mut self.bytes).map_err(|_| Error::ClientMemoryFull)?;
        if wire_len(self.len) > takes.maximum_packet_size {
            Err(Error::TooLargeForClient)
        } else {
            Ok(())
        }
    }

    fn send<B: Backend>(&self, state: &mut State<B>, id: Id<Connection>) -> Result<(), Error> {
        state.connections.reply(id, or_empty(self.bytes.get(..self.len)))
    }
}

fn send_auth<B: Backend>(
    state: &mut State<B>,
    id: Id<Connection>,
    reason: ReasonCode,
    data: &[u8],
) -> Result<(), Error> {
    let mut answer = Answer { bytes: [0; _], len: 0 };
    answer.make((state, id), &[], data, &|properties, out| {
        V5::encode_notice(PacketType::Auth, &Notice { reason, properties }, out)
    })?;
    answer.send(state, id)
}

/// Makes up an identifier that no session has [MQTT-3.1.3-6].
fn assign_id<B: Backend>(state: &mut State<B>, id: Id<Connection>) -> Result<(), Error> {
    let mut name = *b"auto0000000000000000";
    let mut number = state.connections[id].generation;
    loop {
        let mixed = state.names.hash(number ^ state.settings.seed, &state.time.now.to_le_bytes());
        let mut bits = u64::from(number) << 32 | u64::from(mixed);
        for digit in name.iter_mut().skip(4).rev() {
            let nibble = bits as u8 & 15;
            (*digit, bits) =
                (if nibble < 10 { b'0' + nibble } else { b'a' - 10 + nibble }, bits >> 4);
        }
        if state.sessions.find(&state.names, &name).is_none() {
            state.connections[id].application.client_id = store_name(state, &name)?;
            return Ok(());
        }
        number = number.wrapping_add(1);
    }
}

/// Any session with a client's identifier, and whether it resumes that; or what stands in its way.
fn check_room<B: Backend>(
    state: &State<B>,
    hooks: &dyn Hooks,
    &Application { client_id, user, clean_start, expiry, .. }: &Application,
) -> Result<(Option<Id<Session>>, bool), Error> {
    let known = state.sessions.find(&state.names, state.names.get(client_id));
    let old = known.map(|known| &state.sessions[known]);
    if old.is_some_and(|old| state.names.get(old.user) != state.names.get(user)) {
        return Err(Error::OtherOwner);
    }
    if state.connections.open >= state.limits.clients && !old.is_some_and(Session::is_present) {
        return Err(Error::TooManyClients);
    }
    let was_kept = old.is_some_and(|old| old.is_kept);
    if expiry > 0 && !was_kept {
        if state.sessions.kept >= state.limits.kept_sessions {
            return Err(Error::TooManySessions);
        }
        if state.has_storage() && !hooks.can_record() {
            return Err(Error::StorageFull);
        }
    }
    Ok((known, was_kept && !clean_start))
}

fn accept<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    id: Id<Connection>,
    data: &[u8],
) -> Result<(), Error> {
    let is_assigned = state.connections[id].application.client_id.is_empty();
    if is_assigned {
        assign_id(state, id)?;
    }
    let Connection { application: asked, keep_alive: asked_keep_alive, takes, .. } =
        state.connections[id];
    let (limits, settings) = (&state.limits, &state.settings);
    let application =
        Application { expiry: asked.expiry.min(settings.longest_session_expiry), ..asked };
    let keep_alive = match settings.longest_keep_alive {
        longest @ 1.. if takes.properties && !(1..=longest).contains(&asked_keep_alive) => longest,
        _ => asked_keep_alive,
    };
    let (known, session_present) = check_room(state, hooks, &application)?;

    let number = |id, number, is_stated: bool| is_stated.then_some(Entry::number(id, number));
    let assigned =
        Entry::bytes(PropertyId::AssignedClientIdentifier, state.names.get(asked.client_id));
    let entries = [
        number(PropertyId::ReceiveMaximum, limits.receive_maximum.into(), true),
        number(PropertyId::TopicAliasMaximum, limits.aliases.into(), limits.aliases > 0),
        number(PropertyId::MaximumPacketSize, limits.packet_bytes, true),
        number(PropertyId::ServerKeepAlive, keep_alive.into(), keep_alive != asked_keep_alive),
        number(
            PropertyId::SessionExpiryInterval,
            application.expiry,
            application.expiry != asked.expiry,
        ),
        is_assigned.then_some(assigned),
    ];
    let mut answer = Answer { bytes: [0; _], len: 0 };
    answer.make((state, id), &entries, data, &|properties, out| {
        let connack = ConnAck { session_present, reason: ReasonCode::SUCCESS, properties };
        if takes.properties {
            V5::encode_connack(&connack, out)
        } else {
            V311::encode_connack(&connack, out)
        }
    })?;

    let session = seize_session(state, hooks, known, session_present, &application)?;
    let connection = &mut state.connections[id];
    connection.takes.receive_maximum = takes.receive_maximum.min(state.limits.send_maximum);
    (connection.keep_alive, connection.heard_at) = (keep_alive, state.time.instant);
    (connection.stage, connection.turn) = (Stage::Open(session), Turn::Nobody);
    connection.application = Application::default();
    join(state, hooks, (id, session), &application);
    let version = if takes.properties { Version::V5 } else { Version::V311 };
    let (link, who) = (state.connections.link(id), state.owner(session));
    hooks.notice(&Event::Connected { link, who, version, session_present });
    answer.send(state, id)
}

/// Ends any connection of the same client [MQTT-3.1.4-3], and returns its session or a new one, which
/// takes over the application's names.
fn seize_session<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    known: Option<Id<Session>>,
    resumes: bool,
    application: &Application,
) -> Result<Id<Session>, Error> {
    if let Some(known) = known {
        let Session { presence, is_orphan, is_kept, .. } = state.sessions[known];
        if let Presence::Online(old) = presence {
            close(state, hooks, old, Ending::Dismissed(ReasonCode::SESSION_TAKEN_OVER));
        }
        // Its client is back in time [MQTT-3.1.3-9].
        if resumes || is_orphan {
            discard_will(state, state.sessions[known].will);
            state.sessions[known].will = None;
        }
        if resumes {
            state.names.release(application.client_id);
            state.names.release(application.user);
            return Ok(known);
        }
        if is_kept || is_orphan {
            end_session(state, hooks, known);
            if state.has_storage() {
                hooks.record(&Change::Promised);
            }
        }
    }
    let Application { client_id, user, .. } = *application;
    state.sessions.add(&state.names, client_id, user).ok_or(Error::TooManyClients)
}

fn join<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    (connection, id): (Id<Connection>, Id<Session>),
    &Application { expiry, will, .. }: &Application,
) {
    state.connections.open += 1;
    state.connections.most_open = state.connections.most_open.max(state.connections.open);
    state.counters.connects += 1;
    watch_connection(state, connection);
    state.sessions.wheel.cancel(&mut state.sessions.all, id);
    state.sessions.set_kept(id, expiry > 0);
    let has_storage = state.has_storage();
    let session = &mut state.sessions[id];
    (session.presence, session.is_orphan) = (Presence::Online(connection), false);
    (session.expiry, session.will, session.queue.moved_at) = (expiry, will, state.time.instant);
    state.queues.rewind(&mut session.queue);
    session.is_recorded |= has_storage && (expiry > 0 || will.is_some() && hooks.can_record());
    if has_storage && session.is_recorded {
        let will = will.map(|Will { message, delay, expiry, retain }| {
            record_message(state, hooks, message);
            KeptWill { message: message.number(), retain, delay, expiry }
        });
        let (session, who) = (id.number(), state.owner(id));
        hooks.record(&Change::Joined {
            session,
            client_id: who.client_id,
            user: who.user,
            expiry,
            will,
        });
        hooks.record(&Change::Promised);
    }
}
