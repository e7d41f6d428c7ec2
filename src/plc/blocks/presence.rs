//! MQTT_PRESENCE.

use super::{Call, check_topic};
use crate::plc::ErrorId;
use crate::plc::form::{BODY, DETAIL, Form, Job, NAME};
use crate::plc::pins::Pins;
use crate::plc::pins::table::presence::*;

pub fn call(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    let pins = call.pins;
    let (topic, online, offline) = (TOPIC.get(pins), ONLINE.get(pins), OFFLINE.get(pins));
    let is_same = |form: &Form<'_>| {
        form.texts.is(NAME, topic) && form.texts.is(DETAIL, online) && form.texts.is(BODY, offline)
    };
    let held = call.keep_job(false, is_same, |form| {
        check_topic(topic)?;
        form.texts.set(NAME, &[topic, online, &[], &[], offline])?;
        form.job = Job::Presence(false);
        Ok(())
    });
    let Some(held) = held.transpose() else { return call.as_before() };
    let result = held.and_then(|form| {
        call.check_client()?;
        let is_active =
            matches!(form.job, Job::Presence(true)) && call.desk()?.is_connected.get() > 0;
        form.refusal.map_or(Ok(is_active), Err)
    });
    ACTIVE.set(pins, result == Ok(true));
    result.map(drop)
}
