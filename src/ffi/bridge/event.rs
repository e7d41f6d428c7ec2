//! A bridge's events, as C sees them.

use core::ffi::{c_char, c_void};

use super::calls::rungmq_bridge;
use crate::SubscriptionStatus;
use crate::bridge::{BridgeEvent, Obstacle, Side, Undelivered};
use crate::ffi::event::rungmq_event;
use crate::ffi::text::or_unknown;

/// What a bridge's event reports, and so which member of its union holds.
#[derive(Clone, Copy)]
#[repr(u8)]
/// cbindgen:rename-all=None
pub enum rungmq_bridge_event_kind {
    /// `client`: an event of one side's client, such as RUNGMQ_EVENT_CONNECTED.
    RUNGMQ_BRIDGE_EVENT_CLIENT = 1,
    /// `mapping`: a side has answered the subscription of a mapping, or cannot carry it.
    RUNGMQ_BRIDGE_EVENT_MAPPING = 2,
    /// `undelivered`: a message from this side has not crossed.
    RUNGMQ_BRIDGE_EVENT_UNDELIVERED = 3,
}

/// The new status of a mapping's subscription.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_bridge_mapping_change {
    /// The mapping's place in the list.
    pub index: u16,
    /// Where it stands. With RUNGMQ_SUBSCRIPTION_STATUS_NOT_IN_THIS_VERSION, it would loop on that
    /// 3.1.1 connection.
    pub status: SubscriptionStatus,
}

/// A message that has not crossed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_bridge_undelivered {
    /// Its topic on the far side if it got as far as being sent there, and otherwise at its source.
    /// It does not end in NUL.
    pub topic: *const c_char,
    /// The length of the topic.
    pub topic_len: usize,
    /// Why.
    pub obstacle: Obstacle,
    /// The far broker's code, or 0.
    pub reason_code: u8,
    /// Whether it is left unacknowledged with its source. If not, it is gone.
    pub is_kept: bool,
}

/// The details of a bridge's event; see rungmq_bridge_event_kind.
#[repr(C)]
pub union rungmq_bridge_event_details {
    /// An event of one side's client.
    pub client: rungmq_event,
    /// A mapping's new status.
    pub mapping: rungmq_bridge_mapping_change,
    /// A message that has not crossed.
    pub undelivered: rungmq_bridge_undelivered,
}

/// Something that happened during a bridge's poll. Its bytes are valid until the handler returns.
#[repr(C)]
pub struct rungmq_bridge_event {
    /// What happened.
    pub kind: rungmq_bridge_event_kind,
    /// Where.
    pub side: Side,
    /// The member that `kind` names.
    pub r#as: rungmq_bridge_event_details,
}

/// Takes an event during rungmq_bridge_poll. At RUNGMQ_BRIDGE_EVENT_CLIENT it may set that side's
/// credentials, postpone its attempt, authenticate or publish there. Any other call is refused as
/// RUNGMQ_ERROR_NESTED.
pub type rungmq_bridge_handler = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        bridge: *mut rungmq_bridge,
        event: *const rungmq_bridge_event,
    ),
>;

impl From<&BridgeEvent<'_, '_>> for rungmq_bridge_event {
    fn from(event: &BridgeEvent<'_, '_>) -> Self {
        use rungmq_bridge_event_details as Details;
        use rungmq_bridge_event_kind::*;
        let (kind, side, details) = match *event {
            BridgeEvent::Client { side, ref event, .. } => {
                (RUNGMQ_BRIDGE_EVENT_CLIENT, side, Details { client: event.into() })
            }
            BridgeEvent::Mapping { mapping, from, status } => {
                let mapping = rungmq_bridge_mapping_change { index: mapping as u16, status };
                (RUNGMQ_BRIDGE_EVENT_MAPPING, from, Details { mapping })
            }
            BridgeEvent::Undelivered(Undelivered { from, topic, obstacle, reason, is_kept }) => {
                let undelivered = rungmq_bridge_undelivered {
                    topic: topic.as_ptr().cast(),
                    topic_len: topic.len(),
                    obstacle,
                    reason_code: reason.0,
                    is_kept,
                };
                (RUNGMQ_BRIDGE_EVENT_UNDELIVERED, from, Details { undelivered })
            }
        };
        Self { kind, side, r#as: details }
    }
}

/// What a rungmq_bridge_obstacle means, in a sentence.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_bridge_obstacle_text(obstacle: u8) -> *const c_char {
    or_unknown(Obstacle::from_number(obstacle.into()).map(Obstacle::text))
}
