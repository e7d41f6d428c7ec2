//! The blocks that build and read a buffer: MQTT_JSON_x, MQTT_BUF_WRITE and MQTT_BUF_READ.

use super::Call;
use crate::Error;
use crate::app::{Format, Json, Kind};
use crate::plc::ErrorId;
use crate::plc::board::Buffer;
use crate::plc::pins::{In, LONGEST_STRING, Out, Pins, table};
use crate::protocol::wire::copy_to;

pub fn json(call: &mut Call<'_, '_, impl Pins>, kind: Kind) -> Result<(), ErrorId> {
    use table::json::*;
    let pins = call.pins;
    call.on_buffer((ENABLE, BUFFER), (DONE, LENGTH), &mut |buffer| {
        append(buffer, CLEAR.get(pins), &mut |room, len| {
            let value = VALUE.get(pins, kind).value(kind)?;
            let json = if len == 0 { Json::new(room) } else { Ok(Json::resume(room, len)) };
            match json.and_then(|mut json| Ok(json.add(KEY.get(pins), value)?.as_bytes().len())) {
                Err(Error::TooLarge) => Err(ErrorId::BufferFull),
                result => Ok(result?),
            }
        })
    })
}

pub fn write(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    use table::write::*;
    let (pins, text) = (call.pins, TEXT.get(call.pins));
    call.on_buffer((ENABLE, BUFFER), (DONE, LENGTH), &mut |buffer| {
        append(buffer, CLEAR.get(pins), &mut |room, len| {
            let rest = room.get_mut(len..).and_then(|rest| copy_to(rest, text));
            rest.map(|_| len + text.len()).ok_or(ErrorId::BufferFull)
        })
    })
}

pub fn read(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    use table::read::*;
    let (pins, path) = (call.pins, JSON_KEY.get(call.pins));
    call.on_buffer((ENABLE, BUFFER), (DONE, LENGTH), &mut |buffer| {
        let mut text = part(buffer.bytes(), OFFSET.get(pins), COUNT.get(pins))?;
        let mut room = [0; LONGEST_STRING];
        if !path.is_empty() {
            crate::app::check_path(path)?;
            let len = Format { path, ..Format::plain(Kind::Text) }.store(text, &mut room)?;
            text = room.get(..len).unwrap_or_default();
        }
        if text.len() > TEXT.capacity(pins) {
            return Err(ErrorId::TooLong);
        }
        TEXT.set(pins, text);
        Ok(())
    })
}

fn part(bytes: &[u8], offset: i32, count: i32) -> Result<&[u8], ErrorId> {
    let rest = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..));
    let rest = rest.filter(|_| count >= 0).ok_or(ErrorId::InvalidRange)?;
    let count = usize::try_from(count).ok().filter(|&count| count > 0);
    Ok(count.and_then(|count| rest.get(..count)).unwrap_or(rest))
}

/// Adds a part to the bytes in a room, and gives their new length.
type Add<'a> = &'a mut dyn FnMut(&mut [u8], usize) -> Result<usize, ErrorId>;

fn append(buffer: &mut Buffer<'_>, clears: bool, add: Add<'_>) -> Result<(), ErrorId> {
    if clears {
        buffer.clear();
    }
    let added = add(buffer.room, buffer.len).map(|len| buffer.len = len);
    buffer.is_incomplete |= added.is_err();
    added
}

impl<P: Pins> Call<'_, '_, P> {
    fn on_buffer(
        &self,
        (enable, number): (In<bool>, In<u16>),
        (done, length): (Out<bool>, Out<i32>),
        act: &mut dyn FnMut(&mut Buffer<'_>) -> Result<(), ErrorId>,
    ) -> Result<(), ErrorId> {
        let result = enable.get(self.pins).then(|| {
            let buffer = self.desk()?.buffer(number.get(self.pins))?;
            let mut buffer = buffer.try_lock().ok_or(ErrorId::BufferBusy)?;
            let result = act(&mut buffer);
            length.set(self.pins, buffer.len as i32);
            result
        });
        done.set(self.pins, result == Some(Ok(())));
        result.unwrap_or(Ok(()))
    }
}
