//! Whose message the list of receivers was last made for.
//!
//! Publishers send bursts on one topic. While no subscription changes, the list serves them all.

use super::sessions::Session;
use crate::engine::store::Id;
use crate::protocol::wire::copy_run;
use crate::protocol::{QoS, TopicName};
use crate::tuning::{ForSpeed, hot};

/// A message's author, its QoS and its RETAIN flag.
pub type Manner = (Id<Session>, QoS, bool);

pub struct LastRoute(ForSpeed<Route>);

#[derive(Clone, Copy)]
struct Route {
    manner: Option<Manner>,
    len: usize,
    topic: [u8; 512],
}

impl LastRoute {
    pub const NONE: Self = Self([Route { manner: None, len: 0, topic: [0; _] }; _]);

    #[apply(hot)]
    pub fn is(&self, manner: Manner, topic: TopicName<'_>) -> bool {
        let is_it = |it: &Route| {
            it.manner == Some(manner) && it.topic.get(..it.len) == Some(topic.as_bytes())
        };
        self.0.iter().any(is_it)
    }

    #[apply(hot)]
    pub fn set(&mut self, manner: Manner, topic: TopicName<'_>) {
        for route in &mut self.0 {
            route.manner = copy_run(&mut route.topic, topic.as_bytes()).map(|_| manner);
            route.len = topic.as_bytes().len();
        }
    }

    #[apply(hot)]
    pub fn forget(&mut self) {
        self.0.iter_mut().for_each(|route| route.manner = None);
    }
}
