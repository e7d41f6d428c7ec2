//! When each of a poller's outputs is next to be looked at.

use crate::engine::{Carver, Clock, place_of, room_for};
use crate::tuning::FAVOURS_SPEED;

const NEVER: u32 = u32::MAX;
/// Times count from a start, which is made anew long before they could overflow.
const LONGEST_MS: u32 = 86_400_000;

/// A time for each item, numbered from 1.
#[derive(Default)]
pub struct Agenda<'m> {
    /// A tree, whose leaves are the second half. Node `n` has the earlier of `2n` and `2n + 1`.
    times: &'m mut [u32],
    start: Option<u64>,
}

impl<'m> Agenda<'m> {
    /// Firmware has none, and looks at every output when any is due.
    pub const fn size(items: u16) -> usize {
        if FAVOURS_SPEED { room_for::<[u32; 2]>(items) } else { 0 }
    }

    pub fn carve(&mut self, carver: &mut Carver<'m>, items: u16) -> Option<()> {
        self.times = carver.table(items.into(), [NEVER; 2])?.as_flattened_mut();
        Some(())
    }

    /// Gives an item its time, in place of any that it had.
    pub fn plan(&mut self, item: u16, delay: u32, clock: &Clock) {
        let now = self.start.map_or(0, |start| clock.age(start));
        self.set(self.times.len() / 2 + place_of(item), now.saturating_add(delay));
    }

    /// Passes on each item whose time has come, and sets the alarm for the next. Once a day it forgets
    /// them all instead, and gives `None`.
    pub fn take_due(&mut self, clock: &mut Clock, mut on_due: impl FnMut(u16)) -> Option<()> {
        let Some(now) = self.start.map(|start| clock.age(start)).filter(|&now| now < LONGEST_MS)
        else {
            self.times.fill(NEVER);
            self.start = Some(clock.uptime());
            return None;
        };
        while let Some(&earliest) = self.times.get(1) {
            if earliest > now {
                clock.wake_in(earliest - now);
                break;
            }
            let mut node = 1;
            while let Some(&left) = self.times.get(2 * node) {
                node = 2 * node + usize::from(left != earliest);
            }
            self.set(node, NEVER);
            on_due((node - self.times.len() / 2 + 1) as u16);
        }
        Some(())
    }

    fn set(&mut self, mut node: usize, mut time: u32) {
        while node > 0
            && let Some(place) = self.times.get_mut(node).filter(|place| **place != time)
        {
            *place = time;
            time = self.times.get(node ^ 1).map_or(time, |&sibling| sibling.min(time));
            node /= 2;
        }
    }
}
