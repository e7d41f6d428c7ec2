//! An edge node, whose metrics come and go with their blocks.

use core::mem::{MaybeUninit, replace, take};

use super::{Agent, Place, Recorder, Session, Turn, refusal, tell, text};
use crate::app::sparkplug::{
    self, Definition, DeviceId, MetricId, Node, NodeConfig, NodeLimits, NodePhase, PrimaryHost,
    Quality, Sample,
};
use crate::app::{Rejection, Reporting};
use crate::engine::{Carver, place_of, room_for, total};
use crate::link::Transport;
use crate::plc::form::{self, Form};
use crate::plc::pins::Datum;
use crate::plc::session::seats::{Role, Seats};
use crate::plc::sparkplug::{COMMAND, DEVICE, Job, METRIC, Metric, Report, TEXT, UNIT};
use crate::plc::texts::Texts;
use crate::plc::{Application, ErrorId, SparkplugLimits};
use crate::protocol::wire::memory_len;
use crate::{Error, Event, Handle};

/// The births wait until no metric has come or gone for this long, so that one set has them all...
const QUIET_MS: u32 = 250;
/// ...but a program that never stops changing them must not silence the node.
const LONGEST_HOLD_MS: u32 = 2_000;

/// By the number of a metric or a device.
#[derive(Clone, Copy)]
enum Row {
    Free,
    /// With the slot of its block.
    Metric(u16),
    /// A metric whose block has gone, and the number of the next such, or 0.
    Retired {
        device: u16,
        is_down: bool,
        next: u16,
    },
    /// How many metrics a device has, and how many of them hold it dead.
    Device {
        members: u16,
        down: u16,
    },
}

struct NodeAgent<'m> {
    node: Node<'m>,
    rows: &'m mut [Row],
    /// The first retired metric. They stay until the births are due, so that a node whose ENABLE
    /// falls a scan after theirs still has them for its last data and its history.
    retired: u16,
    told: Report,
    /// When metrics began to come or go, and when one last did.
    hold: Option<[u32; 2]>,
    has_changed: bool,
    /// Whether a metric was refused, that may fit once another has gone.
    has_refusals: bool,
    /// Whether something has happened that any metric's block may have to show.
    needs_review: bool,
    is_finishing: bool,
}

impl SparkplugLimits {
    const fn of_node(&self) -> NodeLimits {
        NodeLimits {
            bytes: memory_len(self.bytes),
            payload_bytes: memory_len(self.birth_bytes),
            metrics: self.items,
            // All that one scan changed goes out together.
            per_poll: self.items.saturating_add(4).saturating_mul(2),
        }
    }

    /// The node and its primary host have numbers too.
    const fn rows(&self) -> u16 {
        self.items.saturating_add(2)
    }

    /// The size of the block for [`Session::add_node`].
    pub const fn node_size(&self) -> usize {
        total(&[
            Node::memory_size(&self.of_node()),
            room_for::<Row>(self.rows()),
            room_for::<NodeAgent<'_>>(1),
        ])
    }
}

impl<'m, T: Transport> Session<'m, T> {
    /// Makes a new session the edge node that its settings ask for. SPB_NODE shows any failure.
    pub fn add_node(
        &mut self,
        memory: &'m mut [MaybeUninit<u8>],
        limits: &SparkplugLimits,
        application: &Application<'_>,
    ) {
        let agent = NodeAgent::make(memory, limits, application, self.device.client_mut());
        self.engage(agent);
    }
}

impl<'m> NodeAgent<'m> {
    fn make(
        memory: &'m mut [MaybeUninit<u8>],
        limits: &SparkplugLimits,
        &Application { uses_aliases, bd_seq, ids, .. }: &Application<'_>,
        client: &mut Handle<'_>,
    ) -> Result<&'m mut dyn Agent<'m>, Error> {
        let ([group, id, primary], mut carver) = (ids.map(text), Carver::new(memory));
        let parts = carver.place().zip(carver.table(limits.rows().into(), Row::Free));
        let (place, rows) = parts.ok_or(Error::MemoryTooSmall)?;
        let config = NodeConfig { bd_seq, uses_aliases, ..NodeConfig::new(group, id) };
        let mut node =
            Node::new(carver.rest(), &limits.of_node(), &config, client).map_err(|it| it.error)?;
        if !primary.is_empty() {
            node.follow(client, &PrimaryHost::new(primary))?;
        }
        Ok(place.write(Self {
            node,
            rows,
            retired: 0,
            told: Report::Node(None),
            hold: None,
            has_changed: true,
            has_refusals: false,
            needs_review: false,
            is_finishing: false,
        }))
    }

    fn put(&mut self, id: u16, row: Row) {
        self.rows.get_mut(place_of(id)).into_iter().for_each(|place| *place = row);
    }

    /// A device whose first metric is refused stays, unborn: to remove it would bring new births.
    fn add(&mut self, slot: u16, metric: &Metric, texts: &Texts<'m, 5>) -> Result<Place, Error> {
        let device = match text(texts.get(DEVICE)) {
            "" => DeviceId::NODE,
            id if let Some(device) = self.node.find_device(id) => device,
            id => {
                let device = self.node.add_device(id)?;
                self.put(device.0, Row::Device { members: 0, down: 0 });
                self.node.set_online(device, false).map(|()| device)?
            }
        };
        let [name, unit] = [METRIC, UNIT].map(|it| text(texts.get(it)));
        let (capacity, is_writable) = (metric.capacity.into(), metric.is_writable);
        let plain = Definition::new(name, metric.kind.into());
        let MetricId(id) =
            self.node.add(&Definition { device, capacity, unit, is_writable, ..plain })?;
        self.put(id, Row::Metric(slot));
        self.count(device.0, 1, 0);
        Ok(Place { id, device: device.0, ..Place::default() })
    }

    fn remove_retired(&mut self) {
        while let Some(&Row::Retired { device, is_down, next }) =
            self.rows.get(place_of(self.retired))
        {
            let id = replace(&mut self.retired, next);
            self.node.remove(MetricId(id)).ok();
            self.put(id, Row::Free);
            self.count(device, -1, -i16::from(is_down));
        }
    }

    /// Adds to the counts of a device. It lives while none holds it dead, and goes with its last metric.
    fn count(&mut self, device: u16, more_members: i16, more_down: i16) {
        let Some(Row::Device { members, down }) = self.rows.get_mut(place_of(device)) else {
            return;
        };
        let was_online = *members > 0 && *down == 0;
        *members = members.wrapping_add_signed(more_members);
        *down = down.wrapping_add_signed(more_down);
        if *members == 0 {
            self.node.remove_device(DeviceId(device)).ok();
        } else if was_online != (*down == 0) {
            self.node.set_online(DeviceId(device), !was_online).ok();
            self.needs_review = true;
        }
    }

    fn take_orders(
        &mut self,
        place: &mut Place,
        metric: &mut Metric,
        texts: &Texts<'m, 5>,
    ) -> Result<(), ErrorId> {
        let (id, Metric { kind, signs, .. }) = (MetricId(place.id), *metric);
        if take(&mut metric.has_new_pace) {
            let deadband = Datum { number: metric.deadband, text: &[] }.value(kind)?;
            let deadband = (metric.deadband != 0).then_some(deadband);
            let rules =
                Reporting { deadband, min_gap_ms: metric.min_gap.ms()?, ..Reporting::BY_EXCEPTION };
            self.node.retune(id, &rules)?;
        }
        if !take(&mut metric.has_new_value) {
            return Ok(());
        }
        if replace(&mut place.is_down, signs.is_unreachable) != signs.is_unreachable {
            self.count(place.device, 0, if signs.is_unreachable { 1 } else { -1 });
        }
        let value = Datum { number: metric.number, text: texts.get(TEXT) }.value(kind).ok();
        let value = value.filter(|_| metric.fault.is_none());
        let quality = match value.is_none() || signs.is_bad {
            true => Quality::Bad,
            false if signs.is_stale || signs.is_unreachable && place.device == 0 => Quality::Stale,
            false => Quality::Good,
        };
        let datum = value.map_or(sparkplug::Datum::null(kind.into()), Into::into);
        Ok(self.node.set_sample(id, &Sample { quality, ..Sample::new(datum) })?)
    }

    fn give_command(
        &mut self,
        place: &mut Place,
        metric: &mut Metric,
        texts: &mut Texts<'m, 5>,
        now_ms: u32,
    ) {
        let Ok((command, state)) = self.node.command(MetricId(place.id), now_ms) else { return };
        let mut rejected = state.rejected.wrapping_sub(replace(&mut place.count, state.rejected));
        if let Some(value) = command.and_then(|it| it.value()).filter(|_| state.is_new) {
            let datum = Datum::of(value);
            metric.rejection = (!value.is_finite()).then_some(ErrorId::NotAValue);
            if metric.rejection.is_some() {
                rejected = rejected.wrapping_add(1);
            } else if texts.replace(COMMAND, datum.text).is_ok() {
                (metric.command, metric.has_command, metric.has_new_command) =
                    (datum.number, true, true);
            }
        }
        if rejected > 0 {
            metric.rejected = metric.rejected.wrapping_add(rejected);
            metric.rejection = match Rejection::from_number(state.rejection.into()) {
                Some(Rejection::NotAValue) => Some(ErrorId::WrongType),
                rejection => rejection.map(Into::into).or(metric.rejection),
            };
        }
    }

    /// Whether the node is to keep silent, since its metrics are still changing.
    fn is_held(&mut self, now_ms: u32) -> bool {
        if take(&mut self.has_changed) {
            self.hold = Some([self.hold.map_or(now_ms, |[first, _]| first), now_ms]);
        }
        self.hold.take_if(|&mut [first, last]| {
            now_ms.wrapping_sub(last) >= QUIET_MS || now_ms.wrapping_sub(first) >= LONGEST_HOLD_MS
        });
        self.hold.is_some() && !self.is_finishing
    }
}

impl<'m> Agent<'m> for NodeAgent<'m> {
    fn start(&mut self, slot: u16, form: &mut Form<'m>) -> Result<Place, ErrorId> {
        let form::Job::Sparkplug(Job::Metric(metric)) = &mut form.job else {
            return Err(ErrorId::NoApplication);
        };
        self.remove_retired();
        let place = self.add(slot, metric, &form.texts);
        self.has_changed |= place.is_ok();
        self.has_refusals |= place.is_err();
        (metric.has_new_pace, metric.has_new_value) = (true, true);
        place.map_err(refusal)
    }

    fn end(&mut self, place: Place, seats: &mut Seats<'m>) {
        let Place { id: id @ 1.., device, is_down, .. } = place else { return };
        let next = replace(&mut self.retired, id);
        self.put(id, Row::Retired { device, is_down, next });
        self.has_changed = true;
        // The block may have moved to a slot that was visited first, and found its name taken.
        if take(&mut self.has_refusals) {
            seats.owe(|role| matches!(role, Role::Refused));
        }
    }

    fn exchange(&mut self, place: &mut Place, form: &mut Form<'m>, now_ms: u32) {
        match &mut form.job {
            form::Job::Sparkplug(Job::Head(head)) => {
                head.report = self.told;
                if take(&mut head.wants_rebirth) {
                    self.node.rebirth();
                }
            }
            form::Job::Sparkplug(Job::Metric(metric)) => {
                form.refusal = self.take_orders(place, metric, &form.texts).err();
                let device = self.rows.get(place_of(place.device));
                metric.is_listed = !matches!(device, Some(Row::Device { down: 1.., .. }));
                if metric.is_writable {
                    self.give_command(place, metric, &mut form.texts, now_ms);
                }
            }
            _ => {}
        }
    }

    fn poll(&mut self, turn: &mut Turn<'_, 'm>, mut recorder: Option<&mut dyn Recorder>) {
        self.node.set_time(turn.utc_ms, turn.now_ms).ok();
        let is_held = self.is_held(turn.now_ms);
        if !is_held && !self.is_finishing {
            self.remove_retired();
        }
        match (is_held, &mut recorder) {
            (true, _) => {}
            (false, Some(recorder)) => recorder.poll(&mut self.node, turn.client, turn.now_ms),
            (false, None) => _ = self.node.poll(turn.client, turn.now_ms),
        }
        let next = self.node.status().next_bd_seq;
        turn.desk.set_bd_seq(next);
        recorder.into_iter().for_each(|recorder| recorder.keep_bd_seq(next));
    }

    fn take(&mut self, event: &Event<'_>, turn: &mut Turn<'_, 'm>) {
        let (rows, owed, refused) = (&self.rows, &mut turn.seats.owed, self.node.status().refused);
        self.node.take_with(event, turn.client, turn.now_ms, |MetricId(id), _| {
            if let Some(&Row::Metric(slot)) = rows.get(place_of(id)) {
                owed.insert(slot);
            }
        });
        self.needs_review |= refused != self.node.status().refused;
    }

    fn report(&mut self, turn: &mut Turn<'_, 'm>) {
        let mut status = self.node.status();
        if self.hold.is_some() && !self.is_finishing {
            status.phase = NodePhase::Birthing;
        }
        turn.desk.is_born.set((status.phase == NodePhase::Online).into());
        tell(&mut self.told, Report::Node(Some(status)), turn);
        if take(&mut self.needs_review) {
            turn.seats.owe(|role| matches!(role, Role::Sparkplug(_)));
        }
    }

    fn finish(&mut self, _: &mut Handle<'m>, timeout_ms: u32, now_ms: u32) {
        self.is_finishing = true;
        self.node.finish(timeout_ms, now_ms);
    }
}
