//! A host's connections: its Will, its STATE, the client's events, its requests, and leaving.

use super::super::outlet::{RETRY, require_will, set_will};
use super::super::{Flaw, HostState, Metric, REBIRTH, Topic, Verb, is_deaf, message_of};
use super::listener::{Listener, OnNotice};
use super::{Host, HostPhase, Notice, command};
use crate::engine::{Timer, count};
use crate::{Error, Event, Handle, Outcome, Publication, QoS, SubscriptionStatus, Ticket, Wait};

/// How long after the broker has refused it a host tries again.
const REFUSAL_MS: u32 = 30_000;

/// Events, polls and leaving.
impl<'m> Host<'m> {
    /// Takes what an event has for the host. Call it from the client's poll, for every event.
    pub fn take(&mut self, event: &Event<'_>, client: &mut Handle<'_>, now_ms: u32) {
        self.take_with(event, client, now_ms, |_| {});
    }

    /// Like [`take`](Self::take), and tells `on_notice` what it learns.
    pub fn take_with(
        &mut self,
        event: &Event<'_>,
        client: &mut Handle<'_>,
        now_ms: u32,
        mut on_notice: impl FnMut(Notice<'_>),
    ) {
        self.follow_link(event, client, now_ms);
        self.listen(event, &mut on_notice);
    }

    /// The half of taking an event that needs the client.
    pub(crate) fn follow_link(&mut self, event: &Event<'_>, client: &mut Handle<'_>, now_ms: u32) {
        self.clock.tick(now_ms);
        let phase = &mut self.status.phase;
        match *event {
            Event::BeforeConnect { .. } => {
                let result = self.timestamp().and_then(|it| self.set_will(client, it));
                require_will(client, result).ok();
            }
            // A client that finishes may connect once more, for the program's other messages.
            Event::Connected { .. } if client.is_finishing() => *phase = HostPhase::Leaving,
            Event::Connected { .. } => *phase = HostPhase::Subscribing,
            Event::Disconnected { .. } => {
                *phase = HostPhase::Offline;
                self.outlet.recall(client);
            }
            Event::Concluded(conclusion) => {
                self.outlet.conclude(conclusion.ticket);
                if Some(conclusion.ticket) == self.ticket && *phase == HostPhase::Online {
                    match conclusion.outcome {
                        Outcome::Acknowledged => {}
                        Outcome::Refused => *phase = HostPhase::Refused,
                        _ => *phase = HostPhase::Subscribing,
                    }
                }
            }
            // A retained one is older than this connection's own.
            Event::Message(it) if it.topic.as_bytes() == self.topic => {
                let is_denial = HostState::read(it.payload).is_ok_and(|state| !state.is_online);
                // [message-flow-hid-sparkplug-state-message-delivered]
                if is_denial && !it.retain && *phase == HostPhase::Online {
                    *phase = HostPhase::Subscribing;
                }
            }
            _ => {}
        }
    }

    /// The half that brings notices.
    pub(crate) fn listen(&mut self, event: &Event<'_>, on_notice: OnNotice<'_>) {
        if let Event::Disconnected { .. } = event {
            self.for_each_node(on_notice, |it, node| it.bury(node, it.utc_ms));
        } else if let Some((topic, payload)) = message_of(event) {
            self.take_message(topic, payload, on_notice);
        }
    }

    fn take_message(&mut self, name: &[u8], payload: Result<&[u8], Flaw>, on_notice: OnNotice<'_>) {
        let Some(topic) = Topic::read(name).filter(|it| it.verb != Verb::Command) else { return };
        let mut listener = self.listener(on_notice);
        let result = listener.take(&topic, payload);
        let Listener { has_request, has_gap, .. } = listener;
        self.clock.has_rung |= has_request;
        self.status.gaps = self.status.gaps.wrapping_add(has_gap.into());
        match result {
            Ok(()) => count(&mut self.status.messages),
            Err(flaw) => {
                self.status.flaw = flaw as u8;
                count(&mut self.status.refused);
                on_notice(Notice::Refused(name, flaw));
            }
        }
    }

    fn listener<'a>(&'a mut self, on_notice: OnNotice<'a>) -> Listener<'a, 'm> {
        Listener {
            directory: &mut self.directory,
            on_notice,
            utc_ms: self.clock.utc_ms().unwrap_or(0),
            uptime: self.clock.uptime(),
            reorder_ms: self.reorder_ms,
            has_request: false,
            has_gap: false,
        }
    }

    fn for_each_node(&mut self, on_notice: OnNotice<'_>, visit: fn(&mut Listener<'_, '_>, u16)) {
        let mut listener = self.listener(on_notice);
        let mut node = listener.directory.first_node;
        while let Some(next) = listener.directory.table.entry(node).map(|it| it.next) {
            visit(&mut listener, node);
            node = next;
        }
    }

    /// The time for a STATE message. Nodes ignore one that is older than the last.
    fn timestamp(&mut self) -> Result<u64, Error> {
        self.timestamp_ms = self.clock.utc_ms().ok_or(Error::NotNow)?.max(self.timestamp_ms);
        Ok(self.timestamp_ms)
    }

    pub(super) fn set_will(&self, client: &mut Handle<'_>, timestamp_ms: u64) -> Result<(), Error> {
        let mut room = [0; HostState::LONGEST];
        let payload = HostState { is_online: false, timestamp_ms }.write(&mut room)?;
        set_will(client, [self.topic, payload], true)
    }

    fn publish_state(
        &mut self,
        client: &mut Handle<'_>,
        state: HostState,
    ) -> Result<Ticket, Error> {
        let mut room = [0; HostState::LONGEST];
        let message = Publication::new(self.topic, state.write(&mut room)?, QoS::AtLeastOnce);
        self.outlet.publish_other(client, message.retained())
    }

    /// Publishes the STATE and the requests for rebirths that are due. It returns `Wait(0)` if the
    /// client has messages to send.
    pub fn poll(&mut self, client: &mut Handle<'_>, now_ms: u32) -> Wait {
        self.clock.tick(now_ms);
        let accepted = self.outlet.accepted;
        let result = match self.status.phase {
            HostPhase::NoClock if self.clock.utc_ms().is_some() => {
                self.status.phase = HostPhase::Offline;
                Ok(())
            }
            HostPhase::Subscribing => self.announce(client),
            HostPhase::Refused if self.clock.steady.has_lasted(&mut self.refusal, REFUSAL_MS) => {
                self.subscriptions.iter().for_each(|&id| _ = client.resubscribe(id));
                self.status.phase = HostPhase::Subscribing;
                return Wait(0);
            }
            // The finish was called off. Nodes would ignore this connection's older timestamp.
            HostPhase::Leaving if client.is_connected() && !client.is_finishing() => {
                client.reconnect();
                return Wait(0);
            }
            HostPhase::Online if self.clock.has_rung => self.ask_for_rebirths(client),
            _ => Ok(()),
        };
        match result {
            _ if accepted != self.outlet.accepted => Wait(0),
            Err(_) => RETRY,
            Ok(()) => Wait(self.clock.steady.until_alarm().unwrap_or(0)),
        }
    }

    /// Notes how the client answered, and fails only if it is to be asked again.
    fn note(&mut self, answer: Result<Ticket, Error>) -> Result<Option<Ticket>, Error> {
        if answer == Err(Error::QueueFull) {
            return Err(Error::QueueFull);
        }
        self.status.error = answer.err().map_or(0, |error| error as i32);
        Ok(answer.ok())
    }

    /// Says that the host is online, once it can hear [message-flow-phid-sparkplug-subscription].
    fn announce(&mut self, client: &mut Handle<'_>) -> Result<(), Error> {
        let statuses = self.subscriptions.map(|id| client.subscription(id).map(|it| it.status));
        if statuses.contains(&Some(SubscriptionStatus::Pending)) {
            return Ok(());
        }
        (self.ticket, self.refusal) = (None, Timer::STOPPED);
        if !statuses.iter().any(|status| status.is_none_or(is_deaf)) {
            let state = HostState { is_online: true, timestamp_ms: self.timestamp_ms };
            let answer = self.publish_state(client, state);
            self.ticket = self.note(answer)?;
        }
        self.status.phase =
            if self.ticket.is_some() { HostPhase::Online } else { HostPhase::Refused };
        // Nodes that follow this host are born unasked, and get the time for that.
        self.for_each_node(&mut |_| {}, |it, node| {
            let (is_online, at) =
                (it.directory.is_online(node), it.uptime + u64::from(it.reorder_ms));
            it.directory
                .track(node)
                .filter(|_| !is_online)
                .into_iter()
                .for_each(|it| it.start_over(at));
        });
        self.clock.steady.ring();
        Ok(())
    }

    fn ask_for_rebirths(&mut self, client: &mut Handle<'_>) -> Result<(), Error> {
        let (now, mut node) = (self.clock.uptime(), self.directory.first_node);
        while let Some(mut track) = self.directory.track(node).copied() {
            if track.due_at.is_some_and(|at| at <= now) {
                // [operational-behavior-host-reordering-rebirth]
                let (to, request) = ((&self.directory, node), Metric::new(REBIRTH, true));
                let answer = command(&mut self.outlet, client, to, &request, self.clock.utc_ms());
                self.note(answer)?.into_iter().for_each(|_| count(&mut self.status.rebirths));
                track.note_asked(now);
                self.directory.track(node).into_iter().for_each(|it| *it = track);
            }
            if let Some(at) = track.due_at {
                self.clock.steady.wake_in(at.saturating_sub(now).try_into().unwrap_or(u32::MAX));
            }
            node = self.directory.table.entry(node).map_or(0, |it| it.next);
        }
        self.clock.has_rung = false;
        Ok(())
    }

    /// Publishes that the host is offline, and has the client [`finish`](Handle::finish). Use it in
    /// place of the client's own calls, whose DISCONNECT would discard the Will.
    pub fn finish(&mut self, client: &mut Handle<'_>, timeout_ms: u32, now_ms: u32) {
        self.clock.tick(now_ms);
        if !client.is_connected() {
            return client.disconnect();
        }
        // [host-topic-phid-death-payload-disconnect-clean]
        let state =
            self.timestamp().map(|timestamp_ms| HostState { is_online: false, timestamp_ms });
        if state.and_then(|state| self.publish_state(client, state)).is_err() {
            // The Will says the same.
            client.reconnect();
        }
        self.status.phase = HostPhase::Leaving;
        client.finish(timeout_ms);
    }
}
