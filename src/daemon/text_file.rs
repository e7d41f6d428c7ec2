//! Reads a file that a person has written, however their editor saved it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

/// The text, without any byte-order mark. Each error starts with the file's name.
pub fn read(path: &Path, most_megabytes: u64) -> Result<String> {
    let (name, most) = (path.display(), most_megabytes << 20);
    let metadata = path.metadata().with_context(|| name.to_string())?;
    // Opening a pipe or a device could wait for ever.
    ensure!(metadata.is_file(), "{name}: it is not a file");
    let check = |size: u64| {
        ensure!(size <= most, "{name}: it is over {most_megabytes} MB");
        Ok(())
    };
    check(metadata.len())?;
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(most + 1).read_to_end(&mut bytes));
    // It may have grown meanwhile.
    check(read.with_context(|| name.to_string())? as u64)?;
    ensure!(!bytes.contains(&0), "{name}: it is UTF-16, or not text; save it as UTF-8");
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let line = line_at(error.as_bytes(), error.utf8_error().valid_up_to());
        anyhow!("{name}:{line}: it is not UTF-8; save it as UTF-8")
    })?;
    text.drain(..text.len() - text.trim_start_matches('\u{FEFF}').len());
    Ok(text)
}

/// The number of the line that holds a byte.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
