//! Tables for the docs. `bench/on-chip` picks them out of what the tests print.

/// With a comma between thousands.
pub fn figure(number: u32) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", figure(thousands), number % 1000),
    }
}

/// The first column is words, and the others are figures.
pub fn print_table<'a, const N: usize>(
    corner: &str,
    headings: [&str; N],
    rows: impl IntoIterator<Item = (&'a str, [String; N])>,
) {
    let rows: String = rows
        .into_iter()
        .map(|(name, cells)| format!("| {name} | {} |\n", cells.join(" | ")))
        .collect();
    println!("\n| {corner} | {} |\n|---|{}\n{rows}", headings.join(" | "), "---:|".repeat(N));
}
