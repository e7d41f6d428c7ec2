//! Generates the OpenPLC package from rungmq's table of blocks.

pub mod catalog;
mod glue;
pub mod ladder;
mod matiec;
mod stlib;
mod structured_text;

/// Each generated file: its path in the package, and its text.
pub fn files() -> Vec<(String, String)> {
    let mut files = vec![("rungmq.stlib".to_owned(), stlib::archive())];
    files.push(("v3/rungmq_blocks.txt".to_owned(), structured_text::library()));
    files.push(("v3/rungmq_glue.h".to_owned(), matiec::header()));
    files.extend(ladder::files());
    files
}
