//! A sample as a spool keeps it. It has names, since after a restart an alias may be another metric's.

use super::super::{DataType, Datum, Quality};

/// The first byte, by which a spool's owners tell their records apart.
const KIND: u8 = 2;
const QUALITIES: [Option<Quality>; 4] =
    [None, Some(Quality::Good), Some(Quality::Bad), Some(Quality::Stale)];
const IS_NULL: u8 = 4;

pub struct Record<'a> {
    /// Empty for the node's own metrics.
    pub device: &'a [u8],
    pub name: &'a [u8],
    pub timestamp_ms: u64,
    pub quality: Option<Quality>,
    pub datum: Datum<'a>,
}

impl<'a> Record<'a> {
    /// Passes its bytes to `take`, in parts.
    pub fn write<R>(&self, take: impl FnOnce(&[&[u8]]) -> R) -> R {
        let Self { device, name, timestamp_ms, quality, datum } = *self;
        let quality = QUALITIES.iter().position(|&it| it == quality).unwrap_or(0) as u8;
        let flags = quality | if datum.is_null() { IS_NULL } else { 0 };
        let head = [KIND, datum.data_type() as u8, flags, device.len() as u8];
        let (name_len, [time @ .., _]) =
            ((name.len() as u16).to_le_bytes(), timestamp_ms.to_le_bytes());
        take(&[&head, &name_len, &time, device, name, datum.to_bytes(&mut [0; 8])])
    }

    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let &[KIND, data_type, flags, device_len, low, high, ref rest @ ..] = bytes else {
            return None;
        };
        let (&[a, b, c, d, e, f, g], mut rest) = rest.split_first_chunk()?;
        let data_type = DataType::from_number(data_type.into())?;
        Some(Self {
            device: rest.split_off(..device_len.into())?,
            name: rest.split_off(..u16::from_le_bytes([low, high]).into())?,
            timestamp_ms: u64::from_le_bytes([a, b, c, d, e, f, g, 0]),
            quality: *QUALITIES.get(usize::from(flags & !IS_NULL))?,
            datum: match flags & IS_NULL {
                0 => Datum::new(data_type, rest).ok()?,
                _ => Datum::null(data_type),
            },
        })
    }
}
