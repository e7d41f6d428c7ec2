//! Sparkplug B against other people's implementations.
//!
//! | Module | Ours | Theirs |
//! |---|---|---|
//! | `node` | The edge node | pysparkplug, as its host (`host.py`) |
//! | `host` | The host | Eclipse Tahu's sparkplug-client (`node.js`) |
//! | `types` | The payload's writers and readers | Eclipse Tahu's sparkplug-payload (`types.js`) |

mod cases;
mod host;
mod node;
mod rig;
mod types;
