//! The system calls that neither std nor socket2 offers.

#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, mem, ptr};

/// Ample for `getaddrinfo` and a TLS handshake. Under `mlockall` all of it is resident.
const STACK_BYTES: usize = 256 * 1024;

/// A non-blocking eventfd. Unlike a pipe, it has no lock that a writer could sleep on.
pub fn event_counter() -> io::Result<File> {
    // SAFETY: the call takes no pointers.
    match unsafe { libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

/// An entry for [`poll`] that watches nothing.
pub const UNWATCHED: libc::pollfd = libc::pollfd { fd: -1, events: 0, revents: 0 };

/// An entry for [`poll`]. With no interest, not even a hang-up is reported.
pub fn watch(file: &impl AsRawFd, read: bool, write: bool) -> libc::pollfd {
    let events = if read { libc::POLLIN } else { 0 } | if write { libc::POLLOUT } else { 0 };
    if events == 0 { UNWATCHED } else { libc::pollfd { fd: file.as_raw_fd(), events, revents: 0 } }
}

/// Sleeps until an entry is ready, a signal arrives or the time is up. Says if any is ready.
pub fn poll(entries: &mut [libc::pollfd], timeout: Duration) -> bool {
    // Rounded up, or a caller with less than a millisecond to go would spin.
    let milliseconds = timeout.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(-1);
    // SAFETY: the pointer and the length come from one live slice.
    unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as libc::nfds_t, milliseconds) > 0 }
}

/// How many of the bytes written to a TCP socket have not left this machine.
pub fn unsent_bytes(socket: &impl AsRawFd) -> io::Result<usize> {
    let mut count: libc::c_int = 0;
    // SAFETY: this request writes one int.
    match unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCOUTQNSD as _, &raw mut count) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(count as usize),
    }
}

/// Drops the input that waits on a TCP socket, up to `limit` bytes, without copying it.
pub fn discard_input(socket: &impl AsRawFd, limit: usize) -> io::Result<usize> {
    // SAFETY: with MSG_TRUNC, TCP writes nothing to the buffer; see tcp(7).
    let count = unsafe { libc::recv(socket.as_raw_fd(), ptr::null_mut(), limit, libc::MSG_TRUNC) };
    count.try_into().map_err(|_| io::Error::last_os_error())
}

/// Starts a thread that stays out of its host's way: it has a small stack, takes no signals and
/// does not keep the real-time priority that it inherits.
pub fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    // The mask is inherited, which leaves no moment in which the thread could take a signal.
    let mask = swap_signal_mask(&all_signals());
    let thread = thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(|| {
        use_batch_scheduling();
        work()
    });
    swap_signal_mask(&mask);
    thread
}

fn all_signals() -> libc::sigset_t {
    // SAFETY: a signal set is plain integers, and the pointer is to a live one.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigfillset(&raw mut set);
        set
    }
}

fn swap_signal_mask(mask: &libc::sigset_t) -> libc::sigset_t {
    let mut old = *mask;
    // SAFETY: both pointers are to live signal sets.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, mask, &raw mut old) };
    old
}

/// `SCHED_BATCH` is normal priority, except that waking never preempts the thread that woke us.
/// Leaving a real-time policy needs no privilege, so a refusal means that we are already lower.
fn use_batch_scheduling() {
    // SAFETY: the parameters are plain integers, and zero is this policy's only priority.
    unsafe { libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_BATCH, &mem::zeroed()) };
}

/// The microseconds since the machine started.
#[cfg(feature = "openplc")]
#[inline]
pub fn precise_us() -> u64 {
    let time = time_of(libc::CLOCK_MONOTONIC);
    time.tv_sec as u64 * 1_000_000 + u64::from(time.tv_nsec as u32 / 1000)
}

/// The milliseconds since then, which wrap, as of the kernel's last tick: up to 10 ms ago.
#[cfg(feature = "openplc")]
#[inline]
pub fn coarse_ms() -> u32 {
    let time = time_of(libc::CLOCK_MONOTONIC_COARSE);
    (time.tv_sec as u32).wrapping_mul(1000).wrapping_add(time.tv_nsec as u32 / 1_000_000)
}

#[cfg(feature = "openplc")]
#[inline]
fn time_of(clock: libc::clockid_t) -> libc::timespec {
    let mut time = libc::timespec::default();
    // SAFETY: the call writes one timespec, and cannot fail for these clocks.
    unsafe { libc::clock_gettime(clock, &raw mut time) };
    time
}
