//! What must hold once a run has drained.

use std::collections::BTreeMap;

use super::World;
use super::program::serial;
use crate::rig::*;

impl World {
    pub fn check_outbound(&mut self) {
        let (journal, routed) = (self.journal.borrow(), &self.exchanges.borrow().routed);
        let conclusions = self.rig.conclusions();
        let outcomes = BTreeMap::from_iter(conclusions.iter().copied());
        assert!(outcomes.keys().copied().eq(journal.iter().filter_map(|it| it.ticket)));
        assert_eq!(outcomes.len(), conclusions.len(), "a ticket concluded twice");

        let (mut copies, mut newest) = (vec![0; journal.len()], BTreeMap::new());
        for letter in routed {
            let serial = serial(&letter.payload);
            let accepted = &journal[serial];
            assert_eq!((&letter.payload, letter.qos), (&accepted.payload, accepted.qos));
            copies[serial] += 1;
            if copies[serial] == 1 {
                assert!(newest.insert(accepted.topic, serial) < Some(serial), "{serial} is late");
            } else {
                let may_repeat = letter.qos == AtLeastOnce || self.loses_sessions;
                assert!(letter.dup && may_repeat, "{serial} was doubled");
            }
        }
        for (accepted, copies) in journal.iter().zip(copies) {
            match accepted.ticket.map(|ticket| outcomes[&ticket]) {
                Some(Outcome::Acknowledged) => assert!(copies > 0, "{accepted:?}"),
                Some(Outcome::LinkLost) => {
                    assert!(!self.is_persistent || accepted.qos == AtMostOnce)
                }
                Some(Outcome::SessionLost) => assert!(self.is_persistent && self.loses_sessions),
                Some(Outcome::Superseded) => assert_eq!(copies, 0),
                _ => {}
            }
        }
        for letter in &self.rig.broker().delivered {
            assert_eq!(letter.topic, journal[serial(&letter.payload)].topic);
        }
        let status = self.rig.status();
        let concluded = status.published + status.publish_failures + status.superseded;
        assert_eq!((concluded as usize, status.protocol_errors), (journal.len(), 0));
    }

    pub fn check_inbound(&mut self) {
        let (mut whole, mut parts) = (vec![], vec![]);
        for told in self.rig.events() {
            match told {
                Told::Message(letter) => whole.push(letter.payload),
                Told::Chunk { part, offset, total } => {
                    assert!(offset == 0 || offset as usize == parts.len());
                    parts.truncate(offset as usize);
                    parts.extend(part.payload);
                    whole.extend((parts.len() == total as usize).then(|| parts.clone()));
                }
                _ => {}
            }
        }
        assert!(whole.iter().map(|it| serial(it)).is_sorted_by(|a, b| a < b));
        assert!(whole.iter().all(|it| *it == self.inbound[serial(it)].1.payload));
        let acks = self.rig.broker().acks();
        for (_, id) in acks.iter().filter(|(first, _)| [PUBACK, PUBREC].contains(first)) {
            assert!(whole.iter().any(|it| serial(it) + 1 == usize::from(*id)), "{id} was lost");
        }
    }

    pub fn check_subscriptions(&mut self) {
        let at_broker = self.rig.broker().filters.clone();
        // The faults can make an innocent filter, or its withdrawal, look guilty.
        let is_blame =
            |told: &Told| matches!(told, Told::Subscription(_, SubscriptionStatus::ClosesLink));
        if !self.rig.events().iter().any(is_blame) {
            assert!(at_broker.iter().eq(self.wanted.keys()), "{at_broker:?} {:?}", self.wanted);
            assert!(
                self.wanted
                    .values()
                    .all(|&id| self.rig.standing(id) == SubscriptionStatus::Granted)
            );
        }
    }
}
