//! The names of the hub's figures and the server's. Topics are mosquitto's where it has one.

use std::sync::atomic::Ordering;
use std::time::Duration;

use rungmq::broker::Status;

use crate::daemon::figure::{Figure, figures};
use crate::daemon::links::Links;
use crate::daemon::log::LOST_LINES;

pub fn of_the_hub(status: &Status) -> Vec<Figure> {
    let (now, so_far) = (status, &status.counters);
    let in_flight = now.awaiting_puback + now.awaiting_pubrec + now.awaiting_pubcomp;
    figures! {
        now.clients => "clients/connected" "clients_connected" "Clients that are connected.";
        now.sessions - now.clients => "clients/disconnected" "sessions_offline"
            "Sessions whose clients are not connected.";
        now.sessions => "clients/total" "sessions" "Sessions, connected or not.";
        now.most_clients => "clients/maximum" "clients_most" "The most clients at once.";
        so_far.expired_sessions => "clients/expired" "sessions_expired_total" "Sessions that expired.";
        so_far.connects => "clients/accepted" "connects_total" "Clients that were accepted.";
        so_far.closed_for_cause => "clients/closed" "closed_for_cause_total"
            "Connections ended at a limit or for a bad packet.";
        now.full_sessions => "sessions/full" "sessions_full" "Sessions whose queues are full.";
        now.subscriptions => "subscriptions/count" "subscriptions" "Subscriptions.";
        now.retained => "retained messages/count" "retained_messages" "Retained messages.";
        now.messages => "store/messages/count" "stored_messages"
            "Messages in memory: on their way, retained, and Wills.";
        now.message_bytes => "store/messages/bytes" "stored_bytes" "The bytes of those messages.";
        so_far.packets_received => "messages/received" "packets_received_total" "Packets from clients.";
        so_far.packets_sent => "messages/sent" "packets_sent_total" "Packets for clients.";
        so_far.bytes_received => "bytes/received" "received_bytes_total" "Bytes from clients.";
        so_far.bytes_sent => "bytes/sent" "sent_bytes_total" "Bytes for clients.";
        so_far.publishes_received => "publish/messages/received" "publishes_received_total"
            "PUBLISH packets from clients.";
        so_far.publishes_sent => "publish/messages/sent" "publishes_sent_total"
            "PUBLISH packets for clients.";
        so_far.dropped => "publish/messages/dropped" "publishes_dropped_total"
            "Copies that a receiver lost, nearly always QoS 0 for a slow one.";
        so_far.expired_messages => "publish/messages/expired" "publishes_expired_total"
            "Copies that expired in a queue.";
        so_far.slowed => "publish/slowed" "publishers_slowed_total"
            "Times that a publisher waited for a slow receiver.";
        so_far.refused => "refusals/count" "refused_total"
            "Messages and subscriptions refused at a limit.";
        so_far.failed_logins => "auth/failures" "auth_failures_total" "Logins that were refused.";
        so_far.denied => "acl/denials" "acl_denials_total"
            "Messages and subscriptions that were not authorized.";
        in_flight => "qos/inflight" "deliveries_in_flight" "Deliveries that await an acknowledgement.";
        now.waiting => "qos/pending" "deliveries_waiting" "Deliveries that wait to be sent.";
        now.awaiting_pubrel => "qos2/inbound" "qos2_awaiting_pubrel"
            "QoS 2 messages from clients that await their PUBREL.";
        now.awaiting_pubrec => "qos2/await_pubrec" "qos2_awaiting_pubrec" "Deliveries that await a PUBREC.";
        now.awaiting_pubcomp => "qos2/await_pubcomp" "qos2_awaiting_pubcomp"
            "Deliveries that await a PUBCOMP.";
        so_far.qos2_received => "qos2/received" "qos2_received_total"
            "QoS 2 PUBLISH packets admitted, repeated ones included.";
        so_far.qos2_repeated => "qos2/duplicates" "qos2_duplicates_total"
            "QoS 2 PUBLISH packets that were repeated.";
        so_far.qos2_refused => "qos2/rejected" "qos2_rejected_total" "QoS 2 messages refused at a limit.";
    }
}

pub fn of_the_server(links: &Links, uptime: Duration) -> Vec<Figure> {
    figures! {
        uptime.as_secs() => "uptime" "uptime_seconds" "Seconds since the start.";
        links.throttles => "throttled/bytes" "bytes_throttled_total"
            "Times that a client waited for its rate of bytes.";
        LOST_LINES.load(Ordering::Relaxed) => "log/lost" "log_lines_lost_total"
            "Lines left out of the log, because they came too fast.";
    }
}
