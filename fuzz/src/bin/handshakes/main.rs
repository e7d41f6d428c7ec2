//! What comes before MQTT on a link: WebSocket, and the certificates of TLS.

#![cfg_attr(fuzzing, no_main)]

mod certificates;
mod websocket;

#[path = "../../../../src/daemon/listeners"]
mod listeners {
    pub mod upgrade;
    pub mod x509;
}

use rungmq_fuzz::{Input, target};

target!(check);

fn check(mut input: Input<'_>) {
    input.pick(&[
        websocket::frames,
        websocket::answer,
        websocket::upgrade,
        certificates::pem,
        certificates::der,
        certificates::fields,
    ])(input);
}
