//! One `[[bridge]]`, and its `[[bridge.topic]]` tables.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rungmq::bridge::{self, Mapping, OnRefusal};
use rungmq::link::Endpoint;
use rungmq::link::posix::{Tcp, TlsConfig, Uplink};
use rungmq::{Address, Protocol, QoS};
use serde::{Deserialize, Serialize, Serializer};

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub name: String,
    /// Each is `HOST` or `HOST:PORT`, and they are tried in turn.
    pub addresses: Vec<String>,
    pub client_id: Option<String>,
    pub user: Option<String>,
    #[serde(serialize_with = "hide", skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
    #[serde(default)]
    version: Version,
    #[serde(default = "keep_alive_s")]
    pub keep_alive_s: u16,
    #[serde(default)]
    tls: bool,
    ca: Option<PathBuf>,
    cert: Option<PathBuf>,
    key: Option<PathBuf>,
    alpn: Option<String>,
    websocket_path: Option<String>,
    #[serde(default = "largest_message_bytes")]
    pub largest_message_bytes: u32,
    #[serde(default)]
    when_refused: WhenRefused,
    topic: Vec<Topic>,
}

fn keep_alive_s() -> u16 {
    60
}

fn largest_message_bytes() -> u32 {
    4 << 20
}

fn hide<S: Serializer>(_: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str("(hidden)")
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
enum Version {
    #[default]
    #[serde(rename = "either")]
    Either,
    #[serde(rename = "5.0", alias = "5")]
    V5,
    #[serde(rename = "3.1.1")]
    V311,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum WhenRefused {
    #[default]
    Keep,
    Discard,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Topic {
    filter: String,
    direction: Direction,
    retain: Retain,
    #[serde(default = "qos")]
    qos: u8,
    #[serde(default)]
    local_prefix: String,
    #[serde(default)]
    upstream_prefix: String,
}

fn qos() -> u8 {
    1
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Out,
    In,
    Both,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Retain {
    Keep,
    Strip,
    Always,
}

impl Config {
    /// Every path, so that it can be made relative to the configuration file.
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.ca, &mut self.cert, &mut self.key].into_iter().flatten()
    }

    pub fn protocol(&self) -> Protocol {
        match self.version {
            Version::Either => Protocol::V5_OR_V311,
            Version::V5 => Protocol::V5,
            Version::V311 => Protocol::V311,
        }
    }

    pub fn on_refusal(&self) -> OnRefusal {
        match self.when_refused {
            WhenRefused::Keep => OnRefusal::Keep,
            WhenRefused::Discard => OnRefusal::Discard,
        }
    }

    pub fn addresses(&self) -> Result<Vec<Address<'_>>> {
        const MOST: usize = rungmq::Config::MAX_BROKERS;
        ensure!((1..=MOST).contains(&self.addresses.len()), "it needs 1 to {MOST} addresses");
        self.addresses
            .iter()
            .map(|text| address(text).with_context(|| format!("the address {text:?}")))
            .collect()
    }

    pub fn mappings(&self) -> Result<Vec<Mapping<'_>>> {
        ensure!(
            (1..=1024).contains(&self.topic.len()),
            "it needs 1 to 1,024 [[bridge.topic]] tables"
        );
        self.topic.iter().map(Topic::mapping).collect()
    }

    pub fn transport(&self) -> Result<Uplink> {
        Ok(Uplink::new(self.tcp()?, self.websocket_path.as_deref())?)
    }

    /// Plain TCP, unless anything asks for TLS.
    fn tcp(&self) -> Result<Tcp> {
        let is_secure_port =
            self.addresses()?.iter().any(|address| address.port == Endpoint::TLS_PORT);
        let has_files = [&self.ca, &self.cert, &self.key].iter().any(|file| file.is_some());
        if !(self.tls || is_secure_port || has_files || self.alpn.is_some()) {
            return Ok(Tcp::new()?);
        }
        let builder = TlsConfig::builder().files(
            self.ca.as_deref(),
            self.cert.as_deref(),
            self.key.as_deref(),
        );
        let builder = builder.context("it has a key, but no cert")?;
        let builder = self.alpn.iter().fold(builder, |builder, alpn| builder.alpn(alpn.as_str()));
        Ok(Tcp::with_tls(builder.build()?)?)
    }
}

fn address(text: &str) -> Result<Address<'_>> {
    ensure!(!text.contains("://"), "give HOST:PORT without a scheme, and tls = true for TLS");
    let (host, port) = Endpoint::parse(text).map_err(anyhow::Error::msg)?;
    Ok(Address::new(host, port.map_or(0, Into::into)))
}

impl Topic {
    fn mapping(&self) -> Result<Mapping<'_>> {
        let direction = match self.direction {
            Direction::Out => bridge::Direction::Out,
            Direction::In => bridge::Direction::In,
            Direction::Both => bridge::Direction::Both,
        };
        let retain = match self.retain {
            Retain::Keep => bridge::Retain::Keep,
            Retain::Strip => bridge::Retain::Strip,
            Retain::Always => bridge::Retain::Always,
        };
        let qos = QoS::new(self.qos)
            .with_context(|| format!("the qos of {:?} must be 0, 1 or 2", self.filter))?;
        let mapping = Mapping::new(&self.filter, direction, retain);
        Ok(mapping.with_prefixes(&self.local_prefix, &self.upstream_prefix).up_to(qos))
    }
}
