//! A disk in memory that knows what has been synced. It remembers how it stood before each change,
//! so that power can be cut there afterwards.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use fastrand::Rng;

use crate::storage::disk::{Access, Disk, File, Space};

#[derive(Clone)]
enum Edit {
    Write(usize, Vec<u8>),
    Resize(usize),
}

impl Edit {
    fn end(&self) -> usize {
        match self {
            Self::Write(at, bytes) => at + bytes.len(),
            Self::Resize(size) => *size,
        }
    }

    fn apply(&self, file: &mut Vec<u8>) {
        match self {
            Self::Write(at, bytes) => {
                file.resize(file.len().max(self.end()), 0);
                file[*at..self.end()].copy_from_slice(bytes);
            }
            Self::Resize(size) => file.resize(*size, 0),
        }
    }
}

#[derive(Clone, Default)]
struct Inode {
    now: Vec<u8>,
    synced: Vec<u8>,
    unsynced: Vec<Edit>,
}

type Names = BTreeMap<String, usize>;

/// An entry goes, or comes, or both at once.
#[derive(Clone)]
struct Renaming(Option<String>, Option<(String, usize)>);

impl Renaming {
    fn apply(&self, names: &mut Names) {
        self.0.as_ref().map(|name| names.remove(name));
        names.extend(self.1.clone());
    }
}

#[derive(Clone, Default)]
pub struct State {
    inodes: Vec<Arc<Inode>>,
    names: Names,
    synced_names: Names,
    unsynced_names: Vec<Renaming>,
}

/// What a power cut does with the changes that were not synced.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    LosesAll,
    KeepsAll,
    /// Each write stops somewhere.
    Tears(u64),
    /// Any of them are kept, and any pieces of each write.
    Scatters(u64),
}

impl State {
    pub fn after(&self, cut: Cut) -> Simulated {
        let mut rng =
            Rng::with_seed(if let Cut::Tears(seed) | Cut::Scatters(seed) = cut { seed } else { 0 });
        let keeps = |rng: &mut Rng| match cut {
            Cut::LosesAll => false,
            Cut::KeepsAll | Cut::Tears(_) => true,
            Cut::Scatters(_) => rng.u8(..3) > 0,
        };
        let mut names = self.synced_names.clone();
        self.unsynced_names.iter().filter(|_| keeps(&mut rng)).for_each(|it| it.apply(&mut names));
        let mut inodes = vec![];
        for number in names.values_mut() {
            let mut file = self.inodes[*number].synced.clone();
            for edit in &self.inodes[*number].unsynced {
                match (edit, cut) {
                    (Edit::Write(at, bytes), Cut::Tears(_)) => {
                        // A full disk may have taken none of it.
                        let kept = rng.usize(..bytes.len().max(1));
                        Edit::Write(*at, bytes[..kept].into()).apply(&mut file);
                    }
                    (Edit::Write(at, bytes), Cut::Scatters(_)) => {
                        let pieces = (*at..).step_by(8).zip(bytes.chunks(8));
                        let pieces = pieces.filter(|_| keeps(&mut rng));
                        pieces
                            .for_each(|(at, piece)| Edit::Write(at, piece.into()).apply(&mut file));
                    }
                    _ if keeps(&mut rng) => edit.apply(&mut file),
                    _ => {}
                }
            }
            *number = inodes.len();
            inodes.push(Arc::new(Inode { now: file.clone(), synced: file, unsynced: vec![] }));
        }
        let disk = Simulated::default();
        disk.lock().state =
            Self { inodes, synced_names: names.clone(), names, unsynced_names: vec![] };
        disk
    }

    fn used(&self) -> usize {
        self.names.values().map(|&number| self.inodes[number].now.len()).sum()
    }

    fn rename(&mut self, renaming: Renaming) {
        renaming.apply(&mut self.names);
        self.unsynced_names.push(renaming);
    }
}

#[derive(Default)]
pub struct Machine {
    pub state: State,
    /// Each state, with what the witness said then.
    pub history: Vec<(State, usize)>,
    pub capacity: Option<usize>,
    pub most_used: usize,
    pub has_no_descriptors: bool,
    /// The planted fault: a segment's sync returns at once, and is done only before its next write.
    pub syncs_late: bool,
}

type Witness = Box<dyn Fn() -> usize + Send + Sync>;

#[derive(Clone, Default)]
pub struct Simulated(Arc<(Mutex<Machine>, OnceLock<Witness>)>);

impl Simulated {
    pub fn lock(&self) -> MutexGuard<'_, Machine> {
        self.0.0.lock().unwrap()
    }

    /// From now on it keeps a history.
    pub fn watch(&self, witness: impl Fn() -> usize + Send + Sync + 'static) {
        assert!(self.0.1.set(Box::new(witness)).is_ok());
    }

    pub fn used(&self) -> usize {
        self.lock().state.used()
    }

    fn change(&self) -> MutexGuard<'_, Machine> {
        let (said, mut machine) = (self.0.1.get().map(|witness| witness()), self.lock());
        let moment = said.map(|said| (machine.state.clone(), said));
        machine.history.extend(moment);
        machine
    }
}

impl Disk for Simulated {
    fn path(&self) -> &Path {
        Path::new("simulated")
    }

    fn names(&self) -> io::Result<Vec<String>> {
        Ok(self.lock().state.names.keys().cloned().collect())
    }

    fn space(&self) -> io::Result<Space> {
        let all = self.lock().capacity.unwrap_or(1 << 30);
        Ok(Space { all: all as u64, free: all.saturating_sub(self.used()) as u64 })
    }

    fn open(&self, name: &str, access: Access) -> io::Result<Box<dyn File>> {
        let mut machine = if access == Access::Read { self.lock() } else { self.change() };
        if machine.has_no_descriptors {
            return Err(ErrorKind::ResourceBusy.into());
        }
        let state = &mut machine.state;
        if access != Access::Read && !state.names.contains_key(name) {
            state.rename(Renaming(None, Some((name.into(), state.inodes.len()))));
            state.inodes.push(Arc::default());
        }
        let number = *state.names.get(name).ok_or(ErrorKind::NotFound)?;
        drop(machine);
        let file = Opened { disk: self.clone(), number, is_segment: name.ends_with(".log") };
        if access == Access::Replace && file.size()? > 0 {
            file.cut(0)?;
        }
        Ok(Box::new(file))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let state = &mut self.change().state;
        state.rename(Renaming(Some(from.into()), Some((to.into(), state.names[from]))));
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.change().state.rename(Renaming(Some(name.into()), None));
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let state = &mut self.change().state;
        (state.synced_names, state.unsynced_names) = (state.names.clone(), vec![]);
        Ok(())
    }

    /// It has no folders within it, and nothing reads what is set aside.
    fn set_aside(&self, _: &[String], _: &str) -> io::Result<()> {
        Ok(())
    }
}

struct Opened {
    disk: Simulated,
    number: usize,
    is_segment: bool,
}

impl Opened {
    fn edit(&self, mut edit: Edit) -> io::Result<()> {
        let machine = &mut *self.disk.change();
        if machine.syncs_late && self.is_segment {
            self.flush(machine);
        }
        let free = machine.capacity.unwrap_or(1 << 30).saturating_sub(machine.state.used());
        let inode = Arc::make_mut(&mut machine.state.inodes[self.number]);
        let (most, fits) = (inode.now.len() + free, edit.end() <= inode.now.len() + free);
        // As much is done as fits.
        match &mut edit {
            Edit::Write(at, bytes) => bytes.truncate(most.saturating_sub(*at)),
            Edit::Resize(size) => *size = most.min(*size),
        }
        edit.apply(&mut inode.now);
        inode.unsynced.push(edit);
        machine.most_used = machine.most_used.max(machine.state.used());
        if fits { Ok(()) } else { Err(ErrorKind::StorageFull.into()) }
    }

    fn flush(&self, machine: &mut Machine) {
        let inode = Arc::make_mut(&mut machine.state.inodes[self.number]);
        inode.unsynced.drain(..).for_each(|edit| edit.apply(&mut inode.synced));
    }
}

impl File for Opened {
    fn size(&self) -> io::Result<u64> {
        Ok(self.disk.lock().state.inodes[self.number].now.len() as u64)
    }

    fn read(&self, bytes: &mut [u8], at: u64) -> io::Result<()> {
        let file = &self.disk.lock().state.inodes[self.number].now;
        bytes.copy_from_slice(&file[at as usize..][..bytes.len()]);
        Ok(())
    }

    fn write(&self, bytes: &[u8], at: u64) -> io::Result<()> {
        self.edit(Edit::Write(at as usize, bytes.into()))
    }

    fn grow(&self, size: u64) -> io::Result<()> {
        self.edit(Edit::Resize(size as usize))
    }

    fn cut(&self, size: u64) -> io::Result<()> {
        self.edit(Edit::Resize(size as usize))
    }

    fn sync(&self) -> io::Result<()> {
        let machine = &mut *self.disk.change();
        if !(machine.syncs_late && self.is_segment) {
            self.flush(machine);
        }
        Ok(())
    }
}
