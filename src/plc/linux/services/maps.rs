//! The mappings that the MQTT_BRIDGE_MAP blocks of one bridge declare.

use std::format;
use std::iter::repeat_with;
use std::string::String;
use std::vec::Vec;

use super::Site;
use super::order::Order;
use crate::bridge::{Bridge, Direction, Mapping, Retain, Side};
use crate::link::Transport;
use crate::plc::ErrorId;
use crate::plc::linux::host::Complaint;
use crate::plc::pins::services::map::*;
use crate::{Error, QoS, SubscriptionStatus};

/// How many filters of former mappings are remembered, to be withdrawn.
pub const FORMER: usize = 64;
const SIDES: [Side; 2] = [Side::Local, Side::Upstream];

#[derive(Default)]
struct Map {
    order: Option<Order>,
    /// Why the bridge goes without it.
    mistake: Option<ErrorId>,
    /// Rises with each change, so that of two that overlap, the newer is refused.
    age: u64,
}

pub struct Maps {
    bridge: u16,
    maps: Vec<Map>,
    changes: u64,
    /// The places of those that the bridge has, in its order.
    in_use: Vec<usize>,
    /// What either broker may still have in the bridge's session, the oldest first.
    subscribed: Vec<(Side, String)>,
}

impl Maps {
    pub fn new(site: &Site, bridge: u16) -> Self {
        let maps = repeat_with(Map::default).take(site.racks.maps.places.len()).collect();
        Self { bridge, maps, changes: 0, in_use: Vec::new(), subscribed: Vec::new() }
    }

    /// Takes in the blocks' inputs, and says whether any has changed.
    pub fn follow(&mut self, site: &Site) -> bool {
        let before = self.changes;
        for (map, place) in self.maps.iter_mut().zip(&site.racks.maps.places) {
            if site.exchange(place, &mut map.order, |sheet| BRIDGE.get(sheet) == self.bridge) {
                self.changes += 1;
                map.age = self.changes;
            }
        }
        self.changes != before
    }

    /// Judges each mapping by itself, and forgets what a bridge has said of them.
    pub fn check(&mut self) {
        for map in &mut self.maps {
            map.mistake = map.order.as_ref().and_then(|order| read(order).err());
        }
        let is_good = |map: &Map| map.order.is_some() && map.mistake.is_none();
        self.in_use = (0..self.maps.len()).filter(|&it| is_good(&self.maps[it])).collect();
        self.in_use.sort_by_key(|&it| self.maps[it].age);
    }

    pub fn mappings(&self) -> Vec<Mapping<'_>> {
        let orders = self.in_use.iter().filter_map(|&it| self.maps[it].order.as_ref());
        orders.filter_map(|order| read(order).ok()).collect()
    }

    /// Leaves out a mapping that the bridge has refused.
    pub fn leave_out(&mut self, mapping: usize, error: Error) {
        self.maps[self.in_use.remove(mapping)].mistake = Some(match error {
            Error::MappingsOverlap => ErrorId::MappingsOverlap,
            Error::MappingLoops => ErrorId::MappingLoops,
            _ => error.into(),
        });
    }

    /// Has a new bridge withdraw the subscriptions of former mappings, which its sessions still have.
    pub fn withdraw_former<T: Transport>(&mut self, bridge: &mut Bridge<'_, T, T>) {
        let mut present = Vec::new();
        for (number, mapping) in self.mappings().iter().enumerate() {
            let prefixes = SIDES.into_iter().zip([mapping.local_prefix, mapping.upstream_prefix]);
            let sources =
                prefixes.filter(|&(side, _)| bridge.mapping_status(number, side).is_some());
            present.extend(sources.map(|(side, it)| (side, format!("{it}{}", mapping.filter))));
        }
        self.subscribed.retain(|it| !present.contains(it));
        self.subscribed.drain(..self.subscribed.len().saturating_sub(FORMER));
        for (side, filter) in &self.subscribed {
            // The bridge's limits leave room for these.
            bridge.client_mut(*side).unsubscribe(filter).ok();
        }
        self.subscribed.extend(present);
    }

    pub fn have_local_answers<T: Transport>(&self, bridge: &Bridge<'_, T, T>) -> bool {
        let status = |number| bridge.mapping_status(number, Side::Local);
        (0..self.in_use.len()).all(|number| status(number) != Some(SubscriptionStatus::Pending))
    }

    /// Reports while there is no bridge.
    pub fn report_idle(&self, lacks_bridge: bool) {
        for map in &self.maps {
            map.report(false, map.mistake.or(lacks_bridge.then_some(ErrorId::NoBridge)));
        }
    }

    pub fn report<T: Transport>(&self, bridge: &Bridge<'_, T, T>) {
        use SubscriptionStatus::NotInThisVersion;
        self.report_idle(false);
        for (number, &place) in self.in_use.iter().enumerate() {
            let statuses = || SIDES.into_iter().filter_map(|it| bridge.mapping_status(number, it));
            let error = statuses().find_map(|status| match status {
                NotInThisVersion => Some(ErrorId::MappingLoops),
                _ => ErrorId::of_subscription(status),
            });
            self.maps[place].report(statuses().all(SubscriptionStatus::is_granted), error);
        }
    }
}

impl Map {
    fn report(&self, is_active: bool, error: Option<ErrorId>) {
        if let Some(order) = &self.order {
            ACTIVE.set(&order.sheet, is_active);
            order.complain(ERROR_TEXT, error.map(Complaint::from).as_ref());
        }
    }
}

fn read(order: &Order) -> Result<Mapping<'_>, ErrorId> {
    let sheet = &order.sheet;
    let direction = match (OUTBOUND.get(sheet), INBOUND.get(sheet)) {
        (true, false) => Direction::Out,
        (false, true) => Direction::In,
        (true, true) => Direction::Both,
        (false, false) => return Err(ErrorId::NoDirection),
    };
    let retain = Retain::from_number(RETAIN_MODE.get(sheet).into());
    Ok(Mapping::new(order.text(FILTER)?, direction, retain.ok_or(ErrorId::InvalidRetainMode)?)
        .with_prefixes(order.text(LOCAL_PREFIX)?, order.text(UPSTREAM_PREFIX)?)
        .up_to(QoS::new(QOS.get(sheet)).ok_or(ErrorId::InvalidQos)?))
}
