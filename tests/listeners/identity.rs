//! Clients' certificates.

use rcgen::{CertificateParams, DnValue, date_time_ymd};

use crate::authority::{Authority, params};
use crate::peer::Peer;
use crate::rig::{Rig, TLS};

const NOT_AUTHORIZED: Option<u8> = Some(5);

/// A TLS listener that asks for certificates, with these keys too.
fn start(more: &str) -> (Rig, Authority) {
    let mut rig = Rig::new(&[TLS, "client_ca = 'clients.crt'", more]);
    let authority = Authority::new("clients");
    rig.daemon.save("clients.crt", authority.pem());
    rig.daemon.save("clients.crl", authority.revoke(&[]));
    rig.start();
    (rig, authority)
}

fn named(serial: u64, name: &str) -> CertificateParams {
    params(serial, Some(name.into()))
}

fn dial_as(rig: &Rig, pem: &str) -> Peer {
    rig.daemon.save("client.pem", pem);
    Peer::dial(rig.address("mqtts"), Some(rig.client_config(Some(&rig.daemon.file("client.pem")))))
}

#[test]
fn the_common_name_of_a_certificate_is_the_user() {
    let (mut rig, authority) = start("allow_anonymous = false");
    for (name, user) in [
        ("Presse Süd".into(), "Presse Süd"),
        (DnValue::PrintableString("plc7".try_into().unwrap()), "plc7"),
        (DnValue::BmpString("Öfen".try_into().unwrap()), "Öfen"),
    ] {
        assert_eq!(dial_as(&rig, &authority.issue(&params(2, Some(name)))).connect(), Some(0));
        rig.daemon.wait_for_log(&format!("user={user:?}"));
    }
}

#[test]
fn a_certificate_that_proves_nobody_is_refused_with_its_cause() {
    let (mut rig, authority) = start("");
    assert_eq!(rig.dial("mqtts").connect(), None);
    rig.daemon.wait_for_log("has no certificate, and one is required");

    let mut expired = named(2, "plc7");
    expired.not_after = date_time_ymd(2001, 1, 1);
    for (pem, cause) in [
        (Authority::new("others").issue(&named(2, "plc7")), "not from an authority in client_ca"),
        (authority.issue(&expired), "expired"),
        (authority.issue(&params(2, None)), "has no common name"),
        (authority.issue(&named(2, "plc7\0admin")), "admin\\\" of the client's certificate cannot"),
        (authority.issue(&named(2, "$bridge/up")), "up\\\" of the client's certificate cannot"),
    ] {
        assert_eq!(dial_as(&rig, &pem).connect(), None, "{cause}");
        rig.daemon.wait_for_log(cause);
    }
    rig.wait_for_figure("tls_handshake_failures_total", 6);
}

#[test]
fn an_optional_certificate_leaves_others_to_log_in() {
    let (rig, authority) = start("require_certificate = false\nallow_anonymous = false");
    assert_eq!(dial_as(&rig, &authority.issue(&named(2, "plc7"))).connect(), Some(0));
    assert_eq!(rig.dial("mqtts").connect(), NOT_AUTHORIZED);
}

#[test]
fn a_certificate_need_not_be_an_identity() {
    let (mut rig, authority) = start("certificate_is_identity = false");
    assert_eq!(rig.dial("mqtts").connect(), None);
    assert_eq!(dial_as(&rig, &authority.issue(&named(2, "plc7"))).connect(), Some(0));
    rig.daemon.wait_for_log("\"connected\"");
    assert!(!rig.daemon.log().contains("plc7"));
}

#[test]
fn a_revocation_holds_from_the_reload_even_for_a_resumed_session() {
    let (mut rig, authority) = start("crl = 'clients.crl'");
    rig.daemon.save("stolen.pem", authority.issue(&named(7, "plc7")));
    let stolen = rig.client_config(Some(&rig.daemon.file("stolen.pem")));
    assert_eq!(Peer::dial(rig.address("mqtts"), Some(stolen.clone())).connect(), Some(0));

    rig.daemon.save("clients.crl", authority.revoke(&[7]));
    rig.daemon.reload("certificates");
    assert_eq!(Peer::dial(rig.address("mqtts"), Some(stolen)).connect(), None);
    rig.daemon.wait_for_log("certificate is revoked");
    assert_eq!(dial_as(&rig, &authority.issue(&named(8, "plc8"))).connect(), Some(0));
}
