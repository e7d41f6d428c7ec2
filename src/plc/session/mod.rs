//! Carries out the orders of one connection's blocks, in the task of its MQTT_CLIENT.
//!
//! | Module | Its job |
//! |---|---|
//! | `assembly` | Making a session |
//! | `visit` | Bringing a block's form and its seat into step |
//! | `jobs`, `presence` | Starting and ending standing jobs, and changing the Will |
//! | `letters` | Sending single messages in the order of their edges |
//! | `seats` | The session's own record of each job, and what events add to it |
//! | `sparkplug` | The agent that runs an edge node or a host application |
//! | `store` | The spools, on Linux |
//! | `tickets`, `mailroom`, `pool` | Whose each publish and message is |

mod assembly;
mod jobs;
mod letters;
mod mailroom;
mod pool;
mod presence;
mod seats;
mod sparkplug;
#[cfg(feature = "openplc")]
mod store;
mod tickets;
mod visit;

use self::presence::Presence;
use self::seats::{Role, Seat, Seats};
use self::sparkplug::{Agent, Turn};
#[cfg(feature = "openplc")]
pub(super) use self::store::{Chronicle, Shelf, Store};
use super::board::{Board, Desk};
use super::texts::Texts;
use super::{Claim, ErrorId};
use crate::app::{Device, Poller};
use crate::engine::Placed;
use crate::link::Transport;
use crate::tuning::shared;
use crate::{State, Status, SubscriptionId};

/// How long a connection that is ending has, to send what is pending.
const FINISH_MS: u32 = 1_000;
/// The most jobs that one scan starts, so that the first scan of a large program is not long.
const STARTS_PER_SCAN: u16 = 64;

/// A device for one set of MQTT_CLIENT's inputs, with all that its blocks have asked of it.
///
/// Its large parts lie in its block, so that to move it takes little of a chip's stack.
pub struct Session<'m, T: Transport> {
    device: Placed<'m, Device<'m, T, Seats<'m>>>,
    poller: &'m mut Poller<'m>,
    seats: &'m mut Seats<'m>,
    /// Room for the copy of one filter.
    scratch: Texts<'m, 1>,
    /// In two parts. It is subscribed to at the first request.
    response_topic: Texts<'m, 2>,
    responses: Option<SubscriptionId>,
    presence: Presence,
    /// The Sparkplug node or host of the claim, or why there is none.
    agent: Result<&'m mut dyn Agent<'m>, ErrorId>,
    claim: Claim,
    #[cfg(feature = "openplc")]
    pub(super) store: Option<std::boxed::Box<Store<'m>>>,
    starts_left: u16,
    /// Whether a visit has found a letter that may not have been sent yet.
    has_letters: bool,
    has_begun: bool,
    is_leaving: bool,
    is_finishing: bool,
}

impl<'m, T: Transport> Session<'m, T> {
    /// Closes the link at once, and gives the transport back.
    #[inline(never)]
    pub fn into_transport(self) -> T {
        self.device.into_inner().into_transport()
    }

    pub(super) fn status(&self) -> Status {
        let status = self.device.client().status();
        Status { dropped: status.dropped.wrapping_add(self.seats.dropped), ..status }
    }

    pub(super) fn is_connected(&self) -> bool {
        self.device.client().is_connected()
    }

    pub(super) fn has_agent(&self) -> bool {
        self.agent.is_ok()
    }

    pub(super) fn fault(&self) -> Option<ErrorId> {
        self.seats.fault
    }

    /// Whether it may be closed, after leaving for `age_ms`. One that is not connected is not
    /// waited for.
    pub(super) fn has_left(&self, age_ms: u32) -> bool {
        let is_done = !matches!(self.status().state, State::Connected | State::Disconnecting);
        #[cfg(feature = "openplc")]
        let is_done = is_done && self.store.as_ref().is_none_or(|it| it.is_settled);
        is_done && !self.seats.owed.is_any || age_ms > FINISH_MS + FINISH_MS / 2
    }

    /// Has a job that could not be started tried again.
    #[inline]
    pub(super) fn retry(&mut self, slot: u16) {
        if let Some(Seat { role: Role::Refused, .. }) = self.seats.seats.get(usize::from(slot)) {
            self.seats.owed.insert(slot);
        }
    }

    #[apply(shared)]
    pub(super) fn scan(
        &mut self,
        board: &Board<'m>,
        desk: &Desk<'m>,
        is_leaving: bool,
        (now_ms, utc_ms): (u32, u64),
    ) {
        self.is_leaving = is_leaving;
        if !core::mem::replace(&mut self.has_begun, true) {
            board.taken.members().for_each(|slot| self.seats.owed.insert(slot));
        }
        self.starts_left = STARTS_PER_SCAN;
        self.seats.owed.is_any |= desk.changed.drain_into(self.seats.owed.bits);
        self.visit_all(board, desk, now_ms);
        // What was ordered in the scan that ends the session still goes out.
        if !(is_leaving && self.is_finishing) {
            if self.has_letters {
                self.send_letters(board, desk, now_ms);
                self.has_letters = desk.posted.members().next().is_some();
            }
            let Self { device, poller, seats, .. } = self;
            poller.poll_with(device.client_mut(), now_ms, |id, answer| {
                seats.note_publish(id, answer)
            });
        }
        self.steer(board, is_leaving, now_ms);
        self.poll(desk, now_ms, utc_ms);
        if core::mem::take(&mut self.seats.needs_review) {
            self.seats.owe(|role| matches!(role, Role::Input(_) | Role::Mail(_)));
        }
        self.visit_all(board, desk, now_ms);
    }

    /// Polls the device, and around it any agent and any store.
    #[apply(shared)]
    fn poll(&mut self, desk: &Desk<'m>, now_ms: u32, utc_ms: u64) {
        let (seats, head) = (&mut *self.seats, self.claim.slot());
        if let Ok(agent) = &mut self.agent {
            let recorder = None;
            #[cfg(feature = "openplc")]
            let recorder = self.store.as_deref_mut().map_or(recorder, Store::recorder);
            let client = self.device.client_mut();
            agent.poll(&mut Turn { client, seats, desk, head, now_ms, utc_ms }, recorder);
        }
        #[cfg(feature = "openplc")]
        if let Some(store) = &mut self.store {
            let stages = [self.is_leaving, self.is_finishing];
            store.poll(self.device.client_mut(), (seats, desk), stages, now_ms);
        }
        self.device.poll(now_ms, seats, |seats, event, client| {
            seats.note_event(&event, client, now_ms);
            #[cfg(feature = "openplc")]
            self.store.iter_mut().for_each(|store| store.take(&event, client));
            if let Ok(agent) = &mut self.agent {
                agent.take(&event, &mut Turn { client, seats, desk, head, now_ms, utc_ms });
            }
        });
        if let Ok(agent) = &mut self.agent {
            agent.report(&mut Turn {
                client: self.device.client_mut(),
                seats,
                desk,
                head,
                now_ms,
                utc_ms,
            });
        }
    }

    /// Connects once the jobs have started, and takes leave when that is wanted.
    #[apply(shared)]
    fn steer(&mut self, board: &Board<'m>, is_leaving: bool, now_ms: u32) {
        let must_leave = is_leaving || self.presence.needs_new_connection(now_ms);
        if self.is_connected() {
            // With a full queue the offline status is refused, and this is tried again.
            self.is_finishing = self.is_finishing || must_leave && self.finish(now_ms).is_some();
        } else if self.status().state != State::Idle {
            if must_leave && !core::mem::replace(&mut self.is_finishing, true) {
                self.device.client_mut().disconnect();
            }
        } else if !is_leaving && self.starts_left > 0 && self.renew_presence(board).is_some() {
            self.is_finishing = false;
            self.device.connect();
        }
    }

    #[cold]
    fn finish(&mut self, now_ms: u32) -> Option<()> {
        match &mut self.agent {
            Ok(agent) => agent.finish(self.device.client_mut(), FINISH_MS, now_ms),
            Err(_) => self.device.finish(FINISH_MS).ok()?,
        }
        Some(())
    }

    /// Why a subscription has failed.
    fn refusal(&self, id: SubscriptionId) -> Option<ErrorId> {
        ErrorId::of_subscription(self.device.client().subscription(id)?.status)
    }
}
