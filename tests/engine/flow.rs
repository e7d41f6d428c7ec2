//! The clock and the pacer.

use rungmq::engine::{Clock, Instant, Pacer};

const START: u32 = u32::MAX - 500;

fn set(clock: &mut Clock, elapsed: u32) {
    clock.set(Instant(START.wrapping_add(elapsed)));
    clock.reset_alarm();
}

#[test]
fn the_alarm_rings_for_the_earliest_deadline_across_the_wrap() {
    let mut clock = Clock::default();
    set(&mut clock, 0);
    let start = clock.uptime();
    assert!(
        ![3000, 1000, 2000].map(|period| clock.has_passed(Instant(START), period)).contains(&true)
    );
    clock.set(Instant(START.wrapping_add(999)));
    assert_eq!(clock.until_alarm(), Some(1));
    clock.set(Instant(START.wrapping_add(1000)));
    assert_eq!((clock.until_alarm(), clock.age(start)), (None, 1000));
}

#[test]
fn a_pacer_never_passes_its_rate_in_any_second_and_comes_close_to_it() {
    for rate in [1, 2, 9, 10, 11, 100, 999, 5000, u16::MAX] {
        let (mut pacer, mut clock) = (Pacer::default(), Clock::default());
        let (mut now, mut times) = (0, vec![]);
        // A pause in the middle lets it save up its whole burst.
        while now < 15_000 {
            set(&mut clock, now);
            while pacer.admits(rate, &mut clock) {
                times.push(now);
            }
            now += clock.until_alarm().unwrap();
            now += if (5000..10_000).contains(&now) { 5000 } else { 0 };
        }
        let rate = usize::from(rate);
        assert!(times.windows(rate + 1).all(|run| run[rate] - run[0] > 1000), "{rate}");
        assert!(times.len() >= rate * 8, "{rate}");
    }
}
