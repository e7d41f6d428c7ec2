//! MQTT_PUB_x.

use super::{Call, check_topic, count, qos};
use crate::app::Kind;
use crate::plc::ErrorId;
use crate::plc::form::{BODY, Form, Job, NAME, Output, Pace};
use crate::plc::pins::table::output::*;
use crate::plc::pins::{Datum, Pins};
use crate::plc::texts::Texts;

#[inline]
pub fn call(call: &mut Call<'_, '_, impl Pins>, kind: Kind) -> Result<(), ErrorId> {
    let pins = call.pins;
    let rises = call.memory.rises(TRIGGER.get(pins));
    call.memory.keep_edge(rises);
    let result = match ENABLE.get(pins) {
        true => run(call, kind),
        false => {
            call.rest();
            SENT.set(pins, 0);
            Ok(Some(false))
        }
    };
    let Some(result) = result.transpose() else { return call.as_before() };
    BUSY.set(pins, result == Ok(true));
    result.map(drop)
}

/// Says whether the block is busy, unless its form is contended.
#[inline]
fn run(call: &mut Call<'_, '_, impl Pins>, kind: Kind) -> Result<Option<bool>, ErrorId> {
    let (pins, topic) = (call.pins, TOPIC.get(call.pins));
    let fill = |form: &mut Form<'_>| {
        check_topic(topic)?;
        form.texts.set(NAME, &[topic])?;
        form.job = Job::Output(blank(kind));
        Ok(())
    };
    let mut form = call.keep_job(false, |form| form.texts.is(NAME, topic), fill)?;
    let Some(Form { job: Job::Output(output), texts, refusal, .. }) = form.as_deref_mut() else {
        return Ok(None);
    };
    let is_number = !matches!(kind, Kind::Bool | Kind::Text);
    let pace = Pace {
        deadband: if is_number { DEADBAND.get(pins, kind).number } else { 0 },
        period: PERIOD.get(pins),
        min_gap: MIN_GAP.get(pins),
        qos: QOS.get(pins),
        retain: RETAINED.get(pins),
        on_change: ON_CHANGE.get(pins),
    };
    let (value, is_triggered) = (VALUE.get(pins, kind), call.memory.take_edge());
    let differs =
        || !output.has_value || value.number != output.number || !texts.is(BODY, value.text);
    let mut result = Ok(());
    if is_triggered || pace != output.pace || !pace.is_manual() && differs() {
        result = order(output, texts, (pace, value), is_triggered);
        call.notify();
    }
    SENT.set(pins, count(output.sent));
    result?;
    call.check_client()?;
    let waits = output.has_new_value && output.has_value && call.desk()?.is_connected.get() == 0;
    refusal.or(output.failure).map_or(Ok(Some(output.is_busy || waits)), Err)
}

#[inline(never)]
fn order(
    output: &mut Output,
    texts: &mut Texts<'_, 5>,
    (pace, value): (Pace, Datum<'_>),
    is_triggered: bool,
) -> Result<(), ErrorId> {
    let mut result = Ok(());
    if pace != output.pace {
        result =
            check(pace, output.kind).map(|()| (output.pace, output.has_new_pace) = (pace, true));
    }
    // After a fault, an old value must not go on being published as if it were the present one.
    if is_triggered || !pace.is_manual() || result.is_err() {
        result = result.and_then(|()| check_value(value, output.kind));
        result = result.and_then(|()| texts.set(BODY, &[value.text]));
        (output.number, output.has_value) = (value.number, result.is_ok());
        output.has_new_value = true;
        output.is_triggered |= is_triggered && result.is_ok();
    }
    result
}

fn blank(kind: Kind) -> Output {
    Output {
        kind,
        pace: Pace::default(),
        number: 0,
        has_value: false,
        has_new_pace: false,
        has_new_value: false,
        is_triggered: false,
        is_busy: false,
        sent: 0,
        failure: None,
    }
}

fn check(pace: Pace, kind: Kind) -> Result<(), ErrorId> {
    qos(pace.qos)?;
    pace.period.check()?;
    pace.min_gap.check()?;
    check_deadband(pace.deadband, kind)
}

pub(super) fn check_deadband(number: u64, kind: Kind) -> Result<(), ErrorId> {
    let band = Datum { number, text: &[] }.value(kind)?;
    if number == 0 || band.is_deadband() { Ok(()) } else { Err(ErrorId::InvalidDeadband) }
}

pub(super) fn check_value(value: Datum<'_>, kind: Kind) -> Result<(), ErrorId> {
    if value.value(kind)?.is_finite() { Ok(()) } else { Err(ErrorId::NotFinite) }
}
