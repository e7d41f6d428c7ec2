//! Whose turn it is, in virtual time.

use std::iter::from_fn;
use std::time::{Duration, Instant};

use rungmq::broker::Link;

use crate::daemon::queue::{Bounds, Entry, Queue, Source};
use crate::daemon::rate::Rate;

const NO_RATE: Rate = Rate { per_second: 0, burst: 0 };

struct Rig {
    queue: Queue<u32>,
    now: Instant,
}

impl Rig {
    fn new(places: usize, rate: Rate) -> Self {
        let queue = Queue::new(Bounds { places, timeout: Duration::from_secs(25), rate });
        Self { queue, now: Instant::now() }
    }

    fn push(&mut self, address: &str, logins: impl IntoIterator<Item = u32>) {
        let source = Source::new(address.parse().unwrap(), address == "127.0.0.1");
        for login in logins {
            let link = Link { place: login, generation: 0 };
            self.queue.push(Entry { link, source, places: 1, login }, self.now);
        }
    }

    fn served(&mut self) -> Vec<u32> {
        from_fn(|| self.queue.pop(self.now)).map(|(entry, _)| entry.login).collect()
    }

    fn shed(&mut self) -> Vec<u32> {
        from_fn(|| self.queue.shed(self.now)).map(|entry| entry.login).collect()
    }
}

#[test]
fn addresses_take_turns_and_an_ipv6_network_is_one_address() {
    let mut rig = Rig::new(100, NO_RATE);
    rig.push("2001:db8::1", [1, 2]);
    rig.push("2001:db8::2", [3]);
    rig.push("::ffff:192.0.2.1", [10]);
    rig.push("192.0.2.1", [11]);
    rig.push("::ffff:192.0.2.2", [20]);
    assert_eq!(rig.served(), [1, 10, 20, 2, 11, 3]);
}

#[test]
fn past_its_rate_an_address_waits_and_loses_nothing() {
    let mut rig = Rig::new(100, Rate { per_second: 10, burst: 20 });
    let start = rig.now;
    rig.push("192.0.2.1", 0..51);
    let throttles = from_fn(|| rig.queue.pop(start)).map(|(_, is_throttled)| is_throttled);
    assert_eq!(throttles.collect::<Vec<_>>(), [&[false; 20][..], &[true]].concat());
    rig.push("192.0.2.2", [100]);
    rig.push("127.0.0.1", 200..230);
    assert_eq!(rig.served().len(), 31);

    let mut rest = Vec::new();
    while let Some(due) = rig.queue.next_due(true) {
        rig.now = due;
        assert_eq!(rig.shed(), []);
        rest.extend(rig.served());
    }
    assert_eq!((rest, rig.now - start), ((21..51).collect(), Duration::from_secs(3)));
}

#[test]
fn an_address_does_not_escape_its_rate_by_hanging_up() {
    let mut rig = Rig::new(100, Rate { per_second: 1, burst: 0 });
    rig.push("192.0.2.1", [0, 1]);
    assert_eq!(rig.served(), [0]);
    rig.queue.cancel(Link { place: 1, generation: 0 });
    for other in 2..255 {
        rig.push(&format!("192.0.2.{other}"), [other]);
        assert_eq!(rig.served(), [other]);
    }
    rig.push("192.0.2.1", [1000]);
    assert_eq!(rig.served(), []);
    rig.now += Duration::from_secs(1);
    assert_eq!(rig.served(), [1000]);
}

#[test]
fn a_full_queue_sheds_the_newest_of_the_address_that_has_most() {
    let mut rig = Rig::new(4, NO_RATE);
    rig.push("127.0.0.1", 0..4);
    rig.push("192.0.2.1", [10]);
    assert_eq!(rig.shed(), [3]);
    assert_eq!(rig.served(), [0, 10, 1, 2]);
}

#[test]
fn a_login_ends_at_its_deadline_or_when_its_own_link_closes() {
    let mut rig = Rig::new(4, NO_RATE);
    rig.push("192.0.2.1", 0..3);
    rig.queue.cancel(Link { place: 0, generation: 0 });
    rig.queue.cancel(Link { place: 1, generation: 1 });
    rig.now += Duration::from_secs(25);
    assert_eq!(rig.queue.next_due(false), Some(rig.now));
    assert_eq!((rig.shed(), rig.queue.next_due(true)), (vec![1, 2], None));
}
