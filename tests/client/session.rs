//! What a dropped link does to messages, and what a session keeps.

use crate::rig::*;

/// Drops the link on a QoS 1 message, two QoS 2 messages of which the second has had its PUBREC,
/// and one that waits for quota. Returns those that were sent.
fn interrupted(mut setup: Setup<'_>) -> (Rig, Vec<Letter>) {
    setup.config.broker_limits.in_flight = 3;
    let mut rig = setup.connected();
    rig.broker().fall_silent();
    for (text, qos) in
        [("1", AtLeastOnce), ("2", ExactlyOnce), ("3", ExactlyOnce), ("4", AtLeastOnce)]
    {
        rig.send("a", text, qos);
    }
    rig.settle();
    let sent = rig.broker().publishes();
    rig.hear(&ack(PUBREC, sent[2].id));
    rig.cut_link();
    rig.broker().behave();
    rig.broker().arrivals.clear();
    (rig, sent)
}

#[test]
fn in_a_clean_session_what_was_sent_is_lost_and_the_rest_waits() {
    for setup in Setup::each() {
        let (mut rig, _) = interrupted(setup);
        assert_eq!((rig.outcomes(), rig.status().pending), (vec![Outcome::LinkLost; 3], 1));
        rig.go_online();
        assert_eq!(rig.broker().delivered_texts(), ["4"]);
    }
}

#[test]
fn a_persistent_session_replays_in_order_however_long_the_outage() {
    for setup in Setup::each().map(Setup::persistent) {
        let (mut rig, sent) = interrupted(setup);
        rig.broker().opening = Err(link::LinkError::Unreachable);
        rig.advance_seconds(3 * 86_400);
        assert_eq!((rig.outcomes(), rig.status().pending), (vec![], 4));
        rig.broker().opening = Ok(link::Stage::Open);
        rig.go_online();
        let again = |place: usize| Sent::Publish(Letter { dup: true, ..sent[place].clone() });
        assert_eq!(
            rig.broker().packets()[1..4],
            [again(0), again(1), Sent::Ack(PUBREL, sent[2].id)]
        );
        assert_eq!(rig.outcomes(), [Outcome::Acknowledged; 4]);
    }
}

#[test]
fn a_lost_session_concludes_what_was_sent_and_resends_none_of_it() {
    for setup in Setup::each().map(Setup::persistent) {
        let (mut rig, _) = interrupted(setup);
        rig.broker().has_session = false;
        rig.go_online();
        assert_eq!(rig.outcomes()[..3], [Outcome::SessionLost; 3]);
        assert_eq!(
            (rig.broker().delivered_texts(), rig.broker().acks()),
            (vec!["4".into()], vec![])
        );
    }
}

#[test]
fn a_replay_keeps_to_the_new_receive_maximum() {
    let (mut rig, _) = interrupted(Setup::v5().persistent());
    rig.broker().stated = number(PropertyId::ReceiveMaximum, 1);
    rig.broker().fall_silent();
    rig.go_online();
    assert_eq!(rig.broker().publishes().len(), 1);
}

#[test]
fn a_replay_that_the_new_connection_cannot_carry_concludes_by_name() {
    let (mut rig, sent) = interrupted(Setup::v5().persistent());
    rig.broker().stated = number(PropertyId::MaximumQos, 1);
    rig.go_online();
    assert!(rig.outcomes().contains(&Outcome::NotOfferedByPeer));
    assert_eq!(
        (rig.status().published, rig.broker().delivered_texts()),
        (3, vec!["1".into(), "4".into()])
    );
    assert!(rig.broker().acks().contains(&(PUBREL, sent[1].id)));
}

#[test]
fn a_broker_that_grants_no_session_expiry_makes_the_session_clean() {
    let (rig, _) =
        interrupted(Setup::v5().persistent().stating(PropertyId::SessionExpiryInterval, 0));
    assert_eq!(rig.outcomes(), [Outcome::LinkLost; 3]);
}

#[test]
fn clean_start_applies_to_the_first_connection_and_the_assigned_name_is_kept() {
    let mut setup = Setup::v5();
    (setup.config.client_id, setup.config.session_expiry_s) = ("", Some(300));
    setup.stated = list(&[Entry::bytes(PropertyId::AssignedClientIdentifier, b"auto-7")]);
    let mut rig = setup.connected();
    rig.cut_and_reconnect();
    let asked = rig.broker().connects().into_iter().map(|it| {
        let expiry = it.properties.find(PropertyId::SessionExpiryInterval).unwrap().number;
        (it.client_id.as_str(), it.clean_start, expiry)
    });
    assert!(asked.eq([("", true, 300), ("auto-7", false, 300)]));
}

#[test]
fn a_received_qos_2_message_is_not_doubled_by_a_resumed_session() {
    for setup in Setup::each().map(Setup::persistent) {
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        let letter = Letter::new("valve", "open", ExactlyOnce, 5);
        rig.receive(&letter);
        rig.cut_and_reconnect();
        rig.receive(&Letter { dup: true, ..letter });
        rig.hear(&ack(PUBREL, 5));
        assert_eq!(rig.broker().acks(), [(PUBREC, 5), (PUBREC, 5), (PUBCOMP, 5)]);
        rig.receive(&Letter::new("valve", "shut", ExactlyOnce, 5));
        rig.broker().has_session = false;
        rig.cut_and_reconnect();
        rig.receive(&Letter::new("valve", "half", ExactlyOnce, 5));
        assert_eq!(rig.message_texts(), ["open", "shut", "half"]);
    }
}

#[test]
fn qos_2_messages_past_what_a_session_can_remember_are_left_for_the_next_connection() {
    for mut setup in Setup::each().map(Setup::persistent) {
        setup.limits.inbound_qos2 = 2;
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        [1, 3, 5].into_iter().for_each(|id| rig.receive(&Letter::new("a", "1", ExactlyOnce, id)));
        rig.hear(&ack(PUBREL, 1));
        // There is room again, but this one must not overtake the third.
        rig.receive(&Letter::new("a", "1", ExactlyOnce, 7));
        assert_eq!((rig.messages().len(), rig.broker().acks().len()), (2, 3));
        assert!(rig.status().connected);
        rig.hear(&ack(PUBREL, 3));
        assert_eq!((rig.status().connected, rig.status().reason_code), (false, 0x93));
    }
}

#[test]
fn a_refusal_with_a_code_meant_for_other_packets_concludes_only_its_message() {
    let mut rig = Setup::v5().connected();
    rig.broker().fall_silent();
    rig.send("a", "large", AtLeastOnce);
    rig.poll();
    let id = rig.broker().publishes()[0].id;
    rig.hear(&ack_with(PUBACK, id, ReasonCode::PACKET_TOO_LARGE));
    assert_eq!(rig.outcomes(), [Outcome::Refused]);
    assert_eq!((rig.status().connected, rig.status().last_failure_reason), (true, 0x95));
}

#[test]
fn a_message_that_only_reached_the_send_buffer_waits_for_the_next_connection() {
    for setup in Setup::each().into_iter().chain(Setup::each().map(Setup::persistent)) {
        let mut rig = setup.connected();
        rig.broker().close_link();
        let ticket = rig.send("valve", "open", ExactlyOnce);
        rig.advance_seconds(5);
        assert_eq!(rig.conclusions(), [(ticket, Outcome::Acknowledged)]);
        assert!(!rig.broker().publishes()[0].dup);
    }
}

#[test]
fn a_lost_connack_that_hides_a_new_session_swallows_no_qos_2_message() {
    let mut rig = Setup::v5().persistent().connected();
    rig.broker().ignore(|packet| matches!(packet, Sent::Ack(PUBREC, _)));
    rig.receive(&Letter::new("a", "old", ExactlyOnce, 1));
    rig.broker().has_session = false;
    rig.broker().script(|_| Reply::Quietly);
    rig.cut_link();
    rig.advance_until(|status| status.fault == Fault::ConnAckTimeout);
    rig.broker().behave();
    rig.go_online();
    assert!(rig.status().session_present);
    rig.receive(&Letter::new("a", "new", ExactlyOnce, 1));
    assert_eq!(rig.message_texts(), ["old", "new"]);
}

#[test]
fn identifiers_that_a_broker_neither_repeats_nor_releases_give_way_to_its_new_messages() {
    for (mut setup, is_repeated) in Setup::each().into_iter().zip([false, true]) {
        setup.limits.inbound_qos2 = 1;
        let mut rig = setup.persistent().connected();
        let [old, new] = [("old", 1), ("new", 7)]
            .map(|(text, id)| Letter { dup: true, ..Letter::new("a", text, ExactlyOnce, id) });
        rig.broker().ignore(|packet| matches!(packet, Sent::Ack(PUBREC, _)));
        rig.receive(&old);
        rig.cut_link();
        for _ in 0..2 {
            rig.go_online();
            if is_repeated {
                rig.receive(&old);
            }
            rig.receive(&new);
            rig.advance_seconds(60);
        }
        // One that is repeated is alive, however long its PUBREL takes.
        assert_eq!(rig.message_texts(), ["old", "new"][..if is_repeated { 1 } else { 2 }]);
    }
}

#[test]
fn stored_identifiers_are_used_only_once_a_live_link_has_carried_their_release() {
    let mut setup = Setup::v311().persistent();
    setup.limits.queue_slots = 4;
    let mut rig = setup.idle();
    rig.release_stored_ids().unwrap();
    rig.broker().has_session = true;
    rig.broker().ignore(|packet| !matches!(packet, Sent::Connect(..)));
    rig.send("a", "1", ExactlyOnce);
    rig.go_online();
    rig.advance_seconds(100);
    let releases = [1, 2, 3].map(|id| (PUBREL, id));
    assert_eq!((rig.broker().acks(), rig.broker().publishes()), (releases.into(), vec![]));

    rig.broker().behave();
    rig.advance_seconds(20);
    assert_eq!(rig.broker().acks()[3..6], releases);
    assert_eq!(rig.outcomes(), [Outcome::Acknowledged]);
    assert_eq!(rig.release_stored_ids(), Err(Error::NotNow));
}

#[test]
fn an_identifier_is_not_used_again_while_the_answer_to_its_release_is_unread() {
    let mut setup = Setup::v311().persistent();
    (setup.limits.queue_slots, setup.config.budget.packets) = (8, 1);
    setup.config.keep_alive_s = 0;
    let mut rig = setup.idle();
    rig.release_stored_ids().unwrap();
    rig.broker().has_session = true;
    rig.broker().ignore(|packet| matches!(packet, Sent::Ack(PUBREL, _)));
    (0..7).for_each(|_| _ = rig.send("a", "1", AtLeastOnce));
    rig.go_online();
    rig.sleep(61_000);
    (1..=7).for_each(|id| rig.broker().send(&ack(PUBCOMP, id)));
    rig.settle();
    assert_eq!((rig.faults(), rig.outcomes()), (vec![], vec![Outcome::Acknowledged; 7]));
}
