//! Power fails at every program and erase of a scenario, and again while the spool recovers.

use rungmq::app::spool::{
    Geometry, Medium, MediumError, Serial, Spool, SpoolConfig, SpoolFault, WhenFull,
};

use crate::flash::{Flash, TEARS};
use crate::rig::{SMALL, START_MS, block, record};

/// What the program has been told, over all its lives.
#[derive(Clone, Copy, Default)]
struct Told {
    stored: u64,
    released: u64,
}

/// One life of a program that pushes, reads and releases by a seed, until the power fails.
fn live(medium: &mut dyn Medium, config: &SpoolConfig, told: &mut Told, (seed, steps): (u64, u32)) {
    let (mut memory, mut random) = (block(config), fastrand::Rng::with_seed(seed));
    let mut spool = Spool::new(&mut memory, config).unwrap();
    if let Err(fault) = spool.open(medium, START_MS) {
        return assert_eq!(fault, SpoolFault::MediumFailed);
    }
    // The serials of records that were released and never written are given again.
    *told = Told { stored: spool.next_serial().0, released: spool.oldest().0 };
    for step in 0..steps {
        // The link is down for long enough to fill the medium.
        let is_up = step % 400 > 250;
        match random.u8(..10) {
            0..5 => drop(spool.push(&[&record(spool.next_serial().0)])),
            5..9 if is_up => {
                for _ in 0..3 {
                    let Some((serial, bytes)) = spool.peek() else { break };
                    assert_eq!(bytes, record(serial.0));
                    spool.advance();
                }
                spool.release(Serial(spool.unread().0.saturating_sub(random.u64(..4))));
            }
            9 if step % 3 == 0 => spool.rewind(),
            _ => {}
        }
        spool.service(medium, START_MS.wrapping_add(step * 100));
        let status = spool.status();
        *told = Told { stored: status.stored.0, released: status.oldest.0 };
        if status.medium_errors > 0 {
            return;
        }
    }
}

/// Opens a copy of the flash, and says what is wrong with it.
fn audit(flash: &Flash, config: &SpoolConfig, told: Told) -> Result<(), String> {
    let (mut memory, mut flash) = (block(config), flash.clone());
    let mut spool = Spool::new(&mut memory, config).unwrap();
    flash.power_on();
    spool.open(&mut flash, 0).map_err(|fault| fault.to_string())?;
    let (mut wanted, mut last) = (told.released, None);
    loop {
        flash.settle(&mut spool, 0);
        let Some((Serial(serial), bytes)) = spool.peek() else { break };
        if bytes != record(serial) || last >= Some(serial) {
            return Err(format!("record {serial} is wrong, or out of order"));
        }
        wanted += u64::from(serial == wanted);
        last = Some(serial);
        spool.advance();
    }
    if wanted < told.stored {
        return Err(format!("record {wanted} was reported as stored, and is lost"));
    }
    match spool.status().damaged {
        0 => Ok(()),
        damaged => Err(format!("{damaged} count as damaged")),
    }
}

const SCENARIO: (u64, u32) = (1, 850);

fn cut_everywhere(blank: &Flash, config: &SpoolConfig) {
    let mut whole = blank.clone();
    live(&mut whole, config, &mut Told::default(), SCENARIO);
    assert!(whole.erases.iter().all(|&erases| erases >= 2), "{:?}", whole.erases);
    for (first, tear) in (0..whole.changes).flat_map(|at| TEARS.map(|tear| (at, tear))) {
        let (mut flash, mut told) = (blank.clone(), Told::default());
        flash.cut_at(first, tear);
        live(&mut flash, config, &mut told, SCENARIO);
        assert!(flash.is_off);
        assert_eq!(audit(&flash, config, told), Ok(()), "cut at {first}, leaving {tear:?}");
        for second in 0..4 {
            let (mut flash, mut told) = (flash.clone(), told);
            flash.power_on();
            flash.cut_at(second, TEARS[(first + second) as usize % TEARS.len()]);
            live(&mut flash, config, &mut told, (first, 300));
            let verdict = audit(&flash, config, told);
            assert_eq!(verdict, Ok(()), "cut at {first}, leaving {tear:?}, and then at {second}");
        }
    }
}

#[test]
fn nothing_stored_is_lost_on_flash_with_single_bytes() {
    cut_everywhere(&Flash::new(4, 512, 1), &SMALL);
}

#[test]
fn nothing_stored_is_lost_on_two_sectors_with_long_words() {
    cut_everywhere(&Flash::new(2, 1024, 32), &SMALL);
}

#[test]
fn nothing_but_the_oldest_is_lost_while_those_are_dropped() {
    let config = SpoolConfig { when_full: WhenFull::DropOldest, ..SMALL };
    cut_everywhere(&Flash::new(5, 512, 8), &config);
}

/// Flash behind a cache, like a file: changes reach it at a sync, in any order.
struct Cached {
    flash: Flash,
    view: Flash,
    unsynced: Vec<(u32, Option<Vec<u8>>)>,
    /// The planted fault: it says that it has synced before it has.
    lies: bool,
}

impl Medium for Cached {
    fn geometry(&self) -> Geometry {
        self.flash.geometry
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError> {
        self.view.read(address, bytes)
    }

    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError> {
        self.unsynced.push((address, Some(bytes.to_vec())));
        self.view.program(address, bytes)
    }

    fn erase(&mut self, address: u32) -> Result<(), MediumError> {
        self.unsynced.push((address, None));
        self.view.erase(address)
    }

    fn sync(&mut self) -> Result<(), MediumError> {
        let kept = self.unsynced.split_off(self.unsynced.len() - usize::from(self.lies));
        let batch = std::mem::replace(&mut self.unsynced, kept);
        let mut result = Ok(());
        for (address, bytes) in &batch {
            match (bytes, result) {
                (Some(bytes), Ok(())) => result = self.flash.program(*address, bytes),
                (None, Ok(())) => result = self.flash.erase(*address),
                // A header may overtake the erase of its sector.
                (Some(bytes), Err(_)) if self.flash.changes.is_multiple_of(2) => {
                    self.flash.bytes[*address as usize..][..bytes.len()].copy_from_slice(bytes);
                }
                _ => {}
            }
        }
        result
    }
}

fn verdicts_behind_a_cache(lies: bool) -> Vec<Result<(), String>> {
    let blank = Flash::new(4, 512, 1);
    let verdict = |(at, tear)| {
        let (flash, view) = (blank.clone(), blank.clone());
        let (mut cached, mut told) =
            (Cached { flash, view, unsynced: vec![], lies }, Told::default());
        cached.flash.cut_at(at, tear);
        live(&mut cached, &SMALL, &mut told, SCENARIO);
        assert!(cached.flash.is_off);
        audit(&cached.flash, &SMALL, told)
    };
    (0..80).flat_map(|at| TEARS.map(|tear| (at, tear))).map(verdict).collect()
}

#[test]
fn nothing_stored_is_lost_behind_a_cache() {
    assert_eq!(verdicts_behind_a_cache(false).into_iter().find(Result::is_err), None);
}

#[test]
fn a_sync_that_lies_is_caught() {
    let is_loss =
        |verdict: &Result<(), String>| verdict.as_ref().is_err_and(|it| it.contains("lost"));
    assert!(verdicts_behind_a_cache(true).iter().any(is_loss));
}
