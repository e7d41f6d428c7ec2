//! What each client may do.

use crate::rig::*;
use crate::support::daemon::Daemon;

const ACL: &str = "\
user admin
topic #
topic $SYS/#
user ann
topic read line/#
topic deny line/secret/#
topic write orders
user bob
topic #
";

fn plant(more: &str) -> (Daemon, Client) {
    let daemon = start(users(&["admin", "ann", "bob", "cat"]), ACL, more);
    let admin = Caller::user("admin").connect(daemon.port());
    (daemon, admin)
}

#[test]
fn whatever_is_not_allowed_is_denied() {
    let (daemon, mut admin) = plant("");
    admin.subscribe(&["#"]);
    for stranger in [Caller::user("cat"), Caller::anonymous()] {
        let mut stranger = stranger.connect(daemon.port());
        assert!(!stranger.publish("orders"));
        assert_eq!(stranger.subscribe(&["#"]), [DENIED]);
    }
    // 3.1.1 has no way to say no.
    let mut ann = Caller::user("ann").v311().connect(daemon.port());
    assert!(ann.publish("line/1") && ann.publish("orders/1") && ann.publish("orders"));
    assert_eq!(admin.receive().0, "orders");
}

#[test]
fn a_suback_refuses_just_the_filters_through_which_nothing_can_be_read() {
    let (daemon, _) = plant("");
    let filters =
        ["line/1", "orders", "#", "line/secret/+", "+/secret", "$share/g/line/+", "$share/g/x"];
    for (caller, no) in [(Caller::user("ann"), DENIED), (Caller::user("ann").v311(), 0x80)] {
        assert_eq!(caller.connect(daemon.port()).subscribe(&filters), [0, no, 0, no, no, 0, no]);
    }
}

#[test]
fn a_suback_can_keep_its_reason_to_itself() {
    let (daemon, _) = plant("reveal_denials = false");
    assert_eq!(Caller::user("ann").connect(daemon.port()).subscribe(&["orders", "#"]), [0x80, 0]);
}

#[test]
fn a_wide_subscription_gets_only_what_may_be_read_live_or_retained() {
    let (daemon, mut admin) = plant("");
    let topics = ["office", "line/secret/recipe", "line/1", "orders"];
    assert!(topics.iter().all(|topic| admin.retain(topic)));
    let mut ann = Caller::user("ann").connect(daemon.port());
    assert_eq!(ann.subscribe(&["#"]), [0]);
    assert_eq!(ann.receive().0, "line/1");
    assert!(topics.iter().chain(&["line/end"]).all(|topic| admin.publish(topic)));
    assert_eq!(ann.topics_before("line/end"), ["line/1"]);
}

#[test]
fn a_will_needs_the_right_to_write() {
    let (mut daemon, mut admin) = plant("");
    admin.subscribe(&["#"]);
    drop(Caller { will: Some("line/1"), ..Caller::user("ann") }.connect(daemon.port()));
    daemon.wait_for_log("\"denied\"");
    drop(Caller { will: Some("orders"), ..Caller::user("ann") }.connect(daemon.port()));
    assert_eq!(admin.receive().0, "orders");
}

#[test]
fn sys_is_read_only_by_a_rule_that_names_it_and_written_by_nobody() {
    let (daemon, mut admin) = plant("");
    assert_eq!(Caller::user("bob").connect(daemon.port()).subscribe(&["$SYS/#"]), [DENIED]);
    assert!(!admin.publish("$SYS/broker/uptime"));
    assert_eq!(admin.subscribe(&["$SYS/broker/acl/denials"]), [0]);
    assert_eq!(admin.receive().1, "2");
}

#[test]
fn a_name_cannot_widen_a_pattern() {
    let daemon = start("", "pattern %c/#\npattern read all", "");
    for (id, topic) in [("+", "+a"), ("#", "a"), ("a/b", "a/b"), ("$x", "$x/y")] {
        let mut client = Caller::anonymous().id(id).connect(daemon.port());
        assert!(!client.publish(&topic.replace('+', "")), "{id}");
        assert_eq!(client.subscribe(&["a/#", "$x/#"]), [DENIED; 2], "{id}");
    }
    assert_eq!(
        Caller::anonymous().id("$SYS").connect(daemon.port()).subscribe(&["$SYS/#"]),
        [DENIED]
    );
    assert!(Caller::anonymous().id("a").connect(daemon.port()).publish("a/b"));
}

#[test]
fn a_reload_applies_to_subscriptions_that_stand() {
    let (mut daemon, mut admin) = plant("");
    let mut ann = Caller::user("ann").connect(daemon.port());
    ann.subscribe(&["#"]);
    reload(&mut daemon, &[("acl", &ACL.replace("read line/#", "read office/#"))]);
    assert!(admin.publish("line/1") && admin.publish("office/1"));
    assert_eq!(ann.receive().0, "office/1");
}

#[test]
fn a_filter_as_long_as_a_packet_allows_is_judged() {
    let (daemon, _) = plant("");
    let deep = "/+".repeat(32_000);
    let mut ann = Caller::user("ann").connect(daemon.port());
    assert_eq!(ann.subscribe(&[&format!("line/secret{deep}")]), [DENIED]);
}
