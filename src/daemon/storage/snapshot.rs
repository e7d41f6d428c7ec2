//! Writes a model as the fewest records that come to the same.

use std::io;
use std::sync::atomic::AtomicBool;

use rungmq::broker::Key;
use rungmq::engine::frame::{self, HEAD};

use super::clock::Reading;
use super::damage::Fault;
use super::disk::{Access, Disk, File};
use super::manifest::Part;
use super::model::{Delivery, Model, Session, Step, Subscription};
use super::reader::{check, each_message, opening};
use super::record::{Field, Record};
use super::reserve::{Reserve, Spend};

pub const DRAFT: &str = "snapshot.new";
const FRAME_SIZE: usize = 64 << 10;
/// It is synced in pieces, so that the log's own syncs never wait behind much of it.
const MOST_UNSYNCED: u64 = 8 << 20;

struct Draft<'a> {
    file: Box<dyn File>,
    part: Part,
    frame: Vec<u8>,
    size: u64,
    reserve: Option<&'a Reserve>,
    stop: &'a AtomicBool,
}

/// Writes a settled model as a snapshot, and returns its size. No manifest names it yet.
pub fn write(
    disk: &dyn Disk,
    model: &Model,
    number: u64,
    reserve: Option<&Reserve>,
    stop: &AtomicBool,
) -> Result<u64, Fault> {
    let (file, part) =
        (reserve.spend(|| disk.open(DRAFT, Access::Replace))?, Part::Snapshot(number));
    let written =
        Draft { file, part, frame: opening(part, 0), size: 0, reserve, stop }.fill(disk, model);
    if written.is_err() {
        // Its room is wanted now. If this fails, the next start removes it.
        let _ = disk.remove(DRAFT);
    }
    let size = written?;
    reserve.spend(|| disk.rename(DRAFT, &part.to_string()))?;
    Ok(size)
}

impl Draft<'_> {
    fn fill(mut self, disk: &dyn Disk, model: &Model) -> Result<u64, Fault> {
        self.flush()?;
        let Reading { time, wall } = model.clock;
        self.put(Record::Clock { time, wall })?;
        for (key, session) in model.sessions.iter() {
            self.session(key, session)?;
        }
        each_message(disk, model, |message, it, record| {
            self.make_room()?;
            self.frame.extend_from_slice(record);
            if it.is_retained {
                Record::Retained { message }.put(&mut self.frame);
            }
            Ok::<_, Fault>(())
        })?;
        for step in model.timeline() {
            match step {
                Step::Delivery(key, it) => self.delivery(key, it)?,
                Step::Retained(message) => self.put(Record::Retained { message })?,
                Step::Replay { session, filter, it, passed } => {
                    self.subscription(session, filter, it)?;
                    for (replay, &message) in it.replay.into_iter().cycle().zip(passed) {
                        self.put(Record::Passed { replay, message })?;
                    }
                }
            }
        }
        for (session, it) in model.sessions.iter().filter(|(_, it)| it.last_id != 0) {
            self.put(Record::Counted { session, id: it.last_id })?;
        }
        self.flush()?;
        self.file.sync()?;
        Ok(self.size)
    }

    fn session(&mut self, session: Key, it: &Session) -> io::Result<()> {
        let Session { ref client_id, ref user, expiry, will, is_orphan, .. } = *it;
        self.put(Record::Joined { session, client_id, user, expiry, will })?;
        if let Some(time) = it.left_at {
            self.put(Record::Left { session, expiry, time, is_orphan })?;
        }
        for (filter, it) in it.subscriptions.iter().filter(|(_, it)| it.replay.is_none()) {
            self.subscription(session, filter, it)?;
        }
        it.received.iter().try_for_each(|&id| self.put(Record::Received { session, id }))
    }

    fn subscription(&mut self, session: Key, filter: &[u8], it: &Subscription) -> io::Result<()> {
        let Subscription { options, identifier, replay, .. } = *it;
        self.put(Record::Subscribed { session, filter, options, identifier, replay })
    }

    /// Its records share a frame, so that salvage keeps all of them or none.
    fn delivery(&mut self, delivery: Key, it: &Delivery) -> io::Result<()> {
        let Delivery { session, message, qos, retain, id, .. } = *it;
        self.put(Record::Queued { delivery, session, message: message.unwrap_or(0), qos, retain })?;
        for &identifier in &it.identifiers {
            Record::Tagged { delivery, identifier }.put(&mut self.frame);
        }
        if id != 0 {
            Record::Sent { delivery, id }.put(&mut self.frame);
        }
        if message.is_none() {
            Record::Released { delivery }.put(&mut self.frame);
        }
        Ok(())
    }

    fn put(&mut self, record: Record<'_>) -> io::Result<()> {
        self.make_room().map(|()| record.put(&mut self.frame))
    }

    fn make_room(&mut self) -> io::Result<()> {
        if self.frame.len() < FRAME_SIZE { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> io::Result<()> {
        check(self.stop)?;
        let at = self.size;
        frame::seal(&mut self.frame, self.part.at(at)).ok_or(io::ErrorKind::InvalidInput)?;
        self.reserve.spend(|| self.file.write(&self.frame, at))?;
        self.size += self.frame.len() as u64;
        self.frame.truncate(HEAD);
        if at / MOST_UNSYNCED == self.size / MOST_UNSYNCED { Ok(()) } else { self.file.sync() }
    }
}
