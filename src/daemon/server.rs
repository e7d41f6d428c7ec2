//! The routing thread's loop, and its dealings with the other threads.

use std::io::ErrorKind;
use std::sync::mpsc::{Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use mio::{Events, Poll, Token};
use rungmq::ReasonCode;
use rungmq::broker::Open;

use super::accounts::Files;
use super::bridges::{self, Bridge};
use super::control::{Answer, Order, Request};
use super::links::Links;
use super::listeners::{Arrival, Listeners};
use super::monitor::{Monitor, Sources};
use super::storage::Storage;

/// A link's token is its place. This one comes after any of those.
pub const BELL: Token = Token(usize::MAX - 1);
/// The most new links in one turn.
const ARRIVALS: usize = 256;

pub struct Server {
    pub poll: Poll,
    pub links: Links,
    pub listeners: Listeners,
    pub monitor: Monitor,
    pub arrivals: Receiver<Arrival>,
    /// Those of the bridges.
    pub own_arrivals: Receiver<Arrival>,
    pub orders: Receiver<Order>,
    /// Answers that wait for a mark to be durable.
    pub owed: Vec<(u64, Sender<Answer>, Answer)>,
    /// Once it has been told to stop, how long its bridges have to finish.
    pub stop_by: Option<Instant>,
}

impl Server {
    /// Serves until it is told to stop.
    pub fn run(mut self) -> Result<()> {
        let (mut events, started) = (Events::with_capacity(1024), Instant::now());
        let (mut now, mut has_news) = (started, true);
        loop {
            let timeout = if has_news { Duration::ZERO } else { self.timeout(now) };
            match self.poll.poll(&mut events, Some(timeout)) {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error.into()),
                _ => now = Instant::now(),
            }
            self.links.desk.hub.set_time(now.duration_since(started).as_millis() as u32);
            for event in &events {
                match event.token() {
                    BELL => has_news = true,
                    _ => self.links.note(event),
                }
            }
            if has_news {
                has_news = self.take_news()?;
                self.obey(now);
            }
            if self
                .stop_by
                .is_some_and(|at| at <= now || self.monitor.bridges.iter().all(Bridge::is_finished))
            {
                return self.stop();
            }
            self.turn(now);
        }
    }

    fn is_behind(&self) -> bool {
        self.links.desk.house.storage.as_ref().is_some_and(Storage::is_behind)
    }

    fn timeout(&self, now: Instant) -> Duration {
        if self.is_behind() && self.links.desk.hub.ready_count() == 0 {
            return Duration::from_millis(100);
        }
        let due = [self.monitor.next_round(), self.links.next_due(now), self.stop_by]
            .into_iter()
            .flatten();
        due.fold(self.links.desk.hub.wait().into(), |wait, due| wait.min(due - now))
    }

    fn turn(&mut self, now: Instant) {
        // While nothing is read, nobody's silence is judged.
        if !self.is_behind() {
            self.links.read_all(now);
            self.links.desk.hub.upkeep(&mut self.links.desk.house);
        }
        if std::mem::take(&mut self.links.desk.house.wants_figures) {
            self.monitor.hurry();
        }
        if self.monitor.next_round().is_some_and(|due| due <= now) {
            self.monitor
                .publish(Sources { links: &mut self.links, listeners: &self.listeners }, now);
        }
        // What the program's own work promised, it promised to nobody.
        self.links.desk.house.take_promise();
        self.links.serve_ready();
        if let Some(storage) = &mut self.links.desk.house.storage {
            storage.commit();
        }
    }

    /// Takes what the other threads have finished, and says whether more waits.
    fn take_news(&mut self) -> Result<bool> {
        if let Some(storage) = &mut self.links.desk.house.storage {
            let durable = storage.durable()?;
            self.links.release(durable);
        }
        while let Some((link, verdict)) = self.links.desk.house.accounts.next_verdict() {
            self.links.answer(link, verdict);
        }
        self.own_arrivals.try_iter().for_each(|arrival| self.links.open(arrival));
        if !self.monitor.watch_bridges() {
            return Ok(false);
        }
        let arrivals = self.arrivals.try_iter().take(ARRIVALS);
        Ok(arrivals.map(|arrival| self.links.open(arrival)).count() == ARRIVALS)
    }

    /// Carries out the orders that wait.
    fn obey(&mut self, now: Instant) {
        while let Ok(order) = self.orders.try_recv() {
            match order {
                Order::Stop => {
                    tracing::info!(event = "stopping");
                    self.stop_by
                        .get_or_insert(now + bridges::FINISHING_TIME + Duration::from_secs(1));
                    self.monitor.bridges.iter().for_each(Bridge::finish);
                }
                Order::Reload(files) => self.reload(*files),
                Order::Ask(Request { question, answer: asker }) => {
                    let sources = Sources { links: &mut self.links, listeners: &self.listeners };
                    let answer = self.monitor.answer(sources, &question, now);
                    self.owed.push((self.links.desk.house.take_promise(), asker, answer));
                }
            }
        }
        let durable = self.links.desk.durable;
        for (_, asker, answer) in self.owed.extract_if(.., |(mark, ..)| *mark <= durable) {
            // Whoever asked may have gone.
            let _ = asker.send(answer);
        }
    }

    fn reload(&mut self, files: Result<Files>) {
        let tell = |what: &str, result: Result<()>| match result {
            Ok(()) => tracing::info!(event = "reloaded", what),
            Err(error) => {
                tracing::error!(event = "reload_failed", what, reason = format!("{error:#}"))
            }
        };
        let (listeners, desk) = (self.listeners.clone(), &mut self.links.desk);
        // Checking a key takes milliseconds.
        let reloading =
            thread::Builder::new().spawn(move || tell("certificates", listeners.reload()));
        if let Err(error) = reloading {
            tell("certificates", Err(error.into()));
        }
        tell("accounts", desk.house.accounts.reload(files));
        let (house, mut open) = (&desk.house, Open);
        let host = desk.hub.host(&mut open);
        let strangers = host.sessions().filter_map(|session| {
            let link = session.link?;
            (!house.accounts.still_knows(&session.who, house.origin(link)?)).then_some(link)
        });
        for link in strangers.collect::<Vec<_>>() {
            let _ = desk.hub.host(&mut desk.house).disconnect(link, ReasonCode::NOT_AUTHORIZED);
        }
    }

    fn stop(mut self) -> Result<()> {
        let desk = &mut self.links.desk;
        desk.hub.shut_down(&mut desk.house);
        desk.house.storage.take().map(Storage::close).transpose()?;
        self.links.release(u64::MAX);
        self.links.serve_ready();
        tracing::info!(event = "stopped");
        Ok(())
    }
}
