//! Virtual clocks and threads, in place of `src/daemon/system.rs`.
//!
//! A thread is a coroutine, which runs until it waits or sleeps. So the real loops of the writer and
//! the compactor run beside everything else, in an order that only the seed decides.

use std::cell::{Cell, RefCell};
use std::ops::{Add, Deref, DerefMut, Sub};
use std::rc::Rc;
use std::sync::LockResult;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{io, ptr};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

const STACK_BYTES: usize = 256 << 10;

struct Thread {
    number: usize,
    wakes_at: u64,
    /// It yields the time at which to go on.
    body: Coroutine<(), u64, ()>,
}

thread_local! {
    static NOW: Cell<u64> = const { Cell::new(0) };
    static LAST_NUMBER: Cell<usize> = const { Cell::new(0) };
    static SLEEPING: RefCell<Vec<Thread>> = const { RefCell::new(Vec::new()) };
    /// The number of the thread that is running and its way out, or 0 and null outside any.
    static RUNNING: Cell<(usize, *const Yielder<(), u64>)> = const { Cell::new((0, ptr::null())) };
    /// To map a stack costs more than most threads do.
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Starts a run. The threads of one that failed are in no state to be unwound.
pub fn reset() {
    SLEEPING.take().into_iter().for_each(std::mem::forget);
    RUNNING.set((0, ptr::null()));
    NOW.set(0);
}

/// Milliseconds since the start of the run.
pub fn now() -> u64 {
    NOW.get()
}

pub fn advance(ms: u64) {
    NOW.set(now() + ms);
}

/// For how long every thread will sleep.
pub fn wait() -> u64 {
    let soonest = SLEEPING.with_borrow(|all| all.iter().map(|it| it.wakes_at).min());
    soonest.map_or(u64::MAX, |at| at.saturating_sub(now()))
}

/// Gives one turn to each thread whose time has come.
pub fn run_threads() {
    for _ in 0..SLEEPING.with_borrow(Vec::len) {
        resume(|thread| thread.wakes_at <= now());
    }
}

fn resume(is_chosen: impl Fn(&Thread) -> bool) {
    let chosen = SLEEPING.with_borrow_mut(|all| Some(all.remove(all.iter().position(is_chosen)?)));
    let Some(mut thread) = chosen else { return };
    let caller = RUNNING.get();
    match thread.body.resume(()) {
        CoroutineResult::Yield(wakes_at) => {
            SLEEPING.with_borrow_mut(|all| all.push(Thread { wakes_at, ..thread }));
        }
        CoroutineResult::Return(()) => {
            SPARE_STACKS.with_borrow_mut(|spare| spare.push(thread.body.into_stack()));
        }
    }
    RUNNING.set(caller);
}

/// Lets all else go on for this long. Outside a thread it returns at once.
#[allow(unsafe_code, reason = "storage's own calls cannot hand the yielder down")]
pub fn sleep(ms: u64) {
    let running = RUNNING.get();
    // SAFETY: it is null, or it lives on the stack of the coroutine that is running.
    if let Some(yielder) = unsafe { running.1.as_ref() } {
        yielder.suspend(now() + ms);
        RUNNING.set(running);
    }
}

pub struct Builder;

pub struct JoinHandle<T> {
    number: usize,
    result: Rc<RefCell<Option<T>>>,
}

impl Builder {
    pub fn new() -> Self {
        Self
    }

    pub fn name(self, _: String) -> Self {
        self
    }

    pub fn spawn<T: 'static>(
        self,
        work: impl FnOnce() -> T + 'static,
    ) -> io::Result<JoinHandle<T>> {
        let spare = SPARE_STACKS.with_borrow_mut(Vec::pop);
        let stack = spare.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok)?;
        LAST_NUMBER.set(LAST_NUMBER.get() + 1);
        let (number, result) = (LAST_NUMBER.get(), Rc::new(RefCell::new(None)));
        let handle = JoinHandle { number, result: result.clone() };
        let body = Coroutine::with_stack(stack, move |yielder, ()| {
            RUNNING.set((number, yielder));
            result.replace(Some(work()));
        });
        SLEEPING.with_borrow_mut(|all| all.push(Thread { number, wakes_at: 0, body }));
        Ok(handle)
    }
}

impl<T> JoinHandle<T> {
    pub fn is_finished(&self) -> bool {
        self.result.borrow().is_some()
    }

    /// Runs the thread to its end, in no time.
    pub fn join(self) -> Result<T, ()> {
        while !self.is_finished() && !std::thread::panicking() {
            resume(|thread| thread.number == self.number);
        }
        self.result.take().ok_or(())
    }
}

/// It is never held across a sleep. Its guard knows it, so that a [`Condvar`] can lock it again.
#[derive(Default)]
pub struct Mutex<T>(std::sync::Mutex<T>);

pub struct MutexGuard<'a, T>(&'a Mutex<T>, std::sync::MutexGuard<'a, T>);

impl<T> Mutex<T> {
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        Ok(MutexGuard(self, self.0.try_lock().unwrap()))
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.1
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.1
    }
}

/// The number of the thread that waits, or 0.
#[derive(Default)]
pub struct Condvar(AtomicUsize);

impl Condvar {
    pub fn wait_timeout<'a, T>(
        &self,
        MutexGuard(mutex, held): MutexGuard<'a, T>,
        timeout: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, ())> {
        drop(held);
        self.0.store(RUNNING.get().0, Relaxed);
        sleep(timeout.as_millis() as u64);
        self.0.store(0, Relaxed);
        Ok((mutex.lock().unwrap(), ()))
    }

    pub fn notify_one(&self) {
        SLEEPING.with_borrow_mut(|all| {
            let waiting = all.iter_mut().filter(|it| it.number == self.0.load(Relaxed));
            waiting.for_each(|thread| thread.wakes_at = 0);
        });
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(u64);

impl Instant {
    pub fn now() -> Self {
        Self(now())
    }

    pub fn elapsed(&self) -> Duration {
        Self::now() - *self
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0 + span.as_millis() as u64)
    }
}

impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0 - earlier.0)
    }
}

pub struct SystemTime;

impl SystemTime {
    pub const UNIX_EPOCH: Self = Self;

    /// Every run starts early in 2027.
    pub fn elapsed(&self) -> Result<Duration, ()> {
        Ok(Duration::from_millis(1_800_000_000_000 + now()))
    }
}
