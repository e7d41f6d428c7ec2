//! Runs the compilers of existing installations, which are only read.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::program::{command, run};
use crate::source::{Source, generated};

fn installation(variable: &str) -> PathBuf {
    let path = env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set"));
    fs::canonicalize(&path).unwrap_or_else(|error| panic!("{variable}={path:?}: {error}"))
}

/// Returns the folder of the headers that its output needs.
pub fn strucpp(source: &Source, folder: &Path) -> PathBuf {
    let strucpp = installation("STRUCPP");
    fs::write(folder.join("program.st"), &source.text).unwrap();
    fs::write(folder.join("rungmq.stlib"), source.glue("rungmq.stlib")).unwrap();
    run(command("node")
        .arg(strucpp.join("dist/node/cli.js"))
        .args(["program.st", "-L", ".", "-o", "generated.cpp"])
        .current_dir(folder));

    // The command joins the files that the Editor sends to the runtime one by one.
    let joined = fs::read_to_string(folder.join("generated.cpp")).unwrap();
    fs::remove_file(folder.join("generated.cpp")).unwrap();
    let include = "#include \"generated.hpp\"";
    let units: Vec<&str> = joined.split(include).skip(1).collect();
    assert!(units.len() > 1, "STruC++ no longer writes a file for each program");
    for (number, unit) in units.iter().enumerate() {
        fs::write(folder.join(format!("unit{number}.cpp")), format!("{include}{unit}")).unwrap();
    }
    strucpp.join("src/runtime/include")
}

/// Returns the folder of the headers that its output needs.
pub fn matiec(source: &Source, folder: &Path) -> PathBuf {
    let webserver = installation("OPENPLC_V3").join("webserver");
    fs::create_dir(folder.join("core")).unwrap();
    for part in ["lib", "core/lib", "core/c_blocks.h"] {
        run(command("cp").arg("-RL").arg(webserver.join(part)).arg(folder.join(part)));
    }
    let add = |list: &str, name: &str, line: &str, text: String| {
        let list = folder.join(list);
        fs::write(list.with_file_name(name), text).unwrap();
        let before = fs::read_to_string(&list).unwrap();
        if !before.contains(name) {
            fs::write(list, format!("{before}\n{}\n", line.replace("NAME", name))).unwrap();
        }
    };
    let (blocks, glue) = (generated("v3/rungmq_blocks.txt"), source.glue("v3/rungmq_glue.h"));
    add("lib/ieclib.txt", "rungmq_blocks.txt", "{#include \"NAME\" }", blocks);
    add("core/lib/iec_std_FB.h", "rungmq_glue.h", "#include \"NAME\"", glue);

    fs::write(folder.join("program.st"), &source.text).unwrap();
    run(command(webserver.join("iec2c"))
        .args(["-f", "-l", "-p", "-r", "-R", "-a", "program.st"])
        .current_dir(folder));
    folder.join("core/lib")
}
