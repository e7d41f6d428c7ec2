//! Reads the messages on a thread of its own, so that a slow pipe never holds up the connection.
//!
//! The thread stops reading while its few parts wait to be taken, and a large payload stays in a
//! file. That bounds the memory, whatever the input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use rungmq::link::posix::Waker;
use rungmq::protocol::wire::MAX_REMAINING_LENGTH;
use tempfile::{SpooledData, SpooledTempFile};

/// The size of one read, and of the largest payload that is kept in memory.
const BLOCK: usize = 64 << 10;
const LARGEST: u64 = MAX_REMAINING_LENGTH as u64;
const STANDARD_INPUT: &str = "standard input";

pub enum Source {
    Given(Vec<u8>),
    Whole { file: File, name: String },
    Lines,
}

impl Source {
    pub fn file(path: &Path) -> Result<Self> {
        let name = format!("{path:?}");
        let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
        ensure!(!file.metadata()?.is_dir(), "{name} is a folder; give -f a file");
        Ok(Self::Whole { file, name })
    }

    pub fn standard_input() -> Result<Self> {
        let file = io::stdin().as_fd().try_clone_to_owned()?.into();
        Ok(Self::Whole { file, name: STANDARD_INPUT.to_owned() })
    }
}

/// The next stretch of the input.
pub enum Part {
    /// Several messages, with a newline between each and the next.
    Lines(Vec<u8>),
    Bytes(Vec<u8>),
    Stored(Stored),
    /// A message that no packet can hold.
    TooLarge,
    /// The last part.
    End(Result<()>),
}

/// A payload that is streamed from a file.
pub struct Stored {
    pub file: File,
    pub start: u64,
    pub len: u32,
}

pub struct Input(Receiver<Part>);

impl Input {
    /// Starts to read, and uses `waker` whenever a part is ready.
    pub fn read(source: Source, waker: Waker) -> io::Result<Self> {
        let (sender, receiver) = mpsc::sync_channel(4);
        let send = move |part| {
            // The receiver goes only when the command is about to exit.
            let _ = sender.send(part);
            waker.wake();
        };
        thread::Builder::new().spawn(move || {
            let result = match source {
                Source::Given(bytes) => {
                    send(Part::Bytes(bytes));
                    Ok(())
                }
                Source::Whole { file, name } => {
                    whole(file).map(&send).with_context(|| format!("cannot read {name}"))
                }
                Source::Lines => lines(&send).context(format!("cannot read {STANDARD_INPUT}")),
            };
            send(Part::End(result));
        })?;
        Ok(Self(receiver))
    }

    /// The next part, if it is ready.
    pub fn take(&self) -> Option<Part> {
        self.0.try_recv().ok()
    }
}

fn whole(mut file: File) -> Result<Part> {
    // A pipe has no size, and the small files of /proc and /sys state a wrong one.
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() <= BLOCK as u64 {
        return spool(&mut BufReader::with_capacity(BLOCK, file), None);
    }
    let start = file.stream_position()?;
    Ok(match metadata.len().saturating_sub(start) {
        len @ ..=LARGEST => Part::Stored(Stored { file, start, len: len as u32 }),
        _ => Part::TooLarge,
    })
}

fn lines(send: impl Fn(Part)) -> Result<()> {
    let mut reader = BufReader::with_capacity(BLOCK, io::stdin());
    loop {
        let block = reader.fill_buf()?;
        if block.is_empty() {
            return Ok(());
        }
        if let Some(end) = block.iter().rposition(|&byte| byte == b'\n') {
            send(Part::Lines(block[..end].to_vec()));
            reader.consume(end + 1);
        } else {
            let part = spool(&mut reader, Some(b'\n'))?;
            if matches!(part, Part::TooLarge) {
                reader.skip_until(b'\n')?;
            }
            send(part);
        }
    }
}

/// Reads one message, up to `delimiter` or the end. One that is too large is left partly read.
fn spool(reader: &mut impl BufRead, delimiter: Option<u8>) -> Result<Part> {
    let (mut spool, mut len) = (SpooledTempFile::new(BLOCK), 0);
    loop {
        let block = reader.fill_buf()?;
        let end = delimiter.and_then(|delimiter| block.iter().position(|&byte| byte == delimiter));
        let count = end.unwrap_or(block.len());
        len += count as u64;
        if len > LARGEST {
            return Ok(Part::TooLarge);
        }
        spool.write_all(&block[..count]).with_context(|| {
            format!("a large message needs room in {:?}; set TMPDIR", env::temp_dir())
        })?;
        let is_last = end.is_some() || block.is_empty();
        reader.consume(count + usize::from(end.is_some()));
        if is_last {
            return Ok(match spool.into_inner() {
                SpooledData::InMemory(bytes) => Part::Bytes(bytes.into_inner()),
                SpooledData::OnDisk(file) => {
                    Part::Stored(Stored { file, start: 0, len: len as u32 })
                }
            });
        }
    }
}
