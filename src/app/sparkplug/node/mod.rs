//! An edge node and its devices.
//!
//! | Module | Its job |
//! |---|---|
//! | `settings` | What a program gives, and what it sees |
//! | `metrics`, `entry`, `templates` | The table, its rows, and what a value must be |
//! | `voice`, `commands` | The messages that go out, and those that come in |
//! | `news` | Which metrics have changed |
//! | `life` | Connections, the Will and leaving |
//! | `primary` | The primary host |
//! | `history`, `record`, `proof` | Samples on their way through a spool |

mod commands;
mod entry;
mod history;
mod life;
mod metrics;
mod news;
mod primary;
mod proof;
mod record;
mod settings;
mod templates;
mod voice;

use core::mem::MaybeUninit;

use self::entry::Role;
pub use self::history::{History, HistoryConfig, HistoryStatus};
use self::life::Farewell;
use self::metrics::{Metrics, NODE};
use self::news::HISTORY;
use self::primary::Primary;
pub use self::primary::PrimaryHost;
pub use self::settings::{
    Definition, DeviceId, MetricId, NodeConfig, NodeLimits, NodePhase, NodeStatus, Sample,
};
use self::voice::Voice;
use super::topic::check_id;
use super::wall_clock::WallClock;
use super::{DataType, Datum, Flaw, Topic, Verb};
use crate::app::outgoing::is_past;
use crate::app::table::carve;
use crate::app::{BindingState, Reporting};
use crate::engine::{count, total};
use crate::{Error, Handle, QoS, SetupError, SubscriptionId};

/// A Sparkplug edge node in borrowed memory, on one client. Show it every event of that client
/// with [`take`](Self::take), and [`poll`](Self::poll) it after the client. The Will is the node's.
#[repr(C)]
pub struct Node<'m> {
    status: NodeStatus,
    /// Whether the broker may have seen this attempt's bdSeq.
    is_spent: bool,
    /// Whether the NDEATH of this connection has been published.
    is_dead: bool,
    /// Whether a metric may have fallen due since a history last looked.
    has_changes: bool,
    /// Whether a history has work that a finish should wait for.
    is_behind: bool,
    /// Whether the broker has acknowledged the NDEATH of a finish, and so has all before it.
    is_buried: bool,
    per_poll: u16,
    /// Those to NCMD and to DCMD.
    subscriptions: [SubscriptionId; 2],
    voice: Voice<'m>,
    metrics: Metrics<'m>,
    clock: WallClock,
    farewell: Farewell,
    primary: Primary,
}

/// Making a node and its metrics. A change to the metrics of a node that is born brings new births.
impl<'m> Node<'m> {
    /// The size of the block that a node with these limits needs.
    pub const fn memory_size(limits: &NodeLimits) -> usize {
        total(&[Metrics::size(limits), limits.payload_bytes])
    }

    /// Makes a node in `memory`, of at least [`memory_size`](Self::memory_size) bytes, for a client
    /// that has clean sessions and no Will, and has not begun to connect. It takes two subscriptions.
    #[inline]
    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &NodeLimits,
        config: &NodeConfig<'_>,
        client: &mut Handle<'_>,
    ) -> Result<Self, SetupError> {
        let (metrics, room) = carve(memory, Self::memory_size(limits), |carver| {
            Some((Metrics::carve(carver, limits)?, carver.bytes(limits.payload_bytes)?))
        })?;
        let mut node = Self {
            status: NodeStatus {
                phase: NodePhase::NoClock,
                bd_seq: 0,
                next_bd_seq: config.bd_seq,
                flaw: 0,
                is_deaf: false,
                error: 0,
                births: 0,
                published: 0,
                failures: 0,
                commands: 0,
                refused: 0,
            },
            is_spent: false,
            is_dead: false,
            has_changes: false,
            is_behind: false,
            is_buried: false,
            per_poll: limits.per_poll,
            subscriptions: [SubscriptionId(0); 2],
            voice: Voice::new(room, config),
            metrics,
            clock: WallClock::default(),
            farewell: Farewell::default(),
            primary: Primary::default(),
        };
        node.join(config, client)?;
        Ok(node)
    }

    fn join(&mut self, config: &NodeConfig<'_>, client: &mut Handle<'_>) -> Result<(), Error> {
        super::check_client(client)?;
        if self.per_poll == 0 {
            return Err(Error::InvalidArgument);
        }
        self.metrics.add_device(check_id(config.node)?, check_id(config.group)?)?;
        for (id, device) in self.subscriptions.iter_mut().zip([&b""[..], b"+"]) {
            let topic = Topic { device, ..self.metrics.topic(NODE, Verb::Command) };
            // [message-flow-edge-node-ncmd-subscribe]
            *id = client.subscribe(self.voice.outlet.address(&topic)?[0], QoS::AtLeastOnce)?;
        }
        // Last, so that a refusal leaves no Will in the way of another try.
        self.set_will(client)
    }

    /// Has the node wait for a primary host, and seek it at the client's other brokers. Call it
    /// once, before connecting.
    pub fn follow(&mut self, client: &mut Handle<'_>, host: &PrimaryHost<'_>) -> Result<(), Error> {
        primary::start(self, client, host)
    }

    /// Adds a device, which is online until [`set_online`](Self::set_online) says otherwise.
    pub fn add_device(&mut self, id: &str) -> Result<DeviceId, Error> {
        let id = self.metrics.add_device(check_id(id)?, &[])?;
        self.voice.is_restless = true;
        Ok(DeviceId(id))
    }

    /// Adds a metric, which is null until it is first [`set`](Self::set), and is reported by
    /// exception. If its device's birth could outgrow `payload_bytes` it is [`Error::TooLarge`].
    pub fn add(&mut self, definition: &Definition<'_>) -> Result<MetricId, Error> {
        if definition.data_type == DataType::Template && self.metrics.inspector.is_none() {
            return Err(Error::WrongType);
        }
        let id = self.metrics.add(definition, Role::Metric)?;
        self.rebirth();
        self.has_changes = true;
        self.metrics.line_up(HISTORY, id);
        Ok(MetricId(id))
    }

    /// Adds the definition of a Template to the NBIRTH. It must precede its instances.
    pub fn define(&mut self, name: &str, definition: Datum<'_>) -> Result<(), Error> {
        let template =
            definition.template().filter(|it| it.is_definition && it.definition.is_empty());
        if !template.is_some_and(|it| templates::has_sound_members(&self.metrics, &it, true)) {
            return Err(Error::WrongType);
        }
        let capacity = definition.to_bytes(&mut [0; 8]).len();
        let row = Definition { capacity, ..Definition::new(name, DataType::Template) };
        let id = self.metrics.add(&row, Role::Definition)?;
        self.metrics.inspector = Some(templates::conforms);
        self.rebirth();
        self.metrics.set(id, &Sample::new(definition)).map(drop)
    }

    /// Changes when a metric is reported. A new deadband applies from the next [`set`](Self::set).
    pub fn retune(&mut self, id: MetricId, rules: &Reporting<'_>) -> Result<(), Error> {
        let parent = self.metrics.in_role(id.0, Role::Metric)?.parent;
        let (entry, [_, _, band, ..]) = self.metrics.table.get_mut(id.0)?;
        entry.value.tune(entry.kind(), rules, band)?;
        self.metrics.judge = is_past;
        self.note_change(parent, id)
    }

    /// Removes a metric.
    pub fn remove(&mut self, id: MetricId) -> Result<(), Error> {
        self.metrics.in_role(id.0, Role::Metric)?;
        self.remove_row(id.0)
    }

    /// Removes a device and its metrics.
    pub fn remove_device(&mut self, id: DeviceId) -> Result<(), Error> {
        self.metrics.device(id.0)?;
        self.remove_row(id.0)
    }

    #[inline]
    fn remove_row(&mut self, id: u16) -> Result<(), Error> {
        self.rebirth();
        // This may cut a history's sweep short.
        self.has_changes = true;
        self.metrics.remove(id)
    }

    /// The device with this id.
    pub fn find_device(&self, id: &str) -> Option<DeviceId> {
        self.metrics.find(0, id.as_bytes()).map(DeviceId)
    }

    /// The metric of a device that has this name.
    pub fn find(&self, device: DeviceId, name: &str) -> Option<MetricId> {
        let id = self.metrics.find(device.0.max(NODE), name.as_bytes()).map(MetricId);
        id.filter(|&id| self.capacity(id).is_ok())
    }

    /// A metric's type, and the bytes that its value can take.
    pub fn capacity(&self, id: MetricId) -> Result<(DataType, usize), Error> {
        match self.metrics.table.get(id.0)? {
            (entry, [.., room, _, _]) if entry.role == Role::Metric => {
                Ok((entry.data_type, room.len()))
            }
            _ => Err(Error::NotFound),
        }
    }
}

/// What a scan calls.
impl Node<'_> {
    /// Gives the time of day, in milliseconds since 1970, UTC, as it is at `now_ms`. Give it again
    /// whenever the clock is corrected. A time before 2020 is an [`Error::InvalidArgument`].
    pub fn set_time(&mut self, utc_ms: u64, now_ms: u32) -> Result<(), Error> {
        self.clock.set(utc_ms, now_ms)
    }

    /// Gives a metric its present value; a scan may do so every time. After an
    /// [`Error::WrongType`] or [`Error::TooLarge`] the old value stays.
    #[inline]
    pub fn set<'v>(&mut self, id: MetricId, datum: impl Into<Datum<'v>>) -> Result<(), Error> {
        self.set_sample(id, &Sample::new(datum))
    }

    /// Like [`set`](Self::set), with a quality or a time.
    pub fn set_sample(&mut self, id: MetricId, sample: &Sample<'_>) -> Result<(), Error> {
        self.metrics.in_role(id.0, Role::Metric)?;
        if !self.metrics.admits(&sample.datum, true) {
            return Err(Error::WrongType);
        }
        self.metrics.set(id.0, sample)?.map_or(Ok(()), |device| self.note_change(device, id))
    }

    /// Has a metric reported even if it has not changed.
    pub fn trigger(&mut self, id: MetricId) -> Result<(), Error> {
        let entry = self.metrics.in_role(id.0, Role::Metric)?;
        entry.value.is_triggered = true;
        let device = entry.parent;
        self.note_change(device, id)
    }

    #[inline]
    fn note_change(&mut self, device: u16, id: MetricId) -> Result<(), Error> {
        self.metrics.line_up(if self.voice.has_history { HISTORY } else { device }, id.0);
        self.note_news(device)
    }

    #[inline]
    fn note_news(&mut self, device: u16) -> Result<(), Error> {
        let device = self.metrics.entry(device)?;
        device.has_news |= device.is_online && !self.voice.has_history;
        self.voice.is_restless |= device.has_news;
        self.has_changes = true;
        Ok(())
    }

    /// Says whether the node can reach a device. A change brings its DBIRTH or its DDEATH.
    pub fn set_online(&mut self, id: DeviceId, is_online: bool) -> Result<(), Error> {
        let device = self.metrics.device(id.0)?;
        if core::mem::replace(&mut device.is_online, is_online) == is_online {
            return Ok(());
        }
        device.last_sweep = if self.voice.has_history && !is_online { 2 } else { 0 };
        (device.is_recalled, self.voice.is_restless) = (false, true);
        self.metrics.doubt(id.0);
        self.metrics.doubt(HISTORY);
        self.note_news(id.0)
    }

    /// The last value that a host wrote to a metric, and how that stands. The metric itself keeps
    /// its value until the program [`set`](Self::set)s it.
    pub fn command(
        &mut self,
        id: MetricId,
        now_ms: u32,
    ) -> Result<(Option<Datum<'_>>, BindingState), Error> {
        self.clock.tick(now_ms);
        self.metrics.in_role(id.0, Role::Metric)?;
        let (entry, [.., room]) = self.metrics.table.get_mut(id.0)?;
        let (bytes, state) = entry.command.read(room, &self.clock.steady);
        Ok((bytes.map(|bytes| Datum::load(entry.data_type, bytes)), state))
    }

    /// Has all the births sent again.
    pub fn rebirth(&mut self) {
        self.voice.restart(&mut self.metrics);
    }

    /// How it stands.
    pub fn status(&self) -> NodeStatus {
        let Voice { bd_seq, births, failures, ref outlet, .. } = self.voice;
        NodeStatus { bd_seq, births, failures, published: outlet.accepted, ..self.status }
    }

    fn refuse(&mut self, flaw: Flaw) {
        self.status.flaw = flaw as u8;
        count(&mut self.status.refused);
    }
}
