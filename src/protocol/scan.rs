//! Looks at sixteen bytes at a time, in forms that compile to vector instructions.
//!
//! That needs a test without branches, so tests join their parts with `|` and `&`.

use super::wire::copy_to;
use crate::tuning::{FAVOURS_SPEED, hot};

/// Whether `test` holds for any byte. Firmware looks at one at a time.
#[apply(hot)]
pub fn any_byte(bytes: &[u8], test: impl Fn(u8) -> bool) -> bool {
    if !FAVOURS_SPEED {
        return bytes.iter().any(|&byte| test(byte));
    }
    // The first and last blocks may overlap, which covers any length without a remainder.
    if let (Some((first, rest)), Some(last)) = (bytes.split_first_chunk(), bytes.last_chunk()) {
        in_blocks(first, last, &test)
            || rest.len() > 16
                && rest.as_chunks().0.iter().any(|block| in_blocks(block, block, &test))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let halves: [[u8; 8]; 2] = [first, last];
        halves.as_flattened().first_chunk().is_some_and(|block| in_blocks(block, block, &test))
    } else {
        bytes.iter().any(|&byte| test(byte))
    }
}

#[apply(hot)]
fn in_blocks(one: &[u8; 16], other: &[u8; 16], test: impl Fn(u8) -> bool) -> bool {
    let mut any = false;
    for index in 0..16 {
        any |= test(one[index]) | test(other[index]);
    }
    any
}

/// Sixteen bytes, and the three before them.
type Block = [u8; 3 + 16];

const PADDING: u8 = b'a';

/// Whether `test` holds for any four bytes in a row. Three letters stand before the first byte, and
/// at least one after the last. As an array, the four would be compiled as one wide number.
#[apply(hot)]
pub fn any_window(bytes: &[u8], test: impl Fn(u8, u8, u8, u8) -> bool) -> bool {
    let (mut start, mut end): (Block, Block) = ([PADDING; _], [PADDING; _]);
    let ([_, _, _, first @ ..], [last @ .., _]) = (&mut start, &mut end);
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&head), Some(&tail)) => (*first, *last) = (head, tail),
        (None, _) => _ = copy_to(first, bytes),
        (Some(&head), None) => {
            *first = head;
            copy_to(last.get_mut(18 - bytes.len()..).unwrap_or_default(), bytes);
        }
    }
    let (mut rest, has_more) = (bytes.get(16 - 3..).unwrap_or_default(), bytes.len() >= 16);
    if in_windows(&start, &test) {
        return true;
    }
    while let Some(block) = rest.first_chunk() {
        if in_windows(block, &test) {
            return true;
        }
        rest = rest.get(16..).unwrap_or_default();
    }
    has_more && in_windows(&end, &test)
}

#[apply(hot)]
fn in_windows(block: &Block, test: impl Fn(u8, u8, u8, u8) -> bool) -> bool {
    let mut any = false;
    for index in 0..16 {
        any |= test(block[index], block[index + 1], block[index + 2], block[index + 3]);
    }
    any
}
