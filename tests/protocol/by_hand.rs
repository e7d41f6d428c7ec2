//! Bytes and values spelled out by hand.

#[path = "../support/spelling.rs"]
mod spelling;

use rungmq::protocol::{
    Delivery, PacketId, Properties, Publish, Request, SubscribeOptions, Text, TopicFilter,
    TopicName,
};
pub use spelling::*;

/// Bytes from words such as `00 03 'a/b'`: hexadecimal pairs, and text in single quotes.
pub fn hex(words: &str) -> Vec<u8> {
    let word = |word: &str| match word.strip_prefix('\'') {
        Some(text) => text.trim_end_matches('\'').as_bytes().to_vec(),
        None => vec![u8::from_str_radix(word, 16).unwrap()],
    };
    words.split_whitespace().flat_map(word).collect()
}

/// A packet from [`hex`] words: its first byte, then its body. The length is filled in.
pub fn packet(words: &str) -> Vec<u8> {
    let bytes = hex(words);
    frame(bytes[0], &bytes[1..])
}

/// A list of properties from [`hex`] words.
pub fn list(words: &str) -> Properties<'static> {
    Properties::new(hex(words).leak()).unwrap()
}

pub fn id(number: u16) -> PacketId {
    PacketId::new(number).unwrap()
}

pub fn text(text: &str) -> Text<'_> {
    Text::new(text).unwrap()
}

pub fn name(name: &str) -> TopicName<'_> {
    TopicName::new(name).unwrap()
}

pub fn filter(filter: &str) -> TopicFilter<'_> {
    TopicFilter::new(filter).unwrap()
}

pub fn request(text: &str, options: impl Into<SubscribeOptions>) -> Request<'_> {
    Request { filter: filter(text), options: options.into() }
}

/// A PUBLISH at QoS 0, with no flags and no properties.
pub fn publish(topic: &str) -> Publish<'_> {
    Publish {
        topic: Some(name(topic)),
        delivery: Delivery::AtMostOnce,
        dup: false,
        retain: false,
        properties: Properties::NONE,
    }
}
