//! The Sparkplug blocks.

mod host;
#[cfg(feature = "openplc")]
mod linux;
mod node;

use rungmq::app::sparkplug::{Metric, Payload, PayloadWriter, Quality};

use crate::plant::{EPOCH_MS, Plant};

/// A message in a line: its topic from the verb on, and each metric as `name=value`.
fn describe(topic: &str, payload: &[u8]) -> String {
    let topic = topic.trim_start_matches("spBv1.0/").trim_start_matches("Leeds/");
    if topic.starts_with("STATE/") {
        return format!("{topic} {}", payload.escape_ascii().to_string().contains("true"));
    }
    let metrics = Payload::read(payload).unwrap().metrics().map(Result::unwrap);
    let shown = metrics.filter(|it| it.name != "Node Control/Rebirth").map(|it| {
        let name =
            if it.name.is_empty() { format!("#{}", it.alias.unwrap()) } else { it.name.into() };
        let value = it.datum.value().map_or("null".into(), |it| format!("{it:?}"));
        let quality = Some(it.properties.quality()).filter(|&it| it != Quality::Good);
        format!(" {name}={value}{}", quality.map_or(String::new(), |it| format!("!{it}")))
    });
    format!("{topic}{}", shown.collect::<String>())
}

impl Plant {
    /// What the broker has taken since this was last asked, once the program has had time.
    fn said(&mut self) -> Vec<String> {
        self.settle();
        self.broker().delivered.drain(..).map(|it| describe(&it.topic, &it.payload)).collect()
    }

    fn will(&self, connection: usize) -> Option<String> {
        let will = self.broker().connects()[connection].will?;
        Some(describe(will.topic.as_str(), will.payload))
    }

    /// Has the broker send a message, whose topic is given from the verb on.
    fn hear(&self, topic: &str, seq: Option<u8>, metrics: &[(Metric<'_>, Option<Quality>)]) {
        let mut room = vec![0; 20_000];
        let mut payload = PayloadWriter::new(&mut room);
        payload.timestamp(EPOCH_MS);
        seq.into_iter().for_each(|seq| _ = payload.seq(seq));
        metrics
            .iter()
            .for_each(|(metric, quality)| _ = payload.metric_of_quality(metric, *quality));
        self.live(&format!("spBv1.0/Leeds/{topic}"), payload.finish().unwrap());
    }
}

/// Metrics of good quality, as `"name": value`.
macro_rules! metrics {
    ($($name:literal: $value:expr),*) => {
        &[$((rungmq::app::sparkplug::Metric::new($name, $value), None)),*]
    };
}

use metrics;
