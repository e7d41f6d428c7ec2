//! Finds a value in JSON (RFC 8259), without recursion or a copy.

use super::Rejection;
use super::decimal::{Decimal, eat};
use crate::Error;

/// The most levels of JSON, and so the most steps of a path.
const DEEPEST: u8 = 32;

/// One key or index of a path, with its backslashes.
#[derive(Clone, Copy)]
pub struct Step<'a>(&'a [u8]);

impl<'a> Step<'a> {
    /// Takes the first step off a path.
    pub fn take(path: &mut &'a [u8]) -> Option<Self> {
        let mut is_escaped = false;
        let is_inside = |&&byte: &&u8| {
            let goes_on = is_escaped || byte != b'.';
            is_escaped = !is_escaped && byte == b'\\';
            goes_on
        };
        path.first()?;
        let step = path.split_off(..path.iter().take_while(is_inside).count())?;
        eat(path, b'.');
        Some(Self(step))
    }

    pub fn bytes(mut self) -> impl Iterator<Item = u8> {
        core::iter::from_fn(move || {
            eat(&mut self.0, b'\\');
            self.0.split_off_first().copied()
        })
    }

    fn is_key(self, quoted: &[u8]) -> bool {
        let (mut wanted, mut is_same) = (self.bytes(), true);
        let mut compare =
            |bytes: &[u8]| is_same &= bytes.iter().all(|&byte| wanted.next() == Some(byte));
        unescape(quoted, &mut compare).is_some() && is_same && wanted.next().is_none()
    }

    /// The index that it names in an array.
    pub fn index(self) -> Option<u64> {
        Decimal::new(self.0, false).filter(|index| !index.is_negative)?.magnitude().ok()
    }

    /// The value of an object's member, if it names that member.
    pub fn pick(self, mut member: &[u8]) -> Option<&[u8]> {
        self.is_key(key(&mut member)?).then(|| member.trim_ascii_start())
    }

    /// What it leads to in a sound value. Of two equal keys the last counts, as in JavaScript.
    pub fn follow(self, mut json: &[u8]) -> Option<&[u8]> {
        if token(&mut json, b'[') {
            for _ in 0..self.index()? {
                value(&mut json).filter(|_| token(&mut json, b','))?;
            }
            return value(&mut json);
        }
        let (mut found, mut has_more) = (None, token(&mut json, b'{'));
        while has_more {
            let (key, member) = (key(&mut json)?, value(&mut json)?);
            if self.is_key(key) {
                found = Some(member);
            }
            has_more = token(&mut json, b',');
        }
        found
    }
}

/// Refuses a path that is not text, has an empty step, ends in half an escape, or is too deep.
pub fn check_path(path: &[u8]) -> Result<(), Error> {
    let (mut is_sound, mut dots) = (str::from_utf8(path).is_ok(), 0_u8);
    // The byte before, if that was a dot or a backslash that is no part of a key.
    let mut mark = if path.is_empty() { 0 } else { b'.' };
    for &byte in path {
        let is_dot = byte == b'.' && mark != b'\\';
        dots = dots.wrapping_add(is_dot.into());
        is_sound &= byte != 0 && dots < DEEPEST && !(is_dot && mark == b'.');
        mark = if is_dot || byte == b'\\' && mark != b'\\' { byte } else { 0 };
    }
    if is_sound && mark == 0 { Ok(()) } else { Err(Error::InvalidArgument) }
}

/// The one value that is all of `json`. A message that was cut short has none.
pub fn document(mut json: &[u8]) -> Option<&[u8]> {
    value(&mut json).filter(|_| json.trim_ascii_start().is_empty())
}

/// The text of the value at `path`.
pub fn find<'a>(json: &'a [u8], path: &[u8]) -> Result<&'a [u8], Rejection> {
    walk(document(json), path, |step, value| step.follow(value))
}

/// The same, in what [`document`] gave, with `follow` to take each step.
pub fn walk<'a>(
    document: Option<&'a [u8]>,
    mut path: &[u8],
    mut follow: impl FnMut(Step<'_>, &'a [u8]) -> Option<&'a [u8]>,
) -> Result<&'a [u8], Rejection> {
    let mut found = document.ok_or(Rejection::NotJson)?;
    while let Some(step) = Step::take(&mut path) {
        found = follow(step, found).ok_or(Rejection::NothingAtPath)?;
    }
    if found == b"null" { Err(Rejection::NothingAtPath) } else { Ok(found) }
}

/// Each member of a sound object, with its key, or each element of an array.
pub fn members(mut json: &[u8]) -> impl Iterator<Item = (Option<&[u8]>, &[u8])> {
    let is_object = token(&mut json, b'{');
    let mut has_more = is_object || token(&mut json, b'[');
    core::iter::from_fn(move || {
        let start = has_more.then(|| json.trim_ascii_start())?;
        let name = if is_object { Some(key(&mut json)?) } else { None };
        value(&mut json)?;
        let member = start.get(..start.len() - json.len())?;
        has_more = token(&mut json, b',');
        Some((name, member))
    })
}

#[inline(never)]
fn token(json: &mut &[u8], byte: u8) -> bool {
    *json = json.trim_ascii_start();
    eat(json, byte)
}

/// Steps over one value, and gives its text.
fn value<'a>(json: &mut &'a [u8]) -> Option<&'a [u8]> {
    let start = json.trim_ascii_start();
    // A bit for each open bracket, set for an object, under a leading 1.
    let mut open = 1_u64;
    loop {
        if open > 1 && open & 1 == 1 {
            key(json)?;
        }
        let is_object = token(json, b'{');
        if is_object || token(json, b'[') {
            if !token(json, if is_object { b'}' } else { b']' }) {
                open = (open >> DEEPEST == 0).then_some(open << 1 | u64::from(is_object))?;
                continue;
            }
        } else if token(json, b'"') {
            rest_of_string(json)?;
        } else {
            word(json)?;
        }
        while open > 1 && !token(json, b',') {
            open = token(json, if open & 1 == 1 { b'}' } else { b']' }).then_some(open >> 1)?;
        }
        if open == 1 {
            return start.get(..start.len() - json.len());
        }
    }
}

/// Any bare word passes, so that one sensor's `nan` does not spoil the values beside it.
fn word<'a>(json: &mut &'a [u8]) -> Option<&'a [u8]> {
    let is_inside = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
    json.split_off(..json.iter().take_while(is_inside).count()).filter(|word| !word.is_empty())
}

fn key<'a>(json: &mut &'a [u8]) -> Option<&'a [u8]> {
    token(json, b'"').then(|| rest_of_string(json))?.filter(|_| token(json, b':'))
}

fn rest_of_string<'a>(json: &mut &'a [u8]) -> Option<&'a [u8]> {
    let start = *json;
    while !eat(json, b'"') {
        eat(json, b'\\');
        json.split_off_first()?;
    }
    start.get(..start.len() - json.len() - 1)
}

/// Passes on what the inside of a string stands for. It fails on a bad escape, or a NUL.
pub fn unescape(mut text: &[u8], put: &mut dyn FnMut(&[u8])) -> Option<()> {
    while let Some(&byte) = text.split_off_first() {
        if byte != b'\\' {
            put(&[byte]);
            continue;
        }
        let character = match *text.split_off_first()? {
            b'b' => '\x08',
            b'f' => '\x0C',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            b'u' => code_point(&mut text).filter(|&character| character != '\0')?,
            same @ (b'"' | b'\\' | b'/') => same.into(),
            _ => return None,
        };
        put(character.encode_utf8(&mut [0; 4]).as_bytes());
    }
    Some(())
}

fn code_point(text: &mut &[u8]) -> Option<char> {
    let unit = |text: &mut &[u8]| {
        let mut digits = text.split_off(..4)?.iter();
        digits.try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)?))
    };
    let mut code = unit(text)?;
    if (0xD800..0xDC00).contains(&code) {
        *text = text.strip_prefix(b"\\u")?;
        let low = unit(text).filter(|low| (0xDC00..0xE000).contains(low))?;
        code = 0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF);
    }
    char::from_u32(code)
}
