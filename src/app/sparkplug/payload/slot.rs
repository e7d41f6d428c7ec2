//! The fields of a value. Four messages have them, each under other tags.

use core::hint::select_unpredictable;

use super::super::Flaw;
use super::data_type::Form::{self, Boolean, Double, Float, Int, Long, Text};
use super::protobuf::{DELIMITED, Field, Fields, bytes_key, number_key, put_bytes, put_number};
use super::{DataType, Datum};
use crate::protocol::wire::Writer;
use crate::tuning::{hot, hot_shared, shared};

/// Where a message keeps a value. A key that it lacks is [`NONE`].
pub struct Slot {
    name: u32,
    data_type: u32,
    is_null: u32,
    /// The tag of the first form, which the others follow.
    first: u32,
    forms: &'static [Form],
}

/// No field has this key, since no wire type is 7.
const NONE: u32 = 7;
const BASIC: &[Form] = &[Int, Long, Float, Double, Boolean, Text];

/// cbindgen:ignore
impl Slot {
    pub const METRIC: Self = Self {
        name: bytes_key(1),
        data_type: number_key(4),
        is_null: number_key(7),
        first: 10,
        forms: &[
            Int,
            Long,
            Float,
            Double,
            Boolean,
            Text,
            Form::Bytes,
            Form::DataSet,
            Form::Template,
        ],
    };
    pub const PROPERTY: Self = Self {
        name: NONE,
        data_type: number_key(1),
        is_null: number_key(2),
        first: 3,
        forms: &[Int, Long, Float, Double, Boolean, Text, Form::PropertySet, Form::PropertySetList],
    };
    pub const PARAMETER: Self = Self {
        name: bytes_key(1),
        data_type: number_key(2),
        is_null: NONE,
        first: 3,
        forms: BASIC,
    };
    pub const CELL: Self =
        Self { name: NONE, data_type: NONE, is_null: NONE, first: 1, forms: BASIC };

    /// Whether it has a field for values of this type.
    pub fn takes(&self, data_type: DataType) -> bool {
        self.forms.contains(&data_type.form()) && data_type.element().is_none()
    }

    /// Reads a message that has only a name and a value.
    #[apply(shared)]
    pub fn read<'a>(&self, bytes: &'a [u8]) -> Result<(&'a str, Datum<'a>), Flaw> {
        let (mut found, mut fields) = (Found::NOTHING, Fields(bytes));
        while let Some(field) = fields.take()? {
            self.take(&field, &mut found)?;
        }
        Ok((found.name, found.datum()?))
    }

    /// Takes any field that the message itself has no use for.
    #[apply(hot_shared)]
    pub fn take<'a>(&self, field: &Field<'a>, found: &mut Found<'a>) -> Result<(), Flaw> {
        let Field { key, number, bytes } = *field;
        if key == self.data_type {
            let known = i32::try_from(number).ok().and_then(DataType::from_number);
            found.data_type = known.ok_or(Flaw::WrongType)?;
        } else if key == self.name {
            found.name = field.text()?;
        } else if key == self.is_null {
            found.is_null = number != 0;
        } else if key >> 3 < self.first {
            return Err(Flaw::Malformed);
        } else if let Some(&form) = self.forms.get(((key >> 3) - self.first).min(0xFF) as usize) {
            if key & 7 != form.wire_type() || form == Text && field.text().is_err() {
                return Err(Flaw::Malformed);
            }
            let number = if form == Boolean { (number != 0).into() } else { number };
            found.value = Datum { data_type: DataType::Unknown, form, number, bytes };
        }
        Ok(())
    }

    /// Writes the type and the value.
    #[apply(hot_shared)]
    pub fn write(&self, writer: &mut Writer<'_>, datum: &Datum<'_>) {
        let Datum { data_type, form, number, bytes } = *datum;
        if data_type != DataType::Unknown && self.data_type != NONE {
            writer.tagged_word(self.data_type as u8, data_type as u64, 1);
        }
        // Eclipse Tahu looks for a UInt32 in the wide field. To other readers the later field of the
        // two is the only one.
        if data_type == DataType::UInt32 && form == Int {
            put_number(writer, number_key(self.first + 1), number);
        }
        match form {
            Form::Null if self.is_null == NONE => {}
            Form::Null => put_number(writer, self.is_null, 1),
            Int | Long | Float | Double | Boolean => {
                let key = (self.first + form as u32 - Int as u32) << 3 | form.wire_type();
                put_number(
                    writer,
                    key,
                    select_unpredictable(form == Int, number as u32 as u64, number),
                );
            }
            _ => {
                if let Some(place) = self.forms.iter().position(|&it| it == form) {
                    put_bytes(writer, (self.first + place as u32) << 3 | DELIMITED, bytes);
                }
            }
        }
    }
}

/// What the fields have said so far.
pub struct Found<'a> {
    pub name: &'a str,
    data_type: DataType,
    is_null: bool,
    value: Datum<'a>,
}

/// cbindgen:ignore
impl<'a> Found<'a> {
    pub const NOTHING: Self = Self {
        name: "",
        data_type: DataType::Unknown,
        is_null: false,
        value: Datum::null(DataType::Unknown),
    };

    #[apply(hot)]
    pub fn datum(&self) -> Result<Datum<'a>, Flaw> {
        match self.data_type {
            data_type if self.is_null => Ok(Datum::null(data_type)),
            // Until its type is known, no bit of a number can be spared.
            DataType::Unknown if self.value.form == Int && self.value.number >> 32 != 0 => {
                Ok(Datum { form: Long, ..self.value })
            }
            DataType::Unknown => Ok(self.value),
            data_type => self.value.typed(data_type),
        }
    }
}
