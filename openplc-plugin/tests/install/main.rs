//! `install.sh`, on a stand-in for a controller.

mod controller;

use std::fs::{self, File};
use std::io::read_to_string;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use controller::*;

const V3: &str = "home/pi/OpenPLC_v3";

fn in_v3(file: &str) -> String {
    format!("{V3}/{file}")
}

#[test]
fn v4_gets_its_library_and_a_private_folder_for_profiles() {
    let controller = Controller::new();
    assert!(controller.install(&[]).contains("Found no OpenPLC v3"));
    assert_eq!(controller.read(LIBRARY), "first lib/x86_64/librungmq_openplc.so");
    assert_eq!((controller.mode(LIBRARY), controller.mode("etc/rungmq/profiles")), (0o644, 0o700));
    assert!(include_str!("../../shim/reach.h").contains(&format!("\"/{LIBRARY}\"")));
}

#[test]
fn another_prefix_comes_with_the_way_to_use_it() {
    let controller = Controller::new();
    let output = controller.installer(&[]).env("PREFIX", "/opt/my plc").output().unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    assert!(said.contains("RUNGMQ_LIBRARY=/opt/my plc/lib/librungmq_openplc.so"), "{said}");
    assert!(controller.path("opt/my plc/lib/librungmq_openplc.so").exists());
}

#[test]
fn the_library_is_that_of_the_programs_and_not_of_the_kernel() {
    for (programs, kernel, cpu) in [
        (AARCH64, "aarch64", "aarch64"),
        (ARM_HARD_FLOAT, "aarch64", "armv7"),
        (ARM_HARD_FLOAT, "armv7l", "armv7"),
    ] {
        let controller = Controller::new();
        controller.set_system(programs, kernel);
        controller.add_v3(V3, "");
        controller.install(&[]);
        assert_eq!(controller.read(LIBRARY), format!("first lib/{cpu}/librungmq_openplc.so"));
        assert_eq!(controller.read(&in_v3(OBJECT)), format!("first lib/{cpu}/zz_rungmq.o"));
    }
}

#[test]
fn a_system_without_a_library_is_told_so() {
    let controller = Controller::new();
    for (programs, kernel, advice) in [
        (ARM_HARD_FLOAT, "armv6l", "need ARMv7 or later"),
        (ARM_SOFT_FLOAT, "armv7l", "armv7 with hard float"),
        (I386, "x86_64", "(32-bit, on x86_64)"),
    ] {
        controller.set_system(programs, kernel);
        controller.assert_refuses(controller.installer(&[]), advice);
    }
    controller.set_system(X86_64, "x86_64");
    controller.set_command("getconf", "exit 1");
    controller.assert_refuses(controller.installer(&[]), "needs the GNU C library");
    controller.set_command("uname", "echo CYGWIN_NT-10.0");
    controller.assert_refuses(controller.installer(&[]), "need Linux");
}

#[test]
fn for_an_older_glibc_the_library_is_linked_on_the_controller() {
    let controller = Controller::new();
    controller.set_command("getconf", "echo glibc 2.31");
    controller.assert_refuses(controller.installer(&[]), "cannot link the library");

    controller.write("object.c", "void rungmq_openplc_call(void) {}");
    let mut gcc = Command::new("gcc");
    gcc.args(["-c", "object.c", "-o", "the package/lib/x86_64/zz_rungmq.o"]);
    assert!(gcc.current_dir(controller.path("")).status().unwrap().success());
    controller.install(&[]);
    let headers = Command::new("readelf").arg("-Wds").arg(controller.path(LIBRARY)).output();
    let headers = String::from_utf8(headers.unwrap().stdout).unwrap();
    assert!(headers.contains("NOW NODELETE") && headers.contains("rungmq_openplc_call"));
}

#[test]
fn v3_gets_one_line_in_each_file_and_has_it_back_byte_for_byte() {
    for (text, gap, end) in [
        ("one\ntwo\n", "", "\n"),
        ("one\n\n\n", "", "\n"),
        ("one\ntwo", "\n", "\n"),
        ("one\r\ntwo\r\n", "", "\r\n"),
        ("one\r\ntwo", "\r\n", "\r\n"),
        ("", "", "\n"),
    ] {
        let controller = Controller::new();
        controller.add_v3(V3, text);
        controller.set_mode(&in_v3(GLUE), 0o664);
        let before = controller.files();
        controller.install(&[]);
        for (file, include) in
            [(BLOCKS, "{#include \"rungmq_blocks.txt\" }"), (GLUE, "#include \"rungmq_glue.h\"")]
        {
            let changed = controller.read(&in_v3(file));
            let line = changed.strip_prefix(&format!("{text}{gap}{include}")).expect(&changed);
            assert!(!line.strip_suffix(end).unwrap().contains(['\r', '\n']), "{changed:?}");
        }

        let once = controller.files();
        controller.install(&[]);
        assert_eq!(controller.files(), once);
        for _ in 0..2 {
            controller.install(&["--uninstall"]);
            assert_eq!(controller.files(), before, "{text:?}");
        }
    }
}

#[test]
fn a_removal_keeps_the_profiles_and_what_others_have_added_since() {
    let controller = Controller::new();
    controller.add_v3(V3, "stock");
    controller.install(&[]);
    controller.write(&in_v3(GLUE), controller.read(&in_v3(GLUE)) + "theirs\n");
    controller.write("etc/rungmq/profiles/plant.toml", "secret");
    controller.install(&["--uninstall"]);
    assert_eq!(controller.read(&in_v3(GLUE)), "stock\ntheirs\n");
    assert_eq!(controller.read("etc/rungmq/profiles/plant.toml"), "secret");
}

#[test]
fn an_upgrade_finds_v3_again_and_leaves_a_running_runtime_its_library() {
    let controller = Controller::new();
    controller.add_v3("srv/line 4", "stock\n");
    controller.install(&["srv/line 4/webserver"]);
    controller.set_mode("etc/rungmq/profiles", 0o750);
    let mapped = File::open(controller.path(LIBRARY)).unwrap();

    controller.release("second");
    controller.install(&[]);
    assert!(read_to_string(mapped).unwrap().starts_with("first"));
    assert!(controller.read(LIBRARY).starts_with("second"));
    for file in ["core/zz_rungmq.o", "core/lib/rungmq_glue.h", "lib/rungmq_blocks.txt"] {
        assert!(controller.read(&format!("srv/line 4/webserver/{file}")).starts_with("second"));
    }
    assert_eq!(controller.mode("etc/rungmq/profiles"), 0o750);
}

#[test]
fn v3_is_found_by_its_service_unless_it_is_to_be_left_alone() {
    let controller = Controller::new();
    controller.add_v3("srv/my plc", "stock\n");
    controller.write("lib/systemd/system/openplc.service", "WorkingDirectory=/srv/my plc\n");
    let object = controller.path("srv/my plc").join(OBJECT);
    controller.install(&["--no-v3"]);
    assert!(!object.exists());
    controller.install(&[]);
    assert!(object.exists());
}

#[test]
fn a_wrong_folder_a_wrong_option_or_half_a_package_changes_nothing() {
    let controller = Controller::new();
    for folder in ["bin", "no such folder"] {
        controller.assert_refuses(controller.installer(&[folder]), "is not an OpenPLC v3 folder");
    }
    controller.assert_refuses(controller.installer(&["--remove"]), "usage:");
    fs::remove_file(controller.path("the package/v3/rungmq_glue.h")).unwrap();
    controller.assert_refuses(controller.installer(&[]), "rungmq_glue.h is missing");
}

#[test]
fn one_missing_right_stops_it_before_any_change() {
    let controller = Controller::new();
    controller.add_v3(V3, "stock\n");
    let mut chmod = Command::new("chmod");
    assert!(chmod.args(["-R", "a+rwX"]).arg(controller.path("")).status().unwrap().success());
    controller.set_mode(&in_v3(BLOCKS), 0o444);
    let mut installer = controller.installer(&[]);
    // Root has every right.
    if controller.path("").metadata().unwrap().uid() == 0 {
        installer.uid(65534);
    }
    controller.assert_refuses(installer, "ieclib.txt; run this with sudo");
}
