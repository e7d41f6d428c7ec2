//! PEM files, and the dates and name of a certificate.

use base64ct::{Base64, Encoding};
use rungmq::link::posix::{Pem, credentials};
use rungmq_fuzz::Input;

use crate::listeners::x509::Certificate;

/// What a file gives as authorities, as revocation lists, and as a certificate with its key.
fn read(text: impl Into<Vec<u8>>) -> [Result<Vec<Vec<u8>>, String>; 3] {
    let file = ("the file", &Pem::bytes(text));
    [
        credentials::authorities(file)
            .map(|all| all.roots.iter().map(|it| it.subject.to_vec()).collect()),
        credentials::revocations(file).map(|all| all.iter().map(|it| it.to_vec()).collect()),
        credentials::identity(file, file).map(|it| it.cert.iter().map(|it| it.to_vec()).collect()),
    ]
    .map(|result| result.map_err(|error| error.to_string()))
}

/// Line ends and indents change nothing.
pub fn pem(input: Input<'_>) {
    let clean = read(input.0);
    // A blank after a bare BEGIN would make it the start of a label.
    if input.0.starts_with(b"-----") && !input.0.windows(6).any(|it| it == b"BEGIN\n") {
        let lines: Vec<_> = input.0.split(|&byte| byte == b'\n').collect();
        assert_eq!(read(lines.join(&b" \r\n\t"[..])), clean);
    }
}

/// Any bytes come back out of PEM, and we can read each certificate that rustls can.
pub fn der(mut input: Input<'_>) {
    let (width, end) = (input.pick(&[64, 76, 1, 4096]), input.pick(&["\n", "\r\n", "\r", " \n "]));
    let (start, base64) =
        (input.pick(&["", "\u{FEFF}", "subject=a\n"]), Base64::encode_string(input.0));
    let lines: Vec<_> = base64.as_bytes().chunks(width).map(String::from_utf8_lossy).collect();
    let section = |label| {
        format!("{start}-----BEGIN {label}-----{end}{}{end}-----END {label}-----", lines.join(end))
    };
    let [authorities, lists, _] =
        read(["CERTIFICATE", "X509 CRL", "PRIVATE KEY"].map(section).concat());
    assert_eq!(lists, Ok(vec![input.0.to_vec()]));

    let ours = Certificate::parse(input.0).map(|it| (it.validity(), it.common_name()));
    assert!(authorities.is_err() || ours.is_some());
}

fn value(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let contents = parts.concat();
    let head = match (contents.len() as u16).to_be_bytes() {
        [0, short @ ..0x80] => vec![tag, short],
        [0, low] => vec![tag, 0x81, low],
        [high, low] => vec![tag, 0x82, high, low],
    };
    [head, contents].concat()
}

/// A certificate gives back the date and the name that it was made with.
pub fn fields(mut input: Input<'_>) {
    let is_leap = |year: u64| {
        year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400))
    };
    let [year, month, day, hour, minute, second] = input.array().map(u64::from);
    let (year, month, hour, minute, second) =
        (1970 + 2 * year, month as usize % 12, hour % 24, minute % 60, second % 60);
    let months = [31, 28 + u64::from(is_leap(year)), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let day = day % months[month];
    let years: u64 = (1970..year).map(|year| 365 + u64::from(is_leap(year))).sum();
    let days = years + months[..month].iter().sum::<u64>() + day;
    let unix_time = ((days * 24 + hour) * 60 + minute) * 60 + second;
    let date = format!("{year}{:02}{:02}{hour:02}{minute:02}{second:02}Z", month + 1, day + 1);
    let (tag, date) = if year < 2050 { (0x17, &date[2..]) } else { (0x18, &date[..]) };
    let date = value(tag, &[date.as_bytes()]);

    let (is_wide, has_version) = (input.flag(), input.flag());
    let (unit, name) = (input.run(), String::from_utf8_lossy(input.0));
    let wide: Vec<u8> = name.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let text = if is_wide { value(0x1E, &[&wide]) } else { value(0x0C, &[name.as_bytes()]) };
    let attribute =
        |kind, text: &[u8]| value(0x31, &[&value(0x30, &[&[6, 3, 0x55, 4, kind], text])]);
    let subject = value(0x30, &[&attribute(11, &value(0x0C, &[unit])), &attribute(3, &text)]);
    let version: &[u8] = if has_version { &[0xA0, 3, 2, 1, 2] } else { &[] };
    let issuer = value(0x30, &[&attribute(3, b"\x0C\x02ca")]);
    let validity = value(0x30, &[&date, &date]);
    let signed = value(0x30, &[version, &[2, 1, 1, 0x30, 0], &issuer, &validity, &subject]);

    let der = value(0x30, &[&signed]);
    let certificate = Certificate::parse(&der).unwrap();
    assert_eq!(certificate.validity(), Some((unix_time, unix_time)));
    assert_eq!(certificate.common_name().as_deref(), Some(&*name));
}
