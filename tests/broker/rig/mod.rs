//! A broker of either kind in virtual time, with scripted clients.
//!
//! The rig polls only as a program that sleeps would: after a link has moved, and when the last
//! poll said to. So a wake-up that is missed shows as a stall, and one too many as a spin.

mod hello;
mod house;
mod net;
#[allow(dead_code, reason = "the client's tests use the rest")]
#[path = "../../client/rig/packet.rs"]
mod packet;
mod peer;
#[cfg(feature = "std")]
mod server;

use std::cell::{RefCell, RefMut};
use std::mem::MaybeUninit;
use std::rc::Rc;

pub use hello::Hello;
pub use packet::*;
pub use peer::Peer;
pub use rungmq::broker::{Broker, Counters, Error, Limits, Message, Settings, Status, Verdict};
use rungmq::engine::Wait;
pub use rungmq::protocol::PropertyId::*;
pub use rungmq::protocol::properties::Entry;
pub use rungmq::protocol::{Properties, QoS, ReasonCode, Version};

pub use self::house::House;
pub use self::net::Net;

pub const Q0: QoS = QoS::AtMostOnce;
pub const Q1: QoS = QoS::AtLeastOnce;
pub const Q2: QoS = QoS::ExactlyOnce;

pub const LIMITS: Limits = Limits {
    clients: 6,
    spare_links: 2,
    kept_sessions: 6,
    name_bytes: 1024,
    will_bytes: 512,
    packet_bytes: 1024,
    send_bytes: 128,
    reply_bytes: 64,
    subscriptions: 32,
    levels: 128,
    level_bytes: 1024,
    messages: 64,
    message_bytes: 8192,
    deliveries: 128,
    queue_messages: 16,
    queue_bytes: 4096,
    crowded_messages: 8,
    crowded_bytes: 2048,
    retained: 64,
    retained_bytes: 4096,
    alias_bytes: 256,
    aliases: 2,
    receive_maximum: 8,
    send_maximum: 8,
    budget: 32,
    ..Limits::DEFAULT
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Carved,
    #[cfg(feature = "std")]
    Grown,
}

pub const KINDS: &[Kind] = &[
    Kind::Carved,
    #[cfg(feature = "std")]
    Kind::Grown,
];

pub enum Core {
    Carved(Box<Broker<'static, Net>>),
    #[cfg(feature = "std")]
    Grown(Box<server::Server>),
}

pub struct World {
    pub core: Core,
    pub house: House,
    net: Net,
    now: u32,
}

/// Calls on the [`Host`](rungmq::broker::Host) of either kind of broker, which then settles.
macro_rules! host {
    ($rig:expr, |$host:pat_param| $calls:expr) => {{
        let result = match &mut *$rig.world() {
            World { core: Core::Carved(broker), house, .. } => {
                let $host = &mut broker.host(house);
                $calls
            }
            #[cfg(feature = "std")]
            World { core: Core::Grown(server), house, .. } => {
                let $host = &mut server.hub.host(house);
                $calls
            }
        };
        $rig.settle();
        result
    }};
}

pub(crate) use host;

#[derive(Clone)]
pub struct Rig {
    world: Rc<RefCell<World>>,
    kind: Kind,
    /// That of its clients, unless they say otherwise.
    pub version: Version,
}

/// Tells a story with each kind of broker and each version.
pub fn story(tell: fn(&Rig)) {
    story_in(Version::V311, tell);
    story_in(Version::V5, tell);
}

pub fn story_v5(tell: fn(&Rig)) {
    story_in(Version::V5, tell);
}

pub fn story_in(version: Version, tell: fn(&Rig)) {
    for &kind in KINDS {
        println!("{kind:?}, {version:?}");
        let rig = Rig::new(kind, version);
        tell(&rig);
        rig.clear_out();
    }
}

impl World {
    fn new(kind: Kind, limits: &Limits, settings: &Settings) -> Self {
        let net = Net::default();
        let core = match kind {
            Kind::Carved => {
                let block = vec![MaybeUninit::new(0xA5); limits.memory_size() + 1].leak();
                let broker = Broker::new(&mut block[1..], limits, settings, net.clone());
                Core::Carved(Box::new(broker.unwrap()))
            }
            #[cfg(feature = "std")]
            Kind::Grown => Core::Grown(server::Server::new(limits, settings, net.clone()).into()),
        };
        Self { core, house: House::default(), net, now: u32::MAX - 700 }
    }
}

impl Rig {
    pub fn new(kind: Kind, version: Version) -> Self {
        let world = World::new(kind, &LIMITS, &Settings::DEFAULT);
        Self { world: Rc::new(RefCell::new(world)), kind, version }
    }

    /// Starts again with other limits.
    pub fn limit(&self, limits: Limits) {
        self.configure(limits, Settings::DEFAULT);
    }

    pub fn configure(&self, limits: Limits, settings: Settings) {
        *self.world() = World::new(self.kind, &limits, &settings);
    }

    pub fn world(&self) -> RefMut<'_, World> {
        self.world.borrow_mut()
    }

    pub fn house(&self) -> RefMut<'_, House> {
        RefMut::map(self.world(), |world| &mut world.house)
    }

    /// The one of two things that goes with the clients' version.
    pub fn by_version<T>(&self, v311: T, v5: T) -> T {
        if self.version == Version::V5 { v5 } else { v311 }
    }

    pub fn poll(&self) -> Wait {
        let World { core, house, now, .. } = &mut *self.world();
        match core {
            Core::Carved(broker) => broker.poll(*now, house),
            #[cfg(feature = "std")]
            Core::Grown(server) => server.poll(*now, house),
        }
    }

    /// Polls until the broker would sleep, and says for how long.
    pub fn settle(&self) -> Wait {
        for _ in 0..100_000 {
            let before = self.world().net.activity();
            let wait = self.poll();
            if !wait.has_more() && self.world().net.activity() == before {
                return wait;
            }
        }
        panic!("the broker spins");
    }

    pub fn advance(&self, mut milliseconds: u32) {
        while milliseconds > 0 {
            let step = self.settle().0.min(milliseconds);
            self.jump(step);
            milliseconds -= step;
        }
        self.settle();
    }

    /// Moves the clock while the broker is not polled.
    pub fn jump(&self, milliseconds: u32) {
        let mut world = self.world();
        world.now = world.now.wrapping_add(milliseconds);
    }

    pub fn status(&self) -> Status {
        match &self.world().core {
            Core::Carved(broker) => broker.status(),
            #[cfg(feature = "std")]
            Core::Grown(server) => server.hub.status(),
        }
    }

    pub fn counters(&self) -> Counters {
        self.status().counters
    }

    #[track_caller]
    pub fn was_told(&self, event: &str) {
        let events = &self.house().events;
        assert!(events.iter().any(|told| told == event), "no {event:?} in {events:#?}");
    }

    pub fn try_publish(&self, message: Message<'_>) -> Result<(), Error> {
        host!(self, |host| host.publish(&message))
    }

    /// Publishes as the program.
    #[track_caller]
    pub fn publish(&self, topic: &str, payload: &str, qos: QoS) {
        self.try_publish(message(topic, payload, qos)).unwrap();
    }

    #[track_caller]
    pub fn retain(&self, topic: &str, payload: &str, qos: QoS) {
        self.try_publish(message(topic, payload, qos).retained()).unwrap();
    }

    /// Takes the program's messages.
    pub fn mail(&self) -> Vec<String> {
        let (mut all, mut buffer) = (vec![], [0; 1024]);
        for _ in 0..10_000 {
            if !host!(self, |host| host.has_messages()) {
                return all;
            }
            let next = host!(self, |host| host.next_message(&mut buffer)).unwrap();
            all.extend(next.map(|Message { topic, payload, qos, retain, properties }| {
                let letter = Letter::new(topic.as_str(), payload, qos, 0);
                peer::describe(&Letter { retain, ..letter }.with(properties))
            }));
        }
        panic!("the program's messages never end");
    }

    /// Ends every link and session. Then the broker must hold only what is retained.
    pub fn clear_out(&self) {
        self.world().net.0.borrow_mut().all.iter_mut().for_each(|pipe| pipe.is_cut = true);
        self.advance(11_000);
        let names: Vec<String> = host!(self, |host| host
            .sessions()
            .map(|it| it.who.client_id.as_str().into())
            .collect());
        for name in names {
            host!(self, |host| host.end_session(&name)).unwrap();
        }
        self.mail();
        let it = self.status();
        assert_eq!([it.clients, it.sessions, it.full_sessions, it.waiting], [0; 4], "{it:#?}");
        let awaiting = [it.awaiting_puback, it.awaiting_pubrec, it.awaiting_pubcomp];
        assert_eq!((awaiting, it.awaiting_pubrel, it.messages), ([0; 3], 0, it.retained));
        assert!(self.world().net.0.borrow().all.iter().all(|pipe| pipe.is_closed));
    }
}

pub fn message<'a>(topic: &'a str, payload: &'a str, qos: QoS) -> Message<'a> {
    Message::new(topic, payload.as_bytes(), qos).unwrap()
}

/// The texts of the numbers in a range.
pub fn numbers(range: std::ops::Range<usize>) -> Vec<String> {
    range.map(|number| number.to_string()).collect()
}
