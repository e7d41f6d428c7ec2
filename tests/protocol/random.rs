//! Valid packets with random contents, the same on every run.

use fastrand::Rng;
use rungmq::protocol::{
    Ack, ConnAck, Connect, Delivery, Notice, Packet, PacketId, PacketType, Properties, PropertyId,
    Publish, QoS, ReasonCode, Request, RetainHandling, SubAck, SubscribeOptions, Text, TopicFilter,
    TopicName, Version, Will,
};

use crate::by_hand::{field, filter, id, name, text, varint};
use crate::sample::Sample;
use crate::standard::{self, Spot, Type};

/// `rounds` packets of each type that `version` has.
pub fn samples(version: Version, rounds: usize) -> impl Iterator<Item = Sample<'static>> {
    let mut random = Random { rng: Rng::with_seed(1883), v5: version == Version::V5 };
    let kinds = standard::PACKET_TYPES.repeat(rounds).into_iter();
    kinds
        .filter(move |&kind| version == Version::V5 || kind != PacketType::Auth)
        .map(move |kind| random.sample(kind))
}

/// Contents are leaked, so that a packet can borrow them for the rest of the run.
struct Random {
    rng: Rng,
    v5: bool,
}

impl Random {
    fn sample(&mut self, kind: PacketType) -> Sample<'static> {
        let (id, properties) = (self.id(), self.properties(Spot::In(kind)));
        let reason = ReasonCode(self.code(kind));
        let (ack, notice) = (Ack { id, reason, properties }, Notice { reason, properties });
        Sample::Other(match kind {
            PacketType::Connect => Packet::Connect(self.connect(properties)),
            PacketType::ConnAck => {
                let session_present = reason.0 == 0 && self.rng.bool();
                Packet::ConnAck(ConnAck { session_present, reason, properties })
            }
            PacketType::Publish => Packet::Publish(self.publish(properties), self.bytes()),
            PacketType::PubAck => Packet::PubAck(ack),
            PacketType::PubRec => Packet::PubRec(ack),
            PacketType::PubRel => Packet::PubRel(ack),
            PacketType::PubComp => Packet::PubComp(ack),
            PacketType::Subscribe => {
                return Sample::Subscribe(id, properties, self.several(Self::request));
            }
            PacketType::SubAck => {
                Packet::SubAck(SubAck { id, properties, codes: self.codes(kind) })
            }
            PacketType::Unsubscribe => {
                return Sample::Unsubscribe(id, properties, self.several(Self::filter));
            }
            PacketType::UnsubAck => {
                let codes = if self.v5 { self.codes(kind) } else { &[] };
                Packet::UnsubAck(SubAck { id, properties, codes })
            }
            PacketType::PingReq => Packet::PingReq,
            PacketType::PingResp => Packet::PingResp,
            PacketType::Disconnect => Packet::Disconnect(notice),
            PacketType::Auth => Packet::Auth(notice),
        })
    }

    fn connect(&mut self, properties: Properties<'static>) -> Connect<'static> {
        let client_id = self.text();
        let user_name = self.rng.bool().then(|| self.text());
        let password = ((self.v5 || user_name.is_some()) && self.rng.bool()).then(|| self.bytes());
        let will = self.rng.bool().then(|| Will {
            topic: self.name(),
            payload: self.bytes(),
            qos: self.qos(),
            retain: self.rng.bool(),
            properties: self.properties(Spot::Will),
        });
        let clean_start = self.rng.bool() || !self.v5 && client_id == "";
        let keep_alive = self.rng.u16(..);
        Connect { clean_start, keep_alive, properties, client_id, will, user_name, password }
    }

    fn publish(&mut self, properties: Properties<'static>) -> Publish<'static> {
        let id = self.id();
        let delivery = self.pick(&[
            Delivery::AtMostOnce,
            Delivery::AtLeastOnce(id),
            Delivery::ExactlyOnce(id),
        ]);
        let topic =
            (!properties.has(PropertyId::TopicAlias) || self.rng.bool()).then(|| self.name());
        let dup = delivery != Delivery::AtMostOnce && self.rng.bool();
        Publish { topic, delivery, dup, retain: self.rng.bool(), properties }
    }

    fn request(&mut self) -> Request<'static> {
        use RetainHandling::{Always, IfNew, Never};
        let (filter, mut options) = (self.filter(), SubscribeOptions::from(self.qos()));
        if self.v5 {
            options.no_local = !filter.as_str().starts_with("$share/") && self.rng.bool();
            options.retain_as_published = self.rng.bool();
            options.retain_handling = self.pick(&[Always, IfNew, Never]);
        }
        Request { filter, options }
    }

    fn properties(&mut self, spot: Spot) -> Properties<'static> {
        let is_auth = spot == Spot::In(PacketType::Auth);
        if !self.v5 || !is_auth && self.rng.u8(..4) == 0 {
            return Properties::NONE;
        }
        let mut chosen = Vec::new();
        for &identifier in spot.properties() {
            let most = if spot.may_repeat(identifier) { 3 } else { 1 };
            chosen.extend(vec![identifier; self.rng.usize(..=most)]);
        }
        let needs_method = is_auth || chosen.contains(&standard::AUTHENTICATION_DATA);
        if needs_method && !chosen.contains(&standard::AUTHENTICATION_METHOD) {
            chosen.push(standard::AUTHENTICATION_METHOD);
        }
        self.rng.shuffle(&mut chosen);
        let entries = chosen.into_iter().flat_map(|each| [vec![each], self.value(each)].concat());
        Properties::new(entries.collect::<Vec<_>>().leak()).unwrap()
    }

    fn value(&mut self, identifier: u8) -> Vec<u8> {
        let least = standard::NEVER_ZERO.contains(&identifier).into();
        let number = self.rng.u32(..) >> self.rng.u8(..32);
        match standard::type_of(identifier) {
            Type::Byte => vec![self.rng.u8(..2)],
            Type::TwoBytes => ((number % 65_536).max(least) as u16).to_be_bytes().to_vec(),
            Type::FourBytes => number.max(least).to_be_bytes().to_vec(),
            Type::Variable => varint((number / 16).max(least) as usize),
            Type::Binary => field(self.bytes()),
            Type::Text if identifier == standard::RESPONSE_TOPIC => field(self.name()),
            Type::Text => field(self.string()),
            Type::Pair => [field(self.string()), field(self.string())].concat(),
        }
    }

    fn code(&mut self, kind: PacketType) -> u8 {
        let codes: &[u8] = match kind {
            _ if self.v5 => standard::reason_codes(kind),
            PacketType::ConnAck => &standard::CONNECT_RETURN_CODES,
            PacketType::SubAck => &standard::SUBACK_RETURN_CODES,
            _ => &[],
        };
        if codes.is_empty() || self.rng.u8(..4) == 0 { 0 } else { self.pick(codes) }
    }

    fn codes(&mut self, kind: PacketType) -> &'static [u8] {
        self.several(|random| random.code(kind)).leak()
    }

    fn filter(&mut self) -> TopicFilter<'static> {
        let mut levels =
            self.several(|random| if random.rng.bool() { random.string() } else { "+".into() });
        levels.push(self.pick(&["#", "+", "x"]).into());
        let share = self.pick(&["", "", "$SYS/", "$share/pumps/"]);
        filter(format!("{share}{}", levels.join("/")).leak())
    }

    fn name(&mut self) -> TopicName<'static> {
        name((self.several(Self::string).join("/") + self.pick(&["/", "x"])).leak())
    }

    fn text(&mut self) -> Text<'static> {
        text(self.string().leak())
    }

    /// Plain ASCII, or characters of one to four bytes with a byte order mark among them.
    fn string(&mut self) -> String {
        let alphabet = ['a', 'Z', '7', ' ', '~', 'é', 'ß', '水', '\u{FEFF}', '\u{2A6D4}'];
        let alphabet = &alphabet[..self.pick(&[5, alphabet.len()])];
        (0..self.len(20)).map(|_| self.pick(alphabet)).collect()
    }

    fn bytes(&mut self) -> &'static [u8] {
        let bytes = vec![0; self.len(200)].leak();
        self.rng.fill(bytes);
        bytes
    }

    /// Half of all lengths are tiny, so that empty fields and short packets are frequent.
    fn len(&mut self, most: usize) -> usize {
        let most = self.pick(&[2, most]);
        self.rng.usize(..=most)
    }

    fn id(&mut self) -> PacketId {
        id(self.rng.u16(1..))
    }

    fn qos(&mut self) -> QoS {
        self.pick(&[QoS::AtMostOnce, QoS::AtLeastOnce, QoS::ExactlyOnce])
    }

    fn several<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.u8(1..5)).map(|_| make(self)).collect()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}
