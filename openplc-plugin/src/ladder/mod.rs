//! The example programs. Each is described once, in [`examples`], and every form of it is generated
//! from that.

pub mod examples;
pub mod interface;
pub mod program;
mod text;

/// The examples' files in the package.
pub fn files() -> Vec<(String, String)> {
    let mut files = Vec::new();
    for program in examples::all() {
        files.push((format!("examples/{}.st", program.name), text::source(&program)));
    }
    files
}
