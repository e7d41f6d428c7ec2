//! Brings a block's form and its seat into step: orders go in, and reports go out.

use core::mem::{replace, take};

use super::Session;
use super::jobs::describe;
use super::seats::{InputSeat, MailSeat, OutputSeat, Role, Seat};
use crate::app::Rejection;
use crate::link::Transport;
use crate::plc::ErrorId;
use crate::plc::board::{Board, Desk};
use crate::plc::form::{BODY, DETAIL, Form, Input, Job, Output, Stage, Tray};
use crate::plc::pins::Datum;
use crate::plc::shared::numbers;
use crate::plc::texts::Texts;

impl<'m, T: Transport> Session<'m, T> {
    #[inline]
    pub(super) fn visit_all(&mut self, board: &Board<'m>, desk: &Desk<'m>, now_ms: u32) {
        if !take(&mut self.seats.owed.is_any) {
            return;
        }
        for word in 0..self.seats.owed.bits.len() {
            let bits = self.seats.owed.bits.get_mut(word).map_or(0, take);
            for slot in numbers([bits].into_iter()).map(|bit| bit | (word as u16) << 5) {
                match board.slot(slot).and_then(|it| it.form.try_lock()) {
                    Some(mut form) => self.visit(slot, &mut form, desk, now_ms),
                    None => self.seats.owed.insert(slot),
                }
            }
        }
    }

    pub(super) fn visit(&mut self, slot: u16, form: &mut Form<'m>, desk: &Desk<'m>, now_ms: u32) {
        let Some(mut seat) = self.seats.seats.get(usize::from(slot)).copied() else { return };
        let is_ours = form.generation & 1 == 1 && form.client == desk.client;
        if seat.generation != form.generation {
            self.end_job(slot, seat);
            seat =
                Seat { generation: if is_ours { form.generation } else { 0 }, ..Seat::default() };
        }
        if is_ours {
            if matches!(seat.role, Role::None | Role::Refused) && !matches!(form.job, Job::None) {
                self.try_job(slot, &mut seat, form);
            }
            self.exchange(&mut seat, form, now_ms);
            self.has_letters |= form.letter.is_some_and(|letter| letter.stage == Stage::Posted);
        }
        if let Some(place) = self.seats.seats.get_mut(usize::from(slot)) {
            *place = seat;
        }
    }

    #[inline]
    fn exchange(&mut self, seat: &mut Seat, form: &mut Form<'m>, now_ms: u32) {
        if let (Role::Sparkplug(place), Ok(agent)) = (&mut seat.role, &mut self.agent) {
            agent.exchange(place, form, now_ms);
        }
        let Form { job, texts, refusal, letter, .. } = form;
        let subscription = match (&mut seat.role, job) {
            (Role::Output(ours), Job::Output(theirs)) => {
                *refusal = self.serve_output(ours, take(&mut seat.verdict), theirs, texts).err();
                None
            }
            (Role::Input(ours), Job::Input(theirs)) => {
                self.serve_input(ours, theirs, texts, now_ms);
                Some(ours.subscription)
            }
            (Role::Mail(ours), Job::Mail(theirs)) => {
                if theirs.tray == Tray::Empty {
                    self.seats.mailroom.pop(&mut seat.line, |envelope, parts| {
                        theirs.tray = Tray::Handed(envelope);
                        texts.set(DETAIL, &parts)
                    });
                }
                theirs.dropped = theirs.dropped.saturating_add(take(&mut ours.dropped).into());
                theirs.waiting = seat.line.count;
                Some(ours.subscription)
            }
            _ => None,
        };
        if let Some(id) = subscription {
            let client = self.device.client();
            let is_answered = matches!(seat.role, Role::Mail(MailSeat { is_answered: true, .. }));
            *refusal = match is_answered && !client.capabilities().properties {
                true => Some(ErrorId::NeedsVersion5),
                false if self.seats.has_refusals => self.refusal(id),
                false => None,
            };
        }
        if let (Some(mut verdict), Some(letter)) = (take(&mut seat.verdict), letter)
            && matches!(letter.stage, Stage::Taken(_))
        {
            if letter.timeout_ms.is_some() {
                self.seats.mailroom.pop(&mut seat.line, |envelope, [.., response]| {
                    letter.length = envelope.length;
                    let fits = envelope.is_whole && texts.set(BODY, &[response]).is_ok();
                    verdict = if fits { Ok(()) } else { Err(ErrorId::TooLong) };
                });
            }
            letter.stage = Stage::Ended(verdict);
        }
    }

    #[inline]
    fn serve_output(
        &mut self,
        ours: &mut OutputSeat,
        verdict: Option<Result<(), ErrorId>>,
        theirs: &mut Output,
        texts: &Texts<'m, 5>,
    ) -> Result<(), ErrorId> {
        let id = ours.id;
        theirs.sent = theirs.sent.wrapping_add(take(&mut ours.sent).into());
        theirs.failure = verdict.map_or(theirs.failure, Result::err);
        if take(&mut theirs.has_new_pace) {
            self.poller.retune(id, &describe(theirs, &[])?)?;
        }
        if take(&mut theirs.has_new_value) {
            let value = Datum { number: theirs.number, text: texts.get(BODY) };
            match theirs.has_value {
                true => self.poller.set(id, value.value(theirs.kind)?)?,
                false => self.poller.clear(id)?,
            }
        }
        // The broker may never have had the value, and no change may come to make up for it.
        let is_in_doubt = verdict == Some(Err(ErrorId::AckTimeout)) && ours.in_flight == 0;
        if take(&mut theirs.is_triggered) || is_in_doubt {
            self.poller.trigger(id)?;
        }
        theirs.is_busy = ours.in_flight > 0 || self.poller.state(id)?.is_due;
        if !theirs.is_busy {
            theirs.failure.take_if(|failure| *failure == ErrorId::QueueFull);
            // What a trigger asked for has arrived, and would be old news on a new connection.
            if theirs.pace.is_manual() && verdict == Some(Ok(())) {
                theirs.has_value = false;
                self.poller.clear(id)?;
            }
        }
        Ok(())
    }

    fn serve_input(
        &mut self,
        ours: &mut InputSeat,
        theirs: &mut Input,
        texts: &mut Texts<'m, 5>,
        now_ms: u32,
    ) {
        let Ok((value, state)) = self.seats.bindings.read(ours.id, now_ms) else { return };
        let updates = state.updates.wrapping_sub(replace(&mut ours.updates, state.updates));
        let rejected = state.rejected.wrapping_sub(replace(&mut ours.rejected, state.rejected));
        if let Some(value) = value.map(Datum::of).filter(|_| updates > 0)
            && texts.set(BODY, &[value.text]).is_ok()
        {
            (theirs.number, theirs.has_value) = (value.number, true);
            (theirs.age_ms, theirs.aged_at) = (state.age_ms, now_ms);
            theirs.was_retained = state.was_retained;
            theirs.arrivals = theirs.arrivals.saturating_add(updates);
        }
        if updates > 0 || rejected > 0 {
            theirs.rejected = theirs.rejected.wrapping_add(rejected);
            theirs.rejection = Rejection::from_number(state.rejection.into()).map(ErrorId::from);
            theirs.length = state.payload_len;
        }
    }
}
