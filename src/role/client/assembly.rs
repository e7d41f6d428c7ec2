//! Makes a client's parts from a block of memory and a configuration.

use core::mem::MaybeUninit;

use super::connection::Connection;
use super::dialer::Dialer;
use super::exchanges::Exchanges;
use super::ledger::{Ledger, Tally};
use super::limits::bytes;
use super::line::Line;
use super::login::{Field, Login, check_text};
use super::publisher::Publisher;
use super::receiver::Receiver;
use super::subscriptions::Subscriptions;
use super::watchdog::Watchdog;
use super::{Config, Error, Handle, Limits, SetupError};
use crate::engine::{
    Carver, InboundAliases, Inbox, OutboundAliases, Outbox, Pacer, Queue, ReceivedIds, Registry,
    Window, total,
};

#[inline(always)]
pub fn assemble<'m>(
    memory: &'m mut [MaybeUninit<u8>],
    limits: &Limits,
    config: &Config<'_>,
) -> Result<(Handle<'m>, Receiver<'m>), SetupError> {
    limits.check()?;
    check(config)?;
    let too_small = SetupError { error: Error::MemoryTooSmall, needed_bytes: limits.memory_size() };
    // Whether a smaller block does depends on where it starts, and must not be relied on.
    let block = memory.get_mut(..too_small.needed_bytes).ok_or(too_small)?;
    carve(&mut Carver::new(block), limits, config).ok_or(too_small)
}

fn check(config: &Config<'_>) -> Result<(), Error> {
    let Config { timing, budget, broker_limits: declared, .. } = config;
    let is_valid = (1..=Dialer::MAX_BROKERS).contains(&config.brokers.len())
        && budget.bytes.min(budget.packets).min(timing.connect_timeout_ms) > 0
        && (1..=timing.backoff_max_ms).contains(&timing.backoff_min_ms)
        && config.receive_maximum.min(declared.filters_per_packet) > 0
        && declared.in_flight.min(declared.qos2_in_flight) > 0;
    if is_valid { Ok(()) } else { Err(Error::InvalidArgument) }
}

#[inline(always)]
fn carve<'m>(
    carver: &mut Carver<'m>,
    limits: &Limits,
    config: &Config<'_>,
) -> Option<(Handle<'m>, Receiver<'m>)> {
    let (dialect, declared) = (config.protocol.first, config.broker_limits);
    let queue = Queue::carve(carver, limits.queue_slots, bytes(limits.queue_bytes))?;
    let outbox = Outbox::new(carver.bytes(bytes(limits.send_buffer))?);
    let aliases = OutboundAliases::carve(carver, limits.outbound_aliases)?;
    let receive_maximum = config.receive_maximum.min(limits.inbound_qos2);
    let handle = Handle {
        is_restless: true,
        login: Login::new(carver.bytes(bytes(limits.login_bytes))?, outbox.capacity()),
        line: Line::new(outbox, aliases, dialect, declared, queue.capacity()),
        publisher: Publisher {
            ledger: Ledger { queue, tally: Tally::default() },
            exchanges: Exchanges::new(Window::carve(carver, limits.queue_slots)?),
            pacer: Pacer::new(declared.publishes_per_second),
            is_open: false,
            offset: 0,
        },
        connection: Connection::new(
            config,
            receive_maximum,
            carver.bytes(bytes(limits.reason_bytes))?,
        ),
        watchdog: Watchdog::default(),
        subscriptions: Subscriptions::carve(
            carver,
            limits.subscriptions,
            bytes(limits.subscription_bytes),
        )?,
        topics: Registry::carve(carver, limits.topics, bytes(limits.topic_bytes))?,
        received_ids: ReceivedIds::carve(carver, limits.inbound_qos2)?,
        dialer: Dialer::new(config),
        budget_packets: config.budget.packets,
        budget_bytes: bytes(config.budget.bytes),
        version: dialect.version,
    };
    let inbox = Inbox::new(carver.bytes(bytes(limits.receive_buffer))?, handle.budget_bytes);
    let aliases = InboundAliases::carve(carver, limits.inbound_aliases, limits.alias_width())?;
    Some((handle, Receiver::new(inbox, aliases, config.stream_limit)))
}

/// Stores who the client is, and makes sure that a CONNECT can say it.
pub fn sign_in(
    handle: &mut Handle<'_>,
    receiver: &Receiver<'_>,
    config: &Config<'_>,
) -> Result<(), SetupError> {
    let dialect = config.protocol.first;
    handle.login.check_room(login_len(config))?;
    handle.login.set_brokers(config.brokers)?;
    handle.login.set(Field::ClientId, &[check_text(config.client_id.as_bytes())?])?;
    handle.set_credentials(config.user_name, config.password)?;
    handle.set_will(config.will.as_ref())?;
    (dialect.set_properties)(handle, config.properties, config.authentication_method)?;
    (dialect.write_connect)(handle, receiver).map_err(|_| Error::NotInThisVersion)?;
    Ok(())
}

/// The sum of it all, so that a refusal names a size that is enough.
fn login_len(config: &Config<'_>) -> usize {
    let will = config.will.as_ref().map_or(0, |will| {
        total(&[will.topic.as_bytes().len(), will.payload.len(), will.properties.as_bytes().len()])
    });
    total(&[
        Login::brokers_len(config.brokers),
        config.client_id.len(),
        config.user_name.map_or(0, str::len),
        config.password.map_or(0, <[u8]>::len),
        will,
        config.properties.as_bytes().len(),
        config.authentication_method.map_or(0, |method| method.len() + 3),
    ])
}
