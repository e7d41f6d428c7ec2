//! The namespace: `spBv1.0/GROUP/VERB/NODE[/DEVICE]`, and `spBv1.0/STATE/HOST`.

use crate::Error;
use crate::protocol::TopicName;
use crate::protocol::wire::Writer;

const NAMESPACE: &[u8] = b"spBv1.0/";
/// The level after the namespace in a host's topic, and the first in that of Sparkplug 2.2.
const STATE: &[u8] = b"STATE/";

/// What a message is for. With a device its name starts with D, and otherwise with N.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verb {
    /// NBIRTH or DBIRTH.
    Birth,
    /// NDEATH or DDEATH.
    Death,
    /// NDATA or DDATA.
    Data,
    /// NCMD or DCMD.
    Command,
}

impl Verb {
    const fn word(self) -> &'static [u8] {
        match self {
            Self::Birth => b"BIRTH",
            Self::Death => b"DEATH",
            Self::Data => b"DATA",
            Self::Command => b"CMD",
        }
    }
}

/// The topic of a message from or to an edge node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topic<'a> {
    /// The Group ID.
    pub group: &'a [u8],
    /// What the message is for.
    pub verb: Verb,
    /// The Edge Node ID.
    pub node: &'a [u8],
    /// The Device ID, or empty.
    pub device: &'a [u8],
}

/// cbindgen:ignore
impl<'a> Topic<'a> {
    /// The most bytes that it has besides its three ids.
    pub const OVERHEAD: usize = NAMESPACE.len() + "/NBIRTH//".len();

    /// The parts of a topic, if it is one of these.
    pub fn read(name: &'a [u8]) -> Option<Self> {
        let mut rest = name.strip_prefix(NAMESPACE).filter(|rest| !rest.ends_with(b"/"))?;
        let [group, verb, node] = [level(&mut rest)?, level(&mut rest)?, level(&mut rest)?];
        let (device, word) = match verb {
            [b'N', word @ ..] => (&[][..], word),
            [b'D', word @ ..] => (level(&mut rest)?, word),
            _ => return None,
        };
        let verbs = [Verb::Data, Verb::Command, Verb::Birth, Verb::Death];
        let verb = verbs.into_iter().find(|verb| verb.word() == word)?;
        rest.is_empty().then_some(Self { group, verb, node, device })
    }

    /// The Host ID in the topic of a STATE message, if it is one.
    pub fn host(name: &'a [u8]) -> Option<&'a [u8]> {
        name.strip_prefix(NAMESPACE)?.strip_prefix(STATE).filter(|id| !id.contains(&b'/'))
    }

    /// Writes it, or fails with [`Error::TooLarge`].
    pub fn write<'r>(&self, room: &'r mut [u8]) -> Result<&'r [u8], Error> {
        let (letter, slash): (&[u8], &[u8]) = match self.device {
            [] => (b"/N", b""),
            _ => (b"/D", b"/"),
        };
        let Self { group, verb, node, device } = *self;
        join(room, &[NAMESPACE, group, letter, verb.word(), b"/", node, slash, device])
    }
}

/// Takes a level that is not empty, and the slash after it.
#[inline(never)]
fn level<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let level = rest.split_off(..rest.iter().take_while(|&&byte| byte != b'/').count())?;
    rest.split_off_first();
    level.first().map(|_| level)
}

pub(super) fn state_topic<'r>(room: &'r mut [u8], host: &str) -> Result<&'r [u8], Error> {
    join(room, &[NAMESPACE, STATE, check_id(host)?])
}

/// The same topic, as Sparkplug 2.2 has it.
pub(super) fn older_state_topic(state_topic: &[u8]) -> &[u8] {
    state_topic.get(NAMESPACE.len()..).unwrap_or_default()
}

/// The filter for all of a group, or with no id for all groups.
pub(super) fn group_filter<'r>(room: &'r mut [u8], group: &str) -> Result<&'r [u8], Error> {
    match group {
        "" => join(room, &[NAMESPACE, b"#"]),
        _ => join(room, &[NAMESPACE, check_id(group)?, b"/#"]),
    }
}

#[inline(never)]
pub(super) fn join<'r>(room: &'r mut [u8], parts: &[&[u8]]) -> Result<&'r [u8], Error> {
    let mut writer = Writer::new(room);
    parts.iter().for_each(|part| writer.bytes(part));
    writer.into_bytes().ok_or(Error::TooLarge)
}

/// Checks an id, which is one level of a topic [topic-structure-namespace-valid-group-id].
#[inline(never)]
pub fn check_id(id: &str) -> Result<&[u8], Error> {
    let is_level = id.len() <= 0xFF && id.bytes().all(|byte| byte != b'/');
    TopicName::new(id).ok().filter(|_| is_level).map(TopicName::as_bytes).ok_or(Error::InvalidName)
}
