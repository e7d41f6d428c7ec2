//! Gets a message back from a broker, without `std` or a heap. Its standard input is a connected
//! socket that never blocks.

#![no_std]
#![no_main]

use rungmq::link::{Endpoint, LinkError, Transport};
use rungmq::{Address, Client, Config, Event, Limits, Memory, Protocol, Publication, QoS};

const TICK_MS: u32 = 10;

#[link(name = "c")]
unsafe extern "C" {
    fn read(file: i32, buffer: *mut u8, len: usize) -> isize;
    fn write(file: i32, bytes: *const u8, len: usize) -> isize;
    safe fn usleep(microseconds: u32) -> i32;
    safe fn abort() -> !;
}

struct Socket;

impl Transport for Socket {
    fn open(&mut self, _: Endpoint<'_>) -> Result<(), LinkError> {
        Ok(())
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        // SAFETY: the pointer and the length are those of one slice.
        Ok(unsafe { read(0, buffer.as_mut_ptr(), buffer.len()) }.max(0) as usize)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        // SAFETY: as above.
        Ok(unsafe { write(0, bytes.as_ptr(), bytes.len()) }.max(0) as usize)
    }

    fn close(&mut self) {}
}

fn gets_its_message_back() -> Option<bool> {
    let mut memory = Memory::<{ Limits::DEFAULT.memory_size() }>::new();
    let brokers = [Address::new("127.0.0.1", 0)];
    let config = Config::new(Protocol::V5, &brokers);
    let mut client = Client::new(memory.block(), &Limits::DEFAULT, &config, Socket).ok()?;
    client.subscribe("tank/level", QoS::AtLeastOnce).ok()?;
    client.publish(Publication::new("tank/level", "71", QoS::AtLeastOnce)).ok()?;
    client.connect();

    Some((0..6000).any(|tick| {
        let mut is_back = false;
        usleep(TICK_MS * 1000);
        client.poll(tick * TICK_MS, |event, _| {
            is_back |= matches!(event, Event::Message(message) if message.payload == b"71");
        });
        is_back
    }))
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    i32::from(gets_its_message_back() != Some(true))
}

// If anything linked `std`, its own handler would clash with this one.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}
