//! A rung as an SVG picture, with only the pins that are wired.

use super::layout::{Placed, Scale};
use super::program::{Action, Call, Element, Rung};
use crate::xml::{Node, node};

const SCALE: Scale = Scale { letter: 8, symbol: 24, gap: 14, has_all_pins: false };
/// The same for all, so that the rails of a page line up.
const WIDTH: usize = 860;
const MARGIN: usize = 16;
/// Where the rung runs.
const LINE: usize = 88;
const ROW: usize = 20;

// A picture cannot know its page's colours, so it brings its own paper.
const PAPER: &str = "#f6f8fa";
const INK: &str = "#1f2328";
const VARIABLE: &str = "#0550ae";
const COMMENT: &str = "#116329";

pub fn draw(number: usize, rung: &Rung) -> String {
    let right = WIDTH - MARGIN;
    let (mut elements, end) = SCALE.place(rung, MARGIN);
    assert!(end <= right, "the rung is too wide for its picture: {}", rung.comment);
    let block = elements.iter().find(|placed| matches!(placed.element, Element::Call(_)));
    let has_block = block.is_some();
    // Blocks move towards the middle, and coils to the right rail.
    let shift = block.map_or(0, |block| (WIDTH / 2).saturating_sub(block.x + block.width / 2));
    for placed in &mut elements {
        placed.x += match placed.element {
            Element::Coil { .. } => right - end,
            Element::Contact { .. } => 0,
            Element::Call(_) => shift.min((right - end) * 3 / 4),
        };
    }

    let mut drawing =
        Drawing { y: if has_block { LINE } else { LINE - ROW }, ..Drawing::default() };
    drawing.bottom = drawing.y;
    let mut x = MARGIN;
    for placed in &elements {
        drawing.wire(x, placed.x, drawing.y);
        drawing.element(placed);
        x = placed.x + placed.width;
    }
    drawing.wire(x, right, drawing.y);

    let height = drawing.bottom + 34;
    let caption = format!("{number}. {}", rung.comment);
    let rails = format!("M{MARGIN} 36V{0}M{right} 36V{0}", height - 10);
    let pen = |path: &str, width| {
        node("path")
            .set("d", path)
            .set("fill", "none")
            .set("stroke", INK)
            .set("stroke-width", width)
    };
    let paper = node("rect").sized(WIDTH, height).set("rx", 6).set("fill", PAPER);
    let comment = node("text").at(MARGIN, 23).set("font-family", "Helvetica, Arial, sans-serif");
    node("svg")
        .set("xmlns", "http://www.w3.org/2000/svg")
        .sized(WIDTH, height)
        .set("viewBox", format!("0 0 {WIDTH} {height}"))
        .set("font-family", "Menlo, Consolas, DejaVu Sans Mono, monospace")
        .set("font-size", 13)
        .child(node("title").text(&caption))
        .child(paper)
        .child(comment.set("font-size", 14).set("fill", COMMENT).text(&caption))
        .children(drawing.shapes)
        .children([pen(&rails, "3"), pen(&drawing.path, "1.5")])
        .document()
}

#[derive(Default)]
struct Drawing {
    /// Where the rung runs.
    y: usize,
    /// The lowest pin.
    bottom: usize,
    /// Every wire, contact and coil.
    path: String,
    shapes: Vec<Node>,
}

impl Drawing {
    fn element(&mut self, placed: &Placed) {
        let (x, y) = (placed.x, self.y);
        let (middle, end) = (x + placed.width / 2, x + placed.width);
        match placed.element {
            Element::Contact { variable, negated } => {
                self.path += &format!("M{x} {y}h5m0 -10v20M{end} {y}h-5m0 -10v20");
                if *negated {
                    self.path += &format!("M{middle} {y}m-4 8l8 -16");
                }
                self.label(variable, [middle, y - 22], "middle", VARIABLE);
            }
            Element::Coil { variable, action } => {
                self.path += &format!("M{x} {y}m5 -10q-10 10 0 20M{end} {y}m-5 -10q10 10 0 20");
                match action {
                    Action::Follow => {}
                    Action::Set => self.label("S", [middle, y], "middle", INK),
                    Action::Reset => self.label("R", [middle, y], "middle", INK),
                }
                self.label(variable, [middle, y - 22], "middle", VARIABLE);
            }
            Element::Call(call) => self.block(call, x, end),
        }
    }

    fn block(&mut self, call: &Call, left: usize, right: usize) {
        let inputs = SCALE.pins(call, &call.block.inputs);
        let outputs = SCALE.pins(call, &call.block.outputs);
        let (top, middle) = (self.y - 34, left.midpoint(right));
        let lowest = self.y + (inputs.len().max(outputs.len()) - 1) * ROW;
        self.bottom = self.bottom.max(lowest);

        let frame = node("rect").at(left, top).sized(right - left, lowest + 14 - top);
        self.shapes.push(frame.set("fill", "#fff").set("stroke", INK).set("stroke-width", "1.5"));
        let name = text(&call.block.name, [middle, top + 13], "middle", INK);
        self.shapes.push(name.set("font-weight", "bold"));
        if let Some(instance) = call.instance {
            self.label(instance, [middle, top - 11], "middle", VARIABLE);
        }
        for (y, port) in (self.y..).step_by(ROW).zip(inputs) {
            self.label(port.name, [left + 6, y], "start", INK);
            if let Some(operand) = call.wire(port) {
                self.wire(left - SCALE.gap, left, y);
                self.label(operand, [left - SCALE.gap - 4, y], "end", VARIABLE);
            }
        }
        for (y, port) in (self.y..).step_by(ROW).zip(outputs) {
            self.label(port.name, [right - 6, y], "end", INK);
            if let Some(variable) = call.wire(port) {
                self.wire(right, right + SCALE.gap, y);
                self.label(variable, [right + SCALE.gap + 4, y], "start", VARIABLE);
            }
        }
    }

    fn wire(&mut self, from: usize, to: usize, y: usize) {
        self.path += &format!("M{from} {y}H{to}");
    }

    fn label(&mut self, words: &str, place: [usize; 2], anchor: &str, colour: &str) {
        self.shapes.push(text(words, place, anchor, colour));
    }
}

/// `y` is that of the middle of a capital letter.
fn text(words: &str, [x, y]: [usize; 2], anchor: &str, colour: &str) -> Node {
    node("text").at(x, y + 5).set("text-anchor", anchor).set("fill", colour).text(words)
}
