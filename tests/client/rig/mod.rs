//! A client and a scripted broker, in virtual time that starts just before the clock wraps.
//!
//! While time passes, the rig polls only when the last poll asked for it or the link is ready. So
//! every story also shows that the returned wait is never too long, and never 0 for ever.

mod broker;
mod packet;
mod told;

use std::mem::MaybeUninit;
use std::ops::{ControlFlow, Deref, DerefMut};

pub use broker::{MockBroker, Reply};
pub use packet::*;
pub use rungmq::QoS::{AtLeastOnce, AtMostOnce, ExactlyOnce};
pub use rungmq::protocol::properties::Entry;
pub use rungmq::protocol::{PropertyId, Version};
pub use rungmq::*;
pub use told::Told;

pub const EACH_QOS: [QoS; 3] = [AtMostOnce, AtLeastOnce, ExactlyOnce];

/// All that is chosen before a client is made.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub limits: Limits,
    pub config: Config<'a>,
    pub start_ms: u32,
    /// The properties of the broker's CONNACK.
    pub stated: Properties<'static>,
    /// Breaks each poll off at every event, as a C program without a callback does.
    pub pulls: bool,
}

impl Setup<'_> {
    pub fn of(protocol: Protocol) -> Self {
        let brokers = const { &[Address::new("broker", 0)] };
        Self {
            limits: Limits::DEFAULT,
            config: Config { client_id: "plc-1", ..Config::new(protocol, brokers) },
            start_ms: 0_u32.wrapping_sub(5000),
            stated: Properties::NONE,
            pulls: false,
        }
    }

    pub fn v311() -> Self {
        Self::of(Protocol::V311)
    }

    pub fn v5() -> Self {
        Self::of(Protocol::V5)
    }

    /// One for each version.
    pub fn each() -> [Self; 2] {
        [Self::v311(), Self::v5()]
    }

    pub fn persistent(mut self) -> Self {
        self.config.clean_start = false;
        self
    }

    pub fn stating(self, id: PropertyId, value: u32) -> Self {
        Self { stated: number(id, value), ..self }
    }

    pub fn build(&self) -> Result<Rig, SetupError> {
        self.build_with(|broker| {
            Client::new(memory(&self.limits), &self.limits, &self.config, broker)
        })
    }

    pub fn build_with<P>(
        &self,
        make: impl FnOnce(MockBroker) -> Result<P, SetupError>,
    ) -> Result<Rig<P>, SetupError> {
        let mut broker = MockBroker::new();
        broker.stated = self.stated;
        Ok(Rig {
            program: make(broker)?,
            start_ms: self.start_ms,
            pulls: self.pulls,
            told: vec![],
            handler: Box::new(|_, _| {}),
        })
    }

    pub fn idle(&self) -> Rig {
        self.build().unwrap()
    }

    pub fn connected(&self) -> Rig {
        let mut rig = self.idle();
        rig.go_online();
        rig.told.clear();
        rig
    }
}

pub fn memory(limits: &Limits) -> &'static mut [MaybeUninit<u8>] {
    Box::leak(Box::new_uninit_slice(limits.memory_size()))
}

/// Bytes in which a shift, a gap or a repeat shows.
pub fn pattern(range: std::ops::Range<usize>) -> Vec<u8> {
    range.map(|at| (at % 251) as u8).collect()
}

type Handler = Box<dyn FnMut(Event<'_>, &mut Handle<'static>)>;

pub type MockClient = Client<'static, MockBroker>;

/// What the rig polls: a client, or something built on one.
pub trait Program {
    fn client(&self) -> &MockClient;
    fn client_mut(&mut self) -> &mut MockClient;
    fn scan(
        &mut self,
        now_ms: u32,
        on_event: impl FnMut(Event<'_>, &mut Handle<'static>) -> ControlFlow<()>,
    ) -> Wait;
}

impl Program for MockClient {
    fn client(&self) -> &MockClient {
        self
    }

    fn client_mut(&mut self) -> &mut MockClient {
        self
    }

    fn scan(
        &mut self,
        now_ms: u32,
        on_event: impl FnMut(Event<'_>, &mut Handle<'static>) -> ControlFlow<()>,
    ) -> Wait {
        self.poll_until(now_ms, on_event)
    }
}

pub struct Rig<P = MockClient> {
    pub program: P,
    start_ms: u32,
    pulls: bool,
    /// Each event, with its time.
    pub told: Vec<(u64, Told)>,
    handler: Handler,
}

impl<P: Program> Rig<P> {
    pub fn broker(&mut self) -> &mut MockBroker {
        self.program.client_mut().transport_mut()
    }

    pub fn now(&self) -> u64 {
        self.program.client().transport().now
    }

    /// What the program's clock reads.
    pub fn now_ms(&self) -> u32 {
        self.start_ms.wrapping_add(self.now() as u32)
    }

    pub fn on_event(&mut self, handler: impl FnMut(Event<'_>, &mut Handle<'static>) + 'static) {
        self.handler = Box::new(handler);
    }

    /// Answers every request for a streamed payload with [`pattern`].
    pub fn supply_pattern(&mut self) {
        self.on_event(|event, handle| {
            if let Event::PayloadWanted { offset, len, .. } = event {
                handle.supply(&pattern(offset as usize..offset as usize + len)).unwrap();
            }
        });
    }

    pub fn poll(&mut self) -> Wait {
        let now = self.now();
        self.broker().is_ready = false;
        loop {
            let mut flow = ControlFlow::Continue(());
            let wait = self.program.scan(self.now_ms(), |event, handle| {
                (self.handler)(event, handle);
                self.told.push((now, event.into()));
                flow = if self.pulls { ControlFlow::Break(()) } else { flow };
                flow
            });
            if flow.is_continue() {
                return wait;
            }
        }
    }

    /// Polls until there is nothing to do but wait.
    pub fn settle(&mut self) -> Wait {
        for _ in 0..200_000 {
            let wait = self.poll();
            if !wait.has_more() && !self.broker().is_ready {
                return wait;
            }
        }
        panic!("the client never comes to rest: {:?}", self.status());
    }

    /// Moves the clock without a poll.
    pub fn sleep(&mut self, milliseconds: u64) {
        self.broker().now += milliseconds;
    }

    pub fn advance(&mut self, milliseconds: u64) {
        let end = self.now() + milliseconds;
        loop {
            let wait = self.settle();
            if self.now() == end {
                return;
            }
            self.sleep(u64::from(wait.0).min(end - self.now()));
        }
    }

    pub fn advance_seconds(&mut self, seconds: u64) {
        self.advance(seconds * 1000);
    }

    pub fn advance_until(&mut self, is_there: impl Fn(&Status) -> bool) {
        for _ in 0..1000 {
            let wait = self.settle();
            if is_there(&self.status()) {
                return;
            }
            self.sleep(wait.0.into());
        }
        panic!("the client never got there: {:?}", self.status());
    }

    pub fn go_online(&mut self) {
        self.connect();
        self.advance_until(|status| status.connected);
    }

    pub fn cut_link(&mut self) {
        self.broker().reset_link();
        self.settle();
    }

    pub fn cut_and_reconnect(&mut self) {
        self.cut_link();
        self.go_online();
    }

    /// Publishes as a series.
    pub fn send(&mut self, topic: &str, payload: impl AsRef<[u8]>, qos: QoS) -> Ticket {
        self.publish_series(Publication::new(topic, payload.as_ref(), qos)).unwrap()
    }

    /// Lets the client handle these bytes from the broker.
    pub fn hear(&mut self, bytes: &[u8]) {
        self.broker().send(bytes);
        self.settle();
    }

    pub fn receive(&mut self, letter: &Letter) {
        self.broker().deliver(letter);
        self.settle();
    }

    pub fn pick<T>(&self, pick: impl Fn(u64, &Told) -> Option<T>) -> Vec<T> {
        self.told.iter().filter_map(|(at, told)| pick(*at, told)).collect()
    }

    pub fn events(&self) -> Vec<Told> {
        self.pick(|_, told| Some(told.clone()))
    }

    pub fn conclusions(&self) -> Vec<(Ticket, Outcome)> {
        self.pick(|_, told| match *told {
            Told::Concluded(ticket, outcome, _) => Some((ticket, outcome)),
            _ => None,
        })
    }

    pub fn outcomes(&self) -> Vec<Outcome> {
        self.conclusions().into_iter().map(|(_, outcome)| outcome).collect()
    }

    pub fn messages(&self) -> Vec<Letter> {
        self.pick(|_, told| if let Told::Message(it) = told { Some(it.clone()) } else { None })
    }

    pub fn message_texts(&self) -> Vec<String> {
        self.messages().iter().map(Letter::text).collect()
    }

    /// When and why each link ended.
    pub fn endings(&self) -> Vec<(u64, Fault)> {
        self.pick(
            |at, told| if let Told::Disconnected(it, _) = told { Some((at, *it)) } else { None },
        )
    }

    pub fn faults(&self) -> Vec<Fault> {
        self.endings().into_iter().map(|(_, fault)| fault).collect()
    }

    pub fn standing(&self, id: SubscriptionId) -> SubscriptionStatus {
        self.subscription(id).unwrap().status
    }
}

impl<P: Program> Deref for Rig<P> {
    type Target = Handle<'static>;

    fn deref(&self) -> &Self::Target {
        self.program.client()
    }
}

impl<P: Program> DerefMut for Rig<P> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.program.client_mut()
    }
}
