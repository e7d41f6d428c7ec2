//! MQTT_STATUS.

use super::{Call, count};
use crate::State;
use crate::plc::ErrorId;
use crate::plc::pins::table::status::*;
use crate::plc::pins::{Pins, Time};
use crate::plc::shared::Word;

pub fn call(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    let (pins, desk) = (call.pins, call.desk());
    let condition = desk.and_then(|desk| match call.check(desk) {
        Err(ErrorId::NoClient) => Err(ErrorId::NoClient),
        _ => Ok(desk),
    });
    CONNECTED.set(pins, condition.is_ok_and(|desk| desk.is_connected.get() > 0));
    if condition.is_err() {
        STATE.set(pins, State::Idle as i16);
    }
    let desk = condition?;
    STATUS.set(pins, desk.last_fault.get() as i16);
    if cfg!(feature = "openplc") {
        let [waiting, percent, fault] = desk.spool_levels.each_ref().map(Word::get);
        SPOOLED.set(pins, count(waiting));
        SPOOL_PERCENT.set(pins, percent as u8);
        SPOOL_FAULT.set(pins, fault > 0);
        for (pin, word) in
            [SPOOL_REFUSED, SPOOL_DROPPED, SPOOL_KEPT].into_iter().zip(&desk.spool_counts)
        {
            pin.set(pins, count(word.get()));
        }
    }
    let Some(status) = desk.status.try_lock().and_then(|status| *status) else { return Ok(()) };
    STATE.set(pins, status.state as i16);
    VERSION.set(pins, status.version);
    REASON_CODE.set(pins, status.reason_code);
    CONNECTS.set(pins, count(status.connects));
    DISCONNECTS.set(pins, count(status.disconnects));
    RECONNECTS.set(pins, count(status.connects.saturating_sub(1)));
    PUBLISHED.set(pins, count(status.published));
    RECEIVED.set(pins, count(status.received));
    PUBLISH_FAILURES.set(pins, count(status.publish_failures));
    PROTOCOL_ERRORS.set(pins, count(status.protocol_errors));
    PENDING.set(pins, count(status.pending));
    SUPERSEDED.set(pins, count(status.superseded));
    ACK_TIMEOUTS.set(pins, count(status.ack_timeouts));
    DROPPED.set(pins, count(status.dropped));
    QUEUE_FREE.set(pins, count(status.queue_free));
    RTT.set(pins, Time::from_ms(status.rtt_ms));
    MAX_POLL.set(pins, Time::from_us(status.max_poll_us));
    OLDEST_PENDING.set(pins, Time::from_ms(status.oldest_pending_ms));
    Ok(())
}
