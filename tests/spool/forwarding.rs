//! Messages through a forwarder, over outages and resets.

use rungmq::app::spool::{ForwarderConfig, WhenFull};

use crate::client::*;
use crate::flash::{Flash, TEARS};
use crate::site::{Plan, firsts, numbers};

#[test]
fn an_hours_outage_with_a_reset_leaves_no_gap() {
    for setup in [Setup::v311(), Setup::v5().persistent()] {
        let plan = Plan::of(setup);
        let each_second = |rig: &mut Rig<_>, range: std::ops::Range<u32>| {
            for number in range {
                rig.spool_numbers("tank/level", number..number + 1, AtLeastOnce);
                rig.advance_seconds(1);
            }
        };
        let mut rig = plan.on(Flash::new(64, 4096, 4));
        rig.go_online();
        each_second(&mut rig, 0..60);
        // The link dies some time before the client can know.
        rig.broker().ignore(|_| true);
        each_second(&mut rig, 60..90);
        rig.pull_cable();
        each_second(&mut rig, 90..1860);
        let mut got = rig.numbers();

        let mut rig = plan.after_reset(&rig);
        rig.connect();
        rig.pull_cable();
        each_second(&mut rig, 1860..3660);
        rig.mend_cable();
        each_second(&mut rig, 3660..3720);
        got.extend(rig.numbers());
        assert_eq!(got, numbers(0..3720));
        assert!(rig.forwarding().is_drained && rig.waiting() == 0);
    }
}

#[test]
fn a_cut_at_any_write_loses_no_stored_message() {
    let mut plan = Plan::of(Setup::v5());
    plan.spool.release_ms = 500;
    for (at, tear) in (0..24).zip(TEARS.into_iter().cycle()) {
        let (mut rig, mut stored) = (plan.on(Flash::new(4, 1024, 8)), 0);
        rig.program.flash.cut_at(at, tear);
        for number in 0..400 {
            match number % 100 {
                0 => rig.pull_cable(),
                60 => rig.mend_cable(),
                _ => {}
            }
            if rig.program.flash.is_off {
                break;
            }
            rig.spool_numbers("a/rather/long/topic", number..number + 1, AtLeastOnce);
            rig.advance(100);
            stored = rig.program.spool.status().stored.0 as usize;
        }
        assert!(rig.program.flash.is_off, "change {at} never came");
        let mut after = plan.after_reset(&rig);
        after.go_online();
        after.advance_seconds(5);
        let got = firsts(&[rig.numbers(), after.numbers()].concat());
        assert!(got.len() >= stored && got == numbers(0..got.len() as u32), "{at}: {got:?}");
    }
}

#[test]
fn a_message_keeps_its_flags_and_properties() {
    let plan = Plan::of(Setup::v5());
    let mut rig = plan.offline();
    let properties = number(PropertyId::PayloadFormatIndicator, 1);
    for qos in EACH_QOS {
        rig.try_spool(Publication::new("a/b", "x", qos).retained().with_properties(properties))
            .unwrap();
        rig.try_spool(Publication::new("c", "", qos)).unwrap();
    }
    rig.advance_seconds(1);
    let mut rig = plan.after_reset(&rig);
    rig.go_online();
    rig.advance_seconds(1);
    let whole =
        |it: &Letter| (it.topic.clone(), it.text(), it.qos, it.retain, it.properties.clone());
    let sent = EACH_QOS.into_iter().flat_map(|qos| {
        let first = ("a/b".into(), "x".into(), qos, true, properties.as_bytes().to_vec());
        [first, ("c".into(), String::new(), qos, false, vec![])]
    });
    assert_eq!(
        rig.broker().delivered.iter().map(whole).collect::<Vec<_>>(),
        sent.collect::<Vec<_>>()
    );
}

#[test]
fn over_3_1_1_properties_are_left_out_and_counted() {
    let mut rig = Plan::of(Setup::v311()).online();
    let properties = number(PropertyId::PayloadFormatIndicator, 1);
    rig.try_spool(Publication::new("t", "1", AtLeastOnce).with_properties(properties)).unwrap();
    rig.advance(100);
    assert_eq!((rig.numbers(), rig.forwarding().properties_omitted), (vec![1], 1));
}

#[test]
fn what_could_never_be_sent_is_refused_at_once() {
    let mut rig = Plan::of(Setup::v5()).offline();
    let plain = Publication::new("t", "1", AtLeastOnce);
    let large = pattern(0..512);
    for (publication, error) in [
        (Publication { topic: "a/#".into(), ..plain }, Error::InvalidTopic),
        (Publication { payload: Payload::Streamed(9), ..plain }, Error::InvalidArgument),
        (Publication { payload: (&large).into(), ..plain }, Error::TooLarge),
        (plain.with_properties(number(PropertyId::TopicAlias, 1)), Error::InvalidProperty),
    ] {
        assert_eq!(rig.try_spool(publication), Err(error));
    }
    assert_eq!(rig.waiting(), 0);
}

#[test]
fn a_healthy_link_wears_the_flash_only_with_its_marks() {
    let mut rig = Plan::of(Setup::v5()).online();
    let before = rig.program.flash.bytes_programmed;
    for number in 0..600 {
        rig.spool_numbers("tank/level", number..number + 1, AtLeastOnce);
        rig.advance(100);
    }
    assert_eq!(rig.numbers(), numbers(0..600));
    assert!(rig.program.flash.bytes_programmed - before < 400);
}

#[test]
fn a_backlog_drains_at_its_pace_and_live_data_overtakes_it() {
    let mut plan = Plan::of(Setup::v5());
    plan.forwarder.per_second = 50;
    let mut rig = plan.offline();
    rig.spool_numbers("old", 0..500, AtLeastOnce);
    rig.go_online();
    rig.advance_seconds(5);
    assert!((200..=250).contains(&rig.numbers().len()), "{}", rig.numbers().len());
    rig.send("live", "now", AtLeastOnce);
    rig.settle();
    assert!(rig.broker().delivered_texts().contains(&"now".into()));
    rig.advance_seconds(7);
    assert_eq!(rig.numbers(), numbers(0..500));
}

#[test]
fn half_of_the_clients_queue_is_left_for_live_data() {
    for (slots, bytes, most) in [(8, 4096, 4), (64, 1000, 4), (1, 4096, 1)] {
        let mut plan = Plan::of(Setup::v5());
        (plan.setup.limits.queue_slots, plan.setup.limits.queue_bytes) = (slots, bytes);
        plan.forwarder = ForwarderConfig { window: 64, per_second: 0, ..plan.forwarder };
        let mut rig = plan.online();
        rig.broker().fall_silent();
        rig.spool_numbers(&"t".repeat(100), 0..20, AtLeastOnce);
        assert_eq!(rig.forwarding().in_flight, most);
    }
}

#[test]
fn what_may_not_have_arrived_is_sent_again_in_order() {
    type Mishap = fn(&mut Rig<crate::site::Site>);
    let lose_session: Mishap = |rig| {
        rig.broker().has_session = false;
        rig.cut_and_reconnect();
    };
    let mishaps: [(Setup<'_>, Mishap, Outcome); 3] = [
        (Setup::v311(), |rig| rig.cut_and_reconnect(), Outcome::LinkLost),
        (Setup::v5().persistent(), lose_session, Outcome::SessionLost),
        (Setup::v5(), |rig| rig.advance_seconds(61), Outcome::AckTimeout),
    ];
    for (setup, mishap, outcome) in mishaps {
        let mut rig = Plan::of(setup).online();
        rig.broker().fall_silent();
        rig.spool_numbers("t", 0..40, AtLeastOnce);
        rig.advance_seconds(2);
        assert_eq!(rig.waiting(), 40);
        rig.broker().behave();
        mishap(&mut rig);
        rig.advance_seconds(5);
        assert!(rig.outcomes().contains(&outcome));
        assert_eq!((rig.numbers(), rig.waiting()), (numbers(0..40), 0));
        assert_eq!((rig.forwarding().forwarded, rig.forwarding().resent), (40, 8));
    }
}

#[test]
fn a_topic_ends_on_its_last_value_when_an_earlier_one_is_sent_again() {
    let mut rig = Plan::of(Setup::v5()).online();
    rig.broker().ignore(|packet| matches!(packet, Sent::Publish(it) if it.text() == "0"));
    rig.spool_numbers("t", 0..3, AtLeastOnce);
    rig.advance_seconds(1);
    rig.broker().behave();
    rig.advance_seconds(61);
    assert_eq!(rig.numbers(), [1, 2, 0, 1, 2]);
}

#[test]
fn the_oldest_may_be_dropped_while_they_are_in_flight() {
    let mut plan = Plan::of(Setup::v311());
    plan.spool.when_full = WhenFull::DropOldest;
    let mut rig = plan.on(Flash::new(3, 1024, 4));
    rig.go_online();
    rig.broker().fall_silent();
    rig.spool_numbers("t", 0..1000, AtLeastOnce);
    rig.advance_seconds(2);
    rig.broker().behave();
    rig.cut_and_reconnect();
    rig.advance_seconds(10);
    let dropped = rig.program.spool.status().dropped;
    assert!(dropped > 500);
    assert_eq!((rig.numbers(), rig.forwarding().is_drained), (numbers(dropped..1000), true));
}

#[test]
fn another_owners_record_is_skipped_and_counted() {
    let mut rig = Plan::of(Setup::v5()).offline();
    rig.spool_numbers("t", 0..1, AtLeastOnce);
    for record in [&[2, 0, 0, 1, b't'][..], &[], &[1, 0, 0, 9, b't']] {
        rig.program.spool.push(&[record]).unwrap();
    }
    rig.spool_numbers("t", 1..2, AtLeastOnce);
    rig.go_online();
    rig.advance_seconds(1);
    assert_eq!((rig.numbers(), rig.forwarding().skipped, rig.waiting()), (vec![0, 1], 3, 0));
}

fn spool_expiring(rig: &mut Rig<crate::site::Site>, lives: [u32; 2]) {
    for seconds in lives {
        let properties = number(PropertyId::MessageExpiryInterval, seconds);
        let payload = seconds.to_string();
        rig.try_spool(Publication::new("t", &payload, AtLeastOnce).with_properties(properties))
            .unwrap();
    }
}

fn lives_left(rig: &mut Rig<crate::site::Site>) -> Vec<u32> {
    rig.go_online();
    rig.advance(100);
    let expiry = |it: &Letter| u32::from_be_bytes(*it.properties.last_chunk().unwrap());
    rig.broker().delivered.iter().map(expiry).collect()
}

#[test]
fn the_time_in_the_spool_counts_toward_a_messages_expiry() {
    let mut rig = Plan::of(Setup::v5()).offline();
    rig.advance_seconds(500);
    spool_expiring(&mut rig, [100, 1000]);
    rig.advance_seconds(300);
    assert_eq!(lives_left(&mut rig), [700]);
    assert_eq!((rig.forwarding().expired, rig.waiting()), (1, 0));
}

#[test]
fn the_time_without_power_counts_if_the_date_is_known() {
    for (knows_date, left) in [(true, vec![400]), (false, vec![90, 990])] {
        let plan = Plan::of(Setup::v5());
        let set_date = |rig: &mut Rig<crate::site::Site>, unix_s| {
            let now_ms = rig.now_ms();
            rig.program.forwarder.set_time(unix_s * u32::from(knows_date), now_ms);
        };
        let mut rig = plan.offline();
        set_date(&mut rig, 1_800_000_000);
        spool_expiring(&mut rig, [100, 1000]);
        rig.advance_seconds(20);
        let mut rig = plan.after_reset(&rig);
        rig.advance_seconds(10);
        set_date(&mut rig, 1_800_000_600);
        assert_eq!(lives_left(&mut rig), left);
    }
}
