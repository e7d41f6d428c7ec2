//! MQTT's encodings, written apart from the library's, for tests that make packets by hand.

pub fn varint(number: usize) -> Vec<u8> {
    match number {
        ..128 => vec![number as u8],
        _ => [vec![number as u8 | 0x80], varint(number >> 7)].concat(),
    }
}

/// Bytes after their length as a Variable Byte Integer, as a body or properties are.
pub fn counted(bytes: &[u8]) -> Vec<u8> {
    [&varint(bytes.len()), bytes].concat()
}

/// A string after its length in two bytes.
pub fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

pub fn packet(first: u8, parts: &[&[u8]]) -> Vec<u8> {
    [vec![first], counted(&parts.concat())].concat()
}
