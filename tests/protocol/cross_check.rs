//! Both directions against `mqttbytes`, an independent implementation of both versions.

use bytes::BytesMut;
use mqttbytes::{v4, v5};
use rungmq::protocol::{
    Codec, Connect, Delivery, Packet, Properties, PropertyId, Publish, V5, V311, Version,
};

use crate::by_hand::{id, list, publish};
use crate::random::samples;
use crate::sample::Sample;

/// Has the other implementation read a packet and write it again.
macro_rules! echo {
    ($version:ident, $bytes:expr, $disconnect:pat => $write_disconnect:expr, $out:ident) => {{
        use $version::Packet::*;
        let mut $out = BytesMut::new();
        let read = $version::read(&mut BytesMut::from($bytes), usize::MAX);
        read.and_then(|packet| match packet {
            Connect(packet) => packet.write(&mut $out),
            ConnAck(packet) => packet.write(&mut $out),
            Publish(packet) => packet.write(&mut $out),
            PubAck(packet) => packet.write(&mut $out),
            PubRec(packet) => packet.write(&mut $out),
            PubRel(packet) => packet.write(&mut $out),
            PubComp(packet) => packet.write(&mut $out),
            Subscribe(packet) => packet.write(&mut $out),
            SubAck(packet) => packet.write(&mut $out),
            Unsubscribe(packet) => packet.write(&mut $out),
            UnsubAck(packet) => packet.write(&mut $out),
            PingReq => $version::PingReq.write(&mut $out),
            PingResp => $version::PingResp.write(&mut $out),
            $disconnect => $write_disconnect,
        })
        .map(|_| $out.to_vec())
    }};
}

/// Leaves out the valid packets that `mqttbytes` 0.6 cannot hold or misreads.
fn is_within_its_reach(version: Version, sample: &Sample<'_>) -> bool {
    let is_word = |bytes: &[u8]| !bytes.is_empty() && str::from_utf8(bytes).is_ok();
    match *sample {
        // It keeps a login as two strings, of which an empty one is absent.
        Sample::Other(Packet::Connect(Connect { user_name, password, .. })) => {
            user_name.is_none_or(|name| is_word(name.as_bytes())) && password.is_none_or(is_word)
        }
        // It counts the identifier byte of a Subscription Identifier twice.
        Sample::Subscribe(_, properties, _)
        | Sample::Other(Packet::Publish(Publish { properties, .. }, _)) => {
            !properties.has(PropertyId::SubscriptionIdentifier)
        }
        // It writes no Property Length for an empty list, against [MQTT-2.2.2-1].
        Sample::Other(Packet::ConnAck(connack)) if version == Version::V5 => {
            !connack.properties.is_empty()
        }
        // It demands a Property Length, and lacks the code 0x8C.
        Sample::Other(Packet::Disconnect(notice)) if version == Version::V5 => {
            !notice.properties.is_empty() && notice.reason.0 != 0x8C
        }
        Sample::Other(Packet::Auth(_)) => false,
        _ => true,
    }
}

/// Sorts properties by identifier, since their order has no meaning (section 2.2.2.2).
fn sort(properties: &mut Properties<'_>) {
    let (mut rest, mut entries) = (*properties, Vec::new());
    while let Some((_, after)) = rest.split_first() {
        entries.push(rest.as_bytes().strip_suffix(after.as_bytes()).unwrap());
        rest = after;
    }
    entries.sort_by_key(|entry| entry[0]);
    *properties = Properties::new(entries.concat().leak()).unwrap();
}

fn sorted(mut sample: Sample<'_>) -> Sample<'_> {
    use Packet::*;
    match &mut sample {
        Sample::Subscribe(_, properties, _) | Sample::Unsubscribe(_, properties, _) => {
            sort(properties);
        }
        Sample::Other(Connect(connect)) => {
            sort(&mut connect.properties);
            connect.will.iter_mut().for_each(|will| sort(&mut will.properties));
        }
        Sample::Other(ConnAck(connack)) => sort(&mut connack.properties),
        Sample::Other(Publish(publish, _)) => sort(&mut publish.properties),
        Sample::Other(PubAck(ack) | PubRec(ack) | PubRel(ack) | PubComp(ack)) => {
            sort(&mut ack.properties);
        }
        Sample::Other(SubAck(ack) | UnsubAck(ack)) => sort(&mut ack.properties),
        Sample::Other(Disconnect(notice)) => sort(&mut notice.properties),
        Sample::Other(_) => {}
    }
    sample
}

fn assert_echoes<C: Codec>(echo: impl Fn(&[u8]) -> Result<Vec<u8>, mqttbytes::Error>) {
    let mut types_seen = std::collections::BTreeSet::new();
    for sample in samples(C::VERSION, 500).filter(|each| is_within_its_reach(C::VERSION, each)) {
        let ours = sample.encode::<C>().unwrap();
        let theirs = echo(&ours).unwrap_or_else(|error| panic!("{error:?} for {sample:?}"));
        assert_eq!(Sample::decode::<C>(&theirs).map(sorted), Ok(sorted(sample)));
        types_seen.insert(ours[0] / 16);
    }
    assert!(types_seen.into_iter().eq(1..=14));
}

#[test]
fn packets_of_311_come_back_unchanged() {
    assert_echoes::<V311>(
        |bytes| echo!(v4, bytes, Disconnect => v4::Disconnect.write(&mut out), out),
    );
}

#[test]
fn packets_of_5_come_back_unchanged() {
    assert_echoes::<V5>(
        |bytes| echo!(v5, bytes, Disconnect(packet) => packet.write(&mut out), out),
    );
}

/// An echo would hide two fields that are swapped on the way out and again on the way in.
#[test]
fn both_give_the_fields_of_a_publish_the_same_meaning() {
    let mut theirs = v5::Publish::new("tank/level", mqttbytes::QoS::ExactlyOnce, "71");
    (theirs.pkid, theirs.retain) = (0x0102, true);
    theirs.properties = Some(v5::PublishProperties {
        payload_format_indicator: Some(1),
        message_expiry_interval: Some(30),
        topic_alias: Some(7),
        response_topic: Some("r".into()),
        correlation_data: Some("c".into()),
        user_properties: vec![("k".into(), "v".into())],
        subscription_identifiers: vec![128],
        content_type: Some("t".into()),
    });
    let mut bytes = BytesMut::new();
    theirs.write(&mut bytes).unwrap();
    let properties = list(
        "01 01  02 00 00 00 1E  23 00 07  08 00 01 'r'  09 00 01 'c'  26 00 01 'k' 00 01 'v' \
         0B 80 01  03 00 01 't'",
    );
    let delivery = Delivery::ExactlyOnce(id(0x0102));
    let ours = Publish { delivery, retain: true, properties, ..publish("tank/level") };
    Sample::Other(Packet::Publish(ours, b"71")).assert_is::<V5>(&bytes);
}
