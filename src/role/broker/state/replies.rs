//! Encoded control packets that wait for their links, in chunks that all connections share.

use crate::engine::store::{Backend, Carved, Id, Slab};
use crate::protocol::wire::{copy_to, or_empty, wire_len};
use crate::role::broker::Limits;
use crate::tuning::{FAVOURS_SPEED, hot};

const CHUNK: usize = if FAVOURS_SPEED { 56 } else { 24 };

#[derive(Clone, Copy)]
pub struct Chunk {
    bytes: [u8; CHUNK],
    start: u8,
    end: u8,
    next: Option<Id<Self>>,
}

impl Default for Chunk {
    fn default() -> Self {
        Self { bytes: [0; _], start: 0, end: 0, next: None }
    }
}

/// Bytes, first in, first out.
#[derive(Clone, Copy, Default)]
pub struct Fifo {
    ends: Option<(Id<Chunk>, Id<Chunk>)>,
    pub len: u32,
}

pub struct Replies<B: Backend> {
    chunks: Slab<B, Chunk>,
}

/// Each link may fill its share, with two chunks that are not full. On top of that comes one SUBACK
/// of any length.
const fn capacity(limits: &Limits) -> u32 {
    let each = limits.reply_bytes / CHUNK as u32 + 3;
    let all =
        limits.links().saturating_mul(each).saturating_add(limits.packet_bytes / CHUNK as u32);
    // A server's shares are large, and hardly any is ever used.
    if all < 1 << 22 { all } else { 1 << 22 }
}

impl Replies<Carved<'_>> {
    pub const fn size(limits: &Limits) -> usize {
        Slab::<Carved<'_>, Chunk>::size(capacity(limits))
    }
}

impl<B: Backend> Replies<B> {
    pub fn new(backend: &mut B, limits: &Limits) -> Option<Self> {
        Some(Self { chunks: Slab::new(backend, capacity(limits))? })
    }

    /// Makes sure that `len` bytes can be pushed to one FIFO, in any pieces.
    #[inline]
    pub fn reserve(&mut self, len: usize) -> Option<()> {
        self.chunks.reserve(len.div_ceil(CHUNK))
    }

    /// Appends all of `bytes`, or none.
    #[apply(hot)]
    pub fn push(&mut self, fifo: &mut Fifo, bytes: &[u8]) -> Option<()> {
        if let Some((_, last)) = fifo.ends
            && let chunk = &mut self.chunks[last]
            && copy_to(or_empty(chunk.bytes.get_mut(chunk.end.into()..)), bytes).is_some()
        {
            chunk.end += bytes.len() as u8;
            fifo.len += bytes.len() as u32;
            return Some(());
        }
        self.push_chunks(fifo, bytes)
    }

    fn push_chunks(&mut self, fifo: &mut Fifo, bytes: &[u8]) -> Option<()> {
        self.reserve(bytes.len())?;
        for piece in bytes.chunks(CHUNK) {
            let mut chunk = Chunk { end: piece.len() as u8, ..Chunk::default() };
            copy_to(&mut chunk.bytes, piece);
            let id = self.chunks.insert(chunk)?;
            self.append(fifo, Fifo { ends: Some((id, id)), len: wire_len(piece.len()) });
        }
        Some(())
    }

    /// Moves all of `more` to the end of `fifo`. A few bytes are copied, or each few would come to
    /// hold a chunk.
    pub fn join(&mut self, fifo: &mut Fifo, mut more: Fifo) {
        let (mut bytes, len) = ([0; CHUNK], more.len as usize);
        if let Some(few) = bytes.get_mut(..len) {
            self.take(&mut more, few);
            self.push(fifo, few);
        }
        self.append(fifo, more);
    }

    #[inline]
    fn append(&mut self, fifo: &mut Fifo, more: Fifo) {
        match (&mut fifo.ends, more.ends) {
            (Some((_, last)), Some((next, end))) => {
                self.chunks[core::mem::replace(last, end)].next = Some(next);
            }
            (ends, more) => *ends = ends.or(more),
        }
        fifo.len += more.len;
    }

    /// Moves as many bytes as fit to `room`, and returns the room after them.
    #[apply(hot)]
    pub fn take<'r>(&mut self, fifo: &mut Fifo, mut room: &'r mut [u8]) -> &'r mut [u8] {
        while let Some((first, _)) = fifo.ends.filter(|_| !room.is_empty()) {
            let chunk = &mut self.chunks[first];
            let held = or_empty(chunk.bytes.get(chunk.start.into()..chunk.end.into()));
            let taken = held.get(..room.len()).unwrap_or(held);
            room = or_empty(copy_to(room, taken));
            fifo.len -= taken.len() as u32;
            chunk.start += taken.len() as u8;
            if chunk.start == chunk.end {
                self.drop_first(fifo);
            }
        }
        room
    }

    #[apply(hot)]
    fn drop_first(&mut self, fifo: &mut Fifo) {
        fifo.ends =
            fifo.ends.and_then(|(first, last)| Some((self.chunks.remove(first).next?, last)));
    }

    pub fn clear(&mut self, fifo: &mut Fifo) {
        while fifo.ends.is_some() {
            self.drop_first(fifo);
        }
        fifo.len = 0;
    }
}
