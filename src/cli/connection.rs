//! The flags that say where to connect and as whom. They are mosquitto's, with their meanings.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{ArgAction, ValueEnum, value_parser};
use rungmq::link::Endpoint;
use rungmq::link::posix::{Tcp, TlsBuilder, TlsConfig, Uplink};
use rungmq::protocol::{Text, TopicError, TopicName};
use rungmq::{Address, Config, Protocol, QoS, Will};

use crate::properties::Lists;

#[derive(clap::Args)]
#[command(next_help_heading = "Connection", disable_help_flag = true)]
#[group(id = "connection")]
pub struct Flags {
    /// The broker's name or address
    #[arg(short, long, default_value = "localhost", value_parser = host)]
    host: String,
    /// The broker's port [default: 1883, or 8883 with TLS]
    #[arg(short, long, value_parser = value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// Use WebSocket
    #[arg(long)]
    ws: bool,
    /// Use WebSocket, at this path [default: /mqtt]
    #[arg(long, value_name = "PATH")]
    ws_path: Option<String>,
    /// The version of MQTT [default: 311, or 5 if another flag needs that]
    #[arg(short = 'V', long, value_name = "VERSION")]
    protocol_version: Option<Version>,
    /// The client identifier [default: a random one]
    #[arg(short, long, allow_hyphen_values = true, value_parser = text)]
    id: Option<String>,
    /// Resume the session that the broker keeps for -i, and leave it there afterwards
    #[arg(short = 'c', long)]
    disable_clean_session: bool,
    /// For how long the session outlives a connection, or -1 for ever (5.0)
    #[arg(short = 'x', long, value_name = "SECONDS")]
    #[arg(allow_negative_numbers = true, value_parser = expiry)]
    session_expiry_interval: Option<u32>,
    /// The Keep Alive, or 0 for none
    #[arg(short, long, value_name = "SECONDS", default_value_t = 60)]
    keepalive: u16,
    /// The user name
    #[arg(short, long, allow_hyphen_values = true, value_parser = text)]
    username: Option<String>,
    /// The password
    #[arg(short = 'P', long, value_name = "PASSWORD", allow_hyphen_values = true)]
    pw: Option<OsString>,
    /// Set a property, such as: -D publish user-property unit bar (5.0)
    #[arg(short = 'D', long, num_args = 3..=4, allow_negative_numbers = true)]
    #[arg(value_names = ["PACKET", "NAME", "VALUE"])]
    pub property: Vec<OsString>,
    /// Stop after this long, with exit code 27
    #[arg(short = 'W', long, value_name = "SECONDS", value_parser = value_parser!(u64).range(1..))]
    pub timeout: Option<u64>,
    /// Describe each event on standard error
    #[arg(short, long)]
    pub debug: bool,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: (),
    #[command(flatten)]
    will: WillFlags,
    #[command(flatten)]
    tls: TlsFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Will")]
struct WillFlags {
    /// Where the broker publishes if the connection is lost
    #[arg(long, value_name = "TOPIC", allow_hyphen_values = true, value_parser = topic)]
    will_topic: Option<String>,
    /// What it publishes [default: an empty message]
    #[arg(long, value_name = "MESSAGE", allow_hyphen_values = true, requires = "will_topic")]
    will_payload: Option<OsString>,
    /// The QoS of the Will
    #[arg(long, value_name = "QOS", default_value = "0", value_parser = qos)]
    will_qos: QoS,
    /// Have the Will retained
    #[arg(long, requires = "will_topic")]
    will_retain: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "TLS (any of these turns it on, and so does port 8883)")]
struct TlsFlags {
    /// Use TLS, and trust the system's authorities
    #[arg(long, alias = "tls-use-os-certs")]
    tls: bool,
    /// Trust only the authorities in this PEM file
    #[arg(long, value_name = "FILE")]
    cafile: Option<PathBuf>,
    /// Present the client certificate in this PEM file
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// The private key of --cert
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// Offer this ALPN protocol
    #[arg(long, value_name = "PROTOCOL")]
    tls_alpn: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Version {
    #[value(name = "311", aliases = ["mqttv311", "3.1.1"])]
    V311,
    #[value(name = "5", aliases = ["mqttv5", "5.0"])]
    V5,
}

impl Flags {
    pub fn broker(&self) -> Address<'_> {
        let standard = if self.uses_tls() { Endpoint::TLS_PORT } else { Endpoint::PLAIN_PORT };
        Address::new(&self.host, self.port.unwrap_or(standard))
    }

    fn uses_tls(&self) -> bool {
        let TlsFlags { tls, cafile, cert, tls_alpn, .. } = &self.tls;
        *tls || cafile.is_some()
            || cert.is_some()
            || tls_alpn.is_some()
            || self.port == Some(Endpoint::TLS_PORT)
    }

    pub fn transport(&self) -> Result<Uplink> {
        let path = self.ws_path.as_deref().or(self.ws.then_some("/mqtt"));
        Uplink::new(self.tcp()?, path).context("--ws-path cannot be used")
    }

    fn tcp(&self) -> Result<Tcp> {
        if !self.uses_tls() {
            return Ok(Tcp::new()?);
        }
        let TlsFlags { cafile, cert, key, tls_alpn, .. } = &self.tls;
        let builder =
            TlsConfig::builder().files(cafile.as_deref(), cert.as_deref(), key.as_deref());
        let builder = builder.context("--key needs --cert")?;
        let builder = tls_alpn.as_deref().into_iter().fold(builder, TlsBuilder::alpn);
        Ok(Tcp::with_tls(builder.build()?)?)
    }

    /// The client's settings. `random_id` stands in for a missing `-i`.
    pub fn config<'a>(
        &'a self,
        brokers: &'a [Address<'a>],
        random_id: &'a str,
        lists: &'a Lists,
    ) -> Result<Config<'a>> {
        let session_expiry_s = self.session_expiry_interval.or(lists.session_expiry_s);
        let is_endless = session_expiry_s.map_or(self.disable_clean_session, |s| s == u32::MAX);
        ensure!(
            !is_endless || self.id.as_ref().is_some_and(|id| !id.is_empty()),
            "a session that never expires needs a name to be resumed by; give -i"
        );
        let defaults = Config::new(self.protocol()?, brokers);
        Ok(Config {
            client_id: self.id.as_deref().unwrap_or(random_id),
            user_name: self.username.as_deref(),
            password: self.pw.as_deref().map(|pw| short("-P", pw.as_bytes())).transpose()?,
            will: self.will(lists)?,
            clean_start: !self.disable_clean_session,
            session_expiry_s,
            keep_alive_s: self.keepalive,
            receive_maximum: lists.receive_maximum.unwrap_or(1024),
            properties: lists.connect.get(),
            ..defaults
        })
    }

    fn protocol(&self) -> Result<Protocol> {
        let needs_v5 = !self.property.is_empty() || self.session_expiry_interval.is_some();
        let implied = if needs_v5 { Version::V5 } else { Version::V311 };
        if self.protocol_version.unwrap_or(implied) == Version::V5 {
            return Ok(Protocol::V5);
        }
        ensure!(!needs_v5, "MQTT 3.1.1 cannot carry -D or -x; use -V 5, or leave them out");
        ensure!(
            self.pw.is_none() || self.username.is_some(),
            "MQTT 3.1.1 cannot carry a password without a user name; give -u, or use -V 5"
        );
        Ok(Protocol::V311)
    }

    fn will<'a>(&'a self, lists: &'a Lists) -> Result<Option<Will<'a>>> {
        let (flags, properties) = (&self.will, lists.will.get());
        let Some(topic) = &flags.will_topic else {
            ensure!(properties.is_empty(), "-D will needs a Will; give --will-topic");
            return Ok(None);
        };
        let payload = flags.will_payload.as_deref().unwrap_or_default().as_bytes();
        Ok(Some(Will {
            topic: TopicName::new(topic)?,
            payload: short("--will-payload", payload)?,
            qos: flags.will_qos,
            retain: flags.will_retain,
            properties,
        }))
    }
}

fn short<'a>(flag: &str, bytes: &'a [u8]) -> Result<&'a [u8]> {
    ensure!(bytes.len() <= u16::MAX.into(), "{flag} can be at most 65,535 bytes; shorten it");
    Ok(bytes)
}

pub fn qos(word: &str) -> Result<QoS> {
    word.parse().ok().and_then(QoS::new).context("it must be 0, 1 or 2")
}

pub fn topic(word: &str) -> Result<String, TopicError> {
    TopicName::new(word).map(|_| word.to_owned())
}

fn text(word: &str) -> Result<String> {
    let text = Text::new(word).context("it is longer than 65,535 bytes")?;
    ensure!(text.is_portable(), "it holds a control character, such as a carriage return");
    Ok(word.to_owned())
}

fn host(word: &str) -> Result<String> {
    ensure!(!word.is_empty(), "it is empty");
    ensure!(!word.contains("://"), "give the name alone, and use -p, --tls and --ws for the rest");
    text(word)
}

fn expiry(word: &str) -> Result<u32> {
    match word {
        "-1" | "∞" => Ok(u32::MAX),
        _ => word.parse().ok().context("it must be 0 to 4294967295, or -1"),
    }
}
