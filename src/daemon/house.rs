//! The daemon's answers to the hub's hooks.

use rungmq::broker::{Ending, Event, Hooks, Login, Open, Verdict};

use crate::report::say;

pub struct House(pub Open);

impl Hooks for House {
    fn authenticate<'a>(&'a mut self, login: &Login<'a>) -> Verdict<'a> {
        self.0.authenticate(login)
    }

    fn authorizes_all(&self) -> bool {
        true
    }

    fn notice(&mut self, event: &Event<'_>) {
        match event {
            Event::Closed {
                who,
                ending: ending @ (Ending::Malformed(_) | Ending::Refused(_)),
                ..
            } => {
                say(format_args!("closed {:?} at {}: {ending}", who.client_id, who.peer));
            }
            Event::Crowded(who) => say(format_args!("{:?} has fallen far behind", who.client_id)),
            _ => {}
        }
    }
}
