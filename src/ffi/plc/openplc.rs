//! The blocks on a Linux controller. OpenPLC's glue looks these functions up by name, so they are
//! not in the header.

use std::env;
use std::sync::OnceLock;

use super::pins::{Row, rungmq_pin};
use crate::ffi::arguments::check;
use crate::plc::linux::Controller;
use crate::plc::{ErrorId, refuse};

static CONTROLLER: OnceLock<Option<Controller>> = OnceLock::new();

/// Ends any run and starts another, and returns its number. It allocates, and may wait.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_openplc_start() -> u32 {
    let profiles = env::var_os("RUNGMQ_PROFILES").unwrap_or("/etc/rungmq/profiles".into());
    let controller = CONTROLLER.get_or_init(|| Controller::new().ok());
    controller.as_ref().map_or(0, |controller| controller.start(profiles.into()))
}

/// Ends a run, unless a later one has started. It waits for about two seconds at most.
#[unsafe(no_mangle)]
pub extern "C" fn rungmq_openplc_stop(run: u32) {
    CONTROLLER.get().into_iter().flatten().for_each(|controller| controller.stop(run));
}

/// Like rungmq_plc_call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_openplc_call(signature: u32, pins: *mut rungmq_pin) -> u32 {
    if check(pins).is_err() {
        return 0;
    }
    // SAFETY: the caller's contract.
    let row = unsafe { Row::new(pins) };
    match CONTROLLER.get() {
        Some(Some(controller)) => controller.call(signature, &row),
        _ => refuse(&row, ErrorId::System),
    }
    row.written.get()
}
