//! The calls for whoever moves a broker's bytes.

use super::state::State;
use super::state::aliases::Aliases;
use super::state::connections::Stage;
use super::work::{ending, input, output, upkeep};
use super::{Ending, Error, Hooks, Host, Limits, Link, Restorer, Settings, Status};
use crate::engine::store::{Backend, Blobs, Carved};
use crate::engine::{Instant, Wait};
use crate::protocol::{ReasonCode, Text};

/// All of a broker but its links.
///
/// Its driver does this in a loop: [`set_time`](Self::set_time); [`open`](Self::open) for each new
/// link; [`receive`](Self::receive) for each that has input; [`upkeep`](Self::upkeep); and for each
/// link that is [ready](Self::next_ready), [`transmit`](Self::transmit), then take up any input that
/// was paused, and [`remove`](Self::remove) it if it [is closing](Self::is_closing). Each call does a
/// bounded share of work, but for the copies of one message.
pub struct Hub<B: Backend> {
    state: State<B>,
    /// Apart from the state, since a message is routed while its topic lies here.
    aliases: Aliases<B>,
}

/// What [`Hub::receive`] did with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Taken {
    /// How many it has handled. The rest must be offered again, before any that follow.
    pub len: usize,
    /// Whether the rest waits for the hub, and not for more bytes. The link should then not be read.
    /// It becomes ready when the rest may be offered again.
    pub is_paused: bool,
}

impl Hub<Carved<'_>> {
    /// The size of the block that a hub with these limits needs, wherever the block starts.
    pub const fn memory_size(limits: &Limits) -> usize {
        State::size(limits).saturating_add(Aliases::size(limits))
    }
}

impl<B: Backend> Hub<B> {
    /// An empty hub.
    pub fn new(backend: &mut B, limits: &Limits, settings: &Settings) -> Result<Self, Error> {
        if !limits.are_valid() {
            return Err(Error::InvalidLimits);
        }
        let state = State::new(backend, limits, settings).ok_or(Error::MemoryTooSmall)?;
        Ok(Self { state, aliases: Aliases::new(backend, limits).ok_or(Error::MemoryTooSmall)? })
    }

    /// Starts a call that may do a share of work.
    #[inline]
    fn begin(&mut self, hooks: &dyn Hooks) {
        (self.state.effort, self.state.is_restricted) = (0, !hooks.authorizes_all());
    }

    /// Takes a reading of any count of milliseconds that does not jump. It may wrap.
    #[inline]
    pub fn set_time(&mut self, now: u32) {
        self.state.time.set(Instant(now));
    }

    /// Takes a new link, whose peer has this name.
    pub fn open(&mut self, peer: Text<'_>) -> Result<Link, Error> {
        let state = &mut self.state;
        let opened = state.store_name(peer.as_bytes()).and_then(|peer| {
            state.connections.add(peer, state.time.instant).ok_or_else(|| {
                state.names.release(peer);
                Error::TooManyClients
            })
        });
        let id = opened.inspect_err(|&error| {
            state.counters.closed_for_cause += 1;
            state.last_refusal = Some(error);
        })?;
        upkeep::watch_connection(state, id);
        Ok(state.connections.link(id))
    }

    /// Handles the whole packets at the front of `bytes`.
    pub fn receive(&mut self, link: Link, bytes: &[u8], hooks: &mut dyn Hooks) -> Taken {
        self.begin(hooks);
        match self.state.connections.find(link) {
            Some(id) => input::receive((&mut self.state, &mut self.aliases), hooks, id, bytes),
            None => Taken { len: bytes.len(), is_paused: false },
        }
    }

    /// Fills the front of `out` with bytes that the link must carry next, and returns how many. If
    /// more are left, the link becomes ready again.
    pub fn transmit(&mut self, link: Link, out: &mut [u8], hooks: &mut dyn Hooks) -> usize {
        self.begin(hooks);
        let Some(id) = self.state.connections.find(link) else { return 0 };
        output::transmit((&mut self.state, &mut self.aliases), hooks, id, out)
    }

    /// How many links are ready. A driver that serves only so many lets its other work have a turn.
    #[inline]
    pub fn ready_count(&self) -> u32 {
        self.state.connections.ready_count
    }

    /// Takes the next link that has bytes to transmit, input to take up again, or is closing.
    #[inline]
    pub fn next_ready(&mut self) -> Option<Link> {
        self.state.connections.next_ready().map(|id| self.state.connections.link(id))
    }

    fn stage(&self, link: Link) -> Stage {
        let connections = &self.state.connections;
        connections.find(link).map_or(Stage::Closing, |id| connections[id].stage)
    }

    /// Whether a connection has ended. What it has left to transmit is worth one try.
    #[inline]
    pub fn is_closing(&self, link: Link) -> bool {
        self.stage(link) == Stage::Closing
    }

    /// Whether a link's client has been accepted, and is still connected.
    pub fn is_connected(&self, link: Link) -> bool {
        matches!(self.stage(link), Stage::Open(_))
    }

    /// Forgets a link that has ended. If its connection had not, that counts as lost.
    pub fn remove(&mut self, link: Link, hooks: &mut dyn Hooks) {
        self.begin(hooks);
        let Some(id) = self.state.connections.find(link) else { return };
        ending::close(&mut self.state, hooks, id, Ending::Lost);
        let gone = self.state.connections.remove(id);
        self.state.names.release(gone.peer);
        self.state.names.release(gone.method.unwrap_or_default());
        self.aliases.clear(gone.aliases);
    }

    /// Judges timers and frees memory, if any of that is due. Input should be received first.
    #[inline]
    pub fn upkeep(&mut self, hooks: &mut dyn Hooks) {
        if self.state.time.next_upkeep <= self.state.time.now {
            self.begin(hooks);
            upkeep::run(&mut self.state, hooks);
        }
    }

    /// For how long the hub can be left alone, which is at most a day.
    #[inline]
    pub fn wait(&self) -> Wait {
        let left = self.state.time.next_upkeep.saturating_sub(self.state.time.now);
        Wait(if self.ready_count() > 0 { 0 } else { left.min(86_400_000) as u32 })
    }

    /// Ends every connection, and publishes no Will. Storage is told nothing, and so keeps each
    /// session as one whose client should come back. The hub is then good only for its last replies.
    pub fn shut_down(&mut self, hooks: &mut dyn Hooks) {
        let ending = Ending::Dismissed(ReasonCode::SERVER_SHUTTING_DOWN);
        for place in 0..self.state.connections.all.places() {
            if let Some((id, _)) = self.state.connections.all.at(place) {
                ending::hang_up(&mut self.state, hooks, id, ending);
            }
        }
    }

    /// The calls of the program itself.
    pub fn host<'h>(&'h mut self, hooks: &'h mut dyn Hooks) -> Host<'h, B> {
        self.begin(hooks);
        Host { state: &mut self.state, hooks }
    }

    /// Takes in what storage kept, before any link opens. From then on, hooks get each
    /// [`Change`](super::Change).
    pub fn restore(&mut self) -> Restorer<'_, B> {
        Restorer::new(&mut self.state)
    }

    /// Its limits.
    pub fn limits(&self) -> &Limits {
        &self.state.limits
    }

    /// What it holds, and its counters.
    pub fn status(&self) -> Status {
        let State { connections, sessions, messages, queues, counters, .. } = &self.state;
        let [awaiting_puback, awaiting_pubrec, awaiting_pubcomp] = queues.awaiting;
        let packets_sent = connections.reply_count + counters.publishes_sent;
        Status {
            clients: connections.open,
            most_clients: connections.most_open,
            sessions: sessions.count,
            full_sessions: sessions.full,
            subscriptions: self.state.subscriptions.all.len(),
            retained: messages.retained.count,
            messages: messages.all.count,
            message_bytes: messages.all.bytes,
            waiting: queues.deliveries.len() - awaiting_puback - awaiting_pubrec - awaiting_pubcomp,
            awaiting_puback,
            awaiting_pubrec,
            awaiting_pubcomp,
            awaiting_pubrel: self.state.received.count,
            last_refusal: self.state.last_refusal,
            counters: super::Counters { packets_sent, ..*counters },
        }
    }
}
