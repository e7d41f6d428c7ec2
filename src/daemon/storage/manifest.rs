//! The file that says which other files make up the store, and how long each is.
//!
//! It is replaced whole whenever that list changes. While a segment is open, two tips follow the list
//! and say how much of the segment is durable. They are written in place, and only one of them between
//! two syncs, so a power cut spares the other.

use std::fmt;
use std::io;

use rungmq::engine::frame::{self, HEAD, Place};

use super::damage::Fault;
use super::disk::{Access, Disk, File};
use super::record::Field;

pub const NAME: &str = "manifest";
pub const DRAFT: &str = "manifest.new";
pub const VERSION: u32 = 1;
pub const MAGIC: &[u8] = b"rungmq";
/// Each tip has a block of its own.
const BLOCK: usize = 4096;

/// A file of records. A snapshot takes the place of the segments up to its own number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Snapshot(u64),
    Segment(u64),
}

impl Part {
    pub fn named(name: &str) -> Option<Self> {
        let number = name.split_once('.')?.0.parse().ok()?;
        [Self::Snapshot(number), Self::Segment(number)]
            .into_iter()
            .find(|it| it.to_string() == name)
    }

    pub fn all_in(disk: &dyn Disk) -> io::Result<Vec<Self>> {
        Ok(disk.names()?.iter().filter_map(|name| Self::named(name)).collect())
    }

    pub fn number(self) -> u64 {
        let (Self::Snapshot(number) | Self::Segment(number)) = self;
        number
    }

    /// The place of one of its frames. Places sort in the order in which they were written.
    pub fn at(self, offset: u64) -> Place {
        Place { file: self.number() << 1 | u64::from(matches!(self, Self::Snapshot(_))), offset }
    }

    pub fn of(Place { file, .. }: Place) -> Self {
        if file & 1 == 1 { Self::Snapshot(file >> 1) } else { Self::Segment(file >> 1) }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Snapshot(number) => write!(f, "{number:010}.snapshot"),
            Self::Segment(number) => write!(f, "{number:010}.log"),
        }
    }
}

/// A frame of a few fields.
pub fn small_frame(place: Place, fill: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = vec![0; HEAD];
    fill(&mut bytes);
    frame::seal(&mut bytes, place).expect("a few fields fit a frame");
    bytes
}

#[derive(Clone, Default)]
pub struct Manifest {
    /// The number of the snapshot, or 0 if there is none, and its size.
    pub snapshot: u64,
    pub snapshot_size: u64,
    /// The size of each closed segment after it.
    pub closed: Vec<u64>,
    /// How much of the segment after those is known to be durable. A clean stop leaves none open.
    pub open: Option<u64>,
}

impl Manifest {
    pub fn last_closed(&self) -> u64 {
        self.snapshot + self.closed.len() as u64
    }

    pub fn open_part(&self) -> Part {
        Part::Segment(self.last_closed() + 1)
    }

    /// Each file in order, and its size.
    pub fn parts(&self) -> impl Iterator<Item = (Part, u64)> {
        let snapshot = (Part::Snapshot(self.snapshot), self.snapshot_size);
        let sizes = self.closed.iter().copied().chain(self.open);
        let segments = (self.snapshot + 1..).map(Part::Segment).zip(sizes);
        (self.snapshot > 0).then_some(snapshot).into_iter().chain(segments)
    }

    pub fn size(&self) -> u64 {
        self.parts().map(|(_, size)| size).sum()
    }

    /// That of a folder, or none if the folder has never held a store.
    pub fn read(disk: &dyn Disk) -> Result<Option<Self>, Fault> {
        let is_ours = |name: &String| {
            [NAME, super::reserve::NAME].contains(&name.as_str()) || Part::named(name).is_some()
        };
        if !disk.names()?.iter().any(is_ours) {
            return Ok(None);
        }
        let bytes = disk.open(NAME, Access::Read).and_then(|file| {
            let mut bytes = vec![0; file.size()?.min(64 << 20) as usize];
            file.read(&mut bytes, 0).map(|()| bytes)
        });
        let bytes = bytes.map_err(|error| Fault::reading(disk, NAME, error))?;
        let what = if bytes.is_empty() { "it is empty" } else { "it fails its checksum" };
        let damage = || Fault::damage(disk, NAME, what);
        let body = frame::open(&bytes, Place::default()).and_then(|it| it.strip_prefix(MAGIC));
        let mut body = body.ok_or_else(damage)?;
        match u32::take(&mut body).ok_or_else(damage)? {
            VERSION => Self::decode(body, &bytes).map(Some).ok_or_else(damage),
            version => Err(Fault::Other(io::Error::other(format!(
                "{} has format {version}, and this release reads format {VERSION}; run a newer release",
                disk.path().join(NAME).display()
            )))),
        }
    }

    fn decode(mut body: &[u8], file: &[u8]) -> Option<Self> {
        let (body, list_size) = (&mut body, frame::size(file)? as usize);
        let (snapshot, snapshot_size) = (u64::take(body)?, u64::take(body)?);
        let closed = (0..u64::take(body)?).map(|_| u64::take(body)).collect::<Option<_>>()?;
        let mut manifest = Self { snapshot, snapshot_size, closed, open: None };
        if !bool::take(body)? {
            return (file.len() == list_size).then_some(manifest);
        }
        let places = tip_places(manifest.open_part(), list_size);
        let tip = |at: Place| u64::take(&mut frame::open(file.get(at.offset as usize..)?, at)?);
        manifest.open = Some(places.into_iter().filter_map(tip).max()?);
        (file.len() == places[1].offset as usize + BLOCK).then_some(manifest)
    }

    /// Puts it in place of the folder's. If that fails for a passing reason, the old one stands.
    pub fn install(&self, disk: &dyn Disk) -> io::Result<Tips> {
        let mut bytes = small_frame(Place::default(), |out| {
            out.extend(MAGIC);
            let list =
                [VERSION.into(), self.snapshot, self.snapshot_size, self.closed.len() as u64];
            list.iter().chain(&self.closed).for_each(|number| number.put(out));
            self.open.is_some().put(out);
        });
        let places = tip_places(self.open_part(), bytes.len());
        if let Some(durable) = self.open {
            for place in places {
                bytes.resize(place.offset as usize, 0);
                bytes.extend(small_frame(place, |out| durable.put(out)));
            }
            bytes.resize(bytes.len().next_multiple_of(BLOCK), 0);
        }
        let file = disk.open(DRAFT, Access::Replace)?;
        file.write(&bytes, 0)?;
        file.sync()?;
        // The files that it names must be there before it is.
        disk.sync()?;
        disk.rename(DRAFT, NAME)?;
        disk.sync()?;
        Ok(Tips { file, places, is_synced: true })
    }
}

fn tip_places(open: Part, list_size: usize) -> [Place; 2] {
    [0, BLOCK].map(|more| open.at((list_size.next_multiple_of(BLOCK) + more) as u64))
}

/// The tips of the manifest that is in place.
pub struct Tips {
    file: Box<dyn File>,
    /// The first is the one to write.
    places: [Place; 2],
    is_synced: bool,
}

impl Tips {
    /// Notes a size that is already durable. The note outlives the process at once, and a power cut
    /// after the next `sync`.
    pub fn note(&mut self, durable: u64) -> io::Result<()> {
        self.is_synced = false;
        let place = self.places[0];
        self.file.write(&small_frame(place, |out| durable.put(out)), place.offset)
    }

    pub fn sync(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.is_synced, true) {
            self.file.sync()?;
            self.places.reverse();
        }
        Ok(())
    }
}
