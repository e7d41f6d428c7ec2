//! The blocks as a PLC sees them: each member of a family is a block of its own.

use rungmq::plc::pins::{BLOCKS, Direction, Type};

pub struct Block {
    pub name: String,
    pub description: &'static str,
    pub signature: u32,
    /// In the order in which the library numbers them.
    pub pins: Vec<Pin>,
    /// Whether it is of the broker or the bridge.
    pub is_service: bool,
    common: usize,
}

pub struct Pin {
    pub name: &'static str,
    pub direction: Direction,
    /// Never [`Type::X`].
    pub data_type: Type,
    pub initial: Option<&'static str>,
    pub description: &'static str,
}

impl Block {
    fn new(family: &rungmq::plc::pins::Block, variant: Option<Type>) -> Self {
        let pins = family.pins.iter().map(|pin| Pin {
            name: pin.name,
            direction: pin.direction,
            data_type: variant.filter(|_| pin.data_type == Type::X).unwrap_or(pin.data_type),
            initial: pin.initial,
            description: pin.description.trim(),
        });
        let suffix = variant.map_or(String::new(), |variant| format!("_{variant:?}"));
        Self {
            name: family.name.replace("_x", &suffix),
            description: family.description.trim(),
            signature: family.signature(variant),
            pins: pins.collect(),
            is_service: family.is_service(),
            common: family.common,
        }
    }

    /// Its pins of one direction, as they are drawn: those that every block has come last.
    pub fn declared(&self, direction: Direction) -> impl Iterator<Item = &Pin> {
        let (common, own) = self.pins.split_at(self.common);
        own.iter().chain(common).filter(move |pin| pin.direction == direction)
    }
}

pub fn blocks() -> Vec<Block> {
    let members = |family: &rungmq::plc::pins::Block| match family.name.ends_with("_x") {
        true => Type::VARIANTS.iter().map(|&variant| Block::new(family, Some(variant))).collect(),
        false => vec![Block::new(family, None)],
    };
    BLOCKS.iter().flat_map(members).collect()
}
