//! The compute environments that have replaced one another under one object.
//!
//! Git knows them all by the first one's name. A tag on each of the others says which is current,
//! so that a new cluster, `plan` and `export` can tell without any status.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use ack_batch_api::{Kind, names};

use crate::{Error, Observed, Session, Sieve, short_name, tags};

/// Ends the key of a read that is for a whole lineage. No name in AWS has it.
pub(crate) const WHOLE: char = '*';
const DIGITS: usize = 8;

/// An environment's place in its lineage, as its tag gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lineage {
    pub first: String,
    /// How many environments it descends from.
    pub generation: u32,
    /// The current environment has the highest. One that has never been current has zero.
    pub turn: u32,
}

impl Lineage {
    /// An environment without the tag is a first one. So is a copy of another, under a name of its own.
    pub fn of(environment: &Observed) -> Self {
        let name = environment.own_name();
        let tag = environment.tags.get(tags::LINEAGE);
        let tagged = tag.and_then(|tag| Self::parse(tag));
        let tagged = tagged.filter(|it| may_belong(name, &it.first));
        tagged.unwrap_or_else(|| Self {
            first: name.to_owned(),
            generation: 0,
            turn: 1,
        })
    }

    fn parse(tag: &str) -> Option<Self> {
        let (first, numbers) = tag.split_once('/')?;
        let (generation, turn) = numbers.split_once('/')?;
        Some(Self {
            first: names::is_batch_name(first).then(|| first.to_owned())?,
            generation: generation.parse().ok()?,
            turn: turn.parse().ok()?,
        })
    }

    /// The place of a new environment that is to replace this one.
    #[must_use]
    pub fn of_successor(self) -> Self {
        Self {
            generation: self.generation.saturating_add(1),
            turn: 0,
            ..self
        }
    }

    pub fn has_served(&self) -> bool {
        self.turn > 0
    }
}

impl fmt::Display for Lineage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.first, self.generation, self.turn)
    }
}

/// What comes before the digest, within AWS's 128 characters.
fn stem(first: &str) -> String {
    format!("{}-", &first[..first.floor_char_boundary(127 - DIGITS)])
}

/// The name of the successor that `seed` stands for.
pub fn successor_name(first: &str, seed: &str) -> String {
    stem(first) + &names::digest(seed)[..DIGITS]
}

/// Whether an environment of this name can be in the lineage.
pub(crate) fn may_belong(name: &str, first: &str) -> bool {
    let is_digest = |it: &str| it.len() == DIGITS && it.bytes().all(|b| b.is_ascii_hexdigit());
    name == first || name.strip_prefix(&stem(first)).is_some_and(is_digest)
}

/// The current environment of each lineage, under the first one's name and with the rest as its kin.
pub fn fold(environments: impl IntoIterator<Item = Observed>) -> Vec<Observed> {
    let mut lineages = BTreeMap::<_, Vec<_>>::new();
    for mut environment in environments {
        let Lineage { first, .. } = Lineage::of(&environment);
        environment.spec["name"] = first.as_str().into();
        (environment.key, environment.name) = (first.clone(), first.clone());
        lineages.entry(first).or_default().push(environment);
    }
    let current = |mut kin: Vec<Observed>| {
        kin.sort_by_cached_key(|it| (Lineage::of(it).turn, it.arn.clone()));
        kin.dedup_by(|a, b| a.arn == b.arn);
        let current = kin.pop()?;
        Some(Observed { kin, ..current })
    };
    lineages.into_values().filter_map(current).collect()
}

impl Observed {
    /// Whether a rollout began with this environment, given the others that its object has.
    pub fn is_original_among<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> bool {
        let (place, mut others) = (Lineage::of(self), others.into_iter());
        place.has_served() && others.all(|it| Lineage::of(it).generation >= place.generation)
    }

    /// The name in its ARN, which for a successor is not the one that its object has.
    pub fn own_name(&self) -> &str {
        short_name(&self.arn)
    }
}

impl Session {
    /// What an object with this key stands for. If an environment of that name is in another's
    /// lineage, it comes under that one's key, and need not be the current one.
    pub async fn read_current(
        self: &Arc<Self>,
        kind: Kind,
        key: &str,
        sieve: Sieve,
    ) -> Result<Vec<Observed>, Error> {
        if kind != Kind::ComputeEnvironment {
            return self.read_sifted(kind, key, sieve).await;
        }
        let mut lineages = fold(self.read(kind, &format!("{key}{WHOLE}")).await?);
        let is_first = lineages.iter().any(|it| it.key == key);
        lineages.retain(|it| {
            if is_first {
                it.key == key
            } else {
                it.own_name() == key
            }
        });
        Ok(lineages)
    }

    /// The same, where a successor's name means its lineage too.
    pub async fn look_up(
        self: &Arc<Self>,
        kind: Kind,
        key: &str,
        revision: Option<i32>,
    ) -> Result<Vec<Observed>, Error> {
        let read = async |key| self.read_current(kind, key, Sieve::newest(revision)).await;
        let found = read(key).await?;
        match found.first() {
            Some(it) if kind == Kind::ComputeEnvironment && it.key != key => read(&it.key).await,
            _ => Ok(found),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn environment((name, tag): (&str, &str)) -> Observed {
        Observed {
            arn: format!("arn:aws:batch:eu-west-1:111122223333:compute-environment/{name}"),
            tags: [(tags::LINEAGE.to_owned(), tag.to_owned())].into(),
            ..Observed::default()
        }
    }

    #[test]
    fn the_highest_turn_is_current() {
        let (first, next) = (("a", ""), "a-0123abcd");
        for (all, expected) in [
            (vec![first], "a=a"),
            (vec![first, (next, "a/1/0")], "a=a+1"),
            (vec![first, (next, "a/1/2")], "a=a-0123abcd+1"),
            (vec![("a", "a/0/3"), (next, "a/1/2")], "a=a+1"),
            (vec![(next, "a/1/2"), (next, "a/1/2")], "a=a-0123abcd"),
            (vec![first, (next, "")], "a=a a-0123abcd=a-0123abcd"),
            (vec![first, (next, "a/1")], "a=a a-0123abcd=a-0123abcd"),
            (vec![first, ("a-copy", "a/1/2")], "a=a a-copy=a-copy"),
        ] {
            let found = fold(all.into_iter().map(environment)).into_iter();
            let found = found.map(|it| format!("{}={}+{}", it.key, it.own_name(), it.kin.len()));
            let found = found.collect::<Vec<_>>().join(" ");
            assert_eq!(found.replace("+0", ""), expected);
        }
    }

    #[test]
    fn a_successor_of_the_longest_name_has_a_legal_one() {
        let first = "n".repeat(128);
        let name = successor_name(&first, "seed");
        assert!(names::is_batch_name(&name) && may_belong(&name, &first));
        assert_eq!(successor_name("pool", "abc"), "pool-ba7816bf");
    }
}
