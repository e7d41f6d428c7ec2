//! The types of values, and the fields that carry them.

use super::protobuf::{DELIMITED, FIXED_32, FIXED_64};
use crate::app::Kind;

/// The type of a Sparkplug value. Its text is its name in the specification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[macro_rules_derive(crate::described::described)]
#[repr(u8)]
pub enum DataType {
    /// Unknown
    Unknown = 0,
    /// Int8
    Int8 = 1,
    /// Int16
    Int16 = 2,
    /// Int32
    Int32 = 3,
    /// Int64
    Int64 = 4,
    /// UInt8
    UInt8 = 5,
    /// UInt16
    UInt16 = 6,
    /// UInt32
    UInt32 = 7,
    /// UInt64
    UInt64 = 8,
    /// Float
    Float = 9,
    /// Double
    Double = 10,
    /// Boolean
    Boolean = 11,
    /// String
    String = 12,
    /// DateTime
    DateTime = 13,
    /// Text
    Text = 14,
    /// UUID
    Uuid = 15,
    /// DataSet
    DataSet = 16,
    /// Bytes
    Bytes = 17,
    /// File
    File = 18,
    /// Template
    Template = 19,
    /// PropertySet
    PropertySet = 20,
    /// PropertySetList
    PropertySetList = 21,
    /// Int8Array
    Int8Array = 22,
    /// Int16Array
    Int16Array = 23,
    /// Int32Array
    Int32Array = 24,
    /// Int64Array
    Int64Array = 25,
    /// UInt8Array
    UInt8Array = 26,
    /// UInt16Array
    UInt16Array = 27,
    /// UInt32Array
    UInt32Array = 28,
    /// UInt64Array
    UInt64Array = 29,
    /// FloatArray
    FloatArray = 30,
    /// DoubleArray
    DoubleArray = 31,
    /// BooleanArray
    BooleanArray = 32,
    /// StringArray
    StringArray = 33,
    /// DateTimeArray
    DateTimeArray = 34,
}

/// Which field holds a value. A metric has one for each from `Int` to `Template`, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Null,
    Int,
    Long,
    Float,
    Double,
    Boolean,
    Text,
    Bytes,
    DataSet,
    Template,
    PropertySet,
    PropertySetList,
}

impl Form {
    #[inline]
    pub fn wire_type(self) -> u32 {
        // Four bits for each, so that choosing takes no branch.
        const NUMBERS: u32 = FIXED_32 << 12 | FIXED_64 << 16;
        if self as u8 > Self::Boolean as u8 { DELIMITED } else { NUMBERS >> (4 * self as u32) & 7 }
    }
}

/// cbindgen:ignore
impl DataType {
    /// How far the number of an array's type is from that of its elements.
    const ARRAYS: i32 = Self::Int8Array as i32 - Self::Int8 as i32;

    /// The kind of variable that holds it, if it is a number, a truth, a time or text.
    #[inline]
    pub const fn kind(self) -> Option<Kind> {
        match self {
            Self::Boolean => Some(Kind::Bool),
            Self::DateTime => Some(Kind::U64),
            Self::String | Self::Text | Self::Uuid => Some(Kind::Text),
            // The numbers are in the same order.
            _ if matches!(self as u8, 1..=10) => Kind::from_number(self as i32 + 1),
            _ => None,
        }
    }

    /// The type of an array's elements.
    pub const fn element(self) -> Option<Self> {
        if self as i32 > Self::ARRAYS {
            Self::from_number(self as i32 - Self::ARRAYS)
        } else {
            None
        }
    }

    /// The type of an array of these, if there is one.
    pub const fn array(self) -> Option<Self> {
        if self as i32 > 0 { Self::from_number(self as i32 + Self::ARRAYS) } else { None }
    }

    /// The bytes of a value in memory; 0 if that varies.
    #[inline]
    pub const fn width(self) -> usize {
        match self {
            Self::Int8 | Self::UInt8 | Self::Boolean => 1,
            Self::Int16 | Self::UInt16 => 2,
            Self::Int32 | Self::UInt32 | Self::Float => 4,
            Self::Int64 | Self::UInt64 | Self::Double | Self::DateTime => 8,
            _ => 0,
        }
    }

    #[inline]
    pub(super) const fn is_signed(self) -> bool {
        matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }

    /// Whether a DataSet's column or a Template's parameter may have it.
    pub(super) const fn is_basic(self) -> bool {
        self.kind().is_some() && !matches!(self, Self::Uuid)
    }

    /// Whether a metric may have it.
    pub const fn suits_a_metric(self) -> bool {
        !matches!(self, Self::Unknown | Self::PropertySet | Self::PropertySetList)
    }

    #[inline]
    pub(super) const fn form(self) -> Form {
        match self {
            Self::Unknown => Form::Null,
            Self::Int8 | Self::Int16 | Self::Int32 => Form::Int,
            Self::UInt8 | Self::UInt16 | Self::UInt32 => Form::Int,
            Self::Int64 | Self::UInt64 | Self::DateTime => Form::Long,
            Self::Float => Form::Float,
            Self::Double => Form::Double,
            Self::Boolean => Form::Boolean,
            Self::String | Self::Text | Self::Uuid => Form::Text,
            Self::DataSet => Form::DataSet,
            Self::Template => Form::Template,
            Self::PropertySet => Form::PropertySet,
            Self::PropertySetList => Form::PropertySetList,
            _ => Form::Bytes,
        }
    }
}

impl From<Kind> for DataType {
    #[inline]
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Bool => Self::Boolean,
            Kind::Text => Self::String,
            number => Self::from_number(number as i32 - 1).unwrap_or(Self::Unknown),
        }
    }
}
