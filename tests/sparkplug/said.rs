//! Messages as a test writes and reads them.

pub use rungmq::app::sparkplug::{Payload, Topic, *};
pub use rungmq::app::{Reporting, Value};

pub use crate::rig::*;

/// The time of day at which each story starts.
pub const EPOCH: u64 = 1_800_000_000_000;

pub fn block(size: usize) -> &'static mut [std::mem::MaybeUninit<u8>] {
    Box::leak(Box::new_uninit_slice(size))
}

pub fn room() -> &'static mut [u8] {
    vec![0; 2048].leak()
}

pub fn payload(seq: Option<u8>, metrics: &[Metric<'_>]) -> Vec<u8> {
    let mut room = vec![0; 64 + 512 * metrics.len()];
    let mut writer = PayloadWriter::new(&mut room);
    writer.timestamp(EPOCH);
    metrics.iter().for_each(|metric| _ = writer.metric(metric));
    seq.into_iter().for_each(|seq| _ = writer.seq(seq));
    writer.finish().unwrap().to_vec()
}

pub fn aliased<'a>(name: &'a str, alias: u64, datum: impl Into<Datum<'a>>) -> Metric<'a> {
    Metric { alias: Some(alias), ..Metric::new(name, datum) }
}

/// By its alias alone, and without its type.
pub fn bare<'a>(alias: u64, datum: impl Into<Datum<'a>>) -> Metric<'a> {
    aliased("", alias, datum.into().untyped())
}

/// A field of Protocol Buffers that holds bytes, written without the library.
pub fn field(tag: u16, bytes: &[u8]) -> Vec<u8> {
    [varint(u64::from(tag) << 3 | 2), varint(bytes.len() as u64), bytes.to_vec()].concat()
}

pub fn number_field(tag: u16, number: u64) -> Vec<u8> {
    [varint(u64::from(tag) << 3), varint(number)].concat()
}

pub fn varint(number: u64) -> Vec<u8> {
    match number {
        ..0x80 => vec![number as u8],
        _ => [vec![number as u8 | 0x80], varint(number >> 7)].concat(),
    }
}

/// The one metric of a payload whose metric has these fields.
pub fn read_metric(fields: &[Vec<u8>]) -> Result<Metric<'static>, Flaw> {
    Payload::read(field(2, &fields.concat()).leak())?.metrics().next().unwrap()
}

/// A message that reached the broker.
#[derive(Clone, Debug, PartialEq)]
pub struct Said {
    /// Its topic, after `spBv1.0/plant/`.
    pub topic: String,
    pub seq: Option<u64>,
    pub timestamp_ms: Option<u64>,
    pub metrics: Vec<Metric<'static>>,
    pub qos: QoS,
    pub retain: bool,
}

impl Said {
    pub fn new(topic: &str, bytes: &[u8], qos: QoS, retain: bool) -> Self {
        let payload = Payload::read(bytes.to_vec().leak()).unwrap();
        Self {
            topic: topic.strip_prefix("spBv1.0/plant/").unwrap().into(),
            seq: payload.seq,
            timestamp_ms: payload.timestamp_ms,
            metrics: payload.metrics().map(Result::unwrap).collect(),
            qos,
            retain,
        }
    }

    pub fn named(&self, name: &str) -> Metric<'static> {
        *self.metrics.iter().find(|it| it.name == name).unwrap()
    }

    pub fn values(&self) -> Vec<Datum<'static>> {
        self.metrics.iter().map(|it| it.datum).collect()
    }
}

pub fn topics(said: &[Said]) -> Vec<&str> {
    said.iter().map(|it| it.topic.as_str()).collect()
}

impl<P: Program> Rig<P> {
    /// What has reached the broker since this was last asked, other than STATE.
    pub fn said(&mut self) -> Vec<Said> {
        self.settle();
        let letters = self.broker().delivered.drain(..).filter(|it| !it.topic.contains("STATE"));
        letters.map(|it| Said::new(&it.topic, &it.payload, it.qos, it.retain)).collect()
    }

    pub fn live(&mut self, topic: &str, payload: impl AsRef<[u8]>) {
        self.receive(&Letter::new(topic, payload, AtMostOnce, 0));
    }

    pub fn retained(&mut self, topic: &str, payload: impl AsRef<[u8]>) {
        self.receive(&Letter { retain: true, ..Letter::new(topic, payload, AtMostOnce, 0) });
    }
}

pub fn state(is_online: bool, timestamp_ms: u64) -> String {
    format!(r#"{{"online":{is_online},"timestamp":{timestamp_ms}}}"#)
}
