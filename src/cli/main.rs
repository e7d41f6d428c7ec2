//! The `rungmq` command. It uses the library as any other program would.
//!
//! | Module | Its job |
//! |---|---|
//! | `publish`, `subscribe` | The client's two subcommands |
//! | `daemon` | The broker's |
//! | `session` | The client, its clock and its sleep |
//! | `connection`, `properties` | The flags that both subcommands take |
//! | `interruption` | Signals and `-W` |
//! | `report` | What goes to standard error |

mod connection;
#[path = "../daemon/mod.rs"]
mod daemon;
mod interruption;
mod properties;
mod publish;
mod report;
mod session;
mod subscribe;

use std::process::ExitCode;

use clap::Parser;

/// Publishes, receives and brokers MQTT 3.1.1 and 5.0 messages.
#[derive(Parser)]
#[command(name = "rungmq", version, args_override_self = true)]
enum Command {
    /// Publish a message, a file, or each line of standard input
    Pub(publish::Flags),
    /// Subscribe, and print the messages that arrive
    Sub(subscribe::Flags),
    /// Run a broker, in the foreground
    Broker(daemon::Flags),
    /// List the sessions of a running broker, or end one
    Sessions(daemon::monitor::operator::Flags),
    /// Add a user to a password file, change a password, or remove a user
    Passwd(daemon::accounts::Passwd),
    /// Check or salvage a broker's data folder
    #[command(subcommand)]
    Store(daemon::storage::Command),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Pub(flags) => publish::run(&flags),
        Command::Sub(flags) => subscribe::run(&flags),
        Command::Broker(flags) => daemon::run(&flags),
        Command::Sessions(flags) => daemon::monitor::operator::run(&flags),
        Command::Passwd(flags) => daemon::accounts::passwd(&flags),
        Command::Store(command) => daemon::storage::command(&command),
    };
    result.unwrap_or_else(|error| {
        report::say(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}
