//! The RETAIN flag, deletes, and what a subscription brings up.

use crate::rig::*;

fn outbound(retain: Retain, source: Protocol) -> Rig {
    Setup::of(&[Mapping::new("#", Out, retain)]).speaking(source, Protocol::V5).connected()
}

/// What crosses of a flagged message, a plain one and a plain empty one.
fn crossing(retain: Retain, source: Protocol) -> Vec<(String, bool)> {
    let mut rig = outbound(retain, source);
    rig.local().retain("a", "flagged", AtLeastOnce);
    rig.local().say("a", "plain", AtLeastOnce);
    rig.local().say("a", "", AtLeastOnce);
    rig.settle();
    assert_eq!(rig.local().owed(), 0);
    let Traffic { forwarded, replays_ignored, .. } = rig.status().outbound;
    assert_eq!(forwarded + replays_ignored, 3);
    rig.upstream().delivered.iter().map(|letter| (letter.text(), letter.retain)).collect()
}

fn all_three(flags: [bool; 3]) -> Vec<(String, bool)> {
    ["flagged", "plain", ""].map(String::from).into_iter().zip(flags).collect()
}

#[test]
fn keep_passes_the_flag_and_on_3_1_1_takes_an_empty_message_for_a_delete() {
    assert_eq!(crossing(Retain::Keep, Protocol::V5), all_three([true, false, false]));
    assert_eq!(crossing(Retain::Keep, Protocol::V311), all_three([true, false, true]));
}

#[test]
fn always_retains_every_message() {
    assert_eq!(crossing(Retain::Always, Protocol::V311), all_three([true; 3]));
}

#[test]
fn strip_never_passes_an_old_value_off_as_a_live_one() {
    assert_eq!(crossing(Retain::Strip, Protocol::V311), all_three([false; 3])[1..]);
}

#[test]
fn strip_passes_over_what_a_fallback_brought_up_after_the_return_to_5_0() {
    let strip = Setup::of(&[Mapping::new("#", Out, Retain::Strip)]);
    let mut rig = strip.speaking(Protocol::V5_OR_V311, Protocol::V5).start();
    rig.local().script(|it| if it.link == 1 { Reply::Close(vec![]) } else { Reply::Usual });
    rig.advance_seconds(1);
    assert_eq!((rig.status().local.connected, rig.status().local.version), (true, 4));
    rig.local().reset_link();
    rig.advance_seconds(10);
    assert_eq!(rig.status().local.version, 5);
    rig.local().retain("a", "old", AtLeastOnce);
    rig.settle();
    assert_eq!((rig.local().owed(), rig.upstream().delivered.len()), (0, 0));
}

#[test]
fn a_5_0_source_is_asked_for_retained_messages_once_or_never() {
    // QoS 1, with Retain As Published (8) and Retain Handling 1 (16) or 2 (32).
    for (retain, options) in [(Retain::Keep, 25), (Retain::Always, 17), (Retain::Strip, 33)] {
        let Sent::Subscribe { filters, .. } = outbound(retain, Protocol::V5).local().last_packet()
        else {
            panic!("the bridge subscribes");
        };
        assert_eq!(filters, [("#".into(), options)]);
    }
}

#[test]
fn an_old_value_that_a_new_session_brings_up_does_not_undo_a_delete() {
    let mut rig = Setup::of(&[Mapping::new("#", Both, Retain::Keep)]).start();
    rig.upstream().go_down();
    rig.settle();
    rig.local().retain("a", "", AtMostOnce);
    rig.settle();
    rig.upstream().retain("a", "old", AtLeastOnce);
    rig.upstream().retain("b", "untouched", AtLeastOnce);
    rig.upstream().script(|arrival| match arrival.packet {
        Sent::Publish(_) => Reply::Quietly,
        _ => Reply::Usual,
    });
    rig.upstream().come_up();
    rig.advance_seconds(5);
    assert_eq!(rig.local().delivered_texts(), ["untouched"]);
    assert_eq!((rig.status().inbound.replays_ignored, rig.upstream().owed()), (1, 0));
}

#[test]
fn two_retained_values_that_pass_each_other_leave_one_on_both_sides() {
    let mut rig = Setup::of(&[Mapping::new("#", Both, Retain::Keep)]).connected();
    rig.local().retain("a", "ours", AtLeastOnce);
    rig.upstream().retain("a", "theirs", AtLeastOnce);
    rig.settle();
    let arrived = |peer: &mut Peer| (peer.delivered_texts(), peer.delivered[0].retain);
    assert_eq!(arrived(rig.upstream()), (vec!["ours".into()], true));
    assert_eq!(arrived(rig.local()), (vec!["theirs".into()], false));
}
