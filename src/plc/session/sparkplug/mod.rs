//! Runs the Sparkplug blocks' orders on an edge node or a host application.
//!
//! A session knows either only as an [`Agent`], so a firmware that adds none has none of their code.

mod convert;
mod host;
mod node;

use core::task::Poll;

use super::Session;
use super::seats::{Role, Seats};
use crate::app::sparkplug::Node;
use crate::link::Transport;
use crate::plc::board::Desk;
use crate::plc::form::{self, Form};
use crate::plc::sparkplug::{Job, Report};
use crate::plc::{Claim, ErrorId};
use crate::protocol::Text;
use crate::{Error, Event, Handle, Ticket};

/// What a seat knows of its block.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// The number of its metric, or 0; and for a node that of the metric's device.
    id: u16,
    device: u16,
    /// The metric's count of values, or of rejected commands, at the last visit.
    count: u32,
    is_watch: bool,
    /// Whether a metric is UNREACHABLE.
    is_down: bool,
}

/// What an agent has to work with.
pub struct Turn<'a, 'm> {
    pub client: &'a mut Handle<'m>,
    pub seats: &'a mut Seats<'m>,
    pub desk: &'a Desk<'m>,
    /// The slot of SPB_NODE or SPB_HOST.
    pub head: u16,
    pub now_ms: u32,
    pub utc_ms: u64,
}

/// Polls a node, and keeps its history and its next bdSeq.
pub trait Recorder {
    fn keep_bd_seq(&mut self, next: u8);
    fn poll(&mut self, node: &mut Node<'_>, client: &mut Handle<'_>, now_ms: u32);
}

pub trait Agent<'m>: Send {
    /// Starts the job of a form.
    fn start(&mut self, slot: u16, form: &mut Form<'m>) -> Result<Place, ErrorId>;

    fn end(&mut self, _place: Place, _seats: &mut Seats<'m>) {}

    /// Takes a form's orders, and leaves its reports.
    fn exchange(&mut self, place: &mut Place, form: &mut Form<'m>, now_ms: u32);

    /// Sends the letter of an SPB_WRITE_x, unless it must wait for earlier ones.
    fn write(
        &mut self,
        _: &Form<'m>,
        _: &mut Handle<'m>,
        _now_ms: u32,
    ) -> Poll<Result<Ticket, ErrorId>> {
        Poll::Ready(Err(ErrorId::NoApplication))
    }

    /// These three come before, during and after the client's poll.
    fn poll(&mut self, turn: &mut Turn<'_, 'm>, recorder: Option<&mut dyn Recorder>);
    fn take(&mut self, event: &Event<'_>, turn: &mut Turn<'_, 'm>);
    fn report(&mut self, turn: &mut Turn<'_, 'm>);

    /// Publishes the death, and has the client finish.
    fn finish(&mut self, client: &mut Handle<'m>, timeout_ms: u32, now_ms: u32);
}

impl<'m, T: Transport> Session<'m, T> {
    /// One that failed half way must leave no Will.
    fn engage(&mut self, agent: Result<&'m mut dyn Agent<'m>, Error>) {
        if agent.is_err() {
            self.device.client_mut().set_will(None).ok();
        }
        self.agent = agent.map_err(refusal);
    }

    pub(super) fn start_sparkplug(
        &mut self,
        slot: u16,
        form: &mut Form<'m>,
    ) -> Result<Role, ErrorId> {
        let is_claimant = Claim::of(slot, form) == self.claim;
        match (&mut form.job, &mut self.agent) {
            // The next session is for it, if any is.
            (form::Job::Sparkplug(Job::Head(_)), _) if !is_claimant => Ok(Role::None),
            (form::Job::Sparkplug(Job::Head(head)), agent) => {
                head.failure = agent.as_ref().err().copied();
                Ok(Role::Sparkplug(Place::default()))
            }
            _ if self.is_leaving => Ok(Role::None),
            (_, Ok(agent)) => agent.start(slot, form).map(Role::Sparkplug),
            (_, Err(_)) => Err(ErrorId::NoApplication),
        }
    }
}

/// Has the head visited if there is something new to tell it.
fn tell(told: &mut Report, report: Report, turn: &mut Turn<'_, '_>) {
    if core::mem::replace(told, report) != report {
        turn.seats.owed.insert(turn.head);
    }
}

/// The blocks have checked every text.
fn text(bytes: &[u8]) -> &str {
    Text::new(bytes).map_or("", |it| it.as_str())
}

fn refusal(error: Error) -> ErrorId {
    match error {
        Error::SessionNotClean => ErrorId::NeedsCleanStart,
        Error::InvalidName => ErrorId::InvalidName,
        Error::NameTaken => ErrorId::NameTaken,
        Error::TableFull | Error::TooLarge => ErrorId::TooManyMetrics,
        error => error.into(),
    }
}
