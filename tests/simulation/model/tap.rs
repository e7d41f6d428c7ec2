//! Reads one link's packets as they are written, and holds both ends to the rules of a connection:
//! quotas, Packet Identifiers, Topic Aliases and sizes.

use rungmq::protocol::wire::FixedHeader;
use rungmq::protocol::{Ack, Codec, Delivery, Packet, Properties, PropertyId, Publish, V5, V311};

use super::{Model, Seat, WILL_TOPIC, area_of};
use crate::census::Kind;

pub const CLIENT: usize = 0;
pub const BROKER: usize = 1;

/// What one end has sent, and the terms that it must keep to.
#[derive(Default)]
struct Sender {
    unfinished: Vec<u8>,
    /// Each PUBLISH that has not had its last answer: its identifier, and its message if the model
    /// knows that.
    unanswered: Vec<(u16, Option<usize>)>,
    aliases: Vec<Option<String>>,
    quota: usize,
    largest: usize,
}

pub struct Tap {
    link: usize,
    seat: Seat,
    is_v5: bool,
    senders: [Sender; 2],
    /// For each filter of each unanswered SUBSCRIBE: the identifier, the area and the model's number.
    requests: Vec<(u16, usize, usize)>,
}

impl Sender {
    /// Takes the terms that its peer states, and the quota that its own settings give it.
    fn agree(&mut self, stated: Properties<'_>, own_quota: u16) {
        let number = |id, default| stated.find(id).map_or(default, |it| it.number as usize);
        self.quota = number(PropertyId::ReceiveMaximum, usize::MAX).min(own_quota.into());
        self.largest = number(PropertyId::MaximumPacketSize, usize::MAX);
        self.aliases = vec![None; number(PropertyId::TopicAliasMaximum, 0)];
    }

    fn topic_of<'a>(&'a mut self, publish: &Publish<'a>) -> &'a str {
        let Some(alias) = publish.properties.find(PropertyId::TopicAlias) else {
            return publish.topic.unwrap().as_str();
        };
        let known = self.aliases.get_mut(alias.number as usize - 1);
        let known = known.expect("an alias is over the Topic Alias Maximum");
        match publish.topic {
            Some(topic) => *known = Some(topic.as_str().into()),
            None => Kind::Alias.count(),
        }
        known.as_deref().expect("an alias is used on a link that never defined it")
    }
}

impl Tap {
    pub fn new(link: usize, party: usize, site: usize) -> Self {
        let (senders, requests) = Default::default();
        Self { link, seat: Seat { party, site }, is_v5: false, senders, requests }
    }

    /// How many of an end's messages are unanswered, and how many may be.
    pub fn quota(&self, end: usize) -> (usize, usize) {
        (self.senders[end].unanswered.len(), self.senders[end].quota)
    }

    pub fn take(&mut self, end: usize, bytes: &[u8], model: &mut Model) {
        let mut held = std::mem::take(&mut self.senders[end].unfinished);
        held.extend_from_slice(bytes);
        let mut rest = &held[..];
        while let Ok((header, body)) = FixedHeader::decode(rest)
            && let Some(after) = body.get(header.remaining as usize..)
        {
            self.judge(end, &rest[..rest.len() - after.len()], model);
            rest = after;
        }
        held.drain(..held.len() - rest.len());
        self.senders[end].unfinished = held;
    }

    pub fn end(&self, model: &mut Model) {
        model.link_ended(self.seat, self.link);
    }

    fn judge(&mut self, end: usize, bytes: &[u8], model: &mut Model) {
        self.is_v5 |= bytes[0] == 0x10 && V5::decode(bytes).is_ok();
        let packet = if self.is_v5 { V5::decode(bytes) } else { V311::decode(bytes) };
        let (packet, seat) = (packet.expect("a packet is malformed"), self.seat);
        if !matches!(packet, Packet::Publish(..)) {
            trace!("link {} {seat} {} {packet:?}", self.link, ["->", "<-"][end]);
        }
        match packet {
            Packet::Connect(connect) => {
                self.senders[BROKER].agree(connect.properties, model.quotas_of_sites[seat.site]);
            }
            Packet::ConnAck(answer) if !answer.reason.is_failure() => {
                self.senders[CLIENT].agree(answer.properties, model.parties[seat.party].quota);
                model.connected(seat, self.link, answer.session_present, self.is_v5);
            }
            Packet::Publish(publish, payload) => {
                assert!(bytes.len() <= self.senders[end].largest, "over the Maximum Packet Size");
                self.publish(end, &publish, payload, model);
            }
            Packet::PubRec(ack) if !ack.reason.is_failure() => self.answer(end, ack, false, model),
            Packet::PubAck(ack) | Packet::PubRec(ack) => self.answer(end, ack, true, model),
            Packet::PubComp(ack) => {
                self.senders[1 - end].unanswered.retain(|&(id, _)| id != ack.id.get());
                if end == CLIENT {
                    model.completed(seat, ack.id.get());
                }
            }
            Packet::Subscribe(subscribe) => {
                for area in subscribe.requests.map(|it| area_of(it.filter.as_str())) {
                    self.requests.push((subscribe.id.get(), area, model.subscribing(seat, area)));
                }
            }
            Packet::SubAck(answer) => {
                let asked = self.requests.extract_if(.., |&mut (id, ..)| id == answer.id.get());
                for ((_, area, request), &code) in asked.zip(answer.codes) {
                    model.subscribed(seat, self.link, (area, request), code);
                }
            }
            Packet::Unsubscribe(packet) => {
                packet.filters.for_each(|it| model.unsubscribing(seat, area_of(it.as_str())));
            }
            _ => {}
        }
    }

    fn publish(&mut self, end: usize, publish: &Publish<'_>, payload: &[u8], model: &mut Model) {
        let (sender, Publish { delivery, dup, retain, .. }) = (&mut self.senders[end], *publish);
        let topic = sender.topic_of(publish);
        let serial = (topic != WILL_TOPIC).then(|| model.identify(topic, payload));
        trace!(
            "link {} {} {} Publish {serial:?} {topic} {delivery:?} dup {dup} retain {retain}",
            self.link,
            self.seat,
            ["->", "<-"][end]
        );
        Kind::Replay.add(dup);
        if let Some(id) = delivery.id() {
            let is_free = sender.unanswered.iter().all(|&(other, _)| other != id.get());
            assert!(is_free, "{id:?} is used again before its answer");
            sender.unanswered.push((id.get(), serial));
            assert!(sender.unanswered.len() <= sender.quota, "a quota is exceeded");
            Kind::FullQuota.add(sender.unanswered.len() == sender.quota);
        }
        match (serial, end, delivery) {
            (Some(serial), CLIENT, _) => model.sent(self.seat, serial, publish),
            (Some(serial), _, Delivery::ExactlyOnce(id)) => {
                model.given(self.seat, serial, id.get(), dup)
            }
            _ => {}
        }
    }

    /// A PUBACK or a PUBREC from an end.
    fn answer(&mut self, end: usize, ack: Ack<'_>, is_last: bool, model: &mut Model) {
        let unanswered = &mut self.senders[1 - end].unanswered;
        let Some(place) = unanswered.iter().position(|&(id, _)| id == ack.id.get()) else { return };
        let (_, serial) = if is_last { unanswered.remove(place) } else { unanswered[place] };
        match serial.filter(|_| !ack.reason.is_failure()) {
            Some(serial) if end == BROKER => model.broker_acknowledged(self.seat, serial),
            Some(serial) => model.receiver_acknowledged(self.seat, serial),
            None => {}
        }
    }
}
