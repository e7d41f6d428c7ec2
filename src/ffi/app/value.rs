//! Typed values, and their text.

use core::ffi::{c_char, c_void};

use crate::Error;
use crate::app::{Format, Kind, Rejection, Value};
use crate::ffi::arguments::{call, rungmq_result, slice, string};
use crate::ffi::text::or_unknown;
use crate::ffi::variable::Variable;

pub fn kind(number: u8) -> Result<Kind, Error> {
    Kind::from_number(number.into()).ok_or(Error::InvalidArgument)
}

/// A path, for which null is the empty one.
pub unsafe fn optional_path<'a>(path: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's contract.
    unsafe { string(path) }.unwrap_or_default()
}

/// The value of a variable. Text ends at its first NUL, or after `size` bytes.
pub unsafe fn load<'a>(
    kind: Kind,
    variable: *const c_void,
    size: usize,
) -> Result<Value<'a>, Error> {
    // SAFETY: the caller's contract.
    let bytes: &[u8] = unsafe { slice(variable.cast(), size) }?;
    if kind != Kind::Text {
        return Value::load(kind, bytes).ok_or(Error::InvalidArgument);
    }
    let text = bytes.get(..bytes.iter().take_while(|&&byte| byte != 0).count());
    text.and_then(|text| Value::load(kind, text)).ok_or(Error::InvalidText)
}

/// The same for one that may be null, and whose size follows from its type.
pub unsafe fn load_optional<'a>(
    kind: Kind,
    variable: *const c_void,
) -> Result<Option<Value<'a>>, Error> {
    if variable.is_null() {
        return Ok(None);
    }
    // SAFETY: the caller's contract.
    unsafe {
        let size = if kind == Kind::Text { string(variable.cast())?.len() } else { kind.size(0) };
        load(kind, variable, size).map(Some)
    }
}

/// Reads a payload into a variable of this rungmq_kind, whose `sizeof` is `size`. Text gets a NUL.
///
/// `path` is null for plain text, or says where the value is in JSON: keys and array indices joined
/// by dots, such as `tanks.0.level`. A backslash makes the next character part of a key.
///
/// Returns RUNGMQ_OK; or, leaving the variable alone, a rungmq_rejection or a negative
/// rungmq_error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_value_parse(
    payload: *const c_void,
    payload_len: usize,
    path: *const c_char,
    decimal_comma: bool,
    kind: u8,
    variable: *mut c_void,
    size: usize,
) -> i32 {
    // SAFETY: the caller's contract.
    let parsed = self::kind(kind).and_then(|kind| unsafe {
        let format = Format { kind, path: optional_path(path), decimal_comma };
        let payload = slice(payload.cast(), payload_len)?;
        let mut variable = Variable::new(kind, variable, size)?;
        Ok(format.store(payload, variable.room()).map(|len| variable.end(len)))
    });
    parsed.map_or_else(|error| error as i32, |stored| stored.err().map_or(0, |why| why as i32))
}

/// Writes a variable of this rungmq_kind as plain text with a NUL: `true` or `false`, or the
/// shortest number that reads back the same, with a dot. 26 bytes hold any number. A float that is
/// not finite is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_value_print(
    text: *mut c_char,
    text_size: usize,
    kind: u8,
    variable: *const c_void,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let value = load(self::kind(kind)?, variable, size)?;
        let mut text = Variable::new(Kind::Text, text.cast(), text_size)?;
        let printed = value.print(text.room()).map(<[u8]>::len);
        text.end(printed.unwrap_or(0));
        printed.map(drop)
    })
}

/// What a rungmq_rejection means.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_rejection_text(rejection: u8) -> *const c_char {
    or_unknown(Rejection::from_number(rejection.into()).map(Rejection::text))
}
