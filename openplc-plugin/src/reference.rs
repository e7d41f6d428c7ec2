//! The block reference, `docs/blocks.md`.

use rungmq::plc::ErrorId;
use rungmq::plc::pins::{BLOCKS, Block, Direction, Pin, Type};

/// By the high byte of an ERROR_ID, from 1.
const ERROR_GROUPS: [&str; 8] = [
    "The installation and the program",
    "Inputs and buffers",
    "Profiles",
    "The connection",
    "Sending",
    "Receiving",
    "The broker and the bridge",
    "Sparkplug B",
];

pub fn page() -> String {
    let contents: String = BLOCKS.iter().map(summary).collect();
    let blocks: String = BLOCKS.iter().map(section).collect();
    let errors: String = (1..).zip(ERROR_GROUPS).map(error_group).collect();
    let variants = Type::VARIANTS.map(|variant| format!("{variant:?}")).join(", ");
    format!(
        "<!-- `make openplc-docs` generates this from src/plc/pins and src/plc/error.rs. -->

# Block reference

[OpenPLC](openplc.md) is the manual. An `x` in a name or a type stands for each of
{variants}. An input that is not wired is FALSE, 0 or empty, unless its
table gives another value. Every [ERROR_ID](#error_id) is at the end.

| Block | Purpose |
|---|---|
{contents}
Every block has these pins, below its own, but those of the broker and the bridge have no CLIENT:

{common}{blocks}
## ERROR_ID

The Editor's debugger may show a WORD in decimal, so both forms are given.
{errors}",
        common = pins(&BLOCKS[0].pins[..BLOCKS[0].common]),
    )
}

fn summary(block: &Block) -> String {
    let (purpose, _) = first_sentence(block.description.trim());
    format!("| [{}](#{}) | {purpose} |\n", block.name, block.name.to_lowercase())
}

fn section(block: &Block) -> String {
    let (name, description) = (block.name, block.description.trim());
    format!("\n## {name}\n\n{description}\n\n{}", pins(&block.pins[block.common..]))
}

fn pins(pins: &[Pin]) -> String {
    let row = |pin: &Pin| {
        let direction = match pin.direction {
            Direction::Input => "in",
            Direction::Output => "out",
            Direction::Memory => return None,
        };
        let data_type = match pin.data_type {
            Type::X => "x".to_owned(),
            other => format!("{other:?}"),
        };
        let initial = pin.initial.map_or(String::new(), |initial| format!("`{initial}`"));
        let (name, description) = (pin.name, pin.description.trim());
        Some(format!("| {name} | {direction} | {data_type} | {initial} | {description} |\n"))
    };
    let rows: String = pins.iter().filter_map(row).collect();
    format!("| Pin | | Type | Unwired | Meaning |\n|---|---|---|---|---|\n{rows}")
}

fn error_group((group, title): (i32, &str)) -> String {
    let row = |error: ErrorId| {
        let (number, text) = (error as u16, error.to_string());
        let (cause, remedy) = first_sentence(&text);
        format!("| `16#{number:04X}` | {number} | {cause} | {remedy} |\n")
    };
    let errors = (0..=0xFF).filter_map(|low| ErrorId::from_number(group << 8 | low));
    let rows: String = errors.map(row).collect();
    format!("\n### {title}\n\n| ERROR_ID | Decimal | Cause | Remedy |\n|---|---|---|---|\n{rows}")
}

/// And the rest.
fn first_sentence(text: &str) -> (&str, &str) {
    text.find(". ").map_or((text, ""), |stop| (&text[..=stop], &text[stop + 2..]))
}
