//! One call of a block, and how it comes by its form.

use super::memory::{Flag, Memory};
use crate::plc::ErrorId;
use crate::plc::board::{Board, Desk, Slot};
use crate::plc::form::Form;
use crate::plc::pins::Pins;
use crate::plc::pins::table::every::{CLIENT, ERROR, ERROR_ID};
use crate::plc::shared::{Guard, elapsed};

pub struct Call<'a, 'm, P> {
    pub(super) pins: &'a P,
    pub(super) board: &'a Board<'m>,
    pub(super) memory: Memory,
    pub(super) client: u16,
    pub(super) now_ms: u32,
    /// The period of its task, if that seems to be a slow one; otherwise 0.
    pub(super) period_ms: u32,
}

/// A gap between calls that may need a longer lease.
const SLOW_MS: u32 = Desk::LEASE_MS / 4;
/// The longest pause of the whole PLC that is not taken for a missing MQTT_CLIENT.
const PAUSE_MS: u32 = 60_000;

/// The pins, the board, the number of the run, and the time.
pub type Scene<'a, 'm, P> = (&'a P, &'a Board<'m>, u16, u32);

pub(super) type Held<'m> = Guard<'m, Form<'m>>;

pub(super) enum Hold<'m> {
    Held(Held<'m>),
    /// Another task has the form for the moment.
    Contended,
    /// The block has no slot, or no longer.
    None,
}

impl<'a, 'm, P: Pins> Call<'a, 'm, P> {
    #[inline(never)]
    pub fn run(scene: Scene<'a, 'm, P>, block: impl FnOnce(&mut Self) -> Result<(), ErrorId>) {
        Self::run_for(|pins| CLIENT.get(pins), scene, block);
    }

    /// Like [`run`](Self::run), for a block that may have no CLIENT.
    #[inline(always)]
    pub fn run_for(
        client: impl FnOnce(&P) -> u16,
        (pins, board, run, now_ms): Scene<'a, 'm, P>,
        block: impl FnOnce(&mut Self) -> Result<(), ErrorId>,
    ) {
        let mut memory = Memory::load(pins, run, now_ms);
        // One long gap is a pause, or an EN that was off. Only two make a slow task.
        let gap_ms = elapsed(memory.called_at, now_ms);
        let period_ms = if memory.replace(Flag::WasSlow, gap_ms > SLOW_MS) { gap_ms } else { 0 };
        let mut call = Self { pins, board, memory, client: client(pins), now_ms, period_ms };
        let error = block(&mut call).err().map_or(0, |error| error as u16);
        (call.memory.called_at, call.memory.error) = (now_ms, error);
        call.memory.store(pins, run);
        ERROR.set(pins, error != 0);
        ERROR_ID.set(pins, error);
    }

    /// The result of the last call.
    #[cold]
    pub(super) fn as_before(&self) -> Result<(), ErrorId> {
        ErrorId::from_number(self.memory.error.into()).map_or(Ok(()), Err)
    }

    #[inline]
    pub(super) fn desk(&self) -> Result<&'m Desk<'m>, ErrorId> {
        self.board.desks.get(usize::from(self.client)).ok_or(ErrorId::InvalidClient)
    }

    /// Why a connection is not to be expected to do anything. It is judged as of the block's last
    /// call, since after a pause MQTT_CLIENT may not have had its turn yet.
    #[inline]
    pub(super) fn check(&self, desk: &Desk<'m>) -> Result<(), ErrorId> {
        let gap_ms = self.now_ms.wrapping_sub(self.memory.called_at);
        desk.check(self.now_ms.wrapping_sub(gap_ms.min(PAUSE_MS)))
    }

    /// Why a block that acts on a level can expect nothing. A client that the program has disabled
    /// is no error of such a block.
    #[inline]
    pub(super) fn check_client(&self) -> Result<(), ErrorId> {
        match self.check(self.desk()?) {
            Err(ErrorId::ClientDisabled) => Ok(()),
            result => result,
        }
    }

    #[inline]
    pub(super) fn number(&self) -> u16 {
        self.memory.slot.wrapping_sub(1)
    }

    #[inline]
    pub(super) fn slot(&self) -> Option<&'m Slot<'m>> {
        self.board.slot(self.number())
    }

    /// Holds the block's form, and renews its lease.
    #[inline(always)]
    pub(super) fn hold(&mut self) -> Hold<'m> {
        let Some(slot) = self.slot() else { return Hold::None };
        let Some(form) = slot.form.try_lock() else { return Hold::Contended };
        if form.generation != self.memory.generation {
            self.memory.slot = 0;
            return Hold::None;
        }
        slot.lease.renew(self.now_ms, self.period_ms, Board::LEASE_MS);
        Hold::Held(form)
    }

    /// Takes a slot, and has `fill` write the block's orders on it.
    #[cold]
    pub(super) fn take(
        &mut self,
        is_large: bool,
        fill: &mut dyn FnMut(&mut Form<'m>) -> Result<(), ErrorId>,
    ) -> Result<Held<'m>, ErrorId> {
        let desk = self.desk()?;
        let (number, mut form) = self.board.find_free(is_large).ok_or(ErrorId::TooManyBlocks)?;
        fill(&mut form)?;
        self.memory.slot = number.wrapping_add(1);
        if let Some(slot) = self.slot() {
            slot.lease.renew(self.now_ms, self.period_ms, Board::LEASE_MS);
        }
        self.board.take(number, &mut form, self.client);
        self.memory.generation = form.generation;
        desk.changed.insert(number);
        Ok(form)
    }

    /// Holds the form of a standing job, or none while it is contended. If the pins no longer say
    /// what it says, the job ends and `fill` starts another.
    #[inline(always)]
    pub(super) fn keep_job(
        &mut self,
        is_large: bool,
        is_same: impl FnOnce(&Form<'m>) -> bool,
        mut fill: impl FnMut(&mut Form<'m>) -> Result<(), ErrorId>,
    ) -> Result<Option<Held<'m>>, ErrorId> {
        match self.hold() {
            Hold::Held(form) if form.client == self.client && is_same(&form) => {
                return Ok(Some(form));
            }
            Hold::Held(form) => self.give_back(form),
            Hold::Contended => return Ok(None),
            Hold::None => {}
        }
        self.take(is_large, &mut fill).map(Some)
    }

    /// Tells the session that the form, which is held, has new orders.
    #[inline]
    pub(super) fn notify(&self) {
        if let Ok(desk) = self.desk() {
            desk.changed.insert(self.number());
        }
    }

    #[cold]
    pub(super) fn give_back(&mut self, mut form: Held<'m>) {
        self.board.give_back(self.number(), &mut form);
        self.memory.slot = 0;
    }

    /// Ends any job. If the form is contended, the next call does.
    #[inline(never)]
    pub(super) fn rest(&mut self) {
        self.memory.take_edge();
        if let Hold::Held(form) = self.hold() {
            self.give_back(form);
        }
    }
}
