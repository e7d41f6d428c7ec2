//! The blocks of the broker and the bridge, which work on threads of their own and have no CLIENT.
//! The rules of `table` hold here too.

#![cfg_attr(not(feature = "openplc"), allow(dead_code, reason = "only Linux runs these"))]

use super::blocks;

blocks! { super::super::table::every::WITHOUT_CLIENT;
    /// Serves MQTT 3.1.1 and 5.0 on this controller, outside the scan. A controller has one, and it
    /// needs Linux. It keeps sessions and retained messages until the PLC stops, even while disabled.
    broker MQTT_BROKER {
        /// Listens while TRUE.
        Input ENABLE: BOOL,
        /// The IP address to listen on, or 0.0.0.0 for all. If empty, 127.0.0.1, which only this
        /// controller reaches. Any other needs an MQTT_BROKER_USER, or ALLOW_ANONYMOUS.
        Input ADDRESS: STRING,
        /// The port. If 0, 1883.
        Input PORT: UINT,
        /// Lets in clients without a user. If FALSE, they get in only on loopback, and only if the
        /// program has no MQTT_BROKER_USER.
        Input ALLOW_ANONYMOUS: BOOL,
        /// What such a client may receive: filters, with commas between them.
        Input ANONYMOUS_READ: STRING = "'#'",
        /// Where it may publish, likewise.
        Input ANONYMOUS_WRITE: STRING = "'#'",
        /// The longest that a session outlives its connection. T#0s is for ever. It is read once,
        /// when the broker first runs.
        Input SESSION_EXPIRY: TIME,
        /// A full session whose client is away loses its oldest message. If FALSE, the new message
        /// is refused. It is read once, likewise.
        Input DROP_OLDEST: BOOL,
        /// Its rising edge ends the session of END_CLIENT, with all the messages that it holds.
        Input END_SESSION: BOOL,
        /// A client identifier, such as FULLEST_CLIENT.
        Input END_CLIENT: STRING,
        /// It listens.
        Output RUNNING: BOOL,
        /// It is starting, and nothing has gone wrong.
        Output BUSY: BOOL,
        /// Clients that are connected, with the controller's own.
        Output CLIENTS: DINT,
        /// Sessions, connected or not.
        Output SESSIONS: DINT,
        /// Messages from clients.
        Output RECEIVED: DINT,
        /// Messages to clients.
        Output SENT: DINT,
        /// Messages that wait for a client or its acknowledgement, counted for each receiver.
        Output QUEUED: DINT,
        /// Retained messages.
        Output RETAINED: DINT,
        /// Copies that a receiver lost: at QoS 0 for want of room, or through DROP_OLDEST.
        Output DROPPED: DINT,
        /// Logins, packets, messages and subscriptions that were refused.
        Output REFUSED: DINT,
        /// The MQTT reason code of the last of those.
        Output REFUSAL_CODE: BYTE,
        /// Whose it was and why, in words.
        Output REFUSAL_TEXT: STRING,
        /// A session is full, so the messages that it should get are refused.
        Output SESSION_FULL: BOOL,
        /// The client with the fullest session, if any has a message waiting.
        Output FULLEST_CLIENT: STRING,
        /// How full that is, from 0 to 100. Raise an alarm at 50.
        Output FULLEST_PERCENT: INT,
        /// The cause of ERROR and its remedy, in words.
        Output ERROR_TEXT: STRING,
    }

    /// Declares one user of MQTT_BROKER. Its clients are disconnected when it is disabled, or its
    /// name or password changes. Other changes hold from the next message.
    user MQTT_BROKER_USER {
        /// The user may log in while TRUE.
        Input ENABLE: BOOL,
        /// The name of a file on the controller with the user and the password.
        Input PROFILE: STRING,
        /// The user's name. If empty, that of the profile.
        Input USER: STRING,
        /// If empty, that of the profile. One that is wired shows in the project and the debugger.
        Input PASSWORD: STRING,
        /// What it may receive: filters, with commas between them. If empty, nothing.
        Input READ_TOPICS: STRING,
        /// Where it may publish, likewise.
        Input WRITE_TOPICS: STRING,
        /// The broker runs, and lets the user in.
        Output ACTIVE: BOOL,
        /// Its clients that are connected.
        Output CLIENTS: DINT,
        /// The cause of ERROR and its remedy, in words.
        Output ERROR_TEXT: STRING,
    }

    /// Carries the topics of its MQTT_BRIDGE_MAP blocks between MQTT_BROKER and an upstream broker.
    /// A message stays with its source until the far side has it. It needs Linux, and works outside
    /// the scan. A change to any input, or to a mapping, makes new connections.
    bridge MQTT_BRIDGE {
        /// Connects while TRUE. While it is FALSE, messages wait as in an outage.
        Input ENABLE: BOOL,
        /// Up to 16 upstream brokers with commas between them, which are tried in turn. Each is a
        /// name or an address, and may have a port after a colon. If empty, those of the profile.
        Input HOST: STRING,
        /// The port of a broker that has none. If 0, that of the profile, or else 1883, or 8883
        /// with TLS.
        Input PORT: UINT,
        /// Encrypts the upstream connection and verifies the broker. A profile that names
        /// certificates does so whatever this says.
        Input TLS: BOOL,
        /// The name of a file on the controller with the upstream user, password and certificates.
        Input PROFILE: STRING,
        /// Must be unique upstream. If empty, that of the profile, or else one that is made from the
        /// controller's identity.
        Input CLIENT_ID: STRING,
        /// The longest silence before a link is tested, up to 18 hours. T#0s never tests it.
        Input KEEP_ALIVE: TIME = "T#60s",
        /// Upstream: 5 for MQTT 5.0, 3 or 4 for 3.1.1, or 0 for 5.0 with a fallback to 3.1.1.
        Input PROTOCOL: USINT,
        /// If not empty, an upstream topic that retains online while the bridge is connected, and
        /// offline otherwise.
        Input PRESENCE_TOPIC: STRING,
        /// A message that the far side refuses for good is lost. If FALSE, it stays with its source
        /// and is tried again every ten minutes.
        Input DISCARD_REFUSED: BOOL,
        /// If not empty, the profile of a broker that takes the place of MQTT_BROKER.
        Input LOCAL_PROFILE: STRING,
        /// The number of the bridge, 0 to 3. With one bridge, leave it at 0.
        Input BRIDGE: UINT,
        /// Both sides are connected.
        Output CONNECTED: BOOL,
        /// It is connecting, and nothing has gone wrong.
        Output BUSY: BOOL,
        /// The local broker has accepted the connection.
        Output LOCAL_UP: BOOL,
        /// An upstream broker has.
        Output UPSTREAM_UP: BOOL,
        /// Which of HOST is in use or being tried, from 1.
        Output HOST_NUMBER: INT,
        /// Messages that have crossed to upstream.
        Output SENT: DINT,
        /// Messages that have crossed from there.
        Output RECEIVED: DINT,
        /// Messages that wait in MQTT_BROKER to go upstream.
        Output WAITING: DINT,
        /// Times that a message could not cross, and stayed with its source.
        Output KEPT: DINT,
        /// Messages that could not cross, and are gone.
        Output DROPPED: DINT,
        /// The topic of the last message that was kept or dropped, and why.
        Output REFUSAL_TEXT: STRING,
        /// The side with the ERROR, its cause and its remedy, in words.
        Output ERROR_TEXT: STRING,
    }

    /// Declares topics that cross an MQTT_BRIDGE. A topic is LOCAL_PREFIX and a match of FILTER
    /// here, and UPSTREAM_PREFIX and the same match there. Call it in the task of its bridge.
    map MQTT_BRIDGE_MAP {
        /// The topics cross while TRUE.
        Input ENABLE: BOOL,
        /// What follows the prefix, in which + stands for any one level and a last # for all the
        /// rest. It may be empty if the prefixes are whole topics.
        Input FILTER: STRING,
        /// Messages cross to upstream.
        Input OUTBOUND: BOOL = "TRUE",
        /// Messages cross from upstream.
        Input INBOUND: BOOL,
        /// It must be wired. 1 keeps the retain flag, for states; 2 strips it and skips what was
        /// retained before, for commands; 3 retains every message.
        Input RETAIN_MODE: USINT,
        /// What the topics start with here, such as line4/.
        Input LOCAL_PREFIX: STRING,
        /// What they start with upstream, such as sites/leeds/.
        Input UPSTREAM_PREFIX: STRING,
        /// The highest QoS at which a message crosses. At 0, an outage loses messages.
        Input QOS: USINT = "1",
        /// The number of its bridge.
        Input BRIDGE: UINT,
        /// Each side that it takes messages from has granted its subscription.
        Output ACTIVE: BOOL,
        /// The cause of ERROR and its remedy, in words.
        Output ERROR_TEXT: STRING,
    }
}
