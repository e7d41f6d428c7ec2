//! Wills, and their delay.

use crate::rig::*;

fn delayed(rig: &Rig, delay: u32, expiry: u32) -> Hello {
    let will = Letter::new("gone", "x", Q0, 0).with(number(WillDelayInterval, delay));
    rig.hello("sensor").expiring(expiry).will_of(will)
}

#[test]
fn a_will_is_published_at_every_ending_but_a_disconnect() {
    story(|rig| {
        let panel = rig.subscriber("panel", "gone", Q2);
        for qos in [Q0, Q1, Q2] {
            let sensor = |will| rig.hello("sensor").keep_alive(5).will("gone", will, qos).join();
            sensor("left").leave();
            sensor("cut").cut();
            sensor("garbled").send([0, 0]);
            sensor("silent");
            rig.advance(8000);
            sensor("taken over");
            rig.client("sensor").leave();
            let wills = panel.letters();
            assert!(wills.iter().all(|will| will.qos == qos));
            let texts: Vec<_> = wills.iter().map(Letter::text).collect();
            assert_eq!(texts, ["cut", "garbled", "silent", "taken over"]);
        }
    });
}

#[test]
fn what_a_client_sent_before_it_closed_is_handled_though_nothing_can_be_written_to_it() {
    story(|rig| {
        let (panel, sensor) = (rig.subscriber("panel", "#", Q0), rig.dial());
        sensor.pipe().piece = 9;
        sensor.write(rig.hello("sensor").will("gone", "will", Q0).bytes());
        sensor.burst("a", 0..50, Q1);
        sensor.write([0xE0, 0]);
        sensor.cut();
        assert_eq!(panel.collect(), numbers(0..50));
    });
}

#[test]
fn a_will_may_be_retained_and_is_published_once() {
    story(|rig| {
        let will = Letter::new("gone", "x", Q1, 0).retained();
        rig.hello("sensor").persistent().will_of(will).join().cut();
        let panel = rig.subscriber("panel", "gone", Q1);
        rig.resume("sensor").cut();
        panel.hears(&["gone=x q1 #1 retained"]);
    });
}

#[test]
fn a_refused_client_leaves_no_will() {
    story(|rig| {
        let panel = rig.subscriber("panel", "gone", Q0);
        rig.house().verdicts.push_back(Verdict::Refuse(ReasonCode::NOT_AUTHORIZED));
        rig.hello("sensor").will("gone", "x", Q0).is_refused(0x87);
        panel.hears(&[]);
    });
}

#[test]
fn a_will_passes_over_a_full_session_and_reaches_the_rest() {
    story(|rig| {
        rig.sleeper("full", "#", Q1);
        (0..LIMITS.queue_messages).for_each(|_| rig.publish("a", "", Q1));
        let panel = rig.subscriber("panel", "gone", Q1);
        rig.hello("sensor").will("gone", "x", Q1).join().cut();
        panel.hears(&["gone=x q1 #1"]);
        assert_eq!(
            (rig.counters().dropped, rig.status().last_refusal),
            (1, Some(Error::SessionFull))
        );
    });
}

#[test]
fn a_disconnect_may_ask_for_the_will_which_has_its_properties() {
    story_v5(|rig| {
        let panel = rig.subscriber("panel", "gone", Q0);
        let properties = list(&[
            Entry::bytes(ContentType, b"text"),
            Entry::number(WillDelayInterval, 0),
            Entry::number(MessageExpiryInterval, 5),
        ]);
        let sensor = rig.hello("sensor").will_of(Letter::new("gone", "x", Q0, 0).with(properties));
        let sensor = sensor.join();
        rig.advance(60_000);
        sensor.send(disconnect(ReasonCode::DISCONNECT_WITH_WILL, Properties::NONE));
        panel.hears(&[r#"gone=x [MessageExpiryInterval(5), ContentType("text")]"#]);
    });
}

#[test]
fn a_will_waits_for_its_delay_or_the_end_of_its_session() {
    story_v5(|rig| {
        let panel = rig.subscriber("panel", "gone", Q0);
        for (delay, expiry) in [(5, 5), (60, 5), (5, 60)] {
            delayed(rig, delay, expiry).join().cut();
            rig.advance(4999);
            panel.hears(&[]);
            rig.advance(150);
            panel.hears(&["gone=x"]);
            rig.advance(60_000);
        }
        delayed(rig, 60, 0).join().cut();
        panel.hears(&["gone=x"]);
    });
}

#[test]
fn a_delayed_will_is_called_off_by_resuming_and_published_by_a_clean_start() {
    story_v5(|rig| {
        let (panel, sensor) = (rig.subscriber("panel", "gone", Q0), delayed(rig, 5, 60));
        sensor.join().cut();
        rig.advance(4000);
        sensor.resume();
        let last = sensor.resume();
        rig.advance(10_000);
        last.cut();
        panel.hears(&[]);
        rig.client("sensor");
        panel.hears(&["gone=x"]);
    });
}
