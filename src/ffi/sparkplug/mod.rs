//! Sparkplug B: the edge node, the host application, and their payloads.

mod event;
mod history;
mod host;
mod item;
mod metric;
mod metrics;
mod node;
mod reader;
mod size;
mod text;
mod value;
mod writer;
