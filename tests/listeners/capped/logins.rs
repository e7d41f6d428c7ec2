//! The queue of logins, and the memory of a hash.

use super::{assert_serves, capped};
use crate::peer::Peer;
use crate::rig::{PLAIN, Rig, figure};
use crate::spelling::{field, packet};

const BUSY: u8 = 0x89;
const CHEAP: &str = "m=8,t=1,p=1";

/// An address gets one check a second, so that its logins wait on any machine.
const SLOWLY: &str = "logins_per_second = 1\nlogin_burst = 0\n";

/// A broker with one user, whose password nobody knows. `more` goes on from `[accounts]`.
fn started(cost: &str, more: &str) -> Rig {
    let accounts = "[accounts]\npassword_file = 'passwords'";
    let strict = "admission.exempt_loopback = false";
    let mut rig = capped(&[strict, PLAIN, "allow_anonymous = true", accounts, more]);
    let hash = format!("$argon2id$v=19${cost}$BwcHBwcHBwcH${}", "A".repeat(43));
    rig.daemon.save("passwords", format!("ann:{hash}"));
    rig.start();
    rig
}

fn log_in(rig: &Rig, count: usize, password: &str) -> Vec<Peer> {
    let names = [field(""), field("ann"), field(password)].concat();
    let (address, hello) =
        (rig.address("mqtt"), packet(0x10, &[b"\0\x04MQTT\x05\xC2\0\0\0", &names]));
    let mut peers: Vec<_> = (0..count).map(|_| Peer::dial(address, None)).collect();
    peers.iter_mut().for_each(|peer| peer.write(&hello));
    peers
}

#[test]
fn the_longest_passwords_fill_the_queue_and_not_the_memory() {
    // Each takes 65 of the 20,000 places. None times out.
    let patient = "login_timeout_s = 600\n[sessions]\nconnect_timeout_s = 600";
    let mut rig = started(CHEAP, &[SLOWLY, patient].concat());
    let peers = log_in(&rig, 400, &"p".repeat(65_535));
    rig.daemon.wait_for_log("server busy (0x89)");
    let is_settled = |daemon: &mut _| figure(daemon, "auth_failures_total") >= 400 - 20_000 / 65;
    rig.daemon.wait_until("refused the rest", is_settled);
    assert!(figure(&rig.daemon, "auth_waiting") <= 20_000 / 65);
    assert_serves(&rig);
    drop(peers);
    rig.wait_for_figure("auth_waiting", 0);
}

#[test]
fn a_login_waits_for_its_rate_and_no_longer_than_its_timeout() {
    let mut rig = started(CHEAP, &[SLOWLY, "login_timeout_s = 1"].concat());
    let codes = log_in(&rig, 50, "guess").into_iter().map(|mut peer| peer.rest()[3]);
    assert!(codes.filter(|&code| code == BUSY).count() > 0);
    rig.daemon.wait_for_log("what=\"logins\"");
    assert_serves(&rig);
}

#[test]
fn a_hash_that_the_memory_cannot_hold_refuses_its_login() {
    let mut rig = started("m=262144,t=1,p=1", "");
    assert_eq!(log_in(&rig, 1, "guess")[0].rest()[3], BUSY);
    rig.daemon.wait_for_log("server busy (0x89)");
    assert_serves(&rig);
}
