//! A numbered buffer, for a payload that no STRING holds.

use super::ErrorId;
use crate::Error;
use crate::app::{Json, Outline, Value};
use crate::engine::Carver;
use crate::protocol::wire::copy_to;

pub struct Buffer<'m> {
    room: &'m mut [u8],
    len: usize,
    outline: Outline<'m>,
    /// Whether it holds text that the outline knows nothing of.
    has_text: bool,
}

impl<'m> Buffer<'m> {
    pub const fn size(bytes: u16) -> usize {
        (bytes as usize).saturating_add(Outline::size(bytes as usize))
    }

    pub fn carve(carver: &mut Carver<'m>, bytes: u16) -> Option<Self> {
        let outline = Outline::new(carver.bytes(Outline::size(bytes.into()))?);
        let room = carver.bytes(bytes.into())?;
        Some(Self { room, len: 0, outline, has_text: false })
    }

    pub fn capacity(&self) -> usize {
        self.room.len()
    }

    pub fn bytes(&self) -> &[u8] {
        self.room.get(..self.len).unwrap_or_default()
    }

    pub fn clear(&mut self) {
        (self.len, self.has_text) = (0, false);
        self.outline.clear();
    }

    pub fn append(&mut self, text: &[u8]) -> Result<(), ErrorId> {
        self.room
            .get_mut(self.len..)
            .and_then(|rest| copy_to(rest, text))
            .ok_or(ErrorId::BufferFull)?;
        self.len += text.len();
        self.has_text |= !text.is_empty();
        Ok(())
    }

    /// Adds a value to its JSON object, which this starts if the buffer is empty.
    pub fn add(&mut self, key: &[u8], value: Value<'_>) -> Result<(), ErrorId> {
        let json = if self.len == 0 {
            Json::new(self.room)
        } else {
            Ok(Json::resume(self.room, self.len))
        };
        let added = json.and_then(|mut json| {
            match self.has_text {
                true => json.add(key, value),
                false => json.add_with(&mut self.outline, key, value),
            }
            .map(|json| self.len = json.as_bytes().len())
        });
        added.map_err(
            |error| if error == Error::TooLarge { ErrorId::BufferFull } else { error.into() },
        )
    }
}
