//! Typed values that go out.
//!
//! A change marks its output, as does the end of its period or gap, and a new connection marks them
//! all. Each poll looks at a bounded share of those. Nothing is published without a connection, and
//! every value is published again on a new one, so none waits in the queue to grow old or stays lost
//! with a link.

use core::mem::MaybeUninit;

use super::agenda::Agenda;
use super::marks::Marks;
use super::outgoing::{Outgoing, Reporting, is_past};
use super::table::{Table, carve, tick};
use super::value::check_path;
use super::{Json, Kind, Value};
use crate::engine::{Clock, Index, hash, total};
use crate::protocol::TopicName;
use crate::tuning::ForSpeed;
use crate::{Error, Handle, Publication, QoS, SetupError, State, Ticket, Wait};

/// The number of an output. It is never 0, and may be given again once it is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OutputId(pub u16);

/// How much a poller can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct PollerLimits {
    /// Shared by the topics and paths of all outputs, with three copies of each number and two of
    /// each text.
    pub bytes: usize,
    /// The longest payload.
    pub payload_bytes: usize,
    /// How many outputs there can be.
    pub outputs: u16,
    /// The most messages that one poll publishes; at least 1.
    pub per_poll: u16,
}

/// What to publish to a topic, and when. All of it is copied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Output<'a> {
    /// The topic.
    pub topic: &'a [u8],
    /// The [path](super::Format::path) of the value in a JSON object, or empty for plain text.
    pub path: &'a [u8],
    /// The value's type.
    pub kind: Kind,
    /// For [`Kind::Text`], the most bytes that it may have.
    pub text_capacity: usize,
    /// The QoS of its messages.
    pub qos: QoS,
    /// Whether they are retained.
    pub retain: bool,
    /// Whether a change is published.
    pub on_change: bool,
    /// A number has changed once it is further than this from the one last published.
    pub deadband: Option<Value<'a>>,
    /// It is published when this long has passed without a message; 0 is never.
    pub period_ms: u32,
    /// The least time between two messages, whatever their cause.
    pub min_gap_ms: u32,
}

impl<'a> Output<'a> {
    /// Plain text at QoS 1, published at every change.
    pub fn new(topic: &'a (impl AsRef<[u8]> + ?Sized), kind: Kind) -> Self {
        Self {
            topic: topic.as_ref(),
            path: &[],
            kind,
            text_capacity: 32,
            qos: QoS::AtLeastOnce,
            retain: false,
            on_change: true,
            deadband: None,
            period_ms: 0,
            min_gap_ms: 0,
        }
    }
}

/// How an output stands. Its counts wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct OutputState {
    /// Whether a value waits for the connection, the gap, its turn or room in the queue.
    pub is_due: bool,
    /// The ticket of its last message, which concludes in an event like any other; or 0.
    pub ticket: u32,
    /// The number of the error if its last message was refused; otherwise 0.
    pub error: i32,
    /// How many of its messages the client has accepted.
    pub published: u32,
    /// How many were refused, other than by a full queue.
    pub refused: u32,
}

#[derive(Clone, Copy)]
struct Entry {
    state: OutputState,
    value: Outgoing,
    /// The connection on which it was last published, by the low bits of its number.
    connection: u16,
    kind: Kind,
    qos: QoS,
    retain: bool,
    /// Whether its topic has had an output at another path, whose messages it must not replace.
    shares_topic: bool,
}

impl Entry {
    /// The milliseconds until it is to be published, if it is.
    fn delay(&self, connection: u16, clock: &Clock) -> Option<u32> {
        self.value.delay(self.connection != connection, clock)
    }
}

/// A set of outputs in borrowed memory, for one client.
pub struct Poller<'m> {
    /// Each row has a topic, a path, a deadband, the value, and the value last published.
    table: Table<'m, Entry, 5>,
    topics: ForSpeed<Index<'m>>,
    /// The outputs to be looked at.
    marks: Marks<'m>,
    agenda: ForSpeed<Agenda<'m>>,
    payload: &'m mut [u8],
    clock: Clock,
    per_poll: u16,
    connection: u16,
    /// Whether any output has had a path, without which none can share a topic at another.
    has_paths: bool,
}

impl<'m> Poller<'m> {
    /// The most outputs that a poll looks at, unless it may publish more.
    const LOOKS_PER_POLL: u16 = 64;
    /// When to try a full queue again.
    const RETRY: Wait = Wait(10);

    /// The size of the block that a poller with these limits needs.
    pub const fn memory_size(limits: &PollerLimits) -> usize {
        let PollerLimits { bytes, payload_bytes, outputs, .. } = *limits;
        let table = Table::<Entry, 5>::size(outputs, bytes);
        let for_speed = Index::size_for_speed(outputs).saturating_add(Agenda::size(outputs));
        total(&[table, for_speed, Marks::size(outputs), payload_bytes])
    }

    /// Makes an empty poller in `memory`, of at least [`memory_size`](Self::memory_size) bytes.
    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &PollerLimits,
    ) -> Result<Self, SetupError> {
        let PollerLimits { bytes, payload_bytes, outputs, per_poll } = *limits;
        if per_poll == 0 {
            return Err(Error::InvalidArgument.into());
        }
        carve(memory, Self::memory_size(limits), |carver| {
            let (table, payload) =
                (Table::carve(carver, outputs, bytes)?, carver.bytes(payload_bytes)?);
            let (marks, mut topics) =
                (Marks::carve(carver, outputs)?, ForSpeed::<Index>::default());
            topics.iter_mut().try_for_each(|index| index.carve(carver, outputs))?;
            let mut agenda = ForSpeed::<Agenda>::default();
            agenda.iter_mut().try_for_each(|agenda| agenda.carve(carver, outputs))?;
            let (clock, connection, has_paths) = (Clock::default(), 0, false);
            Some(Self {
                table,
                topics,
                marks,
                agenda,
                payload,
                clock,
                per_poll,
                connection,
                has_paths,
            })
        })
    }

    /// Adds an output. It publishes nothing until it is first [`set`](Self::set).
    pub fn add(&mut self, output: &Output<'_>) -> Result<OutputId, Error> {
        let Output { topic, path, kind, .. } = *output;
        TopicName::new(topic).map_err(|_| Error::InvalidTopic)?;
        check_path(path)?;
        let entry = Entry {
            state: OutputState::default(),
            value: Outgoing::NEW,
            connection: 0,
            kind,
            qos: output.qos,
            retain: false,
            shares_topic: false,
        };
        let (band, room) = ((&[][..], kind.size(0)), (&[][..], kind.size(output.text_capacity)));
        self.has_paths |= !path.is_empty();
        let fellow = self.has_paths.then(|| self.find(topic, |_| true)).flatten();
        let id = self.table.insert(entry, [(topic, 0), (path, 0), band, room, room])?;
        self.retune(OutputId(id), output).or_else(|error| self.table.remove(id).and(Err(error)))?;
        // The outputs of a topic all have the flag, or else they all have one path.
        if let Some(Ok((fellow, [_, its_path, ..]))) = fellow.map(|it| self.table.get(it))
            && (fellow.shares_topic || its_path != path)
        {
            let is_first = !fellow.shares_topic;
            let mut next = Some(id);
            while let Some(entry) = next.and_then(|it| self.table.entry_mut(it)) {
                entry.shares_topic = true;
                next = is_first.then(|| self.find(topic, |it| !it.shares_topic)).flatten();
            }
        }
        self.topics.iter_mut().for_each(|index| index.insert(hash(topic), id));
        Ok(OutputId(id))
    }

    /// Some output of a topic that is wanted.
    fn find(&self, topic: &[u8], is_wanted: impl Fn(&Entry) -> bool) -> Option<u16> {
        let is_it = |entry: &Entry, name: &[u8]| name == topic && is_wanted(entry);
        match self.topics.first() {
            Some(index) => index.find(hash(topic), |id| {
                self.table.get(id).is_ok_and(|(entry, [name, ..])| is_it(entry, name))
            }),
            None => self.table.find(0, is_it),
        }
    }

    /// Changes when and how an output is published. Its topic, path, kind and capacity stay, and a
    /// new deadband applies from the next [`set`](Self::set).
    pub fn retune(&mut self, id: OutputId, output: &Output<'_>) -> Result<(), Error> {
        let Output { qos, retain, on_change, deadband, period_ms, min_gap_ms, .. } = *output;
        let (entry, [_, _, room, ..]) = self.table.get_mut(id.0)?;
        let rules = Reporting { on_change, deadband, period_ms, min_gap_ms };
        entry.value.tune(entry.kind, &rules, room)?;
        (entry.qos, entry.retain) = (qos, retain);
        self.marks.mark(id.0);
        Ok(())
    }

    /// Takes an output's value away, so that nothing is published until it is set again.
    pub fn clear(&mut self, id: OutputId) -> Result<(), Error> {
        self.table.get_mut(id.0).map(|(entry, _)| entry.value.value_len = None)
    }

    /// Removes an output. Its messages that are pending go on.
    pub fn remove(&mut self, id: OutputId) -> Result<(), Error> {
        let (_, [topic, ..]) = self.table.get(id.0)?;
        self.topics.iter_mut().for_each(|index| index.remove(hash(topic), id.0));
        self.table.remove(id.0)
    }

    /// Gives an output its present value; a scan may do so every time. One of another kind, or a
    /// float that is not finite, is an [`Error::InvalidArgument`], and the old value stays.
    pub fn set<'v>(&mut self, id: OutputId, value: impl Into<Value<'v>>) -> Result<(), Error> {
        let (value, (entry, [_, _, deadband, room, published])) =
            (value.into(), self.table.get_mut(id.0)?);
        if value.kind() != entry.kind || !value.is_finite() {
            return Err(Error::InvalidArgument);
        }
        let rooms = [deadband, room, published];
        if value.with_bytes(|bytes| entry.value.set((entry.kind, is_past), bytes, rooms))? {
            self.marks.mark(id.0);
        }
        Ok(())
    }

    /// Has an output published even if it has not changed.
    pub fn trigger(&mut self, id: OutputId) -> Result<(), Error> {
        self.table.get_mut(id.0)?.0.value.is_triggered = true;
        self.marks.mark(id.0);
        Ok(())
    }

    /// An output's type.
    pub fn kind(&self, id: OutputId) -> Result<Kind, Error> {
        self.table.entry(id.0).map(|entry| entry.kind).ok_or(Error::NotFound)
    }

    /// How an output stands.
    pub fn state(&self, id: OutputId) -> Result<OutputState, Error> {
        let entry = self.table.entry(id.0).ok_or(Error::NotFound)?;
        let is_due =
            entry.value.is_wanted() || entry.delay(self.connection, &self.clock) == Some(0);
        Ok(OutputState { is_due, ..entry.state })
    }

    /// Publishes some of what is due, as the latest values. Call it before the client's poll,
    /// which sends them, and again once that has connected.
    pub fn poll(&mut self, client: &mut Handle<'_>, now_ms: u32) -> Wait {
        self.poll_with(client, now_ms, |_, _| {})
    }

    /// Like [`poll`](Self::poll), and tells `on_publish` how the client answered each message.
    pub fn poll_with(
        &mut self,
        client: &mut Handle<'_>,
        now_ms: u32,
        mut on_publish: impl FnMut(OutputId, Result<Ticket, Error>),
    ) -> Wait {
        let (has_rung, status) = (tick(&mut self.clock, now_ms), client.status());
        if has_rung && self.mark_due().is_none() || self.connection != status.connects as u16 {
            self.connection = status.connects as u16;
            self.marks.mark_all(self.table.last);
        }
        let (mut messages, mut looks) = (self.per_poll, self.per_poll.max(Self::LOOKS_PER_POLL));
        while status.connected && !self.marks.is_empty() {
            if messages == 0 || looks == 0 {
                return Wait(0);
            }
            let Some(id) = self.marks.next(self.table.last) else { break };
            if let Some(answer) = self.serve(id, client) {
                on_publish(OutputId(id), answer);
                if answer == Err(Error::QueueFull) {
                    return Self::RETRY;
                }
                messages -= 1;
            }
            self.marks.pass(id);
            looks -= 1;
        }
        Wait(self.clock.until_alarm().unwrap_or(0))
    }

    /// Publishes every value that waits, connected or not and whatever its gap, so that a
    /// [`finish`](Handle::finish) delivers it. After an [`Error::QueueFull`], call it again for the
    /// rest. A poll would publish them again on a new connection, so make none during the finish.
    pub fn flush(&mut self, client: &mut Handle<'_>, now_ms: u32) -> Result<(), Error> {
        if tick(&mut self.clock, now_ms) {
            self.mark_due();
        }
        let status = client.status();
        // A link that has ended may have taken the last message with it.
        let is_between = !status.connected && status.state != State::Idle;
        self.connection = (status.connects as u16).wrapping_add(is_between.into());
        self.marks.mark_all(self.table.last);
        for id in 1..=self.table.last {
            let waits =
                |entry: &Entry| entry.value.waits(entry.connection != self.connection, &self.clock);
            if self.table.entry(id).is_some_and(waits)
                && self.publish(id, client) == Err(Error::QueueFull)
            {
                return Err(Error::QueueFull);
            }
        }
        Ok(())
    }

    /// Marks the outputs for which the alarm has rung, unless that may be any of them.
    #[inline]
    fn mark_due(&mut self) -> Option<()> {
        self.agenda.first_mut()?.take_due(&mut self.clock, |id| self.marks.mark(id))
    }

    /// Publishes an output if it is due, and sets the alarm for it.
    fn serve(&mut self, id: u16, client: &mut Handle<'_>) -> Option<Result<Ticket, Error>> {
        let delay = |poller: &Self| poller.table.entry(id)?.delay(poller.connection, &poller.clock);
        let answer = (delay(self)? == 0).then(|| self.publish(id, client));
        if let Some(delay) = delay(self).filter(|_| answer != Some(Err(Error::QueueFull))) {
            self.clock.wake_in(delay);
            self.agenda.iter_mut().for_each(|agenda| agenda.plan(id, delay, &self.clock));
        }
        answer
    }

    #[inline(never)]
    fn publish(&mut self, id: u16, client: &mut Handle<'_>) -> Result<Ticket, Error> {
        let (entry, [topic, path, _, room, published]) = self.table.get_mut(id)?;
        let bytes = entry.value.value(room);
        let ticket = render(entry.kind, bytes, path, self.payload).and_then(|payload| {
            let plain = Publication::new(&*topic, payload, entry.qos);
            let publication = Publication { retain: entry.retain, ..plain };
            match entry.shares_topic {
                true => client.publish_series(publication),
                false => client.publish_latest(publication),
            }
        });
        let state = &mut entry.state;
        state.error = ticket.err().map_or(0, |error| error as i32);
        match ticket {
            Ok(ticket) => {
                (state.ticket, state.published) = (ticket.0.get(), state.published.wrapping_add(1))
            }
            Err(Error::QueueFull) => return Err(Error::QueueFull),
            // To ask again would get the same answer, until the value or the connection is new.
            Err(_) => state.refused = state.refused.wrapping_add(1),
        }
        entry.value.note_published(room, published, &self.clock);
        entry.connection = self.connection;
        ticket
    }
}

fn render<'r>(
    kind: Kind,
    bytes: &[u8],
    path: &[u8],
    room: &'r mut [u8],
) -> Result<&'r [u8], Error> {
    let value = Value::load(kind, bytes).ok_or(Error::InvalidArgument)?;
    if path.is_empty() {
        return value.print(room);
    }
    let len = Json::new(room)?.add(path, value)?.as_bytes().len();
    room.get(..len).ok_or(Error::TooLarge)
}
