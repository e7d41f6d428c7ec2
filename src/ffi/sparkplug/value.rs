//! A Sparkplug value, and the variables that it comes from and goes to.

use core::ffi::{c_char, c_void};

use crate::Error;
use crate::app::Kind;
use crate::app::sparkplug::{DataType, Datum, Flaw, PropertySet, Quality};
use crate::ffi::arguments::{
    Out, call, check, optional_text, reference, rungmq_bytes, rungmq_result, slice,
};
use crate::ffi::variable::Variable;
use crate::protocol::Text;
use crate::protocol::wire::copy_to;

/// A Sparkplug value of any type, or null. It holds a number itself, and points at anything else.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_spb_value {
    /// Text, without a NUL; Bytes or a File; or any other value as it is encoded.
    pub bytes: rungmq_bytes,
    /// A number, a truth or a time, as it lies in a variable. rungmq_spb_value_get copies it out.
    pub number: [u8; 8],
    /// Its rungmq_spb_type.
    pub r#type: u8,
    /// Whether it has no value.
    pub is_null: bool,
    /// Whether the payload leaves its type out, as data and commands may. Then `type` only says
    /// which field holds it, and rungmq_spb_value_get takes the type that the birth gave.
    pub is_untyped: bool,
}

pub fn data_type(number: u8) -> Result<DataType, Error> {
    DataType::from_number(number.into()).ok_or(Error::InvalidArgument)
}

pub fn quality(number: u16) -> Result<Quality, Error> {
    Quality::from_number(number.into()).ok_or(Error::InvalidArgument)
}

/// A C string as text, for which null is empty.
#[inline(never)]
pub unsafe fn text_or_none<'a>(pointer: *const c_char) -> Result<&'a str, Error> {
    // SAFETY: the caller's contract.
    unsafe { optional_text(pointer) }.map(Option::unwrap_or_default)
}

pub unsafe fn text<'a>(pointer: *const c_char) -> Result<&'a str, Error> {
    // SAFETY: the caller's contract.
    check(pointer).and_then(|()| unsafe { text_or_none(pointer) })
}

/// The error for a value that the program has given.
fn refusal(flaw: Flaw) -> Error {
    match flaw {
        Flaw::WrongType | Flaw::OutOfRange => Error::WrongType,
        _ => Error::InvalidArgument,
    }
}

/// The type that stands in for one that a payload leaves out.
fn stand_in(datum: &Datum<'_>) -> DataType {
    match datum.value() {
        Some(value) => value.kind().into(),
        None if datum.bytes().is_some() => DataType::Bytes,
        None if datum.data_set().is_some() => DataType::DataSet,
        None if datum.template().is_some() => DataType::Template,
        None if datum.property_set().is_some() => DataType::PropertySet,
        None if datum.is_null() => DataType::Unknown,
        None => DataType::PropertySetList,
    }
}

impl From<Datum<'_>> for rungmq_spb_value {
    #[inline(never)]
    fn from(datum: Datum<'_>) -> Self {
        let is_untyped = datum.data_type() == DataType::Unknown;
        let data_type = if is_untyped { stand_in(&datum) } else { datum.data_type() };
        let datum = datum.value().filter(|_| is_untyped).map_or(datum, Datum::from);
        let (mut room, mut number) = ([0; 8], [0; 8]);
        let mut bytes = datum.to_bytes(&mut room);
        if data_type.width() > 0 {
            copy_to(&mut number, core::mem::take(&mut bytes));
        }
        let bytes = if bytes.is_empty() { rungmq_bytes::NONE } else { bytes.into() };
        Self { bytes, number, r#type: data_type as u8, is_null: datum.is_null(), is_untyped }
    }
}

impl rungmq_spb_value {
    /// It, with all that it holds checked, since C may have changed it.
    #[inline(never)]
    pub(super) unsafe fn datum<'a>(&self) -> Result<Datum<'a>, Error> {
        let data_type = data_type(self.r#type)?;
        let datum = match self.number.get(..data_type.width()).unwrap_or_default() {
            _ if self.is_null => Datum::null(data_type),
            // SAFETY: the caller's contract.
            [] => Datum::new(data_type, unsafe { self.bytes.get() }?).map_err(refusal)?,
            // SAFETY: the datum of a number keeps none of its bytes.
            number => Datum::load(data_type, unsafe { &*core::ptr::from_ref(number) }),
        };
        Ok(if self.is_untyped { datum.untyped() } else { datum })
    }
}

pub unsafe fn datum<'a>(value: *const rungmq_spb_value) -> Result<Datum<'a>, Error> {
    // SAFETY: the caller's contract.
    unsafe { reference(value)?.datum() }
}

/// A set of properties that C has given.
pub unsafe fn properties<'a>(bytes: rungmq_bytes) -> Result<PropertySet<'a>, Error> {
    // SAFETY: the caller's contract.
    let datum = Datum::new(DataType::PropertySet, unsafe { bytes.get() }?).map_err(refusal)?;
    datum.property_set().ok_or(Error::WrongType)
}

/// The value of a variable, of any type that holds no other values but an array's.
#[inline]
pub unsafe fn load<'a>(
    data_type: DataType,
    variable: *const c_void,
    size: usize,
) -> Result<Datum<'a>, Error> {
    // SAFETY: the caller's contract.
    let mut bytes: &[u8] = unsafe { slice(variable.cast(), size) }?;
    match data_type.kind() {
        Some(Kind::Text) => {
            bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
            Text::new(bytes).ok_or(Error::InvalidText)?;
        }
        Some(_) if size != data_type.width() => return Err(Error::InvalidArgument),
        Some(_) => {}
        None => return Datum::from(bytes).untyped().cast(data_type).map_err(refusal),
    }
    Ok(Datum::load(data_type, bytes))
}

/// Makes a value of this rungmq_spb_type from a variable whose `sizeof` is `size`, or with no
/// variable a null. A number is copied; any other variable must live as long as the value.
///
/// A DateTime is a uint64_t, and text ends at a NUL or after `size` bytes. An array of numbers is a
/// little-endian C array. For other arrays, and for all that holds values, see rungmq_spb_writer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_value_init(
    value: *mut rungmq_spb_value,
    r#type: u8,
    variable: *const c_void,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        Out::required(value)?.write(load_or_null(r#type, variable, size)?.into());
        Ok(())
    })
}

#[inline(never)]
pub unsafe fn load_or_null<'a>(
    number: u8,
    variable: *const c_void,
    size: usize,
) -> Result<Datum<'a>, Error> {
    let data_type = data_type(number)?;
    if variable.is_null() {
        return Ok(Datum::null(data_type));
    }
    // SAFETY: the caller's contract.
    unsafe { load(data_type, variable, size) }
}

/// Copies a value into a variable of this rungmq_spb_type, whose `sizeof` is `size`. Text gets a
/// NUL. Nothing is converted: another type is RUNGMQ_ERROR_WRONG_TYPE, and a null is
/// RUNGMQ_ERROR_NOT_FOUND. After an error the variable is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_value_get(
    value: *const rungmq_spb_value,
    r#type: u8,
    variable: *mut c_void,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let data_type = data_type(r#type)?;
        let variable = Variable::new(data_type, variable, size)?;
        match datum(value)?.cast(data_type).map_err(refusal)? {
            datum if datum.is_null() => Err(Error::NotFound),
            datum => variable.store(datum.to_bytes(&mut [0; 8])).map(drop),
        }
    })
}

/// Gives a value that `is_untyped` the rungmq_spb_type of its birth, without copying it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_value_cast(
    value: *mut rungmq_spb_value,
    r#type: u8,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let datum = datum(value)?.cast(data_type(r#type)?).map_err(refusal)?;
        value.write(datum.into());
        Ok(())
    })
}
