//! A list of properties: checking, reading and building one.

use core::fmt;
use core::ops::Range;

use super::table::Rule;
use super::{Entry, IdSet, Place, Property, PropertyId};
use crate::protocol::scan::any_byte;
use crate::protocol::wire::{MAX_REMAINING_LENGTH, Reader, Writer, memory_len, wire_len};
use crate::protocol::{DecodeError, EncodeError};
use crate::tuning::{FAVOURS_SPEED, hot, shared};

/// Known properties with valid values, as they stand on the wire after the Property Length.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Properties<'a>(&'a [u8]);

impl<'a> Properties<'a> {
    /// The empty list.
    pub const NONE: Self = Self(&[]);

    /// Checks the bytes of a list, such as [`as_bytes`](Self::as_bytes) gave.
    pub fn new(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        if wire_len(bytes.len()) > MAX_REMAINING_LENGTH {
            return Err(DecodeError::VariableByteInteger);
        }
        walk(bytes, |rule, entry| entry.check_value(rule.shape)).map(|()| Self(bytes))
    }

    /// Wraps bytes that were checked before they were stored.
    #[inline]
    pub(crate) const fn trusted(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// Reads a Property Length and its list, which must suit `place`.
    #[apply(hot)]
    pub fn read(reader: &mut Reader<'a>, place: Place) -> Result<Self, DecodeError> {
        let len = reader.varint()?;
        if len == 0 {
            return Ok(Self::NONE);
        }
        let bytes = reader.take(memory_len(len))?;
        check_received(bytes, place).map(|_| Self(bytes))
    }

    /// Does the work of [`new`](Self::new) and [`check`](Self::check) in one pass, and says which
    /// properties there are.
    #[inline]
    pub(crate) fn survey(self, place: Place) -> Result<IdSet, DecodeError> {
        check_received(self.0, place)
    }

    /// Checks that each property may stand in `place`, and as often as it does.
    pub fn check(self, place: Place) -> Result<(), DecodeError> {
        let mut seen = IdSet::of(&[]);
        walk(self.0, |rule, _| seen.admit(rule, place))?;
        seen.check_method(place)
    }

    /// The list as it stands on the wire.
    #[inline]
    pub const fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// Whether there are no properties.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The first property, and the list after it.
    pub fn split_first(self) -> Option<(Entry<'a>, Self)> {
        let mut reader = Reader::new(self.0);
        let (_, entry) = Entry::read(&mut reader).ok()?;
        Some((entry, Self(reader.rest())))
    }

    /// Each property in its untyped form, in order.
    pub fn entries(mut self) -> impl Iterator<Item = Entry<'a>> + Clone {
        core::iter::from_fn(move || {
            let (entry, rest) = self.split_first()?;
            self = rest;
            Some(entry)
        })
    }

    /// Each property, in order.
    pub fn iter(self) -> impl Iterator<Item = Property<'a>> + Clone {
        self.entries().filter_map(Property::from_entry)
    }

    /// The first property with this identifier.
    pub fn find(self, id: PropertyId) -> Option<Entry<'a>> {
        // Where its identifier's byte is nowhere, the list need not be taken apart.
        if FAVOURS_SPEED && !any_byte(self.0, |byte| byte == id as u8) {
            return None;
        }
        let mut reader = Reader::new(self.0);
        while let Ok((_, entry)) = Entry::read(&mut reader) {
            if entry.id == id {
                return Some(entry);
            }
        }
        None
    }

    /// Whether there is a property with this identifier.
    pub fn has(self, id: PropertyId) -> bool {
        self.find(id).is_some()
    }

    /// The first property with this identifier, as a list of its own; or the empty list.
    pub fn alone(self, id: PropertyId) -> Self {
        Self(self.0.get(self.range_of(id)).unwrap_or_default())
    }

    #[apply(shared)]
    fn range_of(mut self, id: PropertyId) -> Range<usize> {
        let len = self.0.len();
        while let Some((entry, rest)) = self.split_first() {
            if entry.id == id {
                return len - self.0.len()..len - rest.0.len();
            }
            self = rest;
        }
        0..0
    }

    /// The three parts of the list that are left without the first of each of two properties.
    pub(crate) fn without(self, one: PropertyId, other: PropertyId) -> [&'a [u8]; 3] {
        let (one, other) = (self.range_of(one), self.range_of(other));
        let (first, second) = if one.end <= other.end { (one, other) } else { (other, one) };
        [0..first.start, first.end..second.start, second.end..self.0.len()]
            .map(|part| self.0.get(part).unwrap_or_default())
    }

    /// The four bytes of the Message Expiry Interval in a stored list, for counting it down.
    pub(crate) fn expiry_in(list: &mut [u8]) -> Option<&mut [u8; 4]> {
        let range = Properties(list).range_of(PropertyId::MessageExpiryInterval);
        list.get_mut(range)?.last_chunk_mut()
    }
}

impl fmt::Debug for Properties<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

#[inline]
fn walk<'a>(
    bytes: &'a [u8],
    mut visit: impl FnMut(Rule, &Entry<'a>) -> Result<(), DecodeError>,
) -> Result<(), DecodeError> {
    const USER_PROPERTY: u8 = PropertyId::UserProperty as u8;
    const SUBSCRIPTION: u8 = PropertyId::SubscriptionIdentifier as u8;
    let mut reader = Reader::new(bytes);
    while !reader.is_empty() {
        // The two kinds that come in numbers each get a copy of `visit` whose rule is a constant.
        if FAVOURS_SPEED
            && let [SUBSCRIPTION, number @ ..] = reader.rest()
            && let Some(rule) = Rule::of(SUBSCRIPTION)
        {
            reader = Reader::new(number);
            visit(rule, &Entry::number(rule.id, reader.varint()?))?;
            continue;
        }
        if FAVOURS_SPEED
            && let [USER_PROPERTY, pair @ ..] = reader.rest()
            && let Some(rule) = Rule::of(USER_PROPERTY)
        {
            reader = Reader::new(pair);
            let (name, bytes) = (reader.binary()?, reader.binary()?);
            visit(rule, &Entry { name, ..Entry::bytes(rule.id, bytes) })?;
            continue;
        }
        // By reference, since `?` would copy the entry twice.
        match &Entry::read(&mut reader) {
            Ok((rule, entry)) => visit(*rule, entry)?,
            Err(error) => return Err(*error),
        }
    }
    Ok(())
}

#[inline(never)]
fn check_received(bytes: &[u8], place: Place) -> Result<IdSet, DecodeError> {
    let mut seen = IdSet::of(&[]);
    walk(
        bytes,
        #[cfg_attr(not(any(target_os = "none", feature = "small")), inline(always))]
        |rule, entry| {
            seen.admit(rule, place)?;
            entry.check_value(rule.shape)
        },
    )?;
    seen.check_method(place).map(|()| seen)
}

/// Builds a list of properties in the caller's buffer.
///
/// ```
/// use rungmq::protocol::properties::{Entry, Property, PropertyWriter};
///
/// let mut buffer = [0; 32];
/// let mut writer = PropertyWriter::new(&mut buffer);
/// writer.push(Property::MessageExpiryInterval(30))?.push(Entry::user("unit", "bar"))?;
/// assert_eq!(writer.finish().iter().count(), 2);
/// # Ok::<(), rungmq::protocol::EncodeError>(())
/// ```
#[derive(Debug)]
pub struct PropertyWriter<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

impl<'a> PropertyWriter<'a> {
    /// Starts an empty list.
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0 }
    }

    /// Appends a property. After an error the list is as it was.
    pub fn push<'p>(&mut self, property: impl Into<Entry<'p>>) -> Result<&mut Self, EncodeError> {
        self.push_entry(&property.into()).map(|()| self)
    }

    fn push_entry(&mut self, entry: &Entry<'_>) -> Result<(), EncodeError> {
        let shape = entry.id.shape();
        entry.check_fields(shape)?;
        entry.check_value(shape)?;
        let mut writer = Writer::after(self.buffer, self.len);
        entry.write(&mut writer);
        let len = writer.finish()?;
        if wire_len(len) > MAX_REMAINING_LENGTH {
            return Err(EncodeError::TooLong);
        }
        self.len = len;
        Ok(())
    }

    /// The finished list.
    pub fn finish(self) -> Properties<'a> {
        Properties(self.buffer.get(..self.len).unwrap_or_default())
    }
}
