//! Makes a client's parts from a block of memory and a configuration.

use core::mem::MaybeUninit;

use super::connection::Connection;
use super::dialer::Dialer;
use super::handle::Allowance;
use super::input::Input;
use super::line::Line;
use super::login::Login;
use super::publisher::Publisher;
use super::subscriptions::Subscriptions;
use super::watchdog::Watchdog;
use super::{Config, Error, Handle, Limits, SetupError};
use crate::engine::{Carver, Inbox, Instant, Outbox, Progress, ReceivedIds, Registry};
use crate::protocol::wire::memory_len;
use crate::tuning::shared;

/// Checks the numbers of a configuration, and that the block holds `extra` bytes and a client.
#[inline]
pub fn check<'m>(
    memory: &'m mut [MaybeUninit<u8>],
    extra: usize,
    limits: &Limits,
    config: &Config<'_>,
) -> Result<Carver<'m>, SetupError> {
    let Config { timing, budget, broker_limits: declared, .. } = config;
    let is_valid = limits.are_valid()
        && (1..=Dialer::MAX_BROKERS).contains(&config.brokers.len())
        && budget.bytes > 0
        && budget.packets > 0
        && timing.connect_timeout_ms > 0
        && (1..=timing.backoff_max_ms).contains(&timing.backoff_min_ms)
        && config.receive_maximum > 0
        && declared.filters_per_packet > 0
        && declared.in_flight > 0
        && declared.qos2_in_flight > 0;
    if !is_valid {
        return Err(Error::InvalidArgument.into());
    }
    // Whether a smaller block does depends on where it starts, and must not be relied on.
    let needed_bytes = limits.memory_size().saturating_add(extra);
    let block = memory.get_mut(..needed_bytes);
    block.map(Carver::new).ok_or(SetupError { error: Error::MemoryTooSmall, needed_bytes })
}

/// A handle that has its settings, and no memory yet.
#[inline(always)]
pub fn blank<'m>(config: &Config<'_>) -> Handle<'m> {
    Handle {
        connection: Connection::new(config),
        line: Line::new(config),
        publisher: Publisher::default(),
        watchdog: Watchdog::default(),
        subscriptions: Subscriptions::default(),
        received_ids: ReceivedIds::default(),
        login: Login::default(),
        dialer: Dialer::new(config),
        budget: Allowance {
            packets: config.budget.packets.min(u16::MAX.into()) as u16,
            bytes: memory_len(config.budget.bytes),
        },
        topics: None,
    }
}

/// Gives the parts their memory, stores who the client is, and makes sure that a CONNECT can say it.
#[apply(shared)]
pub fn set_up<'m>(
    (handle, input): (&mut Handle<'m>, &mut Input<'m>),
    carver: &mut Carver<'m>,
    limits: &Limits,
    config: &Config<'_>,
) -> Result<(), SetupError> {
    let (dialect, receiver) = (config.protocol.0.first, &mut input.receiver);
    let login = carve(handle, &mut input.inbox, carver, limits).ok_or(Error::MemoryTooSmall)?;
    let Handle { connection, line, .. } = handle;
    line.expect(dialect);
    connection.receive_maximum = connection.receive_maximum.min(limits.inbound_qos2);
    receiver.largest = config.stream_limit.max(limits.receive_buffer);
    handle.login.fill(login, config, line.outbox.capacity())?;
    for byte in config.client_id.bytes() {
        handle.dialer.draw(Instant(byte.into()));
    }
    config.will.as_ref().map_or(Ok(()), |will| handle.check_will(will))?;
    (dialect.set_up)(handle, &mut receiver.aliases, carver, (limits, config))?;
    (dialect.write_connect)(handle, receiver).ok_or(Error::NotInThisVersion)?;
    Ok(())
}

/// Carves what either version needs, and returns the bytes for the login.
#[inline]
fn carve<'m>(
    handle: &mut Handle<'m>,
    inbox: &mut Inbox<'m>,
    carver: &mut Carver<'m>,
    limits: &Limits,
) -> Option<&'m mut [u8]> {
    let Handle { line, publisher: Publisher { ledger, exchanges, .. }, .. } = handle;
    ledger.queue.carve(carver, limits.queue_slots, memory_len(limits.queue_bytes))?;
    line.easy.iter_mut().for_each(|easy| easy.queue_capacity = ledger.queue.capacity());
    exchanges.window.carve(carver, limits.queue_slots)?;
    handle.subscriptions.carve(
        carver,
        limits.subscriptions,
        memory_len(limits.subscription_bytes),
    )?;
    handle.received_ids.carve(carver, limits.inbound_qos2)?;
    ledger.topics = Progress::carve(carver, limits.topics)?;
    handle.topics = Registry::carve(carver, limits.topics, memory_len(limits.topic_bytes));
    line.outbox = Outbox::new(carver.bytes(memory_len(limits.send_buffer))?);
    *inbox = Inbox::new(carver.bytes(memory_len(limits.receive_buffer))?);
    carver.bytes(memory_len(limits.login_bytes) + Login::LENGTHS)
}
