//! What every part keeps: numbered rows with some bytes each, its subscriptions, and the time.

use core::mem::MaybeUninit;

use crate::engine::{Arena, Carver, Clock, Instant, hash, place_of, room_for, total};
use crate::protocol::wire::copy_to;
use crate::tuning::hot;
use crate::{Error, Handle, QoS, SetupError, SubscribeOptions, SubscriptionId};

#[derive(Clone, Copy)]
struct Row<E, const N: usize> {
    entry: E,
    lens: [u16; N],
}

/// Entries that are numbered from 1, each with `N` fields of bytes.
pub struct Table<'m, E, const N: usize> {
    rows: &'m mut [Option<Row<E, N>>],
    arena: Arena<'m>,
    /// The highest number that has been given.
    pub last: u16,
    /// The rows up to this number are all taken.
    taken: u16,
    /// Whether room may have been left between rows.
    has_gaps: bool,
}

/// What a field starts with, and the least room that it has.
pub type Field<'a> = (&'a [u8], usize);

impl<'m, E: Copy, const N: usize> Table<'m, E, N> {
    pub const fn size(count: u16, bytes: usize) -> usize {
        total(&[room_for::<Option<Row<E, N>>>(count), Arena::size(count), bytes])
    }

    pub fn carve(carver: &mut Carver<'m>, count: u16, bytes: usize) -> Option<Self> {
        let rows = carver.table(count.into(), None)?;
        let mut arena = Arena::default();
        arena.carve(carver, bytes, count)?;
        Some(Self { rows, arena, last: 0, taken: 0, has_gaps: false })
    }

    /// Adds a row, whose first field is not empty.
    pub fn insert(&mut self, entry: E, fields: [Field<'_>; N]) -> Result<u16, Error> {
        let (mut lens, mut sum) = ([0; N], 0_usize);
        for (len, (bytes, least)) in lens.iter_mut().zip(fields) {
            *len = bytes.len().max(least).try_into().map_err(|_| Error::TooLarge)?;
            sum = sum.saturating_add(usize::from(*len));
        }
        let mut rows = self.rows.iter_mut().zip(1..u16::MAX).skip(self.taken.into());
        let (row, id) = rows.find(|(row, _)| row.is_none()).ok_or(Error::TableFull)?;
        self.arena.take(id, sum).ok_or(Error::TableFull)?;
        *row = Some(Row { entry, lens });
        (self.last, self.taken) = (self.last.max(id), id);
        for (room, (bytes, _)) in self.get_mut(id)?.1.into_iter().zip(fields) {
            room.fill(0);
            copy_to(room, bytes);
        }
        Ok(id)
    }

    pub fn remove(&mut self, id: u16) -> Result<(), Error> {
        let row = self.rows.get_mut(place_of(id)).and_then(Option::take);
        (self.taken, self.has_gaps) = (self.taken.min(id.wrapping_sub(1)), true);
        row.and_then(|_| self.arena.release(id)).map(drop).ok_or(Error::NotFound)
    }

    /// Like [`get`](Self::get), for a caller that needs none of the fields.
    #[inline]
    pub fn entry(&self, id: u16) -> Option<&E> {
        Some(&self.rows.get(place_of(id))?.as_ref()?.entry)
    }

    #[inline]
    pub fn entry_mut(&mut self, id: u16) -> Option<&mut E> {
        Some(&mut self.rows.get_mut(place_of(id))?.as_mut()?.entry)
    }

    /// Puts `bytes` in place of a field other than the first, and empties those after it. A refusal
    /// changes nothing.
    pub fn replace(&mut self, id: u16, field: usize, bytes: &[u8]) -> Result<(), Error> {
        let row = self.rows.get_mut(place_of(id)).and_then(Option::as_mut);
        let lens = &mut row.ok_or(Error::NotFound)?.lens;
        let Some((kept, [len, later @ ..])) = lens.split_at_mut_checked(field) else {
            return Err(Error::NotFound);
        };
        let start: usize = kept.iter().map(|&len| usize::from(len)).sum();
        let new_len = bytes.len().try_into().map_err(|_| Error::TooLarge)?;
        let run = self.arena.resize(id, start.saturating_add(bytes.len()));
        copy_to(run.and_then(|run| run.get_mut(start..)).ok_or(Error::TableFull)?, bytes);
        self.has_gaps |= *len != new_len || later.iter().any(|&len| len > 0);
        *len = new_len;
        later.fill(0);
        Ok(())
    }

    /// Gathers the room that removed and shortened rows have left.
    pub fn compact(&mut self) {
        if core::mem::take(&mut self.has_gaps) {
            self.arena.compact();
        }
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = &mut E> {
        self.rows.iter_mut().take(self.last.into()).flatten().map(|row| &mut row.entry)
    }

    #[apply(hot)]
    pub fn get(&self, id: u16) -> Result<(&E, [&[u8]; N]), Error> {
        let row = self.rows.get(place_of(id)).and_then(Option::as_ref);
        let Row { entry, lens } = row.ok_or(Error::NotFound)?;
        let (mut bytes, mut fields) = (self.arena.get(id), [&[][..]; N]);
        for (field, &len) in fields.iter_mut().zip(lens) {
            *field = bytes.split_off(..len.into()).ok_or(Error::NotFound)?;
        }
        Ok((entry, fields))
    }

    #[apply(hot)]
    pub fn get_mut(&mut self, id: u16) -> Result<(&mut E, [&mut [u8]; N]), Error> {
        let row = self.rows.get_mut(place_of(id)).and_then(Option::as_mut);
        let Row { entry, lens } = row.ok_or(Error::NotFound)?;
        let (mut bytes, mut fields) = (self.arena.get_mut(id), [(); N].map(|()| &mut [][..]));
        for (field, &mut len) in fields.iter_mut().zip(lens) {
            *field = bytes.split_off_mut(..len.into()).ok_or(Error::NotFound)?;
        }
        Ok((entry, fields))
    }

    /// The first row after number `after` that is wanted.
    pub fn find(&self, after: u16, is_wanted: impl Fn(&E, &[u8]) -> bool) -> Option<u16> {
        (after..self.last).map(|id| id + 1).find(|&id| {
            self.get(id).is_ok_and(|(entry, fields)| {
                fields.first().is_some_and(|first| is_wanted(entry, first))
            })
        })
    }
}

/// The key of a name among those of one parent, for an index.
pub fn name_key(parent: u16, name: &[u8]) -> u16 {
    hash(name).wrapping_add(parent.wrapping_mul(0x9E37))
}

/// Makes a part from the first `size` bytes of a block.
pub fn carve<'m, T>(
    memory: &'m mut [MaybeUninit<u8>],
    size: usize,
    make: impl FnOnce(&mut Carver<'m>) -> Option<T>,
) -> Result<T, SetupError> {
    let part = memory.get_mut(..size).and_then(|block| make(&mut Carver::new(block)));
    part.ok_or(SetupError { error: Error::MemoryTooSmall, needed_bytes: size })
}

/// Subscribes at `qos` at least, and takes nothing from any part that holds the topic.
pub fn share(client: &mut Handle<'_>, topic: &[u8], qos: QoS) -> Result<SubscriptionId, Error> {
    let theirs = client.holders(topic).map_or(qos.into(), |(_, options)| options);
    client.subscribe(topic, SubscribeOptions { qos: qos.max(theirs.qos), ..theirs })
}

/// Gives the clock a reading, and says whether its alarm rang.
pub fn tick(clock: &mut Clock, now_ms: u32) -> bool {
    clock.set(Instant(now_ms));
    let has_rung = clock.until_alarm().is_none();
    if has_rung {
        clock.reset_alarm();
    }
    has_rung
}
