//! The mappings: their checks, their subscriptions, and a topic's way across.

use super::{BridgeError, Direction, Mapping, Retain, Side};
use crate::engine::{Carver, FilterIndex, place_of, room_for, total};
use crate::protocol::wire::copy_run;
use crate::protocol::{QoS, RetainHandling, SubscribeOptions, TopicFilter, TopicName};
use crate::role::client::{Error, Handle, SubscriptionId, SubscriptionStatus};
use crate::tuning::FAVOURS_SPEED;

/// A mapping, as one side has it.
#[derive(Clone, Copy)]
pub struct End<'m> {
    /// With its prefix.
    filter: TopicFilter<'m>,
    pub prefix: &'m [u8],
    subscription: Option<SubscriptionId>,
    /// The filter matches something that the bridge publishes on this side.
    pub hears_itself: bool,
    /// The filter is a topic and `/#`, as most are.
    is_subtree: bool,
}

impl End<'_> {
    #[inline]
    fn matches(&self, topic: TopicName<'_>) -> bool {
        match self.filter.as_bytes() {
            [root @ .., _, _] if self.is_subtree => {
                matches!(topic.as_bytes().strip_prefix(root), Some([] | [b'/', ..]))
            }
            _ => self.filter.matches(topic),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Route<'m> {
    ends: [End<'m>; 2],
    direction: Direction,
    pub retain: Retain,
    pub qos: QoS,
    /// The mapping's filter starts with a wildcard.
    starts_open: bool,
    /// Some of what it publishes on each side, another mapping or this one takes from there.
    is_two_way: [bool; 2],
}

impl<'m> Route<'m> {
    #[inline]
    pub fn end(&self, side: Side) -> &End<'m> {
        side.of(self.ends.each_ref())
    }

    /// Whether the topics that it takes from a side also cross the other way.
    #[inline]
    pub fn is_two_way(&self, from: Side) -> bool {
        self.end(from).hears_itself || from.other().of(self.is_two_way)
    }

    /// What follows the prefix of a topic, if the mapping takes it from this side.
    #[inline]
    fn rest_of<'a>(&self, topic: TopicName<'a>, from: Side) -> Option<&'a [u8]> {
        let rest = topic.as_bytes().strip_prefix(self.end(from).prefix)?;
        // Without a prefix, these would become no topic, or one that the far filter does not cover.
        let escapes = self.starts_open
            && self.end(from.other()).prefix.is_empty()
            && matches!(rest, [] | [b'$', ..]);
        (self.direction.leaves(from) && !escapes && self.end(from).matches(topic)).then_some(rest)
    }

    fn subscribe(&self, side: Side, handle: &mut Handle<'_>) -> Result<SubscriptionId, Error> {
        let (end, offered) = (self.end(side), handle.capabilities());
        let mut options = SubscribeOptions::from(self.qos.min(offered.maximum_qos));
        // On 3.1.1 the client refuses No Local by name, and with it a mapping that needs it.
        options.no_local = end.hears_itself;
        if offered.properties {
            options.retain_as_published = self.retain == Retain::Keep;
            options.retain_handling = match self.retain {
                Retain::Strip => RetainHandling::Never,
                Retain::Keep | Retain::Always => RetainHandling::IfNew,
            };
        }
        handle.subscribe(&end.filter, options)
    }
}

/// The mappings, and an index of the filters by which they take from either side.
pub struct Routes<'m>(&'m mut [Route<'m>], FilterIndex<'m>);

impl<'m> Routes<'m> {
    /// So many are sooner compared with a topic than looked up.
    const FEW: usize = 16;

    pub const fn size(count: u16, bytes: usize) -> usize {
        total(&[
            room_for::<Route<'_>>(count),
            FilterIndex::size(count.saturating_mul(2)),
            bytes,
            bytes,
        ])
    }

    /// Stores the mappings, whose filters have `bytes` on each side, and checks them.
    pub fn carve(
        carver: &mut Carver<'m>,
        mappings: &[Mapping<'_>],
        bytes: usize,
    ) -> Result<Self, BridgeError> {
        let mut room = [(); 2].map(|()| carver.bytes(bytes).unwrap_or_default());
        let mut refusal = BridgeError::from(Error::MemoryTooSmall);
        let routes = carver.table_with(mappings.len(), |_, number| {
            let route = store(mappings.get(number)?, &mut room);
            route.map_err(|error| refusal = BridgeError::in_mapping(number, None, error)).ok()
        });
        let routes = routes.ok_or(refusal)?;
        let index = FilterIndex::carve(carver, (routes.len() as u16).saturating_mul(2));
        let mut routes = Self(routes, index.ok_or(refusal)?);
        for side in [Side::Local, Side::Upstream] {
            for (route, number) in routes.0.iter().zip(routes.before(side) + 1..u16::MAX) {
                if route.direction.leaves(side) {
                    routes.1.insert(route.end(side).filter, number);
                }
            }
        }
        routes.compare(Side::Local)?;
        routes.compare(Side::Upstream)?;
        Ok(routes)
    }

    /// In the index, the upstream filters are numbered after the local ones.
    fn before(&self, side: Side) -> u16 {
        side.of([0, self.0.len() as u16])
    }

    /// Finds the mappings whose filters meet on one side.
    fn compare(&mut self, side: Side) -> Result<(), BridgeError> {
        for number in 0..self.0.len() {
            let Some((route, earlier)) = self.0.get_mut(..=number).and_then(<[_]>::split_last_mut)
            else {
                break;
            };
            let own = *route;
            meet(route, &own, side);
            for other in
                earlier.iter_mut().filter(|it| it.end(side).filter.overlaps(own.end(side).filter))
            {
                if own.direction.leaves(side) && other.direction.leaves(side) {
                    return Err(BridgeError::in_mapping(
                        number,
                        Some(side),
                        Error::MappingsOverlap,
                    ));
                }
                meet(route, other, side);
                meet(other, &own, side);
            }
        }
        Ok(())
    }

    /// Records a side's subscriptions for the first time, on the terms of its first version.
    pub fn subscribe(&mut self, side: Side, handle: &mut Handle<'_>) -> Result<(), BridgeError> {
        for (number, route) in self.0.iter_mut().enumerate() {
            if route.direction.leaves(side) {
                let id = route.subscribe(side, handle).map_err(|error| {
                    let loops = error == Error::NotInThisVersion;
                    let error = if loops { Error::MappingLoops } else { error };
                    BridgeError::in_mapping(number, Some(side), error)
                })?;
                side.of(route.ends.each_mut()).subscription = Some(id);
            }
        }
        Ok(())
    }

    /// Fits the subscriptions to the terms of a new connection.
    pub fn renew(&self, side: Side, handle: &mut Handle<'_>) {
        for route in self.0.iter() {
            if let Some(id) = route.end(side).subscription
                && route.subscribe(side, handle).is_err()
            {
                // The client finds that it cannot send it, and says so in an event.
                handle.resubscribe(id).ok();
            }
        }
    }

    /// Asks a side again for the subscriptions that it has refused.
    pub fn ask_again(&self, side: Side, handle: &mut Handle<'_>) {
        for id in self.0.iter().filter_map(|route| route.end(side).subscription) {
            if handle.subscription(id).is_some_and(|it| it.status == SubscriptionStatus::Refused) {
                handle.resubscribe(id).ok();
            }
        }
    }

    /// The mapping that takes a topic from a side, and what follows its prefix.
    #[inline]
    pub fn find<'a>(&self, topic: TopicName<'a>, from: Side) -> Option<(&Route<'m>, &'a [u8])> {
        let take = |route| Some((route, Route::rest_of(route, topic, from)?));
        if !FAVOURS_SPEED || self.0.len() <= Self::FEW {
            return self.0.iter().find_map(take);
        }
        let (before, count) = (self.before(from), self.0.len() as u16);
        let take = |number: u16| take(self.0.get(place_of(number - before))?);
        take(self.1.find(topic.as_bytes(), (before, before + count), |it| take(it).is_some())?)
    }

    pub fn sends_qos_2_to(&self, side: Side) -> bool {
        self.0.iter().any(|it| it.direction.leaves(side.other()) && it.qos == QoS::ExactlyOnce)
    }

    /// The place of the mapping that has this subscription.
    pub fn owner(&self, id: SubscriptionId, side: Side) -> Option<usize> {
        self.0.iter().position(|route| route.end(side).subscription == Some(id))
    }

    pub fn status(
        &self,
        mapping: usize,
        side: Side,
        handle: &Handle<'_>,
    ) -> Option<SubscriptionStatus> {
        Some(handle.subscription(self.0.get(mapping)?.end(side).subscription?)?.status)
    }

    pub fn count_refused(&self, side: Side, handle: &Handle<'_>) -> u16 {
        let statuses = (0..self.0.len()).filter_map(|mapping| self.status(mapping, side, handle));
        statuses.filter(|&status| status.has_failed()).count() as u16
    }
}

/// Notes what it means for `route` that its filter meets that of `other` on a side.
fn meet(route: &mut Route<'_>, other: &Route<'_>, side: Side) {
    let (takes, gives) = (route.direction.leaves(side), route.direction.leaves(side.other()));
    side.of(route.ends.each_mut()).hears_itself |= takes && other.direction.leaves(side.other());
    *side.of(route.is_two_way.each_mut()) |= gives && other.direction.leaves(side);
}

fn store<'m>(
    mapping: &Mapping<'_>,
    [local, upstream]: &mut [&'m mut [u8]; 2],
) -> Result<Route<'m>, Error> {
    let &Mapping { filter, direction, retain, qos, local_prefix, upstream_prefix } = mapping;
    let ends =
        [store_end(local_prefix, filter, local)?, store_end(upstream_prefix, filter, upstream)?];
    let starts_open = matches!(filter.as_bytes(), [b'+' | b'#', ..]);
    Ok(Route { ends, direction, retain, qos, starts_open, is_two_way: [false; 2] })
}

fn store_end<'m>(prefix: &str, filter: &str, room: &mut &'m mut [u8]) -> Result<End<'m>, Error> {
    if !prefix.is_empty() {
        TopicName::new(prefix).map_err(|_| Error::InvalidTopic)?;
    }
    let bytes =
        room.split_off_mut(..prefix.len().saturating_add(filter.len())).ok_or(Error::TableFull)?;
    copy_run(bytes, prefix.as_bytes()).and_then(|rest| copy_run(rest, filter.as_bytes()));
    let bytes = &*bytes;
    // A share is no part of a topic, so it could not be published to.
    let filter = TopicFilter::new(bytes).ok().filter(|filter| !filter.is_shared());
    Ok(End {
        filter: filter.ok_or(Error::InvalidFilter)?,
        prefix: bytes.get(..prefix.len()).unwrap_or_default(),
        subscription: None,
        hears_itself: false,
        is_subtree: bytes.ends_with(b"/#") && !bytes.contains(&b'+'),
    })
}
