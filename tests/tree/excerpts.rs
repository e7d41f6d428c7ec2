//! The manual's excerpts of the source. Each is fenced as `rs`, and its first line names its file.

use crate::read;

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn each_excerpt_is_in_its_file() {
    let page = read("docs/extending.md");
    let excerpts: Vec<_> = page.split("```rs\n// ").skip(1).collect();
    assert!(!excerpts.is_empty() && excerpts.len() == page.matches("```rs").count());
    for excerpt in excerpts {
        let (path, code) = excerpt.split_once("```").unwrap().0.split_once('\n').unwrap();
        assert!(words(&read(path)).contains(&words(code)), "{path} no longer has:\n{code}");
    }
}
