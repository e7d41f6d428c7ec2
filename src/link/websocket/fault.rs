//! What can go wrong in WebSocket itself.

/// Why WebSocket ended a link, or cannot be set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The peer sent a Close frame.
    #[error("the peer closed the WebSocket")]
    Closed,
    /// The peer sent a text frame [MQTT-6.0.0-1].
    #[error("the peer sent a text frame; MQTT needs binary ones")]
    Text,
    /// A frame breaks RFC 6455, or states 4 GiB or more.
    #[error("the peer sent a malformed WebSocket frame")]
    Malformed,
    /// A client's frame has no mask, or a server's has one.
    #[error("the peer masks its frames wrongly: a client must, and a server must not")]
    Masking,
    /// The answer to the request is not HTTP, or there was none.
    #[error("the server did not answer in HTTP; check that this port speaks WebSocket")]
    NotHttp,
    /// The server answered with this HTTP status, and not with 101.
    #[error("the server refused the WebSocket with HTTP status {0}; check the path")]
    Status(u16),
    /// The server's 101 lacks a header that it needs, or has a wrong one.
    #[error("the server did not agree to a WebSocket with the subprotocol mqtt")]
    NotAgreed,
    /// The path cannot go into a request.
    #[error("the WebSocket path must start with / and be printable ASCII, with no blank or #")]
    Path,
    /// The host cannot go into a request.
    #[error("the host must be a name or an address alone")]
    Host,
    /// The buffer cannot hold the request.
    #[error("the WebSocket buffer needs 448 bytes, and two for each byte of the path")]
    BufferTooSmall,
}
