mod footprint;
mod listener;
mod lookup;
mod opening;
mod rig;
mod stream;
mod tls;
mod tls_config;
