//! A controller with a broker of its own on loopback, and mosquitto's clients around it.

use std::cell::{Cell, RefCell};
use std::fs;
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use crate::instance::Level;
use crate::linux::Site;
use crate::plant::{ErrorId, Instance};
use crate::support::port::ReservedPort;

pub struct Panel {
    pub site: Site,
    pub port: ReservedPort,
    pub broker: Rc<Instance>,
    blocks: RefCell<Vec<Rc<Instance>>>,
    /// How far the blocks' clock is behind. To lessen it lets time pass at once.
    pub lag_ms: Cell<u32>,
}

impl Panel {
    /// No block is called before the first wait.
    pub fn new() -> Self {
        let (broker, port) = (Rc::new(Instance::new("MQTT_BROKER")), ReservedPort::new());
        broker.set("ENABLE", true).set("PORT", i32::from(port.number()));
        let blocks = vec![Rc::clone(&broker)].into();
        Self { site: Site::new(), port, broker, blocks, lag_ms: Cell::new(0) }
    }

    pub fn without_broker() -> Self {
        let panel = Self::new();
        panel.remove(&panel.broker);
        panel
    }

    /// Stops the PLC and starts it again, with no block.
    pub fn restart(&mut self) {
        self.blocks.borrow_mut().clear();
        self.site.run = self.site.controller.start(self.site.profiles.path().into());
    }

    /// A block that is called in every scan, and is enabled if it can be.
    pub fn add(&self, name: &str, pins: &[(&str, Level)]) -> Rc<Instance> {
        let block = Rc::new(Instance::new(name));
        if block.has("ENABLE") {
            block.set("ENABLE", true);
        }
        pins.iter().for_each(|(pin, level)| _ = block.set(pin, level.clone()));
        self.call(&block);
        block
    }

    pub fn call(&self, block: &Rc<Instance>) {
        self.blocks.borrow_mut().push(Rc::clone(block));
    }

    pub fn remove(&self, block: &Rc<Instance>) {
        self.blocks.borrow_mut().retain(|it| !Rc::ptr_eq(it, block));
    }

    #[track_caller]
    pub fn until(&self, mut is_done: impl FnMut() -> bool) {
        let start = Instant::now();
        loop {
            for block in self.blocks.borrow().iter() {
                let (controller, wires) = (&self.site.controller, block.wires());
                match self.lag_ms.get() {
                    0 => controller.call(block.signature, &wires),
                    lag_ms => controller.call_back_dated(block.signature, &wires, lag_ms),
                }
                block.check_exclusion();
            }
            if is_done() {
                return;
            }
            let blocks = || self.blocks.borrow().iter().map(|it| it.outputs()).collect::<String>();
            assert!(start.elapsed().as_secs() < 60, "it never came about:\n{}", blocks());
            sleep(Duration::from_millis(5));
        }
    }

    #[track_caller]
    pub fn until_count(&self, block: &Instance, pin: &str, count: i64) {
        self.until(|| block.count(pin) == count);
    }

    #[track_caller]
    pub fn until_error(&self, block: &Instance, error: ErrorId) {
        self.until(|| block.error() == Some(error));
    }

    pub fn running(self) -> Self {
        self.until(|| self.broker.is("RUNNING"));
        self
    }

    /// Scans until a client of the panel's broker has ended.
    #[track_caller]
    pub fn run(&self, line: &str) -> Result<String, String> {
        self.finish(Peer::start(self.port.number(), line, ""))
    }

    /// What a client has printed, as an error if it failed.
    #[track_caller]
    pub fn finish(&self, mut peer: Peer) -> Result<String, String> {
        self.until(|| peer.process.try_wait().unwrap().is_some());
        if peer.process.wait().unwrap().success() { Ok(peer.said()) } else { Err(peer.said()) }
    }

    /// Starts mosquitto_sub on the panel's broker, and scans until it has subscribed.
    #[track_caller]
    pub fn subscribe(&self, options: &str) -> Peer {
        self.subscribe_at(self.port.number(), options)
    }

    #[track_caller]
    pub fn subscribe_at(&self, port: u16, options: &str) -> Peer {
        let peer = Peer::start(port, &format!("sub -d -v {options}"), "");
        self.until(|| peer.said().contains("received SUBACK"));
        peer
    }

    /// Scans until a subscriber has as many messages as are expected, which they must be.
    #[track_caller]
    pub fn hear(&self, peer: &Peer, expected: &[impl AsRef<str>]) {
        self.until(|| peer.messages().len() >= expected.len());
        assert_eq!(peer.messages(), expected.iter().map(AsRef::as_ref).collect::<Vec<_>>());
    }
}

/// mosquitto_pub or mosquitto_sub, until it is dropped.
pub struct Peer {
    process: Child,
    output: NamedTempFile,
}

impl Peer {
    /// `line` is `pub` or `sub`, and its options.
    pub fn start(port: u16, line: &str, input: &str) -> Self {
        let (output, lines) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        fs::write(&lines, input).unwrap();
        let process = Command::new("stdbuf")
            .arg("-oL")
            .args(format!("mosquitto_{line} -h 127.0.0.1 -p {port}").split_whitespace())
            .stdin(Stdio::from(lines.reopen().unwrap()))
            .stdout(output.as_file().try_clone().unwrap())
            .stderr(output.as_file().try_clone().unwrap())
            .spawn()
            .unwrap();
        Self { process, output }
    }

    pub fn said(&self) -> String {
        fs::read_to_string(&self.output).unwrap()
    }

    /// Each as its topic and its payload.
    pub fn messages(&self) -> Vec<String> {
        let is_log = |line: &&str| line.starts_with("Client ") || line.starts_with("Subscribed ");
        let said = self.said();
        let lines = said.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        lines.filter(|line| !is_log(line)).map(String::from).collect()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// Pins by name, for [`Panel::add`].
macro_rules! pins {
    ($($pin:ident: $level:expr),*) => { &[$((stringify!($pin), $level.into())),*] };
}

pub(crate) use pins;
