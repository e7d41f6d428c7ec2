//! A broker's hooks: anyone is let in, storage gets every change, and the model hears of refusals.

use rungmq::ReasonCode;
use rungmq::broker::{Change, Ending, Error, Event, Hooks, Key, Link, Login, Verdict};

use super::storage::Storage;
use crate::census::Kind;
use crate::net::SharedNet;

pub struct House {
    net: SharedNet,
    pub storage: Option<Storage>,
}

impl House {
    pub fn new(net: &SharedNet, storage: Option<Storage>) -> Self {
        Self { net: net.clone(), storage }
    }

    pub fn take_promise(&mut self) -> u64 {
        self.storage.as_mut().map_or(0, Storage::take_promise)
    }

    pub fn set_origin(&mut self, _: Link, _: Option<()>) {}
}

/// Every packet is a good one, so only a want of room may refuse it.
fn count_refusal(error: Error) {
    match error {
        Error::SessionFull => Kind::FullSession.count(),
        Error::MessagesFull => Kind::FullBroker.count(),
        Error::StorageFull => Kind::FullDiskRefusal.count(),
        Error::RetainedFull | Error::TooManyClients | Error::ClientMemoryFull => {}
        _ => panic!("the broker refused a client with {error:?}"),
    }
}

impl Hooks for House {
    fn authenticate<'a>(&'a mut self, _: &Login<'a>) -> Verdict<'a> {
        Verdict::ANONYMOUS
    }

    fn authorizes_all(&self) -> bool {
        true
    }

    fn notice(&mut self, event: &Event<'_>) {
        trace!("broker: {event:?}");
        match *event {
            Event::Refused { topic, error, .. } => {
                count_refusal(error);
                self.net.borrow_mut().model.refused(topic.as_str());
            }
            Event::Closed { ending: Ending::Refused(error), .. } => count_refusal(error),
            Event::Closed { ending: Ending::Malformed(error), .. } => panic!("{error}"),
            Event::Closed { ending: Ending::Dismissed(ReasonCode::SESSION_TAKEN_OVER), .. } => {
                Kind::Takeover.count();
            }
            _ => {}
        }
    }

    fn record(&mut self, change: &Change<'_>) {
        if let Some(storage) = &mut self.storage {
            storage.record(change);
        }
    }

    fn can_record(&self) -> bool {
        self.storage.as_ref().is_none_or(Storage::can_record)
    }

    fn has_passed(&self, replay: Key, message: Key) -> bool {
        self.storage.as_ref().is_some_and(|storage| storage.has_passed(replay, message))
    }
}
