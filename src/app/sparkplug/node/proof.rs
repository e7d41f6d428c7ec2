//! Finds out how much of what a node sent at QoS 0 has reached the broker.
//!
//! A broker answers a SUBSCRIBE only after it has read all that came before. So the node repeats its
//! subscription to commands, which changes nothing.

use super::Node;
use crate::Handle;
use crate::app::spool::Serial;
use crate::engine::{Clock, Timer};

#[derive(Clone, Copy)]
enum Stage {
    Idle,
    /// Until the link has taken this many messages.
    Writing(u32),
    Waiting(Timer),
    Asking,
}

pub struct Proof {
    stage: Stage,
    /// The records below this are the ones in question.
    mark: Serial,
}

impl Proof {
    pub const NONE: Self = Self { stage: Stage::Idle, mark: Serial(0) };

    /// Works toward a proof for the records below `handed`, which the client has accepted, asking
    /// no sooner than `delay_ms` after they went. It gives the end of those that it has just proved.
    pub fn advance(
        &mut self,
        (node, client): (&Node<'_>, &mut Handle<'_>),
        handed: Serial,
        (clock, delay_ms): (&mut Clock, u32),
    ) -> Option<Serial> {
        let (outlet, mut proved) = (&node.voice.outlet, None);
        if matches!(self.stage, Stage::Asking) && !node.awaits_suback(client) {
            (self.stage, proved) = (Stage::Idle, Some(self.mark));
        }
        if matches!(self.stage, Stage::Idle) && handed > self.mark {
            (self.stage, self.mark) = (Stage::Writing(outlet.accepted), handed);
        }
        if matches!(self.stage, Stage::Writing(all) if outlet.concluded.wrapping_sub(all) >> 31 == 0)
        {
            self.stage = Stage::Waiting(Timer::STOPPED);
        }
        if let Stage::Waiting(timer) = &mut self.stage
            && clock.has_lasted(timer, delay_ms)
            && client.resubscribe(node.subscriptions[0]).is_ok()
        {
            self.stage = Stage::Asking;
            clock.ring();
        }
        proved
    }
}
