//! A ladder program as the `LD` body of PLCopen XML.
//!
//! The v3 Editor runs elements in the order of their upper edges, and spreads a block's pins evenly
//! over its height, so the coordinates here are part of the meaning.

use super::layout::{Placed, Scale};
use super::program::{Action, Call, Element, Program, Rung};
use crate::plcopen::prose;
use crate::xml::{Node, node};

const SCALE: Scale = Scale { letter: 10, symbol: 30, gap: 30, has_all_pins: true };
const LEFT: usize = 20;
const RAIL: usize = 5;
/// The height of the type's name in a block.
const TITLE: usize = 20;
/// The height of a pin's line, and of a variable.
const ROW: usize = 30;
const SYMBOL_HEIGHT: usize = 20;

pub fn body(program: &Program) -> Node {
    let ends = program.rungs.iter().map(|rung| SCALE.place(rung, LEFT + RAIL).1);
    let mut sheet = Sheet { nodes: Vec::new(), right: ends.fold(1000, usize::max) };
    program.rungs.iter().fold(20, |top, rung| sheet.rung(rung, top));
    node("LD").children(sheet.nodes)
}

struct Sheet {
    nodes: Vec<Node>,
    /// Where the right rails are.
    right: usize,
}

/// Where a wire starts.
#[derive(Clone, Copy)]
struct Source {
    id: usize,
    pin: Option<&'static str>,
    x: usize,
    y: usize,
}

impl Sheet {
    /// Returns the top of the next rung.
    fn rung(&mut self, rung: &Rung, top: usize) -> usize {
        let comment = frame("comment", [LEFT, top, self.right + RAIL - LEFT, 40]);
        self.add(comment.child(prose("content", rung.comment)));

        let y = top + 110;
        let rail = frame("leftPowerRail", [LEFT, y - 20, RAIL, 40]);
        let id = self.add(rail.child(outlet(RAIL, 20).set("formalParameter", "")));
        let (mut power, mut bottom) = (Source { id, pin: None, x: LEFT + RAIL, y }, y + ROW);
        for placed in SCALE.place(rung, LEFT + RAIL).0 {
            power = match placed.element {
                Element::Contact { variable, negated } => {
                    self.symbol("contact", &placed, power, variable, |it| {
                        it.set("negated", negated)
                    })
                }
                Element::Coil { variable, action } => {
                    let storage = match action {
                        Action::Follow => None,
                        Action::Set => Some("set"),
                        Action::Reset => Some("reset"),
                    };
                    self.symbol("coil", &placed, power, variable, |it| {
                        it.set_some("storage", storage)
                    })
                }
                Element::Call(call) => {
                    bottom = bottom.max(y + call.block.rows() * ROW);
                    self.block(&placed, power, call)
                }
            };
        }
        let rail = frame("rightPowerRail", [self.right, y - 20, RAIL, 40]);
        self.add(rail.child(inlet(20).child(wire(power, self.right))));
        bottom + 20
    }

    fn symbol(
        &mut self,
        name: &str,
        &Placed { x, width, .. }: &Placed,
        power: Source,
        variable: &str,
        modify: impl Fn(Node) -> Node,
    ) -> Source {
        let middle = SYMBOL_HEIGHT / 2;
        let symbol = modify(frame(name, [x, power.y - middle, width, SYMBOL_HEIGHT]))
            .child(inlet(middle).child(wire(power, x)))
            .child(outlet(width, middle))
            .child(node("variable").text(variable));
        Source { id: self.add(symbol), pin: None, x: x + width, y: power.y }
    }

    fn block(&mut self, &Placed { x, width, .. }: &Placed, power: Source, call: &Call) -> Source {
        let offset = |row| TITLE + ROW / 2 + row * ROW;
        let top = power.y - offset(0);
        let pin = |name| node("variable").set("formalParameter", name);

        let mut inputs = node("inputVariables");
        for (row, port) in call.block.inputs.iter().enumerate() {
            let operand = call.wire(port).map(|text| self.operand(text, x, top + offset(row)));
            let source = if row == 0 { Some(power) } else { operand };
            let wired = inlet(offset(row)).children(source.map(|source| wire(source, x)));
            inputs = inputs.child(pin(port.name).child(wired));
        }
        let outputs = call.block.outputs.iter().enumerate();
        let pins =
            outputs.clone().map(|(row, port)| pin(port.name).child(outlet(width, offset(row))));
        let block = frame("block", [x, top, width, TITLE + call.block.rows() * ROW])
            .set("typeName", &call.block.name)
            .set_some("instanceName", call.instance)
            .children([inputs, node("inOutVariables"), node("outputVariables").children(pins)]);
        let id = self.add(block);

        let output = |row: usize| {
            let pin = Some(call.block.outputs[row].name);
            Source { id, pin, x: x + width, y: top + offset(row) }
        };
        for (row, port) in outputs {
            if let Some(variable) = call.wire(port) {
                self.result(variable, output(row));
            }
        }
        output(0)
    }

    /// A variable or a literal, for the input at `pin_x`.
    fn operand(&mut self, text: &str, pin_x: usize, y: usize) -> Source {
        let (x, width) = (pin_x - SCALE.gap, SCALE.width(text));
        let variable = frame("inVariable", [x - width, y - ROW / 2, width, ROW]);
        let variable = variable.child(outlet(width, ROW / 2)).child(node("expression").text(text));
        Source { id: self.add(variable), pin: None, x, y }
    }

    fn result(&mut self, name: &str, source: Source) {
        let x = source.x + SCALE.gap;
        let variable = frame("outVariable", [x, source.y - ROW / 2, SCALE.width(name), ROW]);
        let wired = inlet(ROW / 2).child(wire(source, x));
        self.add(variable.child(wired).child(node("expression").text(name)));
    }

    /// Returns the number by which wires name it.
    fn add(&mut self, element: Node) -> usize {
        let id = self.nodes.len() + 1;
        self.nodes.push(element.set("localId", id));
        id
    }
}

fn frame(name: &str, [x, y, width, height]: [usize; 4]) -> Node {
    node(name).sized(width, height).child(node("position").at(x, y))
}

fn inlet(y: usize) -> Node {
    node("connectionPointIn").child(node("relPosition").at(0, y))
}

fn outlet(x: usize, y: usize) -> Node {
    node("connectionPointOut").child(node("relPosition").at(x, y))
}

/// A level wire that ends at `x`. Its points are listed from there.
fn wire(source: Source, x: usize) -> Node {
    let ends = [x, source.x].map(|x| node("position").at(x, source.y));
    let connection = node("connection").set("refLocalId", source.id);
    connection.set_some("formalParameter", source.pin).children(ends)
}
