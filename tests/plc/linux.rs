//! Profiles, tasks and stops on a Linux controller, against mosquitto.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use rungmq::plc::linux::Controller;
use tempfile::TempDir;

use crate::plant::{ErrorId, Instance};
use crate::support::certificates::Certificates;
use crate::support::mosquitto::Mosquitto;
use crate::support::port::ReservedPort;

pub struct Site {
    pub controller: Controller,
    pub profiles: TempDir,
    pub run: u32,
}

impl Site {
    pub fn new() -> Self {
        let (controller, profiles) = (Controller::new().unwrap(), TempDir::new().unwrap());
        Self { run: controller.start(profiles.path().into()), controller, profiles }
    }

    pub fn save(&self, text: impl AsRef<[u8]>) {
        fs::write(self.profiles.path().join("plant.toml"), text).unwrap();
    }

    #[track_caller]
    fn scan_until(&self, blocks: &[&Instance], mut is_done: impl FnMut() -> bool) {
        let start = Instant::now();
        loop {
            for block in blocks {
                self.controller.call(block.signature, &block.wires());
                block.check_exclusion();
            }
            if is_done() {
                return;
            }
            assert!(start.elapsed() < Duration::from_secs(60), "it never came about");
            sleep(Duration::from_micros(200));
        }
    }

    /// What a new run makes of a profile: its error in words, or nothing once it has connected.
    fn try_profile(&mut self, port: u16, text: impl AsRef<[u8]>) -> Option<(ErrorId, String)> {
        self.save(text);
        self.run = self.controller.start(self.profiles.path().into());
        let client = client(port, "plant");
        self.scan_until(&[&client], || client.is("CONNECTED") || client.is("ERROR"));
        client.error().map(|error| (error, client.string("ERROR_TEXT")))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.controller.stop(self.run);
    }
}

fn client(port: u16, profile: &str) -> Instance {
    let client = Instance::new("MQTT_CLIENT");
    client.set("ENABLE", true).set("HOST", "127.0.0.1").set("PORT", i32::from(port));
    client.set("PROFILE", profile);
    client
}

#[test]
fn a_profile_as_people_save_it_gives_the_same_login() {
    let broker = Mosquitto::options().user("plc", "a b#c=").start();
    let (mut site, clean) = (Site::new(), "user = \"plc\"\npassword = \"a b#c=\"\n");
    for text in [
        clean.into(),
        format!("\u{FEFF}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', " \t\n\n"),
        clean.trim_end().replace('"', "'"),
        format!("# The plant\n  {}", clean.replace(" = ", "=")),
    ] {
        assert_eq!(site.try_profile(broker.port(), &text), None, "{text:?}");
    }
}

#[test]
fn a_mistake_in_a_profile_is_named_by_its_line_and_quotes_no_secret() {
    let (mut site, broker) = (Site::new(), Mosquitto::start());
    let utf16: Vec<u8> = "user = 'plc'".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (text, words) in [
        (&b"user = 'plc'\npassword = hunter2"[..], "plant.toml:2: string values must be quoted"),
        (b"password = 123456", "plant.toml:1: password must be in quotes"),
        (b"password = 'hunter2'\n\npassword = 'hunter2'", "plant.toml:3: duplicate key"),
        (b"username = 'hunter2'", "plant.toml:1: unknown key; use host, port"),
        (b"port = 70000", "plant.toml:1: port must be up to 65535"),
        (b"tls = 'yes'", "plant.toml:1: tls must be true or false"),
        (b"password = 'hunter2\xE9'", "plant.toml: save it as UTF-8"),
        (&utf16, "plant.toml: save it as UTF-8"),
    ] {
        let (error, said) = site.try_profile(broker.port(), text).unwrap();
        assert!(error == ErrorId::ProfileInvalid && said.contains(words), "{said}");
        assert!(!said.contains("hunter2") && !said.contains("123456"));
    }
}

#[test]
fn a_profile_that_is_missing_or_wrong_is_read_again_once_it_is_corrected() {
    let (site, broker) = (Site::new(), Mosquitto::options().user("plc", "right").start());
    let client = client(broker.port(), "plant");
    site.scan_until(&[&client], || client.error() == Some(ErrorId::ProfileMissing));
    assert!(client.string("ERROR_TEXT").contains("plant.toml: No such file"));
    site.save("user = 'plc'\npassword = 'not right'");
    site.scan_until(&[&client], || client.error() == Some(ErrorId::BadLogin));
    site.save("user = 'plc'\npassword = 'right'");
    site.scan_until(&[&client], || client.is("CONNECTED"));
}

#[test]
fn a_profile_that_names_certificates_forces_tls_and_verifies_the_broker() {
    let (ours, others, mut site) = (Certificates::new(), Certificates::new(), Site::new());
    let broker = Mosquitto::options().tls(&ours).start();
    let mut trust = |ca: &std::path::Path| {
        fs::copy(ca, site.profiles.path().join("ca.crt")).unwrap();
        site.try_profile(broker.tls_port(), "tls = false\nca = 'ca.crt'").map(|it| it.0)
    };
    assert_eq!([trust(&ours.ca), trust(&others.ca)], [None, Some(ErrorId::Certificate)]);

    let (error, said) =
        site.try_profile(broker.tls_port(), format!("ca = '{}'", "é".repeat(100))).unwrap();
    assert!(
        error == ErrorId::TlsSetup && said.starts_with("...") && said.contains("cannot be read"),
        "{said}"
    );
}

#[test]
fn a_stop_leaves_the_presence_offline_and_the_next_run_no_value() {
    let (mut site, broker) = (Site::new(), Mosquitto::start());
    let (client, presence) = (client(broker.port(), ""), Instance::new("MQTT_PRESENCE"));
    let watcher = Instance::new("MQTT_SUB_STRING");
    presence.set("TOPIC", "plc");
    watcher.set("ENABLE", true).set("TOPIC", "plc").set("ACCEPT_RETAINED", true);
    site.scan_until(&[&client, &presence, &watcher], || watcher.string("VALUE") == "online");
    site.controller.stop(site.run);

    site.run = site.controller.start(site.profiles.path().into());
    site.scan_until(&[&watcher], || true);
    assert_eq!(watcher.string("VALUE"), "");
    site.scan_until(&[&client, &watcher], || watcher.is("VALID"));
    assert_eq!(watcher.string("VALUE"), "offline");
}

#[test]
fn tasks_that_share_a_connection_lose_double_and_reorder_nothing() {
    const COUNT: usize = 300;
    let (site, is_over) = (Site::new(), AtomicBool::new(false));
    let broker = Mosquitto::options().line("set_tcp_nodelay true").start();
    let task = |topic: &str| {
        let (publish, message) = (Instance::new("MQTT_PUBLISH"), Instance::new("MQTT_MESSAGE"));
        message.set("ENABLE", true).set("FILTER", topic);
        let (mut sent, mut seen, mut is_high) = (0, vec![], false);
        site.scan_until(&[&message, &publish], || {
            assert_eq!((publish.error(), message.error()), (None, None));
            seen.extend(message.is("NEW_MESSAGE").then(|| message.string("PAYLOAD")));
            is_high = !is_high && !publish.is("BUSY") && sent < COUNT;
            publish.set("EXECUTE", is_high).set("TOPIC", topic).set("PAYLOAD", sent.to_string());
            sent += usize::from(is_high);
            seen.len() == COUNT
        });
        assert_eq!(seen, (0..COUNT).map(|it| it.to_string()).collect::<Vec<_>>());
    };
    let port = broker.port();
    scope(|tasks| {
        tasks.spawn(|| site.scan_until(&[&client(port, "")], || is_over.load(Ordering::Relaxed)));
        let results =
            ["a", "b", "c"].map(|topic| tasks.spawn(move || task(topic))).map(|it| it.join());
        is_over.store(true, Ordering::Relaxed);
        assert!(results.iter().all(Result::is_ok));
    });
}

#[test]
fn the_profile_in_the_manual_logs_in_over_tls() {
    let (_, rest) = include_str!("../../docs/openplc.md").split_once("```toml\n").unwrap();
    let (profile, _) = rest.split_once("```").unwrap();
    let (certificates, mut site) = (Certificates::new(), Site::new());
    let broker = Mosquitto::options().tls(&certificates).user("line4", "correct horse").start();
    fs::copy(&certificates.ca, site.profiles.path().join("plant-ca.pem")).unwrap();
    // HOST is wired, and goes before the profile's.
    assert_eq!(site.try_profile(broker.tls_port(), profile), None);
}

#[test]
fn a_profile_can_ask_for_websocket() {
    let (mut site, port) = (Site::new(), ReservedPort::new());
    let listener =
        format!("listener {} 127.0.0.1\nsocket_domain ipv4\nprotocol websockets", port.number());
    let _broker = Mosquitto::options().line(&listener).start();
    assert_eq!(site.try_profile(port.number(), "websocket_path = '/mqtt'"), None);
    let (error, words) = site.try_profile(port.number(), "websocket_path = 'mqtt'").unwrap();
    assert!(error == ErrorId::ProfileInvalid && words.contains("must start with /"), "{words}");
}
