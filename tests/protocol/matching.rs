//! Matching against a naive model, and overlap against trying every name.

use rungmq::protocol::TopicFilter;

use crate::by_hand::{filter, name};

/// Every topic of up to `depth` levels from `words`.
fn topics(words: &[&str], depth: usize) -> Vec<String> {
    let mut level: Vec<String> = words.iter().map(ToString::to_string).collect();
    let mut all = level.clone();
    for _ in 1..depth {
        let longer = |start| words.iter().map(move |word| format!("{start}/{word}"));
        level = level.iter().flat_map(longer).collect();
        all.extend_from_slice(&level);
    }
    all.retain(|topic| !topic.is_empty());
    all
}

/// Names go one level deeper than filters and have one more word, so that no witness is missed.
fn names() -> Vec<String> {
    topics(&["", "a", "ab", "$a", "other"], 5)
}

fn filters() -> Vec<String> {
    let mut filters = topics(&["", "a", "ab", "$a", "+", "#"], 4);
    filters.retain(|filter| filter.find('#').is_none_or(|at| at == filter.len() - 1));
    filters
}

fn model(filter: &str, name: &str) -> bool {
    fn levels_match(filter: &[&str], name: &[&str]) -> bool {
        match (filter, name) {
            (["#"], _) | ([], []) => true,
            ([wanted, filter @ ..], [level, name @ ..]) => {
                (*wanted == "+" || wanted == level) && levels_match(filter, name)
            }
            _ => false,
        }
    }
    let is_hidden = name.starts_with('$') && filter.starts_with(['+', '#']);
    let levels = |topic| str::split(topic, '/').collect::<Vec<_>>();
    !is_hidden && levels_match(&levels(filter), &levels(name))
}

#[test]
fn every_short_filter_matches_as_the_model_does() {
    let names = topics(&["", "a", "ab", "$a"], 5);
    for pattern in filters() {
        let shared = format!("$share/g/{pattern}");
        let (plain, shared) = (filter(&pattern), filter(&shared));
        for topic in &names {
            let found = [plain, shared].map(|filter| filter.matches(name(topic)));
            assert_eq!(found, [model(&pattern, topic); 2], "{pattern} on {topic}");
        }
    }
}

#[test]
fn two_filters_overlap_exactly_when_some_name_matches_both() {
    let (names, filters) = (names(), filters());
    // One bit for each name that the filter matches.
    let reach = |filter: TopicFilter<'_>| -> Vec<u64> {
        let bit = |bits, topic: &String| bits << 1 | u64::from(filter.matches(name(topic)));
        names.chunks(64).map(|chunk| chunk.iter().fold(0, bit)).collect()
    };
    let reaches: Vec<_> = filters.iter().map(|each| (filter(each), reach(filter(each)))).collect();
    for (left, left_reach) in &reaches {
        let shared = format!("$share/g/{left}");
        let shared = filter(&shared);
        for (right, right_reach) in &reaches {
            let has_witness = left_reach.iter().zip(right_reach).any(|(a, b)| a & b != 0);
            let found = [left.overlaps(*right), shared.overlaps(*right), right.overlaps(shared)];
            assert_eq!(found, [has_witness; 3], "{left} and {right}");
        }
    }
}

/// [MQTT-4.7.3-4]
#[test]
fn text_is_matched_without_normalizing_it() {
    assert!(filter("caf\u{E9}/+").matches(name("caf\u{E9}/水")));
    assert!(!filter("caf\u{E9}").matches(name("cafe\u{301}")));
    assert!(!filter("a").matches(name("\u{FEFF}a")));
}

#[test]
fn the_deepest_topics_match_on_a_small_stack() {
    let check = || {
        let (pattern, topic) = ("+/".repeat(32_767) + "#", "/".repeat(65_535));
        assert!(filter(&pattern).matches(name(&topic)));
        assert!(filter(&pattern).overlaps(filter(&topic)));
    };
    std::thread::Builder::new().stack_size(64 * 1024).spawn(check).unwrap().join().unwrap();
}
