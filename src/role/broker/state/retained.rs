//! The retained message of each topic, and a search for those that match a filter.
//!
//! A search goes a few steps at a time while the tree changes. It passes over what was retained
//! after it began, since its subscriber gets that live.

use super::messages::{Messages, Stored};
use super::subscriptions::Level;
use super::tree::{Kind, Node, Tenant, Tree, levels};
use crate::engine::store::{Backend, Carved, Id};
use crate::protocol::{TopicFilter, TopicName};
use crate::role::broker::{Error, Limits};

#[derive(Clone, Copy, Default)]
pub struct Shelf {
    pub message: Option<Id<Stored>>,
    /// How many searches had begun when it was retained.
    epoch: u32,
}

impl Tenant for Shelf {
    fn is_vacant(&self) -> bool {
        self.message.is_none()
    }
}

/// Where a search stands.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    /// The node to visit next, which is pinned.
    node: Id<Node<Shelf>>,
    depth: u16,
    epoch: u32,
}

pub struct Retained<B: Backend> {
    pub tree: Tree<B, Shelf>,
    epoch: u32,
}

const fn capacity(limits: &Limits) -> (u32, u32) {
    if limits.retained == 0 { (0, 0) } else { (limits.levels, limits.level_bytes) }
}

impl Retained<Carved<'_>> {
    pub const fn size(limits: &Limits) -> usize {
        Tree::<Carved<'_>, Shelf>::size(capacity(limits).0, capacity(limits).1)
    }
}

impl<B: Backend> Retained<B> {
    pub fn new(backend: &mut B, limits: &Limits) -> Option<Self> {
        let (levels, bytes) = capacity(limits);
        Some(Self { tree: Tree::new(backend, levels, bytes)?, epoch: 0 })
    }

    /// Retains a message in place of any on its topic, or changes nothing.
    pub fn set(
        &mut self,
        messages: &mut Messages<B>,
        message: Id<Stored>,
        limits: &Limits,
    ) -> Result<(), Error> {
        let topic = messages.get(message, 0).topic.as_bytes();
        let node = self.tree.make(topic, levels(topic), Error::RetainedFull)?;
        let (old, mut tally) = (self.tree[node].tenant.message, messages.retained);
        old.inspect(|&old| tally.remove(messages.head(old).size));
        let size = messages.head(message).size;
        if tally.count >= limits.retained
            || tally.bytes.saturating_add(size) > limits.retained_bytes
        {
            self.tree.prune(node);
            return Err(Error::RetainedFull);
        }
        tally.add(size);
        messages.retained = tally;
        messages.hold(message);
        old.inspect(|&old| messages.release(old));
        self.tree[node].tenant = Shelf { message: Some(message), epoch: self.epoch };
        Ok(())
    }

    pub fn find(&self, topic: TopicName<'_>) -> Option<Id<Node<Shelf>>> {
        self.tree.find(topic.as_bytes(), levels(topic.as_bytes()))
    }

    pub fn clear(&mut self, messages: &mut Messages<B>, node: Id<Node<Shelf>>) {
        if let Some(message) = self.tree[node].tenant.message.take() {
            messages.retained.remove(messages.head(message).size);
            messages.release(message);
            self.tree.prune(node);
        }
    }

    /// Begins a search, unless no topic could match. It goes on until [`end`](Self::end).
    pub fn begin(&mut self, filter: TopicFilter<'_>) -> Option<Cursor> {
        let node = self.tree.root_for(filter.as_bytes());
        self.tree[node].levels.first()?;
        self.tree.pin(node);
        self.epoch = self.epoch.wrapping_add(1);
        Some(Cursor { node, depth: 0, epoch: self.epoch })
    }

    pub fn end(&mut self, cursor: Cursor) {
        self.tree.unpin(cursor.node);
    }

    /// The message at a cursor, if it matches. `level` gives the filter's level at each depth.
    pub fn message_at<'f>(
        &self,
        cursor: Cursor,
        level: impl Fn(u16) -> Level<'f>,
    ) -> Option<Id<Stored>> {
        let Shelf { message, epoch } = self.tree[cursor.node].tenant;
        let is_newer = epoch.wrapping_sub(cursor.epoch) <= self.epoch.wrapping_sub(cursor.epoch);
        message.filter(|_| !is_newer && matches!(level(cursor.depth), Level::Rest | Level::End))
    }

    /// Moves a cursor to the next node that could match, and says whether there was one.
    pub fn advance<'f>(&mut self, cursor: &mut Cursor, level: impl Fn(u16) -> Level<'f>) -> bool {
        let Some((node, depth)) = self.successor(*cursor, level) else { return false };
        self.tree.pin(node);
        self.tree.unpin(cursor.node);
        (cursor.node, cursor.depth) = (node, depth);
        true
    }

    fn successor<'f>(
        &self,
        Cursor { mut node, mut depth, .. }: Cursor,
        level: impl Fn(u16) -> Level<'f>,
    ) -> Option<(Id<Node<Shelf>>, u16)> {
        let child = self.tree[node].levels.first().and_then(|first| match level(depth) {
            Level::Any | Level::Rest => Some(first),
            Level::Named(name) => self.tree.child(node, Kind::Level, name),
            Level::End => None,
        });
        if let Some(child) = child {
            return Some((child, depth + 1));
        }
        loop {
            let parent = self.tree[node].parent?;
            if let Some(sibling) = self.tree[node].siblings.next()
                && matches!(level(depth - 1), Level::Any | Level::Rest)
            {
                return Some((sibling, depth));
            }
            (node, depth) = (parent, depth - 1);
        }
    }
}
