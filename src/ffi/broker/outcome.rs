//! The broker's calls fail in the ways of every C function, and in ways of their own.

use core::ffi::c_char;

use crate::ffi::arguments::{RUNGMQ_OK, rungmq_result};
use crate::ffi::text::rungmq_result_text;
use crate::{Error, broker};

pub struct Refusal(pub rungmq_result);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error as rungmq_result)
    }
}

impl From<broker::Error> for Refusal {
    fn from(error: broker::Error) -> Self {
        Self(error as rungmq_result)
    }
}

/// Runs the body of a C function.
#[inline]
pub fn call(body: impl FnOnce() -> Result<(), Refusal>) -> rungmq_result {
    body().map_or_else(|refusal| refusal.0, |()| RUNGMQ_OK)
}

/// What the result of a broker's function means, in a sentence. That is a rungmq_broker_error,
/// or a rungmq_error for a bad pointer, size, flag or handle, or for a nested call.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_broker_result_text(result: rungmq_result) -> *const c_char {
    broker::Error::from_number(result)
        .map_or_else(|| rungmq_result_text(result), |error| error.text().as_ptr())
}
