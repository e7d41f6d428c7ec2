//! What a node says: births, data and deaths, each with the next sequence number.
//!
//! News starts a round of the devices, the node first. Each gets one message at most, which is
//! written as its metrics are looked at, over as many polls as that takes.

use super::super::outlet::Outlet;
use super::super::{BD_SEQ, Metric, PropertySet, Quality, REBIRTH, Verb};
use super::entry::Which;
use super::metrics::{Metrics, NODE};
use super::news::HISTORY;
use crate::engine::{Clock, count};
use crate::tuning::ForSpeed;
use crate::{Error, Handle, QoS};

pub struct Voice<'m> {
    pub outlet: Outlet<'m>,
    pub uses_aliases: bool,
    pub repeats_types: bool,
    /// Whether a history decides what is due, and marks it as news.
    pub has_history: bool,
    /// Whether there has been news since the round began.
    pub is_restless: bool,
    /// Whether a whole round has been made since the NBIRTH was called for.
    pub is_born: bool,
    /// Whether any device may be born.
    has_spoken: bool,
    pub bd_seq: u8,
    seq: u8,
    /// The message in hand, and the next metric to look at for it.
    verb: Option<Verb>,
    metric: u16,
    /// The last to look at, if only those in the device's line are.
    last: ForSpeed<u16>,
    /// The device whose turn it is, or 0 between rounds.
    device: u16,
    /// Whether the round ends with the message in hand.
    is_aside: bool,
    /// The size of the largest of these births with its device's id, which others can therefore take.
    pub largest_birth: usize,
    pub rounds: u32,
    pub restarts: u32,
    pub births: u32,
    pub failures: u32,
}

/// What a poll has to work with.
pub struct Turn<'a, 'm, 'c> {
    pub metrics: &'a mut Metrics<'m>,
    pub client: &'a mut Handle<'c>,
    pub clock: &'a mut Clock,
    pub utc_ms: u64,
    pub looks: u16,
    /// Whether a metric may have fallen due since a history last looked.
    pub has_changes: &'a mut bool,
}

impl<'m> Voice<'m> {
    #[inline]
    pub fn new(room: &'m mut [u8], config: &super::NodeConfig<'_>) -> Self {
        Self {
            outlet: Outlet::new(room),
            uses_aliases: config.uses_aliases,
            repeats_types: config.repeats_types,
            has_history: false,
            is_restless: true,
            is_born: false,
            has_spoken: false,
            bd_seq: config.bd_seq,
            seq: 0,
            verb: None,
            metric: 0,
            last: ForSpeed::default(),
            device: 0,
            is_aside: false,
            largest_birth: 0,
            rounds: 0,
            restarts: 0,
            births: 0,
            failures: 0,
        }
    }

    /// Drops the message in hand, and calls for all the births.
    #[inline(never)]
    pub fn restart(&mut self, metrics: &mut Metrics<'_>) {
        if core::mem::take(&mut self.has_spoken) {
            metrics.for_each_device(|device| device.is_born = false);
        }
        (self.verb, self.device, self.seq, self.outlet.len) = (None, 0, 0, 0);
        (self.is_restless, self.is_born, self.is_aside) = (true, false, false);
        self.largest_birth = 0;
        count(&mut self.restarts);
    }

    pub fn is_between_rounds(&self) -> bool {
        self.device == 0
    }

    pub fn has_more(&self) -> bool {
        self.is_restless || !self.is_between_rounds()
    }

    /// Between rounds, takes what has been written into the outlet as a device's data.
    pub fn put_aside(&mut self, device: u16) {
        (self.verb, self.metric, self.device, self.is_aside) = (Some(Verb::Data), 0, device, true);
    }

    /// Goes on with the round, or makes one. It stops at a message that the client does not take.
    pub fn speak(&mut self, turn: &mut Turn<'_, '_, '_>) -> Result<(), Error> {
        if self.is_between_rounds() && core::mem::take(&mut self.is_restless) {
            (self.device, self.has_spoken) = (NODE, true);
        }
        while !self.is_between_rounds() && turn.looks > 0 {
            turn.looks -= 1;
            match self.verb {
                None => self.choose(turn)?,
                Some(verb) if self.metric > 0 => self.look(turn, verb == Verb::Birth)?,
                Some(verb) => self.send(turn, verb)?,
            }
        }
        Ok(())
    }

    fn choose(&mut self, turn: &mut Turn<'_, '_, '_>) -> Result<(), Error> {
        let device = turn.metrics.entry(self.device)?;
        let has_news = core::mem::take(&mut device.has_news);
        self.metric = device.ends[0];
        let is_outdated = device.is_born && device.was_born_stale && device.is_online;
        let is_fading = device.is_born && device.last_sweep > 0;
        let is_wanted = (device.is_online || device.is_recalled || is_fading) && !is_outdated;
        self.verb = match (device.is_born, is_wanted) {
            (false, true) => {
                device.was_born_stale = !device.is_online;
                Some(Verb::Birth)
            }
            (true, _) if has_news && !is_outdated => {
                self.is_restless |= !is_wanted;
                Some(Verb::Data)
            }
            (true, false) => {
                self.metric = 0;
                self.is_restless |= is_outdated;
                Some(Verb::Death)
            }
            _ => return self.pass_on(turn),
        };
        self.last.fill(0);
        // A device that has died is born before its next data.
        if let Some((first, last)) = turn.metrics.begin_pass(self.device)
            && self.verb == Some(Verb::Data)
        {
            self.metric = first;
            self.last.fill(last);
        }
        if self.verb == Some(Verb::Birth) && self.device == NODE {
            self.write_bd_seq(Some(turn.utc_ms));
            // [operational-behavior-data-commands-rebirth-name-aliases]
            self.write(
                &Metric { timestamp_ms: Some(turn.utc_ms), ..Metric::new(REBIRTH, false) },
                None,
            );
        }
        Ok(())
    }

    #[inline]
    fn look(&mut self, turn: &mut Turn<'_, '_, '_>, is_birth: bool) -> Result<(), Error> {
        let (id, metrics) = (self.metric, &mut *turn.metrics);
        let entry = metrics.entry(id)?;
        let has_news = core::mem::take(&mut entry.has_news);
        (self.metric, entry.is_born) = (entry.next, entry.is_born || is_birth);
        let is_due = is_birth || if self.has_history { has_news } else { entry.is_due(turn.clock) };
        if let Some(next) = self.last.first().and_then(|&it| metrics.advance(self.device, id, it)) {
            self.metric = next;
        }
        if !is_due {
            return Ok(());
        }
        // A history has recorded the reported value. A birth must have the present one all the same.
        let which = if is_birth { Which::Present } else { Which::Reported };
        if !self.has_history {
            metrics.note_reported(id, turn.utc_ms, turn.clock);
        } else if is_birth && metrics.catch_up(id) {
            *turn.has_changes = true;
            metrics.line_up(HISTORY, id);
        }
        let is_stale = is_birth && metrics.entry(self.device)?.was_born_stale;
        let is_named = is_birth || !self.uses_aliases;
        let (mut metric, quality) =
            metrics.get(id, which, is_named, turn.utc_ms).ok_or(Error::NotFound)?;
        self.dress(&mut metric, is_birth);
        self.write(&metric, if is_stale { Some(Quality::Stale) } else { quality });
        Ok(())
    }

    /// Leaves out of a metric what is not to be said of it.
    #[inline]
    pub fn dress(&self, metric: &mut Metric<'_>, is_birth: bool) {
        if !self.uses_aliases {
            metric.alias = None;
        }
        if !is_birth {
            metric.properties = PropertySet::NONE;
            if !self.repeats_types {
                metric.datum = metric.datum.untyped();
            }
        }
    }

    #[inline(never)]
    pub fn write(&mut self, metric: &Metric<'_>, quality: Option<Quality>) {
        self.outlet.write(|payload| _ = payload.metric_of_quality(metric, quality));
    }

    /// Writes the metric that is all of an NDEATH, and the start of an NBIRTH.
    #[inline(never)]
    pub fn write_bd_seq(&mut self, timestamp_ms: Option<u64>) {
        self.write(&Metric { timestamp_ms, ..Metric::new(BD_SEQ, i64::from(self.bd_seq)) }, None);
    }

    fn send(&mut self, turn: &mut Turn<'_, '_, '_>, verb: Verb) -> Result<(), Error> {
        let (len, mut result) = (self.outlet.len, Ok(()));
        if len > 0 || verb != Verb::Data {
            // The time and the number are those of the attempt that succeeds.
            self.outlet.write(|payload| _ = payload.timestamp(turn.utc_ms).seq(self.seq));
            let topic = turn.metrics.topic(self.device, verb);
            result = self.outlet.publish(turn.client, &topic, QoS::AtMostOnce).map(drop);
            match result {
                Ok(()) => {
                    let size = if verb == Verb::Birth { len + topic.device.len() } else { 0 };
                    (self.seq, self.largest_birth) =
                        (self.seq.wrapping_add(1), self.largest_birth.max(size));
                }
                // To ask again would get the same answer, and hold up all that follows.
                Err(error) if verb == Verb::Data && error != Error::QueueFull => {
                    count(&mut self.failures)
                }
                Err(error) => {
                    self.outlet.len = len;
                    return Err(error);
                }
            }
        }
        if verb == Verb::Birth && self.device == NODE {
            count(&mut self.births);
        }
        turn.metrics.entry(self.device)?.is_born = verb != Verb::Death;
        (self.verb, self.outlet.len) = (None, 0);
        self.pass_on(turn).and(result)
    }

    fn pass_on(&mut self, turn: &mut Turn<'_, '_, '_>) -> Result<(), Error> {
        self.device = turn.metrics.entry(self.device)?.next;
        if core::mem::take(&mut self.is_aside) {
            self.device = 0;
        } else if self.is_between_rounds() {
            self.is_born = true;
            count(&mut self.rounds);
        }
        Ok(())
    }
}
