//! The client with a clock and a way to sleep, and what the command does about its faults.
//!
//! The first attempt to connect must succeed, so that a wrong port or password fails a script at
//! once. After that the client reconnects for as long as it takes.

use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rungmq::link::posix::{Uplink, Waker};
use rungmq::link::{Endpoint, LinkError, Stage, Transport};
use rungmq::{
    Budget, Client, Config, Event, Fault, Handle, Limits, ReasonCode, State, Timing, Wait,
};

use crate::connection::Flags;
use crate::interruption::Interruption;
use crate::properties::Lists;
use crate::report::{self, say};

/// The limits that both subcommands start from. A buffer holds the longest topic with room to spare.
pub const LIMITS: Limits = Limits {
    receive_buffer: 256 << 10,
    send_buffer: 256 << 10,
    login_bytes: 256 << 10,
    topics: 0,
    topic_bytes: 0,
    ..Limits::DEFAULT
};

/// There is no scan to keep short, so a poll may do a lot.
const BUDGET: Budget = Budget { bytes: 1 << 20, packets: 16 << 10 };

/// Someone is waiting at a terminal, so it tries again sooner than a device would.
const TIMING: Timing =
    Timing { backoff_min_ms: 250, backoff_max_ms: 8000, stable_ms: 10_000, ..Timing::DEFAULT };

/// Runs before anything is written to the link. If it answers `false`, the link ends instead.
pub type Gate<'a> = &'a dyn Fn() -> bool;

pub struct Session<'a> {
    pub client: Client<'a, Gated<'a>>,
    start: Instant,
    address: String,
    is_traced: bool,
    /// The last cause that was reported, which an outage would otherwise repeat at each attempt.
    last_cause: String,
}

impl<'a> Session<'a> {
    /// Starts to connect, and to look out for an [`Interruption`].
    pub fn start(flags: &Flags, lists: &Lists, limits: &Limits, gate: Gate<'a>) -> Result<Self> {
        let broker = flags.broker();
        // 23 letters and digits, which every broker must take [MQTT-3.1.3-5].
        let random_id = format!("rungmq0{:016x}", fastrand::u64(..));
        let brokers = [broker];
        let config = Config {
            seed: fastrand::u32(..),
            stream_limit: u32::MAX,
            timing: TIMING,
            budget: BUDGET,
            ..flags.config(&brokers, &random_id, lists)?
        };
        let uplink = flags.transport()?;
        Interruption::watch(uplink.waker(), flags.timeout.map(Duration::from_secs))?;

        let memory: &mut [MaybeUninit<u8>] = Box::leak(Box::new_uninit_slice(limits.memory_size()));
        let mut client = Client::new(memory, limits, &config, Gated { uplink, gate })
            .context("the connection's flags cannot be used")?;
        client
            .set_farewell(ReasonCode::SUCCESS, lists.disconnect.get())
            .context("-D disconnect cannot prolong a session that has no -x")?;
        client.connect();

        let address = format!("{} port {}", broker.host, broker.port);
        if flags.debug {
            say(format_args!("connecting to {address} as {:?}", config.client_id));
        }
        let (start, last_cause) = (Instant::now(), String::new());
        Ok(Self { client, start, address, is_traced: flags.debug, last_cause })
    }

    pub fn waker(&self) -> Waker {
        self.client.transport().uplink.waker()
    }

    pub fn has_connected(&self) -> bool {
        self.client.status().connects > 0
    }

    /// Polls once. It fails only if the first attempt to connect does.
    pub fn poll(&mut self, mut on_event: impl FnMut(Event<'_>, &mut Handle<'a>)) -> Result<Wait> {
        let mut ending = None;
        let wait = self.client.poll(self.start.elapsed().as_millis() as u32, |event, handle| {
            if self.is_traced {
                report::trace(&event);
            }
            match event {
                Event::Disconnected { fault, reason, properties } if fault != Fault::None => {
                    ending = Some((fault, reason, report::cause(fault, reason, properties)));
                }
                Event::Connected { session_present, .. } if !self.last_cause.is_empty() => {
                    let session = if session_present { "the same" } else { "a new" };
                    say(format_args!("connected again, in {session} session"));
                    self.last_cause.clear();
                }
                _ => {}
            }
            on_event(event, handle);
        });
        if let Some((fault, reason, cause)) = ending {
            self.report_fault(fault, reason, cause)?;
        }
        Ok(wait)
    }

    fn report_fault(&mut self, fault: Fault, reason: ReasonCode, mut cause: String) -> Result<()> {
        let (Gated { uplink, gate }, address) = (self.client.transport(), &self.address);
        let has_particulars = report::has_particulars(fault) || uplink.websocket_fault().is_some();
        if let Some(particulars) = uplink.last_error().filter(|_| has_particulars) {
            cause += &format!(" ({particulars})");
        }
        if !self.has_connected() {
            bail!("cannot connect to {address}: {cause}; {}", report::remedy(fault, reason));
        }
        // Whoever closed the gate reports why.
        if cause != self.last_cause && gate() {
            let is_over = self.client.status().state == State::Idle;
            let plan = if is_over { "" } else { "; trying again" };
            say(format_args!("no connection to {address}: {cause}{plan}"));
            self.last_cause = cause;
        }
        Ok(())
    }

    /// Sleeps until the link, a timer or a [`Waker`] has news.
    pub fn sleep(&mut self, wait: Wait) {
        if !wait.has_more() {
            self.client.transport_mut().uplink.wait(wait.into());
        }
    }
}

/// A link behind a [`Gate`].
pub struct Gated<'a> {
    uplink: Uplink,
    gate: Gate<'a>,
}

impl Transport for Gated<'_> {
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        self.uplink.open(endpoint)
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        self.uplink.poll_open()
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.uplink.read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        if (self.gate)() { self.uplink.write(bytes) } else { Err(LinkError::Failed) }
    }

    fn poll_shutdown(&mut self) -> Result<bool, LinkError> {
        self.uplink.poll_shutdown()
    }

    fn close(&mut self) {
        self.uplink.close();
    }
}
