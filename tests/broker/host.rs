//! The calls of the program that runs the broker.

use rungmq::protocol::SubscribeOptions;

use crate::rig::*;

#[test]
fn the_program_publishes_and_subscribes_without_a_socket() {
    story(|rig| {
        rig.house().forbidden = vec![" Publish a", " Subscribe +", " Receive b"];
        rig.retain("a", "old", Q1);
        host!(rig, |host| host.subscribe("+", Q2)).unwrap();
        let panel = rig.subscriber("panel", "a", Q0);
        panel.publish("b", "1", Q2).hears(&["a=old retained", "PUBREC #1"]);
        assert_eq!(rig.mail(), ["a=old q1 retained", "b=1 q2"]);

        host!(rig, |host| host.unsubscribe("+")).unwrap();
        assert_eq!(host!(rig, |host| host.unsubscribe("+")), Err(Error::NotFound));
        panel.publish("b", "2", Q0);
        assert!(rig.mail().is_empty());
    });
}

#[test]
fn the_program_can_answer_a_message_while_it_reads_it() {
    story_v5(|rig| {
        let options = SubscribeOptions { no_local: true, ..Q1.into() };
        host!(rig, |host| host.subscribe("#", options)).unwrap();
        let panel = rig.subscriber("panel", "reply", Q0);
        panel.post(Letter::new("ask", "1", Q0, 0).with(list(&[Entry::user("k", "v")])));
        host!(rig, |host| {
            assert_eq!(host.next_message(&mut [0; 8]), Err(Error::PacketTooLarge));
            let mut buffer = [0; 16];
            let asked = host.next_message(&mut buffer).unwrap().unwrap();
            host.publish(&Message { topic: message("reply", "", Q0).topic, ..asked }).unwrap();
            assert!(!host.has_messages());
        });
        panel.hears(&[r#"reply=1 [UserProperty(("k", "v"))]"#]);
    });
}

#[test]
fn the_programs_replay_goes_on_with_the_least_budget() {
    story_v5(|rig| {
        rig.limit(Limits { budget: 1, ..LIMITS });
        numbers(0..40).iter().for_each(|it| rig.retain(&format!("{it}/level"), it, Q0));
        host!(rig, |host| host.subscribe("+/level", Q0)).unwrap();
        assert_eq!(rig.mail().len(), 40);
    });
}

#[test]
fn a_bad_call_is_refused_by_name() {
    story_v5(|rig| {
        assert_eq!(Message::new("a/#", b"", Q0), Err(Error::InvalidTopic));
        assert_eq!(
            rig.try_publish(message("a", &"x".repeat(1024), Q0)),
            Err(Error::PacketTooLarge)
        );
        for id in [TopicAlias, SubscriptionIdentifier, WillDelayInterval] {
            let refused = Message { properties: number(id, 1), ..message("a", "", Q0) };
            assert_eq!(rig.try_publish(refused), Err(Error::InvalidProperty));
        }
        for filter in ["", "a/#/b", "$share/g"] {
            assert_eq!(host!(rig, |host| host.subscribe(filter, Q0)), Err(Error::InvalidFilter));
        }
        for name in ["", "nobody"] {
            assert_eq!(host!(rig, |host| host.end_session(name)), Err(Error::NotFound));
        }
    });
}

#[test]
fn the_program_can_dismiss_a_client_and_end_a_session() {
    story(|rig| {
        let panel = rig.subscriber("panel", "gone", Q0);
        let hello = rig.hello("sensor").persistent().will("gone", "x", Q0);
        let sensor = hello.join();
        let link = rig.house().last_login.unwrap();
        host!(rig, |host| host.disconnect(link, ReasonCode::SERVER_BUSY)).unwrap();
        sensor.is_dismissed(0x89);
        let sensor = hello.resume();
        host!(rig, |host| host.end_session("sensor")).unwrap();
        sensor.is_dismissed(0x98);
        panel.hears(&["gone=x", "gone=x"]);
        hello.join();
    });
}

#[test]
fn the_program_sees_which_session_is_full_and_can_free_its_topics() {
    story(|rig| {
        rig.sleeper("retired", "a", Q1);
        rig.client("panel");
        (0..16).for_each(|_| rig.publish("a", "123", Q1));
        assert_eq!(rig.try_publish(message("a", "", Q1)), Err(Error::SessionFull));
        let views: Vec<_> = host!(rig, |host| host
            .sessions()
            .map(|it| (
                it.who.client_id.as_str().to_owned(),
                it.link.is_some(),
                it.bytes,
                it.is_full
            ))
            .collect());
        assert_eq!(views, [("retired".into(), false, 64, true), ("panel".into(), true, 0, false)]);
        host!(rig, |host| host.end_session("retired")).unwrap();
        rig.publish("a", "", Q1);
    });
}

#[test]
fn a_program_that_reads_slowly_loses_no_qos_1() {
    story(|rig| {
        host!(rig, |host| host.subscribe("a", Q1)).unwrap();
        let (sensor, mut count) = (rig.client("sensor"), 0);
        sensor.burst("a", 0..100, Q1);
        for _ in 0..10 {
            rig.advance(500);
            count += rig.mail().len();
        }
        assert_eq!((count, sensor.heard().len(), rig.counters().refused), (100, 100, 0));
    });
}
