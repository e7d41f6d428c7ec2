//! Remembers enough of a JSON object to add to it without reading it again.

use super::path::Step;

/// How many levels of open objects are remembered.
const LEVELS: usize = 4;

/// What is known of an object that is built by [`Json::add_with`](super::Json::add_with) alone.
/// With it, the time to build one grows with its size, and not with the square of that.
#[derive(Debug)]
pub struct Outline<'m> {
    /// A Bloom filter of every path in the object.
    paths: &'m mut [u8],
    /// The paths of the objects whose closing braces are its last bytes, outermost first; or 0.
    open: [u64; LEVELS],
}

impl<'m> Outline<'m> {
    /// The room that suits an object of `bytes`.
    pub const fn size(bytes: usize) -> usize {
        bytes / 8
    }

    /// That of an empty object.
    pub fn new(room: &'m mut [u8]) -> Self {
        let mut outline = Self { paths: room, open: [0; LEVELS] };
        outline.clear();
        outline
    }

    /// Lends `work` the outline that is kept in `bytes`, which are all 0 for an empty object.
    #[cfg(feature = "ffi")]
    pub(crate) fn kept_in<T>(
        bytes: &mut [u8],
        work: impl FnOnce(&mut Outline<'_>) -> T,
    ) -> Option<T> {
        let (head, paths) = bytes.split_at_mut_checked(size_of::<[u64; LEVELS]>())?;
        let kept: &mut [[u8; 8]; LEVELS] = head.as_chunks_mut().0.first_chunk_mut()?;
        let mut outline = Outline { paths, open: kept.map(u64::from_ne_bytes) };
        let result = work(&mut outline);
        *kept = outline.open.map(u64::to_ne_bytes);
        Some(result)
    }

    /// Starts again, for an empty object.
    pub fn clear(&mut self) {
        self.paths.fill(0);
        self.open = [0; LEVELS];
    }

    /// If a path is certain to branch off from an open object: how deep that is, and the rest of it.
    pub(super) fn branch<'p>(&self, path: &'p [u8]) -> Option<(usize, &'p [u8])> {
        let is_open = |&(depth, (hash, _)): &(usize, (u64, _))| self.open.get(depth) == Some(&hash);
        let (depth, (hash, rest)) = prefixes(path).enumerate().find(|it| !is_open(it))?;
        let is_set = |(at, bit)| self.paths.get(at).is_none_or(|&byte: &u8| byte & bit != 0);
        (!places(hash, self.paths.len()).into_iter().all(is_set)).then_some((depth, rest))
    }

    /// Takes in a path that has been added, and whether it went at the object's end.
    pub(super) fn note(&mut self, path: &[u8], is_last: bool) {
        let (mut open, mut depth) = ([0; LEVELS], 0_usize);
        for (hash, _) in prefixes(path) {
            for (at, bit) in places(hash, self.paths.len()) {
                self.paths.get_mut(at).into_iter().for_each(|byte| *byte |= bit);
            }
            open.get_mut(depth).into_iter().for_each(|place| *place = hash);
            depth += 1;
        }
        if is_last {
            // The last step leads to the value, which is no object.
            open.get_mut(depth.wrapping_sub(1)).into_iter().for_each(|place| *place = 0);
            self.open = open;
        }
    }
}

/// For each step, the hash of the path up to and with it, and the path from it on.
fn prefixes(mut path: &[u8]) -> impl Iterator<Item = (u64, &[u8])> {
    let mut hash = 1_u64;
    core::iter::from_fn(move || {
        let (rest, step) = (path, Step::take(&mut path)?);
        // No key of UTF-8 has the byte that ends a step.
        for byte in step.bytes().chain([0xFF]) {
            hash = (hash.rotate_left(23) ^ u64::from(byte)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        }
        Some((hash, rest))
    })
}

/// The bytes and bits of a path in a filter of `len` bytes.
fn places(hash: u64, len: usize) -> [(usize, u8); 3] {
    [48, 32, 16].map(|shift| {
        let bit = (u32::from((hash >> shift) as u16) * u32::from(len.min(0x2000) as u16)) >> 13;
        ((bit / 8) as usize, 1 << (bit % 8))
    })
}
