//! How another thread gets the attention of the routing thread.

use std::sync::Arc;

/// After it rings, the server asks each of its parts for news.
#[derive(Clone)]
pub struct Bell(pub Arc<mio::Waker>);

impl Bell {
    pub fn ring(&self) {
        // It fails only once the server has gone.
        let _ = self.0.wake();
    }
}
