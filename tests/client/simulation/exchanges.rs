//! A broker that acknowledges late and in any order, and watches identifiers and quota.

use std::collections::{BTreeMap, BTreeSet};

use super::program::serial;
use crate::rig::*;

/// The broker's view of the client's open exchanges.
#[derive(Default)]
pub struct Exchanges {
    /// The message that each identifier carries, until its last acknowledgement is sent.
    open: BTreeMap<u16, usize>,
    /// The identifiers that hold quota on this link.
    holding: BTreeSet<u16>,
    /// Acknowledgements that have not been sent yet.
    pub owed: Vec<(u8, u16)>,
    /// The QoS 2 messages taken, by identifier, until their release.
    taken: BTreeSet<u16>,
    pub routed: Vec<Letter>,
    receive_maximum: usize,
}

impl Exchanges {
    pub fn new(receive_maximum: usize) -> Self {
        Self { receive_maximum, ..Self::default() }
    }

    /// Ends the session.
    pub fn forget(&mut self) {
        self.taken.clear();
    }

    pub fn take(&mut self, packet: &Sent) -> Reply {
        match *packet {
            Sent::Connect(..) => {
                self.holding.clear();
                self.owed.clear();
                // A QoS 1 identifier means nothing to a later connection.
                self.open.retain(|id, _| self.taken.contains(id));
            }
            Sent::Publish(ref letter) if letter.qos != AtMostOnce => {
                let (id, serial) = (letter.id, serial(&letter.payload));
                assert_eq!(*self.open.entry(id).or_insert(serial), serial, "{id} is live");
                assert!(self.holding.insert(id), "{id} was sent twice on one link");
                assert!(self.holding.len() <= self.receive_maximum);
                if letter.qos == AtLeastOnce || self.taken.insert(id) {
                    self.routed.push(letter.clone());
                }
                self.owed.push((if letter.qos == AtLeastOnce { PUBACK } else { PUBREC }, id));
                return Reply::Quietly;
            }
            Sent::Publish(ref letter) => self.routed.push(letter.clone()),
            Sent::Ack(PUBREL, id) => {
                self.taken.remove(&id);
                self.open.remove(&id);
                self.owed.push((PUBCOMP, id));
                return Reply::Quietly;
            }
            _ => {}
        }
        Reply::Usual
    }

    pub fn pay(&mut self, place: usize) -> Vec<u8> {
        let (first, id) = self.owed.remove(place);
        if first != PUBREC {
            self.open.remove(&id);
            self.holding.remove(&id);
        }
        ack(first, id)
    }
}
