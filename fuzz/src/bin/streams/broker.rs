//! Four clients say anything to a broker of either kind.

use std::mem::MaybeUninit;

use rungmq::broker::{Broker, Limits, Open, Settings, Status};
use rungmq::protocol::decode_any_connack;
use rungmq::protocol::wire::FixedHeader;
use rungmq_fuzz::Input;

use crate::tests::net::{Net, Pipe};
use crate::tests::server::Server;
use crate::{START, Story, assert_is_mqtt, packet};

const LIMITS: Limits = Limits {
    clients: 3,
    kept_sessions: 2,
    subscriptions: 8,
    messages: 8,
    queue_messages: 6,
    crowded_messages: 3,
    retained: 4,
    aliases: 2,
    receive_maximum: 3,
    send_maximum: 2,
    ..Limits::DEFAULT
};

enum Core<'m> {
    Carved(Box<Broker<'m, Net>>),
    Grown(Box<Server>),
}

macro_rules! host {
    ($rig:expr, |$host:ident| $calls:expr) => {
        match (&mut $rig.core, &mut Open) {
            (Core::Carved(broker), hooks) => {
                let $host = &mut broker.host(hooks);
                $calls
            }
            (Core::Grown(server), hooks) => {
                let $host = &mut server.hub.host(hooks);
                $calls
            }
        }
    };
}

struct Rig<'m> {
    core: Core<'m>,
    net: Net,
    now: u32,
}

impl Rig<'_> {
    fn pipe<T>(&self, number: usize, change: impl FnOnce(&mut Pipe) -> T) -> T {
        change(&mut self.net.0.borrow_mut().all[number])
    }

    /// Polls until the broker would sleep, and says for how long.
    fn settle(&mut self) -> u32 {
        for _ in 0..100_000 {
            let before = self.net.activity();
            let wait = match &mut self.core {
                Core::Carved(broker) => broker.poll(self.now, &mut Open),
                Core::Grown(server) => server.poll(self.now, &mut Open),
            };
            if !wait.has_more() && self.net.activity() == before {
                return wait.0;
            }
        }
        panic!("the broker spins");
    }

    fn advance(&mut self, milliseconds: u32) {
        self.now = self.now.wrapping_add(milliseconds);
        self.settle();
    }

    fn status(&self) -> Status {
        match &self.core {
            Core::Carved(broker) => broker.status(),
            Core::Grown(server) => server.hub.status(),
        }
    }

    /// Without its links and sessions, the broker holds only what is retained, and still serves.
    fn clear_out(&mut self) {
        self.net.0.borrow_mut().all.iter_mut().for_each(|pipe| pipe.is_cut = true);
        while self.net.0.borrow().all.iter().any(|pipe| !pipe.is_closed) {
            assert!(self.now.wrapping_sub(START) < 1 << 30, "a link is never closed");
            self.advance(11_000);
        }
        let names: Vec<String> = host!(self, |host| host
            .sessions()
            .map(|it| it.who.client_id.as_str().into())
            .collect());
        for name in names {
            host!(self, |host| host.end_session(&name)).unwrap();
            self.settle();
        }
        self.advance(1000);
        let it = self.status();
        let awaiting = it.awaiting_puback + it.awaiting_pubrec + it.awaiting_pubcomp;
        let held = [it.clients, it.sessions, it.subscriptions, it.waiting, it.awaiting_pubrel];
        assert_eq!((held, awaiting, it.messages), ([0; 5], 0, it.retained), "{it:#?}");

        let last = self.net.dial();
        self.pipe(last, |pipe| pipe.to_broker.extend(b"\x10\x0D\0\x04MQTT\x04\x02\0\0\0\x01z"));
        self.settle();
        self.pipe(last, |pipe| assert_eq!(pipe.from_broker, [0x20, 2, 0, 0]));
    }
}

pub fn play(mut input: Input<'_>, piece: usize) -> Story {
    let (net, choices) = (Net::default(), input.byte());
    let settings = Settings { drops_oldest: choices & 2 != 0, ..Settings::DEFAULT };
    let mut block = vec![MaybeUninit::new(0xA5); LIMITS.memory_size()];
    let core = match choices & 1 {
        0 => Core::Carved(Broker::new(&mut block, &LIMITS, &settings, net.clone()).unwrap().into()),
        _ => Core::Grown(Server::new(&LIMITS, &settings, net.clone()).into()),
    };
    let (mut rig, mut links, mut has_races) = (Rig { core, net, now: START }, [None; 4], false);
    while !input.is_empty() {
        let step = input.byte();
        let link = &mut links[usize::from(step >> 4 & 3)];
        let open = link.filter(|&it| rig.pipe(it, |pipe| !pipe.is_closed && !pipe.is_cut));
        let link = *link.insert(open.unwrap_or_else(|| rig.net.dial()));
        let (bytes, is_burst) = match step & 7 {
            0..=2 => (packet(&mut input, step & 7 == 2), step & 8 != 0),
            3 => (input.run().into(), true),
            4 => (vec![], rig.pipe(link, |pipe| std::mem::replace(&mut pipe.is_cut, true))),
            5 => {
                rig.pipe(link, |pipe| pipe.room = input.pick(&[0, 1, 9, 100, usize::MAX]));
                (vec![], true)
            }
            _ => {
                rig.settle();
                rig.advance(input.pick(&[1, 100, 1000, 4000, 100_000]));
                continue;
            }
        };
        // A CONNECT that is too large gets an answer only if its version came with its header.
        has_races |= is_burst || bytes.len() > LIMITS.packet_bytes as usize && bytes[0] == 0x10;
        // In one story a packet waits whole, and in the other it comes bit by bit.
        for part in bytes.chunks(if is_burst { usize::MAX } else { piece }) {
            rig.pipe(link, |pipe| pipe.to_broker.extend(part));
            if !is_burst {
                rig.settle();
            }
        }
        if is_burst {
            rig.pipe(link, |pipe| pipe.piece = piece);
        } else {
            rig.settle();
        }
    }
    rig.settle();
    rig.clear_out();

    let mut sent: Vec<_> = rig.net.0.borrow().all.iter().map(|it| it.from_broker.clone()).collect();
    for bytes in &mut sent {
        // An assigned Client Identifier ends in random digits.
        if let Some(at) = bytes.windows(7).position(|it| it == b"\x12\0\x14auto") {
            bytes.iter_mut().skip(at + 7).take(16).for_each(|digit| *digit = b'0');
        }
        if let Ok((header, body)) = FixedHeader::decode(bytes)
            && let Some(body) = body.get(..header.remaining as usize)
        {
            assert_eq!(header.first, 0x20, "[MQTT-3.2.0-1]");
            assert_is_mqtt(bytes, decode_any_connack(body).unwrap().0);
        }
    }
    Story { sent, told: vec![], has_races }
}
