//! Payloads past the limit of a STRING.

use crate::plant::*;

fn json(name: &str, key: &str, value: impl Into<Level>) -> Instance {
    let block = Instance::new(&format!("MQTT_JSON_{name}"));
    block.set("ENABLE", true).set("KEY", key).set("VALUE", value);
    block
}

fn send(plant: &mut Plant) -> Block {
    let block = plant.add("MQTT_PUB_BUFFER");
    plant.call(block.set("EXECUTE", true).set("TOPIC", "a"));
    block
}

#[test]
fn json_is_built_from_each_type_and_latched_at_the_edge() {
    let mut plant = Plant::connected();
    for block in [
        json("BOOL", "on", true),
        json("INT", "tank.level", -7),
        json("DINT", "count", 70_000),
        json("REAL", "tank.flow", f32::NAN),
        json("LREAL", "sum", 0.5),
        json("STRING", "note", "a \"b\""),
    ] {
        plant.call(&block);
        assert!(block.is("DONE"));
    }
    let sender = send(&mut plant);
    plant.call(json("INT", "next", 1).set("CLEAR", true));
    send(&mut plant);
    plant.settle();
    let first =
        r#"a {"on":true,"tank":{"level":-7,"flow":null},"count":70000,"sum":0.5,"note":"a \"b\""}"#;
    assert_eq!(plant.published(), [first, r#"a {"next":1}"#]);
    assert_eq!((sender.is("DONE"), sender.count("LENGTH")), (true, first.len() as i64 - 2));
}

#[test]
fn a_buffer_that_lacks_a_part_is_not_sent() {
    for (key, value, error) in [
        ("a", "", ErrorId::InvalidKey),
        ("", "", ErrorId::InvalidKey),
        ("b", &"x".repeat(1000), ErrorId::BufferFull),
    ] {
        let mut plant = Plant::connected();
        let bad = json("STRING", key, value);
        [&json("INT", "a", 1), &bad, &json("INT", "c", 1)]
            .iter()
            .for_each(|block| plant.call(block));
        assert_eq!(
            (bad.error(), send(&mut plant).error()),
            (Some(error), Some(ErrorId::BufferIncomplete))
        );
        plant.call(json("INT", "a", 2).set("CLEAR", true));
        send(&mut plant);
        plant.settle();
        assert_eq!(plant.published(), [r#"a {"a":2}"#]);
    }
}

#[test]
fn json_goes_on_from_an_object_that_was_written_as_text() {
    let mut plant = Plant::connected();
    plant.call(Instance::new("MQTT_BUF_WRITE").set("ENABLE", true).set("TEXT", r#"{"a": {}} "#));
    plant.call(&json("INT", "a.b", 1));
    send(&mut plant);
    plant.settle();
    assert_eq!(plant.broker().delivered_texts(), [r#"{"a": {"b":1}} "#]);
}

#[test]
fn text_fills_a_buffer_exactly_and_each_connection_has_its_own() {
    let mut plant = Plant::connected();
    let writer = Instance::new("MQTT_BUF_WRITE");
    writer.set("ENABLE", true).set("TEXT", "x".repeat(100));
    (0..10).for_each(|_| plant.call(&writer));
    send(&mut plant);
    plant.call(&writer);
    assert_eq!((writer.error(), writer.count("LENGTH")), (Some(ErrorId::BufferFull), 1000));
    plant.call(writer.set("CLIENT", 1));
    assert_eq!(writer.count("LENGTH"), 100);
    plant.settle();
    assert_eq!(plant.broker().delivered_texts(), ["x".repeat(1000)]);
}

#[test]
fn a_long_message_is_read_in_parts_or_by_key_and_stays_until_ack() {
    let mut plant = Plant::connected();
    let block = plant.enable("MQTT_MESSAGE", "recipe");
    block.set("BUFFER", 2).set("ACK", false);
    plant.settle();
    let recipe = format!(r#"{{"note":"{}","steps":[{{"name":"mix"}}]}}"#, "x".repeat(900));
    plant.live("recipe", &recipe);
    plant.live("recipe", "x".repeat(1001));
    plant.settle();
    for (offset, count, key, expected) in [
        (2, 4, "", Ok("note")),
        (recipe.len() as i32 - 3, 100, "", Ok("}]}")),
        (recipe.len() as i32, 0, "", Ok("")),
        (0, 0, "steps.0.name", Ok("mix")),
        (0, 0, "", Err(ErrorId::TooLong)),
        (0, 0, "note", Err(ErrorId::TooLong)),
        (0, 0, "steps.1", Err(ErrorId::NothingAtKey)),
        (0, 0, "steps.", Err(ErrorId::InvalidKey)),
        (-1, 1, "", Err(ErrorId::InvalidRange)),
        (0, -1, "", Err(ErrorId::InvalidRange)),
        (1000, 1, "", Err(ErrorId::InvalidRange)),
    ] {
        let reader = Instance::new("MQTT_BUF_READ");
        reader.set("ENABLE", true).set("BUFFER", 2).set("JSON_KEY", key);
        plant.call(reader.set("OFFSET", offset).set("COUNT", count));
        assert_eq!(reader.error().map_or(Ok(reader.string("TEXT")), Err), expected.map(Into::into));
    }
    block.set("ACK", true);
    plant.settle();
    assert_eq!((block.error(), block.count("LENGTH")), (Some(ErrorId::TooLong), 1001));
}
