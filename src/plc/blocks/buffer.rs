//! The blocks that build and read a buffer: MQTT_JSON_x, MQTT_BUF_WRITE and MQTT_BUF_READ.

use super::Call;
use crate::app::{Format, Kind};
use crate::plc::ErrorId;
use crate::plc::buffer::Buffer;
use crate::plc::pins::{In, LONGEST_STRING, Out, Pins, table};

pub fn json(call: &mut Call<'_, '_, impl Pins>, kind: Kind) -> Result<(), ErrorId> {
    use table::json::*;
    let (pins, value) = (call.pins, VALUE.get(call.pins, kind));
    call.on_buffer((ENABLE, BUFFER, Some(CLEAR)), (DONE, LENGTH), &mut |buffer| {
        buffer.add(KEY.get(pins), value.value(kind)?)
    })
}

pub fn write(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    use table::write::*;
    let pins = call.pins;
    call.on_buffer((ENABLE, BUFFER, Some(CLEAR)), (DONE, LENGTH), &mut |buffer| {
        buffer.append(TEXT.get(pins))
    })
}

pub fn read(call: &mut Call<'_, '_, impl Pins>) -> Result<(), ErrorId> {
    use table::read::*;
    let (pins, path) = (call.pins, JSON_KEY.get(call.pins));
    call.on_buffer((ENABLE, BUFFER, None), (DONE, LENGTH), &mut |buffer| {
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

impl<P: Pins> Call<'_, '_, P> {
    /// A block that writes has a CLEAR.
    fn on_buffer(
        &self,
        (enable, number, clear): (In<bool>, In<u16>, Option<In<bool>>),
        (done, length): (Out<bool>, Out<i32>),
        act: &mut dyn FnMut(&mut Buffer<'_>) -> Result<(), ErrorId>,
    ) -> Result<(), ErrorId> {
        let clears = clear.map(|pin| pin.get(self.pins));
        let result = enable.get(self.pins).then(|| {
            let shared = self.desk()?.buffer(number.get(self.pins))?;
            let result = shared.buffer.try_lock().map_or(Err(ErrorId::BufferBusy), |mut buffer| {
                if clears == Some(true) {
                    buffer.clear();
                    shared.is_incomplete.set(0);
                }
                let result = act(&mut buffer);
                length.set(self.pins, buffer.bytes().len() as i32);
                result
            });
            if clears.is_some() && result.is_err() {
                shared.is_incomplete.set(1);
            }
            result
        });
        done.set(self.pins, result == Some(Ok(())));
        result.unwrap_or(Ok(()))
    }
}
