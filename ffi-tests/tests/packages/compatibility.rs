//! The header keeps what `packaging/c-interface.baseline` has recorded.

use crate::outside::Outside;
use crate::program::{attempt, root};

const HEADER: &str = include_str!("../../../include/rungmq.h");
const HOST: &[&str] = &["cc"];
const COMPILERS: [&[&str]; 3] = [HOST, &["arm-none-eabi-gcc"], &["avr-gcc", "-mmcu=atmega2560"]];

fn check(compiler: &[&str], header: &str) -> Result<String, String> {
    let outside = Outside::new();
    outside.write("rungmq.h", header);
    let options = ["-std=gnu11", "-Werror", "-fsyntax-only", "-I.", "-xc"];
    let baseline = root().join("packaging/c-interface.baseline");
    attempt(outside.command(compiler[0]).args(&compiler[1..]).args(options).arg(baseline))
}

fn edited(old: &str, new: &str) -> String {
    assert!(HEADER.contains(old), "the header has no {old:?}");
    HEADER.replacen(old, new, 1)
}

#[test]
fn the_c_interface_keeps_its_baseline() {
    for compiler in COMPILERS {
        if let Err(said) = check(compiler, HEADER) {
            panic!("{said}\nThis breaks C programs. If that is meant, run `make c-baseline`.");
        }
    }
}

#[test]
fn each_kind_of_incompatible_change_is_named() {
    let connect = "rungmq_result rungmq_client_connect(struct rungmq_client *client";
    let timing = "} rungmq_timing;";
    for (old, new, name) in [
        (connect, "rungmq_result rungmq_client_dial(struct rungmq_client *client", "_connect"),
        (connect, "void rungmq_client_connect(struct rungmq_client *client", "_connect"),
        (connect, &format!("{connect}, bool now"), "rungmq_client_connect"),
        ("(*rungmq_event_handler)(void *", "(*rungmq_event_handler)(int *", "event_handler"),
        ("typedef uint32_t rungmq_ticket;", "typedef int32_t rungmq_ticket;", "rungmq_ticket"),
        ("uint32_t stable_ms;", "float stable_ms;", "stable_ms"),
        ("uint32_t stable_ms;", "uint32_t steady_ms;", "stable_ms"),
        ("uint32_t stable_ms;", "uint32_t more; uint32_t stable_ms;", "rungmq_timing.stable_ms"),
        (timing, &format!("uint32_t more; {timing}"), "\"rungmq_timing\""),
        ("RUNGMQ_EVENT_CHUNK = 2", "RUNGMQ_EVENT_CHUNK = 99", "RUNGMQ_EVENT_CHUNK"),
        ("#define RUNGMQ_RETAIN 64", "#define RUNGMQ_RETAIN 512", "RUNGMQ_RETAIN"),
        ("#define RUNGMQ_POLLER_SIZE(", "#define RUNGMQ_POLLER_SIZE(more, ", "RUNGMQ_POLLER_SIZE"),
    ] {
        let said = check(HOST, &edited(old, new)).expect_err(new);
        assert!(said.contains(name), "{new}: {said}");
    }
}

#[test]
fn a_field_that_hides_in_a_host_s_padding_is_caught_on_a_chip() {
    let header = edited("} rungmq_skipped;", "uint32_t more; } rungmq_skipped;");
    assert_eq!(COMPILERS.map(|it| check(it, &header).is_ok()), [true, false, false]);
}

#[test]
fn additions_and_new_names_for_parameters_pass() {
    let header =
        edited("RUNGMQ_EVENT_CHUNK = 2,", "RUNGMQ_EVENT_CHUNK = 2, RUNGMQ_EVENT_NEW = 99,")
            .replace("*client)", "*it)")
            + "#define RUNGMQ_NEW 1\nstruct rungmq_new { int a; };\nvoid rungmq_new(void);\n";
    check(HOST, &header).unwrap();
}
