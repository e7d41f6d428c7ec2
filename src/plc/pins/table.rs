//! Every block of a connection, and its pins. The comments are the descriptions that a PLC programmer reads.
//!
//! A block's name and pins make its signature, so to change a released one breaks the programs that
//! were compiled with it. A rung runs through a block's first input and first output, so both are BOOL
//! wherever they can be.

use super::blocks;

pub(in crate::plc) mod every {
    crate::plc::pins::pins! { 0;
        /// The block's own memory.
        Memory MEMORY_0: ULINT,
        /// The block's own memory.
        Memory MEMORY_1: ULINT,
        /// Something is wrong with this block; ERROR_ID says what.
        Output ERROR: BOOL,
        /// The cause of ERROR, or 0.
        Output ERROR_ID: WORD,
        /// The number of the connection. With one connection, leave it at 0.
        Input CLIENT: UINT,
    }

    pub const PINS: &[Pin] = &OWN;
    pub const WITHOUT_CLIENT: &[Pin] = PINS.split_at(Place::CLIENT as usize).0;
}

blocks! { super::every::PINS;
    /// Connects to a broker, keeps reconnecting, and carries the messages of all blocks that have
    /// its CLIENT. Call it in every scan. A change to any input makes a new connection.
    client MQTT_CLIENT {
        /// Connects while TRUE. When it falls, what is pending has a second to go out.
        Input ENABLE: BOOL,
        /// The broker's name or address, with no scheme or port. If empty, that of the profile;
        /// or with no PORT, TLS or PROFILE either, this controller's MQTT_BROKER. On Linux it may be
        /// a list to try in turn, such as main.example, spare.example:1884.
        Input HOST: STRING,
        /// The broker's port. If 0, that of the profile, or else 1883, or 8883 with TLS.
        Input PORT: UINT,
        /// Encrypts the connection and verifies the broker. A profile that names certificates does
        /// so whatever this says.
        Input TLS: BOOL,
        /// The name of a file on the controller with the user, the password, the certificates
        /// and any spool.
        Input PROFILE: STRING,
        /// Must be unique at the broker. If empty, that of the profile, or else one that is made
        /// from the controller's identity.
        Input CLIENT_ID: STRING,
        /// If FALSE, the broker keeps subscriptions and messages while the controller is away.
        Input CLEAN_START: BOOL = "TRUE",
        /// The longest silence before the link is tested, up to 18 hours. T#0s never tests it.
        Input KEEP_ALIVE: TIME = "T#60s",
        /// 5 for MQTT 5.0, 3 or 4 for 3.1.1, or 0 for 5.0 with a fallback to 3.1.1.
        Input PROTOCOL: USINT,
        /// How long a sent message waits for its acknowledgement. T#0s waits for ever.
        Input ACK_TIMEOUT: TIME = "T#60s",
        /// Where MQTT_REQUEST gets its responses. If empty, rungmq/response/ and the client
        /// identifier.
        Input RESPONSE_TOPIC: STRING,
        /// The broker has accepted the connection.
        Output CONNECTED: BOOL,
        /// It is connecting or taking leave, and nothing has gone wrong.
        Output BUSY: BOOL,
        /// The broker had kept the session.
        Output SESSION_PRESENT: BOOL,
        /// The cause of ERROR and its remedy, in words.
        Output ERROR_TEXT: STRING,
    }

    /// Shows the state and the counters of a connection. Counters run from the start of the PLC.
    status MQTT_STATUS {
        /// The broker has accepted the connection.
        Output CONNECTED: BOOL,
        /// 0 idle, 1 opening the link, 2 awaiting the broker's answer, 3 authenticating,
        /// 4 connected, 5 taking leave, 6 waiting to try again.
        Output STATE: INT,
        /// The ERROR_ID with which the last connection or attempt failed. It stays after recovery.
        Output STATUS: INT,
        /// 5 for MQTT 5.0, 4 for 3.1.1.
        Output VERSION: BYTE,
        /// The last MQTT reason code with which either side ended or refused a connection.
        Output REASON_CODE: BYTE,
        /// Connections that the broker accepted.
        Output CONNECTS: DINT,
        /// How many of those have ended.
        Output DISCONNECTS: DINT,
        /// How many of those were not the first.
        Output RECONNECTS: DINT,
        /// Publishes that concluded well.
        Output PUBLISHED: DINT,
        /// Messages received.
        Output RECEIVED: DINT,
        /// Publishes that were accepted and concluded badly.
        Output PUBLISH_FAILURES: DINT,
        /// Connections ended because the broker broke the protocol.
        Output PROTOCOL_ERRORS: DINT,
        /// Publishes accepted and not yet concluded.
        Output PENDING: DINT,
        /// Values that a newer one replaced in the queue.
        Output SUPERSEDED: DINT,
        /// Publishes that were not acknowledged within ACK_TIMEOUT.
        Output ACK_TIMEOUTS: DINT,
        /// Messages too large to be received.
        Output DROPPED: DINT,
        /// How many more publishes the queue takes.
        Output QUEUE_FREE: DINT,
        /// The last round trip to the broker, as the scans saw it.
        Output RTT: TIME,
        /// The longest call of MQTT_CLIENT.
        Output MAX_POLL: TIME,
        /// For how long the oldest publish has been pending.
        Output OLDEST_PENDING: TIME,
        /// Messages and Sparkplug samples in the profile's spool, that are not known to have arrived.
        Output SPOOLED: DINT,
        /// About how full the fuller of its files is.
        Output SPOOL_PERCENT: USINT,
        /// Messages and samples that it had no room for.
        Output SPOOL_REFUSED: DINT,
        /// Those that it has lost: to make room, to damage, to the broker's refusals, or since
        /// the node no longer has the metric.
        Output SPOOL_DROPPED: DINT,
        /// How often the broker refused one of its messages, which is then kept for another try.
        Output SPOOL_KEPT: DINT,
        /// Its disk is failing, or has not answered for 10 s.
        Output SPOOL_FAULT: BOOL,
    }

    /// Publishes one message for each rising edge of EXECUTE. Messages go out in the order of their
    /// edges, and wait through an outage.
    publish MQTT_PUBLISH {
        /// Its rising edge takes the inputs and starts, unless the block is BUSY.
        Input EXECUTE: BOOL,
        /// The topic, without + or #.
        Input TOPIC: STRING,
        /// The message.
        Input PAYLOAD: STRING,
        /// 0 at most once, 1 at least once, 2 exactly once.
        Input QOS: USINT = "1",
        /// The broker keeps the message for later subscribers.
        Input RETAINED: BOOL,
        /// The broker has it; at QoS 0, the network has; or a spool has it on disk. It holds until
        /// EXECUTE falls, and for at least one scan.
        Output DONE: BOOL,
        /// The message is on its way.
        Output BUSY: BOOL,
    }

    /// Keeps a value published as text: at once, then on change, by period or on a trigger, and
    /// again on each new connection. Only the latest value is sent.
    output MQTT_PUB_x {
        /// Publishes while TRUE.
        Input ENABLE: BOOL,
        /// The topic, without + or #.
        Input TOPIC: STRING,
        /// The value.
        Input VALUE: X,
        /// A change is published. If this is FALSE and there is no PERIOD, only TRIGGER
        /// publishes.
        Input ON_CHANGE: BOOL = "TRUE",
        /// A number has changed once it is further than this from the one last published. A BOOL or
        /// STRING ignores it.
        Input DEADBAND: X,
        /// The value is published when this long has passed without a message. T#0s is never.
        Input PERIOD: TIME,
        /// The least time between two messages.
        Input MIN_GAP: TIME,
        /// Its rising edge publishes the value, changed or not.
        Input TRIGGER: BOOL,
        /// 0 at most once, 1 at least once, 2 exactly once.
        Input QOS: USINT = "1",
        /// The broker keeps the value for later subscribers.
        Input RETAINED: BOOL,
        /// A value waits for the connection or for MIN_GAP, or is on its way.
        Output BUSY: BOOL,
        /// Messages that concluded well since ENABLE rose or TOPIC changed.
        Output SENT: DINT,
    }

    /// Gives the latest value of a topic. A message that is not a value of the type leaves VALUE
    /// alone and sets ERROR.
    input MQTT_SUB_x {
        /// Subscribes while TRUE.
        Input ENABLE: BOOL,
        /// The topic, without + or #.
        Input TOPIC: STRING,
        /// Where the value is in a JSON message, such as tanks.0.level. If empty, the message is
        /// plain text.
        Input JSON_KEY: STRING,
        /// The value is STALE once it is older than this. T#0s is never.
        Input MAX_AGE: TIME,
        /// What VALUE is while there is no value, or it is STALE, or the block is disabled.
        Input FALLBACK: X,
        /// Takes the broker's retained message too, which may be old. Leave it FALSE for a command.
        Input ACCEPT_RETAINED: BOOL,
        /// 21,5 is a number too.
        Input DECIMAL_COMMA: BOOL,
        /// 0 at most once, 1 at least once, 2 exactly once.
        Input QOS: USINT = "1",
        /// VALUE came from the topic, is not STALE, and no message has been rejected since.
        Output VALID: BOOL,
        /// The last good value, or FALLBACK.
        Output VALUE: X,
        /// A value has come since the last scan, changed or not.
        Output NEW_VALUE: BOOL,
        /// The last value is older than MAX_AGE, or none has come for that long.
        Output STALE: BOOL,
        /// The last value came as a retained message.
        Output WAS_RETAINED: BOOL,
        /// The time since the last value came or, before the first, since the block started.
        Output AGE: TIME,
        /// The bytes of the last message, good or not.
        Output LENGTH: DINT,
        /// Messages that gave no value.
        Output REJECTED: DINT,
        /// Values that a newer one replaced before a scan saw them.
        Output OVERWRITTEN: DINT,
    }

    /// Gives every message of a filter, in order and one at a time, with a scan between two.
    message MQTT_MESSAGE {
        /// Subscribes while TRUE.
        Input ENABLE: BOOL,
        /// The topic, in which + stands for any one level and a last # for all the rest.
        Input FILTER: STRING,
        /// While TRUE, the AVAILABLE message is done with. Unwired, each is shown for one scan.
        Input ACK: BOOL = "TRUE",
        /// If not 0, the number of the buffer that gets each message in place of PAYLOAD.
        Input BUFFER: UINT,
        /// Takes the broker's retained messages too, which may be old. Leave it FALSE for commands.
        Input ACCEPT_RETAINED: BOOL,
        /// 0 at most once, 1 at least once, 2 exactly once.
        Input QOS: USINT = "1",
        /// A message is shown, until ACK.
        Output AVAILABLE: BOOL,
        /// TRUE in the first scan of each message.
        Output NEW_MESSAGE: BOOL,
        /// The message's topic.
        Output TOPIC: STRING,
        /// The message.
        Output PAYLOAD: STRING,
        /// It came as a retained message.
        Output WAS_RETAINED: BOOL,
        /// Its bytes, even if it was too long to be shown.
        Output LENGTH: DINT,
        /// Messages that were too long, or for which there was no room to wait.
        Output LOST: DINT,
    }

    /// Keeps ONLINE on a topic while the PLC runs and is connected, and OFFLINE otherwise. Both are
    /// retained. A connection has one; a change to any input connects anew, a second later.
    presence MQTT_PRESENCE {
        /// The topic, without + or #.
        Input TOPIC: STRING,
        /// Published on each connection.
        Input ONLINE: STRING = "'online'",
        /// Published when the PLC stops, and by the broker when the link is lost.
        Input OFFLINE: STRING = "'offline'",
        /// The connection is up, and the broker holds OFFLINE for its loss.
        Output ACTIVE: BOOL,
    }

    /// Sends a request for each rising edge of EXECUTE, and waits for its response. It needs
    /// MQTT 5.0.
    request MQTT_REQUEST {
        /// Its rising edge takes the inputs and starts, unless the block is BUSY.
        Input EXECUTE: BOOL,
        /// The responder's topic, without + or #.
        Input TOPIC: STRING,
        /// The request.
        Input PAYLOAD: STRING,
        /// How long to wait. A request that has not gone out by then never does.
        Input TIMEOUT: TIME = "T#5s",
        /// 0 at most once, 1 at least once, 2 exactly once.
        Input QOS: USINT = "1",
        /// RESPONSE has come. It holds until EXECUTE falls, and for at least one scan.
        Output DONE: BOOL,
        /// It waits for the response.
        Output BUSY: BOOL,
        /// The last response.
        Output RESPONSE: STRING,
        /// Its bytes, even if it was too long to be shown.
        Output LENGTH: DINT,
    }

    /// Shows the requests to a filter one at a time, and answers each. It needs MQTT 5.0, and
    /// ignores retained messages.
    respond MQTT_RESPOND {
        /// Subscribes while TRUE.
        Input ENABLE: BOOL,
        /// The topic, in which + stands for any one level and a last # for all the rest.
        Input FILTER: STRING,
        /// Its rising edge answers the AVAILABLE request with RESPONSE.
        Input EXECUTE: BOOL,
        /// The answer.
        Input RESPONSE: STRING,
        /// A request that is not answered for this long is given up. T#0s waits for ever.
        Input TIMEOUT: TIME = "T#5s",
        /// 0 at most once, 1 at least once, 2 exactly once; for requests and answers.
        Input QOS: USINT = "1",
        /// A request waits for its answer.
        Output AVAILABLE: BOOL,
        /// TRUE in the first scan of each request.
        Output NEW_REQUEST: BOOL,
        /// The request's topic.
        Output TOPIC: STRING,
        /// The request.
        Output REQUEST: STRING,
        /// Its bytes, even if it was too long to be shown.
        Output LENGTH: DINT,
        /// Requests that were too long, had no room to wait, or were not answered.
        Output LOST: DINT,
        /// The broker has the answer. It holds until EXECUTE falls or the next request is shown,
        /// and for at least one scan.
        Output DONE: BOOL,
        /// The answer is on its way.
        Output BUSY: BOOL,
    }

    /// Adds a value to the JSON object in a buffer, in each call in which ENABLE is TRUE.
    json MQTT_JSON_x {
        /// Adds the value in this call.
        Input ENABLE: BOOL,
        /// The number of the buffer. Each connection has its own.
        Input BUFFER: UINT = "1",
        /// Empties the buffer first. Set it for the first value of a message.
        Input CLEAR: BOOL,
        /// The value's name. With dots, as in tank.level, it goes into inner objects.
        Input KEY: STRING,
        /// The value. A float that is not finite becomes null.
        Input VALUE: X,
        /// The value was added in this call. Wire it to the next block's ENABLE.
        Output DONE: BOOL,
        /// The bytes in the buffer.
        Output LENGTH: DINT,
    }

    /// Appends text to a buffer, in each call in which ENABLE is TRUE.
    write MQTT_BUF_WRITE {
        /// Appends the text in this call.
        Input ENABLE: BOOL,
        /// The number of the buffer. Each connection has its own.
        Input BUFFER: UINT = "1",
        /// Empties the buffer first. Set it for the first part of a message.
        Input CLEAR: BOOL,
        /// What to append.
        Input TEXT: STRING,
        /// The text was appended in this call. Wire it to the next block's ENABLE.
        Output DONE: BOOL,
        /// The bytes in the buffer.
        Output LENGTH: DINT,
    }

    /// Reads a part of a buffer, or a value of the JSON in it, in each call in which ENABLE is TRUE.
    read MQTT_BUF_READ {
        /// Reads in this call.
        Input ENABLE: BOOL,
        /// The number of the buffer. Each connection has its own.
        Input BUFFER: UINT = "1",
        /// How many bytes to skip.
        Input OFFSET: DINT,
        /// The most bytes to read. If 0, all the rest, which must then fit TEXT.
        Input COUNT: DINT,
        /// If not empty, TEXT is the value at this place in JSON, such as tanks.0.level.
        Input JSON_KEY: STRING,
        /// TEXT was read in this call.
        Output DONE: BOOL,
        /// What was read.
        Output TEXT: STRING,
        /// The bytes in the buffer.
        Output LENGTH: DINT,
    }

    /// Like MQTT_PUBLISH, with a buffer as the message. The buffer is free again at once.
    publish_buffer MQTT_PUB_BUFFER {
        /// Its rising edge takes the inputs and a copy of the buffer, unless the block is BUSY.
        Input EXECUTE: BOOL,
        /// The topic, without + or #.
        Input TOPIC: STRING,
        /// The number of the buffer. Each connection has its own.
        Input BUFFER: UINT = "1",
        /// 0 at most once, 1 at least once, 2 exactly once.
        Input QOS: USINT = "1",
        /// The broker keeps the message for later subscribers.
        Input RETAINED: BOOL,
        /// The broker has it; at QoS 0, the network has; or a spool has it on disk. It holds until
        /// EXECUTE falls, and for at least one scan.
        Output DONE: BOOL,
        /// The message is on its way.
        Output BUSY: BOOL,
        /// The bytes of the message.
        Output LENGTH: DINT,
    }
}
