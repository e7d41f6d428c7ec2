//! A row of a node's table: a device, a metric, or a Template's definition.

use super::super::{DataType, Quality};
use super::news::{Line, Links};
use crate::app::Kind;
use crate::app::incoming::Incoming;
use crate::app::outgoing::Outgoing;
use crate::engine::Clock;
use crate::tuning::ForSpeed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Metric,
    /// A Template definition, which only births have.
    Definition,
    Device,
    /// The topic of the primary host's STATE.
    StateTopic,
}

/// Which of a metric's values is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Which {
    Present,
    /// The one that was last counted as reported.
    Reported,
}

/// What goes with a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Marks {
    pub is_null: bool,
    /// None until it is first other than good.
    pub quality: Option<Quality>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    pub role: Role,
    pub data_type: DataType,
    pub is_writable: bool,
    /// Whether a birth has told hosts of it. A device's birth ends with its death or a new NBIRTH.
    pub is_born: bool,
    /// A metric has a sample to send; a device may have such a metric.
    pub has_news: bool,
    pub is_online: bool,
    /// An offline device is to be born all the same, so that its history can be sent.
    pub is_recalled: bool,
    /// A device's birth was such a one, and so had stale values.
    pub was_born_stale: bool,
    /// 2 once a device has gone offline, and 1 while a history looks for its last values.
    pub last_sweep: u8,
    /// Of the present value, and of the reported one.
    pub marks: [Marks; 2],
    /// How many metrics had been removed when it was added.
    pub generation: u16,
    /// A metric's device.
    pub parent: u16,
    /// The next metric of that device, or the next device.
    pub next: u16,
    /// A device's first and last metric.
    pub ends: [u16; 2],
    /// A device's metrics that have news, and a metric's place among such.
    pub line: ForSpeed<Line>,
    pub links: ForSpeed<Links>,
    /// The most that a metric adds to a birth, or that a device's birth takes.
    pub birth_bytes: usize,
    /// Of the present value, which has 0 unless the program gave a time, and of the reported one.
    pub timestamps_ms: [u64; 2],
    pub value: Outgoing,
    pub command: Incoming,
}

impl Entry {
    #[inline]
    pub fn new(role: Role) -> Self {
        Self {
            role,
            data_type: DataType::Unknown,
            is_writable: false,
            is_born: false,
            has_news: false,
            is_online: true,
            is_recalled: false,
            was_born_stale: false,
            last_sweep: 0,
            marks: [Marks { is_null: true, quality: None }; 2],
            generation: 0,
            parent: 0,
            next: 0,
            ends: [0; 2],
            line: ForSpeed::default(),
            links: ForSpeed::default(),
            birth_bytes: 0,
            timestamps_ms: [0; 2],
            value: Outgoing::NEW,
            command: Incoming::default(),
        }
    }

    /// A number is given again, and an alias is not: a command for the last metric to have the
    /// number may still be on its way.
    pub fn alias(&self, id: u16) -> u64 {
        (u32::from(self.generation) << 16 | u32::from(id)).into()
    }

    pub fn kind(&self) -> Kind {
        self.data_type.kind().unwrap_or(Kind::Text)
    }

    /// Whether it is to be reported now. If later, the alarm will ring then.
    #[inline]
    pub fn is_due(&self, clock: &mut Clock) -> bool {
        match self.value.delay(false, clock).filter(|_| self.role == Role::Metric) {
            Some(0) => return true,
            Some(delay) => clock.wake_in(delay),
            None => {}
        }
        false
    }
}
