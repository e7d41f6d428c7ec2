//! The v4 Editor's projects.

use std::collections::HashSet;

use serde_json::Value;

use crate::{examples, file, is_passed, statements};

fn json(path: &str) -> Value {
    serde_json::from_str(&file(path)).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn rungs(example: &str) -> Vec<Value> {
    let main = file(&format!("examples/v4/{example}/pous/programs/main.ld"));
    let (_, body) = main.split_once("END_VAR").unwrap();
    let body: Value = serde_json::from_str(body.strip_suffix("END_PROGRAM\n").unwrap()).unwrap();
    assert!(list(&body["rungs"]).len() >= 3);
    list(&body["rungs"]).to_vec()
}

/// The node at one end of an edge.
fn end<'a>(rung: &'a Value, edge: &Value, end: &str) -> &'a Value {
    let node = list(&rung["nodes"]).iter().find(|node| node["id"] == edge[end]);
    node.unwrap_or_else(|| panic!("{edge} has no {end}"))
}

#[test]
fn a_project_enables_the_library_of_its_package() {
    let manifest = &json("rungmq.stlib")["manifest"];
    for name in examples() {
        let project = json(&format!("examples/v4/{name}/project.json"));
        for key in ["name", "version"] {
            assert_eq!(project["data"]["libraries"][0][key].as_str(), manifest[key].as_str());
        }
    }
}

#[test]
fn every_edge_is_level_and_joins_two_handles_that_exist() {
    for rung in examples().into_iter().flat_map(rungs) {
        for edge in list(&rung["edges"]) {
            let [from, to] =
                [("source", "outputHandles"), ("target", "inputHandles")].map(|(side, handles)| {
                    let handles = list(&end(&rung, edge, side)["data"][handles]);
                    let handle =
                        handles.iter().find(|it| it["id"] == edge[format!("{side}Handle")]);
                    let place =
                        &handle.unwrap_or_else(|| panic!("{edge} has no pin"))["glbPosition"];
                    ["x", "y"].map(|axis| place[axis].as_u64().unwrap())
                });
            assert!(from[0] < to[0] && from[1] == to[1], "{edge}");
        }
    }
}

#[test]
fn every_handle_has_one_edge_and_every_node_its_own_number() {
    for name in examples() {
        let mut numbers = HashSet::new();
        for rung in rungs(name) {
            for node in list(&rung["nodes"]) {
                assert!(numbers.insert(node["data"]["numericId"].to_string()));
                for handle in list(&node["data"]["handles"]) {
                    let side = handle["type"].as_str().unwrap();
                    let edges = list(&rung["edges"]).iter().filter(|edge| {
                        edge[side] == node["id"] && edge[format!("{side}Handle")] == handle["id"]
                    });
                    assert_eq!(edges.count(), 1, "{name}: {} of {}", handle["id"], node["id"]);
                }
            }
        }
    }
}

#[test]
fn the_ladder_gives_each_pin_what_the_structured_text_does() {
    for name in examples() {
        let (statements, mut compared) = (statements(name), 0);
        for rung in rungs(name) {
            for edge in list(&rung["edges"]) {
                let (source, block) =
                    (end(&rung, edge, "source"), &end(&rung, edge, "target")["data"]);
                let operand = source["data"]["variable"]["name"].as_str().unwrap();
                if source["type"] == "variable" && !operand.is_empty() {
                    let names = [&block["variable"]["name"], &block["variant"]["name"]];
                    let callee =
                        names.iter().filter_map(|it| it.as_str()).find(|it| !it.is_empty());
                    let pin = edge["targetHandle"].as_str().unwrap();
                    assert!(
                        is_passed(&statements, callee.unwrap(), pin, operand),
                        "{name}: {edge}"
                    );
                    compared += 1;
                }
            }
        }
        assert!(compared >= 4);
    }
}
