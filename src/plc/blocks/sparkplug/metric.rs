//! SPB_METRIC_x.

use super::{check_ids, check_name};
use crate::app::Kind;
use crate::plc::ErrorId;
use crate::plc::blocks::call::Held;
use crate::plc::blocks::output::{check_deadband, check_value};
use crate::plc::blocks::{Call, count};
use crate::plc::form::{self, Form};
use crate::plc::pins::sparkplug::metric::*;
use crate::plc::pins::{Datum, LONGEST_STRING, Pins, Time};
use crate::plc::sparkplug::{self as texts, Job, Metric, Signs, TEXT};
use crate::plc::texts::Texts;
use crate::protocol::Text;

#[inline]
pub fn call(call: &mut Call<'_, '_, impl Pins>, kind: Kind) -> Result<(), ErrorId> {
    let pins = call.pins;
    let value = VALUE.get(pins, kind);
    let mut form = match ENABLE.get(pins).then(|| hold(call, kind)) {
        Some(Ok(form)) => form,
        idle => {
            call.rest();
            show(pins, &mut blank(kind), value, false);
            return idle.transpose().map(drop);
        }
    };
    let Some(Form { job: form::Job::Sparkplug(Job::Metric(metric)), texts, refusal, .. }) =
        form.as_deref_mut()
    else {
        NEW_COMMAND.set(pins, false);
        return call.as_before();
    };
    let is_number = !matches!(kind, Kind::Bool | Kind::Text);
    let pace = (if is_number { DEADBAND.get(pins, kind).number } else { 0 }, MIN_GAP.get(pins));
    let signs = Signs {
        is_bad: BAD.get(pins),
        is_stale: STALE.get(pins),
        is_unreachable: UNREACHABLE.get(pins),
    };
    if (pace, value.number, signs)
        != ((metric.deadband, metric.min_gap), metric.number, metric.signs)
        || metric.fault.is_some()
        || !texts.is(TEXT, value.text)
    {
        order(metric, texts, (pace, value, signs));
        call.notify();
    }
    let condition = call.check_client().and(refusal.map_or(Ok(()), Err));
    let is_born = condition.is_ok() && call.is_connected() && call.desk()?.is_born.get() > 0;
    let command = Datum { number: metric.command, text: texts.get(texts::COMMAND) };
    show(pins, metric, if metric.has_command { command } else { value }, is_born);
    metric.fault.map_or(condition, Err)?;
    metric.rejection.map_or(Ok(()), Err)
}

#[inline]
fn hold<'m>(call: &mut Call<'_, 'm, impl Pins>, kind: Kind) -> Result<Option<Held<'m>>, ErrorId> {
    let pins = call.pins;
    let (unit, device, name, is_writable) =
        (UNIT.get(pins), DEVICE.get(pins), NAME.get(pins), WRITABLE.get(pins));
    let is_same = |form: &Form<'_>| {
        matches!(&form.job, form::Job::Sparkplug(Job::Metric(it)) if it.is_writable == is_writable)
            && form.texts.is(texts::METRIC, name)
            && form.texts.is(texts::DEVICE, device)
            && form.texts.is(texts::UNIT, unit)
    };
    call.keep_job(false, is_same, |form| {
        check_name(name).and(check_ids(&[], &[device]))?;
        Text::new(unit).ok_or(ErrorId::NotUtf8)?;
        form.texts.set(0, &[unit, device, name])?;
        let room = form.texts.room_from(texts::COMMAND) >> u8::from(is_writable);
        let capacity = COMMAND.capacity(pins, kind).min(room).min(LONGEST_STRING) as u8;
        form.job =
            form::Job::Sparkplug(Job::Metric(Metric { is_writable, capacity, ..blank(kind) }));
        Ok(())
    })
}

/// After a fault, an old value must not go on being reported as if it were the present one.
#[inline(never)]
fn order(
    metric: &mut Metric,
    texts: &mut Texts<'_, 5>,
    (pace, value, signs): ((u64, Time), Datum<'_>, Signs),
) {
    let mut result = Ok(());
    if pace != (metric.deadband, metric.min_gap) {
        result = pace.1.check().and_then(|_| check_deadband(pace.0, metric.kind));
        if result.is_ok() {
            ((metric.deadband, metric.min_gap), metric.has_new_pace) = (pace, true);
        }
    }
    result = result.and_then(|()| check_value(value, metric.kind));
    result = result.and_then(|()| match value.text.len() <= metric.capacity.into() {
        true => texts.set(TEXT, &[value.text]),
        false => Err(ErrorId::TooLarge),
    });
    (metric.number, metric.signs, metric.fault, metric.has_new_value) =
        (value.number, signs, result.err(), true);
}

#[inline(always)]
fn show(pins: &impl Pins, metric: &mut Metric, command: Datum<'_>, is_born: bool) {
    ONLINE.set(pins, is_born && metric.is_listed);
    COMMAND.set(pins, metric.kind, command);
    NEW_COMMAND.set(pins, core::mem::take(&mut metric.has_new_command));
    REJECTED.set(pins, count(metric.rejected));
}

fn blank(kind: Kind) -> Metric {
    Metric {
        kind,
        is_writable: false,
        capacity: 0,
        deadband: 0,
        min_gap: Time(0),
        number: 0,
        signs: Signs::default(),
        fault: None,
        has_new_pace: false,
        has_new_value: false,
        is_listed: false,
        command: 0,
        has_command: false,
        has_new_command: false,
        rejected: 0,
        rejection: None,
    }
}
