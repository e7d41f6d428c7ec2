//! A broker with a certificate, whose listeners are at ports of the system's choice.

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::sync::Arc;

use rungmq::link::posix::{Pem, credentials};
use rustls::ClientConfig;
use rustls::sign::SingleCertAndKey;

use crate::peer::Peer;
use crate::support::certificates::Certificates;
use crate::support::daemon::Daemon;

pub const PLAIN: &str = "[[listener]]\naddress = '127.0.0.1:0'\n";
pub const TLS: &str =
    "[[listener]]\naddress = '127.0.0.1:0'\ncert = 'server.crt'\nkey = 'server.key'\n";
pub const WS: &str = "[[listener]]\naddress = '127.0.0.1:0'\nwebsocket = true\n";
pub const WSS: &str = "[[listener]]\naddress = '127.0.0.1:0'\nwebsocket = true\n\
                       cert = 'server.crt'\nkey = 'server.key'\n";

pub struct Rig {
    pub daemon: Daemon,
    pub certificates: Certificates,
}

impl Rig {
    /// One that has its files, and has not started.
    pub fn new(config: &[&str]) -> Self {
        let mut rig = Self { daemon: Daemon::stopped(), certificates: Certificates::new() };
        let metrics = rig.daemon.address().to_string();
        rig.daemon.arguments(["--config", "broker.toml", "--metrics", &metrics]);
        rig.daemon.save("broker.toml", config.join("\n"));
        rig.install();
        rig
    }

    pub fn started(config: &[&str]) -> Self {
        let mut rig = Self::new(config);
        rig.start();
        rig
    }

    pub fn start(&mut self) {
        self.daemon.spawn();
        self.daemon.wait_for_log("\"started\"");
    }

    /// Puts the certificate that its clients trust, and the key, in the broker's folder.
    pub fn install(&self) {
        self.daemon.save("server.crt", fs::read(&self.certificates.server_certificate).unwrap());
        self.daemon.save("server.key", fs::read(&self.certificates.server_key).unwrap());
    }

    /// Where the log says that it listens for a protocol.
    pub fn addresses(&self, protocol: &str) -> Vec<SocketAddr> {
        let log = self.daemon.log();
        let lines = log.lines().filter(|line| line.contains(&format!("protocol={protocol:?}")));
        let texts = lines.filter_map(|line| line.split_once("address=\"")?.1.split('"').next());
        texts.map(|text| text.parse().unwrap()).collect()
    }

    pub fn address(&self, protocol: &str) -> SocketAddr {
        self.addresses(protocol)[0]
    }

    /// Trusts the broker, and presents the certificate and key in one file, if any.
    pub fn client_config(&self, identity: Option<&Path>) -> Arc<ClientConfig> {
        let roots = credentials::authorities(("ca", &Pem::file(&self.certificates.ca))).unwrap();
        let builder = ClientConfig::builder_with_provider(credentials::provider());
        let builder =
            builder.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        Arc::new(match identity.map(Pem::file) {
            None => builder.with_no_client_auth(),
            Some(pem) => {
                let identity = credentials::identity(("cert", &pem), ("key", &pem)).unwrap();
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
            }
        })
    }

    /// A link to a listener, with TLS if that has it, on which nothing has been said.
    pub fn dial(&self, protocol: &str) -> Peer {
        let is_secure = matches!(protocol, "mqtts" | "wss");
        Peer::dial(self.address(protocol), is_secure.then(|| self.client_config(None)))
    }

    /// A client that has connected.
    pub fn client(&self, protocol: &str) -> Peer {
        let mut peer = self.dial(protocol);
        if protocol.starts_with("ws") {
            peer.upgrade();
        }
        assert_eq!(peer.connect(), Some(0));
        peer
    }

    /// Waits until a metric has this value.
    pub fn wait_for_figure(&mut self, metric: &str, value: u64) {
        let what = format!("had {metric} at {value}");
        self.daemon.wait_until(&what, |daemon| figure(daemon, metric) == value);
    }
}

pub fn figure(daemon: &Daemon, metric: &str) -> u64 {
    let (mut stream, mut text) = (TcpStream::connect(daemon.address()).unwrap(), String::new());
    stream.write_all(b"GET /metrics HTTP/1.1\r\n\r\n").unwrap();
    stream.read_to_string(&mut text).unwrap();
    let value = text.lines().find_map(|line| line.strip_prefix(&format!("rungmq_{metric} ")));
    value.unwrap_or_else(|| panic!("no {metric} in {text}")).parse().unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
