//! The library for OpenPLC v4: one JSON file with the blocks' pins, and their C++ in chunks.
//!
//! STruC++ pastes the chunks that a program needs into the program's namespace: each `header` into
//! a header that all its files include, and each `cpp` into one of those files.

use rungmq::plc::pins::Direction;
use serde_json::{Value, json};

use crate::catalog::{self, Block, Pin};
use crate::glue;

pub const LIBRARY: &str = "rungmq";
/// The chunk on which all blocks depend.
const SHIM: &str = "RUNGMQ_SHIM";

/// The text of `rungmq.stlib`.
pub fn archive() -> String {
    let blocks = catalog::blocks();
    let shim = json!({
        "name": SHIM,
        "kind": "inlineGlobal",
        "deps": [],
        "header": "",
        "cpp": glue::prelude(include_str!("../shim/strucpp.h")),
    });
    let chunks: Value = [shim].into_iter().chain(blocks.iter().map(chunk)).collect();
    let archive = json!({
        "formatVersion": 1,
        "dependencies": [],
        "manifest": {
            "name": LIBRARY,
            "displayName": "rungmq MQTT",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "MQTT blocks that never make a scan wait.",
            "namespace": LIBRARY,
            "isBuiltin": false,
            "headers": [],
            "functions": [],
            "types": [],
            "functionBlocks": blocks.iter().map(interface).collect::<Value>(),
        },
        "chunks": chunks,
    });
    format!("{archive:#}\n")
}

fn interface(block: &Block) -> Value {
    let pins = |direction| block.declared(direction).map(|pin| variable(block, pin));
    json!({
        "name": block.name,
        "documentation": block.description,
        "category": category(block),
        "inputs": pins(Direction::Input).collect::<Value>(),
        "outputs": pins(Direction::Output).collect::<Value>(),
        "inouts": [],
    })
}

fn variable(block: &Block, pin: &Pin) -> Value {
    let mut variable = json!({
        "name": pin.name,
        "type": format!("{:?}", pin.data_type),
        "documentation": pin.description,
        "category": category(block),
    });
    if let Some(initial) = pin.initial {
        variable["initialValue"] = initial.into();
    }
    variable
}

/// The block's folder in the Editor's library tree.
fn category(block: &Block) -> &'static str {
    match block.name.split('_').nth(1).unwrap_or_default() {
        _ if block.name.contains("_BUF") => "Buffers",
        _ if block.is_service => "Broker and bridge",
        _ if block.name.starts_with("SPB_") => "Sparkplug B",
        "JSON" => "Buffers",
        "CLIENT" | "STATUS" | "PRESENCE" => "Connection",
        "PUBLISH" | "PUB" => "Publish",
        "SUB" | "MESSAGE" => "Subscribe",
        "REQUEST" | "RESPOND" => "Request and response",
        _ => panic!("{} has no category", block.name),
    }
}

fn chunk(block: &Block) -> Value {
    let name = &block.name;
    let members = block.pins.iter().map(|pin| format!("IEC_{:?} {}", pin.data_type, pin.name));
    let members = glue::statements(members);
    let (initialisation, call) = (glue::initialisation(block), glue::call(block));
    json!({
        "name": name,
        "kind": "functionBlock",
        "deps": [{ "library": LIBRARY, "name": SHIM }],
        "header": format!(
            "class {name} {{\npublic:\n{members}    IEC_BOOL ENO = true;\n\n    \
             {name}();\n    void operator()();\n}};\n"
        ),
        "cpp": format!(
            "{name}::{name}() {{\n{initialisation}}}\n\nvoid {name}::operator()() {{\n{call}}}\n"
        ),
    })
}
