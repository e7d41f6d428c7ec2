//! The example programs. Each is described once, in [`examples`], and every form of it is generated
//! from that.

pub mod diagram;
pub mod examples;
mod flow;
mod interface;
mod layout;
mod picture;
pub mod program;
mod text;

use std::collections::BTreeSet;

use crate::plcopen;

/// The examples' files in the package.
pub fn files() -> Vec<(String, String)> {
    let mut files = Vec::new();
    for program in examples::all() {
        let name = program.name;
        files.push((format!("examples/{name}.st"), text::source(&program)));
        files.extend(plcopen::project(&format!("examples/v3/{name}"), &program));
        files.extend(flow::project(&format!("examples/v4/{name}"), &program));
    }
    files
}

/// A picture of each rung. One that several examples share is drawn once.
pub fn pictures() -> Vec<(String, String)> {
    let (mut pictures, mut drawn) = (Vec::new(), BTreeSet::new());
    for program in examples::all() {
        for (number, rung) in (1..).zip(&program.rungs).filter(|(_, it)| drawn.insert(it.comment)) {
            let path = format!("pictures/{}-{number}.svg", program.name);
            pictures.push((path, picture::draw(number, rung)));
        }
    }
    pictures
}
