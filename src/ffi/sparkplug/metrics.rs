//! A node's devices and metrics, and their values.

use core::ffi::{c_char, c_void};
use core::ptr::null;

use super::node::{self as the, rungmq_spb_node};
use super::value::{self, data_type, datum, load, rungmq_spb_value, text, text_or_none};
use crate::Error;
use crate::app::Reporting;
use crate::app::sparkplug::{DataType, Definition, DeviceId, MetricId, PropertySet, Sample};
use crate::ffi::arguments::{
    Out, call, fill, options, reference, rungmq_bytes, rungmq_result, size_of_struct,
};

/// In place of a device's number, the node itself.
pub const RUNGMQ_SPB_NO_DEVICE: u16 = 0;

/// What a metric of a node is. rungmq_spb_node_add copies all that it points to.
#[repr(C)]
pub struct rungmq_spb_definition {
    /// Set by rungmq_spb_definition_init.
    pub size: u32,
    /// Its name, in which slashes make folders.
    pub name: *const c_char,
    /// Its engineering unit, or null.
    pub unit: *const c_char,
    /// For a type of no fixed width, the most bytes that a value may have. The default is 32.
    pub capacity: usize,
    /// A command is stale once it is older than this. The default of 0 is never.
    pub max_age_ms: u32,
    /// The device that has it. The default is RUNGMQ_SPB_NO_DEVICE.
    pub device: u16,
    /// Its rungmq_spb_type.
    pub r#type: u8,
    /// Whether hosts may write to it. The default is false.
    pub is_writable: bool,
}

/// Fills a definition of this rungmq_spb_type with the defaults. `size` is `sizeof *definition`.
/// The name must live until the metric has been added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_definition_init(
    definition: *mut rungmq_spb_definition,
    size: usize,
    name: *const c_char,
    r#type: u8,
) -> rungmq_result {
    let defaults = Definition::new("", DataType::Unknown);
    let value = rungmq_spb_definition {
        size: size_of_struct::<rungmq_spb_definition>(),
        name,
        unit: null(),
        capacity: defaults.capacity,
        max_age_ms: defaults.max_age_ms,
        device: RUNGMQ_SPB_NO_DEVICE,
        r#type,
        is_writable: defaults.is_writable,
    };
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(definition, size, value) })
}

unsafe fn add(
    node: *mut rungmq_spb_node,
    definition: *const rungmq_spb_definition,
    properties: PropertySet<'_>,
    id: *mut u16,
) -> Result<(), Error> {
    // SAFETY: the caller's contract.
    unsafe {
        let (node, given, out) = (the::node(node)?, options(definition)?, Out::required(id)?);
        let definition = Definition {
            device: DeviceId(given.device),
            name: text(given.name)?,
            data_type: data_type(given.r#type)?,
            capacity: given.capacity,
            unit: text_or_none(given.unit)?,
            properties,
            is_writable: given.is_writable,
            max_age_ms: given.max_age_ms,
        };
        node.add(&definition).map(|id| out.write(id.0))
    }
}

/// Adds a metric, and sets `*id`, which is never 0. It is null until it is first set, and is
/// reported by exception. If its device's birth could outgrow `payload_bytes` it is
/// RUNGMQ_ERROR_TOO_LARGE. A change to the metrics of a node that is born brings new births.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_add(
    node: *mut rungmq_spb_node,
    definition: *const rungmq_spb_definition,
    id: *mut u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { add(node, definition, PropertySet::NONE, id) })
}

/// Like rungmq_spb_node_add, with more properties for its birth: the `bytes` of a PropertySet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_add_with(
    node: *mut rungmq_spb_node,
    definition: *const rungmq_spb_definition,
    properties: *const rungmq_bytes,
    id: *mut u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { add(node, definition, value::properties(*reference(properties)?)?, id) })
}

/// Adds the definition of a Template to the NBIRTH. It must precede its instances.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_define(
    node: *mut rungmq_spb_node,
    name: *const c_char,
    definition: *const rungmq_spb_value,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { the::node(node)?.define(text(name)?, datum(definition)?) })
}

/// Changes when a metric is reported. The last four arguments are as in rungmq_output, and a new
/// deadband applies from the next rungmq_spb_node_set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_retune(
    node: *mut rungmq_spb_node,
    id: u16,
    on_change: bool,
    deadband: *const c_void,
    period_ms: u32,
    min_gap_ms: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (node, id) = (the::node(node)?, MetricId(id));
        let deadband = match node.capacity(id)?.0 {
            _ if deadband.is_null() => None,
            data_type if data_type.width() == 0 => return Err(Error::InvalidArgument),
            data_type => load(data_type, deadband, data_type.width())?.value(),
        };
        node.retune(id, &Reporting { on_change, deadband, period_ms, min_gap_ms })
    })
}

/// Removes a metric.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_remove(
    node: *mut rungmq_spb_node,
    id: u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { the::node(node) }?.remove(MetricId(id)))
}

/// The number of a device's metric with this name, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_find(
    node: *const rungmq_spb_node,
    device: u16,
    name: *const c_char,
) -> u16 {
    // SAFETY: the caller's contract.
    let given = unsafe { the::node(node).ok().zip(text(name).ok()) };
    given.and_then(|(node, name)| node.find(DeviceId(device), name)).map_or(0, |id| id.0)
}

/// Gives a metric's rungmq_spb_type, and the bytes that its value can take. Either may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_capacity(
    node: *const rungmq_spb_node,
    id: u16,
    r#type: *mut u8,
    capacity: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let outs = (Out::optional(r#type)?, Out::optional(capacity)?);
        let (data_type, capacity) = the::node(node)?.capacity(MetricId(id))?;
        outs.0.write(data_type as u8);
        outs.1.write(capacity);
        Ok(())
    })
}

/// Copies a metric's present value from a variable, as rungmq_spb_value_init takes one; a scan may
/// do so every time. After an error the old value stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_set(
    node: *mut rungmq_spb_node,
    id: u16,
    variable: *const c_void,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (node, id) = (the::node(node)?, MetricId(id));
        node.set(id, load(node.capacity(id)?.0, variable, size)?)
    })
}

/// Like rungmq_spb_node_set, for any value or a null, with a rungmq_spb_quality. `timestamp_ms` is
/// when it was taken, in milliseconds since 1970, UTC; 0 for the poll that reports it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_set_sample(
    node: *mut rungmq_spb_node,
    id: u16,
    value: *const rungmq_spb_value,
    quality: u16,
    timestamp_ms: u64,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (node, quality) = (the::node(node)?, value::quality(quality)?);
        node.set_sample(MetricId(id), &Sample { datum: datum(value)?, quality, timestamp_ms })
    })
}

/// Has a metric reported even if it has not changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_trigger(
    node: *mut rungmq_spb_node,
    id: u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { the::node(node) }?.trigger(MetricId(id)))
}

/// Adds a device, which is online at first, and sets `*device`, which is never 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_add_device(
    node: *mut rungmq_spb_node,
    device_id: *const c_char,
    device: *mut u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        let (node, out) = (the::node(node)?, Out::required(device)?);
        node.add_device(text(device_id)?).map(|id| out.write(id.0))
    })
}

/// The number of the device with this id, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_find_device(
    node: *const rungmq_spb_node,
    device_id: *const c_char,
) -> u16 {
    // SAFETY: the caller's contract.
    let given = unsafe { the::node(node).ok().zip(text(device_id).ok()) };
    given.and_then(|(node, id)| node.find_device(id)).map_or(0, |id| id.0)
}

/// Says whether the node can reach a device. A change brings its DBIRTH or its DDEATH.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_set_online(
    node: *mut rungmq_spb_node,
    device: u16,
    is_online: bool,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { the::node(node) }?.set_online(DeviceId(device), is_online))
}

/// Removes a device and its metrics.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_node_remove_device(
    node: *mut rungmq_spb_node,
    device: u16,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { the::node(node) }?.remove_device(DeviceId(device)))
}
