//! Reaching a name.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rungmq::link::posix::Tcp;
use rungmq::link::{Endpoint, LinkError, Stage, Transport};

use super::rig::*;
use crate::support::port::ReservedPort;

const SLOW: Endpoint<'static> = Endpoint::new(c"slow.test", 0);

fn resolving_to(addresses: Vec<SocketAddr>) -> Tcp {
    Tcp::new().unwrap().with_resolver(move |_, _| Ok(addresses.clone()))
}

/// A resolver in which `slow.test` hangs until it is released.
#[derive(Default)]
struct Hang {
    entered: AtomicUsize,
    left: AtomicUsize,
    answer: OnceLock<SocketAddr>,
}

impl Hang {
    fn new(other_names: SocketAddr) -> (Arc<Self>, Tcp) {
        let hang = Arc::new(Self::default());
        let shared = hang.clone();
        let tcp = Tcp::new().unwrap().with_resolver(move |host, _| {
            if host != "slow.test" {
                return Ok(vec![other_names]);
            }
            shared.entered.fetch_add(1, SeqCst);
            let answer = *shared.answer.wait();
            shared.left.fetch_add(1, SeqCst);
            Ok(vec![answer])
        });
        (hang, tcp)
    }

    /// Starts one more look-up and leaves it hanging.
    fn enter(&self, tcp: &mut Tcp) {
        let before = self.entered.load(SeqCst);
        tcp.open(SLOW).unwrap();
        eventually(|| {
            assert_eq!(tcp.poll_open(), Ok(Stage::LookingUp));
            self.entered.load(SeqCst) > before
        });
    }

    fn release(&self, answer: SocketAddr) {
        self.answer.set(answer).unwrap();
    }
}

#[test]
fn the_system_resolver_finds_localhost() {
    let (server, mut tcp) = plain_pair();
    server.link_as(&mut tcp, c"localhost").unwrap().send(b"hello");
    assert_eq!(receive(&mut tcp, 5).unwrap(), b"hello");
}

#[test]
fn a_failed_lookup_names_the_host_and_the_cause_on_one_line() {
    let mut tcp = Tcp::new().unwrap().with_resolver(|_, _| Err(io::Error::other("no\nserver")));
    assert_eq!(open(&mut tcp, c"broker.test", 0), Err(LinkError::NameNotFound));
    assert_eq!(tcp.last_error().unwrap(), r"broker.test: no\nserver");
}

#[test]
fn every_open_looks_the_name_up_afresh() {
    let servers = [Server::plain(), Server::on("::1")];
    let (addresses, calls) = (servers.each_ref().map(Server::address), AtomicUsize::new(0));
    let resolver = move |_: &str, _| Ok(vec![addresses[calls.fetch_add(1, SeqCst)]]);
    let mut tcp = Tcp::new().unwrap().with_resolver(resolver);
    for server in &servers {
        server.link_as(&mut tcp, c"broker.test").unwrap();
        tcp.close();
    }
}

#[test]
fn refusing_and_black_holed_addresses_give_way_to_the_next() {
    let (nobody, hole, server) = (ReservedPort::new(), BlackHole::new(), Server::plain());
    let mut tcp = resolving_to(vec![nobody.address(), hole.address(), server.address()]);
    server.link_as(&mut tcp, c"broker.test").unwrap().send(b"hello");
    assert_eq!(receive(&mut tcp, 5).unwrap(), b"hello");
}

#[test]
fn a_name_whose_addresses_all_refuse_is_refused() {
    let nobody = [ReservedPort::new(), ReservedPort::new()];
    let mut tcp = resolving_to(nobody.iter().map(ReservedPort::address).collect());
    assert_eq!(open(&mut tcp, c"broker.test", 0), Err(LinkError::Refused));
}

#[test]
fn a_slow_lookup_shows_as_its_stage_and_then_goes_on() {
    let hole = BlackHole::new();
    let (hang, mut tcp) = Hang::new(hole.address());
    hang.enter(&mut tcp);
    hang.release(hole.address());
    assert_eq!(reach(&mut tcp, Stage::Connecting), Ok(()));
}

#[test]
fn a_hanging_lookup_neither_holds_up_nor_answers_a_later_link() {
    let (server, nobody) = (Server::plain(), ReservedPort::new());
    let (hang, mut tcp) = Hang::new(server.address());
    hang.enter(&mut tcp);
    tcp.close();
    server.link_as(&mut tcp, c"quick.test").unwrap();
    tcp.close();
    hang.release(nobody.address());
    eventually(|| hang.left.load(SeqCst) == 1);
    server.link_as(&mut tcp, c"quick.test").unwrap();
}

#[test]
fn hanging_lookups_do_not_pile_up() {
    let server = Server::plain();
    let (hang, mut tcp) = Hang::new(server.address());
    for _ in 0..4 {
        hang.enter(&mut tcp);
    }
    for _ in 0..20 {
        tcp.open(SLOW).unwrap();
        tcp.wait(Duration::from_millis(2));
        assert_eq!(tcp.poll_open(), Ok(Stage::LookingUp));
    }
    assert_eq!(hang.entered.load(SeqCst), 4);
    hang.release(server.address());
    assert_eq!(reach(&mut tcp, Stage::Open), Ok(()));
}

#[test]
fn drop_does_not_wait_for_a_lookup_but_join_does() {
    let nobody = ReservedPort::new();
    let (hang, mut tcp) = Hang::new(nobody.address());
    hang.enter(&mut tcp);
    drop(tcp);
    hang.release(nobody.address());

    let (hang, mut tcp) = Hang::new(nobody.address());
    hang.enter(&mut tcp);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_millis(50));
            hang.release(nobody.address());
        });
        tcp.join();
        assert_eq!(hang.left.load(SeqCst), 1);
    });
}
