//! Reads the files back, and tells a torn last batch from damage.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rungmq::broker::Key;
use rungmq::engine::frame::{self, HEAD};

use super::damage::Fault;
use super::disk::{Access, Disk, File};
use super::manifest::{self, MAGIC, Manifest, Part, small_frame};
use super::model::{Message, Model};
use super::record::Field;

const READ_AHEAD: u64 = 128 << 10;

/// The first frame of each file. That of a segment has the size of the one before it, so that even
/// without a manifest no gap goes unseen.
pub fn opening(part: Part, size_before: u64) -> Vec<u8> {
    small_frame(part.at(0), |out| {
        out.extend(MAGIC);
        size_before.put(out);
    })
}

/// One snapshot or segment.
pub struct Reader<'d> {
    disk: &'d dyn Disk,
    part: Part,
    file: Box<dyn File>,
    pub size: u64,
    /// Where the frames that have been folded end.
    pub end: u64,
    buffer: Vec<u8>,
    buffered_from: u64,
}

impl<'d> Reader<'d> {
    pub fn open(disk: &'d dyn Disk, part: Part) -> Result<Self, Fault> {
        let name = part.to_string();
        let file = disk.open(&name, Access::Read).map_err(|it| Fault::reading(disk, &name, it))?;
        Ok(Self {
            disk,
            part,
            size: file.size()?,
            file,
            end: 0,
            buffer: Vec::new(),
            buffered_from: 0,
        })
    }

    fn damage(&self, what: String) -> Fault {
        Fault::damage(self.disk, &self.part.to_string(), what)
    }

    fn bad_frame(&self, at: u64) -> Fault {
        self.damage(format!("the batch at byte {at} fails its checksum"))
    }

    /// So many bytes, or none if the file ends first.
    fn bytes(&mut self, at: u64, len: u64) -> Result<&[u8], Fault> {
        if at + len > self.size {
            return Ok(&[]);
        }
        if at < self.buffered_from || at + len > self.buffered_from + self.buffer.len() as u64 {
            self.buffer.resize((len + READ_AHEAD).min(self.size - at) as usize, 0);
            self.buffered_from = at;
            let read = self.file.read(&mut self.buffer, at);
            read.map_err(|error| Fault::reading(self.disk, &self.part.to_string(), error))?;
        }
        Ok(&self.buffer[(at - self.buffered_from) as usize..][..len as usize])
    }

    fn claimed_size(&mut self, at: u64) -> Result<u64, Fault> {
        Ok(frame::size(self.bytes(at, HEAD as u64)?).unwrap_or(0))
    }

    fn frame(&mut self, at: u64) -> Result<Option<&[u8]>, Fault> {
        let (size, place) = (self.claimed_size(at)?, self.part.at(at));
        Ok(frame::open(self.bytes(at, size)?, place))
    }

    /// Whether a good frame follows the one here, good or not.
    fn has_frame_after(&mut self, at: u64) -> Result<bool, Fault> {
        let next = at + self.claimed_size(at)?;
        Ok(self.frame(next)?.is_some())
    }

    /// What its opening says.
    pub fn size_before(&mut self) -> Result<Option<u64>, Fault> {
        Ok(self.frame(0)?.and_then(|body| u64::take(&mut body.strip_prefix(MAGIC)?)))
    }

    /// Folds frames up to the first that is not good.
    pub fn fold(&mut self, model: &mut Model, stop: &AtomicBool) -> Result<(), Fault> {
        while let place = self.part.at(self.end)
            && let Some(body) = self.frame(place.offset)?
        {
            check(stop)?;
            let size = (HEAD + body.len()) as u64;
            if place.offset > 0 && model.fold(body, place).is_none() {
                return Err(self.damage(format!("the batch at byte {} makes no sense", self.end)));
            }
            self.end += size;
        }
        Ok(())
    }

    /// Passes over a bad frame, if a good one follows it.
    pub fn skip(&mut self) -> Result<bool, Fault> {
        let goes_on = self.has_frame_after(self.end)?;
        self.end += if goes_on { self.claimed_size(self.end)? } else { 0 };
        Ok(goes_on)
    }

    /// Folds it, and makes sure of its first `known` bytes.
    fn fold_known(
        &mut self,
        model: &mut Model,
        known: u64,
        stop: &AtomicBool,
    ) -> Result<(), Fault> {
        if self.size < known {
            return Err(self.wrong_size(known));
        }
        self.fold(model, stop)?;
        if self.end < known { Err(self.bad_frame(self.end)) } else { Ok(()) }
    }

    fn wrong_size(&self, known: u64) -> Fault {
        self.damage(format!("it has {} bytes, where {known} were written", self.size))
    }

    /// The size of what follows the good frames, without the zeros that were written ahead.
    fn torn_size(&mut self) -> Result<u64, Fault> {
        let mut last = self.end;
        for at in (self.end..self.size).step_by(READ_AHEAD as usize) {
            let bytes = self.bytes(at, READ_AHEAD.min(self.size - at))?;
            last = bytes.iter().rposition(|&byte| byte != 0).map_or(last, |it| at + it as u64 + 1);
        }
        Ok(last - self.end)
    }
}

/// Fails once the broker is stopping.
pub fn check(stop: &AtomicBool) -> io::Result<()> {
    if stop.load(Relaxed) { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
}

fn settle(disk: &dyn Disk, manifest: &Manifest, model: &mut Model) -> Result<(), Fault> {
    let (missing, Some((last, _))) = (model.settle(), manifest.parts().last()) else {
        return Ok(());
    };
    let what = format!("it names {missing} messages that no file holds");
    if missing == 0 { Ok(()) } else { Err(Fault::damage(disk, &last.to_string(), what)) }
}

/// All that a manifest vouches for, while the writer may be adding more.
pub fn read_listed(
    disk: &dyn Disk,
    manifest: &Manifest,
    stop: &AtomicBool,
) -> Result<Model, Fault> {
    let mut model = Model::default();
    for (part, known) in manifest.parts() {
        let mut reader = Reader::open(disk, part)?;
        reader.size = reader.size.min(known);
        reader.fold_known(&mut model, known, stop)?;
    }
    settle(disk, manifest, &mut model).map(|()| model)
}

/// A folder as it was found.
#[derive(Default)]
pub struct Found {
    /// It has the true size of any open segment. A new folder has none.
    pub manifest: Option<Manifest>,
    pub model: Model,
    /// The bytes of a last batch that was never finished, and so never acknowledged.
    pub torn: u64,
}

/// Reads a folder that nobody is writing, and changes nothing.
pub fn read_folder(disk: &dyn Disk) -> Result<Found, Fault> {
    let Some(mut manifest) = Manifest::read(disk)? else { return Ok(Found::default()) };
    let (mut model, mut torn, mut open) = (Model::default(), 0, None);
    for (part, known) in manifest.parts() {
        let mut reader = Reader::open(disk, part)?;
        reader.fold_known(&mut model, known, &AtomicBool::new(false))?;
        if part == manifest.open_part() {
            // Each batch is synced before the next is written, so only the last can be torn.
            if reader.has_frame_after(reader.end)? {
                return Err(reader.bad_frame(reader.end));
            }
            (torn, open) = (reader.torn_size()?, Some(reader.end));
        } else if reader.size != known {
            return Err(reader.wrong_size(known));
        }
    }
    manifest.open = open;
    if let Some(part) = unlisted(disk, &manifest)? {
        return Err(Fault::damage(disk, manifest::NAME, format!("it is older than {part}")));
    }
    settle(disk, &manifest, &mut model)?;
    Ok(Found { manifest: Some(manifest), model, torn })
}

/// A later segment with records. A crash leaves none, since it is listed before it gets any.
pub fn unlisted(disk: &dyn Disk, manifest: &Manifest) -> Result<Option<Part>, Fault> {
    let last = Part::Segment(manifest.last_closed() + u64::from(manifest.open.is_some()));
    for part in Part::all_in(disk)?.into_iter().filter(|&part| part > last) {
        if Reader::open(disk, part)?.has_frame_after(0)? {
            return Ok(Some(part));
        }
    }
    Ok(None)
}

/// Gives the record of each of a model's messages, in one pass over the frames that hold any.
pub fn each_message<E: From<Fault>>(
    disk: &dyn Disk,
    model: &Model,
    mut take: impl FnMut(Key, &Message, &[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let mut all: Vec<_> = model.messages.iter().collect();
    all.sort_by_cached_key(|(_, it)| (it.frame, it.start));
    for of_file in all.chunk_by(|one, next| one.1.frame.file == next.1.frame.file) {
        let mut reader = Reader::open(disk, Part::of(of_file[0].1.frame))?;
        for of_frame in of_file.chunk_by(|one, next| one.1.frame == next.1.frame) {
            let at = of_frame[0].1.frame.offset;
            let Some(body) = reader.frame(at)? else { return Err(reader.bad_frame(at).into()) };
            for &(key, it) in of_frame {
                take(key, it, &body[it.start as usize..][..it.size as usize])?;
            }
        }
    }
    Ok(())
}
