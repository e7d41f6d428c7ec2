//! `rungmq broker`: the library's hub on sockets. One thread owns all routing, and never waits for
//! any other.
//!
//! | Module | Its job |
//! |---|---|
//! | `server`, `links`, `socket` | The routing thread's loop, whose turn it is, and one link |
//! | `house` | The daemon's answers to the hub's hooks |
//! | `listeners` | Where links come from: TCP, TLS and WebSocket |
//! | `accounts` | Passwords and the ACL |
//! | `storage`, `system` | The data folder, and the clocks and threads that it runs on |
//! | `bridges` | The bridges of the configuration file |
//! | `config`, `text_file` | Flags and files |
//! | `monitor`, `figure`, `log` | What an operator sees |
//! | `control`, `bell` | How other threads reach the routing thread |
//! | `rate`, `memory` | Limits on how often, and on how much |

pub mod accounts;
mod bell;
mod bridges;
mod config;
mod control;
mod figure;
mod house;
mod links;
mod listeners;
mod log;
mod memory;
pub mod monitor;
mod rate;
mod server;
mod socket;
pub mod storage;
mod system;
mod text_file;

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};

use anyhow::Result;
use mio::{Poll, Waker};
use rungmq::broker::Hub;
use rungmq::engine::store::Grown;
use rustix::process::{Resource, getrlimit, setrlimit};

use accounts::Accounts;
use bell::Bell;
use config::Config;
use control::Control;
use house::House;
use links::Links;
use listeners::Entrance;
use log::Log;
use monitor::Monitor;
use server::{BELL, Server};
use socket::Desk;
use storage::Storage;

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    config: config::Flags,
    /// Check the configuration and every file that it names, and exit
    #[arg(long)]
    check: bool,
    /// Print the configuration in force, without its secrets, and exit
    #[arg(long, conflicts_with = "check")]
    print_config: bool,
}

pub fn run(flags: &Flags) -> Result<ExitCode> {
    let config = flags.config.config()?;
    if flags.print_config {
        io::stdout().write_all(toml::to_string(&config)?.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    memory::spare_addresses();
    let mut log = Log::start(config.log)?;
    let result = start(&config, flags.check).and_then(|server| match server {
        Some(server) => server.run(),
        None => Ok(writeln!(io::stdout(), "the configuration is good")?),
    });
    if let Err(error) = &result {
        tracing::error!(event = "failed", reason = format!("{error:#}"));
    }
    log.flush()?;
    Ok(if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Checks everything before it opens anything, and listens only once all else is ready.
fn start(config: &Config, only_checks: bool) -> Result<Option<Server>> {
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.maximum;
    // Where that is refused, the lower limit shows itself when it is reached.
    let _ = setrlimit(Resource::Nofile, files);

    let poll = Poll::new()?;
    let bell = Bell(Arc::new(Waker::new(poll.registry(), BELL)?));
    let ((outer, arrivals), (inner, own_arrivals), (orderer, orders)) =
        (mpsc::channel(), mpsc::channel(), mpsc::channel());
    let control = Control(orderer, bell.clone());

    if !only_checks {
        control.clone().watch_signals(config.accounts.clone())?;
    }
    let accounts = Accounts::load(&config.accounts, bell.clone())?;
    let has_passwords = config.accounts.password_file.is_some();
    let listeners = listeners::Plan::new(&config.listener, &config.admission, has_passwords)?;
    let bridges = bridges::plan(&config.bridge, &config.listener, &Entrance(inner, bell.clone()))?;
    let metrics = monitor::http::address(&config.monitor)?;
    let mut hub = Hub::new(&mut Grown, &config.limits.of_the_hub(), &config.sessions.settings())?;
    config.check()?;
    if only_checks {
        return Ok(None);
    }

    let storage = Storage::open(&config.storage, &mut hub, bell.clone())?;
    let (is_durable, mut house) = (storage.is_some(), House::new(accounts, storage));
    bridges::withdraw_stale(&config.bridge, &mut hub.host(&mut house))?;
    let bridges =
        bridges.into_iter().map(|plan| plan.start(bell.clone())).collect::<Result<_>>()?;
    metrics.map(|address| monitor::http::serve(address, control.clone())).transpose()?;
    let for_operators = monitor::operator::serve(config, control);
    let listeners = listeners.open(&Entrance(outer, bell))?;
    if let Err(error) = for_operators {
        tracing::warn!(event = "no_operator_socket", reason = error.to_string());
    }
    tracing::info!(event = "started", version = env!("CARGO_PKG_VERSION"), durable = is_durable);

    let buffer = vec![0; hub.limits().send_bytes as usize].into();
    let most_unhandled = config.limits.unfinished_bytes();
    let desk = Desk { hub, house, buffer, durable: 0, unhandled: 0, most_unhandled, waiting: 0 };
    let links = Links::new(desk, config.limits.client_rate(), poll.registry().try_clone()?);
    let monitor = Monitor::new(&config.monitor, bridges, config.sessions.settings().drops_oldest);
    Ok(Some(Server {
        poll,
        links,
        listeners,
        monitor,
        arrivals,
        own_arrivals,
        orders,
        owed: Vec::new(),
        stop_by: None,
    }))
}
