//! Prints messages as mosquitto_sub does, each one whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::os::fd::AsFd;

use anyhow::{Context, Error, Result};
use rungmq::{Message, QoS};
use tempfile::SpooledTempFile;

use crate::report::escaped;

const BUFFER: usize = 64 << 10;
/// A message that comes in chunks is gathered in memory up to this size, and then in a file.
const LARGEST_IN_MEMORY: usize = 4 << 20;

#[derive(Clone, Copy)]
pub struct Format {
    pub has_topic: bool,
    pub has_newline: bool,
}

pub type Writer = BufWriter<File>;

pub struct Output {
    writer: Writer,
    format: Format,
    /// A link can drop in the middle of a message, so none of it is printed before its end.
    partial: Option<SpooledTempFile>,
    /// A message that the broker wants acknowledged has not reached standard output yet.
    is_behind: bool,
    failure: Option<Error>,
}

impl Output {
    pub fn new(format: Format) -> io::Result<Self> {
        // Rust's own handle would flush at every newline.
        let file = io::stdout().as_fd().try_clone_to_owned()?.into();
        let writer = BufWriter::with_capacity(BUFFER, file);
        Ok(Self { writer, format, partial: None, is_behind: false, failure: None })
    }

    pub fn print(&mut self, message: &Message<'_>) {
        self.is_behind |= message.qos != QoS::AtMostOnce;
        self.attempt(|output| match message.payload {
            [] => output.write_empty(message),
            payload => output.write(message, |writer| writer.write_all(payload)),
        });
    }

    /// Prints what `line` writes, in place of a message's payload.
    pub fn print_line(
        &mut self,
        message: &Message<'_>,
        line: impl FnOnce(&mut Writer) -> io::Result<()>,
    ) {
        self.is_behind |= message.qos != QoS::AtMostOnce;
        self.attempt(|output| output.write(message, line));
    }

    /// Takes the next chunk, and prints its message if it is the last.
    pub fn gather(&mut self, chunk: &Message<'_>, offset: u32, is_last: bool) {
        self.is_behind |= chunk.qos != QoS::AtMostOnce;
        self.attempt(|output| {
            let earlier = output.partial.take().filter(|_| offset > 0);
            let mut spool = earlier.unwrap_or_else(|| SpooledTempFile::new(LARGEST_IN_MEMORY));
            spool.write_all(chunk.payload).with_context(|| {
                format!("a large message needs room in {:?}; set TMPDIR", std::env::temp_dir())
            })?;
            if !is_last {
                output.partial = Some(spool);
                return Ok(());
            }
            spool.rewind()?;
            output.write(chunk, |writer| io::copy(&mut spool, writer).map(drop))
        });
    }

    /// Writes out the buffer, and says whether all that has been received may be acknowledged.
    pub fn flush(&mut self) -> bool {
        self.attempt(|output| output.writer.flush().context(CANNOT_WRITE));
        self.is_behind &= self.has_failed();
        !self.is_behind
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Fails unless all was printed, or the reader has had enough, as `head` does.
    pub fn verdict(&mut self) -> Result<()> {
        let is_closed = |error: &Error| {
            error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe)
        };
        self.failure.take().filter(|error| !is_closed(error)).map_or(Ok(()), Err)
    }

    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) {
        if !self.has_failed() {
            self.failure = step(self).err();
        }
    }

    fn write_empty(&mut self, message: &Message<'_>) -> Result<()> {
        if !(self.format.has_topic && self.format.has_newline) {
            return Ok(());
        }
        self.write(message, |writer| writer.write_all(b"(null)"))
    }

    fn write(
        &mut self,
        message: &Message<'_>,
        payload: impl FnOnce(&mut Writer) -> io::Result<()>,
    ) -> Result<()> {
        let Self { writer, format, .. } = self;
        if format.has_topic {
            // A line break in a topic would pass for another message.
            write!(writer, "{} ", escaped(message.topic.as_str())).context(CANNOT_WRITE)?;
        }
        let end: &[u8] = if format.has_newline { b"\n" } else { b"" };
        payload(writer).and_then(|()| writer.write_all(end)).context(CANNOT_WRITE)
    }
}

const CANNOT_WRITE: &str = "cannot write to standard output";
