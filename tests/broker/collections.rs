//! The store's collections against those of the standard library, on both backends.

use std::collections::BTreeMap;

use fastrand::Rng;
use rungmq::engine::Carver;
use rungmq::engine::store::{
    Alarm, Backend, Blob, Blobs, Carved, Id, Linked, Links, List, Map, Slab, Timed, Wheel,
};

const MOST: u32 = 150;
const STEPS: usize = 6000;

#[derive(Clone, Copy, Default)]
struct Thing {
    key: u32,
    alarm: Alarm<Self>,
}

impl Linked<0> for Thing {
    fn links(&self) -> &Links<Self> {
        &self.alarm.links
    }

    fn links_mut(&mut self) -> &mut Links<Self> {
        &mut self.alarm.links
    }
}

impl Timed for Thing {
    fn alarm(&mut self) -> &mut Alarm<Self> {
        &mut self.alarm
    }
}

fn thing(key: u32) -> Thing {
    Thing { key, ..Thing::default() }
}

/// A block of exactly `size` bytes at an odd address.
fn carved(size: usize) -> Carved<'static> {
    Carved(Carver::new(&mut Box::leak(Box::new_uninit_slice(size + 1))[1..]))
}

fn things() -> (Slab<Carved<'static>, Thing>, Vec<Id<Thing>>) {
    let mut slab = Slab::new(&mut carved(Slab::<Carved, Thing>::size(30)), 30).unwrap();
    let ids = (0..30).map(|key| slab.insert(thing(key)).unwrap()).collect();
    (slab, ids)
}

/// Whether to add an item. It favours that and the opposite by turns, so as to meet both ends.
fn grows(random: &mut Rng, step: usize) -> bool {
    (random.u8(..4) == 0) == (step / 600 % 2 == 1)
}

fn check_map<B: Backend>(backend: &mut B) {
    let (mut map, mut random) = (Map::new(backend, MOST).unwrap(), Rng::with_seed(1));
    let mut model = BTreeMap::new();
    // Every three keys collide.
    let hash = |key: u32| (key / 3).wrapping_mul(0x9E37_79B9) >> 8;
    for step in 0..STEPS {
        let key = random.u32(..1000);
        let found = map.find(hash(key), |it: &Thing| it.key == key);
        assert!(found == model.get(&key).copied());
        if !grows(&mut random, step) {
            if let Some((&key, &id)) = model.iter().nth(key as usize % model.len().max(1)) {
                assert_eq!(map.remove(id).key, key);
                model.remove(&key);
            }
        } else if found.is_none() {
            let inserted = map.insert(hash(key), thing(key));
            assert_eq!(inserted.is_some(), model.len() < MOST as usize);
            model.extend(inserted.map(|id| (key, id)));
        }
        assert_eq!(map.len() as usize, model.len());
    }
    assert_eq!(map.places(), MOST as usize);
}

#[test]
fn a_map_finds_what_it_holds_and_holds_exactly_its_limit() {
    check_map(&mut carved(Map::<Carved, Thing>::size(MOST)));
    #[cfg(feature = "std")]
    check_map(&mut rungmq::engine::store::Grown);
}

fn check_slab<B: Backend>(backend: &mut B) {
    let (mut slab, mut random) = (Slab::new(backend, MOST).unwrap(), Rng::with_seed(2));
    let mut model = Vec::new();
    for step in 0..STEPS {
        let (more, room) = (random.usize(..4), MOST as usize - model.len());
        assert_eq!(slab.reserve(more).is_some(), more <= room);
        if grows(&mut random, step) {
            let inserted = slab.insert(step);
            assert_eq!(inserted.is_some(), room > 0);
            model.extend(inserted.map(|id| (id, step)));
        } else if !model.is_empty() {
            let (id, item) = model.swap_remove(random.usize(..model.len()));
            assert_eq!(slab.remove(id), item);
        }
    }
}

#[test]
fn a_slab_keeps_each_item_under_its_number_and_reserves_what_it_has() {
    check_slab(&mut carved(Slab::<Carved, usize>::size(MOST)));
    #[cfg(feature = "std")]
    check_slab(&mut rungmq::engine::store::Grown);
}

fn check_pool<B: Backend>(backend: &mut B) {
    let (mut pool, mut random) = (backend.blobs(40, 1000).unwrap(), Rng::with_seed(3));
    let mut model = Vec::<(Blob, Vec<u8>)>::new();
    for step in 0..STEPS {
        if grows(&mut random, step) {
            let longest = [20, 120][step / 3000];
            let mut bytes = vec![0; random.usize(1..longest)];
            random.fill(&mut bytes);
            let (front, back) = bytes.split_at(random.usize(..bytes.len()));
            let used: usize = model.iter().map(|(_, bytes)| bytes.len()).sum();
            let stored = pool.store(&[front, &[], back]);
            assert_eq!(stored.is_some(), model.len() < 40 && used + bytes.len() <= 1000);
            model.extend(stored.map(|blob| (blob, bytes)));
        } else if !model.is_empty() {
            pool.release(model.swap_remove(random.usize(..model.len())).0);
        }
        assert!(model.iter().all(|(blob, bytes)| pool.get(*blob) == bytes));
        assert!(pool.store(&[&[]]).unwrap().is_empty());
    }
}

#[test]
fn a_pool_takes_any_string_that_it_has_the_bytes_for_however_they_are_scattered() {
    check_pool(&mut carved(Carved::blobs_size(40, 1000)));
    #[cfg(feature = "std")]
    check_pool(&mut rungmq::engine::store::Grown);
}

#[test]
fn a_list_keeps_its_order() {
    let ((mut slab, ids), mut random) = (things(), Rng::with_seed(4));
    let (mut list, mut model) = (List::<Thing>::default(), Vec::new());
    for step in 0..STEPS {
        let id = ids[random.usize(..ids.len())];
        let place = model.iter().position(|&listed| listed == id);
        assert_eq!(slab[id].links().is_listed(), place.is_some());
        if let Some(place) = place {
            list.remove(&mut slab, model.remove(place));
        } else if grows(&mut random, step) {
            let place = random.usize(..=model.len());
            list.insert(&mut slab, id, model.get(place).copied());
            model.insert(place, id);
        } else {
            assert!(list.pop(&mut slab) == (!model.is_empty()).then(|| model.remove(0)));
        }
        assert!(list.iter(&slab).eq(model.iter().copied()));
        assert!(list.last(&slab) == model.last().copied());
    }
}

#[test]
fn a_wheel_meets_each_deadline_though_its_owner_sleeps_for_as_long_as_it_says_or_longer() {
    let ((mut slab, ids), mut random) = (things(), Rng::with_seed(5));
    let (mut wheel, mut deadlines, mut now, mut met) = (Wheel::new(), BTreeMap::new(), 0, 0);
    for _ in 0..STEPS {
        let (id, longest) = (ids[random.usize(..ids.len())], [300, 40_000][random.usize(..2)]);
        if random.u8(..4) == 0 {
            wheel.cancel(&mut slab, id);
            deadlines.remove(&slab[id].key);
        } else {
            let due = now + random.u64(..longest);
            deadlines.insert(slab[id].key, due);
            wheel.file(&mut slab, id, due);
        }
        let overslept = if random.u8(..200) == 0 { 100_000 } else { 0 };
        now = wheel.next_due().clamp(now, now + 500) + overslept;
        while let Some(id) = wheel.pop(&mut slab, now) {
            let due = deadlines[&slab[id].key];
            if due > now {
                wheel.file(&mut slab, id, due);
            } else {
                assert!(now - due <= 128 + overslept, "it is {} ms late", now - due);
                deadlines.remove(&slab[id].key);
                met += 1;
            }
        }
        assert!(deadlines.values().all(|due| due + 128 > now));
    }
    assert!(met > STEPS / 4);
}
