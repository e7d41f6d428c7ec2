//! Writing a payload, and the values that hold others, into the caller's buffer.

use core::ffi::{c_char, c_void};

use super::metric::{counted, rungmq_spb_metric};
use super::reader::rungmq_spb_payload;
use super::value::{data_type, load_or_null, quality, rungmq_spb_value, text, text_or_none};
use crate::Error;
use crate::app::sparkplug::{
    ArrayWriter, DataSetWriter, DataType, Datum, Metric, PayloadWriter, PropertyWriter, Quality,
    TemplateWriter,
};
use crate::ffi::arguments::{Out, call, check, reference, rungmq_result, slice};
use crate::ffi::variable::buffer;
use crate::protocol::wire::Writer;

/// Writes a payload or a value into a buffer: begin, add to it, and end. What is added is copied,
/// and must lie outside that buffer. A refusal adds nothing. Only an array is refused at once for
/// lack of room; for the rest, rungmq_spb_end tells.
#[repr(C)]
pub struct rungmq_spb_writer {
    /// Private.
    pub opaque: [usize; 10],
}

/// A column of a DataSet that is to be written.
#[repr(C)]
pub struct rungmq_spb_column {
    /// Its name.
    pub name: *const c_char,
    /// Its rungmq_spb_type: a number, a Boolean, a DateTime, a String or a Text.
    pub r#type: u8,
}

enum Draft {
    Payload(PayloadWriter<'static>),
    Array(ArrayWriter<'static>),
    DataSet(Writer<'static>, &'static [rungmq_spb_column]),
    Template(TemplateWriter<'static>),
    Properties(PropertyWriter<'static>),
    PropertySets(Writer<'static>),
}

/// What a writer holds.
#[repr(C)]
struct Desk {
    /// As for a part, its own address and a tag, so that no copy writes to the same buffer.
    mark: usize,
    draft: Draft,
}

const TAG: usize = 0x7772;
const _: () = assert!(size_of::<Desk>() <= size_of::<rungmq_spb_writer>());
const _: () = assert!(align_of::<Desk>() <= align_of::<rungmq_spb_writer>());

unsafe fn begin(
    writer: *mut rungmq_spb_writer,
    (room, room_size): (*mut c_void, usize),
    make: impl FnOnce(&'static mut [u8]) -> Result<Draft, Error>,
) -> rungmq_result {
    // SAFETY: the caller's contract. The mark is spoilt first, in case this one is refused.
    call(|| unsafe {
        let desk = check(writer).map(|()| writer.cast::<Desk>())?;
        (*desk).mark = 0;
        desk.write(Desk { mark: desk.addr() ^ TAG, draft: make(buffer(room, room_size)?)? });
        Ok(())
    })
}

unsafe fn desk<'a>(writer: *mut rungmq_spb_writer) -> Result<&'a mut Desk, Error> {
    let desk = check(writer).map(|()| writer.cast::<Desk>())?;
    // SAFETY: it is readable by the caller's contract, and past the test it has been begun.
    unsafe {
        if (*desk).mark == desk.addr() ^ TAG { Ok(&mut *desk) } else { Err(Error::BadHandle) }
    }
}

/// Begins a payload in `room`, with what `payload` has unless that is null. Metrics are added to
/// it, and it ends as a value of Bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_begin_payload(
    writer: *mut rungmq_spb_writer,
    room: *mut c_void,
    room_size: usize,
    payload: *const rungmq_spb_payload,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        begin(writer, (room, room_size), |room| {
            let mut writer = PayloadWriter::new(room);
            if !payload.is_null() {
                let given = reference(payload)?;
                if given.has_timestamp {
                    writer.timestamp(given.timestamp_ms);
                }
                if given.has_seq {
                    writer.seq(given.seq.try_into().map_err(|_| Error::InvalidArgument)?);
                }
                if given.uuid.len > 0 || given.body.len > 0 {
                    writer.body(counted(given.uuid)?, given.body.get()?);
                }
            }
            Ok(Draft::Payload(writer))
        })
    }
}

/// Begins an array, a PropertySet or a PropertySetList, as its rungmq_spb_type says. Elements,
/// properties or sets are added to it; of these, only a property needs a name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_begin_list(
    writer: *mut rungmq_spb_writer,
    room: *mut c_void,
    room_size: usize,
    r#type: u8,
) -> rungmq_result {
    let make = |room| match data_type(r#type)? {
        DataType::PropertySet => Ok(Draft::Properties(PropertyWriter::new(room))),
        DataType::PropertySetList => Ok(Draft::PropertySets(Writer::new(room))),
        array => ArrayWriter::new(room, array).map(Draft::Array),
    };
    // SAFETY: the caller's contract.
    unsafe { begin(writer, (room, room_size), make) }
}

/// Begins a DataSet, to which rows are added. The columns must live until its end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_begin_data_set(
    writer: *mut rungmq_spb_writer,
    room: *mut c_void,
    room_size: usize,
    columns: *const rungmq_spb_column,
    count: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        begin(writer, (room, room_size), |room| {
            let columns = slice(columns, count)?;
            let given = columns.iter().map(|it| Ok((text(it.name)?, data_type(it.r#type)?)));
            given.clone().try_for_each(|column: Result<_, Error>| column.map(drop))?;
            Ok(Draft::DataSet(DataSetWriter::head(room, given.map_while(Result::ok))?, columns))
        })
    }
}

/// Begins an instance of the Template with this name, or with null a definition. Members and
/// parameters are added to it. `version` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_begin_template(
    writer: *mut rungmq_spb_writer,
    room: *mut c_void,
    room_size: usize,
    definition: *const c_char,
    version: *const c_char,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        begin(writer, (room, room_size), |room| {
            let version = text_or_none(version)?;
            Ok(Draft::Template(match definition.is_null() {
                true => TemplateWriter::definition(room, version),
                false => TemplateWriter::instance(room, text(definition)?, version),
            }))
        })
    }
}

#[inline(never)]
fn add(draft: &mut Draft, metric: &Metric<'_>, quality: Option<Quality>) -> Result<(), Error> {
    let data_type = metric.datum.data_type();
    match draft {
        Draft::Payload(it) if data_type.suits_a_metric() || data_type == DataType::Unknown => {
            it.metric_of_quality(metric, quality);
        }
        Draft::Array(it) => _ = it.push(metric.datum)?,
        Draft::Template(it) => _ = it.member(metric)?,
        Draft::Properties(it) => _ = it.add(metric.name, metric.datum)?,
        Draft::PropertySets(it) => {
            PropertyWriter::put_set(it, metric.datum.property_set().ok_or(Error::WrongType)?);
        }
        Draft::Payload(_) | Draft::DataSet(..) => return Err(Error::WrongType),
    }
    Ok(())
}

/// Adds a metric, a member, an element, a property or a set, as the writer takes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_add_metric(
    writer: *mut rungmq_spb_writer,
    metric: *const rungmq_spb_metric,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (desk, given) = (desk(writer)?, reference(metric)?);
        let (metric, quality) = (given.get()?, quality(given.quality)?);
        let is_lacking = quality != Quality::Good && metric.properties.get("Quality").is_none();
        add(&mut desk.draft, &metric, is_lacking.then_some(quality))
    })
}

/// Like rungmq_spb_metric_init and then rungmq_spb_add_metric.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_add(
    writer: *mut rungmq_spb_writer,
    name: *const c_char,
    r#type: u8,
    variable: *const c_void,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (desk, datum) = (desk(writer)?, load_or_null(r#type, variable, size)?);
        add(&mut desk.draft, &Metric::new(text_or_none(name)?, datum), None)
    })
}

/// Like rungmq_spb_add, for a parameter of a Template. In a definition, a null gives no default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_add_parameter(
    writer: *mut rungmq_spb_writer,
    name: *const c_char,
    r#type: u8,
    variable: *const c_void,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let Draft::Template(it) = &mut desk(writer)?.draft else { return Err(Error::WrongType) };
        it.parameter(text(name)?, load_or_null(r#type, variable, size)?).map(drop)
    })
}

/// Adds a row to a DataSet, with a value or a null of each column's type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_add_row(
    writer: *mut rungmq_spb_writer,
    cells: *const rungmq_spb_value,
    count: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let Draft::DataSet(it, columns) = &mut desk(writer)?.draft else {
            return Err(Error::WrongType);
        };
        let typed = slice(cells, count)?.iter().zip(*columns).map(|(cell, column)| {
            cell.datum()?.cast(data_type(column.r#type)?).map_err(|_| Error::WrongType)
        });
        if count == columns.len() {
            DataSetWriter::put_row(it, typed)
        } else {
            Err(Error::WrongType)
        }
    })
}

/// Ends the writing, and gives a value whose `bytes` are in the buffer. It is RUNGMQ_ERROR_TOO_LARGE
/// if they did not fit, and RUNGMQ_ERROR_INVALID_ARGUMENT if values nest more than 8 deep.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_end(
    writer: *mut rungmq_spb_writer,
    value: *mut rungmq_spb_value,
) -> rungmq_result {
    // SAFETY: the caller's contract. The draft is moved out once, since the mark then refuses all.
    call(|| unsafe {
        let (desk, out) = (desk(writer)?, Out::required(value)?);
        desk.mark = 0;
        let datum = match core::ptr::read(&raw const desk.draft) {
            Draft::Payload(it) => it.finish()?.into(),
            Draft::Array(it) => it.finish(),
            Draft::DataSet(it, _) => Datum::written(DataType::DataSet, it)?,
            Draft::Template(it) => it.finish()?,
            Draft::Properties(it) => it.finish()?.into(),
            Draft::PropertySets(it) => Datum::written(DataType::PropertySetList, it)?,
        };
        out.write(datum.into());
        Ok(())
    })
}
