//! Enough of Rust's grammar to see what a file names.

use std::iter::{Peekable, from_fn};
use std::str::Chars;

/// A file of the crate, as words and signs, without its comments and the insides of its literals.
#[derive(Clone)]
pub struct Source {
    pub path: String,
    pub tokens: Vec<String>,
}

/// What one branch of a path or a `use` leads to, and the name that it then goes by.
pub struct Import {
    pub path: Vec<String>,
    pub name: String,
}

impl Source {
    pub fn new(path: &str, text: &str) -> Self {
        Self { path: path.into(), tokens: tokens(text) }
    }

    /// Its module's path from the crate's root.
    pub fn module(&self) -> Vec<String> {
        let parts = self.path.trim_end_matches(".rs").split('/').skip(1);
        parts.filter(|part| !["mod", "lib"].contains(part)).map(String::from).collect()
    }

    /// The tokens after each place that has these.
    pub fn after<'a>(&'a self, start: &'a [&str]) -> impl Iterator<Item = &'a [String]> {
        let places = self.tokens.windows(start.len()).enumerate().filter(move |it| it.1 == start);
        places.map(|(at, _)| &self.tokens[at + start.len()..])
    }

    /// Every path that starts at `crate` or `super`, from the crate's root.
    pub fn paths(&self) -> Vec<Vec<String>> {
        let mut found = vec![];
        for (at, three) in self.tokens.windows(3).enumerate() {
            let starts = ["crate", "super"].contains(&&*three[1]) && three[0] != "::";
            if starts && three[2] != ")" {
                found.extend(self.imports(&self.tokens[at + 1..]).into_iter().map(|it| it.path));
            }
        }
        found
    }

    /// The branches of the path at the start of `tokens`.
    pub fn imports(&self, mut tokens: &[String]) -> Vec<Import> {
        let mut found = vec![];
        branch(&mut tokens, self.module(), &mut found);
        found
    }
}

fn branch(tokens: &mut &[String], mut path: Vec<String>, found: &mut Vec<Import>) {
    while let Some(token) = tokens.split_off_first() {
        match token.as_str() {
            "{" => {
                while !skip(tokens, "}") && !tokens.is_empty() {
                    branch(tokens, path.clone(), found);
                    skip(tokens, ",");
                }
                return;
            }
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" => {}
            _ => path.push(token.clone()),
        }
        if !skip(tokens, "::") {
            break;
        }
    }
    let name = if skip(tokens, "as") { tokens.split_off_first() } else { path.last() };
    found.push(Import { name: name.cloned().unwrap_or_default(), path });
}

fn skip(tokens: &mut &[String], token: &str) -> bool {
    tokens.first().is_some_and(|it| it == token) && tokens.split_off_first().is_some()
}

fn tokens(text: &str) -> Vec<String> {
    let is_word = |letter: &char| letter.is_alphanumeric() || *letter == '_';
    let (mut letters, mut tokens) = (text.chars().peekable(), vec![]);
    while let Some(letter) = letters.next() {
        match letter {
            '/' if letters.next_if_eq(&'/').is_some() => skip_past(&mut letters, "\n"),
            '/' if letters.next_if_eq(&'*').is_some() => skip_past(&mut letters, "*/"),
            ':' if letters.next_if_eq(&':').is_some() => tokens.push("::".into()),
            '"' => skip_literal(&mut letters, '"'),
            // Any other is a lifetime's.
            '\'' if letters.peek() == Some(&'\\') || letters.clone().nth(1) == Some('\'') => {
                skip_literal(&mut letters, '\'');
            }
            _ if is_word(&letter) => {
                let word: String =
                    [letter].into_iter().chain(from_fn(|| letters.next_if(is_word))).collect();
                let may_be_raw = ["r", "br", "cr"].contains(&&*word);
                let hashes: String =
                    from_fn(|| letters.next_if(|&it| may_be_raw && it == '#')).collect();
                match letters.next_if(|&it| may_be_raw && it == '"') {
                    Some(quote) => skip_past(&mut letters, &format!("{quote}{hashes}")),
                    None => tokens.push(word),
                }
            }
            _ if letter.is_whitespace() => {}
            _ => tokens.push(letter.into()),
        }
    }
    tokens
}

fn skip_past(letters: &mut Peekable<Chars<'_>>, end: &str) {
    let mut seen = String::new();
    while !seen.ends_with(end) && letters.peek().is_some() {
        seen.extend(letters.next());
    }
}

fn skip_literal(letters: &mut Peekable<Chars<'_>>, quote: char) {
    while let Some(letter) = letters.next().filter(|&it| it != quote) {
        if letter == '\\' {
            letters.next();
        }
    }
}
