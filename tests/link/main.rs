//! The transports. The POSIX ones run over real sockets, and send nothing off loopback.

#[cfg(feature = "embedded-io")]
mod embedded_io;
mod memory;
#[cfg(feature = "tls")]
mod posix;
#[path = "../support/mod.rs"]
mod support;

use rungmq::link::{Endpoint, LinkError, Transport};

/// For transports that have no use for an endpoint.
const ANYWHERE: Endpoint<'static> = Endpoint::new(c"broker", 0);

/// One read.
fn read(link: &mut impl Transport) -> Result<Vec<u8>, LinkError> {
    let mut buffer = vec![0; 100_000];
    let count = link.read(&mut buffer)?;
    Ok(buffer[..count].to_vec())
}

/// Bytes in which a loss, a repeat or a swap shows.
fn pattern(len: usize) -> Vec<u8> {
    (0..len as u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 24) as u8).collect()
}
