//! A set of ACL rules, as a trie of levels, so that a check does not slow as rules are added.

use foldhash::HashMap;

/// What the rules that match a topic say of it.
pub type Rights = u8;
pub const READ: Rights = 1;
pub const WRITE: Rights = 2;
pub const DENY: Rights = 4;

/// What `%u` and `%c` stand for. An empty one fills no pattern.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub user: &'a [u8],
    pub client_id: &'a [u8],
}

impl<'a> Names<'a> {
    /// The pieces of a level once it is filled in, with `None` for a name that is missing.
    fn fill(self, mut template: &'a [u8]) -> impl Iterator<Item = Option<&'a [u8]>> {
        std::iter::from_fn(move || {
            let (piece, len) = match template {
                [] => return None,
                [b'%', b'u', ..] => (self.user, 2),
                [b'%', b'c', ..] => (self.client_id, 2),
                _ => (&template[..1], 1),
            };
            template = &template[len..];
            Some(Some(piece).filter(|piece| !piece.is_empty()))
        })
    }

    fn fit(self, template: &'a [u8], level: &[u8]) -> bool {
        let rest = self.fill(template).try_fold(level, |rest, piece| rest.strip_prefix(piece?));
        rest.is_some_and(<[u8]>::is_empty)
    }
}

/// The rules that start with some levels.
#[derive(Default)]
pub struct Rules {
    /// Of those that end here.
    here: Rights,
    /// Of those that go on with `#`.
    below: Rights,
    /// Of them all.
    any: Rights,
    literals: HashMap<Box<[u8]>, Rules>,
    plus: Option<Box<Rules>>,
    /// The levels that have `%u` or `%c` in them.
    templates: Vec<(Box<[u8]>, Rules)>,
}

pub fn levels(topic: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    topic.split(|&byte| byte == b'/')
}

impl Rules {
    /// About the memory of a level whose map holds only the next.
    pub const LEVEL_BYTES: u64 = 4 * size_of::<(Box<[u8]>, Self)>() as u64 + 64;

    /// Returns how many of its levels no earlier rule had.
    pub fn add(&mut self, filter: &str, rights: Rights, is_pattern: bool) -> u64 {
        let (mut node, mut new_levels) = (self, 0);
        for level in filter.split('/') {
            node.any |= rights;
            let bytes = level.as_bytes();
            node = match level {
                "#" => {
                    node.below |= rights;
                    return new_levels;
                }
                "+" => node.plus.get_or_insert_default(),
                _ if is_pattern && (level.contains("%u") || level.contains("%c")) => {
                    let known = node.templates.iter().position(|(known, _)| **known == *bytes);
                    let place = known.unwrap_or_else(|| {
                        node.templates.push((bytes.into(), Self::default()));
                        node.templates.len() - 1
                    });
                    &mut node.templates[place].1
                }
                _ => node.literals.entry(bytes.into()).or_default(),
            };
            new_levels += u64::from(node.is_empty());
        }
        node.any |= rights;
        node.here |= rights;
        new_levels
    }

    pub fn is_empty(&self) -> bool {
        self.any == 0
    }

    /// All that the rules say of a topic. One that starts with `$` needs a rule that does, so neither
    /// a wildcard nor a client called `$SYS` reaches it.
    pub fn rights(&self, topic: &[u8], names: Names<'_>) -> Rights {
        self.rights_from(levels(topic), names, topic.starts_with(b"$"))
    }

    fn rights_from<'t>(
        &self,
        mut levels: impl Iterator<Item = &'t [u8]> + Clone,
        names: Names<'_>,
        needs_dollar: bool,
    ) -> Rights {
        let Some(level) = levels.next() else { return self.here | self.below };
        let mut rights = if needs_dollar { 0 } else { self.below };
        let mut follow = |next: &Self| rights |= next.rights_from(levels.clone(), names, false);
        self.literals.get(level).map(&mut follow);
        self.plus.as_deref().filter(|_| !needs_dollar).map(&mut follow);
        for (template, next) in &self.templates {
            if (!needs_dollar || template.starts_with(b"$")) && names.fit(template, level) {
                follow(next);
            }
        }
        rights
    }

    /// Whether `accepts` holds for any overlap of a filter with a rule that allows reading. An overlap
    /// is itself a filter, and comes after the levels of `path`.
    pub fn any_overlap(
        &self,
        filter: &[&[u8]],
        names: Names<'_>,
        path: &[&[u8]],
        accepts: &impl Fn(&[&[u8]]) -> bool,
    ) -> bool {
        if self.any & READ == 0 {
            return false;
        }
        if self.below & READ != 0 && accepts(&[path, filter].concat())
            || self.here & READ != 0 && matches!(filter, [] | [b"#"]) && accepts(path)
        {
            return true;
        }
        let Some((&level, after)) = filter.split_first() else { return false };
        let (is_wild, rest) =
            (matches!(level, b"+" | b"#"), if level == b"#" { filter } else { after });
        let follow = |name: &[u8], next: &Self| {
            // A leading wildcard never reaches a `$` topic [MQTT-4.7.2-1].
            let meets =
                if is_wild { !(path.is_empty() && name.starts_with(b"$")) } else { name == level };
            meets && next.any_overlap(rest, names, &[path, &[name]].concat(), accepts)
        };
        let through_literal = if is_wild {
            self.literals.iter().any(|(name, next)| follow(name, next))
        } else {
            self.literals.get(level).is_some_and(|next| follow(level, next))
        };
        through_literal
            || self
                .plus
                .as_ref()
                .is_some_and(|next| follow(if is_wild { b"+" } else { level }, next))
            || self.templates.iter().any(|(template, next)| {
                let name = names.fill(template).collect::<Option<Vec<_>>>().map(|it| it.concat());
                name.is_some_and(|name| !name.contains(&b'/') && follow(&name, next))
            })
    }
}
