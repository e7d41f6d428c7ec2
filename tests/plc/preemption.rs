//! A task that is preempted while it holds a form or a buffer.

use std::cell::Cell;

use rungmq::plc::pins::Pins;

use crate::mail::shown;
use crate::plant::*;

/// Pins that run another task when the block first sets a STRING, as a preemption would.
struct Preempted<'a, P>(P, Cell<Option<&'a dyn Fn()>>);

impl<P: Pins> Pins for Preempted<'_, P> {
    fn number(&self, pin: u8) -> u64 {
        self.0.number(pin)
    }

    fn text(&self, pin: u8) -> &[u8] {
        self.0.text(pin)
    }

    fn set_number(&self, pin: u8, number: u64) {
        self.0.set_number(pin, number);
    }

    fn capacity(&self, pin: u8) -> usize {
        self.0.capacity(pin)
    }

    fn set_text(&self, pin: u8, text: &[u8]) {
        self.1.take().into_iter().for_each(|task| task());
        self.0.set_text(pin, text);
    }
}

fn call_preempted(plant: &Plant, block: &Instance, task: &dyn Fn()) {
    let pins = Preempted(block.wires(), Cell::new(Some(task)));
    plant.plc.call(block.signature, &pins, plant.now_ms);
    assert!(pins.1.get().is_none(), "the task never ran");
}

#[test]
fn a_value_that_comes_while_its_block_is_preempted_holds_up_no_other_and_is_not_lost() {
    let mut plant = Plant::connected();
    let [slow, other] = [(); 2].map(|()| plant.enable("MQTT_SUB_STRING", "a"));
    plant.settle();
    plant.live("a", "new");
    call_preempted(&plant, &slow, &|| {
        plant.call(&plant.client());
        plant.call(&other);
    });
    assert_eq!([&slow, &other].map(|it| it.string("VALUE")), ["", "new"]);
    plant.scan();
    assert_eq!((slow.string("VALUE"), slow.is("NEW_VALUE")), ("new".into(), true));
}

#[test]
fn a_block_that_finds_its_form_held_keeps_its_outputs_and_its_ack_but_not_its_pulse() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_MESSAGE", "a");
    block.set("ACK", false);
    plant.settle();
    ["1", "2"].iter().for_each(|payload| plant.live("a", payload));
    plant.call(&plant.client());
    // A copy of the instance has the same form, and stands in for the session that holds it.
    let holder = Instance::clone(&block);
    call_preempted(&plant, &holder, &|| plant.call(block.set("ACK", true)));
    assert_eq!((block.is("NEW_MESSAGE"), block.error()), (false, None));
    block.set("ACK", false);
    assert_eq!(shown(&mut plant, &block, 10), ["a 2"]);
}

#[test]
fn a_buffer_that_missed_a_part_for_another_task_is_not_sent() {
    let mut plant = Plant::connected();
    let [a, b] = ["a", "b"].map(|key| {
        let block = Instance::new("MQTT_JSON_INT");
        block.set("ENABLE", true).set("KEY", key).set("CLEAR", key == "a");
        block
    });
    let reader = Instance::new("MQTT_BUF_READ");
    reader.set("ENABLE", true);
    plant.call(&a);
    call_preempted(&plant, &reader, &|| plant.call(&b));
    assert_eq!(b.error(), Some(ErrorId::BufferBusy));
    let sender = plant.add("MQTT_PUB_BUFFER");
    sender.set("EXECUTE", true).set("TOPIC", "t");
    plant.settle();
    assert_eq!((sender.error(), plant.published()), (Some(ErrorId::BufferIncomplete), vec![]));
}
