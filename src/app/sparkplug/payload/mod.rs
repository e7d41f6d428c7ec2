//! The payload: Protocol Buffers, read in place and written into the caller's buffer.
//!
//! `protobuf` is the encoding, `datum` a value of any `data_type`, and `metric` a value with its
//! name and time. `array`, `data_set`, `template` and `properties` are the values that hold others.

mod array;
mod data_set;
mod data_type;
mod datum;
mod metadata;
mod metric;
mod properties;
mod protobuf;
mod slot;
mod template;

pub use self::array::ArrayWriter;
pub use self::data_set::{Column, DataSet, DataSetWriter, Row};
pub use self::data_type::DataType;
pub use self::datum::{Datum, MAX_DEPTH};
pub use self::metadata::MetaData;
pub use self::metric::Metric;
pub(super) use self::properties::write_unit;
pub use self::properties::{PropertySet, PropertyWriter, Quality};
use self::protobuf::{Fields, bytes_key, number_key, put_bytes, put_number};
pub use self::template::{Template, TemplateWriter};
use super::Flaw;
use crate::Error;
use crate::protocol::wire::Writer;

const TIMESTAMP: u32 = number_key(1);
const METRIC: u32 = bytes_key(2);
const SEQ: u32 = number_key(3);
const UUID: u32 = bytes_key(4);
const BODY: u32 = bytes_key(5);

/// A payload, read in place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Payload<'a> {
    /// When it was sent, in milliseconds since 1970, UTC.
    pub timestamp_ms: Option<u64>,
    /// Its sequence number.
    pub seq: Option<u64>,
    /// Names the schema of its body; or is empty.
    pub uuid: &'a str,
    /// Bytes outside the metrics.
    pub body: &'a [u8],
    bytes: &'a [u8],
}

impl<'a> Payload<'a> {
    /// Reads all but the inside of the metrics.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Flaw> {
        let (mut payload, mut fields) = (Self { bytes, ..Self::default() }, Fields(bytes));
        while let Some(field) = fields.take()? {
            match field.key {
                METRIC => while fields.take_likely(METRIC)?.is_some() {},
                TIMESTAMP => payload.timestamp_ms = Some(field.number),
                SEQ => payload.seq = Some(field.number),
                UUID => payload.uuid = field.text()?,
                BODY => payload.body = field.bytes,
                _ => field.skip(BODY)?,
            }
        }
        Ok(payload)
    }

    /// Its metrics. Each is checked, with all that it holds, when it is reached.
    #[inline]
    pub fn metrics(&self) -> impl Iterator<Item = Result<Metric<'a>, Flaw>> + use<'a> {
        Fields(self.bytes).all(METRIC).map(|bytes| {
            let metric = Metric::read(bytes)?;
            metric.check(MAX_DEPTH).map(|()| metric)
        })
    }
}

/// Writes a payload, whose parts may come in any order.
#[derive(Debug)]
pub struct PayloadWriter<'a>(pub(super) Writer<'a>);

impl<'a> PayloadWriter<'a> {
    /// Starts at the front of `room`.
    pub fn new(room: &'a mut [u8]) -> Self {
        Self(Writer::new(room))
    }

    /// Goes on after the first `len` bytes of `room`.
    pub fn resume(room: &'a mut [u8], len: usize) -> Self {
        Self(Writer::after(room, len))
    }

    /// Adds the time of sending, in milliseconds since 1970, UTC.
    pub fn timestamp(&mut self, timestamp_ms: u64) -> &mut Self {
        put_number(&mut self.0, TIMESTAMP, timestamp_ms);
        self
    }

    /// Adds the sequence number.
    pub fn seq(&mut self, seq: u8) -> &mut Self {
        put_number(&mut self.0, SEQ, seq.into());
        self
    }

    /// Adds a metric.
    #[inline]
    pub fn metric(&mut self, metric: &Metric<'_>) -> &mut Self {
        self.metric_of_quality(metric, None)
    }

    /// Adds a metric, whose properties are joined by any quality.
    #[inline]
    pub fn metric_of_quality(
        &mut self,
        metric: &Metric<'_>,
        quality: Option<Quality>,
    ) -> &mut Self {
        self.0.in_one_go(
            #[inline(always)]
            |writer| metric.write(writer, METRIC, quality),
        );
        self
    }

    /// Adds bytes outside the metrics, and the name of their schema.
    pub fn body(&mut self, uuid: &str, body: &[u8]) -> &mut Self {
        put_bytes(&mut self.0, UUID, uuid.as_bytes());
        put_bytes(&mut self.0, BODY, body);
        self
    }

    /// The bytes so far, whether or not they fitted.
    pub fn size(&self) -> usize {
        self.0.count()
    }

    /// The payload, or [`Error::TooLarge`].
    pub fn finish(self) -> Result<&'a [u8], Error> {
        self.0.into_bytes().ok_or(Error::TooLarge)
    }
}
