//! The subscriptions that blocks share.
//!
//! A 5.0 broker may send a message once for each filter that it matches. So each filter gets a
//! Subscription Identifier, and a block takes only the copy that bears its own. That is made from
//! the filter, and so still holds for what a stored session kept over a restart.

use crate::engine::{Carver, room_for};
use crate::plc::ErrorId;
use crate::plc::pins::fnv;
use crate::protocol::properties::Entry;
use crate::protocol::{PropertyId, PropertyWriter};
use crate::{Error, Handle, Properties, QoS, SubscriptionId, SubscriptionStatus};

#[derive(Clone, Copy)]
struct Use {
    blocks: u16,
    /// The highest that any of them has asked for.
    qos: QoS,
    identifier: u32,
}

pub struct Subscribers<'m> {
    uses: &'m mut [Use],
    /// Until a connection turns out to have none.
    has_identifiers: bool,
}

impl<'m> Subscribers<'m> {
    pub const fn size(count: u16) -> usize {
        room_for::<Use>(count)
    }

    pub fn carve(carver: &mut Carver<'m>, count: u16) -> Option<Self> {
        let unused = Use { blocks: 0, qos: QoS::AtMostOnce, identifier: 0 };
        Some(Self { uses: carver.table(count.into(), unused)?, has_identifiers: true })
    }

    pub fn join(
        &mut self,
        client: &mut Handle<'_>,
        filter: &[u8],
        qos: QoS,
    ) -> Result<SubscriptionId, Error> {
        let id = self.subscribe(client, filter, qos)?;
        let it = self.uses.get_mut(usize::from(id.0)).ok_or(Error::TableFull)?;
        let highest = if it.blocks > 0 { it.qos.max(qos) } else { qos };
        *it = Use { blocks: it.blocks + 1, qos: highest, identifier: identifier(filter) };
        if highest > qos { self.subscribe(client, filter, highest) } else { Ok(id) }
    }

    /// `room` takes a copy of any filter.
    pub fn leave(&mut self, client: &mut Handle<'_>, id: SubscriptionId, room: &mut [u8]) {
        let Some(it) = self.uses.get_mut(usize::from(id.0)) else { return };
        it.blocks = it.blocks.saturating_sub(1);
        if it.blocks == 0
            && let Some(filter) = copy_filter(client, id, room)
        {
            client.unsubscribe(filter).ok();
        }
    }

    /// Why a subscription has failed. One that failed for its identifier goes on without.
    pub fn check(
        &mut self,
        client: &mut Handle<'_>,
        id: SubscriptionId,
        room: &mut [u8],
    ) -> Option<ErrorId> {
        use SubscriptionStatus::{NotInThisVersion, NotOfferedByPeer};
        let found = client.subscription(id)?;
        let (status, qos) = (found.status, found.options.qos);
        let may_be_identifier = matches!(status, NotInThisVersion | NotOfferedByPeer)
            && !found.properties.is_empty()
            && !client.capabilities().subscription_identifiers;
        if !may_be_identifier {
            return ErrorId::of_subscription(status);
        }
        self.has_identifiers = false;
        client.subscribe(copy_filter(client, id, room)?, qos).err().map(ErrorId::from)
    }

    /// Whether a message with these properties is the copy for a subscription that it matches.
    #[inline]
    pub fn is_for(&self, id: SubscriptionId, properties: Properties<'_>) -> bool {
        let mut found =
            properties.entries().filter(|it| it.id == PropertyId::SubscriptionIdentifier);
        let own = self.uses.get(usize::from(id.0)).map_or(0, |it| it.identifier);
        !self.has_identifiers
            || found
                .next()
                .is_none_or(|first| first.number == own || found.any(|it| it.number == own))
    }

    fn subscribe(
        &mut self,
        client: &mut Handle<'_>,
        filter: &[u8],
        qos: QoS,
    ) -> Result<SubscriptionId, Error> {
        self.has_identifiers &= client.capabilities().subscription_identifiers;
        let mut room = [0; 5];
        let mut list = PropertyWriter::new(&mut room);
        if self.has_identifiers {
            let entry = Entry::number(PropertyId::SubscriptionIdentifier, identifier(filter));
            list.push(entry).map_err(|_| Error::InvalidProperty)?;
        }
        client.subscribe_with(filter, qos, list.finish())
    }
}

/// From 1 to 2^28 - 1, as the standard allows.
fn identifier(filter: &[u8]) -> u32 {
    (fnv(0, filter) >> 4).max(1)
}

fn copy_filter<'r>(
    client: &Handle<'_>,
    id: SubscriptionId,
    room: &'r mut [u8],
) -> Option<&'r [u8]> {
    let filter = client.subscription(id)?.filter.as_bytes();
    crate::protocol::wire::copy_to(room, filter)?;
    room.get(..filter.len())
}
