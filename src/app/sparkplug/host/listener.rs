//! What a node's births, data and deaths do to the table. All of a message is checked before any of
//! it is stored.

use super::super::{BD_SEQ, DataType, Flaw, Metric, Payload, Topic, Verb};
use super::directory::{Directory, Entry};
use super::track::Order;
use super::{Item, Notice, Role};
use crate::app::Value;
use crate::engine::count;

pub type OnNotice<'a> = &'a mut dyn FnMut(Notice<'_>);

enum Change {
    Online,
    Offline,
    Gap,
}

pub struct Listener<'a, 'm> {
    pub directory: &'a mut Directory<'m>,
    pub on_notice: OnNotice<'a>,
    pub utc_ms: u64,
    pub uptime: u64,
    pub reorder_ms: u32,
    /// Whether a node may have a new time at which to be asked for a rebirth.
    pub has_request: bool,
    pub has_gap: bool,
}

impl Listener<'_, '_> {
    /// Takes a message from a node. After a flaw, only a rebirth can make the table right again.
    pub fn take(&mut self, topic: &Topic<'_>, payload: Result<&[u8], Flaw>) -> Result<(), Flaw> {
        let (name, is_node) = ([topic.group, topic.node], topic.device.is_empty());
        if payload == Err(Flaw::Retained) {
            return Err(Flaw::Retained);
        }
        let payload = payload.and_then(Payload::read);
        if topic.verb == Verb::Death && is_node {
            let node = self.directory.find(0, Role::Node, name);
            return node.map_or(Ok(()), |node| self.take_node_death(node, payload));
        }
        let node = self.directory.enter(0, Role::Node, name)?;
        let result = payload.and_then(|payload| self.take_payload(node, topic, &payload));
        result.inspect_err(|_| {
            // Even a birth that is refused puts an end to the aliases of the last.
            if topic.verb == Verb::Birth {
                let device = self.directory.find(node, Role::Device, [&[], topic.device]);
                self.bury(if is_node { node } else { device.unwrap_or(0) }, self.utc_ms);
            }
            self.give_up(node);
        })
    }

    fn give_up(&mut self, node: u16) {
        self.directory.track(node).into_iter().for_each(|track| track.give_up(self.uptime));
        self.has_request = true;
    }

    fn take_payload(
        &mut self,
        node: u16,
        topic: &Topic<'_>,
        payload: &Payload<'_>,
    ) -> Result<(), Flaw> {
        let seq = payload.seq.and_then(|seq| seq.try_into().ok()).ok_or(Flaw::NoSequence)?;
        let (sent_ms, device) = (payload.timestamp_ms.unwrap_or(self.utc_ms), [&[], topic.device]);
        if topic.verb == Verb::Birth && topic.device.is_empty() {
            self.take_birth(node, payload, sent_ms)?;
            let bd_seq = bd_seq(payload)?;
            self.directory.track(node).ok_or(Flaw::Offline)?.take_birth(seq, bd_seq);
            return Ok(());
        }
        let (is_online, deadline) =
            (self.directory.is_online(node), self.uptime + u64::from(self.reorder_ms));
        let track = self.directory.track(node).filter(|_| is_online).ok_or(Flaw::Offline)?;
        let order = track.take(seq, deadline);
        if order == Order::AfterGap {
            (self.has_request, self.has_gap) = (true, true);
            self.tell(node, Change::Gap);
        }
        if topic.verb != Verb::Data {
            let device = self.directory.enter(node, Role::Device, device)?;
            let entry = self.directory.table.entry_mut(device).ok_or(Flaw::Offline)?;
            if order == Order::Late && entry.timestamp_ms >= sent_ms {
                // A later birth or death of the device may have overtaken it.
                self.give_up(node);
            } else if topic.verb == Verb::Birth {
                self.take_birth(device, payload, sent_ms)?;
            } else {
                // [operational-behavior-edge-node-termination-host-action-ddeath-devices-offline]
                entry.timestamp_ms = sent_ms;
                self.bury(device, sent_ms);
            }
            return Ok(());
        }
        let holder = match topic.device {
            [] => Some(node),
            _ => self.directory.find(node, Role::Device, device),
        };
        let holder = holder.filter(|&id| self.directory.is_online(id)).ok_or(Flaw::Offline)?;
        payload.metrics().try_for_each(|metric| self.resolve(holder, &mut metric?).map(drop))?;
        self.take_values(holder, payload, sent_ms, order == Order::Late)
    }

    fn take_birth(&mut self, id: u16, payload: &Payload<'_>, sent_ms: u64) -> Result<(), Flaw> {
        self.bury(id, self.utc_ms);
        // The metrics that it no longer has make room first. The others keep their numbers.
        let directory = &mut *self.directory;
        let is_unlisted = |_, entry: &Entry| entry.role() == Role::Metric && !entry.is_online;
        directory.unlist(id);
        for metric in payload.metrics() {
            let metric = metric?;
            if metric.name.is_empty() || !metric.datum.data_type().suits_a_metric() {
                return Err(Flaw::UnsoundBirth);
            }
            let known = directory.find_metric(id, &metric);
            known
                .and_then(|it| directory.table.entry_mut(it))
                .into_iter()
                .for_each(|it| it.is_online = true);
        }
        directory.prune(id, &is_unlisted);
        let described =
            payload.metrics().try_for_each(|metric| directory.describe(id, &metric?).map(drop));
        // Half a birth is of no use, and must not keep other nodes out.
        described.inspect_err(|_| {
            directory.unlist(id);
            directory.prune(id, &is_unlisted);
        })?;
        if let Some(entry) = directory.table.entry_mut(id) {
            (entry.is_online, entry.timestamp_ms) = (true, sent_ms);
            count(&mut entry.updates);
        }
        self.tell(id, Change::Online);
        self.take_values(id, payload, sent_ms, false)
    }

    /// Finds the row of a metric, and gives its value the type that the birth gave.
    #[inline]
    fn resolve(&self, holder: u16, metric: &mut Metric<'_>) -> Result<u16, Flaw> {
        let id = self.directory.find_metric(holder, metric).ok_or(Flaw::UnknownMetric)?;
        let data_type = self.directory.reading(id).map_or(DataType::Unknown, |it| it.data_type);
        if metric.datum.data_type() != data_type {
            metric.datum = metric.datum.cast(data_type)?;
        }
        Ok(id)
    }

    fn take_values(
        &mut self,
        holder: u16,
        payload: &Payload<'_>,
        sent_ms: u64,
        is_late: bool,
    ) -> Result<(), Flaw> {
        for metric in payload.metrics() {
            let mut metric = metric?;
            let id = self.resolve(holder, &mut metric)?;
            let timestamp_ms = *metric.timestamp_ms.get_or_insert(sent_ms);
            let is_newer = |entry: &Entry| entry.timestamp_ms >= timestamp_ms;
            metric.is_historical |= is_late && self.directory.table.entry(id).is_some_and(is_newer);
            if !metric.is_historical {
                self.directory.store(id, &metric.datum, metric.properties.quality(), timestamp_ms);
            }
            if let Some(item) = Item::new(self.directory, id) {
                (self.on_notice)(Notice::Value(item, &metric));
            }
        }
        Ok(())
    }

    fn take_node_death(
        &mut self,
        node: u16,
        payload: Result<Payload<'_>, Flaw>,
    ) -> Result<(), Flaw> {
        let bd_seq = payload.and_then(|it| bd_seq(&it)).inspect_err(|_| self.give_up(node))?;
        let track = self.directory.track(node).ok_or(Flaw::Offline)?;
        // The Will of an earlier connection can come after the birth of the next.
        if bd_seq.zip(track.bd_seq).is_none_or(|(death, birth)| death == birth) {
            track.take_death();
            // [operational-behavior-edge-node-termination-host-action-ndeath-node-offline]
            self.bury(node, self.utc_ms);
        }
        Ok(())
    }

    /// Marks a device, or a node and its devices, as offline. That makes their metrics stale.
    pub fn bury(&mut self, id: u16, timestamp_ms: u64) {
        let Some(entry) = self.directory.table.entry_mut(id).filter(|it| it.is_online) else {
            return;
        };
        if entry.role() == Role::Metric {
            return;
        }
        (entry.is_online, entry.timestamp_ms) = (false, timestamp_ms);
        let mut child = if entry.role() == Role::Node { entry.first } else { 0 };
        self.tell(id, Change::Offline);
        while let Some(next) = self.directory.table.entry(child).map(|it| it.next) {
            self.bury(child, timestamp_ms);
            child = next;
        }
    }

    fn tell(&mut self, id: u16, change: Change) {
        let Some(item) = Item::new(self.directory, id) else { return };
        (self.on_notice)(match change {
            Change::Online => Notice::Online(item),
            Change::Offline => Notice::Offline(item),
            Change::Gap => Notice::Gap(item),
        });
    }
}

/// The bdSeq of a birth or a death. Nodes differ in the type that they give it.
fn bd_seq(payload: &Payload<'_>) -> Result<Option<u64>, Flaw> {
    let found = payload.metrics().find(|it| it.is_err() || it.is_ok_and(|it| it.name == BD_SEQ));
    let number = found.transpose()?.and_then(|it| it.datum.untyped().cast(DataType::UInt64).ok());
    Ok(match number.and_then(|it| it.value()) {
        Some(Value::U64(number)) => Some(number),
        _ => None,
    })
}
