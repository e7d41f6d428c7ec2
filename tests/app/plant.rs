//! A program with a device, bindings and a poller, for the rig to scan.

use std::mem::MaybeUninit;
use std::ops::ControlFlow;

pub use rungmq::app::*;

pub use crate::rig::*;

/// What the handlers were told.
pub type Log = Vec<String>;

pub struct Plant {
    pub device: Device<'static, MockBroker, Log>,
    pub bindings: Bindings<'static>,
    pub poller: Poller<'static>,
    pub log: Log,
}

pub const DEVICE: DeviceLimits =
    DeviceLimits { bytes: 128, copy_bytes: 64, filters: 3, waiters: 2 };
pub const POLLER: PollerLimits =
    PollerLimits { bytes: 8192, payload_bytes: 32, outputs: 200, per_poll: 4 };

pub fn block(size: usize) -> &'static mut [MaybeUninit<u8>] {
    Box::leak(Box::new_uninit_slice(size))
}

impl Program for Plant {
    fn client(&self) -> &MockClient {
        self.device.client()
    }

    fn client_mut(&mut self) -> &mut MockClient {
        self.device.client_mut()
    }

    fn scan(
        &mut self,
        now_ms: u32,
        mut on_event: impl FnMut(Event<'_>, &mut Handle<'static>) -> ControlFlow<()>,
    ) -> Wait {
        let mut wait = self.poller.poll(self.device.client_mut(), now_ms);
        let theirs = self.device.poll(now_ms, &mut self.log, |_, event, client| {
            self.bindings.take(&event, now_ms);
            if let Event::Connected { .. } = event {
                wait = Wait(0);
            }
            assert!(on_event(event, client).is_continue(), "a device's poll cannot be broken off");
        });
        wait.min(theirs)
    }
}

impl Plant {
    pub fn idle(setup: Setup<'_>) -> Rig<Self> {
        Self::with(setup, &DEVICE)
    }

    pub fn with(setup: Setup<'_>, limits: &DeviceLimits) -> Rig<Self> {
        let make = |broker| {
            let memory = block(limits.memory_size(&setup.limits));
            Ok(Self {
                device: Device::new(memory, limits, &setup.limits, &setup.config, broker)?,
                bindings: Bindings::new(block(Bindings::memory_size(200, 8192)), 200, 8192)?,
                poller: Poller::new(block(Poller::memory_size(&POLLER)), &POLLER)?,
                log: vec![],
            })
        };
        setup.build_with(make).unwrap()
    }

    pub fn on(setup: Setup<'_>) -> Rig<Self> {
        let mut rig = Self::idle(setup);
        rig.go_online();
        rig
    }

    pub fn connected() -> Rig<Self> {
        Self::on(Setup::v5())
    }
}

impl Rig<Plant> {
    pub fn try_bind(&mut self, binding: Binding<'_>) -> Result<BindingId, Error> {
        self.program.bindings.bind(self.program.device.client_mut(), &binding)
    }

    pub fn bind(&mut self, binding: Binding<'_>) -> BindingId {
        let id = self.try_bind(binding).unwrap();
        self.settle();
        id
    }

    pub fn read(&mut self, id: BindingId) -> (Option<Value<'_>>, BindingState) {
        let now_ms = self.now_ms();
        self.program.bindings.read(id, now_ms).unwrap()
    }

    pub fn live(&mut self, topic: &str, payload: impl AsRef<[u8]>) {
        self.receive(&Letter::new(topic, payload, AtMostOnce, 0));
    }

    pub fn retained(&mut self, topic: &str, payload: &str) {
        self.receive(&Letter { retain: true, ..Letter::new(topic, payload, AtMostOnce, 0) });
    }
}

pub fn note(log: &mut Log, notice: Notice<'_>, _: &mut Handle<'_>) {
    log.push(match notice {
        Notice::Message(it) => format!("{} {}", it.topic.escape_ascii(), it.payload.escape_ascii()),
        Notice::TooLarge(it, _) => format!("{} has {} bytes", it.topic.escape_ascii(), it.size),
        Notice::Concluded(it) => format!("{:?}", it.outcome),
        Notice::NoResponse(_) => "no response".into(),
        other => panic!("the plant does not know {other:?}"),
    });
}

pub fn parse(
    kind: Kind,
    path: &str,
    payload: impl AsRef<[u8]>,
) -> Result<Value<'static>, Rejection> {
    Format { path: path.as_bytes(), ..Format::plain(kind) }
        .read(payload.as_ref(), vec![0; 16].leak())
}

pub fn print<'a>(value: impl Into<Value<'a>>) -> String {
    String::from_utf8(value.into().print(&mut [0; Value::LONGEST_NUMBER]).unwrap().into()).unwrap()
}
