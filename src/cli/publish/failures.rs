//! Says which messages failed, and why. Neighbours that share a cause share a line.

use std::ops::RangeInclusive;

use rungmq::{Conclusion, Error, Outcome, QoS};

use crate::report::{self, clause, say};

pub const TOO_LARGE: &str = "it is larger than the 268,435,455 bytes that MQTT allows; split it";

pub struct Failures {
    are_lines: bool,
    /// The latest neighbours, which are not reported yet.
    run: Option<(RangeInclusive<u64>, String)>,
    count: u64,
}

impl Failures {
    pub fn new(are_lines: bool) -> Self {
        Self { are_lines, run: None, count: 0 }
    }

    pub fn add(&mut self, number: u64, cause: &str) {
        self.count += 1;
        match &mut self.run {
            Some((run, same)) if same == cause && run.end() + 1 == number => {
                *run = *run.start()..=number;
            }
            _ => {
                self.flush();
                self.run = Some((number..=number, cause.to_owned()));
            }
        }
    }

    pub fn flush(&mut self) {
        let Some((run, cause)) = self.run.take() else { return };
        match run.into_inner() {
            _ if !self.are_lines => say(format_args!("the message failed: {cause}")),
            (first, last) if first == last => say(format_args!("line {first} failed: {cause}")),
            (first, last) => say(format_args!("lines {first} to {last} failed: {cause}")),
        }
    }

    /// Reports what is left, and says whether all of the `total` messages went well.
    pub fn close(mut self, total: u64) -> bool {
        self.flush();
        if self.are_lines && self.count > 0 {
            say(format_args!("{} of {total} lines failed", self.count));
        }
        self.count == 0
    }
}

/// The cause and the remedy for a message that concluded badly.
pub fn of_conclusion(conclusion: &Conclusion<'_>, qos: QoS) -> String {
    let remedy = match (conclusion.outcome, qos) {
        (Outcome::Refused, _) => {
            let reason = report::reason(conclusion.reason, conclusion.properties);
            return format!("the broker refused it: {reason}");
        }
        (Outcome::LinkLost, QoS::AtMostOnce) => "; -q 1 would send it again",
        (Outcome::LinkLost, QoS::ExactlyOnce) => "; with -c and -i it would be resumed",
        (Outcome::LinkLost | Outcome::ClosesLink, _) => {
            "; it may be too large for the broker, or forbidden"
        }
        (Outcome::NotOfferedByPeer, _) => "; lower -q, or leave out -r",
        _ => "",
    };
    clause(conclusion.outcome) + remedy
}

/// The same for a message that the client would not accept.
pub fn of_refusal(error: Error) -> String {
    match error {
        Error::NotOfferedByPeer => {
            clause(Outcome::NotOfferedByPeer) + "; lower -q, or leave out -r"
        }
        Error::TooLarge => "its topic and properties are too large; shorten them".to_owned(),
        _ => clause(error),
    }
}
