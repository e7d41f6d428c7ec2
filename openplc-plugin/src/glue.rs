//! The C that moves a block's pins, which is the same for both compilers. What differs between them
//! is in the macros of `shim/strucpp.h` and `shim/matiec.h`.

use rungmq::plc::ErrorId;
use rungmq::plc::pins::{BLOCKS, Direction, Type};

use crate::catalog::{Block, Pin};

/// All that the blocks' code needs before it, given a compiler's macros.
pub fn prelude(accessors: &str) -> String {
    let place =
        |name| BLOCKS[0].pins.iter().position(|pin| pin.name == name).expect("a common pin");
    let pins =
        ["ERROR", "ERROR_ID"].map(|name| format!("#define RUNGMQ_PIN_{name} {}\n", place(name)));
    let errors = [
        ("LIBRARY_MISSING", ErrorId::LibraryMissing),
        ("LIBRARY_MISMATCH", ErrorId::LibraryMismatch),
        ("NEEDS_LINUX", ErrorId::NeedsLinux),
    ];
    let errors = errors.map(|(name, error)| {
        let (name, text) = (format!("RUNGMQ_{name}"), error.to_string());
        format!("#define {name} {:#06x}\n#define {name}_TEXT {text:?}\n", error as u16)
    });
    let constants = pins.concat() + &errors.concat();
    [&constants, accessors, include_str!("../shim/pins.h"), include_str!("../shim/reach.h")]
        .join("\n")
}

/// The statements that start an instance whose pins are all zero.
pub fn initialisation(block: &Block) -> String {
    let stores = block.pins.iter().filter_map(|pin| Some(initial_store(pin, pin.initial?)));
    statements(["RUNGMQ_PREPARE()".to_owned()].into_iter().chain(stores))
}

/// The statements of one call.
pub fn call(block: &Block) -> String {
    let pins = || block.pins.iter().enumerate();
    let mut lines = vec![format!("rungmq_pin pins[{}]", block.pins.len())];
    lines.extend(pins().filter_map(|(place, pin)| load(place, pin)));
    let suffix = if block.is_service { "_SERVICE" } else { "" };
    lines.push(format!("uint32_t written = RUNGMQ_CALL{suffix}({}, pins)", signature(block)));
    let texts = pins().filter(|(_, pin)| pin.name == "ERROR_TEXT");
    lines.extend(texts.map(|(place, _)| format!("RUNGMQ_EXPLAIN{suffix}({place})")));
    let written = pins().filter(|(_, pin)| pin.direction != Direction::Input);
    lines.extend(written.map(|(place, pin)| store(place, pin)));
    statements(lines)
}

/// Each on a line of its own, in a function.
pub fn statements(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| format!("    {line};\n")).collect()
}

fn signature(block: &Block) -> String {
    let own = format!("{:#010x}UL", block.signature);
    let Some(stem) = block.name.strip_suffix("LREAL") else { return own };
    let family = BLOCKS.iter().find(|family| family.name.strip_suffix('x') == Some(stem));
    let narrow = family.expect("a family").signature(Some(Type::REAL));
    format!("RUNGMQ_LREAL_SIGNATURE({own}, {narrow:#010x}UL)")
}

fn load(place: usize, pin: &Pin) -> Option<String> {
    let (name, data_type) = (pin.name, pin.data_type);
    Some(match pin.direction {
        Direction::Output if data_type == Type::STRING => format!("RUNGMQ_OFFER_STRING({place})"),
        Direction::Output => return None,
        _ if integer(data_type).is_some() => format!("RUNGMQ_LOAD_INTEGER({place}, {name})"),
        _ => format!("RUNGMQ_LOAD_{data_type:?}({place}, {name})"),
    })
}

fn store(place: usize, pin: &Pin) -> String {
    match integer(pin.data_type) {
        Some(c_type) => format!("RUNGMQ_STORE_INTEGER({place}, {}, {c_type})", pin.name),
        None => format!("RUNGMQ_STORE_{:?}({place}, {})", pin.data_type, pin.name),
    }
}

fn integer(data_type: Type) -> Option<&'static str> {
    Some(match data_type {
        Type::BOOL | Type::BYTE | Type::USINT => "uint8_t",
        Type::WORD | Type::UINT => "uint16_t",
        Type::ULINT => "uint64_t",
        Type::INT => "int16_t",
        Type::DINT => "int32_t",
        Type::REAL | Type::LREAL | Type::TIME | Type::STRING | Type::X => return None,
    })
}

/// Takes the few forms of Structured Text that the table uses.
fn initial_store(pin: &Pin, literal: &str) -> String {
    let between = |start, end| literal.strip_prefix(start)?.strip_suffix(end);
    let name = pin.name;
    let store = match pin.data_type {
        Type::BOOL => (literal == "TRUE").then(|| format!("RUNGMQ_SET({name}, 1)")),
        Type::TIME => between("T#", "s")
            .and_then(|seconds| seconds.parse::<i64>().ok())
            .map(|seconds| format!("RUNGMQ_SET_TIME({name}, {}LL)", seconds * 1_000_000_000)),
        Type::STRING => between("'", "'")
            .filter(|text| !text.contains('$'))
            .map(|text| format!("RUNGMQ_SET_TEXT({name}, {text:?}, {})", text.len())),
        _ => literal.parse::<i32>().ok().map(|number| format!("RUNGMQ_SET({name}, {number})")),
    };
    store.unwrap_or_else(|| panic!("the glue cannot start {name} at {literal}"))
}
