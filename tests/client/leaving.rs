//! The Will, the farewell, and the ways to stop.

use rungmq::protocol::TopicName;

use crate::rig::*;

fn will(payload: &'static str) -> Will<'static> {
    let (topic, properties) = (TopicName::new("plc/state").unwrap(), Properties::NONE);
    Will { topic, payload: payload.as_bytes(), qos: AtLeastOnce, retain: true, properties }
}

#[test]
fn the_will_can_be_changed_or_dropped_between_connections() {
    for mut setup in Setup::each() {
        (setup.config.will, setup.config.user_name) = (Some(will("gone")), Some("user"));
        let mut rig = setup.connected();
        let wills = [setup.config.will, Some(will("gone for longer")), Some(will("")), None];
        for next in &wills[1..] {
            rig.set_will(next.as_ref()).unwrap();
            rig.cut_and_reconnect();
        }
        let connects = rig.broker().connects();
        assert!(connects.iter().map(|connect| connect.will).eq(wills));
        assert!(connects.iter().all(|connect| connect.user_name.unwrap() == "user"));
    }
}

#[test]
fn will_and_connect_properties_reach_the_wire() {
    let delayed = Will { properties: number(PropertyId::WillDelayInterval, 30), ..will("gone") };
    let mut setup = Setup::v5();
    (setup.config.will, setup.config.properties) = (Some(delayed), list(&[Entry::user("k", "v")]));
    let connect = setup.connected().broker().connects()[0];
    assert_eq!(connect.will, Some(delayed));
    assert_eq!(connect.properties.find(PropertyId::UserProperty), Some(Entry::user("k", "v")));
    assert_eq!(Setup::v311().idle().set_will(Some(&delayed)), Err(Error::NotInThisVersion.into()));
}

#[test]
fn a_requested_reconnect_sends_no_disconnect_so_the_will_stands() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.reconnect();
        rig.advance_seconds(2);
        assert!(matches!(rig.broker().packets()[..], [Sent::Connect(..), Sent::Connect(..)]));
        assert_eq!((rig.faults(), rig.status().reconnects), (vec![Fault::Requested], 1));
    }
}

#[test]
fn the_farewell_carries_its_reason_and_properties() {
    let (reason, why) = (ReasonCode::DISCONNECT_WITH_WILL, list(&[Entry::user("why", "service")]));
    let mut rig = Setup::v5().connected();
    rig.set_farewell(reason, why).unwrap();
    let longer = number(PropertyId::SessionExpiryInterval, 60);
    assert_eq!(rig.set_farewell(reason, longer), Err(Error::InvalidArgument.into()));
    rig.disconnect();
    rig.settle();
    assert_eq!(rig.broker().last_packet(), Sent::Disconnect(reason, why));
    let refusal = Setup::v311().idle().set_farewell(reason, Properties::NONE);
    assert_eq!(refusal, Err(Error::NotInThisVersion.into()));
}

#[test]
fn a_disconnect_from_a_handler_acknowledges_only_what_was_delivered() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.on_event(|event, handle| {
            if let Event::Message(_) = event {
                handle.disconnect();
            }
        });
        (1..=3).for_each(|id| rig.broker().deliver(&Letter::new("a", "1", AtLeastOnce, id)));
        rig.advance_seconds(600);
        let farewell = Sent::Disconnect(ReasonCode::SUCCESS, Properties::NONE);
        assert_eq!(rig.broker().packets()[1..], [Sent::Ack(PUBACK, 1), farewell]);
        assert_eq!((rig.messages().len(), rig.status().state), (1, State::Idle));
    }
}

#[test]
fn a_finish_connects_again_to_send_what_is_pending() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.cut_link();
        rig.send("log", "last", ExactlyOnce);
        rig.finish(10_000);
        rig.advance_until(|status| status.safe_to_sleep);
        assert_eq!(rig.outcomes(), [Outcome::Acknowledged]);
        assert_eq!(rig.events().last(), Some(&Told::Finished { unconfirmed: 0 }));
    }
}

#[test]
fn a_finish_in_an_outage_ends_on_time_and_keeps_the_queue() {
    for setup in Setup::each() {
        for opening in [Ok(link::Stage::Connecting), Err(link::LinkError::Refused)] {
            let mut rig = setup.idle();
            rig.broker().opening = opening;
            rig.send("log", "kept", AtLeastOnce);
            rig.connect();
            rig.finish(10_000);
            rig.advance_seconds(100);
            assert_eq!(rig.told.last(), Some(&(10_000, Told::Finished { unconfirmed: 1 })));
            rig.broker().opening = Ok(link::Stage::Open);
            rig.go_online();
            assert_eq!(rig.broker().delivered_texts(), ["kept"]);
        }
    }
}

#[test]
fn connecting_calls_off_a_finish() {
    for setup in Setup::each() {
        let mut rig = setup.connected();
        rig.finish(1000);
        rig.connect();
        rig.advance_seconds(10);
        assert_eq!((rig.is_connected(), rig.events()), (true, vec![]));
    }
}

#[test]
fn a_reason_that_came_just_before_a_failed_write_is_still_read() {
    let mut rig = Setup::v5().connected();
    rig.broker().script(|_| Reply::Close(disconnect(ReasonCode::QUOTA_EXCEEDED, Properties::NONE)));
    (0..2).for_each(|_| _ = rig.send("log", pattern(0..3000), AtMostOnce));
    rig.settle();
    assert_eq!((rig.faults(), rig.status().reason_code), (vec![Fault::Dismissed], 0x97));
}

#[test]
fn a_farewell_keeps_within_the_brokers_packet_size() {
    let mut rig = Setup::v5().stating(PropertyId::MaximumPacketSize, 64).connected();
    let text = [b'x'; 200];
    rig.set_farewell(
        ReasonCode::DISCONNECT_WITH_WILL,
        list(&[Entry::bytes(PropertyId::ReasonString, &text)]),
    )
    .unwrap();
    rig.disconnect();
    rig.settle();
    assert_eq!(rig.broker().arrivals.last().unwrap().size, 3);
}
