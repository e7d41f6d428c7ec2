//! The identifiers of QoS 2 messages that have been routed and not yet released.
//!
//! They are kept as runs. Clients count up, so a burst takes one entry however long it is, as it
//! may be on 3.1.1.

use crate::engine::store::{Backend, Carved, Id, Links, List, Slab, linked};
use crate::protocol::PacketId;
use crate::role::broker::Limits;

#[derive(Clone, Copy, Default)]
pub struct Run {
    links: Links<Self>,
    first: u16,
    last: u16,
}

linked!(Run, 0 => links);

/// Those of one session.
#[derive(Clone, Copy, Default)]
pub struct Unreleased {
    runs: List<Run>,
    pub run_count: u16,
    pub count: u16,
}

pub struct Received<B: Backend> {
    runs: Slab<B, Run>,
    /// The most runs of one session, which so cannot stop the QoS 2 of all others.
    share: u32,
    pub count: u32,
}

const fn capacity(limits: &Limits) -> u32 {
    let all = limits.clients.saturating_mul(limits.receive_maximum as u32);
    if all < limits.deliveries { all } else { limits.deliveries }
}

impl Received<Carved<'_>> {
    pub const fn size(limits: &Limits) -> usize {
        Slab::<Carved<'_>, Run>::size(capacity(limits))
    }
}

impl<B: Backend> Received<B> {
    pub fn new(backend: &mut B, limits: &Limits) -> Option<Self> {
        let share = (capacity(limits) / 2).max(limits.receive_maximum.into());
        Some(Self { runs: Slab::new(backend, capacity(limits))?, share, count: 0 })
    }

    #[inline]
    fn find(&self, ids: &Unreleased, id: u16) -> Option<Id<Run>> {
        ids.runs
            .iter(&self.runs)
            .find(|&run| self.runs[run].first <= id && id <= self.runs[run].last)
    }

    #[inline]
    pub fn contains(&self, ids: &Unreleased, id: PacketId) -> bool {
        self.find(ids, id.get()).is_some()
    }

    /// Remembers an identifier that is not there, if there is room.
    #[inline]
    pub fn insert(&mut self, ids: &mut Unreleased, id: PacketId) -> Option<()> {
        match ids.runs.last(&self.runs) {
            Some(run) if self.runs[run].last == id.get() - 1 => self.runs[run].last = id.get(),
            _ => self.add_run(ids, id.get(), id.get(), None)?,
        }
        (ids.count, self.count) = (ids.count + 1, self.count + 1);
        Some(())
    }

    fn add_run(
        &mut self,
        ids: &mut Unreleased,
        first: u16,
        last: u16,
        next: Option<Id<Run>>,
    ) -> Option<()> {
        (u32::from(ids.run_count) < self.share).then_some(())?;
        let run = self.runs.insert(Run { first, last, ..Run::default() })?;
        ids.run_count += 1;
        ids.runs.insert(&mut self.runs, run, next);
        Some(())
    }

    /// Forgets an identifier, and says whether it was there. It fails if that would split a run,
    /// and there is no room.
    #[inline]
    pub fn remove(&mut self, ids: &mut Unreleased, id: PacketId) -> Option<bool> {
        let id = id.get();
        let Some(run) = self.find(ids, id) else { return Some(false) };
        let Run { first, last, .. } = self.runs[run];
        if first == last {
            ids.runs.remove(&mut self.runs, run);
            self.runs.remove(run);
            ids.run_count -= 1;
        } else if id == last {
            self.runs[run].last = id - 1;
        } else {
            if id != first {
                self.add_run(ids, first, id - 1, Some(run))?;
            }
            self.runs[run].first = id + 1;
        }
        (ids.count, self.count) = (ids.count - 1, self.count - 1);
        Some(true)
    }

    /// Forgets one run, if there is any.
    pub fn forget_some(&mut self, ids: &mut Unreleased) -> Option<()> {
        let run = ids.runs.pop(&mut self.runs)?;
        let Run { first, last, .. } = self.runs.remove(run);
        self.count -= u32::from(last - first) + 1;
        Some(())
    }
}
