//! A program with a host application, for the rig to scan.

use std::ops::ControlFlow;

pub use crate::said::*;

pub struct Scada {
    pub client: MockClient,
    pub host: Host<'static>,
    /// Each notice but those of values.
    pub log: Vec<String>,
    /// The name, time and value of each, and whether it was historical.
    pub values: Vec<(String, u64, String, bool)>,
}

impl Program for Scada {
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
        let Self { client, host, log, values } = self;
        let wait = client.poll_until(now_ms, |event, client| {
            host.take_with(&event, client, now_ms, |notice| match notice {
                Notice::Online(it) => log.push(format!("{} online", it.name())),
                Notice::Offline(it) => log.push(format!("{} offline", it.name())),
                Notice::Gap(it) => log.push(format!("{} gap", it.name())),
                Notice::Refused(_, flaw) => log.push(format!("{flaw:?}")),
                Notice::Value(it, metric) => {
                    let (at, value) = (metric.timestamp_ms.unwrap(), metric.datum.value());
                    values.push((it.name().into(), at, format!("{value:?}"), metric.is_historical));
                }
                other => panic!("the program does not know {other:?}"),
            });
            on_event(event, client)
        });
        wait.min(host.poll(client, now_ms))
    }
}

impl Scada {
    pub fn build(
        setup: Setup<'_>,
        limits: &HostLimits,
        config: &HostConfig<'_>,
    ) -> Result<Rig<Self>, SetupError> {
        setup.build_with(|broker| {
            let mut client =
                Client::new(memory(&setup.limits), &setup.limits, &setup.config, broker)?;
            let host = Host::new(block(Host::memory_size(limits)), limits, config, &mut client)?;
            Ok(Self { client, host, log: vec![], values: vec![] })
        })
    }

    pub fn idle(setup: Setup<'_>, limits: &HostLimits) -> Rig<Self> {
        let mut rig = Self::build(setup, limits, &HostConfig::new("scada")).unwrap();
        rig.program.host.set_time(EPOCH, setup.start_ms).unwrap();
        rig
    }

    pub fn online() -> Rig<Self> {
        let mut rig = Self::idle(Setup::v5(), &HostLimits::DEFAULT);
        rig.go_online();
        rig
    }

    /// Online, and with the births of a node that has a level, and a pump that has a speed.
    pub fn watching() -> Rig<Self> {
        let mut rig = Self::online();
        rig.give_births();
        assert_eq!(rig.log(), ["plc online", "pump online"]);
        rig
    }
}

impl Rig<Scada> {
    pub fn host(&mut self) -> &mut Host<'static> {
        &mut self.program.host
    }

    pub fn tell(&mut self, topic: &str, seq: u8, metrics: &[Metric<'_>]) {
        self.live(&format!("spBv1.0/plant/{topic}"), payload(Some(seq), metrics));
    }

    pub fn give_births(&mut self) {
        self.tell("NBIRTH/plc", 0, &[Metric::new("bdSeq", 3_i64), aliased("Level", 1, 71.5_f32)]);
        self.tell("DBIRTH/plc/pump", 1, &[aliased("Speed", 2, 900_i16), Metric::new("Tag", "P1")]);
    }

    pub fn give_death(&mut self, bd_seq: u64) {
        self.live("spBv1.0/plant/NDEATH/plc", payload(None, &[Metric::new("bdSeq", bd_seq)]));
    }

    pub fn item(&self, device: &str, name: &str) -> Item<'_> {
        self.program.host.find(["plant", "plc", device], name).unwrap()
    }

    pub fn log(&mut self) -> Vec<String> {
        std::mem::take(&mut self.program.log)
    }

    pub fn write(&mut self, id: ItemId, datum: Datum<'_>) -> Result<Ticket, Error> {
        let now_ms = self.now_ms();
        self.program.host.write(&mut self.program.client, id, datum, now_ms)
    }

    /// When each request for a rebirth was made, since this was last asked.
    pub fn requests(&mut self) -> Vec<u64> {
        let check = |it: Said| {
            assert_eq!(
                (&*it.topic, it.seq, it.qos, it.retain),
                ("NCMD/plc", None, AtMostOnce, false)
            );
            let request = Metric {
                timestamp_ms: it.timestamp_ms,
                ..Metric::new("Node Control/Rebirth", true)
            };
            assert_eq!(it.metrics, [request]);
            it.timestamp_ms.unwrap() - EPOCH
        };
        self.said().into_iter().map(check).collect()
    }
}
