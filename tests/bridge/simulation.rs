//! Seeded traffic both ways, through cut links, lost sessions, silence and crashes.
//!
//! After every poll, nothing has been acknowledged that the far side lacks. At the end, all has
//! arrived, and in order.

use std::collections::HashSet;

use fastrand::Rng;

use crate::rig::*;

const STEPS: usize = 400;

/// The worst that happens in a run.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Weather {
    CutLinks,
    /// Crashes of the bridge too.
    LostSessions,
    /// A broker ignores messages or answers too late, so that later ones can overtake them.
    Swallowing,
}

/// What one direction has been given, and how far it has been checked.
#[derive(Default)]
struct Stream {
    given: usize,
    arrived: HashSet<usize>,
    seen_arrivals: usize,
    seen_acknowledgements: usize,
}

/// A payload is its number, and then some padding.
fn number_of(letter: &Letter) -> usize {
    letter.text().trim_end().parse().unwrap()
}

impl Stream {
    fn give(&mut self, source: &mut Peer, topic: &str, qos: QoS, random: &mut Rng) {
        for _ in 0..random.usize(1..12) {
            let width = if random.u8(..10) == 0 { random.usize(..900) } else { 0 };
            source.say(topic, format!("{:<width$}", self.given), qos);
            self.given += 1;
        }
    }

    fn check(&mut self, source: &Peer, far: &Peer) {
        self.arrived.extend(far.delivered[self.seen_arrivals..].iter().map(number_of));
        for letter in &source.acknowledged[self.seen_acknowledgements..] {
            assert!(self.arrived.contains(&number_of(letter)), "acknowledged too early");
        }
        (self.seen_arrivals, self.seen_acknowledgements) =
            (far.delivered.len(), source.acknowledged.len());
    }

    fn check_end(&self, source: &Peer, far: &Peer, qos: QoS, weather: Weather) {
        assert_eq!(source.owed(), 0);
        assert!(source.acknowledged.iter().map(number_of).is_sorted(), "[MQTT-4.6.0-2]");
        let arrived: Vec<usize> = far.delivered.iter().map(number_of).collect();
        let forgotten: HashSet<usize> = source.forgotten.iter().map(number_of).collect();
        assert!((0..self.given).all(|it| self.arrived.contains(&it) || forgotten.contains(&it)));
        // A repeat may go back, but nothing overtakes, and no topic would end on an old value.
        let is_orderly = weather < Weather::Swallowing;
        assert!(!is_orderly || first_copies(arrived.iter()).is_sorted(), "{arrived:?}");
        let mut last_copies = first_copies(arrived.iter().rev());
        last_copies.retain(|it| !forgotten.contains(it));
        let may_end_old = !is_orderly && qos == ExactlyOnce;
        assert!(may_end_old || last_copies.iter().rev().is_sorted(), "{arrived:?}");
        let is_once = qos == ExactlyOnce && weather == Weather::CutLinks;
        assert!(!is_once || arrived.is_sorted_by(|a, b| a < b), "a QoS 2 message came twice");
    }
}

fn setup(random: &mut Rng) -> Setup {
    let mut setup = Setup::usual();
    for side in [&mut setup.config.local, &mut setup.config.upstream] {
        side.protocol = if random.bool() { Protocol::V5 } else { Protocol::V311 };
        side.budget = Budget { packets: random.u32(1..20), bytes: random.u32(50..2000) };
        side.broker_limits.in_flight = random.u16(1..20);
        // The cuts are frequent enough to be taken for objections.
        side.broker_limits.replays = 0;
        (side.timing.backoff_max_ms, side.seed) = (2000, random.u32(..));
    }
    setup.limits = BridgeLimits {
        messages: random.u16(2..24),
        outbound_bytes: random.u32(1000..3000),
        inbound_bytes: random.u32(1000..3000),
        receive_buffer: random.u32(64..500),
        send_buffer: random.u32(128..500),
        flight_bytes: random.u32(64..1000),
        ..BridgeLimits::DEFAULT
    };
    setup
}

fn disturb(peer: &mut Peer, weather: Weather, random: &mut Rng) {
    match random.u8(..6 + weather as u8) {
        0 => peer.reset_link(),
        1 => peer.go_down(),
        2 => (peer.write_room, peer.read_room) = (random.usize(..200), random.usize(..200)),
        6 => {
            peer.has_session = false;
            peer.reset_link();
        }
        7 => {
            // It takes nothing more on this link.
            let link = peer.dials.len();
            peer.script(move |arrival| match arrival.packet {
                Sent::Publish(_) if arrival.link == link => Reply::Nothing,
                _ => Reply::Usual,
            });
        }
        _ => mend(peer),
    }
}

fn mend(peer: &mut Peer) {
    peer.come_up();
    (peer.write_room, peer.read_room) = (usize::MAX, usize::MAX);
}

fn run(seed: u64) -> BridgeStatus {
    let random = &mut Rng::with_seed(seed);
    let setup = setup(random);
    let weather =
        [Weather::CutLinks, Weather::LostSessions, Weather::Swallowing][random.usize(..3)];
    let is_harsh = weather > Weather::CutLinks;
    let qos = if random.bool() { AtLeastOnce } else { ExactlyOnce };
    let (mut rig, mut up, mut down) = (setup.start(), Stream::default(), Stream::default());
    (rig.local().window, rig.upstream().window) = (random.usize(1..60), random.usize(1..60));
    for _ in 0..STEPS {
        match random.u8(..40) {
            0..=3 => up.give(rig.local(), "up/a", qos, random),
            4..=7 => down.give(rig.upstream(), "down/a", qos, random),
            8..=10 => disturb(rig.local(), weather, random),
            11..=13 => disturb(rig.upstream(), weather, random),
            14 if is_harsh && random.u8(..4) == 0 => rig = rig.restart(&setup),
            15 if weather == Weather::Swallowing => rig.sleep(30_000),
            _ => rig.sleep(random.u64(..400)),
        }
        for _ in 0..random.u8(..6) {
            rig.poll();
            let (local, upstream) = rig.bridge.transports();
            up.check(local, upstream);
            down.check(upstream, local);
        }
    }
    mend(rig.local());
    mend(rig.upstream());
    rig.advance_seconds(2000);
    let (local, upstream) = rig.bridge.transports();
    for (stream, source, far) in [(&mut up, local, upstream), (&mut down, upstream, local)] {
        stream.check(source, far);
        stream.check_end(source, far, qos, weather);
    }
    assert_eq!(rig.told.undelivered, []);
    rig.status()
}

/// `BRIDGE_SEEDS=200..5000` asks for other runs than the usual ones.
#[test]
fn nothing_is_lost_or_reordered_whatever_goes_wrong() {
    let seeds = std::env::var("BRIDGE_SEEDS").unwrap_or("0..200".into());
    let (first, end) = seeds.split_once("..").expect("a range");
    let (mut resent, mut declined) = (0, 0);
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let status =
            std::panic::catch_unwind(|| run(seed)).unwrap_or_else(|_| panic!("seed {seed}"));
        (resent, declined) = (resent + status.outbound.resent, declined + status.inbound.declined);
    }
    assert!(resent > 0 && declined > 0, "the faults are too mild to show anything");
}
