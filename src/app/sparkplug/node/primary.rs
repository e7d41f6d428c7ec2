//! Following a primary host application from broker to broker.

use super::super::topic::{older_state_topic, state_topic};
use super::super::{Flaw, HostState};
use super::Node;
use super::entry::{Entry, Role};
use crate::engine::Timer;
use crate::{Error, Event, Handle, QoS, SubscriptionId};

/// How long the broker has to acknowledge the NDEATH, before the Will stands in for it.
const DEATH_MS: u32 = 2000;

/// The host application without which a node is not born. All of it is copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrimaryHost<'a> {
    /// Its Host ID.
    pub id: &'a str,
    /// How long to wait for it at one broker before trying the next; at least 1.
    pub wait_ms: u32,
    /// Whether `ONLINE` on `STATE/ID` counts too, as in Sparkplug 2.2.
    pub takes_plain_state: bool,
}

impl<'a> PrimaryHost<'a> {
    /// A Sparkplug 3.0 host, for which a node waits 10 s at each broker.
    pub const fn new(id: &'a str) -> Self {
        Self { id, wait_ms: 10_000, takes_plain_state: false }
    }
}

/// Takes an event, or with none a poll.
pub type Follow = fn(&mut Node<'_>, Option<&Event<'_>>, &mut Handle<'_>);

#[derive(Default)]
pub struct Primary {
    /// Only a program that names a host links this.
    pub follow: Option<Follow>,
    /// What its STATE says in the form of 3.0, and in that of 2.2.
    is_online: [bool; 2],
    takes_plain_state: bool,
    /// Whether an online STATE was ignored for its age.
    has_ignored: bool,
    /// Whether the node is on its way to the next broker.
    is_moving: bool,
    broker: u8,
    /// The row that holds its topic.
    row: u16,
    pub subscription: u16,
    wait_ms: u32,
    timer: Timer,
    /// Of the last STATE that counted at this broker.
    timestamp_ms: u64,
}

impl Primary {
    pub fn is_awaited(&self) -> bool {
        self.follow.is_some() && self.is_online == [false; 2]
    }
}

pub fn start(
    node: &mut Node<'_>,
    client: &mut Handle<'_>,
    host: &PrimaryHost<'_>,
) -> Result<(), Error> {
    let PrimaryHost { id, wait_ms, takes_plain_state } = *host;
    if node.primary.follow.is_some() || !client.is_between_attempts() {
        return Err(Error::NotNow);
    }
    if wait_ms == 0 {
        return Err(Error::InvalidArgument);
    }
    let topic = state_topic(node.voice.outlet.tail(), id)?;
    let SubscriptionId(subscription) = client.subscribe(topic, QoS::AtLeastOnce)?;
    if takes_plain_state {
        client.subscribe(older_state_topic(topic), QoS::AtLeastOnce)?;
    }
    let row = node.metrics.insert(&Entry::new(Role::StateTopic), topic, (&[], 0), [0; 4])?;
    let follow = Some(follow as Follow);
    node.primary =
        Primary { follow, takes_plain_state, row, subscription, wait_ms, ..Primary::default() };
    Ok(())
}

fn follow(node: &mut Node<'_>, event: Option<&Event<'_>>, client: &mut Handle<'_>) {
    let primary = &mut node.primary;
    match event {
        None if client.is_connected() => keep_watch(node, client),
        Some(&Event::BeforeConnect { mut broker }) => {
            if core::mem::take(&mut primary.is_moving) {
                // [operational-behavior-edge-node-termination-host-offline-reconnect]
                broker = Some(usize::from(primary.broker) + 1)
                    .filter(|&it| it < client.brokers())
                    .unwrap_or(0);
                client.choose_broker(broker).ok();
            }
            // A host has a timestamp for each broker.
            if core::mem::replace(&mut primary.broker, broker as u8) != broker as u8 {
                primary.timestamp_ms = 0;
            }
            (primary.is_online, primary.timer) = ([false; 2], Timer::STOPPED);
        }
        Some(Event::Message(message)) if !primary.is_moving => {
            let was_awaited = primary.is_awaited();
            if let Err(flaw) = take_state(node, message.topic.as_bytes(), message.payload) {
                node.refuse(flaw);
            }
            // [message-flow-edge-node-birth-publish-phid-offline]
            if node.primary.is_awaited() && !was_awaited {
                move_on(node, client);
            }
        }
        _ => {}
    }
}

fn take_state(node: &mut Node<'_>, topic: &[u8], payload: &[u8]) -> Result<(), Flaw> {
    let ([own, _], primary) = (node.metrics.names(node.primary.row), &mut node.primary);
    if topic == own {
        let state = HostState::read(payload)?;
        // [message-flow-edge-node-birth-publish-phid-wait-timestamp]
        primary.has_ignored = state.timestamp_ms < primary.timestamp_ms;
        if !primary.has_ignored {
            (primary.is_online[0], primary.timestamp_ms) = (state.is_online, state.timestamp_ms);
        }
    } else if primary.takes_plain_state && topic == older_state_topic(own) {
        primary.is_online[1] = match payload.trim_ascii() {
            b"ONLINE" => true,
            b"OFFLINE" => false,
            _ => return Err(Flaw::UnsoundState),
        };
    }
    Ok(())
}

fn keep_watch(node: &mut Node<'_>, client: &mut Handle<'_>) {
    let (primary, clock) = (&mut node.primary, &mut node.clock.steady);
    if primary.is_moving {
        if node.voice.outlet.unconcluded() == 0 || clock.has_lasted(&mut primary.timer, DEATH_MS) {
            client.reconnect();
            clock.ring();
        }
    } else if primary.is_awaited() && clock.has_lasted(&mut primary.timer, primary.wait_ms) {
        if client.brokers() > 1 {
            return move_on(node, client);
        }
        // A host whose clock was set back would otherwise be ignored until that caught up.
        if core::mem::take(&mut primary.has_ignored) {
            primary.timestamp_ms = 0;
            client.resubscribe(SubscriptionId(primary.subscription)).ok();
            clock.ring();
        }
        primary.timer = Timer::STOPPED;
        clock.has_lasted(&mut primary.timer, primary.wait_ms);
    }
}

fn move_on(node: &mut Node<'_>, client: &mut Handle<'_>) {
    // A node that is leaving for good goes nowhere.
    if !node.is_dead {
        (node.primary.is_moving, node.primary.timer) = (true, Timer::STOPPED);
        node.die(client);
    }
}
