//! A link between two parts of one program, over two byte rings in the caller's memory.

use core::cell::Cell;

use super::{Endpoint, LinkError, Stage, Transport};

/// Joins two [`End`]s on one thread. A link comes up once both have opened, and can come up again
/// once both have closed it.
///
/// ```
/// use rungmq::link::{Endpoint, Transport, memory::Wire};
///
/// let (mut there, mut back) = ([0; 64], [0; 64]);
/// let wire = Wire::new(&mut there, &mut back);
/// let (mut client, mut server) = wire.ends();
/// let anywhere = Endpoint::new(c"", 0);
/// client.open(anywhere)?;
/// server.open(anywhere)?;
///
/// assert_eq!(client.write(b"ping")?, 4);
/// assert_eq!(server.read(&mut [0; 16])?, 4);
/// # Ok::<(), rungmq::link::LinkError>(())
/// ```
pub struct Wire<'a> {
    first: Side<'a>,
    second: Side<'a>,
}

impl<'a> Wire<'a> {
    /// `there` holds bytes on their way from the first end to the second, and `back` the reverse.
    pub fn new(there: &'a mut [u8], back: &'a mut [u8]) -> Self {
        Self { first: Side::new(there), second: Side::new(back) }
    }

    /// The first end and the second.
    pub fn ends(&self) -> (End<'_>, End<'_>) {
        let Self { first, second } = self;
        (End { near: first, far: second }, End { near: second, far: first })
    }
}

/// One end of a [`Wire`]. It ignores the [`Endpoint`].
pub struct End<'a> {
    near: &'a Side<'a>,
    far: &'a Side<'a>,
}

impl End<'_> {
    /// Whether the other end has opened and waits for this one, as a listener would ask.
    pub fn is_called(&self) -> bool {
        self.far.state.get() == State::Calling
    }

    /// A link outlasts the other end's close until what that end wrote has been read.
    fn check_link(&self) -> Result<(), LinkError> {
        let more_to_come = self.far.is_linked() || self.far.sent.len.get() > 0;
        if self.near.is_linked() && more_to_come { Ok(()) } else { Err(LinkError::Closed) }
    }
}

impl Transport for End<'_> {
    fn open(&mut self, _: Endpoint<'_>) -> Result<(), LinkError> {
        self.near.state.set(State::Calling);
        if self.is_called() {
            for side in [self.near, self.far] {
                side.sent.len.set(0);
                side.state.set(State::Linked);
            }
        }
        Ok(())
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        match self.near.state.get() {
            State::Closed => Err(LinkError::Closed),
            State::Calling => Ok(Stage::Connecting),
            State::Linked => Ok(Stage::Open),
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        self.check_link()?;
        Ok(self.far.sent.pop(buffer))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        self.check_link()?;
        Ok(if self.far.is_linked() { self.near.sent.push(bytes) } else { 0 })
    }

    fn close(&mut self) {
        self.near.state.set(State::Closed);
    }
}

/// Both sides become `Linked` together, so a linked side whose peer is not has been left.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Closed,
    Calling,
    Linked,
}

struct Side<'a> {
    state: Cell<State>,
    sent: Ring<'a>,
}

impl<'a> Side<'a> {
    fn new(storage: &'a mut [u8]) -> Self {
        let cells = Cell::from_mut(storage).as_slice_of_cells();
        let sent = Ring { cells, start: Cell::new(0), len: Cell::new(0) };
        Self { state: Cell::new(State::Closed), sent }
    }

    fn is_linked(&self) -> bool {
        self.state.get() == State::Linked
    }
}

struct Ring<'a> {
    cells: &'a [Cell<u8>],
    start: Cell<usize>,
    len: Cell<usize>,
}

impl Ring<'_> {
    fn push(&self, bytes: &[u8]) -> usize {
        let len = self.len.get();
        let count = bytes.len().min(self.cells.len().saturating_sub(len));
        for (cell, byte) in self.cells_from(len).zip(bytes).take(count) {
            cell.set(*byte);
        }
        self.len.set(len.wrapping_add(count));
        count
    }

    fn pop(&self, buffer: &mut [u8]) -> usize {
        let count = buffer.len().min(self.len.get());
        for (cell, byte) in self.cells_from(0).zip(buffer).take(count) {
            *byte = cell.get();
        }
        self.start.set(self.index(count));
        self.len.set(self.len.get().wrapping_sub(count));
        count
    }

    /// Once around the ring, from `offset` bytes after the oldest.
    fn cells_from(&self, offset: usize) -> impl Iterator<Item = &Cell<u8>> {
        let (before, after) = self.cells.split_at_checked(self.index(offset)).unwrap_or_default();
        after.iter().chain(before)
    }

    fn index(&self, offset: usize) -> usize {
        let index = self.start.get().wrapping_add(offset);
        index.checked_sub(self.cells.len()).unwrap_or(index)
    }
}
