//! `rungmq pub`: `input` reads, `series` publishes, and `failures` says what went wrong.

mod failures;
mod input;
mod series;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use rungmq::protocol::PacketType;
use rungmq::{Event, Fault, Limits, Outcome, Publication, QoS};

use crate::connection;
use crate::interruption::{GRACE, Interruption};
use crate::properties::Lists;
use crate::report::say;
use crate::session::{self, Session};
use failures::Failures;
use input::{Input, Source};
use series::Series;

const LIMITS: Limits = Limits { queue_slots: 1024, queue_bytes: 1 << 20, ..session::LIMITS };

/// How long a slow broker may take to read the last of what was sent.
const FINISH_MS: u32 = 60_000;

#[derive(clap::Args)]
pub struct Flags {
    /// The topic to publish to
    #[arg(short, long, allow_hyphen_values = true, value_parser = connection::topic)]
    topic: String,
    /// The QoS: 0, 1 or 2
    #[arg(short, long, default_value = "0", value_parser = connection::qos)]
    qos: QoS,
    /// Have the broker keep the message for later subscribers
    #[arg(short, long)]
    retain: bool,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    connection: connection::Flags,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct SourceFlags {
    /// Send this message
    #[arg(short, long, allow_hyphen_values = true)]
    message: Option<OsString>,
    /// Send this file as one message
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// Send all of standard input as one message
    #[arg(short, long)]
    stdin_file: bool,
    /// Send each line of standard input as a message
    #[arg(short = 'l', long)]
    stdin_line: bool,
    /// Send an empty message
    #[arg(short, long)]
    null_message: bool,
}

impl SourceFlags {
    fn open(&self) -> Result<Source> {
        match self {
            Self { file: Some(path), .. } => Source::file(path),
            Self { stdin_file: true, .. } => Source::standard_input(),
            Self { stdin_line: true, .. } => Ok(Source::Lines),
            Self { message, .. } => {
                Ok(Source::Given(message.as_deref().unwrap_or_default().as_bytes().to_vec()))
            }
        }
    }
}

pub fn run(flags: &Flags) -> Result<ExitCode> {
    let lists = Lists::parse(&flags.connection.property, PacketType::Publish)?;
    let source = flags.source.open()?;
    let mut session = Session::start(&flags.connection, &lists, &LIMITS, &|| true)?;
    let pattern = Publication {
        retain: flags.retain,
        properties: lists.request.get(),
        ..Publication::new(&flags.topic, b"", flags.qos)
    };
    let input = Input::read(source, session.waker())?;
    let mut series = Series::new(pattern, input, Failures::new(flags.source.stdin_line));

    let ending = drive(&mut session, &mut series)?;
    let is_whole = series.close();
    Ok(match ending {
        Ending::Interrupted(interruption) => {
            let is_timeout = interruption == Interruption::Timeout;
            say(if is_timeout { "timed out" } else { "interrupted before the input was all sent" });
            interruption.exit_code().into()
        }
        // At any other QoS, the acknowledgements have settled it.
        Ending::Cut if flags.qos == QoS::AtMostOnce => ExitCode::FAILURE,
        _ if is_whole => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Orderly,
    /// The link failed while the client took leave.
    Cut,
    Interrupted(Interruption),
}

fn drive(session: &mut Session<'_>, series: &mut Series<'_>) -> Result<Ending> {
    let (mut ending, mut is_finished) = (None, false);
    loop {
        let wait = session.poll(|event, handle| match event {
            Event::Concluded(conclusion) => {
                series.conclude(&conclusion, handle);
                // Its successor can then leave in this same poll.
                if conclusion.outcome == Outcome::Acknowledged && ending.is_none() {
                    series.feed(handle);
                }
            }
            Event::PayloadWanted { ticket, offset, len } => {
                series.supply(ticket, offset, len, handle);
            }
            Event::Disconnected { fault, .. } if fault != Fault::None => {
                series.note_lost_link();
                ending = ending.map(|was| if was == Ending::Orderly { Ending::Cut } else { was });
            }
            Event::Finished { .. } => is_finished = true,
            _ => {}
        })?;
        match (ending, Interruption::pending()) {
            (Some(ending), _) if is_finished => return Ok(ending),
            (None, Some(interruption)) => {
                let is_worth_waiting = session.client.is_connected();
                let grace = if is_worth_waiting { GRACE / 2 } else { Default::default() };
                session.client.finish(grace.as_millis() as u32);
                ending = Some(Ending::Interrupted(interruption));
            }
            (None, None) if series.feed(&mut session.client) => {}
            (None, None) if series.is_over() && session.has_connected() => {
                session.client.finish(FINISH_MS);
                ending = Some(Ending::Orderly);
            }
            _ => session.sleep(wait),
        }
    }
}
