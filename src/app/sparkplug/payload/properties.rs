//! A metric's properties, among them its quality and its engineering unit.

use super::super::Flaw;
use super::protobuf::{Fields, bytes_key, put_bytes, put_message};
use super::slot::Slot;
use super::{DataType, Datum};
use crate::Error;
use crate::app::Value;
use crate::protocol::wire::Writer;
use crate::tuning::apart;

const KEY: u32 = bytes_key(1);
const VALUE: u32 = bytes_key(2);
/// The one field of a PropertySetList.
const SET: u32 = bytes_key(1);

const QUALITY: &str = "Quality";
const UNIT: &str = "engUnit";

/// How far a value can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u16)]
pub enum Quality {
    /// Bad
    Bad = 0,
    /// Good
    Good = 192,
    /// Stale
    Stale = 500,
}

/// Named values that go with a metric.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PropertySet<'a>(pub(crate) &'a [u8]);

/// cbindgen:ignore
impl<'a> PropertySet<'a> {
    /// No properties.
    pub const NONE: Self = Self(&[]);

    /// Whether there are none.
    pub const fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each key and its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'a str, Datum<'a>)> + use<'a> {
        Fields(self.0).all(KEY).zip(Fields(self.0).all(VALUE)).filter_map(|(key, value)| {
            Some((str::from_utf8(key).ok()?, Slot::PROPERTY.read(value).ok()?.1))
        })
    }

    /// The value of a key.
    pub fn get(&self, key: &str) -> Option<Datum<'a>> {
        self.iter().find(|&(its_key, _)| its_key == key).map(|(_, datum)| datum)
    }

    /// The quality that it states; without one a value is good. A code of the sender's own is bad,
    /// unless it is one of OPC's good ones, from 192 to 255.
    #[inline]
    pub fn quality(&self) -> Quality {
        let stated = if self.is_empty() { None } else { self.get(QUALITY) };
        match stated.map(|it| it.cast(DataType::Int32).ok().and_then(|it| it.value())) {
            None | Some(Some(Value::I32(192..=255))) => Quality::Good,
            Some(Some(Value::I32(500))) => Quality::Stale,
            Some(_) => Quality::Bad,
        }
    }

    /// The engineering unit, or nothing.
    pub fn unit(&self) -> &'a str {
        match self.get(UNIT).and_then(|it| it.value()) {
            Some(Value::Text(unit)) => unit,
            _ => "",
        }
    }

    /// Writes it as a field, joined by any quality.
    #[apply(apart)]
    pub(super) fn write(&self, writer: &mut Writer<'_>, key: u32, quality: Option<Quality>) {
        put_message(writer, key, |writer| {
            writer.bytes(self.0);
            quality.into_iter().for_each(|it| write_property(writer, QUALITY, &(it as i32).into()));
        });
    }

    pub(super) fn check(&self, depth: u8) -> Result<(), Flaw> {
        Fields(self.0).check_lists(VALUE)?;
        let mut values = Fields(self.0).all(VALUE);
        // [payloads-propertyset-keys-array-size]
        for key in Fields(self.0).all(KEY) {
            let value = values.next().filter(|_| str::from_utf8(key).is_ok());
            Slot::PROPERTY.read(value.ok_or(Flaw::Malformed)?)?.1.check(depth)?;
        }
        values.next().map_or(Ok(()), |_| Err(Flaw::Malformed))
    }
}

impl<'a> From<PropertySet<'a>> for Datum<'a> {
    fn from(set: PropertySet<'a>) -> Self {
        Self::load(DataType::PropertySet, set.0)
    }
}

/// The sets of a PropertySetList.
pub(super) fn sets(list: &[u8]) -> impl Iterator<Item = PropertySet<'_>> {
    Fields(list).all(SET).map(PropertySet)
}

pub(super) fn check_list(list: &[u8], depth: u8) -> Result<(), Flaw> {
    Fields(list).check_lists(SET)?;
    sets(list).try_for_each(|set| set.check(depth))
}

#[inline(never)]
fn write_property(writer: &mut Writer<'_>, key: &str, datum: &Datum<'_>) {
    put_bytes(writer, KEY, key.as_bytes());
    put_message(writer, VALUE, |writer| Slot::PROPERTY.write(writer, datum));
}

/// Writes the property for a unit, unless that is empty.
pub fn write_unit(writer: &mut Writer<'_>, unit: &str) {
    if !unit.is_empty() {
        write_property(writer, UNIT, &unit.into());
    }
}

/// Writes a [`PropertySet`].
#[derive(Debug)]
pub struct PropertyWriter<'a>(Writer<'a>);

impl<'a> PropertyWriter<'a> {
    /// Starts at the front of `room`.
    pub fn new(room: &'a mut [u8]) -> Self {
        Self(Writer::new(room))
    }

    /// Adds a property of a basic type, a set or a list of sets.
    pub fn add<'v>(&mut self, key: &str, datum: impl Into<Datum<'v>>) -> Result<&mut Self, Error> {
        let datum = datum.into();
        if !Slot::PROPERTY.takes(datum.data_type) || datum.data_type == DataType::Uuid {
            return Err(Error::WrongType);
        }
        write_property(&mut self.0, key, &datum);
        Ok(self)
    }

    /// The set, or [`Error::TooLarge`].
    pub fn finish(self) -> Result<PropertySet<'a>, Error> {
        Datum::written(DataType::PropertySet, self.0).map(|set| PropertySet(set.bytes))
    }

    /// Writes a PropertySetList.
    pub fn list(room: &'a mut [u8], sets: &[PropertySet<'_>]) -> Result<Datum<'a>, Error> {
        let mut writer = Writer::new(room);
        sets.iter().for_each(|&set| Self::put_set(&mut writer, set));
        Datum::written(DataType::PropertySetList, writer)
    }

    pub(crate) fn put_set(list: &mut Writer<'_>, set: PropertySet<'_>) {
        put_bytes(list, SET, set.0);
    }
}
