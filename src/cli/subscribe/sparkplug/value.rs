//! The JSON of a value of each type, and the punctuation between them.

use std::ffi::CStr;
use std::io::{Result, Write};

use base64ct::{Base64, Encoding};
use rungmq::app::Value;
use rungmq::app::sparkplug::{DataSet, DataType, Datum, Template};
use serde::Serialize;

use super::catalog::Catalog;
use super::line::Line;

/// Values.
impl Line<'_> {
    /// Opens the object of a metric, a property, a parameter or a column.
    pub(super) fn name_and_type(&mut self, name: Option<&str>, data_type: DataType) -> Result<()> {
        self.put("{\"name\":")?.plain(&name)?;
        match data_type {
            DataType::Unknown => self.key("type")?.put("null").map(drop),
            _ => self.key("type")?.word(data_type.text()),
        }
    }

    /// Without its type an integer may be negative, and bytes may be an array.
    pub(super) fn value_or_raw(
        &mut self,
        datum: &Datum<'_>,
        members: Option<&Catalog>,
    ) -> Result<()> {
        let is_unclear = datum.data_type() == DataType::Unknown
            && (matches!(datum.value(), Some(Value::U32(_) | Value::U64(_)))
                || datum.bytes().is_some());
        if is_unclear { self.raw(datum) } else { self.key("value")?.datum(datum, members) }
    }

    /// Writes what came, but not as the value.
    pub(super) fn raw(&mut self, datum: &Datum<'_>) -> Result<()> {
        self.key("value")?.put("null")?.key("raw")?.datum(datum, None)
    }

    /// Writes properties, or a Template's parameters.
    pub(super) fn named_values<'v>(
        &mut self,
        values: impl Iterator<Item = (&'v str, Datum<'v>)>,
    ) -> Result<()> {
        self.list(values, |line, (name, datum)| {
            line.name_and_type(Some(name), datum.data_type())?;
            line.value_or_raw(&datum, None)?;
            line.put("}").map(drop)
        })
    }

    fn datum(&mut self, datum: &Datum<'_>, members: Option<&Catalog>) -> Result<()> {
        if let Some(value) = datum.value() {
            self.scalar(value)
        } else if let Some(elements) = datum.elements() {
            self.list(elements, Self::scalar)
        } else if let Some(bytes) = datum.bytes() {
            self.base64(bytes)
        } else if let Some(table) = datum.data_set() {
            self.data_set(table)
        } else if let Some(template) = datum.template() {
            self.template(&template, members)
        } else if let Some(set) = datum.property_set() {
            self.named_values(set.iter())
        } else if let Some(sets) = datum.property_sets() {
            self.list(sets, |line, set| line.named_values(set.iter()))
        } else {
            self.put("null").map(drop)
        }
    }

    fn scalar(&mut self, value: Value<'_>) -> Result<()> {
        match value {
            Value::Bool(truth) => self.plain(&truth),
            Value::I8(number) => self.plain(&i64::from(number)),
            Value::I16(number) => self.plain(&i64::from(number)),
            Value::I32(number) => self.plain(&i64::from(number)),
            Value::I64(number) => self.plain(&number),
            Value::U8(number) => self.plain(&u64::from(number)),
            Value::U16(number) => self.plain(&u64::from(number)),
            Value::U32(number) => self.plain(&u64::from(number)),
            Value::U64(number) => self.plain(&number),
            Value::F32(number) if number.is_finite() => self.plain(&number),
            Value::F32(number) => self.scalar(Value::F64(number.into())),
            // JSON has no such numbers. These are the words of Protocol Buffers' own mapping.
            Value::F64(f64::INFINITY) => self.word(c"Infinity"),
            Value::F64(f64::NEG_INFINITY) => self.word(c"-Infinity"),
            Value::F64(number) if number.is_nan() => self.word(c"NaN"),
            Value::F64(number) => self.plain(&number),
            Value::Text(text) => self.plain(text),
        }
    }

    fn data_set(&mut self, table: DataSet<'_>) -> Result<()> {
        self.put("{\"columns\":")?.list(table.columns(), |line, (name, data_type)| {
            line.name_and_type(Some(name), data_type)?;
            line.put("}").map(drop)
        })?;
        self.key("rows")?.list(table.rows(), |line, row| {
            line.list(row.cells(), |line, cell| line.datum(&cell, None))
        })?;
        self.put("}").map(drop)
    }

    fn template(&mut self, template: &Template<'_>, members: Option<&Catalog>) -> Result<()> {
        self.put("{\"is_definition\":")?.plain(&template.is_definition)?;
        self.any_text("definition", template.definition)?;
        self.any_text("version", template.version)?;
        self.key("parameters")?.named_values(template.parameters())?;
        self.key("metrics")?.list(template.members(), |line, it| line.metric(&it, members))?;
        self.put("}").map(drop)
    }
}

/// Punctuation. A call whose name starts with `any` writes nothing for what is absent.
impl Line<'_> {
    #[inline]
    pub(super) fn put(&mut self, json: &str) -> Result<&mut Self> {
        self.writer.write_all(json.as_bytes()).map(|()| self)
    }

    /// Writes a key that is not its object's first.
    #[inline(always)]
    pub(super) fn key(&mut self, key: &str) -> Result<&mut Self> {
        self.put(",\"")?.put(key)?.put("\":")
    }

    /// Writes text, a number, a truth or `None`.
    pub(super) fn plain(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        Ok(serde_json::to_writer(&mut *self.writer, value)?)
    }

    /// Writes text of our own, which needs no escapes.
    pub(super) fn word(&mut self, word: &CStr) -> Result<()> {
        self.put("\"")?.writer.write_all(word.to_bytes())?;
        self.put("\"").map(drop)
    }

    pub(super) fn base64(&mut self, bytes: &[u8]) -> Result<()> {
        self.put("\"")?;
        // A multiple of three, so that only the last piece is padded.
        for piece in bytes.chunks(3 << 10) {
            self.put(&Base64::encode_string(piece))?;
        }
        self.put("\"").map(drop)
    }

    pub(super) fn list<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.put("[")?;
        for (place, item) in items.enumerate() {
            if place > 0 {
                self.put(",")?;
            }
            write(self, item)?;
        }
        self.put("]").map(drop)
    }

    #[inline(always)]
    pub(super) fn any_text(&mut self, key: &str, text: &str) -> Result<()> {
        if text.is_empty() { Ok(()) } else { self.key(key)?.plain(text) }
    }

    #[inline(always)]
    pub(super) fn any_number(&mut self, key: &str, number: Option<u64>) -> Result<()> {
        number.map_or(Ok(()), |number| self.key(key)?.plain(&number))
    }

    #[inline(always)]
    pub(super) fn any_flag(&mut self, key: &str, is_set: bool) -> Result<()> {
        if is_set { self.key(key)?.plain(&true) } else { Ok(()) }
    }
}
