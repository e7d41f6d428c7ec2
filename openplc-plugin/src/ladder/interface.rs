//! What a ladder editor knows of a block: its pins, and which two of them the rung runs through.

use rungmq::plc::pins::Direction;

use crate::catalog;

pub struct Interface {
    pub name: String,
    pub description: &'static str,
    /// From the top. The rung enters at the first.
    pub inputs: Vec<Port>,
    /// From the top. The rung leaves at the first.
    pub outputs: Vec<Port>,
}

pub struct Port {
    pub name: &'static str,
    pub data_type: String,
}

impl Interface {
    /// One of ours, or one of the standard's that an example uses.
    pub fn of(name: &str) -> Self {
        let mut interface = Self::standard(name).unwrap_or_else(|| Self::ours(name));
        // The v4 Editor runs a rung through the top pins alone, and adds these unless both are BOOL.
        if [&interface.inputs[0], &interface.outputs[0]].iter().any(|top| top.data_type != "BOOL") {
            interface.inputs.insert(0, port(&("EN", "BOOL")));
            interface.outputs.insert(0, port(&("ENO", "BOOL")));
        }
        interface
    }

    pub fn has_en(&self) -> bool {
        self.inputs[0].name == "EN"
    }

    /// How many lines its pins take.
    pub fn rows(&self) -> usize {
        self.inputs.len().max(self.outputs.len())
    }

    fn ours(name: &str) -> Self {
        let block = catalog::blocks().into_iter().find(|block| block.name == name);
        let block = block.unwrap_or_else(|| panic!("there is no block {name}"));
        let ports = |direction| {
            let pins = block.declared(direction);
            pins.map(|pin| port(&(pin.name, &format!("{:?}", pin.data_type)))).collect()
        };
        Self {
            name: name.into(),
            description: block.description,
            inputs: ports(Direction::Input),
            outputs: ports(Direction::Output),
        }
    }

    fn standard(name: &str) -> Option<Self> {
        type Ports = &'static [(&'static str, &'static str)];
        let (description, inputs, outputs): (_, Ports, Ports) = match name {
            "TON" => (
                "On-delay timer.",
                &[("IN", "BOOL"), ("PT", "TIME")],
                &[("Q", "BOOL"), ("ET", "TIME")],
            ),
            "GT" => ("Greater than.", &[("IN1", "ANY"), ("IN2", "ANY")], &[("OUT", "BOOL")]),
            "LIMIT" => {
                ("Limitation.", &[("MN", "ANY"), ("IN", "ANY"), ("MX", "ANY")], &[("OUT", "ANY")])
            }
            _ => return None,
        };
        Some(Self {
            name: name.into(),
            description,
            inputs: inputs.iter().map(port).collect(),
            outputs: outputs.iter().map(port).collect(),
        })
    }
}

fn port(&(name, data_type): &(&'static str, &str)) -> Port {
    Port { name, data_type: data_type.into() }
}
