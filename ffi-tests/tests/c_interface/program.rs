//! Builds the archives, and C programs on them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, fs};

use tempfile::TempDir;

/// Turns the archive's addresses and sums into checked ones. The C compiler brings the runtime.
const SANITIZE_RUST: [&str; 2] = ["-Zsanitizer=address", "-Cunsafe-allow-abi-mismatch=sanitizer"];
const SANITIZE_C: [&str; 2] = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A folder that is kept between runs.
pub fn cache(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// A command in the project's root. Cargo tells a test about its own package, which would make a
/// nested build differ from the user's.
pub fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    let is_about_this_package = |name: &String| {
        name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") || name == "OUT_DIR"
    };
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if is_about_this_package(&name) {
            command.env_remove(name);
        }
    }
    command.env_remove("TARGET").current_dir(root());
    command
}

/// What the command printed if it succeeded, or else all that it said.
pub fn attempt(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if output.status.success() {
        Ok(stdout.into_owned())
    } else {
        Err(format!("{command:?}: {}\n{stdout}{stderr}", output.status))
    }
}

#[track_caller]
pub fn run(command: &mut Command) -> String {
    match attempt(command) {
        Ok(stdout) => stdout,
        Err(failure) => panic!("{failure}"),
    }
}

/// The machine's C or C++ compiler, with the header in reach and every warning an error.
pub fn compiler(standard: &str) -> Command {
    cc::Build::new()
        .cargo_metadata(false)
        .emit_rerun_if_env_changed(false)
        .host(env!("TARGET"))
        .target(env!("TARGET"))
        .cpp(standard.starts_with("c++"))
        .std(standard)
        .opt_level(1)
        .debug(true)
        .include(root().join("include"))
        .flags(["-Wall", "-Wextra", "-Wpedantic", "-Werror"])
        .get_compiler()
        .to_command()
}

#[derive(Clone, Copy, Debug)]
pub enum Build {
    /// The archive that users get.
    Plain,
    /// Rust under AddressSanitizer and overflow checks; C under AddressSanitizer and UBSan.
    Sanitized,
}

impl Build {
    pub const BOTH: [Self; 2] = [Self::Plain, Self::Sanitized];

    pub fn archive(self) -> &'static Path {
        static PLAIN: LazyLock<PathBuf> = LazyLock::new(|| {
            run(command("make").arg("library"));
            // A copy for this test binary alone, since another may replace the original mid-link.
            let copy = cache(concat!("librungmq-", env!("CARGO_CRATE_NAME"), ".a"));
            fs::copy(root().join("build/lib/librungmq.a"), &copy).unwrap();
            copy
        });
        static SANITIZED: LazyLock<PathBuf> = LazyLock::new(|| {
            run(command("cargo")
                .args(["rustc", "--locked", "--lib", "--crate-type", "staticlib"])
                .args(["--no-default-features", "--features", "ffi,tls"])
                .args(["--config", "profile.dev.opt-level=0", "--"])
                .args(SANITIZE_RUST)
                .env("CARGO_TARGET_DIR", cache("sanitized"))
                .env("RUSTC_BOOTSTRAP", "1"));
            cache("sanitized/debug/librungmq.a")
        });
        match self {
            Self::Plain => &PLAIN,
            Self::Sanitized => &SANITIZED,
        }
    }

    fn compiler(self, standard: &str) -> Command {
        let mut compiler = compiler(standard);
        if let Self::Sanitized = self {
            compiler.args(SANITIZE_C);
        }
        compiler
    }

    /// `ffi-tests/c/NAME.c`, compiled once however many programs hold it.
    fn object(self, name: &str) -> PathBuf {
        static COMPILED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
        let object = cache(&format!("{}-{name}-{self:?}.o", env!("CARGO_CRATE_NAME")));
        let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        if !compiled.contains(&object) {
            let source = root().join(format!("ffi-tests/c/{name}.c"));
            run(self.compiler("c99").arg("-c").arg(source).arg("-o").arg(&object));
            compiled.insert(object.clone());
        }
        object
    }
}

/// An executable, until this is dropped.
pub struct Program(TempDir);

impl Program {
    /// Sources are named from the project's root.
    pub fn new(build: Build, standard: &str, sources: &[impl AsRef<Path>]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut compiler = build.compiler(standard);
        compiler.args(sources.iter().map(|source| root().join(source))).arg(build.archive());
        run(compiler.arg("-o").arg(folder.path().join("program")));
        Self(folder)
    }

    /// `ffi-tests/c/NAME.c` on the rig, in both builds.
    pub fn tests(name: &str) -> [Self; 2] {
        let objects = |build: Build| [name, "rig", "peer"].map(|name| build.object(name));
        Build::BOTH.map(|build| Self::new(build, "c99", &objects(build)))
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("program")
    }

    /// Runs it for two minutes at most.
    pub fn command(&self) -> Command {
        let mut command = Command::new("timeout");
        command.arg("120").arg(self.path()).current_dir(self.0.path());
        command
    }
}
