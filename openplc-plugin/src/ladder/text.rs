//! A ladder program as Structured Text.

use super::program::{Action, Call, Element, Program, Rung, SCAN};

const WIDTH: usize = 100;

/// A whole source file, with its configuration.
pub fn source(program: &Program) -> String {
    let rungs: Vec<_> = program.rungs.iter().map(statements).collect();
    format!(
        "(* {description} *)
PROGRAM main
{declarations}
{rungs}END_PROGRAM

CONFIGURATION Config0
  RESOURCE Res0 ON PLC
    TASK task0(INTERVAL := {SCAN}, PRIORITY := 1);
    PROGRAM instance0 WITH task0 : main;
  END_RESOURCE
END_CONFIGURATION
",
        description = program.description,
        declarations = declarations(program),
        rungs = rungs.join("\n"),
    )
}

/// From VAR to END_VAR.
pub fn declarations(program: &Program) -> String {
    let mut text = String::from("  VAR\n");
    for variable in &program.variables {
        let initial = variable.initial.map_or(String::new(), |value| format!(" := {value}"));
        let (name, data_type) = (variable.name, variable.data_type);
        text += &format!("    {name} : {data_type:?}{initial}; (* {} *)\n", variable.description);
    }
    for (instance, block) in program.instances() {
        text += &format!("    {instance} : {block};\n");
    }
    text + "  END_VAR\n"
}

fn statements(rung: &Rung) -> String {
    let mut lines = vec![format!("(* {} *)", rung.comment)];
    let mut conditions: Vec<String> = Vec::new();
    for element in &rung.elements {
        let power = if conditions.is_empty() { "TRUE".into() } else { conditions.join(" AND ") };
        match element {
            Element::Contact { variable, negated: false } => conditions.push(variable.to_string()),
            Element::Contact { variable, negated: true } => {
                conditions.push(format!("NOT {variable}"))
            }
            Element::Coil { variable, action } => lines.push(match action {
                Action::Follow => format!("{variable} := {power};"),
                Action::Set => format!("IF {power} THEN {variable} := TRUE; END_IF;"),
                Action::Reset => format!("IF {power} THEN {variable} := FALSE; END_IF;"),
            }),
            Element::Call(call) => match call.instance {
                Some(instance) => {
                    lines.extend(block_call(call, instance, &power));
                    conditions = vec![format!("{instance}.{}", call.block.outputs[0].name)];
                }
                None => lines.extend(function_call(call)),
            },
        }
    }
    lines.iter().map(|line| format!("  {line}\n")).collect()
}

fn block_call(call: &Call, instance: &str, power: &str) -> Vec<String> {
    // A block with EN is alone on its rung, so EN is always TRUE.
    let rung = (!call.block.has_en()).then(|| format!("{} := {power}", call.block.inputs[0].name));
    let inputs = call.wired(&call.block.inputs).map(|(pin, operand)| format!("{pin} := {operand}"));
    let arguments: Vec<_> = rung.into_iter().chain(inputs).collect();
    let mut line = format!("{instance}({});", arguments.join(", "));
    if line.len() + 2 > WIDTH {
        line = format!("{instance}(\n    {});", arguments.join(",\n    "));
    }
    let outputs = call.wired(&call.block.outputs);
    let outputs = outputs.map(|(pin, variable)| format!("{variable} := {instance}.{pin};"));
    [line].into_iter().chain(outputs).collect()
}

fn function_call(call: &Call) -> Option<String> {
    let (_, result) = call.wired(&call.block.outputs).next()?;
    let operands: Vec<_> = call.wired(&call.block.inputs).map(|(_, operand)| operand).collect();
    Some(format!("{result} := {}({});", call.block.name, operands.join(", ")))
}
