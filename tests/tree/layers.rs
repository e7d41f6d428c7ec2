//! The rules of docs/architecture.md that the compiler does not keep. The command and the daemon are
//! a crate of their own, so they can use only what is public.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use crate::source::Source;
use crate::{files_under, read};

/// Each part of the library, and the others that it may use. All may use `tuning` and `described`.
const LAYERS: &[(&str, &[&str])] = &[
    ("tuning", &[]),
    ("described", &[]),
    ("link", &[]),
    ("protocol", &[]),
    ("engine", &["link", "protocol"]),
    ("role/client", &["link", "protocol", "engine"]),
    ("role/broker", &["link", "protocol", "engine"]),
    ("role/bridge", &["link", "protocol", "engine", "role/client"]),
    ("app", &["link", "protocol", "engine", "role/client", "role/bridge"]),
    ("plc", &["link", "protocol", "engine", "role", "app"]),
    ("ffi", &["link", "protocol", "engine", "role", "app", "plc"]),
];
/// The other crate, and the two files that only list modules.
const NOT_LAYERS: [&str; 4] = ["cli", "daemon", "lib.rs", "role/mod.rs"];

const ROLES: [&str; 5] = ["client", "broker", "server", "bridge", "role"];
/// The fields, properties and reason codes that the standard names after a role.
const STANDARD_NAMES: [&str; 10] = [
    "client_id",
    "assigned_client_identifier",
    "client_identifier_not_valid",
    "server_busy",
    "server_keep_alive",
    "server_moved",
    "server_reference",
    "server_shutting_down",
    "server_unavailable",
    "use_another_server",
];

static CRATE: LazyLock<Crate> = LazyLock::new(Crate::read);

struct Crate {
    sources: Vec<Source>,
    /// What each name that the root re-exports stands for.
    exports: BTreeMap<String, Vec<String>>,
    /// The items that the client's module shares only within the crate.
    private_items: BTreeSet<String>,
    /// The same of its types' methods, constants and fields.
    private_members: BTreeSet<String>,
    homes_of_unsafe: Vec<String>,
}

fn is_in(source: &Source, part: &str) -> bool {
    let rest = source.path.strip_prefix("src/").and_then(|path| path.strip_prefix(part));
    rest.is_some_and(|rest| ["", ".rs"].contains(&rest) || rest.starts_with('/'))
}

/// The names that come after `pub(crate)`, or after any `pub(in ...)` that reaches out of the client.
fn shared_names(source: &Source) -> Vec<String> {
    let is_client = source.path == "src/role/client/mod.rs";
    let mut names = vec![];
    for rest in source.after(&["pub", "("]) {
        let (reach, item) = rest.split_at(rest.iter().position(|it| it == ")").unwrap());
        match reach.last().unwrap().as_str() {
            "crate" | "role" => {}
            "super" if is_client => {}
            _ => continue,
        }
        let keywords = [")", "const", "unsafe", "fn", "mod", "struct", "enum", "trait", "type"];
        match &item[1..] {
            [first, path @ ..] if first == "use" => {
                names.extend(source.imports(path).into_iter().map(|it| it.name));
            }
            _ => names.extend(item.iter().find(|it| !keywords.contains(&it.as_str())).cloned()),
        }
    }
    names
}

fn snake_case(name: &str) -> String {
    let mut words = String::new();
    for (letter, next) in name.chars().zip(name.chars().skip(1).chain([' '])) {
        words.push(letter.to_ascii_lowercase());
        words.extend((letter.is_lowercase() && next.is_uppercase()).then_some('_'));
    }
    words
}

impl Crate {
    fn read() -> Self {
        let paths = files_under("src").into_iter().map(|path| path.display().to_string());
        let sources: Vec<_> = paths.map(|path| Source::new(&path, &read(&path))).collect();
        let file = |path: &str| sources.iter().find(|it| it.path == path).unwrap();
        let (root, client) = (file("src/lib.rs"), file("src/role/client/mod.rs"));
        let exports = root.after(&["use"]).flat_map(|path| root.imports(path));
        let exports = exports.map(|it| (it.name, it.path)).collect();
        let private_items: BTreeSet<_> = shared_names(client).into_iter().collect();
        let shared = sources.iter().filter(|it| is_in(it, "role/client")).flat_map(shared_names);
        let private_members = shared.filter(|it| !private_items.contains(it)).collect();

        let page = read("docs/architecture.md");
        let rule = page.split("\n- ").find(|it| it.starts_with("**`unsafe`")).unwrap();
        let homes = rule.split('`').filter_map(|it| it.strip_prefix("src/")).map(String::from);
        Self { exports, private_items, private_members, homes_of_unsafe: homes.collect(), sources }
    }

    /// Where a path leads, once a re-export at the root is followed. A name that is neither a
    /// module nor listed there comes from its one glob.
    fn follow(&self, path: &[String]) -> String {
        let Some((first, rest)) = path.split_first().filter(|it| it.0 != "*") else {
            return "the whole crate".into();
        };
        let is_module = self.sources.iter().any(|it| is_in(it, first));
        match self.exports.get(first) {
            Some(home) => [home, rest].concat().join("/"),
            None if is_module => path.join("/"),
            None => {
                format!("{}{}", self.exports["*"].join("/").trim_end_matches('*'), path.join("/"))
            }
        }
    }

    fn imports_that_point_up(&self, source: &Source) -> Vec<String> {
        if NOT_LAYERS.iter().any(|it| is_in(source, it)) {
            return vec![];
        }
        let Some((own, below)) = LAYERS.iter().find(|it| is_in(source, it.0)) else {
            return vec!["is in no layer".into()];
        };
        let allowed = [below, &[*own, "tuning", "described"][..]].concat();
        let is_allowed = |path: &String| {
            allowed.iter().any(|it| format!("{path}/").starts_with(&format!("{it}/")))
        };
        let paths = source.paths().into_iter().map(|path| self.follow(&path));
        paths
            .filter(|it| !is_allowed(it))
            .map(|it| format!("uses {}", it.replace('/', "::")))
            .collect()
    }

    fn roles_named_below_the_roles(&self, source: &Source) -> Vec<String> {
        if !is_in(source, "protocol") && !is_in(source, "engine") {
            return vec![];
        }
        let names_role = |name: &str| {
            let has_role = name.split('_').any(|it| ROLES.contains(&it.trim_end_matches('s')));
            has_role && !STANDARD_NAMES.contains(&name)
        };
        let names = source.tokens.iter().filter(|it| names_role(&snake_case(it)));
        names.map(|it| format!("names a role in {it}")).collect()
    }

    /// Members are known only by name, so the client's private ones need names of their own.
    fn private_calls_on_the_client(&self, source: &Source) -> Vec<String> {
        if !is_in(source, "app") && !is_in(source, "role/bridge") {
            return vec![];
        }
        let paths: Vec<_> = source.paths().iter().map(|path| self.follow(path)).collect();
        let items = paths.iter().filter_map(|it| it.strip_prefix("role/client"));
        // An import of the whole module would hide which of its items are used.
        let items = items.map(|it| it.split('/').nth(1).unwrap_or("*"));
        let items = items.filter(|&it| it == "*" || self.private_items.contains(it));
        let members = source.after(&["."]).chain(source.after(&["::"])).filter_map(<[_]>::first);
        let members = members.filter(|&it| self.private_members.contains(it)).map(String::as_str);
        items.chain(members).map(|it| format!("uses the client's private {it}")).collect()
    }

    fn stray_unsafe(&self, source: &Source) -> Vec<String> {
        let is_home = self.homes_of_unsafe.iter().any(|it| is_in(source, it));
        let words =
            source.tokens.iter().filter(|it| ["unsafe", "unsafe_code"].contains(&it.as_str()));
        words.filter(|_| !is_home).map(|it| format!("has {it}")).collect()
    }
}

type Rule = fn(&Crate, &Source) -> Vec<String>;

/// The tree keeps the rule, and each plant (a file, its code and the fault) is caught.
#[track_caller]
fn check(rule: Rule, plants: &[(&str, &str, &str)]) {
    let faults = |source: &Source| -> Vec<_> {
        rule(&CRATE, source).iter().map(|fault| format!("{} {fault}\n", source.path)).collect()
    };
    let found: String = CRATE.sources.iter().flat_map(faults).collect();
    assert!(found.is_empty(), "docs/architecture.md forbids this:\n{found}");
    for (path, code, fault) in plants {
        assert_eq!(rule(&CRATE, &Source::new(path, code)), [*fault], "{code}");
    }
}

#[test]
fn imports_point_down() {
    let plants = [
        ("src/link/a.rs", "use crate::protocol::QoS;", "uses protocol::QoS"),
        ("src/link/a.rs", "use crate::{link::Stage, QoS as Q};", "uses protocol::QoS"),
        ("src/protocol/a.rs", "use crate::{link::{self}, QoS};", "uses link"),
        ("src/engine/a.rs", "fn f(_: crate::Handle<'_>) {}", "uses role::client::Handle"),
        ("src/engine/a/b.rs", "use super::super::super::app::Json;", "uses app::Json"),
        ("src/engine/mod.rs", "use super::*;", "uses the whole crate"),
        ("src/engine/a.rs", "use crate as root;", "uses the whole crate"),
        ("src/role/client/a.rs", "use crate::broker::Hub;", "uses role::broker::Hub"),
        ("src/app/a.rs", "macro_rules! m { () => { $crate::plc::f() } }", "uses plc::f"),
        (
            "src/plc/a.rs",
            "f('\"', \"\\\"\", r#\"\"\"#, crate::ffi::A); // crate::ffi::B",
            "uses ffi::A",
        ),
        ("src/extra/mod.rs", "", "is in no layer"),
    ];
    check(Crate::imports_that_point_up, &plants);
    // The root is read rightly only while it has one glob.
    assert_eq!(read("src/lib.rs").matches("::*").count(), 1);
}

#[test]
fn the_protocol_and_the_engine_know_no_role() {
    let plants = [
        ("src/engine/a.rs", "struct Window { is_broker: bool }", "names a role in is_broker"),
        ("src/engine/a.rs", "const MAX_CLIENTS: u8 = 1;", "names a role in MAX_CLIENTS"),
        ("src/protocol/a.rs", "enum E { ServerKeepAlive, ToServer }", "names a role in ToServer"),
    ];
    check(Crate::roles_named_below_the_roles, &plants);
}

#[test]
fn the_app_and_the_bridge_use_only_the_public_client() {
    let plants = [
        ("src/app/a.rs", "client.submit_any(it)", "uses the client's private submit_any"),
        ("src/app/a.rs", "use crate::{Event, Handler};", "uses the client's private Handler"),
        ("src/app/a.rs", "use crate::role::client;", "uses the client's private *"),
        ("src/role/bridge/a.rs", "Client::blank(it)", "uses the client's private blank"),
    ];
    check(Crate::private_calls_on_the_client, &plants);
}

#[test]
fn unsafe_is_only_in_its_stated_homes() {
    let plants = [
        ("src/engine/queue.rs", "fn f() { unsafe { g() } }", "has unsafe"),
        ("src/ffi_too/a.rs", "#![allow(unsafe_code)]", "has unsafe_code"),
    ];
    check(Crate::stray_unsafe, &plants);
    for home in &CRATE.homes_of_unsafe {
        let mut tokens =
            CRATE.sources.iter().filter(|it| is_in(it, home)).flat_map(|it| &it.tokens);
        assert!(tokens.any(|it| it == "unsafe"), "{home} no longer needs to be a home");
    }
}
