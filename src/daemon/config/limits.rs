//! The `[limits]` table. What is left out follows the size of the machine.

use anyhow::{Result, ensure};
use rungmq::broker::Limits as HubLimits;
use serde::{Deserialize, Serialize};

use crate::daemon::memory;
use crate::daemon::rate::Rate;

/// A machine with this much memory gets the whole of each default, and a smaller one its share.
const AMPLE_MEMORY: u64 = 8 << 30;
const UNFINISHED_BYTES: u32 = 1 << 30;
/// More than a 100 Mbit/s link carries.
const BYTES_PER_SECOND: u32 = 16 << 20;

macro_rules! limits {
    (scaled: $($scaled:ident),*; fixed: $($fixed:ident: $type:ty),*) => {
        #[derive(Clone, Copy, Default, Deserialize, Serialize)]
        #[serde(deny_unknown_fields)]
        pub struct Limits {
            memory_bytes: Option<u64>,
            $($scaled: Option<u32>,)*
            unfinished_bytes: Option<u32>,
            client_bytes_per_second: Option<u32>,
            $($fixed: Option<$type>,)*
        }

        impl Limits {
            fn fill_in_the_hubs(&mut self, scale: impl Fn(u32) -> u32) {
                $(self.$scaled.get_or_insert(scale(HubLimits::SERVER.$scaled));)*
                $(self.$fixed.get_or_insert(HubLimits::SERVER.$fixed);)*
            }

            /// The key and the value of each that follows the memory.
            fn scaled(&self) -> impl Iterator<Item = (&'static str, u32)> {
                let hub = self.of_the_hub();
                [$((stringify!($scaled), hub.$scaled)),*].into_iter()
            }

            pub fn of_the_hub(&self) -> HubLimits {
                let server = HubLimits::SERVER;
                HubLimits {
                    $($scaled: self.$scaled.unwrap_or(server.$scaled),)*
                    $($fixed: self.$fixed.unwrap_or(server.$fixed),)*
                    ..server
                }
            }
        }
    };
}

limits! {
    scaled: clients, kept_sessions, subscriptions, levels, level_bytes, packet_bytes, messages,
        message_bytes, deliveries, queue_messages, queue_bytes, crowded_messages, crowded_bytes,
        retained, retained_bytes, name_bytes, will_bytes, alias_bytes;
    fixed: aliases: u16, receive_maximum: u16, send_maximum: u16
}

impl Limits {
    /// Gives each limit that is left out its default, and checks them all.
    pub fn fill_in(&mut self) -> Result<()> {
        let (given, memory) = (*self, self.memory());
        self.memory_bytes = Some(memory);
        ensure!(memory >= 16 << 20, "limits.memory_bytes must be at least 16777216");
        let scale =
            |whole: u32| (u64::from(whole) * memory.min(AMPLE_MEMORY) / AMPLE_MEMORY) as u32;
        self.fill_in_the_hubs(scale);
        let hub = self.of_the_hub();
        let within = |default: u32, queue: u32| Some(default.min(queue.div_ceil(2)));
        self.crowded_messages =
            given.crowded_messages.or(within(hub.crowded_messages, hub.queue_messages));
        self.crowded_bytes = given.crowded_bytes.or(within(hub.crowded_bytes, hub.queue_bytes));
        self.unfinished_bytes.get_or_insert(scale(UNFINISHED_BYTES).max(hub.packet_bytes));
        self.client_bytes_per_second.get_or_insert(BYTES_PER_SECOND);

        let hub = self.of_the_hub();
        let others = [
            ("unfinished_bytes", self.unfinished_bytes.unwrap_or(0)),
            ("receive_maximum", hub.receive_maximum.into()),
            ("send_maximum", hub.send_maximum.into()),
        ];
        for (key, value) in self.scaled().chain(others) {
            let range = match key {
                "packet_bytes" => 64..=268_435_460,
                "crowded_messages" => 1..=hub.queue_messages,
                "crowded_bytes" => 1..=hub.queue_bytes,
                "unfinished_bytes" => hub.packet_bytes..=u32::MAX,
                "receive_maximum" => 1..=65_535,
                "send_maximum" => 1..=32_767,
                _ => 1..=u32::MAX,
            };
            let (least, most) = (range.start(), range.end());
            ensure!(
                range.contains(&value),
                "limits.{key} is {value}, and must be {least} to {most}"
            );
        }
        // One read may bring 64 kB, which must not take long to pay for.
        ensure!(
            !(1..131_072).contains(&self.client_rate().per_second),
            "limits.client_bytes_per_second must be at least 131072, or 0 for no limit"
        );
        Ok(())
    }

    /// The memory that the defaults follow.
    pub fn memory(&self) -> u64 {
        self.memory_bytes.unwrap_or_else(memory::available)
    }

    /// The most bytes of packets that have begun to arrive, on all links.
    pub fn unfinished_bytes(&self) -> usize {
        self.unfinished_bytes.unwrap_or(UNFINISHED_BYTES) as usize
    }

    /// How fast one client on another machine may send, with two seconds' worth at once.
    pub fn client_rate(&self) -> Rate {
        let per_second = self.client_bytes_per_second.unwrap_or(BYTES_PER_SECOND);
        Rate { per_second, burst: per_second.saturating_mul(2) }
    }
}
