//! What a metric may say about its Bytes or its File.

use super::super::Flaw;
use super::protobuf::{Fields, bytes_key, number_key, put_any_bytes, put_number};
use crate::Error;
use crate::protocol::wire::Writer;

const IS_MULTI_PART: u32 = number_key(1);
const CONTENT_TYPE: u32 = bytes_key(2);
const SIZE: u32 = number_key(3);
const SEQ: u32 = number_key(4);
const FILE_NAME: u32 = bytes_key(5);
const FILE_TYPE: u32 = bytes_key(6);
const MD5: u32 = bytes_key(7);
const DESCRIPTION: u32 = bytes_key(8);

/// What a metric says about its Bytes or its File. Text that it leaves out is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MetaData<'a> {
    /// Whether the value is one of several parts.
    pub is_multi_part: bool,
    /// The size of the whole.
    pub size: Option<u64>,
    /// The number of this part.
    pub seq: Option<u64>,
    /// Its media type.
    pub content_type: &'a str,
    /// The file's name.
    pub file_name: &'a str,
    /// The file's type.
    pub file_type: &'a str,
    /// The MD5 of the data.
    pub md5: &'a str,
    /// Anything else.
    pub description: &'a str,
}

impl<'a> MetaData<'a> {
    /// Reads a metric's [`metadata`](super::Metric::metadata).
    pub fn read(bytes: &'a [u8]) -> Result<Self, Flaw> {
        let (mut it, mut fields) = (Self::default(), Fields(bytes));
        while let Some(field) = fields.take()? {
            match field.key {
                IS_MULTI_PART => it.is_multi_part = field.number != 0,
                SIZE => it.size = Some(field.number),
                SEQ => it.seq = Some(field.number),
                CONTENT_TYPE => it.content_type = field.text()?,
                FILE_NAME => it.file_name = field.text()?,
                FILE_TYPE => it.file_type = field.text()?,
                MD5 => it.md5 = field.text()?,
                DESCRIPTION => it.description = field.text()?,
                _ => field.skip(DESCRIPTION)?,
            }
        }
        Ok(it)
    }

    /// Encodes it for a metric.
    pub fn write<'r>(&self, room: &'r mut [u8]) -> Result<&'r [u8], Error> {
        let mut writer = Writer::new(room);
        let is_multi_part = self.is_multi_part.then_some(1);
        for (key, number) in [(IS_MULTI_PART, is_multi_part), (SIZE, self.size), (SEQ, self.seq)] {
            number.into_iter().for_each(|number| put_number(&mut writer, key, number));
        }
        for (key, text) in [
            (CONTENT_TYPE, self.content_type),
            (FILE_NAME, self.file_name),
            (FILE_TYPE, self.file_type),
            (MD5, self.md5),
            (DESCRIPTION, self.description),
        ] {
            put_any_bytes(&mut writer, key, text.as_bytes());
        }
        writer.into_bytes().ok_or(Error::TooLarge)
    }
}
