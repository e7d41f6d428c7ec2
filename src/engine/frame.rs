//! A frame of a log is a length, a CRC-32 and a body. It is stored whole or not at all.
//!
//! The checksum also covers where the frame belongs, so that one in the wrong place is not believed.
//! The broker's data folder and the spool are both made of these.

/// The bytes before the body.
pub const HEAD: usize = 8;

/// Where a frame belongs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The number of its file, or of its lap round a ring.
    pub file: u64,
    /// Where it starts there.
    pub offset: u64,
}

#[inline]
fn checksum(place: Place, body: &[u8]) -> u32 {
    let fields = [place.file, place.offset, body.len() as u64].map(u64::to_le_bytes);
    cfg_select! {
        feature = "std" => {
            let mut crc = crc32fast::Hasher::new();
            crc.update(fields.as_flattened());
            crc.update(body);
            crc.finalize()
        }
        _ => super::crc::extend(super::crc::extend(0, fields.as_flattened()), body),
    }
}

/// Fills in the head of a frame whose body follows it, unless that is 4 GiB or more.
pub fn seal(frame: &mut [u8], place: Place) -> Option<()> {
    let (head, body) = frame.split_first_chunk_mut::<HEAD>()?;
    let len = u32::try_from(body.len()).ok()?;
    head.copy_from_slice([len, checksum(place, body)].map(u32::to_le_bytes).as_flattened());
    Some(())
}

/// The size that the frame at the front claims, with its head. No body is empty.
#[inline]
pub fn size(bytes: &[u8]) -> Option<u64> {
    let len = u32::from_le_bytes(*bytes.first_chunk()?);
    (len > 0).then_some(u64::from(len) + HEAD as u64)
}

/// The body of the frame at the front, if that is whole and belongs here.
pub fn open(bytes: &[u8], place: Place) -> Option<&[u8]> {
    let (head, body) = bytes.get(..size(bytes)?.try_into().ok()?)?.split_first_chunk::<HEAD>()?;
    (u32::from_le_bytes(*head.last_chunk()?) == checksum(place, body)).then_some(body)
}
