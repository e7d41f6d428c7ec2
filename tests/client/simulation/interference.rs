//! What a program may do to its own client at the worst moment.

use fastrand::Rng;
use rungmq::Handle;

/// Makes a call that ends a message or a link, or takes that back.
pub fn interfere(handle: &mut Handle<'_>, rng: &mut Rng) {
    match rng.u8(..20) {
        0..4 => {
            let ticket = handle.unconfirmed().nth(rng.usize(..3)).and_then(|it| it.ticket);
            ticket.inspect(|&ticket| handle.cancel(ticket).unwrap());
        }
        4 => handle.cancel_all(),
        5 => handle.reconnect(),
        6 => handle.disconnect(),
        7 => handle.finish(rng.u32(..8000)),
        _ => handle.connect(),
    }
}
