//! Which block each unconcluded publish is for.

use super::pool::Pool;
use crate::Ticket;
use crate::engine::{Carver, Index, total};

/// A slot, for as long as its form has this generation.
#[derive(Clone, Copy)]
pub struct Holder {
    pub slot: u16,
    pub generation: u32,
}

pub struct Tickets<'m> {
    holders: Pool<'m, (Ticket, Holder)>,
    index: Index<'m>,
}

impl<'m> Tickets<'m> {
    pub const fn size(count: u16) -> usize {
        total(&[Pool::<(Ticket, Holder)>::size(count), Index::size(count)])
    }

    /// `count` is the most that the device can have outstanding, so there is always room.
    pub fn carve(carver: &mut Carver<'m>, count: u16) -> Option<Self> {
        let mut index = Index::default();
        index.carve(carver, count)?;
        Some(Self { holders: Pool::carve(carver, count)?, index })
    }

    pub fn insert(&mut self, ticket: Ticket, holder: Holder) {
        if let Some(item) = self.holders.insert((ticket, holder)) {
            self.index.insert(hash(ticket), item);
        }
    }

    fn find(&self, ticket: Ticket) -> Option<u16> {
        self.index
            .find(hash(ticket), |item| self.holders.get(item).is_some_and(|it| it.0 == ticket))
    }

    pub fn remove(&mut self, ticket: Ticket) -> Option<Holder> {
        let item = self.find(ticket)?;
        self.index.remove(hash(ticket), item);
        self.holders.remove(item).map(|(_, holder)| holder)
    }
}

/// Tickets count up, and the index goes by the top bits.
fn hash(ticket: Ticket) -> u16 {
    (ticket.0.get() as u16).wrapping_mul(0x9E37)
}
