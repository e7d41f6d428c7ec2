//! Who should get a message, and who has room for it.

use super::delivering;
use super::post::{Post, Refusal, Source};
use crate::engine::store::{Backend, Count, Id, Table};
use crate::protocol::QoS;
use crate::role::broker::state::queues::{Cargo, Delivery};
use crate::role::broker::state::sessions::{Presence, Session, Sessions};
use crate::role::broker::state::subscriptions::{Match, Place, Subscription, Subscriptions};
use crate::role::broker::state::{Receiver, State, owner};
use crate::role::broker::{Access, Error, Hooks, Limits};
use crate::tuning::hot;

/// Lists one receiver for each session, at the highest QoS of its subscriptions [MQTT-3.3.4-2], and
/// one for each share. It fails if the list is not whole.
#[apply(hot)]
pub fn find_receivers<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    post: &Post<'_>,
) -> Result<(), Error> {
    let State { subscriptions, sessions, connections, names, queues, receivers, limits, .. } =
        state;
    let (topic, is_restricted) = (post.content(&state.messages).0, state.is_restricted);
    let mut may_receive = |sessions: &Sessions<B>, session| {
        !is_restricted
            || session == sessions.host
            || hooks
                .authorize(&owner(sessions, connections, names, session), Access::Receive(topic))
    };
    // A share's turn moves on, each copy owns its tags, and a hook may change its mind.
    let (mut is_whole, mut can_repeat) = (true, !is_restricted);
    receivers.clear();
    subscriptions.visit_matches(topic, |found| {
        let (id, member) = match found {
            Match::Own(id) => (id, None),
            Match::Shared(share) => {
                can_repeat = false;
                match choose_member(subscriptions, sessions, limits, share, &mut may_receive) {
                    Some(id) => (id, Some(id)),
                    None => return,
                }
            }
        };
        let Subscription { session, options, identifier, .. } = subscriptions[id];
        let (qos, retain) = (options.qos.min(post.qos), post.retain && options.retain_as_published);
        can_repeat &= identifier == 0;
        if options.no_local && session == post.author {
            return;
        }
        let earlier = receivers.get_mut(sessions[session].mark as usize);
        if let Some(earlier) = earlier.filter(|it| it.session == session)
            && earlier.member.or(member).is_none()
        {
            (earlier.qos, earlier.retain) = (earlier.qos.max(qos), earlier.retain || retain);
            is_whole &= queues.tag_live(&mut earlier.tags, identifier).is_some();
            return;
        }
        if member.is_none() {
            if sessions[session].presence == Presence::Ended || !may_receive(sessions, session) {
                return;
            }
            sessions[session].mark = receivers.len() as Count;
        }
        let mut tags = None;
        // One that lacks its tag is listed too, since its queue may be what a publisher can wait for.
        is_whole &= receivers.reserve(1).is_some() && {
            let is_skipped = queues.tag_live(&mut tags, identifier).is_none();
            receivers.push(Receiver { session, tags, member, qos, retain, is_skipped });
            !is_skipped
        };
    });
    match is_whole && can_repeat {
        true => state.last_route.set(post.manner(), topic),
        false => state.last_route.forget(),
    }
    if is_whole { Ok(()) } else { Err(Error::MessagesFull) }
}

/// The first member in turn that is connected and keeps up, or else the one that is best off.
pub fn choose_member<B: Backend>(
    subscriptions: &Subscriptions<B>,
    sessions: &Sessions<B>,
    limits: &Limits,
    share: Id<Place>,
    may_receive: &mut dyn FnMut(&Sessions<B>, Id<Session>) -> bool,
) -> Option<Id<Subscription>> {
    let mut best = None;
    for member in subscriptions.members(share) {
        let id = subscriptions[member].session;
        let session = &sessions[id];
        if session.presence == Presence::Ended || !may_receive(sessions, id) {
            continue;
        }
        if session.is_present() && !session.is_crowded(limits) {
            return Some(member);
        }
        let rank = (session.is_full(limits), !session.is_present(), session.queue.tally.count);
        if best.is_none_or(|(best, _)| rank < best) {
            best = Some((rank, member));
        }
    }
    best.map(|(_, member)| member)
}

/// What the receivers need.
#[derive(Default)]
pub struct Needs {
    pub copies: usize,
    /// Those at QoS 1 or 2.
    pub promised: usize,
    /// Those that are lost for want of room.
    pub dropped: u32,
    pub slow: Option<Id<Session>>,
    pub is_durable: bool,
}

/// Marks the receivers that are to be passed over.
#[apply(hot)]
pub fn admit<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    post: &Post<'_>,
) -> Result<Needs, Refusal> {
    let (mut needs, is_tight) = (Needs::default(), state.is_tight());
    for place in 0..state.receivers.len() {
        let Some(&Receiver { session: id, qos, .. }) = state.receivers.get(place) else { break };
        let (session, is_promised) = (&state.sessions[id], qos != QoS::AtMostOnce);
        needs.is_durable |= is_promised && session.is_durable();
        let is_wanted = is_promised || session.is_present();
        let mut has_room = is_wanted;
        if is_wanted && (is_tight || session.is_crowded(&state.limits)) {
            has_room = has_room_though_crowded(state, hooks, post, id, is_promised);
            if !has_room && is_promised && post.can_be_refused() {
                let is_full = state.sessions[id].is_full(&state.limits);
                let error = if is_full { Error::SessionFull } else { Error::MessagesFull };
                return Err(Refusal { error, full: Some(id) });
            }
            let session = &state.sessions[id];
            if is_promised
                && session.is_crowded(&state.limits)
                && session.is_moving(state.time.instant)
            {
                needs.slow = Some(id);
            }
            needs.dropped += u32::from(!has_room);
        }
        needs.copies += usize::from(has_room);
        needs.promised += usize::from(has_room && is_promised);
        if !has_room && let Some(receiver) = state.receivers.get_mut(place) {
            receiver.is_skipped = true;
            state.last_route.forget();
        }
    }
    Ok(needs)
}

#[cold]
fn has_room_though_crowded<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    post: &Post<'_>,
    id: Id<Session>,
    is_promised: bool,
) -> bool {
    let session = &state.sessions[id];
    // One that has just stopped still seems to move. A Will, though, has no second chance.
    let is_greedy = state.has_its_share(session) && !matches!(post.source, Source::Will(_));
    let is_shut_out = state.is_tight() && (is_greedy || !session.is_moving(state.time.instant));
    if !is_promised {
        return !is_shut_out && !session.is_crowded(&state.limits);
    }
    let mut lacks_room = is_shut_out || session.is_full(&state.limits);
    while lacks_room && state.settings.drops_oldest && !state.sessions[id].is_present() {
        let mut waiting = state.sessions[id].queue.waiting.iter(&state.queues.deliveries);
        let is_unsent = |delivery: &Id<Delivery>| {
            matches!(
                state.queues[*delivery],
                Delivery { cargo: Cargo::Message(_), has_begun: false, .. }
            )
        };
        let Some(oldest) = waiting.find(is_unsent) else { break };
        drop(waiting);
        delivering::discard(state, hooks, oldest, Error::SessionFull);
        lacks_room = state.sessions[id].is_full(&state.limits);
    }
    !lacks_room
}
