//! Which properties a list holds.

use super::table::Rule;
use super::{Place, PropertyId};
use crate::protocol::{DecodeError, PacketType};

/// A set of property identifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct IdSet(u64);

impl IdSet {
    pub const fn of(mut ids: &[PropertyId]) -> Self {
        let mut bits = 0;
        while let [id, rest @ ..] = ids {
            (bits, ids) = (bits | 1 << *id as u8, rest);
        }
        Self(bits)
    }

    #[inline]
    pub const fn has(self, id: PropertyId) -> bool {
        self.0 >> id as u8 & 1 != 0
    }

    #[inline]
    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Adds the next property of a list, if it may stand in `place`, and as often as it does.
    #[inline]
    pub(super) fn admit(&mut self, rule: Rule, place: Place) -> Result<(), DecodeError> {
        if !rule.allows(place) {
            return Err(DecodeError::PropertyNotAllowed);
        }
        if self.has(rule.id) && !rule.may_repeat(place) {
            return Err(DecodeError::PropertyRepeated);
        }
        self.0 |= 1 << rule.id as u8;
        Ok(())
    }

    /// Authentication Data means nothing without its method (section 3.1.2.11.10), though only a
    /// CONNACK that accepts need repeat the method.
    pub(super) fn check_method(self, place: Place) -> Result<(), DecodeError> {
        let lacks_method =
            self.has(PropertyId::AuthenticationData) && !self.has(PropertyId::AuthenticationMethod);
        if lacks_method && place != PacketType::ConnAck.into() {
            Err(DecodeError::PropertyMissing)
        } else {
            Ok(())
        }
    }
}
