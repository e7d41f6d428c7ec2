//! Reading a payload, and the values that hold others, in place.

use core::ffi::c_void;

use super::metric::rungmq_spb_metric;
use super::value::{datum, properties, rungmq_spb_value};
use crate::Error;
use crate::app::sparkplug::{Datum, Metric, Payload};
use crate::ffi::arguments::{
    Out, call, check, reference, rungmq_bytes, rungmq_result, seek, slice,
};

/// A place in a list, for rungmq_spb_next. It may be copied, and what it reads must outlive it.
#[repr(C)]
pub struct rungmq_spb_cursor {
    /// Private.
    pub opaque: [usize; 22],
}

/// What a cursor holds.
#[repr(C)]
struct Walk<I> {
    mark: usize,
    step: unsafe fn(*mut rungmq_spb_cursor) -> Option<Metric<'static>>,
    list: I,
}

const MARK: usize = 0x6375;

/// Puts a list into a cursor that has been checked, if one is wanted.
unsafe fn open<I: Iterator<Item = Metric<'static>>>(cursor: &Out<rungmq_spb_cursor>, list: I) {
    const {
        assert!(size_of::<Walk<I>>() <= size_of::<rungmq_spb_cursor>());
        assert!(align_of::<Walk<I>>() <= align_of::<rungmq_spb_cursor>());
    }
    // SAFETY: `step` is only ever given the cursor that holds it, or a copy. That has room for it.
    unsafe {
        let step = |cursor: *mut rungmq_spb_cursor| (*cursor.cast::<Walk<I>>()).list.next();
        cursor.cast().write(Walk { mark: MARK, step, list });
    }
}

fn named((name, datum): (&'static str, Datum<'static>)) -> Metric<'static> {
    Metric::new(name, datum)
}

fn nameless(datum: impl Into<Datum<'static>>) -> Metric<'static> {
    Metric::new("", datum)
}

/// Steps through a list: `while (rungmq_spb_next(&cursor, &metric) > 0)`. Returns 1 with the next
/// entry, 0 at the end, or a negative rungmq_error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_next(
    cursor: *mut rungmq_spb_cursor,
    metric: *mut rungmq_spb_metric,
) -> i32 {
    // SAFETY: the caller's contract. Past the test of its mark, the cursor is one that was opened.
    seek(|| unsafe {
        check(cursor)?;
        let (walk, out) = (cursor.cast::<Walk<()>>(), Out::required(metric)?);
        if (*walk).mark != MARK {
            return Err(Error::BadHandle);
        }
        Ok(((*walk).step)(cursor).map(|metric| out.write((&metric).into())).is_some())
    })
}

/// What a payload has besides its metrics.
#[repr(C)]
pub struct rungmq_spb_payload {
    /// Text that names the schema of its body, or nothing.
    pub uuid: rungmq_bytes,
    /// Bytes outside the metrics, or nothing.
    pub body: rungmq_bytes,
    /// When it was sent, in milliseconds since 1970, UTC, if it `has_timestamp`.
    pub timestamp_ms: u64,
    /// Its sequence number, if it `has_seq`. A sound one is at most 255.
    pub seq: u64,
    /// Whether `timestamp_ms` holds.
    pub has_timestamp: bool,
    /// Whether `seq` holds.
    pub has_seq: bool,
}

/// Checks the whole of a payload, and reads it in place. `payload` and `metrics` may be null.
///
/// Returns RUNGMQ_OK; or, having set neither, a rungmq_spb_flaw or a negative rungmq_error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_payload_read(
    bytes: *const c_void,
    len: usize,
    payload: *mut rungmq_spb_payload,
    metrics: *mut rungmq_spb_cursor,
) -> i32 {
    // SAFETY: the caller's contract.
    let read = unsafe { slice(bytes.cast(), len) }.and_then(|bytes| unsafe {
        let (out, metrics) = (Out::optional(payload)?, Out::optional(metrics)?);
        Ok(Payload::read(bytes).and_then(|it| {
            it.metrics().try_for_each(|metric| metric.map(drop))?;
            out.write(rungmq_spb_payload {
                uuid: it.uuid.as_bytes().into(),
                body: it.body.into(),
                timestamp_ms: it.timestamp_ms.unwrap_or(0),
                seq: it.seq.unwrap_or(0),
                has_timestamp: it.timestamp_ms.is_some(),
                has_seq: it.seq.is_some(),
            });
            open(&metrics, it.metrics().map_while(Result::ok));
            Ok(())
        }))
    });
    read.map_or_else(|error| error as i32, |read| read.err().map_or(0, |flaw| flaw as i32))
}

/// Opens the elements of an array, which have no names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_array_read(
    value: *const rungmq_spb_value,
    elements: *mut rungmq_spb_cursor,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (array, out) = (datum(value)?, Out::required(elements)?);
        let (of, list) =
            array.data_type().element().zip(array.elements()).ok_or(Error::WrongType)?;
        open(&out, list.map_while(move |it| Datum::from(it).cast(of).ok()).map(nameless));
        Ok(())
    })
}

/// Opens a DataSet. Each of its `columns` is a name with a null of its type. Its `cells` have no
/// names, and come row by row, one for each column. Either cursor may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_data_set_read(
    value: *const rungmq_spb_value,
    columns: *mut rungmq_spb_cursor,
    cells: *mut rungmq_spb_cursor,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (columns, cells) = (Out::optional(columns)?, Out::optional(cells)?);
        let table = datum(value)?.data_set().ok_or(Error::WrongType)?;
        open(&columns, table.columns().map(|(name, of)| named((name, Datum::null(of)))));
        // `flat_map` would keep a second row, for going backwards.
        let mut rows = table.rows().map(|row| row.cells());
        let mut row = rows.next();
        let next =
            move || row.as_mut()?.next().or_else(|| row.insert(rows.next()?).next()).map(nameless);
        open(&cells, core::iter::from_fn(next));
        Ok(())
    })
}

/// What a Template has besides its members and parameters.
#[repr(C)]
pub struct rungmq_spb_template {
    /// The name of an instance's definition.
    pub definition: rungmq_bytes,
    /// Its version, or nothing.
    pub version: rungmq_bytes,
    /// Whether it is a definition.
    pub is_definition: bool,
}

/// Opens a Template. An instance in a data message may have only the members that changed. Any of
/// the last three arguments may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_template_read(
    value: *const rungmq_spb_value,
    about: *mut rungmq_spb_template,
    members: *mut rungmq_spb_cursor,
    parameters: *mut rungmq_spb_cursor,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (members, parameters) = (Out::optional(members)?, Out::optional(parameters)?);
        let it = datum(value)?.template().ok_or(Error::WrongType)?;
        Out::optional(about)?.write(rungmq_spb_template {
            definition: it.definition.as_bytes().into(),
            version: it.version.as_bytes().into(),
            is_definition: it.is_definition,
        });
        open(&members, it.members());
        open(&parameters, it.parameters().map(named));
        Ok(())
    })
}

/// Opens a metric's `properties`, or the `bytes` of a PropertySet. Each key is a name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_properties_read(
    set: *const rungmq_bytes,
    entries: *mut rungmq_spb_cursor,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        open(&Out::required(entries)?, properties(*reference(set)?)?.iter().map(named));
        Ok(())
    })
}

/// Opens the sets of a PropertySetList, which have no names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_property_sets_read(
    value: *const rungmq_spb_value,
    sets: *mut rungmq_spb_cursor,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let list = datum(value)?.property_sets().ok_or(Error::WrongType)?;
        open(&Out::required(sets)?, list.map(nameless));
        Ok(())
    })
}
