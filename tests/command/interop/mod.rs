//! `rungmq broker`, with other people's clients and beside other people's brokers.

mod mosquitto_clients;
mod references;
