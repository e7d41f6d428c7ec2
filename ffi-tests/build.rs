//! Generates the C header. A test compares it with the committed one, which `make header` renews.

use std::path::{Path, PathBuf};

/// The C boundary in the header's order, then the files of the core whose types C shares.
const SOURCES: &[&str] = &[
    "ffi/arguments.rs",
    "ffi/size.rs",
    "ffi/config.rs",
    "ffi/client.rs",
    "ffi/event.rs",
    "ffi/connection.rs",
    "ffi/publish.rs",
    "ffi/subscribe.rs",
    "ffi/topic.rs",
    "ffi/properties.rs",
    "ffi/transport.rs",
    "ffi/tcp.rs",
    "ffi/tls.rs",
    "ffi/wire.rs",
    "ffi/text.rs",
    "ffi/app/size.rs",
    "ffi/app/notice.rs",
    "ffi/app/device.rs",
    "ffi/app/value.rs",
    "ffi/app/bindings.rs",
    "ffi/app/poller.rs",
    "ffi/bridge/size.rs",
    "ffi/bridge/config.rs",
    "ffi/bridge/event.rs",
    "ffi/bridge/calls.rs",
    "ffi/plc/size.rs",
    "ffi/plc/pins.rs",
    "ffi/plc/firmware.rs",
    "link/transport.rs",
    "protocol/packet.rs",
    "protocol/properties/table.rs",
    "engine/capabilities.rs",
    "engine/operation.rs",
    "role/client/config.rs",
    "role/client/error.rs",
    "role/client/limits.rs",
    "role/client/status.rs",
    "role/client/subscriptions/view.rs",
    "role/bridge/config.rs",
    "role/bridge/limits.rs",
    "role/bridge/report.rs",
    "app/bindings.rs",
    "app/device/switchboard.rs",
    "app/poller.rs",
    "app/value/format.rs",
    "app/value/mod.rs",
    "plc/limits.rs",
];

fn main() {
    println!("cargo::rerun-if-changed=cbindgen.toml");
    let config = cbindgen::Config::from_file("cbindgen.toml").expect("cbindgen.toml is valid");
    let mut builder = cbindgen::Builder::new().with_config(config);
    for source in SOURCES {
        let path = Path::new("../src").join(source);
        println!("cargo::rerun-if-changed={}", path.display());
        builder = builder.with_src(path);
    }
    let header =
        PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("rungmq.h");
    let mut bindings = builder.generate().expect("cbindgen reads the sources");
    // The core's own constants are no part of the C interface.
    bindings.constants.retain(|constant| constant.export_name.starts_with("RUNGMQ_"));
    bindings.write_to_file(&header);
    println!("cargo::rustc-env=GENERATED_HEADER={}", header.display());
    println!("cargo::rustc-env=TARGET={}", std::env::var("TARGET").expect("cargo sets TARGET"));
}
