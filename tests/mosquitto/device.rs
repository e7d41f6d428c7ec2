//! A device, whose filters the broker serves one by one.

use std::time::{Duration, Instant};

use rungmq::app::{Device, DeviceLimits};
use rungmq::{Publication, QoS};

use crate::rig::*;

#[test]
fn each_of_two_overlapping_handlers_runs_once() {
    let broker = broker();
    let Plan { config, limits, tcp } = plan(broker.port(), VERSIONS[1], "device");
    let mut memory = Box::new_uninit_slice(DeviceLimits::DEFAULT.memory_size(&limits));
    let mut device: Device<'_, _, Vec<&str>> =
        Device::new(&mut memory, &DeviceLimits::DEFAULT, &limits, &config, tcp).unwrap();
    device.on("t/#", QoS::AtLeastOnce, |log, _, _| log.push("all")).unwrap();
    device.on("t/a", QoS::AtLeastOnce, |log, _, _| log.push("one")).unwrap();
    device.on("z", QoS::AtLeastOnce, |log, _, _| log.push("the end")).unwrap();
    for topic in ["t/a", "z"] {
        device.client_mut().publish(Publication::new(topic, "1", QoS::AtLeastOnce)).unwrap();
    }
    device.connect();

    let (mut log, start) = (vec![], Instant::now());
    while log.last() != Some(&"the end") {
        assert!(start.elapsed().as_secs() < 60, "gave up: {log:?}");
        device.poll(start.elapsed().as_millis() as u32, &mut log, |_, _, _| {});
        device.client_mut().transport_mut().wait(Duration::from_millis(5));
    }
    log.sort_unstable();
    assert_eq!(log, ["all", "one", "the end"]);
}
