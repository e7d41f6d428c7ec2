//! Compiles and links a program with the flags of each stock runtime, around our own runner.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::program::{cache, command, root, run};
use crate::source::Source;
use crate::{compilers, library, stand_ins};

pub const WARNINGS: [&str; 3] = ["-Wall", "-Wextra", "-Werror"];
/// Those of the runtime's `Makefile.strucpp`.
const V4_FLAGS: [&str; 6] =
    ["-std=c++17", "-O1", "-fPIC", "-Wall", "-DSTRUCPP_THREADED", "-fno-gnu-unique"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    V3StandIn,
    V3Real,
    V4StandIn,
    V4Real,
    /// The stand-in, with the glue, the runner and the library all instrumented.
    V4ThreadSanitized,
}

const TARGETS: usize = Target::V4ThreadSanitized as usize + 1;

/// A folder with `runner`, and for v4 the `libplc.so` that it loads.
pub struct Built {
    pub target: Target,
    pub folder: PathBuf,
}

pub fn sources() -> PathBuf {
    root().join("ffi-tests/openplc")
}

/// Empty, and kept until the next run for a look at what was generated.
pub fn fresh_folder(name: &str) -> PathBuf {
    let folder = cache("openplc").join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

impl Target {
    pub fn is_v3(self) -> bool {
        matches!(self, Self::V3StandIn | Self::V3Real)
    }

    /// The most bytes in a STRING.
    pub fn string_capacity(self) -> usize {
        if self.is_v3() { 126 } else { 254 }
    }

    pub fn every_block(self) -> &'static Built {
        static BUILT: [OnceLock<Built>; TARGETS] = [const { OnceLock::new() }; TARGETS];
        BUILT[self as usize].get_or_init(|| self.build("every_block", &Source::every_block()))
    }

    pub fn build(self, name: &str, source: &Source) -> Built {
        let folder = fresh_folder(&format!("{self:?}-{name}"));
        fs::write(folder.join("layout.h"), source.layout()).unwrap();
        let headers = match self {
            Self::V3Real => compilers::matiec(source, &folder),
            Self::V4Real => compilers::strucpp(source, &folder),
            Self::V3StandIn => {
                let object = "zz_rungmq.o";
                fs::copy(library::released().join(object), folder.join(object)).unwrap();
                stand_ins::matiec(source, &folder);
                sources().join("stand_ins")
            }
            Self::V4StandIn | Self::V4ThreadSanitized => {
                stand_ins::strucpp(source, &folder);
                sources().join("stand_ins")
            }
        };
        if self.is_v3() {
            self.link_v3(&folder, &headers)
        } else {
            self.link_v4(&folder, &headers)
        }
        Built { target: self, folder }
    }

    /// As `compile_program.sh` does, without the libraries that only the real runtime needs.
    fn link_v3(self, folder: &Path, headers: &Path) {
        let compiler = || {
            let mut compiler = self.compiler(folder);
            compiler.args(["-std=gnu++11", "-I.", "-I"]).arg(headers);
            compiler.args(if self == Self::V3Real { &["-w"][..] } else { &WARNINGS });
            compiler
        };
        run(compiler().args(["-c", "Config0.c", "Res0.c"]));
        run(compiler()
            .arg(sources().join("v3_runtime.cpp"))
            .args(self.runner_objects())
            .args(["Config0.o", "Res0.o", "zz_rungmq.o"])
            .args(["-o", "runner", "-pthread", "-fpermissive", "-lrt"]));
    }

    fn link_v4(self, folder: &Path, headers: &Path) {
        let files = |extension: &str| -> Vec<PathBuf> {
            let files = folder.read_dir().unwrap().map(|file| file.unwrap().path());
            files.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
        };
        let compile = || {
            let mut compiler = self.compiler(folder);
            compiler.args(V4_FLAGS).args(["-c", "-I.", "-I"]).arg(headers);
            compiler.args(if self == Self::V4Real { &["-Werror"][..] } else { &WARNINGS });
            compiler
        };
        run(compile().args(files("cpp")));
        // Its list of variables is slow to optimise.
        run(compile().arg("-O0").arg(sources().join("v4_program.cpp")));
        run(command("g++")
            .args(["-shared", "-fPIC", "-o", "libplc.so"])
            .args(files("o"))
            .args(["-lpthread", "-lrt"])
            .current_dir(folder));

        let mut link = command("g++");
        if self == Self::V4ThreadSanitized {
            link.args(["-rdynamic", "-Wl,--whole-archive"]);
            link.arg(library::thread_sanitizer_runtime()).arg("-Wl,--no-whole-archive");
        }
        run(link
            .args(self.runner_objects())
            .args(["-o", "runner", "-pthread", "-ldl"])
            .current_dir(folder));
    }

    fn runner_objects(self) -> &'static [PathBuf] {
        static OBJECTS: [OnceLock<Vec<PathBuf>>; TARGETS] = [const { OnceLock::new() }; TARGETS];
        OBJECTS[self as usize].get_or_init(|| {
            let folder = fresh_folder(&format!("{self:?}-runner"));
            let loader = (!self.is_v3()).then_some("v4_runtime");
            let compile = |name| {
                let file = sources().join(name).with_extension("cpp");
                run(self.compiler(&folder).args(["-std=c++11", "-c"]).args(WARNINGS).arg(file));
                folder.join(name).with_extension("o")
            };
            ["runner", "allocations"].into_iter().chain(loader).map(compile).collect()
        })
    }

    fn compiler(self, folder: &Path) -> Command {
        let mut compiler = command("g++");
        if self == Self::V4ThreadSanitized {
            compiler.args(["-fsanitize=thread", "-g1"]);
        }
        compiler.current_dir(folder);
        compiler
    }
}
