//! CRC-32 as in Ethernet and zip, for firmware: small, and with no table in RAM.

const POLYNOMIAL: u32 = 0xEDB8_8320;

const fn shift(mut crc: u32, mut bits: u8) -> u32 {
    while bits > 0 {
        (crc, bits) = (crc >> 1 ^ if crc & 1 == 0 { 0 } else { POLYNOMIAL }, bits - 1);
    }
    crc
}

/// What each value of the low four bits adds as they are shifted out.
const NIBBLES: [u32; 16] = {
    let (mut table, mut nibble) = ([0; 16], 0);
    while nibble < 16 {
        table[nibble] = shift(nibble as u32, 4);
        nibble += 1;
    }
    table
};

/// The checksum of some bytes, carried on from that of those before them, or from 0.
#[inline(never)]
pub fn extend(crc: u32, bytes: &[u8]) -> u32 {
    let nibble = |crc: u32| crc >> 4 ^ NIBBLES[crc as usize & 15];
    !bytes.iter().fold(!crc, |crc, &byte| {
        let crc = crc ^ u32::from(byte);
        // An AVR keeps its constants in RAM.
        if cfg!(target_arch = "avr") { shift(crc, 8) } else { nibble(nibble(crc)) }
    })
}
