//! Just enough MQTT to play a broker, or the far end of one.

/// The first byte of a CONNECT; the other names follow the same pattern.
pub const CONNECT: u8 = 0x10;
pub const CONNACK: u8 = 0x20;
pub const PUBLISH: u8 = 0x30;
pub const PUBACK: u8 = 0x40;
pub const PUBREC: u8 = 0x50;
pub const PUBREL: u8 = 0x62;
pub const PUBCOMP: u8 = 0x70;
pub const SUBSCRIBE: u8 = 0x82;
pub const SUBACK: u8 = 0x90;
pub const PINGREQ: u8 = 0xC0;
pub const PINGRESP: u8 = 0xD0;
pub const DISCONNECT: u8 = 0xE0;

/// Appends a packet whose body is `parts`, one after another.
pub fn put_packet(out: &mut Vec<u8>, first: u8, parts: &[&[u8]]) {
    out.push(first);
    put_length(out, parts.iter().map(|part| part.len()).sum());
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

/// Takes a whole packet off the front of `bytes`, as its first byte and its body.
pub fn take_packet<'a>(bytes: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let (&first, mut rest) = bytes.split_first()?;
    let body = take_with_length(&mut rest)?;
    *bytes = rest;
    Some((first, body))
}

/// `bytes` behind their length as a Variable Byte Integer, as properties are sent.
pub fn with_length(bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    put_length(&mut out, bytes.len());
    out.extend_from_slice(bytes);
    out
}

/// Takes a Variable Byte Integer, and that many bytes.
pub fn take_with_length<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let digits = bytes.split_off(..=bytes.iter().position(|byte| *byte < 0x80)?)?;
    bytes.split_off(..digits.iter().rfold(0, |len, digit| len << 7 | usize::from(digit & 0x7F)))
}

/// Takes a string behind its two-byte length.
pub fn take_text<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = u16::from_be_bytes(*bytes.split_off(..2)?.first_chunk()?);
    bytes.split_off(..len.into())
}

/// The two-byte length of a string.
pub fn text_len(text: &[u8]) -> [u8; 2] {
    (text.len() as u16).to_be_bytes()
}

/// The Packet Identifier of the message with this place in a series.
pub fn packet_id(sequence: usize) -> [u8; 2] {
    ((sequence % 0xFFFF + 1) as u16).to_be_bytes()
}

/// An encoded User Property.
pub fn user_property(name: &str, value: &str) -> Vec<u8> {
    let (name, value) = (name.as_bytes(), value.as_bytes());
    [&[0x26], &text_len(name)[..], name, &text_len(value), value].concat()
}

fn put_length(out: &mut Vec<u8>, mut len: usize) {
    while len > 0x7F {
        out.push(len as u8 | 0x80);
        len >>= 7;
    }
    out.push(len as u8);
}

/// A PUBLISH. It has properties in 5.0, and none in 3.1.1.
pub struct Publish<'a> {
    pub qos: u8,
    pub topic: &'a [u8],
    pub id: [u8; 2],
    pub properties: Option<&'a [u8]>,
    pub payload: &'a [u8],
}

impl<'a> Publish<'a> {
    /// Reads a packet, if it is a PUBLISH.
    pub fn read(first: u8, mut body: &'a [u8], is_v5: bool) -> Option<Self> {
        let qos = (first & 0xF0 == PUBLISH).then_some(first >> 1 & 3)?;
        let topic = take_text(&mut body)?;
        let id = if qos > 0 { *body.split_off(..2)?.first_chunk()? } else { [0; 2] };
        let properties = if is_v5 { Some(take_with_length(&mut body)?) } else { None };
        Some(Self { qos, topic, id, properties, payload: body })
    }

    pub fn put(&self, out: &mut Vec<u8>) {
        let id: &[u8] = if self.qos > 0 { &self.id } else { &[] };
        let properties = self.properties.map(with_length).unwrap_or_default();
        let parts = [&text_len(self.topic), self.topic, id, &properties, self.payload];
        put_packet(out, PUBLISH | self.qos << 1, &parts);
    }
}
