//! A numbered series of messages, which either end can make and check. `socket/load.c` makes the
//! same series.

/// The topics of a series, taken in turn, and the size of its payloads.
#[derive(Clone)]
pub struct Messages {
    pub topics: Vec<String>,
    payload: Vec<u8>,
    arrived: usize,
}

impl Messages {
    pub fn new(topics: Vec<String>, size: usize) -> Self {
        Self { topics, payload: vec![0; size], arrived: 0 }
    }

    /// The topic and payload at a place in the series.
    pub fn get(&mut self, sequence: usize) -> (&str, &[u8]) {
        let stamp = (sequence as u32).to_le_bytes();
        let stamp_len = stamp.len().min(self.payload.len());
        self.payload.fill((sequence % 251) as u8);
        self.payload[..stamp_len].copy_from_slice(&stamp[..stamp_len]);
        (&self.topics[sequence % self.topics.len()], &self.payload)
    }

    /// Counts a message, which must be the next of the series.
    pub fn check(&mut self, topic: &[u8], payload: &[u8]) {
        let sequence = self.arrived;
        let expected = self.get(sequence);
        assert!(topic == expected.0.as_bytes(), "message {sequence} has the wrong topic");
        assert!(payload == expected.1, "message {sequence} has the wrong payload");
        self.arrived += 1;
    }

    /// How many have been checked.
    pub fn arrived(&self) -> usize {
        self.arrived
    }
}

/// `count` topics, each `pattern` with a number in place of its `#`.
pub fn topics(pattern: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| pattern.replace('#', &format!("{number:02}"))).collect()
}

/// The 24-byte topics of `client-load.c`, of which that has 40.
pub fn plant_topics(count: usize) -> Vec<String> {
    topics("plant/line#/temperature", count)
}
