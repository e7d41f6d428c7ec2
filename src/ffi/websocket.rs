//! WebSocket, over any other transport.

use core::ffi::{c_char, c_void};

use super::arguments::{Out, call, carver, reference, rungmq_result, string};
use super::transport::{Functions, expose, rungmq_transport};
use crate::Error;
use crate::engine::Carver;
use crate::link::websocket::{Fault, WebSocket};

/// Enough memory for a WebSocket whose path has up to 32 bytes. Add two for each further byte.
pub const RUNGMQ_WEBSOCKET_SIZE: usize = 1024;

/// MQTT over WebSocket, in the caller's memory.
pub struct rungmq_websocket(WebSocket<Functions, &'static mut [u8]>);

const _: () = assert!(
    size_of::<rungmq_websocket>() + align_of::<rungmq_websocket>() + 512 <= RUNGMQ_WEBSOCKET_SIZE
);

/// Fills `*transport` with WebSocket over `*inner`, which may be the same struct. For wss, give it
/// a transport with TLS. `memory` must outlive its use, and more of it makes larger frames. `path`
/// is printable ASCII that starts with /, such as "/mqtt". Keys and masks come from `seed`, which
/// should differ at each start. `websocket` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_websocket_init(
    websocket: *mut *mut rungmq_websocket,
    memory: *mut c_void,
    memory_size: usize,
    inner: *const rungmq_transport,
    path: *const c_char,
    seed: u32,
    transport: *mut rungmq_transport,
) -> rungmq_result {
    // SAFETY: the caller's contract, under which the memory is ours for as long as it is used.
    call(|| unsafe {
        let (websocket, transport) = (Out::optional(websocket)?, Out::required(transport)?);
        let (inner, path) = (Functions::new(inner)?, string(path)?);
        let mut carver = carver(memory, memory_size)?;
        let (place, rest) = (carver.place().ok_or(Error::MemoryTooSmall)?, carver.rest());
        let len = rest.len();
        let buffer = Carver::new(rest).bytes(len).unwrap_or_default();
        let made = WebSocket::new(inner, buffer, path, seed).map_err(|fault| match fault {
            Fault::BufferTooSmall => Error::MemoryTooSmall,
            _ => Error::InvalidArgument,
        })?;
        let made: *mut rungmq_websocket = place.write(rungmq_websocket(made));
        transport.write(expose(&raw mut (*made).0));
        websocket.write(made);
        Ok(())
    })
}

/// The HTTP status with which the server refused the last link, such as 404, or else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_websocket_refusal(websocket: *const rungmq_websocket) -> u16 {
    // SAFETY: the caller's contract.
    match unsafe { reference(websocket) }.map(|websocket| websocket.0.fault()) {
        Ok(Some(Fault::Status(status))) => status,
        _ => 0,
    }
}
