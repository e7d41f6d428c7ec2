//! The PLCopen XML.

use std::collections::HashMap;

use openplc_plugin::catalog;
use roxmltree::{Document, Node};

use crate::{examples, file, is_passed, statements};

fn all<'a>(node: Node<'a, 'a>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.descendants().filter(move |each| each.has_tag_name(tag))
}

fn child<'a>(node: Node<'a, 'a>, tag: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|each| each.has_tag_name(tag))
}

fn prose<'a>(node: Node<'a, 'a>, tag: &str) -> &'a str {
    child(node, tag).and_then(|each| child(each, "p")?.text()).unwrap_or_default()
}

fn named<'a>(mut nodes: impl Iterator<Item = Node<'a, 'a>>, name: &str) -> Option<Node<'a, 'a>> {
    nodes.find(|each| each.attribute("name") == Some(name))
}

fn point(node: Node) -> [u32; 2] {
    ["x", "y"].map(|axis| node.attribute(axis).unwrap().parse().unwrap())
}

/// The contact, block, variable or rail that a node is part of.
fn element<'a>(node: Node<'a, 'a>) -> Node<'a, 'a> {
    node.ancestors().find(|each| each.has_attribute("localId")).unwrap()
}

/// Where a connection point is on the sheet.
fn place(connection_point: Node) -> [u32; 2] {
    let [x, y] = point(child(element(connection_point), "position").unwrap());
    let [right, down] = point(child(connection_point, "relPosition").unwrap());
    [x + right, y + down]
}

fn projects() -> impl Iterator<Item = String> {
    examples()
        .into_iter()
        .map(|name| format!("examples/v3/{name}"))
        .chain(["plcopen/template".into()])
}

#[test]
fn the_palette_has_every_block_and_pin_with_its_description_and_unwired_value() {
    let text = file("plcopen/rungmq.xml");
    let palette = Document::parse(&text).unwrap();
    for block in catalog::blocks() {
        let pou = named(all(palette.root(), "pou"), &block.name).expect(&block.name);
        assert!(prose(pou, "documentation").ends_with('.'), "{}", block.name);
        for pin in block.pins.iter().filter(|pin| !pin.name.starts_with("MEMORY")) {
            let variable = named(all(pou, "variable"), pin.name).expect(pin.name);
            assert!(prose(variable, "documentation").ends_with('.'), "{}", pin.name);
            let initial = all(variable, "simpleValue").find_map(|value| value.attribute("value"));
            assert_eq!(initial, pin.initial);
        }
    }
}

#[test]
fn every_wire_joins_two_pins_that_exist_and_lie_at_its_ends() {
    for folder in projects() {
        let text = file(&format!("{folder}/plc.xml"));
        let project = Document::parse(&text).unwrap();
        let mut elements = HashMap::new();
        for each in all(project.root(), "LD").flat_map(|body| body.children()) {
            if let Some(id) = each.attribute("localId") {
                assert!(elements.insert(id, each).is_none(), "{folder}: two elements are {id}");
            }
        }
        assert!(all(project.root(), "connection").count() >= 6);
        for wire in all(project.root(), "connection") {
            let source = elements[wire.attribute("refLocalId").unwrap()];
            let outlet = all(source, "connectionPointOut").find(|outlet| {
                outlet.parent().unwrap().attribute("formalParameter")
                    == wire.attribute("formalParameter")
            });
            let outlet = outlet.unwrap_or_else(|| panic!("{folder}: {wire:?} has no source"));
            let ends: Vec<_> = all(wire, "position").map(point).collect();
            assert_eq!(ends, [place(wire.parent().unwrap()), place(outlet)], "{folder}: {wire:?}");
        }
    }
}

#[test]
fn every_instance_and_pin_on_a_rung_is_declared() {
    for folder in projects() {
        let text = file(&format!("{folder}/plc.xml"));
        let project = Document::parse(&text).unwrap();
        let main = named(all(project.root(), "pou"), "main").unwrap();
        let declared = |name| named(all(main, "variable"), name);
        for block in all(main, "block").filter(|block| block.has_attribute("instanceName")) {
            let instance = declared(block.attribute("instanceName").unwrap()).unwrap();
            let type_name = block.attribute("typeName").unwrap();
            assert!(named(all(instance, "derived"), type_name).is_some());
            if type_name.starts_with("MQTT_") || type_name.starts_with("SPB_") {
                let pou = named(all(project.root(), "pou"), type_name).unwrap();
                for pin in all(block, "variable").filter_map(|it| it.attribute("formalParameter")) {
                    let exists = named(all(pou, "variable"), pin).is_some();
                    assert!(exists || pin == "EN" || pin == "ENO", "{type_name}.{pin}");
                }
            }
        }
        let operands = all(main, "expression").chain(all(main, "variable"));
        for operand in operands.filter_map(|each| each.text()) {
            let is_name =
                operand.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_');
            assert!(!is_name || operand == "TRUE" || declared(operand).is_some(), "{operand}");
        }
    }
}

#[test]
fn the_ladder_gives_each_pin_what_the_structured_text_does() {
    for name in examples() {
        let (text, statements) = (file(&format!("examples/v3/{name}/plc.xml")), statements(name));
        let project = Document::parse(&text).unwrap();
        for operand in all(project.root(), "inVariable") {
            let mut wires = all(project.root(), "connection");
            let wire = wires.find(|it| it.attribute("refLocalId") == operand.attribute("localId"));
            let pin = wire.unwrap().parent().unwrap().parent().unwrap();
            let block = element(pin);
            let callee = block.attribute("instanceName").or(block.attribute("typeName")).unwrap();
            let pin = pin.attribute("formalParameter").unwrap();
            let operand = child(operand, "expression").unwrap().text().unwrap();
            assert!(is_passed(&statements, callee, pin, operand), "{name}: {callee}.{pin}");
        }
    }
}

#[test]
fn a_project_gives_the_blocks_to_the_editors_compiler_and_hides_them_from_the_runtimes() {
    for folder in projects() {
        Document::parse(&file(&format!("{folder}/beremiz.xml"))).unwrap();
        let text = file(&format!("{folder}/plc.xml"));
        let project = Document::parse(&text).unwrap();
        let program: String = all(project.root(), "pou")
            .map(|pou| {
                format!(
                    "{} {} ",
                    pou.attribute("name").unwrap(),
                    prose(child(pou, "body").unwrap(), "ST")
                )
            })
            .collect();
        let (before, rest) = program.split_once("(*").unwrap();
        let (comment, after) = rest.split_once("*)").unwrap();
        assert!(!before.contains("MQTT_") && after.trim() == "main", "{before} ... {after}");

        let raw = file(&format!("{folder}/raw_plc.st"));
        for block in catalog::blocks() {
            assert!(comment.contains(&format!(" {} ", block.name)));
            assert!(raw.contains(&format!("FUNCTION_BLOCK {}\n", block.name)));
        }
    }
}
