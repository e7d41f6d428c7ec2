//! The two things that rustls does not tell of a certificate (RFC 5280, section 4.1): its dates, and
//! its subject's common name. Whether to trust it is decided there.

const VERSION: u8 = 0xA0;
const UTF8_STRING: u8 = 0x0C;
const PRINTABLE_STRING: u8 = 0x13;
const TELETEX_STRING: u8 = 0x14;
const IA5_STRING: u8 = 0x16;
const UTC_TIME: u8 = 0x17;
const BMP_STRING: u8 = 0x1E;
/// 2.5.4.3
const COMMON_NAME: &[u8] = &[0x55, 4, 3];

pub struct Certificate<'a> {
    validity: &'a [u8],
    subject: &'a [u8],
}

impl<'a> Certificate<'a> {
    pub fn parse(der: &'a [u8]) -> Option<Self> {
        let (_, certificate) = values(der).next()?;
        let (_, signed) = values(certificate).next()?;
        // The serial number, the algorithm and the issuer come first.
        let mut fields = values(signed).skip_while(|(tag, _)| *tag == VERSION).skip(3);
        Some(Self { validity: fields.next()?.1, subject: fields.next()?.1 })
    }

    /// Its first and last second, in Unix time.
    pub fn validity(&self) -> Option<(u64, u64)> {
        let mut times = values(self.validity).map(unix_time);
        times.next()?.zip(times.next()?)
    }

    /// The first, if there are several, as mosquitto has it.
    pub fn common_name(&self) -> Option<String> {
        let mut attributes = values(self.subject).flat_map(|(_, set)| values(set));
        let (tag, text) = attributes.find_map(|(_, attribute)| {
            let mut parts = values(attribute);
            parts.next().filter(|(_, kind)| *kind == COMMON_NAME).and(parts.next())
        })?;
        match tag {
            UTF8_STRING | PRINTABLE_STRING | IA5_STRING => String::from_utf8(text.into()).ok(),
            TELETEX_STRING => Some(text.iter().copied().map(char::from).collect()),
            BMP_STRING => {
                let units = text.as_chunks().0.iter().copied().map(u16::from_be_bytes);
                char::decode_utf16(units).map(Result::ok).collect()
            }
            _ => None,
        }
    }
}

/// The tag and contents of each DER value in a row.
fn values(mut der: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[tag, first], rest) = der.split_first_chunk()?;
        let (len, rest) = match first {
            ..=0x7F => (first.into(), rest),
            0x81..=0x83 => {
                let (digits, rest) = rest.split_at_checked((first & 3).into())?;
                (digits.iter().fold(0, |len, &digit| len << 8 | usize::from(digit)), rest)
            }
            _ => return None,
        };
        let contents;
        (contents, der) = rest.split_at_checked(len)?;
        Some((tag, contents))
    })
}

fn unix_time((tag, text): (u8, &[u8])) -> Option<u64> {
    let number = |pair: &[u8; 2]| str::from_utf8(pair).ok()?.parse::<i64>().ok();
    let mut pairs = text.as_chunks().0.iter().map(number);
    let mut next = || pairs.next().flatten();
    let year = match (tag, next()?) {
        (UTC_TIME, year @ ..50) => 2000 + year,
        (UTC_TIME, year) => 1900 + year,
        (_, century) => century * 100 + next()?,
    };
    // Years start in March here, so that a leap day comes last.
    let (year, month) = match next()? {
        month @ ..3 => (year - 1, month + 9),
        month => (year, month - 3),
    };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (month * 153 + 2) / 5 + next()?;
    let seconds = (((days - 719_469) * 24 + next()?) * 60 + next()?) * 60 + next()?;
    Some(seconds.try_into().unwrap_or(0))
}
