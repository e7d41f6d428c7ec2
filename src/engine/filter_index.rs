//! Finds the numbered filters that may match a topic, without a look at each of them.
//!
//! A filter is indexed by its levels that are no wildcards. Which levels those are is its shape, and
//! a program has few shapes, so a topic is looked up once for each. Firmware looks at every filter.

use super::{Carver, Index, hash};
use crate::protocol::TopicFilter;
use crate::tuning::ForSpeed;

/// The filters of any further shape are all looked at.
const SHAPES: usize = 8;

/// A bit for each of the first levels, set for those that count.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Shape(u16);

impl Shape {
    /// No level counts, as in `#`.
    const OPEN: Self = Self(0);
    /// That of any filter without wildcards.
    const PLAIN: Self = Self(u16::MAX);

    fn of(filter: TopicFilter<'_>) -> Self {
        if !filter.has_wildcard() {
            return Self::PLAIN;
        }
        let levels = levels(filter.as_bytes()).zip(0..u16::BITS - 1);
        Self(levels.map(|(level, place)| u16::from(!matches!(level, b"+" | b"#")) << place).sum())
    }

    /// It is the same for a filter of this shape and for every topic that the filter matches.
    fn key(self, name: &[u8]) -> u16 {
        if self == Self::PLAIN {
            return hash(name);
        }
        let levels = levels(name).zip(0..u16::BITS - self.0.leading_zeros());
        let counted = levels.filter(|(_, place)| self.0 >> place & 1 == 1);
        counted.fold(self.0, |key, (level, _)| key.rotate_left(5) ^ hash(level))
    }
}

fn levels(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.split(|&byte| byte == b'/')
}

/// Filters that are numbered from 1. The filters themselves are the owner's.
#[derive(Default)]
pub struct FilterIndex<'m>(ForSpeed<Chains<'m>>);

#[derive(Default)]
struct Chains<'m> {
    index: Index<'m>,
    /// Each shape that has been met, and then `OPEN`. None is forgotten, so a filter's key stays.
    shapes: [Shape; SHAPES + 1],
    /// Whether any filter has been given the shape `OPEN`.
    has_open: bool,
}

impl Chains<'_> {
    fn key(&mut self, filter: TopicFilter<'_>) -> u16 {
        let (filter, shape) = (filter.unshared(), Shape::of(filter.unshared()));
        let mut places = self.shapes.iter_mut().take(SHAPES);
        let place = places.find(|place| [shape, Shape::OPEN].contains(place));
        let shape = place.map_or(Shape::OPEN, |place| {
            *place = shape;
            shape
        });
        self.has_open |= shape == Shape::OPEN;
        shape.key(filter.as_bytes())
    }
}

impl<'m> FilterIndex<'m> {
    pub const fn size(filters: u16) -> usize {
        Index::size_for_speed(filters)
    }

    pub fn carve(carver: &mut Carver<'m>, filters: u16) -> Option<Self> {
        let mut own = Self::default();
        own.0.iter_mut().try_for_each(|chains| chains.index.carve(carver, filters))?;
        Some(own)
    }

    pub fn insert(&mut self, filter: TopicFilter<'_>, number: u16) {
        for chains in &mut self.0 {
            let key = chains.key(filter);
            chains.index.insert(key, number);
        }
    }

    pub fn remove(&mut self, filter: TopicFilter<'_>, number: u16) {
        for chains in &mut self.0 {
            let key = chains.key(filter);
            chains.index.remove(key, number);
        }
    }

    /// The lowest wanted number after `after`, and up to `last`. Only a filter that matches `name`
    /// may be wanted, or one that is `name` but for a share.
    #[inline]
    pub fn find(
        &self,
        name: &[u8],
        (after, last): (u16, u16),
        is_wanted: impl Fn(u16) -> bool,
    ) -> Option<u16> {
        let Some(candidates) = self.candidates(name) else {
            return (after..last).map(|number| number + 1).find(|&number| is_wanted(number));
        };
        candidates.filter(|&number| after < number && number <= last && is_wanted(number)).min()
    }

    /// Each filter that may match `name`, once and in no order; or in firmware `None`, for all.
    #[inline]
    pub fn candidates(&self, name: &[u8]) -> Option<impl Iterator<Item = u16>> {
        let Chains { index, shapes, has_open } = self.0.first()?;
        let count = shapes.iter().take_while(|&&shape| shape != Shape::OPEN).count()
            + usize::from(*has_open);
        // Two keys may lead to one chain, which is known by its first number.
        let mut firsts = [0; SHAPES + 1];
        let chains = shapes.iter().take(count).enumerate().filter_map(move |(place, shape)| {
            let key = shape.key(name);
            let first = index.chain(key).next().filter(|first| !firsts.contains(first))?;
            *firsts.get_mut(place)? = first;
            Some(index.chain(key))
        });
        Some(chains.flatten())
    }
}
