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
//! | `manual` | Manual pages and shell completions |

mod connection;
#[path = "../daemon/mod.rs"]
mod daemon;
mod interruption;
mod manual;
mod properties;
mod publish;
mod report;
mod session;
mod subscribe;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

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
    /// Print the completions for a shell
    Completions {
        /// The shell that will read them
        shell: clap_complete::Shell,
    },
    /// Write the manual pages into a folder
    Manual {
        /// Where they go, such as ~/.local/share/man/man1
        folder: PathBuf,
    },
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Pub(flags) => publish::run(&flags),
        Command::Sub(flags) => subscribe::run(&flags),
        Command::Broker(flags) => daemon::run(&flags),
        Command::Sessions(flags) => daemon::monitor::operator::run(&flags),
        Command::Passwd(flags) => daemon::accounts::passwd(&flags),
        Command::Store(command) => daemon::storage::command(&command),
        Command::Completions { shell } => manual::print_completions(Command::command(), shell),
        Command::Manual { folder } => manual::write_pages(Command::command(), &folder),
    };
    result.unwrap_or_else(|error| {
        report::say(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}
