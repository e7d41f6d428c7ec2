//! The table of the nodes, devices and metrics that a host knows.

use super::super::{DataType, Datum, Flaw, Metric, Quality, Topic, Verb};
use super::track::Track;
use super::{HostLimits, Role};
use crate::Error;
use crate::app::table::{self, Table};
use crate::engine::{Carver, Index, count, hash, total};

const PROPERTIES: usize = 1;
const VALUE: usize = 2;

#[derive(Clone, Copy)]
pub struct Reading {
    pub alias: Option<u64>,
    pub data_type: DataType,
    pub quality: Quality,
    pub is_null: bool,
}

#[derive(Clone, Copy)]
pub enum Body {
    Node(Track),
    Device,
    Metric(Reading),
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub body: Body,
    /// Of a metric's value, or of the last birth or death.
    pub timestamp_ms: u64,
    pub updates: u32,
    pub parent: u16,
    /// The next with the same parent, and the first whose parent this is.
    pub next: u16,
    pub first: u16,
    /// For a metric, whether the birth that is being taken has it.
    pub is_online: bool,
}

impl Entry {
    pub fn role(&self) -> Role {
        match self.body {
            Body::Node(_) => Role::Node,
            Body::Device => Role::Device,
            Body::Metric(_) => Role::Metric,
        }
    }
}

pub struct Directory<'m> {
    /// Each row has a name, properties and a value. A node has its group for properties.
    pub table: Table<'m, Entry, 3>,
    names: Index<'m>,
    aliases: Index<'m>,
    pub first_node: u16,
    /// How often a row has come or gone.
    pub changes: u32,
    /// How many values have had no room.
    pub overflows: u32,
}

impl<'m> Directory<'m> {
    pub const fn size(limits: &HostLimits) -> usize {
        let index = Index::size(limits.items);
        total(&[Table::<Entry, 3>::size(limits.items, limits.bytes), index, index])
    }

    pub fn carve(carver: &mut Carver<'m>, limits: &HostLimits) -> Option<Self> {
        let table = Table::carve(carver, limits.items, limits.bytes)?;
        let [mut names, mut aliases] = [Index::default(), Index::default()];
        names.carve(carver, limits.items)?;
        aliases.carve(carver, limits.items)?;
        Some(Self { table, names, aliases, first_node: 0, changes: 0, overflows: 0 })
    }

    pub fn track(&mut self, node: u16) -> Option<&mut Track> {
        match &mut self.table.entry_mut(node)?.body {
            Body::Node(track) => Some(track),
            _ => None,
        }
    }

    #[inline]
    pub fn reading(&self, id: u16) -> Option<&Reading> {
        match &self.table.entry(id)?.body {
            Body::Metric(reading) => Some(reading),
            _ => None,
        }
    }

    pub fn is_online(&self, id: u16) -> bool {
        self.table.entry(id).is_some_and(|entry| entry.is_online)
    }

    pub fn fields(&self, id: u16) -> [&[u8]; 3] {
        self.table.get(id).map_or([&[]; 3], |(_, fields)| fields)
    }

    /// The topic for a node, a device, or the one of these that has a metric.
    pub fn topic(&self, mut id: u16, verb: Verb) -> Topic<'_> {
        let mut topic = Topic { group: &[], verb, node: &[], device: &[] };
        while let Ok((entry, [name, group, _])) = self.table.get(id) {
            match entry.body {
                Body::Node(_) => (topic.group, topic.node) = (group, name),
                Body::Device => topic.device = name,
                Body::Metric(_) => {}
            }
            id = entry.parent;
        }
        topic
    }

    /// What has this name under a parent. Only a node has a group.
    pub fn find(&self, parent: u16, role: Role, [group, name]: [&[u8]; 2]) -> Option<u16> {
        self.names.find(name_key(parent, [group, name]), |id| {
            self.table.get(id).is_ok_and(|(entry, [its_name, its_group, _])| {
                (entry.parent, entry.role(), its_name) == (parent, role, name)
                    && (role != Role::Node || its_group == group)
            })
        })
    }

    /// The metric of a node or device that another stands for, by its name or else its alias.
    #[inline]
    pub fn find_metric(&self, parent: u16, metric: &Metric<'_>) -> Option<u16> {
        match metric.name {
            "" => self.find_alias(parent, metric.alias?),
            name => self.find(parent, Role::Metric, [&[], name.as_bytes()]),
        }
    }

    #[inline]
    fn find_alias(&self, parent: u16, alias: u64) -> Option<u16> {
        self.aliases.find(alias_key(parent, alias), |id| {
            self.table.entry(id).is_some_and(|entry| entry.parent == parent)
                && self.reading(id).is_some_and(|reading| reading.alias == Some(alias))
        })
    }

    /// Like [`find`](Self::find), but what is not there is added, offline.
    pub fn enter(
        &mut self,
        parent: u16,
        role: Role,
        [group, name]: [&[u8]; 2],
    ) -> Result<u16, Flaw> {
        if let Some(id) = self.find(parent, role, [group, name]) {
            return Ok(id);
        }
        let (data_type, quality) = (DataType::Unknown, Quality::Good);
        let body = match role {
            Role::Node => Body::Node(Track::default()),
            Role::Device => Body::Device,
            Role::Metric => {
                Body::Metric(Reading { alias: None, data_type, quality, is_null: true })
            }
        };
        let next = *self.head(parent);
        let entry =
            Entry { body, timestamp_ms: 0, updates: 0, parent, next, first: 0, is_online: false };
        let id = self.with_room(|table| table.insert(entry, [(name, 0), (group, 0), (&[], 0)]))?;
        *self.head(parent) = id;
        self.names.insert(name_key(parent, [group, name]), id);
        count(&mut self.changes);
        Ok(id)
    }

    fn head(&mut self, parent: u16) -> &mut u16 {
        self.table.entry_mut(parent).map_or(&mut self.first_node, |entry| &mut entry.first)
    }

    fn with_room<T>(
        &mut self,
        take: impl Fn(&mut Table<'m, Entry, 3>) -> Result<T, Error>,
    ) -> Result<T, Flaw> {
        take(&mut self.table).or_else(|error| {
            if error != Error::TableFull {
                return Err(Flaw::TooLong);
            }
            self.table.compact();
            take(&mut self.table).map_err(|_| Flaw::TableFull)
        })
    }

    /// Takes from each metric of a node or device its alias, and its place in the last birth.
    pub fn unlist(&mut self, parent: u16) {
        let mut id = *self.head(parent);
        while let Some(entry) = self.table.entry_mut(id) {
            if let Body::Metric(reading) = &mut entry.body {
                entry.is_online = false;
                if let Some(alias) = reading.alias.take() {
                    self.aliases.remove(alias_key(parent, alias), id);
                }
            }
            id = entry.next;
        }
    }

    /// Takes what a birth says of a metric, other than its value.
    pub fn describe(&mut self, parent: u16, metric: &Metric<'_>) -> Result<u16, Flaw> {
        let id = self.enter(parent, Role::Metric, [&[], metric.name.as_bytes()])?;
        let holder = metric.alias.and_then(|alias| self.find_alias(parent, alias));
        let entry = self.table.entry_mut(id).ok_or(Flaw::TableFull)?;
        let Body::Metric(reading) = &mut entry.body else { return Err(Flaw::UnsoundBirth) };
        let (alias, data_type) = (metric.alias, metric.datum.data_type());
        // A birth may have several values of one metric.
        if reading.data_type == data_type && alias.is_some() && holder == Some(id) {
            return Ok(id);
        }
        if holder.is_some() || reading.alias.is_some() {
            return Err(Flaw::UnsoundBirth);
        }
        *reading = Reading { alias, data_type, is_null: true, ..*reading };
        entry.is_online = true;
        alias.into_iter().for_each(|alias| self.aliases.insert(alias_key(parent, alias), id));
        self.with_room(|table| table.replace(id, PROPERTIES, metric.properties.0)).map(|()| id)
    }

    /// Stores a value of a metric's type. One that has no room leaves a bad null.
    #[inline]
    pub fn store(&mut self, id: u16, datum: &Datum<'_>, mut quality: Quality, timestamp_ms: u64) {
        let (mut number, mut is_null) = ([0; 8], datum.is_null());
        let bytes = datum.to_bytes(&mut number);
        if !is_null && self.with_room(|table| table.replace(id, VALUE, bytes)).is_err() {
            (quality, is_null) = (Quality::Bad, true);
            count(&mut self.overflows);
        }
        if let Some(entry) = self.table.entry_mut(id)
            && let Body::Metric(reading) = &mut entry.body
        {
            (reading.quality, reading.is_null, entry.timestamp_ms) =
                (quality, is_null, timestamp_ms);
            count(&mut entry.updates);
        }
    }

    /// Removes those under a parent that `goes` chooses, with all under them.
    pub fn prune(&mut self, parent: u16, goes: &dyn Fn(u16, &Entry) -> bool) {
        let (mut before, mut id) = (0, *self.head(parent));
        while let Some(&entry) = self.table.entry(id) {
            if goes(id, &entry) {
                self.unlist(id);
                self.prune(id, &|_, _| true);
                let [name, group, _] = self.fields(id);
                let key = name_key(parent, [if parent == 0 { group } else { &[] }, name]);
                self.names.remove(key, id);
                self.table.remove(id).ok();
                count(&mut self.changes);
                match self.table.entry_mut(before) {
                    Some(before) => before.next = entry.next,
                    None => *self.head(parent) = entry.next,
                }
            } else {
                before = id;
            }
            id = entry.next;
        }
    }
}

fn name_key(parent: u16, [group, name]: [&[u8]; 2]) -> u16 {
    table::name_key(if group.is_empty() { parent } else { hash(group) }, name)
}

#[inline]
fn alias_key(parent: u16, alias: u64) -> u16 {
    ((alias ^ u64::from(parent) << 40).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as u16
}
