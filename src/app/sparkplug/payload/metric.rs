//! A metric: a value with its name or alias, its time and its properties.

use super::super::Flaw;
use super::protobuf::{
    Field, Fields, bytes_key, number_key, open_message, put_any_bytes, put_number, put_steady,
};
use super::slot::{Found, Slot};
use super::{DataType, Datum, MetaData, PropertySet, Quality};
use crate::protocol::wire::Writer;
use crate::tuning::hot_shared;

const NAME: u32 = bytes_key(1);
const ALIAS: u32 = number_key(2);
const TIMESTAMP: u32 = number_key(3);
const DATA_TYPE: u32 = number_key(4);
const IS_HISTORICAL: u32 = number_key(5);
const IS_TRANSIENT: u32 = number_key(6);
const METADATA: u32 = bytes_key(8);
const PROPERTIES: u32 = bytes_key(9);

/// One metric of a payload or a Template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metric<'a> {
    /// Its name, or empty if the alias stands for it.
    pub name: &'a str,
    /// The number that a birth gives it.
    pub alias: Option<u64>,
    /// When the value was taken, in milliseconds since 1970, UTC.
    pub timestamp_ms: Option<u64>,
    /// Its type and its value.
    pub datum: Datum<'a>,
    /// Whether the value is for the historian, and not the present one.
    pub is_historical: bool,
    /// Whether the value is not for the historian.
    pub is_transient: bool,
    /// Its encoded [`MetaData`], or nothing.
    pub metadata: &'a [u8],
    /// Its properties, such as its quality and its unit.
    pub properties: PropertySet<'a>,
}

impl<'a> Metric<'a> {
    /// A metric with only a name and a value.
    #[inline]
    pub fn new(name: &'a str, datum: impl Into<Datum<'a>>) -> Self {
        Self {
            name,
            alias: None,
            timestamp_ms: None,
            datum: datum.into(),
            is_historical: false,
            is_transient: false,
            metadata: &[],
            properties: PropertySet::NONE,
        }
    }

    #[apply(hot_shared)]
    pub(super) fn read(bytes: &'a [u8]) -> Result<Self, Flaw> {
        let (mut found, mut fields) = (Found::NOTHING, Fields(bytes));
        let mut metric = Self::new("", Datum::null(DataType::Unknown));
        // The order in which nearly every sender starts.
        metric.take(fields.take_likely(NAME)?, &mut found)?;
        metric.take(fields.take_likely(ALIAS)?, &mut found)?;
        metric.take(fields.take_likely(TIMESTAMP)?, &mut found)?;
        metric.take(fields.take_likely(DATA_TYPE)?, &mut found)?;
        while let field @ Some(_) = fields.take()? {
            metric.take(field, &mut found)?;
        }
        Ok(Self { name: found.name, datum: found.datum()?, ..metric })
    }

    #[inline(always)]
    fn take(&mut self, field: Option<Field<'a>>, found: &mut Found<'a>) -> Result<(), Flaw> {
        let Some(field) = field else { return Ok(()) };
        match field.key {
            ALIAS => self.alias = Some(field.number),
            TIMESTAMP => self.timestamp_ms = Some(field.number),
            IS_HISTORICAL => self.is_historical = field.number != 0,
            IS_TRANSIENT => self.is_transient = field.number != 0,
            METADATA => self.metadata = field.bytes,
            PROPERTIES => self.properties = PropertySet(field.bytes),
            _ => Slot::METRIC.take(&field, found)?,
        }
        Ok(())
    }

    #[apply(hot_shared)]
    pub(super) fn check(&self, depth: u8) -> Result<(), Flaw> {
        if !self.metadata.is_empty() {
            MetaData::read(self.metadata)?;
        }
        if !self.properties.is_empty() {
            Datum::from(self.properties).check(depth)?;
        }
        self.datum.check(depth)
    }

    #[apply(hot_shared)]
    pub(super) fn write(&self, writer: &mut Writer<'_>, key: u32, quality: Option<Quality>) {
        let start = open_message(writer, key);
        put_any_bytes(writer, NAME, self.name.as_bytes());
        if let Some(alias) = self.alias {
            put_steady(writer, ALIAS, alias);
        }
        if let Some(timestamp_ms) = self.timestamp_ms {
            put_steady(writer, TIMESTAMP, timestamp_ms);
        }
        if self.is_historical {
            put_number(writer, IS_HISTORICAL, 1);
        }
        if self.is_transient {
            put_number(writer, IS_TRANSIENT, 1);
        }
        put_any_bytes(writer, METADATA, self.metadata);
        if quality.is_some() || !self.properties.is_empty() {
            writer.in_one_go(|writer| self.properties.write(writer, PROPERTIES, quality));
        }
        Slot::METRIC.write(writer, &self.datum);
        writer.fill_in_length(start);
    }
}
