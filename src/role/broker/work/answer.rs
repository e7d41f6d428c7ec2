//! A CONNACK or an AUTH. It is made before the change that it reports, which so cannot fail after.

use crate::engine::store::{Backend, Blobs, Id};
use crate::protocol::properties::Entry;
use crate::protocol::wire::{or_empty, wire_len};
use crate::protocol::{EncodeError, Properties, PropertyId, PropertyWriter};
use crate::role::broker::Error;
use crate::role::broker::state::State;
use crate::role::broker::state::connections::Connection;
use crate::tuning::FAVOURS_SPEED;

/// The longest one, which is made on the stack.
pub const ANSWER_LEN: usize = if FAVOURS_SPEED { 2048 } else { 192 };

type Encode<'f> = &'f dyn Fn(Properties<'_>, &mut [u8]) -> Result<usize, EncodeError>;

pub struct Answer {
    bytes: [u8; ANSWER_LEN],
    len: usize,
}

impl Answer {
    pub const BLANK: Self = Self { bytes: [0; _], len: 0 };

    /// On 5.0 it has these properties, and then those of authentication.
    pub fn make<B: Backend>(
        &mut self,
        (state, id): (&State<B>, Id<Connection>),
        entries: &[Option<Entry<'_>>],
        data: &[u8],
        encode: Encode<'_>,
    ) -> Result<(), Error> {
        let Connection { method, takes, .. } = state.connections[id];
        let method =
            method.map(|it| Entry::bytes(PropertyId::AuthenticationMethod, state.names.get(it)));
        let data = method.and(Some(Entry::bytes(PropertyId::AuthenticationData, data)));
        let (mut list, data) = ([0; ANSWER_LEN], data.filter(|data| !data.bytes.is_empty()));
        let mut writer = PropertyWriter::new(&mut list);
        for entry in entries.iter().chain(&[method, data]).flatten().filter(|_| takes.properties) {
            writer.push(*entry).map_err(|_| Error::ClientMemoryFull)?;
        }
        self.len = encode(writer.finish(), &mut self.bytes).map_err(|_| Error::ClientMemoryFull)?;
        if wire_len(self.len) > takes.maximum_packet_size {
            Err(Error::TooLargeForClient)
        } else {
            Ok(())
        }
    }

    /// Makes sure that it can be sent.
    pub fn reserve<B: Backend>(&self, state: &mut State<B>) -> Result<(), Error> {
        state.connections.replies.reserve(self.len).ok_or(Error::ClientMemoryFull)
    }

    pub fn send<B: Backend>(&self, state: &mut State<B>, id: Id<Connection>) -> Result<(), Error> {
        state.connections.reply(id, or_empty(self.bytes.get(..self.len)))
    }
}
