//! The wait that a poll returns, and polls that come late.

use crate::rig::*;

#[test]
fn an_idle_connection_sleeps_until_its_next_ping() {
    for setup in Setup::each() {
        assert_eq!(setup.connected().settle(), Wait(45_000));
    }
}

#[test]
fn a_blocked_connect_packet_is_waited_for() {
    for setup in Setup::each() {
        let mut rig = setup.idle();
        rig.broker().write_room = 3;
        rig.connect();
        assert_eq!(rig.settle(), Wait(15_000));
    }
}

#[test]
fn a_blocked_link_without_any_deadline_is_waited_for() {
    for mut setup in Setup::each() {
        (setup.config.keep_alive_s, setup.config.timing.ack_timeout_ms) = (0, 0);
        let mut rig = setup.connected();
        rig.broker().write_room = 3;
        rig.send("tank/level", "71", AtLeastOnce);
        rig.advance_seconds(3600);
        rig.broker().write_room = usize::MAX;
        rig.settle();
        assert_eq!(rig.outcomes(), [Outcome::Acknowledged]);
    }
}

#[test]
fn pings_keep_their_time_after_a_blocked_write() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.broker().write_room = 3;
        rig.publish_untracked(Publication::new("a", "1", AtMostOnce), Supersede::Never).unwrap();
        rig.advance_seconds(1);
        rig.broker().write_room = usize::MAX;
        rig.advance_seconds(120);
        assert!(rig.broker().ping_times()[0] <= 61_000);
    }
}

#[test]
fn input_held_up_by_a_blocked_link_is_handled_once_that_clears() {
    for mut setup in Setup::each() {
        setup.limits.send_buffer = 80;
        let mut rig = setup.connected();
        rig.broker().write_room = 0;
        (1..=30).for_each(|id| rig.broker().deliver(&Letter::new("a", "1", AtLeastOnce, id)));
        rig.settle();
        assert!(rig.messages().len() < 30);
        rig.broker().write_room = usize::MAX;
        rig.settle();
        assert_eq!((rig.messages().len(), rig.broker().acks().len()), (30, 30));
    }
}

#[test]
fn without_keep_alive_a_quiet_hour_does_not_count_as_a_stall() {
    for mut setup in Setup::each() {
        setup.config.keep_alive_s = 0;
        let mut rig = setup.connected();
        rig.advance_seconds(3600);
        rig.broker().write_room = 0;
        rig.send("tank/level", "71", AtMostOnce);
        rig.advance_seconds(70);
        assert_eq!(rig.endings(), [(3_660_000, Fault::SendStalled)]);
    }
}

#[test]
fn an_unanswered_release_gives_up_its_quota_on_time() {
    for mut setup in Setup::each().map(Setup::persistent) {
        (setup.config.keep_alive_s, setup.config.broker_limits.in_flight) = (0, 1);
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        rig.send("a", "old", ExactlyOnce);
        rig.advance_until(|status| status.disconnects == 1);
        rig.send("a", "new", AtLeastOnce);
        rig.go_online();
        let resumed_at = rig.now();
        rig.advance_seconds(70);
        let arrival = rig.broker().arrivals.last().unwrap().clone();
        assert!(matches!(arrival.packet, Sent::Publish(letter) if letter.text() == "new"));
        assert_eq!(arrival.at, resumed_at + 60_000);
    }
}

#[test]
fn a_long_sleep_does_not_cancel_a_half_sent_message() {
    for mut setup in Setup::each().map(Setup::persistent) {
        setup.config.budget.bytes = 1000;
        let mut rig = setup.connected();
        rig.send("log", pattern(0..6000), AtLeastOnce);
        rig.poll();
        rig.sleep(600_000);
        rig.advance_seconds(10);
        assert_eq!(rig.outcomes(), [Outcome::Acknowledged]);
        assert_eq!(rig.broker().delivered[0].payload, pattern(0..6000));
    }
}

#[test]
fn an_acknowledgement_that_came_during_a_long_sleep_counts() {
    for mut setup in Setup::each() {
        setup.config.budget.packets = 4;
        let mut rig = setup.connected();
        (0..40).for_each(|_| rig.broker().deliver(&Letter::new("a", "1", AtMostOnce, 0)));
        rig.send("tank/level", "71", AtLeastOnce);
        rig.poll();
        rig.sleep(80_000);
        rig.settle();
        assert_eq!((rig.outcomes(), rig.faults()), (vec![Outcome::Acknowledged], vec![]));
    }
}

#[test]
fn a_link_that_gives_short_reads_is_read_dry_before_a_deadline_is_judged() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.send("tank/level", "71", AtLeastOnce);
        rig.send("tank/level", "72", AtLeastOnce);
        rig.poll();
        rig.broker().read_size = 4;
        rig.sleep(80_000);
        rig.settle();
        assert_eq!(rig.outcomes(), [Outcome::Acknowledged; 2]);
    }
}

#[test]
fn a_message_published_after_a_long_sleep_gets_its_whole_deadline() {
    for mut setup in Setup::each() {
        setup.config.keep_alive_s = 0;
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        rig.sleep(3_600_000);
        let ticket = rig.send("tank/level", "71", AtLeastOnce);
        rig.advance_seconds(100);
        let timeout = Told::Concluded(ticket, Outcome::AckTimeout, ReasonCode::SUCCESS);
        assert_eq!(rig.told, [(3_660_000, timeout)]);
    }
}

#[test]
fn a_clock_that_steps_back_a_little_times_nothing_out() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.advance_seconds(10);
        rig.send("tank/level", "71", AtLeastOnce);
        rig.poll();
        rig.broker().now -= 3;
        rig.advance_seconds(1);
        assert_eq!((rig.outcomes(), rig.faults()), (vec![Outcome::Acknowledged], vec![]));
        assert_eq!(rig.status().rtt_ms, 0);
    }
}

#[test]
fn filters_that_go_one_at_a_time_do_not_wait_for_an_alarm() {
    let mut setup = Setup::v311().persistent();
    setup.limits.send_buffer = 80;
    let mut rig = setup.connected();
    rig.broker().ignore(|packet| matches!(packet, Sent::Subscribe { .. }));
    rig.subscribe("a", AtMostOnce).unwrap();
    let second = rig.subscribe(&"b".repeat(50), AtMostOnce).unwrap();
    rig.settle();
    rig.cut_and_reconnect();
    rig.cut_link();
    // Acknowledgements fill the outbox just when the second filter's turn comes.
    rig.broker().script(|each| match &each.packet {
        Sent::Subscribe { id, filters, .. } if filters[0].0 == "a" => {
            let flood = Letter::new("a", "1", AtLeastOnce, 1).encode(Version::V311).repeat(10);
            Reply::With([flood, suback(Version::V311, *id, &[0])].concat())
        }
        _ => Reply::Usual,
    });
    rig.go_online();
    rig.advance_seconds(5);
    assert_eq!(rig.standing(second), SubscriptionStatus::Granted);
}

#[test]
fn a_change_of_mind_while_leaving_keeps_the_deadline() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.broker().write_room = 0;
        rig.disconnect();
        rig.connect();
        rig.finish(5000);
        rig.connect();
        rig.advance_seconds(20);
        assert_eq!(rig.faults().first(), Some(&Fault::FinishTimeout));
        rig.broker().write_room = usize::MAX;
        rig.advance_until(|status| status.connects == 2);
    }
}

#[test]
fn timers_are_judged_however_a_scan_publishes() {
    for (setup, count) in Setup::each().into_iter().zip([1, 2]) {
        let mut rig = setup.connected();
        rig.broker().ignore(|_| true);
        for _ in 0..110 {
            (0..count).for_each(|_| _ = rig.send("tank/level", "71", AtMostOnce));
            rig.sleep(1000);
            rig.poll();
        }
        assert_eq!(rig.faults().first(), Some(&Fault::KeepAliveTimeout));
    }
}

#[test]
fn a_finish_goes_on_as_soon_as_its_last_message_times_out() {
    for mut setup in Setup::each() {
        setup.config.keep_alive_s = 0;
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        rig.publish_untracked(Publication::new("a", "1", AtLeastOnce), Supersede::Never).unwrap();
        rig.finish(100_000);
        rig.advance_seconds(200);
        assert_eq!(rig.endings(), [(60_000, Fault::None)]);
    }
}

#[test]
fn a_finish_from_the_handler_of_a_new_connection_does_not_wait_for_its_deadline() {
    for setup in Setup::each() {
        let mut rig = setup.idle();
        rig.on_event(|event, handle| {
            if let Event::Connected { .. } = event {
                handle.finish(5000);
            }
        });
        rig.connect();
        rig.advance_seconds(10);
        assert_eq!(rig.endings(), [(0, Fault::None)]);
    }
}

#[test]
fn a_call_from_the_handler_of_a_timeout_does_not_wait_for_an_alarm() {
    for mut setup in Setup::each() {
        setup.config.keep_alive_s = 0;
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        rig.on_event(|event, handle| {
            if let Event::Concluded(_) = event {
                handle.disconnect();
            }
        });
        rig.send("tank/level", "71", AtLeastOnce);
        rig.advance_seconds(200);
        assert_eq!(rig.endings(), [(60_000, Fault::None)]);
    }
}
