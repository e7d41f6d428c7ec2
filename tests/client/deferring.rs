//! Acknowledgements that wait for the program.

use std::ops::ControlFlow;

use crate::rig::*;

struct Desk {
    client: DeferringClient<'static, MockBroker>,
    now_ms: u32,
    texts: Vec<String>,
    receipts: Vec<Receipt>,
    finishes: usize,
}

impl Desk {
    fn new(setup: Setup<'_>) -> Self {
        let Setup { limits, config, .. } = setup.persistent();
        let memory = Box::leak(Box::new_uninit_slice(limits.deferring_memory_size()));
        let mut client = DeferringClient::new(memory, &limits, &config, MockBroker::new()).unwrap();
        client.connect();
        let mut desk = Self { client, now_ms: 0, texts: vec![], receipts: vec![], finishes: 0 };
        desk.settle();
        desk
    }

    fn broker(&mut self) -> &mut MockBroker {
        self.client.transport_mut()
    }

    fn settle(&mut self) {
        for _ in 0..20 {
            self.client.poll(self.now_ms, |event, receipt, _, _| {
                match event {
                    Event::Message(it) => {
                        self.texts.push(String::from_utf8_lossy(it.payload).into())
                    }
                    Event::Finished { .. } => self.finishes += 1,
                    _ => {}
                }
                self.receipts.extend(receipt);
                ControlFlow::Continue(())
            });
        }
    }

    /// Delivers messages whose payloads are their identifiers.
    fn receive(&mut self, ids: impl IntoIterator<Item = u16>, qos: QoS, dup: bool) {
        for id in ids {
            self.broker().deliver(&Letter { dup, ..Letter::new("a", id.to_string(), qos, id) });
        }
        self.settle();
    }

    fn decide<R>(&mut self, place: usize, decision: fn(&mut Receipts<'static>, Receipt) -> R) {
        decision(self.client.parts().1, self.receipts[place]);
        self.settle();
    }

    fn reconnect(&mut self) {
        self.broker().reset_link();
        self.settle();
        self.now_ms += 60_000;
        self.settle();
        assert!(self.client.is_connected());
    }
}

#[test]
fn acknowledgements_leave_in_the_order_of_their_messages() {
    for mut desk in Setup::each().map(Desk::new) {
        desk.receive([7, 3], AtLeastOnce, false);
        desk.receive([9], ExactlyOnce, false);
        desk.decide(2, Receipts::acknowledge);
        desk.decide(1, Receipts::acknowledge);
        assert_eq!(desk.broker().acks(), []);
        desk.decide(0, Receipts::acknowledge);
        desk.decide(0, Receipts::acknowledge);
        assert_eq!(desk.broker().acks(), [(PUBACK, 7), (PUBACK, 3), (PUBREC, 9), (PUBCOMP, 9)]);
    }
}

#[test]
fn a_long_or_skipped_message_has_one_receipt_and_qos_0_has_none() {
    let mut setup = Setup::v311();
    setup.config.stream_limit = 10_000;
    let mut desk = Desk::new(setup);
    for (len, qos, id) in
        [(9000, AtLeastOnce, 1), (11_000, AtLeastOnce, 2), (11_000, AtMostOnce, 0)]
    {
        desk.broker().deliver(&Letter::new("a", pattern(0..len), qos, id));
    }
    desk.settle();
    assert_eq!((desk.receipts.len(), desk.broker().acks()), (2, vec![]));
}

#[test]
fn a_qos_1_receipt_lapses_with_its_link() {
    let mut desk = Desk::new(Setup::v5());
    desk.receive([1], AtLeastOnce, false);
    desk.reconnect();
    desk.receive([1], AtLeastOnce, true);
    desk.decide(0, Receipts::acknowledge);
    assert_eq!((desk.texts.len(), desk.broker().acks()), (2, vec![]));
    desk.decide(1, Receipts::acknowledge);
    assert_eq!(desk.broker().acks(), [(PUBACK, 1)]);
}

#[test]
fn a_qos_2_receipt_outlasts_its_link_and_its_message_is_not_told_again() {
    let mut desk = Desk::new(Setup::v5());
    desk.receive([1, 2], ExactlyOnce, false);
    desk.reconnect();
    desk.decide(0, Receipts::acknowledge);
    assert_eq!(desk.broker().acks(), []);
    desk.receive([1, 2], ExactlyOnce, true);
    assert_eq!(desk.broker().acks(), [(PUBREC, 1), (PUBCOMP, 1)]);
    desk.decide(1, Receipts::acknowledge);
    assert_eq!(desk.broker().acks()[2..], [(PUBREC, 2), (PUBCOMP, 2)]);
    assert_eq!(desk.texts, ["1", "2"]);
}

#[test]
fn a_receipt_of_a_lost_session_does_not_acknowledge_a_new_message() {
    let mut desk = Desk::new(Setup::v5());
    desk.receive([1], ExactlyOnce, false);
    desk.broker().has_session = false;
    desk.reconnect();
    desk.receive([1], ExactlyOnce, false);
    desk.decide(0, Receipts::acknowledge);
    assert_eq!((desk.texts.len(), desk.broker().acks()), (2, vec![]));
}

#[test]
fn a_message_that_is_left_does_not_hold_up_the_next() {
    let mut desk = Desk::new(Setup::v5());
    desk.receive([1, 2], AtLeastOnce, false);
    desk.decide(1, Receipts::acknowledge);
    desk.decide(0, Receipts::leave);
    assert_eq!((desk.broker().acks(), desk.client.receipts().unanswered()), (vec![(PUBACK, 2)], 1));
}

#[test]
fn what_is_declined_is_fetched_on_a_new_connection_once_the_rest_is_acknowledged() {
    let mut desk = Desk::new(Setup::v311());
    desk.receive([1, 2], AtLeastOnce, false);
    desk.decide(1, Receipts::decline);
    desk.receive([3], AtLeastOnce, false);
    desk.receive([0], AtMostOnce, false);
    desk.decide(1, |receipts, _| receipts.fetch_again());
    assert_eq!((desk.client.receipts().declined(), desk.broker().dials.len()), (2, 1));

    desk.decide(0, Receipts::acknowledge);
    let packets = desk.broker().packets();
    assert!(matches!(
        packets[1..],
        [Sent::Ack(PUBACK, 1), Sent::Disconnect(..), Sent::Connect(..)]
    ));
    desk.receive([2, 3], AtLeastOnce, true);
    assert_eq!(
        (&desk.texts[..], desk.finishes),
        (&["1", "2", "0", "2", "3"].map(String::from)[..], 0)
    );
}

#[test]
fn more_messages_than_there_are_receipts_are_declined_and_fetched_unasked() {
    let mut setup = Setup::v311();
    setup.limits.inbound_qos2 = 2;
    let mut desk = Desk::new(setup);
    desk.receive(1..=6, AtLeastOnce, false);
    assert_eq!((desk.receipts.len(), desk.client.receipts().declined()), (4, 2));
    (0..4).for_each(|place| desk.decide(place, Receipts::acknowledge));
    assert_eq!((desk.broker().acks().len(), desk.client.status().connects), (4, 2));
}

#[test]
fn a_broker_that_has_not_read_the_last_acknowledgements_gets_time_before_the_next_fetch() {
    let mut desk = Desk::new(Setup::v311());
    for (round, connects) in [2, 2].into_iter().enumerate() {
        desk.receive([1, 2], AtLeastOnce, round > 0);
        desk.decide(2 * round, Receipts::acknowledge);
        desk.decide(2 * round + 1, Receipts::decline);
        assert!(desk.client.parts().1.fetch_again());
        desk.settle();
        assert_eq!(desk.client.status().connects, connects);
    }
    desk.now_ms += Setup::v311().config.timing.backoff_min_ms;
    desk.settle();
    assert_eq!((desk.client.status().connects, desk.finishes), (3, 0));
}

#[test]
fn a_receipt_is_not_taken_for_a_new_message_of_a_session_whose_connack_was_lost() {
    let mut desk = Desk::new(Setup::v5());
    desk.receive([1], ExactlyOnce, false);
    desk.broker().has_session = false;
    desk.broker().script(|_| Reply::Quietly);
    desk.broker().reset_link();
    desk.settle();
    desk.now_ms += 60_000;
    desk.settle();
    desk.broker().behave();
    desk.reconnect();
    assert!(desk.client.status().session_present);
    desk.receive([1], ExactlyOnce, false);
    assert_eq!(desk.texts.len(), 2);
}

#[test]
fn fetching_again_waits_for_the_answer_to_a_subscription() {
    let mut desk = Desk::new(Setup::v311());
    desk.broker().ignore(|packet| matches!(packet, Sent::Subscribe { .. }));
    desk.client.subscribe("a", AtLeastOnce).unwrap();
    desk.receive([1], AtLeastOnce, false);
    desk.decide(0, Receipts::decline);
    desk.client.parts().1.fetch_again();
    desk.settle();
    assert_eq!(desk.broker().dials.len(), 1);

    let Sent::Subscribe { id, .. } = desk.broker().last_packet() else { panic!() };
    desk.broker().send(&suback(Version::V311, id, &[1]));
    desk.settle();
    assert_eq!((desk.broker().dials.len(), desk.broker().subscribes().len()), (2, 1));
}
