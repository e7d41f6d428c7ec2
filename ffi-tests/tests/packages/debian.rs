//! The Debian package, installed by dpkg into a root of its own.

use std::path::PathBuf;
use std::{env, fs};

use crate::outside::{Outside, version};
use crate::program::{command, root, run};
use crate::support::port::ReservedPort;

fn package() -> PathBuf {
    let cpu = run(command("dpkg").arg("--print-architecture"));
    let name = format!("rungmq_{}-1_{}.deb", version().replace('-', "~"), cpu.trim_end());
    root().join("build/dist").join(name)
}

/// The package's scripts heed dpkg's root, except where they would start the service.
fn dpkg(outside: &Outside, action: &str, operand: impl Into<PathBuf>) {
    let path =
        format!("{}:{}:/usr/sbin:/sbin", outside.path("idle").display(), env::var("PATH").unwrap());
    run(outside
        .command("fakeroot")
        .args(["dpkg", "--force-script-chrootless", "--force-depends", "--log=dpkg.log"])
        .arg(format!("--root={}", outside.path("root").display()))
        .arg(action)
        .arg(operand.into())
        .env("PATH", path));
}

fn installed() -> Outside {
    let outside = Outside::new();
    for name in ["systemctl", "deb-systemd-invoke"] {
        run(outside.command("install").args(["-D", "/bin/true", &format!("idle/{name}")]));
    }
    outside.write("root/var/lib/dpkg/status", "");
    dpkg(&outside, "--install", package());
    outside
}

#[test]
#[ignore = "make package-check"]
fn lintian_finds_no_fault() {
    // That is a rule of Debian's own archive.
    let irrelevant = "initial-upload-closes-no-bugs";
    let options = ["--fail-on=error,warning", "--suppress-tags", irrelevant];
    run(command("lintian").args(options).arg(package()));
}

#[test]
#[ignore = "make package-check"]
fn the_unit_serves_as_installed_and_with_the_accounts_that_its_file_suggests() {
    let (outside, port) = (installed(), ReservedPort::new());
    let read = |name: &str| fs::read_to_string(outside.path("root").join(name)).unwrap();
    assert!(read("etc/passwd").starts_with("rungmq:"));
    assert!(read("usr/share/doc/rungmq/copyright").contains("\nrustls "));
    assert!(
        outside.path("root/etc/systemd/system/multi-user.target.wants/rungmq.service").is_symlink()
    );

    // The same command line and file, but in this root and on a free port.
    let in_root = |text: &str| {
        let own = outside.path("root").display().to_string();
        let folders = ["/usr/bin", "/etc/rungmq", "/var/lib/rungmq"];
        let text = text.replace("127.0.0.1:1883", &port.address().to_string());
        folders.iter().fold(text, |text, it| text.replace(it, &format!("{own}{it}")))
    };
    let mut files = outside.files_in("root").into_iter();
    let unit = in_root(&read(&files.find(|it| it.ends_with("system/rungmq.service")).unwrap()));
    outside.write("rungmq.service", &unit);
    let verdict = outside
        .command("systemd-analyze")
        .args(["verify", "--man=no", "./rungmq.service"])
        .output();
    let verdict = verdict.unwrap();
    assert!(verdict.status.success() && verdict.stderr.is_empty(), "{verdict:?}");

    let start = unit.lines().find_map(|line| line.strip_prefix("ExecStart=")).unwrap();
    let start = Vec::from_iter(start.split(' '));
    let (rungmq, settings) = (start[0].as_ref(), in_root(&read("etc/rungmq/broker.toml")));
    outside.write("root/etc/rungmq/broker.toml", &settings);
    outside.assert_serves(rungmq, &start[1..], &port, &[]);

    let passwd = settings.lines().find_map(|line| line.strip_prefix("#     rungmq ")).unwrap();
    let typing = format!("echo secret | {} {passwd}", start[0]);
    run(outside.command("sh").args(["-c", &typing]));
    let settings = settings.replace("\n#[", "\n[").replace("\n#password", "\npassword");
    outside.write("root/etc/rungmq/broker.toml", &settings);
    outside.assert_serves(rungmq, &start[1..], &port, &["-u", "NAME", "-P", "secret"]);
}

#[test]
#[ignore = "make package-check"]
fn each_shell_and_man_read_their_files() {
    let outside = installed();
    let said = |program: &str, script: &str| {
        let mut shell = outside.command(program);
        shell.args(["-c", script]).current_dir(outside.path("root/usr/share"));
        run(shell.env("HOME", outside.path("")))
    };
    let bash =
        ". bash-completion/completions/rungmq; COMP_WORDS=(rungmq broker --data) COMP_CWORD=2
                _rungmq rungmq --data broker; echo $COMPREPLY";
    assert_eq!(said("bash", bash), "--data-dir\n");
    let fish = "source fish/vendor_completions.d/rungmq.fish; complete -C 'rungmq broker --data'";
    assert!(said("fish", fish).starts_with("--data-dir\t"));
    let zsh = "zsh -n zsh/vendor-completions/_rungmq && fpath+=zsh/vendor-completions &&
               autoload compinit && compinit -uD && echo $_comps[rungmq]";
    assert_eq!(said("zsh", zsh), "_rungmq\n");
    assert!(said("sh", "man -M man rungmq-broker").contains("--data-dir"));
}

#[test]
#[ignore = "make package-check"]
fn an_upgrade_keeps_the_settings_and_a_purge_keeps_only_the_data() {
    let outside = installed();
    outside.write("root/etc/rungmq/broker.toml", "# ours");
    outside.write("root/var/lib/rungmq/manifest", "");
    dpkg(&outside, "--install", package());
    assert_eq!(fs::read(outside.path("root/etc/rungmq/broker.toml")).unwrap(), b"# ours");

    dpkg(&outside, "--purge", "rungmq");
    let mut left = outside.files_in("root");
    left.retain(|file| file.contains("rungmq"));
    assert_eq!(left, ["var/lib/rungmq/manifest"]);
}
