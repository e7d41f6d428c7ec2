//! What a real broker cannot be made to do on cue: drop a link at a given byte, or follow a script.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread::{self, JoinHandle};

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// After how many bytes a link is cut.
#[derive(Clone, Copy)]
pub enum Cut {
    ToBroker(u64),
    FromBroker(u64),
}

/// A port that leads to the broker's. Its first link is cut, and its second is left alone.
pub fn faulty_link(broker: u16, cut: Cut) -> u16 {
    let (listener, port) = listen();
    let first = match cut {
        Cut::ToBroker(count) => (count, u64::MAX),
        Cut::FromBroker(count) => (u64::MAX, count),
    };
    thread::spawn(move || {
        for (up, down) in [first, (u64::MAX, u64::MAX)] {
            let client = listener.accept().unwrap().0;
            let broker = TcpStream::connect(("127.0.0.1", broker)).unwrap();
            carry(&client, &broker, up);
            carry(&broker, &client, down);
        }
    });
    port
}

fn carry(from: &TcpStream, to: &TcpStream, count: u64) {
    let (from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    thread::spawn(move || {
        // Either end may be gone already.
        let _ = io::copy(&mut (&from).take(count), &mut to);
        let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
    });
}

/// One client's link to a scripted broker, for packets of under 128 bytes.
pub struct Script(TcpStream);

pub fn scripted<T: Send + 'static>(
    script: impl FnOnce(Script) -> T + Send + 'static,
) -> (u16, JoinHandle<T>) {
    let (listener, port) = listen();
    (port, thread::spawn(move || script(Script(listener.accept().unwrap().0))))
}

impl Script {
    /// The body of the next packet.
    pub fn read(&mut self) -> Vec<u8> {
        let mut header = [0; 2];
        self.0.read_exact(&mut header).unwrap();
        let mut body = vec![0; header[1].into()];
        self.0.read_exact(&mut body).unwrap();
        body
    }

    pub fn send(&mut self, packets: &[(u8, &[u8])]) {
        let framed =
            packets.iter().map(|&(first, body)| [&[first, body.len() as u8], body].concat());
        self.0.write_all(&framed.collect::<Vec<_>>().concat()).unwrap();
    }

    pub fn wait_for_input(&self) {
        self.0.peek(&mut [0]).unwrap();
    }

    /// Accepts a 3.1.1 client.
    pub fn accept(&mut self) {
        self.read();
        self.send(&[(0x20, &[0, 0])]);
    }

    /// Accepts it, and answers its SUBSCRIBE with these codes.
    pub fn grant(&mut self, codes: &[u8]) {
        self.accept();
        let subscribe = self.read();
        self.send(&[(0x90, &[&subscribe[..2], codes].concat())]);
    }

    /// All that the client sends until it closes the link.
    pub fn rest(mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.0.read_to_end(&mut bytes).unwrap();
        bytes
    }
}
