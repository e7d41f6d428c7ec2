//! A transport made of C functions, and C functions made of a transport.

use core::ffi::{CStr, c_char, c_void};

use super::arguments::{call, fill, options, rungmq_result, size_of_struct};
use crate::Error;
use crate::link::{Endpoint, LinkError, Stage, Transport};

/// An ordered, reliable byte stream that can be opened again and again.
///
/// No function may wait, or call the client. Each link is one `open`, then `poll_open` until it is
/// open, then reads and writes, then one `close`. A negative result is a rungmq_link_error, and
/// ends the link, as does a count beyond the length given. Only `read` and `write` are required.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_transport {
    /// Set by rungmq_transport_init.
    pub size: u32,
    /// The port that stands in for a configured 0. The default is 1883.
    pub standard_port: u16,
    /// Passed to each function. It must stay valid for as long as the client is used.
    pub context: *mut c_void,
    /// Starts a new link, and returns 0. `host` is valid during the call.
    pub open:
        Option<unsafe extern "C" fn(context: *mut c_void, host: *const c_char, port: u16) -> i32>,
    /// Returns the rungmq_stage that opening has reached.
    pub poll_open: Option<unsafe extern "C" fn(context: *mut c_void) -> i32>,
    /// Moves waiting bytes into `buffer`, and returns how many: 0 if none are waiting, and
    /// RUNGMQ_LINK_ERROR_CLOSED at the end of the stream.
    pub read: Option<
        unsafe extern "C" fn(context: *mut c_void, buffer: *mut u8, capacity: usize) -> isize,
    >,
    /// Takes as many bytes as it can right now, and returns how many, which may be 0.
    pub write:
        Option<unsafe extern "C" fn(context: *mut c_void, bytes: *const u8, len: usize) -> isize>,
    /// Called after the last write of an orderly end, until it returns 1: everything written has
    /// left this machine. Until then it returns 0.
    pub poll_shutdown: Option<unsafe extern "C" fn(context: *mut c_void) -> i32>,
    /// Lets go of the link at once. It follows every `open`, even one that failed.
    pub close: Option<unsafe extern "C" fn(context: *mut c_void)>,
}

impl rungmq_transport {
    const BLANK: Self = Self {
        size: size_of_struct::<Self>(),
        standard_port: Endpoint::PLAIN_PORT,
        context: core::ptr::null_mut(),
        open: None,
        poll_open: None,
        read: None,
        write: None,
        poll_shutdown: None,
        close: None,
    };
}

/// Clears a transport, for the caller to fill in. `size` is `sizeof *transport`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_transport_init(
    transport: *mut rungmq_transport,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(transport, size, rungmq_transport::BLANK) })
}

/// A [`rungmq_transport`] that has both of its required functions.
pub struct Functions {
    context: *mut c_void,
    read: unsafe extern "C" fn(*mut c_void, *mut u8, usize) -> isize,
    write: unsafe extern "C" fn(*mut c_void, *const u8, usize) -> isize,
    open: Option<unsafe extern "C" fn(*mut c_void, *const c_char, u16) -> i32>,
    poll_open: Option<unsafe extern "C" fn(*mut c_void) -> i32>,
    poll_shutdown: Option<unsafe extern "C" fn(*mut c_void) -> i32>,
    close: Option<unsafe extern "C" fn(*mut c_void)>,
    standard_port: u16,
}

impl Functions {
    pub unsafe fn new(transport: *const rungmq_transport) -> Result<Self, Error> {
        // SAFETY: the caller's contract.
        let &rungmq_transport {
            context,
            open,
            poll_open,
            read,
            write,
            poll_shutdown,
            close,
            standard_port,
            ..
        } = unsafe { options(transport) }?;
        let (read, write) = read.zip(write).ok_or(Error::BadPointer)?;
        Ok(Self { context, read, write, open, poll_open, poll_shutdown, close, standard_port })
    }
}

#[inline]
pub fn count(result: isize) -> Result<usize, LinkError> {
    usize::try_from(result).map_err(|_| link_error(result))
}

#[cold]
#[inline(never)]
fn link_error(result: isize) -> LinkError {
    use LinkError::{Certificate, Closed, Failed, NameNotFound, Refused, Tls, Unreachable};
    let named = [Closed, Refused, Unreachable, NameNotFound, Certificate, Tls];
    named.into_iter().find(|&error| error as isize == result).unwrap_or(Failed)
}

impl Transport for Functions {
    fn open(&mut self, endpoint: Endpoint<'_>) -> Result<(), LinkError> {
        let (host, port) = (endpoint.host_ptr(), endpoint.port_or(self.standard_port));
        // SAFETY: the program gave this function for this context.
        count(self.open.map_or(0, |open| unsafe { open(self.context, host, port) as isize }))
            .map(drop)
    }

    fn poll_open(&mut self) -> Result<Stage, LinkError> {
        // SAFETY: the program gave this function for this context.
        let stage = count(self.poll_open.map_or(0, |poll| unsafe { poll(self.context) as isize }))?;
        let named = [Stage::Open, Stage::LookingUp, Stage::Securing];
        Ok(named.into_iter().find(|&named| named as usize == stage).unwrap_or(Stage::Connecting))
    }

    #[inline]
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, LinkError> {
        // SAFETY: the program gave this function for this context, and the length is the buffer's.
        count(unsafe { (self.read)(self.context, buffer.as_mut_ptr(), buffer.len()) })
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) -> Result<usize, LinkError> {
        // SAFETY: the program gave this function for this context, and the length is the slice's.
        count(unsafe { (self.write)(self.context, bytes.as_ptr(), bytes.len()) })
    }

    fn poll_shutdown(&mut self) -> Result<bool, LinkError> {
        // SAFETY: the program gave this function for this context.
        count(self.poll_shutdown.map_or(1, |poll| unsafe { poll(self.context) as isize }))
            .map(|done| done > 0)
    }

    fn close(&mut self) {
        if let Some(close) = self.close {
            // SAFETY: the program gave this function for this context.
            unsafe { close(self.context) };
        }
    }
}

/// Gives C the functions of one of the library's own transports, which must outlive their use.
pub fn expose<T: Transport>(transport: *mut T) -> rungmq_transport {
    unsafe fn run<T>(
        context: *mut c_void,
        act: impl FnOnce(&mut T) -> Result<usize, LinkError>,
    ) -> isize {
        // SAFETY: the context is the transport given below, and one thread uses it at a time.
        act(unsafe { &mut *context.cast() })
            .map_or_else(|error| error as isize, |count| count as isize)
    }
    unsafe extern "C" fn open<T: Transport>(
        context: *mut c_void,
        host: *const c_char,
        port: u16,
    ) -> i32 {
        // SAFETY: the contract of `rungmq_transport`.
        unsafe {
            run(context, |link: &mut T| {
                link.open(Endpoint::new(CStr::from_ptr(host), port)).map(|()| 0)
            }) as i32
        }
    }
    unsafe extern "C" fn poll_open<T: Transport>(context: *mut c_void) -> i32 {
        // SAFETY: the contract of `rungmq_transport`.
        unsafe { run(context, |link: &mut T| link.poll_open().map(|stage| stage as usize)) as i32 }
    }
    unsafe extern "C" fn read<T: Transport>(
        context: *mut c_void,
        buffer: *mut u8,
        capacity: usize,
    ) -> isize {
        // SAFETY: the contract of `rungmq_transport`.
        unsafe {
            run(context, |link: &mut T| {
                link.read(core::slice::from_raw_parts_mut(buffer, capacity))
            })
        }
    }
    unsafe extern "C" fn write<T: Transport>(
        context: *mut c_void,
        bytes: *const u8,
        len: usize,
    ) -> isize {
        // SAFETY: the contract of `rungmq_transport`.
        unsafe { run(context, |link: &mut T| link.write(core::slice::from_raw_parts(bytes, len))) }
    }
    unsafe extern "C" fn poll_shutdown<T: Transport>(context: *mut c_void) -> i32 {
        // SAFETY: the contract of `rungmq_transport`.
        unsafe { run(context, |link: &mut T| link.poll_shutdown().map(usize::from)) as i32 }
    }
    unsafe extern "C" fn close<T: Transport>(context: *mut c_void) {
        // SAFETY: the contract of `rungmq_transport`.
        unsafe { &mut *context.cast::<T>() }.close();
    }
    rungmq_transport {
        // The transport knows its own.
        standard_port: 0,
        context: transport.cast(),
        open: Some(open::<T>),
        poll_open: Some(poll_open::<T>),
        read: Some(read::<T>),
        write: Some(write::<T>),
        poll_shutdown: Some(poll_shutdown::<T>),
        close: Some(close::<T>),
        ..rungmq_transport::BLANK
    }
}
