//! MQTT_CLIENT.

use super::Call;
use super::memory::Flag;
use crate::plc::board::Desk;
use crate::plc::connection::{Connection, Standing};
use crate::plc::host::{Host, Options, Settings};
use crate::plc::pins::Pins;
use crate::plc::pins::table::client::*;
use crate::plc::shared::Lock;
use crate::plc::{Claim, ErrorId};

/// Its memory holds the number, from 1, of the connection that it owns, and its token for that.
pub fn call<'m, H: Host<'m>>(
    call: &mut Call<'_, 'm, impl Pins>,
    connections: &[Lock<Connection<'m, H>>],
) -> Result<(), ErrorId> {
    let (pins, is_enabled) = (call.pins, ENABLE.get(call.pins));
    let desk_of = |number: u16| call.board.desks.get(usize::from(number));
    let owned = Some(call.number())
        .filter(|&it| desk_of(it).is_some_and(|desk| desk.owner.get() == call.memory.generation));
    // One whose CLIENT has changed first closes the connection that it had.
    let number = owned.unwrap_or(call.client);
    let (Some(desk), Some(connection)) = (desk_of(number), connections.get(usize::from(number)))
    else {
        return call.show(Standing::failed(ErrorId::InvalidClient), None);
    };
    // Of two with one CLIENT, an enabled one takes over from a disabled one.
    let is_vacant = || match call.check(desk) {
        Err(ErrorId::NoClient) => true,
        Err(ErrorId::ClientDisabled) => is_enabled,
        _ => desk.owner.get() == 0,
    };
    if owned.is_none() && !is_vacant() {
        let standing =
            if is_enabled { Standing::failed(ErrorId::Duplicate) } else { Standing::IDLE };
        return call.show(standing, None);
    }
    let Some(mut connection) = connection.try_lock() else { return call.as_before() };
    if owned.is_none() {
        call.memory.slot = number.wrapping_add(1);
        call.memory.generation = desk.owner.get().wrapping_add(1).max(1);
        desk.owner.set(call.memory.generation);
    }
    desk.lease.renew(call.now_ms, call.period_ms, Desk::LEASE_MS);
    let wanted = (is_enabled && number == call.client).then(|| settings(pins, desk));
    let standing = connection.scan(call.board, desk, wanted.as_ref(), call.now_ms);
    if number != call.client && standing == Standing::IDLE {
        call.memory.slot = 0;
    }
    call.show(standing, standing.error.and_then(|error| connection.host.explain(error)))
}

#[inline]
fn settings<'a>(pins: &'a impl Pins, desk: &Desk<'_>) -> Settings<'a> {
    Settings {
        host: HOST.get(pins),
        profile: PROFILE.get(pins),
        client_id: CLIENT_ID.get(pins),
        response_topic: RESPONSE_TOPIC.get(pins),
        options: Options {
            client: desk.client,
            port: PORT.get(pins),
            tls: TLS.get(pins),
            clean_start: CLEAN_START.get(pins),
            protocol: PROTOCOL.get(pins),
            keep_alive: KEEP_ALIVE.get(pins),
            ack_timeout: ACK_TIMEOUT.get(pins),
            claim: Claim(desk.claim.get()),
        },
        application: None,
    }
}

impl<P: Pins> Call<'_, '_, P> {
    fn show(&mut self, standing: Standing, detail: Option<&[u8]>) -> Result<(), ErrorId> {
        let pins = self.pins;
        CONNECTED.set(pins, standing.is_connected);
        BUSY.set(pins, standing.is_busy && standing.error.is_none());
        SESSION_PRESENT.set(pins, standing.is_session_present);
        let has_run = self.memory.replace(Flag::HasRun, true);
        if standing.error.is_some() || self.memory.error != 0 || !has_run {
            ERROR_TEXT.set_tail(pins, detail.or(standing.error.map(sentence)).unwrap_or_default());
        }
        standing.error.map_or(Ok(()), Err)
    }
}

/// An AVR would keep the sentences in RAM, and has not enough of it. No connection fails with one of
/// Sparkplug's, so no firmware need have those.
fn sentence(error: ErrorId) -> &'static [u8] {
    let is_spared = cfg!(target_arch = "avr") || error as u16 >= ErrorId::NoSparkplug as u16;
    if is_spared { &[] } else { error.text().to_bytes() }
}
