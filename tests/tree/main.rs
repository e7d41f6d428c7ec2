//! Checks on the source tree itself.

use std::fs;
use std::path::{Path, PathBuf};

mod conformance;
mod excerpts;
mod layers;
mod source;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The files in a folder and below it, in order, without any that were built or installed. Paths are
/// relative to the root.
fn files_under(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut files = vec![];
    for entry in fs::read_dir(root().join(&folder)).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name(), folder.as_ref().join(entry.file_name()));
        if !entry.file_type().unwrap().is_dir() {
            files.push(path);
        } else if name != "target" && name != "node_modules" {
            files.extend(files_under(path));
        }
    }
    files.sort();
    files
}

fn read(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(root().join(path)).unwrap()).into()
}
