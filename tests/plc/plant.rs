//! A PLC that scans its blocks every 10 ms of virtual time, with a scripted broker for each
//! connection. Its clock starts just before the wrap.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;
use std::task::Poll;

use rungmq::link::{Endpoint, LinkError, Stage, Transport};
pub use rungmq::plc::ErrorId;
use rungmq::plc::{Host, Login, Plc, PlcLimits, Session, Settings, SparkplugLimits};

pub use crate::instance::{CAPACITY, Instance, Level, Ms};
pub use crate::rig::{
    AtLeastOnce, AtMostOnce, ExactlyOnce, Letter, MockBroker, Properties, Reply, Sent, Version,
};

pub const SCAN_MS: u32 = 10;
pub const EPOCH_MS: u64 = 1_800_000_000_000;
pub const LIMITS: PlcLimits = PlcLimits {
    queue_bytes: 8192,
    topic_bytes: 8192,
    connections: 2,
    blocks: 100,
    text_bytes: 512,
    buffers: 2,
    buffer_bytes: 1000,
    queue_slots: 64,
};

const SPARKPLUG: SparkplugLimits = SparkplugLimits { bytes: 16_384, birth_bytes: 6000, items: 200 };

#[derive(Clone)]
pub struct Link(Rc<RefCell<MockBroker>>);

impl Transport for Link {
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        self.0.borrow_mut().open(endpoint)
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        self.0.borrow_mut().poll_open()
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.0.borrow_mut().read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.0.borrow_mut().write(bytes)
    }

    fn close(&mut self) {
        self.0.borrow_mut().close();
    }
}

/// It knows one profile, `plant`.
pub struct MockHost(Link, PlcLimits, Rc<Cell<u64>>);

impl Host<'static> for MockHost {
    type Link = Link;

    fn open(&mut self, settings: &Settings<'_>) -> Poll<Result<Session<'static, Link>, ErrorId>> {
        let login = match settings.profile {
            b"" => Login { client_id: "plc-1", ..Login::default() },
            b"plant" => Login { host: "of-profile", user_name: Some("plc"), ..Login::default() },
            _ => return Poll::Ready(Err(ErrorId::ProfileMissing)),
        };
        let block = |size| Box::leak(Box::new_uninit_slice(size));
        let memory = block(Session::<Link>::memory_size(&self.1));
        let mut session = Session::new(memory, &self.1, settings, &login, self.0.clone())?;
        match &settings.application {
            Some(it) if it.is_host => {
                session.add_host(block(SPARKPLUG.host_size()), &SPARKPLUG, it)
            }
            Some(it) => session.add_node(block(SPARKPLUG.node_size()), &SPARKPLUG, it),
            None => {}
        }
        Poll::Ready(Ok(session))
    }

    fn utc_ms(&self) -> u64 {
        self.2.get() + self.0.0.borrow().now
    }

    fn close(&mut self, session: Session<'static, Link>) {
        session.into_transport();
    }

    fn microseconds(&self) -> u32 {
        // Each write to the broker takes one.
        self.0.0.borrow().writes as u32
    }
}

pub type Block = Rc<Instance>;

pub struct Plant {
    pub plc: Plc<'static, MockHost>,
    links: Vec<Link>,
    /// What each scan calls, in order.
    pub program: Vec<Block>,
    pub now_ms: u32,
    /// The time of day at which the PLC started.
    pub epoch_ms: Rc<Cell<u64>>,
}

impl Plant {
    pub fn with(limits: PlcLimits, seed: u16) -> Self {
        let links: Vec<_> = (0..limits.connections)
            .map(|_| Link(Rc::new(RefCell::new(MockBroker::new()))))
            .collect();
        let memory = Box::leak(Box::new_uninit_slice(Plc::<MockHost>::memory_size(&limits)));
        let epoch_ms = Rc::new(Cell::new(EPOCH_MS));
        let host =
            |number| Some(MockHost(links[usize::from(number)].clone(), limits, epoch_ms.clone()));
        let plc = Plc::new(memory, &limits, seed, host).unwrap();
        Self { plc, links, program: vec![], now_ms: 0_u32.wrapping_sub(1000), epoch_ms }
    }

    pub fn empty() -> Self {
        Self::with(LIMITS, 1)
    }

    /// With an MQTT_CLIENT on its first rung, which has connected.
    pub fn connected() -> Self {
        let mut plant = Self::empty();
        plant.connect(0);
        plant
    }

    pub fn client(&self) -> Block {
        self.program[0].clone()
    }

    pub fn add_client(&mut self, number: i32) -> Block {
        let client = self.add("MQTT_CLIENT");
        client.set("ENABLE", true).set("HOST", "broker").set("CLIENT", number);
        client
    }

    pub fn connect(&mut self, number: i32) -> Block {
        let client = self.add_client(number);
        self.scan_until(|| client.is("CONNECTED"));
        client
    }

    pub fn add(&mut self, name: &str) -> Block {
        self.program.push(Rc::new(Instance::new(name)));
        self.program.last().unwrap().clone()
    }

    /// Adds a block that is enabled for a topic or a filter.
    pub fn enable(&mut self, name: &str, topic: &str) -> Block {
        let block = self.add(name);
        let is_filter = matches!(name, "MQTT_MESSAGE" | "MQTT_RESPOND");
        block.set("ENABLE", true).set(if is_filter { "FILTER" } else { "TOPIC" }, topic);
        block
    }

    /// Adds a block whose EXECUTE rises in the next scan.
    pub fn execute(&mut self, name: &str, topic: &str, payload: impl Into<Level>) -> Block {
        let block = self.add(name);
        block.set("EXECUTE", true).set("TOPIC", topic).set("PAYLOAD", payload);
        block
    }

    pub fn stop_calling(&mut self, block: &Block) {
        self.program.retain(|it| !Rc::ptr_eq(it, block));
    }

    pub fn call(&self, block: &Instance) {
        let wires = block.wires();
        if !self.plc.call_sparkplug(block.signature, &wires, self.now_ms) {
            self.plc.call(block.signature, &wires, self.now_ms);
        }
        block.check_exclusion();
    }

    pub fn scan(&mut self) {
        self.now_ms = self.now_ms.wrapping_add(SCAN_MS);
        self.links.iter().for_each(|link| link.0.borrow_mut().now += u64::from(SCAN_MS));
        self.program.iter().for_each(|block| self.call(block));
    }

    pub fn run(&mut self, ms: u32) {
        (0..ms / SCAN_MS).for_each(|_| self.scan());
    }

    /// Long enough for an order to be carried out and reported.
    pub fn settle(&mut self) {
        self.run(6 * SCAN_MS);
    }

    #[track_caller]
    pub fn scan_until(&mut self, is_done: impl Fn() -> bool) {
        for _ in 0..20_000 {
            self.scan();
            if is_done() {
                return;
            }
        }
        panic!("it never came about");
    }

    pub fn broker_of(&self, number: usize) -> RefMut<'_, MockBroker> {
        self.links[number].0.borrow_mut()
    }

    pub fn broker(&self) -> RefMut<'_, MockBroker> {
        self.broker_of(0)
    }

    /// Has the broker send a message, which the next scan reads.
    pub fn live(&self, topic: &str, payload: impl AsRef<[u8]>) {
        self.broker().deliver(&Letter::new(topic, payload, AtMostOnce, 0));
    }

    pub fn retained(&self, topic: &str, payload: &str) {
        self.broker()
            .deliver(&Letter { retain: true, ..Letter::new(topic, payload, AtMostOnce, 0) });
    }

    /// The topic and text of each message that the broker has taken since this was last asked.
    pub fn published(&self) -> Vec<String> {
        self.broker().delivered.drain(..).map(|it| format!("{} {}", it.topic, it.text())).collect()
    }

    pub fn take_broker_down(&mut self) {
        self.broker().opening = Err(LinkError::Refused);
        self.broker().reset_link();
        self.settle();
    }

    pub fn bring_broker_up(&mut self) {
        let client = self.client();
        self.broker().opening = Ok(Stage::Open);
        self.scan_until(|| client.is("CONNECTED"));
        self.settle();
    }
}

pub const NOTHING: [&str; 0] = [];
