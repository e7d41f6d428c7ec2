//! Gives the device the Will of MQTT_PRESENCE.

use super::Session;
use crate::link::Transport;
use crate::plc::board::Board;
use crate::plc::form::{BODY, DETAIL, Job, NAME};

/// A Will goes in CONNECT, so to change it the client must first become idle.
#[derive(Default)]
pub struct Presence {
    pub slot: Option<u16>,
    /// Whether the device's status topic is not that of this slot.
    is_outdated: bool,
    /// Since when that has been so, without another change.
    since: Option<u32>,
}

impl Presence {
    /// How long a change must stand, so that a text that keeps changing does not end each link.
    const SETTLE_MS: u32 = 1_000;

    pub fn outdated(slot: Option<u16>) -> Self {
        Self { slot, is_outdated: true, since: None }
    }

    pub fn needs_new_connection(&mut self, now_ms: u32) -> bool {
        self.is_outdated
            && now_ms.wrapping_sub(*self.since.get_or_insert(now_ms)) >= Self::SETTLE_MS
    }
}

impl<'m, T: Transport> Session<'m, T> {
    /// Gives an idle device the status topic of the present block, unless its form is contended.
    pub(super) fn renew_presence(&mut self, board: &Board<'m>) -> Option<()> {
        if !self.presence.is_outdated {
            return Some(());
        }
        self.device.clear_status_topic().ok();
        if let Some(slot) = self.presence.slot {
            let mut form = board.slot(slot)?.form.try_lock()?;
            let seat = self.seats.seats.get(usize::from(slot))?;
            (seat.generation == form.generation).then_some(())?;
            let [topic, online, offline] = [NAME, DETAIL, BODY].map(|text| form.texts.get(text));
            let result = self.device.set_status_topic(topic, online, offline);
            (form.job, form.refusal) =
                (Job::Presence(result.is_ok()), result.err().map(Into::into));
        }
        self.presence.is_outdated = false;
        Some(())
    }
}
