//! An instance of a block, whose pins a test reads and writes by name.

use std::cell::RefCell;

use rungmq::plc::ErrorId;
use rungmq::plc::pins::{BLOCKS, Block, Direction, Pins, Type};

/// The STRING of OpenPLC v3.
pub const CAPACITY: usize = 126;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Level(u64, Vec<u8>);

/// A TIME, in milliseconds.
pub struct Ms(pub i64);

macro_rules! levels {
    ($($type:ty: |$it:ident| $number:expr, $text:expr;)*) => {$(
        impl From<$type> for Level {
            fn from($it: $type) -> Self {
                Self($number, $text)
            }
        }
    )*};
}

levels! {
    bool: |it| it.into(), vec![];
    i32: |it| it as u64, vec![];
    f32: |it| it.to_bits().into(), vec![];
    f64: |it| it.to_bits(), vec![];
    Ms: |it| (it.0 * 1_000_000) as u64, vec![];
    &str: |it| 0, it.into();
    String: |it| 0, it.into();
    &[u8]: |it| 0, it.into();
}

#[derive(Clone)]
pub struct Instance {
    block: &'static Block,
    pub signature: u32,
    levels: RefCell<Vec<Level>>,
}

impl Instance {
    /// With no pin wired.
    pub fn new(name: &str) -> Self {
        let (family, suffix) = name.rsplit_once('_').unwrap();
        let variant = Type::VARIANTS.into_iter().find(|it| format!("{it:?}") == suffix);
        let name = variant.map_or(name.into(), |_| format!("{family}_x"));
        let block = BLOCKS.iter().find(|block| block.name == name).expect("a block of that name");
        let initial = |text: &str| match text.strip_prefix("T#") {
            Some(time) => Ms(1000 * time.trim_end_matches('s').parse::<i64>().unwrap()).into(),
            None if text == "TRUE" => true.into(),
            None => text.parse::<i32>().map_or(text.trim_matches('\'').into(), Level::from),
        };
        let levels = block.pins.iter().map(|pin| pin.initial.map(initial).unwrap_or_default());
        Self { block, signature: block.signature(variant), levels: RefCell::new(levels.collect()) }
    }

    fn place(&self, name: &str, direction: Direction) -> usize {
        let mut pins = self.block.pins.iter();
        pins.position(|pin| pin.name == name && pin.direction == direction).expect(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.block.pins.iter().any(|pin| pin.name == name)
    }

    pub fn set(&self, name: &str, level: impl Into<Level>) -> &Self {
        self.levels.borrow_mut()[self.place(name, Direction::Input)] = level.into();
        self
    }

    pub fn get(&self, name: &str) -> Level {
        self.levels.borrow()[self.place(name, Direction::Output)].clone()
    }

    pub fn is(&self, name: &str) -> bool {
        self.get(name).0 != 0
    }

    pub fn count(&self, name: &str) -> i64 {
        self.get(name).0 as i64
    }

    pub fn ms(&self, name: &str) -> i64 {
        self.count(name) / 1_000_000
    }

    pub fn string(&self, name: &str) -> String {
        String::from_utf8(self.get(name).1).unwrap()
    }

    pub fn error(&self) -> Option<ErrorId> {
        assert_eq!(self.is("ERROR"), self.is("ERROR_ID"));
        self.is("ERROR").then(|| ErrorId::from_number(self.count("ERROR_ID") as i32).unwrap())
    }

    /// For the message of a test that fails.
    #[cfg(feature = "openplc")]
    pub fn outputs(&self) -> String {
        let outputs = self.block.pins.iter().filter(|pin| pin.direction == Direction::Output);
        let show = |pin: &rungmq::plc::pins::Pin| match pin.data_type {
            Type::STRING => format!(" {}={:?}", pin.name, self.string(pin.name)),
            _ => format!(" {}={}", pin.name, self.count(pin.name)),
        };
        format!("{}:{}\n", self.block.name, outputs.map(show).collect::<String>())
    }

    /// Holds every call to the rule of PLCopen.
    pub fn check_exclusion(&self) {
        let has = |name: &&str| self.has(name);
        let lit: Vec<_> =
            ["BUSY", "DONE", "ERROR"].into_iter().filter(has).filter(|it| self.is(it)).collect();
        assert!(lit.len() <= 1, "{} has {lit:?}", self.block.name);
    }
}

/// The pins during one call.
pub struct Wires<'a> {
    instance: &'a Instance,
    before: Vec<Level>,
}

impl Instance {
    pub fn wires(&self) -> Wires<'_> {
        Wires { instance: self, before: self.levels.borrow().clone() }
    }
}

impl Wires<'_> {
    fn put(&self, pin: u8, level: Level) {
        assert_ne!(self.instance.block.pins[usize::from(pin)].direction, Direction::Input);
        self.instance.levels.borrow_mut()[usize::from(pin)] = level;
    }

    fn input(&self, pin: u8) -> &Level {
        assert_ne!(self.instance.block.pins[usize::from(pin)].direction, Direction::Output);
        &self.before[usize::from(pin)]
    }
}

impl Pins for Wires<'_> {
    fn number(&self, pin: u8) -> u64 {
        self.input(pin).0
    }

    fn text(&self, pin: u8) -> &[u8] {
        &self.input(pin).1
    }

    fn set_number(&self, pin: u8, number: u64) {
        self.put(pin, Level(number, vec![]));
    }

    fn capacity(&self, _: u8) -> usize {
        CAPACITY
    }

    fn set_text(&self, pin: u8, text: &[u8]) {
        assert!(text.len() <= CAPACITY);
        self.put(pin, text.into());
    }
}
