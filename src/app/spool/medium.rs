//! What a spool is kept on.

/// The shape of a medium.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Geometry {
    /// How many sectors there are; at least 2.
    pub sectors: u32,
    /// The bytes that are erased together.
    pub sector_bytes: u32,
    /// The address and the length of every read and program are multiples of this.
    pub word_bytes: u16,
}

/// Why an operation has not been done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MediumError {
    /// It is under way. The spool asks for the same again, and for nothing else, until it is over.
    #[error("the medium is busy")]
    Busy,
    /// It went wrong. The spool tries again, and writes elsewhere.
    #[error("the medium failed")]
    Failed,
}

/// Something that behaves like NOR flash. Its addresses start at 0.
///
/// No operation crosses the end of a sector. Power may fail during any, and leave anything in the
/// bytes that it was to change.
pub trait Medium {
    /// Its shape, which never changes.
    fn geometry(&self) -> Geometry;

    /// Fills `bytes`. Words that are lost for good, as to an ECC error, are given as zeros: a read
    /// that fails is tried again until it succeeds.
    fn read(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), MediumError>;

    /// Programs words that are erased. It should fail if they do not read back.
    fn program(&mut self, address: u32, bytes: &[u8]) -> Result<(), MediumError>;

    /// Sets every byte of the sector that starts at `address` to 0xFF.
    fn erase(&mut self, address: u32) -> Result<(), MediumError>;

    /// Makes all that has been done safe from a power cut.
    fn sync(&mut self) -> Result<(), MediumError> {
        Ok(())
    }
}

/// Reads, and if that fails reads again in pieces that end at multiples of `unit`, with zeros for
/// those that are lost. That is only believed while the medium answers in other sectors.
#[cfg(any(feature = "embedded-storage", feature = "std"))]
pub(super) fn read_around_damage(
    (address, mut bytes): (u32, &mut [u8]),
    (geometry, unit): (Geometry, u32),
    mut read: impl FnMut(u32, &mut [u8]) -> bool,
) -> Option<()> {
    if read(address, bytes) {
        return Some(());
    }
    let (sector, mut address) = (address.checked_div(geometry.sector_bytes)?, address);
    while !bytes.is_empty() {
        let len = bytes.len().min((unit - address.checked_rem(unit)?) as usize);
        let piece = bytes.split_off_mut(..len)?;
        if !read(address, piece) {
            let mut others = (0..geometry.sectors).filter(|&other| other != sector).take(3);
            let middle = geometry.sector_bytes.checked_div(2 * unit)? * unit;
            let mut answers = |other| read(other * geometry.sector_bytes + middle, piece);
            others.any(&mut answers).then_some(())?;
            if !read(address, piece) {
                piece.fill(0);
            }
        }
        address += len as u32;
    }
    Some(())
}
