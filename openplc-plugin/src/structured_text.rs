//! The blocks as Structured Text, which tells OpenPLC v3's compiler their pins.

use rungmq::plc::pins::Direction;

use crate::catalog::{self, Block, Pin};

/// The text of `rungmq_blocks.txt`, which `lib/ieclib.txt` includes.
///
/// As for the standard blocks, matiec generates no code from it. A program that uses none of them
/// is therefore compiled just as it was.
pub fn library() -> String {
    // matiec wants a body, though it is never run.
    let blocks: Vec<String> =
        catalog::blocks().iter().map(|block| declaration(block, "RETURN;")).collect();
    format!(
        "(* rungmq's blocks, generated from its table. Their code is in rungmq_glue.h. *)\n\n\
         {{disable code generation}}\n\n{}\n{{enable code generation}}\n",
        blocks.join("\n")
    )
}

pub fn declaration(block: &Block, body: &str) -> String {
    let sections = [
        ("VAR_INPUT", Direction::Input),
        ("VAR_OUTPUT", Direction::Output),
        ("VAR", Direction::Memory),
    ];
    let sections = sections.map(|(keyword, direction)| {
        let variables: String = block.declared(direction).map(variable).collect();
        format!("  {keyword}\n{variables}  END_VAR\n")
    });
    format!(
        "(* {} *)\nFUNCTION_BLOCK {}\n{}  {body}\nEND_FUNCTION_BLOCK\n",
        block.description,
        block.name,
        sections.concat()
    )
}

fn variable(pin: &Pin) -> String {
    let initial = pin.initial.map_or(String::new(), |initial| format!(" := {initial}"));
    format!("    {} : {:?}{initial}; (* {} *)\n", pin.name, pin.data_type, pin.description)
}
