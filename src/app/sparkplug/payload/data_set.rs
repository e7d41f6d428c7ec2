//! A DataSet: a table with a name and a type for each column.

use super::super::Flaw;
use super::protobuf::{Fields, bytes_key, number_key, put_bytes, put_message, put_number};
use super::slot::Slot;
use super::{DataType, Datum};
use crate::Error;
use crate::protocol::wire::Writer;

const COLUMNS: u32 = number_key(1);
const NAME: u32 = bytes_key(2);
const TYPE: u32 = number_key(3);
const PACKED_TYPES: u32 = bytes_key(3);
const ROW: u32 = bytes_key(4);
/// The one field of a row.
const CELL: u32 = bytes_key(1);

/// The name and the type of a column.
pub type Column<'a> = (&'a str, DataType);

/// A table, read in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataSet<'a>(pub(super) &'a [u8]);

/// One row of a [`DataSet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row<'a> {
    /// The part of the table that holds the types.
    types: &'a [u8],
    cells: &'a [u8],
}

/// The numbers of the types in some fields, packed or not.
fn types(fields: &[u8]) -> impl Iterator<Item = Result<DataType, Flaw>> {
    let (mut fields, mut packed) = (Fields(fields), Fields(&[]));
    core::iter::from_fn(move || {
        let number = loop {
            if !packed.0.is_empty() {
                break packed.varint();
            }
            match fields.take().ok()?? {
                field if field.key == TYPE => break Some(field.number),
                field if field.key == PACKED_TYPES => packed = Fields(field.bytes),
                _ => {}
            }
        };
        let known = number.and_then(|it| DataType::from_number(it.try_into().ok()?));
        Some(known.filter(|it| it.kind().is_some()).ok_or(Flaw::WrongType))
    })
}

impl<'a> DataSet<'a> {
    /// Its columns.
    pub fn columns(&self) -> impl Iterator<Item = Column<'a>> + use<'a> {
        let columns = Fields(self.0).all(NAME).zip(types(self.0));
        columns.filter_map(|(name, data_type)| str::from_utf8(name).ok().zip(data_type.ok()))
    }

    /// Its rows.
    pub fn rows(&self) -> impl Iterator<Item = Row<'a>> + use<'a> {
        let types = self.survey().unwrap_or_default();
        Fields(self.0).all(ROW).map(move |cells| Row { types, cells })
    }

    /// Checks the fields, and finds the run that holds the types. Each row is read beside that run,
    /// so nothing may lie within it but names, each of which has a type.
    fn survey(&self) -> Result<&'a [u8], Flaw> {
        let (mut fields, mut stated, mut names) = (Fields(self.0), None, 0_usize);
        let (mut run, mut is_closed) = (None, false);
        while let (before, Some(field)) = (fields.0, fields.take()?) {
            let is_type = field.key == TYPE || field.key == PACKED_TYPES && !field.bytes.is_empty();
            match field.key {
                _ if is_type && is_closed => return Err(Flaw::Malformed),
                _ if is_type => {
                    run = Some((run.map_or(before, |(start, _)| start), fields.0.len()))
                }
                NAME => names += field.text().map(|_| 1)?,
                COLUMNS => stated = Some(field.number),
                ROW | PACKED_TYPES => {}
                _ => field.skip(ROW)?,
            }
            is_closed |= run.is_some() && !is_type && field.key != NAME;
        }
        let run = run.and_then(|(start, left)| start.get(..start.len() - left)).unwrap_or_default();
        let count = types(run).try_fold(0, |count, it| it.map(|_| count + 1))?;
        // [payloads-dataset-column-num-headers]
        let agree = count == names && stated.is_none_or(|stated| stated == names as u64);
        if agree { Ok(run) } else { Err(Flaw::Malformed) }
    }

    pub(super) fn check(&self) -> Result<(), Flaw> {
        let types = self.survey()?;
        Fields(self.0).all(ROW).try_for_each(|cells| {
            Fields(cells).check_lists(CELL)?;
            Row { types, cells }.read().try_for_each(|cell| cell.map(drop))
        })
    }
}

impl<'a> Row<'a> {
    /// Its values, one for each column.
    pub fn cells(&self) -> impl Iterator<Item = Datum<'a>> + use<'a> {
        self.read().map_while(Result::ok)
    }

    fn read(&self) -> impl Iterator<Item = Result<Datum<'a>, Flaw>> + use<'a> {
        let (mut types, mut cells) = (types(self.types), Fields(self.cells).all(CELL));
        core::iter::from_fn(move || match (types.next(), cells.next()) {
            (Some(Ok(data_type)), Some(cell)) => {
                Some(Slot::CELL.read(cell).and_then(|(_, datum)| datum.cast(data_type)))
            }
            (None, None) => None,
            _ => Some(Err(Flaw::Malformed)),
        })
    }
}

/// Writes a [`DataSet`].
#[derive(Debug)]
pub struct DataSetWriter<'a, 'c> {
    writer: Writer<'a>,
    columns: &'c [Column<'c>],
}

impl<'a, 'c> DataSetWriter<'a, 'c> {
    /// Starts a table whose columns are of basic types.
    pub fn new(room: &'a mut [u8], columns: &'c [Column<'c>]) -> Result<Self, Error> {
        Ok(Self { writer: Self::head(room, columns.iter().copied())?, columns })
    }

    /// Writes all that precedes the rows.
    pub(crate) fn head(
        room: &'a mut [u8],
        columns: impl Iterator<Item = Column<'c>> + Clone,
    ) -> Result<Writer<'a>, Error> {
        if !columns.clone().all(|(_, data_type)| data_type.is_basic()) {
            return Err(Error::WrongType);
        }
        let mut writer = Writer::new(room);
        put_number(&mut writer, COLUMNS, columns.clone().count() as u64);
        columns.clone().for_each(|(name, _)| put_bytes(&mut writer, NAME, name.as_bytes()));
        columns.for_each(|(_, data_type)| put_number(&mut writer, TYPE, data_type as u64));
        Ok(writer)
    }

    /// Adds a row with a value, or a null, of each column's type. A refusal changes nothing.
    pub fn row(&mut self, cells: &[Datum<'_>]) -> Result<&mut Self, Error> {
        if cells.len() != self.columns.len() {
            return Err(Error::WrongType);
        }
        let typed = cells.iter().zip(self.columns).map(|(cell, column)| cell.cast(column.1));
        Self::put_row(&mut self.writer, typed.map(|cell| cell.map_err(|_| Error::WrongType)))?;
        Ok(self)
    }

    /// Writes a row, unless one of its cells is an error.
    pub(crate) fn put_row<'v>(
        writer: &mut Writer<'_>,
        cells: impl Iterator<Item = Result<Datum<'v>, Error>> + Clone,
    ) -> Result<(), Error> {
        cells.clone().try_for_each(|cell| cell.map(drop))?;
        put_message(writer, ROW, |writer| {
            for cell in cells.flatten() {
                put_message(writer, CELL, |writer| Slot::CELL.write(writer, &cell));
            }
        });
        Ok(())
    }

    /// The table, or [`Error::TooLarge`].
    pub fn finish(self) -> Result<Datum<'a>, Error> {
        let bytes = self.writer.into_bytes().ok_or(Error::TooLarge)?;
        Ok(Datum::load(DataType::DataSet, bytes))
    }
}
