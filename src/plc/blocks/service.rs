//! MQTT_BROKER, MQTT_BROKER_USER, MQTT_BRIDGE and MQTT_BRIDGE_MAP, which only exchange pins with
//! their cards.

use core::ops::Range;

use super::Call;
use crate::plc::ErrorId;
use crate::plc::board::Board;
use crate::plc::pins::services::{bridge, broker, map, user};
use crate::plc::pins::{Out, Pins};
use crate::plc::rack::{BRIDGES, Card, Rack, Racks, Service, blank};
use crate::plc::shared::Guard;

/// The cards that a block may have.
struct Claim {
    places: Range<u16>,
    when_taken: ErrorId,
    /// TRUE until the thread has reported.
    busy: Option<Out<bool>>,
}

impl Claim {
    fn only(place: u16, busy: Out<bool>) -> Self {
        Self { places: place..place + 1, when_taken: ErrorId::SecondService, busy: Some(busy) }
    }

    fn any(rack: &Rack) -> Self {
        let places = 0..rack.places.len() as u16;
        Self { places, when_taken: ErrorId::TooManyEntries, busy: None }
    }
}

pub fn broker(call: &mut Call<'_, '_, impl Pins>, racks: &Racks) -> Result<(), ErrorId> {
    racks.called.insert(Service::Broker);
    let rises = call.memory.rises(broker::END_SESSION.get(call.pins));
    call.memory.keep_edge(rises);
    let claim = || racks.summon(Service::Broker).map(|()| Claim::only(0, broker::BUSY));
    call.exchange(&racks.broker, broker::ENABLE.get(call.pins).then(claim))
}

pub fn user(call: &mut Call<'_, '_, impl Pins>, racks: &Racks) -> Result<(), ErrorId> {
    racks.has_users.set(1);
    let claim = || racks.summon(Service::Broker).map(|()| Claim::any(&racks.users));
    call.exchange(&racks.users, user::ENABLE.get(call.pins).then(claim))
}

pub fn bridge(call: &mut Call<'_, '_, impl Pins>, racks: &Racks) -> Result<(), ErrorId> {
    let number = bridge::BRIDGE.get(call.pins);
    bridge_of(number).into_iter().for_each(|service| racks.called.insert(service));
    let claim = || racks.summon(bridge_of(number)?).map(|()| Claim::only(number, bridge::BUSY));
    call.exchange(&racks.bridges, bridge::ENABLE.get(call.pins).then(claim))
}

pub fn map(call: &mut Call<'_, '_, impl Pins>, racks: &Racks) -> Result<(), ErrorId> {
    let service = bridge_of(map::BRIDGE.get(call.pins));
    let claim = || racks.summon(service?).map(|()| Claim::any(&racks.maps));
    call.exchange(&racks.maps, map::ENABLE.get(call.pins).then(claim))
}

fn bridge_of(number: u16) -> Result<Service, ErrorId> {
    if number < BRIDGES { Ok(Service::Bridge(number)) } else { Err(ErrorId::InvalidBridge) }
}

impl<P: Pins> Call<'_, '_, P> {
    /// `claim` is none while the block is disabled.
    fn exchange(
        &mut self,
        rack: &Rack,
        claim: Option<Result<Claim, ErrorId>>,
    ) -> Result<(), ErrorId> {
        let mut held = None;
        if let Some(place) = rack.places.get(usize::from(self.number())) {
            let Some(card) = place.card.try_lock() else { return self.as_before() };
            held = Some(card).filter(|card| card.generation == self.memory.generation);
        }
        let is_right = matches!(&claim, Some(Ok(claim)) if claim.places.contains(&self.number()));
        if let Some(mut card) = held.take_if(|_| !is_right) {
            card.turn_over();
        }
        let mut card = match (held, claim) {
            (Some(card), _) => card,
            (None, Some(Ok(claim))) => match self.take_card(rack, claim) {
                Ok(Some(card)) => card,
                Ok(None) => return self.as_before(),
                Err(error) => return self.go_without(rack, Some(error)),
            },
            (None, claim) => return self.go_without(rack, claim.and_then(Result::err)),
        };
        let lease = &rack.places[usize::from(self.number())].lease;
        lease.renew(self.now_ms, self.period_ms, Board::LEASE_MS);
        if !card.has_edge {
            match card.sheet.take_inputs(self.pins) {
                Ok(has_changed) => card.revision = card.revision.wrapping_add(has_changed.into()),
                Err(error) => {
                    card.turn_over();
                    return self.go_without(rack, Some(error));
                }
            }
            card.has_edge = self.memory.take_edge();
        }
        if core::mem::take(&mut card.has_news) {
            card.sheet.give_outputs(self.pins);
        }
        card.sheet.result()
    }

    /// Gives none if a card that may be free is held for the moment.
    #[cold]
    fn take_card<'r>(
        &mut self,
        rack: &'r Rack,
        claim: Claim,
    ) -> Result<Option<Guard<'r, Card>>, ErrorId> {
        self.memory.slot = 0;
        let mut outcome = Err(claim.when_taken);
        for number in claim.places {
            match rack.places[usize::from(number)].card.try_lock() {
                None => outcome = Ok(None),
                Some(card) if card.is_taken() => {}
                Some(mut card) => {
                    card.turn_over();
                    claim.busy.into_iter().for_each(|busy| busy.set(&card.sheet, true));
                    (self.memory.slot, self.memory.generation) = (number + 1, card.generation);
                    return Ok(Some(card));
                }
            }
        }
        outcome
    }

    fn go_without(&mut self, rack: &Rack, error: Option<ErrorId>) -> Result<(), ErrorId> {
        self.memory.slot = 0;
        self.memory.take_edge();
        blank(rack.block, self.pins, error);
        error.map_or(Ok(()), Err)
    }
}
