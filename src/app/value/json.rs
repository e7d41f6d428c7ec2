//! Writes several values into one JSON object.

use super::path::{Step, check_path, document};
use super::{Outline, Pen, Value, reverse};
use crate::Error;

/// A JSON object in the caller's buffer. It is whole after every call.
#[derive(Debug)]
pub struct Json<'a> {
    room: &'a mut [u8],
    len: usize,
}

impl<'a> Json<'a> {
    /// Starts an empty object, which takes two bytes.
    pub fn new(room: &'a mut [u8]) -> Result<Self, Error> {
        *room.first_chunk_mut().ok_or(Error::TooLarge)? = *b"{}";
        Ok(Self { room, len: 2 })
    }

    /// Goes on with the object in the first `len` bytes.
    pub fn resume(room: &'a mut [u8], len: usize) -> Self {
        Self { room, len }
    }

    /// Adds a value at a [path](super::Format::path) of keys, with any objects on the way to it. A
    /// float that is not finite becomes `null`. A refusal changes nothing: it is
    /// [`Error::TooLarge`], or [`Error::InvalidArgument`] for a path that is unsound or taken.
    pub fn add<'v>(
        &mut self,
        path: &(impl AsRef<[u8]> + ?Sized),
        value: impl Into<Value<'v>>,
    ) -> Result<&mut Self, Error> {
        let mut path = path.as_ref();
        check_path(path)?;
        let place = self.place(&mut path).ok_or(Error::InvalidArgument)?;
        self.insert(place, path, value.into()).map(|()| self)
    }

    /// Like [`add`](Self::add), for a large object whose every value is added with this outline.
    pub fn add_with<'v>(
        &mut self,
        outline: &mut Outline<'_>,
        path: &(impl AsRef<[u8]> + ?Sized),
        value: impl Into<Value<'v>>,
    ) -> Result<&mut Self, Error> {
        let (path, len) = (path.as_ref(), self.len);
        check_path(path)?;
        let mut rest = path;
        let place = match outline.branch(path) {
            Some((depth, branch)) => {
                rest = branch;
                len.checked_sub(depth + 1).map(|brace| (brace, len == 2))
            }
            None => self.place(&mut rest),
        };
        let (brace, is_first) = place.ok_or(Error::InvalidArgument)?;
        let is_last = self.as_bytes().iter().skip(brace).all(|&byte| byte == b'}');
        self.insert((brace, is_first), rest, value.into())?;
        outline.note(path, is_last);
        Ok(self)
    }

    /// The object so far.
    pub fn as_bytes(&self) -> &[u8] {
        self.room.get(..self.len).unwrap_or_default()
    }

    fn insert(
        &mut self,
        (brace, is_first): (usize, bool),
        mut path: &[u8],
        value: Value<'_>,
    ) -> Result<(), Error> {
        let mut pen = Pen { room: self.room, len: self.len };
        let mut depth = 0;
        while let Some(step) = Step::take(&mut path) {
            pen.put(if depth > 0 {
                b"{"
            } else if is_first {
                b""
            } else {
                b","
            });
            quote(&mut pen, &mut step.bytes());
            pen.put(b":");
            depth += 1;
        }
        match value {
            Value::Text(text) => quote(&mut pen, &mut text.bytes()),
            _ if value.is_finite() => value.write(&mut pen),
            _ => pen.put(b"null"),
        }
        (1..depth).for_each(|_| pen.put(b"}"));
        // The member was written behind the object. Three reversals move it before the brace.
        let end = pen.finish()?.len();
        for range in [brace..self.len, self.len..end, brace..end] {
            reverse(self.room.get_mut(range).unwrap_or_default());
        }
        self.len = end;
        Ok(())
    }

    /// Follows `path` as far as it exists. Gives the place of that object's closing brace, and
    /// whether the object is empty.
    fn place(&self, path: &mut &[u8]) -> Option<(usize, bool)> {
        let mut object = document(self.as_bytes())?;
        loop {
            let ([b'{', members @ .., brace], mut rest) = (object, *path) else { return None };
            let Some(inner) = Step::take(&mut rest)?.follow(object) else {
                let at = core::ptr::from_ref(brace).addr() - self.room.as_ptr().addr();
                return Some((at, members.trim_ascii_start().is_empty()));
            };
            (object, *path) = (inner, rest);
        }
    }
}

fn quote(pen: &mut Pen<'_>, text: &mut dyn Iterator<Item = u8>) {
    let hex = |digit: u8| if digit < 10 { b'0' + digit } else { b'a' + digit - 10 };
    pen.put(b"\"");
    for byte in text {
        match byte {
            b'"' | b'\\' => pen.put(&[b'\\', byte]),
            ..b' ' => pen.put(&[b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte & 15)]),
            _ => pen.put(&[byte]),
        }
    }
    pen.put(b"\"");
}
