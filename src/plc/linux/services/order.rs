//! A thread's view of one block.

use std::string::ToString;
use std::vec::Vec;

use super::Site;
use crate::link::posix::coarse_ms;
use crate::plc::ErrorId;
use crate::plc::linux::host::Complaint;
use crate::plc::linux::wait_for;
use crate::plc::pins::{In, Out, Text};
use crate::plc::rack::{Place, Sheet};
use crate::protocol;

/// The inputs of an enabled block, and the outputs that it is to have.
pub struct Order {
    pub sheet: Sheet,
    /// It differs once the block has been disabled, however briefly.
    pub generation: u32,
    revision: u32,
    pub has_edge: bool,
}

impl Order {
    pub fn text(&self, pin: In<Text>) -> Result<&str, ErrorId> {
        Ok(protocol::Text::new(pin.get(&self.sheet)).ok_or(ErrorId::NotUtf8)?.as_str())
    }

    /// The items of a list with commas between them.
    pub fn list(&self, pin: In<Text>) -> Result<Vec<&str>, ErrorId> {
        Ok(items(self.text(pin)?).collect())
    }

    /// Sets ERROR_ID and the block's ERROR_TEXT.
    pub fn complain(&self, error_text: Out<Text>, complaint: Option<&Complaint>) {
        self.sheet.set_result(complaint.map_or(Ok(()), |it| Err(it.error)));
        let words = complaint.map(ToString::to_string).unwrap_or_default();
        error_text.set_tail(&self.sheet, words.as_bytes());
    }
}

pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

impl Site {
    /// Gives a card the outputs of its order, or the order the inputs of its card, and says whether
    /// those have changed. It frees the card of a block that is no longer called.
    pub(super) fn exchange(
        &self,
        place: &Place,
        order: &mut Option<Order>,
        is_ours: impl FnOnce(&Sheet) -> bool,
    ) -> bool {
        let mut card = wait_for(&place.card);
        if self.is_ending() {
            return false;
        }
        if card.is_taken() && !place.lease.holds(coarse_ms(), 0) {
            card.turn_over();
        }
        if !(card.is_taken() && is_ours(&card.sheet)) {
            return order.take().is_some();
        }
        let (generation, revision) = (card.generation, card.revision);
        let has_edge = std::mem::take(&mut card.has_edge);
        match order {
            Some(order) if (order.generation, order.revision) == (generation, revision) => {
                order.sheet.give_outputs(&card.sheet);
                card.sheet.set_result(order.sheet.result());
                (card.has_news, order.has_edge) = (true, has_edge);
                false
            }
            _ => {
                *order = Some(Order { sheet: card.sheet.clone(), generation, revision, has_edge });
                true
            }
        }
    }
}
