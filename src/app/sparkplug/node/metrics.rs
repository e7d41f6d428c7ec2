//! The table of a node's devices and metrics, and their values.

use super::super::payload::write_unit;
use super::super::wall_clock::check_time;
use super::super::{BD_SEQ, Datum, Metric, PropertySet, Quality, REBIRTH, Topic, Verb};
use super::entry::{Entry, Marks, Role, Which};
use super::news::{HISTORY, Line};
use super::{Definition, NodeLimits, Sample};
use crate::Error;
use crate::app::incoming::Incoming;
use crate::app::outgoing::Judge;
use crate::app::table::{Table, name_key};
use crate::engine::{Carver, Clock, Index, total};
use crate::protocol::wire::Writer;
use crate::tuning::{ForSpeed, hot_shared};

/// The row of the node, which is the first of the devices.
pub const NODE: u16 = 1;

/// The most that a message takes besides its metrics and its ids: the time, the sequence number,
/// the node's own two metrics and the rest of the topic.
const MESSAGE_OVERHEAD: usize = 128;
/// The most that a metric takes besides its name, its properties and its capacity.
const METRIC_OVERHEAD: usize = 50;

/// Says whether a value suits a metric, and if it must be whole, whether it is. Only a program that
/// defines a Template links one.
pub type Inspector = fn(&Metrics<'_>, &Datum<'_>, bool) -> bool;

pub struct Metrics<'m> {
    /// Each row has a name, properties, a deadband, the value, the value last reported, and the
    /// last command. The node has its group for properties.
    pub table: Table<'m, Entry, 6>,
    /// Devices, and metrics within their device.
    names: Index<'m>,
    /// The first and the last device.
    ends: [u16; 2],
    /// The metrics that a history has yet to look at.
    pub changes: ForSpeed<Line>,
    removals: u16,
    /// The largest birth that can be written.
    payload_bytes: usize,
    /// Only a program that sets a deadband links the arithmetic.
    pub judge: Judge,
    pub inspector: Option<Inspector>,
}

impl<'m> Metrics<'m> {
    /// The node and its primary host have rows too.
    const fn rows(limits: &NodeLimits) -> u16 {
        limits.metrics.saturating_add(2)
    }

    pub const fn size(limits: &NodeLimits) -> usize {
        let rows = Self::rows(limits);
        total(&[Table::<Entry, 6>::size(rows, limits.bytes), Index::size(rows)])
    }

    #[inline]
    pub fn carve(carver: &mut Carver<'m>, limits: &NodeLimits) -> Option<Self> {
        let (rows, mut names) = (Self::rows(limits), Index::default());
        let table = Table::carve(carver, rows, limits.bytes)?;
        names.carve(carver, rows)?;
        let payload_bytes = limits.payload_bytes;
        Some(Self {
            table,
            names,
            ends: [0; 2],
            changes: ForSpeed::default(),
            removals: 0,
            payload_bytes,
            judge: |_, _| true,
            inspector: None,
        })
    }

    #[apply(hot_shared)]
    pub fn entry(&mut self, id: u16) -> Result<&mut Entry, Error> {
        self.table.entry_mut(id).ok_or(Error::NotFound)
    }

    #[inline]
    pub fn in_role(&mut self, id: u16, role: Role) -> Result<&mut Entry, Error> {
        self.entry(id).ok().filter(|entry| entry.role == role).ok_or(Error::NotFound)
    }

    #[inline(never)]
    pub fn names(&self, id: u16) -> [&[u8]; 2] {
        self.table.get(id).map_or([&[]; 2], |(_, [name, properties, ..])| [name, properties])
    }

    /// The topic for a device, or for the node.
    #[inline(never)]
    pub fn topic(&self, device: u16, verb: Verb) -> Topic<'_> {
        let ([node, group], device) = (self.names(NODE), if device == NODE { 0 } else { device });
        Topic { group, verb, node, device: self.names(device)[0] }
    }

    /// A metric of a device, or with no parent a device.
    #[inline(never)]
    pub fn find(&self, parent: u16, name: &[u8]) -> Option<u16> {
        let is_named = |id| {
            self.table.entry(id).is_some_and(|it| it.parent == parent) && self.names(id)[0] == name
        };
        self.names.find(name_key(parent, name), is_named)
    }

    /// A device other than the node.
    pub fn device(&mut self, id: u16) -> Result<&mut Entry, Error> {
        self.in_role(if id == NODE { 0 } else { id }, Role::Device)
    }

    /// A device, or for no name the node.
    pub fn find_device(&self, name: &[u8]) -> Option<u16> {
        if name.is_empty() { Some(NODE) } else { self.find(0, name) }
    }

    /// Adds a device. The first is the node, and has a group.
    pub fn add_device(&mut self, name: &[u8], group: &[u8]) -> Result<u16, Error> {
        let [node, its_group] = self.names(NODE);
        let ids = name.len() + group.len() + node.len() + its_group.len();
        let entry = Entry { birth_bytes: MESSAGE_OVERHEAD + ids, ..Entry::new(Role::Device) };
        self.insert(&entry, name, (group, 0), [0; 4])
    }

    pub fn add(&mut self, definition: &Definition<'_>, role: Role) -> Result<u16, Error> {
        let Definition { name, data_type, unit, properties, is_writable, .. } = *definition;
        let (parent, width) = (definition.device.0.max(NODE), data_type.width());
        self.in_role(parent, Role::Device)?;
        match name {
            "" => return Err(Error::InvalidName),
            BD_SEQ | REBIRTH if parent == NODE => return Err(Error::NameTaken),
            _ if !data_type.suits_a_metric() => return Err(Error::WrongType),
            _ => {}
        }
        let with_unit = |room: &mut [u8]| {
            let mut writer = Writer::after(room, properties.0.len());
            write_unit(&mut writer, unit);
            writer.count()
        };
        let (described, size) =
            (with_unit(&mut []), if width > 0 { width } else { definition.capacity });
        let mut entry = Entry {
            data_type,
            is_writable,
            parent,
            generation: self.removals,
            birth_bytes: total(&[METRIC_OVERHEAD, name.len(), described, size]),
            command: Incoming::new(definition.max_age_ms),
            ..Entry::new(role)
        };
        entry.value.value_len = Some(0);
        let rooms = [width, size, size, if is_writable { size } else { 0 }];
        let id = self.insert(&entry, name.as_bytes(), (properties.0, described), rooms)?;
        with_unit(self.table.get_mut(id)?.1[1]);
        Ok(id)
    }

    #[inline(never)]
    pub fn insert(
        &mut self,
        entry: &Entry,
        name: &[u8],
        properties: (&[u8], usize),
        rooms: [usize; 4],
    ) -> Result<u16, Error> {
        let parent = entry.parent;
        if self.find(parent, name).is_some() {
            return Err(Error::NameTaken);
        }
        let before = self.table.entry(parent).map_or(0, |device| device.birth_bytes);
        let birth_bytes = before.saturating_add(entry.birth_bytes);
        if birth_bytes > self.payload_bytes {
            return Err(Error::TooLarge);
        }
        let mut fields = [(&[][..], 0); 6];
        (fields[0].0, fields[1]) = (name, properties);
        fields[2..].iter_mut().zip(rooms).for_each(|(field, size)| field.1 = size);
        let id = self.table.insert(*entry, fields)?;
        if entry.role == Role::StateTopic {
            return Ok(id);
        }
        // A device may have the node's name.
        if id != NODE {
            self.names.insert(name_key(parent, name), id);
        }
        let ends = match self.table.entry_mut(parent) {
            Some(device) => {
                device.birth_bytes = birth_bytes;
                &mut device.ends
            }
            None => &mut self.ends,
        };
        match core::mem::replace(&mut ends[1], id) {
            0 => ends[0] = id,
            last => self.entry(last)?.next = id,
        }
        Ok(id)
    }

    /// Removes a metric, or a device with all of its own.
    pub fn remove(&mut self, id: u16) -> Result<(), Error> {
        self.removals = self.removals.wrapping_add(1);
        while let first @ 1.. = self.entry(id)?.ends[0] {
            self.remove_row(first)?;
        }
        self.remove_row(id)
    }

    fn remove_row(&mut self, id: u16) -> Result<(), Error> {
        let Entry { parent, next, birth_bytes, .. } = *self.entry(id)?;
        self.disband(parent);
        self.disband(HISTORY);
        let (mut before, mut at) = (0, self.table.entry(parent).map_or(NODE, |it| it.ends[0]));
        while at != id {
            (before, at) = (at, self.entry(at)?.next);
        }
        if let Ok(before) = self.entry(before) {
            before.next = next;
        }
        let ends = match self.table.entry_mut(parent) {
            Some(device) => {
                device.birth_bytes -= birth_bytes;
                &mut device.ends
            }
            None => &mut self.ends,
        };
        *ends =
            [if ends[0] == id { next } else { ends[0] }, if next == 0 { before } else { ends[1] }];
        self.names.remove(name_key(parent, self.names(id)[0]), id);
        self.table.remove(id)
    }

    #[inline]
    pub fn for_each_device(&mut self, mut change: impl FnMut(&mut Entry)) {
        let mut id = NODE;
        while let Ok(device) = self.entry(id) {
            change(device);
            id = device.next;
        }
    }

    /// Whether a value is no Template, or one that agrees with its definition.
    #[inline]
    pub fn admits(&self, datum: &Datum<'_>, is_whole: bool) -> bool {
        self.inspector.is_none_or(|conforms| conforms(self, datum, is_whole))
    }

    /// Stores a sample. If that has made the metric due, it gives the metric's device.
    #[apply(hot_shared)]
    pub fn set(&mut self, id: u16, sample: &Sample<'_>) -> Result<Option<u16>, Error> {
        let (entry, [_, _, band, room, published, _]) = self.table.get_mut(id)?;
        let Sample { mut datum, quality, timestamp_ms } = *sample;
        if datum.data_type() != entry.data_type {
            datum = datum.cast(entry.data_type).map_err(|_| Error::WrongType)?;
        }
        if timestamp_ms > 0 {
            check_time(timestamp_ms)?;
        }
        let (mut number, rule) = ([0; 8], (entry.kind(), self.judge));
        let is_news =
            entry.value.set(rule, datum.to_bytes(&mut number), [band, room, published])?;
        let [present, _] = &mut entry.marks;
        let quality = Some(quality).filter(|&it| it != Quality::Good || present.quality.is_some());
        let marks = Marks { is_null: datum.is_null(), quality };
        let is_other = core::mem::replace(present, marks) != marks;
        entry.value.is_triggered |= is_other;
        entry.timestamps_ms[0] = timestamp_ms;
        Ok((is_news || is_other).then_some(entry.parent))
    }

    /// Makes a metric's present value the reported one, as of `utc_ms` unless it has a time of its
    /// own, and sets the alarm for its period.
    #[apply(hot_shared)]
    pub fn note_reported(&mut self, id: u16, utc_ms: u64, clock: &mut Clock) {
        if let Ok((entry, [.., room, published, _])) = self.table.get_mut(id) {
            entry.value.note_published(room, published, clock);
            let [own_ms, _] = entry.timestamps_ms;
            entry.timestamps_ms[1] = if own_ms > 0 { own_ms } else { utc_ms };
            entry.marks[1] = entry.marks[0];
            entry.is_due(clock);
        }
    }

    /// Has a metric reported unless its present value is the reported one, and says whether it will.
    pub fn catch_up(&mut self, id: u16) -> bool {
        self.table.get_mut(id).is_ok_and(|(entry, [.., room, published, _])| {
            entry.value.is_triggered |= entry.value.value(room) != entry.value.published(published);
            entry.value.is_triggered
        })
    }

    /// One of a metric's values and any quality, as of `utc_ms` unless it has a time. Only if it
    /// `is_named` does it have its name.
    #[apply(hot_shared)]
    pub fn get(
        &self,
        id: u16,
        which: Which,
        is_named: bool,
        utc_ms: u64,
    ) -> Option<(Metric<'_>, Option<Quality>)> {
        let (entry, [name, properties, _, room, published, _]) = self.table.get(id).ok()?;
        let (marks, own_ms) = (entry.marks[which as usize], entry.timestamps_ms[which as usize]);
        let datum = match which {
            _ if marks.is_null => Datum::null(entry.data_type),
            Which::Present => Datum::load(entry.data_type, entry.value.value(room)),
            Which::Reported => Datum::load(entry.data_type, entry.value.published(published)),
        };
        let metric = Metric {
            alias: (entry.role == Role::Metric).then_some(entry.alias(id)),
            timestamp_ms: Some(if own_ms > 0 { own_ms } else { utc_ms }),
            properties: PropertySet(properties),
            ..Metric::new(if is_named { str::from_utf8(name).ok()? } else { "" }, datum)
        };
        Some((metric, marks.quality))
    }
}
