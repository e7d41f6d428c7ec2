//! The last births of each node and its devices, in bounded memory.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use rungmq::app::sparkplug::{Payload, Topic, Verb};

use super::catalog::Catalog;
use crate::report::say;

/// Past this, the nodes that have been silent for longest are forgotten.
const BUDGET: usize = 64 << 20;
/// What is left of the budget then. It is also the most that one birth may take.
const LOW_WATER: usize = BUDGET / 4 * 3;
/// About what a node or a device takes, besides its id and its metrics.
const OVERHEAD: usize = 512;

/// The least time between two requests to a node. It doubles while they go on.
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Births {
    nodes: HashMap<Box<[u8]>, Node>,
    /// The key of the node that was last looked for.
    key: Vec<u8>,
    bytes: usize,
    /// Counts the look-ups, to tell which nodes have been silent.
    turn: u64,
}

#[derive(Default)]
struct Node {
    /// By Device ID, or none for its own. Some nodes number each device's aliases from the start.
    catalogs: HashMap<Box<[u8]>, Catalog>,
    /// What the catalogs take.
    bytes: usize,
    last_turn: u64,
    /// When its birth was last wanted, and the pause that followed.
    asked: Option<(Instant, Duration)>,
}

/// A node's ids, for a person.
pub fn name_of(topic: &Topic<'_>) -> String {
    String::from_utf8_lossy(&[topic.group, topic.node].join(&b'/')).into_owned()
}

impl Births {
    /// What the last birth said of the node or device that a message is about. A birth explains itself.
    pub fn catalog(&mut self, topic: &Topic<'_>) -> Option<&Catalog> {
        self.find(topic).filter(|_| topic.verb != Verb::Birth)?.catalogs.get(topic.device)
    }

    /// Takes a birth, in place of the last one on its topic.
    pub fn learn(&mut self, topic: &Topic<'_>, birth: &Payload<'_>) {
        self.change(topic, |node| node.remove(topic.device));
        let Some(catalog) = Catalog::new(birth.metrics().flatten(), LOW_WATER) else {
            return say(format_args!("a birth of {:?} is too large to remember", name_of(topic)));
        };
        self.change(topic, |node| {
            node.bytes += cost(topic.device, &catalog);
            node.catalogs.insert(topic.device.into(), catalog);
        });
    }

    /// Forgets a device, or a node with its devices.
    pub fn forget(&mut self, topic: &Topic<'_>) {
        self.change(topic, |node| match topic.device {
            [] => (node.catalogs, node.bytes) = Default::default(),
            device => node.remove(device),
        });
    }

    /// Forgets every birth, and says whether there were any.
    pub fn forget_all(&mut self) -> bool {
        std::mem::take(self).nodes.values().any(|node| node.bytes > 0)
    }

    /// Whether a node's birth has not been wanted lately. If so, a pause begins.
    pub fn is_time_to_ask(&mut self, topic: &Topic<'_>) -> bool {
        self.change(topic, |node| {
            let pause = match node.asked.map(|(at, pause)| (at.elapsed(), pause)) {
                Some((age, pause)) if age < pause => return false,
                Some((age, pause)) if age < LONGEST_PAUSE * 2 => LONGEST_PAUSE.min(pause * 2),
                _ => FIRST_PAUSE,
            };
            node.asked = Some((Instant::now(), pause));
            true
        })
    }

    fn find(&mut self, topic: &Topic<'_>) -> Option<&mut Node> {
        self.key.clear();
        [topic.group, b"/", topic.node].iter().for_each(|part| self.key.extend_from_slice(part));
        self.turn += 1;
        let node = self.nodes.get_mut(&self.key[..])?;
        node.last_turn = self.turn;
        Some(node)
    }

    /// Changes a node, which may be new, and keeps to the budget.
    fn change<T>(&mut self, topic: &Topic<'_>, change: impl FnOnce(&mut Node) -> T) -> T {
        let node = match self.find(topic) {
            Some(node) => node,
            None => {
                self.bytes += OVERHEAD + self.key.len();
                let node = Node { last_turn: self.turn, ..Node::default() };
                self.nodes.entry(self.key[..].into()).or_insert(node)
            }
        };
        let (before, result, after) = (node.bytes, change(node), node.bytes);
        self.bytes = self.bytes - before + after;
        if self.bytes > BUDGET {
            self.make_room();
        }
        result
    }

    fn make_room(&mut self) {
        let mut nodes = Vec::from_iter(self.nodes.drain());
        nodes.sort_unstable_by_key(|(_, node)| node.last_turn);
        let mut forgotten = 0;
        for (key, node) in nodes {
            if self.bytes > LOW_WATER {
                self.bytes -= OVERHEAD + key.len() + node.bytes;
                forgotten += 1;
            } else {
                self.nodes.insert(key, node);
            }
        }
        say(format_args!(
            "the births fill {} MiB, so the quietest nodes are forgotten ({forgotten}); \
             follow fewer with -t",
            BUDGET >> 20
        ));
    }
}

impl Node {
    fn remove(&mut self, device: &[u8]) {
        self.bytes -= self.catalogs.remove(device).map_or(0, |catalog| cost(device, &catalog));
    }
}

fn cost(device: &[u8], catalog: &Catalog) -> usize {
    OVERHEAD + device.len() + catalog.bytes()
}
