//! Where the blocks of the broker and the bridge meet the threads that do their work.
//!
//! An enabled block holds a card with a copy of its pins. In each call it brings the inputs there up
//! to date and takes the outputs, unless its thread holds the card for the moment.

use core::cell::{Cell, RefCell};
use std::thread::Thread;
use std::vec::Vec;

use super::ErrorId;
use super::pins::{Block, Direction, LONGEST_STRING, Out, Pin, Pins, Type, services, table};
use super::shared::{Lease, Lock, Word};

pub const BRIDGES: u16 = 4;
const USERS: u16 = 64;
const MAPS: u16 = 64;

/// A copy of a block's pins.
#[derive(Clone)]
pub struct Sheet {
    block: &'static Block,
    levels: Vec<Level>,
}

#[derive(Clone)]
struct Level {
    number: Cell<u64>,
    input: Vec<u8>,
    output: RefCell<Vec<u8>>,
}

/// A block's own pins of one direction, with their numbers.
fn own(block: &'static Block, direction: Direction) -> impl Iterator<Item = (u8, &'static Pin)> {
    (0..).zip(block.pins).skip(block.common).filter(move |(_, pin)| pin.direction == direction)
}

/// Sets a block's own outputs to nothing, but for the words of an error.
pub fn blank(block: &'static Block, pins: &impl Pins, error: Option<ErrorId>) {
    for (number, pin) in own(block, Direction::Output) {
        match error {
            _ if pin.data_type != Type::STRING => pins.set_number(number, 0),
            Some(error) if pin.name == "ERROR_TEXT" => {
                pins.set_text(number, error.text().to_bytes())
            }
            _ => pins.set_text(number, &[]),
        }
    }
}

impl Sheet {
    /// It has room for any STRING, so that a scan never makes it grow.
    pub fn new(block: &'static Block) -> Self {
        let level = |pin: &Pin| {
            let room = |direction| {
                let is_text = pin.data_type == Type::STRING && pin.direction == direction;
                Vec::with_capacity(if is_text { LONGEST_STRING } else { 0 })
            };
            let (input, output) = (room(Direction::Input), room(Direction::Output).into());
            Level { number: Cell::new(0), input, output }
        };
        Self { block, levels: block.pins.iter().map(level).collect() }
    }

    /// Copies the inputs, and says whether any has changed.
    pub fn take_inputs(&mut self, pins: &impl Pins) -> Result<bool, ErrorId> {
        let mut has_changed = false;
        for (number, pin) in own(self.block, Direction::Input) {
            let level = &mut self.levels[usize::from(number)];
            if pin.data_type != Type::STRING {
                has_changed |= level.number.replace(pins.number(number)) != pins.number(number);
                continue;
            }
            let text = pins.text(number);
            // See `Texts::is` for why no bytes are not compared.
            if text.len() != level.input.len() || !text.is_empty() && text != level.input {
                if text.len() > LONGEST_STRING {
                    return Err(ErrorId::TooLarge);
                }
                level.input.clear();
                level.input.extend_from_slice(text);
                has_changed = true;
            }
        }
        Ok(has_changed)
    }

    /// Copies the block's own outputs.
    pub fn give_outputs(&self, pins: &impl Pins) {
        for (number, pin) in own(self.block, Direction::Output) {
            let level = &self.levels[usize::from(number)];
            match pin.data_type {
                Type::STRING => Out::text(number).set_tail(pins, &level.output.borrow()),
                _ => pins.set_number(number, level.number.get()),
            }
        }
    }

    pub fn result(&self) -> Result<(), ErrorId> {
        let number = self.number(table::every::ERROR_ID.number());
        ErrorId::from_number(number as i32).map_or(Ok(()), Err)
    }

    pub fn set_result(&self, result: Result<(), ErrorId>) {
        table::every::ERROR_ID.set(self, result.err().map_or(0, |error| error as u16));
    }
}

impl Pins for Sheet {
    fn number(&self, pin: u8) -> u64 {
        self.levels[usize::from(pin)].number.get()
    }

    fn text(&self, pin: u8) -> &[u8] {
        &self.levels[usize::from(pin)].input
    }

    fn set_number(&self, pin: u8, number: u64) {
        self.levels[usize::from(pin)].number.set(number);
    }

    fn capacity(&self, _: u8) -> usize {
        LONGEST_STRING
    }

    fn set_text(&self, pin: u8, text: &[u8]) {
        let mut output = self.levels[usize::from(pin)].output.borrow_mut();
        output.clear();
        output.extend_from_slice(text);
    }
}

pub struct Card {
    /// Odd while a block has the card.
    pub generation: u32,
    /// Counts the changes of its inputs.
    pub revision: u32,
    /// An edge that the thread has yet to see. Until it has, the inputs stay as they were then.
    pub has_edge: bool,
    /// Outputs that the block has yet to take.
    pub has_news: bool,
    pub sheet: Sheet,
}

impl Card {
    pub fn is_taken(&self) -> bool {
        self.generation % 2 == 1
    }

    /// Takes a free card, or frees a taken one.
    pub fn turn_over(&mut self) {
        self.generation = self.generation.wrapping_add(1);
        (self.has_edge, self.has_news) = (false, true);
        self.sheet.levels.iter_mut().for_each(|level| level.input.clear());
        blank(self.sheet.block, &self.sheet, None);
        self.sheet.set_result(Ok(()));
    }
}

pub struct Place {
    pub card: Lock<Card>,
    pub lease: Lease,
}

/// The cards for one type of block.
pub struct Rack {
    pub block: &'static Block,
    pub places: Vec<Place>,
}

impl Rack {
    fn new(block: &'static Block, count: u16) -> Self {
        let place = |_| {
            let sheet = Sheet::new(block);
            let card = Card { generation: 0, revision: 0, has_edge: false, has_news: false, sheet };
            Place { card: Lock::new(card), lease: Lease::default() }
        };
        Self { block, places: (0..count).map(place).collect() }
    }
}

/// What one thread does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Broker,
    /// Its number is below [`BRIDGES`].
    Bridge(u16),
}

impl Service {
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Broker].into_iter().chain((0..BRIDGES).map(Self::Bridge))
    }

    fn bit(self) -> u32 {
        if let Self::Bridge(number) = self { 2 << number } else { 1 }
    }
}

/// A set of services, which only grows during a run.
#[derive(Default)]
pub struct Services(Word);

impl Services {
    pub fn has(&self, service: Service) -> bool {
        self.0.get() & service.bit() != 0
    }

    pub fn insert(&self, service: Service) {
        if !self.has(service) {
            self.0.set_bits(service.bit());
        }
    }
}

pub struct Racks {
    pub broker: Rack,
    pub users: Rack,
    pub bridges: Rack,
    pub maps: Rack,
    /// Those whose MQTT_BROKER or MQTT_BRIDGE has been called, enabled or not.
    pub called: Services,
    /// Whether an MQTT_BROKER_USER has, as 0 or 1.
    pub has_users: Word,
    /// Those that an enabled block needs, and those of them that the system refused a thread.
    pub wanted: Services,
    pub failed: Services,
    /// The thread that starts the others.
    pub steward: Lock<Option<Thread>>,
}

impl Racks {
    pub fn new() -> Self {
        Self {
            broker: Rack::new(&services::broker::BLOCK, 1),
            users: Rack::new(&services::user::BLOCK, USERS),
            bridges: Rack::new(&services::bridge::BLOCK, BRIDGES),
            maps: Rack::new(&services::map::BLOCK, MAPS),
            called: Services::default(),
            has_users: Word::default(),
            wanted: Services::default(),
            failed: Services::default(),
            steward: Lock::new(None),
        }
    }

    /// Has a service's thread started. If another task is waking the steward, the next call does.
    pub fn summon(&self, service: Service) -> Result<(), ErrorId> {
        if !self.wanted.has(service)
            && let Some(steward) = self.steward.try_lock()
        {
            let steward = steward.as_ref().ok_or(ErrorId::System)?;
            self.wanted.insert(service);
            steward.unpark();
        }
        if self.failed.has(service) { Err(ErrorId::System) } else { Ok(()) }
    }

    /// Forgets what was called, and gives every place, for a new run of the PLC.
    pub fn forget(&self) -> impl Iterator<Item = &Place> {
        [&self.called.0, &self.has_users, &self.wanted.0, &self.failed.0]
            .iter()
            .for_each(|word| word.set(0));
        [&self.broker, &self.users, &self.bridges, &self.maps].into_iter().flat_map(|it| &it.places)
    }
}
