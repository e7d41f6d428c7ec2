//! The daemon's answers to the hub's hooks.

use std::time::{Duration, Instant};

use rungmq::ReasonCode;
use rungmq::broker::{
    Access, Change, Ending, Error, Event, Hooks, Identity, Key, Link, Login, Verdict,
};

use super::accounts::Accounts;
use super::listeners::Origin;
use super::log::Chronicle;
use super::storage::Storage;

pub struct House {
    pub accounts: Accounts,
    pub storage: Option<Storage>,
    pub chronicle: Chronicle,
    /// That of each link, at its place.
    origins: Vec<Option<Origin>>,
    /// Whether a client has just subscribed to `$SYS`.
    pub wants_figures: bool,
    /// The last limit that refused something, and when.
    shortage: Option<(Error, Instant)>,
}

impl House {
    pub fn new(accounts: Accounts, storage: Option<Storage>) -> Self {
        Self {
            accounts,
            storage,
            chronicle: Chronicle::default(),
            origins: Vec::new(),
            wants_figures: false,
            shortage: None,
        }
    }

    pub fn set_origin(&mut self, link: Link, origin: Option<Origin>) {
        let place = link.place as usize;
        self.origins.resize(self.origins.len().max(place + 1), None);
        self.origins[place] = origin;
    }

    pub fn origin(&self, link: Link) -> Option<&Origin> {
        self.origins.get(link.place as usize)?.as_ref()
    }

    /// The limit on memory or clients that has refused something in the last minute, if one has.
    pub fn shortage(&self) -> Option<Error> {
        self.shortage
            .filter(|(_, at)| at.elapsed() < Duration::from_secs(60))
            .map(|(error, _)| error)
    }

    /// The mark that must be durable before what the last call made may leave, or 0.
    pub fn take_promise(&mut self) -> u64 {
        self.storage.as_mut().map_or(0, Storage::take_promise)
    }
}

impl Hooks for House {
    fn authenticate<'a>(&'a mut self, login: &Login<'a>) -> Verdict<'a> {
        match self.origins.get(login.link.place as usize) {
            Some(Some(origin)) => self.accounts.judge(login, origin),
            _ => Verdict::Refuse(ReasonCode::NOT_AUTHORIZED),
        }
    }

    fn authorize(&mut self, who: &Identity<'_>, access: Access<'_>) -> bool {
        self.accounts.authorize(who, access)
    }

    fn authorizes_all(&self) -> bool {
        self.accounts.authorizes_all()
    }

    fn reveals_denials(&self) -> bool {
        self.accounts.reveals_denials()
    }

    fn notice(&mut self, event: &Event<'_>) {
        match *event {
            Event::Closed { link, was_connected: false, .. } => self.accounts.cancel(link),
            Event::Subscribed { filter, .. } => {
                self.wants_figures |= filter.unshared().as_bytes().starts_with(b"$SYS");
            }
            _ => {}
        }
        if let Event::Refused { error, .. } | Event::Closed { ending: Ending::Refused(error), .. } =
            *event
            && matches!(
                error,
                Error::MessagesFull
                    | Error::RetainedFull
                    | Error::SubscriptionsFull
                    | Error::TooManyClients
                    | Error::TooManySessions
            )
        {
            self.shortage = Some((error, Instant::now()));
        }
        self.chronicle.tell(event);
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
