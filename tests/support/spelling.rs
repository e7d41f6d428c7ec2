//! MQTT's fields, spelled out without the library's encoders.

#![allow(dead_code, reason = "each test binary uses its own part")]

/// A Variable Byte Integer (section 1.5.5).
pub fn varint(value: usize) -> Vec<u8> {
    match (value / 128, (value % 128) as u8) {
        (0, digit) => vec![digit],
        (more, digit) => [vec![digit + 128], varint(more)].concat(),
    }
}

/// A string or Binary Data, after its two bytes of length.
pub fn field(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let bytes = bytes.as_ref();
    [&u16::try_from(bytes.len()).unwrap().to_be_bytes(), bytes].concat()
}

/// Bytes after their length as a Variable Byte Integer.
pub fn counted(bytes: &[u8]) -> Vec<u8> {
    [&varint(bytes.len()), bytes].concat()
}

/// A body after its fixed header.
pub fn frame(first: u8, body: &[u8]) -> Vec<u8> {
    [vec![first], counted(body)].concat()
}

/// The same, of a body in parts.
pub fn packet(first: u8, parts: &[&[u8]]) -> Vec<u8> {
    frame(first, &parts.concat())
}
