//! A host's items and notices, as C sees them.

use core::ffi::c_void;
use core::ptr::null;

use super::metric::rungmq_spb_metric;
use super::value::rungmq_spb_value;
use crate::app::sparkplug::{Item, Notice};
use crate::ffi::arguments::rungmq_bytes;

/// What an item of a host's table is.
#[derive(Clone, Copy)]
#[repr(u8)]
/// cbindgen:rename-all=None
pub enum rungmq_spb_role {
    /// An edge node.
    RUNGMQ_SPB_ROLE_NODE = 1,
    /// A device of one.
    RUNGMQ_SPB_ROLE_DEVICE = 2,
    /// A metric of either.
    RUNGMQ_SPB_ROLE_METRIC = 3,
}

/// A node, a device or a metric in a host's table. Its text does not end in NUL. All that it points
/// to is valid until the host next takes an event, or is told to expect or to forget.
#[repr(C)]
pub struct rungmq_spb_item {
    /// The id of its group.
    pub group: rungmq_bytes,
    /// The id of its node.
    pub node: rungmq_bytes,
    /// The id of its device, or nothing.
    pub device: rungmq_bytes,
    /// Its own id or name.
    pub name: rungmq_bytes,
    /// A metric's engineering unit, or nothing.
    pub unit: rungmq_bytes,
    /// The properties in a metric's birth.
    pub properties: rungmq_bytes,
    /// A metric's last value, which stays when it goes stale.
    pub value: rungmq_spb_value,
    /// When that was taken; or, if it has none or is stale, when it was born or died. That is in
    /// milliseconds since 1970, UTC.
    pub timestamp_ms: u64,
    /// How many values a metric has had, or how many births a node or device. It wraps.
    pub updates: u32,
    /// Its number, which is given again only when `changes` moves in the host's status.
    pub id: u16,
    /// The number of the node or device that has it, or 0.
    pub parent: u16,
    /// Its rungmq_spb_quality: stale unless it is online, and otherwise what its node says.
    pub quality: u16,
    /// What it is.
    pub role: rungmq_spb_role,
    /// Whether its birth still stands.
    pub is_online: bool,
}

impl From<Item<'_>> for rungmq_spb_item {
    #[inline(never)]
    fn from(item: Item<'_>) -> Self {
        use crate::app::sparkplug::Role;
        let [group, node, device] = item.path().map(|id| id.as_bytes().into());
        Self {
            group,
            node,
            device,
            name: item.name().as_bytes().into(),
            unit: item.properties().unit().as_bytes().into(),
            properties: item.properties().0.into(),
            value: item.datum().into(),
            timestamp_ms: item.timestamp_ms(),
            updates: item.updates(),
            id: item.id().0,
            parent: item.parent().map_or(0, |it| it.id().0),
            quality: item.quality() as u16,
            role: match item.role() {
                Role::Node => rungmq_spb_role::RUNGMQ_SPB_ROLE_NODE,
                Role::Device => rungmq_spb_role::RUNGMQ_SPB_ROLE_DEVICE,
                Role::Metric => rungmq_spb_role::RUNGMQ_SPB_ROLE_METRIC,
            },
            is_online: item.is_online(),
        }
    }
}

/// What a host has learned.
#[derive(Clone, Copy)]
#[repr(u8)]
/// cbindgen:rename-all=None
pub enum rungmq_spb_notice_kind {
    /// A node or a device is born. Its values follow.
    RUNGMQ_SPB_NOTICE_ONLINE = 1,
    /// A node or a device is dead, or the host's own link is; its metrics are stale.
    RUNGMQ_SPB_NOTICE_OFFLINE = 2,
    /// A value of a metric. A historical one has not changed the table.
    RUNGMQ_SPB_NOTICE_VALUE = 3,
    /// Messages of a node are missing. Unless they come, it will be asked for a rebirth.
    RUNGMQ_SPB_NOTICE_GAP = 4,
    /// A message was refused.
    RUNGMQ_SPB_NOTICE_REFUSED = 5,
}

/// What a host's handler is told. All that it points to is valid until the handler returns.
#[repr(C)]
pub struct rungmq_spb_notice {
    /// Why it is called.
    pub kind: rungmq_spb_notice_kind,
    /// For a refusal, its rungmq_spb_flaw; otherwise 0.
    pub flaw: u8,
    /// For a refusal, the message's topic.
    pub topic: rungmq_bytes,
    /// The item that it is about; null for a refusal.
    pub item: *const rungmq_spb_item,
    /// A value as it came, but with its type; otherwise null.
    pub metric: *const rungmq_spb_metric,
}

/// Takes a notice during rungmq_spb_host_take. It may use the client as an event's handler may, but
/// a call on the host gets RUNGMQ_ERROR_NESTED.
pub type rungmq_spb_notice_handler =
    Option<unsafe extern "C" fn(context: *mut c_void, notice: *const rungmq_spb_notice)>;

/// Lends `tell` a notice.
pub fn convert(notice: Notice<'_>, tell: impl FnOnce(&rungmq_spb_notice)) {
    use rungmq_spb_notice_kind::*;
    let (mut flaw, mut topic) = (0, rungmq_bytes::NONE);
    let (kind, item, metric) = match notice {
        Notice::Online(item) => (RUNGMQ_SPB_NOTICE_ONLINE, Some(item), None),
        Notice::Offline(item) => (RUNGMQ_SPB_NOTICE_OFFLINE, Some(item), None),
        Notice::Value(item, metric) => (RUNGMQ_SPB_NOTICE_VALUE, Some(item), Some(metric)),
        Notice::Gap(item) => (RUNGMQ_SPB_NOTICE_GAP, Some(item), None),
        Notice::Refused(its_topic, why) => {
            (flaw, topic) = (why as u8, its_topic.into());
            (RUNGMQ_SPB_NOTICE_REFUSED, None, None)
        }
    };
    let (item, metric) = (&item.map(Into::into), &metric.map(Into::into));
    let item = item.as_ref().map_or(null(), core::ptr::from_ref);
    let metric = metric.as_ref().map_or(null(), core::ptr::from_ref);
    tell(&rungmq_spb_notice { kind, flaw, topic, item, metric });
}
