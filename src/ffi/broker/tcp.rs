//! The POSIX listener.

use core::ffi::{c_char, c_void};
use core::net::{Ipv4Addr, SocketAddr};
use core::slice::{from_raw_parts, from_raw_parts_mut};
use core::time::Duration;
use std::boxed::Box;
use std::format;
use std::string::ToString;

use super::config::limits_or_default;
use super::listener::rungmq_listener;
use crate::Error;
use crate::broker::Limits as rungmq_broker_limits;
use crate::ffi::arguments::{Out, call, check, optional_text, reference, rungmq_result};
use crate::ffi::tcp::write_text;
use crate::link::posix::TcpListener;
use crate::link::{Endpoint, LinkError, Listener};

/// Listens for plain TCP over IPv4 or IPv6, on Linux. It has no thread, and serves one broker.
pub struct rungmq_tcp_listener(TcpListener);

/// Starts to listen, and fills `*listener` for a broker with these limits; null stands for the
/// defaults. It allocates, so call it before the scan begins.
///
/// `address` is one of this machine's, "0.0.0.0" for all of IPv4, or "::" for IPv6 too. Null is
/// "127.0.0.1", which only this machine can reach. Port 0 takes any free one. If it fails, the
/// reason is written into `text`, cut to `capacity` with its NUL; `text` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tcp_listener_new(
    tcp: *mut *mut rungmq_tcp_listener,
    listener: *mut rungmq_listener,
    address: *const c_char,
    port: u16,
    limits: *const rungmq_broker_limits,
    text: *mut c_char,
    capacity: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    let tell = |reason: &str| unsafe { write_text(reason, text, capacity) };
    // SAFETY: the caller's contract; the box lives until `rungmq_tcp_listener_free`.
    let listen = || unsafe {
        let stated = |error: Error| (error, error.to_string());
        let (tcp, listener) = (Out::required(tcp), Out::required(listener));
        let (tcp, listener) = (tcp.map_err(stated)?, listener.map_err(stated)?);
        tcp.write(core::ptr::null_mut());
        let links = limits_or_default(limits).map_err(stated)?.links() as usize;
        let host = optional_text(address).map_err(stated)?;
        let address =
            host.map_or(Some(Ipv4Addr::LOCALHOST.into()), Endpoint::ip_of).ok_or_else(|| {
                let host = host.unwrap_or_default();
                (Error::InvalidArgument, format!("{host:?} is not an IPv4 or IPv6 address"))
            })?;
        let address = SocketAddr::new(address, port);
        let made = TcpListener::bind(address, links)
            .map_err(|error| (Error::System, format!("cannot listen on {address}: {error}")))?;
        let is_loopback = made.is_loopback();
        let made = Box::into_raw(Box::new(rungmq_tcp_listener(made)));
        listener.write(rungmq_listener { is_loopback, context: made.cast(), ..FUNCTIONS });
        tcp.write(made);
        Ok(())
    };
    tell("");
    call(|| listen().inspect_err(|(_, reason)| tell(reason)).map_err(|(error, _)| error))
}

/// The port that it listens on. It is 0 for a bad pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tcp_listener_port(tcp: *const rungmq_tcp_listener) -> u16 {
    // SAFETY: the caller's contract.
    unsafe { reference(tcp) }.map_or(0, |tcp| tcp.0.address().port())
}

/// For a program that may sleep: blocks until a caller or a link has something to do, or for
/// `timeout_ms`, which is usually what the last poll returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tcp_listener_wait(
    tcp: *mut rungmq_tcp_listener,
    timeout_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| check(tcp).map(|()| unsafe { (*tcp).0.wait(Duration::from_millis(timeout_ms.into())) }))
}

/// The `errno` with which the system refuses to accept, such as EMFILE, for as long as it does;
/// otherwise 0. Callers wait meanwhile, and open links go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tcp_listener_errno(tcp: *const rungmq_tcp_listener) -> i32 {
    // SAFETY: the caller's contract.
    unsafe { reference(tcp) }.ok().and_then(|tcp| tcp.0.failure()?.raw_os_error()).unwrap_or(0)
}

/// Closes and frees a listener that no broker uses any more; null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_tcp_listener_free(tcp: *mut rungmq_tcp_listener) {
    if check(tcp).is_ok() {
        // SAFETY: it came from `rungmq_tcp_listener_new`, and the caller gives it up.
        drop(unsafe { Box::from_raw(tcp) });
    }
}

const FUNCTIONS: rungmq_listener = {
    unsafe fn tcp<'a>(context: *mut c_void) -> &'a mut TcpListener {
        // SAFETY: the context is the box that was made above, and one thread uses it at a time.
        unsafe { &mut (*context.cast::<rungmq_tcp_listener>()).0 }
    }
    fn count(result: Result<usize, LinkError>) -> isize {
        result.map_or_else(|error| error as isize, usize::cast_signed)
    }
    unsafe extern "C" fn accept(context: *mut c_void) -> i32 {
        // SAFETY: the contract of `rungmq_listener`.
        unsafe { tcp(context) }.accept().map_or(-1, u32::cast_signed)
    }
    unsafe extern "C" fn name(
        context: *mut c_void,
        link: u32,
        to: *mut c_char,
        len: usize,
    ) -> usize {
        // SAFETY: the contract of `rungmq_listener`.
        unsafe { tcp(context).peer_name(link, from_raw_parts_mut(to.cast(), len)) }
    }
    unsafe extern "C" fn read(context: *mut c_void, link: u32, to: *mut u8, len: usize) -> isize {
        // SAFETY: the contract of `rungmq_listener`.
        count(unsafe { tcp(context).read(link, from_raw_parts_mut(to, len)) })
    }
    unsafe extern "C" fn write(
        context: *mut c_void,
        link: u32,
        from: *const u8,
        len: usize,
    ) -> isize {
        // SAFETY: the contract of `rungmq_listener`.
        count(unsafe { tcp(context).write(link, from_raw_parts(from, len)) })
    }
    unsafe extern "C" fn close(context: *mut c_void, link: u32) {
        // SAFETY: the contract of `rungmq_listener`.
        unsafe { tcp(context) }.close(link);
    }
    rungmq_listener {
        accept: Some(accept),
        peer_name: Some(name),
        read: Some(read),
        write: Some(write),
        close: Some(close),
        ..rungmq_listener::BLANK
    }
};
