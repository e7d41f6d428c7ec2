//! Messages that wait for their blocks.

use super::pool::Pool;
use crate::engine::{Arena, Carver, total};
use crate::plc::form::Envelope;
use crate::protocol::wire::copy_to;

/// A topic, a Response Topic, properties for the answer, and a payload.
pub type Parts<'a> = [&'a [u8]; 4];

#[derive(Clone, Copy)]
struct Item {
    envelope: Envelope,
    lens: [u16; 4],
    next: u16,
}

/// The messages of one block, oldest first.
#[derive(Clone, Copy, Default)]
pub struct Line {
    first: u16,
    last: u16,
    pub count: u16,
    bytes: usize,
}

pub struct Mailroom<'m> {
    items: Pool<'m, Item>,
    arena: Arena<'m>,
    most_in_line: u16,
}

impl<'m> Mailroom<'m> {
    pub const fn size(count: u16, bytes: usize) -> usize {
        total(&[Pool::<Item>::size(count), Arena::size(count), bytes])
    }

    pub fn carve(carver: &mut Carver<'m>, count: u16, bytes: usize) -> Option<Self> {
        let mut arena = Arena::default();
        arena.carve(carver, bytes, count)?;
        Some(Self { items: Pool::carve(carver, count)?, arena, most_in_line: count / 2 })
    }

    /// Keeps a message, unless there is no room. One line gets half at most, so that a block that
    /// takes nothing leaves room for the others.
    pub fn push(&mut self, line: &mut Line, envelope: Envelope, parts: Parts<'_>) -> Option<()> {
        // The arena has no empty runs.
        let len = parts.iter().fold(1_usize, |sum, part| sum.saturating_add(part.len()));
        let bytes = line.bytes.saturating_add(len);
        if line.count >= self.most_in_line || line.count > 0 && bytes > self.arena.capacity() / 2 {
            return None;
        }
        let room = self.arena.take(self.items.next()?, len)?;
        parts.into_iter().try_fold(room, copy_to);
        let lens = parts.map(|part| part.len() as u16);
        let number = self.items.insert(Item { envelope, lens, next: 0 })?;
        match self.items.get_mut(line.last).filter(|_| line.count > 0) {
            Some(last) => last.next = number,
            None => line.first = number,
        }
        (line.last, line.count, line.bytes) = (number, line.count + 1, bytes);
        Some(())
    }

    /// Gives the oldest message of a line to `take`, and frees it.
    pub fn pop<R>(
        &mut self,
        line: &mut Line,
        take: impl FnOnce(Envelope, Parts<'_>) -> R,
    ) -> Option<R> {
        line.count = line.count.checked_sub(1)?;
        let Item { envelope, lens, next } = self.items.remove(line.first)?;
        let mut bytes = self.arena.get(line.first);
        let taken =
            take(envelope, lens.map(|len| bytes.split_off(..len.into()).unwrap_or_default()));
        line.bytes = line.bytes.saturating_sub(self.arena.release(line.first)?);
        line.first = next;
        Some(taken)
    }

    pub fn clear(&mut self, line: &mut Line) {
        while self.pop(line, |_, _| ()).is_some() {}
    }
}
