//! A listener made of C functions.

use core::ffi::{c_char, c_void};

use crate::Error;
use crate::ffi::arguments::{call, fill, options, rungmq_result, size_of_struct};
use crate::ffi::transport::count;
use crate::link::{LinkError, Listener};

/// Accepts byte streams, and carries them under numbers of its own choice.
///
/// No function may wait, or call the broker. Each link is one `accept`, then reads and writes as in
/// a rungmq_transport, then one `close`; only then may its number be used again. Up to `clients` +
/// `spare_links` + 1 links are open at once. Only `peer_name` may be null.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_listener {
    /// Set by rungmq_listener_init.
    pub size: u32,
    /// Whether only this machine can reach it. The default is false.
    pub is_loopback: bool,
    /// Passed to each function. It must stay valid for as long as the broker is used.
    pub context: *mut c_void,
    /// Returns the number of a link that a peer has opened, or -1 if there is no new one.
    pub accept: Option<unsafe extern "C" fn(context: *mut c_void) -> i32>,
    /// Writes who is at the other end, such as an address, and returns the length of that text. It
    /// needs no NUL. A name that is longer than `capacity`, or is not UTF-8, counts as none.
    pub peer_name: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            link: u32,
            name: *mut c_char,
            capacity: usize,
        ) -> usize,
    >,
    /// Moves waiting bytes into `buffer`, and returns how many: 0 if none are waiting, and
    /// RUNGMQ_LINK_ERROR_CLOSED at the end of the stream.
    pub read: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            link: u32,
            buffer: *mut u8,
            capacity: usize,
        ) -> isize,
    >,
    /// Takes as many bytes as it can right now, and returns how many, which may be 0.
    pub write: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            link: u32,
            bytes: *const u8,
            len: usize,
        ) -> isize,
    >,
    /// Lets go of a link at once. What has been written should still leave.
    pub close: Option<unsafe extern "C" fn(context: *mut c_void, link: u32)>,
}

impl rungmq_listener {
    pub(super) const BLANK: Self = Self {
        size: size_of_struct::<Self>(),
        is_loopback: false,
        context: core::ptr::null_mut(),
        accept: None,
        peer_name: None,
        read: None,
        write: None,
        close: None,
    };
}

/// Clears a listener, for the caller to fill in. `size` is `sizeof *listener`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_listener_init(
    listener: *mut rungmq_listener,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(listener, size, rungmq_listener::BLANK) })
}

/// A [`rungmq_listener`] that has its required functions.
#[derive(Clone, Copy)]
pub struct Checked(rungmq_listener);

impl Checked {
    pub unsafe fn new(listener: *const rungmq_listener) -> Result<Self, Error> {
        // SAFETY: the caller's contract.
        let &it = unsafe { options(listener) }?;
        it.accept
            .and(it.read)
            .and(it.write)
            .and(it.close)
            .map(|_| Self(it))
            .ok_or(Error::BadPointer)
    }

    pub fn is_loopback(&self) -> bool {
        self.0.is_loopback
    }
}

impl Listener for Checked {
    fn accept(&mut self) -> Option<u32> {
        // SAFETY: the program gave this function for this context.
        unsafe { self.0.accept?(self.0.context) }.try_into().ok()
    }

    fn peer_name(&mut self, link: u32, name: &mut [u8]) -> usize {
        let (start, capacity) = (name.as_mut_ptr().cast(), name.len());
        // SAFETY: the program gave this function for this context, and the length is the buffer's.
        self.0.peer_name.map_or(0, |ask| unsafe { ask(self.0.context, link, start, capacity) })
    }

    fn read(&mut self, link: u32, buffer: &mut [u8]) -> Result<usize, LinkError> {
        let read = self.0.read.ok_or(LinkError::Failed)?;
        // SAFETY: the program gave this function for this context, and the length is the buffer's.
        count(unsafe { read(self.0.context, link, buffer.as_mut_ptr(), buffer.len()) })
    }

    fn write(&mut self, link: u32, bytes: &[u8]) -> Result<usize, LinkError> {
        let write = self.0.write.ok_or(LinkError::Failed)?;
        // SAFETY: the program gave this function for this context, and the length is the slice's.
        count(unsafe { write(self.0.context, link, bytes.as_ptr(), bytes.len()) })
    }

    fn close(&mut self, link: u32) {
        if let Some(close) = self.0.close {
            // SAFETY: the program gave this function for this context.
            unsafe { close(self.0.context, link) };
        }
    }
}
