//! The acknowledgements that a [`DeferringClient`](super::DeferringClient) owes, in the order in
//! which their messages came [MQTT-4.6.0-2] [MQTT-4.6.0-3].

use super::Handle;
use crate::engine::{Carver, room_for};
use crate::protocol::{PacketId, PacketType, QoS};

/// Names a received message of QoS 1 or 2 until the program has decided on it.
///
/// A QoS 1 receipt lapses with its link, since the broker then sends the message again. A QoS 2
/// one lapses with its session. To decide on a receipt that has lapsed, or twice, does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Receipt(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Debt {
    Undecided,
    Due,
    Nothing,
}

#[derive(Clone, Copy)]
struct Owed {
    id: PacketId,
    qos: QoS,
    debt: Debt,
    /// Whether the broker has sent the message on the present link.
    is_on_link: bool,
}

/// The messages whose acknowledgement waits for the program.
pub struct Receipts<'m> {
    /// A ring, found by the low bits of a receipt.
    owed: &'m mut [Owed],
    first: u32,
    next: u32,
    /// Some may be from an earlier link, and even from another broker.
    has_old: bool,
    has_foreign: bool,
    broker: u8,
    has_link: bool,
    is_declining: bool,
    wants_new_link: bool,
    /// The first message acknowledged on the present link, and on the one before.
    first_paid: [Option<PacketId>; 2],
    unanswered: u32,
    declined: u32,
}

impl<'m> Receipts<'m> {
    /// Twice the Receive Maximum, since lapsed receipts may wait behind one that has not.
    const fn places(receive_maximum: u16) -> u16 {
        if receive_maximum < 0x4000 { (2 * receive_maximum).next_power_of_two() } else { 0x8000 }
    }

    pub(super) const fn size(receive_maximum: u16) -> usize {
        room_for::<Owed>(Self::places(receive_maximum))
    }

    pub(super) fn carve(carver: &mut Carver<'m>, receive_maximum: u16) -> Option<Self> {
        let blank = Owed {
            id: PacketId::MIN,
            qos: QoS::AtLeastOnce,
            debt: Debt::Nothing,
            is_on_link: false,
        };
        Some(Self {
            owed: carver.table(Self::places(receive_maximum).into(), blank)?,
            first: 0,
            next: 0,
            has_old: false,
            has_foreign: false,
            broker: 0,
            has_link: false,
            is_declining: false,
            wants_new_link: false,
            first_paid: [None; 2],
            unanswered: 0,
            declined: 0,
        })
    }

    /// Acknowledges a message, once every one before it has been decided on.
    #[inline]
    pub fn acknowledge(&mut self, receipt: Receipt) {
        self.decide(receipt, Debt::Due);
    }

    /// Leaves a message with the broker, and goes on with those after it. It takes up a unit of the
    /// broker's quota until the next connection, on which a persistent session brings it again.
    pub fn leave(&mut self, receipt: Receipt) {
        if self.decide(receipt, Debt::Nothing) == Some(true) {
            self.unanswered = self.unanswered.saturating_add(1);
        }
    }

    /// Like [`leave`](Self::leave), for this message and, without an event, for each later one of
    /// QoS 1 or 2 on this link. So they keep their order, and the link is still read.
    pub fn decline(&mut self, receipt: Receipt) {
        if self.decide(receipt, Debt::Nothing) == Some(true) {
            self.count_declined();
        }
    }

    /// Has the broker send again what was left or declined. Only a new connection does that, so
    /// the client declines what is new, takes leave once no receipt is open, and returns at once.
    ///
    /// Says whether that is news: there is something to fetch, and it has not been asked for yet.
    pub fn fetch_again(&mut self) -> bool {
        self.is_declining |= self.unanswered > 0;
        self.unanswered > 0 && !core::mem::replace(&mut self.wants_new_link, true)
    }

    /// Whether messages are being declined.
    #[inline]
    pub fn is_declining(&self) -> bool {
        self.is_declining
    }

    /// How many messages have been left or declined on the present link.
    #[inline]
    pub fn unanswered(&self) -> u32 {
        self.unanswered
    }

    /// How many messages have ever been declined. It wraps.
    pub fn declined(&self) -> u32 {
        self.declined
    }

    /// Whether a receipt is undecided, or its acknowledgement has yet to be sent.
    #[inline]
    pub fn has_open(&self) -> bool {
        self.first != self.next
    }

    #[inline]
    fn len(&self) -> u32 {
        self.next.wrapping_sub(self.first)
    }

    #[inline]
    fn at(&mut self, number: u32) -> Option<&mut Owed> {
        self.owed.get_mut(number as usize & self.owed.len().wrapping_sub(1))
    }

    /// Says whether the message came on the present link, unless its receipt has lapsed.
    #[inline]
    fn decide(&mut self, Receipt(number): Receipt, debt: Debt) -> Option<bool> {
        let is_open = number.wrapping_sub(self.first) < self.len();
        let owed = self.at(number).filter(|owed| is_open && owed.debt == Debt::Undecided)?;
        owed.debt = debt;
        Some(owed.is_on_link)
    }

    fn count_declined(&mut self) {
        self.is_declining = true;
        self.unanswered = self.unanswered.saturating_add(1);
        self.declined = self.declined.wrapping_add(1);
    }

    /// Whether the program is to hear of another message. A 3.1.1 broker may send any number.
    #[inline]
    pub(super) fn has_room(&mut self) -> bool {
        if self.len() as usize == self.owed.len() && !self.is_declining {
            (self.is_declining, self.wants_new_link) = (true, true);
        }
        !self.is_declining
    }

    /// Takes the acknowledgement that the client has just written back out of the outbox. Without a
    /// receipt, the message is a repeat or has been declined.
    #[inline]
    pub(super) fn defer(
        &mut self,
        handle: &mut Handle<'_>,
        qos: QoS,
        dup: bool,
    ) -> Option<Receipt> {
        let id = handle.line.outbox.pop_ack()?;
        if qos == QoS::ExactlyOnce {
            // Or the client would answer a repeat by itself.
            handle.received_ids.remove(id);
            if (dup || self.has_old) && self.is_repeat(id, dup) {
                return None;
            }
        }
        if !self.has_room() {
            self.count_declined();
            return None;
        }
        let number = self.next;
        *self.at(number)? = Owed { id, qos, debt: Debt::Undecided, is_on_link: true };
        self.next = number.wrapping_add(1);
        Some(Receipt(number))
    }

    fn is_repeat(&mut self, id: PacketId, dup: bool) -> bool {
        // After a change of broker, only DUP tells a cluster's repeat from a stranger's new message.
        let is_repeat = dup || !self.has_foreign;
        for place in 0..self.len() {
            if let Some(owed) = self.at(self.first.wrapping_add(place))
                && (owed.id, owed.qos) == (id, QoS::ExactlyOnce)
                && owed.debt != Debt::Nothing
            {
                owed.is_on_link = true;
                owed.debt = if is_repeat { owed.debt } else { Debt::Nothing };
                return is_repeat;
            }
        }
        false
    }

    /// Puts the acknowledgements whose turn it is in the outbox, and says whether there were any.
    #[inline]
    pub(super) fn release(&mut self, handle: &mut Handle<'_>) -> bool {
        let (start, has_foreign) = (self.first, self.has_foreign);
        while self.has_open()
            && let Some(&mut owed) = self.at(self.first)
            && (owed.debt == Debt::Nothing
                || owed.debt == Debt::Due && pay(owed, has_foreign, handle))
        {
            if owed.debt == Debt::Due && owed.is_on_link {
                self.first_paid[0].get_or_insert(owed.id);
            }
            self.first = self.first.wrapping_add(1);
        }
        if !self.has_open() {
            (self.has_old, self.has_foreign) = (false, false);
        }
        self.first != start
    }

    /// Whether it is time for the new connection that brings back what was not answered.
    #[inline]
    pub(super) fn is_due_for_new_link(&self) -> bool {
        self.wants_new_link && !self.has_open()
    }

    /// Whether this link has brought again what was acknowledged on the last.
    pub(super) fn has_fetched_in_vain(&self) -> bool {
        self.first_paid[0].is_some() && self.first_paid[0] == self.first_paid[1]
    }

    pub(super) fn link_began(&mut self, session_present: bool, broker: u8) {
        self.first_paid = [None, self.first_paid[0]];
        if !session_present {
            self.first = self.next;
        }
        self.has_foreign |= core::mem::replace(&mut self.broker, broker) != broker;
        self.has_link = true;
    }

    pub(super) fn link_ended(&mut self) {
        // An attempt that failed may have made an empty session, which the next will find present.
        self.has_foreign |= !core::mem::take(&mut self.has_link);
        for place in 0..self.len() {
            if let Some(owed) = self.at(self.first.wrapping_add(place)) {
                owed.is_on_link = false;
                owed.debt = if owed.qos == QoS::ExactlyOnce { owed.debt } else { Debt::Nothing };
            }
        }
        (self.is_declining, self.wants_new_link) = (false, false);
        (self.has_old, self.unanswered) = (true, 0);
    }
}

/// Sends an acknowledgement, if there is room. One for a QoS 2 message that has not come again yet
/// is left to the client, which answers the repeat of any identifier that it remembers.
#[inline]
fn pay(Owed { id, qos, is_on_link, .. }: Owed, is_foreign: bool, handle: &mut Handle<'_>) -> bool {
    if is_on_link && !(handle.is_connected() && handle.line.outbox.has_room_for_ack()) {
        return false;
    }
    if qos == QoS::AtLeastOnce {
        return handle.line.outbox.push_ack(PacketType::PubAck, id);
    }
    if !handle.received_ids.contains(id) && !handle.received_ids.insert(id) {
        return false;
    }
    handle.connection.has_foreign_ids |= is_foreign && !is_on_link;
    !is_on_link || handle.line.outbox.push_ack(PacketType::PubRec, id)
}
