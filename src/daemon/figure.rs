//! One figure, under its names in `$SYS/broker` and in the Prometheus metrics.

pub struct Figure {
    /// What follows `$SYS/broker/`.
    pub topic: &'static str,
    /// What follows `rungmq_`. That of a counter ends in `_total`.
    pub metric: &'static str,
    pub help: &'static str,
    pub value: u64,
}

impl Figure {
    pub fn new(
        topic: &'static str,
        metric: &'static str,
        help: &'static str,
        value: impl Into<u64>,
    ) -> Self {
        Self { topic, metric, help, value: value.into() }
    }
}

/// A list of figures, from rows of `value => topic metric help;`.
macro_rules! figures {
    ($($value:expr => $topic:literal $metric:literal $help:literal;)*) => {
        vec![$(Figure::new($topic, $metric, $help, $value)),*]
    };
}

pub(crate) use figures;
