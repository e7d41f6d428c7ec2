//! On hosts, lines of the metrics that have changed, so that the others need no look.
//!
//! Each device has a line for its next data, and a history has one for its next sweep. A metric
//! leaves a line only from the front, so one that is in it may have nothing new after all.

use super::metrics::Metrics;

/// The owner of the history's line. Every other is a device.
pub const HISTORY: u16 = 0;

#[derive(Clone, Copy, Default)]
pub struct Line {
    first: u16,
    last: u16,
    /// Whether no metric outside it can be due.
    pub is_complete: bool,
}

/// The metric behind this one, in the history's line and in its device's. The last of a line names
/// itself, and one that is not in it has 0.
pub type Links = [u16; 2];

/// Firmware has no lines, so there each of these does nothing.
impl Metrics<'_> {
    #[inline]
    fn line(&mut self, owner: u16) -> Option<&mut Line> {
        let history = self.changes.first_mut()?;
        if owner == HISTORY { Some(history) } else { self.table.entry_mut(owner)?.line.first_mut() }
    }

    #[inline]
    fn link(&mut self, owner: u16, id: u16) -> Option<&mut u16> {
        self.changes.first()?;
        let [history, device] = self.table.entry_mut(id)?.links.first_mut()?;
        Some(if owner == HISTORY { history } else { device })
    }

    /// Puts a metric at the end of a line, unless it is in it.
    #[inline]
    pub fn line_up(&mut self, owner: u16, id: u16) -> Option<()> {
        *self.link(owner, id).filter(|link| **link == 0)? = id;
        let line = self.line(owner)?;
        match core::mem::replace(&mut line.last, id) {
            0 => line.first = id,
            before => *self.link(owner, before)? = id,
        }
        Some(())
    }

    /// Has the next pass look at every metric.
    #[inline]
    pub fn doubt(&mut self, owner: u16) {
        self.line(owner).into_iter().for_each(|line| line.is_complete = false);
    }

    /// The first and the last metric of a pass, or none if it must look at them all.
    #[inline]
    pub fn begin_pass(&mut self, owner: u16) -> Option<(u16, u16)> {
        let line = self.line(owner)?;
        core::mem::replace(&mut line.is_complete, true).then_some((line.first, line.last))
    }

    /// Takes a metric that has been looked at off a line, if it is the first. A pass along the line
    /// has a `last`, and is given its next metric, or 0.
    #[inline]
    pub fn advance(&mut self, owner: u16, id: u16, last: u16) -> Option<u16> {
        let mut next = 0;
        if self.line(owner)?.first == id {
            next = core::mem::take(self.link(owner, id)?);
            let line = self.line(owner)?;
            (line.first, line.last) = if next == id { (0, 0) } else { (next, line.last) };
        }
        // A sweep makes way for one of every metric, since its last may have been removed.
        let is_cut_short = owner == HISTORY && !self.line(owner)?.is_complete;
        (last > 0).then_some(if id == last || id == next || is_cut_short { 0 } else { next })
    }

    /// Empties a line, before one of its rows is given to another metric.
    #[inline]
    pub fn disband(&mut self, owner: u16) {
        while let Some(&mut Line { first: first @ 1.., .. }) = self.line(owner) {
            self.advance(owner, first, 0);
        }
        self.doubt(owner);
    }
}
