//! Every ERROR_ID, and how the results of the layers below become one.

use crate::app::Rejection;
use crate::{Error, Fault, Outcome, ReasonCode, SubscriptionStatus};

/// The value of a block's ERROR_ID. Each text is a cause and a remedy, and fits the 126 bytes of the
/// shortest STRING.
///
/// cbindgen:ignore
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[macro_rules_derive(crate::described::described)]
#[repr(u16)]
pub enum ErrorId {
    /// The rungmq library is not on the controller. Run install.sh there, and start the PLC again.
    LibraryMissing = 0x0101,
    /// The controller's rungmq library is from another release. Run this package's install.sh, and restart the runtime.
    LibraryMismatch = 0x0102,
    /// No MQTT_CLIENT with this CLIENT is being called. Call one in every scan.
    NoClient = 0x0103,
    /// The MQTT_CLIENT is not enabled. Set its ENABLE.
    ClientDisabled = 0x0104,
    /// The MQTT_CLIENT cannot start. See its ERROR_ID.
    ClientFailed = 0x0105,
    /// Another MQTT_CLIENT or MQTT_PRESENCE has this CLIENT. Remove one, or give it another number.
    Duplicate = 0x0106,
    /// Too many blocks are active at once, or their topics take too much memory. Use fewer, or raise the limits.
    TooManyBlocks = 0x0107,
    /// The block was not called for too long, and has lost its result or its waiting messages. Call it in every scan.
    NotCalled = 0x0108,
    /// The system refused a thread, a socket or memory. Raise the runtime's limits.
    System = 0x0109,

    /// There is no connection of that number. Use a lower CLIENT.
    InvalidClient = 0x0201,
    /// The topic is not valid. It must be UTF-8 and not empty, without +, #, $share or control characters.
    InvalidTopic = 0x0202,
    /// The filter is not valid. It must be UTF-8 and not empty, with + and # as whole levels, and # the last.
    InvalidFilter = 0x0203,
    /// QOS is out of range. Use 0, 1 or 2.
    InvalidQos = 0x0204,
    /// A TIME is out of range. Use 0 to 49 days; for KEEP_ALIVE up to 18 hours, and for a request more than 0.
    InvalidTime = 0x0205,
    /// HOST is empty or not valid. Give a name or an address alone, with no scheme, port or blank.
    InvalidHost = 0x0206,
    /// PROTOCOL is out of range. Use 0, 3, 4 or 5.
    InvalidProtocol = 0x0207,
    /// The key is not valid, or is in the object already. Join names with single dots, and CLEAR for each message.
    InvalidKey = 0x0208,
    /// DEADBAND is negative or not finite. Use 0 or more.
    InvalidDeadband = 0x0209,
    /// VALUE is infinite or not a number, and is not published. Check the calculation.
    NotFinite = 0x020A,
    /// A text is not UTF-8, or a name holds a control character. Use plain ASCII, or encode it as UTF-8.
    NotUtf8 = 0x020B,
    /// The block's texts are too long for the memory set aside. Shorten them, or raise the limits.
    TooLarge = 0x020C,
    /// There is no buffer of that number. Buffers count from 1.
    InvalidBuffer = 0x020D,
    /// It does not fit the buffer. Send it as several messages.
    BufferFull = 0x020E,
    /// A block failed to add its part, so the buffer is not sent. See that block's ERROR_ID, and CLEAR the buffer.
    BufferIncomplete = 0x020F,
    /// Another task is using the buffer. Give each task buffers of its own.
    BufferBusy = 0x0210,
    /// OFFSET or COUNT is negative, or OFFSET is past the end of the buffer. Keep it within LENGTH.
    InvalidRange = 0x0211,
    /// A session that lasts needs an identifier. Wire CLIENT_ID, or leave CLEAN_START at TRUE.
    NeedsClientId = 0x0212,

    /// The profile does not exist or cannot be read. Create it on the controller, readable by the runtime.
    ProfileMissing = 0x0301,
    /// The profile has a mistake. ERROR_TEXT gives its line; correct it, and it is read again.
    ProfileInvalid = 0x0302,
    /// A certificate or key cannot be used, or this controller has no TLS. ERROR_TEXT says which; correct the profile.
    TlsSetup = 0x0303,
    /// A file of the profile's spool cannot be used. ERROR_TEXT says which and why; correct that.
    #[cfg(not(target_os = "none"))]
    SpoolSetup = 0x0304,

    /// The host name has no address, or looking it up took too long. Check HOST and the controller's DNS.
    NameNotFound = 0x0401,
    /// The broker's address does not answer. Check the cable, the route and any firewall.
    Unreachable = 0x0402,
    /// Nothing listens at that address and port. Check PORT, and that the broker runs.
    ConnectionRefused = 0x0403,
    /// The broker's certificate is not trusted. Check the profile's ca, the name in HOST and the controller's clock.
    Certificate = 0x0404,
    /// TLS failed. Check that PORT is the broker's TLS port, and whether it wants a client certificate.
    Tls = 0x0405,
    /// The link opened, but no broker answered. Check that PORT is an MQTT port, and whether it needs TLS.
    NoAnswer = 0x0406,
    /// The broker refused the user or the password. Correct the profile, or the broker's accounts.
    BadLogin = 0x0407,
    /// The broker refused or ended the connection. See REASON_CODE of MQTT_STATUS, and the broker's log.
    BrokerRefused = 0x0408,
    /// Another client seems to have the same identifier. Give each its own CLIENT_ID.
    IdentifierInUse = 0x0409,
    /// The link was closed or failed. It reconnects; if that recurs, check the network, TLS and the broker's log.
    LinkLost = 0x040A,
    /// The broker stopped answering. It reconnects; if that recurs, check the network and the broker's load.
    BrokerSilent = 0x040B,
    /// The other end broke the MQTT protocol. Check that PORT is an MQTT port, and not one for WebSocket.
    ProtocolError = 0x040C,

    /// The queue is full. Publish less often, or try again once QUEUE_FREE of MQTT_STATUS has risen.
    QueueFull = 0x0501,
    /// The broker refused the message. Check its access rules and quotas for this user and topic.
    PublishRefused = 0x0502,
    /// The broker did not acknowledge the message within ACK_TIMEOUT. It may have arrived; repeat it if that is safe.
    AckTimeout = 0x0503,
    /// The connection ended before the message was confirmed. It may have arrived; repeat it if that is safe.
    Unconfirmed = 0x0504,
    /// It needs MQTT 5.0, or 3.1.1 cannot send a password without a user. Check PROTOCOL, the broker and the profile.
    NeedsVersion5 = 0x0505,
    /// The broker does not offer that QoS, retained messages, or that kind of filter. Do without it.
    NotOffered = 0x0506,
    /// The message is larger than the broker takes. Send less, or raise the broker's limit.
    TooLargeForBroker = 0x0507,
    /// No response came within TIMEOUT. Check that the responder runs, and may publish to the response topic.
    NoResponse = 0x0508,
    /// The program did not answer a request within TIMEOUT. Raise EXECUTE for each one.
    NotAnswered = 0x0509,
    /// The spool is full, and the message is not sent. Restore the link, or give the profile a larger spool.
    #[cfg(not(target_os = "none"))]
    SpoolFull = 0x050A,
    /// The spool's disk is failing, so the message may never be sent. Check the disk, and the controller's log.
    #[cfg(not(target_os = "none"))]
    SpoolFailed = 0x050B,

    /// The broker refused the subscription. Check its access rules for this user and topic.
    SubscriptionRefused = 0x0601,
    /// The message is not a value of the block's type. Check the sender, JSON_KEY and DECIMAL_COMMA.
    NotAValue = 0x0602,
    /// The number does not fit the block's type. Use a block of a wider type.
    OutOfRange = 0x0603,
    /// The message is not whole JSON of at most 32 levels. Check the sender, or leave JSON_KEY empty.
    NotJson = 0x0604,
    /// The JSON has nothing at JSON_KEY, or null. Check its spelling and case.
    NothingAtKey = 0x0605,
    /// The text is too long for a STRING, or the message for a buffer; see LENGTH. Use a BUFFER, or send less.
    TooLong = 0x0606,
    /// Messages came faster than the program took them, and some are LOST. ACK sooner, or use a narrower FILTER.
    Overrun = 0x0607,
    /// A message has no Response Topic, and cannot be answered. Send it as an MQTT 5.0 request.
    NotARequest = 0x0608,

    // A board's firmware is spared the words of these.
    /// The broker and the bridge need a Linux controller. On a board, use the Arduino library's own broker.
    #[cfg(not(target_os = "none"))]
    NeedsLinux = 0x0701,
    /// This controller's MQTT_BROKER is not running. Call and enable it, and see its ERROR_ID.
    #[cfg(not(target_os = "none"))]
    NoBroker = 0x0702,
    /// Another MQTT_BROKER is enabled, or another MQTT_BRIDGE has this BRIDGE. Remove one, or give it another number.
    #[cfg(not(target_os = "none"))]
    SecondService = 0x0703,
    /// More than 64 users, or more than 64 mappings, are enabled. Share a user, or use wider filters.
    #[cfg(not(target_os = "none"))]
    TooManyEntries = 0x0704,
    /// ADDRESS is not an IP address. Give one of the controller's own with no port, or 0.0.0.0 for all.
    #[cfg(not(target_os = "none"))]
    InvalidAddress = 0x0705,
    /// The broker cannot listen there. Check that ADDRESS is the controller's, and that no other program has PORT.
    #[cfg(not(target_os = "none"))]
    CannotListen = 0x0706,
    /// Anyone on the network could use the broker. Add an MQTT_BROKER_USER, or set ALLOW_ANONYMOUS.
    #[cfg(not(target_os = "none"))]
    NeedsUsers = 0x0707,
    /// The user has no name, or it starts with $. Wire USER, or put a user in the profile.
    #[cfg(not(target_os = "none"))]
    InvalidUser = 0x0708,
    /// The user has no password, or one of over 254 bytes. Put a password in the profile.
    #[cfg(not(target_os = "none"))]
    InvalidPassword = 0x0709,
    /// Another MQTT_BROKER_USER has this name. Remove one, and list all its topics in the other.
    #[cfg(not(target_os = "none"))]
    SecondUser = 0x070A,
    /// There is no bridge of that number. Use a BRIDGE from 0 to 3.
    #[cfg(not(target_os = "none"))]
    InvalidBridge = 0x070B,
    /// No MQTT_BRIDGE with this BRIDGE is being called. Call one in every scan.
    #[cfg(not(target_os = "none"))]
    NoBridge = 0x070C,
    /// The bridge has no mapping that it can use. Enable an MQTT_BRIDGE_MAP with this BRIDGE, and see its ERROR_ID.
    #[cfg(not(target_os = "none"))]
    NoMapping = 0x070D,
    /// HOST is not a list of 1 to 16 brokers. Write them as in main.example, 10.0.0.2:1884, with no scheme.
    #[cfg(not(target_os = "none"))]
    InvalidHosts = 0x070E,
    /// The mapping has no direction. Set OUTBOUND, INBOUND or both.
    #[cfg(not(target_os = "none"))]
    NoDirection = 0x070F,
    /// RETAIN_MODE is not wired, or out of range. Use 1 for states, 2 for commands, or 3 to retain every message.
    #[cfg(not(target_os = "none"))]
    InvalidRetainMode = 0x0710,
    /// Another mapping takes some of the same topics from the same side. Narrow one FILTER.
    #[cfg(not(target_os = "none"))]
    MappingsOverlap = 0x0711,
    /// Messages would come back, and MQTT 3.1.1 cannot tell. Use 5.0, or other topics for each direction.
    #[cfg(not(target_os = "none"))]
    MappingLoops = 0x0712,

    /// This firmware was built without that part of Sparkplug. Define RUNGMQ_PLC_NODE or RUNGMQ_PLC_HOST in the sketch.
    NoSparkplug = 0x0801,
    /// No SPB_NODE for this metric, or no SPB_HOST for this watch or write, is running. Enable one, and see its ERROR_ID.
    NoApplication = 0x0802,
    /// An SPB_NODE or SPB_HOST has the Will of this CLIENT. Give this block a connection of its own.
    WillTaken = 0x0803,
    /// Sparkplug needs a clean session. Leave CLEAN_START of the MQTT_CLIENT at TRUE.
    NeedsCleanStart = 0x0804,
    /// The controller's clock is not set, and Sparkplug needs the time of day. Set it, as by NTP.
    NoClock = 0x0805,
    /// An id or NAME is not valid. It must be UTF-8 and not empty, and an id has no /, + or #.
    InvalidName = 0x0806,
    /// The node or device has another metric of this NAME, as a node has bdSeq. Rename one.
    NameTaken = 0x0807,
    /// The metrics do not fit a birth, or the table. Spread them over more devices, or raise the limits.
    TooManyMetrics = 0x0808,
    /// The node or device is online, and has no metric of this NAME. Check its spelling and case, and DEVICE.
    UnknownMetric = 0x0809,
    /// The metric or the command is of a type that the block cannot take. Use a block of the metric's type.
    WrongType = 0x080A,
    /// The host, the node or the device is not online, so nothing was sent. Write again once it is.
    NotOnline = 0x080B,
    /// GROUP is not the one that SPB_HOST follows. Leave one of the two empty.
    OtherGroup = 0x080C,
    /// The broker refused the host's subscriptions or its STATE. Let this user read and write spBv1.0/#.
    HostRefused = 0x080D,
}

impl ErrorId {
    pub(super) fn of_fault(fault: Fault, reason: ReasonCode) -> Option<Self> {
        use Fault::*;
        let is_login =
            matches!(reason, ReasonCode::BAD_USER_NAME_OR_PASSWORD | ReasonCode::NOT_AUTHORIZED);
        Some(match fault {
            None | Requested | FinishTimeout => return Option::None,
            NameNotFound | LookupTimeout => Self::NameNotFound,
            Unreachable | ConnectTimeout => Self::Unreachable,
            LinkRefused => Self::ConnectionRefused,
            Certificate => Self::Certificate,
            Tls | TlsTimeout => Self::Tls,
            ConnAckTimeout | AuthenticationTimeout => Self::NoAnswer,
            Refused if is_login => Self::BadLogin,
            Refused | Dismissed => Self::BrokerRefused,
            TakenOver | DuplicateIdSuspected => Self::IdentifierInUse,
            LinkClosed | LinkFailed => Self::LinkLost,
            KeepAliveTimeout | SendStalled | AckTimeout => Self::BrokerSilent,
            ProtocolError => Self::ProtocolError,
            NotInThisVersion => Self::NeedsVersion5,
        })
    }

    /// A value that a newer one replaced has not failed.
    pub(super) fn of_outcome(outcome: Outcome) -> Option<Self> {
        use Outcome::*;
        Some(match outcome {
            Acknowledged | Sent | Superseded => return None,
            Refused | ClosesLink => Self::PublishRefused,
            AckTimeout => Self::AckTimeout,
            LinkLost | SessionLost | Expired | Cancelled => Self::Unconfirmed,
            NotInThisVersion => Self::NeedsVersion5,
            NotOfferedByPeer => Self::NotOffered,
            TooLargeForPeer => Self::TooLargeForBroker,
        })
    }

    pub(super) fn of_subscription(status: SubscriptionStatus) -> Option<Self> {
        use SubscriptionStatus::*;
        Some(match status {
            Pending | Granted | Downgraded | Removing | Removed => return None,
            Refused | ClosesLink => Self::SubscriptionRefused,
            NotInThisVersion => Self::NeedsVersion5,
            NotOfferedByPeer => Self::NotOffered,
            TooLargeForPeer => Self::TooLargeForBroker,
        })
    }
}

impl From<Error> for ErrorId {
    fn from(error: Error) -> Self {
        use Error::*;
        match error {
            QueueFull => Self::QueueFull,
            TooLarge | LoginTooLarge | ConnectTooLarge => Self::TooLarge,
            NotInThisVersion => Self::NeedsVersion5,
            NotOfferedByPeer => Self::NotOffered,
            TooLargeForPeer => Self::TooLargeForBroker,
            InvalidTopic => Self::InvalidTopic,
            InvalidFilter => Self::InvalidFilter,
            InvalidText => Self::NotUtf8,
            // The blocks check every other argument themselves.
            InvalidArgument => Self::InvalidKey,
            TableFull => Self::TooManyBlocks,
            TlsSetup => Self::TlsSetup,
            _ => Self::System,
        }
    }
}

impl From<Rejection> for ErrorId {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::NotAValue => Self::NotAValue,
            Rejection::OutOfRange => Self::OutOfRange,
            Rejection::NotJson => Self::NotJson,
            Rejection::NothingAtPath => Self::NothingAtKey,
            Rejection::TooLong => Self::TooLong,
        }
    }
}
