//! L2: the parts of a connection that are the same at either end.
//!
//! Each part is a small state machine in borrowed memory. They use the link and the protocol,
//! and none knows its role: a client and a broker are two ways of putting them together.

mod aliases;
mod arena;
mod capabilities;
mod clock;
#[cfg(not(feature = "std"))]
mod crc;
mod filter_index;
mod flow;
pub mod frame;
mod inbox;
mod index;
mod memory;
mod operation;
mod outbox;
mod queue;
mod registry;
mod session;
pub mod store;

pub use aliases::{InboundAliases, OutboundAliases};
pub use arena::Arena;
pub use capabilities::{Capabilities, Refusal};
pub use clock::{Clock, Instant, Timer, Wait};
pub(crate) use filter_index::FilterIndex;
pub use flow::Pacer;
pub use inbox::{Cursor, Frame, Inbox};
pub(crate) use index::{Index, hash, place_of};
pub(crate) use memory::Placed;
pub use memory::{Carver, Memory, room_for, total};
pub use operation::{Form, Label, Operation, Outcome, Record, Slot, Ticket};
pub use outbox::Outbox;
pub use queue::Queue;
pub use registry::{Progress, Registry, TopicId, TopicState};
pub use session::{Awaiting, Flight, ReceivedIds, Window};

/// Counts one more. Every counter that a program reads wraps.
#[inline]
pub(crate) fn count(counter: &mut u32) {
    *counter = counter.wrapping_add(1);
}
