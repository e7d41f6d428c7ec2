//! `rungmq sessions`, and the socket through which it reaches a running broker.
//!
//! The socket is an abstract one, named after the first listener, so it leaves no file behind. Only
//! root and the broker's own user get an answer. A request is a Client Identifier to end, or nothing
//! for the list; the answer starts with `+` or `-`.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::net::sockopt::socket_peercred;
use rustix::process::geteuid;

use crate::daemon::config::{Config, Which};
use crate::daemon::control::{Control, Question};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    which: Which,
    /// End this client's session, with every message that waits for it
    #[arg(long, value_name = "CLIENT_ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    end: Option<String>,
}

fn name(config: &Config) -> &str {
    config.listener.first().map_or("", |listener| &listener.address)
}

fn address(config: &Config) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name(format!("rungmq/{}", name(config)))
}

pub fn serve(config: &Config, control: Control) -> io::Result<()> {
    let listener = UnixListener::bind_addr(&address(config)?)?;
    thread::Builder::new().name("operator".into()).spawn(move || {
        for stream in listener.incoming() {
            if stream.and_then(|stream| answer(stream, &control)).is_err() {
                thread::sleep(Duration::from_millis(100));
            }
        }
    })?;
    Ok(())
}

fn answer(mut stream: UnixStream, control: &Control) -> io::Result<()> {
    let user = socket_peercred(&stream)?.uid;
    if !user.is_root() && user != geteuid() {
        return stream.write_all(b"-only root and the broker's own user may do that");
    }
    stream.set_read_timeout(Some(Duration::from_secs(5)))?;
    stream.set_write_timeout(Some(Duration::from_secs(5)))?;
    let request = io::read_to_string((&stream).take(u16::MAX.into()))?;
    match control.ask(if request.is_empty() {
        Question::Sessions
    } else {
        Question::EndSession(request)
    }) {
        Ok(text) => write!(stream, "+{text}"),
        Err(text) => write!(stream, "-{text}"),
    }
}

pub fn run(flags: &Flags) -> Result<ExitCode> {
    let config = flags.which.config()?;
    let mut stream = UnixStream::connect_addr(&address(&config)?).with_context(|| {
        format!(
            "no running broker was started with {}; give the same --listen or --config",
            name(&config)
        )
    })?;
    // A broker that refuses has stopped reading, and has said why.
    let _ = stream.write_all(flags.end.as_deref().unwrap_or_default().as_bytes());
    let _ = stream.shutdown(Shutdown::Write);
    let mut answer = Vec::new();
    let read = stream.read_to_end(&mut answer);
    match answer.split_first() {
        Some((b'+', text)) => read.and_then(|_| io::stdout().write_all(text))?,
        Some((_, text)) => bail!("{}", String::from_utf8_lossy(text).trim_end()),
        None => bail!("the broker did not answer"),
    }
    Ok(ExitCode::SUCCESS)
}
