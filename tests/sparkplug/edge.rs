//! A program with an edge node, for the rig to scan.

use std::ops::ControlFlow;

use rungmq::app::spool::{Spool, SpoolConfig};

use crate::flash::Flash;
pub use crate::said::*;

pub const CONFIG: NodeConfig<'static> = NodeConfig::new("plant", "plc");
pub const STATE: &str = "spBv1.0/STATE/scada";

pub struct Edge {
    pub client: MockClient,
    pub node: Node<'static>,
    pub store: Option<Store>,
    pub commands: Vec<(MetricId, String)>,
}

pub struct Store {
    pub history: History,
    pub spool: Spool<'static>,
    pub flash: Flash,
}

impl Store {
    pub fn new(flash: Flash, config: &HistoryConfig) -> Self {
        let memory = block(Spool::memory_size(&SpoolConfig::DEFAULT));
        let spool = Spool::new(memory, &SpoolConfig::DEFAULT).unwrap();
        Self { history: History::new(config), spool, flash }
    }
}

impl Program for Edge {
    fn client(&self) -> &MockClient {
        &self.client
    }

    fn client_mut(&mut self) -> &mut MockClient {
        &mut self.client
    }

    fn scan(
        &mut self,
        now_ms: u32,
        mut on_event: impl FnMut(Event<'_>, &mut Handle<'static>) -> ControlFlow<()>,
    ) -> Wait {
        let Self { client, node, store, commands } = self;
        let wait = client.poll_until(now_ms, |event, client| {
            let note = |id, datum: Datum<'_>| commands.push((id, format!("{:?}", datum.value())));
            node.take_with(&event, client, now_ms, note);
            on_event(event, client)
        });
        let Some(Store { history, spool, flash }) = store else {
            return wait.min(node.poll(client, now_ms));
        };
        wait.min(history.poll(node, spool, client, now_ms)).min(spool.service(flash, now_ms))
    }
}

impl Edge {
    pub fn build(
        setup: Setup<'_>,
        limits: &NodeLimits,
        config: &NodeConfig<'_>,
    ) -> Result<Rig<Self>, SetupError> {
        setup.build_with(|broker| {
            let mut client =
                Client::new(memory(&setup.limits), &setup.limits, &setup.config, broker)?;
            let node = Node::new(block(Node::memory_size(limits)), limits, config, &mut client)?;
            Ok(Self { client, node, store: None, commands: vec![] })
        })
    }

    /// With its clock set, and no metrics.
    pub fn with(setup: Setup<'_>, config: &NodeConfig<'_>) -> Rig<Self> {
        let mut rig = Self::build(setup, &NodeLimits::DEFAULT, config).unwrap();
        rig.set_time(EPOCH);
        rig
    }

    pub fn idle() -> Rig<Self> {
        Self::with(Setup::v5(), &CONFIG)
    }
}

/// The metrics of the usual node: a level of its own, and a pump's speed, which hosts may write.
pub struct Tank {
    pub level: MetricId,
    pub pump: DeviceId,
    pub speed: MetricId,
}

impl Rig<Edge> {
    pub fn node(&mut self) -> &mut Node<'static> {
        &mut self.program.node
    }

    pub fn set_time(&mut self, utc_ms: u64) {
        let now_ms = self.now_ms();
        self.node().set_time(utc_ms, now_ms).unwrap();
    }

    pub fn phase(&mut self) -> NodePhase {
        self.settle();
        self.node().status().phase
    }

    pub fn add(&mut self, definition: Definition<'_>) -> MetricId {
        self.node().add(&definition).unwrap()
    }

    pub fn set<'v>(&mut self, id: MetricId, datum: impl Into<Datum<'v>>) {
        self.node().set(id, datum).unwrap();
    }

    pub fn add_tank(&mut self) -> Tank {
        let level = self.add(Definition::new("Level", DataType::Float).in_unit("cm"));
        let pump = self.node().add_device("pump").unwrap();
        let speed = self.add(Definition::new("Speed", DataType::Int16).of(pump).writable());
        self.set(level, 71.5_f32);
        self.set(speed, 900_i16);
        Tank { level, pump, speed }
    }

    /// Adds the usual metrics, connects, and forgets the births.
    pub fn born(&mut self) -> Tank {
        let tank = self.add_tank();
        self.go_online();
        assert_eq!(topics(&self.said()), ["NBIRTH/plc", "DBIRTH/plc/pump"]);
        tank
    }

    pub fn follow(&mut self, host: PrimaryHost<'_>) {
        self.program.node.follow(&mut self.program.client, &host).unwrap();
    }

    pub fn order(&mut self, to: &str, metrics: &[Metric<'_>]) {
        self.live(&format!("spBv1.0/plant/{to}"), payload(None, metrics));
    }

    pub fn ask_for_rebirth(&mut self) {
        self.order("NCMD/plc", &[Metric::new("Node Control/Rebirth", true)]);
    }

    pub fn commanded(&mut self, id: MetricId) -> Option<Value<'_>> {
        let now_ms = self.now_ms();
        self.node().command(id, now_ms).unwrap().0.and_then(|it| it.value())
    }

    pub fn finish_node(&mut self, timeout_ms: u32) {
        let now_ms = self.now_ms();
        self.node().finish(timeout_ms, now_ms);
    }

    pub fn wills(&mut self) -> Vec<Said> {
        let wills = self.broker().connects().into_iter().map(|connect| connect.will.unwrap());
        wills.map(|it| Said::new(it.topic.as_str(), it.payload, it.qos, it.retain)).collect()
    }

    /// How many messages the node has refused, and why it refused the last.
    pub fn refusals(&mut self) -> (u32, Option<Flaw>) {
        let status = self.node().status();
        (status.refused, Flaw::from_number(status.flaw.into()))
    }
}
