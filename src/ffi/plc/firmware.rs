//! The blocks in the caller's memory, on the caller's transports.

use core::ffi::{c_char, c_void};
use core::mem::MaybeUninit;
use core::ptr::{from_mut, null};
use core::task::Poll;

use super::pins::{Row, rungmq_pin};
use super::sparkplug::Addition;
use crate::Error;
use crate::engine::total;
use crate::ffi::arguments::{check, optional_text, options, reference, rungmq_result, string};
use crate::ffi::home::{self, Part};
use crate::ffi::transport::{Functions, rungmq_transport};
use crate::link::Endpoint;
use crate::plc::{ErrorId, Host, Login, Plc, PlcLimits, Session, Settings, refuse};

/// The function blocks of a PLC. It lives in the memory that rungmq_plc_init was given.
pub struct rungmq_plc {
    pub(super) blocks: Plc<'static, FirmwareHost>,
    /// Only a firmware that adds a node or a host links this.
    pub(super) call_sparkplug: Option<CallSparkplug>,
}

type CallSparkplug = fn(&Plc<'static, FirmwareHost>, u32, &Row, u32) -> bool;

impl Part for rungmq_plc {
    const TAG: usize = 0x706C;
}

/// What a firmware knows of a connection. A pin that is wired goes before it. All of it starts as 0
/// or null, and is copied once `open` has returned.
#[repr(C)]
pub struct rungmq_plc_login {
    /// The transport, which is required.
    pub transport: *const rungmq_transport,
    /// The broker's name or address.
    pub host: *const c_char,
    /// The client identifier. Without one the broker makes one up.
    pub client_id: *const c_char,
    /// The user name.
    pub user_name: *const c_char,
    /// The password.
    pub password: *const c_char,
    /// The broker's port.
    pub port: u16,
}

/// What the blocks ask of a firmware. No function may wait, or call a block.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_plc_host {
    /// `sizeof(rungmq_plc_host)`.
    pub size: u32,
    /// Something that differs between devices, and if possible between starts.
    pub seed: u32,
    /// Passed to each function. It must stay valid for as long as the blocks are used.
    pub context: *mut c_void,
    /// Fills in `login` for an MQTT_CLIENT with this CLIENT, PROFILE and TLS, and returns 0 or an
    /// ERROR_ID. The profile has no NUL. It is required.
    pub open: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            client: u16,
            profile: *const c_char,
            profile_len: usize,
            tls: bool,
            login: *mut rungmq_plc_login,
        ) -> u16,
    >,
    /// A steady count of microseconds, for MAX_POLL.
    pub microseconds: Option<unsafe extern "C" fn(context: *mut c_void) -> u32>,
    /// The time of day in milliseconds since 1970, UTC, or 0 while it is not known. Sparkplug needs
    /// it, and carries the last time forward.
    pub utc_ms: Option<unsafe extern "C" fn(context: *mut c_void) -> u64>,
}

pub struct FirmwareHost {
    functions: rungmq_plc_host,
    limits: PlcLimits,
    /// Lent to one session at a time.
    memory: *mut [MaybeUninit<u8>],
    pub sparkplug: Option<Addition>,
}

pub type FirmwareSession = Session<'static, Functions>;

impl FirmwareHost {
    /// Inlined, it would enlarge the stack of every scan.
    #[inline(never)]
    unsafe fn make(&mut self, settings: &Settings<'_>) -> Result<FirmwareSession, ErrorId> {
        let (rungmq_plc_host { context, open, seed, .. }, options) =
            (self.functions, settings.options);
        let (host, client_id, user_name, password) = (null(), null(), null(), null());
        let mut given =
            rungmq_plc_login { transport: null(), host, client_id, user_name, password, port: 0 };
        let (profile, len) = (settings.profile.as_ptr().cast(), settings.profile.len());
        // SAFETY: the program gave this function for this context, and it fills `given` as its
        // comments say. A host is not asked while its last session is open, so the memory is free.
        unsafe {
            let open = open.ok_or(ErrorId::System)?;
            let error = open(context, options.client, profile, len, options.tls, &raw mut given);
            if error != 0 {
                return Err(ErrorId::from_number(error.into()).unwrap_or(ErrorId::System));
            }
            let login = Login {
                host: optional_text(given.host)?.unwrap_or_default(),
                port: if given.port == 0 && options.tls { Endpoint::TLS_PORT } else { given.port },
                client_id: optional_text(given.client_id)?.unwrap_or_default(),
                user_name: optional_text(given.user_name)?,
                password: string(given.password).ok(),
                brokers: &[],
                seed,
            };
            let link = Functions::new(given.transport)?;
            let mut session =
                Session::new(&mut *self.memory, &self.limits, settings, &login, link)?;
            if let (Some(it), Some(application)) = (&self.sparkplug, &settings.application)
                && it.is_host == application.is_host
            {
                (it.add)(&mut session, &mut *it.memory, &it.limits, application);
            }
            Ok(session)
        }
    }
}

impl Host<'static> for FirmwareHost {
    type Link = Functions;

    fn open(&mut self, settings: &Settings<'_>) -> Poll<Result<FirmwareSession, ErrorId>> {
        // SAFETY: the contract of `rungmq_plc_init`.
        Poll::Ready(unsafe { self.make(settings) })
    }

    fn close(&mut self, session: FirmwareSession) {
        session.into_transport();
    }

    fn utc_ms(&self) -> u64 {
        // SAFETY: the program gave this function for this context.
        self.functions.utc_ms.map_or(0, |read| unsafe { read(self.functions.context) })
    }

    fn microseconds(&self) -> u32 {
        // SAFETY: the program gave this function for this context.
        self.functions.microseconds.map_or(0, |read| unsafe { read(self.functions.context) })
    }
}

pub const fn tables_size(limits: &PlcLimits) -> usize {
    let sessions = FirmwareSession::memory_size(limits).saturating_mul(limits.connections as usize);
    total(&[Plc::<FirmwareHost>::memory_size(limits), sessions])
}

/// Makes the blocks of a PLC in `memory`, which must stay in place for as long as they are used.
/// RUNGMQ_PLC_SIZE is enough for it. `needed_bytes` may be null, and is as for rungmq_client_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_plc_init(
    plc: *mut *mut rungmq_plc,
    memory: *mut c_void,
    memory_size: usize,
    limits: *const PlcLimits,
    host: *const rungmq_plc_host,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    let given = unsafe { reference(limits).and_then(|limits| Ok((*limits, *options(host)?))) };
    let measure = || {
        given.and_then(|(limits, host)| {
            host.open.map(|_| tables_size(&limits)).ok_or(Error::BadPointer)
        })
    };
    let make = |mut memory: &'static mut [MaybeUninit<u8>]| {
        let (limits, functions) = given?;
        let block = memory.split_off_mut(..Plc::<FirmwareHost>::memory_size(&limits));
        let host = |_| {
            let memory = from_mut(memory.split_off_mut(..FirmwareSession::memory_size(&limits))?);
            Some(FirmwareHost { functions, limits, memory, sparkplug: None })
        };
        let blocks = Plc::new(block.unwrap_or_default(), &limits, functions.seed as u16, host)?;
        Ok(rungmq_plc { blocks, call_sparkplug: None })
    };
    // SAFETY: the caller's contract.
    unsafe { home::init((plc, needed_bytes), (memory, memory_size), measure, make) }
}

/// Runs one call of the block with this signature, and returns a bit for each pin that it has set.
/// `now_ms` is any steady count of milliseconds. On a chip with compare-and-swap any task may call
/// it at any time. Without a `plc`, the block gets an ERROR_ID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_plc_call(
    plc: *const rungmq_plc,
    signature: u32,
    pins: *mut rungmq_pin,
    now_ms: u32,
) -> u32 {
    if check(pins).is_err() {
        return 0;
    }
    // SAFETY: the caller's contract.
    let (plc, row) = unsafe { (home::shared(plc), Row::new(pins)) };
    match plc {
        Ok(plc)
            if plc
                .call_sparkplug
                .is_some_and(|call| call(&plc.blocks, signature, &row, now_ms)) => {}
        Ok(plc) => plc.blocks.call(signature, &row, now_ms),
        Err(_) => refuse(&row, ErrorId::System),
    }
    row.written.get()
}
