//! The other end of a socket load: it checks what the client publishes, or sends what the client
//! is to receive. It takes the client's arguments, and moves many packets in each system call.
//!
//! With port 0 it is a scripted broker, and prints its port. Otherwise it is a second client of
//! the broker at that port, and prints a line once it is ready.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use rungmq_bench::load::{FILTER, HOST, Load, WINDOW};
use rungmq_bench::wire::*;

const BATCH_BYTES: usize = 64 * 1024;

fn main() {
    let mut load = Load::from_arguments();
    let is_broker = load.port == 0;
    let mut link = if is_broker { accept(&load) } else { connect(&load) };
    if load.publishes {
        check_all(&mut link, &mut load)
    } else {
        send_all(&mut link, &mut load)
    }
    if !is_broker {
        put_packet(&mut link.output, DISCONNECT, &[]);
    }
    link.flush();
    while link.fill() {}
    let is_clean = matches!(link.input[link.start..link.end], [] | [DISCONNECT, 0]);
    assert!(is_clean, "more came than the load holds");
}

fn accept(load: &Load) -> Link {
    let listener = TcpListener::bind((HOST, 0)).unwrap();
    println!("{}", listener.local_addr().unwrap().port());
    let mut link = Link::new(listener.accept().unwrap().0);
    link.expect(CONNECT);
    put_packet(&mut link.output, CONNACK, &[&[0, 0]]);
    if !load.publishes {
        let id = link.expect(SUBSCRIBE)[..2].to_vec();
        put_packet(&mut link.output, SUBACK, &[&id, &[load.qos]]);
    }
    link
}

fn connect(load: &Load) -> Link {
    let mut link = Link::new(TcpStream::connect((HOST, load.port)).unwrap());
    put_packet(&mut link.output, CONNECT, &[b"\0\x04MQTT\x04\x02\0\0", b"\0\x03far"]);
    assert_eq!(link.expect(CONNACK), [0, 0]);
    if load.publishes {
        let filter = FILTER.as_bytes();
        put_packet(&mut link.output, SUBSCRIBE, &[&[0, 1], &text_len(filter), filter, &[load.qos]]);
        assert_eq!(link.expect(SUBACK), [0, 1, load.qos]);
    }
    println!("ready");
    link
}

fn check_all(link: &mut Link, load: &mut Load) {
    while load.messages.arrived() < load.count {
        let first = PUBLISH | load.qos << 1;
        let Publish { topic, id, payload, .. } =
            Publish::read(first, link.expect(first), false).expect("a whole PUBLISH");
        load.messages.check(topic, payload);
        if load.qos > 0 {
            put_packet(&mut link.output, PUBACK, &[&id]);
        }
    }
}

fn send_all(link: &mut Link, load: &mut Load) {
    let (qos, window) = (load.qos, usize::from(WINDOW));
    for sequence in 0..load.count + window {
        if qos > 0 && sequence >= window {
            assert_eq!(link.expect(PUBACK), packet_id(sequence - window));
        }
        if sequence < load.count {
            let (topic, payload) = load.messages.get(sequence);
            let (topic, id) = (topic.as_bytes(), packet_id(sequence));
            Publish { qos, topic, id, properties: None, payload }.put(&mut link.output);
        }
        if link.output.len() >= BATCH_BYTES {
            link.flush();
        }
    }
}

/// A socket whose output waits until there is no more input to answer.
struct Link {
    socket: TcpStream,
    output: Vec<u8>,
    input: Vec<u8>,
    start: usize,
    end: usize,
}

impl Link {
    fn new(socket: TcpStream) -> Self {
        socket.set_nodelay(true).unwrap();
        Self { socket, output: Vec::new(), input: vec![0; 4 * BATCH_BYTES], start: 0, end: 0 }
    }

    /// The body of the next packet, which must start with `first`.
    fn expect(&mut self, first: u8) -> &[u8] {
        while take_packet(&mut &self.input[self.start..self.end]).is_none() {
            self.flush();
            assert!(self.fill(), "the link closed before the load was over");
        }
        let mut rest = &self.input[self.start..self.end];
        let (found, body) = take_packet(&mut rest).unwrap();
        assert_eq!(found, first, "the wrong packet came");
        self.start = self.end - rest.len();
        body
    }

    /// Waits for more input, and says whether any came.
    fn fill(&mut self) -> bool {
        self.input.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        let count = self.socket.read(&mut self.input[self.end..]).unwrap();
        self.end += count;
        count > 0
    }

    fn flush(&mut self) {
        self.socket.write_all(&self.output).unwrap();
        self.output.clear();
    }
}
