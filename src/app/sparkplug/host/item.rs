//! A node, a device or a metric, as the program sees it.

use core::fmt;

use super::super::{DataType, Datum, Flaw, Metric, PropertySet, Quality, Verb};
use super::directory::{Directory, Entry};

/// The number of a node, device or metric. It stays through deaths and births, and is given again
/// only when [`HostStatus::changes`](super::HostStatus::changes) moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ItemId(pub u16);

/// What an item of a host's table is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Role {
    /// An edge node.
    Node = 1,
    /// A device of one.
    Device = 2,
    /// A metric of either.
    Metric = 3,
}

/// What a host has learned from a message.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// A node or a device is born. Its values follow.
    Online(Item<'a>),
    /// A node or a device is dead, or the host's own link is; its metrics are stale.
    Offline(Item<'a>),
    /// A value of a metric, with its type. A historical one has not changed the table.
    Value(Item<'a>, &'a Metric<'a>),
    /// Messages of this node are missing. Unless they come, it will be asked for a rebirth.
    Gap(Item<'a>),
    /// The message on this topic was refused.
    Refused(&'a [u8], Flaw),
}

/// A node, a device or a metric in a host's table.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    directory: &'a Directory<'a>,
    entry: &'a Entry,
    id: u16,
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}

impl<'a> Item<'a> {
    #[inline]
    pub(super) fn new(directory: &'a Directory<'a>, id: u16) -> Option<Self> {
        directory.table.entry(id).map(|entry| Self { directory, entry, id })
    }

    /// Its number.
    pub fn id(&self) -> ItemId {
        ItemId(self.id)
    }

    /// What it is.
    pub fn role(&self) -> Role {
        self.entry.role()
    }

    /// The node or device that has it.
    pub fn parent(&self) -> Option<Self> {
        Self::new(self.directory, self.entry.parent)
    }

    /// Its own id or name.
    pub fn name(&self) -> &'a str {
        text(self.directory.fields(self.id)[0])
    }

    /// The ids of its group, its node, and its device or nothing.
    pub fn path(&self) -> [&'a str; 3] {
        let topic = self.directory.topic(self.id, Verb::Data);
        [topic.group, topic.node, topic.device].map(text)
    }

    /// A metric's node or device, and otherwise the item itself.
    fn holder(&self) -> Self {
        self.parent().filter(|_| self.role() == Role::Metric).unwrap_or(*self)
    }

    /// Whether its birth still stands.
    pub fn is_online(&self) -> bool {
        self.holder().entry.is_online
    }

    /// When its value was taken; or, if it has none or is stale, when it was born or died. That is
    /// in milliseconds since 1970, UTC.
    pub fn timestamp_ms(&self) -> u64 {
        if self.is_online() { *self } else { self.holder() }.entry.timestamp_ms
    }

    /// A metric's last value, which stays when it goes stale.
    pub fn datum(&self) -> Datum<'a> {
        match self.directory.reading(self.id) {
            Some(it) if it.is_null => Datum::null(it.data_type),
            Some(it) => Datum::load(it.data_type, self.directory.fields(self.id)[2]),
            None => Datum::null(DataType::Unknown),
        }
    }

    /// Stale unless it is online, and otherwise what its node says.
    pub fn quality(&self) -> Quality {
        let stated = self.directory.reading(self.id).map_or(Quality::Good, |it| it.quality);
        if self.is_online() { stated } else { Quality::Stale }
    }

    /// The properties in a metric's birth, such as its [`unit`](PropertySet::unit).
    pub fn properties(&self) -> PropertySet<'a> {
        let is_metric = self.role() == Role::Metric;
        PropertySet(if is_metric { self.directory.fields(self.id)[1] } else { &[] })
    }

    /// How many values a metric has had, or how many births a node or device. It wraps.
    pub fn updates(&self) -> u32 {
        self.entry.updates
    }
}

impl fmt::Debug for Item<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?} of {:?}", self.role(), self.name(), self.path())
    }
}
