//! A bridge's thread, and what it writes to the log.

use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use rungmq::bridge::{BridgeEvent, Side, Undelivered};
use rungmq::{Event, Fault, ReasonCode, SubscriptionStatus};
use tracing::{info, warn};

use super::{Bridge, FINISHING_TIME, Plan};
use crate::daemon::bell::Bell;
use crate::daemon::log::Damper;

impl Plan {
    /// The bell rings when it has become ready, when a link comes or goes, and when it has finished.
    pub fn start(self, bell: Bell) -> Result<Bridge> {
        let seen = self.seen.clone();
        thread::Builder::new().name("bridge".into()).spawn(move || self.run(&bell))?;
        Ok(seen)
    }

    fn run(mut self, bell: &Bell) {
        let (started, mut damper, mut is_finishing) = (Instant::now(), Damper::default(), false);
        self.engine.connect();
        loop {
            if !is_finishing && self.seen.flags.is_to_finish.load(Relaxed) {
                is_finishing = true;
                self.engine.finish(FINISHING_TIME.as_millis() as u32);
            }
            let (now, mut down) = (started.elapsed().as_millis() as u32, None);
            let wait = self
                .engine
                .poll(now, |event| tell(&self.seen.name, &event, &mut down, &mut damper));
            if let Some((side, reason)) = down {
                let last_link_error =
                    self.engine.transports().1.last_error().filter(|_| side == Side::Upstream);
                warn!(event = "bridge_down", bridge = self.seen.name, reason, last_link_error);
            }
            let (status, was_up) = (self.engine.status(), self.seen.is_up());
            *self.seen.status() = status;
            if is_finishing && self.engine.is_idle() {
                self.seen.flags.is_finished.store(true, Relaxed);
                return bell.ring();
            }
            let is_now_ready = !self.seen.is_ready() && self.has_subscribed();
            self.seen.flags.is_ready.fetch_or(is_now_ready, Relaxed);
            if is_now_ready || was_up != self.seen.is_up() {
                bell.ring();
            }
            match status.inbound.is_paused {
                _ if wait.has_more() => {}
                true => thread::sleep(Duration::from_millis(1)),
                false => self.engine.transports_mut().1.wait(wait.into()),
            }
        }
    }

    /// Whether this broker has answered every subscription, or has failed to take the bridge at all.
    fn has_subscribed(&self) -> bool {
        let mut all =
            (0..self.mappings).filter_map(|place| self.engine.mapping_status(place, Side::Local));
        self.engine.status().local.fault != Fault::None
            || all.all(|status| status != SubscriptionStatus::Pending)
    }
}

fn tell(
    bridge: &str,
    event: &BridgeEvent<'_, '_>,
    down: &mut Option<(Side, String)>,
    damper: &mut Damper,
) {
    let name = |side| if side == Side::Local { "local" } else { "upstream" };
    let code =
        |code: ReasonCode| if code.is_failure() { format!(" ({code})") } else { String::new() };
    match *event {
        BridgeEvent::Client {
            side: Side::Upstream,
            event: Event::Connected { session_present, .. },
            ..
        } => {
            info!(event = "bridge_up", bridge, session_present);
        }
        BridgeEvent::Client { side, event: Event::Disconnected { fault, reason, .. }, .. }
            if fault != Fault::None =>
        {
            *down = Some((side, format!("{}: {fault}{}", name(side), code(reason))));
        }
        BridgeEvent::Mapping { mapping, from, status } if status.has_failed() => {
            let (topic, from, reason) = (mapping + 1, name(from), status.to_string());
            warn!(event = "bridge_topic_refused", bridge, topic, from, reason);
        }
        BridgeEvent::Undelivered(Undelivered { from, topic, obstacle, reason, is_kept })
            if damper.allows() =>
        {
            let topic = String::from_utf8_lossy(&topic[..topic.len().min(256)]);
            let (from, reason) = (name(from), format!("{obstacle}{}", code(reason)));
            warn!(
                event = "bridge_undelivered",
                bridge,
                from,
                topic = &*topic,
                reason,
                kept = is_kept
            );
        }
        _ => {}
    }
}
