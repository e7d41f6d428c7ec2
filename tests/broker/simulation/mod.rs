//! Correct clients on bad links and tight limits, at random, against a model of the promises.

mod member;
mod room;

use std::collections::BTreeMap;

use fastrand::Rng;

use self::member::Member;
use crate::rig::*;

const MEMBERS: usize = 4;

/// What became of one message.
#[derive(Debug, Default)]
struct Fate {
    author: usize,
    qos: QoS,
    /// Whether it is for the share, and not for every member.
    is_shared: bool,
    attempts: u32,
    /// Whether it was accepted, once its author knows.
    is_accepted: Option<bool>,
    /// How often each member got it through its own subscription, and the share as a whole.
    copies: [u32; MEMBERS],
    shared_copies: u32,
}

/// Each message is its number here.
type Fates = Vec<Fate>;

fn tight(random: &mut Rng) -> Limits {
    let queue_messages = random.u32(2..14);
    Limits {
        clients: MEMBERS as u32 + 2,
        spare_links: random.u32(1..3),
        name_bytes: 160,
        will_bytes: 100,
        packet_bytes: 256,
        send_bytes: random.u32(16..100),
        subscriptions: 20,
        levels: 20,
        level_bytes: 40,
        messages: random.u32(4..24),
        message_bytes: random.u32(300..1000),
        deliveries: random.u32(16..48),
        queue_messages,
        crowded_messages: random.u32(1..=queue_messages),
        retained: 8,
        retained_bytes: 200,
        alias_bytes: 100,
        receive_maximum: random.u16(1..6),
        send_maximum: random.u16(1..6),
        budget: [1, 3, 32][random.usize(..3)],
        ..LIMITS
    }
}

/// Traffic that the model does not follow, and that must not disturb what it does.
fn make_noise(rig: &Rig, random: &mut Rng, drifter: &mut Option<Peer>) {
    let topic = format!("n/{}/{}", random.u8(..3), random.u8(..3));
    let filter = ["n/#", "n/+/1", "n/0/+", "$share/n/n/#"][random.usize(..4)];
    let letter = Letter::new(&topic, "x".repeat(random.usize(..3) * 9), qos(random), 0);
    let letter = Letter { retain: random.bool(), ..letter };
    match (random.u8(..8), &drifter) {
        (0, _) | (_, None) => {
            let hello = rig.hello(["x", "y"][random.usize(..2)]).expiring(random.u32(..3));
            let will = letter.with(number(WillDelayInterval, random.u32(..2)));
            let new = hello.keep_alive(1).will_of(will).stating(TopicAliasMaximum, 2).send();
            *drifter = Some(new);
        }
        (1 | 2, Some(peer)) => {
            peer.send(peer.subscribe_packet(&[(filter, random.u8(..3))], random.u8(..3)));
        }
        (3, Some(peer)) => _ = peer.unsubscribe(&[filter]),
        (4, Some(peer)) => _ = peer.ack(PUBACK, random.u16(1..4)),
        (_, Some(peer)) => {
            let letter = Letter { alias: Some(random.u16(1..3)), ..letter };
            peer.post(letter.with(number(MessageExpiryInterval, random.u32(..3))));
        }
    }
}

fn qos(random: &mut Rng) -> QoS {
    [Q0, Q1, Q2][random.usize(..3)]
}

/// Returns how many messages were accepted, and the counters.
fn simulate(kind: Kind, seed: u64) -> (usize, Counters) {
    println!("{kind:?}, seed {seed}");
    let (rig, mut random) = (Rig::new(kind, Version::V5), Rng::with_seed(seed));
    let limits = tight(&mut random);
    rig.limit(limits);
    let room_at_start = room::measure(&rig);
    let mut members: Vec<_> =
        (0..MEMBERS).map(|it| Member::new(&rig, it, &limits, &mut random)).collect();
    let (mut fates, mut drifter) = (Fates::new(), None);
    for _ in 0..1200 {
        let member = &mut members[random.usize(..MEMBERS)];
        match random.u8(..100) {
            0..25 => member.publish(&mut fates, &mut random),
            25..65 => member.listen(&mut fates, random.usize(1..12)),
            65..67 => member.lose_link(&mut random),
            67..72 => member.change_link(&mut random),
            72..75 => member.browse(&mut random),
            75..80 => make_noise(&rig, &mut random, &mut drifter),
            80..84 => rig.advance(random.u32(..300)),
            _ => _ = rig.poll(),
        }
    }
    drain(&rig, &mut members, &mut fates);
    check(&members, &fates);
    rig.clear_out();
    let counters = rig.counters();
    assert_eq!(room::measure(&rig), room_at_start, "memory has leaked");
    (fates.iter().filter(|fate| fate.is_accepted == Some(true)).count(), counters)
}

/// Mends every link. Then everything must come to its end.
fn drain(rig: &Rig, members: &mut [Member], fates: &mut Fates) {
    for _ in 0..1000 {
        rig.advance(40);
        for member in &mut *members {
            member.mend_link();
            member.listen(fates, usize::MAX);
        }
        let it = rig.status();
        let held = it.waiting + it.awaiting_puback + it.awaiting_pubrec + it.awaiting_pubcomp;
        if held == 0 && members.iter().all(Member::is_idle) {
            return;
        }
    }
    panic!("it does not drain: {:#?}", rig.status());
}

fn check(members: &[Member], fates: &Fates) {
    for (number, fate) in fates.iter().enumerate() {
        let own = members.iter().zip(fate.copies).map(|(member, copies)| (member.qos, copies));
        let receivers = if fate.is_shared { vec![(Q2, fate.shared_copies)] } else { own.collect() };
        for (granted, copies) in receivers {
            let allowed = match (fate.is_accepted, fate.qos.min(granted)) {
                (Some(false), _) if fate.attempts == 1 || fate.qos == Q2 => 0..=0,
                (Some(false), _) => 0..=u32::MAX,
                (_, Q0) => 0..=1,
                (_, Q1) => 1..=u32::MAX,
                (_, Q2) => 1..=1,
            };
            assert!(allowed.contains(&copies), "message {number}: {fate:?}");
        }
    }
}

#[test]
fn nothing_acknowledged_is_lost_doubled_or_reordered_and_all_memory_comes_back() {
    let mut totals = BTreeMap::<&str, u64>::new();
    let seeds = std::env::var("SEEDS").map_or(60, |count| count.parse().unwrap());
    for (seed, &kind) in (0..seeds).zip(KINDS.iter().cycle()) {
        let (accepted, it) = simulate(kind, seed);
        for (name, count) in [
            ("accepted", accepted as u64),
            ("refused", it.refused),
            ("dropped", it.dropped),
            ("slowed", it.slowed),
            ("repeated", it.qos2_repeated),
            ("expired", it.expired_sessions),
        ] {
            *totals.entry(name).or_default() += count;
        }
    }
    println!("{totals:?}");
    assert!(totals.values().all(|&count| count >= seeds / 2), "it is too tame: {totals:?}");
}
