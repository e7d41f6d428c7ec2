//! What a PLC programmer opens: the projects for both Editors, and the manual.

mod manual;
mod v3;
mod v4;

use std::sync::LazyLock;

static FILES: LazyLock<Vec<(String, String)>> = LazyLock::new(openplc_plugin::files);

/// The name of every example in the package.
fn examples() -> Vec<&'static str> {
    let paths = FILES.iter().filter_map(|(path, _)| path.strip_prefix("examples/"));
    let names = paths.filter_map(|it| it.strip_suffix(".st")).filter(|it| !it.contains('/'));
    let names: Vec<_> = names.collect();
    assert!(names.contains(&"first_message"));
    names
}

/// The text of one file of the package.
fn file(path: &str) -> String {
    let found = FILES.iter().find(|(name, _)| name == path);
    found.unwrap_or_else(|| panic!("the package has no {path}")).1.clone()
}

/// The statements of an example's Structured Text, without blanks.
fn statements(example: &str) -> String {
    file(&format!("examples/{example}.st")).split_whitespace().collect()
}

/// Whether the call of `callee` in `statements` gives `operand` to `pin`.
fn is_passed(statements: &str, callee: &str, pin: &str, operand: &str) -> bool {
    let Some((_, call)) = statements.split_once(&format!("{callee}(")) else { return false };
    let named = format!("{pin}:={operand}");
    call.split([',', ')'])
        .take_while(|it| !it.starts_with(';'))
        .any(|it| it == named || it == operand)
}
