//! Makes a session from a block of memory, the pins of MQTT_CLIENT and what the host knows.

use core::mem::MaybeUninit;

use super::Session;
use super::mailroom::Mailroom;
use super::presence::Presence;
use super::seats::{Owed, Readers, Seat, Seats};
use super::tickets::Tickets;
use crate::app::{Bindings, Device, DeviceLimits, Poller, PollerLimits, Value};
use crate::engine::{Carver, FilterIndex, Placed, room_for, total};
use crate::link::{Endpoint, Transport};
use crate::plc::host::{keep_alive_s, protocol};
use crate::plc::limits::times;
use crate::plc::texts::Texts;
use crate::plc::{ErrorId, Login, PlcLimits, Settings};
use crate::protocol::Text;
use crate::protocol::wire::{MAX_REMAINING_LENGTH, memory_len};
use crate::{Address, Budget, Config, Limits, Timing};

/// The most messages that one scan sends, and the most that it takes in.
const PER_SCAN: u16 = 256;
const RESPONSES: &[u8] = b"rungmq/response/";

const fn client_limits(limits: &PlcLimits) -> Limits {
    let (text, large) = (limits.text_bytes as u32, limits.large_bytes() as u32);
    Limits {
        receive_buffer: large,
        // CONNECT holds the login, and the texts of a presence.
        send_buffer: if large > 2 * text + 32 { large } else { 2 * text + 32 },
        login_bytes: 2 * text,
        queue_bytes: limits.queue_bytes,
        queue_slots: limits.queue_slots,
        inbound_qos2: limits.queue_slots,
        subscription_bytes: limits.topic_bytes,
        // One for each block, and one for responses.
        subscriptions: limits.slots().saturating_add(1),
        topic_bytes: 0,
        topics: 0,
        reason_bytes: 0,
        inbound_aliases: 0,
        outbound_aliases: 0,
        ..Limits::DEFAULT
    }
}

const fn device_limits(limits: &PlcLimits) -> DeviceLimits {
    let (text, blocks) = (limits.text_bytes as usize, limits.blocks);
    let waiters = if blocks < 32 { blocks } else { 32 };
    DeviceLimits { bytes: times(2, text), copy_bytes: text + RESPONSES.len(), filters: 0, waiters }
}

const fn poller_limits(limits: &PlcLimits) -> PollerLimits {
    PollerLimits {
        bytes: memory_len(limits.topic_bytes),
        payload_bytes: limits.text_bytes as usize,
        outputs: limits.blocks,
        per_poll: PER_SCAN,
    }
}

impl<'m, T: Transport> Session<'m, T> {
    /// The size of the block that a session needs.
    pub const fn memory_size(limits: &PlcLimits) -> usize {
        let (slots, blocks) = (limits.slots(), limits.blocks);
        total(&[
            room_for::<Device<'m, T, Seats<'m>>>(1),
            room_for::<Poller<'m>>(1),
            room_for::<Seats<'m>>(1),
            device_limits(limits).memory_size(&client_limits(limits)),
            Poller::memory_size(&poller_limits(limits)),
            Bindings::memory_size(blocks, memory_len(limits.topic_bytes)),
            room_for::<Seat>(slots),
            room_for::<u32>(slots.div_ceil(32)),
            room_for::<u16>(slots),
            FilterIndex::size(slots),
            times(2, room_for::<u16>(blocks)),
            Mailroom::size(limits.queue_slots, memory_len(limits.queue_bytes)),
            Tickets::size(limits.queue_slots),
            Tickets::size(device_limits(limits).waiters),
            times(2, limits.text_bytes as usize),
        ])
    }

    /// Makes a session in `memory`, of at least [`memory_size`](Self::memory_size) bytes.
    pub fn new(
        mut memory: &'m mut [MaybeUninit<u8>],
        limits: &PlcLimits,
        settings: &Settings<'_>,
        login: &Login<'_>,
        link: T,
    ) -> Result<Self, ErrorId> {
        let mut part = |size| memory.split_off_mut(..size).ok_or(ErrorId::System);
        let port = if settings.options.port > 0 { settings.options.port } else { login.port };
        let broker = [Address::new(wired_or(settings.host, login.host)?, port)];
        let brokers = if login.brokers.is_empty() { &broker } else { login.brokers };
        let config = config(brokers, settings, login)?;

        let for_device = part(device_limits(limits).memory_size(&client_limits(limits)))?;
        let for_poller = part(Poller::memory_size(&poller_limits(limits)))?;
        let for_bindings =
            part(Bindings::memory_size(limits.blocks, memory_len(limits.topic_bytes)))?;
        let mut carver = Carver::new(memory);
        let device = device(&mut carver, for_device, limits, &config, link)?;
        let poller = poller(&mut carver, for_poller, limits)?;
        let falls_back = settings.options.protocol == 0;
        let seats = seats(&mut carver, for_bindings, limits, falls_back);
        let mut room = || carver.bytes(limits.text_bytes.into()).ok_or(ErrorId::System);
        let (scratch, mut response_topic) = (Texts::new(room()?), Texts::new(room()?));
        let mut digits = [0; 10];
        response_topic.set(
            0,
            &match (settings.response_topic, config.client_id.as_bytes()) {
                ([], []) => [RESPONSES, Value::U32(login.seed).print(&mut digits)?],
                ([], client_id) => [RESPONSES, client_id],
                (topic, _) => [topic, &[]],
            },
        )?;
        Ok(Self {
            device,
            poller,
            seats: seats.ok_or(ErrorId::System)?,
            scratch,
            response_topic,
            responses: None,
            presence: Presence::default(),
            agent: Err(ErrorId::NoSparkplug),
            claim: settings.options.claim,
            #[cfg(feature = "openplc")]
            store: None,
            starts_left: 0,
            has_letters: false,
            has_begun: false,
            is_leaving: false,
            is_finishing: false,
        })
    }
}

fn wired_or<'a>(pin: &'a [u8], otherwise: &'a str) -> Result<&'a str, ErrorId> {
    Ok(if pin.is_empty() { otherwise } else { Text::new(pin).ok_or(ErrorId::NotUtf8)?.as_str() })
}

fn config<'a>(
    brokers: &'a [Address<'a>],
    settings: &Settings<'a>,
    login: &Login<'a>,
) -> Result<Config<'a>, ErrorId> {
    let options = &settings.options;
    for broker in brokers {
        Endpoint::check_host(broker.host.as_bytes()).map_err(|_| ErrorId::InvalidHost)?;
    }
    let (protocol, keep_alive_s) = (protocol(options.protocol)?, keep_alive_s(options.keep_alive)?);
    let client_id = wired_or(settings.client_id, login.client_id)?;
    // The broker would keep a session that nobody can ask for again.
    if client_id.is_empty() && !options.clean_start {
        return Err(ErrorId::NeedsClientId);
    }
    Ok(Config {
        client_id,
        user_name: login.user_name,
        password: login.password,
        clean_start: options.clean_start,
        keep_alive_s,
        receive_maximum: PER_SCAN,
        // Or a 5.0 broker would withhold a larger message, and no block could say so.
        stream_limit: MAX_REMAINING_LENGTH,
        seed: login.seed,
        timing: Timing { ack_timeout_ms: options.ack_timeout.ms()?, ..Timing::DEFAULT },
        budget: Budget { bytes: 32 << 10, packets: PER_SCAN.into() },
        ..Config::new(protocol, brokers)
    })
}

// None of these three is inlined, so that a chip's stack holds one part at a time.

#[inline(never)]
fn device<'m, T: Transport>(
    carver: &mut Carver<'m>,
    block: &'m mut [MaybeUninit<u8>],
    limits: &PlcLimits,
    config: &Config<'_>,
    link: T,
) -> Result<Placed<'m, Device<'m, T, Seats<'m>>>, ErrorId> {
    let place = carver.place().ok_or(ErrorId::System)?;
    match Device::new(block, &device_limits(limits), &client_limits(limits), config, link) {
        Ok(device) => Ok(Placed::new(place, device)),
        Err(refusal) => Err(refusal.error.into()),
    }
}

#[inline(never)]
fn poller<'m>(
    carver: &mut Carver<'m>,
    block: &'m mut [MaybeUninit<u8>],
    limits: &PlcLimits,
) -> Result<&'m mut Poller<'m>, ErrorId> {
    let poller = Poller::new(block, &poller_limits(limits)).map_err(|it| it.error)?;
    carver.put(poller).ok_or(ErrorId::System)
}

#[inline(never)]
fn seats<'m>(
    carver: &mut Carver<'m>,
    for_bindings: &'m mut [MaybeUninit<u8>],
    limits: &PlcLimits,
    falls_back: bool,
) -> Option<&'m mut Seats<'m>> {
    let (slots, blocks) = (limits.slots(), usize::from(limits.blocks));
    let bindings =
        Bindings::new(for_bindings, limits.blocks, memory_len(limits.topic_bytes)).ok()?;
    Some(carver.place()?.write(Seats {
        seats: carver.table(slots.into(), Seat::default())?,
        owed: Owed { bits: carver.table(slots.div_ceil(32).into(), 0)?, is_any: false },
        inputs: carver.table(blocks, 0)?,
        outputs: carver.table(blocks, 0)?,
        readers: Readers {
            slots: carver.table(slots.into(), 0)?,
            len: 0,
            filters: FilterIndex::carve(carver, slots)?,
        },
        bindings,
        mailroom: Mailroom::carve(carver, limits.queue_slots, memory_len(limits.queue_bytes))?,
        tickets: Tickets::carve(carver, limits.queue_slots)?,
        requests: Tickets::carve(carver, device_limits(limits).waiters)?,
        has_refusals: false,
        needs_review: false,
        dropped: 0,
        fault: None,
        falls_back,
    }))
}
