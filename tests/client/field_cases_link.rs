//! Faults that users of other clients have met while connecting, staying connected and leaving.

use std::cell::Cell;
use std::rc::Rc;

use rungmq::link::Stage;
use rungmq::protocol::TopicName;

use crate::rig::*;

fn gaps(times: &[u64]) -> Vec<u64> {
    times.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn long_credentials_connect_with_the_default_sizes() {
    let (user, password) = ("u".repeat(100), pattern(0..250));
    for mut setup in Setup::each() {
        (setup.config.user_name, setup.config.password) = (Some(&*user), Some(&*password));
        let connect = setup.connected().broker().connects()[0];
        assert_eq!(
            (connect.user_name.unwrap().as_str(), connect.password),
            (&*user, Some(&*password))
        );
    }
}

#[test]
fn a_huge_token_is_refused_before_dialling_with_the_sizes_that_carry_it_whole() {
    let token = pattern(0..1500);
    for mut setup in Setup::each() {
        let late = setup.idle().set_credentials(Some("u"), Some(&token)).unwrap_err();
        (setup.config.user_name, setup.config.password) = (Some("u"), Some(&*token));
        setup.limits.send_buffer = 256;
        let refusal = setup.build().err().unwrap();
        assert_eq!((refusal.error, refusal), (Error::LoginTooLarge, late));
        setup.limits.login_bytes = refusal.needed_bytes as u32;
        let refusal = setup.build().err().unwrap();
        assert_eq!(refusal.error, Error::ConnectTooLarge);
        setup.limits.send_buffer = refusal.needed_bytes as u32;
        assert_eq!(setup.connected().broker().connects()[0].password, Some(&*token));
    }
}

fn assert_pings_follow(rig: &mut Rig, interval_s: u64) {
    rig.advance_seconds(5 * interval_s);
    let times = [vec![0], rig.broker().ping_times()].concat();
    assert!(times.len() > 5 && rig.faults().is_empty());
    assert!(gaps(&times).iter().all(|gap| (interval_s * 500..=interval_s * 1000).contains(gap)));
}

#[test]
fn idle_pings_come_between_half_and_all_of_any_keep_alive() {
    for mut setup in Setup::each() {
        for seconds in [1, 66, 90, 1200, 65_535] {
            setup.config.keep_alive_s = seconds;
            assert_pings_follow(&mut setup.connected(), seconds.into());
        }
        setup.config.keep_alive_s = 0;
        let mut rig = setup.connected();
        rig.advance_seconds(100 * 86_400);
        assert_eq!((rig.broker().arrivals.len(), rig.is_connected()), (1, true));
    }
}

#[test]
fn a_server_keep_alive_holds_for_its_connection_alone() {
    let mut rig = Setup::v5().stating(PropertyId::ServerKeepAlive, 10).connected();
    assert_pings_follow(&mut rig, 10);
    rig.broker().stated = Properties::NONE;
    rig.cut_and_reconnect();
    assert_eq!((rig.broker().connects()[1].keep_alive, rig.settle()), (60, Wait(45_000)));
}

/// The times of pings and events, and the age of a value, under each timer in turn.
fn timeline(setup: Setup<'_>) -> (Vec<u64>, Vec<(u64, Told)>, u32) {
    let mut rig = setup.connected();
    let level = rig.register("level", 8).unwrap();
    rig.receive(&Letter::new("level", "71", AtMostOnce, 0));
    rig.broker().fall_silent();
    rig.send("a", "1", AtLeastOnce);
    rig.advance_seconds(200);
    (rig.broker().ping_times(), rig.told.clone(), rig.topic(level).unwrap().age_ms)
}

#[test]
fn every_timer_runs_the_same_across_a_wrap_of_the_clock() {
    for setup in Setup::each() {
        let from_zero = timeline(Setup { start_ms: 0, ..setup });
        assert_eq!((from_zero.0.len(), from_zero.1.len(), from_zero.2), (4, 2, 200_000));
        for start_ms in [0, (1 << 31) - 5000, u32::MAX - 4999] {
            assert_eq!(timeline(Setup { start_ms, ..setup }), from_zero);

            // The jitter draws on the clock, so only the bounds of each delay are the same.
            let mut rig = Setup { start_ms, ..setup }.idle();
            rig.broker().opening = Err(link::LinkError::Refused);
            rig.connect();
            rig.advance_seconds(600);
            let delays = gaps(&rig.broker().dials.iter().map(|dial| dial.0).collect::<Vec<_>>());
            assert!(delays.len() > 12);
            for (delay, least) in delays.iter().zip([1, 2, 4, 8, 16, 30, 30, 30, 30, 30, 30, 30]) {
                assert!((least * 1000..=least * 2000).contains(delay), "{delays:?}");
            }
        }
    }
}

#[test]
fn a_value_that_is_fifty_days_old_is_not_fresh_and_pings_go_on() {
    for mut setup in Setup::each() {
        setup.config.keep_alive_s = 1200;
        let mut rig = setup.connected();
        let level = rig.register("level", 8).unwrap();
        rig.receive(&Letter::new("level", "71", AtMostOnce, 0));
        assert_pings_follow(&mut rig, 1200);
        rig.advance_seconds(50 * 86_400);
        assert_eq!(rig.topic(level).unwrap().age_ms, u32::MAX);
        assert!(gaps(&rig.broker().ping_times()).iter().all(|&gap| gap == 900_000));
        assert!(rig.now() - rig.broker().ping_times().last().unwrap() <= 900_000);
    }
}

#[test]
fn a_ping_response_that_waits_through_a_slow_pass_keeps_the_link_up() {
    for mut setup in Setup::each() {
        setup.config.keep_alive_s = 10;
        let mut rig = setup.connected();
        rig.sleep(8000);
        rig.poll();
        assert_eq!(rig.broker().last_packet(), Sent::Ping);
        rig.sleep(30_000);
        rig.advance_seconds(60);
        assert_eq!((rig.faults(), rig.is_connected()), (vec![], true));
    }
}

#[test]
fn a_write_that_never_ends_drops_the_link_with_no_ping_spliced_in() {
    for (setup, payload_len) in Setup::each().into_iter().zip([12, 11]) {
        let mut rig = setup.connected();
        let connect = std::mem::take(&mut rig.broker().bytes);
        rig.broker().write_room = 6;
        rig.send("tank/level", pattern(0..payload_len), AtMostOnce);
        rig.advance_until(|status| !status.connected);
        assert_eq!(rig.broker().bytes, b"\x30\x18\0\x0Ata");
        assert!(matches!(rig.endings()[..], [(..=120_000, Fault::SendStalled)]));
        rig.broker().write_room = usize::MAX;
        rig.go_online();
        assert_eq!(
            (&rig.broker().bytes[6..].to_vec(), rig.outcomes()),
            (&connect, vec![Outcome::LinkLost])
        );
    }
}

#[test]
fn two_devices_with_one_identifier_back_off_and_say_so() {
    let takeover = disconnect(ReasonCode::SESSION_TAKEN_OVER, Properties::NONE);
    for (setup, last_words, fault, code) in [
        (Setup::v311(), vec![], Fault::DuplicateIdSuspected, 0),
        (Setup::v5(), takeover, Fault::TakenOver, 0x8E),
    ] {
        let mut rig = setup.connected();
        let evict_after = |rig: &mut Rig, milliseconds| {
            rig.advance(milliseconds);
            rig.broker().send(&last_words);
            rig.broker().close_link();
            rig.settle();
            let evicted_at = rig.now();
            rig.go_online();
            rig.now() - evicted_at
        };
        let mut delays = vec![];
        while rig.now() < 600_000 {
            delays.push(evict_after(&mut rig, 200));
        }
        assert!(
            delays[..5].is_sorted() && delays[5..].iter().all(|it| (30_000..=60_000).contains(it))
        );
        assert!(delays[5..].windows(2).any(|pair| pair[0] != pair[1]));
        assert!(delays.windows(7).all(|run| run.iter().sum::<u64>() > 60_000));
        assert_eq!((rig.status().fault, rig.status().reason_code), (fault, code));
        assert!(evict_after(&mut rig, 59_000) >= 30_000);
        assert!(evict_after(&mut rig, 60_000) <= 2000);
    }
}

#[test]
fn text_from_a_scratch_buffer_is_copied_for_every_connection() {
    for setup in Setup::each() {
        let mut scratch =
            ["host", "id", "user", "secret", "state", "gone", "cmd/#"].map(String::from);
        let [host, client_id, user, password, topic, payload, filter] = &scratch;
        let (topic, properties) = (TopicName::new(topic).unwrap(), Properties::NONE);
        let config = Config {
            brokers: &[Address::new(host, 0)],
            client_id,
            user_name: Some(user),
            password: Some(password.as_bytes()),
            will: Some(Will {
                topic,
                payload: payload.as_bytes(),
                qos: AtMostOnce,
                retain: true,
                properties,
            }),
            ..setup.config
        };
        let mut rig = Setup { config, ..setup }.idle();
        rig.subscribe(filter, AtMostOnce).unwrap();
        scratch.iter_mut().for_each(|text| text.make_ascii_uppercase());
        rig.go_online();
        rig.cut_and_reconnect();

        let connects = rig.broker().connects();
        let (first, will) = (connects[0], connects[0].will.unwrap());
        assert_eq!([first.client_id, first.user_name.unwrap()], ["id", "user"]);
        assert_eq!(first.password.unwrap(), b"secret");
        assert_eq!((will.topic.as_str(), will.payload), ("state", &b"gone"[..]));
        assert_eq!(connects, [first; 2]);
        assert!(rig.broker().dials.iter().all(|(_, host)| host == "host"));
        assert_eq!(rig.broker().subscribes(), [["cmd/#"]; 2]);
    }
}

#[test]
fn many_filters_are_restored_eight_at_a_time_even_if_the_link_drops_part_way() {
    let filters: Vec<_> = (0..25).map(|number| format!("line/{number}")).collect();
    for setup in Setup::each().map(Setup::persistent) {
        let mut rig = setup.idle();
        rig.broker().script(|each| match &each.packet {
            Sent::Subscribe { filters, .. } if filters.len() > 8 => Reply::Close(vec![]),
            Sent::Subscribe { filters, .. } if each.link == 2 && filters[0].0 != "line/0" => {
                Reply::Close(vec![])
            }
            _ => Reply::Usual,
        });
        let ids: Vec<_> =
            filters.iter().map(|it| rig.subscribe(it, AtLeastOnce).unwrap()).collect();
        rig.go_online();
        assert_eq!(rig.broker().subscribes().concat(), filters);

        rig.broker().has_session = false;
        rig.cut_link();
        rig.advance_until(|status| status.disconnects == 2);
        rig.broker().arrivals.clear();
        rig.go_online();
        assert!(rig.status().session_present);
        assert_eq!(rig.broker().subscribes().concat(), filters[8..]);
        assert!(ids.iter().all(|&id| rig.standing(id) == SubscriptionStatus::Granted));
    }
}

#[test]
fn each_attempt_can_wait_for_a_fresh_token_without_losing_anything() {
    for setup in Setup::each() {
        let mut rig = setup.idle();
        let token = Rc::new(Cell::new(Some("old")));
        let source = token.clone();
        rig.on_event(move |event, handle| match (event, source.get()) {
            (Event::BeforeConnect { .. }, None) => handle.postpone(500).unwrap(),
            (Event::BeforeConnect { .. }, Some(token)) => {
                handle.set_credentials(Some("device"), Some(token.as_bytes())).unwrap();
            }
            _ => {}
        });
        rig.broker().script(|each| match each.packet {
            Sent::Connect(version, it) if each.at >= 3_600_000 && it.password == Some(b"old") => {
                let code = if version == Version::V5 { 0x86 } else { 4 };
                Reply::Close(connack(version, false, code, Properties::NONE))
            }
            _ => Reply::Usual,
        });
        let id = rig.subscribe("cmd/#", AtLeastOnce).unwrap();
        rig.connect();
        rig.advance_seconds(3600);
        rig.cut_link();
        rig.send("log", "kept", AtLeastOnce);
        rig.advance_until(|status| status.reason_code == 0x86);
        token.set(None);
        rig.advance_seconds(30);
        assert_eq!((rig.broker().dials.len(), rig.status().state), (2, State::Reconnecting));

        token.set(Some("new"));
        rig.advance(500);
        assert_eq!(rig.broker().connects()[2].password.unwrap(), b"new");
        assert_eq!(rig.broker().delivered_texts(), ["kept"]);
        assert_eq!(rig.standing(id), SubscriptionStatus::Granted);
    }
}

#[test]
fn a_backlog_is_paced_under_the_brokers_rate() {
    for mut setup in Setup::each() {
        (setup.limits.queue_slots, setup.config.broker_limits.publishes_per_second) = (300, 10);
        let mut rig = setup.idle();
        let mut times = vec![];
        rig.broker().script(move |each| {
            times.extend(matches!(each.packet, Sent::Publish(_)).then_some(each.at));
            let in_last_second = times.iter().filter(|&&at| each.at - at <= 1000).count();
            if in_last_second > 10 { Reply::Close(vec![]) } else { Reply::Usual }
        });
        (0..300).for_each(|number| _ = rig.send("log", "1", EACH_QOS[number % 3]));
        rig.connect();
        rig.advance_seconds(35);
        assert_eq!((rig.broker().delivered.len(), rig.broker().dials.len()), (300, 1));
    }
}

#[test]
fn the_reason_for_a_disconnect_stays_readable_after_the_reconnect() {
    let mut rig = Setup::v5().connected();
    let why = list(&[Entry::bytes(PropertyId::ReasonString, b"over 10 a second")]);
    rig.hear(&disconnect(ReasonCode::MESSAGE_RATE_TOO_HIGH, why));
    rig.go_online();
    assert_eq!((rig.status().fault, rig.status().reason_code), (Fault::Dismissed, 0x96));
    assert_eq!(rig.reason_text(), c"over 10 a second");
}

#[test]
fn a_stalled_attempt_times_out_with_the_name_of_its_stage() {
    for setup in Setup::each() {
        for (stage, fault) in [
            (Stage::LookingUp, Fault::LookupTimeout),
            (Stage::Connecting, Fault::ConnectTimeout),
            (Stage::Securing, Fault::TlsTimeout),
            (Stage::Open, Fault::ConnAckTimeout),
        ] {
            let mut rig = setup.idle();
            rig.broker().opening = Ok(stage);
            rig.broker().ignore(|_| true);
            rig.connect();
            rig.advance_seconds(18);
            assert_eq!((rig.endings(), rig.status().fault), (vec![(15_000, fault)], fault));
            assert!((16_000..=17_000).contains(&rig.broker().dials[1].0));
        }
    }
}

/// Publishes three messages and asks to finish, at ten bytes a poll.
fn finishing(mut setup: Setup<'_>) -> (Rig, Ticket) {
    setup.config.budget.bytes = 10;
    let mut rig = setup.connected();
    rig.broker().fall_silent();
    let [.., last] =
        [AtMostOnce, AtMostOnce, AtLeastOnce].map(|qos| rig.send("tank/level", "71", qos));
    rig.finish(5000);
    while rig.poll().has_more() {
        assert!(!rig.status().safe_to_sleep);
    }
    (rig, last)
}

#[test]
fn it_is_safe_to_sleep_only_after_the_acknowledgement_the_disconnect_and_the_close() {
    for setup in Setup::each() {
        let (mut rig, _) = finishing(setup);
        let Sent::Publish(last) = rig.broker().last_packet() else { panic!("it left too soon") };
        rig.broker().is_slow_to_shut_down = true;
        rig.hear(&ack(PUBACK, last.id));
        assert!(matches!(rig.broker().last_packet(), Sent::Disconnect(ReasonCode::SUCCESS, _)));
        assert!(!rig.status().safe_to_sleep);

        rig.broker().is_slow_to_shut_down = false;
        rig.settle();
        assert!(rig.status().safe_to_sleep && !rig.broker().is_open);
        assert_eq!(rig.outcomes(), [Outcome::Sent, Outcome::Sent, Outcome::Acknowledged]);
        assert_eq!(rig.events().last(), Some(&Told::Finished { unconfirmed: 0 }));
    }
}

#[test]
fn a_finish_that_runs_out_of_time_lists_what_is_unconfirmed() {
    for setup in Setup::each() {
        let (mut rig, last) = finishing(setup);
        rig.advance_seconds(100);
        assert_eq!(rig.told.last(), Some(&(5000, Told::Finished { unconfirmed: 1 })));
        let publication = Publication::new("tank/level", "71", AtLeastOnce);
        assert!(rig.unconfirmed().eq([Unconfirmed {
            publication,
            ticket: Some(last),
            was_sent: true
        }]));
        assert!(!rig.status().safe_to_sleep && !rig.broker().is_open);
    }
}
