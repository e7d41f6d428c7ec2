//! A node's connections: its Will, the client's events, when it may speak, and leaving.

use super::super::outlet::{RETRY, require_will, set_will};
use super::super::{Datum, Flaw, Topic, Verb, is_deaf, message_of};
use super::commands::{self, OnCommand};
use super::metrics::NODE;
use super::news::HISTORY;
use super::voice::Turn;
use super::{MetricId, Node, NodePhase};
use crate::engine::{Timer, count};
use crate::protocol::Properties;
use crate::{Error, Event, Fault, Handle, QoS, ReasonCode, SubscriptionStatus, Ticket, Wait};

/// A finish that waits for the last data.
#[derive(Default)]
pub struct Farewell {
    /// Only a program that finishes links this.
    follow: Option<fn(&mut Node<'_>, &mut Handle<'_>)>,
    /// That of its NDEATH.
    ticket: Option<Ticket>,
    since: u64,
    timer: Timer,
    timeout_ms: u32,
}

/// Events, polls and leaving.
impl Node<'_> {
    /// Takes what an event has for the node. Call it from the client's poll, for every event.
    #[inline]
    pub fn take(&mut self, event: &Event<'_>, client: &mut Handle<'_>, now_ms: u32) {
        self.take_any(event, client, now_ms, &mut |_, _| {});
    }

    /// Like [`take`](Self::take), and tells `on_command` of each value that a host writes.
    #[inline]
    pub fn take_with(
        &mut self,
        event: &Event<'_>,
        client: &mut Handle<'_>,
        now_ms: u32,
        mut on_command: impl FnMut(MetricId, Datum<'_>),
    ) {
        self.take_any(event, client, now_ms, &mut on_command);
    }

    fn take_any(
        &mut self,
        event: &Event<'_>,
        client: &mut Handle<'_>,
        now_ms: u32,
        on_command: OnCommand<'_>,
    ) {
        self.clock.tick(now_ms);
        if let Some(follow) = self.primary.follow {
            follow(self, Some(event), client);
        }
        match *event {
            Event::BeforeConnect { .. } => {
                // [topics-nbirth-bdseq-increment]
                self.voice.bd_seq = self.voice.bd_seq.wrapping_add(self.is_spent.into());
                self.status.next_bd_seq = self.voice.bd_seq.wrapping_add(1);
                // A client that finishes may connect once more, for the program's other messages.
                self.is_dead &= client.is_finishing();
                (self.is_spent, self.status.is_deaf) = (false, false);
                let result = self.set_will(client);
                self.status.error = require_will(client, result).err().map_or(0, |it| it as i32);
            }
            Event::Connected { .. } => self.is_spent = true,
            Event::Disconnected { fault, .. } => {
                self.is_spent |= !precedes_connect(fault);
                self.start_afresh(client);
            }
            Event::Concluded(it) => {
                self.is_buried |=
                    Some(it.ticket) == self.farewell.ticket && it.outcome.is_success();
                // One that the program has cancelled leaves a gap.
                if self.voice.outlet.conclude(it.ticket) && !it.outcome.is_success() {
                    self.rebirth();
                }
            }
            Event::Subscription { id, status, .. } => {
                let is_primary = self.primary.follow.is_some() && id.0 == self.primary.subscription;
                self.status.is_deaf |=
                    is_deaf(status) && (is_primary || self.subscriptions.contains(&id));
            }
            _ => {
                if let Some((topic, payload)) = message_of(event) {
                    self.take_message(topic, payload, client, on_command);
                }
            }
        }
    }

    fn take_message(
        &mut self,
        topic: &[u8],
        payload: Result<&[u8], Flaw>,
        client: &mut Handle<'_>,
        on_command: OnCommand<'_>,
    ) {
        let own = self.metrics.topic(NODE, Verb::Command);
        let Some(topic) = Topic::read(topic).filter(|it| Topic { device: &[], ..*it } == own)
        else {
            return;
        };
        let (metrics, clock) = (&mut self.metrics, &self.clock.steady);
        match payload.and_then(|it| commands::take(metrics, (topic.device, it), clock, on_command))
        {
            Ok(wants_rebirth) => {
                count(&mut self.status.commands);
                // [operational-behavior-data-commands-rebirth-action-1]
                if wants_rebirth && !self.is_dead {
                    self.start_afresh(client);
                }
            }
            Err(flaw) => self.refuse(flaw),
        }
    }

    fn start_afresh(&mut self, client: &mut Handle<'_>) {
        self.voice.outlet.recall(client);
        self.rebirth();
    }

    /// Publishes some of what is due. It returns `Wait(0)` if the client has messages to send.
    pub fn poll(&mut self, client: &mut Handle<'_>, now_ms: u32) -> Wait {
        self.tick(now_ms);
        let accepted = self.voice.outlet.accepted;
        if let Some(follow) = self.primary.follow {
            follow(self, None, client);
        }
        let wait = self.speak(client);
        if let Some(follow) = self.farewell.follow {
            follow(self, client);
        }
        match accepted == self.voice.outlet.accepted {
            true => wait.min(Wait(self.clock.steady.until_alarm().unwrap_or(0))),
            false => Wait(0),
        }
    }

    /// Takes the time. At the alarm, each metric is looked at, and sets it again.
    pub(super) fn tick(&mut self, now_ms: u32) {
        self.clock.tick(now_ms);
        if core::mem::take(&mut self.clock.has_rung) {
            self.metrics.for_each_device(|device| {
                device.has_news |= device.is_online;
                device.line.iter_mut().for_each(|line| line.is_complete = false);
            });
            self.metrics.doubt(HISTORY);
            (self.voice.is_restless, self.has_changes) = (true, true);
        }
    }

    pub(super) fn speak(&mut self, client: &mut Handle<'_>) -> Wait {
        let utc_ms = match self.clearance(client) {
            Ok(utc_ms) => utc_ms,
            Err(phase) => {
                self.status.phase = phase;
                return Wait(u32::MAX);
            }
        };
        let Self { voice, metrics, clock, status, has_changes, .. } = self;
        let (accepted, failures, clock) =
            (voice.outlet.accepted, voice.failures, &mut clock.steady);
        let result = voice.speak(&mut Turn {
            metrics,
            client,
            clock,
            utc_ms,
            looks: self.per_poll,
            has_changes,
        });
        status.phase = if voice.is_born { NodePhase::Online } else { NodePhase::Birthing };
        match result {
            Ok(()) if accepted != voice.outlet.accepted => status.error = 0,
            Ok(()) => {}
            Err(Error::QueueFull) => return RETRY,
            Err(error) => {
                status.error = error as i32;
                if failures == voice.failures {
                    status.phase = NodePhase::Refused;
                    return Wait(1000);
                }
            }
        }
        Wait(if voice.has_more() { 0 } else { u32::MAX })
    }

    /// The time of day if the node may speak, and otherwise why not.
    fn clearance(&self, client: &Handle<'_>) -> Result<u64, NodePhase> {
        let utc_ms = self.clock.utc_ms().ok_or(NodePhase::NoClock)?;
        Err(match client.is_connected() {
            false => NodePhase::Offline,
            _ if self.is_dead => NodePhase::Leaving,
            // A host may answer a birth with a command at once.
            _ if !self.voice.is_born && self.awaits_suback(client) => NodePhase::Subscribing,
            _ if self.primary.is_awaited() => NodePhase::AwaitingHost,
            _ => return Ok(utc_ms),
        })
    }

    pub(super) fn awaits_suback(&self, client: &Handle<'_>) -> bool {
        let ncmd = client.subscription(self.subscriptions[0]);
        ncmd.is_some_and(|it| it.status == SubscriptionStatus::Pending)
    }

    /// Writes an NDEATH, which has no sequence number [topics-ndeath-seq], in place of any message.
    #[inline(never)]
    fn write_death(&mut self) {
        self.rebirth();
        if let Some(utc_ms) = self.clock.utc_ms() {
            self.voice.outlet.write(|payload| _ = payload.timestamp(utc_ms));
        }
        self.voice.write_bd_seq(self.clock.utc_ms());
    }

    pub(super) fn set_will(&mut self, client: &mut Handle<'_>) -> Result<(), Error> {
        self.write_death();
        let death = self.voice.outlet.address(&self.metrics.topic(NODE, Verb::Death));
        let result = death.and_then(|death| set_will(client, death, false));
        self.voice.outlet.len = 0;
        result
    }

    /// Publishes the NDEATH. If the client does not take it, the link is cut, for the Will.
    pub(super) fn die(&mut self, client: &mut Handle<'_>) -> Option<Ticket> {
        self.write_death();
        let (outlet, topic) = (&mut self.voice.outlet, self.metrics.topic(NODE, Verb::Death));
        let ticket = outlet.publish(client, &topic, QoS::AtLeastOnce);
        (outlet.len, self.is_dead) = (0, true);
        ticket.inspect_err(|_| client.reconnect()).ok()
    }

    /// Reports what is due, publishes the NDEATH and has the client [`finish`](Handle::finish), all
    /// within `timeout_ms`, over the polls that follow. Use it in place of the client's own calls,
    /// whose DISCONNECT would discard the Will. Once the node is `Leaving`,
    /// [`Handle::connect`] starts it again.
    pub fn finish(&mut self, timeout_ms: u32, now_ms: u32) {
        self.clock.tick(now_ms);
        let (since, timer) = (self.clock.steady.uptime(), Timer::STOPPED);
        self.farewell =
            Farewell { follow: Some(Self::take_leave), ticket: None, since, timer, timeout_ms };
    }

    fn take_leave(node: &mut Node<'_>, client: &mut Handle<'_>) {
        let Node { farewell, voice, clock, status, .. } = node;
        let has_more = voice.has_more() || node.is_behind;
        let is_done =
            status.phase == NodePhase::Online && !has_more && voice.outlet.unconcluded() == 0;
        // The rest of the time is the client's.
        if !is_done && !clock.steady.has_lasted(&mut farewell.timer, farewell.timeout_ms / 4 * 3) {
            return;
        }
        let left_ms = farewell.timeout_ms.saturating_sub(clock.steady.age(farewell.since));
        farewell.follow = Some(Self::see_off);
        clock.steady.ring();
        if !client.is_connected() {
            return client.disconnect();
        }
        // [payloads-ndeath-will-message-publisher-disconnect-mqtt50]
        for reason in [ReasonCode::SUCCESS, ReasonCode::DISCONNECT_WITH_WILL] {
            client.set_farewell(reason, Properties::NONE).ok();
        }
        if !node.is_dead {
            node.farewell.ticket = node.die(client);
        }
        client.finish(left_ms);
    }

    /// If the program calls the client's finish off, the node needs a new connection and bdSeq.
    fn see_off(node: &mut Node<'_>, client: &mut Handle<'_>) {
        if !client.is_finishing() {
            node.farewell.follow = None;
            if node.is_dead {
                client.reconnect();
                node.clock.steady.ring();
            }
        }
    }
}

/// Whether an attempt that ended so never got as far as its CONNECT.
fn precedes_connect(fault: Fault) -> bool {
    use Fault::{
        Certificate, ConnectTimeout, LinkRefused, LookupTimeout, NameNotFound, NotInThisVersion,
        Tls, TlsTimeout, Unreachable,
    };
    matches!(fault, LinkRefused | Unreachable | NameNotFound | Certificate | Tls)
        || matches!(fault, LookupTimeout | ConnectTimeout | TlsTimeout | NotInThisVersion)
}
