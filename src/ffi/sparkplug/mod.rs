//! Sparkplug B: the edge node, the host application, and their payloads.

mod event;
mod metrics;
mod node;
mod size;
mod text;
mod value;
