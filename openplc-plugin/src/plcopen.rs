//! PLCopen XML (TC6 v2.01) for the v3 Editor: the blocks for its palette, and whole projects.
//!
//! That Editor knows only the blocks in its palette and those in the project, and it writes the
//! latter into the program. The runtime's matiec has ours already, and crashes on a second
//! definition. A project therefore holds them between two blocks that open and close a comment, and
//! gives them to the Editor's own matiec in `raw_plc.st`, which is never uploaded.

use rungmq::plc::ErrorId;
use rungmq::plc::pins::{Direction, Type};

use crate::catalog::{self, Block};
use crate::ladder::program::{Program, SCAN};
use crate::ladder::{diagram, examples};
use crate::structured_text;
use crate::xml::{Node, node};

/// The palette and the template project.
pub fn files() -> Vec<(String, String)> {
    let palette = document("rungmq", catalog::blocks().iter().map(function_block), None);
    let mut files = vec![("plcopen/rungmq.xml".to_owned(), palette)];
    files.extend(project("plcopen/template", &examples::template()));
    files
}

/// The files of a project in `folder`.
pub fn project(folder: &str, program: &Program) -> [(String, String); 3] {
    let blocks = catalog::blocks();
    // The Editor writes them in this order, unless an earlier one uses a later one.
    let pous = [bracket("RUNGMQ_BEGIN", "UNUSED := FALSE; (*")]
        .into_iter()
        .chain(blocks.iter().map(function_block))
        .chain([bracket("RUNGMQ_END", "*)"), main(program)]);
    let settings = node("BeremizRoot").set("URI_location", "LOCAL://").child(node("TargetType"));
    let declarations: Vec<_> =
        blocks.iter().map(|block| structured_text::declaration(block, &simulated())).collect();
    [
        ("plc.xml", document(program.name, pous, Some(configuration()))),
        ("beremiz.xml", settings.document()),
        ("raw_plc.st", declarations.join("\n")),
    ]
    .map(|(name, text)| (format!("{folder}/{name}"), text))
}

/// Text for a reader.
pub fn prose(name: &str, text: &str) -> Node {
    node(name).child(node("xhtml:p").text(text))
}

/// What a block does in the Editor's simulator, which has no library.
fn simulated() -> String {
    format!("ERROR := TRUE; ERROR_ID := 16#{:04X};", ErrorId::LibraryMissing as u16)
}

fn document(name: &str, pous: impl Iterator<Item = Node>, configuration: Option<Node>) -> String {
    let file = node("fileHeader")
        .set("companyName", "rungmq")
        .set("productName", "rungmq")
        .set("productVersion", env!("CARGO_PKG_VERSION"))
        // The schema wants one, and the real one would make each build differ.
        .set("creationDateTime", "2000-01-01T00:00:00");
    let grids = ["fbd", "ld", "sfc"].map(|language| node(language).child(node("scaling").at(5, 5)));
    node("project")
        .set("xmlns", "http://www.plcopen.org/xml/tc6_0201")
        .set("xmlns:xhtml", "http://www.w3.org/1999/xhtml")
        .child(file)
        .child(
            node("contentHeader").set("name", name).child(node("coordinateInfo").children(grids)),
        )
        .child(node("types").child(node("dataTypes")).child(node("pous").children(pous)))
        .child(node("instances").child(node("configurations").children(configuration)))
        .document()
}

fn configuration() -> Node {
    let instance = node("pouInstance").set("name", "instance0").set("typeName", "main");
    let task = node("task").set("name", "task0").set("priority", 1).set("interval", SCAN);
    let resource = node("resource").set("name", "Res0").child(task.child(instance));
    node("configuration").set("name", "Config0").child(resource)
}

fn pou(name: &str, kind: &str, interface: Node, body: Node, description: &str) -> Node {
    let parts = [interface, node("body").child(body), prose("documentation", description)];
    node("pou").set("name", name).set("pouType", kind).children(parts)
}

fn function_block(block: &Block) -> Node {
    let sections = [("inputVars", Direction::Input), ("outputVars", Direction::Output)];
    let sections = sections.map(|(section, direction)| {
        let pins = block.declared(direction);
        node(section).children(
            pins.map(|pin| variable(pin.name, pin.data_type, pin.initial, pin.description)),
        )
    });
    let interface = node("interface").children(sections);
    pou(&block.name, "functionBlock", interface, prose("ST", &simulated()), block.description)
}

fn bracket(name: &str, body: &str) -> Node {
    let unused = variable("UNUSED", Type::BOOL, None, "A block must have a variable.");
    let interface = node("interface").child(node("localVars").child(unused));
    let description = "Do not use, change or delete this. It keeps the MQTT blocks out of the \
                       generated program, since the runtime has its own.";
    pou(name, "functionBlock", interface, prose("ST", body), description)
}

fn main(program: &Program) -> Node {
    let variables = (program.variables.iter())
        .map(|each| variable(each.name, each.data_type, each.initial, each.description));
    let instances = program.instances().map(|(instance, block)| {
        let derived = node("derived").set("name", block);
        node("variable").set("name", instance).child(node("type").child(derived))
    });
    let interface = node("interface").child(node("localVars").children(variables.chain(instances)));
    pou("main", "program", interface, diagram::body(program), program.description)
}

fn variable(name: &str, data_type: Type, initial: Option<&str>, description: &str) -> Node {
    let data_type = match data_type {
        Type::STRING => node("string"),
        _ => node(&format!("{data_type:?}")),
    };
    let initial = initial.map(|value| node("simpleValue").set("value", value));
    node("variable")
        .set("name", name)
        .child(node("type").child(data_type))
        .children(initial.map(|value| node("initialValue").child(value)))
        .child(prose("documentation", description))
}
