//! Enhanced authentication (5.0, section 4.12).

use crate::rig::*;

const CONTINUE: ReasonCode = ReasonCode::CONTINUE_AUTHENTICATION;
const METHOD: Entry = Entry::bytes(PropertyId::AuthenticationMethod, b"SCRAM");

fn step(data: &str) -> Properties<'static> {
    list(&[METHOD, Entry::bytes(PropertyId::AuthenticationData, data.as_bytes())])
}

fn setup() -> Setup<'static> {
    let mut setup = Setup { stated: list(&[METHOD]), ..Setup::v5() };
    setup.config.authentication_method = Some("SCRAM");
    setup
}

/// A client that has sent `hello`, and been challenged.
fn challenged() -> Rig {
    let mut rig = setup().idle();
    rig.broker().ignore(|_| true);
    rig.authenticate(b"hello").unwrap();
    rig.connect();
    rig.settle();
    rig.hear(&auth(CONTINUE, step("nonce")));
    rig
}

fn first_steps(rig: &mut Rig) -> Vec<Option<&'static [u8]>> {
    let data = |list: Properties<'static>| Some(list.find(PropertyId::AuthenticationData)?.bytes);
    rig.broker().connects().iter().map(|connect| data(connect.properties)).collect()
}

#[test]
fn a_client_passes_through_all_seven_states() {
    let mut rig = setup().idle();
    let mut states = vec![];
    let mut note = |rig: &mut Rig| {
        rig.settle();
        states.push(rig.status().state);
    };
    note(&mut rig);
    rig.broker().ignore(|_| true);
    rig.broker().opening = Ok(link::Stage::Connecting);
    rig.connect();
    note(&mut rig);
    rig.broker().opening = Ok(link::Stage::Open);
    note(&mut rig);
    rig.broker().send(&auth(CONTINUE, step("nonce")));
    note(&mut rig);
    rig.authenticate(b"proof").unwrap();
    rig.settle();
    rig.broker().send(&connack(Version::V5, false, 0, step("signature")));
    note(&mut rig);
    rig.broker().close_link();
    note(&mut rig);
    rig.broker().behave();
    rig.go_online();
    rig.broker().is_slow_to_shut_down = true;
    rig.disconnect();
    note(&mut rig);
    rig.broker().is_slow_to_shut_down = false;
    note(&mut rig);

    use State::*;
    let opening = [Idle, Connecting, AwaitingConnAck, Authenticating];
    assert_eq!(states, [opening, [Connected, Reconnecting, Disconnecting, Idle]].concat());
}

#[test]
fn steps_alternate_and_nothing_else_is_sent_until_the_broker_accepts() {
    let mut rig = challenged();
    rig.send("tank/level", "71", AtMostOnce);
    rig.authenticate(b"proof").unwrap();
    assert_eq!(rig.authenticate(b"again"), Err(Error::NotNow.into()));
    rig.settle();
    rig.hear(&auth(CONTINUE, step("more")));
    rig.authenticate(b"last").unwrap();
    rig.settle();
    assert_eq!(first_steps(&mut rig), [Some(&b"hello"[..])]);
    assert_eq!(
        rig.broker().packets()[1..],
        ["proof", "last"].map(|it| Sent::Auth(CONTINUE, step(it)))
    );
    assert_eq!(rig.events()[1..], ["nonce", "more"].map(|it| Told::Challenge(it.into())));
    rig.hear(&connack(Version::V5, false, 0, step("signature")));
    assert_eq!(rig.outcomes(), [Outcome::Sent]);
}

#[test]
fn an_answer_that_was_never_sent_does_not_open_the_next_attempt() {
    let mut rig = challenged();
    rig.authenticate(b"proof").unwrap();
    rig.cut_link();
    rig.advance_seconds(3);
    assert_eq!(first_steps(&mut rig), [Some(&b"hello"[..]), None]);
}

#[test]
fn an_unanswered_challenge_times_out_by_name() {
    let mut rig = challenged();
    rig.advance_seconds(15);
    assert_eq!(rig.endings(), [(15_000, Fault::AuthenticationTimeout)]);
}

#[test]
fn messages_flow_during_a_re_authentication() {
    let mut rig = setup().connected();
    rig.authenticate(b"fresh").unwrap();
    rig.settle();
    assert_eq!(rig.broker().last_packet(), Sent::Auth(ReasonCode::RE_AUTHENTICATE, step("fresh")));
    rig.hear(&auth(CONTINUE, step("nonce")));
    rig.send("tank/level", "71", AtLeastOnce);
    rig.authenticate(b"proof").unwrap();
    rig.settle();
    assert_eq!(rig.outcomes(), [Outcome::Acknowledged]);
    rig.hear(&auth(ReasonCode::SUCCESS, step("signature")));
    rig.advance_seconds(100);
    assert_eq!(rig.events().last(), Some(&Told::Reauthenticated("signature".into())));
}

#[test]
fn an_unanswered_re_authentication_ends_the_link() {
    let mut rig = setup().connected();
    rig.authenticate(b"fresh").unwrap();
    rig.advance_seconds(30);
    assert_eq!(rig.endings(), [(15_000, Fault::AuthenticationTimeout)]);
}

#[test]
fn another_method_or_a_step_out_of_turn_is_a_protocol_error() {
    let other = list(&[Entry::bytes(PropertyId::AuthenticationMethod, b"PLAIN")]);
    let mut answered = challenged();
    answered.authenticate(b"proof").unwrap();
    answered.settle();
    for (mut rig, packet) in [
        (answered, auth(CONTINUE, other)),
        (challenged(), auth(CONTINUE, step("again"))),
        (challenged(), connack(Version::V5, false, 0, other)),
        (setup().connected(), auth(CONTINUE, step("unasked"))),
    ] {
        rig.hear(&packet);
        assert_eq!((rig.status().fault, rig.status().reason_code), (Fault::ProtocolError, 0x82));
    }
}

#[test]
fn a_failed_re_authentication_closes_the_link() {
    let mut rig = setup().connected();
    rig.authenticate(b"stale").unwrap();
    rig.settle();
    rig.hear(&disconnect(ReasonCode::NOT_AUTHORIZED, Properties::NONE));
    assert_eq!((rig.faults(), rig.broker().is_open), (vec![Fault::Dismissed], false));
}

#[test]
fn a_step_too_large_for_the_broker_is_refused() {
    let stated = list(&[METHOD, Entry::number(PropertyId::MaximumPacketSize, 40)]);
    let mut rig = Setup { stated, ..setup() }.connected();
    let len = (0..40).rev().find(|&len| rig.authenticate(&pattern(0..len)).is_ok()).unwrap();
    rig.settle();
    let sent = rig.broker().arrivals[1].clone();
    assert!(matches!(sent.packet, Sent::Auth(..)) && (len..=40).contains(&sent.size));
}

#[test]
fn a_client_without_a_method_answers_no_challenge() {
    let mut rig = Setup::v5().idle();
    rig.broker().script(|_| Reply::With(auth(CONTINUE, step("nonce"))));
    rig.connect();
    rig.settle();
    assert!(matches!(rig.broker().packets()[..], [Sent::Connect(..), Sent::Disconnect(..)]));
    let refusal = Setup::v5().connected().authenticate(b"hello");
    assert_eq!(refusal, Err(Error::InvalidArgument.into()));
}

#[test]
fn it_needs_a_method_and_version_5() {
    assert_eq!(Setup::v5().idle().authenticate(b"hello"), Err(Error::InvalidArgument.into()));
    let mut old = setup();
    old.config.protocol = Protocol::V311;
    assert_eq!(old.build().err(), Some(Error::NotInThisVersion.into()));
}
