//! The proof that a server has read the request (RFC 6455, section 4.2.2). It guards no secret.
//!
//! The lengths are fixed, so this SHA-1 and base64 are small, and cannot panic.

const GUID: &[u8; 36] = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

/// The `Sec-WebSocket-Accept` that answers a `Sec-WebSocket-Key`.
pub fn accept_key(key: &[u8; 24]) -> [u8; 28] {
    let mut state = [0x6745_2301, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476, 0xC3D2_E1F0];
    let mut block = [0; 16];
    let words = key.as_chunks().0.iter().chain(GUID.as_chunks().0).chain(&[[0x80, 0, 0, 0]]);
    block.iter_mut().zip(words).for_each(|(word, bytes)| *word = u32::from_be_bytes(*bytes));
    compress(&mut state, &mut block);
    // The padding ends in the length, in bits.
    block = [0; 16];
    block[15] = 60 * 8;
    compress(&mut state, &mut block);
    base64(state.map(u32::to_be_bytes).as_flattened())
}

/// One block of SHA-1 (FIPS 180-4, section 6.1.3).
fn compress(state: &mut [u32; 5], words: &mut [u32; 16]) {
    let [mut a, mut b, mut c, mut d, mut e] = *state;
    for round in 0..80_usize {
        let word = words[round % 16];
        let earlier = words[(round + 13) % 16] ^ words[(round + 8) % 16] ^ words[(round + 2) % 16];
        words[round % 16] = (earlier ^ word).rotate_left(1);
        let (mixed, constant) = match round {
            ..20 => (b & c | !b & d, 0x5A82_7999),
            20..40 => (b ^ c ^ d, 0x6ED9_EBA1),
            40..60 => (b & c | b & d | c & d, 0x8F1B_BCDC),
            _ => (b ^ c ^ d, 0xCA62_C1D6),
        };
        let sum = a.rotate_left(5).wrapping_add(mixed).wrapping_add(e).wrapping_add(constant);
        (a, b, c, d, e) = (sum.wrapping_add(word), a, b.rotate_left(30), c, d);
    }
    state.iter_mut().zip(&[a, b, c, d, e]).for_each(|(sum, part)| *sum = sum.wrapping_add(*part));
}

/// Base64 (RFC 4648), padded to `N` characters.
pub(super) fn base64<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut text = [b'='; N];
    for (place, letter) in text.iter_mut().enumerate() {
        let (at, shift) = (place * 6 / 8, place * 6 % 8);
        let Some(&high) = bytes.get(at) else { break };
        let pair = u16::from_be_bytes([high, bytes.get(at + 1).copied().unwrap_or(0)]);
        *letter = match (pair << shift >> 10) as u8 {
            value @ ..26 => b'A' + value,
            value @ 26..52 => b'a' + (value - 26),
            value @ 52..62 => b'0' + (value - 52),
            62 => b'+',
            _ => b'/',
        };
    }
    text
}
