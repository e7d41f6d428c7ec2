//! Makes a sound store of what can be read in a damaged one, and keeps the old files aside.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use super::damage::Fault;
use super::disk::Disk;
use super::journal::sweep;
use super::manifest::{self, Manifest, Part};
use super::model::Model;
use super::reader::{Reader, unlisted};
use super::snapshot;

pub const ASIDE: &str = "damaged-";

/// Whether the files of a salvage are still there. That is the flag that something may be lost.
pub fn has_left_files(disk: &dyn Disk) -> io::Result<bool> {
    Ok(disk.names()?.iter().any(|name| name.starts_with(ASIDE)))
}

/// Returns the folder that has the old files. A crash on the way leaves the store as damaged as it was.
pub fn salvage(disk: &dyn Disk) -> Result<PathBuf, Fault> {
    let (mut names, parts) = (disk.names()?, Part::all_in(disk)?);
    let mut model = read_what_is_left(disk, &parts)?;
    model.settle();

    let aside = (1..).map(|count| format!("{ASIDE}{count}")).find(|name| !names.contains(name));
    let aside = aside.unwrap_or_default();
    names.retain(|name| name == manifest::NAME || Part::named(name).is_some());
    disk.set_aside(&names, &aside)?;

    let snapshot = parts.iter().map(|part| part.number()).max().unwrap_or(0) + 1;
    let snapshot_size = snapshot::write(disk, &model, snapshot, None, &AtomicBool::new(false))?;
    let manifest = Manifest { snapshot, snapshot_size, ..Manifest::default() };
    manifest.install(disk)?;
    sweep(disk, &manifest)?;
    Ok(disk.path().join(aside))
}

fn unless_damaged<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(Fault::Damaged(_)) => Ok(None),
        result => result.map(Some),
    }
}

/// A key means one thing throughout a snapshot, so a gap there loses only what was in it. In the log
/// keys are used again, and after a gap a message could reach the wrong session. So that ends it.
fn read_what_is_left(disk: &dyn Disk, parts: &[Part]) -> Result<Model, Fault> {
    let (mut model, go_on) = (Model::default(), AtomicBool::new(false));
    let (snapshots, segments): (Vec<Part>, Vec<Part>) =
        parts.iter().partition(|part| matches!(part, Part::Snapshot(_)));
    let before_the_log = segments.iter().min().map_or(0, |first| first.number().saturating_sub(1));
    let base = match unless_damaged(Manifest::read(disk))?.flatten() {
        Some(it) if unless_damaged(unlisted(disk, &it))? == Some(None) => it.snapshot,
        _ => snapshots.iter().max().map_or(before_the_log, |last| last.number()),
    };
    if let Some(mut reader) = unless_damaged(Reader::open(disk, Part::Snapshot(base)))? {
        while unless_damaged(reader.fold(&mut model, &go_on))?.is_some()
            && unless_damaged(reader.skip())? == Some(true)
        {}
    }
    let mut size_before = None;
    for part in (base + 1..).map(Part::Segment) {
        let Some(mut reader) = unless_damaged(Reader::open(disk, part))? else { break };
        if size_before.is_some() && size_before != unless_damaged(reader.size_before())?.flatten() {
            break;
        }
        unless_damaged(reader.fold(&mut model, &go_on))?;
        size_before = Some(reader.end);
    }
    Ok(model)
}
