//! A client, and a program that publishes, subscribes, interferes and crashes.

use std::collections::BTreeMap;

use fastrand::Rng;
use rungmq::protocol::TopicName;
use rungmq::{Address, Budget, Client, Config, Error, Event, Handle, Limits, Message};
use rungmq::{Payload, Properties, Protocol, Publication, QoS, SubscriptionId, SubscriptionStatus};
use rungmq::{Ticket, Timing, Will};

use crate::census::Kind;
use crate::interference::interfere;
use crate::model::{FILTERS, OUT, OWN, Party, SITES, Seat, WILL_TOPIC};
use crate::net::{Dial, SharedNet, addresses};
use crate::world::{Arena, Clock};

pub const LONGEST_PAYLOAD: usize = 200;
const TOPICS: usize = 4;

pub struct Member<'m> {
    client: Client<'m, Dial>,
    program: Program,
    clock: Clock,
    limits: Limits,
    /// Without its brokers and its identifier.
    config: Config<'static>,
    /// The free slots and bytes of its queue at the start.
    room: (u32, u32),
}

struct Program {
    net: SharedNet,
    rng: Rng,
    seat: Seat,
    brokers: Vec<Address<'static>>,
    last_node: Option<usize>,
    /// The first is at QoS 1.
    topics: Vec<usize>,
    /// For each area its QoS, and the subscription while one is wanted.
    areas: [(QoS, Option<SubscriptionId>); FILTERS.len()],
    pending: BTreeMap<Ticket, usize>,
    chunks: Vec<u8>,
    /// The manual asks that of a program whose persistent session may outlive it.
    releases_ids: bool,
    is_calm: bool,
}

fn any_qos(rng: &mut Rng) -> QoS {
    QoS::new([0, 1, 1, 2, 2, 2][rng.usize(..6)]).unwrap()
}

/// Settings for any client, and what the model must know of them. Delays are short, so that a run
/// holds many connections.
pub fn any_config(rng: &mut Rng, is_persistent: bool) -> (Config<'static>, Party) {
    let version = rng.usize(..5) / 2;
    let mut config =
        Config::new([Protocol::V311, Protocol::V5, Protocol::V5_OR_V311][version], &[]);
    config.clean_start = !is_persistent;
    config.keep_alive_s = [0, 2, 10, 60][rng.usize(..4)];
    config.receive_maximum = rng.u16(1..12);
    config.budget = Budget { bytes: 1 << rng.u32(5..14), packets: 1 << rng.u32(0..7) };
    config.timing = Timing {
        connect_timeout_ms: rng.u32(1000..5000),
        ack_timeout_ms: [0, 2000, 10_000, 60_000][rng.usize(..4)],
        backoff_min_ms: rng.u32(10..100),
        backoff_max_ms: rng.u32(200..2000),
        stable_ms: [500, 5000, 60_000][rng.usize(..3)],
    };
    config.broker_limits.in_flight = rng.u16(1..12);
    config.broker_limits.replays = [0, 2, 5, 5][rng.usize(..4)];
    let (quota, ack_timeout_ms) = (config.broker_limits.in_flight, config.timing.ack_timeout_ms);
    (config, Party { is_persistent, roams: false, falls_back: version == 2, quota, ack_timeout_ms })
}

impl<'m> Member<'m> {
    pub fn new(party: usize, net: &SharedNet, arena: &mut Arena<'m>, mut rng: Rng) -> Self {
        let (is_persistent, site) = (rng.u8(..4) > 0, party % SITES);
        let (mut config, facts) = any_config(&mut rng, is_persistent);
        // On 3.1.1, each new connection can fill its own session again before its message is taken.
        config.broker_limits.replays = config.broker_limits.replays.max(2);
        config.stream_limit = 1000;
        config.will = rng.bool().then(|| Will {
            topic: TopicName::new(WILL_TOPIC).unwrap(),
            payload: b"gone",
            // At QoS 2, its own Will could overrun a 3.1.1 client on each new connection.
            qos: QoS::AtLeastOnce,
            retain: false,
            properties: Properties::NONE,
        });
        let limits = Limits {
            receive_buffer: rng.u32(64..300),
            send_buffer: rng.u32(96..400),
            queue_bytes: rng.u32(250..1200),
            queue_slots: rng.u16(1..16),
            inbound_qos2: rng.u16(1..12),
            inbound_aliases: rng.u16(0..4),
            outbound_aliases: rng.u16(0..4),
            subscriptions: 4,
            topics: 0,
            ..Limits::DEFAULT
        };
        let roams = !is_persistent && rng.bool();
        let brokers = match roams {
            true => vec![addresses(site)[0], addresses(1 - site)[1]],
            false => addresses(site).into(),
        };
        let model = &mut net.borrow_mut().model;
        model.parties.push(Party { roams, ..facts });
        let mut topics = vec![model.add_topic(party, OWN, QoS::AtLeastOnce, false)];
        topics.extend((0..TOPICS).map(|_| {
            let area = if roams || rng.bool() { OWN } else { OUT };
            model.add_topic(party, area, any_qos(&mut rng), rng.bool())
        }));
        let mut program = Program {
            net: net.clone(),
            areas: FILTERS.map(|_| (any_qos(&mut rng), None)),
            rng: rng.fork(),
            seat: Seat { party, site },
            brokers,
            last_node: None,
            topics,
            pending: BTreeMap::new(),
            chunks: Vec::new(),
            releases_ids: is_persistent && rng.u8(..3) > 0,
            is_calm: false,
        };
        let client = program.start(arena, &limits, &config);
        let room = (client.status().queue_free, client.status().queue_free_bytes);
        Self { client, program, clock: Clock::new(&mut rng), limits, config, room }
    }

    pub fn crash(&mut self, arena: &mut Arena<'m>) {
        let program = &mut self.program;
        if !self.config.clean_start && !program.releases_ids {
            return;
        }
        trace!("{}: crashes", program.seat);
        Kind::ClientCrash.count();
        program.net.borrow_mut().model.member_crashed(program.seat.party);
        program.pending.clear();
        self.client = program.start(arena, &self.limits, &self.config);
    }

    /// Returns how long to wait.
    pub fn poll(&mut self) -> u32 {
        self.client.poll(self.clock.read(), |event, handle| self.program.handle(event, handle)).0
    }

    pub fn publish(&mut self) {
        for _ in 0..self.program.rng.u8(1..5) {
            self.program.publish_any(&mut self.client);
        }
    }

    pub fn interfere(&mut self) {
        trace!("{}: interferes", self.program.seat);
        interfere(&mut self.client, &mut self.program.rng);
        if self.program.rng.u8(..4) > 0 {
            self.client.connect();
        }
    }

    pub fn change_subscription(&mut self) {
        let (area, withdraws) = (self.program.rng.usize(..3), self.program.rng.u8(..4) == 0);
        match self.program.areas[area].1 {
            Some(id) if !withdraws => self.client.resubscribe(id).unwrap(),
            known => self.program.want(&mut self.client, area, known.is_none()),
        }
    }

    /// Its program stops doing anything by itself, but to stay connected.
    pub fn calm_down(&mut self) {
        self.program.is_calm = true;
        self.client.connect();
    }

    /// Asks again for what a broker had no room for, and withdraws again what the client gave up
    /// because it seemed to close the link.
    pub fn ask_again(&mut self) {
        let Program { net, seat, areas, .. } = &self.program;
        for (area, &(_, id)) in areas.iter().enumerate() {
            match id.map(|id| (id, self.client.subscription(id).unwrap().status)) {
                Some((id, SubscriptionStatus::Refused)) => self.client.resubscribe(id).unwrap(),
                None if net.borrow().model.is_subscribed(*seat, area) => {
                    self.client.unsubscribe(FILTERS[area]).unwrap();
                }
                _ => {}
            }
        }
    }

    /// Whether it is connected, has concluded all, and has just the subscriptions that it wants.
    pub fn is_drained(&self) -> bool {
        let Program { net, seat, areas, pending, .. } = &self.program;
        let mut known = (0..self.limits.subscriptions)
            .filter_map(|id| self.client.subscription(SubscriptionId(id)));
        let stands =
            |area: usize| net.borrow().model.is_subscribed(*seat, area) == areas[area].1.is_some();
        self.client.is_connected()
            && pending.is_empty()
            && known.all(|it| it.status == SubscriptionStatus::Granted)
            && (0..FILTERS.len()).all(stands)
    }

    pub fn describe(&self) -> String {
        let Program { seat, pending, areas, .. } = &self.program;
        let standing = areas.map(|(_, id)| Some(self.client.subscription(id?)?.status));
        match self.client.status() {
            status if status.pending == 0 && !pending.is_empty() => {
                format!("{seat}: a ticket never concludes, of {pending:?}")
            }
            status => format!("{seat} awaits {pending:?}, with {standing:?} and {status:?}"),
        }
    }

    /// With nothing unanswered, it can use its whole quota at once.
    pub fn check_quota(&mut self) {
        let topic = self.program.topics[0];
        while self.program.publish(&mut self.client, topic, 2, Handle::publish_series) {}
        (0..100).find(|_| self.poll() > 0);
        let (used, quota) = self.client.transport().quota();
        // A client that keeps to a few identifiers may have one fewer than slots.
        let most = quota.min(self.program.pending.len() - usize::from(self.program.releases_ids));
        assert!(used >= most, "a quota has leaked: {}", self.describe());
    }

    /// Publishes once more to each topic that it has room for.
    pub fn say_last_words(&mut self) {
        for topic in self.program.topics.clone().into_iter().skip(1) {
            self.program.publish(&mut self.client, topic, 2, Handle::publish_series);
        }
    }

    pub fn check_memory(&self) {
        let status = self.client.status();
        let room = (status.queue_free, status.queue_free_bytes);
        assert_eq!(
            (room, status.pending),
            (self.room, 0),
            "memory has leaked: {}",
            self.describe()
        );
    }
}

type Call<'m> = fn(&mut Handle<'m>, Publication<'_>) -> Result<Ticket, Error>;

impl Program {
    fn start<'m>(
        &mut self,
        arena: &mut Arena<'m>,
        limits: &Limits,
        config: &Config<'_>,
    ) -> Client<'m, Dial> {
        let (client_id, seed) = (&format!("m{}", self.seat.party), self.rng.u32(..));
        let config = Config { client_id, seed, brokers: &self.brokers, ..*config };
        let (block, dial) =
            (arena.take(limits.memory_size()), Dial::new(&self.net, self.seat.party));
        let mut client = Client::new(block, limits, &config, dial).unwrap();
        if self.releases_ids {
            client.release_stored_ids().unwrap();
        }
        for area in 0..FILTERS.len() {
            let is_wanted = self.rng.u8(..4) > 0;
            self.want(&mut client, area, is_wanted);
        }
        client.connect();
        client
    }

    fn want(&mut self, handle: &mut Handle<'_>, area: usize, is_wanted: bool) {
        let (qos, id) = &mut self.areas[area];
        *id = is_wanted.then(|| handle.subscribe(FILTERS[area], *qos).unwrap());
        if !is_wanted {
            handle.unsubscribe(FILTERS[area]).unwrap();
        }
    }

    fn publish_any<'m>(&mut self, handle: &mut Handle<'m>) {
        let streamed: Call<'m> = |handle, whole| {
            let Payload::Bytes(bytes) = whole.payload else { unreachable!() };
            handle.publish(Publication { payload: Payload::Streamed(bytes.len() as u32), ..whole })
        };
        let call = match self.rng.u8(..8) {
            0 => Handle::publish,
            1 => Handle::publish_latest,
            2 => streamed,
            _ => Handle::publish_series,
        };
        let longest = if self.rng.u8(..8) == 0 { LONGEST_PAYLOAD } else { 12 };
        let (topic, len) = (*self.rng.choice(&self.topics).unwrap(), self.rng.usize(2..longest));
        self.publish(handle, topic, len, call);
    }

    /// Says whether there was room.
    fn publish<'m>(
        &mut self,
        handle: &mut Handle<'m>,
        topic: usize,
        len: usize,
        call: Call<'m>,
    ) -> bool {
        let model = &mut self.net.borrow_mut().model;
        let (it, payload) = (&model.topics[topic], model.next_payload(len));
        let message =
            Publication { retain: it.retain, ..Publication::new(&it.name, &payload, it.qos) };
        let result = call(handle, message);
        match result {
            Ok(ticket) => assert_eq!(self.pending.insert(ticket, model.accepted(topic, len)), None),
            Err(Error::QueueFull) => Kind::FullClientQueue.count(),
            Err(error) => panic!("{error}"),
        }
        result.is_ok()
    }

    fn handle(&mut self, event: Event<'_>, handle: &mut Handle<'_>) {
        self.record(event, handle);
        if !self.is_calm && matches!(event, Event::Message(_)) && self.rng.u8(..30) == 0 {
            self.publish_any(handle);
        }
    }

    fn record(&mut self, event: Event<'_>, handle: &mut Handle<'_>) {
        let model = &mut self.net.borrow_mut().model;
        match event {
            Event::Message(message) => model.delivered(self.seat, &message),
            Event::Chunk { message, offset, total } => {
                assert!(offset == 0 || offset as usize == self.chunks.len());
                self.chunks.truncate(offset as usize);
                self.chunks.extend(message.payload);
                if self.chunks.len() == total as usize {
                    Kind::ChunkedMessage.count();
                    model.delivered(self.seat, &Message { payload: &self.chunks, ..message });
                }
            }
            Event::PayloadWanted { ticket, offset, len } => {
                Kind::StreamedPayload.count();
                let payload = model.payload_of(self.pending[&ticket]);
                handle.supply(&payload[offset as usize..][..len]).unwrap();
            }
            Event::Concluded(conclusion) => {
                let serial = self.pending.remove(&conclusion.ticket);
                let serial = serial.expect("a ticket concludes twice");
                trace!("{}: message {serial} is {:?}", self.seat, conclusion.outcome);
                model.concluded(serial, conclusion.outcome);
            }
            Event::Connected { .. } => {
                let node = self.brokers[usize::from(handle.status().broker)].port.into();
                let last = self.last_node.replace(node).unwrap_or(node);
                Kind::Failover.add(last == node ^ 1);
                Kind::MoveToAnotherBroker.add(last / 2 != node / 2);
                self.seat.site = node / 2;
            }
            Event::Disconnected { fault, reason, .. } => {
                trace!("{}: {event:?}", self.seat);
                model.disconnected(self.seat, fault, reason);
            }
            Event::Finished { .. } if self.is_calm => handle.connect(),
            Event::Skipped(skipped) => panic!("{skipped:?}"),
            _ => {}
        }
    }
}
