//! The calls that the simulated program makes, and its record of them.

use std::cell::RefCell;
use std::rc::Rc;

use fastrand::Rng;

use crate::rig::*;

pub const TOPICS: [&str; 4] = ["a", "tank/level", "tank/flow", "plant/line/7/pump/speed"];

/// What the program has published. A payload starts with its place here.
#[derive(Debug)]
pub struct Accepted {
    pub topic: &'static str,
    pub payload: Vec<u8>,
    pub qos: QoS,
    pub ticket: Option<Ticket>,
}

pub type Journal = Rc<RefCell<Vec<Accepted>>>;

pub fn serial(payload: &[u8]) -> usize {
    u16::from_be_bytes([payload[0], payload[1]]).into()
}

pub fn numbered(serial: usize, padding: usize) -> Vec<u8> {
    [(serial as u16).to_be_bytes().to_vec(), pattern(0..padding)].concat()
}

pub fn publish(handle: &mut Handle<'_>, rng: &mut Rng, journal: &mut Vec<Accepted>) {
    let (topic, qos) = (TOPICS[rng.usize(..4)], EACH_QOS[rng.usize(..3)]);
    let longest = if rng.u8(..5) == 0 { 400 } else { 20 };
    let payload = numbered(journal.len(), rng.usize(..longest));
    let message = Publication { retain: rng.bool(), ..Publication::new(topic, &payload, qos) };
    let streamed = Publication { payload: Payload::Streamed(payload.len() as u32), ..message };
    let result = match rng.u8(..6) {
        0 => handle.publish(message).map(Some),
        1 => handle.publish_latest(message).map(Some),
        2 => handle.publish_untracked(message, Supersede::WhereSafe).map(|()| None),
        3 => handle.publish(streamed).map(Some),
        _ => handle.publish_series(message).map(Some),
    };
    match result {
        Ok(ticket) => journal.push(Accepted { topic, payload, qos, ticket }),
        Err(error) => assert!(matches!(error, Error::QueueFull | Error::TooLarge)),
    }
}
