//! A listener's own certificate.

use std::fs;

use rcgen::date_time_ymd;

use crate::authority::{Authority, params};
use crate::peer::Peer;
use crate::rig::{PLAIN, Rig, TLS, WSS, assert_has};
use crate::support::certificates::Certificates;

#[test]
fn unusable_pem_stops_the_start_and_names_the_file_and_the_cause() {
    let mut rig = Rig::new(&[TLS]);
    let others = fs::read(&rig.certificates.client_key).unwrap();
    let encrypted =
        "-----BEGIN ENCRYPTED PRIVATE KEY-----\nAAAA\n-----END ENCRYPTED PRIVATE KEY-----";
    for (file, contents, cause) in [
        ("server.key", &others[..], "does not match the first certificate"),
        ("server.key", encrypted.as_bytes(), "holds an encrypted key"),
        ("server.key", b"", "holds no private key"),
        ("server.crt", b"\x30\x82\x01\x02", "is binary"),
        ("server.crt", b"-----BEGIN CERTIFICATE-----\nAAAA\n", "is damaged"),
    ] {
        rig.daemon.save(file, contents);
        assert_has(&rig.daemon.refusal(), &format!("{file}\\\" {cause}"));
    }
    fs::remove_file(rig.daemon.file("server.crt")).unwrap();
    assert_has(&rig.daemon.refusal(), "server.crt\\\" cannot be read");
}

#[test]
fn pem_with_a_byte_order_mark_and_crlf_serves() {
    let mut rig = Rig::new(&[TLS]);
    for file in ["server.crt", "server.key"] {
        let text = fs::read_to_string(rig.daemon.file(file)).unwrap();
        rig.daemon.save(file, format!("\u{FEFF}{}", text.trim_end().replace('\n', " \r\n")));
    }
    rig.start();
    rig.client("mqtts").ping();
    assert!(!rig.daemon.log().contains("certificate_dates"));
}

#[test]
fn an_expired_certificate_is_a_warning_and_a_figure() {
    let mut rig = Rig::new(&[PLAIN, "cert = 'both.pem'"]);
    let mut server = params(2, None);
    server.not_after = date_time_ymd(2024, 2, 29);
    rig.daemon.save("both.pem", Authority::new("servers").issue(&server));
    rig.start();
    assert_has(&rig.daemon.log(), "both.pem\" reason=\"a certificate expired");
    rig.wait_for_figure("tls_expiry_timestamp_seconds", 1_709_164_800);

    assert_eq!(rig.dial("mqtts").connect(), None);
    rig.daemon.wait_for_log("the client does not accept this listener's certificate");
}

#[test]
fn a_reload_changes_the_certificate_and_a_bad_one_keeps_the_old() {
    let mut rig = Rig::started(&[TLS, WSS]);
    let (mut connected, trusts_old) = (rig.client("mqtts"), rig.client_config(None));

    rig.certificates = Certificates::new();
    rig.install();
    rig.daemon.reload("certificates");
    assert_eq!(Peer::dial(rig.address("mqtts"), Some(trusts_old)).connect(), None);
    rig.client("wss").ping();

    rig.daemon.save("server.key", fs::read(&rig.certificates.client_key).unwrap());
    rig.daemon.reload("certificates");
    assert_has(&rig.daemon.log(), "server.key\\\" does not match");
    rig.client("mqtts").ping();
    connected.ping();
}
