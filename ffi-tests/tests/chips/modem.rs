//! The far end of a chip's UART. It joins that to the broker, as `chips/modem.c` signals.

use std::io::{BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::process::{ChildStdin, ChildStdout};
use std::thread::{self, JoinHandle};

/// A signal follows this, and one in the data is doubled.
const ESCAPE: u8 = 0xDB;
const OPEN: u8 = b'O';
const CLOSE: u8 = b'C';
const MUTE: u8 = b'M';

/// Serves the chip until it stops.
pub fn serve(from_chip: ChildStdout, mut to_chip: ChildStdin, port: u16) {
    let mut bytes = BufReader::new(from_chip).bytes().map(Result::unwrap);
    // Between connections, only the signal to open means anything.
    while let Some(symbol) = next_symbol(&mut bytes) {
        if let Symbol::Signal(OPEN) = symbol {
            let broker = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
            broker.set_nodelay(true).unwrap();
            let downlink = downlink(broker.try_clone().unwrap(), to_chip);
            uplink(&mut bytes, &broker);
            // This fails only if the broker has closed first.
            let _ = broker.shutdown(Shutdown::Write);
            // The downlink lasts until the broker has closed too. A connection that came sooner
            // could be a takeover, at which mosquitto drops the Will of a kept session.
            to_chip = downlink.join().unwrap();
        }
    }
}

enum Symbol {
    Data(u8),
    Signal(u8),
}

fn next_symbol(bytes: &mut impl Iterator<Item = u8>) -> Option<Symbol> {
    Some(match bytes.next()? {
        ESCAPE => match bytes.next()? {
            ESCAPE => Symbol::Data(ESCAPE),
            signal => Symbol::Signal(signal),
        },
        byte => Symbol::Data(byte),
    })
}

/// Passes the chip's bytes on until it closes the connection.
fn uplink(bytes: &mut impl Iterator<Item = u8>, mut broker: &TcpStream) {
    let mut is_heard = true;
    loop {
        match next_symbol(bytes) {
            Some(Symbol::Data(byte)) => is_heard = is_heard && broker.write_all(&[byte]).is_ok(),
            Some(Symbol::Signal(MUTE)) => is_heard = false,
            Some(Symbol::Signal(CLOSE)) | None => return,
            Some(Symbol::Signal(other)) => panic!("signal {other:#x} on an open connection"),
        }
    }
}

/// Passes the broker's bytes on until the connection ends, and then gives the UART back.
fn downlink(broker: TcpStream, mut to_chip: ChildStdin) -> JoinHandle<ChildStdin> {
    thread::spawn(move || {
        let data = BufReader::new(broker).bytes().map_while(Result::ok);
        let escaped = data.flat_map(|byte| vec![byte; if byte == ESCAPE { 2 } else { 1 }]);
        let mut all = [ESCAPE, OPEN].into_iter().chain(escaped).chain([ESCAPE, CLOSE]);
        // This fails only if the chip has stopped, and then its exit status tells why.
        let _ = all.try_for_each(|byte| to_chip.write_all(&[byte]));
        to_chip
    })
}
