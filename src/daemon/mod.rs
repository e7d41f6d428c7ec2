//! `rungmq broker`: the library's hub on sockets. One thread owns all routing.
//!
//! | Module | Its job |
//! |---|---|
//! | `server` | The loop: wait, read every link that has input, write every link that has output |
//! | `socket` | One link, which holds no buffer while it is idle |
//! | `house` | The daemon's answers to the hub's hooks |

mod house;
mod server;
mod socket;

use std::net::{SocketAddr, ToSocketAddrs};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use rungmq::broker::{Hub, Limits, Settings};
use rungmq::engine::store::Grown;
use rustix::process::{Resource, getrlimit, setrlimit};

use server::Server;

#[derive(clap::Args)]
pub struct Flags {
    /// Where to listen; may be repeated
    #[arg(long, value_name = "ADDR:PORT", default_value = "127.0.0.1:1883")]
    listen: Vec<String>,
    /// Let anyone connect, even from other machines
    #[arg(long)]
    allow_anonymous: bool,
}

pub fn run(flags: &Flags) -> Result<ExitCode> {
    let mut addresses = Vec::<SocketAddr>::new();
    for listen in &flags.listen {
        let found = listen.to_socket_addrs();
        addresses.extend(found.with_context(|| format!("cannot listen on {listen:?}"))?);
    }
    for address in &addresses {
        ensure!(
            address.ip().is_loopback() || flags.allow_anonymous,
            "anyone who can reach {address} could connect; if that is meant, add --allow-anonymous"
        );
    }
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.maximum;
    // Where that is refused, the lower limit shows itself when it is reached.
    let _ = setrlimit(Resource::Nofile, files);

    let settings = Settings { seed: fastrand::u32(..), ..Settings::DEFAULT };
    let hub = Hub::new(&mut Grown, &Limits::SERVER, &settings)?;
    Server::new(hub, &addresses)?.run()?;
    Ok(ExitCode::SUCCESS)
}
