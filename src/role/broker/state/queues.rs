//! What each session is owed, in order, and how far each delivery has come.

use super::messages::{Stored, Tally};
use super::sessions::Session;
use super::subscriptions::{Place, Subscription};
use crate::engine::store::{Backend, Carved, Id, Links, List, Slab, indexed, linked};
use crate::engine::{Instant, total};
use crate::protocol::{PacketId, PacketType, QoS};
use crate::role::broker::Limits;
use crate::tuning::hot;

#[derive(Clone, Copy, Default)]
pub enum Cargo {
    /// Nothing: a PUBREC has come for it, or it is not in use.
    #[default]
    Released,
    Message(Id<Stored>),
    /// The retained messages that a subscription has still to get.
    Replay(Id<Subscription>),
}

#[derive(Clone, Copy, Default)]
pub struct Delivery {
    pub links: Links<Self>,
    pub session: Id<Session>,
    pub cargo: Cargo,
    pub tags: Tags,
    /// The share that it came through, which is pinned.
    pub share: Option<Id<Place>>,
    /// It has one from its first transmission at QoS 1 or 2.
    pub id: Option<PacketId>,
    pub qos: QoS,
    pub retain: bool,
    /// Whether a transmission has ever begun; or a replay, before a restart.
    pub has_begun: bool,
    /// Whether it has been sent on this connection.
    pub is_out: bool,
}

linked!(Delivery, 0 => links);

impl Delivery {
    /// The acknowledgement that comes next.
    #[inline]
    pub fn awaits(&self) -> PacketType {
        match (self.cargo, self.qos) {
            (Cargo::Released, _) => PacketType::PubComp,
            (_, QoS::ExactlyOnce) => PacketType::PubRec,
            _ => PacketType::PubAck,
        }
    }
}

/// A delivery's Subscription Identifiers.
pub type Tags = Option<Id<Tag>>;

#[derive(Clone, Copy, Default)]
pub struct Tag {
    identifier: u32,
    next: Tags,
}

/// One session's deliveries. Acknowledgements come in order, so each is found at the front of a list.
#[derive(Clone, Copy, Default)]
pub struct Queue {
    /// To be sent on this connection. Those that were sent on an earlier one come first.
    pub waiting: List<Delivery>,
    /// Awaiting a PUBACK or a PUBREC.
    sent: List<Delivery>,
    /// Awaiting a PUBCOMP.
    released: List<Delivery>,
    pub tally: Tally,
    /// When it last made progress, or stopped being empty.
    pub moved_at: Instant,
    /// How many are out.
    pub in_flight: u16,
    last_id: u16,
    /// How many identifiers after that one are known to be free.
    free_ids: u16,
}

impl Queue {
    #[apply(hot)]
    fn list_of(&mut self, delivery: &Delivery) -> &mut List<Delivery> {
        match delivery.cargo {
            _ if !delivery.is_out => &mut self.waiting,
            Cargo::Released => &mut self.released,
            _ => &mut self.sent,
        }
    }

    /// Any one of its deliveries: the oldest, but for those that are released.
    pub fn first(&self) -> Option<Id<Delivery>> {
        self.released.first().or(self.sent.first()).or(self.waiting.first())
    }

    /// Goes on counting from an identifier that is in use.
    pub fn count_from(&mut self, id: PacketId) {
        (self.last_id, self.free_ids) = (id.get(), 0);
    }
}

pub struct Queues<B: Backend> {
    pub deliveries: Slab<B, Delivery>,
    tags: Slab<B, Tag>,
    /// How many deliveries with an identifier await a PUBACK, a PUBREC and a PUBCOMP.
    pub awaiting: [u32; 3],
}

/// One delivery and one tag are for replays alone. What waits behind those could else take them all.
const fn capacity(limits: &Limits) -> u32 {
    limits.deliveries.saturating_add(1)
}

impl Queues<Carved<'_>> {
    pub const fn size(limits: &Limits) -> usize {
        total(&[
            Slab::<Carved<'_>, Delivery>::size(capacity(limits)),
            Slab::<Carved<'_>, Tag>::size(capacity(limits)),
        ])
    }
}

impl<B: Backend> Queues<B> {
    pub fn new(backend: &mut B, limits: &Limits) -> Option<Self> {
        let deliveries = Slab::new(backend, capacity(limits))?;
        Some(Self { deliveries, tags: Slab::new(backend, capacity(limits))?, awaiting: [0; 3] })
    }

    /// Makes sure that so many deliveries can be added, and the one for replays after them.
    #[apply(hot)]
    pub fn reserve(&mut self, count: usize) -> Option<()> {
        self.deliveries.reserve(count + usize::from(count > 0))
    }

    /// Like [`tag`](Self::tag), but leaves the one for replays.
    #[apply(hot)]
    pub fn tag_live(&mut self, tags: &mut Tags, identifier: u32) -> Option<()> {
        if identifier != 0 {
            self.tags.reserve(2)?;
        }
        self.tag(tags, identifier)
    }

    /// Makes sure that a replay can add one delivery with one tag.
    pub fn reserve_one(&mut self) -> Option<()> {
        self.deliveries.reserve(1).and(self.tags.reserve(1))
    }

    /// Adds a Subscription Identifier, unless it is 0.
    #[apply(hot)]
    pub fn tag(&mut self, tags: &mut Tags, identifier: u32) -> Option<()> {
        if identifier != 0 {
            *tags = Some(self.tags.insert(Tag { identifier, next: *tags })?);
        }
        Some(())
    }

    #[apply(hot)]
    pub fn untag(&mut self, mut tags: Tags) {
        while let Some(tag) = tags {
            tags = self.tags.remove(tag).next;
        }
    }

    pub fn identifiers(&self, tags: Tags) -> impl Iterator<Item = u32> + Clone {
        core::iter::successors(tags, |&tag| self.tags[tag].next)
            .map(|tag| self.tags[tag].identifier)
    }

    #[apply(hot)]
    fn count_awaiting(&mut self, delivery: &Delivery, change: i32) {
        let [puback, pubrec, pubcomp] = &mut self.awaiting;
        let count = match delivery.awaits() {
            _ if delivery.id.is_none() => return,
            PacketType::PubAck => puback,
            PacketType::PubRec => pubrec,
            _ => pubcomp,
        };
        *count = count.wrapping_add_signed(change);
    }

    /// Adds a delivery to those that wait: before `next`, or last.
    #[apply(hot)]
    pub fn insert(
        &mut self,
        queue: &mut Queue,
        delivery: Delivery,
        next: Option<Id<Delivery>>,
    ) -> Option<Id<Delivery>> {
        let id = self.deliveries.insert(delivery)?;
        match next {
            None => queue.waiting.push(&mut self.deliveries, id),
            Some(_) => queue.waiting.insert(&mut self.deliveries, id, next),
        }
        self.count_awaiting(&delivery, 1);
        Some(id)
    }

    /// Takes a delivery out. Its cargo and its share are the caller's to let go.
    #[apply(hot)]
    pub fn remove(&mut self, queue: &mut Queue, id: Id<Delivery>) -> Delivery {
        queue.list_of(&self.deliveries[id]).remove(&mut self.deliveries, id);
        let delivery = self.deliveries.remove(id);
        queue.in_flight -= u16::from(delivery.is_out);
        self.count_awaiting(&delivery, -1);
        self.untag(delivery.tags);
        delivery
    }

    /// Gives the first that waits an identifier that no other has [MQTT-2.2.1-4].
    #[apply(hot)]
    pub fn identify(&mut self, queue: &mut Queue, delivery: Id<Delivery>) -> PacketId {
        loop {
            if queue.free_ids == 0 {
                self.find_free_ids(queue);
            }
            (queue.last_id, queue.free_ids) = (queue.last_id.wrapping_add(1), queue.free_ids - 1);
            if let Some(id) = PacketId::new(queue.last_id) {
                self.deliveries[delivery].id = Some(id);
                self.count_awaiting(&{ self.deliveries[delivery] }, 1);
                return id;
            }
        }
    }

    /// Steps over identifiers that are in use, and counts the free ones after them.
    #[cold]
    fn find_free_ids(&self, queue: &mut Queue) {
        loop {
            let all = &self.deliveries;
            let ids =
                queue.sent.iter(all).chain(queue.released.iter(all)).filter_map(|it| all[it].id);
            let ahead = ids.map(|id| id.get().wrapping_sub(queue.last_id).wrapping_sub(1));
            queue.free_ids = ahead.min().unwrap_or(u16::MAX);
            if queue.free_ids > 0 {
                return;
            }
            queue.last_id = queue.last_id.wrapping_add(1);
        }
    }

    /// Counts a delivery that waited as sent on this connection.
    #[apply(hot)]
    pub fn send(&mut self, queue: &mut Queue, id: Id<Delivery>) {
        queue.waiting.remove(&mut self.deliveries, id);
        self.deliveries[id].is_out = true;
        queue.list_of(&self.deliveries[id]).push(&mut self.deliveries, id);
        queue.in_flight += 1;
    }

    /// Moves a delivery on after its PUBREC, and returns it as it was.
    #[apply(hot)]
    pub fn release(&mut self, queue: &mut Queue, id: Id<Delivery>) -> Delivery {
        queue.list_of(&self.deliveries[id]).remove(&mut self.deliveries, id);
        let was = self.deliveries[id];
        let now = Delivery { cargo: Cargo::Released, tags: None, share: None, is_out: true, ..was };
        self.deliveries[id] = now;
        queue.released.push(&mut self.deliveries, id);
        queue.in_flight += u16::from(!was.is_out);
        self.count_awaiting(&was, -1);
        self.count_awaiting(&now, 1);
        self.untag(was.tags);
        was
    }

    /// The delivery that an acknowledgement is for.
    #[apply(hot)]
    pub fn find(&self, queue: &Queue, kind: PacketType, id: PacketId) -> Option<Id<Delivery>> {
        let likely = if kind == PacketType::PubComp { queue.released } else { queue.sent };
        let has_id = |delivery: &Id<Delivery>| self.deliveries[*delivery].id == Some(id);
        likely.first().filter(has_id).or_else(|| {
            let (all, has_any) = (&self.deliveries, |it: &Id<Delivery>| self[*it].id.is_some());
            let to_resend = queue.waiting.iter(all).take_while(has_any);
            queue.sent.iter(all).chain(queue.released.iter(all)).chain(to_resend).find(has_id)
        })
    }

    /// Puts all that is out before those that wait, in the order of their first transmission
    /// [MQTT-4.4.0-1] [MQTT-4.6.0-1].
    pub fn rewind(&mut self, queue: &mut Queue) {
        let next = queue.waiting.first();
        loop {
            let age = |list: List<Delivery>| {
                Some(queue.last_id.wrapping_sub(self.deliveries[list.first()?].id?.get()))
            };
            let is_older = age(queue.released) > age(queue.sent);
            let list = if is_older { &mut queue.released } else { &mut queue.sent };
            let Some(id) = list.pop(&mut self.deliveries) else { break };
            self.deliveries[id].is_out = false;
            queue.waiting.insert(&mut self.deliveries, id, next);
        }
        queue.in_flight = 0;
    }

    /// Puts every PUBREL of a rewound queue before the first PUBLISH that is past the connection's
    /// quota, which it may not wait for [MQTT-3.3.4-10].
    pub fn hasten_releases(&mut self, queue: &mut Queue, mut quota: u16) {
        let (mut next, mut held) = (queue.waiting.first(), None);
        while let Some(id) = next.filter(|&id| self.deliveries[id].id.is_some()) {
            next = self.deliveries[id].links.next();
            match self.deliveries[id].cargo {
                _ if quota > 0 => quota -= 1,
                Cargo::Released if held.is_some() => {
                    queue.waiting.remove(&mut self.deliveries, id);
                    queue.waiting.insert(&mut self.deliveries, id, held);
                }
                Cargo::Released => {}
                _ => held = held.or(Some(id)),
            }
        }
    }
}

indexed!(Queues<B>, Delivery => deliveries);
