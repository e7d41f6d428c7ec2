//! Hands the input to the client as fast as its queue takes it, and follows each message to its end.
//!
//! A QoS 1 message whose fate is unknown is sent again, since that QoS allows a double. At QoS 0
//! and 2 it must not be, and so it is reported.

use std::collections::VecDeque;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::rc::Rc;

use rungmq::{Conclusion, Error, Handle, Outcome, Payload, Publication, QoS, Ticket};

use super::failures::{self, Failures};
use super::input::{Input, Part, Stored};
use crate::report::say;

/// A message is given up when it has been the first to be lost this often. Its last try is made
/// alone, so that it is not blamed for another that makes the broker close the link.
const MOST_LOSSES: u8 = 3;

/// Each streamed payload holds a file open.
const MOST_STORED: usize = 16;

struct Message {
    /// Its place in the input, from 1.
    number: u64,
    body: Body,
    losses: u8,
}

enum Body {
    Slice(Rc<Vec<u8>>, Range<usize>),
    Stored(Stored),
}

impl Message {
    fn payload(&self) -> Payload<'_> {
        match &self.body {
            Body::Slice(block, range) => Payload::Bytes(&block[range.clone()]),
            Body::Stored(stored) => Payload::Streamed(stored.len),
        }
    }

    fn goes_alone(&self) -> bool {
        self.losses == MOST_LOSSES - 1
    }
}

pub struct Series<'a> {
    /// What every message has in common.
    pattern: Publication<'a>,
    /// Gone once it has ended.
    input: Option<Input>,
    is_input_whole: bool,
    read: u64,
    waiting: VecDeque<Message>,
    accepted: VecDeque<(Ticket, Message)>,
    /// These go back to the front once nothing is left with the client.
    recalled: Vec<Message>,
    failures: Failures,
    /// QoS 0 messages have gone out on the present link.
    has_unproven: bool,
    has_warned_of_encoding: bool,
    piece: Vec<u8>,
}

impl<'a> Series<'a> {
    pub fn new(pattern: Publication<'a>, input: Input, failures: Failures) -> Self {
        Self {
            pattern,
            input: Some(input),
            is_input_whole: false,
            read: 0,
            waiting: VecDeque::new(),
            accepted: VecDeque::new(),
            recalled: Vec::new(),
            failures,
            has_unproven: false,
            has_warned_of_encoding: false,
            piece: Vec::new(),
        }
    }

    /// Publishes what the client has room for, and says whether anything moved.
    pub fn feed(&mut self, client: &mut Handle<'_>) -> bool {
        if self.accepted.is_empty() {
            self.recalled.sort_by_key(|message| message.number);
            self.recalled.drain(..).rev().for_each(|message| self.waiting.push_front(message));
        }
        let mut has_moved = self.waiting.is_empty() && self.take_input();
        while client.is_connected() && self.publish_next(client) {
            has_moved = true;
        }
        if !has_moved && self.accepted.is_empty() {
            self.failures.flush();
        }
        has_moved
    }

    fn take_input(&mut self) -> bool {
        let Some(part) = self.input.as_ref().and_then(Input::take) else { return false };
        match part {
            Part::Lines(block) => {
                let (block, mut start) = (Rc::new(block), 0);
                for line in block.split(|&byte| byte == b'\n') {
                    self.push(Body::Slice(block.clone(), start..start + line.len()));
                    start += line.len() + 1;
                    self.check_encoding(line);
                }
            }
            Part::Bytes(bytes) => {
                let range = 0..bytes.len();
                self.push(Body::Slice(Rc::new(bytes), range));
            }
            Part::Stored(stored) => self.push(Body::Stored(stored)),
            Part::TooLarge => {
                self.read += 1;
                self.failures.add(self.read, failures::TOO_LARGE);
            }
            Part::End(result) => {
                self.input = None;
                self.is_input_whole =
                    result.inspect_err(|error| say(format_args!("{error:#}"))).is_ok();
            }
        }
        true
    }

    fn push(&mut self, body: Body) {
        self.read += 1;
        self.waiting.push_back(Message { number: self.read, body, losses: 0 });
    }

    /// Lines go byte for byte, as mosquitto_pub sends them, but a stray byte should be no riddle.
    fn check_encoding(&mut self, line: &[u8]) {
        let (stray, remedy) = match line {
            _ if self.has_warned_of_encoding => return,
            [0xEF, 0xBB, 0xBF, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] if self.read == 1 => {
                ("starts with a byte order mark", "save the input as UTF-8 without one")
            }
            [.., b'\r'] => ("ends in a carriage return", "remove those with tr -d '\\r'"),
            _ => return,
        };
        say(format_args!("line {} {stray}, which is sent as part of it; {remedy}", self.read));
        self.has_warned_of_encoding = true;
    }

    fn publish_next(&mut self, client: &mut Handle<'_>) -> bool {
        let Some(message) = self.waiting.front().filter(|next| self.may_go(next)) else {
            return false;
        };
        let result =
            client.publish_series(Publication { payload: message.payload(), ..self.pattern });
        let Some(message) = self.waiting.pop_front_if(|_| result != Err(Error::QueueFull)) else {
            return false;
        };
        match result {
            Ok(ticket) => self.accepted.push_back((ticket, message)),
            Err(error) => self.failures.add(message.number, &failures::of_refusal(error)),
        }
        true
    }

    fn may_go(&self, next: &Message) -> bool {
        let Some((_, oldest)) = self.accepted.front() else { return self.recalled.is_empty() };
        let is_short_of_files =
            matches!(next.body, Body::Stored(_)) && self.accepted.len() >= MOST_STORED;
        self.recalled.is_empty() && !oldest.goes_alone() && !next.goes_alone() && !is_short_of_files
    }

    fn take(&mut self, ticket: Ticket) -> Option<Message> {
        let place = self.accepted.iter().position(|(held, _)| *held == ticket)?;
        self.accepted.remove(place).map(|(_, message)| message)
    }

    pub fn conclude(&mut self, conclusion: &Conclusion<'_>, client: &mut Handle<'_>) {
        let Some(mut message) = self.take(conclusion.ticket) else { return };
        let qos = self.pattern.qos;
        match conclusion.outcome {
            Outcome::Acknowledged => return,
            Outcome::Sent => return self.has_unproven = true,
            Outcome::LinkLost | Outcome::SessionLost | Outcome::AckTimeout | Outcome::Cancelled
                if qos == QoS::AtLeastOnce =>
            {
                let is_first = self.recalled.is_empty();
                message.losses += u8::from(is_first);
                if message.losses < MOST_LOSSES {
                    if is_first {
                        // Those behind it come back too, so that none overtakes it.
                        client.cancel_all();
                    }
                    return self.recalled.push(message);
                }
            }
            _ => {}
        }
        self.failures.add(message.number, &failures::of_conclusion(conclusion, qos));
    }

    /// Answers the client's call for the next piece of a streamed payload.
    pub fn supply(&mut self, ticket: Ticket, offset: u32, len: usize, client: &mut Handle<'_>) {
        let Some((_, Message { body: Body::Stored(stored), number, .. })) =
            self.accepted.iter().find(|(held, _)| *held == ticket)
        else {
            return;
        };
        self.piece.resize(len, 0);
        match stored.file.read_exact_at(&mut self.piece, stored.start + u64::from(offset)) {
            Ok(()) => client.supply(&self.piece).expect("the client asked for these bytes"),
            Err(error) => {
                let cause = format!("its file shrank or became unreadable on the way ({error})");
                self.failures.add(*number, &cause);
                self.take(ticket);
                client.cancel(ticket).expect("a publish is pending while it wants its payload");
            }
        }
    }

    /// Nothing tells how much of what a link took had reached the broker when it failed.
    pub fn note_lost_link(&mut self) {
        if std::mem::take(&mut self.has_unproven) {
            say("the last messages on that link may be lost, as QoS 0 allows; -q 1 prevents that");
        }
    }

    /// Whether the input has ended, and every message has concluded.
    pub fn is_over(&self) -> bool {
        self.input.is_none()
            && self.waiting.is_empty()
            && self.accepted.is_empty()
            && self.recalled.is_empty()
    }

    /// Reports whatever has not concluded, and says whether the whole input went well.
    pub fn close(mut self) -> bool {
        let mut unconfirmed = self.recalled;
        unconfirmed.extend(self.accepted.into_iter().map(|(_, message)| message));
        unconfirmed.extend(self.waiting);
        unconfirmed.sort_by_key(|message| message.number);
        for message in unconfirmed {
            self.failures.add(message.number, "it was still unconfirmed when the command stopped");
        }
        self.failures.close(self.read) && self.is_input_whole
    }
}
