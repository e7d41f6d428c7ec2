//! The linker's proof that the core has no panic path and no allocator.
//!
//! There is no C library to link. Firmware's panic handler calls a function that does not exist, and
//! that of the host's library calls `abort`. So an image links only if it needs neither.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;

use crate::header;
use crate::program::{Build, attempt, cache, command, compiler, root, run};

/// All that the core may ask of its surroundings.
const GIVEN: [&str; 6] = ["memcpy", "memmove", "memset", "memcmp", "bcmp", "strlen"];
/// Arm's names for the same. Each has a form for data that is aligned to 4 bytes, and to 8.
const GIVEN_ON_ARM: [&str; 4] =
    ["__aeabi_memcpy", "__aeabi_memmove", "__aeabi_memset", "__aeabi_memclr"];

#[derive(Clone, Copy, Debug)]
enum Machine {
    Host,
    CortexM4,
}

#[derive(Clone, Copy, Debug)]
enum Interface {
    C,
    /// Only the C functions whose names start so.
    Part(&'static str),
    /// As `ffi-tests/firmware` uses it.
    Rust,
}

impl Interface {
    fn cargo_options(self) -> [&'static str; 4] {
        match self {
            Self::C | Self::Part(_) => {
                ["--locked", "--no-default-features", "--features", "ffi,panic-handler"]
            }
            Self::Rust => ["--locked", "--package=firmware", "--features", "panic-handler"],
        }
    }

    fn functions(self) -> Vec<&'static str> {
        let needs_std = |name: &str| {
            ["rungmq_tcp", "rungmq_tls", "rungmq_spool_file"].iter().any(|it| name.starts_with(it))
        };
        match self {
            Self::C => header::functions().into_iter().filter(|name| !needs_std(name)).collect(),
            Self::Part(start) => {
                header::functions().into_iter().filter(|name| name.starts_with(start)).collect()
            }
            Self::Rust => vec!["firmware_main"],
        }
    }

    /// A C program that refers to every function.
    fn program(self) -> String {
        let functions = self.functions();
        let list: String = functions.iter().map(|name| format!("(function){name},\n")).collect();
        format!(
            "#include \"rungmq.h\"\n\
             void firmware_main(void);\n\
             typedef void (*function)(void);\n\
             const volatile function all[] = {{\n{list}}};\n\
             function start(int index) {{ return all[index]; }}\n"
        )
    }
}

/// A source tree, and where its builds go.
struct Tree {
    sources: PathBuf,
    builds: PathBuf,
}

impl Tree {
    /// In Cargo's own folder, so that the Cortex-M4's archive is the very one that boards get.
    fn ours() -> Self {
        let builds = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        Self { sources: root().into(), builds: builds.into() }
    }

    /// A copy in `folder`, with `statements` at the start of the decoder of a 3.1.1 PUBLISH.
    fn planted(folder: &Path, statements: &str) -> Self {
        let is_source =
            |path: &PathBuf| ![".git", "build", "target"].iter().any(|name| path.ends_with(name));
        let entries = fs::read_dir(root()).unwrap().map(|entry| entry.unwrap().path());
        run(Command::new("cp").arg("-R").args(entries.filter(is_source)).arg(folder));

        let file = folder.join("src/protocol/v311.rs");
        let mut text = fs::read_to_string(&file).unwrap();
        let function = text.find("fn decode_publish(").unwrap();
        text.insert_str(function + text[function..].find('{').unwrap() + 1, statements);
        fs::write(file, text).unwrap();
        Self { sources: folder.into(), builds: cache("proof-planted") }
    }

    fn archive(&self, machine: Machine, interface: Interface) -> PathBuf {
        let build = |mut command: Command| {
            command.args(interface.cargo_options()).current_dir(&self.sources);
            run(command.env("CARGO_TARGET_DIR", &self.builds))
        };
        match (machine, interface) {
            (Machine::CortexM4, _) => {
                let mut script = command(root().join("scripts/firmware-archive"));
                script.arg("thumbv7em-none-eabi");
                build(script).trim_end().into()
            }
            (Machine::Host, Interface::Rust) => {
                let mut cargo = command("cargo");
                cargo.args(["rustc", "--release", "--lib", "--crate-type", "staticlib"]);
                build(cargo);
                self.builds.join("release/libfirmware.a")
            }
            (Machine::Host, _) => Build::Plain.archive().into(),
        }
    }

    /// The symbols of the image, or the linker's complaint.
    fn link(&self, machine: Machine, interface: Interface) -> Result<String, String> {
        // Builds in one folder would wait for each other anyway.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);

        let folder = TempDir::new().unwrap();
        let (source, image) = (folder.path().join("all.c"), folder.path().join("image"));
        fs::write(&source, interface.program()).unwrap();
        attempt(
            machine
                .compiler()
                .args(["-nostdlib", "-static", "-Wl,--gc-sections,--entry=start"])
                .args(GIVEN.map(|name| format!("-Wl,--defsym={name}=start")))
                .args([source, self.archive(machine, interface)])
                // The compiler's own arithmetic, for wide integers and deadbands of floats.
                .arg("-lgcc")
                .arg("-o")
                .arg(&image),
        )?;
        Ok(run(Command::new("readelf").arg("-Ws").arg(image)))
    }
}

impl Machine {
    fn compiler(self) -> Command {
        match self {
            Self::Host => compiler("c99"),
            Self::CortexM4 => {
                let mut gcc = command("arm-none-eabi-gcc");
                gcc.args(["-mcpu=cortex-m4", "-mthumb", "-std=c99", "-Iinclude"]);
                gcc.args(["-Wall", "-Wextra", "-Wpedantic", "-Werror"]);
                for name in GIVEN_ON_ARM {
                    gcc.args(["", "4", "8"].map(|form| format!("-Wl,--defsym={name}{form}=start")));
                }
                gcc
            }
        }
    }
}

fn prove(machine: Machine, interface: Interface) {
    let symbols =
        Tree::ours().link(machine, interface).unwrap_or_else(|failure| panic!("{failure}"));
    for function in interface.functions() {
        assert!(symbols.contains(&format!(" {function}\n")), "{function} was left out");
    }
    for allocator in ["malloc", "__rust_alloc"] {
        assert!(!symbols.contains(allocator), "the image holds {allocator}");
    }
}

#[track_caller]
fn assert_lacks(linked: Result<String, String>, symbols: [&str; 2]) {
    let Err(complaint) = linked else { panic!("the image links without {symbols:?}") };
    for symbol in symbols {
        assert!(complaint.contains(&format!("undefined reference to `{symbol}'")), "{complaint}");
    }
}

#[test]
fn the_c_interface_cannot_panic_or_allocate_on_the_host() {
    prove(Machine::Host, Interface::C);
}

#[test]
fn the_c_interface_cannot_panic_or_allocate_on_a_cortex_m4() {
    prove(Machine::CortexM4, Interface::C);
}

#[test]
fn the_rust_interface_cannot_panic_or_allocate_on_the_host() {
    prove(Machine::Host, Interface::Rust);
}

#[test]
fn the_rust_interface_cannot_panic_or_allocate_on_a_cortex_m4() {
    prove(Machine::CortexM4, Interface::Rust);
}

#[test]
fn firmware_links_only_the_parts_that_it_uses() {
    for (start, expected) in [
        ("rungmq_client_", &[][..]),
        ("rungmq_device_", &["switchboard"]),
        ("rungmq_bindings_", &["bindings", "Float"]),
        ("rungmq_poller_", &["poller", "Float"]),
        ("rungmq_forwarder_", &["spool"]),
        ("rungmq_broker_", &["6broker"]),
        ("rungmq_bridge_", &["6bridge", "deferring"]),
        ("rungmq_spb_node_", &["sparkplug"]),
    ] {
        let symbols = Tree::ours().link(Machine::CortexM4, Interface::Part(start)).unwrap();
        let mut found =
            vec!["switchboard", "bindings", "poller", "3plc", "Float", "flt2dec", "dec2flt"];
        found.extend(["6broker", "6bridge", "deferring", "websocket", "sparkplug", "spool"]);
        found.retain(|name| symbols.contains(name));
        assert_eq!(found, expected, "{start}");
    }
}

#[test]
fn a_planted_panic_and_a_planted_allocation_each_fail_the_proof() {
    let folder = TempDir::new().unwrap();
    let statements = r#"
        #[allow(unsafe_code)]
        unsafe extern "C" {
            safe fn malloc(size: usize) -> *mut u8;
        }
        core::hint::black_box((body[9], malloc(body.len())));
    "#;
    let tree = Tree::planted(folder.path(), statements);
    for interface in [Interface::C, Interface::Rust] {
        assert_lacks(
            tree.link(Machine::CortexM4, interface),
            ["rungmq_has_a_panic_path", "malloc"],
        );
    }
}

#[test]
fn tcp_which_may_panic_and_allocate_fails_the_proof_on_the_host() {
    let linked = Tree::ours().link(Machine::Host, Interface::Part("rungmq_tcp_"));
    assert_lacks(linked, ["abort", "malloc"]);
}
