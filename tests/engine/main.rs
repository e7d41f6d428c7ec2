//! The engine's parts on their own, against simple models.

mod arena;
mod flow;
mod framing;
mod session;

use rungmq::engine::Carver;

/// A block of exactly `size` bytes at an odd address.
fn block(size: usize) -> Carver<'static> {
    Carver::new(&mut Box::leak(Box::new_uninit_slice(size + 1))[1..])
}
