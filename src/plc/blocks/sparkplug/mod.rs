//! The blocks of Sparkplug B.

mod head;
mod metric;
mod remote;

use super::{Call, Scene};
use crate::app::sparkplug::check_id;
use crate::plc::ErrorId;
use crate::plc::pins::{Block, Pins, sparkplug as table};
use crate::protocol::Text;

/// Says whether the signature is that of one of these blocks.
#[inline]
pub fn call(signature: u32, scene: Scene<'_, '_, impl Pins>) -> bool {
    match Block::split_signature(signature) {
        (table::metric::SIGNATURE, Some(kind)) => Call::run(scene, |it| metric::call(it, kind)),
        (table::watch::SIGNATURE, Some(kind)) => Call::run(scene, |it| remote::watch(it, kind)),
        (table::write::SIGNATURE, Some(kind)) => Call::run(scene, |it| remote::write(it, kind)),
        (table::node::SIGNATURE, None) => Call::run(scene, head::node),
        (table::host::SIGNATURE, None) => Call::run(scene, head::host),
        _ => return false,
    }
    true
}

fn check_name(name: &[u8]) -> Result<&str, ErrorId> {
    Text::new(name).map(|it| it.as_str()).filter(|it| !it.is_empty()).ok_or(ErrorId::InvalidName)
}

/// Checks the ids that must be there, and those that may be empty.
fn check_ids(required: &[&[u8]], optional: &[&[u8]]) -> Result<(), ErrorId> {
    let mut ids = required.iter().chain(optional.iter().filter(|id| !id.is_empty()));
    ids.try_for_each(|id| check_id(check_name(id)?).map(drop).map_err(|_| ErrorId::InvalidName))
}
