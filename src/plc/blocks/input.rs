//! MQTT_SUB_x.

use super::{Call, check_topic, count, qos};
use crate::app::Kind;
use crate::plc::ErrorId;
use crate::plc::form::{BODY, DETAIL, Form, Input, Job, NAME, Terms};
use crate::plc::pins::table::input::*;
use crate::plc::pins::{Datum, Pins, Time};
use crate::plc::shared::elapsed;

#[inline]
pub fn call(call: &mut Call<'_, '_, impl Pins>, kind: Kind) -> Result<(), ErrorId> {
    let pins = call.pins;
    let max_age = MAX_AGE.get(pins);
    let held = ENABLE.get(pins).then(|| max_age.check().and_then(|_| hold(call, kind)));
    let mut form = match held {
        Some(Ok(form)) => form,
        idle => {
            call.rest();
            show(pins, &mut blank(kind), &[], Time(0));
            return idle.transpose().map(drop);
        }
    };
    let Some(Form { job: Job::Input(input), texts, refusal, .. }) = form.as_deref_mut() else {
        NEW_VALUE.set(pins, false);
        return call.as_before();
    };
    // It ages by this task's clock, so that it goes stale even if MQTT_CLIENT has stopped.
    let passed = elapsed(input.aged_at, call.now_ms);
    input.age_ms = input.age_ms.saturating_add(passed);
    input.aged_at = input.aged_at.wrapping_add(passed);
    show(pins, input, texts.get(BODY), max_age);
    call.check_client()?;
    refusal.or(input.rejection).map_or(Ok(()), Err)
}

#[inline]
fn hold<'m>(
    call: &mut Call<'_, 'm, impl Pins>,
    kind: Kind,
) -> Result<Option<super::call::Held<'m>>, ErrorId> {
    let (pins, now_ms) = (call.pins, call.now_ms);
    let (topic, key, decimal_comma) =
        (TOPIC.get(pins), JSON_KEY.get(pins), DECIMAL_COMMA.get(pins));
    let terms = Terms { qos: qos(QOS.get(pins))?, accepts_retained: ACCEPT_RETAINED.get(pins) };
    let is_same = |form: &Form<'_>| {
        matches!(&form.job, Job::Input(it) if (it.terms, it.decimal_comma) == (terms, decimal_comma))
            && form.texts.is(NAME, topic)
            && form.texts.is(DETAIL, key)
    };
    call.keep_job(false, is_same, |form| {
        check_topic(topic)?;
        form.texts.set(NAME, &[topic, key])?;
        let capacity = VALUE.capacity(pins, kind).min(form.texts.room_from(BODY)) as u16;
        form.job =
            Job::Input(Input { terms, decimal_comma, capacity, aged_at: now_ms, ..blank(kind) });
        Ok(())
    })
}

#[inline(always)]
fn show(pins: &impl Pins, input: &mut Input, text: &[u8], max_age: Time) {
    let (kind, age) = (input.kind, Time::from_ms(input.age_ms));
    let is_stale = max_age > Time(0) && age > max_age;
    let is_current = input.has_value && !is_stale;
    let arrivals = core::mem::take(&mut input.arrivals);
    input.overwritten = input.overwritten.wrapping_add(arrivals.saturating_sub(1));
    let value = Datum { number: input.number, text };
    VALUE.set(pins, kind, if is_current { value } else { FALLBACK.get(pins, kind) });
    VALID.set(pins, is_current && input.rejection.is_none());
    NEW_VALUE.set(pins, arrivals > 0 && is_current);
    STALE.set(pins, is_stale);
    WAS_RETAINED.set(pins, input.was_retained);
    AGE.set(pins, age);
    LENGTH.set(pins, count(input.length));
    REJECTED.set(pins, count(input.rejected));
    OVERWRITTEN.set(pins, count(input.overwritten));
}

fn blank(kind: Kind) -> Input {
    Input {
        terms: Terms { qos: crate::QoS::AtMostOnce, accepts_retained: false },
        kind,
        decimal_comma: false,
        capacity: 0,
        number: 0,
        has_value: false,
        was_retained: false,
        age_ms: 0,
        aged_at: 0,
        arrivals: 0,
        overwritten: 0,
        rejected: 0,
        length: 0,
        rejection: None,
    }
}
