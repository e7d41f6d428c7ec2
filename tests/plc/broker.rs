//! MQTT_BROKER and MQTT_BROKER_USER, against mosquitto's clients.

use std::net::TcpListener;

use rungmq::plc::linux::terms_of_listening;

use crate::instance::Ms;
use crate::panel::{Panel, Peer, pins};
use crate::plant::ErrorId;
use crate::support::port::ReservedPort;

#[test]
fn a_panel_serves_both_versions_and_counts_what_it_carries() {
    let panel = Panel::new().running();
    let display = panel.subscribe("-V 311 -q 1 -t line/#");
    panel.run("pub -V 5 -q 2 -r -t line/level -m 71.5").unwrap();
    panel.run("pub -V 311 -u anyone -P anything -t line/speed -m 3").unwrap();
    panel.hear(&display, &["line/level 71.5", "line/speed 3"]);
    for (pin, count) in [("CLIENTS", 1), ("SESSIONS", 1), ("RECEIVED", 2), ("SENT", 2)] {
        panel.until_count(&panel.broker, pin, count);
    }
    panel.until_count(&panel.broker, "QUEUED", 0);
    assert_eq!(["RETAINED", "REFUSED", "ERROR"].map(|pin| panel.broker.count(pin)), [1, 0, 0]);
}

#[test]
fn the_controllers_own_blocks_need_no_login_and_follow_the_broker_to_another_port() {
    let panel = Panel::new();
    panel.add(
        "MQTT_BROKER_USER",
        pins![USER: "hmi", PASSWORD: "pw", READ_TOPICS: "#", WRITE_TOPICS: "#"],
    );
    let client = panel.add("MQTT_CLIENT", pins![]);
    panel.add("MQTT_PUB_INT", pins![TOPIC: "level", VALUE: 71, RETAINED: true]);
    let setpoint = panel.add("MQTT_SUB_INT", pins![TOPIC: "set", ACCEPT_RETAINED: true]);
    panel.until(|| client.is("CONNECTED"));
    assert_eq!(panel.run("sub -u hmi -P pw -C 1 -t level"), Ok("71\n".into()));
    panel.run("pub -u hmi -P pw -q 1 -r -t set -m 40").unwrap();
    panel.until_count(&setpoint, "VALUE", 40);

    // Another program on the controller gets no such trust.
    for login in ["", "-u $plc", "-u $plc -P pw", "-u hmi -P pw -i $bridge0"] {
        assert!(panel.run(&format!("pub -t set -m 99 {login}")).is_err(), "{login}");
    }

    let other = ReservedPort::new();
    panel.broker.set("PORT", i32::from(other.number()));
    panel.until(|| other.has_listener() && !panel.port.has_listener());
    panel.finish(Peer::start(other.number(), "pub -u hmi -P pw -q 1 -r -t set -m 41", "")).unwrap();
    panel.until_count(&setpoint, "VALUE", 41);
}

#[test]
fn a_client_without_a_host_says_that_the_broker_is_not_running() {
    let panel = Panel::new();
    panel.broker.set("ENABLE", false);
    let client = panel.add("MQTT_CLIENT", pins![]);
    panel.until_error(&client, ErrorId::NoBroker);

    let panel = Panel::new();
    panel.remove(&panel.broker);
    let client = panel.add("MQTT_CLIENT", pins![]);
    let user = panel.add("MQTT_BROKER_USER", pins![USER: "hmi", PASSWORD: "pw"]);
    panel.until_error(&client, ErrorId::InvalidHost);
    panel.until_error(&user, ErrorId::NoBroker);
}

#[test]
fn a_user_needs_its_whole_password_and_each_refusal_is_named() {
    let panel = Panel::new();
    panel.site.save("user = 'hmi'\npassword = 'secret'");
    let user = panel.add("MQTT_BROKER_USER", pins![PROFILE: "plant", WRITE_TOPICS: "#"]);
    panel.until(|| user.is("ACTIVE"));
    panel.run("pub -q 1 -t a -m 1 -u hmi -P secret").unwrap();
    let long = format!("-u hmi -P secret{}", "x".repeat(300));
    let logins =
        ["-u hmi -P secre", "-u hmi -P secrets", "-u hmi", "-u HMI -P secret", "-u x", &long];
    for (refused, login) in (1..).zip(logins) {
        assert!(panel.run(&format!("pub -i till -t a -m 1 {login}")).is_err(), "{login}");
        panel.until_count(&panel.broker, "REFUSED", refused);
        assert_eq!(panel.broker.count("REFUSAL_CODE"), 0x86);
    }
    let said = panel.broker.string("REFUSAL_TEXT");
    assert!(said.starts_with("till: ") && said.to_lowercase().contains("password"), "{said}");
    assert!(!said.contains("secret") && !panel.broker.is("ERROR"));
}

#[test]
fn a_user_reads_and_writes_only_its_own_topics_and_a_change_holds_at_once() {
    let panel = Panel::new();
    panel.broker.set("ALLOW_ANONYMOUS", true).set("ANONYMOUS_READ", "public/#");
    panel.broker.set("ANONYMOUS_WRITE", "");
    let hmi = panel.add(
        "MQTT_BROKER_USER",
        pins![USER: "hmi", PASSWORD: "a", READ_TOPICS: " line/+ , public/#,", WRITE_TOPICS: "line/set"],
    );
    let all = panel.add("MQTT_BROKER_USER", pins![USER: "all", PASSWORD: "b", WRITE_TOPICS: "#"]);
    panel.until(|| hmi.is("ACTIVE") && all.is("ACTIVE"));
    let (display, guest) = (panel.subscribe("-u hmi -P a -t #"), panel.subscribe("-t #"));
    assert!(panel.subscribe("-u hmi -P a -t wages").said().contains("(mid: 1): 128"));
    for line in [
        "-u all -P b -t wages",
        "-u hmi -P a -t line/set",
        "-t public/graffiti",
        "-u hmi -P a -t line/level",
        "-u all -P b -t public/news",
    ] {
        panel.run(&format!("pub -V 5 -i till -q 1 -m 1 {line}")).ok();
    }
    panel.hear(&display, &["line/set 1", "public/news 1"]);
    panel.hear(&guest, &["public/news 1"]);
    panel.until_count(&panel.broker, "REFUSED", 3);
    assert!(panel.broker.string("REFUSAL_TEXT").starts_with("till: line/level: The client is not"));

    // Once a later change shows, the earlier one has been taken in.
    hmi.set("READ_TOPICS", "wages");
    all.set("WRITE_TOPICS", "#/");
    panel.until_error(&all, ErrorId::InvalidFilter);
    all.set("WRITE_TOPICS", "#");
    panel.until(|| all.is("ACTIVE"));
    for topic in ["public/news", "wages"] {
        panel.run(&format!("pub -u all -P b -q 1 -m 2 -t {topic}")).unwrap();
    }
    panel.hear(&display, &["line/set 1", "public/news 1", "wages 2"]);
    assert_eq!(display.said().matches("received CONNACK").count(), 1);
}

#[test]
fn disabling_the_last_user_ends_its_connections_and_lets_nobody_else_in() {
    let panel = Panel::new();
    let user = panel.add("MQTT_BROKER_USER", pins![USER: "hmi", PASSWORD: "a", READ_TOPICS: "#"]);
    panel.until(|| user.is("ACTIVE"));
    let display = panel.subscribe("-u hmi -P a -t #");
    panel.until_count(&user, "CLIENTS", 1);
    user.set("ENABLE", false);
    panel.until_count(&panel.broker, "CLIENTS", 0);
    drop(display);
    assert!(!user.is("ACTIVE") && panel.broker.is("RUNNING"));
    assert!(panel.run("sub -E -u hmi -P a -t #").is_err() && panel.run("sub -E -t #").is_err());

    user.set("ENABLE", true);
    panel.until(|| user.is("ACTIVE"));
    panel.run("sub -E -u hmi -P a -t #").unwrap();
}

#[test]
fn a_new_password_in_a_profile_ends_the_connections_that_used_the_old_one() {
    let panel = Panel::new();
    panel.site.save("user = 'hmi'\npassword = 'old'");
    let user = panel.add("MQTT_BROKER_USER", pins![PROFILE: "plant", READ_TOPICS: "#"]);
    panel.until(|| user.is("ACTIVE"));
    let _display = panel.subscribe("-u hmi -P old -t #");
    panel.until_count(&user, "CLIENTS", 1);
    panel.site.save("user = 'hmi'\npassword = 'newer'");
    panel.until(|| user.count("CLIENTS") == 0 && user.is("ACTIVE"));
    assert!(panel.run("sub -E -u hmi -P old -t #").is_err());
    panel.run("sub -E -u hmi -P newer -t #").unwrap();
}

#[test]
fn a_mistake_belongs_to_its_own_block() {
    let panel = Panel::new();
    let first = panel.add("MQTT_BROKER_USER", pins![USER: "hmi", PASSWORD: "a"]);
    panel.until(|| first.is("ACTIVE"));
    let user = |pins| panel.add("MQTT_BROKER_USER", pins);
    let lists = [
        (pins![USER: "hmi", PASSWORD: "b"].to_vec(), ErrorId::SecondUser),
        (pins![USER: "", PASSWORD: "b"].to_vec(), ErrorId::InvalidUser),
        (pins![USER: "$plc", PASSWORD: "b"].to_vec(), ErrorId::InvalidUser),
        (pins![USER: "b", PASSWORD: ""].to_vec(), ErrorId::InvalidPassword),
        (pins![USER: &b"\xE9"[..], PASSWORD: "b"].to_vec(), ErrorId::NotUtf8),
        (pins![USER: "b", PROFILE: "absent"].to_vec(), ErrorId::ProfileMissing),
        (pins![USER: "b", PASSWORD: "x".repeat(255)].to_vec(), ErrorId::TooLarge),
    ];
    let mut blocks: Vec<_> = lists.iter().map(|(pins, error)| (user(pins), *error)).collect();
    let port = i32::from(panel.port.number());
    blocks.push((panel.add("MQTT_BROKER", pins![PORT: port]), ErrorId::SecondService));
    for (block, error) in &blocks {
        panel.until_error(block, *error);
        assert_ne!(block.string("ERROR_TEXT"), "");
    }
    assert!(first.is("ACTIVE") && panel.broker.is("RUNNING"));
    first.set("ENABLE", false);
    panel.until(|| blocks[0].0.is("ACTIVE") && blocks[0].0.string("ERROR_TEXT").is_empty());
}

#[test]
fn sixty_four_users_fit_and_the_next_is_refused() {
    let panel = Panel::new();
    let user = |it| panel.add("MQTT_BROKER_USER", pins![USER: format!("u{it}"), PASSWORD: "a"]);
    let users: Vec<_> = (0..64).map(user).collect();
    panel.until(|| users.iter().all(|it| it.is("ACTIVE")));
    let last = user(64);
    panel.until_error(&last, ErrorId::TooManyEntries);
    users[7].set("ENABLE", false);
    panel.until(|| last.is("ACTIVE"));
}

#[test]
fn a_bad_address_or_a_taken_port_is_named_and_needs_no_reset() {
    let panel = Panel::new();
    let squatter = TcpListener::bind(panel.port.address()).unwrap();
    panel.broker.set("ADDRESS", "127.0.0.1:1");
    panel.until_error(&panel.broker, ErrorId::InvalidAddress);
    panel.broker.set("ADDRESS", "127.0.0.1");
    panel.until_error(&panel.broker, ErrorId::CannotListen);
    assert!(panel.broker.string("ERROR_TEXT").contains(&panel.port.address().to_string()));
    drop(squatter);
    panel.until(|| panel.broker.is("RUNNING") && !panel.broker.is("ERROR"));
}

#[test]
fn a_disabled_broker_keeps_what_it_acknowledged_and_a_stop_frees_its_port() {
    let mut panel = Panel::new().running();
    panel.run("sub -E -c -i log -q 1 -t #").unwrap();
    panel.run("pub -q 1 -r -t level -m 71").unwrap();
    let _display = panel.subscribe("-t other");
    panel.broker.set("ENABLE", false);
    panel.until(|| !panel.port.has_listener());
    assert_eq!(["RUNNING", "CLIENTS", "ERROR"].map(|pin| panel.broker.count(pin)), [0; 3]);
    panel.broker.set("ENABLE", true);
    panel.until(|| panel.broker.is("RUNNING"));
    assert_eq!(panel.run("sub -C 1 -c -i log -q 1 -t other"), Ok("71\n".into()));

    panel.site.controller.stop(panel.site.run);
    assert!(!panel.port.has_listener());
    panel.site.run = panel.site.controller.start(panel.site.profiles.path().into());
    panel.until(|| panel.broker.is("RUNNING"));
    assert_eq!(panel.broker.count("RETAINED"), 0);
}

#[test]
fn beyond_loopback_a_broker_needs_users_or_an_explicit_choice() {
    let address = |text, port| terms_of_listening(text, port, false, false).unwrap().0.to_string();
    assert_eq!([address("", 0), address(" [::1] ", 1884)], ["127.0.0.1:1883", "[::1]:1884"]);
    let admits_anonymous = |text| {
        [(false, false), (false, true), (true, false), (true, true)]
            .map(|(allowed, users)| terms_of_listening(text, 0, allowed, users).map(|it| it.1))
    };
    for text in ["0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1"] {
        assert_eq!(
            admits_anonymous(text),
            [Err(ErrorId::NeedsUsers), Ok(false), Ok(true), Ok(true)]
        );
    }
    for text in ["", "localhost", "127.0.0.2", "::1", "::ffff:127.0.0.1"] {
        assert_eq!(admits_anonymous(text), [Ok(true), Ok(false), Ok(true), Ok(true)]);
    }
}

#[test]
fn a_block_that_is_no_longer_called_counts_as_disabled_until_it_is_called_again() {
    let panel = Panel::new();
    let user = panel.add("MQTT_BROKER_USER", pins![USER: "hmi", PASSWORD: "a", WRITE_TOPICS: "#"]);
    panel.until(|| user.is("ACTIVE"));
    panel.run("pub -u hmi -P a -q 1 -r -t level -m 71").unwrap();
    let last_call = |block| {
        panel.remove(block);
        panel.site.controller.call_back_dated(block.signature, &block.wires(), 10_100);
    };
    last_call(&user);
    panel.until(|| panel.run("pub -u hmi -P a -t a -m 1").is_err());
    last_call(&panel.broker);
    panel.until(|| !panel.port.has_listener());

    panel.call(&user);
    panel.call(&panel.broker);
    panel.until(|| user.is("ACTIVE") && panel.broker.count("RETAINED") == 1);
    panel.run("pub -u hmi -P a -t a -m 1").unwrap();
}

#[test]
fn a_session_holds_as_many_messages_as_the_manual_says() {
    let panel = Panel::new().running();
    panel.run("sub -E -c -i retired -q 1 -t #").unwrap();
    let lines = ("x".repeat(100) + "\n").repeat(25_001);
    panel.finish(Peer::start(panel.port.number(), "pub -V 5 -q 1 -l -t line4/a", &lines)).ok();
    panel.until_count(&panel.broker, "RECEIVED", 25_001);
    assert_eq!(["QUEUED", "REFUSED"].map(|pin| panel.broker.count(pin)), [25_000, 1]);
}

/// Leaves a session behind, and offers it more than fits.
fn overfill(panel: &Panel) {
    panel.run("sub -E -c -i retired -q 1 -t #").unwrap();
    let lines = ("x".repeat(30_000) + "\n").repeat(200);
    panel.finish(Peer::start(panel.port.number(), "pub -V 5 -i scale -q 1 -l -t a", &lines)).ok();
    panel.until_count(&panel.broker, "RECEIVED", 200);
}

#[test]
fn a_full_session_is_named_refuses_its_messages_and_can_be_ended() {
    let panel = Panel::new().running();
    let broker = &panel.broker;
    overfill(&panel);
    assert!(broker.is("SESSION_FULL") && broker.count("FULLEST_PERCENT") == 100);
    assert_eq!(broker.count("QUEUED") + broker.count("REFUSED"), 200);
    assert_eq!([broker.count("REFUSAL_CODE"), broker.count("DROPPED")], [0x97, 0]);
    assert!(broker.string("REFUSAL_TEXT").ends_with("is full: retired"));

    // The edge lasts for one scan, and takes the name then.
    broker.set("END_CLIENT", broker.string("FULLEST_CLIENT")).set("END_SESSION", true);
    panel.until(|| true);
    broker.set("END_SESSION", false);
    panel.until(|| !broker.is("SESSION_FULL") && broker.count("SESSIONS") == 0);
    assert_eq!(broker.string("FULLEST_CLIENT"), "");
}

#[test]
fn a_session_loses_its_oldest_or_expires_where_that_is_wired() {
    let panel = Panel::new();
    panel.broker.set("DROP_OLDEST", true);
    let panel = panel.running();
    overfill(&panel);
    assert_eq!(panel.broker.count("QUEUED") + panel.broker.count("DROPPED"), 200);
    assert!(panel.broker.is("DROPPED") && !panel.broker.is("REFUSED"));

    let panel = Panel::new();
    panel.broker.set("SESSION_EXPIRY", Ms(1));
    let panel = panel.running();
    let retired = panel.subscribe("-c -i retired -q 1 -t #");
    panel.until_count(&panel.broker, "SESSIONS", 1);
    drop(retired);
    panel.until_count(&panel.broker, "SESSIONS", 0);
}
