//! Building and reading lists of properties.

use core::ffi::{c_char, c_void};

use super::arguments::{Out, call, check, reference, rungmq_bytes, rungmq_result, slice, string};
use crate::Error;
use crate::protocol::properties::Entry;
use crate::protocol::{EncodeError, PropertyId, PropertyWriter};

/// Builds a list of 5.0 properties in the caller's buffer.
#[repr(C)]
pub struct rungmq_properties {
    /// The list so far, to pass wherever properties are taken.
    pub list: rungmq_bytes,
    /// The size of the buffer.
    pub capacity: usize,
}

/// Starts an empty list in `buffer`, which must outlive it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_properties_init(
    properties: *mut rungmq_properties,
    buffer: *mut c_void,
    capacity: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract. The buffer is cleared so that it can be lent as bytes.
    call(|| unsafe {
        let out = Out::required(properties)?;
        check(buffer)?;
        if capacity > isize::MAX.cast_unsigned() {
            return Err(Error::InvalidArgument);
        }
        buffer.cast::<u8>().write_bytes(0, capacity);
        out.write(rungmq_properties {
            list: rungmq_bytes { data: buffer.cast(), len: 0 },
            capacity,
        });
        Ok(())
    })
}

unsafe fn add(properties: *mut rungmq_properties, entry: Entry<'_>) -> Result<(), Error> {
    // SAFETY: the caller's contract.
    let &rungmq_properties { list, capacity } = unsafe { reference(properties) }?;
    check(list.data)?;
    let free = capacity.checked_sub(list.len).ok_or(Error::InvalidArgument)?;
    // SAFETY: this is the unused end of the writable buffer that the list was started in.
    let room = unsafe { core::slice::from_raw_parts_mut(list.data.add(list.len).cast_mut(), free) };
    let mut writer = PropertyWriter::new(room);
    writer.push(entry).map_err(|error| match error {
        EncodeError::NoRoom { .. } => Error::TooLarge,
        _ => Error::InvalidProperty,
    })?;
    // SAFETY: it was checked above.
    unsafe { (*properties).list.len += writer.finish().as_bytes().len() };
    Ok(())
}

fn property_id(id: u8, is_number: bool) -> Result<PropertyId, Error> {
    let fits =
        |id: &PropertyId| id.shape().is_number() == is_number && *id != PropertyId::UserProperty;
    PropertyId::new(id).filter(fits).ok_or(Error::InvalidProperty)
}

/// Appends a property whose value is a number. `id` is a rungmq_property_id. After an error the
/// list is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_properties_add_number(
    properties: *mut rungmq_properties,
    id: u8,
    value: u32,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { add(properties, Entry::number(property_id(id, true)?, value)) })
}

/// Appends a property whose value is bytes, or text of a known length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_properties_add_bytes(
    properties: *mut rungmq_properties,
    id: u8,
    value: *const c_void,
    len: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        add(properties, Entry::bytes(property_id(id, false)?, slice(value.cast(), len)?))
    })
}

/// Appends a property whose value is text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_properties_add_text(
    properties: *mut rungmq_properties,
    id: u8,
    value: *const c_char,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { add(properties, Entry::bytes(property_id(id, false)?, string(value)?)) })
}

/// Appends a User Property.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_properties_add_user(
    properties: *mut rungmq_properties,
    name: *const c_char,
    value: *const c_char,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe {
        add(
            properties,
            Entry { name: string(name)?, ..Entry::bytes(PropertyId::UserProperty, string(value)?) },
        )
    })
}

/// One property of a list. Its bytes lie in the list, and do not end in NUL.
#[repr(C)]
pub struct rungmq_property {
    /// Which property it is.
    pub id: PropertyId,
    /// Its value, if that is a number.
    pub number: u32,
    /// Its value, if that is text or bytes.
    pub value: rungmq_bytes,
    /// The name of a User Property.
    pub name: rungmq_bytes,
}

impl From<Entry<'_>> for rungmq_property {
    fn from(Entry { id, number, name, bytes }: Entry<'_>) -> Self {
        Self { id, number, value: bytes.into(), name: name.into() }
    }
}

/// Takes the first property off a copy of a list, and says whether there was one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_properties_next(
    list: *mut rungmq_bytes,
    property: *mut rungmq_property,
) -> bool {
    // SAFETY: the caller's contract.
    let step = || unsafe {
        let out = Out::required(property).ok()?;
        let (entry, rest) = reference(list).ok()?.properties().ok()?.split_first()?;
        out.write(entry.into());
        list.write(rest.as_bytes().into());
        Some(())
    };
    step().is_some()
}

/// Finds the first property of a list that has this rungmq_property_id, and says whether there is
/// one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_properties_find(
    list: *const rungmq_bytes,
    id: u8,
    property: *mut rungmq_property,
) -> bool {
    // SAFETY: the caller's contract.
    let find = || unsafe {
        let out = Out::required(property).ok()?;
        out.write(reference(list).ok()?.properties().ok()?.find(PropertyId::new(id)?)?.into());
        Some(())
    };
    find().is_some()
}
