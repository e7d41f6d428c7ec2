//! The stalled plant: a broker that answers pings and acknowledges no message.

use crate::plant::*;

#[test]
fn a_stall_shows_in_the_status_and_publishing_recovers_unaided() {
    let mut plant = Plant::connected();
    let (status, level) = (plant.add("MQTT_STATUS"), plant.enable("MQTT_PUB_DINT", "tank/level"));
    plant.settle();
    plant.broker().fall_silent();
    let mut value = 0;
    let mut run = |plant: &mut Plant, seconds| {
        for _ in 0..seconds {
            value += 1;
            level.set("VALUE", value);
            plant.run(1000);
        }
        value
    };

    for seconds in [10, 20, 30] {
        run(&mut plant, 10);
        assert!(status.is("CONNECTED") && level.is("BUSY"));
        assert_eq!(
            (status.count("PENDING"), (status.ms("OLDEST_PENDING") + 500) / 1000),
            (seconds, seconds)
        );
        assert_eq!(status.count("ACK_TIMEOUTS"), 0);
    }
    run(&mut plant, 40);
    assert!(status.count("ACK_TIMEOUTS") > 0);
    assert_eq!((level.error(), status.count("PUBLISHED")), (Some(ErrorId::AckTimeout), 1));

    plant.broker().behave();
    let last = run(&mut plant, 120);
    assert_eq!((level.error(), status.count("PENDING"), status.ms("OLDEST_PENDING")), (None, 0, 0));
    assert_eq!(plant.published().last(), Some(&format!("tank/level {last}")));
}

#[test]
fn a_value_that_timed_out_is_sent_again_though_it_never_changes() {
    let mut plant = Plant::connected();
    plant.broker().fall_silent();
    let level = plant.enable("MQTT_PUB_DINT", "a");
    plant.run(59_000);
    plant.broker().behave();
    plant.run(2000);
    assert_eq!((plant.published(), level.error()), (vec!["a 0".into()], None));
}
