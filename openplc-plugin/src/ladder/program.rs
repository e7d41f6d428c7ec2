//! A ladder program as data. Its rungs have no branches, which every editor takes alike.

use rungmq::plc::pins::Type;

use super::interface::{Interface, Port};

/// The period of the one task.
pub const SCAN: &str = "T#20ms";

pub struct Program {
    /// That of its files. The program in them is `main`.
    pub name: &'static str,
    pub description: &'static str,
    pub variables: Vec<Variable>,
    pub rungs: Vec<Rung>,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub name: &'static str,
    pub data_type: Type,
    pub initial: Option<&'static str>,
    pub description: &'static str,
}

pub struct Rung {
    pub comment: &'static str,
    /// In series, from the left rail.
    pub elements: Vec<Element>,
}

pub enum Element {
    Contact { variable: &'static str, negated: bool },
    Coil { variable: &'static str, action: Action },
    Call(Call),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Follow,
    Set,
    Reset,
}

/// A pin, and the variable or literal at it.
pub type Wire = (&'static str, &'static str);

pub struct Call {
    /// A function has none.
    pub instance: Option<&'static str>,
    pub block: Interface,
    wires: Vec<Wire>,
}

impl Program {
    /// The instances of function blocks, with their types.
    pub fn instances(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.rungs.iter().flat_map(|rung| &rung.elements).filter_map(|element| match element {
            Element::Call(call) => Some((call.instance?, call.block.name.as_str())),
            _ => None,
        })
    }
}

impl Call {
    /// What is at a pin, other than the rung itself.
    pub fn wire(&self, port: &Port) -> Option<&'static str> {
        self.wires.iter().find(|(pin, _)| *pin == port.name).map(|&(_, operand)| operand)
    }

    /// Those of `ports` that have a variable or a literal, with it.
    pub fn wired<'a>(&'a self, ports: &'a [Port]) -> impl Iterator<Item = Wire> + 'a {
        ports.iter().filter_map(|port| Some((port.name, self.wire(port)?)))
    }
}

pub fn variable(name: &'static str, data_type: Type, description: &'static str) -> Variable {
    Variable { name, data_type, initial: None, description }
}

impl Variable {
    pub fn starting_at(self, initial: &'static str) -> Self {
        Self { initial: Some(initial), ..self }
    }
}

pub fn rung<const N: usize>(comment: &'static str, elements: [Element; N]) -> Rung {
    let has_en = |element: &Element| matches!(element, Element::Call(call) if call.block.has_en());
    assert!(N == 1 || !elements.iter().any(has_en), "a false EN would skip a block: {comment}");
    Rung { comment, elements: elements.into() }
}

pub fn contact(variable: &'static str) -> Element {
    Element::Contact { variable, negated: false }
}

pub fn negated(variable: &'static str) -> Element {
    Element::Contact { variable, negated: true }
}

pub fn coil(variable: &'static str, action: Action) -> Element {
    Element::Coil { variable, action }
}

pub fn block(instance: &'static str, name: &str, wires: &[Wire]) -> Element {
    call(Some(instance), name, wires)
}

pub fn function(name: &str, wires: &[Wire]) -> Element {
    call(None, name, wires)
}

fn call(instance: Option<&'static str>, name: &str, wires: &[Wire]) -> Element {
    let block = Interface::of(name);
    for (pin, _) in wires {
        let mut free = block.inputs[1..].iter().chain(&block.outputs[1..]);
        assert!(free.any(|port| port.name == *pin), "{name} has no {pin}, or the rung takes it");
    }
    Element::Call(Call { instance, block, wires: wires.into() })
}
