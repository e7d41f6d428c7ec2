//! How a scripted client connects.

use rungmq::protocol::{Codec, Connect, Text, TopicName, V5, V311, Will};

use super::*;

/// A CONNECT in the making.
#[derive(Clone)]
pub struct Hello {
    rig: Rig,
    connect: Connect<'static>,
    entries: Vec<Entry<'static>>,
}

fn text(text: &str) -> Text<'static> {
    Text::new(&*text.to_owned().leak()).unwrap()
}

impl Rig {
    pub fn hello(&self, client_id: &str) -> Hello {
        let connect = Connect { clean_start: true, client_id: text(client_id), ..<_>::default() };
        Hello { rig: self.clone(), connect, entries: vec![] }
    }

    /// A client with a clean session.
    #[track_caller]
    pub fn client(&self, client_id: &str) -> Peer {
        self.hello(client_id).join()
    }

    #[track_caller]
    pub fn subscriber(&self, client_id: &str, filter: &str, qos: QoS) -> Peer {
        self.client(client_id).subscribed(filter, qos as u8)
    }

    /// Leaves a session with a subscription behind.
    #[track_caller]
    pub fn sleeper(&self, client_id: &str, filter: &str, qos: QoS) {
        self.hello(client_id).persistent().join().subscribed(filter, qos as u8).leave();
    }

    #[track_caller]
    pub fn resume(&self, client_id: &str) -> Peer {
        self.hello(client_id).persistent().resume()
    }
}

impl Hello {
    pub fn version(mut self, version: Version) -> Self {
        self.rig.version = version;
        self
    }

    pub fn persistent(self) -> Self {
        self.expiring(u32::MAX)
    }

    /// Keeps the session, on 5.0 for so many seconds.
    pub fn expiring(mut self, seconds: u32) -> Self {
        self.connect.clean_start = false;
        self.stating(SessionExpiryInterval, seconds)
    }

    pub fn keep_alive(mut self, seconds: u16) -> Self {
        self.connect.keep_alive = seconds;
        self
    }

    pub fn user(mut self, name: &str, password: &'static str) -> Self {
        (self.connect.user_name, self.connect.password) =
            (Some(text(name)), Some(password.as_bytes()));
        self
    }

    pub fn will(self, topic: &str, payload: &str, qos: QoS) -> Self {
        self.will_of(Letter::new(topic, payload, qos, 0))
    }

    pub fn will_of(
        mut self,
        Letter { topic, payload, qos, retain, properties, .. }: Letter,
    ) -> Self {
        let (topic, payload) = (TopicName::new(&*topic.leak()).unwrap(), payload.leak());
        let properties = Properties::new(properties.leak()).unwrap();
        self.connect.will = Some(Will { topic, payload, qos, retain, properties });
        self
    }

    /// Adds a property, if the version has any.
    pub fn with(mut self, entry: Entry<'static>) -> Self {
        self.entries.push(entry);
        self
    }

    pub fn stating(self, id: rungmq::protocol::PropertyId, number: u32) -> Self {
        self.with(Entry::number(id, number))
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut out = vec![0; 2048];
        let len = match self.rig.version {
            Version::V311 => V311::encode_connect(&self.connect, &mut out),
            Version::V5 => {
                let connect = Connect { properties: list(&self.entries), ..self.connect };
                V5::encode_connect(&connect, &mut out)
            }
        };
        out[..len.unwrap()].into()
    }

    pub fn send(&self) -> Peer {
        let peer = self.rig.dial();
        peer.send(self.bytes());
        peer
    }

    /// Connects to a new session.
    #[track_caller]
    pub fn join(&self) -> Peer {
        self.answered("CONNACK")
    }

    #[track_caller]
    pub fn resume(&self) -> Peer {
        self.answered("CONNACK present")
    }

    #[track_caller]
    fn answered(&self, answer: &str) -> Peer {
        let peer = self.send();
        assert_eq!(peer.next().as_deref(), Some(answer));
        peer
    }

    /// A 3.1.1 return code is given as the reason code of the same meaning.
    #[track_caller]
    pub fn is_refused(&self, code: u8) {
        self.send().hears(&[&format!("CONNACK {code:#04X}"), "closed"]);
    }
}
