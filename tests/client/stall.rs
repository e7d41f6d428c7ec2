//! The plant's stall: a broker that answers every ping, and acknowledges nothing.

use crate::rig::*;

fn silent(setup: Setup<'_>) -> Rig {
    let mut rig = setup.connected();
    rig.broker().fall_silent();
    rig
}

#[test]
fn an_overdue_acknowledgement_concludes_once_and_nothing_is_resent() {
    for setup in Setup::each().into_iter().flat_map(|setup| [setup, setup.persistent()]) {
        for qos in [AtLeastOnce, ExactlyOnce] {
            let mut rig = silent(setup);
            let ticket = rig.send("tank/level", "71", qos);
            rig.advance_seconds(600);
            let timeout = Told::Concluded(ticket, Outcome::AckTimeout, ReasonCode::SUCCESS);
            assert_eq!(rig.told, [(60_000, timeout)]);
            assert_eq!(rig.broker().publishes().len(), 1);
        }
    }
}

#[test]
fn the_status_shows_the_stall_and_publishing_recovers_unaided() {
    for mut setup in Setup::each() {
        setup.config.broker_limits.in_flight = 6;
        let mut rig = setup.connected();
        rig.broker().script(|each| match each.packet {
            Sent::Publish(_) if each.link == 1 => Reply::Nothing,
            _ => Reply::Usual,
        });
        for count in 1..=10 {
            rig.send("tank/level", "71", AtLeastOnce);
            rig.advance_seconds(5);
            assert_eq!(
                (rig.status().pending, rig.status().oldest_pending_ms),
                (count, count * 5000)
            );
        }
        assert_eq!(rig.broker().publishes().len(), 6);
        rig.advance_seconds(60);
        let status = rig.status();
        assert_eq!((status.ack_timeouts, status.fault), (3, Fault::AckTimeout));
        assert_eq!((status.pending, status.oldest_pending_ms, status.published), (0, 0, 4));
        assert_eq!((status.connected, rig.conclusions().len()), (true, 10));
    }
}

#[test]
fn a_timed_out_message_keeps_its_quota_until_a_late_acknowledgement() {
    let mut rig = silent(Setup::v5().stating(PropertyId::ReceiveMaximum, 4));
    rig.send("a", "late", AtLeastOnce);
    rig.advance_seconds(61);
    (0..4).for_each(|_| _ = rig.send("a", "next", AtLeastOnce));
    rig.settle();
    let sent = rig.broker().publishes();
    assert_eq!(sent.len(), 4);
    assert!(sent[1..].iter().all(|letter| letter.id != sent[0].id));

    rig.hear(&ack(PUBACK, sent[0].id));
    assert_eq!(rig.broker().publishes().len(), 5);
    assert_eq!((rig.outcomes(), rig.faults()), (vec![Outcome::AckTimeout], vec![]));
}

#[test]
fn a_late_pubrec_is_released_without_a_second_conclusion() {
    for setup in Setup::each() {
        let mut rig = silent(setup);
        rig.send("a", "late", ExactlyOnce);
        rig.advance_seconds(61);
        let id = rig.broker().publishes()[0].id;
        rig.broker().behave();
        rig.hear(&ack(PUBREC, id));
        assert_eq!(rig.broker().acks(), [(PUBREL, id)]);
        assert_eq!((rig.outcomes(), rig.faults()), (vec![Outcome::AckTimeout], vec![]));
    }
}

#[test]
fn a_resumed_session_releases_only_the_qos_2_identifiers_in_quarantine() {
    for setup in Setup::each().map(Setup::persistent) {
        let mut rig = silent(setup);
        rig.send("a", "1", AtLeastOnce);
        rig.send("a", "2", ExactlyOnce);
        rig.advance_seconds(61);
        rig.broker().behave();
        rig.cut_and_reconnect();
        let sent = rig.broker().publishes();
        assert_eq!((sent.len(), rig.broker().acks()), (2, vec![(PUBREL, sent[1].id)]));
        assert_eq!(rig.outcomes(), [Outcome::AckTimeout; 2]);
    }
}

#[test]
fn a_deadline_of_zero_waits_for_ever_and_a_dropped_link_still_concludes() {
    for mut setup in Setup::each() {
        setup.config.timing.ack_timeout_ms = 0;
        let mut rig = silent(setup);
        rig.send("tank/level", "71", AtLeastOnce);
        rig.advance_seconds(5 * 3600);
        assert_eq!((rig.events(), rig.status().oldest_pending_ms), (vec![], 5 * 3_600_000));
        rig.cut_link();
        assert_eq!(rig.outcomes(), [Outcome::LinkLost]);
    }
}

#[test]
fn qos_0_is_never_caught_by_the_deadline() {
    for mut setup in Setup::each() {
        setup.config.broker_limits.in_flight = 1;
        let mut rig = silent(setup);
        let tickets = [AtLeastOnce, AtLeastOnce, AtMostOnce].map(|qos| rig.send("a", "1", qos));
        rig.advance_seconds(600);
        assert!(rig.conclusions().contains(&(tickets[2], Outcome::Sent)));
        assert_eq!(rig.status().ack_timeouts, 2);
    }
}

#[test]
fn a_link_that_died_unnoticed_costs_a_persistent_session_nothing() {
    for setup in Setup::each().map(Setup::persistent) {
        let mut rig = setup.connected();
        rig.broker().script(|each| if each.link == 1 { Reply::Nothing } else { Reply::Usual });
        rig.send("tank/level", "71", AtLeastOnce);
        rig.advance_seconds(200);
        assert_eq!(rig.faults(), [Fault::KeepAliveTimeout]);
        assert_eq!(rig.outcomes(), [Outcome::Acknowledged]);
    }
}

#[test]
fn an_unanswered_subscription_is_asked_for_again_on_a_new_link() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.broker().script(|each| match each.packet {
            Sent::Subscribe { .. } if each.link == 1 => Reply::Nothing,
            _ => Reply::Usual,
        });
        let id = rig.subscribe("cmd/#", AtLeastOnce).unwrap();
        rig.advance_seconds(70);
        assert_eq!(rig.endings(), [(60_000, Fault::AckTimeout)]);
        assert_eq!(rig.standing(id), SubscriptionStatus::Granted);
    }
}
