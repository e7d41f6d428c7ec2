//! `rungmq sub`: subscribes, chooses what `output` prints, and decides when to leave.

mod output;
mod sparkplug;

use std::cell::RefCell;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use rungmq::protocol::{PacketType, TopicError, TopicFilter};
use rungmq::{
    Event, Handle, Limits, Message, QoS, ReasonCode, SubscriptionId, SubscriptionStatus as Status,
};

use crate::connection;
use crate::interruption::Interruption;
use crate::properties::Lists;
use crate::report::{clause, say};
use crate::session::{self, Session};
use output::{Format, Output};
use sparkplug::Decoder;

#[derive(clap::Args)]
pub struct Flags {
    /// A filter to subscribe to; it may be repeated
    #[arg(short, long, value_name = "FILTER", required_unless_present = "sparkplug")]
    #[arg(default_value_if("sparkplug", "true", sparkplug::EVERYTHING))]
    #[arg(allow_hyphen_values = true, value_parser = filter)]
    topic: Vec<String>,
    /// A filter whose messages are not printed; it may be repeated
    #[arg(short = 'T', long, value_name = "FILTER")]
    #[arg(allow_hyphen_values = true, value_parser = filter)]
    filter_out: Vec<String>,
    /// A filter to remove from a resumed session; it may be repeated
    #[arg(short = 'U', long, value_name = "FILTER")]
    #[arg(allow_hyphen_values = true, value_parser = filter)]
    unsubscribe: Vec<String>,
    /// The highest QoS to receive at: 0, 1 or 2
    #[arg(short, long, default_value = "0", value_parser = connection::qos)]
    qos: QoS,
    /// Print the topic before each payload
    #[arg(short, long)]
    verbose: bool,
    /// Print no newline after a payload
    #[arg(short = 'N', long)]
    no_newline: bool,
    /// Leave out retained messages, which may be old
    #[arg(short = 'R', long)]
    no_retained: bool,
    /// Exit after this many messages
    #[arg(short = 'C', long, value_parser = value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Exit once the broker has answered every subscription
    #[arg(short = 'E', long)]
    exit_after_subscribing: bool,
    /// Decode Sparkplug B into a line of JSON for each message; without -t, all of spBv1.0/#
    #[arg(long, conflicts_with = "no_newline")]
    sparkplug: bool,
    /// With --sparkplug, ask a node for its births when its data needs them
    #[arg(long, requires = "sparkplug")]
    rebirth: bool,
    #[command(flatten)]
    connection: connection::Flags,
}

fn filter(word: &str) -> Result<String, TopicError> {
    TopicFilter::new(word).map(|_| word.to_owned())
}

impl Flags {
    fn limits(&self, lists: &Lists) -> Result<Limits> {
        let filters = || self.topic.iter().chain(&self.unsubscribe);
        let each = lists.request.get().as_bytes().len();
        let count = filters().count();
        ensure!(count <= i16::MAX as usize, "there can be at most 32,767 filters; use wildcards");
        Ok(Limits {
            subscriptions: count as u16,
            subscription_bytes: filters().map(|filter| (filter.len() + each + 16) as u32).sum(),
            // Some brokers send far more than the Receive Maximum, and 3.1.1 has none.
            inbound_qos2: u16::MAX,
            ..session::LIMITS
        })
    }
}

pub fn run(flags: &Flags) -> Result<ExitCode> {
    let lists = Lists::parse(&flags.connection.property, PacketType::Subscribe)?;
    // A line of JSON has its topic inside.
    let format =
        Format { has_topic: flags.verbose && !flags.sparkplug, has_newline: !flags.no_newline };
    let output = RefCell::new(Output::new(format)?);
    // An acknowledgement lets the broker forget a message, so it must have been printed by then.
    let gate = || output.borrow_mut().flush();
    let mut session = Session::start(&flags.connection, &lists, &flags.limits(&lists)?, &gate)?;
    let mut subscriber = Subscriber::new(flags, &lists, &output, &mut session.client)?;

    let mut interruption = None;
    loop {
        let wait = session.poll(|event, client| subscriber.take(event, client))?;
        output.borrow_mut().flush();
        if subscriber.is_finished {
            break;
        }
        if !subscriber.is_leaving {
            interruption = Interruption::pending();
            if interruption.is_some() || output.borrow().has_failed() {
                subscriber.leave(&mut session.client);
                continue;
            }
        }
        session.sleep(wait);
    }
    output.borrow_mut().verdict()?;
    ensure!(!subscriber.is_refused, "every subscription failed, so nothing can arrive");
    Ok(match interruption {
        Some(timeout @ Interruption::Timeout) => {
            say("timed out");
            timeout.exit_code().into()
        }
        _ if subscriber.has_skipped => ExitCode::FAILURE,
        _ => ExitCode::SUCCESS,
    })
}

struct Subscriber<'a> {
    flags: &'a Flags,
    output: &'a RefCell<Output>,
    decoder: Option<Decoder>,
    hidden: Vec<TopicFilter<'a>>,
    wanted: Vec<SubscriptionId>,
    printed: u64,
    has_skipped: bool,
    is_refused: bool,
    is_leaving: bool,
    is_finished: bool,
}

impl<'a> Subscriber<'a> {
    fn new(
        flags: &'a Flags,
        lists: &Lists,
        output: &'a RefCell<Output>,
        client: &mut Handle<'_>,
    ) -> Result<Self> {
        for filter in &flags.unsubscribe {
            ensure!(!flags.topic.contains(filter), "{filter:?} is given to both -t and -U");
            client.unsubscribe(filter).with_context(|| format!("-U {filter:?}"))?;
        }
        let subscribe = |filter| {
            let result = client.subscribe_with(filter, flags.qos, lists.request.get());
            result.with_context(|| format!("-t {filter:?}"))
        };
        Ok(Self {
            flags,
            output,
            decoder: flags.sparkplug.then(|| Decoder::new(flags.rebirth)),
            hidden: flags.filter_out.iter().map(TopicFilter::new).collect::<Result<_, _>>()?,
            wanted: flags.topic.iter().map(subscribe).collect::<Result<_>>()?,
            printed: 0,
            has_skipped: false,
            is_refused: false,
            is_leaving: false,
            is_finished: false,
        })
    }

    fn take(&mut self, event: Event<'_>, client: &mut Handle<'_>) {
        match event {
            Event::Message(message) if self.decoder.is_some() => {
                self.decode(&message, (0, message.payload.len() as u32), client);
            }
            Event::Chunk { message, offset, total } if self.decoder.is_some() => {
                self.decode(&message, (offset, total), client);
            }
            Event::Message(message) if self.shows(&message) => {
                self.output.borrow_mut().print(&message);
                self.count(client);
            }
            Event::Chunk { message, offset, total } if self.shows(&message) => {
                let is_last = offset as usize + message.payload.len() == total as usize;
                self.output.borrow_mut().gather(&message, offset, is_last);
                if is_last {
                    self.count(client);
                }
            }
            Event::Skipped(skipped) => {
                let topic = String::from_utf8_lossy(skipped.topic);
                say(format_args!("skipped a message on {topic:?}: its properties are too large"));
                self.has_skipped = true;
                self.decoder.iter_mut().for_each(|decoder| decoder.miss(skipped.topic));
            }
            Event::Connected { .. } => self.decoder.iter_mut().for_each(Decoder::start_afresh),
            Event::Subscription { id, status, reason } => self.judge(id, status, reason, client),
            Event::Finished { .. } => self.is_finished = true,
            _ => {}
        }
    }

    /// A birth that -T hides still explains the data after it.
    fn decode(&mut self, part: &Message<'_>, place: (u32, u32), client: &mut Handle<'_>) {
        let (is_stale, is_shown) = (self.is_stale(part), self.shows(part));
        let Some(decoder) = self.decoder.as_mut().filter(|_| !is_stale) else { return };
        let mut output = self.output.borrow_mut();
        if decoder.take(part, place, is_shown.then_some(&mut output), client) && is_shown {
            self.count(client);
        }
    }

    fn is_stale(&self, message: &Message<'_>) -> bool {
        self.flags.no_retained && message.retain
    }

    fn shows(&self, message: &Message<'_>) -> bool {
        !self.is_stale(message) && !self.hidden.iter().any(|filter| filter.matches(message.topic))
    }

    fn count(&mut self, client: &mut Handle<'_>) {
        self.printed += 1;
        if Some(self.printed) == self.flags.count {
            self.leave(client);
        }
    }

    /// From here on no message is taken, and so none is acknowledged.
    fn leave(&mut self, client: &mut Handle<'_>) {
        self.is_leaving = true;
        client.disconnect();
    }

    fn judge(&mut self, id: SubscriptionId, new: Status, reason: ReasonCode, client: &mut Handle) {
        let Some(subscription) = client.subscription(id) else { return };
        let filter = subscription.filter;
        match new {
            Status::Downgraded => say(format_args!("{filter:?} is granted only QoS {}", reason.0)),
            Status::Refused => say(format_args!(
                "the broker refused {filter:?}: {reason}; check what this user may read"
            )),
            _ if new.has_failed() => say(format_args!("{filter:?} failed: {}", clause(new))),
            _ => {}
        }
        let is = |test: fn(Status) -> bool| {
            let mut subscriptions = self.wanted.iter().filter_map(|&id| client.subscription(id));
            subscriptions.all(|subscription| test(subscription.status))
        };
        let is_answered = self.flags.exit_after_subscribing && is(|it| it != Status::Pending);
        self.is_refused |= is(Status::has_failed);
        if self.is_refused || is_answered {
            self.leave(client);
        }
    }
}
