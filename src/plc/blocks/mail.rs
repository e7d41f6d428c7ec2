//! The blocks that show every message in turn: MQTT_MESSAGE and MQTT_RESPOND.

use core::cell::Cell;
use core::task::Poll;

use super::call::Held;
use super::memory::Flag;
use super::{Call, count, letter, qos};
use crate::plc::ErrorId;
use crate::plc::form::{BODY, DETAIL, Envelope, Form, Job, Mail, NAME, TO, Terms, Tray};
use crate::plc::pins::{Out, Pins, Text, Time, table};
use crate::protocol::TopicFilter;

pub fn message(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    use table::message::*;
    let (pins, number) = (call.pins, BUFFER.get(call.pins));
    NEW_MESSAGE.set(pins, false);
    let held = ENABLE.get(pins).then(|| {
        let buffer = (number > 0).then(|| call.desk()?.buffer(number)).transpose()?;
        let terms = Terms { qos: qos(QOS.get(pins))?, accepts_retained: ACCEPT_RETAINED.get(pins) };
        Ok((call.hold_mail(FILTER.get(pins), terms, false, number)?, buffer))
    });
    let (mut form, shared) = match held {
        Some(Ok(held)) => held,
        idle => {
            call.rest();
            AVAILABLE.set(pins, false);
            return idle.transpose().map(drop);
        }
    };
    call.memory.keep_edge(ACK.get(pins));
    let Some(Form { job: Job::Mail(mail), texts, refusal, .. }) = form.as_deref_mut() else {
        return call.as_before();
    };
    let (topic, payload, is_done) = (texts.get(DETAIL), texts.get(BODY), call.memory.take_edge());
    match mail.tray {
        Tray::Shown(_) if is_done => call.clear_tray(mail),
        // While another task has the buffer, the message stays in the tray.
        Tray::Handed(envelope)
            if let Some(mut buffer) =
                shared.map_or(Some(None), |it| it.buffer.try_lock().map(Some)) =>
        {
            let room = buffer.as_ref().map_or(PAYLOAD.capacity(pins), |it| it.capacity());
            let verdict = check_fit(envelope, [(topic, TOPIC.capacity(pins)), (payload, room)]);
            LENGTH.set(pins, count(envelope.length));
            if call.open(mail, verdict) {
                if let Some(buffer) = &mut buffer {
                    buffer.clear();
                    buffer.append(payload)?;
                    shared.iter().for_each(|it| it.is_incomplete.set(0));
                }
                show(pins, [(TOPIC, topic), (PAYLOAD, if number > 0 { &[] } else { payload })]);
                WAS_RETAINED.set(pins, envelope.was_retained);
                NEW_MESSAGE.set(pins, true);
            }
        }
        _ => {}
    }
    let result = call.judge(mail, *refusal);
    AVAILABLE.set(pins, matches!(mail.tray, Tray::Shown(_)));
    LOST.set(pins, count(mail.lost));
    result
}

pub fn respond(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    use table::respond::*;
    let (pins, execute, timeout) = (call.pins, EXECUTE.get(call.pins), TIMEOUT.get(call.pins));
    NEW_REQUEST.set(pins, false);
    let rises = call.memory.rises(execute);
    call.memory.keep_edge(rises);
    let held = ENABLE.get(pins).then(|| {
        timeout.check()?;
        let terms = Terms { qos: qos(QOS.get(pins))?, accepts_retained: false };
        call.hold_mail(FILTER.get(pins), terms, true, 0)
    });
    let mut form = match held {
        Some(Ok(Some(form))) => form,
        Some(Ok(None)) => return call.as_before(),
        idle => {
            call.rest();
            [AVAILABLE, BUSY, DONE].into_iter().for_each(|pin| pin.set(pins, false));
            return idle.transpose().map(drop);
        }
    };
    let Job::Mail(mut mail) = form.job else { return Ok(()) };
    let (is_answered, mut is_done) =
        (call.memory.take_edge(), execute && call.memory.has(Flag::Done));
    match mail.tray {
        Tray::Shown(_) if form.letter.is_some() => {
            if let Poll::Ready(result) = call.outcome(&form) {
                (form.letter, mail.failure, is_done) = (None, result.err(), result.is_ok());
                call.clear_tray(&mut mail);
            }
        }
        Tray::Shown(_) if is_answered => {
            let answer = letter::blank(mail.terms.qos, false);
            let written = form.texts.set(BODY, &[RESPONSE.get(pins)]);
            mail.failure = written.and_then(|()| call.post(&mut form, answer)).err();
        }
        Tray::Shown(at)
            if timeout > Time(0) && Time::from_ms(call.now_ms.wrapping_sub(at)) > timeout =>
        {
            call.open(&mut mail, Err(ErrorId::NotAnswered));
        }
        Tray::Handed(envelope) => {
            let (topic, request) = (form.texts.get(DETAIL), form.texts.get(BODY));
            let rooms = [(topic, TOPIC.capacity(pins)), (request, REQUEST.capacity(pins))];
            let is_request = !form.texts.get(TO).is_empty();
            let verdict = check_fit(envelope, rooms).and(if is_request {
                Ok(())
            } else {
                Err(ErrorId::NotARequest)
            });
            LENGTH.set(pins, count(envelope.length));
            is_done = false;
            if call.open(&mut mail, verdict) {
                show(pins, [(TOPIC, topic), (REQUEST, request)]);
                NEW_REQUEST.set(pins, true);
            }
        }
        _ => {}
    }
    let (result, is_busy) = (call.judge(&mut mail, form.refusal), form.letter.is_some());
    form.job = Job::Mail(mail);
    call.memory.replace(Flag::Done, is_done);
    AVAILABLE.set(pins, matches!(mail.tray, Tray::Shown(_)) && !is_busy);
    LOST.set(pins, count(mail.lost));
    BUSY.set(pins, is_busy && result.is_ok());
    DONE.set(pins, is_done && result.is_ok());
    result
}

fn check_fit(envelope: Envelope, texts: [(&[u8], usize); 2]) -> Result<(), ErrorId> {
    let fits = envelope.is_whole && texts.iter().all(|(text, room)| text.len() <= *room);
    if fits { Ok(()) } else { Err(ErrorId::TooLong) }
}

fn show(pins: &impl Pins, texts: [(Out<Text>, &[u8]); 2]) {
    for (pin, text) in texts {
        pin.set(pins, text);
    }
}

impl<'m, P: Pins> Call<'_, 'm, P> {
    fn hold_mail(
        &mut self,
        filter: &[u8],
        terms: Terms,
        is_answered: bool,
        buffer: u16,
    ) -> Result<Option<Held<'m>>, ErrorId> {
        let (had_slot, before) = (self.memory.slot > 0, Cell::new(None));
        let is_same = |form: &Form<'_>| {
            let Job::Mail(mail) = form.job else { return false };
            before.set(Some(mail));
            (mail.terms, mail.buffer) == (terms, buffer) && form.texts.is(NAME, filter)
        };
        self.keep_job(buffer > 0, is_same, |form| {
            TopicFilter::new(filter).map_err(|_| ErrorId::InvalidFilter)?;
            form.texts.set(NAME, &[filter])?;
            // What an earlier job held goes with it.
            let (lost, dropped) = before.get().map_or((0, 0), |it| {
                let held = u32::from(it.waiting) + u32::from(it.tray != Tray::Empty);
                (it.lost, it.dropped.saturating_add(held))
            });
            let failure = (had_slot && before.get().is_none()).then_some(ErrorId::NotCalled);
            let (tray, waiting) = (Tray::Empty, 0);
            form.job = Job::Mail(Mail {
                terms,
                is_answered,
                buffer,
                tray,
                waiting,
                dropped,
                lost,
                failure,
            });
            Ok(())
        })
    }

    /// Shows the message in the tray or, for a reason, counts it as lost; and says which.
    fn open(&self, mail: &mut Mail, verdict: Result<(), ErrorId>) -> bool {
        (mail.tray, mail.failure) = (Tray::Shown(self.now_ms), verdict.err());
        if verdict.is_err() {
            mail.lost = mail.lost.wrapping_add(1);
            self.clear_tray(mail);
        }
        verdict.is_ok()
    }

    fn clear_tray(&self, mail: &mut Mail) {
        mail.tray = Tray::Empty;
        self.notify();
    }

    fn judge(&self, mail: &mut Mail, refusal: Option<ErrorId>) -> Result<(), ErrorId> {
        if mail.dropped > 0 {
            mail.lost = mail.lost.wrapping_add(core::mem::take(&mut mail.dropped));
            mail.failure = Some(ErrorId::Overrun);
        }
        self.check_client()?;
        refusal.or(mail.failure).map_or(Ok(()), Err)
    }
}
