//! One run over a socket, as `socket/load.h` describes it.

use std::time::Duration;
use std::{fs, thread};

use rustix::time::{ClockId, clock_gettime};

use crate::messages::{Messages, plant_topics};

pub const HOST: &str = "127.0.0.1";
pub const FILTER: &str = "plant/+/temperature";
/// How many QoS 1 messages may be unanswered.
pub const WINDOW: u16 = 32;

pub struct Load {
    pub port: u16,
    pub publishes: bool,
    pub qos: u8,
    pub count: usize,
    pub messages: Messages,
    pub scans: bool,
    pub is_roomy: bool,
}

impl Load {
    pub fn from_arguments() -> Self {
        let mut words: Vec<String> = std::env::args().skip(1).collect();
        let mut take_option = |name| words.extract_if(.., |word| word == name).count() > 0;
        let (scans, is_roomy) = (take_option("--scan"), take_option("--roomy"));
        let [port, direction, qos, size, count] = &words[..] else {
            panic!("usage: PORT publish|receive QOS SIZE COUNT [--scan] [--roomy]");
        };
        Self {
            port: port.parse().expect("PORT"),
            publishes: direction == "publish",
            qos: qos.parse().expect("QOS"),
            count: count.parse().expect("COUNT"),
            messages: Messages::new(plant_topics(40), size.parse().expect("SIZE")),
            scans,
            is_roomy,
        }
    }

    /// Runs a client, and prints the CPU seconds and the wake-ups that it took.
    pub fn measure(run: impl FnOnce(&mut Self)) {
        let mut load = Self::from_arguments();
        let (woken, start) = (wake_ups(), cpu_seconds());
        run(&mut load);
        let spent = cpu_seconds() - start;
        assert!(load.publishes || load.messages.arrived() == load.count, "messages were lost");
        println!("{spent} {}", wake_ups() - woken);
    }
}

pub fn sleep_until_next_scan() {
    thread::sleep(Duration::from_millis(1));
}

/// Those of the main thread, on which both Rust clients move every message.
fn wake_ups() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let count = status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"));
    count.unwrap().trim().parse().unwrap()
}

/// The CPU time that this process has had.
pub fn cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
