//! The tables of Packet Identifiers, against sets.

use std::collections::BTreeSet;

use fastrand::Rng;
use rungmq::engine::{Awaiting, ReceivedIds, Slot, Window};
use rungmq::protocol::PacketId;

use crate::block;

#[test]
fn a_window_gives_an_unused_identifier_whenever_it_has_room() {
    for size in [1, 2, 3, 8, 20] {
        let mut rng = Rng::with_seed(size.into());
        let mut window = Window::default();
        window.carve(&mut block(Window::size(size)), size).unwrap();
        let mut live = BTreeSet::new();
        for _ in 0..100_000 {
            if rng.u8(..3) > 0 {
                let id =
                    window.next_id().inspect(|&id| window.begin(id, Slot(1), Awaiting::PubAck));
                assert_eq!(id.is_some(), live.len() < window.capacity().into());
                assert!(id.is_none_or(|id| id.get() <= Window::LAST_ID && live.insert(id)));
            } else if let Some(&id) = rng.choice(&live) {
                window.get(id).unwrap().end();
                assert!(live.remove(&id) && window.get(id).is_none());
            }
        }
    }
}

fn received_ids(count: u16) -> ReceivedIds<'static> {
    let mut table = ReceivedIds::default();
    table.carve(&mut block(ReceivedIds::size(count)), count).unwrap();
    table
}

#[test]
fn received_identifiers_can_be_released_in_any_order() {
    let mut rng = Rng::with_seed(1);
    let mut table = received_ids(9);
    let mut live = BTreeSet::new();
    for _ in 0..10_000 {
        let id = PacketId::new(rng.u16(1..10)).unwrap();
        assert_eq!(table.contains(id), live.contains(&id));
        if live.remove(&id) || rng.u8(..4) == 0 {
            table.remove(id);
        } else {
            assert!(table.insert(id) && live.insert(id));
        }
        assert_eq!(table.is_empty(), live.is_empty());
    }
}

#[test]
fn consecutive_received_identifiers_share_an_entry() {
    let id = |number| PacketId::new(number).unwrap();
    let mut table = received_ids(2);
    assert!((60_000..=u16::MAX).chain(1..=500).all(|number| table.insert(id(number))));
    assert!(!table.insert(id(502)));
    assert!(!table.contains(id(501)) && !table.contains(id(59_999)));
    for number in (60_000..=u16::MAX).chain(1..=500) {
        assert!(table.contains(id(number)));
        table.remove(id(number));
        assert!(!table.contains(id(number)));
    }
    assert!(table.is_empty());
}
