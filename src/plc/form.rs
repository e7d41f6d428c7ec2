//! What a block and its connection's session tell each other.
//!
//! A block writes its orders on a form, and the session its reports. Counts are of what has
//! happened since the form was taken.

use super::ErrorId;
use super::pins::Time;
use super::shared::elapsed;
use super::sparkplug;
use super::texts::Texts;
use crate::QoS;
use crate::app::Kind;

/// The topic or filter that the block is for.
pub const NAME: usize = 0;
/// An input's JSON key, the topic of a piece of mail, or the text of a presence while online.
pub const DETAIL: usize = 1;
/// The topic of a letter.
pub const TO: usize = 2;
/// The properties of a letter.
pub const PROPERTIES: usize = 3;
/// A payload, a value that is text, or the text of a presence while offline.
pub const BODY: usize = 4;

pub struct Form<'m> {
    /// Changes whenever the form is taken or given back, and is odd while it is taken.
    pub generation: u32,
    pub client: u16,
    /// Why the session cannot do the job.
    pub refusal: Option<ErrorId>,
    pub job: Job,
    /// A single message to send: that of a block with no other job, or the answer to a request.
    pub letter: Option<Letter>,
    pub texts: Texts<'m, 5>,
}

#[derive(Clone, Copy)]
pub enum Job {
    None,
    Output(Output),
    Input(Input),
    Mail(Mail),
    /// Whether the Will has been set.
    Presence(bool),
    Sparkplug(sparkplug::Job),
}

#[derive(Clone, Copy)]
pub struct Letter {
    pub qos: QoS,
    pub retain: bool,
    pub posted_at: u32,
    /// How long a response is awaited, if one is.
    pub timeout_ms: Option<u32>,
    pub stage: Stage,
    /// The length of the response.
    pub length: u32,
}

impl Letter {
    /// For how much longer a response is awaited, if one is.
    pub fn time_left(&self, now_ms: u32) -> Option<u32> {
        Some(self.timeout_ms?.saturating_sub(elapsed(self.posted_at, now_ms)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Posted,
    /// The session of this number has given it to the client.
    Taken(u32),
    Ended(Result<(), ErrorId>),
}

/// A value that is kept published.
#[derive(Clone, Copy)]
pub struct Output {
    pub kind: Kind,
    pub pace: Pace,
    /// The value, unless that is text.
    pub number: u64,
    pub has_value: bool,
    /// What the session has yet to take.
    pub has_new_pace: bool,
    pub has_new_value: bool,
    pub is_triggered: bool,

    pub is_busy: bool,
    pub sent: u32,
    /// Why its last message failed.
    pub failure: Option<ErrorId>,
}

/// When and how an output is published, as its pins say.
#[derive(Clone, Copy, Default, Eq)]
pub struct Pace {
    pub deadband: u64,
    pub period: Time,
    pub min_gap: Time,
    pub qos: u8,
    pub retain: bool,
    pub on_change: bool,
}

impl PartialEq for Pace {
    /// Each block asks this in each scan, so it has no branches.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        (self.deadband == other.deadband)
            & (self.period == other.period)
            & (self.min_gap == other.min_gap)
            & (self.qos == other.qos)
            & (self.retain == other.retain)
            & (self.on_change == other.on_change)
    }
}

impl Pace {
    /// Whether only a trigger publishes.
    pub fn is_manual(&self) -> bool {
        !self.on_change && self.period == Time(0)
    }
}

/// The latest value of a topic.
#[derive(Clone, Copy)]
pub struct Input {
    pub terms: Terms,
    pub kind: Kind,
    pub decimal_comma: bool,
    /// The most bytes of a value that is text.
    pub capacity: u16,

    /// The value, unless that is text.
    pub number: u64,
    pub has_value: bool,
    pub was_retained: bool,
    /// The value's age, and the time at which it was so.
    pub age_ms: u32,
    pub aged_at: u32,
    /// How many values have come since the block last looked.
    pub arrivals: u32,
    pub overwritten: u32,
    pub rejected: u32,
    /// The length of the last message, and why it gave no value.
    pub length: u32,
    pub rejection: Option<ErrorId>,
}

/// How a block subscribes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Terms {
    pub qos: QoS,
    pub accepts_retained: bool,
}

/// Every message of a filter, one at a time.
#[derive(Clone, Copy)]
pub struct Mail {
    pub terms: Terms,
    /// Whether the messages are requests, whose Response Topic and Correlation Data are kept.
    pub is_answered: bool,
    pub buffer: u16,

    pub tray: Tray,
    /// How many more wait in the session.
    pub waiting: u16,
    /// How many have been dropped since the block last looked.
    pub dropped: u32,
    pub lost: u32,
    /// The last thing that went wrong.
    pub failure: Option<ErrorId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tray {
    Empty,
    /// The session has put a message in the texts.
    Handed(Envelope),
    /// The program has been shown it, at this time.
    Shown(u32),
}

/// What is known of a message besides its texts.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Envelope {
    pub length: u32,
    pub was_retained: bool,
    /// If not, it was too long, and has no texts.
    pub is_whole: bool,
}
