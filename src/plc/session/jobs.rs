//! Starts and ends the blocks' standing jobs.

use core::mem::take;

use super::Session;
use super::presence::Presence;
use super::seats::{InputSeat, MailSeat, OutputSeat, Role, Seat};
use crate::QoS;
use crate::app::{self, Binding, Format, Kind, share};
use crate::engine::place_of;
use crate::link::Transport;
use crate::plc::ErrorId;
use crate::plc::form::{BODY, DETAIL, Form, Input, Job, Mail, NAME, Output};
use crate::plc::pins::{Datum, LONGEST_STRING};
use crate::plc::texts::Texts;

impl<'m, T: Transport> Session<'m, T> {
    #[cold]
    pub(super) fn try_job(&mut self, slot: u16, seat: &mut Seat, form: &mut Form<'m>) {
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
    pub(super) fn end_job(&mut self, slot: u16, mut seat: Seat) {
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
}

/// An output as the poller knows it.
pub(super) fn describe<'a>(output: &Output, topic: &'a [u8]) -> Result<app::Output<'a>, ErrorId> {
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
