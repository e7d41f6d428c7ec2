//! What the client says about itself, kept for every attempt to connect.

use super::{Config, Error, SetupError};
use crate::link::Endpoint;
use crate::protocol::wire::{Reader, Writer, move_down, move_up};
use crate::protocol::{ConnectFlags, Text, Will};
use crate::tuning::shared;

/// The stored fields, in their order in memory. Each broker follows them as a field of its own:
/// its port, its host and a NUL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    ClientId,
    WillProperties,
    WillTopic,
    WillPayload,
    UserName,
    Password,
    Properties,
    AuthenticationMethod,
    AuthenticationData,
    /// The properties for DISCONNECT.
    Farewell,
}

const FIELDS: u8 = Field::Farewell as u8 + 1;

/// The most that CONNECT adds to the stored bytes: headers, lengths and the client's properties.
const CONNECT_OVERHEAD: usize = 52;

/// Fields end to end, each after its length as on the wire.
#[derive(Default)]
pub struct Login<'m> {
    bytes: &'m mut [u8],
}

/// Checks text that the user typed. Brokers close the link on a control character, such as the
/// carriage return of a line read from a file, and that would look like a network fault.
#[inline]
pub fn check_text(text: &str) -> Result<&[u8], Error> {
    Text::portable(text.as_bytes()).map(Text::as_bytes).ok_or(Error::InvalidText)
}

/// The fields of a Will, from [`Field::WillProperties`] on.
#[inline]
pub fn will_fields<'a>(will: Option<&Will<'a>>) -> [&'a [u8]; 3] {
    will.map_or([&[]; 3], |will| [will.properties.as_bytes(), will.topic.as_bytes(), will.payload])
}

impl<'m> Login<'m> {
    /// The bytes that it takes besides those of the limit.
    pub const LENGTHS: usize = 2 * FIELDS as usize;

    /// Stores a configuration in zeroed bytes.
    #[inline]
    pub fn fill<'c>(
        &mut self,
        bytes: &'m mut [u8],
        config: &Config<'c>,
        send_buffer: usize,
    ) -> Result<(), SetupError> {
        self.bytes = bytes;
        let (capacity, mut writer) = (self.bytes.len(), Writer::new(self.bytes));
        let mut is_portable = true;
        let mut text = |text: &'c str| {
            is_portable &= check_text(text).is_ok();
            text.as_bytes()
        };
        let mut fields = [&[][..]; FIELDS as usize];
        fields[Field::ClientId as usize] = text(config.client_id);
        if let Some(will) = &config.will {
            fields[Field::WillProperties as usize] = will.properties.as_bytes();
            fields[Field::WillTopic as usize] = will.topic.as_bytes();
            fields[Field::WillPayload as usize] = will.payload;
        }
        fields[Field::UserName as usize] = text(config.user_name.unwrap_or_default());
        fields[Field::Password as usize] = config.password.unwrap_or_default();
        fields[Field::Properties as usize] = config.properties.as_bytes();
        fields[Field::AuthenticationMethod as usize] =
            text(config.authentication_method.unwrap_or_default());
        fields.iter().for_each(|field| writer.binary(field));
        for broker in config.brokers {
            if !(1..=0xFF).contains(&broker.host.len()) {
                return Err(Error::InvalidArgument.into());
            }
            writer.u16(broker.host.len() as u16 + 3);
            writer.u16(broker.port);
            writer.bytes(text(broker.host));
            writer.u8(0);
        }
        if !is_portable {
            return Err(Error::InvalidText.into());
        }
        check_room(writer.count(), capacity, send_buffer)?;
        Ok(writer.finish().map(drop).map_err(|_| Error::TooLarge)?)
    }

    #[inline]
    pub fn get(&self, field: Field) -> &[u8] {
        self.numbered(field as u8)
    }

    #[apply(shared)]
    fn numbered(&self, number: u8) -> &[u8] {
        let (mut reader, mut field) = (Reader::new(self.bytes), &[][..]);
        for _ in 0..number + 1 {
            field = reader.binary().unwrap_or_default();
        }
        field
    }

    /// Replaces consecutive fields from `first` on, all of them or none.
    pub fn set(
        &mut self,
        first: Field,
        values: &[&[u8]],
        send_buffer: usize,
    ) -> Result<(), SetupError> {
        let mut new = 0_usize;
        for value in values {
            u16::try_from(value.len()).map_err(|_| Error::TooLarge)?;
            new = new.saturating_add(value.len()).saturating_add(2);
        }
        let start = self.offset_of(first as u8);
        let old = self.offset_of(first as u8 + values.len() as u8) - start;
        let used = self.offset_of(u8::MAX);
        check_room((used - old).saturating_add(new), self.bytes.len(), send_buffer)?;

        let moved = self.bytes.get_mut(start..used.max(used - old + new)).unwrap_or_default();
        match new.checked_sub(old) {
            Some(growth) => move_up(moved, growth),
            None => move_down(moved, old - new),
        }
        moved.iter_mut().skip(used - start - old + new).for_each(|spare| *spare = 0);
        let mut writer = Writer::new(moved);
        values.iter().for_each(|value| writer.binary(value));
        Ok(())
    }

    /// Where a field starts, or past the last broker, where the spare bytes do. They are zero.
    #[inline(never)]
    fn offset_of(&self, number: u8) -> usize {
        let (mut reader, mut offset) = (Reader::new(self.bytes), 0);
        for passed in 0..number {
            match reader.binary() {
                Ok(field) if passed < FIELDS || !field.is_empty() => offset += 2 + field.len(),
                _ => break,
            }
        }
        offset
    }

    pub fn endpoint(&self, broker: u8) -> Option<Endpoint<'_>> {
        let (port, host) = self.numbered(FIELDS + broker).split_first_chunk()?;
        Endpoint::with_nul(host, u16::from_be_bytes(*port))
    }

    /// Ends a CONNECT with its payload. `write_list` puts properties as the version has them.
    #[inline]
    pub fn write_payload(
        &self,
        writer: &mut Writer<'_>,
        flags: ConnectFlags,
        write_list: impl Fn(&mut Writer<'_>, &[u8]),
    ) {
        use ConnectFlags as Flags;
        const NEEDED: [u8; 5] =
            [Flags::WILL, Flags::WILL, Flags::WILL, Flags::USER_NAME, Flags::PASSWORD];
        writer.binary(self.get(Field::ClientId));
        for (&flag, number) in NEEDED.iter().zip(Field::WillProperties as u8..u8::MAX) {
            match self.numbered(number) {
                _ if !flags.has(flag) => {}
                list if number == Field::WillProperties as u8 => write_list(writer, list),
                field => writer.binary(field),
            }
        }
    }
}

/// Fails unless `len` bytes fit a login, and the packets made of them fit the outbox.
#[inline]
fn check_room(len: usize, capacity: usize, send_buffer: usize) -> Result<(), SetupError> {
    let own = len - Login::LENGTHS;
    let packet = own.saturating_add(CONNECT_OVERHEAD);
    if len > capacity {
        Err(SetupError { error: Error::LoginTooLarge, needed_bytes: own })
    } else if packet > send_buffer {
        Err(SetupError { error: Error::ConnectTooLarge, needed_bytes: packet })
    } else {
        Ok(())
    }
}
