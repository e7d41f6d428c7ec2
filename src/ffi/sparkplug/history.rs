//! A node's history.

use core::ffi::c_void;

use super::node::{parts, rungmq_spb_node};
use crate::app::sparkplug::{History, HistoryConfig, HistoryStatus};
use crate::ffi::arguments::{call, fill, options, rungmq_result, size_of_struct};
use crate::ffi::home::{self, Part, part};
use crate::ffi::spool::queue::{borrow, rungmq_spool};
use crate::{Error, Wait};

/// Keeps a node's samples in a spool until the broker has them, and replays the rest after an
/// outage or a restart. It is in memory that the caller owns and must not move.
pub struct rungmq_spb_history {
    spool: *mut rungmq_spool,
    history: History,
}

/// cbindgen:ignore
impl Part for rungmq_spb_history {
    const TAG: usize = 0x6869;
}

/// How a history is replayed, and for how long it is kept.
#[repr(C)]
pub struct rungmq_spb_history_config {
    /// Set by rungmq_spb_history_config_init.
    pub size: u32,
    /// How long after sending a sample the node asks the broker for a sign of life. The default is
    /// 5,000.
    pub proof_ms: u32,
    /// The same for a node with a primary host, if it is longer. A broker takes one and a half of
    /// the host's Keep Alive to notice that the host is gone. The default is 90,000.
    pub host_grace_ms: u32,
    /// How many messages of history any one second may hold; 0 is no limit. The default is 100.
    pub per_second: u16,
}

/// Fills a configuration with the defaults. `size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_history_config_init(
    config: *mut rungmq_spb_history_config,
    size: usize,
) -> rungmq_result {
    let HistoryConfig { proof_ms, host_grace_ms, per_second } = HistoryConfig::DEFAULT;
    let own_size = size_of_struct::<rungmq_spb_history_config>();
    let value = rungmq_spb_history_config { size: own_size, proof_ms, host_grace_ms, per_second };
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(config, size, value) })
}

/// Gives a node its one history, in `memory`, for which RUNGMQ_SPB_HISTORY_SIZE is enough. That and
/// the spool must live as long as the node, and nothing else may push to or read the spool.
///
/// From now on rungmq_spb_node_poll records and replays too. It never touches the spool's medium,
/// so keep calling rungmq_spool_service. `needed_bytes` is as for rungmq_client_init.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_history_init(
    history: *mut *mut rungmq_spb_history,
    memory: *mut c_void,
    memory_size: usize,
    node: *mut rungmq_spb_node,
    spool: *mut rungmq_spool,
    config: *const rungmq_spb_history_config,
    needed_bytes: *mut usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    unsafe {
        // These come before the memory is touched, since it may hold the node's present history.
        let measure = || match (part(node)?.history, borrow(spool)?, options(config)?) {
            (None, ..) => Ok(0),
            _ => Err(Error::NotNow),
        };
        let make = |_| {
            let rungmq_spb_history_config { proof_ms, host_grace_ms, per_second, .. } = *config;
            let history = History::new(&HistoryConfig { proof_ms, host_grace_ms, per_second });
            Ok(rungmq_spb_history { spool, history })
        };
        let result = home::init((history, needed_bytes), (memory, memory_size), measure, make);
        if let (0, Ok(node)) = (result, part(node)) {
            node.history = Some((poll, *history));
        }
        result
    }
}

/// Takes the place of a node's own poll.
pub type Poll =
    unsafe fn(*mut rungmq_spb_history, *mut rungmq_spb_node, u32) -> Result<Wait, Error>;

unsafe fn poll(
    history: *mut rungmq_spb_history,
    node: *mut rungmq_spb_node,
    now_ms: u32,
) -> Result<Wait, Error> {
    // SAFETY: the contract of the caller who made the history.
    unsafe {
        let (it, (node, client)) = (part(history)?, parts(node)?);
        Ok(it.history.poll(node, &mut *borrow(it.spool)?, client, now_ms))
    }
}

/// Copies out how a history stands. `size` is `sizeof *status`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rungmq_spb_history_status(
    history: *const rungmq_spb_history,
    status: *mut HistoryStatus,
    size: usize,
) -> rungmq_result {
    // SAFETY: the caller's contract.
    call(|| unsafe { fill(status, size, part(history)?.history.status()) })
}
