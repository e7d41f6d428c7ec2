//! What a PLC programmer opens: the projects for both Editors, and the manual.

mod manual;
mod v3;
mod v4;

const EXAMPLES: [&str; 5] =
    ["first_message", "tank_level", "remote_setpoint", "json_telemetry", "line_broker"];

/// The text of one file of the package.
fn file(path: &str) -> String {
    let found = openplc_plugin::files().into_iter().find(|(name, _)| name == path);
    found.unwrap_or_else(|| panic!("the package has no {path}")).1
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
