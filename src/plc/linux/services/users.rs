//! The accounts that the MQTT_BROKER_USER blocks declare.

use std::collections::BTreeMap;
use std::iter::repeat_with;
use std::string::String;
use std::vec::Vec;

use super::Site;
use super::gate::{Account, Gate, Rights, Secret};
use super::order::Order;
use crate::plc::ErrorId;
use crate::plc::blocks::count;
use crate::plc::linux::host::Complaint;
use crate::plc::linux::profile::{Files, Profile};
use crate::plc::pins::services::user::*;

#[derive(Default)]
struct User {
    order: Option<Order>,
    files: Files,
    declared: Option<Result<(String, Account), Complaint>>,
    /// The name under which the gate has it, and the generation of its block then.
    admitted: Option<(String, u32)>,
}

pub struct Users(Vec<User>);

impl Users {
    pub fn new(site: &Site) -> Self {
        Self(repeat_with(User::default).take(site.racks.users.places.len()).collect())
    }

    /// Brings the gate up to date, and gives the names whose clients must log in again.
    pub fn follow(&mut self, site: &Site, gate: &mut Gate, checks_files: bool) -> Vec<String> {
        let mut revoked = Vec::new();
        for (user, place) in self.0.iter_mut().zip(&site.racks.users.places) {
            let has_changed = site.exchange(place, &mut user.order, |_| true);
            let has_failed = matches!(user.declared, Some(Err(_)));
            if has_changed || checks_files && (has_failed || user.files.have_changed()) {
                revoked.extend(user.renew(site, gate));
            }
        }
        // Of two with one name, the one that had it first keeps it.
        for user in self.0.iter_mut().filter(|user| user.admitted.is_none()) {
            if let (Some(order), Some(Ok((name, account)))) = (&user.order, &user.declared)
                && !gate.accounts.contains_key(name)
            {
                gate.accounts.insert(name.clone(), account.clone());
                user.admitted = Some((name.clone(), order.generation));
            }
        }
        revoked
    }

    /// `clients` counts by user, and is none while the broker does not listen.
    pub fn report(&self, clients: Option<&BTreeMap<&str, u32>>, lacks_broker: bool) {
        for user in &self.0 {
            let Some(order) = &user.order else { continue };
            let connected = (user.admitted.as_ref().zip(clients))
                .map(|((name, _), clients)| clients.get(name.as_str()).copied().unwrap_or(0));
            ACTIVE.set(&order.sheet, connected.is_some());
            CLIENTS.set(&order.sheet, count(connected.unwrap_or(0)));
            let complaint = match &user.declared {
                Some(Err(complaint)) => Some(*complaint),
                _ if user.admitted.is_none() => Some(ErrorId::SecondUser.into()),
                _ => lacks_broker.then(|| ErrorId::NoBroker.into()),
            };
            order.complain(ERROR_TEXT, complaint.as_ref());
        }
    }
}

impl User {
    /// Reads it again, and gives its former name if that login is no longer good.
    fn renew(&mut self, site: &Site, gate: &mut Gate) -> Option<String> {
        self.files = Files::default();
        self.declared = self.order.as_ref().map(|order| read(order, site, &mut self.files));
        let (name, generation) = self.admitted.as_ref()?;
        let account = gate.accounts.remove(name)?;
        if let (Some(order), Some(Ok((new_name, new)))) = (&self.order, &self.declared)
            && (new_name, order.generation, &new.secret) == (name, *generation, &account.secret)
        {
            gate.accounts.insert(name.clone(), new.clone());
            return None;
        }
        self.admitted.take().map(|(name, _)| name)
    }
}

fn read(order: &Order, site: &Site, files: &mut Files) -> Result<(String, Account), Complaint> {
    let profile = Profile::named(&site.profiles, PROFILE.get(&order.sheet), files)?;
    let name = match order.text(USER)? {
        "" => profile.user.unwrap_or_default(),
        wired => wired.into(),
    };
    if name.is_empty() || name.starts_with('$') {
        return Err(ErrorId::InvalidUser.into());
    }
    let secret = match PASSWORD.get(&order.sheet) {
        [] => Secret::new(profile.password.unwrap_or_default().as_bytes()),
        wired => Secret::new(wired),
    };
    let secret = secret.ok_or(ErrorId::InvalidPassword)?;
    let rights = Rights::new(&order.list(READ_TOPICS)?, &order.list(WRITE_TOPICS)?)?;
    Ok((name, Account { secret, rights }))
}
