//! The pages in docs/conformance, which give each statement of a standard its tests or a reason.
//!
//! A row is an identifier, a few words, and a cell for each role. A cell is `-` if the statement
//! does not bind that role. Otherwise it names tests as `BINARY::function`, or gives a reason.

use std::collections::BTreeSet;

use crate::{files_under, read};

const HEADER: &str = "| Statement | Rule |";
const FOLDERS_OF_TESTS: [&str; 3] = ["tests", "ffi-tests/tests", "openplc-plugin/tests"];
const FEWEST_WORDS_OF_A_REASON: usize = 4;

/// Every test, as `BINARY::function`.
fn all_tests() -> BTreeSet<String> {
    let mut tests = BTreeSet::new();
    for folder in FOLDERS_OF_TESTS {
        for path in files_under(folder).iter().filter(|it| it.extension() == Some("rs".as_ref())) {
            let binary = path.strip_prefix(folder).unwrap().iter().next().unwrap().display();
            for after in read(path).split("#[test]").skip(1) {
                let name = after.split_once("fn ").and_then(|(_, rest)| rest.split_once('('));
                tests.extend(name.map(|(name, _)| format!("{binary}::{name}")));
            }
        }
    }
    tests
}

fn cells(line: &str) -> Vec<&str> {
    line.trim().trim_matches('|').split('|').map(str::trim).collect()
}

/// The cells of each statement's row, and how many its table calls for.
fn rows(page: &str) -> Vec<(Vec<&str>, usize)> {
    let (mut lines, mut rows) = (page.lines(), vec![]);
    while let Some(header) = lines.find(|line| line.starts_with(HEADER)) {
        let body = lines.by_ref().skip(1).take_while(|line| !line.is_empty());
        rows.extend(body.map(|line| (cells(line), cells(header).len())));
    }
    rows
}

/// The number in the page's first "N statements".
fn stated_count(page: &str) -> Option<usize> {
    let words: Vec<_> = page.split_whitespace().collect();
    words.windows(2).filter(|it| it[1].starts_with("statements")).find_map(|it| it[0].parse().ok())
}

fn faults(page: &str, tests: &BTreeSet<String>) -> Vec<String> {
    let (rows, mut seen, mut faults) = (rows(page), BTreeSet::new(), vec![]);
    for (cells, width) in &rows {
        let mut report = |fault: &str| faults.push(format!("{}: {fault}", cells[0]));
        if !seen.insert(cells[0]) {
            report("it is repeated");
        }
        if cells.len() != *width || cells.contains(&"") {
            report("its cells do not fill the columns");
            continue;
        }
        let bound: Vec<_> = cells[2..].iter().filter(|&&cell| cell != "-").collect();
        let is_bare = |cell: &&&str| {
            !cell.contains('`') && cell.split_whitespace().count() < FEWEST_WORDS_OF_A_REASON
        };
        if bound.is_empty() || bound.iter().any(is_bare) {
            report("it needs a test or a reason");
        }
        let named = bound.iter().flat_map(|cell| cell.split('`').skip(1).step_by(2));
        for name in named.filter(|&name| !tests.contains(name)) {
            report(&format!("there is no test {name}"));
        }
    }
    if stated_count(page) != Some(rows.len()) {
        faults.push(format!("the page must say \"{} statements\"", rows.len()));
    }
    faults
}

#[test]
fn every_statement_has_a_test_that_exists_or_a_reason() {
    let (pages, tests) = (files_under("docs/conformance"), all_tests());
    assert!(pages.len() >= 2);
    for page in pages {
        let faults = faults(&read(&page), &tests);
        assert!(faults.is_empty(), "{}:\n{}", page.display(), faults.join("\n"));
    }
}

#[test]
fn each_fault_of_a_page_is_found() {
    let page = "It has 7 statements.

| Statement | Rule | Client | Server |
|---|---|---|---|
| A | Tested | `tree::each_fault_of_a_page_is_found` | - |
| A | Again | - | It has no such feature. |
| B | No test | `tree::faults` | `client::each_fault_of_a_page_is_found` |
| C | No role | - | - |
| D | No reason | To do | `tree::each_fault_of_a_page_is_found` |
| E | Short | - |
";
    let expected = [
        "A: it is repeated",
        "B: there is no test tree::faults",
        "B: there is no test client::each_fault_of_a_page_is_found",
        "C: it needs a test or a reason",
        "D: it needs a test or a reason",
        "E: its cells do not fill the columns",
        "the page must say \"6 statements\"",
    ];
    assert_eq!(faults(page, &all_tests()), expected);
}

/// The two standards give one number to different rules, so a citation of 3.1.1 must say so.
#[test]
fn every_cited_statement_is_in_its_standard() {
    let pages = ["5.0", "3.1.1"].map(|it| read(format!("docs/conformance/mqtt-{it}.md")));
    let [new, old] = pages.each_ref().map(|page| -> BTreeSet<_> {
        rows(page).iter().map(|(cells, _)| cells[0].trim_start_matches("MQTT-")).collect()
    });
    let folders = ["src", "docs", "arduino-library", "include"].into_iter().chain(FOLDERS_OF_TESTS);
    let (mut count, mut unknown) = (0, vec![]);
    for path in folders.flat_map(files_under).filter(|path| !path.starts_with("tests/tree")) {
        for line in read(&path).lines() {
            let names_311 = line.contains("3.1.1") || path.to_string_lossy().contains("311");
            for (id, _) in line.split("[MQTT-").skip(1).filter_map(|rest| rest.split_once(']')) {
                count += 1;
                if !(new.contains(id) || names_311 && old.contains(id)) {
                    unknown.push(format!("{}: MQTT-{id}", path.display()));
                }
            }
        }
    }
    assert!(count > 0 && unknown.is_empty(), "{unknown:#?}");
}
