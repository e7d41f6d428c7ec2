//! The examples. Their inputs have no addresses, which differ between controllers, and start at
//! values that show something without any hardware.

use rungmq::plc::pins::Type::{BOOL, DINT, INT, REAL, TIME, UINT, WORD};

use super::program::Action::{Follow, Reset, Set};
use super::program::{Program, Rung, Variable};
use super::program::{block, coil, contact, function, negated, rung, variable};

pub fn all() -> [Program; 6] {
    [first_message(), tank_level(), remote_setpoint(), json_telemetry(), edge_node(), line_broker()]
}

/// An empty project but for the connection.
pub fn template() -> Program {
    connected("template", "A connection to the broker, to build on.", &[], [])
}

/// Every program but `line_broker` starts with the same rung.
fn connected<const N: usize>(
    name: &'static str,
    description: &'static str,
    variables: &[Variable],
    rungs: [Rung; N],
) -> Program {
    let own = [
        variable("BROKER_PORT", UINT, "The port of the broker").starting_at("1883"),
        variable("BROKER_UP", BOOL, "The broker has accepted the connection"),
        variable("BROKER_FAULT", WORD, "Why it has not, or 0"),
    ];
    let wires = [("HOST", "'127.0.0.1'"), ("PORT", "BROKER_PORT"), ("ERROR_ID", "BROKER_FAULT")];
    let connect = rung(
        "Connect to the broker, and reconnect whenever the link is lost.",
        [block("BROKER", "MQTT_CLIENT", &wires), coil("BROKER_UP", Follow)],
    );
    Program {
        name,
        description,
        variables: [&own, variables].concat(),
        rungs: [connect].into_iter().chain(rungs).collect(),
    }
}

fn first_message() -> Program {
    let variables = [
        variable("LEVEL", REAL, "Input: the level in percent").starting_at("71.5"),
        variable("DELIVERED", DINT, "Messages that the broker has acknowledged"),
        variable("WAITING", DINT, "Messages that it has yet to acknowledge"),
        variable("GIVEN_UP", DINT, "Messages that it did not acknowledge in time"),
        variable("LONGEST_WAIT", TIME, "The age of the oldest that waits"),
    ];
    let level = [("TOPIC", "'plant/tank1/level'"), ("VALUE", "LEVEL")];
    let counters = [
        ("PUBLISHED", "DELIVERED"),
        ("PENDING", "WAITING"),
        ("ACK_TIMEOUTS", "GIVEN_UP"),
        ("OLDEST_PENDING", "LONGEST_WAIT"),
    ];
    let rungs = [
        rung(
            "Publish the level at once, and whenever it changes.",
            [block("LEVEL_OUT", "MQTT_PUB_REAL", &level)],
        ),
        rung("Watch the messages leave.", [block("HEALTH", "MQTT_STATUS", &counters)]),
    ];
    connected("first_message", "Publishes one value, and watches it leave.", &variables, rungs)
}

fn tank_level() -> Program {
    let variables = [
        variable("LEVEL", REAL, "Input: the level in percent").starting_at("93.5"),
        variable("RESET_BUTTON", BOOL, "Input: the operator resets the alarm"),
        variable("HIGH_LIMIT", REAL, "The highest normal level").starting_at("90.0"),
        variable("TOO_HIGH", BOOL, "The level is above the limit"),
        variable("HIGH_ALARM", BOOL, "Output: the alarm lamp"),
    ];
    let level = [
        ("TOPIC", "'plant/tank1/level'"),
        ("VALUE", "LEVEL"),
        ("DEADBAND", "0.5"),
        ("PERIOD", "T#60s"),
        ("MIN_GAP", "T#1s"),
        ("RETAINED", "TRUE"),
    ];
    let alarm = [("TOPIC", "'plant/tank1/alarm'"), ("VALUE", "HIGH_ALARM"), ("RETAINED", "TRUE")];
    let rungs = [
        rung(
            "Tell subscribers whether the retained values come from a running PLC.",
            [block("ALIVE", "MQTT_PRESENCE", &[("TOPIC", "'plant/tank1/status'")])],
        ),
        rung(
            "Publish the level when it moves by over 0.5: at most each second, at least each minute.",
            [block("LEVEL_OUT", "MQTT_PUB_REAL", &level)],
        ),
        rung(
            "Compare the level with its limit.",
            [function("GT", &[("IN1", "LEVEL"), ("IN2", "HIGH_LIMIT"), ("OUT", "TOO_HIGH")])],
        ),
        rung(
            "Latch the alarm after 2 s, so that a wave does not raise it. It needs no broker.",
            [
                contact("TOO_HIGH"),
                block("SETTLE", "TON", &[("PT", "T#2s")]),
                coil("HIGH_ALARM", Set),
            ],
        ),
        rung(
            "The operator can reset it once the level has fallen.",
            [contact("RESET_BUTTON"), negated("TOO_HIGH"), coil("HIGH_ALARM", Reset)],
        ),
        rung(
            "Publish the alarm, retained, so that a display that starts later shows it too.",
            [block("ALARM_OUT", "MQTT_PUB_BOOL", &alarm)],
        ),
    ];
    connected("tank_level", "Publishes a tank level and a latched high alarm.", &variables, rungs)
}

fn remote_setpoint() -> Program {
    let variables = [
        variable("SAFE_SETPOINT", REAL, "What holds without a remote one").starting_at("40.0"),
        variable("REQUESTED", REAL, "The remote setpoint, or the safe one"),
        variable("REMOTE_LOST", BOOL, "No remote setpoint has come for too long"),
        variable("SETPOINT", REAL, "Output: what the temperature loop follows"),
    ];
    let request = [
        ("TOPIC", "'plant/oven1/setpoint/set'"),
        ("MAX_AGE", "T#10s"),
        ("FALLBACK", "SAFE_SETPOINT"),
        ("VALUE", "REQUESTED"),
        ("STALE", "REMOTE_LOST"),
    ];
    let range = [("MN", "20.0"), ("IN", "REQUESTED"), ("MX", "180.0"), ("OUT", "SETPOINT")];
    let echo = [("TOPIC", "'plant/oven1/setpoint'"), ("VALUE", "SETPOINT"), ("RETAINED", "TRUE")];
    let stale = [("TOPIC", "'plant/oven1/stale'"), ("VALUE", "REMOTE_LOST"), ("RETAINED", "TRUE")];
    let rungs = [
        rung(
            "Take the remote setpoint. Unless it is repeated within 10 s, the safe one holds.",
            [block("SETPOINT_IN", "MQTT_SUB_REAL", &request)],
        ),
        rung("Keep it within what the oven may do, whoever sent it.", [function("LIMIT", &range)]),
        rung(
            "Report the setpoint that is in force, on a topic of its own.",
            [block("SETPOINT_OUT", "MQTT_PUB_REAL", &echo)],
        ),
        rung(
            "Report that the remote setpoint has stopped coming.",
            [block("STALE_OUT", "MQTT_PUB_BOOL", &stale)],
        ),
    ];
    let description = "Follows a remote setpoint, and falls back to a safe one when that is stale.";
    connected("remote_setpoint", description, &variables, rungs)
}

fn json_telemetry() -> Program {
    let variables = [
        variable("PRESSURE", REAL, "Input: the pressure in bar").starting_at("4.25"),
        variable("STARTS", DINT, "How often the pump has started").starting_at("17"),
        variable("RUNNING", BOOL, "Input: the pump runs").starting_at("TRUE"),
        variable("TICK", BOOL, "TRUE for one scan when a message is due"),
        variable("BEGUN", BOOL, "The first values are in the buffer"),
        variable("SEND_FAULT", WORD, "Why a message failed, for one scan"),
    ];
    let pressure = [("CLEAR", "TRUE"), ("KEY", "'bar'"), ("VALUE", "PRESSURE")];
    let starts = [("KEY", "'motor.starts'"), ("VALUE", "STARTS")];
    let running = [("KEY", "'motor.running'"), ("VALUE", "RUNNING")];
    let send = [("TOPIC", "'plant/pump1/data'"), ("ERROR_ID", "SEND_FAULT")];
    let rungs = [
        rung(
            "Tick every 2 s while connected, so that no old readings queue up in an outage.",
            [
                contact("BROKER_UP"),
                negated("TICK"),
                block("CYCLE", "TON", &[("PT", "T#2s")]),
                coil("TICK", Follow),
            ],
        ),
        rung(
            "Start a new object in buffer 1. The DONE of each block enables the next.",
            [
                contact("TICK"),
                block("ADD_PRESSURE", "MQTT_JSON_REAL", &pressure),
                block("ADD_STARTS", "MQTT_JSON_DINT", &starts),
                coil("BEGUN", Follow),
            ],
        ),
        rung(
            "Add the last value and send the buffer. If any value failed, nothing is sent.",
            [
                contact("BEGUN"),
                block("ADD_RUNNING", "MQTT_JSON_BOOL", &running),
                block("DATA_OUT", "MQTT_PUB_BUFFER", &send),
            ],
        ),
    ];
    connected("json_telemetry", "Publishes three values as one JSON object.", &variables, rungs)
}

fn edge_node() -> Program {
    let variables = [
        variable("BORN", BOOL, "SCADA knows the node"),
        variable("NODE_STATE", INT, "Why it does not, or 5"),
        variable("LEVEL", REAL, "Input: the level in percent").starting_at("71.5"),
        variable("WIRE_BROKEN", BOOL, "Input: the level's loop is under 4 mA"),
        variable("SPEED", DINT, "Output: the pump's setpoint").starting_at("1200"),
        variable("DRIVE_LOST", BOOL, "Input: the pump's drive does not answer"),
    ];
    let node = [("GROUP", "'Leeds'"), ("NODE", "'Line4'"), ("STATE", "NODE_STATE")];
    let level = [
        ("NAME", "'Tank1/Level'"),
        ("VALUE", "LEVEL"),
        ("UNIT", "'%'"),
        ("DEADBAND", "0.5"),
        ("BAD", "WIRE_BROKEN"),
    ];
    let speed = [
        ("NAME", "'Speed'"),
        ("VALUE", "SPEED"),
        ("DEVICE", "'Pump1'"),
        ("UNIT", "'rpm'"),
        ("UNREACHABLE", "DRIVE_LOST"),
        ("WRITABLE", "TRUE"),
        ("COMMAND", "SPEED"),
    ];
    let rungs = [
        rung(
            "Make the connection an edge node.",
            [block("EDGE", "SPB_NODE", &node), coil("BORN", Follow)],
        ),
        rung(
            "Report the level when it has moved by 0.5, with its quality.",
            [block("LEVEL_OUT", "SPB_METRIC_REAL", &level)],
        ),
        rung(
            "The pump is a device. SCADA may write its speed, and sees the result.",
            [block("SPEED_IO", "SPB_METRIC_DINT", &speed)],
        ),
    ];
    connected("edge_node", "A Sparkplug B edge node with a device.", &variables, rungs)
}

fn line_broker() -> Program {
    let variables = [
        variable("BROKER_PORT", UINT, "The port to listen on").starting_at("1883"),
        variable("SERVING", BOOL, "The broker listens"),
        variable("BROKER_FAULT", WORD, "Why it does not, or 0"),
        variable("BACKED_UP", BOOL, "Output: a session is full, and messages are refused"),
        variable("OFFICE_UP", BOOL, "The bridge has head office"),
        variable("UNSENT", DINT, "Messages that wait to go there"),
        variable("LEVEL", REAL, "Input: the level in percent").starting_at("71.5"),
    ];
    let broker = [
        ("ADDRESS", "'127.0.0.1'"),
        ("PORT", "BROKER_PORT"),
        ("SESSION_FULL", "BACKED_UP"),
        ("ERROR_ID", "BROKER_FAULT"),
    ];
    let user =
        [("PROFILE", "'hmi'"), ("READ_TOPICS", "'line4/#'"), ("WRITE_TOPICS", "'line4/+/set'")];
    let bridge = [("PROFILE", "'office'"), ("WAITING", "UNSENT")];
    let map = [("FILTER", "'line4/#'"), ("RETAIN_MODE", "1"), ("UPSTREAM_PREFIX", "'leeds/'")];
    let level = [("TOPIC", "'line4/tank1/level'"), ("VALUE", "LEVEL"), ("RETAINED", "TRUE")];
    let rungs = [
        rung(
            "Run a broker. To serve the line, give ADDRESS this controller's address there.",
            [block("BROKER", "MQTT_BROKER", &broker), coil("SERVING", Follow)],
        ),
        rung(
            "The display may read the whole line, and write only setpoints.",
            [block("DISPLAY", "MQTT_BROKER_USER", &user)],
        ),
        rung(
            "Connect to head office. During an outage its messages wait in the broker.",
            [block("OFFICE", "MQTT_BRIDGE", &bridge), coil("OFFICE_UP", Follow)],
        ),
        rung(
            "Forward the line's topics under the name of the site, and keep them retained.",
            [block("LINE_UP", "MQTT_BRIDGE_MAP", &map)],
        ),
        rung(
            "With nothing wired, the client uses this controller's broker, and needs no password.",
            [block("OWN", "MQTT_CLIENT", &[])],
        ),
        rung("Publish the level.", [block("LEVEL_OUT", "MQTT_PUB_REAL", &level)]),
    ];
    Program {
        name: "line_broker",
        description: "Serves a line with a broker of its own, and forwards to head office.",
        variables: variables.into(),
        rungs: rungs.into(),
    }
}
