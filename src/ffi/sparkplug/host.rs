//! The host application.

use core::ffi::{c_char, c_void};
use core::ptr::{null, null_mut};

use super::event::restore;
use super::item::{convert, rungmq_spb_item, rungmq_spb_notice_handler};
use super::value::{data_type, datum, load, rungmq_spb_value, text, text_or_none};
use crate::app::sparkplug::{Datum, Host, HostConfig, HostLimits, HostStatus, ItemId};
use crate::ffi::arguments::{Out, call, fill, options, polled, rungmq_result, size_of_struct};
use crate::ffi::client::{handle, rungmq_client};
use crate::ffi::event::rungmq_event;
use crate::ffi::home::{self, Part};
use crate::ffi::publish::rungmq_ticket;
use crate::{Error, Handle};

/// A Sparkplug host application on one client, in memory that the caller owns and must not move.
/// The client's Will is the host's, so a device beneath it can have no status topic.
pub struct rungmq_spb_host {
    client: *mut rungmq_client,
    on_notice: rungmq_spb_notice_handler,
    context: *mut c_void,
    /// Whether `on_notice` is being called, and so the host is borrowed.
    is_busy: bool,
    host: Host<'static>,
}

/// cbindgen:ignore
impl Part for rungmq_spb_host {
    const TAG: usize = 0x686F;
}

#[inline(never)]
unsafe fn idle(host: *const rungmq_spb_host) -> Result<*mut rungmq_spb_host, Error> {
    // SAFETY: the caller's contract. No reference is made while the host may be borrowed.
    unsafe {
        home::find(host).and_then(|it| if (*it).is_busy { Err(Error::Nested) } else { Ok(it) })
    }
}

unsafe fn host<'a>(host: *const rungmq_spb_host) -> Result<&'a mut Host<'static>, Error> {
    // SAFETY: the caller's contract.
    unsafe { Ok(&mut (*idle(host)?).host) }
}

unsafe fn parts<'a>(
    host: *const rungmq_spb_host,
) -> Result<(&'a mut Host<'static>, &'a mut Handle<'static>), Error> {
    // SAFETY: the caller's contract.
    unsafe { idle(host).and_then(|it| Ok((&mut (*it).host, handle((*it).client)?))) }
}

/// Who a host application is. rungmq_spb_host_init copies its text.
#[repr(C)]
pub struct rungmq_spb_host_config {
    /// Set by rungmq_spb_host_config_init.
    pub size: u32,
    /// The Host ID, which no other host has.
    pub id: *const c_char,
    /// The one group to follow, or null for all.
    pub group: *const c_char,
    /// Is told what the host learns; or null.
    pub on_notice: rungmq_spb_notice_handler,
    /// Is passed to `on_notice`, and must live as long as the host.
    pub context: *mut c_void,
    /// The default is 16,384 bytes, commands of 1,024 bytes, and 256 items.
    pub limits: HostLimits,
    /// How long a missing message may take, before a rebirth is asked for. The default is 2,000.
    pub reorder_ms: u32,
}

/// Fills a configuration with the defaults. `size` is `sizeof *config`. The id must live until the
/// host has been made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_config_init(
    config: *mut rungmq_spb_host_config,
    size: usize,
    id: *const c_char,
) -> rungmq_result {
    let value = rungmq_spb_host_config {
        size: size_of_struct::<rungmq_spb_host_config>(),
        id,
        group: null(),
        on_notice: None,
        context: null_mut(),
        limits: HostLimits::DEFAULT,
        reorder_ms: HostConfig::new("").reorder_ms,
    };
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(config, size, value) })
}

/// Like rungmq_spb_node_init, for a host. RUNGMQ_SPB_HOST_SIZE is enough memory. The client's
/// receive buffer must hold the largest birth.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_init(
    host: *mut *mut rungmq_spb_host,
    memory: *mut c_void,
    memory_size: usize,
    client: *mut rungmq_client,
    config: *const rungmq_spb_host_config,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        let given = options(config);
        let make = |block| {
            let rungmq_spb_host_config { on_notice, context, reorder_ms, .. } = *given?;
            let (id, group) = (text(given?.id)?, text_or_none(given?.group)?);
            let config = HostConfig { id, group, reorder_ms };
            let host = Host::new(block, &given?.limits, &config, handle(client)?)?;
            Ok(rungmq_spb_host { client, on_notice, context, is_busy: false, host })
        };
        let measure = || given.map(|it| Host::memory_size(&it.limits));
        home::init((host, needed_bytes), (memory, memory_size), measure, make)
    }
}

/// Like rungmq_spb_node_set_time. Until it has the time, the host keeps its client from connecting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_set_time(
    host: *mut rungmq_spb_host,
    utc_ms: u64,
    now_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { self::host(host) }?.set_time(utc_ms, now_ms))
}

/// Like rungmq_spb_node_take. What the host learns goes to `on_notice`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_take(
    host: *mut rungmq_spb_host,
    event: *const rungmq_event,
    now_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract. While the handler runs, the client is not borrowed, and the
    // flag keeps every call out of the host.
    call(|| unsafe {
        let (whole, (core, client)) = (idle(host)?, parts(host)?);
        let Some(event) = &restore(event)? else { return Ok(()) };
        core.follow_link(event, client, now_ms);
        (*whole).is_busy = true;
        core.listen(event, &mut |notice| {
            if let Some(on_notice) = (*whole).on_notice {
                convert(notice, |notice| on_notice((*whole).context, notice));
            }
        });
        (*whole).is_busy = false;
        Ok(())
    })
}

/// Like rungmq_spb_node_poll. It publishes the STATE, and the requests for rebirths that are due.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_poll(host: *mut rungmq_spb_host, now_ms: u32) -> i32 {
    // SAFETY: the caller's contract.
    let wait = unsafe { parts(host) }.map(|(host, client)| host.poll(client, now_ms));
    polled(wait)
}

/// Publishes that the host is offline, and has the client finish. Use it in place of the client's
/// or the device's own finish, whose DISCONNECT would discard the Will.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_finish(
    host: *mut rungmq_spb_host,
    timeout_ms: u32,
    now_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { parts(host) }.map(|(host, client)| host.finish(client, timeout_ms, now_ms)))
}

/// Copies out how the host stands. `size` is `sizeof *status`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_status(
    host: *const rungmq_spb_host,
    status: *mut HostStatus,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(status, size, self::host(host)?.status()) })
}

/// The number of a metric, or 0. `device` is null for a metric of the node itself. With no `name`,
/// it is the number of that device or node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_find(
    host: *const rungmq_spb_host,
    group: *const c_char,
    node: *const c_char,
    device: *const c_char,
    name: *const c_char,
) -> u16 {
    // SAFETY: the caller's contract.
    let found = unsafe { self::host(host) }.and_then(|host| unsafe {
        let path = [text(group)?, text(node)?, text_or_none(device)?];
        Ok(host.find(path, text_or_none(name)?).map_or(0, |item| item.id().0))
    });
    found.unwrap_or(0)
}

/// The number of the next item above `id`, or 0 if there is none. Start with 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_next(host: *const rungmq_spb_host, id: u16) -> u16 {
    // SAFETY: the caller's contract.
    let host = unsafe { self::host(host) }.ok();
    host.and_then(|host| host.items_after(ItemId(id)).next()).map_or(0, |item| item.id().0)
}

/// Copies out an item. `size` is `sizeof *item`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_item(
    host: *const rungmq_spb_host,
    id: u16,
    item: *mut rungmq_spb_item,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        fill(item, size, self::host(host)?.item(ItemId(id)).ok_or(Error::NotFound)?.into())
    })
}

/// Has a node asked for its births unless it is online, now and on each later connection. Without a
/// primary host, a node whose values are steady would never show itself. `id` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_expect(
    host: *mut rungmq_spb_host,
    group: *const c_char,
    node: *const c_char,
    id: *mut u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (host, out) = (self::host(host)?, Out::optional(id)?);
        host.expect(text(group)?, text(node)?).map(|id| out.write(id.0))
    })
}

/// Has a node asked for its births, with pauses that grow from 5 s, until they come or it dies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_request_rebirth(
    host: *mut rungmq_spb_host,
    id: u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { self::host(host) }?.request_rebirth(ItemId(id)))
}

/// Removes a node or a device that is offline, with all that it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_forget(
    host: *mut rungmq_spb_host,
    id: u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { self::host(host) }?.forget(ItemId(id)))
}

unsafe fn write<'v>(
    (host, id): (*mut rungmq_spb_host, u16),
    datum: impl FnOnce() -> Result<Datum<'v>, Error>,
    now_ms: u32,
    ticket: *mut rungmq_ticket,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let ((host, client), out) = (parts(host)?, Out::optional(ticket)?);
        host.write(client, ItemId(id), datum()?, now_ms).map(|it| out.write(it.0.get()))
    })
}

/// Writes a variable of this rungmq_spb_type to a metric of that type. It must be online, or it is
/// RUNGMQ_ERROR_NOT_NOW. A command is QoS 0: only the metric's next value shows that it was obeyed.
/// One that is unsent when the link ends is cancelled. `ticket` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_write(
    host: *mut rungmq_spb_host,
    id: u16,
    r#type: u8,
    variable: *const c_void,
    size: usize,
    now_ms: u32,
    ticket: *mut rungmq_ticket,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe { write((host, id), || load(data_type(r#type)?, variable, size), now_ms, ticket) }
}

/// Like rungmq_spb_host_write, for any value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_host_write_value(
    host: *mut rungmq_spb_host,
    id: u16,
    value: *const rungmq_spb_value,
    now_ms: u32,
    ticket: *mut rungmq_ticket,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe { write((host, id), || datum(value), now_ms, ticket) }
}
