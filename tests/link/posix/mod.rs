//! TCP and TLS on real sockets, against servers on loopback.

mod footprint;
mod listener;
mod lookup;
mod opening;
mod rig;
mod stream;
mod tls;
mod tls_config;
