//! Gives a message to all who should have it, or to none.
//!
//! It finds the receivers, judges each, reserves the memory, and only then changes anything.

use super::delivering::{count_dropped, enqueue, record_message};
use super::post::{Post, Refusal, Source};
use super::receivers::{admit, find_receivers};
use crate::engine::store::{Backend, Blobs, Id, Table};
use crate::protocol::{QoS, Text, TopicName};
use crate::role::broker::state::messages::{Purpose, Stored, is_figure};
use crate::role::broker::state::queues::{Cargo, Delivery};
use crate::role::broker::state::sessions::Session;
use crate::role::broker::state::{Receiver, State};
use crate::role::broker::{Access, Change, Error, Event, Hooks};
use crate::tuning::{hot, hot_shared};

/// Routes a message, and returns a receiver that its publisher should wait for.
#[apply(hot_shared)]
pub fn route<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    post: &Post<'_>,
) -> Result<Option<Id<Session>>, Refusal> {
    let topic = post.content(&state.messages).0;
    if !may_publish(state, hooks, post.author, topic) {
        return Err(Error::NotAuthorized.into());
    }
    let is_known = !state.is_restricted && state.last_route.is(post.manner(), topic);
    let found = if is_known { Ok(()) } else { find_receivers(state, hooks, post) };
    state.effort += state.receivers.len() as u32;
    let result = match found {
        Err(error) if post.can_be_refused() => Err(refusal_for_memory(state, error)),
        _ => {
            found.unwrap_or_else(|error| count_dropped(state, error));
            admit_and_commit(state, hooks, post)
        }
    };
    if result.is_err() {
        state.last_route.forget();
        while let Some(receiver) = state.receivers.pop() {
            state.queues.untag(receiver.tags);
        }
    }
    result
}

#[apply(hot)]
fn may_publish<B: Backend>(
    state: &State<B>,
    hooks: &mut dyn Hooks,
    author: Id<Session>,
    topic: TopicName<'_>,
) -> bool {
    let is_reserved = || {
        let first = topic.as_bytes().split(|&byte| byte == b'/').next();
        matches!(first, Some(b"$SYS" | b"$share"))
    };
    author == state.sessions.host
        || !(topic.as_bytes().starts_with(b"$") && is_reserved())
            && (!state.is_restricted
                || hooks.authorize(&state.owner(author), Access::Publish(topic)))
}

fn refusal_for_memory<B: Backend>(state: &State<B>, error: Error) -> Refusal {
    let sessions = state.receivers.iter().map(|receiver| receiver.session);
    let length = |session: &Id<Session>| state.sessions[*session].queue.tally.count;
    Refusal { error, full: sessions.max_by_key(length).filter(|session| length(session) > 0) }
}

#[apply(hot)]
fn admit_and_commit<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    post: &Post<'_>,
) -> Result<Option<Id<Session>>, Refusal> {
    let needs = admit(state, hooks, post)?;
    let is_recorded = needs.is_durable || post.retain && state.has_storage();
    let is_kept = post.retain && !post.content(&state.messages).1.is_empty();
    if (needs.is_durable || is_recorded && is_kept) && post.can_be_refused() && !hooks.can_record()
    {
        return Err(Error::StorageFull.into());
    }
    // If only the copies at QoS 1 and 2 fit, the others go without.
    let all_fit = state.queues.reserve(needs.copies).is_some();
    let must_fit = post.can_be_refused() && (needs.promised > 0 || is_kept);
    if !all_fit && must_fit && state.queues.reserve(needs.promised).is_none() {
        return Err(refusal_for_memory(state, Error::MessagesFull));
    }
    let message = if needs.copies > 0 || is_kept { store(state, post, is_kept) } else { None };
    if message.is_none() && must_fit {
        return Err(refusal_for_memory(state, Error::MessagesFull));
    }
    if post.retain
        && let Err(error) = retain(state, hooks, post, message, is_kept)
    {
        if post.can_be_refused() {
            message.inspect(|&message| state.messages.release(message));
            return Err(error.into());
        }
        report(state, hooks, post, error.into());
        // Its publisher cannot know, so the old value must not stand [MQTT-3.3.1-5].
        retain(state, hooks, post, None, false).ok();
    }
    if needs.dropped > 0 {
        state.counters.dropped += u64::from(needs.dropped);
        state.last_refusal = Some(Error::SessionFull);
    }
    commit(state, hooks, message, all_fit);
    if is_recorded && post.can_be_refused() {
        hooks.record(&Change::Promised);
    }
    Ok(needs.slow)
}

/// The message, which the caller then holds.
#[apply(hot)]
fn store<B: Backend>(state: &mut State<B>, post: &Post<'_>, is_kept: bool) -> Option<Id<Stored>> {
    let draft = match post.source {
        Source::Published(draft) => draft,
        Source::Will(message) => {
            state.messages.hold(message);
            return Some(message);
        }
    };
    let (author, purpose) = match is_kept {
        true => (state.names.get(state.sessions[post.author].client_id), Purpose::Retained),
        false => (&[][..], Purpose::Delivery),
    };
    let message = state.messages.store(draft, author, purpose, &state.limits)?;
    if let Some(seconds) = draft.expiry {
        start_expiry(state, message, u64::from(seconds) * 1000);
    }
    Some(message)
}

/// Has a message expire after this many milliseconds.
pub fn start_expiry<B: Backend>(state: &mut State<B>, message: Id<Stored>, span: u64) {
    state.messages.expire_at(message, state.time.now.saturating_add(span));
    state.time.wake_by(state.time.next_search);
}

/// Sets or clears the retained message of a post's topic.
fn retain<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    post: &Post<'_>,
    message: Option<Id<Stored>>,
    is_kept: bool,
) -> Result<(), Error> {
    // The program makes its `$SYS` figures anew after a restart.
    let topic = post.content(&state.messages).0;
    let is_recorded = state.has_storage() && !is_figure(topic.as_bytes());
    if !is_kept {
        if let Some(node) = state.retained.find(topic) {
            if is_recorded {
                hooks.record(&Change::Cleared { topic });
            }
            state.retained.clear(&mut state.messages, node);
        }
        return Ok(());
    }
    if is_recorded && !hooks.can_record() {
        return Err(Error::StorageFull);
    }
    let message = message.ok_or(Error::RetainedFull)?;
    state.retained.set(&mut state.messages, message, &state.limits)?;
    if is_recorded {
        record_message(state, hooks, message);
        hooks.record(&Change::Retained { message: message.number() });
    }
    Ok(())
}

#[apply(hot)]
fn commit<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    message: Option<Id<Stored>>,
    all_fit: bool,
) {
    for place in 0..state.receivers.len() {
        let Some(&receiver) = state.receivers.get(place) else { break };
        let Receiver { session, tags, member, qos, retain, is_skipped } = receiver;
        let fits = all_fit || qos != QoS::AtMostOnce && state.queues.reserve(1).is_some();
        let Some(message) = message.filter(|_| !is_skipped && fits) else {
            state.queues.untag(tags);
            if !is_skipped {
                count_dropped(state, Error::MessagesFull);
            }
            continue;
        };
        let share = member.map(|member| {
            state.subscriptions.end_turn(member);
            state.subscriptions[member].place
        });
        let cargo = Cargo::Message(message);
        let delivery = Delivery { session, cargo, tags, share, qos, retain, ..Delivery::default() };
        if enqueue(state, hooks, delivery, None).is_none() {
            count_dropped(state, Error::MessagesFull);
        }
    }
    if let Some(message) = message {
        state.messages.release(message);
    }
}

/// Counts a message that was refused, and tells the program.
#[cold]
pub fn report<B: Backend>(
    state: &mut State<B>,
    hooks: &mut dyn Hooks,
    post: &Post<'_>,
    refusal: Refusal,
) {
    count_refusal(state, refusal.error);
    let topic = Text::trusted(post.content(&state.messages).0.as_bytes());
    let (who, full) = (state.owner(post.author), refusal.full.map(|it| state.owner(it).client_id));
    hooks.notice(&Event::Refused { who, topic, error: refusal.error, full });
}

pub fn count_refusal<B: Backend>(state: &mut State<B>, error: Error) {
    let counters = &mut state.counters;
    *if error == Error::NotAuthorized { &mut counters.denied } else { &mut counters.refused } += 1;
    state.last_refusal = Some(error);
}
