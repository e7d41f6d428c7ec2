//! What must not or cannot be sent is refused by name, and never trimmed.

use rungmq::protocol::{
    Codec, ConnAck, Connect, DecodeError, EncodeError, Notice, Packet, PacketType, Properties,
    Publish, QoS, ReasonCode, Request, RetainHandling, SubAck, SubscribeOptions, TopicFilter, V5,
    V311, Version, Will,
};

use crate::by_hand::{id, list, name, publish, request, text};
use crate::random::samples;
use crate::sample::Sample;
use crate::standard::Spot;

#[track_caller]
fn assert_needs_5<'a>(sample: impl Into<Sample<'a>>) {
    let sample = sample.into();
    assert_eq!(sample.encode::<V311>(), Err(EncodeError::NotInThisVersion), "{sample:?}");
    sample.assert_is::<V5>(&sample.by_hand(Version::V5));
}

#[track_caller]
fn assert_both_refuse<'a>(sample: impl Into<Sample<'a>>, refusal: impl Into<EncodeError>) {
    let (sample, refusal) = (sample.into(), Some(refusal.into()));
    assert_eq!((sample.encode::<V311>().err(), sample.encode::<V5>().err()), (refusal, refusal));
}

fn subscribe(request: Request<'_>) -> Sample<'_> {
    Sample::Subscribe(id(1), Properties::NONE, vec![request])
}

#[test]
fn a_5_packet_crosses_311_whole_or_not_at_all() {
    let mut verdicts = [0; 2];
    for sample in samples(Version::V5, 1000) {
        let sent = sample.encode::<V311>();
        verdicts[usize::from(sent.is_ok())] += 1;
        match sent {
            Ok(bytes) => assert_eq!(Sample::decode::<V311>(&bytes), Ok(sample)),
            Err(refusal) => assert_eq!(refusal, EncodeError::NotInThisVersion, "{sample:?}"),
        }
    }
    assert!(verdicts.iter().all(|&count| count > 3000), "too one-sided: {verdicts:?}");
}

#[test]
fn properties_need_5_wherever_they_stand() {
    for spot in Spot::all().filter(|&spot| spot != Spot::In(PacketType::Auth)) {
        assert_needs_5(Sample::with(spot, &[0], list("26 00 01 'k' 00 01 'v'")));
    }
}

#[test]
fn auth_needs_5() {
    assert_needs_5(Packet::Auth(Notice::default()));
}

#[test]
fn an_alias_needs_5() {
    assert_needs_5(Packet::Publish(
        Publish { topic: None, properties: list("23 00 01"), ..publish("t") },
        b"",
    ));
    let added = V311::encode_publish(&publish("t"), Some(id(1)), 0, &mut [0; 64]);
    assert_eq!(added, Err(EncodeError::NotInThisVersion));
}

#[test]
fn every_subscription_option_but_the_qos_needs_5() {
    let plain = SubscribeOptions::default();
    for options in [
        SubscribeOptions { no_local: true, ..plain },
        SubscribeOptions { retain_as_published: true, ..plain },
        SubscribeOptions { retain_handling: RetainHandling::IfNew, ..plain },
        SubscribeOptions { retain_handling: RetainHandling::Never, ..plain },
    ] {
        let requests = vec![request("a", plain), request("b", options)];
        assert_needs_5(Sample::Subscribe(id(1), Properties::NONE, requests));
    }
}

/// 3.1.1, [MQTT-3.1.2-22].
#[test]
fn a_password_without_a_user_name_needs_5() {
    let connect = Connect { client_id: text("c"), password: Some(b"token"), ..Connect::default() };
    assert_needs_5(Packet::Connect(connect));
}

/// 3.1.1, [MQTT-3.1.3-7].
#[test]
fn a_lasting_session_without_a_client_identifier_needs_5() {
    let connect = Connect { client_id: text(""), clean_start: false, ..Connect::default() };
    assert_needs_5(Packet::Connect(connect));
    // A server must still read it, to answer with return code 2 (3.1.1, [MQTT-3.1.3-8]).
    let bytes = Sample::Other(Packet::Connect(connect)).by_hand(Version::V311);
    assert_eq!(V311::decode(&bytes), Ok(Packet::Connect(connect)));
}

/// [MQTT-3.3.1-2]
#[test]
fn a_duplicate_at_qos_0_is_refused() {
    let duplicate = Publish { dup: true, ..publish("t") };
    assert_both_refuse(Packet::Publish(duplicate, b""), DecodeError::Flags);
}

/// [MQTT-3.2.2-6]
#[test]
fn a_session_in_a_refusing_connack_is_refused() {
    let reason = ReasonCode::NOT_AUTHORIZED;
    let connack = ConnAck { session_present: true, reason, properties: Properties::NONE };
    assert_both_refuse(Packet::ConnAck(connack), DecodeError::Flags);
}

#[test]
fn an_empty_list_is_refused() {
    let (id, properties, empty) = (id(1), Properties::NONE, DecodeError::EmptyList);
    assert_both_refuse(Sample::Subscribe(id, properties, vec![]), empty);
    assert_both_refuse(Sample::Unsubscribe(id, properties, vec![]), empty);
    let no_codes = SubAck { id, properties, codes: &[] };
    assert_both_refuse(Packet::SubAck(no_codes), empty);
    assert_eq!(Sample::Other(Packet::UnsubAck(no_codes)).encode::<V5>(), Err(empty.into()));
}

#[test]
fn binary_fields_hold_at_most_65_535_bytes() {
    let long = vec![0; 65_536];
    let login = Connect { client_id: text("c"), user_name: Some(text("u")), ..Connect::default() };
    let connects = |payload| {
        let (qos, properties) = (QoS::AtMostOnce, Properties::NONE);
        let will = Some(Will { topic: name("t"), payload, qos, retain: false, properties });
        [Connect { will, ..login }, Connect { password: Some(payload), ..login }]
            .map(|connect| Sample::Other(Packet::Connect(connect)))
    };
    for longest in connects(&long[1..]) {
        longest.assert_is::<V311>(&longest.by_hand(Version::V311));
        longest.assert_is::<V5>(&longest.by_hand(Version::V5));
    }
    for too_long in connects(&long) {
        assert_both_refuse(too_long, EncodeError::TooLong);
    }
}

#[test]
fn a_list_longer_than_any_packet_is_refused() {
    let long = "x".repeat(65_535);
    let filters = vec![TopicFilter::new(&long).unwrap(); 4096];
    assert_both_refuse(Sample::Unsubscribe(id(1), Properties::NONE, filters), EncodeError::TooLong);
}

#[test]
fn a_publish_needs_a_topic_or_exactly_one_alias() {
    let mut out = [0; 64];
    let nameless = Publish { topic: None, ..publish("t") };
    assert_eq!(
        V5::encode_publish(&nameless, None, 0, &mut out),
        Err(DecodeError::TopicName.into())
    );
    assert_eq!(
        V311::encode_publish(&nameless, None, 0, &mut out),
        Err(EncodeError::NotInThisVersion)
    );
    let aliased = Publish { properties: list("23 00 01"), ..nameless };
    let twice = V5::encode_publish(&aliased, Some(id(2)), 0, &mut out);
    assert_eq!(twice, Err(DecodeError::PropertyRepeated.into()));
}

/// [MQTT-3.8.3-4] [MQTT-4.8.2-2]
#[test]
fn a_shared_subscription_must_be_whole_and_may_not_be_no_local() {
    let options = SubscribeOptions { no_local: true, ..SubscribeOptions::default() };
    let no_local = subscribe(request("$share/g/t", options));
    assert_eq!(no_local.encode::<V5>(), Err(DecodeError::SubscribeOptions.into()));
    let filter = TopicFilter::received(b"$share/g").unwrap();
    let no_filter = subscribe(Request { filter, options: SubscribeOptions::default() });
    assert_eq!(no_filter.encode::<V5>(), Err(DecodeError::TopicFilter.into()));
    no_filter.assert_is::<V311>(&no_filter.by_hand(Version::V311));
}

/// Section 3.15.2.2.2.
#[test]
fn a_step_of_authentication_must_name_its_method() {
    let step = Notice { reason: ReasonCode::CONTINUE_AUTHENTICATION, ..Notice::default() };
    let sent = Sample::Other(Packet::Auth(step)).encode::<V5>();
    assert_eq!(sent, Err(DecodeError::PropertyMissing.into()));
}
