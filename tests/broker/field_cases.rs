//! Faults that people have met with other brokers.

use crate::rig::*;

#[test]
fn a_rebooted_client_gets_its_place_back_at_once_though_all_are_taken() {
    story(|rig| {
        // The Wills of the four fill their memory too.
        rig.limit(Limits { clients: 4, spare_links: 1, will_bytes: 4 * 13, ..LIMITS });
        let will = Letter::new("state", "offline", Q1, 0).retained();
        let hello = |name| rig.hello(name).keep_alive(60).will_of(will.clone());
        let [panel, _, _, _] = ["a", "b", "c", "d"].map(|name| hello(name).join());
        let panel = panel.subscribed("state", 1);
        for _ in 0..1000 {
            let rebooted = rig.dial();
            rebooted.write(hello("d").bytes());
            rebooted.post(Letter::new("state", "online", Q1, 0).retained());
            rebooted.hears(&["CONNACK", "PUBACK #1"]).take_only(0);
            assert_eq!(panel.collect(), ["offline", "online"]);
        }
        rig.hello("e").is_refused(rig.by_version(0x88, 0x97));
        assert_eq!(rig.status().last_refusal, Some(Error::TooManyClients));
    });
}

/// The core never sees the date, only a count of milliseconds. What is left to go wrong is that
/// count's wrap, and a reading that is a little behind the last.
#[test]
fn a_clock_that_wraps_or_steps_back_ends_nothing() {
    story_v5(|rig| {
        let sensor = rig.hello("sensor").keep_alive(10).will("gone", "x", Q0).join();
        rig.hello("away").expiring(60).join().subscribed("#", 1).cut();
        sensor.post(Letter::new("a", "1", Q1, 0).with(number(MessageExpiryInterval, 60))).heard();
        for _ in 0..4 {
            rig.advance(10_000);
            rig.jump(30_000_u32.wrapping_neg());
            sensor.ping().hears(&["PINGRESP"]);
            rig.jump(30_000);
        }
        rig.resume("away").hears(&["a=1 q1 #1 [MessageExpiryInterval(20)]"]);
    });
}
