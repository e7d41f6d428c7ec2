//! A client, a forwarder and a spool on flash, with a scripted broker.
//!
//! The rig polls only when the returned waits ask for it, so every story also checks those.

use std::mem::MaybeUninit;
use std::ops::{ControlFlow, Range};

use rungmq::app::spool::{Forwarder, ForwarderConfig, ForwarderStatus, Serial, Spool, SpoolConfig};
use rungmq::bridge::Obstacle;
use rungmq::link::{LinkError, Stage};

use crate::client::*;
use crate::flash::Flash;
use crate::rig::spool;

pub struct Site {
    client: MockClient,
    pub forwarder: Forwarder<'static>,
    pub spool: Spool<'static>,
    pub flash: Flash,
    /// The payload of each message that could not be delivered, why, and whether it was kept.
    pub undelivered: Vec<(String, Obstacle, bool)>,
}

impl Program for Site {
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
        let Self { client, forwarder, spool, flash, undelivered } = self;
        let link = client.poll_until(now_ms, |event, client| {
            forwarder.take(&event, client);
            on_event(event, client)
        });
        let drain = forwarder.poll(spool, client, now_ms);
        if let Some(it) = forwarder.undelivered() {
            let Payload::Bytes(payload) = it.publication.payload else { unreachable!() };
            undelivered.push((String::from_utf8_lossy(payload).into(), it.obstacle, it.is_kept));
        }
        link.min(drain).min(spool.service(flash, now_ms))
    }
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub setup: Setup<'static>,
    pub spool: SpoolConfig,
    pub forwarder: ForwarderConfig,
}

impl Plan {
    pub fn of(setup: Setup<'static>) -> Self {
        Self { setup, spool: SpoolConfig::DEFAULT, forwarder: ForwarderConfig::DEFAULT }
    }

    /// A site that has opened its spool, and has not connected.
    pub fn on(&self, mut flash: Flash) -> Rig<Site> {
        let (Setup { limits, config, .. }, spool) = (&self.setup, spool(&self.spool));
        let size = Forwarder::memory_size(&self.forwarder, self.spool.frame_bytes);
        let block = vec![MaybeUninit::uninit(); size].leak();
        let forwarder = Forwarder::new(block, &self.forwarder, &spool).unwrap();
        flash.power_on();
        let site = |broker| {
            let client = Client::new(memory(limits), limits, config, broker)?;
            Ok(Site { client, forwarder, spool, flash, undelivered: vec![] })
        };
        let mut rig = self.setup.build_with(site).unwrap();
        rig.settle();
        rig
    }

    pub fn offline(&self) -> Rig<Site> {
        self.on(Flash::new(32, 4096, 4))
    }

    pub fn online(&self) -> Rig<Site> {
        let mut rig = self.offline();
        rig.go_online();
        rig
    }

    /// The same site after a power cut.
    pub fn after_reset(&self, old: &Rig<Site>) -> Rig<Site> {
        self.on(old.program.flash.clone())
    }
}

impl Rig<Site> {
    pub fn try_spool(&mut self, publication: Publication<'_>) -> Result<Serial, Error> {
        let (now_ms, Site { forwarder, spool, .. }) = (self.now_ms(), &mut self.program);
        let result = forwarder.publish(spool, publication, now_ms);
        self.settle();
        result
    }

    /// Spools each number as a message.
    pub fn spool_numbers(&mut self, topic: &str, numbers: Range<u32>, qos: QoS) {
        for number in numbers {
            self.try_spool(Publication::new(topic, &number.to_string(), qos)).unwrap();
        }
    }

    pub fn forwarding(&self) -> ForwarderStatus {
        self.program.forwarder.status(&self.program.spool)
    }

    pub fn waiting(&self) -> u32 {
        self.program.spool.status().waiting
    }

    pub fn pull_cable(&mut self) {
        self.broker().opening = Err(LinkError::Unreachable);
        self.cut_link();
    }

    pub fn mend_cable(&mut self) {
        self.broker().opening = Ok(Stage::Open);
        self.go_online();
    }

    /// The numbers that a subscriber has got.
    pub fn numbers(&mut self) -> Vec<u32> {
        self.broker().delivered_texts().iter().filter_map(|text| text.parse().ok()).collect()
    }
}

pub fn numbers(range: Range<u32>) -> Vec<u32> {
    range.collect()
}

/// Each number at its first appearance.
pub fn firsts(numbers: &[u32]) -> Vec<u32> {
    let mut seen = std::collections::HashSet::new();
    numbers.iter().copied().filter(|&number| seen.insert(number)).collect()
}
