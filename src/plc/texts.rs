//! Several texts in one run of bytes.

use super::ErrorId;
use crate::protocol::wire::copy_to;

/// Texts that are numbered from 0, and lie end to end.
pub struct Texts<'m, const N: usize> {
    room: &'m mut [u8],
    ends: [u16; N],
}

impl<'m, const N: usize> Texts<'m, N> {
    /// `room` is shorter than 64 kB.
    pub fn new(room: &'m mut [u8]) -> Self {
        Self { room, ends: [0; N] }
    }

    #[inline]
    fn start(&self, number: usize) -> usize {
        self.ends.get(number.wrapping_sub(1)).map_or(0, |&end| end.into())
    }

    #[inline]
    pub fn get(&self, number: usize) -> &[u8] {
        self.room.get(self.start(number)..self.start(number + 1)).unwrap_or_default()
    }

    /// Most texts are empty, and some processors take a hundred cycles to compare no bytes at an
    /// address that is not mapped.
    #[inline]
    pub fn is(&self, number: usize, text: &[u8]) -> bool {
        let ours = self.get(number);
        ours.len() == text.len() && (text.is_empty() || ours == text)
    }

    /// All of them, as one.
    pub fn joined(&self) -> &[u8] {
        self.room.get(..self.start(N)).unwrap_or_default()
    }

    /// The bytes that this text and those after it can share.
    pub fn room_from(&self, number: usize) -> usize {
        self.room.len().saturating_sub(self.start(number))
    }

    /// Replaces one text, and keeps those after it. A refusal changes nothing.
    pub fn replace(&mut self, number: usize, text: &[u8]) -> Result<(), ErrorId> {
        let (start, end, last) = (self.start(number), self.start(number + 1), self.start(N));
        let (old_len, kept) = (end.saturating_sub(start), last.saturating_sub(end));
        let room = self.room.get_mut(start..).unwrap_or_default();
        if text.len().saturating_add(kept) > room.len() {
            return Err(ErrorId::TooLarge);
        }
        // `copy_within` could panic.
        let mut shift = |at: usize| {
            let byte = room.get(old_len + at).copied();
            room.get_mut(text.len() + at)
                .into_iter()
                .zip(byte)
                .for_each(|(place, byte)| *place = byte);
        };
        if text.len() > old_len {
            (0..kept).rev().for_each(&mut shift)
        } else {
            (0..kept).for_each(&mut shift)
        }
        copy_to(room, text);
        for end in self.ends.get_mut(number..).unwrap_or_default() {
            *end = end.wrapping_add(text.len() as u16).wrapping_sub(old_len as u16);
        }
        Ok(())
    }

    /// Replaces the texts from `first` on, and empties any after them. A refusal changes nothing.
    pub fn set(&mut self, first: usize, texts: &[&[u8]]) -> Result<(), ErrorId> {
        let len = texts.iter().fold(0_usize, |sum, text| sum.saturating_add(text.len()));
        if len > self.room_from(first) {
            return Err(ErrorId::TooLarge);
        }
        let (mut at, mut texts) = (self.start(first), texts.iter());
        for end in self.ends.get_mut(first..).unwrap_or_default() {
            if let Some(text) = texts.next() {
                copy_to(self.room.get_mut(at..).unwrap_or_default(), text);
                at += text.len();
            }
            *end = at as u16;
        }
        Ok(())
    }
}
