//! The daemon's listeners: TCP, TLS and WebSocket.

#![cfg(feature = "cli")]

mod authority;
mod capped;
mod identity;
mod own_client;
mod peer;
mod protocols;
mod real_clients;
mod rig;
mod settings;
#[path = "../support/spelling.rs"]
mod spelling;
#[path = "../support/mod.rs"]
mod support;
mod tls;
mod transport;
mod websocket;
