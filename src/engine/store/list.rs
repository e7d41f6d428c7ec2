//! Doubly linked lists through the items of a slab.

use core::ops::{Index, IndexMut};

use super::Id;
use crate::tuning::hot;

/// An item's neighbours in one list. The first item's `previous` is the last item.
#[derive(Clone, Copy, Default)]
pub struct Links<T> {
    previous: Option<Id<T>>,
    next: Option<Id<T>>,
}

impl<T> Links<T> {
    #[inline]
    pub fn is_listed(&self) -> bool {
        self.previous.is_some()
    }

    #[inline]
    pub fn next(&self) -> Option<Id<T>> {
        self.next
    }
}

/// An item that has links for lists of the kind `KIND`.
pub trait Linked<const KIND: u8>: Sized {
    fn links(&self) -> &Links<Self>;
    fn links_mut(&mut self) -> &mut Links<Self>;
}

/// Names the field that holds an item's links for one kind of list.
macro_rules! linked {
    ($item:ident $(<$parameter:ident>)?, $kind:expr => $($field:ident).+) => {
        impl$(<$parameter>)? $crate::engine::store::Linked<{ $kind }> for $item$(<$parameter>)? {
            #[inline]
            fn links(&self) -> &$crate::engine::store::Links<Self> {
                &self.$($field).+
            }

            #[inline]
            fn links_mut(&mut self) -> &mut $crate::engine::store::Links<Self> {
                &mut self.$($field).+
            }
        }
    };
}

pub(crate) use linked;

#[derive(Clone, Copy, Default)]
pub struct List<T, const KIND: u8 = 0>(Option<Id<T>>);

impl<T: Linked<KIND>, const KIND: u8> List<T, KIND> {
    #[inline]
    pub fn first(&self) -> Option<Id<T>> {
        self.0
    }

    #[apply(hot)]
    pub fn last(&self, items: &impl Index<Id<T>, Output = T>) -> Option<Id<T>> {
        items[self.0?].links().previous
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn iter<S: Index<Id<T>, Output = T>>(self, items: &S) -> impl Iterator<Item = Id<T>> {
        let mut next = self.0;
        core::iter::from_fn(move || next.inspect(|&id| next = items[id].links().next))
    }

    #[apply(hot)]
    pub fn push(&mut self, items: &mut impl IndexMut<Id<T>, Output = T>, id: Id<T>) {
        let previous = match self.0 {
            Some(first) => items[first].links_mut().previous.replace(id),
            None => Some(*self.0.insert(id)),
        };
        items[previous.unwrap_or(id)].links_mut().next = Some(id);
        *items[id].links_mut() = Links { previous, next: None };
    }

    /// Puts an item before `next`, or with none, last.
    pub fn insert(
        &mut self,
        items: &mut impl IndexMut<Id<T>, Output = T>,
        id: Id<T>,
        next: Option<Id<T>>,
    ) {
        let Some(successor) = next else { return self.push(items, id) };
        let previous = items[successor].links_mut().previous.replace(id);
        *items[id].links_mut() = Links { previous, next };
        match previous {
            Some(previous) if self.0 != next => items[previous].links_mut().next = Some(id),
            _ => self.0 = Some(id),
        }
    }

    /// Takes out an item that is in this list.
    #[apply(hot)]
    pub fn remove(&mut self, items: &mut impl IndexMut<Id<T>, Output = T>, id: Id<T>) {
        let unlisted = Links { previous: None, next: None };
        let Links { previous, next } = core::mem::replace(items[id].links_mut(), unlisted);
        match previous {
            Some(previous) if self.0 != Some(id) => items[previous].links_mut().next = next,
            _ => self.0 = next,
        }
        if let Some(successor) = next.or(self.0) {
            items[successor].links_mut().previous = previous;
        }
    }

    #[apply(hot)]
    pub fn pop(&mut self, items: &mut impl IndexMut<Id<T>, Output = T>) -> Option<Id<T>> {
        self.0.inspect(|&first| self.remove(items, first))
    }
}
