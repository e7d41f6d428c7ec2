//! Every C block in the README and the manual compiles, and those with a `main` run.
//!
//! - A block with `int main(` is a program. It gets a mosquitto's address and port as arguments,
//!   and must exit with 0.
//! - Any other is compiled after `ffi-tests/c/manual.h`, which declares names such as `client`:
//!   as it stands if it defines functions, and otherwise as the body of one.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use crate::program::{Build, Program, attempt, compiler, root, run};
use crate::support::mosquitto::Mosquitto;

/// A fragment may leave its results for the reader to use.
const UNUSED: [&str; 4] = [
    "-Wno-unused-variable",
    "-Wno-unused-but-set-variable",
    "-Wno-unused-function",
    "-Wno-unused-parameter",
];

fn pages() -> Vec<PathBuf> {
    let files = [root().into(), root().join("docs")].map(|folder| fs::read_dir(folder).unwrap());
    let paths = files.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// The C blocks of a page, each after a directive that makes messages point into the page.
fn blocks(page: PathBuf) -> Vec<String> {
    let text = fs::read_to_string(&page).unwrap();
    let mut lines = text.lines().zip(1..);
    let mut blocks = Vec::new();
    while let Some((_, fence)) = lines.find(|(line, _)| line.trim() == "```c") {
        let code = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```");
        blocks.push(format!(
            "#line {} {page:?}\n{}\n",
            fence + 1,
            code.collect::<Vec<_>>().join("\n")
        ));
    }
    blocks
}

#[test]
fn every_c_block_compiles_and_every_program_runs() {
    let blocks: Vec<String> = pages().into_iter().flat_map(blocks).collect();
    assert!(!blocks.is_empty(), "no page has a C block");
    let folder = TempDir::new().unwrap();
    let source = folder.path().join("block.c");
    let compile_fragment = |code: &str| {
        fs::write(&source, code).unwrap();
        let prelude = root().join("ffi-tests/c/manual.h");
        attempt(
            compiler("c99")
                .args(UNUSED)
                .args(["-fsyntax-only", "-include"])
                .arg(prelude)
                .arg(&source),
        )
    };

    for block in blocks {
        if block.contains("int main(") {
            fs::write(&source, block).unwrap();
            let (program, broker) =
                (Program::new(Build::Plain, "gnu99", &[&source]), Mosquitto::start());
            run(program.command().args(["127.0.0.1", &broker.port().to_string()]));
        } else if let Err(as_body) =
            compile_fragment(&format!("void fragment(void) {{\n{block}}}\n"))
            && let Err(as_file) = compile_fragment(&block)
        {
            panic!("As statements: {as_body}\nAs definitions: {as_file}");
        }
    }
}
