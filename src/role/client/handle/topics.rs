//! The calls on registered topics.

use super::Handle;
use crate::engine::{TopicId, TopicState};
use crate::protocol::TopicName;
use crate::role::client::Error;

/// Topics by number.
impl Handle<'_> {
    /// Checks a topic once, and gives it a number to publish by. The last payload received on it
    /// is kept if it has at most `value_capacity` bytes; that needs a subscription too.
    pub fn register(
        &mut self,
        topic: &(impl AsRef<[u8]> + ?Sized),
        value_capacity: usize,
    ) -> Result<TopicId, Error> {
        let topic = TopicName::new(topic).map_err(|_| Error::InvalidTopic)?;
        let topics = self.topics.as_mut().ok_or(Error::TableFull)?;
        self.line.easy.iter_mut().for_each(|it| (it.has_topics, it.skips_plain) = (true, true));
        topics
            .register(topic, value_capacity, &mut self.publisher.ledger.topics)
            .ok_or(Error::TableFull)
    }

    /// Frees a topic's number. Publishes to it that are pending go on.
    pub fn unregister(&mut self, id: TopicId) -> Result<(), Error> {
        if self.topics.as_mut().is_some_and(|topics| topics.unregister(id)) {
            Ok(())
        } else {
            Err(Error::NotFound)
        }
    }

    /// The state of a registered topic, as of the last poll.
    pub fn topic(&self, id: TopicId) -> Option<TopicState<'_>> {
        self.topics.as_ref()?.state(id, &self.publisher.ledger.topics, &self.line.clock)
    }
}
