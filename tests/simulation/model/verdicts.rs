//! The promises. Each excuse here is one that the manual makes.

use rungmq::{Fault, Outcome, QoS, ReasonCode};

use super::{BRIDGE, Copies, IN, MEMBERS, Message, Model, OUT, SITES, Seat, Tick, WILL_TOPIC};
use super::{Party, Subscription, area_of};
use crate::census::Kind;
use crate::system;

impl Subscription {
    /// How many SUBSCRIBEs may have found a message retained.
    fn replays_since(&self, sent_at: Tick) -> usize {
        self.answered_at.iter().filter(|&&at| at > sent_at).count()
    }

    fn promises(&self, sent_at: Tick) -> bool {
        self.granted.is_some_and(|(at, qos)| at < sent_at && qos > 0)
    }
}

impl Model {
    /// A member's subscription that a message would come through, if it can come to that site.
    fn way_in(&self, message: &Message, seat: Seat) -> Option<&Subscription> {
        let area = area_of(&self.topics[message.topic].name);
        let area = if seat.site == message.site { Some(area) } else { (area == OUT).then_some(IN) };
        area.map(|area| &self.sessions[seat.party][seat.site].subscriptions[area])
    }

    fn way_across(&self, message: &Message) -> &Subscription {
        &self.sessions[BRIDGE][message.site].subscriptions[OUT]
    }

    /// Whether a broker on its way has lost all that it held.
    fn was_forgotten(&self, message: &Message, site: usize) -> bool {
        self.forgot_at[message.site].max(self.forgot_at[site]) > message.sent_at
            || message.is_ambiguous
    }

    /// Whether a new subscription of the bridge may have brought it across again.
    fn may_cross_again(&self, message: &Message) -> bool {
        self.bridge_forwards_retained
            && self.topics[message.topic].retain
            && self.way_across(message).replays_since(message.sent_at) > 0
    }

    /// Whether every subscription on its way has stood, at QoS 1 or 2, since before it was sent.
    fn is_promised(&self, message: &Message, seat: Seat) -> bool {
        self.way_in(message, seat).is_some_and(|it| it.promises(message.sent_at))
            && (seat.site == message.site || self.way_across(message).promises(message.sent_at))
    }

    fn may_be_late(&self, message: &Message, site: usize) -> bool {
        self.topics[message.topic].passed_over_at > message.sent_at
            || self.was_forgotten(message, site)
            || site != message.site
                && (self.may_cross_again(message) || self.bridge_timed_out_at > message.sent_at)
    }

    pub fn concluded(&mut self, serial: usize, outcome: Outcome) {
        self.messages[serial].outcome = Some(outcome);
        let message @ Message { sends: [sends, _], is_acknowledged: [is_acknowledged, _], .. } =
            &self.messages[serial];
        let topic = &self.topics[message.topic];
        let (is_persistent, is_qos0) =
            (self.parties[topic.author].is_persistent, topic.qos == QoS::AtMostOnce);
        let (kind, is_true) = match outcome {
            Outcome::Acknowledged => (Kind::Acknowledged, *is_acknowledged),
            Outcome::Sent => (Kind::Sent, is_qos0 && *sends == 1),
            Outcome::Superseded => (Kind::Superseded, *sends == 0),
            Outcome::Refused => (Kind::Refused, *sends > u32::from(*is_acknowledged)),
            Outcome::AckTimeout => (Kind::AckTimeout, !is_qos0),
            Outcome::LinkLost => (Kind::LinkLost, is_qos0 || !is_persistent),
            Outcome::SessionLost => {
                (Kind::SessionLost, is_persistent && self.forgot_at.iter().any(|&at| at > 0))
            }
            Outcome::ClosesLink => (Kind::ClosesLink, is_persistent),
            Outcome::Cancelled => (Kind::Cancelled, true),
            _ => panic!("message {serial} cannot be {outcome:?}"),
        };
        assert!(is_true, "message {serial} is not {outcome:?}");
        kind.count();
    }

    /// No client may find fault with a broker. But one of 3.1.1 can send more than the client takes,
    /// and a PUBCOMP can come after the client has given its identifier up.
    pub fn disconnected(&self, seat: Seat, fault: Fault, reason: ReasonCode) {
        Kind::KeepAliveTimeout.add(fault == Fault::KeepAliveTimeout);
        let Party { is_persistent, ack_timeout_ms, .. } = self.parties[seat.party];
        let lasted = system::now() - self.sessions[seat.party][seat.site].connected_ms;
        let may_be_late = is_persistent && (1..=lasted).contains(&ack_timeout_ms.into());
        let is_overrun = reason == ReasonCode::RECEIVE_MAXIMUM_EXCEEDED;
        assert!(fault != Fault::ProtocolError || is_overrun || may_be_late, "{seat}: {reason}");
    }

    /// The bridge acknowledges a message only once the far side has it.
    pub(super) fn receiver_acknowledged(&self, seat: Seat, serial: usize) {
        let message = &self.messages[serial];
        if seat.party == BRIDGE {
            // It may pass over what a subscription brings up.
            let may_be_old = self.topics[message.topic].retain
                && self.way_across(message).replays_since(message.sent_at) > 0;
            assert!(
                message.is_acknowledged[1] || may_be_old || message.is_ambiguous,
                "the bridge acknowledges message {serial} before the far side has it"
            );
        }
    }

    /// A member's program has been handed a message.
    pub fn delivered(&mut self, seat: Seat, given: &rungmq::Message<'_>) {
        if given.topic.as_str() == WILL_TOPIC {
            return;
        }
        let serial = self.identify(given.topic.as_str(), given.payload);
        trace!("{seat}: is handed message {serial}");
        let (life, message) = (self.lives[seat.party], &mut self.messages[serial]);
        let (before, topic) = (message.copies[seat.party][seat.site], message.topic);
        let counted = if before.life == life { before } else { Copies::default() };
        message.copies[seat.party][seat.site] = Copies {
            has_live: before.has_live || !given.retain,
            has_any: true,
            life,
            live: counted.live + usize::from(!given.retain),
            retained: counted.retained + usize::from(given.retain),
        };
        Kind::RetainedCopy.add(given.retain);
        Kind::RepeatedQos1.add(given.qos == QoS::AtLeastOnce && counted.live > 0);
        if given.qos == QoS::ExactlyOnce {
            self.check_once(serial, seat);
        }
        if !given.retain && !before.has_live {
            self.check_order(serial, seat);
        }
        let heard = &mut self.topics[topic].heard[seat.party][seat.site];
        heard.newest = heard.newest.max(Some(serial));
        if !given.retain {
            (heard.last_live, heard.newest_live) =
                (Some(serial), heard.newest_live.max(Some(serial)));
        }
    }

    /// One live copy, and one retained copy for each SUBSCRIBE that may have found it.
    fn check_once(&self, serial: usize, seat: Seat) {
        let message = &self.messages[serial];
        let has_crossed = seat.site != message.site;
        let bridge_may_repeat = self.bridge_doubted_at > message.sent_at
            || self.may_cross_again(message)
            || message.has_overtaken;
        if self.was_forgotten(message, seat.site) || has_crossed && bridge_may_repeat {
            return;
        }
        if has_crossed { Kind::BridgedQos2Copy } else { Kind::Qos2Copy }.count();
        let Copies { live, retained, .. } = message.copies[seat.party][seat.site];
        let replays = self.way_in(message, seat).unwrap().replays_since(message.sent_at);
        assert!(
            live <= 1 && retained <= replays,
            "QoS 2 is doubled: {seat} has message {serial} again"
        );
    }

    /// First copies come in order. But a subscription can begin between a message and its repeat.
    fn check_order(&self, serial: usize, seat: Seat) {
        let message = &self.messages[serial];
        let newest = self.topics[message.topic].heard[seat.party][seat.site].newest_live;
        let may_be_repeat = message.sends.iter().any(|&count| count > 1);
        assert!(
            newest < Some(serial)
                || may_be_repeat && !self.is_promised(message, seat)
                || self.may_be_late(message, seat.site),
            "out of order: {seat} has message {serial} after {newest:?}"
        );
    }

    /// Once all has drained, nothing that a broker acknowledged is missing.
    pub fn check_nothing_is_lost(&self) {
        let seats = (0..MEMBERS).flat_map(|party| (0..SITES).map(move |site| Seat { party, site }));
        for (serial, message) in self.messages.iter().enumerate() {
            for seat in seats.clone().filter(|_| message.is_acknowledged[0]) {
                self.check_arrival(serial, seat);
                self.check_retained(serial, seat);
            }
        }
    }

    fn check_arrival(&self, serial: usize, seat: Seat) {
        let message = &self.messages[serial];
        if !self.is_promised(message, seat) || message.is_ambiguous {
            return;
        }
        let has_crossed = seat.site != message.site;
        if has_crossed { Kind::OwedBridgedCopy } else { Kind::OwedCopy }.count();
        assert!(
            message.copies[seat.party][seat.site].has_any,
            "lost: {seat} never has message {serial}"
        );
        // Whatever is repeated, a topic ends on the last value that its author saw acknowledged.
        let topic = &self.topics[message.topic];
        let last = topic.heard[seat.party][seat.site].last_live;
        let may_end_old = message.outcome != Some(Outcome::Acknowledged)
            || has_crossed && topic.qos == QoS::ExactlyOnce
            || last.is_some_and(|last| self.may_be_late(&self.messages[last], seat.site));
        assert!(last >= Some(serial) || may_end_old, "{seat} ends on {last:?}, after {serial}");
    }

    /// A subscription of any age brings a retained value, or a newer one.
    fn check_retained(&self, serial: usize, seat: Seat) {
        let message = &self.messages[serial];
        let topic = &self.topics[message.topic];
        let is_owed = topic.retain
            && seat.site == message.site
            && !self.parties[topic.author].roams
            && self.way_in(message, seat).is_some_and(|it| it.promises(Tick::MAX))
            && !self.was_forgotten(message, seat.site);
        let newest = topic.heard[seat.party][seat.site].newest;
        let may_be_old = newest.is_some_and(|it| self.may_be_late(&self.messages[it], seat.site));
        assert!(
            !is_owed || newest >= Some(serial) || may_be_old,
            "lost: {seat} never has retained message {serial}"
        );
    }
}
