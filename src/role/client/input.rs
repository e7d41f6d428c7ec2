//! The input of one poll: from the link into the inbox, and from there to the handler.

use core::ops::ControlFlow;

use super::event::Handler;
use super::receiver::{self, Receiver};
use super::status::Failure;
use super::{Event, Handle, dispatch, shortcut};
use crate::engine::{Frame, InboundAliases};
use crate::link::Transport;
use crate::protocol::PacketType;
use crate::protocol::wire::FixedHeader;
use crate::tuning::{apart, hot};

/// What one poll may still receive.
#[derive(Default)]
pub struct Allowance {
    packets: u32,
    bytes: usize,
    /// The link may hold more than has been read.
    may_read: bool,
    /// Input was left, perhaps because the outbox had no room for an answer.
    pub is_held_up: bool,
}

impl Allowance {
    pub fn new(packets: u32, bytes: usize) -> Self {
        Self { packets, bytes, may_read: true, is_held_up: false }
    }

    /// Goes on after a first read of `read` bytes, with `packets` left.
    pub fn resume(&mut self, packets: u32, read: usize, may_read: bool) {
        *self =
            Self { packets, bytes: self.bytes.saturating_sub(read), may_read, is_held_up: false };
    }
}

/// Reads and handles what the allowance permits. It stops early after a packet that may have left
/// something to report, says so, and must then be called again.
#[inline]
pub fn receive<'m>(
    handle: &mut Handle<'m>,
    receiver: &mut Receiver<'m>,
    link: &mut dyn Transport,
    allowance: &mut Allowance,
    has_more: &mut bool,
    handler: &mut impl Handler<'m>,
) -> ControlFlow<(), bool> {
    while handle.connection.is_listening {
        if !receiver.inbox.is_empty() {
            let allowed = allowance.packets;
            if allowed > 0 && handle.is_connected() && !receiver.inbox.is_long() {
                let flow = take_messages(handle, receiver, &mut allowance.packets, handler);
                if allowance.packets < allowed {
                    // With much to handle, a while may pass before the link is read again.
                    handle.watchdog.heard(handle.line.clock.now());
                    flow?;
                    continue;
                }
            }
            // The next packet may need an answer, and the output is flushed later in this poll.
            if allowed == 0 || !handle.line.outbox.has_room_for_ack() {
                *has_more |= allowed == 0;
                allowance.is_held_up = true;
                break;
            }
            match take_rare(handle, receiver, link) {
                Ok(None) => {}
                Ok(Some(event)) => {
                    allowance.packets -= 1;
                    if let Some(event) = event {
                        handler.handle_rare(event, handle)?;
                    }
                    return ControlFlow::Continue(true);
                }
                Err(failure) => handle.fail(failure),
            }
        }
        if !handle.connection.is_listening || !read(handle, receiver, link, allowance, has_more) {
            break;
        }
    }
    ControlFlow::Continue(false)
}

/// Reads once if that is allowed and may bring something, and says whether it did.
fn read(
    handle: &mut Handle<'_>,
    receiver: &mut Receiver<'_>,
    link: &mut dyn Transport,
    allowance: &mut Allowance,
    has_more: &mut bool,
) -> bool {
    let inbox = &mut receiver.inbox;
    if allowance.bytes == 0 {
        *has_more = true;
        return false;
    }
    // A read that leaves room has emptied the link, unless it stopped within a packet. Not every
    // transport keeps to that, so before timers are judged only an empty read will do.
    let will_judge = handle.line.has_chores || handle.line.clock.until_alarm().is_none();
    if !allowance.may_read && inbox.is_empty() && !inbox.is_long() && !will_judge {
        return false;
    }
    let len = inbox.fill(link, allowance.bytes).unwrap_or_else(|error| {
        handle.fail(error.into());
        0
    });
    allowance.bytes -= len;
    allowance.may_read = len > 0 && inbox.is_full();
    if len > 0 {
        handle.watchdog.heard(handle.line.clock.now());
    }
    len > 0
}

/// Handles the whole PUBLISH packets and acknowledgements at the front of the inbox of a live
/// connection, up to `packets` of them, which is at least one.
#[apply(hot)]
pub fn take_messages<'m>(
    handle: &mut Handle<'m>,
    receiver: &mut Receiver<'m>,
    packets: &mut u32,
    handler: &mut impl Handler<'m>,
) -> ControlFlow<()> {
    let Receiver { inbox, aliases, .. } = receiver;
    let (mut held, mut flow) = (inbox.held(), ControlFlow::Continue(()));
    while handle.line.outbox.has_room_for_ack()
        && let Some(&first) = held.first()
    {
        if first >> 4 == PacketType::Publish as u8 {
            let Some((_, body, rest)) = FixedHeader::split(held) else { break };
            held = rest;
            flow = match shortcut::receive(handle, first, body) {
                Some(message) => handler.handle(Event::Message(message), handle),
                None => take_publish(handle, first, body, aliases, handler),
            };
        } else if let Some((taken, rest)) = shortcut::acknowledge(handle, held) {
            held = rest;
            flow = conclude(handle, taken, handler);
        } else if let Some(kind) = dispatch::ack_type(first)
            && let Some((_, body, rest)) = FixedHeader::split(held)
        {
            held = rest;
            let taken = dispatch::take_ack(handle, kind, body);
            flow = conclude(handle, taken, handler);
        } else {
            break;
        }
        *packets -= 1;
        if held.is_empty() || *packets == 0 || flow.is_break() || !handle.connection.is_listening {
            break;
        }
    }
    inbox.keep(held.len());
    flow
}

#[apply(apart)]
fn take_publish<'m>(
    handle: &mut Handle<'m>,
    first: u8,
    body: &[u8],
    aliases: &mut InboundAliases<'_>,
    handler: &mut impl Handler<'m>,
) -> ControlFlow<()> {
    match receiver::take_whole(handle, first, body, aliases) {
        Ok(Some(message)) => handler.handle(Event::Message(message), handle)?,
        Ok(None) => {}
        Err(failure) => handle.fail(failure),
    }
    ControlFlow::Continue(())
}

#[apply(hot)]
fn conclude<'m>(
    handle: &mut Handle<'m>,
    taken: dispatch::Taken<'_>,
    handler: &mut impl Handler<'m>,
) -> ControlFlow<()> {
    match taken {
        Ok(Some(conclusion)) => handler.handle(Event::Concluded(conclusion), handle)?,
        Ok(None) => {}
        Err(failure) => handle.fail(failure),
    }
    ControlFlow::Continue(())
}

/// Handles any other packet, or a piece of a long one, with the event that it may bring. `None`
/// means that more must be read first.
#[cold]
fn take_rare<'r>(
    handle: &mut Handle<'_>,
    receiver: &'r mut Receiver<'_>,
    link: &mut dyn Transport,
) -> Result<Option<Option<Event<'r>>>, Failure> {
    if !receiver.inbox.is_long() {
        match receiver.inbox.peek()? {
            Frame::Partial => return Ok(None),
            Frame::Long => receiver.open_long(handle)?,
            Frame::Whole => {
                let (header, body) = receiver.inbox.take_packet()?;
                return dispatch::take_other(handle, link, header, body).map(Some);
            }
        }
    }
    receiver.take_piece(handle).map(Some)
}
