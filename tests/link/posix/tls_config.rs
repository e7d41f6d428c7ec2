//! Certificate and key files, good and bad.

use std::fs;
use std::path::Path;

use rungmq::link::posix::{Pem, Tcp, TlsBuilder, TlsConfig};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::rig::*;
use crate::support::certificates::Certificates;

fn text(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

#[track_caller]
fn assert_refused(builder: TlsBuilder, role: &str, file: &Path, cause: &str) {
    let message = builder.build().unwrap_err().to_string();
    assert!(message.starts_with(&format!("{role}: {file:?}")), "{message}");
    assert!(message.contains(cause), "{message}");
}

#[test]
fn pem_as_editors_save_it_loads_the_same() {
    let certificates = Certificates::new();
    let server = Server::plain().with_tls(&certificates);
    let habits: [fn(&str) -> String; 5] = [
        |pem| format!("\u{feff}{pem}"),
        |pem| pem.replace('\n', "\r\n"),
        |pem| pem.replace('\n', " \t\n"),
        |pem| pem.replace('\n', "\n  "),
        |pem| pem.trim_end().to_owned(),
    ];
    for habit in habits {
        let saved = |path| habit(&text(path));
        let authorities = saved(&certificates.client_certificate) + &saved(&certificates.ca);
        let both = saved(&certificates.client_certificate) + &saved(&certificates.client_key);
        let builder = TlsConfig::builder().ca(Pem::bytes(authorities));
        let config = builder.identity(Pem::bytes(both.clone()), Pem::bytes(both)).build().unwrap();
        server.link(&mut Tcp::with_tls(config).unwrap());
    }
}

#[test]
fn a_bad_ca_file_is_named_with_its_cause() {
    let certificates = Certificates::new();
    let (good, file) = (text(&certificates.ca), certificates.ca.with_file_name("bad.crt"));
    let builder = || TlsConfig::builder().ca(Pem::file(&file));
    assert_refused(builder(), "CA certificate", &file, "No such file");

    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, cause) in [
        (vec![], "holds no certificate"),
        (text(&certificates.client_key).into(), "holds no certificate"),
        (utf16(&format!("\u{feff}{good}")), "UTF-16"),
        (utf16(&good), "UTF-16"),
        (CertificateDer::from_pem_file(&certificates.ca).unwrap().to_vec(), "DER"),
        (good[..200].into(), "END line is missing"),
        (good.replacen("MII", "M!I", 1).into(), "not base64"),
        (good.replacen("MII", "AII", 1).into(), "not valid X.509"),
    ] {
        fs::write(&file, content).unwrap();
        assert_refused(builder(), "CA certificate", &file, cause);
    }
}

#[test]
fn a_bad_key_file_is_named_with_its_cause() {
    let certificates = Certificates::new();
    let good = text(&certificates.client_key);
    let file = certificates.ca.with_file_name("bad.key");
    for (content, cause) in [
        (text(&certificates.ca), "holds no private key"),
        (text(&certificates.ca).replace("CERTIFICATE", "PRIVATE KEY"), "unusable key"),
        (good.replace("PRIVATE", "ENCRYPTED PRIVATE"), "encrypted"),
        (good.replacen('\n', "\nProc-Type: 4,ENCRYPTED\n", 1), "encrypted"),
        (text(&certificates.server_key), "does not match"),
    ] {
        fs::write(&file, content).unwrap();
        let certificate = Pem::file(&certificates.client_certificate);
        let builder = trusting(&certificates).identity(certificate, Pem::file(&file));
        assert_refused(builder, "client key", &file, cause);
    }
}

#[test]
fn a_swapped_certificate_and_key_are_refused() {
    let certificates = Certificates::new();
    let (certificate, key) = (&certificates.client_certificate, &certificates.client_key);
    let builder = trusting(&certificates).identity(Pem::file(key), Pem::file(certificate));
    assert_refused(builder, "client certificate", key, "holds no certificate");
}

#[test]
fn a_bad_server_name_or_protocol_is_refused() {
    let certificates = Certificates::new();
    let named = trusting(&certificates).build().unwrap().with_server_name("a b\n");
    assert!(named.unwrap_err().to_string().contains(r#""a b\n""#));
    assert!(trusting(&certificates).alpn("").build().unwrap_err().to_string().contains("ALPN"));
}
