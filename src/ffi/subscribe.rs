//! Subscribing.

use core::ffi::c_char;

use super::arguments::{Out, call, fill, rungmq_bytes, rungmq_result, string};
use super::client::{handle, rungmq_client};
use crate::protocol::SubscribeOptions;
use crate::{Error, SubscriptionId, SubscriptionStatus};

/// With a QoS, as the flags of a 5.0 subscription: leaves out this client's own messages.
pub const RUNGMQ_NO_LOCAL: u32 = 0x04;
/// As a flag of a 5.0 subscription: keeps the publisher's RETAIN flag on live messages.
pub const RUNGMQ_RETAIN_AS_PUBLISHED: u32 = 0x08;
/// As a flag of a 5.0 subscription: brings retained messages only if it did not exist.
pub const RUNGMQ_RETAINED_IF_NEW: u32 = 0x10;
/// As a flag of a 5.0 subscription: brings no retained messages.
pub const RUNGMQ_RETAINED_NEVER: u32 = 0x20;

const FLAGS: u32 = 3
    | RUNGMQ_NO_LOCAL
    | RUNGMQ_RETAIN_AS_PUBLISHED
    | RUNGMQ_RETAINED_IF_NEW
    | RUNGMQ_RETAINED_NEVER;

/// The flags are the bits of the Subscription Options.
pub fn subscribe_options(flags: u32) -> Result<SubscribeOptions, Error> {
    let options = SubscribeOptions::from_byte(flags as u8).filter(|_| flags & !FLAGS == 0);
    options.ok_or(Error::InvalidArgument)
}

/// Subscribes, or changes the options of the subscription to this filter, which is copied.
///
/// A subscription is standing intent: it can be made before connecting, and is restored after
/// every reconnect. To repeat one changes nothing. `flags` is the highest QoS to receive at, with
/// any of the flags for 5.0 subscriptions. If `id` is not null it is set to the number that
/// RUNGMQ_EVENT_SUBSCRIPTION will carry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_subscribe(
    client: *mut rungmq_client,
    filter: *const c_char,
    flags: u32,
    id: *mut u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe { rungmq_client_subscribe_with(client, filter, flags, core::ptr::null(), id) }
}

/// Like rungmq_client_subscribe, with a Subscription Identifier or User Properties.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_subscribe_with(
    client: *mut rungmq_client,
    filter: *const c_char,
    flags: u32,
    properties: *const rungmq_bytes,
    id: *mut u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (handle, out) = (handle(client)?, Out::optional(id)?);
        let (options, properties) = (subscribe_options(flags)?, rungmq_bytes::or_none(properties)?);
        out.write(handle.subscribe_with(string(filter)?, options, properties.properties()?)?.0);
        Ok(())
    })
}

/// Sends a subscription again as it stands, so that the broker repeats its retained messages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_resubscribe(
    client: *mut rungmq_client,
    id: u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { handle(client) }?.resubscribe(SubscriptionId(id)))
}

/// Withdraws a filter, even one that only the broker's stored session knows. `properties`, which
/// are User Properties, and `id` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_unsubscribe(
    client: *mut rungmq_client,
    filter: *const c_char,
    properties: *const rungmq_bytes,
    id: *mut u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (handle, out) = (handle(client)?, Out::optional(id)?);
        let properties = rungmq_bytes::or_none(properties)?.properties()?;
        out.write(handle.unsubscribe_with(string(filter)?, properties)?.0);
        Ok(())
    })
}

/// A subscription, as it stands.
#[repr(C)]
pub struct rungmq_subscription {
    /// Its filter, which does not end in NUL. It is valid until a subscription is next changed or
    /// the client is polled.
    pub filter: *const c_char,
    /// The length of the filter.
    pub filter_len: usize,
    /// The flags that were asked for.
    pub flags: u32,
    /// Where it stands.
    pub status: SubscriptionStatus,
    /// The broker's last code, which is the QoS if it was granted.
    pub reason_code: u8,
}

/// Copies out a subscription, until it has been removed. `size` is `sizeof *subscription`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_client_subscription(
    client: *const rungmq_client,
    id: u16,
    subscription: *mut rungmq_subscription,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let found = handle(client)?.subscription(SubscriptionId(id)).ok_or(Error::NotFound)?;
        let value = rungmq_subscription {
            filter: found.filter.as_bytes().as_ptr().cast(),
            filter_len: found.filter.as_bytes().len(),
            flags: found.options.to_byte().into(),
            status: found.status,
            reason_code: found.reason.0,
        };
        fill(subscription, size, value)
    })
}
