//! SPB_WATCH_x and SPB_WRITE_x, each of which names a metric of another node.

use super::{check_ids, check_name};
use crate::QoS;
use crate::app::Kind;
use crate::app::sparkplug::Quality;
use crate::plc::ErrorId;
use crate::plc::blocks::call::Held;
use crate::plc::blocks::output::check_value;
use crate::plc::blocks::{Call, letter};
use crate::plc::form::{self, Form};
use crate::plc::pins::{Datum, Pins, sparkplug as table};
use crate::plc::sparkplug::{Job, TEXT, Watch};

#[inline]
pub fn watch(call: &mut Call<'_, '_, impl Pins>, kind: Kind) -> Result<(), ErrorId> {
    use table::watch::*;
    let pins = call.pins;
    let mut form = match ENABLE.get(pins).then(|| hold(call, kind)) {
        Some(Ok(form)) => form,
        idle => {
            call.rest();
            show(pins, &mut Watch { quality: Quality::Bad, ..blank(kind) }, &[]);
            return idle.transpose().map(drop);
        }
    };
    let Some(Form { job: form::Job::Sparkplug(Job::Watch(watch)), texts, refusal, .. }) =
        form.as_deref_mut()
    else {
        NEW_VALUE.set(pins, false);
        return call.as_before();
    };
    // It goes stale even if MQTT_CLIENT has stopped.
    let condition = call.check_client().and(refusal.map_or(Ok(()), Err));
    if condition.is_err() || !call.is_connected() {
        show(pins, &mut blank(kind), &[]);
        return condition;
    }
    show(pins, watch, texts.get(TEXT));
    watch.rejection.map_or(Ok(()), Err)
}

#[inline]
fn hold<'m>(call: &mut Call<'_, 'm, impl Pins>, kind: Kind) -> Result<Option<Held<'m>>, ErrorId> {
    use table::watch::*;
    let pins = call.pins;
    let path = [GROUP.get(pins), NODE.get(pins), DEVICE.get(pins), NAME.get(pins)];
    let is_same =
        |form: &Form<'_>| path.into_iter().enumerate().all(|(it, text)| form.texts.is(it, text));
    call.keep_job(false, is_same, |form| {
        check_path(path)?;
        form.texts.set(0, &path)?;
        let capacity = VALUE.capacity(pins, kind).min(form.texts.room_from(TEXT)) as u16;
        form.job = form::Job::Sparkplug(Job::Watch(Watch { capacity, ..blank(kind) }));
        Ok(())
    })
}

#[inline(always)]
fn show(pins: &impl Pins, watch: &mut Watch, text: &[u8]) {
    use table::watch::*;
    let (value, kind) = (Datum { number: watch.number, text }, watch.kind);
    VALID.set(pins, watch.has_value && watch.rejection.is_none());
    VALUE.set(pins, kind, if watch.has_value { value } else { FALLBACK.get(pins, kind) });
    NEW_VALUE.set(pins, core::mem::take(&mut watch.is_new) && watch.has_value);
    STALE.set(pins, watch.quality == Quality::Stale);
    QUALITY.set(pins, watch.quality as i16);
}

fn blank(kind: Kind) -> Watch {
    let quality = Quality::Stale;
    Watch {
        kind,
        capacity: 0,
        quality,
        number: 0,
        has_value: false,
        is_new: false,
        rejection: None,
    }
}

pub fn write(call: &mut Call<'_, '_, impl Pins>, kind: Kind) -> Result<(), ErrorId> {
    use table::write::*;
    let pins = call.pins;
    let start = |call: &mut Call<'_, '_, _>| {
        let path @ [group, node, device, name] =
            [GROUP.get(pins), NODE.get(pins), DEVICE.get(pins), NAME.get(pins)];
        let value = VALUE.get(pins, kind);
        check_path(path).and(check_value(value, kind))?;
        let mut form = call.take(false, &mut |form| {
            form.texts.set(0, &[group, node, device, name, value.text])?;
            form.job = form::Job::Sparkplug(Job::Write(kind, value.number));
            Ok(())
        })?;
        call.post(&mut form, letter::blank(QoS::AtMostOnce, false))
    };
    call.shake_hands((EXECUTE, BUSY, DONE), start, |_, result| result)
}

fn check_path([group, node, device, name]: [&[u8]; 4]) -> Result<(), ErrorId> {
    check_name(name).and(check_ids(&[node], &[group, device]))
}
