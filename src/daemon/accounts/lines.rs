//! The lines of a password or ACL file.

pub const MOST_MEGABYTES: u64 = 64;

pub struct Line<'a> {
    pub number: usize,
    /// All of it, with its end.
    pub whole: &'a str,
    /// What it says, without the blanks around that. It is empty for a comment.
    pub content: &'a str,
}

/// Lines end in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut rest = text;
    (1..).map_while(move |number| {
        let end = rest
            .find(['\r', '\n'])
            .map_or(rest.len(), |at| at + if rest[at..].starts_with("\r\n") { 2 } else { 1 });
        let whole;
        (whole, rest) = rest.split_at(end);
        let content = Some(trim(whole)).filter(|content| !content.starts_with('#'));
        (!whole.is_empty()).then(|| Line { number, whole, content: content.unwrap_or_default() })
    })
}

/// Files that were joined have byte-order marks in the middle, which count as blanks.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|it: char| it.is_whitespace() || it == '\u{FEFF}')
}
