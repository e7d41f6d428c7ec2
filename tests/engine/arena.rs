//! The arena, against a map of which bytes are in use.

use fastrand::Rng;
use rungmq::engine::Arena;

use crate::block;

fn arena(bytes: usize, items: u16) -> Arena<'static> {
    let mut arena = Arena::default();
    arena.carve(&mut block(Arena::size(items) + bytes), bytes, items).unwrap();
    arena
}

struct Model {
    arena: Arena<'static>,
    base: usize,
    is_used: Vec<bool>,
    /// What each item holds, from number 1.
    contents: Vec<Vec<u8>>,
}

impl Model {
    fn new(bytes: usize, items: u16) -> Self {
        let mut arena = arena(bytes, items);
        let base = arena.take(1, bytes).unwrap().as_ptr().addr();
        arena.release(1);
        Self { arena, base, is_used: vec![false; bytes], contents: vec![vec![]; items.into()] }
    }

    fn mark(&mut self, item: u16, is_used: bool) {
        for byte in self.arena.get(item) {
            let place = std::ptr::from_ref(byte).addr() - self.base;
            assert_ne!(std::mem::replace(&mut self.is_used[place], is_used), is_used, "an overlap");
        }
    }

    fn step(&mut self, rng: &mut Rng) {
        let item = rng.u16(1..=self.contents.len() as u16);
        let new = vec![rng.u8(..); rng.usize(1..=self.is_used.len() / 3 + 1)];
        self.mark(item, false);
        let has_gap = self.is_used.split(|&is_used| is_used).any(|gap| gap.len() >= new.len());
        let old = &mut self.contents[usize::from(item - 1)];
        let room = match (old.is_empty(), rng.bool()) {
            (false, true) => {
                return assert_eq!(self.arena.release(item), Some(old.drain(..).len()));
            }
            (true, true) => self.arena.take(item, new.len()),
            (_, false) => self.arena.exchange(item, new.len()),
        };
        assert_eq!(room.is_some(), has_gap);
        if let Some(room) = room {
            room.copy_from_slice(&new);
            *old = new;
        }
        self.mark(item, true);
    }
}

#[test]
fn runs_never_overlap_or_move_and_a_request_fails_only_without_a_gap() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let mut model = Model::new(rng.usize(1..100), rng.u16(1..12));
        for _ in 0..1000 {
            model.step(&mut rng);
            for (contents, item) in model.contents.iter().zip(1..) {
                assert_eq!(model.arena.get(item), contents, "seed {seed}");
            }
        }
    }
}

#[test]
fn one_run_that_stays_does_not_stop_the_others_going_round() {
    let mut arena = arena(100, 3);
    arena.take(1, 40).unwrap();
    arena.take(3, 10).unwrap().fill(7);
    for (next, last) in [(2, 1), (1, 2)].repeat(50) {
        arena.take(next, 20).unwrap().fill(0);
        arena.release(last);
    }
    assert_eq!(arena.get(3), [7; 10]);
}
