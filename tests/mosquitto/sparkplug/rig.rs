//! A peer that speaks in lines of JSON, and a node or a host on a real socket.

use std::io::{BufRead, BufReader, Write};
use std::mem::MaybeUninit;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::thread;
use std::time::{Duration, Instant};

use rungmq::link::posix::Tcp;
use rungmq::{Client, Event, Handle, Limits, Protocol};
use serde_json::Value as Json;

use crate::rig::{Plan, plan};

/// The time of day at which each test starts.
pub const UTC_MS: u64 = 1_800_000_000_000;

pub fn memory(size: usize) -> &'static mut [MaybeUninit<u8>] {
    Box::leak(Box::new_uninit_slice(size))
}

/// A process, which is killed on drop.
pub struct Script {
    child: Child,
    lines: Receiver<String>,
}

impl Script {
    pub fn start(command: &mut Command) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|e| panic!("{command:?}: {e}; run scripts/install"));
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { child, lines }
    }

    pub fn tell(&mut self, order: Json) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{order}").unwrap();
    }

    #[track_caller]
    fn line(&self) -> Option<Json> {
        let line = self.lines.try_recv();
        assert_ne!(line, Err(TryRecvError::Disconnected), "the peer has ended");
        line.ok().map(|line| serde_json::from_str(&line).expect(&line))
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// A node or a host.
pub trait Role {
    /// Takes an event, and adds what it learns to the log.
    fn take(&mut self, event: &Event<'_>, client: &mut Handle<'_>, now: u32, log: &mut Vec<String>);
    fn poll(&mut self, client: &mut Handle<'_>, now: u32);
}

pub struct Station<R> {
    pub client: Client<'static, Tcp>,
    pub role: R,
    log: Vec<String>,
    start: Instant,
}

impl<R: Role> Station<R> {
    pub fn start(port: u16, protocol: Protocol, make: impl FnOnce(&mut Handle<'_>) -> R) -> Self {
        let Plan { config, tcp, .. } = plan(port, protocol, "ours");
        let limits = Limits::DEFAULT;
        let mut client = Client::new(memory(limits.memory_size()), &limits, &config, tcp).unwrap();
        let role = make(&mut client);
        client.connect();
        Self { client, role, log: Vec::new(), start: Instant::now() }
    }

    pub fn now(&self) -> u32 {
        self.start.elapsed().as_millis() as u32
    }

    #[track_caller]
    pub fn until<T>(&mut self, mut find: impl FnMut(&mut Self) -> Option<T>) -> T {
        let since = Instant::now();
        loop {
            let (now, Self { client, role, log, .. }) = (self.now(), &mut *self);
            client.poll(now, |event, client| role.take(&event, client, now, log));
            role.poll(client, now);
            if let Some(found) = find(self) {
                return found;
            }
            assert!(since.elapsed().as_secs() < 60, "gave up, with {:?}", self.log);
            self.client.transport_mut().wait(Duration::from_millis(5));
        }
    }

    /// The next line that a peer prints.
    #[track_caller]
    pub fn hear(&mut self, peer: &Script) -> Json {
        self.until(|_| peer.line())
    }

    /// Asserts what comes next in the log.
    #[track_caller]
    pub fn learns(&mut self, expected: &[impl AsRef<str>]) {
        self.until(|it| (it.log.len() >= expected.len()).then_some(()));
        let learned = Vec::from_iter(self.log.drain(..expected.len()));
        assert_eq!(learned, Vec::from_iter(expected.iter().map(AsRef::as_ref)));
    }
}
