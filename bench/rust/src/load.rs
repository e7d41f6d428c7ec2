//! One run over a socket, as `socket/load.h` describes it.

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
}

impl Load {
    pub fn from_arguments() -> Self {
        let words: Vec<String> = std::env::args().skip(1).collect();
        let [port, direction, qos, size, count] = &words[..] else {
            panic!("usage: PORT publish|receive QOS SIZE COUNT");
        };
        Self {
            port: port.parse().expect("PORT"),
            publishes: direction == "publish",
            qos: qos.parse().expect("QOS"),
            count: count.parse().expect("COUNT"),
            messages: Messages::new(plant_topics(40), size.parse().expect("SIZE")),
        }
    }

    /// Runs a client, and prints the CPU seconds that all threads spent meanwhile.
    pub fn measure(run: impl FnOnce(&mut Self)) {
        let mut load = Self::from_arguments();
        let start = cpu_seconds();
        run(&mut load);
        let spent = cpu_seconds() - start;
        assert!(load.publishes || load.messages.arrived() == load.count, "messages were lost");
        println!("{spent}");
    }
}

fn cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
