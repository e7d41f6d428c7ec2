//! A client's configuration and limits.

use core::ffi::{c_char, c_void};
use core::ptr::{null, null_mut};

use super::arguments::{
    call, check, fill, optional_text, options, reference, rungmq_bytes, rungmq_result,
    size_of_struct, slice, string,
};
use super::client::rungmq_client;
use super::event::rungmq_event;
use super::publish::Flags;
use crate::protocol::{QoS, TopicName, Will};
use crate::{Address, BrokerLimits, Budget, Config, Error, Limits, Protocol, Timing};

/// A version of MQTT. Only the versions that a program names are linked into it.
pub struct rungmq_protocol(Protocol);

/// MQTT 3.1.1.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_mqtt311() -> *const rungmq_protocol {
    &const { rungmq_protocol(Protocol::V311) }
}

/// MQTT 5.0.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_mqtt5() -> *const rungmq_protocol {
    &const { rungmq_protocol(Protocol::V5) }
}

/// MQTT 5.0, and 3.1.1 with a broker that refuses that or closes the link on it. What 3.1.1
/// cannot carry is then refused by name.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_mqtt5_or_311() -> *const rungmq_protocol {
    &const { rungmq_protocol(Protocol::V5_OR_V311) }
}

/// One broker to connect to.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_address {
    /// A name, or an IPv4 or IPv6 address.
    pub host: *const c_char,
    /// The port, or 0 for the standard one: 1883, or 8883 with TLS.
    pub port: u16,
}

/// What the broker publishes if the connection ends without a DISCONNECT.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct rungmq_will {
    /// Its topic, or null for no Will.
    pub topic: *const c_char,
    /// Its payload.
    pub payload: *const c_void,
    /// At most 65,535.
    pub payload_len: usize,
    /// Its properties, such as a Will Delay Interval.
    pub properties: rungmq_bytes,
    /// Its QoS, and perhaps RUNGMQ_RETAIN.
    pub flags: u32,
}

impl rungmq_will {
    pub(super) unsafe fn get<'a>(&self) -> Result<Option<Will<'a>>, Error> {
        // SAFETY: the caller's contract.
        let Ok(topic) = (unsafe { string(self.topic) }) else { return Ok(None) };
        let Flags { qos, retain, .. } = Flags::new(self.flags)?;
        // SAFETY: the caller's contract.
        let (payload, properties) = unsafe {
            (slice(self.payload.cast(), self.payload_len)?, self.properties.properties()?)
        };
        let topic = TopicName::new(topic).map_err(|_| Error::InvalidTopic)?;
        Ok(Some(Will { topic, payload, qos, retain, properties }))
    }
}

/// Takes an event during rungmq_client_poll. It may call anything on the client but a poll,
/// rungmq_client_note_poll_time or rungmq_client_destroy.
pub type rungmq_event_handler = Option<
    unsafe extern "C" fn(
        context: *mut c_void,
        client: *mut rungmq_client,
        event: *const rungmq_event,
    ),
>;

/// As `session_expiry_s`: none with `clean_start`, and for ever without, as in 3.1.1.
pub const RUNGMQ_EXPIRY_AUTOMATIC: u32 = 0xFFFF_FFFE;

/// Who a client is, and how it behaves. rungmq_client_init copies all that it points to, except
/// `context`.
#[repr(C)]
pub struct rungmq_config {
    /// Set by rungmq_config_init.
    pub size: u32,
    /// The version to speak.
    pub protocol: *const rungmq_protocol,
    /// How much the client can hold, or null for the defaults.
    pub limits: *const Limits,
    /// The broker. Its host is required.
    pub broker: rungmq_address,
    /// More brokers, tried in turn after the first.
    pub backups: *const rungmq_address,
    /// At most 15.
    pub backup_count: usize,
    /// Must be unique at the broker. If it is null or empty, the broker makes one up.
    pub client_id: *const c_char,
    /// The user name, or null.
    pub user_name: *const c_char,
    /// The password, or null. For one that holds a NUL, see rungmq_client_set_credentials.
    pub password: *const c_char,
    /// The Will. The default is none.
    pub will: rungmq_will,
    /// The method of enhanced authentication, or null; see rungmq_client_authenticate.
    pub authentication_method: *const c_char,
    /// User Properties, Request Problem Information and Request Response Information for CONNECT.
    pub properties: rungmq_bytes,
    /// Takes the events of rungmq_client_poll. Without it they are dropped, which suits a program
    /// that reads the status and registered topics instead.
    pub on_event: rungmq_event_handler,
    /// Passed to `on_event`.
    pub context: *mut c_void,
    /// Whether the first connection discards any session that the broker kept. The default is true.
    pub clean_start: bool,
    /// The Keep Alive, in seconds; 0 turns it off. The default is 60.
    pub keep_alive_s: u16,
    /// How many QoS 1 and 2 messages a 5.0 broker may have unanswered; at least 1, and capped by
    /// `inbound_qos2` in the limits. The default is 32.
    pub receive_maximum: u16,
    /// For how many seconds the session outlives a connection; UINT32_MAX is for ever. The default
    /// is RUNGMQ_EXPIRY_AUTOMATIC.
    pub session_expiry_s: u32,
    /// Packets larger than the receive buffer arrive as RUNGMQ_EVENT_CHUNK up to this size. Any
    /// larger are skipped and reported; a 5.0 broker does not send them. The default is 0.
    pub stream_limit: u32,
    /// Something that differs between devices, and if possible between starts. It spreads the
    /// reconnects of a fleet, and keeps a restarted device off Packet Identifiers that its stored
    /// session may still hold.
    pub seed: u32,
    /// Deadlines and delays.
    pub timing: Timing,
    /// The most work that one poll does.
    pub budget: Budget,
    /// Limits that the broker enforces without announcing them.
    pub broker_limits: BrokerLimits,
}

/// Fills a configuration with the defaults. `size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_config_init(
    config: *mut rungmq_config,
    size: usize,
    protocol: *const rungmq_protocol,
) -> rungmq_result {
    call(|| {
        // SAFETY: the caller's contract.
        let defaults = Config::new(unsafe { reference(protocol) }?.0, &[]);
        let value = rungmq_config {
            size: size_of_struct::<rungmq_config>(),
            protocol,
            limits: null(),
            broker: rungmq_address { host: null(), port: 0 },
            backups: null(),
            backup_count: 0,
            client_id: null(),
            user_name: null(),
            password: null(),
            will: rungmq_will {
                topic: null(),
                payload: null(),
                payload_len: 0,
                properties: rungmq_bytes::NONE,
                flags: 0,
            },
            authentication_method: null(),
            properties: rungmq_bytes::NONE,
            on_event: None,
            context: null_mut(),
            clean_start: defaults.clean_start,
            keep_alive_s: defaults.keep_alive_s,
            receive_maximum: defaults.receive_maximum,
            session_expiry_s: RUNGMQ_EXPIRY_AUTOMATIC,
            stream_limit: defaults.stream_limit,
            seed: defaults.seed,
            timing: defaults.timing,
            budget: defaults.budget,
            broker_limits: defaults.broker_limits,
        };
        // SAFETY: the caller's contract.
        unsafe { fill(config, size, value) }
    })
}

/// Fills limits with the defaults. `size` is `sizeof *limits`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_limits_init(limits: *mut Limits, size: usize) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(limits, size, Limits::DEFAULT) })
}

pub unsafe fn limits_or_default<'a>(limits: *const Limits) -> Result<&'a Limits, Error> {
    // SAFETY: the caller's contract.
    if limits.is_null() { Ok(&Limits::DEFAULT) } else { unsafe { options(limits) } }
}

impl rungmq_config {
    pub(super) unsafe fn new<'a>(config: *const Self) -> Result<&'a Self, Error> {
        check(config)?;
        // SAFETY: the caller's contract. The size comes first, and the one enum is read as a number
        // before anything takes it for valid.
        unsafe {
            if (*config).size != size_of_struct::<Self>() {
                return Err(Error::BadStructSize);
            }
            let maximum_qos = (&raw const (*config).broker_limits.maximum_qos).cast::<u8>().read();
            QoS::new(maximum_qos).map(|_| &*config).ok_or(Error::InvalidArgument)
        }
    }

    /// The same in Rust's terms, with `room` for the list of brokers.
    #[inline(never)]
    pub(super) unsafe fn get<'a>(&self, room: &'a mut [Address<'a>]) -> Result<Config<'a>, Error> {
        // SAFETY: each pointer is covered by the caller's contract.
        unsafe {
            let backups = slice(self.backups, self.backup_count)?;
            let brokers = room.get_mut(..=backups.len()).ok_or(Error::InvalidArgument)?;
            let mut given = Some(&self.broker);
            for (place, broker) in brokers.iter_mut().enumerate() {
                let &rungmq_address { host, port } = given.ok_or(Error::BadPointer)?;
                *broker = Address::new(optional_text(host)?.ok_or(Error::BadPointer)?, port);
                given = backups.get(place);
            }
            Ok(Config {
                protocol: reference(self.protocol)?.0,
                brokers,
                client_id: optional_text(self.client_id)?.unwrap_or_default(),
                user_name: optional_text(self.user_name)?,
                password: string(self.password).ok(),
                will: self.will.get()?,
                authentication_method: optional_text(self.authentication_method)?,
                properties: self.properties.properties()?,
                clean_start: self.clean_start,
                session_expiry_s: Some(self.session_expiry_s)
                    .filter(|&seconds| seconds != RUNGMQ_EXPIRY_AUTOMATIC),
                keep_alive_s: self.keep_alive_s,
                receive_maximum: self.receive_maximum,
                stream_limit: self.stream_limit,
                seed: self.seed,
                timing: self.timing,
                budget: self.budget,
                broker_limits: self.broker_limits,
            })
        }
    }
}
