//! A spool's lives on one flash, between power cuts, damage and frames that it never wrote.

use std::mem::MaybeUninit;

use rungmq::app::spool::{Geometry, Medium, MediumError, Serial, Spool, SpoolConfig, WhenFull};
use rungmq::engine::frame::{self, HEAD, Place};
use rungmq_fuzz::Input;

use crate::tests::flash::{Flash, TEARS};

const SECTOR: u32 = 256;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Harm {
    /// Nothing that was stored is lost.
    PowerCuts,
    /// Each record that is read is right.
    Damage,
    /// Serials still rise, and the spool comes to rest.
    Forgery,
}

struct Chip {
    flash: Flash,
    harm: Harm,
}

impl Medium for Chip {
    fn geometry(&self) -> Geometry {
        self.flash.geometry
    }

    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError> {
        self.flash.read(address, bytes)
    }

    /// Words that damage has spoilt do not read back.
    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError> {
        let old = &self.flash.bytes[address as usize..][..bytes.len()];
        if self.harm > Harm::PowerCuts && old.iter().any(|&byte| byte != 0xFF) {
            return Err(MediumError::Failed);
        }
        // A forged header can lead the writer to any word, even one that holds a record's 0xFF.
        if self.harm == Harm::Forgery {
            self.flash.forget_spent_words();
        }
        self.flash.program(address, bytes)
    }

    fn erase(&mut self, address: u32) -> Result<(), MediumError> {
        self.flash.erase(address)
    }
}

impl Chip {
    fn settle(&mut self, spool: &mut Spool<'_>, now: u32) {
        assert!((0..100_000).any(|_| !spool.service(self, now).has_more()), "it never rests");
    }

    fn spoil(&mut self, input: &mut Input<'_>) {
        let Geometry { sectors, word_bytes, .. } = self.flash.geometry;
        let (kind, base) = (input.byte() % 8, u32::from(input.byte()) % sectors * SECTOR);
        let [lap, offset, next, waiting] = input.array();
        let mark = [&u64::from(next).to_be_bytes()[..], &u32::from(waiting).to_be_bytes()].concat();
        let sealed = |file: u8, at: u32, body: &[&[u8]]| {
            let mut bytes = [&[0; HEAD][..], &body.concat()].concat();
            frame::seal(&mut bytes, Place { file: file.into(), offset: at.into() });
            bytes
        };
        let mut at = base + u32::from(offset);
        let (harm, bytes) = match kind {
            0 => (Harm::Forgery, sealed(lap, at, &[&mark, input.run()])),
            1 => {
                let shape = [sectors, SECTOR].map(u32::to_be_bytes).concat();
                let sizes = [0, word_bytes as u8, 0, 0, 0, offset];
                let header = sealed(0, base, &[&[0, 1, 0, 0, 0, lap], &mark, &shape, &sizes]);
                at = base;
                (Harm::Forgery, [&b"rungmqSP"[..], &header].concat())
            }
            2 => (Harm::Damage, vec![if lap & 1 == 0 { 0xFF } else { 0 }; usize::from(next) + 1]),
            _ => (Harm::Damage, input.run().into()),
        };
        self.flash.forget_spent_words();
        self.flash.bytes[at as usize..].iter_mut().zip(bytes).for_each(|(to, from)| *to = from);
        self.harm = if harm > self.harm { harm } else { self.harm };
    }
}

fn record(Serial(serial): Serial) -> Vec<u8> {
    let filler = [0xFF, 20, 0, serial as u8][serial as usize % 4];
    [vec![serial as u8], vec![filler; serial as usize * 37 % 41]].concat()
}

pub fn play(mut input: Input<'_>) {
    let flash = Flash::new(input.pick(&[2, 3, 4]), SECTOR, input.pick(&[1, 4, 16]));
    let when_full = input.pick(&[WhenFull::Refuse, WhenFull::DropOldest]);
    let config = SpoolConfig { frame_bytes: 96, stage_bytes: 128, when_full, ..Default::default() };
    let (mut chip, mut kept) = (Chip { flash, harm: Harm::PowerCuts }, vec![]);
    loop {
        let mut block = vec![MaybeUninit::uninit(); Spool::memory_size(&config)];
        let mut spool = Spool::new(&mut block, &config).unwrap();
        chip.flash.power_on();
        if let Err(fault) = spool.open(&mut chip, 0) {
            return assert!(chip.harm > Harm::PowerCuts, "{fault}");
        }
        let found = read_all(&mut spool, &mut chip, 0);
        let missing = kept.iter().filter(|serial| !found.contains(serial)).count();
        let is_whole = missing as u32 <= spool.status().dropped;
        assert!(is_whole || chip.harm > Harm::PowerCuts, "{found:?} lacks some of {kept:?}");
        if input.is_empty() {
            return;
        }
        spool.rewind();
        let first_new = spool.next_serial().0;
        live(&mut spool, &mut chip, &mut input);
        // An earlier life may have released and erased records, and had no room to say so.
        kept = Vec::from_iter(spool.oldest().0..spool.status().stored.0);
        kept.retain(|serial| *serial >= first_new || found.contains(serial));
        for _ in 0..input.byte().saturating_sub(252) {
            chip.spoil(&mut input);
        }
    }
}

fn read_all(spool: &mut Spool<'_>, chip: &mut Chip, now: u32) -> Vec<u64> {
    let mut found = vec![];
    loop {
        if spool.peek().is_none() {
            chip.settle(spool, now);
        }
        let Some((serial, bytes)) = spool.peek() else { return found };
        assert!(chip.harm == Harm::Forgery || bytes == record(serial), "{serial:?} is wrong");
        assert!(found.last() < Some(&serial.0) && serial < spool.next_serial());
        found.push(serial.0);
        spool.advance();
    }
}

fn live(spool: &mut Spool<'_>, chip: &mut Chip, input: &mut Input<'_>) {
    let mut now = 0;
    while !chip.flash.is_off {
        let step = input.byte();
        match step % 8 {
            0 => break,
            1 | 2 => (0..=step >> 5).for_each(|_| _ = spool.push(&[&record(spool.next_serial())])),
            3 => spool.release(Serial(spool.oldest().0 + u64::from(step >> 3))),
            4 => spool.flush(),
            5 => chip.flash.cut_at((step >> 5).into(), input.pick(&TEARS)),
            6 => now += 1500,
            _ => {
                spool.rewind();
                read_all(spool, chip, now);
            }
        }
        chip.settle(spool, now);
    }
}
