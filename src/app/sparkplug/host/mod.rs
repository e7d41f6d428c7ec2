//! A host application.
//!
//! | Module | Its job |
//! |---|---|
//! | `settings`, `item` | What a program gives, and what it sees |
//! | `directory` | The table of nodes, devices and metrics |
//! | `listener`, `track` | What messages do to it, and when to ask for a rebirth |
//! | `life` | Connections, the STATE messages and leaving |

mod directory;
mod item;
mod life;
mod listener;
mod settings;
mod track;

use core::mem::MaybeUninit;

use self::directory::Directory;
pub use self::item::{Item, ItemId, Notice, Role};
pub use self::settings::{HostConfig, HostLimits, HostPhase, HostStatus};
use super::outlet::Outlet;
use super::topic::{check_id, group_filter, state_topic};
use super::wall_clock::WallClock;
use super::{Datum, Metric, Verb};
use crate::app::table::carve;
use crate::engine::{Timer, total};
use crate::{Error, Handle, QoS, SetupError, SubscriptionId, Ticket};

/// Room for the topic of any host's STATE.
const TOPIC_BYTES: usize = 272;

/// A Sparkplug host application in borrowed memory, on one client. Show it every event of that
/// client with [`take`](Self::take), and [`poll`](Self::poll) it after the client. The Will is the
/// host's.
pub struct Host<'m> {
    directory: Directory<'m>,
    outlet: Outlet<'m>,
    clock: WallClock,
    /// That of its STATE.
    topic: &'m [u8],
    subscriptions: [SubscriptionId; 2],
    status: HostStatus,
    /// That of the Will, and so of every online STATE of this connection.
    timestamp_ms: u64,
    /// That of the last online STATE.
    ticket: Option<Ticket>,
    refusal: Timer,
    reorder_ms: u32,
}

impl<'m> Host<'m> {
    /// The size of the block that a host with these limits needs.
    pub const fn memory_size(limits: &HostLimits) -> usize {
        total(&[Directory::size(limits), limits.payload_bytes, TOPIC_BYTES])
    }

    /// Makes a host in `memory`, of at least [`memory_size`](Self::memory_size) bytes, for a client
    /// that has clean sessions and no Will, and has not begun to connect. It takes two subscriptions.
    /// The client's receive buffer must hold the largest birth.
    pub fn new(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &HostLimits,
        config: &HostConfig<'_>,
        client: &mut Handle<'_>,
    ) -> Result<Self, SetupError> {
        super::check_client(client)?;
        let (directory, room, topic) = carve(memory, Self::memory_size(limits), |carver| {
            let directory = Directory::carve(carver, limits)?;
            Some((directory, carver.bytes(limits.payload_bytes)?, carver.bytes(TOPIC_BYTES)?))
        })?;
        let topic = state_topic(topic, config.id)?;
        // [host-topic-phid-birth-sub-required]
        let filters = [group_filter(room, config.group)?, topic];
        let [all, own] = filters.map(|filter| client.subscribe(filter, QoS::AtLeastOnce));
        let host = Self {
            directory,
            outlet: Outlet::new(room),
            clock: WallClock::default(),
            topic,
            subscriptions: [all?, own?],
            status: HostStatus {
                phase: HostPhase::NoClock,
                flaw: 0,
                error: 0,
                nodes_online: 0,
                messages: 0,
                refused: 0,
                gaps: 0,
                rebirths: 0,
                overflows: 0,
                changes: 0,
            },
            timestamp_ms: 0,
            ticket: None,
            refusal: Timer::STOPPED,
            reorder_ms: config.reorder_ms,
        };
        // The longest that it can be, so that a client without room for it is refused now.
        host.set_will(client, u64::MAX)?;
        Ok(host)
    }

    /// Like [`Node::set_time`](super::Node::set_time).
    pub fn set_time(&mut self, utc_ms: u64, now_ms: u32) -> Result<(), Error> {
        self.clock.set(utc_ms, now_ms)
    }

    /// How it stands.
    pub fn status(&self) -> HostStatus {
        let Directory { overflows, changes, first_node, ref table, .. } = self.directory;
        let nodes = core::iter::successors(table.entry(first_node), |node| table.entry(node.next));
        let nodes_online = nodes.filter(|node| node.is_online).count() as u32;
        HostStatus { nodes_online, overflows, changes, ..self.status }
    }

    /// An item, by its number.
    pub fn item(&self, id: ItemId) -> Option<Item<'_>> {
        Item::new(&self.directory, id.0)
    }

    /// All the items whose numbers are above this one; with 0, all.
    pub fn items_after(&self, id: ItemId) -> impl Iterator<Item = Item<'_>> {
        (id.0..self.directory.table.last).filter_map(|id| self.item(ItemId(id + 1)))
    }

    /// All the items.
    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        self.items_after(ItemId(0))
    }

    /// A metric, by the ids of its group, its node, and its device or nothing. With no name, it is
    /// that device or node itself.
    pub fn find(&self, [group, node, device]: [&str; 3], name: &str) -> Option<Item<'_>> {
        let mut id = self.directory.find(0, Role::Node, [group, node].map(str::as_bytes))?;
        for (role, name) in [(Role::Device, device), (Role::Metric, name)] {
            if !name.is_empty() {
                id = self.directory.find(id, role, [&[], name.as_bytes()])?;
            }
        }
        self.item(ItemId(id))
    }

    /// Has a node asked for its births unless it is online, now and on each later connection.
    /// Without a primary host, a node whose values are steady would never show itself.
    pub fn expect(&mut self, group: &str, node: &str) -> Result<ItemId, Error> {
        let name = [check_id(group)?, check_id(node)?];
        let id = self.directory.enter(0, Role::Node, name).map_err(|_| Error::TableFull)?;
        if !self.directory.is_online(id) {
            self.request_rebirth(ItemId(id))?;
        }
        Ok(ItemId(id))
    }

    /// Has a node asked for its births, with growing pauses, until they come or it dies.
    pub fn request_rebirth(&mut self, node: ItemId) -> Result<(), Error> {
        self.directory.track(node.0).ok_or(Error::NotFound)?.give_up(0);
        self.clock.has_rung = true;
        Ok(())
    }

    /// Removes a node or a device that is offline, with all that it has.
    pub fn forget(&mut self, id: ItemId) -> Result<(), Error> {
        let item = self.item(id).filter(|it| it.role() != Role::Metric).ok_or(Error::NotFound)?;
        if item.is_online() {
            return Err(Error::NotNow);
        }
        let parent = item.parent().map_or(0, |it| it.id().0);
        self.directory.prune(parent, &|other, _| other == id.0);
        Ok(())
    }

    /// Writes a value to a metric, which must be online, or it is [`Error::NotNow`]. A command is
    /// QoS 0: only the metric's next value shows that it was obeyed. One that is unsent when the
    /// link ends is cancelled, and never comes late.
    pub fn write<'v>(
        &mut self,
        client: &mut Handle<'_>,
        id: ItemId,
        datum: impl Into<Datum<'v>>,
        now_ms: u32,
    ) -> Result<Ticket, Error> {
        self.clock.tick(now_ms);
        let directory = &self.directory;
        let (item, reading) =
            Item::new(directory, id.0).zip(directory.reading(id.0)).ok_or(Error::NotFound)?;
        let datum = datum.into().cast(reading.data_type).map_err(|_| Error::WrongType)?;
        if !item.is_online() || self.status.phase != HostPhase::Online {
            return Err(Error::NotNow);
        }
        // [payloads-alias-data-cmd-requirement]
        let name = if reading.alias.is_none() { item.name() } else { "" };
        let metric = Metric { alias: reading.alias, ..Metric::new(name, datum) };
        command(&mut self.outlet, client, (directory, id.0), &metric, self.clock.utc_ms())
    }
}

/// Publishes a command, which has no sequence number [payloads-ncmd-seq], to an item's holder.
fn command(
    outlet: &mut Outlet<'_>,
    client: &mut Handle<'_>,
    (directory, id): (&Directory<'_>, u16),
    metric: &Metric<'_>,
    timestamp_ms: Option<u64>,
) -> Result<Ticket, Error> {
    let (metric, utc_ms) = (Metric { timestamp_ms, ..*metric }, timestamp_ms.ok_or(Error::NotNow)?);
    outlet.len = 0;
    outlet.write(|payload| _ = payload.timestamp(utc_ms).metric(&metric));
    outlet.publish(client, &directory.topic(id, Verb::Command), QoS::AtMostOnce)
}
