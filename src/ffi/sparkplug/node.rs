//! The edge node: making it, its events and polls, and its commands.

use core::ffi::{c_char, c_void};

use super::event::restore;
use super::history::{Poll, rungmq_spb_history};
use super::value::{rungmq_spb_value, text};
use crate::app::BindingState;
use crate::app::sparkplug::{
    DeviceId, Metric, MetricId, Node, NodeConfig, NodeLimits, NodeStatus, Payload, PrimaryHost,
    Topic,
};
use crate::ffi::arguments::{Out, call, fill, options, polled, rungmq_result, size_of_struct};
use crate::ffi::client::{handle, rungmq_client};
use crate::ffi::event::rungmq_event;
use crate::ffi::home::{self, Part, part};
use crate::ffi::variable::Variable;
use crate::{Error, Event, Handle};

/// A Sparkplug edge node on one client, in memory that the caller owns and must not move. The
/// client's Will is the node's, so a device beneath it can have no status topic.
pub struct rungmq_spb_node {
    client: *mut rungmq_client,
    /// Only a program that makes a history links its poll.
    pub(super) history: Option<(Poll, *mut rungmq_spb_history)>,
    node: Node<'static>,
}

/// cbindgen:ignore
impl Part for rungmq_spb_node {
    const TAG: usize = 0x6E6F;
}

#[inline(never)]
pub unsafe fn node<'a>(node: *const rungmq_spb_node) -> Result<&'a mut Node<'static>, Error> {
    // SAFETY: the caller's contract.
    unsafe { part(node) }.map(|it| &mut it.node)
}

#[inline(never)]
pub unsafe fn parts<'a>(
    node: *const rungmq_spb_node,
) -> Result<(&'a mut Node<'static>, &'a mut Handle<'static>), Error> {
    // SAFETY: the caller's contract.
    unsafe { part(node).and_then(|it| Ok((&mut it.node, handle(it.client)?))) }
}

/// Who an edge node is. rungmq_spb_node_init copies all that it points to.
#[repr(C)]
pub struct rungmq_spb_node_config {
    /// Set by rungmq_spb_node_config_init.
    pub size: u32,
    /// The Group ID.
    pub group: *const c_char,
    /// The Edge Node ID, which no other node of the group has.
    pub node: *const c_char,
    /// The default is 4,096 bytes, payloads of 4,096 bytes, 48 metrics, and 256 for each poll.
    pub limits: NodeLimits,
    /// The bdSeq of the first CONNECT: 0, or the `next_bd_seq` that was saved.
    pub bd_seq: u8,
    /// Whether data names a metric by its alias, and not by its name. The default is true.
    pub uses_aliases: bool,
    /// Whether data repeats each metric's type, as Eclipse Tahu's JavaScript needs. The default is
    /// true.
    pub repeats_types: bool,
}

/// Fills a configuration with the defaults. `size` is `sizeof *config`. The ids must live until the
/// node has been made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_config_init(
    config: *mut rungmq_spb_node_config,
    size: usize,
    group: *const c_char,
    node: *const c_char,
) -> rungmq_result {
    let NodeConfig { bd_seq, uses_aliases, repeats_types, .. } = NodeConfig::new("", "");
    let value = rungmq_spb_node_config {
        size: size_of_struct::<rungmq_spb_node_config>(),
        group,
        node,
        limits: NodeLimits::DEFAULT,
        bd_seq,
        uses_aliases,
        repeats_types,
    };
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(config, size, value) })
}

/// Makes a node in `memory`, for which RUNGMQ_SPB_NODE_SIZE is enough. `needed_bytes` is as for
/// rungmq_client_init. The client, which may be a device's, must have clean sessions and room for
/// two subscriptions and a Will, and must outlive the node. If it has begun to connect, or has a
/// Will or a status topic, it is RUNGMQ_ERROR_NOT_NOW.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_init(
    node: *mut *mut rungmq_spb_node,
    memory: *mut c_void,
    memory_size: usize,
    client: *mut rungmq_client,
    config: *const rungmq_spb_node_config,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        let given = options(config);
        let make = |block| {
            let rungmq_spb_node_config { bd_seq, uses_aliases, repeats_types, .. } = *given?;
            let (group, node) = (text(given?.group)?, text(given?.node)?);
            let config = NodeConfig { group, node, bd_seq, uses_aliases, repeats_types };
            let node = Node::new(block, &given?.limits, &config, handle(client)?)?;
            Ok(rungmq_spb_node { client, history: None, node })
        };
        let measure = || given.map(|it| Node::memory_size(&it.limits));
        home::init((node, needed_bytes), (memory, memory_size), measure, make)
    }
}

/// Has the node wait for a primary host, for `wait_ms` at each of the client's brokers in turn;
/// 10,000 suits most. With `takes_plain_state`, the STATE of Sparkplug 2.2 counts too. Each form
/// takes a subscription. Call it once, before connecting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_follow(
    node: *mut rungmq_spb_node,
    host_id: *const c_char,
    wait_ms: u32,
    takes_plain_state: bool,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (node, client) = parts(node)?;
        node.follow(client, &PrimaryHost { id: text(host_id)?, wait_ms, takes_plain_state })
    })
}

/// Gives the time of day, in milliseconds since 1970, UTC, as it is at `now_ms`. Until then the
/// node withholds its birth. Give it again whenever the clock is corrected. A time before 2020 is
/// refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_set_time(
    node: *mut rungmq_spb_node,
    utc_ms: u64,
    now_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { self::node(node) }?.set_time(utc_ms, now_ms))
}

/// Takes what an event has for the node. Call it with every event of its client, from `on_event`
/// or straight after rungmq_client_next_event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_take(
    node: *mut rungmq_spb_node,
    event: *const rungmq_event,
    now_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (node, client) = parts(node)?;
        if let Some(event) = &restore(event)? {
            node.take(event, client, now_ms);
        }
        Ok(())
    })
}

/// Is told of a value that a host has written to a metric. The value has that metric's type, and is
/// valid as long as the event. It may call anything that an event's handler may.
pub type rungmq_spb_command_handler = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        node: *mut rungmq_spb_node,
        id: u16,
        value: *const rungmq_spb_value,
    ),
>;

/// Like rungmq_spb_node_take. If the event is a command that the node accepts, `handler` then gets
/// each of its values, in their order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_take_with(
    node: *mut rungmq_spb_node,
    event: *const rungmq_event,
    now_ms: u32,
    handler: rungmq_spb_command_handler,
    context: *mut c_void,
) -> rungmq_result {
    // SAFETY: the caller's contract. The node is borrowed anew after each call of the handler.
    call(|| unsafe {
        let ((core, client), handler) = (parts(node)?, handler.ok_or(Error::BadPointer)?);
        let (Some(event), before) = (restore(event)?, core.status().commands) else {
            return Ok(());
        };
        core.take(&event, client, now_ms);
        if let Event::Message(message) = event
            && core.status().commands != before
            && let Some(topic) = Topic::read(message.topic.as_bytes())
            && let Ok(payload) = Payload::read(message.payload)
        {
            for metric in payload.metrics().flatten() {
                if let Some((id, value)) = written(self::node(node)?, topic.device, &metric) {
                    handler(context, node, id, &value);
                }
            }
        }
        Ok(())
    })
}

/// The metric that one part of an accepted command is for, and the value in that metric's type.
fn written(node: &Node<'_>, device: &[u8], metric: &Metric<'_>) -> Option<(u16, rungmq_spb_value)> {
    let id = match (metric.name, device) {
        ("", _) => MetricId(metric.alias? as u16),
        (name, []) => node.find(DeviceId::NODE, name)?,
        (name, _) => node.find(node.find_device(str::from_utf8(device).ok()?)?, name)?,
    };
    Some((id.0, metric.datum.cast(node.capacity(id).ok()?.0).ok()?.into()))
}

/// Sets a variable to the last value that a host wrote to a metric, or with none leaves it alone.
/// The metric keeps its own value until the program sets it.
///
/// `size` is the variable's `sizeof`: at least the metric's capacity, and for text a NUL. `state`
/// may be null, and `state_size` is `sizeof *state`. Its `payload_len` is the value's length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_command(
    node: *mut rungmq_spb_node,
    id: u16,
    now_ms: u32,
    variable: *mut c_void,
    size: usize,
    state: *mut BindingState,
    state_size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (node, id) = (self::node(node)?, MetricId(id));
        let out = Out::sized_or_null(state, state_size)?;
        let variable = Variable::for_any(node.capacity(id)?, variable, size)?;
        let (datum, state) = node.command(id, now_ms)?;
        let len = datum.map_or(Ok(0), |datum| variable.store(datum.to_bytes(&mut [0; 8])))?;
        out.write(BindingState { payload_len: len as u32, ..state });
        Ok(())
    })
}

/// Publishes some of what is due. Call it after the client's poll, and poll the client again at
/// once if it returns 0. It returns as rungmq_client_poll does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_poll(node: *mut rungmq_spb_node, now_ms: u32) -> i32 {
    // SAFETY: the caller's contract.
    let wait = unsafe {
        match part(node).map(|it| it.history) {
            Ok(Some((poll, history))) => poll(history, node, now_ms),
            _ => parts(node).map(|(node, client)| node.poll(client, now_ms)),
        }
    };
    polled(wait)
}

/// Has all the births sent again, as a host's request does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_rebirth(node: *mut rungmq_spb_node) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { self::node(node) }.map(Node::rebirth))
}

/// Reports what is due, publishes the NDEATH and has the client finish, all within `timeout_ms`,
/// over the polls that follow. Use it in place of the client's or the device's own finish, whose
/// DISCONNECT would discard the Will. Connecting starts the node again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_finish(
    node: *mut rungmq_spb_node,
    timeout_ms: u32,
    now_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { self::node(node) }.map(|node| node.finish(timeout_ms, now_ms)))
}

/// Copies out how the node stands. `size` is `sizeof *status`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_status(
    node: *const rungmq_spb_node,
    status: *mut NodeStatus,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(status, size, self::node(node)?.status()) })
}
