//! Where blocks meet their connections, whichever tasks call them.
//!
//! An active block holds a slot with a [`Form`]. The block and the session each hold that for a
//! moment; one that finds it held goes on, and tries again at its next call. So no task waits.
//! One that is preempted delays only that block, and any letters that are in line behind its own.

use super::buffer::Buffer;
use super::form::{Form, Job};
use super::limits::times;
use super::shared::{Bits, Guard, Lease, Lock, Word};
use super::sparkplug::Claim;
use super::texts::Texts;
use super::{ErrorId, PlcLimits};
use crate::Status;
use crate::engine::{Carver, room_for, total};

pub struct Slot<'m> {
    pub form: Lock<Form<'m>>,
    pub lease: Lease,
    /// The place of its last letter among those of its connection.
    pub sequence: Word,
}

/// What the blocks of one connection share.
pub struct Desk<'m> {
    pub client: u16,
    /// The slots with orders for the session, and those with a letter.
    pub changed: Bits<'m>,
    pub posted: Bits<'m>,
    pub next_sequence: Word,
    /// How many sessions have ended.
    pub session: Word,
    /// Which MQTT_CLIENT has the connection, or 0; and until when.
    pub owner: Word,
    pub lease: Lease,
    /// The ERROR_ID that says why there is no session, unless one is on its way; or 0.
    pub condition: Word,
    pub is_connected: Word,
    /// The ERROR_ID with which the last connection or attempt failed, or 0.
    pub last_fault: Word,
    /// With the counts of earlier sessions added.
    pub status: Lock<Option<Status>>,
    pub buffers: &'m [SharedBuffer<'m>],
    /// The [`Claim`] of a Sparkplug node or host, or 0.
    pub claim: Word,
    /// Whether the session's node is born with all its metrics.
    pub is_born: Word,
    /// The next bdSeq plus 256, or 0.
    bd_seq: Word,
    /// SPOOLED, SPOOL_PERCENT and SPOOL_FAULT; and SPOOL_REFUSED, SPOOL_DROPPED and SPOOL_KEPT.
    pub spool_levels: [Word; 3],
    pub spool_counts: [Word; 3],
}

pub struct SharedBuffer<'m> {
    pub buffer: Lock<Buffer<'m>>,
    /// Whether a part has failed to go in, perhaps because another task held the buffer.
    pub is_incomplete: Word,
}

impl<'m> Desk<'m> {
    /// For how long MQTT_CLIENT may go uncalled, unless its task is slower.
    pub const LEASE_MS: u32 = 2_000;

    const fn size(limits: &PlcLimits) -> usize {
        total(&[
            times(2, Bits::size(limits.slots())),
            room_for::<SharedBuffer<'_>>(limits.buffers),
            times(limits.buffers, Buffer::size(limits.buffer_bytes)),
        ])
    }

    fn carve(carver: &mut Carver<'m>, limits: &PlcLimits, client: u16) -> Option<Self> {
        Some(Self {
            client,
            changed: Bits::carve(carver, limits.slots())?,
            posted: Bits::carve(carver, limits.slots())?,
            next_sequence: Word::default(),
            session: Word::default(),
            owner: Word::default(),
            lease: Lease::default(),
            condition: Word::default(),
            is_connected: Word::default(),
            last_fault: Word::default(),
            status: Lock::new(None),
            claim: Word::default(),
            is_born: Word::default(),
            bd_seq: Word::default(),
            spool_levels: Default::default(),
            spool_counts: Default::default(),
            buffers: carver.table_with(limits.buffers.into(), |carver, _| {
                let buffer = Lock::new(Buffer::carve(carver, limits.buffer_bytes)?);
                Some(SharedBuffer { buffer, is_incomplete: Word::default() })
            })?,
        })
    }

    /// Why the connection is not to be expected to do anything.
    #[inline]
    pub fn check(&self, now_ms: u32) -> Result<(), ErrorId> {
        match self.condition.get() {
            _ if !self.lease.holds(now_ms, Self::LEASE_MS) => Err(ErrorId::NoClient),
            0 => Ok(()),
            number if number == ErrorId::ClientDisabled as u32 => Err(ErrorId::ClientDisabled),
            _ => Err(ErrorId::ClientFailed),
        }
    }

    /// The bdSeq of the next connection, once a node has had one.
    pub fn bd_seq(&self) -> Option<u8> {
        self.bd_seq.get().checked_sub(0x100).map(|it| it as u8)
    }

    pub fn set_bd_seq(&self, next: u8) {
        self.bd_seq.set(0x100 | u32::from(next));
    }

    /// The buffer of a number from 1.
    pub fn buffer(&self, number: u16) -> Result<&'m SharedBuffer<'m>, ErrorId> {
        self.buffers.get(usize::from(number).wrapping_sub(1)).ok_or(ErrorId::InvalidBuffer)
    }
}

pub struct Board<'m> {
    pub slots: &'m [Slot<'m>],
    pub desks: &'m [Desk<'m>],
    /// A slot's bit changes only while its form is held.
    pub taken: Bits<'m>,
    pub first_large: u16,
}

impl<'m> Board<'m> {
    /// For how long a block may go uncalled and keep its slot, unless its task is slower.
    pub const LEASE_MS: u32 = 10_000;

    pub const fn size(limits: &PlcLimits) -> usize {
        total(&[
            room_for::<Slot<'_>>(limits.slots()),
            times(limits.blocks, limits.text_bytes as usize),
            times(limits.large_slots(), limits.large_bytes() as usize),
            room_for::<Desk<'_>>(limits.connections),
            times(limits.connections, Desk::size(limits)),
            Bits::size(limits.slots()),
        ])
    }

    pub fn carve(carver: &mut Carver<'m>, limits: &PlcLimits) -> Option<Self> {
        let slots = carver.table_with(limits.slots().into(), |carver, number| {
            let is_large = number >= limits.blocks.into();
            let bytes = if is_large { limits.large_bytes() } else { limits.text_bytes };
            let texts = Texts::new(carver.bytes(bytes.into())?);
            let form = Form {
                generation: 0,
                client: 0,
                refusal: None,
                job: Job::None,
                letter: None,
                texts,
            };
            Some(Slot { form: Lock::new(form), lease: Lease::default(), sequence: Word::default() })
        })?;
        let desks = carver.table_with(limits.connections.into(), |carver, number| {
            Desk::carve(carver, limits, number as u16)
        })?;
        let taken = Bits::carve(carver, limits.slots())?;
        Some(Self { slots, desks, taken, first_large: limits.blocks })
    }

    #[inline]
    pub fn slot(&self, number: u16) -> Option<&'m Slot<'m>> {
        self.slots.get(usize::from(number))
    }

    /// Finds a free slot, and holds its form.
    pub fn find_free(&self, is_large: bool) -> Option<(u16, Guard<'m, Form<'m>>)> {
        let free = self.taken.others(if is_large { self.first_large } else { 0 });
        free.take_while(|&it| is_large || it < self.first_large).find_map(|number| {
            let form = self.slot(number)?.form.try_lock()?;
            (!self.taken.has(number)).then_some((number, form))
        })
    }

    /// Makes a free form a blank one of a connection.
    pub fn take(&self, number: u16, form: &mut Form<'m>, client: u16) {
        (form.generation, form.client) = (form.generation.wrapping_add(1), client);
        self.taken.insert(number);
    }

    /// Frees a form that is taken, and has its session drop the job.
    pub fn give_back(&self, number: u16, form: &mut Form<'m>) {
        form.generation = form.generation.wrapping_add(1);
        (form.job, form.letter, form.refusal) = (Job::None, None, None);
        self.taken.remove(number);
        if let Some(desk) = self.desks.get(usize::from(form.client)) {
            desk.posted.remove(number);
            if Claim(desk.claim.get()).slot() == number {
                desk.claim.set(0);
            }
            desk.changed.insert(number);
        }
    }

    /// Frees a slot if its block has stopped being called.
    pub fn sweep(&self, number: u16, now_ms: u32) {
        if self.taken.has(number)
            && let Some(slot) = self.slot(number)
            && !slot.lease.holds(now_ms, 0)
            && let Some(mut form) = slot.form.try_lock()
            && self.taken.has(number)
            && !slot.lease.holds(now_ms, 0)
        {
            self.give_back(number, &mut form);
        }
    }
}
