//! Random calls on a client with tiny limits and a faulty link, judged by a model of the promises.

mod checks;
mod exchanges;
mod interference;
mod program;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fastrand::Rng;

use self::exchanges::Exchanges;
use self::interference::interfere;
use self::program::{Journal, TOPICS, numbered, publish};
use crate::rig::*;

struct World {
    rig: Rig,
    rng: Rng,
    journal: Journal,
    exchanges: Rc<RefCell<Exchanges>>,
    /// Each filter that the program wants.
    wanted: BTreeMap<&'static str, SubscriptionId>,
    /// The messages sent to the client, each with its link.
    inbound: Vec<(usize, Letter)>,
    budget: Budget,
    /// Whether the handler has stopped interfering.
    is_calm: Rc<Cell<bool>>,
    is_persistent: bool,
    /// Whether the broker now and then restarts empty.
    loses_sessions: bool,
}

fn random_setup(rng: &mut Rng) -> Setup<'static> {
    let mut setup = Setup::each()[rng.usize(..2)];
    setup.pulls = rng.bool();
    let (limits, config) = (&mut setup.limits, &mut setup.config);
    (limits.receive_buffer, limits.send_buffer) = (rng.u32(64..200), rng.u32(72..300));
    (limits.queue_slots, limits.queue_bytes) = (rng.u16(1..12), rng.u32(100..900));
    (limits.outbound_aliases, limits.subscriptions) = (rng.u16(0..4), 4);
    config.budget = Budget { bytes: 1 << rng.u32(0..11), packets: 1 << rng.u32(0..5) };
    (config.clean_start, config.seed) = (rng.bool(), rng.u32(..));
    (config.keep_alive_s, config.stream_limit) = ([0, 10, 60][rng.usize(..3)], 1000);
    config.timing.ack_timeout_ms = [0, 5000, 60_000][rng.usize(..3)];
    config.broker_limits.in_flight = rng.u16(1..8);
    config.broker_limits.publishes_per_second = [0, 0, 0, 20][rng.usize(..4)];
    config.broker_limits.filters_per_packet = rng.u16(1..4);
    setup.stating(PropertyId::TopicAliasMaximum, rng.u32(0..4))
}

impl World {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let setup = random_setup(&mut rng);
        let mut rig = setup.idle();
        rig.broker().read_size = [1, 7, usize::MAX, usize::MAX][rng.usize(..4)];
        let receive_maximum = setup.config.broker_limits.in_flight.into();
        let exchanges = Rc::new(RefCell::new(Exchanges::new(receive_maximum)));
        let (model, is_clean) = (exchanges.clone(), setup.config.clean_start);
        rig.broker().script(move |each| {
            if is_clean && matches!(each.packet, Sent::Connect(..)) {
                model.borrow_mut().forget();
            }
            model.borrow_mut().take(&each.packet)
        });
        let journal = Journal::default();
        let is_calm = Rc::new(Cell::new(false));
        let (entries, mut whim, calm) = (journal.clone(), rng.fork(), is_calm.clone());
        rig.on_event(move |event, handle| {
            let mut entries = entries.borrow_mut();
            match event {
                Event::PayloadWanted { ticket, offset, len } => {
                    let entry = entries.iter().find(|it| it.ticket == Some(ticket)).unwrap();
                    handle
                        .supply(&entry.payload[offset as usize..][..whim.usize(1..=len)])
                        .unwrap();
                }
                _ if whim.u8(..8) == 0 => publish(handle, &mut whim, &mut entries),
                _ => {}
            }
            if !calm.get() && whim.u8(..30) == 0 {
                interfere(handle, &mut whim);
            }
        });
        rig.connect();
        let (wanted, budget) = (BTreeMap::new(), setup.config.budget);
        let (is_persistent, loses_sessions) = (!is_clean, seed.is_multiple_of(4));
        Self {
            rig,
            rng,
            journal,
            exchanges,
            wanted,
            inbound: vec![],
            budget,
            is_calm,
            is_persistent,
            loses_sessions,
        }
    }

    fn act_as_program(&mut self) {
        let Self { rig, rng, .. } = self;
        let filter = TOPICS[rng.usize(..4)];
        match rng.u8(..100) {
            0..3 => {
                _ = self
                    .wanted
                    .insert(filter, rig.subscribe(filter, EACH_QOS[rng.usize(..3)]).unwrap())
            }
            3..5 => {
                rig.unsubscribe(filter).unwrap();
                self.wanted.remove(filter);
            }
            5..25 => interfere(rig, rng),
            _ => publish(rig, rng, &mut self.journal.borrow_mut()),
        }
    }

    fn act_as_network(&mut self) {
        let Self { rig, rng, .. } = self;
        let room = if rng.bool() { usize::MAX } else { rng.usize(..60) };
        let (broker, mut exchanges) = (rig.broker(), self.exchanges.borrow_mut());
        let is_greeted = broker.arrivals.last().is_some_and(|it| it.link == broker.dials.len());
        match rng.u8(..100) {
            0 if self.loses_sessions && rng.bool() => {
                broker.has_session = false;
                exchanges.forget();
                broker.reset_link();
            }
            0 => broker.reset_link(),
            1 => broker.close_link(),
            2 => rig.sleep(rng.u64(..70_000)),
            3..15 => rig.sleep(rng.u64(..2000)),
            15..25 => broker.write_room = room,
            25..35 => broker.read_room = room,
            35..50 if is_greeted => {
                let (serial, qos) = (self.inbound.len(), EACH_QOS[rng.usize(..3)]);
                let longest = if rng.bool() { 300 } else { 10 };
                let letter = Letter::new(
                    "in",
                    numbered(serial, rng.usize(..longest)),
                    qos,
                    serial as u16 + 1,
                );
                broker.deliver(&letter);
                self.inbound.push((broker.dials.len(), letter));
            }
            50..55 if is_greeted && !self.loses_sessions => {
                // A resumed session brings a QoS 2 message again, unless its PUBREC was heard.
                let acks = broker.acks();
                if let Some((link, letter)) = self.inbound.last_mut()
                    && letter.qos == ExactlyOnce
                    && broker.has_session
                    && *link != broker.dials.len()
                    && !acks.contains(&(PUBREC, letter.id))
                {
                    *link = broker.dials.len();
                    broker.deliver(&Letter { dup: true, ..letter.clone() });
                }
            }
            _ if is_greeted && !exchanges.owed.is_empty() => {
                let place = rng.usize(..exchanges.owed.len());
                broker.send(&exchanges.pay(place));
            }
            _ => {}
        }
    }

    fn poll_within_budget(&mut self) {
        let rig = &mut self.rig;
        let (bytes, received) = (rig.broker().bytes.len(), rig.status().received);
        let links = rig.endings().len();
        rig.poll();
        // The end of a link gets one more write, for its last words.
        let writes = 1 + rig.endings().len() - links;
        assert!(rig.broker().bytes.len() - bytes <= self.budget.bytes as usize * writes);
        assert!(rig.status().received - received <= self.budget.packets);
    }

    /// Once the client has asked to wait, a poll that comes sooner finds nothing to do.
    fn rest(&mut self) {
        let rig = &mut self.rig;
        let wait = rig.settle();
        let activity = |rig: &mut Rig| (rig.told.len(), rig.broker().bytes.len());
        let before = activity(rig);
        rig.sleep(if self.rng.u8(..10) == 0 { u64::from(wait.0.min(200_000)) - 1 } else { 0 });
        rig.poll();
        assert_eq!(activity(rig), before, "{wait:?} was too long for {:?}", rig.told.last());
    }

    /// Mends the link, and lets time pass only while the client waits for nothing else.
    fn drain(&mut self) {
        let rig = &mut self.rig;
        (rig.broker().write_room, rig.broker().read_room) = (usize::MAX, usize::MAX);
        self.is_calm.set(true);
        rig.connect();
        for _ in 0..1000 {
            let wait = rig.settle();
            // After closes in a row, a new link must last five seconds before it is used.
            let connected_at =
                rig.pick(|at, told| matches!(told, Told::Connected { .. }).then_some(at));
            let proving = connected_at.last().map_or(0, |at| (at + 5000).saturating_sub(rig.now()));
            let mut exchanges = self.exchanges.borrow_mut();
            if rig.is_connected() && !exchanges.owed.is_empty() {
                rig.broker().send(&exchanges.pay(0));
            } else if rig.is_connected() && rig.status().pending == 0 {
                if proving == 0 {
                    return;
                }
                rig.sleep(proving.min(wait.0.into()));
            } else {
                let is_excused = !rig.is_connected() || u64::from(wait.0) <= proving.max(60);
                assert!(is_excused, "stalled: {:?}", rig.status());
                rig.sleep(wait.0.into());
            }
        }
        panic!("it never drains: {:?}", rig.status());
    }
}

/// Names the seed of a run that fails.
struct Run(u64);

impl Drop for Run {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the seed was {}", self.0);
        }
    }
}

#[test]
fn every_promise_holds_through_random_calls_and_faults() {
    let mut outcomes_seen = BTreeSet::new();
    for run in (0..1500).map(Run) {
        let mut world = World::new(run.0);
        let at_first = world.rig.status();
        for _ in 0..1000 {
            match world.rng.u8(..10) {
                0..2 => world.act_as_program(),
                2..6 => world.act_as_network(),
                6..9 => world.poll_within_budget(),
                _ => world.rest(),
            }
        }
        world.drain();
        world.check_outbound();
        world.check_inbound();
        world.check_subscriptions();
        let at_last = world.rig.status();
        assert_eq!(at_last.queue_free, at_first.queue_free);
        assert_eq!(at_last.queue_free_bytes, at_first.queue_free_bytes);
        outcomes_seen.extend(world.rig.outcomes().into_iter().map(|outcome| outcome as u8));
    }
    use Outcome::*;
    for outcome in [Acknowledged, Sent, Superseded, AckTimeout, LinkLost, SessionLost, Cancelled] {
        assert!(outcomes_seen.contains(&(outcome as u8)), "no run reached {outcome:?}");
    }
}
