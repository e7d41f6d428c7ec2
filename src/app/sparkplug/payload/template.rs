//! A Template: the definition of a structure of metrics, or an instance of one.

use super::super::Flaw;
use super::protobuf::{
    Fields, bytes_key, number_key, put_any_bytes, put_bytes, put_message, put_number,
};
use super::slot::Slot;
use super::{DataType, Datum, Metric};
use crate::Error;
use crate::protocol::wire::Writer;

const VERSION: u32 = bytes_key(1);
const MEMBER: u32 = bytes_key(2);
const PARAMETER: u32 = bytes_key(3);
const DEFINITION: u32 = bytes_key(4);
const IS_DEFINITION: u32 = number_key(5);
const PARAMETER_NAME: u32 = bytes_key(1);

/// A definition or an instance, read in place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Template<'a> {
    /// Whether it is a definition.
    pub is_definition: bool,
    /// The name of an instance's definition.
    pub definition: &'a str,
    /// Its version, or nothing.
    pub version: &'a str,
    bytes: &'a [u8],
}

impl<'a> Template<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Result<Self, Flaw> {
        let (mut template, mut fields) = (Self { bytes, ..Self::default() }, Fields(bytes));
        while let Some(field) = fields.take()? {
            match field.key {
                MEMBER | PARAMETER => {}
                VERSION => template.version = field.text()?,
                DEFINITION => template.definition = field.text()?,
                IS_DEFINITION => template.is_definition = field.number != 0,
                _ => field.skip(IS_DEFINITION)?,
            }
        }
        Ok(template)
    }

    /// Its members. An instance in a data message may have only those that changed.
    pub fn members(&self) -> impl Iterator<Item = Metric<'a>> + Clone + use<'a> {
        Fields(self.bytes).all(MEMBER).filter_map(|bytes| Metric::read(bytes).ok())
    }

    /// The name and the value of each parameter.
    pub fn parameters(&self) -> impl Iterator<Item = (&'a str, Datum<'a>)> + Clone + use<'a> {
        Fields(self.bytes).all(PARAMETER).filter_map(|bytes| Slot::PARAMETER.read(bytes).ok())
    }

    pub(super) fn check(&self, depth: u8) -> Result<(), Flaw> {
        for bytes in Fields(self.bytes).all(PARAMETER) {
            Slot::PARAMETER.read(bytes)?;
        }
        Fields(self.bytes).all(MEMBER).try_for_each(|bytes| Metric::read(bytes)?.check(depth))
    }
}

/// Writes a [`Template`].
#[derive(Debug)]
pub struct TemplateWriter<'a>(Writer<'a>);

impl<'a> TemplateWriter<'a> {
    /// Starts a definition. Its version may be empty.
    pub fn definition(room: &'a mut [u8], version: &str) -> Self {
        Self::new(room, version, None)
    }

    /// Starts an instance of the definition with this name.
    pub fn instance(room: &'a mut [u8], definition: &str, version: &str) -> Self {
        Self::new(room, version, Some(definition))
    }

    fn new(room: &'a mut [u8], version: &str, definition: Option<&str>) -> Self {
        let mut writer = Writer::new(room);
        put_any_bytes(&mut writer, VERSION, version.as_bytes());
        put_any_bytes(&mut writer, DEFINITION, definition.unwrap_or_default().as_bytes());
        put_number(&mut writer, IS_DEFINITION, definition.is_none().into());
        Self(writer)
    }

    /// Adds a member, which has a name and a type.
    pub fn member(&mut self, member: &Metric<'_>) -> Result<&mut Self, Error> {
        check(member.name, member.datum.data_type.suits_a_metric())?;
        member.write(&mut self.0, MEMBER, None);
        Ok(self)
    }

    /// Adds a parameter of a basic type. In a definition, a null gives it no default.
    pub fn parameter<'v>(
        &mut self,
        name: &str,
        datum: impl Into<Datum<'v>>,
    ) -> Result<&mut Self, Error> {
        let datum = datum.into();
        check(name, datum.data_type.is_basic())?;
        put_message(&mut self.0, PARAMETER, |writer| {
            put_bytes(writer, PARAMETER_NAME, name.as_bytes());
            Slot::PARAMETER.write(writer, &datum);
        });
        Ok(self)
    }

    /// The Template; [`Error::TooLarge`]; or [`Error::InvalidArgument`] if it nests too deep.
    pub fn finish(self) -> Result<Datum<'a>, Error> {
        Datum::written(DataType::Template, self.0)
    }
}

fn check(name: &str, has_fit_type: bool) -> Result<(), Error> {
    match (name.is_empty(), has_fit_type) {
        (true, _) => Err(Error::InvalidName),
        (_, false) => Err(Error::WrongType),
        _ => Ok(()),
    }
}
