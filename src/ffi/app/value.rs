//! Typed values, and their text.

use core::ffi::{c_char, c_void};

use crate::Error;
use crate::app::{Format, Json, Kind, Outline, Rejection, Value};
use crate::ffi::arguments::{call, check, rungmq_result, slice, string};
use crate::ffi::text::or_unknown;
use crate::protocol::wire::copy_to;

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

/// A variable of the caller's, to write.
pub struct Variable<'a> {
    bytes: &'a mut [u8],
    /// Those that a value may take: all but the place of a text's NUL.
    pub capacity: usize,
}

impl Variable<'_> {
    pub unsafe fn new(kind: Kind, variable: *mut c_void, size: usize) -> Result<Self, Error> {
        check(variable)?;
        if size != kind.size(size) || !(1..=isize::MAX.cast_unsigned()).contains(&size) {
            return Err(Error::InvalidArgument);
        }
        // SAFETY: it is not null and not too long; the rest is the caller's contract.
        let bytes = unsafe { core::slice::from_raw_parts_mut(variable.cast(), size) };
        Ok(Self { bytes, capacity: kind.size(size - 1) })
    }

    /// Lets `write` fill it and say how far, and then ends text with its NUL.
    pub fn fill<E>(self, write: impl FnOnce(&mut [u8]) -> Result<usize, E>) -> Result<usize, E> {
        let len = write(self.bytes.get_mut(..self.capacity).unwrap_or_default())?;
        copy_to(self.bytes.get_mut(len..).unwrap_or_default(), &[0]);
        Ok(len)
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
        Ok(Variable::new(kind, variable, size)?.fill(|room| format.store(payload, room)))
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
        let mut printed = Ok(0);
        Variable::new(Kind::Text, text.cast(), text_size)?.fill(|room| {
            printed = value.print(room).map(<[u8]>::len);
            Ok::<_, Error>(printed.unwrap_or(0))
        })?;
        printed.map(drop)
    })
}

/// Adds a variable of this rungmq_kind to the JSON object in `json`, which starts as `"{}"` and is
/// whole, with its NUL, after every call. `path` is a key, or keys joined by dots for objects
/// inside it. A float that is not finite becomes `null`. A path that is taken is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_json_add(
    json: *mut c_char,
    json_size: usize,
    path: *const c_char,
    kind: u8,
    variable: *const c_void,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (path, value) = (string(path)?, load(self::kind(kind)?, variable, size)?);
        let mut added = Ok(0);
        Variable::new(Kind::Text, json.cast(), json_size)?.fill(|room| {
            let len = room.iter().take_while(|&&byte| byte != 0).count();
            added = Json::resume(room, len).add(path, value).map(|json| json.as_bytes().len());
            Ok::<_, Error>(added.unwrap_or(len))
        })?;
        added.map(drop)
    })
}

/// Like rungmq_json_add, for a large object: it does not read the object again for each value.
///
/// `outline` is memory of RUNGMQ_JSON_OUTLINE_SIZE(json_size) bytes, which need not be cleared. From
/// `"{}"` on, add each value with this call and the same outline, and change neither in between.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_json_add_with(
    json: *mut c_char,
    json_size: usize,
    outline: *mut c_void,
    outline_size: usize,
    path: *const c_char,
    kind: u8,
    variable: *const c_void,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (path, value) = (string(path)?, load(self::kind(kind)?, variable, size)?);
        let notes = Variable::new(Kind::Text, outline, outline_size)?.bytes;
        let json = Variable::new(Kind::Text, json.cast(), json_size)?;
        if json.bytes.starts_with(b"{}\0") {
            notes.fill(0);
        }
        let (len, notes) = notes.split_first_chunk_mut().ok_or(Error::MemoryTooSmall)?;
        let mut added = Ok(());
        let end = json.fill(|room| {
            let len = usize::from_ne_bytes(*len).max(2);
            room.get(..len).filter(|it| it.ends_with(b"}")).ok_or(Error::InvalidArgument)?;
            let mut json = Json::resume(room, len);
            added = Outline::kept_in(notes, |it| json.add_with(it, path, value).map(drop))
                .ok_or(Error::MemoryTooSmall)?;
            Ok::<_, Error>(json.as_bytes().len())
        })?;
        *len = end.to_ne_bytes();
        added
    })
}

/// What a rungmq_rejection means.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_rejection_text(rejection: u8) -> *const c_char {
    or_unknown(Rejection::from_number(rejection.into()).map(Rejection::text))
}
