//! What the client says about itself, kept for every attempt to connect.

use core::ffi::CStr;

use super::{Broker, Error, SetupError};
use crate::link::Endpoint;
use crate::protocol::wire::{Reader, Writer, move_down, move_up};
use crate::protocol::{Connect, Properties, PropertyId, QoS, Text, TopicName, Will};
use crate::tuning::shared;

/// The stored runs of bytes, in their order in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// For each broker: its port, then its host with a length and a NUL.
    Brokers,
    ClientId,
    UserName,
    Password,
    WillTopic,
    WillPayload,
    WillProperties,
    /// These three are encoded properties, so that together they are the list for CONNECT, and
    /// the last two the list for AUTH.
    Properties,
    AuthenticationMethod,
    AuthenticationData,
    /// The properties for DISCONNECT.
    Farewell,
}

const FIELDS: usize = Field::Farewell as usize + 1;

/// The most that CONNECT adds to the stored bytes: headers, lengths and the client's properties.
const CONNECT_OVERHEAD: usize = 52;

/// Fields packed end to end.
pub struct Login<'m> {
    bytes: &'m mut [u8],
    /// Where each field starts, and then where the last one ends.
    bounds: [usize; FIELDS + 1],
    send_buffer: usize,
    has_user_name: bool,
    has_password: bool,
    will_qos: QoS,
    will_retain: bool,
}

/// Checks text that the user typed. Brokers close the link on a control character, such as the
/// carriage return of a line read from a file, and that would look like a network fault.
pub fn check_text(text: &[u8]) -> Result<&[u8], Error> {
    if Text::new(text).is_some_and(Text::is_portable) { Ok(text) } else { Err(Error::InvalidText) }
}

impl<'m> Login<'m> {
    pub fn new(bytes: &'m mut [u8], send_buffer: usize) -> Self {
        Self {
            bytes,
            bounds: [0; _],
            send_buffer,
            has_user_name: false,
            has_password: false,
            will_qos: QoS::AtMostOnce,
            will_retain: false,
        }
    }

    /// The fields from `first` to `last`, as one run.
    #[apply(shared)]
    pub fn run(&self, first: Field, last: Field) -> &[u8] {
        let range = self.bounds[first as usize]..self.bounds[last as usize + 1];
        self.bytes.get(range).unwrap_or_default()
    }

    pub fn get(&self, field: Field) -> &[u8] {
        self.run(field, field)
    }

    /// Fails unless `len` bytes in all fit here, and the packets made of them fit the outbox.
    pub fn check_room(&self, len: usize) -> Result<(), SetupError> {
        let packet = len.saturating_add(CONNECT_OVERHEAD);
        if len > self.bytes.len() {
            Err(SetupError { error: Error::LoginTooLarge, needed_bytes: len })
        } else if packet > self.send_buffer {
            Err(SetupError { error: Error::ConnectTooLarge, needed_bytes: packet })
        } else {
            Ok(())
        }
    }

    /// Replaces consecutive fields from `first` on, all of them or none. `lengths` gives their
    /// sizes, and the returned writer takes their bytes.
    pub fn replace(&mut self, first: Field, lengths: &[usize]) -> Result<Writer<'_>, SetupError> {
        let (first, used) = (first as usize, self.bounds[FIELDS]);
        let start = self.bounds[first];
        let old = self.bounds.get(first + lengths.len()).map_or(0, |end| end - start);
        let new = crate::engine::total(lengths);
        self.check_room((used - old).saturating_add(new))?;

        let moved = self.bytes.get_mut(start..used.max(used - old + new)).unwrap_or_default();
        match new.checked_sub(old) {
            Some(growth) => move_up(moved, growth),
            None => move_down(moved, old - new),
        }
        let (mut end, mut lengths) = (start, lengths.iter());
        for bound in self.bounds.iter_mut().skip(first + 1) {
            end = lengths.next().map_or(bound.wrapping_sub(old).wrapping_add(new), |len| end + len);
            *bound = end;
        }
        Ok(Writer::new(self.bytes.get_mut(start..start + new).unwrap_or_default()))
    }

    /// Replaces up to three consecutive fields. Each has at most a two-byte length on the wire.
    pub fn set(&mut self, first: Field, values: &[&[u8]]) -> Result<(), SetupError> {
        let mut lengths = [0; 3];
        for (length, value) in lengths.iter_mut().zip(values) {
            *length = u16::try_from(value.len()).map_err(|_| Error::TooLarge)?.into();
        }
        let mut writer = self.replace(first, lengths.get(..values.len()).unwrap_or_default())?;
        values.iter().for_each(|value| writer.bytes(value));
        Ok(())
    }

    /// Replaces a field with one encoded property whose value is text or bytes.
    pub fn set_property(
        &mut self,
        field: Field,
        id: PropertyId,
        value: &[u8],
    ) -> Result<(), SetupError> {
        u16::try_from(value.len()).map_err(|_| Error::TooLarge)?;
        let mut writer = self.replace(field, &[value.len() + 3])?;
        writer.u8(id as u8);
        writer.binary(value);
        Ok(())
    }

    /// Empties a field, which cannot fail.
    pub fn clear(&mut self, field: Field) {
        self.replace(field, &[0]).ok();
    }

    pub fn brokers_len(brokers: &[Broker<'_>]) -> usize {
        brokers.iter().fold(0, |len, broker| len.saturating_add(broker.host.len() + 5))
    }

    pub fn set_brokers(&mut self, brokers: &[Broker<'_>]) -> Result<(), SetupError> {
        let mut writer = self.replace(Field::Brokers, &[Self::brokers_len(brokers)])?;
        for broker in brokers {
            let host = check_text(broker.host.as_bytes())?;
            if host.is_empty() {
                return Err(Error::InvalidArgument.into());
            }
            writer.u16(broker.port);
            writer.binary(host);
            writer.u8(0);
        }
        Ok(())
    }

    pub fn endpoint(&self, broker: u8) -> Option<Endpoint<'_>> {
        let mut reader = Reader::new(self.get(Field::Brokers));
        let mut found = None;
        for _ in 0..=broker {
            let (port, len) = (reader.u16().ok()?, reader.u16().ok()?);
            found = Some((port, reader.take(usize::from(len) + 1).ok()?));
        }
        let (port, host) = found?;
        Some(Endpoint { host: CStr::from_bytes_until_nul(host).ok()?, port })
    }

    pub fn set_credentials(
        &mut self,
        user_name: Option<&[u8]>,
        password: Option<&[u8]>,
    ) -> Result<(), SetupError> {
        let name = check_text(user_name.unwrap_or_default())?;
        self.set(Field::UserName, &[name, password.unwrap_or_default()])?;
        (self.has_user_name, self.has_password) = (user_name.is_some(), password.is_some());
        Ok(())
    }

    pub fn set_will(&mut self, will: Option<&Will<'_>>) -> Result<(), SetupError> {
        let Some(will) = will else { return self.set(Field::WillTopic, &[&[], &[], &[]]) };
        let fields = [will.topic.as_bytes(), will.payload, will.properties.as_bytes()];
        self.set(Field::WillTopic, &fields)?;
        (self.will_qos, self.will_retain) = (will.qos, will.retain);
        Ok(())
    }

    pub fn connect(&self, clean_start: bool, keep_alive: u16) -> Connect<'_> {
        let topic = self.get(Field::WillTopic);
        Connect {
            clean_start,
            keep_alive,
            properties: Properties::trusted(self.run(Field::Properties, Field::AuthenticationData)),
            client_id: Text::trusted(self.get(Field::ClientId)),
            will: (!topic.is_empty()).then(|| Will {
                topic: TopicName::trusted(topic),
                payload: self.get(Field::WillPayload),
                qos: self.will_qos,
                retain: self.will_retain,
                properties: Properties::trusted(self.get(Field::WillProperties)),
            }),
            user_name: self.has_user_name.then(|| Text::trusted(self.get(Field::UserName))),
            password: self.has_password.then(|| self.get(Field::Password)),
        }
    }
}
