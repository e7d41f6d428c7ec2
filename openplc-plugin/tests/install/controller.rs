//! A stand-in for a controller's file system, with a stand-in for the package on it.

use std::collections::BTreeMap;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

pub const LIBRARY: &str = "usr/local/lib/librungmq_openplc.so";
pub const BLOCKS: &str = "webserver/lib/ieclib.txt";
pub const GLUE: &str = "webserver/core/lib/iec_std_FB.h";
pub const OBJECT: &str = "webserver/core/zz_rungmq.o";

/// The word size, the machine and the flags of an ELF file.
pub type Programs = (u8, u8, u32);
pub const X86_64: Programs = (2, 62, 0);
pub const AARCH64: Programs = (2, 183, 0);
pub const ARM_HARD_FLOAT: Programs = (1, 40, 0x0500_0400);
pub const ARM_SOFT_FLOAT: Programs = (1, 40, 0x0500_0200);
pub const I386: Programs = (1, 3, 0);

/// Every path has a blank in it.
pub struct Controller(TempDir);

impl Controller {
    pub fn new() -> Self {
        let controller = Self(TempDir::with_prefix("a controller ").unwrap());
        controller.set_mode("", 0o755);
        controller.write("the package/install.sh", include_str!("../../install.sh"));
        controller.release("first");
        controller.set_system(X86_64, "x86_64");
        controller.set_command("getconf", "echo glibc 2.36");
        controller
    }

    /// Each file of the package then holds its own name, and this word.
    pub fn release(&self, word: &str) {
        let libraries = ["x86_64", "aarch64", "armv7"].into_iter().flat_map(|cpu| {
            ["librungmq_openplc.so", "zz_rungmq.o"].map(|name| format!("lib/{cpu}/{name}"))
        });
        let generated = openplc_plugin::files().into_iter().map(|(name, _)| name);
        for name in libraries.chain(generated.filter(|name| name.starts_with("v3/"))) {
            self.write(&format!("the package/{name}"), format!("{word} {name}"));
        }
    }

    pub fn set_system(&self, (class, machine, flags): Programs, kernel: &str) {
        let mut header = [0; 64];
        header[..6].copy_from_slice(&[0x7F, b'E', b'L', b'F', class, 1]);
        header[18] = machine;
        header[36..40].copy_from_slice(&flags.to_le_bytes());
        self.write("bin/sh", header);
        self.set_command("uname", &format!("[ $1 = -m ] && echo {kernel} || echo Linux"));
    }

    pub fn set_command(&self, name: &str, script: &str) {
        // By another process, or a fork in a test beside this one could hold the file open.
        self.write("script", format!("#!/bin/sh\n{script}\n"));
        let mut install = Command::new("install");
        install.args(["-D", "script", &format!("commands/{name}")]).current_dir(self.path(""));
        assert!(install.status().unwrap().success());
    }

    pub fn add_v3(&self, folder: &str, text: &str) {
        for file in [BLOCKS, GLUE] {
            self.write(&format!("{folder}/{file}"), text);
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().mode() & 0o777
    }

    pub fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), PermissionsExt::from_mode(mode)).unwrap();
    }

    /// The mode and the bytes of every file.
    pub fn files(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        fn walk(path: &Path) -> Vec<(PathBuf, (u32, Vec<u8>))> {
            match path.read_dir() {
                Ok(entries) => entries.flat_map(|entry| walk(&entry.unwrap().path())).collect(),
                Err(_) => {
                    vec![(path.into(), (path.metadata().unwrap().mode(), fs::read(path).unwrap()))]
                }
            }
        }
        walk(self.0.path()).into_iter().collect()
    }

    /// Folders among the arguments are named from the root.
    pub fn installer(&self, arguments: &[&str]) -> Command {
        let path = format!("{}:{}", self.path("commands").display(), env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.arg("the package/install.sh").args(arguments).current_dir(self.path(""));
        shell.env("DESTDIR", self.0.path()).env("PATH", path).env_remove("PREFIX").env_remove("CC");
        shell
    }

    /// Gives what it said.
    #[track_caller]
    pub fn install(&self, arguments: &[&str]) -> String {
        let output = self.installer(arguments).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// It must fail, say so, and change nothing.
    #[track_caller]
    pub fn assert_refuses(&self, mut installer: Command, advice: &str) {
        let before = self.files();
        let output = installer.output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && said.contains(advice), "{output:?}");
        assert_eq!(self.files(), before);
    }
}
