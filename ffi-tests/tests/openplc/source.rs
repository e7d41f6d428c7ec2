//! A PLC program, and the generated files that it is compiled with.

use openplc_plugin::catalog;
use rungmq::plc::pins::Direction;

/// A file of the package.
pub fn generated(name: &str) -> String {
    if let Some(package) = crate::library::package() {
        return std::fs::read_to_string(package.join(name)).unwrap();
    }
    let file = openplc_plugin::files().into_iter().find(|(path, _)| path == name);
    file.unwrap_or_else(|| panic!("the package has no {name}")).1
}

/// One program in a task of its own. That of task N is named INSTANCEN.
#[derive(Default)]
pub struct Task {
    pub program: String,
    /// The name and the type of each block, for the stand-ins.
    pub instances: Vec<(String, String)>,
    /// What the scenario calls each variable, and its path in the program.
    pub variables: Vec<(String, String)>,
}

pub struct Source {
    /// In Structured Text.
    pub text: String,
    pub tasks: Vec<Task>,
    /// Whether its glue has signatures that the library does not know.
    pub is_of_another_release: bool,
}

/// With these, both tasks publish and subscribe, and each buffer stays in one task.
const IN_SECOND_TASK: &str = "STATUS PUBLISH PUB_INT PUB_LREAL PUB_STRING SUB_BOOL SUB_DINT SUB_REAL MESSAGE RESPOND BUF_READ BROKER_USER BRIDGE SPB_HOST SPB_METRIC_INT SPB_METRIC_STRING SPB_WATCH_REAL SPB_WRITE_STRING";

impl Source {
    /// Calls one of each block with nothing wired. A scenario sets and reads pins as `PUB_INT.VALUE`.
    pub fn every_block() -> Self {
        let mut tasks =
            ["FIRST", "SECOND"].map(|program| Task { program: program.into(), ..Task::default() });
        for block in catalog::blocks() {
            let name = block.name.strip_prefix("MQTT_").unwrap_or(&block.name);
            let task = &mut tasks[usize::from(IN_SECOND_TASK.split(' ').any(|it| it == name))];
            task.instances.push((format!("THE_{name}"), block.name.clone()));
            let pins = block.declared(Direction::Input).chain(block.declared(Direction::Output));
            let paths = pins.map(|pin| format!("{name}.{}", pin.name));
            task.variables.extend(paths.map(|path| (path.clone(), format!("THE_{path}"))));
        }
        let text = tasks.iter().map(Task::text).collect::<String>()
            + "CONFIGURATION Config0
                 RESOURCE Res0 ON PLC
                   TASK task0(INTERVAL := T#2ms, PRIORITY := 1);
                   TASK task1(INTERVAL := T#2ms, PRIORITY := 2);
                   PROGRAM instance0 WITH task0 : FIRST;
                   PROGRAM instance1 WITH task1 : SECOND;
                 END_RESOURCE
               END_CONFIGURATION\n";
        Self { text, tasks: tasks.into(), is_of_another_release: false }
    }

    /// An example of the package, with nothing changed but the port.
    pub fn example(name: &str, port: u16, variables: &[&str]) -> Self {
        let text = generated(&format!("examples/{name}.st"));
        let standard_port = "BROKER_PORT : UINT := 1883;";
        assert!(text.contains(standard_port));
        assert!(text.contains(" := '127.0.0.1', PORT := BROKER_PORT"));
        let variables = variables.iter().map(|&name| (name.into(), name.into())).collect();
        Self {
            text: text.replace(standard_port, &format!("BROKER_PORT : UINT := {port};")),
            tasks: vec![Task { program: "MAIN".into(), instances: Vec::new(), variables }],
            is_of_another_release: false,
        }
    }

    /// A file of the package, as this program has it.
    pub fn glue(&self, name: &str) -> String {
        let glue = generated(name);
        match self.is_of_another_release {
            true => ["= RUNGMQ_CALL(", "= RUNGMQ_CALL_SERVICE("]
                .iter()
                .fold(glue, |glue, call| glue.replace(call, &format!("{call}0x100 ^ "))),
            false => glue,
        }
    }

    /// The text of `layout.h`.
    pub fn layout(&self) -> String {
        let mut lines = Vec::new();
        for (number, task) in self.tasks.iter().enumerate() {
            lines.push(format!("TASK({number}, {})\n", task.program));
            let variables = task.variables.iter();
            lines.extend(
                variables.map(|(name, path)| format!("VARIABLE({number}, {name:?}, {path})\n")),
            );
        }
        lines.concat()
    }
}

impl Task {
    /// Joins what is written for each block, given its name and its type.
    pub fn for_each_block(&self, write: impl Fn(&str, &str) -> String) -> String {
        self.instances.iter().map(|(name, block)| write(name, block) + "\n").collect()
    }

    fn text(&self) -> String {
        format!(
            "PROGRAM {}\nVAR\n{}END_VAR\n{}END_PROGRAM\n\n",
            self.program,
            self.for_each_block(|name, block| format!("{name} : {block};")),
            self.for_each_block(|name, _| format!("{name}();")),
        )
    }
}
