//! Several values in one JSON object.

use core::ffi::{c_char, c_void};

use super::value::{kind, load};
use crate::Error;
use crate::app::{Json, Kind, Outline, Value};
use crate::ffi::arguments::{call, rungmq_result, string};
use crate::ffi::variable::{Variable, buffer};

/// An object, and the value that is to be added to it.
struct Addition<'a> {
    text: Variable<'a>,
    path: &'a [u8],
    value: Value<'a>,
}

impl Addition<'_> {
    #[inline]
    unsafe fn new(
        (json, json_size): (*mut c_char, usize),
        path: *const c_char,
        (number, variable, size): (u8, *const c_void, usize),
    ) -> Result<Self, Error> {
        // SAFETY: the caller's contract.
        unsafe {
            let (path, value) = (string(path)?, load(kind(number)?, variable, size)?);
            Ok(Self { text: Variable::new(Kind::Text, json.cast(), json_size)?, path, value })
        }
    }

    /// Has `add` extend the object in the first `len` bytes, and gives its new length.
    #[inline]
    fn make(
        mut self,
        len: usize,
        add: impl FnOnce(&mut Json<'_>, &[u8], Value<'_>) -> Result<(), Error>,
    ) -> Result<usize, Error> {
        let mut json = Json::resume(self.text.room(), len);
        let end = add(&mut json, self.path, self.value).map(|()| json.as_bytes().len());
        // Even a refusal may have written over the NUL.
        self.text.end(end.unwrap_or(len));
        end
    }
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
        let mut it = Addition::new((json, json_size), path, (kind, variable, size))?;
        let len = it.text.room().iter().take_while(|&&byte| byte != 0).count();
        it.make(len, |json, path, value| json.add(path, value).map(drop)).map(drop)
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
        let mut it = Addition::new((json, json_size), path, (kind, variable, size))?;
        let (text, notes) = (it.text.room(), buffer(outline, outline_size)?);
        if matches!(text, [b'{', b'}'] | [b'{', b'}', 0, ..]) {
            notes.fill(0);
        }
        let (noted_len, notes) = notes.split_first_chunk_mut().ok_or(Error::MemoryTooSmall)?;
        let len = usize::from_ne_bytes(*noted_len).max(2);
        text.get(..len).filter(|object| object.ends_with(b"}")).ok_or(Error::InvalidArgument)?;
        let end = it.make(len, |json, path, value| {
            Outline::kept_in(notes, |outline| json.add_with(outline, path, value).map(drop))
                .ok_or(Error::MemoryTooSmall)?
        })?;
        *noted_len = end.to_ne_bytes();
        Ok(())
    })
}
