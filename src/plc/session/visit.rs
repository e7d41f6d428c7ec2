//! Brings a block's form and its seat into step: jobs start and end, orders go in, reports go out.

use core::mem::take;

use super::seats::{InputSeat, MailSeat, OutputSeat, Role, Seat};
use super::{Presence, Session};
use crate::QoS;
use crate::app::{self, Binding, Format, Kind, Rejection, share};
use crate::engine::place_of;
use crate::link::Transport;
use crate::plc::ErrorId;
use crate::plc::board::{Board, Desk};
use crate::plc::form::{BODY, DETAIL, Form, Input, Job, Mail, NAME, Output, Stage, Tray};
use crate::plc::pins::{Datum, LONGEST_STRING};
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
        let updates =
            state.updates.wrapping_sub(core::mem::replace(&mut ours.updates, state.updates));
        let rejected =
            state.rejected.wrapping_sub(core::mem::replace(&mut ours.rejected, state.rejected));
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

    #[cold]
    fn try_job(&mut self, slot: u16, seat: &mut Seat, form: &mut Form<'m>) {
        let Some(left) = self.starts_left.checked_sub(1) else {
            return self.seats.owed.insert(slot);
        };
        self.starts_left = left;
        let Form { job, texts, .. } = form;
        let role = match job {
            Job::None => Ok(Role::None),
            Job::Output(output) => self.start_output(slot, output, texts),
            Job::Input(input) => self.start_input(slot, input, texts),
            Job::Mail(mail) => self.start_mail(slot, mail, texts),
            Job::Sparkplug(_) => self.start_sparkplug(slot, form),
            Job::Presence(_) if self.has_agent() => Err(ErrorId::WillTaken),
            Job::Presence(_) if self.presence.slot.is_some() => Err(ErrorId::Duplicate),
            Job::Presence(is_set) => {
                (self.presence, *is_set) = (Presence::outdated(Some(slot)), false);
                Ok(Role::Presence)
            }
        };
        (seat.role, form.refusal) = (role.unwrap_or(Role::Refused), role.err());
    }

    fn start_output(
        &mut self,
        slot: u16,
        output: &mut Output,
        texts: &Texts<'m, 5>,
    ) -> Result<Role, ErrorId> {
        let text_capacity = texts.room_from(BODY).min(LONGEST_STRING);
        let id = self
            .poller
            .add(&app::Output { text_capacity, ..describe(output, texts.get(NAME))? })?;
        self.seats.outputs.get_mut(place_of(id.0)).into_iter().for_each(|place| *place = slot);
        (output.has_new_value, output.failure) = (true, None);
        Ok(Role::Output(OutputSeat { id, in_flight: 0, sent: 0 }))
    }

    fn start_input(
        &mut self,
        slot: u16,
        input: &Input,
        texts: &Texts<'m, 5>,
    ) -> Result<Role, ErrorId> {
        let (seats, client, topic) = (&mut *self.seats, self.device.client_mut(), texts.get(NAME));
        let id = seats.bindings.bind(
            client,
            &Binding {
                format: Format {
                    kind: input.kind,
                    path: texts.get(DETAIL),
                    decimal_comma: input.decimal_comma,
                },
                text_capacity: input.capacity.into(),
                qos: input.terms.qos,
                accepts_retained: input.terms.accepts_retained,
                ..Binding::command(topic, input.kind)
            },
        )?;
        let subscription = share(client, topic, input.terms.qos)?;
        seats.inputs.get_mut(place_of(id.0)).into_iter().for_each(|place| *place = slot);
        Ok(Role::Input(InputSeat { id, subscription, updates: 0, rejected: 0 }))
    }

    fn start_mail(
        &mut self,
        slot: u16,
        mail: &mut Mail,
        texts: &Texts<'m, 5>,
    ) -> Result<Role, ErrorId> {
        // Those waited in a session that has ended.
        mail.dropped = mail.dropped.saturating_add(take(&mut mail.waiting).into());
        let (client, Mail { terms, is_answered, .. }) = (self.device.client_mut(), *mail);
        let subscription = share(client, texts.get(NAME), terms.qos)?;
        client.hold(subscription)?;
        if terms.accepts_retained {
            client.resubscribe(subscription)?;
        }
        self.seats.bindings.expect_replay(client, subscription);
        self.seats.readers.insert(slot, texts.get(NAME));
        let (accepts_retained, room) = (terms.accepts_retained, texts.room_from(DETAIL) as u16);
        Ok(Role::Mail(MailSeat { subscription, accepts_retained, is_answered, room, dropped: 0 }))
    }

    /// What the job has given to the client goes on.
    fn end_job(&mut self, slot: u16, mut seat: Seat) {
        let (seats, client) = (&mut *self.seats, self.device.client_mut());
        seats.mailroom.clear(&mut seat.line);
        match seat.role {
            Role::None | Role::Refused => {}
            Role::Output(output) => drop(self.poller.remove(output.id)),
            Role::Input(input) => drop(seats.bindings.withdraw(client, input.id)),
            Role::Mail(mail) => {
                let filter = client.subscription(mail.subscription).map(|it| it.filter.as_bytes());
                seats.readers.remove(slot, filter.unwrap_or_default());
                if filter.is_some_and(|filter| self.scratch.set(0, &[filter]).is_ok()) {
                    client.release(self.scratch.joined()).ok();
                }
            }
            // A node that is leaving dies as it was born.
            Role::Sparkplug(place) => {
                if let (Ok(agent), false) = (&mut self.agent, self.is_leaving) {
                    agent.end(place, seats);
                }
            }
            Role::Presence => {
                self.presence = Presence::outdated(None);
                // The block may have moved to a slot that was visited first, and was refused.
                seats.owe(|role| matches!(role, Role::Refused));
            }
        }
    }

    /// Gives an idle device the status topic of the present block, unless its form is contended.
    pub(super) fn renew_presence(&mut self, board: &Board<'m>) -> Option<()> {
        if !self.presence.is_outdated {
            return Some(());
        }
        self.device.clear_status_topic().ok();
        if let Some(slot) = self.presence.slot {
            let mut form = board.slot(slot)?.form.try_lock()?;
            let seat = self.seats.seats.get(usize::from(slot))?;
            (seat.generation == form.generation).then_some(())?;
            let [topic, online, offline] = [NAME, DETAIL, BODY].map(|text| form.texts.get(text));
            let result = self.device.set_status_topic(topic, online, offline);
            (form.job, form.refusal) =
                (Job::Presence(result.is_ok()), result.err().map(Into::into));
        }
        self.presence.is_outdated = false;
        Some(())
    }
}

fn describe<'a>(output: &Output, topic: &'a [u8]) -> Result<app::Output<'a>, ErrorId> {
    let Output { kind, pace, .. } = *output;
    let has_deadband = pace.on_change && pace.deadband != 0 && kind != Kind::Text;
    let deadband = Datum { number: pace.deadband, text: &[] }.value(kind)?;
    Ok(app::Output {
        qos: QoS::new(pace.qos).ok_or(ErrorId::InvalidQos)?,
        retain: pace.retain,
        on_change: pace.on_change,
        deadband: has_deadband.then_some(deadband),
        period_ms: pace.period.ms()?,
        min_gap_ms: pace.min_gap.ms()?,
        ..app::Output::new(topic, kind)
    })
}
