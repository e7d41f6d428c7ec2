//! Messages that the program takes back.

use fastrand::Rng;

use crate::rig::*;

#[test]
fn only_unsent_messages_that_are_chosen_are_cancelled() {
    let mut rig = Setup::v5().stating(PropertyId::ReceiveMaximum, 1).connected();
    rig.broker().fall_silent();
    let tickets = ["sent", "chosen", "spared"].map(|text| rig.send("a", text, AtLeastOnce));
    rig.settle();
    rig.cancel_unsent(|ticket| ticket != tickets[2]);
    rig.settle();
    assert_eq!(rig.conclusions(), [(tickets[1], Outcome::Cancelled)]);
}

#[test]
fn a_ticket_is_found_exactly_while_it_is_pending_however_the_queue_has_changed() {
    let mut verdicts = [0; 2];
    for seed in 0..40 {
        let (mut rng, mut setup) = (Rng::with_seed(seed), Setup::v5());
        (setup.limits.queue_slots, setup.config.broker_limits.in_flight) = (rng.u16(1..40), 2);
        let (mut rig, mut tickets) = (setup.connected(), vec![]);
        for _ in 0..1000 {
            let topic = rng.u8(..20).to_string();
            let message = Publication::new(&topic, "1", EACH_QOS[rng.usize(..3)]);
            match rng.u8(..12) {
                0..3 => tickets.extend(rig.publish_series(message)),
                3..6 => tickets.extend(rig.publish_latest(message)),
                6 => _ = rig.publish_untracked(message, Supersede::Always),
                7 => _ = rig.poll(),
                _ if let Some(&ticket) = tickets.iter().rev().nth(rng.usize(..30)) => {
                    let is_pending =
                        |rig: &Rig| rig.unconfirmed().any(|it| it.ticket == Some(ticket));
                    let was_pending = is_pending(&rig);
                    assert_eq!(rig.cancel(ticket).is_ok(), was_pending, "seed {seed}");
                    assert!(!is_pending(&rig), "seed {seed}");
                    verdicts[usize::from(was_pending)] += 1;
                }
                _ => {}
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 1000), "too one-sided: {verdicts:?}");
}

#[test]
fn a_message_is_found_after_its_release_has_overtaken_older_replays() {
    let mut rig = Setup::v5().persistent().connected();
    rig.broker().fall_silent();
    let [first, ..] = [(); 3].map(|()| rig.send("a", "old", AtLeastOnce));
    rig.settle();
    rig.cancel(first).unwrap();
    let released = rig.send("a", "new", ExactlyOnce);
    rig.settle();
    let id = rig.broker().publishes()[3].id;
    rig.hear(&ack(PUBREC, id));
    rig.broker().stated = number(PropertyId::ReceiveMaximum, 1);
    rig.cut_and_reconnect();
    assert_eq!(rig.unconfirmed().nth(1).unwrap().ticket, Some(released));
    assert_eq!(rig.cancel(released), Ok(()));
}

#[test]
fn cancelled_messages_that_are_never_acknowledged_do_not_stop_publishing() {
    for mut setup in Setup::each() {
        setup.config.broker_limits.in_flight = 4;
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        (0..4).for_each(|_| _ = rig.send("a", "old", AtLeastOnce));
        rig.settle();
        rig.cancel_all();
        rig.broker().behave();
        rig.send("a", "new", AtLeastOnce);
        rig.advance_seconds(70);
        assert_eq!(rig.endings(), [(60_000, Fault::AckTimeout)]);
        assert_eq!(rig.broker().delivered_texts(), ["new"]);
    }
}

#[test]
fn cancelled_messages_that_are_acknowledged_leave_the_link_alone() {
    for mut setup in Setup::each() {
        setup.config.broker_limits.in_flight = 2;
        let mut rig = setup.connected();
        for _ in 0..5 {
            let ticket = rig.send("a", "1", AtLeastOnce);
            rig.poll();
            rig.cancel(ticket).unwrap();
            rig.advance_seconds(50);
        }
        assert_eq!((rig.outcomes(), rig.faults()), (vec![Outcome::Cancelled; 5], vec![]));
    }
}
