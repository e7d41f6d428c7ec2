//! Runs the compilers of existing installations, which are only read.

use std::env::consts::ARCH;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::library;
use crate::program::{command, root, run};
use crate::source::Source;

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

/// Installs the blocks in a copy, and compiles there. Returns the folder of the headers.
pub fn matiec(source: &Source, folder: &Path) -> PathBuf {
    let (original, copy) = (installation("OPENPLC_V3").join("webserver"), folder.join("webserver"));
    fs::create_dir_all(copy.join("core")).unwrap();
    for part in ["lib", "core/lib", "core/c_blocks.h"] {
        run(command("cp").arg("-RL").arg(original.join(part)).arg(copy.join(part)));
    }
    run(command(package(source, folder)).arg(folder).env("DESTDIR", folder.join("root")));

    fs::write(copy.join("program.st"), &source.text).unwrap();
    run(command(original.join("iec2c"))
        .args(["-f", "-l", "-p", "-r", "-R", "-a", "program.st"])
        .current_dir(&copy));
    run(command("mv")
        .args(["POUS.c", "POUS.h", "LOCATED_VARIABLES.h", "Config0.c", "Config0.h", "Res0.c"])
        .args(["core/zz_rungmq.o", ".."])
        .current_dir(&copy));
    copy.join("core/lib")
}

/// Lays out what this machine needs of the package, and returns its installer.
fn package(source: &Source, folder: &Path) -> PathBuf {
    let package = folder.join("package");
    for part in ["v3", "lib"] {
        fs::create_dir_all(package.join(part)).unwrap();
    }
    for name in ["v3/rungmq_blocks.txt", "v3/rungmq_glue.h"] {
        fs::write(package.join(name), source.glue(name)).unwrap();
    }
    symlink(library::released(), package.join("lib").join(ARCH)).unwrap();
    symlink(root().join("openplc-plugin/install.sh"), package.join("install.sh")).unwrap();
    package.join("install.sh")
}
