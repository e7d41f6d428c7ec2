//! What a transport costs its host: heap calls, threads, descriptors and signals.

#![allow(unsafe_code, reason = "an allocator that counts, and SIGPIPE as a C program has it")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::CStr;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, thread};

use rungmq::link::posix::Tcp;
use rungmq::link::{Endpoint, LinkError, Stage, Transport};

use super::rig::*;
use crate::support::port::ReservedPort;

thread_local!(pub static HEAP_CALLS: Cell<usize> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_CALLS.set(HEAP_CALLS.get() + 1);
        // SAFETY: our caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP_CALLS.set(HEAP_CALLS.get() + 1);
        // SAFETY: our caller's promise is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Runs the calling test again in a process of its own, where other tests cannot disturb it.
pub fn alone(test: impl FnOnce()) {
    const MARK: &str = "RUNGMQ_TEST_ALONE";
    if env::var_os(MARK).is_some() {
        return test();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap()]).env(MARK, "1");
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{}: {report}", output.status);
}

fn entries(folder: &str) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn descriptors_and_threads() -> (usize, usize) {
    (entries("/proc/self/fd").len(), entries("/proc/self/task").len())
}

fn field(file: PathBuf, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
}

plain_and_tls!(the_polling_thread_never_touches_the_heap);

fn the_polling_thread_never_touches_the_heap((server, mut tcp): Pair) {
    let (nobody, port) = (ReservedPort::new(), server.port());
    let hosts: [&CStr; 2] = [c"127.0.0.1", c"localhost"];
    let echo = thread::spawn(move || {
        for _ in hosts {
            let mut peer = server.accept();
            peer.send(b"hello");
            peer.receive_to_end();
        }
    });
    let refusing = nobody.number();
    tcp = tcp.with_resolver(|_, port| Ok(vec![([127, 0, 0, 1], port).into()]));

    let before = HEAP_CALLS.get();
    for host in hosts {
        assert_eq!(open(&mut tcp, host, refusing), Err(LinkError::Refused));
        assert_eq!(open(&mut tcp, c"", port), Err(LinkError::NameNotFound));
        open(&mut tcp, host, port).unwrap();
        send(&mut tcp, b"hello").unwrap();
        drive(&mut tcp, |tcp| Ok((tcp.read(&mut [0; 8])? > 0).then_some(()))).unwrap();
        shut_down(&mut tcp).unwrap();
        tcp.close();
    }
    assert_eq!(HEAP_CALLS.get(), before);
    echo.join().unwrap();
}

#[test]
fn without_lookup_there_is_no_thread_and_nothing_outlives_exec() {
    alone(|| {
        let server = Server::plain();
        let (inherited, threads) = (entries("/proc/self/fdinfo"), descriptors_and_threads().1);
        let mut tcp = Tcp::without_lookup().unwrap();
        open(&mut tcp, c"127.0.0.1", server.port()).unwrap();
        assert_eq!(descriptors_and_threads().1, threads);

        let new = entries("/proc/self/fdinfo").into_iter().filter(|path| !inherited.contains(path));
        let flags: Vec<_> = new.filter_map(|path| field(path, "flags:")).collect();
        assert!(!flags.is_empty());
        for flags in flags {
            assert_ne!(i32::from_str_radix(&flags, 8).unwrap() & libc::O_CLOEXEC, 0);
        }
    });
}

#[test]
fn no_descriptor_or_thread_is_left_behind() {
    alone(|| {
        let before = descriptors_and_threads();
        for end in [drop, Tcp::join] {
            for pair in [plain_pair, tls_pair] {
                let (server, tcp) = pair();
                let mut tcp = tcp.with_resolver(|_, port| Ok(vec![([127, 0, 0, 1], port).into()]));
                let hole = BlackHole::new();
                let idle = descriptors_and_threads().0;
                for host in [c"127.0.0.1", c"localhost"].repeat(5) {
                    server.link_as(&mut tcp, host).unwrap();
                    tcp.open(Endpoint::new(host, hole.address().port())).unwrap();
                    reach(&mut tcp, Stage::Connecting).unwrap();
                    tcp.close();
                }
                eventually(|| descriptors_and_threads().0 == idle);
                let peer = server.link(&mut tcp);
                end(tcp);
                drop((server, hole, peer));
                eventually(|| descriptors_and_threads() == before);
            }
        }
    });
}

#[test]
fn the_worker_takes_no_signals_and_never_preempts() {
    alone(|| {
        let mask = || field("/proc/thread-self/status".into(), "SigBlk:").unwrap();
        let ours = mask();
        let _tcp = Tcp::new().unwrap();
        assert_eq!(mask(), ours);

        let is_worker =
            |task: &PathBuf| field(task.join("status"), "Name:").unwrap() == "rungmq-link";
        let worker = entries("/proc/self/task").into_iter().find(is_worker).unwrap();
        let blocked = field(worker.join("status"), "SigBlk:").unwrap();
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGALRM, libc::SIGRTMIN()] {
            assert_eq!(u64::from_str_radix(&blocked, 16).unwrap() >> (signal - 1) & 1, 1);
        }
        // The policy is the 41st field; see proc_pid_stat(5).
        let stat = fs::read_to_string(worker.join("stat")).unwrap();
        assert_eq!(stat.split(' ').nth(40).unwrap().parse(), Ok(libc::SCHED_BATCH));
    });
}

#[test]
fn a_host_without_a_sigpipe_handler_survives_a_broken_link() {
    alone(|| {
        // SAFETY: the default action involves no handler.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        let (server, mut tcp) = plain_pair();
        drop(server.link(&mut tcp));
        eventually(|| tcp.write(b"hello") == Err(LinkError::Closed));
        assert!(tcp.last_error().unwrap().contains("Broken pipe"));
    });
}
