//! Generates the OpenPLC package from rungmq's table of blocks.

pub mod catalog;
mod glue;
mod ladder;
mod matiec;
mod plcopen;
mod reference;
mod stlib;
mod structured_text;
mod xml;

/// Each generated file: its path in the package, and its text.
pub fn files() -> Vec<(String, String)> {
    let mut files = vec![("rungmq.stlib".to_owned(), stlib::archive())];
    files.push(("v3/rungmq_blocks.txt".to_owned(), structured_text::library()));
    files.push(("v3/rungmq_glue.h".to_owned(), matiec::header()));
    files.extend(plcopen::files());
    files.extend(ladder::files());
    files
}

/// Each generated file of the manual: its path under `docs/`, and its text.
pub fn docs() -> Vec<(String, String)> {
    [("blocks.md".to_owned(), reference::page())].into_iter().chain(ladder::pictures()).collect()
}
