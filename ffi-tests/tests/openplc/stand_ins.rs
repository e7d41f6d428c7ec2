//! Writes the files that each compiler would, for a program that only calls blocks.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::source::Source;

/// As STruC++ does, it pastes the chunks that the program needs into the program's namespace.
pub fn strucpp(source: &Source, folder: &Path) {
    let library: Value = serde_json::from_str(&source.glue("rungmq.stlib")).unwrap();
    let chunks = library["chunks"].as_array().unwrap();
    let name = |of: &Value| of["name"].as_str().unwrap().to_owned();
    let instances = source.tasks.iter().flat_map(|task| &task.instances);
    let mut needed: BTreeSet<String> = instances.map(|(_, block)| block.clone()).collect();
    for chunk in chunks.iter().rev() {
        if needed.contains(&name(chunk)) {
            needed.extend(chunk["deps"].as_array().unwrap().iter().map(name));
        }
    }
    let paste = |part: &str| -> String {
        let chunks = chunks.iter().filter(|chunk| needed.contains(&name(chunk)));
        chunks.map(|chunk| format!("{}\n", chunk[part].as_str().unwrap())).collect()
    };

    let (mut programs, mut bodies, mut members) = (paste("header"), String::new(), String::new());
    for (number, task) in source.tasks.iter().enumerate() {
        let program = &task.program;
        let blocks = task.for_each_block(|name, block| format!("{block} {name};"));
        let calls = task.for_each_block(|name, _| format!("{name}();"));
        programs += &format!("struct {program} {{\n{blocks}void run();\n}};\n");
        bodies += &format!("void {program}::run() {{\n{calls}}}\n");
        members += &format!("{program} INSTANCE{number};\n");
    }
    let write = |file: &str, include: &str, code: &str| {
        let text = format!("#include \"{include}\"\nnamespace strucpp {{\n{code}}}\n");
        fs::write(folder.join(file), text).unwrap();
    };
    let configuration = format!("struct Configuration_CONFIG0 {{\n{members}}};\n");
    write("generated.hpp", "strucpp.h", &(programs + &configuration));
    write("configuration.cpp", "generated.hpp", &paste("cpp"));
    write("programs.cpp", "generated.hpp", &bodies);
}

pub fn matiec(source: &Source, folder: &Path) {
    let (mut types, mut code) = (String::new(), String::new());
    let (mut initialisations, mut calls) = (String::new(), String::new());
    for (number, task) in source.tasks.iter().enumerate() {
        let (program, instance) = (&task.program, format!("RES0__INSTANCE{number}"));
        let blocks = task.for_each_block(|name, block| format!("{block} {name};"));
        types += &format!("typedef struct {{\n{blocks}}} {program};\n");
        code += &format!("{program} {instance};\n");
        initialisations +=
            &task.for_each_block(|name, block| format!("{block}_init__(&{instance}.{name}, 0);"));
        calls += &task.for_each_block(|name, block| format!("{block}_body__(&{instance}.{name});"));
    }
    code += &format!("void RES0_init__(void) {{\n{initialisations}}}\n");
    code += &format!("void RES0_run__(void) {{\n{calls}}}\n");
    let configuration = "void RES0_init__(void);
        void RES0_run__(void);
        void config_init__(void) { RES0_init__(); }
        void config_run__(unsigned long tick) { (void)tick, RES0_run__(); }\n";

    let write = |file: &str, text: &str| fs::write(folder.join(file), text).unwrap();
    write("rungmq_glue.h", &source.glue("v3/rungmq_glue.h"));
    write("LOCATED_VARIABLES.h", "");
    write("POUS.h", &format!("#include \"iec_std_lib.h\"\n{types}"));
    write("Res0.c", &format!("#include \"POUS.h\"\n{code}"));
    write("Config0.c", &format!("#include \"POUS.h\"\n{configuration}"));
}
