//! A file with the secrets of a connection. No message quotes a value from it.

#![allow(clippy::result_large_err, reason = "a complaint holds its words, for the scan")]

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::string::{String, ToString};
use std::time::SystemTime;
use std::vec::Vec;
use std::{format, fs};

use toml::de::{DeTable, DeValue};

use super::host::Complaint;
use super::spool::Terms;
use crate::app::spool::WhenFull;
use crate::link::posix::{Tcp, TlsConfig, Uplink};
use crate::plc::ErrorId;

const LARGEST_FILE: u64 = 64 << 10;

#[derive(Default)]
pub struct Profile {
    pub host: Option<String>,
    pub port: u16,
    pub client_id: Option<String>,
    pub user: Option<String>,
    pub password: Option<String>,
    pub tls: bool,
    pub spool: Terms,
    ca: Option<PathBuf>,
    cert: Option<PathBuf>,
    key: Option<PathBuf>,
    server_name: Option<String>,
    alpn: Option<String>,
    websocket_path: Option<String>,
}

/// The files that something was made from, as they were.
#[derive(Default)]
pub struct Files(Vec<(PathBuf, Option<(SystemTime, u64)>)>);

impl Files {
    fn watch(&mut self, path: &Path) {
        self.0.push((path.into(), stamp(path)));
    }

    pub fn have_changed(&self) -> bool {
        self.0.iter().any(|(path, then)| stamp(path) != *then)
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    fs::metadata(path).and_then(|it| Ok((it.modified()?, it.len()))).ok()
}

impl Profile {
    /// The profile that a pin names, which is an empty one if it is not wired.
    pub fn named(folder: &Path, name: &[u8], files: &mut Files) -> Result<Self, Complaint> {
        if name.is_empty() {
            return Ok(Self::default());
        }
        let path = Self::path(folder, name);
        files.watch(&path);
        Self::load(&path).inspect(|profile| profile.files().for_each(|it| files.watch(it)))
    }

    /// The file of a name, with or without its `.toml`. An absolute path stands for itself.
    fn path(folder: &Path, name: &[u8]) -> PathBuf {
        let is_whole = name.starts_with(b"/") || name.ends_with(b".toml");
        let suffix: &[u8] = if is_whole { b"" } else { b".toml" };
        folder.join(OsStr::from_bytes(&[name, suffix].concat()))
    }

    fn load(path: &Path) -> Result<Self, Complaint> {
        let complain =
            |error, words: &str| Complaint::new(error, &format!("{}{words}", path.display()));
        let bytes =
            read(path).map_err(|why| complain(ErrorId::ProfileMissing, &format!(": {why}")))?;
        let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| complain(ErrorId::ProfileInvalid, ": save it as UTF-8"))?;
        Self::parse(text, path.parent().unwrap_or(path)).map_err(|(offset, why)| {
            let line = 1 + bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count();
            complain(ErrorId::ProfileInvalid, &format!(":{line}: {why}"))
        })
    }

    /// A mistake comes with its place in the text.
    fn parse(text: &str, folder: &Path) -> Result<Self, (usize, String)> {
        let table = DeTable::parse(text)
            .map_err(|error| (error.span().map_or(0, |it| it.start), error.message().into()))?;
        let mut profile = Self::default();
        for (key, value) in table.get_ref() {
            let set = profile.set(key.get_ref(), value.get_ref(), folder);
            set.map_err(|why| (key.span().start, why))?;
        }
        Ok(profile)
    }

    fn set(&mut self, key: &str, value: &DeValue<'_>, folder: &Path) -> Result<(), String> {
        let text = || value.as_str().map(String::from).ok_or(format!("{key} must be in quotes"));
        let truth =
            || value.as_bool().ok_or(format!("{key} must be true or false, without quotes"));
        let number =
            value.as_integer().and_then(|it| u16::from_str_radix(it.as_str(), it.radix()).ok());
        match key {
            "host" => self.host = Some(text()?),
            "client_id" => self.client_id = Some(text()?),
            "user" => self.user = Some(text()?),
            "password" => self.password = Some(text()?),
            "server_name" => self.server_name = Some(text()?),
            "alpn" => self.alpn = Some(text()?),
            "websocket_path" => self.websocket_path = Some(text()?),
            "ca" => self.ca = Some(folder.join(text()?)),
            "cert" => self.cert = Some(folder.join(text()?)),
            "key" => self.key = Some(folder.join(text()?)),
            "spool" => self.spool.folder = Some(folder.join(text()?)),
            "tls" => self.tls = truth()?,
            "spool_drops_oldest" if truth()? => self.spool.when_full = WhenFull::DropOldest,
            "spool_drops_oldest" => {}
            "port" => self.port = number.ok_or("port must be up to 65535, without quotes")?,
            "spool_megabytes" => {
                let size = number.filter(|it| (1..=Terms::MOST_MEGABYTES).contains(it));
                self.spool.megabytes = size.ok_or("spool_megabytes must be 1 to 4095, without quotes")?;
            }
            _ => return Err("unknown key; use host, port, client_id, user, password, ca, cert, key, spool or another in the manual".into()),
        }
        Ok(())
    }

    fn files(&self) -> impl Iterator<Item = &Path> {
        [&self.ca, &self.cert, &self.key].into_iter().filter_map(Option::as_deref)
    }

    /// A transport, with TLS if the pin or anything here asks for it.
    pub fn link(&self, tls_is_wired: bool) -> Result<Uplink, Complaint> {
        let link = self.tls(tls_is_wired)?.map_or_else(Tcp::new, Tcp::with_tls);
        let tcp = link.map_err(|error| Complaint::new(ErrorId::System, &error.to_string()))?;
        Uplink::new(tcp, self.websocket_path.as_deref())
            .map_err(|fault| Complaint::new(ErrorId::ProfileInvalid, &fault.to_string()))
    }

    fn tls(&self, is_wired: bool) -> Result<Option<TlsConfig>, Complaint> {
        let is_named = self.server_name.is_some() || self.alpn.is_some();
        if !(is_wired || self.tls || is_named || self.files().next().is_some()) {
            return Ok(None);
        }
        let complain = |words: &str| Complaint::new(ErrorId::TlsSetup, words);
        let builder = TlsConfig::builder().files(
            self.ca.as_deref(),
            self.cert.as_deref(),
            self.key.as_deref(),
        );
        let builder = builder.ok_or_else(|| complain("the profile has a key, but no cert"))?;
        let builder = self.alpn.iter().fold(builder, |builder, alpn| builder.alpn(alpn.as_str()));
        let config = builder.build().and_then(|config| match &self.server_name {
            Some(name) => config.with_server_name(name),
            None => Ok(config),
        });
        config.map(Some).map_err(|error| complain(&error.to_string()))
    }
}

/// Opening a pipe or a device could hold the steward for ever.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut bytes = Vec::new();
    let size = File::open(path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    if size as u64 > LARGEST_FILE { Err(io::Error::other("it is over 64 kB")) } else { Ok(bytes) }
}
