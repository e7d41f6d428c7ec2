//! Reaches the parts of the core that the C interface does not. It is linked and never run.
//!
//! Every input is [`unknown`], so the compiler can remove a check only if no input fails it.

#![no_std]

use core::hint::black_box;
use core::mem::MaybeUninit;

use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write, WriteReady};
use embedded_storage::nor_flash::{self, NorFlash, NorFlashErrorKind, ReadNorFlash};
use rungmq::app::spool::{Nor, Spool};
use rungmq::app::{Bindings, Device, Format, Json, Value, respond};
use rungmq::broker::Broker;
use rungmq::link::embedded_io::{Fixed, Fresh};
use rungmq::link::memory::Wire;
use rungmq::link::websocket::WebSocket;
use rungmq::link::{Listener, Transport};
use rungmq::protocol::{self, Codec, Packet, PropertyWriter, V5, V311};
use rungmq::{Client, Handle, Properties, Property, QoS};

#[cfg(feature = "panic-handler")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn rungmq_has_a_panic_path() -> !;
    }
    rungmq_has_a_panic_path()
}

#[unsafe(no_mangle)]
pub extern "C" fn firmware_main() {
    codec::<V311>();
    codec::<V5>();
    black_box(protocol::requested_version(unknown()).is_ok());
    properties();

    client(Fixed::new(Uart));
    client(Fresh::new(|_| unknown::<Result<Uart, _>>()));
    client(Wire::new(unknown(), unknown()).ends().0);
    let (buffer, path): (&mut [u8], &str) = unknown();
    WebSocket::new(Fixed::new(Uart), buffer, path, unknown()).map(client).ok();
    device(Fixed::new(Uart));
    values();
    black_box(spool());
    broker();
}

/// A value about which the compiler knows nothing.
fn unknown<T>() -> T {
    loop {
        if let Some(value) = black_box(None) {
            return value;
        }
    }
}

fn codec<C: Codec>() {
    black_box(&C::decode(unknown()));
    black_box(&C::encode(&unknown::<Packet<'_>>(), unknown()));
}

fn properties() {
    black_box(&Properties::new(unknown()));
    for property in unknown::<Properties<'_>>().iter() {
        black_box(property);
    }
    let mut writer = PropertyWriter::new(unknown());
    black_box(writer.push(unknown::<Property<'_>>()).is_ok());
    black_box(writer.finish());
}

fn client(transport: impl Transport) {
    let memory: &mut [MaybeUninit<u8>] = unknown();
    let Ok(mut client) = Client::new(memory, unknown(), unknown(), transport) else { return };
    while unknown() {
        black_box(client.poll(unknown(), |event, handle| {
            black_box(event);
            calls(handle);
        }));
    }
    black_box(client.into_transport());
}

fn device(transport: impl Transport) {
    let made = Device::<_, u8>::new(unknown(), unknown(), unknown(), unknown(), transport);
    let Ok(mut device) = made else { return };
    while unknown() {
        black_box(&device.on(unknown::<&str>(), unknown::<QoS>(), unknown()));
        black_box(&device.request(unknown(), unknown(), unknown()));
        black_box(device.poll(unknown(), unknown(), |_, event, handle| {
            unknown::<&mut Bindings<'_>>().take(&event, unknown());
            black_box(&respond(handle, unknown(), unknown()));
        }));
    }
}

fn broker() {
    let listener: &mut dyn Listener = unknown();
    let Ok(mut broker) = Broker::new(unknown(), unknown(), unknown(), listener) else { return };
    while unknown() {
        black_box(broker.poll(unknown(), unknown()));
        let mut host = broker.host(unknown());
        black_box(&host.publish(unknown()));
        black_box(&host.subscribe(unknown::<&str>(), unknown::<QoS>()));
        black_box(&host.unsubscribe(unknown::<&str>()));
        black_box(&host.next_message(unknown()));
        black_box(&host.answer(unknown(), unknown()));
        black_box(&host.disconnect(unknown(), unknown()));
        black_box(&host.end_session(unknown::<&str>()));
        for session in host.sessions() {
            black_box(session);
        }
        broker.flush(unknown());
        black_box(broker.status());
    }
    black_box(broker.shut_down(unknown()));
}

fn values() {
    black_box(&unknown::<Format<'_>>().read(unknown(), unknown()));
    if let Ok(mut json) = Json::new(unknown()) {
        black_box(&json.add(unknown::<&str>(), unknown::<Value<'_>>()));
    }
}

fn calls(handle: &mut Handle<'_>) {
    black_box(&handle.publish(unknown()));
    black_box(&handle.publish_latest(unknown()));
    black_box(&handle.publish_series(unknown()));
    black_box(&handle.publish_untracked(unknown(), unknown()));
    black_box(&handle.subscribe(unknown::<&str>(), unknown::<QoS>()));
    black_box(&handle.unsubscribe(unknown::<&str>()));
    for message in handle.unconfirmed() {
        black_box(message);
    }
}

struct Uart;

impl ErrorType for Uart {
    type Error = ErrorKind;
}

impl Read for Uart {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        black_box(buffer);
        unknown()
    }
}

impl ReadReady for Uart {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        unknown()
    }
}

impl Write for Uart {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        black_box(bytes);
        unknown()
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        unknown()
    }
}

impl WriteReady for Uart {
    fn write_ready(&mut self) -> Result<bool, ErrorKind> {
        unknown()
    }
}

fn spool() -> Option<()> {
    let mut flash = Nor::with_sectors(Chip, unknown(), unknown()).ok()?;
    let mut spool = Spool::new(unknown(), unknown()).ok()?;
    while unknown() {
        black_box((spool.push(unknown()).ok(), spool.service(&mut flash, unknown())));
    }
    Some(())
}

struct Chip;

impl nor_flash::ErrorType for Chip {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Chip {
    const READ_SIZE: usize = 4;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        black_box((offset, bytes));
        unknown()
    }

    fn capacity(&self) -> usize {
        unknown()
    }
}

impl NorFlash for Chip {
    const WRITE_SIZE: usize = 8;
    const ERASE_SIZE: usize = 2048;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), NorFlashErrorKind> {
        black_box((from, to));
        unknown()
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), NorFlashErrorKind> {
        black_box((offset, bytes));
        unknown()
    }
}
