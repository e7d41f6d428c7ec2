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

/// A picture of each rung. The one with which every example starts is drawn once.
pub fn pictures() -> Vec<(String, String)> {
    let mut pictures = Vec::new();
    for (index, program) in examples::all().iter().enumerate() {
        for (number, rung) in (1..).zip(&program.rungs).skip(usize::from(index > 0)) {
            let path = format!("pictures/{}-{number}.svg", program.name);
            pictures.push((path, picture::draw(number, rung)));
        }
    }
    pictures
}
