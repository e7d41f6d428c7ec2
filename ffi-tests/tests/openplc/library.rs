//! Builds the library that the glue calls.

use std::env::{self, consts::ARCH};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::program::{cache, command, root, run};

/// A package that is already built, to be tested in place of the sources.
pub fn package() -> Option<PathBuf> {
    env::var_os("OPENPLC_PACKAGE").map(PathBuf::from)
}

/// The folder of `librungmq_openplc.so` and `zz_rungmq.o`, as users get them.
pub fn released() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(package) = package() {
            return package.join("lib").join(ARCH);
        }
        let folder = cache("openplc-library");
        run(command(root().join("scripts/openplc-library")).arg(ARCH).arg(&folder));
        folder
    });
    &FOLDER
}

/// The shared library under ThreadSanitizer. Rust's own libraries are built anew with it, since it
/// would not see their locks otherwise.
pub fn thread_sanitized() -> &'static Path {
    static FILE: LazyLock<PathBuf> = LazyLock::new(|| {
        // That of the other sanitizer, with which it shares the macro crates.
        let folder = cache("sanitized");
        run(command("cargo")
            .args(["rustc", "--locked", "--lib", "--crate-type", "cdylib"])
            .args(["--no-default-features", "--features", "ffi,openplc"])
            .args(["-Zbuild-std=std,panic_abort", "--config", "profile.dev.panic='abort'"])
            .args(["--config", "profile.dev.opt-level=0"])
            .args(["--target", env!("TARGET"), "--target-dir"])
            .arg(&folder)
            .env("__CARGO_TESTS_ONLY_SRC_ROOT", rust_source())
            .env("RUSTFLAGS", "-Zsanitizer=thread")
            .env("RUSTC_BOOTSTRAP", "1"));
        let file = folder.join(env!("TARGET")).join("debug/librungmq.so");
        assert!(run(command("nm").arg("-Du").arg(&file)).contains("__tsan_write8"));
        file
    });
    &FILE
}

/// Rust's own, since GCC's lacks functions that Rust's code calls.
pub fn thread_sanitizer_runtime() -> PathBuf {
    let folder = run(command("rustc").args(["--print", "target-libdir"]));
    let files = Path::new(folder.trim_end()).read_dir().unwrap();
    (files.map(|file| file.unwrap().path()))
        .find(|path| path.to_string_lossy().ends_with("_rt.tsan.a"))
        .expect("Rust comes with ThreadSanitizer")
}

/// That of rustup, or else the copy that `scripts/install` makes.
fn rust_source() -> PathBuf {
    let sysroot = PathBuf::from(run(command("rustc").args(["--print", "sysroot"])).trim_end());
    let version = run(command("rustc").arg("--version"));
    let copy = root().join(format!("build/rust-src-{}", version.split(' ').nth(1).unwrap()));
    let folders = [sysroot, copy].map(|folder| folder.join("lib/rustlib/src/rust/library"));
    folders.into_iter().find(|folder| folder.is_dir()).expect("run scripts/install")
}
