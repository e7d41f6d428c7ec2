//! What hosts write to a node: all of a message is checked before any of it is stored.

use super::super::{DataType, Datum, Flaw, Metric, Payload, REBIRTH};
use super::MetricId;
use super::metrics::{Metrics, NODE};
use crate::app::Rejection;
use crate::engine::Clock;
use crate::protocol::wire::copy_to;

/// Is told of each value that a command has stored.
pub type OnCommand<'a> = &'a mut dyn FnMut(MetricId, Datum<'_>);

/// Takes a command for a device or the node, and says whether it asks for a rebirth.
pub fn take(
    metrics: &mut Metrics<'_>,
    (device, payload): (&[u8], &[u8]),
    clock: &Clock,
    on_command: OnCommand<'_>,
) -> Result<bool, Flaw> {
    let is_online = |&id: &u16| metrics.table.entry(id).is_some_and(|it| it.is_online);
    let device = metrics.find_device(device).filter(is_online).ok_or(Flaw::Offline)?;
    let (payload, mut wants_rebirth) = (Payload::read(payload)?, false);
    for is_checked in [false, true] {
        for metric in payload.metrics() {
            let metric = metric?;
            if metric.name == REBIRTH && device == NODE {
                wants_rebirth |= metric.datum.cast(DataType::Boolean)? == true.into();
                continue;
            }
            let id = target(metrics, device, &metric).ok_or(Flaw::UnknownMetric)?;
            if !metrics.admits(&metric.datum, false) {
                return Err(Flaw::WrongType);
            }
            let (entry, [.., room]) = metrics.table.get_mut(id).map_err(|_| Flaw::UnknownMetric)?;
            if !entry.is_writable {
                return Err(Flaw::ReadOnly);
            }
            let mut number = [0; 8];
            let stored = metric.datum.cast(entry.data_type).and_then(|datum| {
                let bytes = datum.to_bytes(&mut number);
                match bytes.len() {
                    _ if datum.is_null() => return Err(Flaw::WrongType),
                    len if len > room.len() => return Err(Flaw::TooLong),
                    _ if !is_checked => return Ok(()),
                    len => entry.command.accept(len, false, clock),
                }
                copy_to(room, bytes);
                on_command(MetricId(id), datum);
                Ok(())
            });
            stored.inspect_err(|flaw| {
                entry.command.reject(match flaw {
                    Flaw::OutOfRange => Rejection::OutOfRange,
                    Flaw::TooLong => Rejection::TooLong,
                    _ => Rejection::NotAValue,
                });
            })?;
        }
    }
    Ok(wants_rebirth)
}

/// The metric that is meant. Before its birth, an alias is that of another run of the program.
fn target(metrics: &Metrics<'_>, device: u16, metric: &Metric<'_>) -> Option<u16> {
    let id = match metric.name {
        "" => Some(metric.alias? as u16)
            .filter(|&id| metrics.table.entry(id).map(|it| it.alias(id)) == metric.alias)?,
        name => metrics.find(device, name.as_bytes())?,
    };
    metrics.table.entry(id).filter(|it| it.parent == device && it.is_born).map(|_| id)
}
