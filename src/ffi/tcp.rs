//! The POSIX transport.

use core::ffi::c_char;
use core::time::Duration;
use std::boxed::Box;

use super::arguments::{Out, call, check, rungmq_result};
use super::transport::{expose, rungmq_transport};
use crate::Error;
use crate::link::posix::Tcp;

/// TCP or TLS over IPv4 and IPv6, on Linux. Name look-up, connecting, closing and TLS run on a
/// thread of its own at normal priority, so that no call from the client waits. It serves one client.
pub struct rungmq_tcp(Tcp);

/// Checks both outputs, and only then makes the transport.
pub unsafe fn create(
    tcp: *mut *mut rungmq_tcp,
    transport: *mut rungmq_transport,
    make: impl FnOnce() -> Result<Tcp, Error>,
) -> rungmq_result {
    // SAFETY: the caller's contract; the box lives until `rungmq_tcp_free`.
    call(|| unsafe {
        let (tcp, transport) = (Out::required(tcp)?, Out::required(transport)?);
        tcp.write(core::ptr::null_mut());
        let made = Box::into_raw(Box::new(rungmq_tcp(make()?)));
        transport.write(expose(&raw mut (*made).0));
        tcp.write(made);
        Ok(())
    })
}

/// Makes a plain TCP transport and fills `*transport` for rungmq_client_init. It allocates and
/// starts a thread, so call it before the scan begins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tcp_new(
    tcp: *mut *mut rungmq_tcp,
    transport: *mut rungmq_transport,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe { create(tcp, transport, || Tcp::new().map_err(|_| Error::System)) }
}

/// Like rungmq_tcp_new, without the thread, for a real-time loop that never yields its only core.
/// Every host must then be an address, and connecting and closing take their time in the poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tcp_new_without_lookup(
    tcp: *mut *mut rungmq_tcp,
    transport: *mut rungmq_transport,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe { create(tcp, transport, || Tcp::without_lookup().map_err(|_| Error::System)) }
}

/// For a program that may sleep: blocks until the link has something to do, or for `timeout_ms`,
/// which is usually what the last poll returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tcp_wait(tcp: *mut rungmq_tcp, timeout_ms: u32) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| check(tcp).map(|()| unsafe { (*tcp).0.wait(Duration::from_millis(timeout_ms.into())) }))
}

/// Writes the system's or TLS's account of the last failure into `text`, cut to `capacity` with its
/// NUL; it is empty if there was none. It allocates, so keep it out of a real-time scan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tcp_last_error(
    tcp: *const rungmq_tcp,
    text: *mut c_char,
    capacity: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        check(tcp).and(check(text))?;
        write_text(&(*tcp).0.last_error().unwrap_or_default(), text, capacity);
        Ok(())
    })
}

/// Frees a transport that no client uses any more; null is ignored. It waits for the thread, which
/// may still be looking up a name, so keep it out of a scan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tcp_free(tcp: *mut rungmq_tcp) {
    if check(tcp).is_ok() {
        // SAFETY: it came from `create`, and the caller gives it up.
        unsafe { Box::from_raw(tcp) }.0.join();
    }
}

/// Writes as many whole characters as fit, and a NUL, unless there is nowhere to write.
pub unsafe fn write_text(message: &str, text: *mut c_char, capacity: usize) {
    if let Some(room) = capacity.checked_sub(1).filter(|_| !text.is_null()) {
        let len = message.floor_char_boundary(room);
        // SAFETY: `len` and the NUL are within the capacity that the caller states.
        unsafe {
            text.copy_from_nonoverlapping(message.as_ptr().cast(), len);
            text.add(len).write(0);
        }
    }
}
