//! The in-memory transport.

use core::ffi::c_void;

use super::arguments::{Out, call, carver, rungmq_result};
use super::transport::{expose, rungmq_transport};
use crate::Error;
use crate::engine::Carver;
use crate::link::memory::{End, Wire};

/// Makes two transports that are the two ends of one link in `memory`, for a peer in the same
/// program. The link comes up once both ends have opened. A few dozen pointers' worth of `memory`
/// goes to bookkeeping and the rest holds bytes, half for each direction; it must outlive both ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_wire_init(
    memory: *mut c_void,
    memory_size: usize,
    one: *mut rungmq_transport,
    other: *mut rungmq_transport,
) -> rungmq_result {
    // SAFETY: the caller's contract, under which the memory is ours for as long as the ends are used.
    call(|| unsafe {
        let (one, other) = (Out::required(one)?, Out::required(other)?);
        let ends = carve(carver(memory, memory_size)?).ok_or(Error::MemoryTooSmall)?;
        one.write(expose(&raw mut ends.0));
        other.write(expose(&raw mut ends.1));
        Ok(())
    })
}

fn carve(mut carver: Carver<'static>) -> Option<&'static mut (End<'static>, End<'static>)> {
    let (wire, ends) = (carver.place::<Wire<'static>>()?, carver.place()?);
    let rest = carver.rest();
    let (half, mut carver) = (rest.len() / 2, Carver::new(rest));
    let (there, back) = (carver.bytes(half)?, carver.bytes(half)?);
    (half > 0).then(|| ends.write(wire.write(Wire::new(there, back)).ends()))
}
