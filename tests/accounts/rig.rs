//! A daemon with its two files, and a client that shows each code that it is sent.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use argon2::{Algorithm, Argon2, Params, Version};
use base64ct::{Base64Unpadded, Encoding};
use socket2::{Domain, Socket, Type};

use crate::spelling::{field, packet};
use crate::support::daemon::Daemon;

pub const RUNGMQ: &str = env!("CARGO_BIN_EXE_rungmq");
pub const WRONG: u8 = 0x86;
pub const DENIED: u8 = 0x87;
pub const BUSY: u8 = 0x89;

/// A line of a password file, with the cheapest hash that there is.
pub fn entry(user: &str, password: &str) -> String {
    let (salt, mut digest) = ([7; 64], [0; 64]);
    Argon2::new(Algorithm::Argon2id, Version::V0x13, Params::new(8, 1, 1, None).unwrap())
        .hash_password_into(password.as_bytes(), &salt, &mut digest)
        .unwrap();
    let [salt, digest] = [salt, digest].map(|bytes| Base64Unpadded::encode_string(&bytes));
    format!("{user}:$argon2id$v=19$m=8,t=1,p=1${salt}${digest}\n")
}

/// A password file in which each user has the password that [`Caller::user`] gives.
pub fn users(names: &[&str]) -> String {
    names.iter().map(|name| entry(name, &format!("secret of {name}"))).collect()
}

/// A daemon that has not started. An empty file is left out, and `more` goes on from `[accounts]`.
pub fn prepare(passwords: impl AsRef<[u8]>, acl: impl AsRef<[u8]>, more: &str) -> Daemon {
    let mut daemon = Daemon::stopped();
    let mut config = String::from("[monitor]\nsys_interval_s = 1\n[accounts]\n");
    for (key, name, bytes) in
        [("password_file", "passwords", passwords.as_ref()), ("acl_file", "acl", acl.as_ref())]
    {
        if !bytes.is_empty() {
            daemon.save(name, bytes);
            config += &format!("{key} = {name:?}\n");
        }
    }
    daemon.save("broker.toml", config + more);
    daemon.arguments(["--config", "broker.toml", "--listen", &daemon.address().to_string()]);
    daemon
}

/// One that lets anonymous clients in too.
pub fn start(passwords: impl AsRef<[u8]>, acl: impl AsRef<[u8]>, more: &str) -> Daemon {
    let mut daemon = prepare(passwords, acl, more);
    daemon.arguments(["--allow-anonymous"]).restart();
    daemon
}

/// Writes files, sends SIGHUP, and waits until the daemon has logged what came of it.
pub fn reload(daemon: &mut Daemon, files: &[(&str, &str)]) {
    files.iter().for_each(|(name, text)| daemon.save(name, text));
    daemon.reload("accounts");
}

/// A figure of `$SYS/broker`, from a round that is made after the call.
pub fn figure(daemon: &Daemon, name: &str) -> u64 {
    let mut client = Caller::anonymous().connect(daemon.port());
    assert_eq!(client.subscribe(&[&format!("$SYS/broker/{name}")]), [0]);
    client.receive().1.parse().unwrap()
}

pub fn run(command: &mut Command, input: &str) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A command that fails early reads nothing.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

/// What goes into a CONNECT. A client that has an id keeps its session.
#[derive(Clone, Default)]
pub struct Caller {
    pub id: String,
    pub user: Option<String>,
    pub password: Option<String>,
    pub will: Option<&'static str>,
    pub is_v311: bool,
    pub from: Option<Ipv4Addr>,
}

impl Caller {
    pub fn anonymous() -> Self {
        Self::default()
    }

    pub fn user(name: &str) -> Self {
        Self::with(name, &format!("secret of {name}"))
    }

    pub fn with(name: &str, password: &str) -> Self {
        Self { user: Some(name.into()), password: Some(password.into()), ..Self::default() }
    }

    pub fn id(self, id: &str) -> Self {
        Self { id: id.into(), ..self }
    }

    pub fn v311(self) -> Self {
        Self { is_v311: true, ..self }
    }

    /// Sends the CONNECT, and waits for nothing.
    pub fn call(&self, port: u16) -> Client {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        self.from.inspect(|&from| socket.bind(&SocketAddr::from((from, 0)).into()).unwrap());
        socket.connect(&SocketAddr::from((Ipv4Addr::LOCALHOST, port)).into()).unwrap();
        socket.set_tcp_nodelay(true).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        let mut client = Client { stream: socket.into(), is_v311: self.is_v311, resumed: false };
        let flags = u8::from(self.user.is_some()) << 7
            | u8::from(self.password.is_some()) << 6
            | u8::from(self.will.is_some()) << 2
            | u8::from(self.id.is_empty()) << 1;
        let mut body = [field("MQTT"), vec![5 - u8::from(self.is_v311), flags, 0, 0]].concat();
        body.extend(if self.is_v311 { &[][..] } else { &[5, 0x11, 0, 0, 1, 0] });
        body.extend(field(&self.id));
        if let Some(topic) = self.will {
            body.extend([client.properties(), &field(topic), &field("gone")].concat());
        }
        body.extend(self.user.iter().chain(&self.password).flat_map(field));
        client.send(0x10, &body);
        client
    }

    /// The code of the CONNACK.
    pub fn code(&self, port: u16) -> u8 {
        self.call(port).connack()
    }

    pub fn connect(&self, port: u16) -> Client {
        let mut client = self.call(port);
        assert_eq!(client.connack(), 0, "{:?} was refused", self.user);
        client
    }
}

pub struct Client {
    stream: TcpStream,
    is_v311: bool,
    pub resumed: bool,
}

impl Client {
    fn properties(&self) -> &'static [u8] {
        if self.is_v311 { &[] } else { &[0] }
    }

    fn send(&mut self, first: u8, body: &[u8]) {
        self.stream.write_all(&packet(first, &[body])).unwrap();
    }

    /// The body of the next packet, which must be short and start with this byte.
    pub fn expect(&mut self, first: u8) -> Vec<u8> {
        let mut header = [0; 2];
        self.stream.read_exact(&mut header).unwrap();
        assert!(header[0] & 0xFE == first && header[1] < 128, "{header:x?} came");
        let mut body = vec![0; header[1].into()];
        self.stream.read_exact(&mut body).unwrap();
        body
    }

    pub fn connack(&mut self) -> u8 {
        let body = self.expect(0x20);
        self.resumed = body[0] == 1;
        body[1]
    }

    pub fn subscribe(&mut self, filters: &[&str]) -> Vec<u8> {
        let requests = filters.iter().flat_map(|filter| [field(filter), vec![0]].concat());
        self.send(0x82, &[&[0, 1], self.properties(), &requests.collect::<Vec<_>>()].concat());
        self.expect(0x90).split_off(2 + self.properties().len())
    }

    pub fn unsubscribe(&mut self, filter: &str) {
        self.send(0xA2, &[&[0, 1], self.properties(), &field(filter)].concat());
        self.expect(0xB0);
    }

    /// Publishes at QoS 0.
    pub fn tell(&mut self, topic: &str) {
        self.send(0x30, &[&field(topic), self.properties()].concat());
    }

    /// Publishes at QoS 1, and says whether the PUBACK reports no denial.
    pub fn publish(&mut self, topic: &str) -> bool {
        self.publish_as(0x32, topic)
    }

    pub fn retain(&mut self, topic: &str) -> bool {
        self.publish_as(0x33, topic)
    }

    fn publish_as(&mut self, first: u8, topic: &str) -> bool {
        self.send(first, &[&field(topic), &[0, 1][..], self.properties(), b"on"].concat());
        self.expect(0x40).get(2) != Some(&DENIED)
    }

    /// The topic and payload of the next message.
    pub fn receive(&mut self) -> (String, String) {
        let body = self.expect(0x30);
        let (topic, rest) = body[2..].split_at(body[1].into());
        let string = |bytes: &[u8]| String::from_utf8(bytes.into()).unwrap();
        (string(topic), string(&rest[self.properties().len()..]))
    }

    /// The topics of the messages that come before one on `last`.
    pub fn topics_before(&mut self, last: &str) -> Vec<String> {
        std::iter::repeat_with(|| self.receive().0).take_while(|topic| topic != last).collect()
    }
}
