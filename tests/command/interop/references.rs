//! The same scenarios, played by MQTT.js against our broker, mosquitto and Aedes.

use crate::support::daemon::Daemon;
use crate::support::mosquitto::Mosquitto;
use crate::support::node;

const COMMON: &str = include_str!("common.txt");
const VERSION_5: &str = include_str!("version_5.txt");

/// A line of the transcript, and what a broker may have in its place.
type Deviation = (&'static str, &'static str);

/// Overlapping subscriptions call for the highest of their QoS [MQTT-3.3.4-2].
const FIRST_MATCH_WINS: Deviation = ("overlap: a/b=x q1\n", "overlap: a/b=x q0\n");
/// Both standards allow a copy for each subscription.
const A_COPY_FOR_EACH: Deviation = ("overlap: a/b=x q1\n", "overlap: a/b=x q0, a/b=x q1\n");
/// A message that is sent again must have DUP [MQTT-3.3.1-1].
const NO_DUP: Deviation = ("unacknowledged: a=x q1 dup\n", "unacknowledged: a=x q1\n");
/// On 5.0, a takeover must be told with 0x8E [MQTT-3.1.4-3].
const SILENT_TAKEOVER: Deviation = ("takeover: DISCONNECT 142, closed\n", "takeover: closed\n");

/// A reference need not show its deviations, since a later release may have mended them.
#[track_caller]
fn play(level: &str, broker: impl ToString, deviations: &[Deviation]) {
    let mut transcript = node::run("command/interop/play.js", &[level, &broker.to_string()]);
    for (right, deviant) in deviations {
        transcript = transcript.replace(deviant, right);
    }
    let expected = match level {
        "5" => COMMON.replace(SILENT_TAKEOVER.1, SILENT_TAKEOVER.0) + VERSION_5,
        _ => COMMON.into(),
    };
    for (seen, expected) in transcript.lines().zip(expected.lines()) {
        assert_eq!(seen, expected);
    }
    assert_eq!(transcript, expected);
}

#[test]
fn our_broker_plays_the_scenarios_in_both_versions() {
    for level in ["4", "5"] {
        play(level, Daemon::start().port(), &[]);
    }
}

#[test]
fn mosquitto_plays_them_alike() {
    let start = || Mosquitto::options().line("set_tcp_nodelay true").start();
    play("4", start().port(), &[FIRST_MATCH_WINS, A_COPY_FOR_EACH]);
    play("5", start().port(), &[A_COPY_FOR_EACH, SILENT_TAKEOVER]);
}

#[test]
fn aedes_plays_them_alike_in_3_1_1() {
    play("4", "aedes", &[FIRST_MATCH_WINS, NO_DUP]);
}
