//! The one call that touches the medium: it chooses a job, and does one operation of it.

use super::format::{self, Batch, ENVELOPE, Header, Mark, PREFIX, Sweep};
use super::opening::{Finding, Opening};
use super::ring::{Ring, Sector, Spot};
use super::writer::{Need, TRIES};
use super::{Medium, MediumError, Serial, Spool, SpoolFault, WhenFull};
use crate::Wait;
use crate::engine::Instant;
use crate::protocol::wire::memory_len;

/// How long a medium is left alone when it is busy, and after it has failed.
const BUSY: Wait = Wait(1);
const RETRY_MS: u32 = 250;
/// The longest wait, which keeps the times that are compared within one wrap of the clock.
const LONGEST_MS: u32 = 3_600_000;
/// The failures that `open` bears: enough to wipe three worn sectors, and to start behind them.
const OPEN_TRIES: u32 = 8 * TRIES as u32;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    #[default]
    New,
    /// Erasing every sector, from one that has failed this often.
    Wiping {
        index: u32,
        failures: u8,
    },
    Scanning,
    /// Writing the first header, in a sector that may be known to be erased.
    Formatting {
        is_erased: bool,
    },
    /// Finding the tail.
    Seeking,
    Open,
    Refused,
}

#[derive(Clone, Copy)]
enum Job {
    Wipe(u32),
    Scan,
    Scout(Sector),
    Read(Sweep),
    Erase(Sector),
    /// These two are programmed, and then synced.
    Header(Sector),
    Frame(Batch, Spot),
}

#[derive(Default)]
pub struct Service {
    pub phase: Phase,
    pub fault: SpoolFault,
    pub errors: u32,
    opening: Opening,
    /// The job that has been begun, and what it writes of the queue.
    job: Option<Job>,
    mark: Mark,
    is_syncing: bool,
    failed_at: Option<Instant>,
    wants_wipe: bool,
    /// Reads and writes take turns when both wait.
    has_just_written: bool,
    /// Whether the fault is of a write, which no read puts right.
    has_failed_write: bool,
}

impl Service {
    /// The bytes of records that are being written, if the stage must stay as it is.
    pub fn in_flight(&self) -> Option<usize> {
        match self.job? {
            Job::Frame(batch, _) => Some(batch.bytes),
            _ => None,
        }
    }
}

impl Spool<'_> {
    /// Does at most one read, program, erase or sync, which takes as long as the medium does. Give it
    /// the same medium each time.
    ///
    /// It returns how long it can be left alone, unless the spool gets another call.
    pub fn service(&mut self, medium: &mut dyn Medium, now_ms: u32) -> Wait {
        let now = Instant(now_ms);
        if let Some(failed_at) = self.service.failed_at {
            match RETRY_MS.saturating_sub(now.since(failed_at)) {
                0 => self.service.failed_at = None,
                left => return Wait(left),
            }
        }
        let job = match self.service.job.map_or_else(|| self.choose(medium, now), Ok) {
            Ok(job) => job,
            Err(wait) => return Wait(wait.0.min(LONGEST_MS)),
        };
        self.service.job = Some(job);
        match self.operate(job, medium).unwrap_or(Err(MediumError::Failed)) {
            Err(MediumError::Busy) => return BUSY,
            Err(MediumError::Failed) => {
                self.fail(job, now);
                return Wait(RETRY_MS);
            }
            Ok(())
                if matches!(job, Job::Header(_) | Job::Frame(..)) && !self.service.is_syncing =>
            {
                self.service.is_syncing = true;
            }
            Ok(()) => {
                (self.service.job, self.service.is_syncing) = (None, false);
                if !(self.service.has_failed_write && matches!(job, Job::Read(_) | Job::Scout(_))) {
                    (self.service.fault, self.service.has_failed_write) = (SpoolFault::None, false);
                }
                self.finish(job, now);
                self.seek();
            }
        }
        Wait(0)
    }

    /// Calls [`service`](Self::service) until the spool is open, for a program that may wait as it
    /// starts. It gives up after 24 failures of the medium, and `service` then goes on.
    pub fn open(&mut self, medium: &mut dyn Medium, now_ms: u32) -> Result<(), SpoolFault> {
        let last_try = self.service.errors.wrapping_add(OPEN_TRIES);
        while !self.is_open() {
            self.service.failed_at = None;
            self.service(medium, now_ms);
            if self.service.phase == Phase::Refused || self.service.errors == last_try {
                return Err(self.service.fault);
            }
        }
        Ok(())
    }

    /// Has `service` erase the whole medium, whatever it holds, and open an empty spool. Every record
    /// is lost. If power fails before the spool is open again, some may not be. A sector that is worn
    /// out keeps its bytes, which are not read as records again while its header is whole.
    pub fn wipe(&mut self) {
        (self.service.phase, self.service.wants_wipe) = (Phase::New, true);
        self.release(self.next_serial());
    }

    /// The next job, or how long there will be none.
    fn choose(&mut self, medium: &dyn Medium, now: Instant) -> Result<Job, Wait> {
        match self.service.phase {
            Phase::New => self.begin(medium),
            Phase::Wiping { index, .. } => return Ok(Job::Wipe(index)),
            Phase::Scanning => return Ok(Job::Scan),
            Phase::Formatting { is_erased } => {
                let sector = self.writer.next_sector(&self.log);
                return Ok(if is_erased { self.header(sector) } else { Job::Erase(sector) });
            }
            Phase::Seeking | Phase::Open => return self.choose_when_open(now),
            Phase::Refused => return Err(Wait(LONGEST_MS)),
        }
        Err(Wait(0))
    }

    fn begin(&mut self, medium: &dyn Medium) {
        let Some(ring) = Ring::new(medium.geometry(), self.frame_bytes()) else {
            return self.refuse(SpoolFault::BadGeometry);
        };
        self.log.ring = ring;
        self.reader.forget();
        self.service.fault = SpoolFault::None;
        self.service.phase = match core::mem::take(&mut self.service.wants_wipe) {
            true => Phase::Wiping { index: 0, failures: 0 },
            false => Phase::Scanning,
        };
    }

    fn wipe_after(&mut self, index: u32) {
        self.service.phase = if index + 1 < self.log.ring.geometry.sectors {
            Phase::Wiping { index: index + 1, failures: 0 }
        } else {
            self.service.opening = Opening::after_wipe();
            Phase::Scanning
        };
    }

    fn refuse(&mut self, fault: SpoolFault) {
        (self.service.phase, self.service.fault) = (Phase::Refused, fault);
    }

    fn choose_when_open(&mut self, now: Instant) -> Result<Job, Wait> {
        let mut wait = self.writer.judge(now);
        self.log.free(self.writer.released, self.writer.stage.first);
        if let Some(sector) = self.log.unscouted() {
            return Ok(Job::Scout(sector));
        }
        self.service.phase = Phase::Open;
        let read = self.reader.plan(&self.log, self.writer.stage.first).map(Job::Read);
        self.seek();
        if let Some(read) = read.filter(|_| core::mem::take(&mut self.service.has_just_written)) {
            return Ok(read);
        }
        match self.writer.need(&mut self.log) {
            Some(Need::Frame(batch, spot)) => return self.frame(batch, spot).ok_or(Wait(0)),
            Some(Need::Sector(sector)) => return Ok(Job::Erase(sector)),
            Some(Need::Room) if self.make_room() => wait = 0,
            Some(Need::Room) => wait = wait.max(1),
            None => {}
        }
        read.ok_or(Wait(wait))
    }

    /// Drops the oldest sector if that is allowed, and says whether it is worth trying again.
    fn make_room(&mut self) -> bool {
        let has_records = self.writer.has_records_due(&self.log);
        if self.when_full == WhenFull::Refuse || !has_records {
            self.writer.lacks_room = has_records;
            return self.writer.stop_skipping();
        }
        let (end, is_wanted) = (self.writer.stage.first, self.reader.is_wanted.get());
        let boundary = self.log.boundary.unwrap_or(end).min(end);
        self.dropped =
            self.dropped.wrapping_add(boundary.saturating_sub(self.writer.released) as u32);
        self.release(Serial(boundary));
        self.reader.is_wanted.set(is_wanted);
        true
    }

    fn frame(&mut self, batch: Batch, spot: Spot) -> Option<Job> {
        self.service.mark = self.writer.mark();
        let frame = self.writer.stage.buffer.get_mut(..PREFIX + batch.bytes)?;
        format::seal(frame, self.service.mark, self.log.ring.place(spot))?;
        Some(Job::Frame(batch, spot))
    }

    fn header(&mut self, sector: Sector) -> Job {
        self.service.mark = self.writer.mark();
        Job::Header(sector)
    }

    fn header_of(&self, sector: Sector) -> Header {
        let Ring { geometry, frame_bytes, .. } = self.log.ring;
        Header { lap: sector.lap, mark: self.service.mark, geometry, frame_bytes }
    }

    fn operate(&mut self, job: Job, medium: &mut dyn Medium) -> Option<Result<(), MediumError>> {
        let ring = self.log.ring;
        let (address, len) = match job {
            _ if self.service.is_syncing => return Some(medium.sync()),
            Job::Wipe(index) | Job::Erase(Sector { index, .. }) => {
                return Some(medium.erase(ring.base(index)));
            }
            Job::Header(sector) => {
                let (header, address) = (self.header_of(sector), ring.base(sector.index));
                let bytes = self.reader.lend(memory_len(ring.start))?;
                header.write(bytes, address)?;
                return Some(medium.program(address, bytes));
            }
            Job::Frame(batch, spot) => {
                // The padding is whatever follows in the stage.
                let len = memory_len(ring.padded(PREFIX + batch.bytes));
                return Some(
                    medium.program(ring.address(spot), self.writer.stage.buffer.get(..len)?),
                );
            }
            Job::Scan => self.service.opening.wanted(&ring),
            Job::Scout(sector) => (ring.base(sector.index), memory_len(ring.padded(ENVELOPE))),
            Job::Read(sweep) => (ring.address(sweep.spot()), sweep.len(&ring)),
        };
        Some(medium.read(address, self.reader.lend(len)?))
    }

    fn finish(&mut self, job: Job, now: Instant) -> Option<()> {
        let ring = self.log.ring;
        // A wipe may have been asked for while the medium was busy.
        (self.service.phase != Phase::New).then_some(())?;
        match job {
            Job::Wipe(index) => self.wipe_after(index),
            Job::Scan => {
                let bytes = self.reader.lend(self.service.opening.wanted(&ring).1)?;
                match self.service.opening.take(bytes, &ring) {
                    Ok(finding) => self.start(finding?),
                    Err(fault) => self.refuse(fault),
                }
            }
            Job::Scout(sector) => {
                let header = Header::read(self.reader.lend(ENVELOPE)?, ring.base(sector.index));
                self.log.scouted(sector, header.and_then(Result::ok));
                // What a cut has left of an erase is no damage.
                if let (Phase::Seeking, Some(end)) = (self.service.phase, self.log.doubtful_end()) {
                    self.reader.counted = end;
                }
            }
            Job::Read(sweep) => self.reader.take(sweep, &ring, self.writer.stage.first)?,
            Job::Erase(sector) => self.service.job = Some(self.header(sector)),
            Job::Header(sector) => {
                self.writer.wrote(self.service.mark, now);
                self.log.head = ring.first_frame(sector);
                self.log.scouted(sector, Some(self.header_of(sector)));
                self.log.free(self.writer.released, self.writer.stage.first);
                self.service.phase = Phase::Open;
            }
            Job::Frame(batch, spot) => {
                self.writer.wrote(self.service.mark, now);
                self.reader.follow(&self.writer.stage, batch, (spot, self.log.head));
                self.writer.stage.remove(batch);
                self.service.has_just_written = true;
            }
        }
        Some(())
    }

    fn start(&mut self, finding: Finding) {
        let (ring, next) = (self.log.ring, self.writer.stage.end);
        let (head, mark) = match finding {
            Finding::Log(head, mark) => {
                self.service.phase = Phase::Seeking;
                (head, mark)
            }
            Finding::Blank { first, is_erased } => {
                self.service.phase = Phase::Formatting { is_erased };
                let sector = ring.before(first);
                (Spot { sector, offset: ring.geometry.sector_bytes }, Mark { next, released: next })
            }
        };
        self.log.resume(head);
        self.writer.resume(mark);
        self.reader.unread = mark.released;
    }

    /// Gives up a job. What it was to write is still in the stage, and goes to another place.
    #[cold]
    fn fail(&mut self, job: Job, now: Instant) {
        let service = &mut self.service;
        (service.job, service.is_syncing, service.failed_at) = (None, false, Some(now));
        (service.fault, service.errors) =
            (SpoolFault::MediumFailed, service.errors.wrapping_add(1));
        if matches!(job, Job::Erase(_) | Job::Header(_) | Job::Frame(..)) {
            (service.has_just_written, service.has_failed_write) = (true, true);
        }
        match &mut service.phase {
            Phase::Formatting { is_erased } => *is_erased = false,
            Phase::Wiping { failures, .. } if *failures + 1 < TRIES => *failures += 1,
            &mut Phase::Wiping { index, .. } => self.wipe_after(index),
            _ => {}
        }
        if matches!(job, Job::Erase(_) | Job::Header(_)) {
            self.writer.sector_failed();
        }
    }
}
