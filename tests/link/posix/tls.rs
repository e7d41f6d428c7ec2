//! The TLS handshake, against rustls and against mosquitto's OpenSSL.

use std::ffi::CStr;
use std::sync::Arc;

use rungmq::link::posix::{Pem, Tcp, TlsBuilder, TlsConfig};
use rungmq::link::{Endpoint, LinkError, Stage, Transport};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use super::rig::*;
use crate::support::certificates::Certificates;
use crate::support::mosquitto::Mosquitto;

fn transport(builder: TlsBuilder) -> Tcp {
    Tcp::with_tls(builder.build().unwrap()).unwrap()
}

/// Why a client set up by `builder` rejects a server with `certificates`.
fn rejection(builder: TlsBuilder, certificates: &Certificates, host: &CStr) -> String {
    let mut tcp = transport(builder);
    let outcome = Server::plain().with_tls(certificates).link_as(&mut tcp, host);
    assert_eq!(outcome.err(), Some(LinkError::Certificate));
    tcp.last_error().unwrap()
}

/// One MQTT 3.1.1 session, from CONNECT to a finished shutdown.
fn visit(tcp: &mut Tcp, port: u16) -> Result<(), LinkError> {
    open(tcp, c"localhost", port)?;
    send(tcp, b"\x10\x0d\x00\x04MQTT\x04\x02\x00\x3c\x00\x01a")?;
    assert_eq!(receive(tcp, 4)?, b"\x20\x02\x00\x00");
    send(tcp, b"\xe0\x00")?;
    shut_down(tcp)
}

#[test]
fn both_versions_of_tls_carry_bytes() {
    let certificates = Certificates::new();
    let mut tcp = transport(trusting(&certificates));
    for version in [&rustls::version::TLS12, &rustls::version::TLS13] {
        let mut peer = Server::plain().with_versions(&certificates, &[version]).link(&mut tcp);
        assert_eq!(peer.tls().protocol_version(), Some(version.version));
        peer.send(b"hello");
        assert_eq!(receive(&mut tcp, 5).unwrap(), b"hello");
    }
}

#[test]
fn a_name_is_sent_as_sni_and_an_address_is_not() {
    let certificates = Certificates::new();
    let mut tcp = transport(trusting(&certificates));
    for (address, host, sni) in
        [("127.0.0.1", c"localhost", Some("localhost")), ("::1", c"[::1]", None)]
    {
        let peer = Server::on(address).with_tls(&certificates).link_as(&mut tcp, host).unwrap();
        assert_eq!(peer.tls().server_name(), sni);
    }
}

#[test]
fn a_server_name_stands_in_for_the_host() {
    let certificates = Certificates::for_names(&["broker.test"]);
    let config = trusting(&certificates).build().unwrap().with_server_name("broker.test").unwrap();
    let peer = Server::plain().with_tls(&certificates).link(&mut Tcp::with_tls(config).unwrap());
    assert_eq!(peer.tls().server_name(), Some("broker.test"));
}

#[test]
fn alpn_is_offered() {
    let certificates = Certificates::new();
    let mut tcp = transport(trusting(&certificates).alpn("other").alpn("mqtt"));
    let peer = Server::plain().with_tls(&certificates).link(&mut tcp);
    assert_eq!(peer.tls().alpn_protocol(), Some(&b"mqtt"[..]));
}

#[test]
fn a_certificate_from_another_authority_is_rejected() {
    let (ours, theirs) = (Certificates::new(), Certificates::new());
    assert!(rejection(trusting(&ours), &theirs, c"127.0.0.1").contains("unknown issuer"));
}

#[test]
fn by_default_a_private_authority_is_not_trusted() {
    let cause = rejection(TlsConfig::builder(), &Certificates::new(), c"127.0.0.1");
    assert!(cause.contains("unknown issuer"), "{cause}");
}

#[test]
fn a_certificate_for_another_name_is_rejected() {
    let certificates = Certificates::for_names(&["broker.test"]);
    let cause = rejection(trusting(&certificates), &certificates, c"localhost");
    assert!(cause.contains("localhost") && cause.contains("broker.test"), "{cause}");
}

#[test]
fn an_expired_certificate_is_rejected() {
    let certificates = Certificates::expired();
    assert!(rejection(trusting(&certificates), &certificates, c"127.0.0.1").contains("expired"));
}

#[test]
fn a_silent_server_stays_securing_and_can_be_left() {
    let (silent, (server, mut tcp)) = (Server::plain(), tls_pair());
    tcp.open(Endpoint::new(c"127.0.0.1", silent.port())).unwrap();
    reach(&mut tcp, Stage::Securing).unwrap();
    tcp.close();
    server.link(&mut tcp);
}

#[test]
fn a_ready_rustls_configuration_is_used_as_it_is() {
    let certificates = Certificates::new();
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(&certificates.ca).unwrap()).unwrap();
    let builder = ClientConfig::builder_with_provider(provider());
    let builder = builder.with_protocol_versions(&[&rustls::version::TLS12]).unwrap();
    let config = Arc::new(builder.with_root_certificates(roots).with_no_client_auth());
    let mut tcp = Tcp::with_tls(config.into()).unwrap();
    let peer = Server::plain().with_tls(&certificates).link(&mut tcp);
    assert_eq!(peer.tls().protocol_version(), Some(rustls::ProtocolVersion::TLSv1_2));
}

#[test]
fn mosquitto_is_reached_again_after_a_crash() {
    let certificates = Certificates::new();
    let mut broker = Mosquitto::options().tls(&certificates).start();
    let secure = (transport(trusting(&certificates)), broker.tls_port());
    for (tcp, port) in [(Tcp::new().unwrap(), broker.port()), secure] {
        let address = ([127, 0, 0, 1], port).into();
        let mut tcp = tcp.with_resolver(move |_, _| Ok(vec![address]));
        for _ in 0..20 {
            assert_eq!(visit(&mut tcp, port), Ok(()), "{:?}", tcp.last_error());
        }
        broker.kill();
        assert_eq!(visit(&mut tcp, port), Err(LinkError::Refused));
        broker.restart();
        assert_eq!(visit(&mut tcp, port), Ok(()));
    }
}

#[test]
fn mosquitto_admits_only_a_client_with_a_certificate() {
    let certificates = Certificates::new();
    let broker = Mosquitto::options().tls(&certificates).require_client_certificate().start();
    let mut anonymous = transport(trusting(&certificates));
    assert_eq!(visit(&mut anonymous, broker.tls_port()), Err(LinkError::Tls));
    assert!(anonymous.last_error().unwrap().contains("CertificateRequired"));

    let (certificate, key) = (&certificates.client_certificate, &certificates.client_key);
    let known = trusting(&certificates).identity(Pem::file(certificate), Pem::file(key));
    assert_eq!(visit(&mut transport(known), broker.tls_port()), Ok(()));
}

#[test]
fn tls_to_a_plain_port_says_so() {
    let (broker, (_, mut tcp)) = (Mosquitto::start(), tls_pair());
    assert_eq!(open(&mut tcp, c"127.0.0.1", broker.port()), Err(LinkError::Tls));
    assert!(tcp.last_error().unwrap().contains("check that this port speaks TLS"));
}
