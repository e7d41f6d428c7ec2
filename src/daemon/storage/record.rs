//! The records within a frame: a tag, and then fields. Segments and snapshots use the same ones.

use rungmq::broker::{KeptWill, Key};

/// What a record is made of.
pub trait Field<'a>: Sized {
    fn put(self, out: &mut Vec<u8>);
    fn take(bytes: &mut &'a [u8]) -> Option<Self>;
}

/// Seven bits a byte, the lowest first.
impl Field<'_> for u64 {
    #[inline(always)]
    fn put(mut self, out: &mut Vec<u8>) {
        while self >= 0x80 {
            out.push(self as u8 | 0x80);
            self >>= 7;
        }
        out.push(self as u8);
    }

    #[inline(always)]
    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let (mut value, mut shift) = (0, 0);
        loop {
            let byte = *bytes.split_off_first()?;
            value |= u64::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(value);
            }
            shift += 7;
        }
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Field<'_> for $type {
            #[inline(always)]
            fn put(self, out: &mut Vec<u8>) {
                u64::from(self).put(out);
            }

            #[inline(always)]
            fn take(bytes: &mut &[u8]) -> Option<Self> {
                u64::take(bytes)?.try_into().ok()
            }
        }
    )*};
}

numbers!(u8, u16, u32);

impl Field<'_> for bool {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        out.push(self.into());
    }

    #[inline(always)]
    fn take(bytes: &mut &[u8]) -> Option<Self> {
        bytes.split_off_first().filter(|&&byte| byte < 2).map(|&byte| byte == 1)
    }
}

impl<'a> Field<'a> for &'a [u8] {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        if !self.is_empty() {
            out.extend_from_slice(self);
        }
    }

    #[inline(always)]
    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let len = u64::take(bytes)?.try_into().ok()?;
        bytes.split_off(..len)
    }
}

impl<'a, T: Field<'a>> Field<'a> for Option<T> {
    #[inline(always)]
    fn put(self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        if let Some(value) = self {
            value.put(out);
        }
    }

    #[inline(always)]
    fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        if bool::take(bytes)? { T::take(bytes).map(Some) } else { Some(None) }
    }
}

impl Field<'_> for KeptWill {
    fn put(self, out: &mut Vec<u8>) {
        self.message.put(out);
        self.retain.put(out);
        self.delay.put(out);
        self.expiry.put(out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let (message, retain) = (Field::take(bytes)?, Field::take(bytes)?);
        Some(Self { message, retain, delay: Field::take(bytes)?, expiry: Field::take(bytes)? })
    }
}

macro_rules! records {
    ($($(#[$doc:meta])* $tag:literal $name:ident { $($field:ident: $type:ty),* })*) => {
        /// Most are the [`Change`](rungmq::broker::Change) of the same name. Times are those of the
        /// store's [`Clock`](super::clock::Clock).
        #[derive(Clone, Copy)]
        pub enum Record<'a> {
            $($(#[$doc])* $name { $($field: $type),* },)*
        }

        impl<'a> Field<'a> for Record<'a> {
            #[inline(always)]
            fn put(self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$name { $($field),* } => {
                        out.push($tag);
                        $($field.put(out);)*
                    })*
                }
            }

            #[inline(always)]
            fn take(bytes: &mut &'a [u8]) -> Option<Self> {
                match bytes.split_off_first()? {
                    $($tag => Some(Self::$name { $($field: Field::take(bytes)?),* }),)*
                    _ => None,
                }
            }
        }
    };
}

records! {
    /// What the wall clock read at this time, or 0 if it was not set.
    1 Clock { time: u64, wall: u64 }
    /// The broker has started, so each session that had a connection is an orphan.
    2 Started { time: u64 }
    3 Joined { session: Key, client_id: &'a [u8], user: &'a [u8], expiry: u32, will: Option<KeptWill> }
    4 Left { session: Key, expiry: u32, time: u64, is_orphan: bool }
    5 WillGone { session: Key }
    6 Ended { session: Key }
    7 Subscribed { session: Key, filter: &'a [u8], options: u8, identifier: u32, replay: Option<Key> }
    8 Replayed { replay: Key }
    9 Unsubscribed { session: Key, filter: &'a [u8] }
    10 Stored {
        message: Key, qos: u8, deadline: Option<u64>,
        topic: &'a [u8], properties: &'a [u8], author: &'a [u8], payload: &'a [u8]
    }
    11 Retained { message: Key }
    12 Cleared { topic: &'a [u8] }
    13 Queued { delivery: Key, session: Key, message: Key, qos: u8, retain: bool }
    14 Tagged { delivery: Key, identifier: u32 }
    15 Sent { delivery: Key, id: u16 }
    16 Released { delivery: Key }
    17 Done { delivery: Key }
    18 Received { session: Key, id: u16 }
    19 Completed { session: Key, id: u16 }
    /// The last Packet Identifier that a session gave out.
    20 Counted { session: Key, id: u16 }
    21 Passed { replay: Key, message: Key }
}
