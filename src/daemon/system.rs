//! The clocks and threads that storage runs on. The simulation gives it virtual ones instead.

pub use std::sync::{Condvar, Mutex, MutexGuard};
pub use std::thread::{Builder, JoinHandle};
pub use std::time::{Instant, SystemTime};
