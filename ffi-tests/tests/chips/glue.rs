//! The blocks' glue for OpenPLC v3, for a C program that includes `iec_std_lib.h`.

use std::fs;
use std::path::Path;

use rungmq::plc::ErrorId;

use crate::program::root;

/// Writes it into a folder, with the stand-in for matiec's types and a name for each ERROR_ID.
pub fn write(folder: &Path) {
    let glue = openplc_plugin::files().into_iter().find(|(name, _)| name == "v3/rungmq_glue.h");
    fs::write(folder.join("rungmq_glue.h"), glue.unwrap().1).unwrap();
    let types = root().join("ffi-tests/openplc/stand_ins/iec_std_lib.h");
    fs::copy(types, folder.join("iec_std_lib.h")).unwrap();
    let define = |error: ErrorId| format!("#define ERROR_{error:?} {}\n", error as u16);
    let errors: String = (0..=0xFFFF).filter_map(ErrorId::from_number).map(define).collect();
    fs::write(folder.join("error_ids.h"), errors).unwrap();
}
