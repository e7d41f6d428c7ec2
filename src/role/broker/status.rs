//! The broker's figures.

use super::Error;

/// What has happened since the broker was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Counters {
    /// Bytes of whole packets from clients.
    pub bytes_received: u64,
    /// Bytes for clients.
    pub bytes_sent: u64,
    /// Packets from clients.
    pub packets_received: u64,
    /// Packets for clients, but for messages under `$SYS`.
    pub packets_sent: u64,
    /// PUBLISH packets from clients, refused and repeated ones included.
    pub publishes_received: u64,
    /// The PUBLISH packets for clients, but for those under `$SYS`.
    pub publishes_sent: u64,
    /// QoS 2 PUBLISH packets that were admitted, repeated ones included.
    pub qos2_received: u64,
    /// Those of them that were repeated.
    pub qos2_repeated: u64,
    /// QoS 2 messages that were refused at a limit.
    pub qos2_refused: u64,
    /// Messages and subscriptions that were refused at a limit, and messages not retained.
    pub refused: u64,
    /// Messages and subscriptions that were not authorized.
    pub denied: u64,
    /// Copies that a receiver lost: QoS 0 or a Will without room, one too large for it, or its
    /// oldest where that is asked for.
    pub dropped: u64,
    /// Copies that expired in a queue.
    pub expired_messages: u64,
    /// Times that a publisher had to wait for a slow receiver.
    pub slowed: u64,
    /// Clients that were accepted.
    pub connects: u64,
    /// Clients that authentication refused.
    pub failed_logins: u64,
    /// Connections that were refused or ended at a limit, or for a bad packet.
    pub closed_for_cause: u64,
    /// Sessions that expired.
    pub expired_sessions: u64,
}

/// What the broker holds now, and its counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// Clients that are connected.
    pub clients: u32,
    /// The most that have been at once.
    pub most_clients: u32,
    /// Sessions of clients, connected or not.
    pub sessions: u32,
    /// Sessions whose queues are full.
    pub full_sessions: u32,
    /// Subscriptions.
    pub subscriptions: u32,
    /// Retained messages.
    pub retained: u32,
    /// Stored messages: on their way, retained, and Wills.
    pub messages: u32,
    /// Their bytes.
    pub message_bytes: u32,
    /// Deliveries that wait to be sent.
    pub waiting: u32,
    /// Deliveries that await a PUBACK.
    pub awaiting_puback: u32,
    /// Deliveries that await a PUBREC.
    pub awaiting_pubrec: u32,
    /// Deliveries that await a PUBCOMP.
    pub awaiting_pubcomp: u32,
    /// QoS 2 messages from clients that await their PUBREL.
    pub awaiting_pubrel: u32,
    /// Why something was last refused, or a copy lost.
    pub last_refusal: Option<Error>,
    /// What has happened so far.
    pub counters: Counters,
}
