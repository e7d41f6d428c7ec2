//! Authentication, authorisation, and who owns a client identifier.

use std::mem::MaybeUninit;

use rungmq::broker::{Open, Principal};
use rungmq::protocol::Text;

use crate::rig::*;

fn answer(rig: &Rig, verdict: Verdict<'_>) -> Result<(), Error> {
    let link = rig.house().last_login.unwrap();
    host!(rig, |host| host.answer(link, verdict))
}

fn named(name: &'static str) -> Verdict<'static> {
    Verdict::Accept(Principal::Named(Text::new(name).unwrap()), &[])
}

fn scram(rig: &Rig) -> Hello {
    let hello = rig.hello("panel").with(Entry::bytes(AuthenticationMethod, b"SCRAM"));
    hello.with(Entry::bytes(AuthenticationData, b"first"))
}

fn step(reason: u8, method: &str, data: &str) -> Vec<u8> {
    let method = Entry::bytes(AuthenticationMethod, method.as_bytes());
    auth(ReasonCode(reason), list(&[method, Entry::bytes(AuthenticationData, data.as_bytes())]))
}

#[test]
fn a_refusal_has_its_code_or_the_nearest_that_the_version_has() {
    story(|rig| {
        for (given, v311, v5) in [
            (0x86, 0x86, 0x86),
            (0x8A, 0x87, 0x8A),
            (0x89, 0x88, 0x89),
            (0x00, 0x87, 0x87),
            (0x8E, 0x87, 0x87),
        ] {
            rig.house().verdicts.push_back(Verdict::Refuse(ReasonCode(given)));
            rig.hello("panel").user("ann", "secret").is_refused(rig.by_version(v311, v5));
        }
        assert_eq!(rig.house().logins[0], "Connect panel|ann|link00| secret");
        assert_eq!((rig.counters().failed_logins, rig.status().sessions), (5, 0));
    });
}

#[test]
fn a_verdict_may_come_later_and_what_follows_the_connect_waits_for_it() {
    story(|rig| {
        let other = rig.subscriber("other", "a", Q0);
        for (verdict, heard, passed) in [
            (Verdict::Refuse(ReasonCode(0x86)), ["CONNACK 0x86", "closed"], &[][..]),
            (Verdict::ACCEPT, ["CONNACK", "PUBACK #1"], &["a=early"]),
        ] {
            rig.house().verdicts.push_back(Verdict::Later);
            let panel = rig.hello("panel").send();
            panel.publish("a", "early", Q1);
            rig.advance(5000);
            panel.hears(&[]);
            other.ping().hears(&["PINGRESP"]);
            answer(rig, verdict).unwrap();
            panel.hears(&heard);
            other.hears(passed);
            assert_eq!(answer(rig, verdict), Err(Error::NotFound));
        }
    });
}

#[test]
fn a_verdict_that_comes_too_late_finds_nobody() {
    story(|rig| {
        let old = rig.client("panel");
        rig.house().verdicts.extend([Verdict::Later; 2]);
        rig.hello("panel").will("gone", "x", Q0).send().cut();
        assert_eq!(answer(rig, Verdict::ACCEPT), Err(Error::NotFound));
        let patient = rig.hello("panel").send();
        rig.advance(10_150);
        patient.hears(&[rig.by_version("CONNACK 0x88", "CONNACK 0x80"), "closed"]);
        assert_eq!(answer(rig, Verdict::ACCEPT), Err(Error::NotFound));
        old.ping().hears(&["PINGRESP"]);
    });
}

#[test]
fn enhanced_authentication_takes_any_number_of_steps_and_can_be_repeated() {
    story_v5(|rig| {
        let accept = |data| Verdict::Accept(Principal::UserName, data);
        let script = [Verdict::Challenge(b"salt"), Verdict::Later, Verdict::Challenge(b"new salt")];
        rig.house().verdicts.extend(script.into_iter().chain([accept(b"new proof")]));
        let panel = scram(rig).send();
        panel.hears(&["AUTH 0x18 salt"]).send(step(0x18, "SCRAM", "second")).hears(&[]);
        answer(rig, accept(b"proof")).unwrap();
        let stated = panel.hears(&["CONNACK"]).stated.get();
        let stated = [AuthenticationMethod, AuthenticationData].map(|id| stated.find(id).unwrap());
        assert_eq!(stated.map(|it| it.bytes), [b"SCRAM", b"proof"]);

        panel.send(step(0x19, "SCRAM", "third")).hears(&["AUTH 0x18 new salt"]);
        panel.publish("a", "meanwhile", Q1).hears(&["PUBACK #1"]);
        panel.send(step(0x18, "SCRAM", "fourth")).hears(&["AUTH new proof"]);
        let steps = [("Connect", "first"), ("Continue", "second"), ("Again", "third")];
        let expected = steps.map(|(step, data)| format!("{step} panel||link00|SCRAM {data}"));
        assert_eq!(rig.house().logins[..3], expected);
    });
}

#[test]
fn authentication_may_be_refused_at_any_step() {
    story_v5(|rig| {
        rig.house()
            .verdicts
            .extend([Verdict::Challenge(b"salt"), Verdict::Refuse(ReasonCode(0x86))]);
        let panel = scram(rig).send();
        panel.send(step(0x18, "SCRAM", "")).hears(&["AUTH 0x18 salt", "CONNACK 0x86", "closed"]);
    });
}

#[test]
fn an_open_broker_refuses_every_method() {
    let (rig, net) = (Rig::new(Kind::Carved, Version::V5), Net::default());
    let mut block = vec![MaybeUninit::uninit(); LIMITS.memory_size()];
    let mut broker = Broker::new(&mut block, &LIMITS, &Settings::DEFAULT, net.clone()).unwrap();
    let pipe = net.dial();
    net.0.borrow_mut().all[pipe].to_broker.extend(scram(&rig).bytes());
    while broker.poll(0, &mut Open).has_more() {}
    let pipe = &net.0.borrow().all[pipe];
    assert_eq!((&pipe.from_broker[..], pipe.is_closed), (&[0x20, 3, 0, 0x8C, 0][..], true));
}

#[test]
fn a_failed_reauthentication_ends_the_connection() {
    story_v5(|rig| {
        for verdict in [Verdict::Refuse(ReasonCode(0x86)), named("somebody else")] {
            let panel = scram(rig).join();
            rig.house().verdicts.push_back(verdict);
            panel.send(step(0x19, "SCRAM", "")).is_dismissed(0x87);
        }
    });
}

#[test]
fn authentication_out_of_turn_or_by_another_method_is_a_protocol_error() {
    story_v5(|rig| {
        rig.client("panel").send(step(0x19, "SCRAM", "")).is_dismissed(0x82);
        scram(rig).join().send(step(0x18, "SCRAM", "")).is_dismissed(0x82);
        scram(rig).join().send(step(0x19, "PLAIN", "")).is_dismissed(0x82);
        for packet in [step(0x18, "PLAIN", ""), step(0x19, "SCRAM", ""), vec![0xC0, 0]] {
            rig.house().verdicts.push_back(Verdict::Challenge(b"salt"));
            scram(rig).send().send(packet).hears(&["AUTH 0x18 salt", "CONNACK 0x82", "closed"]);
        }
        // It named no method, and so cannot be challenged [MQTT-4.12.0-6].
        rig.house().verdicts.push_back(Verdict::Challenge(b"salt"));
        rig.hello("panel").is_refused(0x87);
    });
}

#[test]
fn only_its_owner_can_take_over_resume_or_clean_a_session() {
    story(|rig| {
        let as_user = |name| rig.hello("panel").user(name, "");
        let ann = as_user("ann").persistent().join().subscribed("a", 1);
        for is_away in [false, true] {
            as_user("bob").is_refused(0x87);
            as_user("bob").persistent().is_refused(0x87);
            rig.hello("panel").is_refused(0x87);
            rig.house().verdicts.push_back(named("bob"));
            as_user("ann").is_refused(0x87);
            if !is_away {
                ann.ping().hears(&["PINGRESP"]).cut();
            }
        }
        assert_eq!(rig.status().last_refusal, Some(Error::OtherOwner));
        rig.publish("a", "1", Q1);
        rig.house().verdicts.push_back(named("ann"));
        rig.resume("panel").hears(&["a=1 q1 #1"]);
    });
}

#[test]
fn a_forbidden_publish_completes_its_exchange_and_changes_nothing() {
    story(|rig| {
        rig.house().forbidden = vec!["sensor Publish a"];
        let (panel, sensor) = (rig.subscriber("panel", "#", Q0), rig.client("sensor"));
        [Q0, Q1, Q2]
            .iter()
            .for_each(|&qos| _ = sensor.post(Letter::new("a", "1", qos, 0).retained()));
        if rig.version == Version::V5 {
            sensor.hears(&["PUBACK #1 0x87", "PUBREC #2 0x87"]);
        } else {
            sensor.ack(PUBREL, 2).hears(&["PUBACK #1", "PUBREC #2", "PUBCOMP #2"]);
        }
        sensor.publish("b", "2", Q0);
        panel.hears(&["b=2"]);
        rig.was_told("sensor refused a: NotAuthorized");
        let Status { retained, awaiting_pubrel, counters, .. } = rig.status();
        assert_eq!((retained, awaiting_pubrel, counters.denied, counters.refused), (0, 0, 3, 0));
    });
}

#[test]
fn each_filter_is_judged_on_its_own_and_a_share_hides_nothing() {
    story(|rig| {
        rig.house().forbidden = vec!["panel Subscribe b"];
        let answer = rig.by_version("SUBACK #900 [01, 80, 80, 00]", "SUBACK #900 [01, 87, 87, 00]");
        let panel = rig.client("panel");
        panel.subscribe(&[("a", 1), ("b", 1), ("$share/g/b", 1), ("c", 0)]).hears(&[answer]);
        rig.publish("b", "", Q0);
        rig.house().hides_denials = true;
        panel.subscribe(&[("b", 1)]).hears(&["SUBACK #900 [80]"]);
    });
}

#[test]
fn a_wildcard_brings_nothing_forbidden_live_retained_or_shared() {
    story(|rig| {
        rig.house().forbidden = vec!["guest Receive secret"];
        rig.retain("secret", "old", Q0);
        rig.retain("open", "old", Q0);
        let guest = rig.subscriber("guest", "#", Q0);
        guest.hears(&["open=old retained"]);
        let guest = guest.subscribed("$share/g/#", 0);
        let staff = rig.subscriber("staff", "$share/g/#", Q1);
        (0..2).for_each(|_| rig.publish("secret", "new", Q1));
        staff.hears(&["secret=new q1 #1", "secret=new q1 #2"]).cut();
        guest.hears(&[]);
    });
}

#[test]
fn a_will_is_judged_when_it_is_published() {
    story(|rig| {
        let panel = rig.subscriber("panel", "#", Q0).subscribed("$SYS/#", 0);
        let will = |topic| Letter::new(topic, "x", Q0, 0).retained();
        let sensor = rig.hello("sensor").will_of(will("gone")).join();
        rig.house().forbidden = vec!["sensor Publish gone"];
        sensor.cut();
        rig.hello("sensor").will_of(will("$SYS/x")).join().cut();
        panel.hears(&[]);
        assert_eq!((rig.status().retained, rig.counters().denied), (0, 2));
    });
}
