//! The life of one connection: a session is opened for MQTT_CLIENT's inputs, and ended when they
//! change.

use core::task::Poll;

use super::board::{Board, Desk};
use super::host::{Host, Options, Settings};
use super::shared::elapsed;
use super::sparkplug::application;
use super::texts::Texts;
use super::{ErrorId, Session};
use crate::tuning::shared;
use crate::{State, Status};

/// How long the inputs must stand before they are used. By then the blocks of other tasks have
/// been called too, so that the first CONNECT has its Will and stored messages find their blocks.
const SETTLE_MS: u32 = 100;
/// When a session that could not be made is tried again.
const RETRY_MS: u32 = 2_000;
/// How many slots each scan looks at, for blocks that are no longer called.
const SWEEP: u16 = 8;

pub struct Connection<'m, H: Host<'m>> {
    pub host: H,
    phase: Phase,
    /// When the phase began.
    since: u32,
    session: Option<Session<'m, H::Link>>,
    /// The settings that the phase is for.
    texts: Texts<'m, 4>,
    options: Options,
    /// The sums of the sessions that have ended.
    past: Option<Status>,
    longest_us: u32,
    /// The time of the scan before, and the next slot to look at.
    scanned_at: Option<u32>,
    cursor: u16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Off,
    Settling,
    /// With the error of the attempt before, which is shown until this one succeeds.
    Opening(Option<ErrorId>),
    Failed(ErrorId),
    Running,
    Leaving,
}

/// What MQTT_CLIENT shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    pub is_connected: bool,
    pub is_busy: bool,
    pub is_session_present: bool,
    pub error: Option<ErrorId>,
}

impl Standing {
    pub const IDLE: Self =
        Self { is_connected: false, is_busy: false, is_session_present: false, error: None };

    pub fn failed(error: ErrorId) -> Self {
        Self { error: Some(error), ..Self::IDLE }
    }
}

impl<'m, H: Host<'m>> Connection<'m, H> {
    pub fn new(host: H, room: &'m mut [u8]) -> Self {
        Self {
            host,
            phase: Phase::Off,
            since: 0,
            session: None,
            texts: Texts::new(room),
            options: Options::default(),
            past: None,
            longest_us: 0,
            scanned_at: None,
            cursor: 0,
        }
    }

    /// Does one scan's work towards `wanted`, or without that towards being closed.
    #[apply(shared)]
    pub fn scan(
        &mut self,
        board: &Board<'m>,
        desk: &Desk<'m>,
        wanted: Option<&Settings<'_>>,
        now_ms: u32,
    ) -> Standing {
        let started_us = self.host.microseconds();
        self.sweep(board, now_ms);
        self.advance(board, desk, wanted, now_ms);
        let mut standing = match self.phase {
            Phase::Off => Standing::IDLE,
            Phase::Failed(error) | Phase::Opening(Some(error)) => Standing::failed(error),
            _ => Standing { is_busy: true, ..Standing::IDLE },
        };
        desk.condition.set(match (self.phase, standing.error) {
            (Phase::Off, _) => ErrorId::ClientDisabled as u32,
            (_, error) => error.map_or(0, |_| ErrorId::ClientFailed as u32),
        });
        let mut total = self.past;
        if let Some(session) = &mut self.session {
            let utc_ms = if session.has_agent() { self.host.utc_ms() } else { 0 };
            session.scan(board, desk, self.phase == Phase::Leaving, (now_ms, utc_ms));
            let status = session.status();
            let is_connected = status.connected && self.phase == Phase::Running;
            standing = Standing {
                is_connected,
                is_busy: !is_connected,
                is_session_present: is_connected && status.session_present,
                error: session.fault().filter(|_| self.phase == Phase::Running && !is_connected),
            };
            total = Some(add(self.past, status));
        }
        desk.is_connected.set(standing.is_connected.into());
        standing.error.iter().for_each(|&error| desk.last_fault.set(error as u32));
        self.longest_us = self.longest_us.max(self.host.microseconds().wrapping_sub(started_us));
        if let Some(mut shown) = desk.status.try_lock() {
            *shown = total.map(|total| Status { max_poll_us: self.longest_us, ..total });
        }
        standing
    }

    /// Judges by the time of the scan before, so that a pause of the whole PLC frees nothing.
    fn sweep(&mut self, board: &Board<'m>, now_ms: u32) {
        let Some(then_ms) = self.scanned_at.replace(now_ms) else { return };
        for _ in 0..SWEEP {
            self.cursor = self.cursor.checked_sub(1).unwrap_or(board.slots.len() as u16);
            board.sweep(self.cursor, then_ms);
            self.session.iter_mut().for_each(|session| session.retry(self.cursor));
        }
    }

    #[apply(shared)]
    fn advance(
        &mut self,
        board: &Board<'m>,
        desk: &Desk<'m>,
        wanted: Option<&Settings<'_>>,
        now_ms: u32,
    ) {
        let stands = wanted.is_some_and(|wanted| {
            let mut texts = wanted.texts().into_iter().enumerate();
            wanted.options == self.options && texts.all(|(it, text)| self.texts.is(it, text))
        });
        let age_ms = elapsed(self.since, now_ms);
        let phase = match (self.phase, &self.session) {
            (Phase::Opening(_), _) => match self.open(board, desk) {
                Poll::Pending => return,
                Poll::Ready(Err(error)) => Phase::Failed(error),
                Poll::Ready(Ok(session)) => {
                    self.session = Some(session);
                    if stands { Phase::Running } else { Phase::Leaving }
                }
            },
            (Phase::Running, Some(session))
                if stands && (session.is_connected() || !self.host.is_outdated()) =>
            {
                return;
            }
            (Phase::Running, _) => Phase::Leaving,
            (Phase::Leaving, Some(session)) if !session.has_left(age_ms) => return,
            (Phase::Settling, _) if stands && age_ms >= SETTLE_MS => Phase::Opening(None),
            (Phase::Failed(error), _) if stands && age_ms >= RETRY_MS => {
                Phase::Opening(Some(error))
            }
            (Phase::Settling | Phase::Failed(_), _) if stands => return,
            _ => {
                self.close(desk);
                wanted.map_or(Phase::Off, |wanted| {
                    self.options = wanted.options;
                    self.texts
                        .set(0, &wanted.texts())
                        .map_or_else(Phase::Failed, |()| Phase::Settling)
                })
            }
        };
        (self.phase, self.since) = (phase, now_ms);
    }

    #[cold]
    fn open(
        &mut self,
        board: &Board<'m>,
        desk: &Desk<'m>,
    ) -> Poll<Result<Session<'m, H::Link>, ErrorId>> {
        let claim = self.options.claim;
        let form = match board.slot(claim.slot()).map(|slot| slot.form.try_lock()) {
            Some(None) => return Poll::Pending,
            form => form.flatten(),
        };
        let bd_seq = desk.bd_seq().unwrap_or(0);
        self.host.open(&Settings {
            application: form.as_ref().and_then(|form| application(claim, form, bd_seq)),
            ..Settings::from_parts([0, 1, 2, 3].map(|it| self.texts.get(it)), self.options)
        })
    }

    fn close(&mut self, desk: &Desk<'m>) {
        let Some(session) = self.session.take() else { return };
        let mut status = session.status();
        // What the session still held ends with it.
        status.publish_failures = status.publish_failures.wrapping_add(status.pending);
        status = Status {
            connected: false,
            state: State::Idle,
            disconnects: status.connects,
            pending: 0,
            oldest_pending_ms: 0,
            ..status
        };
        self.past = Some(add(self.past, status));
        desk.session.add(1);
        desk.spool_levels.iter().for_each(|word| word.set(0));
        self.host.close(session);
    }

    /// Closes at once, and forgets the counters, for a new run of the PLC.
    #[cfg(feature = "openplc")]
    pub fn forget(&mut self, desk: &Desk<'m>) {
        self.close(desk);
        self.phase = Phase::Off;
        (self.past, self.longest_us, self.scanned_at) = (None, 0, None);
    }
}

fn add(past: Option<Status>, mut status: Status) -> Status {
    let Some(past) = past else { return status };
    macro_rules! add {
        ($($count:ident),*) => { $(status.$count = status.$count.wrapping_add(past.$count);)* };
    }
    add!(connects, disconnects, published, received, publish_failures);
    add!(protocol_errors, superseded, ack_timeouts, dropped);
    status
}
