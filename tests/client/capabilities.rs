//! What a connection cannot carry is refused by name, and never trimmed.

use crate::rig::*;

fn message(payload_len: usize, qos: QoS) -> Publication<'static> {
    Publication::new("tank", &[0; 200][..payload_len], qos)
}

/// Each limit as a broker states it, as a user declares it, and a message that breaks it.
fn limits() -> [(Setup<'static>, BrokerLimits, Publication<'static>, Error, Outcome); 3] {
    let (all, stating) = (BrokerLimits::DEFAULT, |id, value| Setup::v5().stating(id, value));
    let (error, outcome) = (Error::NotOfferedByPeer, Outcome::NotOfferedByPeer);
    [
        (
            stating(PropertyId::MaximumQos, 1),
            BrokerLimits { maximum_qos: AtLeastOnce, ..all },
            message(1, ExactlyOnce),
            error,
            outcome,
        ),
        (
            stating(PropertyId::RetainAvailable, 0),
            BrokerLimits { retain: false, ..all },
            message(1, AtMostOnce).retained(),
            error,
            outcome,
        ),
        (
            stating(PropertyId::MaximumPacketSize, 100),
            BrokerLimits { maximum_packet_size: 100, ..all },
            message(100, AtMostOnce),
            Error::TooLargeForPeer,
            Outcome::TooLargeForPeer,
        ),
    ]
}

#[test]
fn a_stated_limit_refuses_new_messages_and_concludes_queued_ones() {
    for (setup, _, too_much, error, outcome) in limits() {
        let mut rig = setup.idle();
        rig.publish(too_much).unwrap();
        rig.send("next", "fine", AtLeastOnce);
        rig.go_online();
        assert_eq!(rig.publish(too_much), Err(error));
        assert_eq!(rig.outcomes(), [outcome, Outcome::Acknowledged]);
        assert_eq!(rig.broker().delivered_texts(), ["fine"]);

        rig.broker().stated = Properties::NONE;
        rig.cut_and_reconnect();
        assert!(rig.publish(too_much).is_ok());
    }
}

#[test]
fn a_declared_limit_holds_offline_and_online() {
    for mut setup in Setup::each() {
        for (_, declared, too_much, error, _) in limits() {
            setup.config.broker_limits = declared;
            assert_eq!(setup.idle().publish(too_much), Err(error));
            assert_eq!(setup.connected().publish(too_much), Err(error));
        }
    }
}

#[test]
fn the_largest_packet_is_used_to_the_byte_and_never_passed() {
    for setup in Setup::each() {
        for (largest, qos) in (124..136).flat_map(|size| EACH_QOS.map(|qos| (size, qos))) {
            let mut setup = setup.stating(PropertyId::TopicAliasMaximum, 4);
            setup.config.broker_limits.maximum_packet_size = largest;
            let mut rig = setup.connected();
            for len in (90..140).rev() {
                rig.publish(message(len, qos)).ok();
                rig.settle();
            }
            // No packet has 130 bytes: its length would take a second digit.
            let expected = if largest == 130 { 129 } else { largest as usize };
            assert_eq!(rig.broker().arrivals.iter().map(|each| each.size).max(), Some(expected));
        }
    }
}

#[test]
fn properties_are_not_in_version_311() {
    let tagged = message(1, AtMostOnce).with_properties(list(&[Entry::user("k", "v")]));
    assert_eq!(Setup::v311().idle().publish(tagged), Err(Error::NotInThisVersion));
    let mut setup = Setup::v311();
    setup.config.session_expiry_s = Some(60);
    assert_eq!(setup.build().err(), Some(Error::NotInThisVersion.into()));
}

#[test]
fn qos_2_keeps_to_a_smaller_window_unless_the_broker_states_one() {
    for (setup, window) in
        [(Setup::v311(), 16), (Setup::v5().stating(PropertyId::ReceiveMaximum, 30), 30)]
    {
        let mut rig = setup.connected();
        rig.broker().fall_silent();
        (0..40).for_each(|_| _ = rig.send("a", "1", ExactlyOnce));
        rig.settle();
        assert_eq!(rig.broker().publishes().len(), window);
    }
}

#[test]
fn settings_out_of_range_and_a_short_block_are_refused() {
    let changes: [fn(&mut Setup<'_>); 6] = [
        |setup| setup.config.brokers = &[],
        |setup| setup.config.budget.bytes = 0,
        |setup| setup.config.receive_maximum = 0,
        |setup| setup.config.timing.backoff_max_ms = 10,
        |setup| setup.limits.receive_buffer = 63,
        |setup| setup.limits.queue_slots = 0,
    ];
    for change in changes {
        let mut setup = Setup::v5();
        change(&mut setup);
        assert_eq!(setup.build().err(), Some(Error::InvalidArgument.into()));
    }
    let Setup { limits, config, .. } = Setup::v5();
    let refusal = Client::new(&mut memory(&limits)[1..], &limits, &config, MockBroker::new()).err();
    let needed_bytes = limits.memory_size();
    assert_eq!(refusal, Some(SetupError { error: Error::MemoryTooSmall, needed_bytes }));
}
