//! Generates the C header. A test compares it with the committed one, which `make header` renews.

use std::path::{Path, PathBuf};
use std::{env, fs};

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
    "ffi/websocket.rs",
    "ffi/wire.rs",
    "ffi/text.rs",
    "ffi/app/size.rs",
    "ffi/app/notice.rs",
    "ffi/app/device.rs",
    "ffi/app/value.rs",
    "ffi/app/json.rs",
    "ffi/app/bindings.rs",
    "ffi/app/poller.rs",
    "ffi/sparkplug/size.rs",
    "ffi/sparkplug/value.rs",
    "ffi/sparkplug/node.rs",
    "ffi/sparkplug/metrics.rs",
    "ffi/sparkplug/history.rs",
    "ffi/sparkplug/metric.rs",
    "ffi/sparkplug/reader.rs",
    "ffi/sparkplug/writer.rs",
    "ffi/sparkplug/item.rs",
    "ffi/sparkplug/host.rs",
    "ffi/sparkplug/text.rs",
    "ffi/spool/size.rs",
    "ffi/spool/medium.rs",
    "ffi/spool/queue.rs",
    "ffi/spool/file.rs",
    "ffi/spool/forwarder.rs",
    "ffi/bridge/size.rs",
    "ffi/bridge/config.rs",
    "ffi/bridge/event.rs",
    "ffi/bridge/calls.rs",
    "ffi/broker/size.rs",
    "ffi/broker/config.rs",
    "ffi/broker/handle.rs",
    "ffi/broker/host.rs",
    "ffi/broker/hooks.rs",
    "ffi/broker/notice.rs",
    "ffi/broker/outcome.rs",
    "ffi/broker/listener.rs",
    "ffi/broker/tcp.rs",
    "ffi/plc/size.rs",
    "ffi/plc/pins.rs",
    "ffi/plc/firmware.rs",
    "ffi/plc/sparkplug.rs",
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
    "role/broker/hooks.rs",
    "app/bindings.rs",
    "app/device/switchboard.rs",
    "app/incoming.rs",
    "app/poller.rs",
    "app/sparkplug/flaw.rs",
    "app/sparkplug/host/settings.rs",
    "app/sparkplug/node/history.rs",
    "app/sparkplug/node/settings.rs",
    "app/sparkplug/payload/properties.rs",
    "app/spool/forwarder/report.rs",
    "app/spool/status.rs",
    "app/value/format.rs",
    "app/value/mod.rs",
    "plc/limits.rs",
];

/// cbindgen knows a type by its name alone, and these have the names of the client's. It reads a
/// copy of each file, in which the declaration has its name in C. A `UInt8` would be `U_INT8`.
const NAMESAKES: &[(&str, &str, &str)] = &[
    ("app/sparkplug/payload/data_type.rs", "    UInt", "    Uint"),
    ("role/broker/error.rs", "pub enum Error", "pub enum rungmq_broker_error"),
    ("role/broker/limits.rs", "pub struct Limits", "pub struct rungmq_broker_limits"),
    ("role/broker/status.rs", "pub struct Status", "struct Unused"),
];

fn source(name: &str) -> PathBuf {
    let path = Path::new("../src").join(name);
    println!("cargo::rerun-if-changed={}", path.display());
    path
}

fn main() {
    println!("cargo::rerun-if-changed=cbindgen.toml");
    let config = cbindgen::Config::from_file("cbindgen.toml").expect("cbindgen.toml is valid");
    let mut builder = cbindgen::Builder::new().with_config(config);
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for name in SOURCES {
        builder = builder.with_src(source(name));
    }
    for (name, in_rust, in_c) in NAMESAKES {
        let text = fs::read_to_string(source(name)).expect("the source can be read");
        let copy = out.join(name.replace('/', "_"));
        fs::write(&copy, text.replace(in_rust, in_c)).expect("OUT_DIR can be written");
        builder = builder.with_src(copy);
    }
    let header = out.join("rungmq.h");
    let mut bindings = builder.generate().expect("cbindgen reads the sources");
    // The core's own constants are no part of the C interface.
    bindings.constants.retain(|constant| constant.export_name.starts_with("RUNGMQ_"));
    bindings.write_to_file(&header);
    println!("cargo::rustc-env=GENERATED_HEADER={}", header.display());
    println!("cargo::rustc-env=TARGET={}", env::var("TARGET").expect("cargo sets TARGET"));
}
