//! One property on the wire.

use super::PropertyId;
use super::table::Rule;
use crate::protocol::wire::{MAX_REMAINING_LENGTH, Reader, Writer};
use crate::protocol::{DecodeError, Text, TopicName};
use crate::tuning::hot;

/// How a property's value is laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A byte that is 0 or 1.
    Flag,
    /// A Two Byte Integer.
    TwoBytes,
    /// A Four Byte Integer.
    FourBytes,
    /// A Variable Byte Integer.
    Variable,
    /// Binary Data.
    Binary,
    /// A string.
    Text,
    /// A string that is a topic name.
    Topic,
    /// Two strings.
    Pair,
}

impl Shape {
    /// Whether the value is in [`Entry::number`], and not in [`Entry::bytes`].
    pub const fn is_number(self) -> bool {
        matches!(self, Self::Flag | Self::TwoBytes | Self::FourBytes | Self::Variable)
    }
}

/// Any property in one untyped form, which costs firmware less than a [`Property`](super::Property).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// Which property it is.
    pub id: PropertyId,
    /// Its value, if that is a number.
    pub number: u32,
    /// The name of a User Property.
    pub name: &'a [u8],
    /// Its value, if that is text or bytes.
    pub bytes: &'a [u8],
}

impl<'a> Entry<'a> {
    /// A property whose value is a number.
    pub const fn number(id: PropertyId, number: u32) -> Self {
        Self { id, number, name: &[], bytes: &[] }
    }

    /// A property whose value is text or bytes.
    pub const fn bytes(id: PropertyId, bytes: &'a [u8]) -> Self {
        Self { id, number: 0, name: &[], bytes }
    }

    /// A User Property.
    pub const fn user(name: &'a str, value: &'a str) -> Self {
        Self { name: name.as_bytes(), ..Self::bytes(PropertyId::UserProperty, value.as_bytes()) }
    }

    /// Reads a property without judging its value. Every identifier fits one byte.
    #[apply(hot)]
    pub(super) fn read(reader: &mut Reader<'a>) -> Result<(Rule, Self), DecodeError> {
        let rule = Rule::of(reader.u8()?).ok_or(DecodeError::PropertyNotAllowed)?;
        let mut entry = Self::number(rule.id, 0);
        match rule.shape {
            Shape::Flag => entry.number = reader.u8()?.into(),
            Shape::TwoBytes => entry.number = reader.u16()?.into(),
            Shape::FourBytes => entry.number = reader.u32()?,
            Shape::Variable => entry.number = reader.varint()?,
            Shape::Binary | Shape::Text | Shape::Topic => entry.bytes = reader.binary()?,
            Shape::Pair => (entry.name, entry.bytes) = (reader.binary()?, reader.binary()?),
        }
        Ok((rule, entry))
    }

    #[apply(hot)]
    pub(super) fn check_value(&self, shape: Shape) -> Result<(), DecodeError> {
        use PropertyId::{MaximumPacketSize, ReceiveMaximum, SubscriptionIdentifier, TopicAlias};
        let text = |bytes| Text::new::<[u8]>(bytes).map(drop).ok_or(DecodeError::Text);
        let is_in_range = match (shape, self.id, self.number) {
            (_, TopicAlias, 0) => return Err(DecodeError::TopicAlias),
            (_, ReceiveMaximum | MaximumPacketSize | SubscriptionIdentifier, 0) => false,
            (Shape::Flag, _, number) => number <= 1,
            (Shape::TwoBytes, _, number) => number <= u16::MAX.into(),
            (Shape::Variable, _, number) => number <= MAX_REMAINING_LENGTH,
            (Shape::FourBytes | Shape::Binary, ..) => true,
            (Shape::Text, ..) => return text(self.bytes),
            (Shape::Pair, ..) => return text(self.name).and_then(|()| text(self.bytes)),
            (Shape::Topic, ..) => {
                text(self.bytes).map(|()| TopicName::received(self.bytes).is_ok())?
            }
        };
        if is_in_range { Ok(()) } else { Err(DecodeError::PropertyValue) }
    }

    /// Fails if a field is set that `shape` has no place for, since writing would leave it out.
    pub(super) fn check_fields(&self, shape: Shape) -> Result<(), DecodeError> {
        let has_stray_value =
            if shape.is_number() { !self.bytes.is_empty() } else { self.number != 0 };
        let has_stray_name = shape != Shape::Pair && !self.name.is_empty();
        if has_stray_value || has_stray_name { Err(DecodeError::PropertyValue) } else { Ok(()) }
    }

    /// Writes a property whose value is known to be good.
    pub(crate) fn write(&self, writer: &mut Writer<'_>) {
        writer.u8(self.id as u8);
        match self.id.shape() {
            Shape::Flag | Shape::Variable => writer.varint(self.number),
            Shape::TwoBytes => writer.u16(self.number as u16),
            Shape::FourBytes => writer.u32(self.number),
            Shape::Binary | Shape::Text | Shape::Topic => writer.binary(self.bytes),
            Shape::Pair => {
                writer.binary(self.name);
                writer.binary(self.bytes);
            }
        }
    }
}
