//! A metric of a payload, and what it may say about its value.

use core::ffi::{c_char, c_void};

use super::value::{load_or_null, properties, quality, rungmq_spb_value, text, text_or_none};
use crate::Error;
use crate::app::sparkplug::{MetaData, Metric};
use crate::ffi::arguments::{Out, call, reference, rungmq_bytes, rungmq_result};
use crate::ffi::variable::buffer;

/// A metric, or whatever else a cursor yields. Its text does not end in NUL.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_spb_metric {
    /// Its name, or nothing if the alias stands for it.
    pub name: rungmq_bytes,
    /// Its type and its value.
    pub value: rungmq_spb_value,
    /// The `bytes` of its PropertySet, or nothing.
    pub properties: rungmq_bytes,
    /// Its encoded rungmq_spb_metadata, or nothing.
    pub metadata: rungmq_bytes,
    /// The number that a birth gives it, if it `has_alias`.
    pub alias: u64,
    /// When the value was taken, in milliseconds since 1970, UTC, if it `has_timestamp`.
    pub timestamp_ms: u64,
    /// The rungmq_spb_quality in its properties. A payload's writer adds one that they lack.
    pub quality: u16,
    /// Whether `alias` holds.
    pub has_alias: bool,
    /// Whether `timestamp_ms` holds.
    pub has_timestamp: bool,
    /// Whether the value is for the historian, and not the present one.
    pub is_historical: bool,
    /// Whether the value is not for the historian.
    pub is_transient: bool,
}

/// Text that has a length.
pub unsafe fn counted<'a>(bytes: rungmq_bytes) -> Result<&'a str, Error> {
    // SAFETY: the caller's contract.
    str::from_utf8(unsafe { bytes.get() }?).map_err(|_| Error::InvalidText)
}

impl From<&Metric<'_>> for rungmq_spb_metric {
    #[inline(never)]
    fn from(metric: &Metric<'_>) -> Self {
        Self {
            name: metric.name.as_bytes().into(),
            value: metric.datum.into(),
            properties: metric.properties.0.into(),
            metadata: metric.metadata.into(),
            alias: metric.alias.unwrap_or(0),
            timestamp_ms: metric.timestamp_ms.unwrap_or(0),
            quality: metric.properties.quality() as u16,
            has_alias: metric.alias.is_some(),
            has_timestamp: metric.timestamp_ms.is_some(),
            is_historical: metric.is_historical,
            is_transient: metric.is_transient,
        }
    }
}

impl rungmq_spb_metric {
    /// It, with all that it holds checked.
    pub(super) unsafe fn get<'a>(&self) -> Result<Metric<'a>, Error> {
        // SAFETY: the caller's contract.
        unsafe {
            quality(self.quality)?;
            MetaData::read(self.metadata.get()?).map_err(|_| Error::InvalidArgument)?;
            Ok(Metric {
                name: counted(self.name)?,
                alias: self.has_alias.then_some(self.alias),
                timestamp_ms: self.has_timestamp.then_some(self.timestamp_ms),
                datum: self.value.datum()?,
                is_historical: self.is_historical,
                is_transient: self.is_transient,
                metadata: self.metadata.get()?,
                properties: properties(self.properties)?,
            })
        }
    }
}

/// Makes a metric with only a name, which may be null, and a value, as rungmq_spb_value_init makes
/// one. The name must live as long as the metric.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_metric_init(
    metric: *mut rungmq_spb_metric,
    name: *const c_char,
    r#type: u8,
    variable: *const c_void,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (out, datum) = (Out::required(metric)?, load_or_null(r#type, variable, size)?);
        out.write((&Metric::new(text_or_none(name)?, datum)).into());
        Ok(())
    })
}

/// Finds the value of a key, such as "engUnit", in a metric's `properties`. Without that key it is
/// RUNGMQ_ERROR_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_properties_find(
    set: *const rungmq_bytes,
    key: *const c_char,
    value: *mut rungmq_spb_value,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (set, out) = (properties(*reference(set)?)?, Out::required(value)?);
        set.get(text(key)?).map(|datum| out.write(datum.into())).ok_or(Error::NotFound)
    })
}

/// What a metric says about its Bytes or its File. Text that it leaves out is empty.
#[repr(C)]
pub struct rungmq_spb_metadata {
    /// Its media type.
    pub content_type: rungmq_bytes,
    /// The file's name.
    pub file_name: rungmq_bytes,
    /// The file's type.
    pub file_type: rungmq_bytes,
    /// The MD5 of the data.
    pub md5: rungmq_bytes,
    /// Anything else.
    pub description: rungmq_bytes,
    /// The size of the whole, if it `has_total`.
    pub total: u64,
    /// The number of this part, if it `has_seq`.
    pub seq: u64,
    /// Whether `total` holds.
    pub has_total: bool,
    /// Whether `seq` holds.
    pub has_seq: bool,
    /// Whether the value is one of several parts.
    pub is_multi_part: bool,
}

/// Reads a metric's `metadata`, in place.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_metadata_read(
    metadata: *mut rungmq_spb_metadata,
    encoded: *const rungmq_bytes,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let it = MetaData::read(reference(encoded)?.get()?).map_err(|_| Error::InvalidArgument)?;
        Out::required(metadata)?.write(rungmq_spb_metadata {
            content_type: it.content_type.as_bytes().into(),
            file_name: it.file_name.as_bytes().into(),
            file_type: it.file_type.as_bytes().into(),
            md5: it.md5.as_bytes().into(),
            description: it.description.as_bytes().into(),
            total: it.size.unwrap_or(0),
            seq: it.seq.unwrap_or(0),
            has_total: it.size.is_some(),
            has_seq: it.seq.is_some(),
            is_multi_part: it.is_multi_part,
        });
        Ok(())
    })
}

/// Encodes metadata in `room`, and points `*encoded`, such as a metric's `metadata`, at it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_metadata_write(
    metadata: *const rungmq_spb_metadata,
    room: *mut c_void,
    room_size: usize,
    encoded: *mut rungmq_bytes,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (given, out) = (reference(metadata)?, Out::required(encoded)?);
        let metadata = MetaData {
            is_multi_part: given.is_multi_part,
            size: given.has_total.then_some(given.total),
            seq: given.has_seq.then_some(given.seq),
            content_type: counted(given.content_type)?,
            file_name: counted(given.file_name)?,
            file_type: counted(given.file_type)?,
            md5: counted(given.md5)?,
            description: counted(given.description)?,
        };
        metadata.write(buffer(room, room_size)?).map(|bytes| out.write(bytes.into()))
    })
}
