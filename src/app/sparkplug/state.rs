//! The payload of a host application's STATE message.

use super::Flaw;
use super::topic::join;
use crate::Error;
use crate::app::value::{Decimal, find, print_whole};

/// What a host application says of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostState {
    /// Whether it is online.
    pub is_online: bool,
    /// When it connected, or left, in milliseconds since 1970, UTC.
    pub timestamp_ms: u64,
}

/// cbindgen:ignore
impl HostState {
    /// Room for the text of any.
    pub const LONGEST: usize = 49;

    /// Reads the JSON of a STATE message.
    pub fn read(json: &[u8]) -> Result<Self, Flaw> {
        let is_online = match find(json, b"online") {
            Ok(b"true") => true,
            Ok(b"false") => false,
            _ => return Err(Flaw::UnsoundState),
        };
        let number = find(json, b"timestamp").ok().and_then(|text| Decimal::new(text, false));
        let timestamp_ms = number.filter(|it| !it.is_negative).and_then(|it| it.magnitude().ok());
        Ok(Self { is_online, timestamp_ms: timestamp_ms.ok_or(Flaw::UnsoundState)? })
    }

    /// Writes it as JSON.
    pub fn write(self, room: &mut [u8]) -> Result<&[u8], Error> {
        // `Json` would link the printing of floats.
        let (mut digits, truth) = ([0; 20], if self.is_online { "true" } else { "false" });
        let time = print_whole(&mut digits, self.timestamp_ms)?;
        join(room, &[br#"{"online":"#, truth.as_bytes(), br#","timestamp":"#, time, b"}"])
    }
}
