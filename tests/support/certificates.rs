//! A certificate authority, with a server's and a client's certificate, made at test time.

use std::fs;
use std::path::PathBuf;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, date_time_ymd,
};
use tempfile::TempDir;

const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

/// PEM files in a temporary folder that goes when this is dropped.
pub struct Certificates {
    pub ca: PathBuf,
    pub server_certificate: PathBuf,
    pub server_key: PathBuf,
    pub client_certificate: PathBuf,
    pub client_key: PathBuf,
    folder: TempDir,
}

impl Certificates {
    /// The server's certificate is for `localhost`, `127.0.0.1` and `::1`.
    pub fn new() -> Self {
        Self::for_names(&LOOPBACK_NAMES)
    }

    /// The server's certificate is for these names alone.
    pub fn for_names(names: &[&str]) -> Self {
        Self::issue(params("server", names))
    }

    /// The server's certificate is for loopback, but ran out long ago.
    pub fn expired() -> Self {
        let mut server = params("server", &LOOPBACK_NAMES);
        server.not_after = date_time_ymd(2001, 1, 1);
        Self::issue(server)
    }

    fn issue(mut server: CertificateParams) -> Self {
        let folder = TempDir::new().unwrap();
        let save = |name: &str, pem: String| {
            let path = folder.path().join(name);
            fs::write(&path, pem).unwrap();
            path
        };

        // Each authority has its own name, so that another's certificate has an unknown issuer.
        let mut ca = params(&format!("authority {}", folder.path().display()), &[]);
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        ca.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap();
        let sign = |name: &str, params: CertificateParams| {
            let key = KeyPair::generate().unwrap();
            let certificate = params.signed_by(&key, &ca).unwrap();
            (
                save(&format!("{name}.crt"), certificate.pem()),
                save(&format!("{name}.key"), key.serialize_pem()),
            )
        };

        let mut client = params("client", &[]);
        client.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let (server_certificate, server_key) = sign("server", server);
        let (client_certificate, client_key) = sign("client", client);
        let ca = save("ca.crt", ca.pem());
        Self { ca, server_certificate, server_key, client_certificate, client_key, folder }
    }
}

fn params(common_name: &str, names: &[&str]) -> CertificateParams {
    let names: Vec<String> = names.iter().map(ToString::to_string).collect();
    let mut params = CertificateParams::new(names).unwrap();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params
}
