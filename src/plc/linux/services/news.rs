//! Follows the events of a bridge: its faults and refusals, and when to announce its presence.

use std::format;
use std::string::{String, ToString};

use super::gate::cause;
use crate::bridge::{BridgeEvent, Side};
use crate::plc::ErrorId;
use crate::plc::linux::host::Complaint;
use crate::plc::pins::SHORTEST_STRING;
use crate::{Event, Handle, Publication, QoS, ReasonCode};

/// What the events of a bridge have told.
#[derive(Default)]
pub struct News {
    /// Why each side is not connected, the local one first.
    pub faults: [Option<ErrorId>; 2],
    pub refusal: String,
    pub presence_topic: String,
    pub falls_back: bool,
}

impl News {
    pub fn take(&mut self, event: BridgeEvent<'_, '_>) {
        match event {
            BridgeEvent::Client { side, event: Event::Connected { .. }, handle } => {
                self.faults[side as usize] = None;
                if side == Side::Upstream {
                    self.announce(handle, "online");
                }
            }
            BridgeEvent::Client {
                side,
                event: Event::Disconnected { fault, reason, .. },
                handle,
            } => {
                let tries_311 = (self.falls_back || side == Side::Local)
                    && reason == ReasonCode::UNSUPPORTED_PROTOCOL_VERSION
                    && handle.status().version == 5;
                let known = &mut self.faults[side as usize];
                *known = ErrorId::of_fault(fault, reason).filter(|_| !tries_311).or(*known);
            }
            BridgeEvent::Undelivered(it) => {
                let has_code = it.reason != ReasonCode::SUCCESS;
                let code = if has_code { format!(": {}", it.reason) } else { String::new() };
                let topic = String::from_utf8_lossy(it.topic);
                self.refusal = format!("{topic}: {}{code}", cause(it.obstacle));
            }
            _ => {}
        }
    }

    pub fn announce(&self, upstream: &mut Handle<'_>, state: &str) {
        if !self.presence_topic.is_empty() && upstream.is_connected() {
            let message = Publication::new(self.presence_topic.as_str(), state, QoS::AtLeastOnce);
            // The bridge's client keeps slots for this.
            upstream.publish_latest(message.retained()).ok();
        }
    }

    /// The words of an ERROR_ID fill the shortest STRING, so its remedy gives way to the side.
    pub fn complaint(&self) -> Option<Complaint> {
        let mut faults = ["Local", "Upstream"].into_iter().zip(self.faults);
        let (side, error) = faults.find_map(|(side, fault)| Some((side, fault?)))?;
        let sentence = error.to_string();
        let whole = format!("{side}: {sentence}");
        let words = if whole.len() <= SHORTEST_STRING {
            whole
        } else {
            format!("{side}: {}.", cause(sentence))
        };
        Some(Complaint::new(error, &words))
    }
}
