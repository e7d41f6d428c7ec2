//! What one birth says of its metrics, or a Template in it of its members.

use std::hash::Hash;
use std::rc::Rc;

use foldhash::HashMap;
use rungmq::app::sparkplug::{DataType, Metric};

/// About what a metric takes besides its name, and what a Template adds for its own tables.
const METRIC_BYTES: usize = 176;
const TEMPLATE_BYTES: usize = 256;

/// What a birth says of one metric.
pub struct Known {
    pub name: Box<str>,
    pub data_type: DataType,
    pub members: Option<Box<Catalog>>,
}

/// A key that the birth gave to metrics that differ leads to none of them.
type Table<K> = HashMap<K, Option<Rc<Known>>>;

#[derive(Default)]
pub struct Catalog {
    by_alias: Table<u64>,
    by_name: Table<Box<str>>,
    bytes: usize,
}

impl Catalog {
    /// The catalog of some metrics, unless it needs more than `room` bytes.
    pub fn new<'a>(metrics: impl Iterator<Item = Metric<'a>>, room: usize) -> Option<Self> {
        let mut catalog = Self::default();
        for Metric { name, alias, datum, .. } in metrics.filter(|it| !it.name.is_empty()) {
            catalog.bytes += METRIC_BYTES + 2 * name.len();
            let left = room.checked_sub(catalog.bytes)?;
            let members = match datum.template() {
                Some(template) => Some(Box::new(Self::new(template.members(), left)?)),
                None => None,
            };
            catalog.bytes += members.as_ref().map_or(0, |it| TEMPLATE_BYTES + it.bytes);
            let known = Rc::new(Known { name: name.into(), data_type: datum.data_type(), members });
            if let Some(alias) = alias {
                enter(&mut catalog.by_alias, alias, &known);
            }
            enter(&mut catalog.by_name, name.into(), &known);
        }
        Some(catalog)
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The metric that is meant: by its name if it has one, and otherwise by its alias.
    pub fn find(&self, metric: &Metric<'_>) -> Option<&Known> {
        match metric.name {
            "" => self.by_alias.get(&metric.alias?)?.as_deref(),
            name => self.by_name.get(name)?.as_deref(),
        }
    }
}

fn enter<K: Hash + Eq>(table: &mut Table<K>, key: K, new: &Rc<Known>) {
    let place = table.entry(key).or_insert_with(|| Some(new.clone()));
    place.take_if(|old| old.name != new.name || old.data_type != new.data_type);
}
