//! A value of any type.

use super::super::Flaw;
use super::data_type::Form;
use super::{DataSet, DataType, PropertySet, Template, array, properties};
use crate::Error;
use crate::app::{Kind, Value};
use crate::protocol::wire::Writer;
use crate::tuning::{hot, hot_shared, shared};

/// How deep Templates, DataSets and property sets may nest.
pub const MAX_DEPTH: u8 = 8;

/// A value of any [`DataType`], or null. Numbers, truths and text convert into it.
///
/// A data message or a command may leave the type out. Its value then has [`DataType::Unknown`]
/// until it is [`cast`](Self::cast) to the type that the birth gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datum<'a> {
    pub(super) data_type: DataType,
    pub(super) form: Form,
    /// An integer with its sign extended, or the bits of a float.
    pub(super) number: u64,
    pub(super) bytes: &'a [u8],
}

impl<'a> Datum<'a> {
    /// The null of a type.
    pub const fn null(data_type: DataType) -> Self {
        Self { data_type, form: Form::Null, number: 0, bytes: &[] }
    }

    /// A time, in milliseconds since 1970, UTC.
    pub const fn date_time(milliseconds: u64) -> Self {
        Self { data_type: DataType::DateTime, form: Form::Long, number: milliseconds, bytes: &[] }
    }

    /// A value from its bytes, which are checked: a number as it lies in memory, text, or any other
    /// type as the specification encodes it.
    pub fn new(data_type: DataType, bytes: &'a [u8]) -> Result<Self, Flaw> {
        let (width, datum) = (data_type.width(), Self::load(data_type, bytes));
        if width > 0 && bytes.len() != width || data_type == DataType::Unknown {
            return Err(Flaw::WrongType);
        }
        if datum.form == Form::Text {
            str::from_utf8(bytes).map_err(|_| Flaw::Malformed)?;
        }
        datum.check(MAX_DEPTH).map(|()| datum)
    }

    /// What a writer has put together, unless it did not fit or nests too deep.
    pub(crate) fn written(data_type: DataType, writer: Writer<'a>) -> Result<Self, Error> {
        let bytes = writer.into_bytes().ok_or(Error::TooLarge)?;
        Self::new(data_type, bytes).map_err(|_| Error::InvalidArgument)
    }

    /// Like [`new`](Self::new), for bytes that were checked before they were stored.
    #[apply(hot_shared)]
    pub(crate) fn load(data_type: DataType, bytes: &'a [u8]) -> Self {
        let datum = Self { data_type, form: data_type.form(), number: 0, bytes };
        if data_type.width() == 0 {
            return datum;
        }
        let join = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        let number = match cfg!(target_endian = "little") {
            true => bytes.iter().rev().fold(0, join),
            false => bytes.iter().fold(0, join),
        };
        Self::of_bits(data_type, number)
    }

    /// A number from as many low bits as its type has.
    #[apply(hot_shared)]
    pub(super) fn of_bits(data_type: DataType, bits: u64) -> Self {
        let number = match data_type {
            DataType::Int8 => bits as i8 as u64,
            DataType::Int16 => bits as i16 as u64,
            DataType::Int32 => bits as i32 as u64,
            DataType::UInt8 => bits as u8 as u64,
            DataType::UInt16 => bits as u16 as u64,
            DataType::UInt32 => bits as u32 as u64,
            DataType::Boolean => (bits != 0).into(),
            _ => bits,
        };
        Self { data_type, form: data_type.form(), number, bytes: &[] }
    }

    /// Its bytes as [`new`](Self::new) takes them. Those of a number are put into `room`.
    #[apply(hot_shared)]
    pub fn to_bytes<'r>(&self, room: &'r mut [u8; 8]) -> &'r [u8]
    where
        'a: 'r,
    {
        *room = self.number.to_ne_bytes();
        match self.data_type.width() {
            width if width == 0 || self.is_null() => self.bytes,
            width if cfg!(target_endian = "little") => room.get(..width).unwrap_or_default(),
            width => room.get(8 - width..).unwrap_or_default(),
        }
    }

    /// Its type.
    pub const fn data_type(&self) -> DataType {
        self.data_type
    }

    /// Whether it has no value.
    pub const fn is_null(&self) -> bool {
        matches!(self.form, Form::Null)
    }

    /// The same, to be written without its type.
    #[must_use]
    pub const fn untyped(self) -> Self {
        Self { data_type: DataType::Unknown, ..self }
    }

    /// The same value as one of `data_type`. If it has a type already that must be the same, but
    /// for the three kinds of text, Bytes and File, and a UInt64 or an Int64 for a DateTime.
    #[apply(shared)]
    pub fn cast(self, data_type: DataType) -> Result<Self, Flaw> {
        use DataType::{Bytes, DateTime, File, Int64, UInt64, Unknown};
        match (self.data_type, data_type) {
            (Unknown, _) => self.typed(data_type).and_then(|it| array::check(&it).map(|()| it)),
            (Bytes | File, Bytes | File) | (UInt64, DateTime) => Ok(Self { data_type, ..self }),
            (Int64, DateTime) if self.number >> 63 == 0 => self.typed(data_type),
            (own, _) if own == data_type => Ok(self),
            (own, _) if own.form() == Form::Text && data_type.form() == Form::Text => {
                self.typed(data_type)
            }
            _ => Err(Flaw::WrongType),
        }
    }

    /// Gives a type to the contents of a field.
    #[apply(hot)]
    pub(super) fn typed(self, data_type: DataType) -> Result<Self, Flaw> {
        let form = data_type.form();
        match (self.form, form) {
            // Senders differ in which of the two fields they use, and in how far they extend a sign.
            (Form::Int | Form::Long, Form::Int | Form::Long) => {
                let datum = Self::of_bits(data_type, self.number);
                let is_bare = match data_type.width() {
                    1 => self.number >> 8 == 0,
                    2 => self.number >> 16 == 0,
                    _ => false,
                };
                let is_word = form == Form::Int && datum.number as u32 as u64 == self.number;
                // In the narrow field, this could be a large number or a negative one.
                let is_unclear = self.form != form && data_type.is_signed() && form == Form::Long;
                let fits = (is_bare || is_word || datum.number == self.number)
                    && !(is_unclear && self.number >> 31 == 1);
                if fits { Ok(datum) } else { Err(Flaw::OutOfRange) }
            }
            (Form::Null, _) => Ok(Self::null(data_type)),
            _ if self.form == form => Ok(Self { data_type, ..self }),
            _ => Err(Flaw::WrongType),
        }
    }

    /// Checks all that it holds, to a depth.
    #[apply(hot_shared)]
    pub(super) fn check(&self, depth: u8) -> Result<(), Flaw> {
        match self.form {
            Form::Bytes => array::check(self),
            Form::DataSet | Form::Template | Form::PropertySet | Form::PropertySetList => {
                self.check_inside(depth.checked_sub(1).ok_or(Flaw::TooDeep)?)
            }
            _ => Ok(()),
        }
    }

    #[inline(never)]
    fn check_inside(&self, depth: u8) -> Result<(), Flaw> {
        match self.form {
            Form::DataSet => DataSet(self.bytes).check(),
            Form::Template => Template::read(self.bytes)?.check(depth),
            Form::PropertySet => PropertySet(self.bytes).check(depth),
            _ => properties::check_list(self.bytes, depth),
        }
    }

    /// It, if it is a number, a truth, a time or text. Without a type, an integer is unsigned.
    #[inline]
    pub fn value(&self) -> Option<Value<'a>> {
        let number = self.number;
        Some(match (self.form, self.data_type) {
            (Form::Int, DataType::Int8) => Value::I8(number as i8),
            (Form::Int, DataType::Int16) => Value::I16(number as i16),
            (Form::Int, DataType::Int32) => Value::I32(number as i32),
            (Form::Int, DataType::UInt8) => Value::U8(number as u8),
            (Form::Int, DataType::UInt16) => Value::U16(number as u16),
            (Form::Int, _) => Value::U32(number as u32),
            (Form::Long, DataType::Int64) => Value::I64(number as i64),
            (Form::Long, _) => Value::U64(number),
            (Form::Float, _) => Value::F32(f32::from_bits(number as u32)),
            (Form::Double, _) => Value::F64(f64::from_bits(number)),
            (Form::Boolean, _) => Value::Bool(number != 0),
            (Form::Text, _) => Value::Text(str::from_utf8(self.bytes).ok()?),
            _ => return None,
        })
    }

    /// Its bytes, if it is Bytes, a File or an array.
    pub fn bytes(&self) -> Option<&'a [u8]> {
        self.holds(Form::Bytes)
    }

    /// Its elements, if it is an array.
    pub fn elements(&self) -> Option<impl Iterator<Item = Value<'a>> + use<'a>> {
        Some(array::elements(self.data_type.element()?, self.bytes()?).filter_map(|it| it.value()))
    }

    /// It, if it is a DataSet.
    pub fn data_set(&self) -> Option<DataSet<'a>> {
        self.holds(Form::DataSet).map(DataSet)
    }

    /// It, if it is a Template.
    pub fn template(&self) -> Option<Template<'a>> {
        Template::read(self.holds(Form::Template)?).ok()
    }

    /// It, if it is a PropertySet.
    pub fn property_set(&self) -> Option<PropertySet<'a>> {
        self.holds(Form::PropertySet).map(PropertySet)
    }

    /// Its sets, if it is a PropertySetList.
    pub fn property_sets(&self) -> Option<impl Iterator<Item = PropertySet<'a>> + use<'a>> {
        self.holds(Form::PropertySetList).map(properties::sets)
    }

    fn holds(&self, form: Form) -> Option<&'a [u8]> {
        (self.form == form).then_some(self.bytes)
    }
}

impl<'a> From<Value<'a>> for Datum<'a> {
    #[inline]
    fn from(value: Value<'a>) -> Self {
        match value {
            Value::Bool(truth) => truth.into(),
            Value::I8(number) => number.into(),
            Value::I16(number) => number.into(),
            Value::I32(number) => number.into(),
            Value::I64(number) => number.into(),
            Value::U8(number) => number.into(),
            Value::U16(number) => number.into(),
            Value::U32(number) => number.into(),
            Value::U64(number) => number.into(),
            Value::F32(number) => number.into(),
            Value::F64(number) => number.into(),
            Value::Text(text) => text.into(),
        }
    }
}

impl<'a> From<&'a str> for Datum<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self::load(Kind::Text.into(), text.as_bytes())
    }
}

impl<'a> From<&'a [u8]> for Datum<'a> {
    #[inline]
    fn from(bytes: &'a [u8]) -> Self {
        Self::load(DataType::Bytes, bytes)
    }
}

macro_rules! numbers {
    ($($number:ty => $name:ident $(by $bits:ident)?),*) => {$(
        impl From<$number> for Datum<'_> {
            #[inline]
            fn from(number: $number) -> Self {
                Self::of_bits(DataType::$name, number$(.$bits())? as u64)
            }
        }
    )*};
}

numbers!(
    bool => Boolean, i8 => Int8, i16 => Int16, i32 => Int32, i64 => Int64,
    u8 => UInt8, u16 => UInt16, u32 => UInt32, u64 => UInt64,
    f32 => Float by to_bits, f64 => Double by to_bits
);
