//! Instructions per call on a Cortex-M4, as `chips/cost.c` and `broker_cost.c` count them.
//! `make bench` shows the tables that are printed here.

use std::sync::LazyLock;

use crate::chip::M4;
use crate::firmware::Firmware;
use crate::markdown::{figure, print_table};

static PRINTED: LazyLock<String> = LazyLock::new(|| {
    Firmware::link(&M4, "cost.c puppet.c stopwatch.c -Wl,--defsym=ram_bytes=256K")
        .run(&["-icount", "shift=10"])
});

/// The name and count of each row in one column of a table.
fn column(table: &str, heading: &str) -> Vec<(&'static str, u32)> {
    let start = format!("{table}|{heading}|");
    let cells = PRINTED.lines().filter_map(|line| line.strip_prefix(&start)?.split_once('|'));
    cells.map(|(row, count)| (row, count.parse().unwrap())).collect()
}

fn count(table: &str, heading: &str, row: &str) -> u32 {
    column(table, heading).iter().find(|(name, _)| *name == row).expect(&PRINTED).1
}

#[test]
fn every_call_is_counted() {
    for (table, headings) in [("Client", ["3.1.1", "5.0"]), ("Device", ["10", "200"])] {
        let rows = column(table, headings[0]).into_iter().map(|(row, _)| {
            let counts = headings.map(|heading| count(table, heading, row));
            assert!(!counts.contains(&0), "{row}");
            (row, counts.map(figure))
        });
        print_table(table, headings, rows);
    }
}

#[test]
fn every_delivery_of_a_broker_is_counted() {
    let printed = Firmware::link(&M4, "broker_cost.c stopwatch.c -Wl,--defsym=ram_bytes=256K")
        .run(&["-icount", "shift=10"]);
    let cells = printed.lines().filter_map(|line| {
        let (total, units, name) = line.split_once(' ').and_then(|(total, rest)| {
            let (units, name) = rest.split_once(' ')?;
            Some((total.parse::<u32>().ok()?, units.parse::<u32>().ok()?, name))
        })?;
        assert!(total > 0, "{line}");
        Some((name.split_once('|')?.0, figure((total + units / 2) / units)))
    });
    let cells: Vec<_> = cells.collect();
    assert!(!cells.is_empty(), "{printed}");
    let rows = cells.as_chunks::<3>().0.iter().map(|row| (row[0].0, row.clone().map(|it| it.1)));
    print_table("Broker", ["QoS 0", "QoS 1", "QoS 2"], rows);
}

#[test]
fn idle_cost_does_not_grow_with_the_number_of_bindings_or_outputs() {
    for row in ["Poll, idle", "Poller's poll, idle"] {
        assert_eq!(count("Device", "200", row), count("Device", "10", row), "{row}");
    }
}
