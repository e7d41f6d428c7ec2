//! How blocks come by their slots, and lose them.

use rungmq::plc::PlcLimits;

use crate::plant::*;

fn with_one_slot() -> Plant {
    let mut plant = Plant::with(PlcLimits { blocks: 1, ..LIMITS }, 1);
    plant.connect(0);
    plant
}

#[test]
fn a_block_that_is_no_longer_called_gives_its_slot_back() {
    let mut plant = with_one_slot();
    let [first, second] = ["a", "b"].map(|topic| plant.enable("MQTT_SUB_INT", topic));
    plant.run(20_000);
    assert_eq!((first.error(), second.error()), (None, Some(ErrorId::TooManyBlocks)));
    plant.stop_calling(&first);
    plant.run(10_100);
    assert!(second.error().is_none() && plant.broker().filters.iter().eq(["b"]));

    plant.live("b", "7");
    plant.scan();
    plant.call(&first);
    assert_eq!((first.error(), first.count("VALUE")), (Some(ErrorId::TooManyBlocks), 0));
}

#[test]
fn a_block_of_a_slow_task_keeps_its_slot() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_SUB_INT", "a");
    plant.stop_calling(&block);
    for value in 0..5 {
        plant.run(60_000);
        plant.live("a", value.to_string());
        plant.scan();
        plant.call(&block);
        assert!(value < 3 || block.count("VALUE") == value);
    }
}

#[test]
fn a_pause_of_the_whole_plc_frees_nothing() {
    let mut plant = with_one_slot();
    let block = plant.enable("MQTT_PUB_INT", "a");
    plant.settle();
    plant.now_ms = plant.now_ms.wrapping_add(30_000);
    plant.settle();
    assert_eq!((plant.published().len(), block.count("SENT")), (1, 1));
}

#[test]
fn a_publish_that_is_called_just_once_goes_out_once() {
    let mut plant = Plant::connected();
    plant.take_broker_down();
    let block = plant.execute("MQTT_PUBLISH", "a", "1");
    plant.scan();
    plant.stop_calling(&block);
    plant.run(61_000);
    plant.bring_broker_up();
    plant.program.push(block.clone());
    plant.settle();
    assert_eq!((block.error(), plant.published()), (Some(ErrorId::NotCalled), vec!["a 1".into()]));
}

#[test]
fn memory_that_was_retained_from_another_run_is_not_believed() {
    let mut before = Plant::connected();
    let block = before.enable("MQTT_SUB_INT", "a");
    before.settle();
    before.live("a", "7");
    before.scan();

    let mut after = Plant::with(LIMITS, 2);
    after.connect(0);
    after.enable("MQTT_SUB_INT", "a");
    after.settle();
    after.live("a", "8");
    after.scan();
    after.call(&block);
    assert_eq!((block.count("VALUE"), block.is("VALID")), (0, false));
}

#[test]
fn glue_of_another_release_is_told_so() {
    let mut block = Instance::new("MQTT_PUB_INT");
    block.signature ^= 0x100;
    Plant::empty().call(&block);
    assert_eq!(block.error(), Some(ErrorId::LibraryMismatch));
}

#[test]
fn blocks_that_come_and_go_at_random_leave_nothing_behind() {
    let (mut plant, mut rng) = (Plant::connected(), fastrand::Rng::with_seed(7));
    plant.connect(1);
    let names = ["MQTT_PUB_INT", "MQTT_SUB_INT", "MQTT_MESSAGE", "MQTT_RESPOND"];
    let blocks: Vec<_> = (0..60).map(|it| (plant.enable(names[it % 4], "0"), it % 4 > 1)).collect();
    for _ in 0..5000 {
        let ((block, has_filter), topic) = (&blocks[rng.usize(..60)], rng.u8(..20).to_string());
        match rng.u16(..400) {
            0 => plant.broker().reset_link(),
            1 => _ = plant.client().set("HOST", topic),
            2..100 => _ = block.set("ENABLE", rng.bool()),
            100..200 => _ = block.set("CLIENT", rng.i32(..2).rem_euclid(2)),
            200..300 => _ = block.set(if *has_filter { "FILTER" } else { "TOPIC" }, topic),
            _ if plant.client().is("CONNECTED") => plant.live(&topic, "1"),
            _ => {}
        }
        plant.scan();
    }
    blocks.iter().for_each(|(block, _)| _ = block.set("ENABLE", false));
    plant.bring_broker_up();
    assert_eq!([0, 1].map(|it| plant.broker_of(it).filters.len()), [0, 0]);
    let fresh: Vec<_> =
        (0..LIMITS.blocks).map(|it| plant.enable("MQTT_SUB_INT", &it.to_string())).collect();
    plant.settle();
    assert!(
        fresh.iter().all(|block| block.error().is_none()) && plant.broker().filters.len() == 100
    );
}

#[test]
fn a_value_whose_block_got_one_pulse_of_en_is_not_repeated_for_an_hour() {
    let mut plant = Plant::connected();
    let output = plant.enable("MQTT_PUB_INT", "v");
    output.set("PERIOD", Ms(1000));
    plant.settle();
    plant.stop_calling(&output);
    plant.run(120_000);
    plant.call(&output);
    plant.published();
    plant.run(400_000);
    let count = plant.published().len();
    assert!(count < 20, "{count} messages from a block that is not called");
}

#[test]
fn a_pause_of_the_whole_plc_fails_no_publish_on_an_earlier_rung() {
    let mut plant = Plant::empty();
    let block = plant.add("MQTT_PUBLISH");
    plant.connect(0);
    block.set("EXECUTE", true).set("TOPIC", "a");
    plant.scan();
    plant.now_ms = plant.now_ms.wrapping_add(3000);
    plant.settle();
    assert_eq!((block.is("DONE"), block.error()), (true, None));
}

#[test]
fn a_block_in_a_task_of_15_s_gets_its_first_result() {
    let mut plant = Plant::connected();
    let block = plant.execute("MQTT_PUBLISH", "a", "1");
    plant.scan();
    plant.stop_calling(&block);
    plant.run(15_000);
    plant.call(&block);
    assert_eq!((block.is("DONE"), block.error()), (true, None));
}
