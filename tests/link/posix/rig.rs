//! Servers on loopback, and a caller that sleeps in `wait`, so that a lost wake-up fails a test.

use std::ffi::{CStr, CString};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use rungmq::link::posix::{Pem, Tcp, TlsBuilder, TlsConfig};
use rungmq::link::{Endpoint, LinkError, Stage, Transport};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned, SupportedProtocolVersion};
use socket2::SockRef;

use crate::support::certificates::Certificates;
use crate::{pattern, read};

pub const PATIENCE: Duration = Duration::from_secs(60);

/// Tries `step` until it gives something, and waits on the link in between.
pub fn drive<T>(
    tcp: &mut Tcp,
    mut step: impl FnMut(&mut Tcp) -> Result<Option<T>, LinkError>,
) -> Result<T, LinkError> {
    let start = Instant::now();
    loop {
        if let Some(result) = step(tcp)? {
            return Ok(result);
        }
        tcp.wait(PATIENCE);
        assert!(start.elapsed() < PATIENCE, "the link made no progress");
    }
}

/// For conditions that the link knows nothing of.
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "the condition never held");
        thread::sleep(Duration::from_millis(1));
    }
}

pub fn reach(tcp: &mut Tcp, stage: Stage) -> Result<(), LinkError> {
    drive(tcp, |tcp| Ok((tcp.poll_open()? == stage).then_some(())))
}

pub fn open(tcp: &mut Tcp, host: &CStr, port: u16) -> Result<(), LinkError> {
    tcp.open(Endpoint::new(host, port))?;
    reach(tcp, Stage::Open)
}

pub fn send(tcp: &mut Tcp, mut bytes: &[u8]) -> Result<(), LinkError> {
    drive(tcp, |tcp| {
        bytes = &bytes[tcp.write(bytes)?..];
        Ok(bytes.is_empty().then_some(()))
    })
}

/// At least `count` bytes.
pub fn receive(tcp: &mut Tcp, count: usize) -> Result<Vec<u8>, LinkError> {
    let mut received = Vec::new();
    drive(tcp, |tcp| {
        received.extend(read(tcp)?);
        Ok((received.len() >= count).then_some(()))
    })?;
    Ok(received)
}

pub fn shut_down(tcp: &mut Tcp) -> Result<(), LinkError> {
    drive(tcp, |tcp| Ok(tcp.poll_shutdown()?.then_some(())))
}

/// Writes until the link takes nothing even after a pause, and gives what it took.
pub fn fill(tcp: &mut Tcp) -> Vec<u8> {
    let (block, mut taken) = (pattern(50_000), Vec::new());
    let mut refusals = 0;
    while refusals < 3 {
        let count = tcp.write(&block).unwrap();
        taken.extend(&block[..count]);
        refusals = if count == 0 { refusals + 1 } else { 0 };
        tcp.wait(Duration::from_millis(20));
    }
    taken
}

pub fn trusting(certificates: &Certificates) -> TlsBuilder {
    TlsConfig::builder().ca(Pem::file(&certificates.ca))
}

#[allow(deprecated, reason = "the library uses ring too")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The server's end of a link, which blocks.
pub enum Peer {
    Plain(TcpStream),
    Tls(Box<StreamOwned<ServerConnection, TcpStream>>),
}

pub trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

impl Peer {
    pub fn stream(&mut self) -> &mut dyn Stream {
        match self {
            Self::Plain(socket) => socket,
            Self::Tls(tls) => tls,
        }
    }

    pub fn send(&mut self, bytes: &[u8]) {
        self.stream().write_all(bytes).unwrap();
        self.stream().flush().unwrap();
    }

    pub fn receive(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.stream().read_exact(&mut bytes).unwrap();
        bytes
    }

    /// Fails on a reset, and on TLS without close_notify.
    pub fn receive_to_end(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.stream().read_to_end(&mut bytes).unwrap();
        bytes
    }

    pub fn reset(self) {
        let socket = match self {
            Self::Plain(socket) => socket,
            Self::Tls(tls) => tls.sock,
        };
        SockRef::from(&socket).set_linger(Some(Duration::ZERO)).unwrap();
    }

    pub fn tls(&self) -> &ServerConnection {
        let Self::Tls(tls) = self else { panic!("this peer is plain") };
        &tls.conn
    }
}

pub struct Server {
    listener: TcpListener,
    tls: Option<Arc<ServerConfig>>,
}

impl Server {
    pub fn plain() -> Self {
        Self::on("127.0.0.1")
    }

    pub fn on(address: &str) -> Self {
        Self { listener: TcpListener::bind((address, 0)).unwrap(), tls: None }
    }

    pub fn with_tls(self, certificates: &Certificates) -> Self {
        self.with_versions(certificates, rustls::ALL_VERSIONS)
    }

    pub fn with_versions(
        self,
        certificates: &Certificates,
        versions: &[&'static SupportedProtocolVersion],
    ) -> Self {
        let chain = vec![CertificateDer::from_pem_file(&certificates.server_certificate).unwrap()];
        let key = PrivateKeyDer::from_pem_file(&certificates.server_key).unwrap();
        let builder = ServerConfig::builder_with_provider(provider());
        let builder = builder.with_protocol_versions(versions).unwrap().with_no_client_auth();
        let mut config = builder.with_single_cert(chain, key).unwrap();
        config.alpn_protocols = vec![b"mqtt".to_vec()];
        Self { tls: Some(Arc::new(config)), ..self }
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.local_addr().unwrap()
    }

    pub fn port(&self) -> u16 {
        self.address().port()
    }

    /// Takes the next connection through its handshake, however that ends.
    pub fn accept(&self) -> Peer {
        SockRef::from(&self.listener).set_read_timeout(Some(PATIENCE)).unwrap();
        let (mut socket, _) = self.listener.accept().unwrap();
        socket.set_nodelay(true).unwrap();
        socket.set_write_timeout(Some(PATIENCE)).unwrap();
        let Some(config) = &self.tls else { return Peer::Plain(socket) };
        let mut connection = ServerConnection::new(config.clone()).unwrap();
        let _ = connection.complete_io(&mut socket);
        Peer::Tls(Box::new(StreamOwned::new(connection, socket)))
    }

    /// Opens a link to this server by the name or address `host`.
    pub fn link_as(&self, tcp: &mut Tcp, host: &CStr) -> Result<Peer, LinkError> {
        thread::scope(|scope| {
            let peer = scope.spawn(|| self.accept());
            open(tcp, host, self.port()).map(|()| peer.join().unwrap())
        })
    }

    pub fn link(&self, tcp: &mut Tcp) -> Peer {
        self.link_as(tcp, &CString::new(self.address().ip().to_string()).unwrap()).unwrap()
    }
}

/// A server, and a transport that suits it.
pub type Pair = (Server, Tcp);

pub fn plain_pair() -> Pair {
    (Server::plain(), Tcp::new().unwrap())
}

pub fn tls_pair() -> Pair {
    let certificates = Certificates::new();
    let tcp = Tcp::with_tls(trusting(&certificates).build().unwrap()).unwrap();
    (Server::plain().with_tls(&certificates), tcp)
}

/// A listener whose backlog is full, so that the kernel ignores whoever else calls.
pub struct BlackHole {
    server: Server,
    _queued: TcpStream,
}

impl BlackHole {
    pub fn new() -> Self {
        let server = Server::plain();
        SockRef::from(&server.listener).listen(0).unwrap();
        Self { _queued: TcpStream::connect(server.address()).unwrap(), server }
    }

    pub fn address(&self) -> SocketAddr {
        self.server.address()
    }
}

/// Runs each function, which takes a [`Pair`], as two tests.
macro_rules! plain_and_tls {
    ($($behaviour:ident),+ $(,)?) => {
        mod plain {
            $(#[test] fn $behaviour() { super::$behaviour(crate::posix::rig::plain_pair()) })+
        }
        mod tls {
            $(#[test] fn $behaviour() { super::$behaviour(crate::posix::rig::tls_pair()) })+
        }
    };
}
pub(super) use plain_and_tls;
