//! Where a rung's elements go from left to right, so that no two texts meet.

use super::interface::Port;
use super::program::{Call, Element, Rung};

/// The sizes of one kind of drawing, in its own units.
pub struct Scale {
    pub letter: usize,
    /// The width of a contact or a coil.
    pub symbol: usize,
    /// The length of the wire from a pin to its variable, and the space between two elements.
    pub gap: usize,
    /// Unwired pins are drawn too.
    pub has_all_pins: bool,
}

pub struct Placed<'a> {
    pub element: &'a Element,
    pub x: usize,
    pub width: usize,
}

impl Scale {
    /// The elements from a left rail at `x`, and the first free place after them.
    pub fn place<'a>(&self, rung: &'a Rung, mut x: usize) -> (Vec<Placed<'a>>, usize) {
        let mut placed = Vec::new();
        for element in &rung.elements {
            let [before, width, after] = self.extent(element);
            x += self.gap + before;
            placed.push(Placed { element, x, width });
            x += width + after;
        }
        (placed, x + self.gap)
    }

    /// Those of `ports` that are drawn, from the top.
    pub fn pins<'a>(&self, call: &Call, ports: &'a [Port]) -> Vec<&'a Port> {
        let rest = ports[1..].iter().filter(|port| self.has_all_pins || call.wire(port).is_some());
        ports[..1].iter().chain(rest).collect()
    }

    /// With a letter's space on each side.
    pub fn width(&self, text: &str) -> usize {
        (text.len() + 2) * self.letter
    }

    /// The room for texts to its left, its own width, and the room to its right.
    fn extent(&self, element: &Element) -> [usize; 3] {
        match element {
            Element::Contact { variable, .. } | Element::Coil { variable, .. } => {
                let overhang = (variable.len() * self.letter).saturating_sub(self.symbol) / 2;
                let overhang = overhang.next_multiple_of(self.letter);
                [overhang, self.symbol, overhang]
            }
            Element::Call(call) => {
                let sides = [&call.block.inputs, &call.block.outputs];
                let [before, after] = sides.map(|ports| {
                    let widths = call.wired(ports).map(|(_, text)| self.width(text) + self.gap);
                    widths.max().unwrap_or(0)
                });
                let names = sides.map(|ports| {
                    self.pins(call, ports).iter().map(|port| self.width(port.name)).max()
                });
                let width = self.width(&call.block.name).max(names.iter().flatten().sum());
                [before, width, after]
            }
        }
    }
}
