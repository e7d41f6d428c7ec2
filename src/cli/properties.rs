//! `-D PACKET NAME VALUE`: the properties of 5.0, by mosquitto's names for them.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rungmq::Properties;
use rungmq::protocol::properties::{Entry, Place, Shape};
use rungmq::protocol::{PacketType, PropertyId, PropertyWriter};

use PropertyId::*;

const MESSAGE: &[&str] = &["publish", "will"];

/// Each property that a user may set, and where. The client states the others itself.
const NAMES: [(&str, PropertyId, &[&str]); 12] = [
    ("content-type", ContentType, MESSAGE),
    ("correlation-data", CorrelationData, MESSAGE),
    ("message-expiry-interval", MessageExpiryInterval, MESSAGE),
    ("payload-format-indicator", PayloadFormatIndicator, MESSAGE),
    ("response-topic", ResponseTopic, MESSAGE),
    ("will-delay-interval", WillDelayInterval, &["will"]),
    ("subscription-identifier", SubscriptionIdentifier, &["subscribe"]),
    ("receive-maximum", ReceiveMaximum, &["connect"]),
    ("request-problem-information", RequestProblemInformation, &["connect"]),
    ("request-response-information", RequestResponseInformation, &["connect"]),
    ("session-expiry-interval", SessionExpiryInterval, &["connect", "disconnect"]),
    ("user-property", UserProperty, &["connect", "disconnect", "publish", "subscribe", "will"]),
];

/// A list of properties that owns its bytes.
#[derive(Default)]
pub struct List(Vec<u8>);

impl List {
    pub fn get(&self) -> Properties<'_> {
        Properties::new(&self.0).expect("each property was checked when it was added")
    }

    fn push(&mut self, entry: Entry<'_>, place: Place) -> Result<()> {
        let mut buffer = vec![0; entry.name.len() + entry.bytes.len() + 5];
        let mut writer = PropertyWriter::new(&mut buffer);
        writer.push(entry)?;
        self.0.extend(writer.finish().as_bytes());
        Ok(self.get().check(place)?)
    }
}

/// All that the `-D` flags of one command say.
#[derive(Default)]
pub struct Lists {
    pub connect: List,
    pub will: List,
    pub disconnect: List,
    /// For PUBLISH or for SUBSCRIBE, whichever the command sends.
    pub request: List,
    /// The client takes these two as settings, and writes the properties itself.
    pub session_expiry_s: Option<u32>,
    pub receive_maximum: Option<u16>,
}

impl Lists {
    /// Reads the words of every `-D` in a row, for a command that sends `request` packets.
    pub fn parse(mut words: &[OsString], request: PacketType) -> Result<Self> {
        let mut lists = Self::default();
        while let [packet, name, rest @ ..] = words {
            let (packet, name) = (packet.to_string_lossy(), name.to_string_lossy());
            words = lists
                .add(&packet.to_lowercase(), &name, rest, request)
                .with_context(|| format!("-D {packet} {name}"))?;
        }
        ensure!(words.is_empty(), "-D has a word too many; quote a value that holds spaces");
        Ok(lists)
    }

    /// Takes the value from the start of `words`, and returns the rest.
    fn add<'w>(
        &mut self,
        packet: &str,
        name: &str,
        words: &'w [OsString],
        request: PacketType,
    ) -> Result<&'w [OsString]> {
        let request_name = if request == PacketType::Publish { "publish" } else { "subscribe" };
        let (list, place) = match packet {
            "connect" => (&mut self.connect, PacketType::Connect.into()),
            "disconnect" => (&mut self.disconnect, PacketType::Disconnect.into()),
            "will" => (&mut self.will, Place::WILL),
            _ if packet == request_name => (&mut self.request, request.into()),
            _ => bail!("the packet must be connect, {request_name}, will or disconnect"),
        };
        let (entry, rest) = read_entry(identify(packet, name)?, words)?;
        let longest = entry.name.len().max(entry.bytes.len());
        ensure!(longest <= u16::MAX.into(), "it can be at most 65,535 bytes; shorten it");
        match (packet, entry.id) {
            ("connect", SessionExpiryInterval) => self.session_expiry_s = Some(entry.number),
            (_, ReceiveMaximum) => {
                let number = u16::try_from(entry.number).ok().filter(|&number| number > 0);
                self.receive_maximum = Some(number.context("it must be 1 to 65535")?);
            }
            _ => list.push(entry, place)?,
        }
        Ok(rest)
    }
}

fn identify(packet: &str, name: &str) -> Result<PropertyId> {
    let offered = NAMES.iter().filter(|(.., packets)| packets.contains(&packet));
    let found = offered.clone().find(|(known, ..)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, id, _)| id).ok_or_else(|| {
        let names: Vec<_> = offered.map(|&(name, ..)| name).collect();
        anyhow!("that cannot be set; choose from {}", names.join(", "))
    })
}

fn read_entry(id: PropertyId, words: &[OsString]) -> Result<(Entry<'_>, &[OsString])> {
    Ok(match (id.shape(), words) {
        (Shape::Pair, [name, value, rest @ ..]) => {
            (Entry { name: name.as_bytes(), ..Entry::bytes(id, value.as_bytes()) }, rest)
        }
        (Shape::Pair, _) => bail!("it needs a name and a value"),
        (_, []) => bail!("it needs a value"),
        (shape, [value, rest @ ..]) if shape.is_number() => {
            let number = value.to_str().and_then(|text| text.parse().ok());
            let number = number.with_context(|| format!("{value:?} is not a whole number"))?;
            (Entry::number(id, number), rest)
        }
        (_, [value, rest @ ..]) => (Entry::bytes(id, value.as_bytes()), rest),
    })
}
