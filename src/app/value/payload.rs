//! A payload from which several values are read, and which is not read again for each.

use super::Rejection;
use super::path::{Step, document, members, unescape, walk};
use crate::tuning::FAVOURS_SPEED;

/// A payload, and what has been learnt of it as JSON.
pub struct Payload<'a> {
    text: &'a [u8],
    /// Whether it is JSON, once a path has asked.
    document: Option<Option<&'a [u8]>>,
    directory: Option<&'a mut Directory>,
}

impl<'a> Payload<'a> {
    /// Leaves out a byte order mark, and NULs at the end.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut text = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
        while let [rest @ .., 0] = text {
            text = rest;
        }
        Self { text, document: None, directory: None }
    }

    /// Lends `read` one that is for many paths. Its directory is too large for firmware's stack.
    #[inline(never)]
    pub fn for_many(bytes: &[u8], read: impl FnOnce(&mut Payload<'_>)) {
        let mut directory = Directory { entries: [Entry::default(); ENTRIES], taken: 0 };
        let directory = Some(&mut directory).filter(|_| bytes.len() <= u16::MAX.into());
        read(&mut Payload { directory, ..Payload::new(bytes) });
    }

    /// The text of the value at `path`, or for the empty path all of it.
    pub fn find(&mut self, path: &[u8]) -> Result<&'a [u8], Rejection> {
        if path.is_empty() {
            return Ok(self.text);
        }
        let whole = *self.document.get_or_insert_with(|| document(self.text));
        walk(whole, path, |step, value| match &mut self.directory {
            Some(directory) if FAVOURS_SPEED => directory.follow(self.text, value, step),
            _ => step.follow(value),
        })
    }
}

/// A member of the object or array at `parent`. The places count from the start of the text.
#[derive(Clone, Copy, Default)]
struct Entry {
    parent: u16,
    /// The hash of its key, or its index; or `LISTED`.
    tag: u16,
    start: u16,
    /// It is 0 in a free entry.
    end: u16,
}

/// The tag of an entry which says that all of its parent's members have theirs.
const LISTED: u16 = u16::MAX;
const ENTRIES: usize = 1024;

/// A hash table of the members of each object and array that a path has entered.
struct Directory {
    entries: [Entry; ENTRIES],
    /// A quarter stays free. What does not fit is searched for each path.
    taken: usize,
}

impl Directory {
    /// What [`Step::follow`] gives for a value within `text`.
    fn follow<'a>(&mut self, text: &'a [u8], value: &'a [u8], step: Step<'_>) -> Option<&'a [u8]> {
        let place = |part: &[u8]| (part.as_ptr().addr() - text.as_ptr().addr()) as u16;
        let parent = place(value);
        if self.find(parent, LISTED).next().is_none() && self.list(value, place).is_none() {
            return step.follow(value);
        }
        let is_array = value.first() == Some(&b'[');
        let tag = match is_array {
            true => u16::try_from(step.index()?).ok().filter(|&index| index != LISTED)?,
            false => finish(step.bytes().fold(0, mix)),
        };
        let members =
            self.find(parent, tag).filter_map(|it| text.get(it.start.into()..it.end.into()));
        // Equal keys are met in the order of their entry, and the last counts.
        members.filter_map(|member| if is_array { Some(member) } else { step.pick(member) }).last()
    }

    fn list(&mut self, value: &[u8], place: impl Fn(&[u8]) -> u16) -> Option<()> {
        let parent = place(value);
        for ((key, member), index) in members(value).zip(0..LISTED) {
            let mut hash = 0;
            unescape(key.unwrap_or_default(), &mut |it| hash = it.iter().copied().fold(hash, mix));
            let (tag, start) = (key.map_or(index, |_| finish(hash)), place(member));
            self.insert(Entry { parent, tag, start, end: start + member.len() as u16 })?;
        }
        self.insert(Entry { parent, tag: LISTED, start: 0, end: 1 })
    }

    fn insert(&mut self, entry: Entry) -> Option<()> {
        self.taken = Some(self.taken + 1).filter(|&taken| taken <= ENTRIES / 4 * 3)?;
        let is_free = |&at: &usize| self.entries.get(at).is_some_and(|it| it.end == 0);
        let at = probes(entry.parent, entry.tag).find(is_free)?;
        self.entries.get_mut(at).map(|free| *free = entry)
    }

    fn find(&self, parent: u16, tag: u16) -> impl Iterator<Item = &Entry> {
        let taken =
            probes(parent, tag).map_while(|at| self.entries.get(at).filter(|it| it.end > 0));
        taken.filter(move |it| (it.parent, it.tag) == (parent, tag))
    }
}

const GOLDEN_RATIO: u32 = 0x9E37_79B9;

fn mix(hash: u32, byte: u8) -> u32 {
    (hash.rotate_left(5) ^ u32::from(byte)).wrapping_mul(GOLDEN_RATIO)
}

/// A key's tag, which is never `LISTED`.
fn finish(hash: u32) -> u16 {
    (hash >> 17) as u16
}

fn probes(parent: u16, tag: u16) -> impl Iterator<Item = usize> {
    let hash = (u32::from(parent) << 16 | u32::from(tag)).wrapping_mul(GOLDEN_RATIO);
    let first = (hash >> (u32::BITS - ENTRIES.ilog2())) as usize;
    (first..first + ENTRIES).map(|at| at % ENTRIES)
}
