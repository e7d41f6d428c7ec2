//! A node's history: every sample goes into a spool, and leaves it once the broker is known to have
//! it. What is left after an outage or a restart is sent again, with its own time and the flag.

use super::super::{Metric, Verb};
use super::entry::{Role, Which};
use super::metrics::Metrics;
use super::news::HISTORY;
use super::proof::Proof;
use super::record::Record;
use super::{Node, NodePhase};
use crate::app::spool::{Serial, Spool};
use crate::app::table::tick;
use crate::engine::{Clock, Pacer, Timer, count};
use crate::tuning::ForSpeed;
use crate::{Error, Handle, Wait};

/// For how long sampling waits for a spool that is busy, as it is while flash is erased.
const PATIENCE_MS: u32 = 1000;
/// A poll adds history until this many messages wait for the link, not counting its live ones.
const UNSENT: u32 = 4;

/// How a history is replayed, and for how long it is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HistoryConfig {
    /// How long after sending a sample the node asks the broker for a sign of life. The default is
    /// 5,000.
    pub proof_ms: u32,
    /// The same for a node with a primary host, if it is longer. A broker takes one and a half of
    /// the host's Keep Alive to notice that the host is gone. The default is 90,000.
    pub host_grace_ms: u32,
    /// How many messages of history any one second may hold; 0 is no limit. The default is 100.
    pub per_second: u16,
}

/// cbindgen:ignore
impl HistoryConfig {
    /// The defaults.
    pub const DEFAULT: Self = Self { proof_ms: 5000, host_grace_ms: 90_000, per_second: 100 };
}

/// How a history stands. Its counts are of samples, and wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct HistoryStatus {
    /// Whether some wait to be replayed.
    pub has_backlog: bool,
    /// How many the spool has taken.
    pub recorded: u32,
    /// How many it has not, being full, failed or too slow. They were only sent live, if at all.
    pub unrecorded: u32,
    /// How many have been replayed.
    pub replayed: u32,
    /// How many could not be, since the node no longer has a metric of that name and type.
    pub orphaned: u32,
}

/// The history of one node in one spool. Once it has polled the node, nothing else may.
pub struct History {
    config: HistoryConfig,
    status: HistoryStatus,
    clock: Clock,
    pacer: Pacer,
    patience: Timer,
    proof: Proof,
    /// The node's count of restarts, as last seen while the spool was open.
    restarts: Option<u32>,
    /// Records from here on have gone out live since the last births, or are about to.
    live_from: Serial,
    /// The end of the records when the node's present round began.
    in_round: Serial,
    /// The client has accepted all records below this since the last births; and before them.
    handed: Serial,
    handed_before: Serial,
    /// The next row to look at, or 0 between sweeps.
    row: u16,
    /// The last of the sweep, if it takes only the metrics that have changed.
    last: ForSpeed<u16>,
    has_recalled: bool,
}

impl History {
    /// A history that has yet to look into its spool.
    pub fn new(config: &HistoryConfig) -> Self {
        Self {
            config: *config,
            status: HistoryStatus::default(),
            clock: Clock::default(),
            pacer: Pacer::default(),
            patience: Timer::STOPPED,
            proof: Proof::NONE,
            restarts: None,
            live_from: Serial(0),
            in_round: Serial(0),
            handed: Serial(0),
            handed_before: Serial(0),
            row: 0,
            last: ForSpeed::default(),
            has_recalled: false,
        }
    }

    /// How it stands, as of its last poll.
    pub fn status(&self) -> HistoryStatus {
        self.status
    }

    /// Takes the place of [`Node::poll`]: records what is due, connected or not, polls the node, and
    /// replays some of the backlog. It does not touch the spool's medium.
    pub fn poll(
        &mut self,
        node: &mut Node<'_>,
        spool: &mut Spool<'_>,
        client: &mut Handle<'_>,
        now_ms: u32,
    ) -> Wait {
        tick(&mut self.clock, now_ms);
        node.voice.has_history = true;
        node.tick(now_ms);
        self.follow_restart(node, spool);
        let is_held = self.sweep(node, spool).is_err();
        let had_backlog = self.has_backlog(spool);
        node.is_behind = self.row > 0 || node.has_changes || had_backlog || self.has_recalled;
        let room = UNSENT.saturating_sub(node.voice.outlet.unconcluded());
        if node.voice.is_between_rounds() {
            self.in_round = spool.next_serial();
        }
        let (rounds, mut wait) = (node.voice.rounds, node.poll(client, now_ms));
        if node.status.phase == NodePhase::Online && self.restarts == Some(node.voice.restarts) {
            if node.voice.rounds != rounds || !node.voice.has_more() {
                let sent = if self.has_backlog(spool) { spool.unread() } else { self.in_round };
                self.handed = self.handed.max(sent.min(self.in_round));
                wait = wait.min(self.replay(node, spool, client, room));
            }
            let HistoryConfig { proof_ms, host_grace_ms, .. } = self.config;
            let delay_ms = proof_ms.max(node.primary.follow.map_or(0, |_| host_grace_ms));
            let proved =
                self.proof.advance((node, client), self.handed, (&mut self.clock, delay_ms));
            proved.into_iter().for_each(|mark| spool.release(mark));
        }
        self.status.has_backlog = self.has_backlog(spool);
        let is_sweeping = self.row > 0 || node.has_changes && node.clock.utc_ms().is_some();
        match is_sweeping && !is_held || had_backlog && !self.status.has_backlog {
            true => Wait(0),
            false => wait.min(Wait(self.clock.until_alarm().unwrap_or(0))),
        }
    }

    fn has_backlog(&self, spool: &Spool<'_>) -> bool {
        spool.unread() < self.live_from
    }

    /// New births follow a lost link, a lost host or a gap, so all that is unproved goes again.
    fn follow_restart(&mut self, node: &mut Node<'_>, spool: &mut Spool<'_>) {
        if !spool.is_open() {
            return;
        }
        if self.restarts.replace(node.voice.restarts) != Some(node.voice.restarts) {
            spool.rewind();
            (self.live_from, self.proof) = (spool.next_serial(), Proof::NONE);
            self.handed_before = self.handed_before.max(self.handed);
            self.handed = Serial(0);
        }
        if core::mem::take(&mut node.is_buried) {
            spool.release(self.handed_before);
        }
        if !node.is_dead {
            self.handed_before = Serial(0);
        }
    }

    /// Records some of the metrics that are due, and leaves them for the node to send.
    fn sweep(&mut self, node: &mut Node<'_>, spool: &mut Spool<'_>) -> Result<(), Error> {
        let Some(utc_ms) = node.clock.utc_ms() else { return Ok(()) };
        if self.row == 0 && core::mem::take(&mut node.has_changes) {
            let (first, last) = node.metrics.begin_pass(HISTORY).unwrap_or((1, 0));
            self.row = first;
            self.last.fill(last);
            node.metrics.for_each_device(|device| device.last_sweep = device.last_sweep.min(1));
        }
        for _ in 0..node.per_poll {
            if self.row == 0 {
                break;
            }
            if let Ok(entry) = node.metrics.entry(self.row)
                && let (device, true) = (entry.parent, entry.is_due(&mut node.clock.steady))
                && node.metrics.entry(device).is_ok_and(|it| it.is_online || it.last_sweep > 0)
            {
                self.sample(node, spool, device, utc_ms)?;
            }
            let (row, metrics) = (self.row, &mut node.metrics);
            let next = self.last.first().and_then(|&last| metrics.advance(HISTORY, row, last));
            self.row = next.unwrap_or(if row < metrics.table.last { row + 1 } else { 0 });
            if self.row == 0 {
                node.metrics.for_each_device(|device| {
                    if device.last_sweep == 1 {
                        (device.last_sweep, node.voice.is_restless) = (0, true);
                    }
                });
            }
        }
        Ok(())
    }

    fn sample(
        &mut self,
        node: &mut Node<'_>,
        spool: &mut Spool<'_>,
        device: u16,
        utc_ms: u64,
    ) -> Result<(), Error> {
        let (id, metrics) = (self.row, &mut node.metrics);
        let is_first = !metrics.entry(id)?.value.was_published;
        let (metric, quality) =
            metrics.get(id, Which::Present, false, utc_ms).ok_or(Error::NotFound)?;
        let record = Record {
            device: metrics.topic(device, Verb::Data).device,
            name: metrics.names(id)[0],
            timestamp_ms: metric.timestamp_ms.unwrap_or(utc_ms),
            quality,
            datum: metric.datum,
        };
        // A metric that has never been set has no history.
        if is_first && record.datum.is_null() {
            metrics.note_reported(id, utc_ms, &mut node.clock.steady);
            return Ok(());
        }
        match record.write(|parts| spool.push(parts)) {
            Ok(_) => {
                self.patience = Timer::STOPPED;
                count(&mut self.status.recorded);
            }
            Err(error @ (Error::QueueFull | Error::NotNow))
                if !self.clock.has_lasted(&mut self.patience, PATIENCE_MS) =>
            {
                self.clock.wake_in(10);
                return Err(error);
            }
            Err(_) => count(&mut self.status.unrecorded),
        }
        metrics.note_reported(id, utc_ms, &mut node.clock.steady);
        // This sample takes the place of one that was never sent, or may not be sent itself.
        let has_replaced = core::mem::replace(&mut metrics.entry(id)?.has_news, true);
        metrics.line_up(device, id);
        let device = metrics.entry(device)?;
        if has_replaced || !device.is_born || device.was_born_stale {
            self.live_from = spool.next_serial();
        }
        (device.has_news, node.voice.is_restless) = (true, true);
        Ok(())
    }

    fn replay(
        &mut self,
        node: &mut Node<'_>,
        spool: &mut Spool<'_>,
        client: &mut Handle<'_>,
        mut room: u32,
    ) -> Wait {
        let (mut looks, mut wait) = (node.per_poll, Wait(u32::MAX));
        while node.voice.is_between_rounds() && room > 0 {
            if !self.has_backlog(spool) {
                if core::mem::take(&mut self.has_recalled) {
                    node.metrics.for_each_device(|device| device.is_recalled = false);
                    (node.voice.is_restless, wait) = (true, Wait(0));
                }
                break;
            }
            let Some(device) = self.gather(node, spool, &mut looks) else { break };
            node.voice.put_aside(device);
            node.speak(client);
            (room, wait) = (room - 1, Wait(0));
        }
        if looks == 0 || self.has_recalled && node.voice.is_restless { Wait(0) } else { wait }
    }

    /// Writes the next samples that are of one device, and says which.
    fn gather(
        &mut self,
        node: &mut Node<'_>,
        spool: &mut Spool<'_>,
        looks: &mut u16,
    ) -> Option<u16> {
        let (Node { metrics, voice, .. }, mut chosen) = (node, None);
        while *looks > 0
            && let Some((serial, bytes)) = spool.peek().filter(|it| it.0 < self.live_from)
        {
            *looks -= 1;
            match Record::read(bytes).and_then(|it| Some((place(metrics, &it)?, it))) {
                _ if serial < self.handed => {}
                None => count(&mut self.status.orphaned),
                Some(([device, id], record)) => {
                    if chosen.is_some_and(|it| it != device) {
                        break;
                    }
                    let entry = metrics.entry(device).ok()?;
                    if !entry.is_born {
                        // Data needs a birth, and the history of a dead device must not be lost.
                        entry.is_recalled = !entry.is_online;
                        (self.has_recalled, voice.is_restless) = (true, true);
                        break;
                    }
                    if chosen.is_none()
                        && !self.pacer.admits(self.config.per_second, &mut self.clock)
                    {
                        break;
                    }
                    let mut metric = Metric {
                        timestamp_ms: Some(record.timestamp_ms),
                        datum: record.datum,
                        is_historical: true,
                        ..metrics.get(id, Which::Present, !voice.uses_aliases, 0)?.0
                    };
                    voice.dress(&mut metric, false);
                    let len = voice.outlet.len;
                    voice.write(&metric, record.quality);
                    if len > 0 && voice.outlet.len + record.device.len() > voice.largest_birth {
                        voice.outlet.len = len;
                        break;
                    }
                    chosen = Some(device);
                    count(&mut self.status.replayed);
                }
            }
            spool.advance();
        }
        chosen
    }
}

/// The device and the metric that a record is of.
fn place(metrics: &Metrics<'_>, record: &Record<'_>) -> Option<[u16; 2]> {
    let device = metrics.find_device(record.device)?;
    let id = metrics.find(device, record.name)?;
    let entry = metrics.table.entry(id)?;
    (entry.role == Role::Metric && entry.data_type == record.datum.data_type())
        .then_some([device, id])
}
