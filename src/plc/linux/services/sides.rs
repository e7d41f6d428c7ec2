//! A bridge's two connections, from the inputs of MQTT_BRIDGE and its profiles.

use std::format;
use std::string::{String, ToString};
use std::vec::Vec;

use super::gate::{BRIDGE_ID, OWN_USER};
use super::order::{Order, items};
use super::{Pass, Site};
use crate::link::Endpoint;
use crate::link::posix::Uplink;
use crate::plc::ErrorId;
use crate::plc::host::{keep_alive_s, protocol};
use crate::plc::linux::host::Complaint;
use crate::plc::linux::identity;
use crate::plc::linux::profile::{Files, Profile};
use crate::plc::pins::services::bridge::*;
use crate::{Address, Budget, Config, Protocol};

/// All that one side's client is made from.
pub struct Terms {
    /// It has the hosts, the port and the client identifier that are to be used.
    profile: Profile,
    protocol: Protocol,
    keep_alive_s: u16,
}

impl Terms {
    pub fn upstream(order: &Order, site: &Site, files: &mut Files) -> Result<Self, Complaint> {
        let sheet = &order.sheet;
        let mut profile = Profile::named(&site.profiles, PROFILE.get(sheet), files)?;
        let wired = |pin| order.text(pin).map(|it| (!it.is_empty()).then(|| it.to_string()));
        profile.host = wired(HOST)?.or(profile.host);
        profile.client_id = wired(CLIENT_ID)?.or(profile.client_id);
        profile.port = Some(PORT.get(sheet)).filter(|&it| it > 0).unwrap_or(profile.port);
        profile.tls |= TLS.get(sheet);
        Self::new(order, profile, protocol(PROTOCOL.get(sheet))?)
    }

    /// The local side is MQTT_BROKER unless a profile names another.
    pub fn local(order: &Order, site: &Site, files: &mut Files) -> Result<Self, Complaint> {
        let profile = Profile::named(&site.profiles, LOCAL_PROFILE.get(&order.sheet), files)?;
        Self::new(order, profile, Protocol::V5_OR_V311)
    }

    pub fn own_broker(order: &Order, pass: &Pass) -> Result<Self, Complaint> {
        let mut profile = Profile::default();
        profile.host = Some(pass.address.to_string());
        profile.client_id = Some(format!("{BRIDGE_ID}{}", BRIDGE.get(&order.sheet)));
        (profile.user, profile.password) = (Some(OWN_USER.into()), Some(pass.password.clone()));
        Self::new(order, profile, Protocol::V5)
    }

    fn new(order: &Order, mut profile: Profile, protocol: Protocol) -> Result<Self, Complaint> {
        // A letter where a connection has its digit.
        let letter = char::from(b'A' + BRIDGE.get(&order.sheet) as u8);
        profile.client_id.get_or_insert_with(|| format!("{}{letter}", identity::of_controller()));
        let keep_alive_s = keep_alive_s(KEEP_ALIVE.get(&order.sheet))?;
        let terms = Self { profile, protocol, keep_alive_s };
        terms.addresses()?;
        if terms.profile.client_id.as_ref().is_some_and(String::is_empty) {
            return Err(ErrorId::NeedsClientId.into());
        }
        Ok(terms)
    }

    pub fn link(&self) -> Result<Uplink, Complaint> {
        self.profile.link(false)
    }

    pub fn addresses(&self) -> Result<Vec<Address<'_>>, ErrorId> {
        addresses(self.profile.host.as_deref().unwrap_or_default(), self.profile.port)
    }

    /// `base` has the addresses, and what the bridge itself needs.
    pub fn config<'a>(&'a self, base: Config<'a>) -> Config<'a> {
        Config {
            protocol: self.protocol,
            client_id: self.profile.client_id.as_deref().unwrap_or_default(),
            user_name: self.profile.user.as_deref(),
            password: self.profile.password.as_deref().map(str::as_bytes),
            keep_alive_s: self.keep_alive_s,
            seed: identity::seed(),
            budget: Budget { bytes: 64 << 10, packets: 256 },
            ..base
        }
    }
}

/// The brokers of a list. One that names no port has `port`.
pub fn addresses(list: &str, port: u16) -> Result<Vec<Address<'_>>, ErrorId> {
    let addresses: Option<Vec<_>> = items(list).map(|it| address(it, port)).collect();
    let addresses = addresses.filter(|it| (1..=Config::MAX_BROKERS).contains(&it.len()));
    addresses.ok_or(ErrorId::InvalidHosts)
}

fn address(text: &str, port: u16) -> Option<Address<'_>> {
    let (host, named) = Endpoint::parse(text).ok()?;
    Some(Address::new(host, named.map_or(port, Into::into)))
}
