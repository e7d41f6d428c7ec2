//! The arena, against a map of which bytes are in use.

use fastrand::Rng;
use rungmq::engine::{Arena, Span};

use crate::block;

struct Model {
    arena: Arena<'static>,
    base: usize,
    is_used: Vec<bool>,
    /// Each run, with the byte that fills it.
    runs: Vec<(Span, u8)>,
}

impl Model {
    fn new(bytes: usize, runs: usize) -> Self {
        let mut arena = Arena::carve(&mut block(Arena::size(bytes, runs)), bytes, runs).unwrap();
        let whole = arena.take(bytes).unwrap();
        let base = arena.get(whole).as_ptr().addr();
        arena.release(whole);
        Self { arena, base, is_used: vec![false; bytes], runs: vec![] }
    }

    fn mark(&mut self, span: Span, is_used: bool) {
        let start = self.arena.get(span).as_ptr().addr() - self.base;
        for byte in &mut self.is_used[start..start + span.len()] {
            assert_ne!(std::mem::replace(byte, is_used), is_used, "two runs overlap");
        }
    }

    fn has_gap(&self, len: usize) -> bool {
        self.is_used.split(|&is_used| is_used).any(|gap| gap.len() >= len)
    }

    fn keep(&mut self, span: Span, filler: u8) {
        self.mark(span, true);
        self.arena.get_mut(span).fill(filler);
        self.runs.push((span, filler));
    }

    fn step(&mut self, rng: &mut Rng, most_runs: usize) {
        let (len, filler) = (rng.usize(1..=self.is_used.len() / 3 + 1), rng.u8(..));
        if self.runs.is_empty() || self.runs.len() < most_runs && rng.bool() {
            let taken = self.arena.take(len);
            assert_eq!(taken.map(Span::len), self.has_gap(len).then_some(len));
            taken.inspect(|&span| self.keep(span, filler));
            return;
        }
        let (old, old_filler) = self.runs.swap_remove(rng.usize(..self.runs.len()));
        self.mark(old, false);
        if rng.bool() {
            return self.arena.release(old);
        }
        let new = self.arena.exchange(old, len);
        assert_eq!(new.is_some_and(|span| span.len() >= len), self.has_gap(len));
        match new {
            Some(span) => self.keep(span, filler),
            None => {
                self.mark(old, true);
                self.runs.push((old, old_filler));
            }
        }
    }
}

#[test]
fn runs_never_overlap_or_move_and_a_request_fails_only_without_a_gap() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let most_runs = rng.usize(1..12);
        let mut model = Model::new(rng.usize(1..100), most_runs);
        for _ in 0..1000 {
            model.step(&mut rng, most_runs);
            assert_eq!(model.arena.free(), model.is_used.iter().filter(|&&it| !it).count());
            for &(span, filler) in &model.runs {
                assert!(model.arena.get(span).iter().all(|&byte| byte == filler), "seed {seed}");
            }
        }
    }
}

#[test]
fn one_run_that_stays_does_not_stop_the_others_going_round() {
    let mut arena = Model::new(100, 3).arena;
    let (first, _stuck) = (arena.take(40).unwrap(), arena.take(10).unwrap());
    let mut last = first;
    for _ in 0..100 {
        let next = arena.take(20).unwrap();
        arena.release(std::mem::replace(&mut last, next));
    }
    assert_eq!(arena.free(), 70);
}
