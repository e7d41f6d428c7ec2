//! The levels of filters or of topics, as a tree.
//!
//! A child is found through one hash table for the whole tree, so no step depends on how many
//! siblings it has. Names that start with `$` have a root of their own, which is all that it takes
//! to keep leading wildcards away from them [MQTT-4.7.2-1].

use crate::engine::store::{
    Backend, Blob, Blobs, Carved, Count, Id, Item, Links, List, Map, indexed, linked,
};
use crate::engine::total;
use crate::protocol::next_level;
use crate::role::broker::{Error, Limits};
use crate::tuning::{FAVOURS_SPEED, hot};

/// What hangs on a node. A node lives while it has one, a child or a pin.
pub trait Tenant: Item {
    fn is_vacant(&self) -> bool;
}

/// What a node is to its parent.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// A level, which may be `+`.
    #[default]
    Level,
    /// The name of a shared subscription to the filter that ends at the parent.
    Share,
    /// The same, to that filter and `/#`.
    ShareBelow,
}

#[derive(Clone, Copy, Default)]
pub struct Node<T> {
    pub parent: Option<Id<Self>>,
    pub siblings: Links<Self>,
    pub levels: List<Self>,
    pub shares: List<Self>,
    /// The level that is `+`.
    pub any: Option<Id<Self>>,
    name: Blob,
    pins: Count,
    pub kind: Kind,
    pub tenant: T,
}

linked!(Node<T>, 0 => siblings);

pub struct Tree<B: Backend, T: Tenant> {
    pub nodes: Map<B, Node<T>>,
    names: B::Blobs,
    roots: [Id<Node<T>>; 2],
}

/// The levels of a topic or a filter.
pub fn levels(path: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    path.split(|&byte| byte == b'/')
}

impl<T: Tenant> Tree<Carved<'_>, T> {
    pub const fn size(levels: u32, bytes: u32) -> usize {
        let nodes = Map::<Carved<'_>, Node<T>>::size(levels.saturating_add(2));
        total(&[nodes, Carved::blobs_size(levels, bytes)])
    }
}

impl<B: Backend, T: Tenant> Tree<B, T> {
    pub fn new(backend: &mut B, levels: u32, bytes: u32) -> Option<Self> {
        let mut nodes = Map::new(backend, levels.saturating_add(2))?;
        let roots = [nodes.insert(0, Node::default())?, nodes.insert(0, Node::default())?];
        Some(Self { nodes, names: backend.blobs(levels, bytes)?, roots })
    }

    #[apply(hot)]
    pub fn root_for(&self, path: &[u8]) -> Id<Node<T>> {
        let [plain, dollar] = self.roots;
        if let [b'$', ..] = path { dollar } else { plain }
    }

    #[apply(hot)]
    pub fn name(&self, id: Id<Node<T>>) -> &[u8] {
        self.names.get(self.nodes[id].name)
    }

    #[apply(hot)]
    pub fn hash(&self, number: u32, name: &[u8]) -> u32 {
        self.names.hash(number, name)
    }

    #[apply(hot)]
    pub fn child(&self, parent: Id<Node<T>>, kind: Kind, name: &[u8]) -> Option<Id<Node<T>>> {
        self.nodes.find(self.hash(parent.number(), name), |node| {
            node.parent == Some(parent) && node.kind == kind && self.names.get(node.name) == name
        })
    }

    /// The child of a node that is named by the first level of a topic, and the topic after that
    /// level. An only child needs no hash.
    #[apply(hot)]
    pub fn step<'t>(
        &self,
        parent: Id<Node<T>>,
        topic: &'t [u8],
    ) -> (Option<Id<Node<T>>>, Option<&'t [u8]>) {
        let ((name, after), node) = (next_level(topic), &self.nodes[parent]);
        let child = match node.levels.first() {
            Some(only) if FAVOURS_SPEED && self.nodes[only].siblings.next().is_none() => {
                (node.any.is_none() && self.name(only) == name).then_some(only)
            }
            _ => self.child(parent, Kind::Level, name),
        };
        (child, after)
    }

    /// The node at the end of some of the levels of a path.
    pub fn find<'p>(
        &self,
        path: &[u8],
        mut levels: impl Iterator<Item = &'p [u8]>,
    ) -> Option<Id<Node<T>>> {
        levels.try_fold(self.root_for(path), |node, name| self.child(node, Kind::Level, name))
    }

    /// Like [`find`](Self::find), making what is missing. The caller gives the node a tenant, or
    /// [`prune`](Self::prune)s it.
    pub fn make<'p>(
        &mut self,
        path: &[u8],
        mut levels: impl Iterator<Item = &'p [u8]> + Clone,
        when_full: Error,
    ) -> Result<Id<Node<T>>, Error> {
        if path.len() >= Limits::DEPTH && levels.clone().nth(Limits::DEPTH).is_some() {
            return Err(Error::TooDeep);
        }
        let root = self.root_for(path);
        levels
            .try_fold(root, |node, name| self.make_child(node, Kind::Level, name))
            .ok_or(when_full)
    }

    /// Finds or makes a child. Without room, it prunes the parent.
    pub fn make_child(
        &mut self,
        parent: Id<Node<T>>,
        kind: Kind,
        name: &[u8],
    ) -> Option<Id<Node<T>>> {
        let child = self.child(parent, kind, name).or_else(|| self.add(parent, kind, name));
        if child.is_none() {
            self.prune(parent);
        }
        child
    }

    fn add(&mut self, parent: Id<Node<T>>, kind: Kind, text: &[u8]) -> Option<Id<Node<T>>> {
        let name = self.names.store(&[text])?;
        let node = Node { parent: Some(parent), name, kind, ..Node::default() };
        let Some(id) = self.nodes.insert(self.hash(parent.number(), text), node) else {
            self.names.release(name);
            return None;
        };
        let mut siblings = *self.children(parent, kind);
        siblings.push(&mut self.nodes, id);
        *self.children(parent, kind) = siblings;
        if text == b"+" {
            self.nodes[parent].any = Some(id);
        }
        Some(id)
    }

    fn children(&mut self, parent: Id<Node<T>>, kind: Kind) -> &mut List<Node<T>> {
        let parent = &mut self.nodes[parent];
        if kind == Kind::Level { &mut parent.levels } else { &mut parent.shares }
    }

    /// Removes a node that nothing needs, and then each ancestor of which that holds.
    pub fn prune(&mut self, mut id: Id<Node<T>>) {
        while let Node { parent: Some(parent), pins: 0, levels, shares, kind, tenant, .. } =
            self.nodes[id]
            && levels.is_empty()
            && shares.is_empty()
            && tenant.is_vacant()
        {
            let mut siblings = *self.children(parent, kind);
            siblings.remove(&mut self.nodes, id);
            *self.children(parent, kind) = siblings;
            self.nodes[parent].any.take_if(|any| *any == id);
            self.names.release(self.nodes.remove(id).name);
            id = parent;
        }
    }

    /// Keeps a node in the tree, for something outside that refers to it.
    pub fn pin(&mut self, id: Id<Node<T>>) {
        self.nodes[id].pins += 1;
    }

    pub fn unpin(&mut self, id: Id<Node<T>>) {
        self.nodes[id].pins -= 1;
        self.prune(id);
    }
}

indexed!(Tree<B, T: Tenant>, Node<T> => nodes);
