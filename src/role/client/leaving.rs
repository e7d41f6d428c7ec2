//! The program's wish to stop, and taking leave of the broker.

use super::connection::{Chore, Connection, Phase};
use super::event::Step;
use super::login::Field;
use super::{Event, Fault, Handle};
use crate::engine::Timer;
use crate::link::{LinkError, Transport};
use crate::protocol::{ConnectFlags, EncodeError, Notice, PacketType, Properties, ReasonCode};

/// What the program has asked for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wish {
    #[default]
    Stay,
    /// To leave once nothing is pending.
    Drain,
    Leave,
    /// To connect again, after the client had begun to take leave.
    Return,
}

/// The deadline of any wish but to stay.
#[derive(Default)]
pub struct Stop {
    pub follow: Option<Chore>,
    timer: Timer,
    timeout_ms: u32,
}

impl Connection<'_> {
    pub fn stop(&mut self, wish: Wish, timeout_ms: u32) {
        self.wish = wish;
        self.stop = Stop { follow: Some(follow), timer: Timer::STOPPED, timeout_ms };
    }

    /// Calls off a stop. If the client has begun to take leave, it does so and connects again.
    #[inline]
    pub fn stay(&mut self) {
        let has_begun = matches!(self.wish, Wish::Leave | Wish::Return) && self.has_link();
        self.wish = if has_begun { Wish::Return } else { Wish::Stay };
    }
}

/// Whether a finish has nothing left to wait for.
#[inline]
pub fn is_drained(handle: &Handle<'_>) -> bool {
    handle.publisher.ledger.tally.pending() == 0
        && !(handle.is_connected() && handle.subscriptions.is_busy())
}

fn follow(handle: &mut Handle<'_>, link: &mut dyn Transport) -> Step<'static> {
    let (unconfirmed, is_drained) = (handle.publisher.ledger.tally.pending(), is_drained(handle));
    let Handle { connection, line, .. } = handle;
    let (wish, stop) = (connection.wish, &mut connection.stop);
    if wish == Wish::Stay {
        return Ok(None);
    }
    let is_overdue = line.clock.has_lasted(&mut stop.timer, stop.timeout_ms);
    let is_ready = is_drained || wish != Wish::Drain;
    line.has_chores = true;
    let fault = match connection.phase {
        Phase::Waiting | Phase::Announced if !is_ready && !is_overdue => return Ok(None),
        Phase::Idle | Phase::Waiting | Phase::Announced => {
            connection.phase = if wish == Wish::Return { Phase::Waiting } else { Phase::Idle };
            connection.wish = Wish::Stay;
            return Ok(Some(Event::Finished { unconfirmed }));
        }
        _ if is_overdue => Fault::FinishTimeout,
        _ if !is_ready => return Ok(None),
        Phase::Opening | Phase::AwaitingConnAck | Phase::Authenticating => Fault::None,
        phase => {
            connection.wish = if wish == Wish::Drain { Wish::Leave } else { wish };
            connection.is_listening = false;
            connection.phase = phase.max(Phase::Leaving);
            return leave(handle, link);
        }
    };
    // A DISCONNECT would discard the Will, though what was to stand in for it may not have gone.
    let needs_will = !is_ready && connection.flags.has(ConnectFlags::WILL);
    if connection.phase < Phase::Flushing && !line.outbox.is_long() && !needs_will {
        write_farewell(handle).ok();
    }
    Err(fault.into())
}

fn leave(handle: &mut Handle<'_>, link: &mut dyn Transport) -> Step<'static> {
    if handle.connection.phase == Phase::Leaving && !handle.line.outbox.is_long() {
        match write_farewell(handle) {
            Ok(()) => handle.connection.phase = Phase::Flushing,
            Err(EncodeError::NoRoom { .. }) => {}
            Err(_) => return Err(Fault::NotInThisVersion.into()),
        }
    }
    if handle.connection.phase < Phase::Flushing || !handle.line.outbox.is_empty() {
        return Ok(None);
    }
    handle.connection.phase = Phase::ShuttingDown;
    match link.poll_shutdown() {
        Ok(false) => Ok(None),
        // A broker that has read DISCONNECT may reset the link.
        Ok(true) | Err(LinkError::Closed) => Err(Fault::None.into()),
        Err(error) => Err(error.into()),
    }
}

fn write_farewell(handle: &mut Handle<'_>) -> Result<(), EncodeError> {
    let Handle { connection, login, line, .. } = handle;
    let properties = Properties::trusted(login.get(Field::Farewell));
    if connection.farewell != ReasonCode::SUCCESS || !properties.is_empty() {
        return (line.dialect.write_disconnect)(
            line,
            &Notice { reason: connection.farewell, properties },
        );
    }
    let packet = PacketType::Disconnect.bare();
    if line.outbox.push(&packet) {
        Ok(())
    } else {
        Err(EncodeError::NoRoom { needed: packet.len() })
    }
}
