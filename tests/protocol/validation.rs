//! Strings, topic names and filters, against a model that reads one character at a time.

use rungmq::protocol::{Text, TopicError, TopicFilter, TopicName};

use crate::by_hand::filter;

fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| text.len() <= 65_535 && !text.contains('\0'))
}

fn as_topic(bytes: &[u8]) -> Result<&str, TopicError> {
    let text = as_text(bytes).ok_or(TopicError::NotText)?;
    require(!text.is_empty(), TopicError::Empty).map(|()| text)
}

fn as_name(bytes: &[u8]) -> Result<&str, TopicError> {
    let name = as_topic(bytes)?;
    require(!name.contains(['+', '#']), TopicError::WildcardInName).map(|()| name)
}

fn as_filter(bytes: &[u8]) -> Result<&str, TopicError> {
    let filter = as_topic(bytes)?;
    let mut levels = filter.strip_suffix("/#").unwrap_or(filter).split('/');
    let is_valid = filter == "#" || levels.all(|level| level == "+" || !level.contains(['+', '#']));
    require(is_valid, TopicError::MisplacedWildcard).map(|()| filter)
}

/// Refuses the Disallowed Unicode code points of section 1.5.4.
fn to_send(topic: &str) -> Result<&str, TopicError> {
    let is_disallowed = |c: char| {
        c.is_control() || ('\u{FDD0}'..='\u{FDEF}').contains(&c) || c as u32 % 0x1_0000 >= 0xFFFE
    };
    require(!topic.contains(is_disallowed), TopicError::ControlCharacter).map(|()| topic)
}

fn require(holds: bool, error: TopicError) -> Result<(), TopicError> {
    if holds { Ok(()) } else { Err(error) }
}

#[track_caller]
fn assert_follows_the_model(bytes: &[u8]) {
    assert_eq!(Text::new(bytes).map(Text::as_str), as_text(bytes), "{bytes:02X?}");
    let names = [TopicName::received(bytes), TopicName::new(bytes)];
    let model = [as_name(bytes), as_name(bytes).and_then(to_send)];
    assert_eq!(names.map(|name| name.map(TopicName::as_str)), model, "{bytes:02X?}");
    let filters = [TopicFilter::received(bytes), TopicFilter::new(bytes)];
    let model = [as_filter(bytes), as_filter(bytes).and_then(to_send)];
    assert_eq!(filters.map(|filter| filter.map(TopicFilter::as_str)), model, "{bytes:02X?}");
    if let Ok(filter) = filters[0] {
        assert_eq!(filter.has_wildcard(), filter.as_str().contains(['+', '#']));
    }
}

/// Checks `part` at each position of each length up to four blocks of sixteen and a little more.
fn assert_follows_the_model_anywhere(filler: u8, part: &[u8]) {
    for len in part.len()..=66 {
        for at in 0..=len - part.len() {
            let mut bytes = vec![filler; len];
            bytes[at..at + part.len()].copy_from_slice(part);
            assert_follows_the_model(&bytes);
        }
    }
}

#[test]
fn every_byte_is_judged_at_every_position_of_every_length() {
    (0..=u8::MAX).for_each(|byte| assert_follows_the_model_anywhere(b'a', &[byte]));
}

#[test]
fn a_wildcard_level_is_seen_at_every_position_of_every_length() {
    assert_follows_the_model_anywhere(b'/', b"+");
    assert_follows_the_model_anywhere(b'/', b"#");
}

#[test]
fn a_character_is_judged_whole_across_the_edge_of_a_block() {
    let whole =
        ["é", "\u{85}", "°", "水", "\u{FDD0}", "\u{FFFD}", "\u{2A6D4}", "\u{10FFFF}", "é\0"];
    let broken = [&b"\xE6\xB0"[..], b"\xC0\xAF", b"\xED\xBF\xBF", b"\xF4\x90\x80\x80"];
    for part in whole.map(str::as_bytes).into_iter().chain(broken) {
        assert_follows_the_model_anywhere(b'a', part);
    }
}

#[test]
fn every_four_bytes_at_the_limits_of_utf_8_are_judged_in_short_and_in_long_text() {
    let limits = b"a\x80\x8F\x90\x9F\xA0\xBF\xC1\xC2\xE0\xEC\xED\xEF\xF0\xF4\xF5";
    for number in 0..=0xFFFF_usize {
        let four = [0, 4, 8, 12].map(|shift| limits[number >> shift & 15]);
        assert_follows_the_model(&four);
        assert_follows_the_model(&["é".repeat(number % 23 + 2).as_bytes(), &four].concat());
    }
}

#[test]
fn every_character_is_judged_as_the_standard_says() {
    for character in char::MIN..=char::MAX {
        assert_follows_the_model(character.encode_utf8(&mut [0; 4]).as_bytes());
    }
}

#[test]
fn every_short_arrangement_of_wildcards_is_judged() {
    for len in 0..=7 {
        for number in 0..4_usize.pow(len) {
            let bytes: Vec<u8> = (0..len).map(|at| b"a/+#"[number >> (2 * at) & 3]).collect();
            assert_follows_the_model(&bytes);
        }
    }
}

/// [MQTT-4.7.3-3]
#[test]
fn the_limit_is_65_535_bytes_and_not_characters() {
    for longest in ["a".repeat(65_535), "水".repeat(21_845), "/".repeat(65_535)] {
        let too_long = longest.clone() + "a";
        assert!(TopicName::new(&longest).is_ok() && TopicFilter::new(&longest).is_ok());
        assert!(Text::new(&longest).is_some() && Text::new(&too_long).is_none());
        assert_eq!(TopicName::new(&too_long).err(), Some(TopicError::NotText));
        assert_eq!(TopicFilter::new(&too_long).err(), Some(TopicError::NotText));
    }
}

/// [MQTT-4.8.2-1] [MQTT-4.8.2-2]
#[test]
fn a_share_needs_a_plain_name_and_a_filter() {
    for broken in ["$share/", "$share/g", "$share/g/", "$share//t", "$share/+/t", "$share/#"] {
        assert_eq!(TopicFilter::new(broken), Err(TopicError::Share), "{broken}");
        // To 3.1.1 it is a filter like any other.
        assert_eq!(TopicFilter::received(broken.as_bytes()).unwrap().share(), None);
    }
    for shared in ["$share/g/t", "$share/g/#", "$share/g//", "$share/水/+", "$share/g/$SYS/#"] {
        assert!(filter(shared).is_shared() && filter(shared).share().is_some(), "{shared}");
    }
    for plain in ["$share", "$shared/g/t", "$SHARE/g/t", "/$share/g/t"] {
        assert!(!filter(plain).is_shared() && filter(plain).share().is_none(), "{plain}");
    }
}

#[test]
fn a_character_is_judged_alike_in_short_and_in_long_text() {
    let characters = (0..=0x10_FFFF).filter_map(char::from_u32).map(|it| it.to_string().into());
    for bytes in characters.chain((0x80..=0xFF).map(|byte| vec![byte])) {
        let [short, long] = ["é", "é/and/sixteen/more"].map(|start| {
            let text: Vec<u8> = [start.as_bytes(), &bytes].concat();
            let is_text = Text::new(&text).is_some();
            (is_text, TopicName::new(&text).err(), TopicName::received(&text).err())
        });
        assert_eq!(short, long, "{bytes:02X?}");
    }
}
