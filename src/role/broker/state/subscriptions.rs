//! Who wants which topics, and finding them for one topic.

use core::fmt;

use super::queues::Delivery;
use super::retained::Cursor;
use super::sessions::Session;
use super::tree::{Kind, Node, Tenant, Tree, levels};
use crate::engine::store::{Backend, Carved, Id, Links, List, Map, indexed, linked};
use crate::engine::total;
use crate::protocol::wire::or_empty;
use crate::protocol::{SubscribeOptions, Text, TopicFilter, TopicName};
use crate::role::broker::{Error, Limits};
use crate::tuning::hot;

/// The kinds of list that a subscription is in.
const OF_PLACE: u8 = 0;
const OF_SESSION: u8 = 1;

/// The subscriptions of one session.
pub type Owned = List<Subscription, OF_SESSION>;
/// The end of a filter, or a shared subscription to it.
pub type Place = Node<Audience>;

#[derive(Clone, Copy, Default)]
pub struct Audience {
    /// Those to the filter that ends here, or the members of a share.
    here: List<Subscription, OF_PLACE>,
    /// Those to that filter and `/#`.
    below: List<Subscription, OF_PLACE>,
}

impl Tenant for Audience {
    fn is_vacant(&self) -> bool {
        self.here.is_empty() && self.below.is_empty()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Subscription {
    of_place: Links<Self>,
    of_session: Links<Self>,
    pub session: Id<Session>,
    pub place: Id<Place>,
    /// The Subscription Identifier, or 0.
    pub identifier: u32,
    /// Retained messages that are still to be sent: their place in the queue, and the search.
    pub replay: Option<(Id<Delivery>, Cursor)>,
    pub options: SubscribeOptions,
    is_below: bool,
}

linked!(Subscription, OF_PLACE => of_place);
linked!(Subscription, OF_SESSION => of_session);

/// One thing that matches a topic.
#[derive(Clone, Copy)]
pub enum Match {
    Own(Id<Subscription>),
    Shared(Id<Place>),
}

/// A level of a filter.
#[derive(Clone, Copy, PartialEq)]
pub enum Level<'a> {
    Named(&'a [u8]),
    /// `+`
    Any,
    /// `#`
    Rest,
    /// The filter has no more.
    End,
}

pub struct Subscriptions<B: Backend> {
    pub tree: Tree<B, Audience>,
    pub all: Map<B, Subscription>,
}

/// The levels of a filter before any `#`, and whether it has one.
fn shape(filter: &[u8]) -> (impl Iterator<Item = &[u8]> + Clone, bool) {
    (levels(filter).take_while(|level| *level != b"#"), filter.last() == Some(&b'#'))
}

fn share_kind(is_below: bool) -> Kind {
    if is_below { Kind::ShareBelow } else { Kind::Share }
}

impl Subscriptions<Carved<'_>> {
    pub const fn size(limits: &Limits) -> usize {
        total(&[
            Tree::<Carved<'_>, Audience>::size(limits.levels, limits.level_bytes),
            Map::<Carved<'_>, Subscription>::size(limits.subscriptions),
        ])
    }
}

impl<B: Backend> Subscriptions<B> {
    pub fn new(backend: &mut B, limits: &Limits) -> Option<Self> {
        let tree = Tree::new(backend, limits.levels, limits.level_bytes)?;
        Some(Self { tree, all: Map::new(backend, limits.subscriptions)? })
    }

    fn hash(&self, session: Id<Session>, place: Id<Place>) -> u32 {
        self.tree.hash(session.number(), &place.number().to_le_bytes())
    }

    fn at(&self, session: Id<Session>, place: Id<Place>, below: bool) -> Option<Id<Subscription>> {
        self.all.find(self.hash(session, place), |it| {
            it.session == session && it.place == place && it.is_below == below
        })
    }

    /// A session's subscription to this very filter.
    pub fn find(&self, session: Id<Session>, filter: TopicFilter<'_>) -> Option<Id<Subscription>> {
        let path = filter.unshared().as_bytes();
        let (levels, is_below) = shape(path);
        let end = self.tree.find(path, levels)?;
        match filter.share() {
            None => self.at(session, end, is_below),
            Some((name, _)) => self.at(
                session,
                self.tree.child(end, share_kind(is_below), name.as_bytes())?,
                false,
            ),
        }
    }

    /// Adds a subscription that [`find`](Self::find) does not, with default options.
    pub fn add(
        &mut self,
        (session, owned): (Id<Session>, &mut Owned),
        filter: TopicFilter<'_>,
    ) -> Result<Id<Subscription>, Error> {
        let path = filter.unshared().as_bytes();
        let (levels, mut is_below) = shape(path);
        let mut place = self.tree.make(path, levels, Error::SubscriptionsFull)?;
        if let Some((name, _)) = filter.share() {
            let share = self.tree.make_child(place, share_kind(is_below), name.as_bytes());
            (place, is_below) = (share.ok_or(Error::SubscriptionsFull)?, false);
        }
        let subscription = Subscription { session, place, is_below, ..Subscription::default() };
        let Some(id) = self.all.insert(self.hash(session, place), subscription) else {
            self.tree.prune(place);
            return Err(Error::SubscriptionsFull);
        };
        list_of(&mut self.tree, &subscription).push(&mut self.all, id);
        owned.push(&mut self.all, id);
        Ok(id)
    }

    /// Removes a subscription that has no replay.
    pub fn remove(&mut self, owned: &mut Owned, id: Id<Subscription>) {
        list_of(&mut self.tree, &self.all[id]).remove(&mut self.all, id);
        owned.remove(&mut self.all, id);
        self.tree.prune(self.all.remove(id).place);
    }

    /// The members of a share, from the one whose turn it is.
    pub fn members(&self, share: Id<Place>) -> impl Iterator<Item = Id<Subscription>> {
        self.tree[share].tenant.here.iter(&self.all)
    }

    /// Gives a member of a share the last turn.
    pub fn end_turn(&mut self, member: Id<Subscription>) {
        let members = list_of(&mut self.tree, &self.all[member]);
        members.remove(&mut self.all, member);
        members.push(&mut self.all, member);
    }

    /// The level of a subscription's filter that has `depth` others before it.
    pub fn level(&self, id: Id<Subscription>, depth: u16) -> Level<'_> {
        let Subscription { place, is_below, .. } = self.all[id];
        let path = core::iter::successors(Some(place), |&node| self.tree[node].parent);
        let after = path.clone().count().checked_sub(usize::from(depth) + 2);
        match after.and_then(|after| path.clone().nth(after)).map(|node| self.tree.name(node)) {
            Some(b"+") => Level::Any,
            Some(name) => Level::Named(name),
            None if is_below => Level::Rest,
            None => Level::End,
        }
    }

    /// The text of a subscription's filter, unless that is shared.
    pub fn filter(&self, id: Id<Subscription>) -> Option<impl fmt::Display> {
        let write = move |f: &mut fmt::Formatter<'_>| {
            for depth in 0.. {
                let slash = if depth == 0 { "" } else { "/" };
                match self.level(id, depth) {
                    Level::Named(name) => write!(f, "{slash}{}", Text::trusted(name))?,
                    Level::Any => write!(f, "{slash}+")?,
                    Level::Rest => return write!(f, "{slash}#"),
                    Level::End => break,
                }
            }
            Ok(())
        };
        (self.tree[self.all[id].place].kind == Kind::Level).then(|| fmt::from_fn(write))
    }

    /// Visits all that match a topic. It walks the tree without a stack: down the named child, and
    /// back up to each `+` that it passed.
    #[apply(hot)]
    pub fn visit_matches(&self, topic: TopicName<'_>, mut visit: impl FnMut(Match)) {
        let (topic, tree) = (topic.as_bytes(), &self.tree);
        let (mut id, mut rest, mut passed) = (tree.root_for(topic), Some(topic), 0_u16);
        loop {
            let node = &tree[id];
            let here = if rest.is_none() { node.tenant.here } else { List::default() };
            for list in [node.tenant.below, here] {
                list.iter(&self.all).for_each(|own| visit(Match::Own(own)));
            }
            for share in node.shares.iter(&tree.nodes) {
                if rest.is_none() || tree[share].kind == Kind::ShareBelow {
                    visit(Match::Shared(share));
                }
            }
            if let Some(path) = rest.filter(|_| !node.levels.is_empty()) {
                let (named, after) = tree.step(id, path);
                passed += u16::from(named.is_some() && node.any.is_some());
                if let Some(child) = named.or(node.any) {
                    (id, rest) = (child, after);
                    continue;
                }
            }
            if passed == 0 {
                return;
            }
            passed -= 1;
            let Some(next) = self.last_passed(id, topic, rest) else { return };
            (id, rest) = next;
        }
    }

    /// The nearest `+` beside a node or one of its ancestors, and what is left of the topic there.
    fn last_passed<'t>(
        &self,
        mut id: Id<Place>,
        topic: &'t [u8],
        mut rest: Option<&'t [u8]>,
    ) -> Option<(Id<Place>, Option<&'t [u8]>)> {
        loop {
            let parent = self.tree[id].parent?;
            if let Some(any) = self.tree[parent].any.filter(|any| *any != id) {
                return Some((any, rest));
            }
            let end = topic.len().wrapping_sub(rest.map_or(0, |rest| rest.len() + 1));
            let slash = or_empty(topic.get(..end)).iter().rposition(|&byte| byte == b'/');
            (id, rest) = (parent, topic.get(slash.map_or(0, |slash| slash + 1)..));
        }
    }
}

fn list_of<'t, B: Backend>(
    tree: &'t mut Tree<B, Audience>,
    subscription: &Subscription,
) -> &'t mut List<Subscription, OF_PLACE> {
    let audience = &mut tree[subscription.place].tenant;
    if subscription.is_below { &mut audience.below } else { &mut audience.here }
}

indexed!(Subscriptions<B>, Subscription => all);
