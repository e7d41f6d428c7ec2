//! The library's C++ on the host, under the sanitizers. Each program names its own behaviours.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::library::{Core, files_in, fresh, library, sources};
use crate::program::{Build, run};
use crate::support::mosquitto::Mosquitto;

const SANITIZE: [&str; 3] = ["-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

/// The library's own sources and the rig's, as one object.
fn rig() -> &'static PathBuf {
    static OBJECT: LazyLock<PathBuf> = LazyLock::new(|| {
        let object = fresh("rig").join("rig.o");
        let own = files_in(library().join("src/rungmq"));
        run(Core::Any
            .compiler()
            .args(SANITIZE)
            .args(own.filter(|file| file.extension().is_some_and(|it| it == "cpp")))
            .args(["broker.cpp", "clock.cpp", "-r", "-nostdlib", "-o"])
            .arg(&object));
        object
    });
    &OBJECT
}

/// Builds `NAME.cpp` with any other sources, and gives a way to run it for two minutes at most.
pub fn program(core: Core, name: &str, others: &[&str]) -> impl Fn(&str) {
    let executable = fresh(name).join(name);
    run(core
        .compiler()
        .args(SANITIZE)
        .arg(sources().join(name).with_extension("cpp"))
        .args(others)
        .args([rig(), Build::Plain.archive()])
        .arg("-o")
        .arg(&executable));
    move |argument| drop(run(Command::new("timeout").arg("120").arg(&executable).arg(argument)))
}

#[test]
fn the_field_cases_end_well() {
    program(Core::Any, "field_cases", &[])("");
}

#[test]
fn the_device_does_what_its_header_says() {
    program(Core::Any, "device", &[])("");
}

#[test]
fn typed_values_and_uploads_go_in_and_out() {
    program(Core::Any, "values", &[])("");
}

#[test]
fn a_spool_keeps_messages_through_an_outage_and_a_reset() {
    program(Core::Esp32, "spool", &[])("");
}

#[test]
fn the_bridge_does_what_its_header_says() {
    program(Core::Any, "bridge", &[])("");
}

#[test]
fn a_broker_serves_devices_on_a_stock_server() {
    program(Core::Any, "own_broker", &[])("");
}

#[test]
fn a_sparkplug_node_and_host_do_what_their_headers_say() {
    program(Core::Any, "sparkplug", &[])("");
}

#[test]
fn a_stock_client_is_rationed_and_measured() {
    program(Core::Any, "stock_client", &[])("");
}

#[test]
fn the_w5x00_transport_works_on_a_model_of_each_chip() {
    let model = ["wiznet/bus.cpp", "wiznet/lan.cpp", "wiznet/sockets.cpp"];
    ["5100", "5200", "5500"].into_iter().for_each(program(Core::Any, "w5x00", &model));
}

#[test]
fn the_lwip_transport_and_listener_work_on_the_hosts_sockets() {
    let (tests, broker) = (program(Core::Esp32, "lwip", &[]), Mosquitto::start());
    tests(&broker.port().to_string());
}

#[test]
fn the_mbed_transport_and_listener_work_on_the_hosts_threads_and_sockets() {
    let (tests, broker) = (program(Core::Mbed, "mbed", &[]), Mosquitto::start());
    tests(&broker.port().to_string());
}
