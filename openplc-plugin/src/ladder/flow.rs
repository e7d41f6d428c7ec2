//! A ladder program as a project of the v4 Editor, which stores each rung as a React Flow graph.
//!
//! The sizes are that Editor's own, as it draws the nodes where they are stored until a rung is
//! edited.

use serde_json::{Value, json};

use super::interface::{Interface, Port};
use super::program::{Action, Call, Element, Program, Rung, SCAN};
use super::text;
use crate::stlib::LIBRARY;

/// Where the rung runs.
const LINE: usize = 50;
/// From the top of a block to its first pin.
const TITLE: usize = 36;
const ROW: usize = 40;
/// The width and height of a variable at a pin, and its distance from the block.
const OPERAND: [usize; 3] = [80, 32, 30];

/// The files of a project in `folder`.
pub fn project(folder: &str, program: &Program) -> [(String, String); 2] {
    let task = json!({ "name": "task0", "triggering": "Cyclic", "interval": SCAN, "priority": 1 });
    let instance = json!({ "name": "instance0", "program": "main", "task": "task0" });
    let settings = json!({
        "meta": { "name": program.name, "type": "plc-project" },
        "data": {
            "pous": [],
            "dataTypes": [],
            "libraries": [{ "name": LIBRARY, "version": env!("CARGO_PKG_VERSION") }],
            "configuration": {
                "resource": { "tasks": [task], "instances": [instance], "globalVariables": [] },
            },
        },
    });
    let rungs = (1..).zip(&program.rungs).map(|(number, rung)| Graph::of(program, number, rung));
    let body = json!({ "name": "main", "rungs": rungs.collect::<Value>() });
    let (description, declarations) = (program.description, text::declarations(program));
    let main =
        format!("(* {description} *)\n\nPROGRAM main\n{declarations}\n{body:#}\nEND_PROGRAM\n");
    [
        (format!("{folder}/project.json"), format!("{settings:#}\n")),
        (format!("{folder}/pous/programs/main.ld"), main),
    ]
}

struct Graph<'a> {
    program: &'a Program,
    number: usize,
    nodes: Vec<Value>,
    edges: Vec<Value>,
}

/// A node, before it has its place in the graph.
struct Shape<'a> {
    kind: &'a str,
    /// Its x, y, width and height.
    frame: [usize; 4],
    /// From its top to its first handles.
    offset: usize,
    inputs: Vec<&'a str>,
    outputs: Vec<&'a str>,
    /// What only its kind has.
    data: Value,
}

impl<'a> Graph<'a> {
    fn of(program: &'a Program, number: usize, rung: &Rung) -> Value {
        let mut graph = Self { program, number, nodes: Vec::new(), edges: Vec::new() };
        let mut line = vec![graph.add(rail(0, "left"))];
        let (mut x, mut gap, mut height) = (23, 0, 100);
        for element in &rung.elements {
            gap = if let Element::Call(_) = element { 120 } else { 45 };
            let shape = graph.shape(element, x + gap);
            x += shape.frame[2] + 2 * gap;
            height = height.max(shape.frame[1] + shape.frame[3] + 20);
            line.push(graph.add(shape));
        }
        x = (x + gap + 20).max(300);
        line.push(graph.add(rail(x, "right")));
        for pair in line.windows(2) {
            graph.connect((pair[0], 0), (pair[1], 0));
        }
        for (element, &node) in rung.elements.iter().zip(&line[1..]) {
            if let Element::Call(call) = element {
                graph.operands(call, node);
            }
        }
        json!({
            "id": format!("rung_main_{number}"),
            "comment": rung.comment,
            "defaultBounds": [300, 100],
            "reactFlowViewport": [x + 3, height],
            "nodes": graph.nodes,
            "edges": graph.edges,
        })
    }

    fn shape<'e>(&self, element: &'e Element, x: usize) -> Shape<'e> {
        let (kind, width, name, variant) = match *element {
            Element::Call(ref call) => return self.block(call, x),
            Element::Contact { variable, negated: false } => ("contact", 24, variable, "default"),
            Element::Contact { variable, negated: true } => ("contact", 24, variable, "negated"),
            Element::Coil { variable, action: Action::Follow } => ("coil", 28, variable, "default"),
            Element::Coil { variable, action: Action::Set } => ("coil", 28, variable, "set"),
            Element::Coil { variable, action: Action::Reset } => ("coil", 28, variable, "reset"),
        };
        Shape {
            kind,
            frame: [x, LINE - 12, width, 24],
            offset: 12,
            inputs: vec!["input"],
            outputs: vec!["output"],
            data: json!({ "variant": variant, "variable": self.variable(name) }),
        }
    }

    fn block<'e>(&self, call: &'e Call, x: usize) -> Shape<'e> {
        let block = &call.block;
        let pins = sides(block)
            .into_iter()
            .flat_map(|(side, ports)| ports.iter().map(move |port| pin(side, port)));
        let wires = sides(block).into_iter().flat_map(|(side, ports)| {
            call.wired(ports).map(move |(pin, operand)| {
                json!({ "handleId": pin, "type": side, "variable": self.variable(operand) })
            })
        });
        let data = json!({
            "variant": {
                "name": block.name,
                "type": if call.instance.is_some() { "function-block" } else { "function" },
                "language": "st",
                "variables": pins.collect::<Value>(),
                "body": "",
                "documentation": block.description,
                "extensible": false,
            },
            "variable": self.variable(call.instance.unwrap_or_default()),
            "executionControl": block.has_en(),
            "lockExecutionControl": block.has_en(),
            "connectedVariables": wires.collect::<Value>(),
        });
        let [inputs, outputs] = [&block.inputs, &block.outputs]
            .map(|ports| ports.iter().map(|port| port.name).collect::<Vec<_>>());
        let longest = |names: &[&str]| names.iter().map(|name| name.len()).max().unwrap_or(0);
        let width = ((longest(&inputs) + longest(&outputs)) * 12 + 18).max(block.name.len() * 12);
        let frame = [x, LINE - TITLE, width.min(216), TITLE + 24 + (block.rows() - 1) * ROW];
        Shape { kind: "block", frame, offset: TITLE, inputs, outputs, data }
    }

    /// Every pin off the rung has a node, which is nameless while the pin is unwired.
    fn operands(&mut self, call: &Call, block: usize) {
        let [width, height, gap] = OPERAND;
        let number = |value: &Value| value.as_u64().unwrap_or(0) as usize;
        let left = number(&self.nodes[block]["position"]["x"]);
        let right = left + number(&self.nodes[block]["width"]);
        for (side, ports) in sides(&call.block) {
            for (row, port) in ports.iter().enumerate().skip(1) {
                let data = json!({
                    "variant": side,
                    "variable": self.variable(call.wire(port).unwrap_or_default()),
                    "block": {
                        "id": self.nodes[block]["id"],
                        "handleId": port.name,
                        "variableType": pin(side, port),
                    },
                });
                let (x, inputs, outputs) = match side {
                    "input" => (left - gap - width, vec![], vec!["output"]),
                    _ => (right + gap, vec!["input"], vec![]),
                };
                let offset = height / 2;
                let frame = [x, LINE + row * ROW - offset, width, height];
                let node =
                    self.add(Shape { kind: "variable", frame, offset, inputs, outputs, data });
                match side {
                    "input" => self.connect((node, 0), (block, row)),
                    _ => self.connect((block, row), (node, 0)),
                }
            }
        }
    }

    /// A node holds a copy of its variable's declaration. A literal has only a name.
    fn variable(&self, name: &str) -> Value {
        let plain = self.program.variables.iter().find(|variable| variable.name == name);
        let plain = plain.map(|variable| ("base-type", format!("{:?}", variable.data_type)));
        let instance = self.program.instances().find(|(instance, _)| *instance == name);
        match plain.or(instance.map(|(_, block)| ("derived", block.to_owned()))) {
            Some((definition, value)) => json!({
                "name": name,
                "class": "local",
                "type": { "definition": definition, "value": value },
                "location": "",
                "documentation": "",
                "debug": false,
            }),
            None => json!({ "name": name }),
        }
    }

    /// Returns its place in `nodes`.
    fn add(&mut self, shape: Shape) -> usize {
        let Shape { kind, frame: [x, y, width, height], offset, inputs, outputs, mut data } = shape;
        let handles = |names: &[&str], side: &str, direction, across: usize| -> Vec<Value> {
            let handle = |(down, name): (usize, _)| {
                json!({
                    "id": name,
                    "type": direction,
                    "position": side,
                    "isConnectable": false,
                    "glbPosition": { "x": x + across, "y": y + down },
                    "relPosition": { "x": across, "y": down },
                    "style": { "top": down, side: 0 },
                })
            };
            (offset..).step_by(ROW).zip(names).map(handle).collect()
        };
        let inputs = handles(&inputs, "left", "target", 0);
        let outputs = handles(&outputs, "right", "source", width);
        for (key, handle) in [("inputConnector", &inputs), ("outputConnector", &outputs)] {
            if let Some(handle) = handle.first() {
                data[key] = handle.clone();
            }
        }
        data["handles"] = [&inputs[..], &outputs].concat().into();
        data["inputHandles"] = inputs.into();
        data["outputHandles"] = outputs.into();

        // The Editor tells rails and variables by their ids, and wants all numbers to differ.
        let number = self.number * 1000 + self.nodes.len();
        let id = match (kind, data["variant"].as_str()) {
            ("powerRail", Some(side)) => format!("{side}-rail-rung_main_{}", self.number),
            _ => format!("{}_{number}", kind.to_uppercase()),
        };
        let (is_selectable, is_movable) =
            (kind != "powerRail", !["powerRail", "variable"].contains(&kind));
        data["numericId"] = number.to_string().into();
        data["executionOrder"] = 0.into();
        data["selectable"] = is_selectable.into();
        data["draggable"] = is_movable.into();
        data["deletable"] = is_movable.into();
        self.nodes.push(json!({
            "id": id,
            "type": kind,
            "position": { "x": x, "y": y },
            "width": width,
            "height": height,
            "measured": { "width": width, "height": height },
            "selectable": is_selectable,
            "draggable": is_movable,
            "data": data,
        }));
        self.nodes.len() - 1
    }

    /// Each end is a node and the row of its pin.
    fn connect(&mut self, from: (usize, usize), to: (usize, usize)) {
        let end = |(node, row): (usize, usize), side: &str| {
            let node = &self.nodes[node];
            [&node["id"], &node["data"][side][row]["id"]].map(|id| id.as_str().unwrap_or_default())
        };
        let ([source, outlet], [target, inlet]) =
            (end(from, "outputHandles"), end(to, "inputHandles"));
        self.edges.push(json!({
            "id": format!("e_{source}_{target}__{outlet}_{inlet}"),
            "source": source,
            "sourceHandle": outlet,
            "target": target,
            "targetHandle": inlet,
        }));
    }
}

fn rail(x: usize, side: &str) -> Shape<'static> {
    let (inputs, outputs) = match side {
        "left" => (vec![], vec!["left-rail"]),
        _ => (vec!["right-rail"], vec![]),
    };
    let data = json!({ "variant": side, "variable": { "name": "" } });
    Shape { kind: "powerRail", frame: [x, LINE - 20, 3, 40], offset: 20, inputs, outputs, data }
}

fn sides(block: &Interface) -> [(&'static str, &[Port]); 2] {
    [("input", &block.inputs), ("output", &block.outputs)]
}

fn pin(side: &str, port: &Port) -> Value {
    let definition = if port.data_type == "ANY" { "generic-type" } else { "base-type" };
    let data_type = json!({ "definition": definition, "value": port.data_type });
    json!({ "name": port.name, "class": side, "type": data_type })
}
