//! The meaning of each number, for logs. A program that calls none of these links no text.

use core::ffi::{CStr, c_char};

use super::arguments::{RUNGMQ_OK, rungmq_result};
use crate::protocol::ReasonCode;
use crate::{Error, Fault, Outcome, State, SubscriptionStatus};

pub fn or_unknown(text: Option<&'static CStr>) -> *const c_char {
    text.unwrap_or(c"The number has no meaning here.").as_ptr()
}

/// What a rungmq_result means, in a sentence. Like each of these texts, it is static and never null.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_result_text(result: rungmq_result) -> *const c_char {
    or_unknown(if result == RUNGMQ_OK {
        Some(c"Success.")
    } else {
        Error::from_number(result).map(Error::text)
    })
}

/// What a rungmq_outcome means.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_outcome_text(outcome: u8) -> *const c_char {
    or_unknown(Outcome::from_number(outcome.into()).map(Outcome::text))
}

/// What a rungmq_fault means.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_fault_text(fault: u8) -> *const c_char {
    or_unknown(Fault::from_number(fault.into()).map(Fault::text))
}

/// What a rungmq_state means.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_state_text(state: u8) -> *const c_char {
    or_unknown(State::from_number(state.into()).map(State::text))
}

/// What a rungmq_subscription_status means.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_subscription_status_text(status: u8) -> *const c_char {
    or_unknown(SubscriptionStatus::from_number(status.into()).map(SubscriptionStatus::text))
}

/// The standard's name for a reason code. A 3.1.1 return code appears as the 5.0 code of the same
/// meaning.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_reason_code_text(reason_code: u8) -> *const c_char {
    ReasonCode(reason_code).text().as_ptr()
}
