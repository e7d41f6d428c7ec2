//! A device's notices, as C sees them.

use core::ffi::{c_char, c_void};
use core::ptr::null;

use super::device::rungmq_device;
use crate::Event;
use crate::app::Notice;
use crate::ffi::arguments::no_text;
use crate::ffi::event::{rungmq_conclusion, rungmq_event, rungmq_message};
use crate::ffi::publish::rungmq_ticket;

/// Why a handler is called.
#[derive(Clone, Copy)]
#[repr(u8)]
/// cbindgen:rename-all=None
pub enum rungmq_notice_kind {
    /// A message that matches its filter, or the response to its request.
    RUNGMQ_NOTICE_MESSAGE = 1,
    /// The same, but too large for `copy_bytes` or the receive buffer.
    RUNGMQ_NOTICE_TOO_LARGE = 2,
    /// How its publish ended, or why its request did not get through.
    RUNGMQ_NOTICE_CONCLUDED = 3,
    /// Its request got no response in time.
    RUNGMQ_NOTICE_NO_RESPONSE = 4,
}

/// What a handler is told. All that it points to is valid until the handler returns.
#[repr(C)]
pub struct rungmq_notice {
    /// Why it is called.
    pub kind: rungmq_notice_kind,
    /// A message's topic, with a NUL. It is empty in any other notice.
    pub topic: *const c_char,
    /// A message's payload, with a NUL. It is empty in any other notice.
    pub payload: *const c_char,
    /// The length of the payload, even if it was too large.
    pub payload_len: u32,
    /// The ticket of the publish or request, or 0.
    pub ticket: rungmq_ticket,
    /// A message as it came, or null.
    pub message: *const rungmq_message,
    /// A conclusion, or null.
    pub conclusion: *const rungmq_conclusion,
}

/// Takes a notice during rungmq_device_poll. It may call anything but a poll.
pub type rungmq_handler = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        device: *mut rungmq_device,
        notice: *const rungmq_notice,
    ),
>;

/// A handler, and what to pass to it.
pub type Callee = (rungmq_handler, *mut c_void);

/// A call that borrows nothing of the device, which the handler may use.
pub struct Call {
    callee: Callee,
    notice: rungmq_notice,
    event: Option<rungmq_event>,
}

impl Call {
    pub fn new((callee, notice): (Callee, Notice<'_>)) -> Self {
        use rungmq_notice_kind::*;
        let (mut topic, mut payload) = (no_text(), no_text());
        let (kind, payload_len, ticket, event) = match notice {
            Notice::Message(it) => {
                (topic, payload) = (it.topic.as_ptr().cast(), it.payload.as_ptr().cast());
                let len = it.message.payload.len() as u32;
                (RUNGMQ_NOTICE_MESSAGE, len, it.request, Some(Event::Message(it.message)))
            }
            Notice::TooLarge(it, request) => (RUNGMQ_NOTICE_TOO_LARGE, it.size, request, None),
            Notice::Concluded(it) => {
                (RUNGMQ_NOTICE_CONCLUDED, 0, Some(it.ticket), Some(Event::Concluded(it)))
            }
            Notice::NoResponse(ticket) => (RUNGMQ_NOTICE_NO_RESPONSE, 0, Some(ticket), None),
        };
        let (ticket, message, conclusion) = (ticket.map_or(0, |it| it.0.get()), null(), null());
        let notice =
            rungmq_notice { kind, topic, payload, payload_len, ticket, message, conclusion };
        Self { callee, notice, event: event.as_ref().map(Into::into) }
    }

    pub unsafe fn make(mut self, device: *mut rungmq_device) {
        match (&self.event, self.notice.kind) {
            (Some(event), rungmq_notice_kind::RUNGMQ_NOTICE_MESSAGE) => {
                self.notice.message = &raw const event.r#as.message;
            }
            (Some(event), _) => self.notice.conclusion = &raw const event.r#as.conclusion,
            (None, _) => {}
        }
        if let (Some(handler), context) = self.callee {
            // SAFETY: the contract of the caller who gave the handler.
            unsafe { handler(context, device, &self.notice) };
        }
    }
}
