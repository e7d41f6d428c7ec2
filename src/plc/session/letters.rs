//! Sends the blocks' single messages, in the order of their edges.

use core::task::{Poll, ready};

use super::Session;
use super::seats::Seats;
use super::tickets::Holder;
use crate::app::share;
use crate::link::Transport;
use crate::plc::ErrorId;
use crate::plc::board::{Board, Desk};
use crate::plc::form::{BODY, Form, Job, Letter, PROPERTIES, Stage, TO};
use crate::tuning::shared;
use crate::{Error, Properties, Publication, QoS, Ticket};

/// Letters that were posted in the order of their slots need one pass. The rest wait a scan.
const PASSES: u8 = 16;

impl<'m, T: Transport> Session<'m, T> {
    #[apply(shared)]
    pub(super) fn send_letters(&mut self, board: &Board<'m>, desk: &Desk<'m>, now_ms: u32) {
        // A task's earlier letters are all marked by the time that a later one has its number. So
        // none before `end` can be overtaken by one that is seen first.
        let end = desk.next_sequence.get();
        let age = |slot| {
            board.slot(slot).map_or(0, |it| end.wrapping_sub(it.sequence.get()).cast_signed())
        };
        for _ in 0..PASSES {
            let Some(mut next @ 1..) = desk.posted.members().map(age).max() else { return };
            for slot in desk.posted.members() {
                if next > 0 && age(slot) == next {
                    let Some(mut form) = board.slot(slot).and_then(|it| it.form.try_lock()) else {
                        return;
                    };
                    if age(slot) == next
                        && self.send_letter(slot, &mut form, desk, now_ms).is_pending()
                    {
                        return desk.posted.insert(slot);
                    }
                    next -= 1;
                }
            }
        }
    }

    fn send_letter(
        &mut self,
        slot: u16,
        form: &mut Form<'m>,
        desk: &Desk<'m>,
        now_ms: u32,
    ) -> Poll<()> {
        desk.posted.remove(slot);
        self.visit(slot, form, desk, now_ms);
        let is_ours = form.client == desk.client;
        let Some(letter) = form.letter.filter(|it| is_ours && it.stage == Stage::Posted) else {
            return Poll::Ready(());
        };
        let holder = Holder { slot, generation: form.generation };
        let ticket = match (&form.job, &mut self.agent) {
            (Job::Sparkplug(_), Ok(agent)) => {
                let ticket = ready!(agent.write(form, self.device.client_mut(), now_ms));
                ticket.inspect(|&ticket| self.seats.tickets.insert(ticket, holder)).map(Some)
            }
            (Job::Sparkplug(_), Err(_)) => Err(ErrorId::NoApplication),
            // A request or an answer would be of no use after an outage.
            #[cfg(feature = "openplc")]
            (Job::None, _) if let (Some(store), None) = (&mut self.store, letter.timeout_ms) => {
                ready!(store.post(message(&letter, form), holder, now_ms)).map(|()| None)
            }
            _ => self.publish(&letter, form, holder, now_ms).map(Some),
        };
        self.seats
            .seats
            .get_mut(usize::from(slot))
            .into_iter()
            .for_each(|it| it.ticket = ticket.ok().flatten());
        let stage = ticket
            .map_or_else(|error| Stage::Ended(Err(error)), |_| Stage::Taken(desk.session.get()));
        form.letter = Some(Letter { stage, ..letter });
        Poll::Ready(())
    }

    fn publish(
        &mut self,
        letter: &Letter,
        form: &Form<'m>,
        holder: Holder,
        now_ms: u32,
    ) -> Result<Ticket, ErrorId> {
        let message = message(letter, form);
        let (ticket, holders) = match letter.time_left(now_ms) {
            None => (self.device.client_mut().publish_series(message)?, &mut self.seats.tickets),
            Some(0) => return Err(ErrorId::NoResponse),
            Some(left_ms) => {
                self.await_responses()?;
                (
                    self.device.request(message, left_ms, Seats::note_response)?,
                    &mut self.seats.requests,
                )
            }
        };
        holders.insert(ticket, holder);
        Ok(ticket)
    }

    fn await_responses(&mut self) -> Result<(), ErrorId> {
        if !self.device.client().capabilities().properties {
            return Err(Error::NotInThisVersion.into());
        }
        let topic = self.response_topic.joined();
        let id = match self.responses {
            Some(id) => id,
            None => {
                self.device.set_response_topic(topic)?;
                *self.responses.insert(share(self.device.client_mut(), topic, QoS::AtLeastOnce)?)
            }
        };
        self.refusal(id).map_or(Ok(()), Err)
    }
}

fn message<'a>(letter: &Letter, form: &'a Form<'_>) -> Publication<'a> {
    Publication {
        retain: letter.retain,
        properties: Properties::trusted(form.texts.get(PROPERTIES)),
        ..Publication::new(form.texts.get(TO), form.texts.get(BODY), letter.qos)
    }
}
