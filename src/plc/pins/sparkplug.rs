//! The blocks of Sparkplug B, which work on a connection. The rules of `table` hold here too.

use super::blocks;

blocks! { super::super::table::every::PINS;
    /// Makes its connection a Sparkplug B edge node, whose metrics are the SPB_METRIC_x blocks with
    /// its CLIENT. The Will is the node's, so it connects anew when ENABLE or an id changes.
    node SPB_NODE {
        /// The node lives while TRUE. When it falls, the node reports what is due, and its death.
        Input ENABLE: BOOL,
        /// The Group ID, without /, + or #.
        Input GROUP: STRING,
        /// The Edge Node ID, which no other node of the group has.
        Input NODE: STRING,
        /// If not empty, the Host ID of the application without which the node is not born.
        Input PRIMARY_HOST: STRING,
        /// Data names a metric by a number that its birth gave. Set it FALSE for a reader that
        /// misses births.
        Input ALIASES: BOOL = "TRUE",
        /// The bdSeq of the first connection. Wire one RETAIN variable to this and to NEXT_BD_SEQ.
        Input BD_SEQ: USINT,
        /// Its rising edge sends all the births again.
        Input REBIRTH: BOOL,
        /// The node is born, and reports its changes.
        Output ONLINE: BOOL,
        /// Why it is not: 0 disabled, 1 no connection, 2 subscribing to commands, 3 awaiting
        /// PRIMARY_HOST, 4 collecting metrics or sending births, 5 online, 6 refused, 7 leaving,
        /// 8 the clock is not set.
        Output STATE: INT,
        /// The bdSeq to start with after a restart.
        Output NEXT_BD_SEQ: USINT,
        /// NBIRTH messages. This and the counts below run from the last change to ENABLE, an id or
        /// an input of MQTT_CLIENT.
        Output BIRTHS: DINT,
        /// Messages of all kinds.
        Output PUBLISHED: DINT,
        /// Command messages that it took.
        Output COMMANDS: DINT,
        /// Messages that it refused, each as a whole.
        Output REFUSED: DINT,
        /// Why it refused the last: 1 malformed, 2 nested too deep, 3 wrong type, 4 out of range,
        /// 5 unknown metric, 6 not WRITABLE, 7 too long, 8 its device is dead, 9 retained,
        /// 13 a STATE that is not valid.
        Output REFUSAL_CODE: USINT,
    }

    /// A metric of the SPB_NODE with its CLIENT, reported by exception. When one is enabled or
    /// disabled, or its NAME, DEVICE, UNIT or WRITABLE changes, the node is born again.
    metric SPB_METRIC_x {
        /// The node has the metric while TRUE.
        Input ENABLE: BOOL,
        /// Its name, in which slashes make folders.
        Input NAME: STRING,
        /// The value. One that is not finite, or not UTF-8, is reported as a null of bad quality.
        Input VALUE: X,
        /// The Device ID, without /, + or #. If empty, the metric is the node's own.
        Input DEVICE: STRING,
        /// The engineering unit.
        Input UNIT: STRING,
        /// A number has changed once it is further than this from the one last reported. A BOOL or
        /// STRING ignores it.
        Input DEADBAND: X,
        /// The least time between two reports.
        Input MIN_GAP: TIME,
        /// Its quality is bad, as with a broken wire.
        Input BAD: BOOL,
        /// Its quality is stale.
        Input STALE: BOOL,
        /// DEVICE is dead while any of its metrics has this TRUE. Without a DEVICE it is STALE.
        Input UNREACHABLE: BOOL,
        /// Hosts may write to it. What they write comes out at COMMAND, and leaves VALUE alone.
        Input WRITABLE: BOOL,
        /// The node is born with this metric, and its device is not dead.
        Output ONLINE: BOOL,
        /// The last value that a host wrote; until one has, VALUE.
        Output COMMAND: X,
        /// A host has written since the last scan, a new value or the same.
        Output NEW_COMMAND: BOOL,
        /// Commands that were not a value of its type.
        Output REJECTED: DINT,
    }

    /// Makes its connection a Sparkplug B host application, for the SPB_WATCH_x and SPB_WRITE_x blocks
    /// with its CLIENT. The Will is the host's, so it connects anew when an input changes.
    host SPB_HOST {
        /// Its STATE is online while TRUE.
        Input ENABLE: BOOL,
        /// The Host ID, which no other host has; without /, + or #.
        Input HOST_ID: STRING,
        /// The one group to follow. If empty, all.
        Input GROUP: STRING,
        /// It has published that it is online.
        Output ONLINE: BOOL,
        /// Why it has not: 0 disabled, 1 no connection, 2 subscribing, 5 online, 6 refused,
        /// 7 leaving, 8 the clock is not set.
        Output STATE: INT,
        /// Edge nodes that are online.
        Output NODES: DINT,
        /// Messages from nodes that it took. This and the counts below run from the last change to
        /// an input of its own or of MQTT_CLIENT.
        Output RECEIVED: DINT,
        /// Those that came after a gap in their sequence.
        Output GAPS: DINT,
        /// How often it has asked a node for its births.
        Output REBIRTHS: DINT,
        /// Messages that it refused, each as a whole.
        Output REFUSED: DINT,
        /// Why it refused the last: 1 malformed, 2 nested too deep, 3 wrong type, 4 out of range,
        /// 5 unknown metric, 7 too long, 8 no birth, 9 retained, 10 no sequence number, 11 a birth
        /// that is not valid, 12 the table is full.
        Output REFUSAL_CODE: USINT,
    }

    /// Gives the present value of a metric of another node. A number of any width is taken if it fits,
    /// but a fraction never becomes an integer.
    watch SPB_WATCH_x {
        /// Watches while TRUE. A node that is not known is asked for its births.
        Input ENABLE: BOOL,
        /// The Group ID. If empty, that of SPB_HOST.
        Input GROUP: STRING,
        /// The Edge Node ID.
        Input NODE: STRING,
        /// The Device ID, or empty for a metric of the node itself.
        Input DEVICE: STRING,
        /// The metric's name.
        Input NAME: STRING,
        /// What VALUE is while there is no value of good quality, or the block is disabled.
        Input FALLBACK: X,
        /// VALUE is the metric's present value, and its quality is good.
        Output VALID: BOOL,
        /// The last good value, or FALLBACK.
        Output VALUE: X,
        /// A good value has come since the last scan, changed or not.
        Output NEW_VALUE: BOOL,
        /// The node or device is dead or not yet born, the host is not connected, or the node says
        /// that the value is stale.
        Output STALE: BOOL,
        /// 192 good, 500 stale, 0 bad or null.
        Output QUALITY: INT,
    }

    /// Writes to a metric of another node, once for each rising edge of EXECUTE. Writes go out in the
    /// order of their edges. None waits through an outage, so none comes late.
    write SPB_WRITE_x {
        /// Its rising edge takes the inputs and starts, unless the block is BUSY.
        Input EXECUTE: BOOL,
        /// The Group ID. If empty, that of SPB_HOST.
        Input GROUP: STRING,
        /// The Edge Node ID.
        Input NODE: STRING,
        /// The Device ID, or empty for a metric of the node itself.
        Input DEVICE: STRING,
        /// The metric's name.
        Input NAME: STRING,
        /// The value. It is sent in the metric's own type, which it must fit.
        Input VALUE: X,
        /// The network has the command. Sparkplug confirms none, so watch the metric to see it
        /// obeyed. It holds until EXECUTE falls, and for at least one scan.
        Output DONE: BOOL,
        /// The command is on its way.
        Output BUSY: BOOL,
    }
}
