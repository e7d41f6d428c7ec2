//! The blocks that send one message for each edge: MQTT_PUBLISH, MQTT_PUB_BUFFER and MQTT_REQUEST.

use core::task::Poll;

use super::call::Hold;
use super::memory::Flag;
use super::{Call, check_topic, count, qos};
use crate::QoS;
use crate::plc::ErrorId;
use crate::plc::form::{BODY, Form, Letter, NAME, Stage};
use crate::plc::pins::{In, Out, Pins, table};

pub fn publish(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    use table::publish::*;
    let pins = call.pins;
    let start = |call: &mut Call<'_, '_, _>| {
        let letter = blank(qos(QOS.get(pins))?, RETAINED.get(pins));
        call.send(false, [TOPIC.get(pins), PAYLOAD.get(pins)], letter)
    };
    call.shake_hands((EXECUTE, BUSY, DONE), start, |_, result| result)
}

pub fn publish_buffer(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    use table::publish_buffer::*;
    let pins = call.pins;
    let start = |call: &mut Call<'_, '_, _>| {
        let letter = blank(qos(QOS.get(pins))?, RETAINED.get(pins));
        let shared = call.desk()?.buffer(BUFFER.get(pins))?;
        let buffer = shared.buffer.try_lock().ok_or(ErrorId::BufferBusy)?;
        LENGTH.set(pins, buffer.bytes().len() as i32);
        if shared.is_incomplete.get() > 0 {
            return Err(ErrorId::BufferIncomplete);
        }
        call.send(true, [TOPIC.get(pins), buffer.bytes()], letter)
    };
    call.shake_hands((EXECUTE, BUSY, DONE), start, |_, result| result)
}

pub fn request(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    use table::request::*;
    let pins = call.pins;
    let start = |call: &mut Call<'_, '_, _>| {
        RESPONSE.set(pins, &[]);
        LENGTH.set(pins, 0);
        let timeout_ms = Some(TIMEOUT.get(pins).ms()?).filter(|&ms| ms > 0);
        timeout_ms.ok_or(ErrorId::InvalidTime)?;
        let letter = Letter { timeout_ms, ..blank(qos(QOS.get(pins))?, false) };
        call.send(false, [TOPIC.get(pins), PAYLOAD.get(pins)], letter)
    };
    call.shake_hands((EXECUTE, BUSY, DONE), start, |form, result| {
        LENGTH.set(pins, form.letter.map_or(0, |letter| count(letter.length)));
        result?;
        let response = form.texts.get(BODY);
        if response.len() > RESPONSE.capacity(pins) {
            return Err(ErrorId::TooLong);
        }
        RESPONSE.set(pins, response);
        Ok(())
    })
}

pub(super) fn blank(qos: QoS, retain: bool) -> Letter {
    Letter { qos, retain, posted_at: 0, timeout_ms: None, stage: Stage::Posted, length: 0 }
}

impl<'m, P: Pins> Call<'_, 'm, P> {
    /// The handshake of PLCopen: BUSY from the edge until a result, which then holds until EXECUTE
    /// falls, and for at least one scan.
    #[inline]
    pub(super) fn shake_hands(
        &mut self,
        (execute, busy, done): (In<bool>, Out<bool>, Out<bool>),
        start: impl FnOnce(&mut Self) -> Result<(), ErrorId>,
        end: impl FnOnce(&Form<'m>, Result<(), ErrorId>) -> Result<(), ErrorId>,
    ) -> Result<(), ErrorId> {
        let result = self.follow_edge(execute.get(self.pins), start, end);
        busy.set(self.pins, self.memory.has(Flag::Busy));
        done.set(self.pins, self.memory.has(Flag::Done));
        result
    }

    #[inline]
    fn follow_edge(
        &mut self,
        execute: bool,
        start: impl FnOnce(&mut Self) -> Result<(), ErrorId>,
        end: impl FnOnce(&Form<'m>, Result<(), ErrorId>) -> Result<(), ErrorId>,
    ) -> Result<(), ErrorId> {
        let rises = self.memory.rises(execute);
        // A slot that only keeps a result does no harm, so it is kept for a minute at least.
        self.period_ms = self.period_ms.max(15_000);
        if self.memory.has(Flag::Busy) {
            let result = match self.hold() {
                Hold::Contended => return Ok(()),
                Hold::None => Err(ErrorId::NotCalled),
                Hold::Held(form) => {
                    let Poll::Ready(result) = self.outcome(&form) else { return Ok(()) };
                    let result = end(&form, result);
                    self.give_back(form);
                    result
                }
            };
            self.memory.replace(Flag::Busy, false);
            self.memory.replace(Flag::Done, result.is_ok());
            return result;
        }
        if execute && !rises {
            return self.as_before();
        }
        self.memory.replace(Flag::Done, false);
        if rises {
            start(self)?;
            self.memory.replace(Flag::Busy, true);
        }
        Ok(())
    }

    fn send(
        &mut self,
        is_large: bool,
        [topic, payload]: [&[u8]; 2],
        letter: Letter,
    ) -> Result<(), ErrorId> {
        check_topic(topic)?;
        let texts = [&[], &[], topic, &[], payload];
        let mut form = self.take(is_large, &mut |form| form.texts.set(NAME, &texts))?;
        self.post(&mut form, letter)
    }

    /// Puts a letter, whose texts are on the form, in line for the session.
    pub(super) fn post(&self, form: &mut Form<'m>, letter: Letter) -> Result<(), ErrorId> {
        let desk = self.desk()?;
        let sequence = desk.next_sequence.add(1);
        form.letter = Some(Letter { posted_at: self.now_ms, ..letter });
        if let Some(slot) = self.slot() {
            slot.sequence.set(sequence);
        }
        desk.posted.insert(self.number());
        self.notify();
        Ok(())
    }

    /// How the form's letter has ended. The form is held, so no session takes one that is given up.
    pub(super) fn outcome(&self, form: &Form<'m>) -> Poll<Result<(), ErrorId>> {
        let desk = self.board.desks.get(usize::from(form.client));
        let (Some(letter), Some(desk)) = (form.letter, desk) else { return Poll::Pending };
        match (letter.stage, self.check(desk)) {
            (Stage::Ended(result), _) => Poll::Ready(result),
            (Stage::Posted, Err(error)) => Poll::Ready(Err(error)),
            (Stage::Posted, _) if letter.time_left(self.now_ms) == Some(0) => {
                Poll::Ready(Err(ErrorId::NoResponse))
            }
            (Stage::Taken(session), condition)
                if session != desk.session.get() || condition == Err(ErrorId::NoClient) =>
            {
                Poll::Ready(Err(ErrorId::Unconfirmed))
            }
            _ => Poll::Pending,
        }
    }
}
