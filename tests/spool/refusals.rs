//! Messages that the broker refuses or chokes on.

use rungmq::bridge::{Obstacle, OnRefusal};

use crate::client::*;
use crate::flash::{Flash, TEARS};
use crate::site::{Plan, Site, firsts, numbers};

fn refuse(rig: &mut Rig<Site>, reason: ReasonCode) {
    rig.broker().script(move |arrival| match &arrival.packet {
        Sent::Publish(it) if it.topic == "bad" => Reply::With(ack_with(PUBACK, it.id, reason)),
        _ => Reply::Usual,
    });
}

#[test]
fn a_refused_message_is_kept_for_later_while_the_rest_flow() {
    let mut rig = Plan::of(Setup::v5()).online();
    refuse(&mut rig, ReasonCode::NOT_AUTHORIZED);
    rig.spool_numbers("bad", 0..1, AtLeastOnce);
    rig.spool_numbers("good", 1..100, AtLeastOnce);
    rig.advance_seconds(590);
    assert_eq!(rig.numbers(), numbers(1..100));
    assert_eq!(rig.program.undelivered, [("0".into(), Obstacle::Refused, true)]);
    assert_eq!(rig.forwarding().last_reason, ReasonCode::NOT_AUTHORIZED.0);

    rig.advance_seconds(20);
    assert_eq!((rig.forwarding().kept, rig.waiting()), (2, 1));
    rig.broker().behave();
    rig.advance_seconds(1200);
    assert_eq!((rig.numbers(), rig.waiting()), ([numbers(1..100), vec![0]].concat(), 0));
}

#[test]
fn a_refused_message_is_discarded_if_that_was_chosen() {
    let mut plan = Plan::of(Setup::v5());
    plan.forwarder.on_refusal = OnRefusal::Discard;
    let mut rig = plan.online();
    refuse(&mut rig, ReasonCode::NOT_AUTHORIZED);
    rig.spool_numbers("bad", 0..1, AtLeastOnce);
    rig.advance_seconds(1);
    assert_eq!(rig.program.undelivered, [("0".into(), Obstacle::Refused, false)]);
    assert_eq!((rig.forwarding().discarded, rig.waiting()), (1, 0));
}

#[test]
fn a_broker_without_room_is_given_a_rest_and_order_holds() {
    let mut rig = Plan::of(Setup::v5()).online();
    refuse(&mut rig, ReasonCode::QUOTA_EXCEEDED);
    rig.spool_numbers("bad", 0..20, AtLeastOnce);
    rig.advance_seconds(30);
    assert!(rig.broker().publishes().len() < 40);
    rig.broker().behave();
    rig.advance_seconds(2);
    assert_eq!((rig.numbers(), rig.forwarding().kept), (numbers(0..20), 0));
}

#[test]
fn a_message_that_closes_the_link_is_kept_and_the_rest_flow() {
    for setup in [Setup::v311(), Setup::v311().persistent()] {
        let mut rig = Plan::of(setup).offline();
        rig.broker().script(|arrival| match &arrival.packet {
            Sent::Publish(it) if it.topic == "bad" => Reply::Close(vec![]),
            _ => Reply::Usual,
        });
        rig.spool_numbers("good", 0..3, AtLeastOnce);
        rig.spool_numbers("bad", 99..100, AtLeastOnce);
        rig.spool_numbers("good", 3..30, AtLeastOnce);
        rig.go_online();
        rig.advance_seconds(500);
        assert_eq!(firsts(&rig.numbers()), numbers(0..30));
        assert_eq!(rig.program.undelivered, [("99".into(), Obstacle::ClosesLink, true)]);
    }
}

#[test]
fn a_message_that_is_never_acknowledged_is_kept_and_the_rest_flow() {
    let mut rig = Plan::of(Setup::v5()).online();
    rig.broker().ignore(|packet| matches!(packet, Sent::Publish(it) if it.topic == "bad"));
    rig.spool_numbers("bad", 99..100, AtLeastOnce);
    rig.advance_seconds(100);
    rig.spool_numbers("good", 0..30, AtLeastOnce);
    rig.advance_seconds(200);
    assert_eq!(rig.numbers(), numbers(0..30));
    assert_eq!(rig.program.undelivered, [("99".into(), Obstacle::Unanswered, true)]);
}

#[test]
fn no_message_is_blamed_for_a_broker_that_acknowledges_none() {
    let mut rig = Plan::of(Setup::v5()).online();
    rig.broker().fall_silent();
    rig.spool_numbers("t", 0..30, AtLeastOnce);
    rig.advance_seconds(3600);
    rig.broker().behave();
    rig.advance_seconds(200);
    assert_eq!((rig.numbers(), rig.forwarding().kept), (numbers(0..30), 0));
}

#[test]
fn a_message_that_the_broker_does_not_offer_is_kept() {
    let mut rig = Plan::of(Setup::v5().stating(PropertyId::MaximumQos, 1)).online();
    rig.spool_numbers("t", 0..1, ExactlyOnce);
    rig.spool_numbers("t", 1..2, AtLeastOnce);
    rig.advance_seconds(1);
    assert_eq!(rig.numbers(), [1]);
    assert_eq!(rig.program.undelivered, [("0".into(), Obstacle::NotOfferedByPeer, true)]);
}

#[test]
fn a_cut_while_messages_go_to_the_back_loses_none() {
    let plan = Plan::of(Setup::v5());
    for (at, tear) in (0..20).zip(TEARS.into_iter().cycle()) {
        let mut rig = plan.on(Flash::new(8, 512, 4));
        for number in 0..30 {
            rig.spool_numbers(
                ["bad", "good"][number as usize % 2],
                number..number + 1,
                AtLeastOnce,
            );
        }
        rig.advance_seconds(1);
        refuse(&mut rig, ReasonCode::NOT_AUTHORIZED);
        rig.program.flash.cut_at(at, tear);
        rig.go_online();
        while !rig.program.flash.is_off {
            rig.advance_seconds(10);
        }
        let mut after = plan.after_reset(&rig);
        after.go_online();
        after.advance_seconds(2);
        let mut got = firsts(&[rig.numbers(), after.numbers()].concat());
        got.sort_unstable();
        assert_eq!(got, numbers(0..30), "cut at {at}");
    }
}

#[test]
fn a_forbidden_topic_never_crowds_out_the_others() {
    let mut rig = Plan::of(Setup::v5()).on(Flash::new(8, 1024, 4));
    rig.go_online();
    refuse(&mut rig, ReasonCode::NOT_AUTHORIZED);
    for number in 0..1500 {
        rig.spool_numbers("bad", 10_000 + number..10_001 + number, AtLeastOnce);
        rig.spool_numbers("good", number..number + 1, AtLeastOnce);
        rig.advance_seconds(10);
    }
    assert_eq!(rig.numbers(), numbers(0..1500));
    let discarded = rig.forwarding().discarded as usize;
    assert_eq!(rig.program.undelivered.iter().filter(|it| !it.2).count(), discarded);

    rig.broker().behave();
    rig.advance_seconds(86_500);
    assert!(discarded < 1400);
    assert_eq!((rig.numbers().len() + discarded, rig.waiting()), (3000, 0));
}

#[test]
fn an_idle_spool_tries_its_kept_messages_ever_more_rarely() {
    let mut rig = Plan::of(Setup::v5()).online();
    refuse(&mut rig, ReasonCode::NOT_AUTHORIZED);
    rig.spool_numbers("bad", 0..1, AtLeastOnce);
    rig.advance_seconds(3 * 86_400);
    assert_eq!(rig.forwarding().kept, 10);
}

#[test]
fn a_full_spool_with_a_worn_sector_says_so_and_drains_past_a_refused_message() {
    let mut flash = Flash::new(4, 4096, 4);
    flash.worn_out = vec![3];
    let mut rig = Plan::of(Setup::v5()).on(flash);
    rig.spool_numbers("bad", 0..1, AtLeastOnce);
    let end = (1..2000).find(|number: &u32| {
        rig.advance_seconds(2);
        rig.try_spool(Publication::new("good", &number.to_string(), AtLeastOnce))
            == Err(Error::SpoolFull)
    });
    refuse(&mut rig, ReasonCode::NOT_AUTHORIZED);
    rig.go_online();
    rig.advance_seconds(60);
    assert_eq!((rig.numbers(), rig.waiting()), (numbers(1..end.unwrap()), 0));
}

#[test]
fn a_round_of_kept_messages_does_not_wait_for_ever_on_one_that_is_ignored() {
    let mut rig = Plan::of(Setup::v5()).online();
    refuse(&mut rig, ReasonCode::NOT_AUTHORIZED);
    rig.spool_numbers("bad", 98..99, AtLeastOnce);
    rig.advance_seconds(10);
    rig.broker().ignore(|packet| matches!(packet, Sent::Publish(it) if it.topic == "ignored"));
    rig.spool_numbers("ignored", 99..100, AtLeastOnce);
    rig.advance_seconds(700);
    rig.spool_numbers("good", 0..30, AtLeastOnce);
    rig.advance_seconds(400);
    let (kept, rest): (Vec<_>, Vec<_>) =
        firsts(&rig.numbers()).into_iter().partition(|&it| it == 98);
    assert_eq!((kept, rest), (vec![98], numbers(0..30)));
}
