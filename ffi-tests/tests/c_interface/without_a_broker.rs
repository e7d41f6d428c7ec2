//! The C programs that need nothing but the library.

use crate::program::{Build, Program, attempt, run};

fn passes(name: &str) {
    for program in Program::tests(name) {
        run(&mut program.command());
    }
}

#[test]
fn bad_arguments_get_named_errors() {
    passes("arguments");
}

#[test]
fn a_misused_handle_gets_named_errors() {
    passes("handle");
}

#[test]
fn sizes_properties_filters_and_texts_are_as_the_header_says() {
    passes("values");
}

#[test]
fn devices_bindings_and_pollers_check_their_arguments() {
    passes("app");
}

#[test]
fn a_spool_checks_its_arguments_and_forwards_after_a_reset() {
    passes("spool");
}

#[test]
fn a_bridge_checks_its_arguments_and_joins_two_scripted_peers() {
    passes("bridge");
}

#[test]
fn our_own_broker_checks_its_arguments_and_obeys_its_hooks() {
    passes("broker");
}

#[test]
fn sparkplug_payloads_read_back_as_they_were_written() {
    passes("payloads");
}

#[test]
fn a_sparkplug_node_and_host_meet_at_our_own_broker() {
    passes("sparkplug");
}

#[test]
fn a_client_follows_a_scripted_peer() {
    passes("scripted");
}

#[test]
fn a_client_keeps_to_the_contract_of_a_transport() {
    passes("transport");
}

#[test]
fn the_sanitizer_sees_an_overrun_inside_the_library() {
    let program = Program::new(Build::Sanitized, "c99", &["ffi-tests/c/overrun.c"]);
    let failure = attempt(&mut program.command()).unwrap_err();
    assert!(failure.contains("AddressSanitizer: heap-buffer-overflow"), "{failure}");
}
