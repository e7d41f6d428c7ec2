//! The server's answer to the opening request (RFC 6455, section 4.1), judged as it comes.

use super::Fault;

const ACCEPT: &[u8] = b"sec-websocket-accept:";

/// The lines that must come, a bit for each.
const SWITCHING: u8 = 1;
const UPGRADE: u8 = 2;
const CONNECTION: u8 = 4;
const ACCEPTED: u8 = 8;
const SUBPROTOCOL: u8 = 16;
const ALL: u8 = 31;

pub struct Answer {
    /// The start of the present line, without blanks, and in lower case where case means nothing.
    line: [u8; 52],
    len: usize,
    seen: u8,
    accept_key: [u8; 28],
}

impl Answer {
    pub fn new(accept_key: [u8; 28]) -> Self {
        Self { line: [0; 52], len: 0, seen: 0, accept_key }
    }

    /// Takes one byte, and says whether it was the last of a good answer.
    pub fn take(&mut self, byte: u8) -> Result<bool, Fault> {
        match byte {
            _ if self.seen == 0 && self.len == 0 && byte != b'H' => return Err(Fault::NotHttp),
            b' ' | b'\t' | b'\r' => {}
            b'\n' if self.len == 0 && self.seen == ALL => return Ok(true),
            b'\n' if self.len == 0 => return Err(Fault::NotAgreed),
            b'\n' => (self.seen, self.len) = (self.seen | self.judge_line()?, 0),
            _ => {
                let keeps_case = self.line().starts_with(ACCEPT);
                if let Some(place) = self.line.get_mut(self.len) {
                    *place = if keeps_case { byte } else { byte.to_ascii_lowercase() };
                    self.len += 1;
                }
            }
        }
        Ok(false)
    }

    fn line(&self) -> &[u8] {
        self.line.get(..self.len).unwrap_or_default()
    }

    fn judge_line(&self) -> Result<u8, Fault> {
        let line = self.line();
        if self.seen == 0 {
            let status = line.strip_prefix(b"http/1.").and_then(|rest| rest.get(1..4));
            let digits = status.filter(|it| it.iter().all(u8::is_ascii_digit));
            let add = |sum: u16, digit: &u8| sum.wrapping_mul(10).wrapping_add((digit & 15).into());
            return match digits.ok_or(Fault::NotHttp)?.iter().fold(0, add) {
                101 => Ok(SWITCHING),
                status => Err(Fault::Status(status)),
            };
        }
        let says_upgrade =
            |value: &[u8]| value.starts_with(b"upgrade") || value.ends_with(b"upgrade");
        Ok(match line {
            b"upgrade:websocket" => UPGRADE,
            b"sec-websocket-protocol:mqtt" => SUBPROTOCOL,
            _ if line.strip_prefix(b"connection:").is_some_and(says_upgrade) => CONNECTION,
            _ if line.strip_prefix(ACCEPT) == Some(&self.accept_key) => ACCEPTED,
            _ if line.starts_with(b"sec-websocket-extensions:") => return Err(Fault::NotAgreed),
            _ => 0,
        })
    }
}
