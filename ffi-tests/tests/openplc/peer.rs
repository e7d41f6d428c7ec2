//! The rest of the plant: mosquitto's own clients.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use crate::plc::eventually;
use crate::program::run;
use crate::support::mosquitto::{Mosquitto, Options};
use crate::support::port::ReservedPort;

/// Its log shows subscriptions.
pub fn broker<'a>() -> Options<'a> {
    Mosquitto::options().line("log_type all").line("set_tcp_nodelay true")
}

/// Waits until the broker has taken a subscription at QoS 1.
pub fn wait_for_subscription(broker: &mut Mosquitto, filter: &str) {
    broker.wait_for_log(&format!(" 1 {filter}\n"));
}

fn client(program: &str, port: u16) -> Command {
    let mut command = Command::new(program);
    command.args(["-h", "127.0.0.1", "-p", &port.to_string()]);
    command
}

pub fn publish(broker: &Mosquitto, topic: &str, payload: &str) {
    run(client("mosquitto_pub", broker.port()).args(["-q", "1", "-t", topic, "-m", payload]));
}

/// Publishes at the PLC's own broker, and gives mosquitto_pub's words if that fails.
pub fn publish_as_hmi(port: &ReservedPort, topic: &str, payload: &str) -> Result<(), String> {
    let mut command = client("mosquitto_pub", port.number());
    command.args(["-u", "hmi", "-P", "secret"]);
    let output = command.args(["-q", "1", "-t", topic, "-m", payload]).output().unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

/// What the broker keeps on a topic.
pub fn retained(broker: &Mosquitto, topic: &str) -> String {
    let only_one = ["--retained-only", "-C", "1", "-W", "60", "-N"];
    run(client("mosquitto_sub", broker.port()).args(only_one).args(["-t", topic]))
}

/// Hears every message, until it is dropped.
pub struct Listener {
    process: Child,
    lines: Receiver<String>,
    heard: Vec<String>,
}

impl Listener {
    pub fn new(broker: &mut Mosquitto) -> Self {
        let mut command = client("mosquitto_sub", broker.port());
        command.args(["-q", "1", "-v", "-t", "#"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(process.stdout.take().unwrap()), channel());
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        let listener = Self { process, lines, heard: Vec::new() };
        wait_for_subscription(broker, "#");
        listener
    }

    /// Forgets the messages that came with or before the last that was waited for.
    pub fn forget(&mut self) {
        self.heard.clear();
    }

    /// Waits for a message, which then counts no more.
    #[track_caller]
    pub fn hear(&mut self, topic: &str, payload: &str) {
        let line = format!("{topic} {payload}");
        eventually(|| {
            self.heard.extend(self.lines.try_iter());
            let place = self.heard.iter().position(|heard| *heard == line);
            let place = place.ok_or_else(|| format!("{line:?} is not in {:#?}", self.heard))?;
            self.heard.remove(place);
            Ok(())
        });
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
